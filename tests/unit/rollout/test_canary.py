import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import HostOutcome
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout import canary
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.canary import CanaryGate


def through(folder, endings, limit=None, proven=False):
    """What becomes of hosts that arrive in turn and would end like this."""
    states = []
    for ending in endings:
        outcome = CanaryGate(folder, limit, lambda: None if proven else "").admit(
            lambda state=ending: HostOutcome("lab", "", "a", state)
        )
        states.append(outcome.state if isinstance(outcome, HostOutcome) else "held")
    return states


@pytest.mark.parametrize(
    ("endings", "options", "states"),
    [
        ("failed ok ok", {}, "failed held held"),
        ("failed ok", {"limit": 5}, "failed held"),
        ("off failed ok", {}, "off failed held"),
        ("current failed ok", {}, "current failed held"),
        ("held failed ok", {}, "held failed held"),
        ("ok failed failed ok", {}, "ok failed failed ok"),
        ("ok failed ok", {"limit": 0}, "ok failed held"),
        ("ok failed off ok failed ok", {"limit": 1}, "ok failed off ok failed held"),
        ("failed ok", {"proven": True}, "failed ok"),
    ],
)
def test_a_canary_goes_first_and_failures_are_limited(tmp_path, endings, options, states):
    assert through(tmp_path, endings.split(), **options) == states.split()


def test_a_canary_that_was_stopped_lets_nobody_through(tmp_path):
    stopped = HostOutcome("lab", "", "a", "stopped", "python-dependency")
    assert CanaryGate(tmp_path, None, lambda: "").admit(lambda: stopped) == stopped
    assert through(tmp_path, ["failed", "ok"]) == ["failed", "held"]


def test_the_limit_holds_when_all_hosts_start_at_once(tmp_path):
    start, writing = threading.Barrier(8), threading.Lock()

    class OneWriter(CanaryGate):  # hosts are threads here, and a FileMap names its temporary file by process
        def _note(self, seat, outcome):
            with writing:
                return super()._note(seat, outcome)

    def host(number):
        gate = OneWriter(tmp_path, 2, lambda: None)
        start.wait()
        return gate.admit(lambda: HostOutcome(str(number), "", "a", "failed"))

    with ThreadPoolExecutor(8) as pool:
        assert sum(isinstance(outcome, HostOutcome) for outcome in pool.map(host, range(8))) == 3


@pytest.mark.parametrize(("ending", "expected"), [("ok", ["installs"]), ("off", ["installs"]), ("failed", [])])
def test_a_host_that_comes_before_the_canary_prepares_and_waits_for_its_verdict(tmp_path, ending, expected):
    steps, prepared = [], threading.Event()

    def arrive(host, install, prepare):
        return CanaryGate(tmp_path, None, lambda: "pc1").admit(install, host, prepare)

    def step(text, state):
        steps.append(text)
        return HostOutcome(text, "", "a", state)

    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(arrive, "pc2", lambda: step("installs", "ok"), prepared.set)
        assert prepared.wait(60)
        arrive("pc1", lambda: step("canary", ending), lambda: step("the canary prepares", ""))
        second.result()
    assert steps == ["canary", *expected]


def test_a_canary_that_never_comes_holds_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setattr(canary, "_SECONDS_RESERVED", 0.2)
    gate = CanaryGate(tmp_path, None, lambda: "pc1")
    assert gate.admit(lambda: HostOutcome("pc2", "", "a", "ok"), "pc2").state == "ok"
