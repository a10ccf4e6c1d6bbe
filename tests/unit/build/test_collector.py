import hashlib
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.progress import Progress
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import new_status
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import BuildState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.collector import Collector
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.progress import ProgressPrinter
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.selection import unfinished_builds
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse


def status(build_id, state, **more):
    return new_status(build_id, BuildState(state), "compiling with 8 jobs") | more


def wheel(name):
    return {"name": name, "sha256": hashlib.sha256(name.encode()).hexdigest(), "size": len(name)}


def answer(build_id, state, **more):
    files = {"wheel": wheel(f"{build_id}.whl"), "dependencies": [wheel("numpy.whl")], "installers": []}
    manifest = {"format": 1, "id": build_id, "package": "tensorflow", "version": "2", **files}
    return {
        "status": status(build_id, state, **more),
        "manifest": manifest if state == "done" else None,
        "has_log": True,
    }


class ScriptedLink:
    """Each file on its builder holds its own name."""

    def __init__(self, *polls, garble=""):
        self.polls, self.garble, self.fetched, self.submitted = list(polls), garble, [], []

    def call(self, module, arguments):
        if module == "submit":
            return self.submitted.append(arguments["id"])
        if not self.polls:
            raise FleetError("unreachable", "Lost.", "Wait.")
        return {"builds": {item["status"]["id"]: item for item in self.polls.pop(0)}}

    def fetch(self, source, destination):
        self.fetched.append(Path(source).name)
        destination.write_text(Path(source).name + self.garble)


@pytest.fixture
def collect(tmp_path, monkeypatch):
    monkeypatch.delenv("TFFLEET_PROGRESS", raising=False)

    def collect(ids, link, wait=True):
        shared = {"builder": "b", "hosts": ["h"], "home": "/tf", "environment": {}, "wheelhouse": str(tmp_path)}
        orders = [shared | {"id": build_id, "options": {"wait": wait}} for build_id in ids]
        return {outcome.id: outcome for outcome in Collector(orders, link).outcomes()}

    return collect


def test_a_failed_build_stops_no_other_and_shared_files_come_once(collect, tmp_path):
    findings = [{"cause": "compile-error", "line": "a.cc:1: error", "remedy": "Patch it."}]
    link = ScriptedLink(
        [answer("a", "failed", findings=findings), answer("b", "running"), answer("c", "queued")],
        [answer("b", "done"), answer("c", "done")],
    )
    outcomes = collect("abc", link)
    assert [outcome.state for outcome in outcomes.values()] == ["failed", "built", "built"]
    assert (outcomes["a"].cause, outcomes["a"].log) == ("compile-error", str(tmp_path / "logs/a.log"))
    assert link.fetched.count("numpy.whl") == 1
    assert (Wheelhouse(str(tmp_path)).folder("c") / "dependencies/numpy.whl").read_text() == "numpy.whl"

    again = ScriptedLink([answer("b", "done")])
    collect("b", again)
    assert again.fetched == ["build.log"]


def test_a_wheel_that_arrives_damaged_does_not_enter_the_wheelhouse(collect, tmp_path):
    assert collect("a", ScriptedLink([answer("a", "done")], garble="x"))["a"].cause == "wheel-damaged"
    assert Wheelhouse(str(tmp_path)).manifests() == []


def test_a_runner_that_keeps_dying_is_resumed_only_so_often(collect):
    link = ScriptedLink(*[[answer("a", "interrupted")]] * 9)
    assert collect("a", link)["a"].state == "failed"
    assert link.submitted == ["a"] * 3


def test_a_lost_builder_fails_only_what_was_still_open(collect):
    outcomes = collect("ab", ScriptedLink([answer("a", "done"), answer("b", "running")]))
    assert (outcomes["a"].cause, outcomes["b"].cause) == (None, "unreachable")


def test_without_waiting_it_looks_once(collect):
    assert collect("a", ScriptedLink([answer("a", "running")]), wait=False)["a"].state == "running"


def test_a_thirty_hour_build_prints_about_a_hundred_lines(monkeypatch):
    monkeypatch.delenv("TFFLEET_PROGRESS", raising=False)
    lines = []
    ticker, order = ProgressPrinter(lines.append), {"id": "a", "builder": "b", "hosts": ["h"]}
    for second in range(0, 30 * 3600, 15):
        ticker.update(order, status("a", "running", done=second // 5, total=21600, elapsed=second))
    assert 50 < len(lines) < 150
    assert lines[1] == "build a on b for h: compiling with 8 jobs, 3 of 21,600 actions, 0:00:15"


def test_bazels_counts_are_read_in_old_and_new_spellings(home):
    progress = Progress(home.build("a"), "a", 0)
    progress.read("____[3 / 9] Compiling\nINFO: 4 processes, local.\nINFO: 3 processes: 3 local.\n")
    progress.read("[1,001 / 2,002] Linking\nINFO: 9 processes: 5 remote cache hit, 3 internal, 1 local.\n")
    assert (progress.status["done"], progress.status["total"]) == (1001, 2002)
    assert progress.actions == {"local": 4, "remote cache hit": 5, "internal": 3}


def test_cancel_takes_all_unfinished_builds_or_the_one_that_is_named():
    states = {"ab1": "running", "ab2": "interrupted", "cd3": "done"}
    facts = {"b": {"build_home": "/tf", "builds": {key: status(key, state) for key, state in states.items()}}}
    assert unfinished_builds(facts, "") == [{"builder": "b", "home": "/tf", "ids": ["ab1", "ab2"]}]
    assert unfinished_builds(facts, "ab2")[0]["ids"] == ["ab2"]
    assert unfinished_builds(facts, "ab2-0123abcd")[0]["ids"] == ["ab2"]
    assert unfinished_builds(facts, "cd") == []
    for prefix in ("ab", "zz", "ab2-1"):
        with pytest.raises(FleetError, match=prefix):
            unfinished_builds(facts, prefix)
