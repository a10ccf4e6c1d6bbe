"""What a run says while it goes on."""

from itertools import pairwise

from tffleet.display.progress import Lines
from tffleet.playbook import Activity, Events

INSTALL = {
    "task": "tffleet.tensorflow.rollout : Install",
    "task_action": "tffleet.tensorflow.install",
    "task_uuid": "1",
}
REPORT = {"task": "Report what went wrong", "task_action": "ansible.builtin.fail", "task_uuid": "2"}


def installing(*hosts):
    activity = Activity()
    for host in hosts:
        activity.note("runner_on_start", INSTALL | {"host": host}, 100)
    return activity


def test_a_step_names_the_hosts_that_it_waits_for_and_ends_with_the_last():
    activity = installing("pc1", "pc2", "pc3", "pc4", "pc5")
    activity.note("runner_on_ok", INSTALL | {"host": "pc1"}, 101)
    activity.note("runner_on_skipped", INSTALL | {"host": "pc5"}, 101)
    assert list(map(str, activity.steps())) == ["Install: pc[2-4] (1 done)"]
    for host, ending in (("pc2", "ok"), ("pc3", "failed"), ("pc4", "unreachable")):
        activity.note(f"runner_on_{ending}", INSTALL | {"host": host}, 102)
    activity.note("runner_on_start", REPORT | {"host": "pc1"}, 103)
    assert activity.steps() == []


def test_a_pipe_hears_of_a_slow_step_soon_and_then_ever_more_rarely():
    said, times, steps = [], [], installing("pc1").steps()
    lines = Lines(said.append)
    for second in range(3600):
        lines.show(steps, [], 100 + second)
        times += [second] * (len(said) - len(times))
    assert said[:2] == ["Install: pc1, 0:00:05", "Install: pc1, 0:00:20"]
    assert max(later - earlier for earlier, later in pairwise(times) if later < 300) <= 30
    assert len(said) < 50


def test_notices_and_warnings_are_shown_as_they_come_and_nothing_else(capsys):
    events = Events(lambda steps: None, echo=False)
    for text in ("TASK [Probe]", "Waiting for pc1: probe, 30 s\x1b]0;x\x07\r", "\x1b[1;35m[WARNING]: odd\x1b[0m"):
        events.handle({"event": "verbose", "stdout": text})
    assert capsys.readouterr().err == "Waiting for pc1: probe, 30 s\ufffd]0;x\ufffd\n[WARNING]: odd\n"
    events.handle({"event": "verbose", "stdout": "TASK [Roll back]\n[WARNING]: in two\nlines\nchanged: [pc1]"})
    assert capsys.readouterr().err == "[WARNING]: in two\nlines\n"
