"""Tools from the real registries do their work. Each case downloads hundreds of megabytes."""

import os
import re
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as cuda_probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.machine import libstdcxx_version
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.tools import conda_client
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.runtime import ensure_runtime
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.toolkit import provide_cuda
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.toolchain import provide_toolchain
from ansible_collections.tffleet.tensorflow.plugins.module_utils.survey import survey
from ansible_collections.tffleet.tensorflow.plugins.module_utils.versions import numbers
from tests.support import tools
from tests.support.machine import SYSTEM_PATH, require, run

pytestmark = pytest.mark.slow

PROVIDERS = {"bazel_mirror": None, "cuda_provider": "auto", "cuda_files": []}
EXTENSION = """
#include <Python.h>
#include <condition_variable>
#include <sstream>
extern "C" int digits(int number) {
  std::condition_variable idle;
  std::ostringstream text;
  text << number;
  try { throw text.str(); } catch (const std::string& thrown) { return thrown.size(); }
}
"""
BUILD = """
SOURCES = ["extension.cc"] + glob(["python/**/*.h"])
cc_binary(name = "extension.so", linkshared = 1, includes = ["python"], srcs = SOURCES)
"""
STUBS = {
    "cc/defs.bzl": "".join(
        f"def {rule}(**arguments):\n    native.{rule}(**arguments)\n"
        for rule in ("cc_library", "cc_binary", "cc_toolchain", "cc_toolchain_suite")
    ),
    "java/defs.bzl": "".join(
        f"def {rule}(**arguments):\n    native.{rule}(**arguments)\n"
        for rule in ("java_runtime", "java_import", "java_binary", "java_toolchain")
    ),
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A host with nothing but its system's tools and a conda client."""
    client = conda_client(str(tmp_path))
    require(client, "this needs micromamba, mamba or conda")
    cache = tools.cache_folder() / "conda-home"
    for name in ("PYENV_ROOT", "CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(cuda_probe, "_USUAL_ROOTS", ())
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{SYSTEM_PATH}:{os.path.dirname(client)}")
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(cache / "pkgs"))
    return Home(str(tmp_path / "tffleet"))


def needs(python, compiler, bazel):
    kind, version = compiler.split()
    return {
        "python": {"version": python, "abi": None, "path": None if python else tools.SYSTEM_PYTHON},
        "compiler": {"kind": kind, "version": version, "path": None},
        "cuda": None,
        "bazel": bazel,
        "requirements": ["six", "wheel"],
        "bare_requirements": ["keras_preprocessing"],
    }


def build_extension(toolchain, workspace):
    python = toolchain["python"]["path"]
    include = run([python, "-c", "import sysconfig; print(sysconfig.get_config_var('INCLUDEPY'))"]).stdout.strip()
    workspace.mkdir()
    (workspace / "python").symlink_to(include)
    for name, text in {"WORKSPACE": "", "BUILD": BUILD, "extension.cc": EXTENSION}.items():
        (workspace / name).write_text(text)
    rules = []
    for name in ("rules_cc", "rules_java"):  # Bazel loads these by itself, and may not download them.
        stub = workspace / name
        for file, text in {"WORKSPACE": "", "cc/BUILD": "", "java/BUILD": "", **STUBS}.items():
            (stub / file).parent.mkdir(parents=True, exist_ok=True)
            (stub / file).write_text(text)
        rules.append(f"--override_repository={name}={stub}")
    environment = {**toolchain["environment"], "PATH": os.pathsep.join(toolchain["path"]), "USER": "tf", "HOME": "/"}
    offline = ["--experimental_repository_disable_download", *rules]
    run(["bazel", "--batch", "build", *offline, "//:extension.so"], cwd=workspace, env=environment)
    return workspace / "bazel-bin/extension.so"


@pytest.mark.parametrize(
    ("python", "compiler", "bazel"),
    [("2.7", "gcc 6", "4.2.2"), ("3.6", "clang 17", "6.5.0"), (None, "gcc 14", "6.5.0")],
)
def test_a_provisioned_toolchain_builds_an_extension_that_the_system_can_load(home, tmp_path, python, compiler, bazel):
    before = survey(home.root, ["python3"], [], [], {})
    toolchain = provide_toolchain(ToolCache(home), needs(python, compiler, bazel), PROVIDERS)

    library = build_extension(toolchain, tmp_path / "workspace")

    program = "import ctypes, six, sys; print(ctypes.CDLL(sys.argv[1]).digits(12345))"
    assert run([toolchain["python"]["path"], "-c", program, library]).stdout.strip() == "5"
    required = re.findall(r"GLIBCXX_([\d.]+)", run(["readelf", "--version-info", library]).stdout)
    assert all(numbers(version) <= numbers(libstdcxx_version()) for version in required)
    assert bool(required) is (compiler != "gcc 14" or numbers(libstdcxx_version()) >= (3, 4, 33))
    assert toolchain["compiler"]["version"] in run(["readelf", "-p", ".comment", library]).stdout
    assert not any(line.startswith("numpy") for line in toolchain["requirements"])

    again = ToolCache(home)
    assert (provide_toolchain(again, needs(python, compiler, bazel), PROVIDERS), again.made) == (toolchain, [])
    after = survey(home.root, ["python3"], [], [], {})
    assert (after["named_pythons"], after["named_compilers"]) == (before["named_pythons"], before["named_compilers"])
    assert bazel in [found["version"] for found in after["bazels"]]


def test_the_launcher_runs_bazel_7(home, tmp_path):
    toolchain = provide_toolchain(ToolCache(home), needs(None, "gcc 12", "7.4.1"), PROVIDERS)
    (tmp_path / "WORKSPACE").touch()
    command = [toolchain["bazel"]["path"], "--batch", "info", "--noenable_bzlmod", "release"]
    environment = {"PATH": os.pathsep.join(toolchain["path"]), "USER": "tf", "HOME": "/"}
    assert "7.4.1" in run([*command, "--repository_disable_download"], cwd=tmp_path, env=environment).stdout


def cuda_need(version, cudnn, nccl=None):
    return {"version": version, "cudnn": cudnn, "nccl": nccl, "capabilities": [], "paths": [], "hermetic": False}


@pytest.mark.parametrize(("provider", "cuda", "cudnn"), [("conda", "12.2", "8"), ("pypi", "13.0", "9")])
def test_a_provisioned_nvcc_compiles_a_kernel(home, tmp_path, provider, cuda, cudnn):
    libraries = provide_cuda(ToolCache(home), cuda_need(cuda, cudnn, "2"), {**PROVIDERS, "cuda_provider": provider})
    (root,) = {library["root"] for library in libraries}
    source = "#include <cudnn.h>\n#include <cub/cub.cuh>\n__global__ void one(int* x) { *x = 1; }\n"
    (tmp_path / "one.cu").write_text(source + 'int main() { printf("%zu", cudnnGetVersion()); }')

    run([f"{root}/bin/nvcc", "-arch=sm_75", "one.cu", "-lcudnn", "-o", "one"], cwd=tmp_path)

    assert run([tmp_path / "one"], env={"LD_LIBRARY_PATH": f"{root}/lib64"}).stdout.startswith(cudnn)


@pytest.mark.parametrize(
    ("provider", "cuda", "cudnn", "major"), [("conda", "10.1", "7.6", 7), ("pypi", "12.2", "8.9", 8)]
)
def test_a_gpu_host_gets_run_time_libraries_that_load(home, provider, cuda, cudnn, major):
    providers = {**PROVIDERS, "cuda_provider": provider}
    folders = ensure_runtime(home, cuda_need(cuda, cudnn), providers)

    program = (
        "import ctypes; [ctypes.CDLL('lib%s.so' % name) for name in ('cudart', 'cublas', 'cusolver', 'cusparse')];"
        f"print(ctypes.CDLL('libcudnn.so.{major}').cudnnGetVersion() // 1000)"
    )
    assert run([tools.SYSTEM_PYTHON, "-c", program], env={"LD_LIBRARY_PATH": ":".join(folders)}).stdout == f"{major}\n"
    assert not [path for folder in folders for path in Path(folder).glob("libstdc++*")]
    assert ensure_runtime(home, cuda_need(cuda, cudnn), providers) == folders


def test_a_python_that_conda_forge_lacks_is_a_missing_tool_and_leaves_nothing(home):
    with pytest.raises(FleetError, match=r"missing-tool: conda-forge cannot supply python=3\.99"):
        provide_toolchain(ToolCache(home), needs("3.99", "gcc 12", tools.BAZEL), PROVIDERS)
    assert not os.path.exists(os.path.join(home.tools, "python", "3.99"))
