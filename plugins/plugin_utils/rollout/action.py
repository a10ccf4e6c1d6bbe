"""Holds what the actions on environments share. They report a host's trouble as an outcome, and do not fail."""

import base64
import contextlib
import getpass
import socket
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetError
from ...module_utils.records.install import Checks, Installed, InstallState
from ...module_utils.records.manifest import Stamp
from ..internals.action import FleetAction
from ..internals.failures import explained
from ..planning.survey import wheelhouses_of
from ..problems import HostOutcome, on_controller
from ..run import Run
from ..wheelhouse.store import Wheelhouse
from .pending import chosen, needs_privilege

_UNCHANGED = (
    InstallState.FAILED,
    InstallState.STOPPED,
    InstallState.WOULD_STOP,
    InstallState.HELD_BACK,
    InstallState.OFF,
    InstallState.NOT_ROLLED_BACK,
)
_IN_CHECK_MODE = {
    InstallState.INSTALLED: InstallState.WOULD_INSTALL,
    InstallState.UPDATED: InstallState.WOULD_UPDATE,
    InstallState.STAGED: InstallState.WOULD_STAGE,
    InstallState.ROLLED_BACK: InstallState.WOULD_ROLL_BACK,
    InstallState.HELD: InstallState.WOULD_HOLD,
    InstallState.RELEASED: InstallState.WOULD_RELEASE,
    InstallState.UNINSTALLED: InstallState.WOULD_UNINSTALL,
}
_MODEL = Path(__file__).parent / "model" / "check.tflite"


class EnvironmentAction(FleetAction):
    changed = False
    _lost: FleetError | None = None
    _diffs: Mapping[str, dict[str, str]] = {}
    _warnings: tuple[str, ...] = ()

    def each(
        self,
        environments: Mapping[str, Installed],
        names: Collection[str],
        privileged: bool | None,
        failure: InstallState,
        serve: Callable[[HostOutcome, Installed], HostOutcome],
    ) -> dict[str, Any]:
        """Serve the environments that `names` choose and whose need for root is `privileged`, if that matters."""
        outcomes, served = [], chosen(environments, names)
        for name, installed in environments.items():
            row = HostOutcome(self.host, name, installed["id"], failure, details={"path": installed["path"]})
            if name not in served:
                outcomes.append(replace(row, state=InstallState.LEFT_ALONE))
            elif privileged in (None, needs_privilege(installed)):
                outcomes.append(self.attempt(row, partial(serve, row, installed)))
        return self.report(outcomes)

    def done(self, state: InstallState) -> InstallState:
        """Return the state after a change, or in check mode the one that announces it."""
        return _IN_CHECK_MODE[state] if self.check_mode else state

    def warn(self, text: str) -> None:
        """Add a warning. It should name no host, so that Ansible prints it once."""
        self._warnings = (*self._warnings, text)

    def report(self, outcomes: Iterable[HostOutcome]) -> dict[str, Any]:
        run, states = Run.of(self.host), {}
        for outcome in outcomes:
            states[outcome.environment] = outcome.state
            run.record(outcome)
        done = [self._diffs[name] for name in states if name in self._diffs and states[name] not in _UNCHANGED]
        extras = {"diff": done, "warnings": list(self._warnings)}
        return {"changed": self.changed, "states": states} | {key: value for key, value in extras.items() if value}

    def note_change(self, environment: str, before: Mapping[str, Any] | None, after: Mapping[str, Any] | None) -> None:
        """Keep for --diff what was live and what will be, each with the dependencies that the wheelhouse knows of."""
        header = f"{self.host}: environment {environment}"
        wheelhouses = [Wheelhouse(name) for name in wheelhouses_of([Run.of(self.host).settings[self.host]])]

        def listing(wheel: Mapping[str, Any] | None) -> str:
            if wheel is None:
                return ""
            known = next(filter(None, (item.manifest(wheel["id"] or "stock") for item in wheelhouses)), None)
            names = sorted(" ".join(file["name"].split("-")[:2]) for file in (known["dependencies"] if known else ()))
            lines = [f"{wheel['package']} {wheel['version']}", f"wheel {wheel['id'] or 'stock'}", *names]
            return "".join(f"{line}\n" for line in lines)

        change = {"before_header": header, "after_header": header, "before": listing(before), "after": listing(after)}
        self._diffs = {**self._diffs, environment: change}

    def attempt(self, failed: HostOutcome, step: Callable[[], HostOutcome]) -> HostOutcome:
        """Return the outcome of `step`, or `failed` with the cause of its error."""
        error = self._lost
        if error is None:
            try:
                return step()
            except AnsibleConnectionFailure as raised:
                error = self._lost = self.lost(raised)
            except AnsibleError as raised:
                error = explained(raised.message)
            except OSError as raised:
                error = on_controller(raised)
            except FleetError as raised:
                error = raised
        outcome = replace(failed, cause=error.cause, message=error.message, remedy=error.remedy)
        if error.cause != "unreachable":
            return replace(outcome, message=self._where(failed.environment) + error.message)
        return replace(
            outcome,
            state=InstallState.OFF,
            cause=None if Run.of(self.host).settings[failed.host].base.optional else error.cause,
        )

    def _where(self, name: str) -> str:
        facts = Run.of(self.host).facts[self.host]
        installed = facts["installs"].get(name) or facts["unnamed"].get(name)
        if installed is None:
            return ""
        return f"In environment {name!r}" + (f" at {installed['path']}: " if installed["path"] else ": ")


def checks_with(script: str | None, sweep: bool = True) -> Checks:
    return {"model": base64.b64encode(_MODEL.read_bytes()).decode(), "script": script, "sweep": sweep}


def environment_arguments(name: str, installed: Installed) -> dict[str, str | None]:
    return {"name": name, "kind": installed["kind"], "path": installed["path"], "python": installed["interpreter"]}


def place_arguments(installed: Installed) -> dict[str, str | None]:
    """Return the arguments with which a host calls `place_at`."""
    kind, path, store = installed["kind"], installed["path"], installed["store"]
    return {"kind": kind, "path": path, "store": store, "python": installed["interpreter"]}


def admin() -> str:
    """Return who runs this, for the record on the host."""
    with contextlib.suppress(KeyError, OSError):
        return f"{getpass.getuser()}@{socket.gethostname()}"
    return socket.gethostname()


def stamp() -> Stamp:
    return {"by": admin(), "at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
