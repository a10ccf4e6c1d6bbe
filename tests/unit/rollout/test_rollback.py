"""Which builds a plain rollback leaves."""

import json

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Purpose
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Target
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.rollback import (
    generations_to_leave,
    reason_to_stay,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.run import Assignments, Roster, Run
from tests.support.plans import host_settings


def build(name):
    """`b2x` is version b, for CPU 2, with the extra package x."""
    return {"id": name, "folder": f"/installs/{name}", "version": name[0], "wheel": name[:2]}


def environment(text, names_runs):
    """`a1 b1 3` went from a1 to b1 on the third, `a1 b1 3 back` has been rolled back since, and `- b1 3` is new."""
    before, after, day, *back = text.split()
    at = f"2026-03-{day:0>2}T06:00:00Z"
    switches = [{"action": "installed", "at": at} | ({"run": at} if names_runs else {})]
    if back:
        switches.append({"action": "rolled back", "at": "2026-04-01T06:00:00Z"})
        return {
            "live": build(before),
            "previous": None,
            "staged": build(after),
            "rejected": [after],
            "switches": switches,
        }
    return {"live": build(after), "previous": None if before == "-" else build(before), "switches": switches}


@pytest.mark.parametrize("names_runs", [True, False])
@pytest.mark.parametrize(
    ("fleet", "expected"),
    [
        pytest.param(["a1 b1 2", "o1 a1 1"], ["b1"], id="a host missed the upgrade"),
        pytest.param(["a1 b1 2", "o2 p2 1"], ["b1"], id="another environment did not change"),
        pytest.param(["a1 b1 2", "p2 q2 2"], ["b1", "q2"], id="one run brought two wheels"),
        pytest.param(["a1 b1 2", "a2 b2 4"], ["b1", "b2"], id="the wheels of an upgrade came on two nights"),
        pytest.param(["a1 b1 2", "a2 b2 24"], ["b2"], id="others made that upgrade long ago"),
        pytest.param(["a1 b1 2", "o1x b1x 24"], ["b1", "b1x"], id="one wheel with different packages"),
        pytest.param(["b1 b1x 3", "a1 b1 2"], ["b1x"], id="only a package was added"),
        pytest.param(["a1 b1 2", "o2 p2 1", "o2 p2 3"], ["b1"], id="a host caught up with an old build"),
        pytest.param(["o1 a1 2", "a1 b1 2"], ["b1"], id="a host got what the others return to"),
        pytest.param(["a1 b1 2", "- c3 3"], ["b1"], id="a new host"),
        pytest.param(["a1 b1 2 back", "o2 p2 1"], ["b1"], id="the rollback is repeated"),
        pytest.param(["- a1 1"], [], id="nothing to undo"),
    ],
)
def test_only_the_last_change_is_undone(fleet, expected, names_runs):
    assert sorted(generations_to_leave(("default", environment(text, names_runs)) for text in fleet)) == expected


@pytest.mark.parametrize(
    ("history", "wanted", "stays"),
    [
        pytest.param("o1 a1 1", "b1", True, id="only the host that is off got the upgrade"),
        pytest.param("a1 b1 2", "a1", False, id="it missed the upgrade, and the inventory was changed back"),
    ],
)
def test_a_host_that_is_off_with_the_wanted_build(tmp_path, history, wanted, stays):
    run, settings = Run(tmp_path / "run"), host_settings(wheelhouse=str(tmp_path))
    seen = {"name": "laptop", "environments": {"default": {"build": f"{wanted}-0"}}}
    (tmp_path / "live.json").write_text(json.dumps({"format": 1, "hosts": [seen]}))
    run.put(Roster(["pc", "laptop"], {}))
    run.put(Assignments(Purpose.ROLLBACK, {}, [], [], None))
    run.absences["laptop"] = Problem("error", "unreachable", "", "")
    run.facts["pc"] = {
        "unnamed": {},
        "installs": {"default": environment(history, True) | {"kind": "venv", "error": None}},
    }
    run.targets["pc"] = [Target("pc", "default", settings.base, wanted, {}, None)]
    assert bool(reason_to_stay(run, "pc", "default", [])) == stays
