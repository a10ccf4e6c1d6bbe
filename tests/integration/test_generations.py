"""The host's side of history, tf_keep, `rollback --to`, holds and `uninstall`."""

import itertools
import os
import subprocess
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tests.integration.test_install import small_wheel
from tests.integration.workbench import KILLED, Workbench, pypi, standin
from tests.support import standins

in_turns = pytest.mark.in_turns


def at_hand(bench):
    variants = {standin(variant).id: variant for variant in "ABC"}
    return {variants[item["id"]]: item["role"] for item in bench.history()["generations"]}


def test_generations_stay_as_tf_keep_says_and_a_rollback_reaches_each_and_can_hold(tmp_path):
    bench = Workbench(tmp_path)
    for variant in "ABC":
        bench.install(standin(variant), by=f"admin@{variant}")
    events = bench.history()["history"]
    assert [(past["by"], past["until"]) for past in events] == [
        ("admin@A", events[1]["at"]),
        ("admin@B", events[2]["at"]),
        ("admin@C", None),
    ]
    bench.clean(keep=3)
    assert at_hand(bench) == {"C": "live", "B": "previous", "A": "earlier"}

    with pytest.raises(FleetError, match="has no generation 00000000"):
        bench.roll_back(to="00000000")
    assert bench.roll_back(to=standin("A").id[:8], hold=True)["held"]
    assert not bench.roll_back(to=standin("A").id[:8], hold=True)["changed"]
    assert (bench.install(standin("C"))["state"], bench.variant) == ("held", "A")

    bench.clean(keep=1)
    assert at_hand(bench) == {"A": "live", "C": "staged"}
    assert [bench.release(), bench.release()] == [True, False]
    assert (bench.install(standin("C"))["state"], bench.variant) == ("installed", "C")

    bench.roll_back(hold=True)
    assert bench.install(standin("B"))["state"] == "installed"  # the inventory wants another
    assert (bench.variant, bench.installed["hold"]) == ("B", None)


def with_stock(folder, kind):
    bench = Workbench(folder, kind, path=folder / "env" if kind in ("venv", "conda") else None)
    bench.make_environment()
    bench.pip_install(standins.wheel("stock", project="tensorflow_cpu"), *pypi("six"))
    return bench


@in_turns
def test_a_hold_on_the_stock_package_outlasts_a_damaged_state(tmp_path):
    bench = with_stock(tmp_path, "venv")
    bench.install(standin("A"))
    bench.roll_back(hold=True)
    next(Path(bench.installed["store"]).glob("state/*.json")).write_text("")
    assert bench.pin("stock", held={"hold": None, "rejected": []})["state"] == "repaired"
    assert (bench.variant, bench.installed["drift"], bool(bench.installed["hold"])) == ("stock", [], True)


def files_of(bench):
    return {
        path
        for name in ("env", "system", "user/.local")
        for path in (bench.folder / name).rglob("*")
        if not path.is_dir() and path.suffix != ".pyc"
    }


@pytest.mark.parametrize("kind", ["user", *(pytest.param(one, marks=in_turns) for one in ("venv", "system", "conda"))])
def test_uninstall_leaves_an_environment_as_it_was_found(tmp_path, kind):
    bench = with_stock(tmp_path, kind)
    before = files_of(bench)
    bench.install(standin("A"))
    installed = files_of(bench)

    checked = bench.uninstall(check_mode=True)
    assert files_of(bench) == installed

    assert bench.uninstall()["freed"] == checked["freed"] != []
    assert (bench.variant, files_of(bench)) == ("stock", before)
    assert bench.uninstall() == {"freed": [], "notes": []}


def test_uninstall_spares_a_running_process_and_users_files_and_takes_the_rest_later(tmp_path):
    bench = Workbench(tmp_path, path=tmp_path / "env")
    bench.install(standin("A"))
    program = "print(flush=True); input(); import tensorflow.only_in_A, tensorflow; print(tensorflow.VARIANT)"
    with subprocess.Popen([bench.python, "-c", program], env=bench.environment, stdin=-1, stdout=-1, text=True) as job:
        job.stdout.readline()
        assert "a process uses it" in bench.uninstall()["notes"][0]
        assert bench.run("import importlib.util as u; print(u.find_spec('tensorflow'))") == "None"
        assert job.communicate("\n")[0].strip() == "A"

    (notes := tmp_path / "env/notes.txt").write_text("mine")
    assert f"users' files, such as {notes}" in bench.uninstall()["notes"][0]
    assert (notes.exists(), os.path.exists(f"{bench.path}/lib/tffleet/installs")) == (True, False)


@in_turns
def test_uninstall_removes_a_venv_that_it_made_unless_users_have_packages_there(tmp_path):
    bench = Workbench(tmp_path, path=tmp_path / "env")
    bench.install(standin("A"))
    bench.uninstall()
    assert not Path(bench.path).exists()

    bench.install(standin("A"))
    bench.pip_install(small_wheel(tmp_path, "mine"))
    bench.uninstall()
    assert bench.run("import mine; mine.main()") == "mine 1.0"


@in_turns
def test_a_kill_at_every_step_of_an_uninstall(tmp_path):
    bench, seen = with_stock(tmp_path, "venv"), set()
    for step in itertools.count():
        bench.install(standin("A"))
        if bench.uninstall(kill_at=step) != KILLED:
            break
        seen.add(bench.variant)
        bench.uninstall()
        assert (bench.variant, bench.installed["live"]) == ("stock", None)
    assert seen == {"A", "stock"}
