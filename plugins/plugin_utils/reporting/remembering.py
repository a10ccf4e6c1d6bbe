"""Notes what failed in a run, and what no longer does, for `tffleet report`."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timezone

from ...module_utils.errors import FleetError
from ...module_utils.redaction import redacted
from ..problems import HostOutcome
from ..run import Drawer, Run
from ..settings.model import HostSettings
from ..wheelhouse.failures import FailedBuild, FailedInstall, Failure, install_key, request_digest, update_failures
from ..wheelhouse.store import Wheelhouse
from .summary import Summary, Wheel

# These say nothing of an install, or repeat what the plan or the build has to say.
_UNTRIED = ("off", "pending", "no wheel", "not equipped", "not shared", "refused")


def failed_steps(run: Run) -> Drawer[str]:
    """By an order's key, the task at which it was given up."""
    return Drawer(run.folder / "failed_steps")


def remember(run: Run, summary: Summary) -> None:
    if summary.purpose not in ("build", "provision", "rollout"):
        return
    builds: dict[str, dict[str, FailedBuild | None]] = defaultdict(dict)
    installs: dict[str, dict[str, FailedInstall | None]] = defaultdict(dict)
    tried = {wheel.id: _build(run, wheel) for wheel in summary.wheels if wheel.id in run.build_outcomes}
    unadopted = {error.message for error in run.adopted.read_all().values() if isinstance(error, FleetError)}
    for row in summary.hosts:
        own = run.settings[row.host]
        if row.id and row.id in tried:
            builds[own.base.wheelhouse][row.id] = tried[row.id]
        if summary.purpose != "provision":
            installs[own.base.wheelhouse].update(_installs(row, own, unadopted))
    for setting in {*builds, *installs}:
        # The run has told its failures already. A full disk must not add one of its own.
        with contextlib.suppress(FleetError, OSError):
            update_failures(Wheelhouse(setting), builds[setting], installs[setting])


def _build(run: Run, wheel: Wheel) -> FailedBuild | None:
    if wheel.state != "failed":
        return None
    order = run.orders.get(wheel.id)
    builder = order["builder"] if order else None
    return {**_failure(wheel), "builder": builder, "step": failed_steps(run).get(wheel.id), "log": wheel.log}


def _installs(row: HostOutcome, own: HostSettings, unadopted: set[str]) -> Iterator[tuple[str, FailedInstall | None]]:
    """`unadopted` has the messages of the adoptions that failed."""
    if row.state == "refused" and any(message in row.message for message in unadopted):
        for name, settings in own.environments.items():
            if (settings.wheel or settings.extras or settings.constraints) and row.environment in ("", name):
                failure: FailedInstall = {**_failure(row), "state": "not adopted", "wanted": request_digest(settings)}
                yield install_key(row.host, name), failure
    elif row.state not in _UNTRIED:
        failure = {**_failure(row), "state": row.state, "wanted": row.id or ""}
        yield install_key(row.host, row.environment), failure if row.cause else None


def _failure(outcome: HostOutcome | Wheel) -> Failure:
    return {
        "cause": outcome.cause or "unknown",
        "message": redacted(outcome.message),
        "remedy": outcome.remedy,
        "at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }
