"""Whatever is damaged on a host, `clean` spares what users run, and the next rollout mends the rest."""

import contextlib
import os
import random
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import IN_USE_FILE
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import rollout, switch, unpack
from tests.integration.workbench import Workbench, standin
from tests.support import tools
from tests.support.damage import WAYS, Snapshot, damage, kinds_in

in_turns = pytest.mark.in_turns


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a-then-b")
    bench = Workbench(folder)
    for variant in "AB":
        bench.install(standin(variant))
    return bench, Snapshot(Path(bench.home.root), folder / "snapshot")


@pytest.fixture
def bench(prepared):
    """A was installed, then B."""
    prepared[1].restore()
    return prepared[0]


def imported(bench):
    with contextlib.suppress(AssertionError):
        return bench.variant
    return None


def lose_state(bench):
    for path in Path(bench.home.state).glob("*.json*"):
        path.unlink()


def is_broken(bench):
    try:
        bench.check_health()
    except FleetError:
        return True
    return False


@pytest.mark.parametrize("count", [2, pytest.param(None, marks=in_turns)])
def test_each_kind_of_file_damaged_in_each_way(prepared, bench, count):
    chance, live = random.Random(12), bench.installed["live"]["folder"]
    kinds = kinds_in(Path(bench.home.root))
    assert {"/state/X.json", "/state/X.json.copy", "/installs/X/contents.json", "/wheels/X/*.whl"} <= kinds.keys()
    cases = [(kind, way) for kind in kinds for way in WAYS]
    for kind, way in chance.sample(cases, count or len(cases)):
        prepared[1].restore()
        path = chance.choice([path for path in kinds[kind] if path.is_relative_to(live)] or kinds[kind])
        case = f"{path} {way}"
        damage(path, way)
        before = imported(bench)
        if is_broken(bench):
            assert bench.installed["drift"], case  # or a rollout would pass this host by
        bench.clean()
        assert (imported(bench), os.path.isdir(live)) == (before, True), case
        if bench.installed["drift"]:
            assert bench.install(standin("B"))["changed"], case
        assert (imported(bench), bench.installed["drift"]) == ("B", []), case
        bench.roll_back()
        assert imported(bench) == "A", case


def test_lost_state_is_worked_out_from_the_host_and_nothing_is_cleaned_meanwhile(bench):
    before = bench.installed
    lose_state(bench)

    assert "says nothing of them" in bench.clean(keep=1)["notes"][0]

    found = bench.installed
    assert [found[role]["folder"] for role in ("live", "previous")] == [
        before[role]["folder"] for role in ("live", "previous")
    ]
    assert "worked out from the host's files" in found["drift"][0]
    bench.roll_back()
    assert (bench.variant, bench.installed["drift"]) == ("A", [])


@pytest.mark.parametrize(("role", "way"), [("live", "removed"), ("previous", "emptied")])
def test_without_state_the_order_of_generations_rests_on_no_single_file(bench, role, way):
    damage(Path(bench.installed[role]["folder"], IN_USE_FILE), way)
    lose_state(bench)

    bench.roll_back()

    assert bench.variant == "A"


def test_without_state_a_later_generation_is_never_taken_for_the_previous_one(bench):
    later = bench.installed["live"]["folder"]
    bench.roll_back()
    Path(later, IN_USE_FILE).unlink()
    lose_state(bench)

    assert bench.installed["previous"] is None


def test_a_fault_that_only_running_shows_is_remembered_for_the_next_rollout(bench):
    (bytecode,) = Path(bench.installed["live"]["folder"]).glob("*/tensorflow/__pycache__/__init__*.pyc")
    os.truncate(bytecode, 40)
    assert bench.installed["drift"] == []

    with pytest.raises(FleetError, match="Run `tffleet build`"):
        bench.check_health()

    assert "status found it broken" in bench.installed["drift"][0]
    assert bench.install(standin("B"))["state"] == "repaired"
    assert (bench.variant, bench.installed["drift"]) == ("B", [])


def test_a_reinstall_mends_what_no_check_sees_and_is_on_disk_before_the_switch(bench, monkeypatch, tmp_path):
    module, steps = Path(bench.installed["live"]["folder"], "site-packages/tensorflow/only_in_B.py"), tmp_path / "steps"
    (stray := module.with_name("stray.py")).touch()
    for owner, name in ((unpack, "force_to_disk"), (rollout, "force_to_disk"), (switch, "write_text")):

        def noting(*arguments, name=name, real=getattr(owner, name)):  # noqa: B008
            with steps.open("a") as file:
                print(name, file=file)
            return real(*arguments)

        monkeypatch.setattr(owner, name, noting)

    assert bench.install(standin("B"), reinstall=True)["state"] == "repaired"

    assert (module.exists(), stray.exists()) == (True, False)
    assert steps.read_text().split() == [*3 * ["force_to_disk"], "write_text"]
    assert bench.installed["previous"]["id"] == standin("A").id


@in_turns
def test_a_python_that_changed_its_minor_version_is_named_and_either_remedy_mends_it(tmp_path):
    link, other = tmp_path / "bin/python3", tools.python("3.10").resolve()
    link.parent.mkdir()
    link.symlink_to(tools.SYSTEM_PYTHON)
    bench = Workbench(tmp_path, python=link)
    bench.install(standin("A"))
    link.unlink()
    link.symlink_to(other)

    with pytest.raises(FleetError, match=rf"installed for Python {bench.version}, and .* is now Python 3\.10"):
        bench.check_health()

    saved = Snapshot(Path(bench.home.root), tmp_path / "snapshot")
    bench.install(standin("A"), python={"version": bench.version, "abi": None, "path": str(tools.SYSTEM_PYTHON)})
    assert (bench.variant, bench.installed["drift"]) == ("A", [])
    saved.restore()
    bench.install(standin("B", python="3.10"), python={"version": "3.10", "abi": None, "path": str(link)})
    assert (bench.variant, bench.installed["drift"]) == ("B", [])
