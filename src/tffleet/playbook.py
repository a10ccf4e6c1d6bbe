"""Runs one of the collection's playbooks through ansible-runner, follows its events, and stops it on request."""

import collections
import contextlib
import json
import os
import re
import shlex
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ansible_runner
import click
from ansible import constants

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.failures import failure_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet import collection
from tffleet.display.console import printable
from tffleet.options import Fleet

_ENDINGS = ("runner_on_ok", "runner_on_failed", "runner_on_unreachable", "runner_on_skipped")
# Ansible starts a task before it evaluates its condition, and these say nothing of the work or do none.
_UNSPOKEN = ("fail", "include_role", "include_tasks", "abandon")
_MOST_NAMED = 60  # characters


@dataclass
class Step:
    name: str
    since: float
    running: set[str] = field(default_factory=set)
    done: int = 0

    def __str__(self) -> str:
        names = folded(self.running)
        where = names if len(names) <= _MOST_NAMED else f"{len(self.running)} hosts"
        return f"{self.name}: {where}" + (f" ({self.done} done)" if self.done else "")


class Activity:
    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}  # by the task's UUID

    def note(self, kind: str, data: dict[str, Any], now: float) -> None:
        if kind == "runner_on_start" and data["task_action"].rpartition(".")[2] not in _UNSPOKEN:
            step = self._steps.setdefault(data["task_uuid"], Step(data["task"].rpartition(" : ")[2], now))
            step.running.add(data["host"])
        elif kind in _ENDINGS and (ended := self._steps.get(data["task_uuid"])):
            ended.running.discard(data["host"])
            ended.done += kind != "runner_on_skipped"

    def steps(self) -> list[Step]:
        """Return the running steps, the oldest first. There are several where hosts do not move in lock step."""
        return [step for step in self._steps.values() if step.running]


_SECONDS_TO_STOP = 10.0  # seconds for Ansible to end its workers and remove its temporary files
_WAITING = "Waiting for "
# A task's own warnings come in one event with its heading and its result.
_WARNING = re.compile(r"^\[WARNING\].*?(?=\n(?:ok|changed|fatal|failed|skipping): \[|\Z)", re.MULTILINE | re.DOTALL)


class Events:
    def __init__(self, watch: Callable[[list[Step]], None], echo: bool) -> None:
        self._watch, self._echo = watch, echo
        self._activity = Activity()
        self._pid: int | None = None
        self._deadline = 0.0
        self._failed: dict[str, Any] | None = None
        self._lines: collections.deque[str] = collections.deque(maxlen=15)
        self.stopped_by: Exception | None = None
        self.answered: list[str] = []  # the hosts whose stored facts are from this run
        self.cancelled: list[str] = []  # build ids

    def handle(self, event: dict[str, Any]) -> bool:
        kind, data = event["event"], event.get("event_data", {})
        result = data.get("res") or {}
        self._activity.note(kind, data, time.monotonic())
        if kind == "playbook_on_start":
            self._pid = event.get("pid")
        elif kind == "runner_on_failed":
            self._failed = result
        elif kind == "runner_on_ok" and data["task_action"] == "tffleet.tensorflow.probe" and "results" not in result:
            self.answered.append(data["host"])
        elif kind == "runner_on_ok" and data["task_action"] == "tffleet.tensorflow.abandon":
            self._failed = None  # the playbook goes on, so that failure is not why it ends early
        elif kind == "runner_item_on_ok":
            self.cancelled += result.get("cancelled", [])
        if text := printable(click.unstyle(event.get("stdout", "")).replace("\r", "")).strip():
            self._lines.append(text)
            notice = "\n".join(_WARNING.findall(text)) or (text if text.startswith(_WAITING) else "")
            if shown := text if self._echo else notice:
                self._guarded(lambda: click.echo(shown, file=sys.stderr))
        return False  # keep no file of the event

    def tick(self) -> bool:
        """Show the progress, and tell whether ansible-runner should kill the playbook."""
        if self.stopped_by:
            return time.monotonic() >= self._deadline
        self._guarded(lambda: self._watch(self._activity.steps()))
        return False

    def interrupt(self, *_: object) -> None:
        self._stop(click.Abort())

    def failure(self) -> FleetError:
        return failure_of(self._failed or {"msg": "Ansible stopped early:\n" + "\n".join(self._lines)})

    def _guarded(self, show: Callable[[], None]) -> None:
        """An error inside ansible-runner's callback, such as a closed pipe, would leave the playbook running."""
        try:
            show()
        except Exception as error:
            self._stop(error)

    def _stop(self, reason: Exception) -> None:
        """Stop the playbook, at first with SIGINT.

        Killing would orphan its workers, which have their own process groups.
        """
        self._deadline = 0.0
        if self._pid and not self.stopped_by:
            self._deadline = time.monotonic() + _SECONDS_TO_STOP
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGINT)
        self.stopped_by = self.stopped_by or reason


