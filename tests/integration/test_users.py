"""An environment as its users meet it, with real interpreters and pip, and stand-in wheels."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.usage import installs_in_use
from tests.integration.workbench import Result, Workbench, pypi
from tests.support import standins, tools
from tests.support.users import package

SEEN = "import tensorflow, arrays; print(tensorflow.VARIANT, arrays.VERSION)"
in_turns = pytest.mark.in_turns


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """`arrays` is one of the admin's extra packages, and `frames` a user's package that depends on it."""
    folder = tmp_path_factory.mktemp("index")
    for version in ("1.0", "2.0"):
        package(folder, "arrays", version, scripts={"arrays": "arrays:main"})
    package(folder, "frames", "1.0", ["arrays<2"], code="import arrays")
    package(folder, "frames", "2.0", ["arrays>=2"])
    package(folder, "addon", requires=["tensorflow"], code="import tensorflow")
    # As one that was compiled for NumPy 1, and does not say so.
    package(folder, "compiled", requires=["arrays"], code="import arrays\nassert arrays.VERSION < '2', 'dtype size'")
    shutil.copy(standins.wheel("stock"), folder)
    return folder


def build(index, variant, arrays, *more, era="2.14.1", **options):
    dependencies = [*pypi("six"), *index.glob(f"arrays-{arrays}-*"), *more]
    return Result(standins.wheel(variant, era, **options), dependencies, pypi("pip", "uv"))


def run(bench, *argv):
    environment = {**bench.environment, "PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return subprocess.run(argv, env=environment, cwd="/", capture_output=True, text=True)


def pip_install(bench, prefix, index, *words):
    return run(bench, f"{prefix}/bin/pip", "install", "--no-index", "--find-links", index, *words)


def make_venv(bench, folder, *options):
    bench.command(Path(bench.python).with_name("tffleet-venv"), *options, folder)
    return folder


def seen_in(bench, venv):
    return bench.command(venv / "bin/python", "-c", SEEN)


def offering(modulefiles):
    return {"name": "default", "modulefiles": modulefiles and str(modulefiles), "kernel": False}


@pytest.fixture(scope="module")
def shared(tmp_path_factory, index):
    """For tests that leave build A live. It is called tensorflow-cpu, as PyPI's is."""
    bench = Workbench(tmp_path_factory.mktemp("shared"))
    bench.install(build(index, "A", "1.0", project="tensorflow_cpu"))
    yield bench
    assert (bench.run(SEEN), bench.installed["drift"]) == ("A 1.0", [])


def test_a_venv_follows_rollouts_and_a_pinned_one_keeps_its_build(tmp_path, index):
    bench = Workbench(tmp_path / "it's a földer")
    bench.install(build(index, "A", "1.0"))
    first = bench.installed["live"]["folder"]
    following, pinned = make_venv(bench, tmp_path / "my $venv"), make_venv(bench, tmp_path / "paper", "--pin")

    bench.install(build(index, "B", "2.0"))
    assert (seen_in(bench, following), seen_in(bench, pinned)) == ("B 2.0", "A 1.0")
    assert [bench.command(venv / "bin/arrays") for venv in (following, pinned)] == ["arrays 2.0", "arrays 1.0"]

    bench.install(build(index, "C", "1.0"))
    assert first in installs_in_use(bench.home)
    (entry,) = (path for path in Path(bench.home.root, "venvs").iterdir() if str(pinned) in path.read_text())
    entry.write_text("")
    assert first in installs_in_use(bench.home) and seen_in(bench, pinned) == "A 1.0"
    shutil.rmtree(pinned)
    assert first not in installs_in_use(bench.home)

    bench.roll_back()
    assert seen_in(bench, following) == "B 2.0"
    assert [venv["path"] for venv in bench.installed["users"]["venvs"]] == [str(following)]


def test_pip_in_a_venv_resolves_against_the_build(shared, tmp_path, index):
    venv = make_venv(shared, tmp_path / "venv")

    assert pip_install(shared, venv, index, "frames<2", "addon").returncode == 0
    frozen = shared.command(venv / "bin/pip", "freeze").split()
    assert {"addon==1.0", "arrays==1.0", "frames==1.0", "tensorflow_cpu==2.14.1"} <= set(frozen)
    assert not [line for line in frozen if "==" not in line or line.startswith("tensorflow==")]
    (entry,) = (entry for entry in shared.installed["users"]["venvs"] if entry["path"] == str(venv))
    assert {"name": "frames", "version": "1.0", "requires": ["arrays<2"]} in entry["packages"]


