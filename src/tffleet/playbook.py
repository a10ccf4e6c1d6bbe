"""Runs one of the collection's playbooks through ansible-runner."""

import json
import os
import shlex
import signal
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ansible_runner
from ansible import constants

from tffleet import collection
from tffleet.activity import Step
from tffleet.events import Events
from tffleet.options import Fleet

_KEY_CHECKING = "ANSIBLE_HOST_KEY_CHECKING"
# What the checkout's ansible.cfg says, for those who work elsewhere and have not chosen.
_DEFAULTS = {
    "DEFAULT_FORKS": ("ANSIBLE_FORKS", "50"),
    "ANSIBLE_PIPELINING": ("ANSIBLE_PIPELINING", "true"),
    "INTERPRETER_PYTHON": ("ANSIBLE_PYTHON_INTERPRETER", "auto_silent"),
}


@dataclass(frozen=True)
class Folder:
    """Where a running playbook leaves its JSON."""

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
    """The JSON files that the playbook wrote, by name, with `answered` and `cancelled`. Raises without `needed`."""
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
