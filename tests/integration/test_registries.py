"""What the plan says can be supplied is solved against the real registries. Only ptxas is installed."""

import functools
import os
import re
import shutil
import sys
import zipfile

import pytest
from packaging.requirements import Requirement

from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.process import Finished
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import compiler
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.runtime import ensure_jit, jit_sources
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.sources import (
    TOOLKIT,
    sources_of,
    specs_for,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.packages import native_choices
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.system_install import (
    MANAGERS,
    Transaction,
    check_transaction,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.versions import numbers
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release import table
from tests.support import tools
from tests.support.facts import gpu, host_facts
from tests.support.machine import registry_environment, require, run
from tests.support.preflight import judged

pytestmark = pytest.mark.slow

BARE = host_facts(compilers=[], driver="580.65.06", gpus=[gpu("6.0")])
KERNEL = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry nothing() { ret; }\n"


@functools.cache
def unsolved(provider, *specs):
    """Why a provider cannot give these, if it cannot."""
    if provider == "pypi":
        return [reason for spec in specs for reason in not_on_pypi(Requirement(spec))]
    require(shutil.which("micromamba"), "this needs micromamba on PATH")
    home = tools.cache_folder() / "conda-home"
    environment = {**registry_environment(), "HOME": str(home), "CONDA_PKGS_DIRS": f"{home}/pkgs"}
    options = ["--dry-run", "-y", "-r", home, "-p", home / "never", "--override-channels", "-c", "conda-forge"]
    finished = run([shutil.which("micromamba"), "create", *options, *specs], check=False, env=environment)
    return [f"{' '.join(specs)}: {finished.stderr[-600:]}"] if finished.returncode else []


@functools.cache
def versions_on_pypi(name):
    listing = run([sys.executable, "-m", "pip", "index", "versions", "--only-binary=:all:", name]).stdout
    return re.search("Available versions: (.*)", listing)[1].split(", ")


def not_on_pypi(wanted):
    """pip's dry run would download gigabytes. Only cuda-toolkit is installed with dependencies, and it pins them."""
    if not list(wanted.specifier.filter(versions_on_pypi(wanted.name))):
        return [str(wanted)]
    if not wanted.extras:
        return []
    with zipfile.ZipFile(tools.pypi_wheel(f"{wanted.name}{wanted.specifier}")) as wheel:
        metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("/METADATA"))).decode()
    stated = list(map(Requirement, re.findall(r"^Requires-Dist: (.*)$", metadata, re.MULTILINE)))
    reasons = []
    for extra in wanted.extras:
        pins = [pin for pin in stated if pin.marker and pin.marker.evaluate({"extra": extra})]
        reasons += [reason for pin in pins for reason in not_on_pypi(pin)] if pins else [f"{wanted} lacks {extra}"]
    return reasons


@pytest.mark.parametrize("series", [row.series for row in table.ROWS])
def test_each_source_that_the_plan_counts_on_has_a_releases_default_cuda(series):
    need, asked = judged(BARE, version=f"{series}.0", cuda=True).cuda, []
    for to_build in (False,) if need["hermetic"] else (False, True):
        left = {part: sources_of(part, need["version"], to_build, "auto", True, need) for part in (*TOOLKIT, "cudnn")}
        for source in {source for sources in left.values() for source in sources}:
            parts = [part for part in left if source in left[part]]
            asked.append((source.provider, specs_for(source, parts, need["version"], need, to_build)))
        # No registry has CUDA 9.0 or earlier, and the plan says so.
        assert to_build or all(left.values()) == (numbers(need["version"]) > (9, 0))
    asked += jit_sources(need["version"], "auto", True)
    # A mirror may hold only some of conda-forge's versions. It then says nothing about what conda-forge has.
    absent = numbers(need["version"]) >= (12,) and unsolved("conda", f"libcublas={need['version']}")
    asked = [(provider, specs) for provider, specs in asked if not (absent and provider == "conda")]
    assert [reason for provider, specs in asked for reason in unsolved(provider, *specs)] == []
    if absent:
        pytest.skip(f"only PyPI was asked: conda-forge, as this machine reaches it, has no CUDA {need['version']}")


@pytest.mark.parametrize("series", [row.series for row in table.ROWS])
def test_a_releases_default_compiler_is_on_conda_forge_or_the_plan_warns(series):
    for cuda in (False, True):
        plan = judged(BARE, version=f"{series}.0", cuda=cuda)
        if not any("conda-forge may have none as old" in problem.message for problem in plan.problems):
            libc = next((fix.sysroot for fix in plan.instructions.fixes if fix.sysroot), BARE["libc"])
            specs = compiler.specs_of(plan.compiler["kind"], numbers(plan.compiler["version"])[0], libc)
            assert unsolved("conda", *specs) == []


def test_debians_toolkit_and_compilers_are_accepted_on_a_host_with_its_driver(tmp_path):
    listing = run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]).stdout
    mirrors = [uri for uri in listing.split() if uri.endswith("/debian/")]
    require(mirrors, "this needs a Debian mirror among apt's sources")
    key = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (tmp_path / "sources").write_text(
        f"deb [signed-by={key}] {mirrors[0]} bookworm main contrib non-free non-free-firmware\n"
    )
    (tmp_path / "lists/partial").mkdir(parents=True)
    (tmp_path / "status").touch()
    places = {"Etc::SourceList": "sources", "Etc::SourceParts": "none", "State::Lists": "lists", "Cache": ""}
    own = [f"-oDir::{name}={tmp_path / path}" for name, path in (places | {"State::status": "status"}).items()]
    run(["apt-get", *own, "update"])

    def simulated(*packages):
        done = run(["apt-get", *own, *MANAGERS["debian"].simulate, *packages], env={**os.environ, "LC_ALL": "C"})
        return set(MANAGERS["debian"].read(Finished(0, done.stdout, "")).added)

    driver = ["libcuda1", "libnvidia-ml1", "libnvidia-ptxjitcompiler1"]
    wanted = [name for wish in ("cuda:11.8", "gcc:11", "clang:16") for name in native_choices(wish, "debian")[-1]]
    added = simulated(*wanted, *driver) - simulated(*driver)

    assert {"nvidia-cuda-toolkit", "libnvidia-ml-dev", "g++-11", "clang-16"} <= added
    check_transaction(wanted, Transaction(sorted(added), []))


@pytest.mark.parametrize(("provider", "cuda"), [("pypi", "11.2"), ("pypi", "12.3"), ("conda", "12.6")])
def test_a_host_that_only_installs_gets_a_ptxas_that_assembles_and_libdevice(tmp_path, monkeypatch, provider, cuda):
    monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(tools.cache_folder() / "conda-home/pkgs"))
    need = {"version": cuda, "cudnn": None, "nccl": None, "capabilities": [], "paths": [], "hermetic": False}
    (tmp_path / "kernel.ptx").write_text(KERNEL)

    ptxas, libdevice = ensure_jit(Home(str(tmp_path / "home")), need, {"cuda_provider": provider, "cuda_files": []})

    run([ptxas, "-arch=sm_70", "kernel.ptx", "-o", "kernel.cubin"], cwd=tmp_path)
    assert (tmp_path / "kernel.cubin").read_bytes().startswith(b"\x7fELF")
    assert libdevice == ptxas.replace("bin/ptxas", "nvvm/libdevice/libdevice.10.bc")
    assert os.path.getsize(libdevice) > 100_000