def test_a_user_can_have_another_version_of_all_that_tensorflow_itself_does_not_need(shared, tmp_path, index):
    venv = make_venv(shared, tmp_path / "venv")
    assert pip_install(shared, venv, index, "arrays==2.0").returncode == 0
    assert (seen_in(shared, venv), shared.command(venv / "bin/arrays")) == ("A 2.0", "arrays 2.0")
    assert "arrays==2.0" in shared.command(venv / "bin/pip", "freeze").split()

    refused = pip_install(shared, venv, index, "tensorflow-cpu>2.14.1")
    last = refused.stderr.splitlines()[-1]
    assert refused.returncode == 1 and "needs tensorflow-cpu==2.14.1" in last and "ask an admin" in last
    forced = pip_install(shared, venv, index, "--no-deps", "--ignore-installed", standins.wheel("stock"))
    assert "tensorflow 2.14.1 will not be imported" in forced.stderr
    assert seen_in(shared, venv) == "A 2.0"


def test_pip_in_the_environment_installs_only_what_will_be_imported(shared, index):
    prefix = Path(shared.python).parent.parent
    assert "Successfully installed frames-1.0\n" in pip_install(shared, prefix, index, "frames").stdout
    assert pip_install(shared, prefix, index, "arrays==2.0").returncode == 1
    assert "file://" not in shared.command(prefix / "bin/pip", "freeze", "--all")


def test_a_venv_whose_settings_are_damaged_says_so_and_is_mended(shared, tmp_path):
    venv = make_venv(shared, tmp_path / "venv")
    (venv / "tffleet-venv.json").write_text("")
    assert f"`tffleet-venv {venv}`" in run(shared, venv / "bin/python", "-c", SEEN).stderr
    assert seen_in(shared, make_venv(shared, venv)) == "A 1.0"


def test_a_kernel_and_a_modulefile_that_were_cut_short_are_written_again(tmp_path, index):
    bench, result = Workbench(tmp_path, "user"), build(index, "A", "1.0", package(tmp_path, "ipykernel"))
    offer = {**offering(tmp_path / "modules"), "kernel": True}
    bench.install(result, user_setup=offer)
    texts = {path: path.read_text() for path in map(Path, bench.installed["users"]["files"])}
    assert sorted(path.name for path in texts) == ["kernel.json", "tffleet"]
    for size in (0, 20, 45, -20):
        for path, text in texts.items():
            path.write_text(text[:size])
        assert bench.install(result, user_setup=offer)["state"] == "updated"
        assert {path: path.read_text() for path in texts} == texts


def test_a_folder_that_holds_something_else_is_left_alone(shared, tmp_path):
    (tmp_path / "thesis.tex").write_text("")
    refused = run(shared, Path(shared.python).with_name("tffleet-venv"), tmp_path)
    assert refused.returncode == 1 and "Name a new folder" in refused.stderr
    assert os.listdir(tmp_path) == ["thesis.tex"]


def test_what_is_not_a_venvs_entry_is_passed_over(shared):
    registry = Path(shared.home.root, "venvs")
    before = shared.installed["users"]["venvs"]
    (registry / "cut.json").write_text('{"format": 1, "pa')
    (registry / "odd.json").write_text(json.dumps({"format": 1, "path": 7, "pin": {"folder": []}}))
    os.mkfifo(registry / "pipe.json")
    assert shared.installed["users"]["venvs"] == before


def test_a_package_that_stops_importing_is_found_before_the_switch(tmp_path, index):
    bench, new = Workbench(tmp_path), build(index, "B", "2.0")
    bench.install(build(index, "A", "1.0"))
    bench.pip_install(*index.glob("compiled-*"))
    conflicts = ["compiled 1.0 does not import with this wheel: AssertionError: dtype size."]

    result = bench.install(new, stop_on_conflicts=True)
    assert (result["state"], result["conflicts"], bench.run(SEEN)) == ("stopped", conflicts, "A 1.0")
    assert not bench.install(new, stop_on_conflicts=True)["changed"]

    result = bench.install(new, delivery=tmp_path / "nothing")
    assert (result["state"], result["conflicts"], bench.run(SEEN)) == ("installed", conflicts, "B 2.0")
    # What is broken already does not stop the next build, and is still reported.
    result = bench.install(build(index, "C", "2.0"), stop_on_conflicts=True)
    assert (result["state"], result["conflicts"]) == ("installed", conflicts)


def test_only_scripts_that_can_run_are_in_bin_and_an_extra_package_must_import(tmp_path, index):
    bench = Workbench(tmp_path)
    tool = package(
        tmp_path, "tool", scripts={"tool": "tool:main", "tool-gui": "no_toolkit:main", "tool-join": "os.path:join"}
    )
    result = build(index, "A", "1.0", tool)
    result.manifest["extra_packages"] = ["Tool>=1"]
    scripts = Path(bench.python).parent

    assert "tool-gui is left out" in bench.install(result)["remarks"][0]
    assert bench.command(scripts / "tool") == "tool 1.0" and not (scripts / "tool-gui").exists()
    assert not (scripts / "tool-join").exists()  # its function needs an argument

    broken = build(index, "B", "2.0", *index.glob("compiled-*"))
    broken.manifest["extra_packages"] = ["compiled"]
    with pytest.raises(FleetError, match="tf_extra_packages: `import compiled`"):
        bench.install(broken)
    assert len(os.listdir(bench.home.installs)) == 1

    bench.install(build(index, "B", "2.0"))
    assert not (scripts / "tool").exists()
    bench.roll_back()
    assert bench.command(scripts / "tool") == "tool 1.0" and not (scripts / "tool-gui").exists()


def test_another_hosts_trial_of_the_scripts_counts_only_beside_the_same_packages(tmp_path, index):
    result = build(index, "A", "1.0", package(tmp_path, "tool", scripts={"tool": "tool:main"}))
    tried = Workbench(tmp_path / "canary").install(result)["tried"]
    assert tried["scripts"] == {}
    for name, added, there in (("alike", tried["added"], False), ("unlike", "other", True)):
        bench = Workbench(tmp_path / name)
        bench.install(result, tried={"scripts": {"tool": "ImportError."}, "added": added})
        assert Path(bench.python).with_name("tool").exists() == there


def test_a_modulefile_moves_with_its_setting_and_replaces_no_other(tmp_path, index):
    bench, result = Workbench(tmp_path), build(index, "A", "1.0")
    old, new = (tmp_path / name / "tensorflow/tffleet" for name in ("old", "new"))
    bench.install(result, user_setup=offering(tmp_path / "old"))
    updated = bench.install(result, user_setup=offering(tmp_path / "new"))
    assert updated == {"changed": True, "state": "updated", "verified": False}
    assert sorted(os.listdir(new.parent)) == [".version", "tffleet"]
    assert (old.parent.exists(), bench.installed["users"]["files"]) == (False, [str(new)])

    bench.install(build(index, "B", "1.0"), user_setup=offering(tmp_path / "new"))
    elsewhere = new.read_text().replace(bench.home.root, str(tmp_path / "of-another-host"))
    for text, reason in ((elsewhere, "not an environment of this host"), ("#%Module\n", "did not write it")):
        new.write_text(text)
        with pytest.raises(FleetError, match=f"tf_modulefiles: .*{reason}"):
            bench.install(result, user_setup=offering(tmp_path / "new"))
        assert (bench.variant, bench.installed["users"]["offer"]) == ("B", None)

    bench.roll_back()
    bench.install(result, user_setup=offering(None))
    assert (bench.variant, new.read_text()) == ("A", "#%Module\n")


@in_turns
def test_a_pinned_venv_whose_build_is_gone_says_so_and_can_follow_again(tmp_path, index):
    bench = Workbench(tmp_path)
    bench.install(build(index, "A", "1.0"))
    venv = make_venv(bench, tmp_path / "venv", "--pin")
    pip_install(bench, venv, index, "addon")
    bench.install(build(index, "B", "2.0", era="2.17.0"))
    shutil.rmtree(bench.installed["previous"]["folder"])

    assert "lacks the wheel of tensorflow 2.14.1" in run(bench, venv / "bin/python", "-c", SEEN).stderr
    make_venv(bench, venv)
    assert bench.command(venv / "bin/python", "-c", f"import addon; {SEEN}") == "B 2.0"


@in_turns
@pytest.mark.parametrize(("kind", "version"), [("user", None), ("conda", None), ("venv", "3.6")])
def test_other_kinds_of_environment_make_venvs(tmp_path, index, kind, version):
    python = tools.python(version) if version else tools.SYSTEM_PYTHON
    bench = Workbench(tmp_path, kind, python=python)
    wheel, dependencies = standins.wheel("A", python=version), [*pypi("six"), *index.glob("arrays-1.0-*")]
    bench.install(Result(wheel, dependencies, pypi("pip", python=python)))
    (maker,) = tmp_path.glob("**/bin/tffleet-venv")
    bench.command(maker, tmp_path / "venv")

    assert pip_install(bench, tmp_path / "venv", index, "frames<2").returncode == 0
    assert bench.command(tmp_path / "venv/bin/python", "-c", f"import frames; print(frames.VERSION); {SEEN}") == (
        "1.0\nA 1.0"
    )