_KEY_CHECKING = "ANSIBLE_HOST_KEY_CHECKING"
# What the checkout's ansible.cfg says, for those who work elsewhere and have not chosen.
_DEFAULTS = {
    "DEFAULT_FORKS": ("ANSIBLE_FORKS", "50"),
    "ANSIBLE_PIPELINING": ("ANSIBLE_PIPELINING", "true"),
    "INTERPRETER_PYTHON": ("ANSIBLE_PYTHON_INTERPRETER", "auto_silent"),
}


@dataclass(frozen=True)
class Folder:
    """A running playbook leaves its JSON in this folder."""

    path: Path

    def read(self, name: str) -> Any:
        file = self.path / f"{name}.json"
        return json.loads(file.read_text("utf-8")) if file.exists() else None

    def progress(self) -> list[Any]:
        return [json.loads(file.read_text("utf-8")) for file in sorted(self.path.glob("progress/*.json"))]


Watcher = Callable[[Folder, list[Step]], None]  # called a few times a second, with what is under way


def run_playbook(
    name: str,
    fleet: Fleet,
    passwords: dict[str, str],
    variables: Mapping[str, object] | None,
    watch: Watcher,
    needed: str = "summary",
) -> dict[str, Any]:
    """Return the JSON files that a playbook wrote, by name, with `answered` and `cancelled`. `needed` must be one."""
    with tempfile.TemporaryDirectory(prefix="tffleet-") as private:
        folder = Folder(Path(private, "output"))
        events = Events(lambda steps: watch(folder, steps), fleet.verbose > 0)
        ours = json.dumps({**(variables or {}), "tffleet_output": str(folder.path)})
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        heeded = [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]
        previous = {number: signal.signal(number, events.interrupt) for number in heeded}
        try:
            runner = ansible_runner.interface.init_runner(
                private_data_dir=private,
                project_dir=os.getcwd(),
                playbook=str(collection.playbook(name)),
                cmdline=shlex.join([*fleet.arguments(), f"--extra-vars={ours}"]),
                envvars=_environment(folder),
                passwords=passwords,
                settings={"pexpect_timeout": 0.25},
                suppress_env_files=True,
                quiet=True,
                event_handler=events.handle,
                cancel_callback=events.tick,
            )
            if _KEY_CHECKING not in os.environ:
                runner.config.env.pop(_KEY_CHECKING, None)  # ansible-runner turns it off, whatever ansible.cfg says
            runner.run()
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
        events.tick()
        if events.stopped_by:
            raise events.stopped_by
        written = {file.stem: folder.read(file.stem) for file in folder.path.glob("*.json")}
    if needed not in written:
        fleet.open()  # says better than Ansible what is wrong with an inventory or a limit
        raise events.failure()
    return written | {"answered": events.answered, "cancelled": events.cancelled}


def _environment(folder: Folder) -> dict[str, str]:
    unchosen = {
        variable: value
        for name, (variable, value) in _DEFAULTS.items()
        if constants.config.get_config_value_and_origin(name)[1] == "default"
    }
    return unchosen | {
        "ANSIBLE_COLLECTIONS_PATH": os.pathsep.join([str(collection.search_path()), *constants.COLLECTIONS_PATHS]),
        "ANSIBLE_INVENTORY_ENABLED": _with(constants.INVENTORY_ENABLED, "tffleet.tensorflow.as_saved"),
        "ANSIBLE_VARS_ENABLED": _with(constants.VARIABLE_PLUGINS_ENABLED, "tffleet.tensorflow.limit_ranges"),
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        "TFFLEET_PROGRESS": str(folder.path / "progress"),
    }


def _with(enabled: list[str], ours: str) -> str:
    return ",".join(dict.fromkeys([ours, *enabled]))
