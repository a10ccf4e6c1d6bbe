"""No rollout breaks a user's venv or moves its pin, and time does not wear out its tools."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.conflicts import Contents, conflicts_with
from tests.integration.test_users import SEEN, build, index, make_venv, pip_install, run, seen_in  # noqa: F401
from tests.integration.workbench import Result, Workbench, pypi
from tests.support import standins, tools
from tests.support.users import package, write_wheel

# ruff: noqa: F811
in_turns = pytest.mark.in_turns


@pytest.fixture
def bench(tmp_path, index):
    bench = Workbench(tmp_path)
    bench.install(build(index, "A", "1.0"))
    return bench


def command_in(notice):
    return shlex.split(notice.splitlines()[-1])


def entry_of(bench, venv):
    (entry,) = (entry for entry in bench.installed["users"]["venvs"] if entry["path"] == str(venv))
    return entry


def test_a_venv_that_a_build_would_break_stays_says_what_to_type_and_then_follows(bench, tmp_path, index):
    venv = make_venv(bench, tmp_path / "my thesis")
    installed = pip_install(bench, venv, index, "frames<2")
    assert (installed.returncode, installed.stderr) == (0, "")
    for variant in "BC":
        assert bench.install(build(index, variant, "2.0"), stop_on_conflicts=True)["state"] == "installed"
    bench.clean(keep=1)

    held = run(bench, venv / "bin/python", "-c", f"import frames; {SEEN}")
    assert (held.stdout, bench.run(SEEN)) == ("A 1.0\n", "C 2.0")
    assert "frames 1.0 has requirement arrays<2, but you have arrays 2.0." in held.stderr
    assert [item["name"] for item in entry_of(bench, venv)["broken"]] == ["frames"]
    assert run(bench, venv / "bin/python", "-c", "import frames").stderr == ""

    bench.command(*command_in(held.stderr), "--no-index", "--find-links", index)
    assert entry_of(bench, venv)["broken"] == []
    following = run(bench, venv / "bin/python", "-c", f"import frames; print(frames.VERSION); {SEEN}")
    assert (following.stdout, following.stderr) == ("2.0\nC 2.0\n", "")
    bench.clean(keep=1)
    assert len(os.listdir(bench.home.installs)) == 1


def test_a_package_that_would_not_import_holds_its_venv_back_and_a_pin_then_keeps_that_build(bench, tmp_path, index):
    venv, other = make_venv(bench, tmp_path / "venv"), make_venv(bench, tmp_path / "other")
    pip_install(bench, venv, index, "compiled")
    pip_install(bench, other, index, "addon")
    bench.install(build(index, "B", "2.0"))

    held = run(bench, venv / "bin/python", "-c", f"import compiled; {SEEN}")
    assert held.stdout == "A 1.0\n" and "compiled 1.0 does not import with this wheel" in held.stderr
    assert seen_in(bench, other) == "B 2.0"
    make_venv(bench, venv, "--pin")
    assert run(bench, venv / "bin/python", "-c", SEEN).stderr == "" and seen_in(bench, venv) == "A 1.0"


@in_turns
def test_a_rollback_breaks_no_venv_either(bench, tmp_path, index):
    bench.install(build(index, "B", "2.0"))
    venv = make_venv(bench, tmp_path / "venv")
    pip_install(bench, venv, index, "frames>=2")
    bench.roll_back()
    assert (bench.run(SEEN), seen_in(bench, venv)) == ("A 1.0", "B 2.0")


def test_a_rollback_to_the_stock_package_breaks_no_venv(tmp_path, index):
    bench = Workbench(tmp_path)
    bench.make_environment()
    bench.pip_install(standins.wheel("stock"), *pypi("six"), *index.glob("arrays-1.0-*"))
    bench.install(build(index, "B", "2.0"))
    venv = make_venv(bench, tmp_path / "venv")
    pip_install(bench, venv, index, "frames>=2", "addon")
    bench.roll_back()
    bench.clean(keep=1)

    held = run(bench, venv / "bin/python", "-c", SEEN)
    assert (bench.run(SEEN), held.stdout) == ("stock 1.0", "B 2.0\n")
    assert "frames 2.0 has requirement arrays>=2, but you have arrays 1.0." in held.stderr
    assert [item.package for item in conflicts_with(Contents("", {}), bench.installed["users"], {})] == ["frames"]

    bench.command(venv / "bin/python", "-m", "pip", "uninstall", "-y", "frames")
    following = run(bench, venv / "bin/python", "-c", f"import addon; {SEEN}")
    assert (following.stdout, following.stderr) == ("stock 1.0\n", "")
    assert bench.installed["users"]["needed"] == []


@in_turns
def test_what_tensorflow_needs_moves_only_within_its_bounds_and_what_is_compiled_not_at_all(tmp_path, index):
    bench, links = Workbench(tmp_path), tmp_path / "links"
    for version in ("1.0", "1.5", "2.0"):
        package(links, "plain", version)
        write_wheel(
            links / f"fast-{version}-py3-none-linux_{os.uname().machine}.whl", {"fast.py": f"V = {version}".encode()}
        )
    framework = package(tmp_path / "own", "tensorflow_cpu", "2.14.1", ["plain<2", "fast"])
    bench.install(build(index, "A", "1.0", framework, *links.glob("*-1.0-*")))
    venv, seen = make_venv(bench, tmp_path / "venv"), "import fast, plain; print(fast.V, plain.VERSION)"

    wishes = {"plain==2.0": 1, "fast==1.5": 1, "plain==1.5": 0}
    assert {wish: pip_install(bench, venv, links, wish).returncode for wish in wishes} == wishes
    assert bench.command(venv / "bin/python", "-c", seen) == "1.0 1.5"
    pip_install(bench, venv, links, "--no-deps", "plain==2.0", "fast==2.0")
    assert bench.command(venv / "bin/python", "-c", seen) == "1.0 1.0"


def test_a_pin_gets_no_other_build_and_no_other_copy(bench, tmp_path, index):
    venv, pinned = make_venv(bench, tmp_path / "論文\u30002026", "--pin"), bench.installed["live"]["folder"]
    assert bench.installed["users"]["pinned"] == [os.path.basename(pinned)]
    pip_install(bench, venv, index, "--no-deps", "--ignore-installed", standins.wheel("stock"))
    shutil.rmtree(bench.home.root)
    bench.install(build(index, "B", "2.0"))
    refused = run(bench, venv / "bin/python", "-c", SEEN)
    assert refused.returncode == 1 and "lacks the wheel of tensorflow 2.14.1 that it is pinned to" in refused.stderr

    bench.install(build(index, "A", "1.0"), switch=False)
    assert seen_in(bench, venv) == "A 1.0"


def test_a_pin_that_cannot_be_recorded_is_refused(bench, tmp_path):
    shutil.rmtree(Path(bench.home.root, "venvs"))
    refused = run(bench, Path(bench.python).with_name("tffleet-venv"), "--pin", tmp_path / "paper")
    assert refused.returncode == 1 and "Nothing was pinned" in refused.stderr and refused.stdout == ""
    assert json.loads((tmp_path / "paper/tffleet-venv.json").read_text())["version"] is None


def test_a_job_on_the_stock_package_outlives_the_first_switch_and_the_way_back(tmp_path):
    bench = Workbench(tmp_path)
    bench.make_environment()
    bench.pip_install(standins.wheel("stock"), *pypi("six"))
    program = "import tensorflow; print(flush=True); input(); import tensorflow.only_in_stock"
    (stock,) = Path(bench.python).parent.parent.glob("lib/*/site-packages/tensorflow")
    # As the real package does from 2.3, to find more kernels.
    looking = f"import os\nFOUND = os.path.exists({str(stock / '__init__.py')!r})\n".encode()
    with subprocess.Popen([bench.python, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        bench.install(Result(standins.wheel("A"), pypi("six"), pypi("pip", "uv")))
        assert (bench.variant, bench.installed["drift"]) == ("A", [])
        bench.roll_back()
        assert bench.variant == "stock"
        bench.install(Result(standins.wheel("A"), pypi("six"), pypi("pip", "uv")))
        with Path(bench.installed["live"]["folder"], "site-packages/tensorflow/__init__.py").open("ab") as source:
            source.write(looking)
        assert (
            bench.run(f"import os, tensorflow; print(tensorflow.FOUND, os.path.exists({str(stock)!r} + '/.'))")
            == "False True"
        )
        job.communicate(b"\n")
    assert job.returncode == 0
    bench.install(Result(standins.wheel("B"), pypi("six"), pypi("pip", "uv")))
    assert not stock.exists()


@in_turns
def test_after_an_upgrade_of_python_a_venv_is_named_and_moves_with_one_command(tmp_path, index):
    old, link = tools.python("3.10"), tmp_path / "bin/python3"
    link.parent.mkdir()
    link.symlink_to(old.resolve())
    bench = Workbench(tmp_path, python=link)
    arrays = [*pypi("six"), *index.glob("arrays-1.0-*")]
    bench.install(Result(standins.wheel("A", python="3.10"), arrays, pypi("pip", python=old)))
    venv, pinned = make_venv(bench, tmp_path / "venv"), make_venv(bench, tmp_path / "paper", "--pin")
    pip_install(bench, venv, index, "addon")

    link.unlink()
    link.symlink_to(tools.SYSTEM_PYTHON)
    bench.version = tools.python_version(tools.SYSTEM_PYTHON)
    bench.install(build(index, "B", "2.0"))
    assert bench.installed["users"]["stranded"] == [str(venv)]
    assert (seen_in(bench, make_venv(bench, tmp_path / "fresh")), seen_in(bench, pinned)) == ("B 2.0", "A 1.0")

    stranded = run(bench, venv / "bin/python", "-c", SEEN)
    assert stranded.stdout == "A 1.0\n"
    assert "-m pip install addon\n" in bench.command(*command_in(stranded.stderr))
    assert seen_in(bench, venv) == "B 2.0"
    bench.clean()
    assert bench.installed["users"]["stranded"] == []


@pytest.mark.slow
def test_a_researcher_has_another_pandas_on_the_official_wheel_and_no_other_numpy(tmp_path):
    bench, wheels = Workbench(tmp_path), pypi("tensorflow-cpu==2.15.1")
    (framework,) = (wheel for wheel in wheels if wheel.name.startswith("tensorflow_cpu"))
    present = {wheel.name.split("-")[0] for wheel in wheels}
    extra = [wheel for wheel in pypi("pandas==2.3.3", "numpy<2") if wheel.name.split("-")[0] not in present]
    bench.install(Result(framework, [*(set(wheels) - {framework}), *extra], pypi("pip", "uv")))
    venv, links = make_venv(bench, tmp_path / "thesis"), tools.pypi_wheels("pandas==2.2.3", "numpy>=2")

    assert pip_install(bench, venv, links, "--no-compile", "pandas==2.2.3").returncode == 0
    refused = pip_install(bench, venv, links, "numpy>=2")
    assert refused.returncode == 1 and "itself needs numpy==1.26.4" in refused.stderr.splitlines()[-1]
    program = "import pandas, tensorflow as tf; print(pandas.__version__, int(tf.reduce_sum(pandas.Series([1, 2]))))"
    assert bench.command(venv / "bin/python", "-c", program) == "2.2.3 3"
    assert bench.run("import pandas; print(pandas.__version__)") == "2.3.3"
