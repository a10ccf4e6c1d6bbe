"""Defines the problems that checks report, and the outcomes with which the parts of a run end."""

import errno
import importlib
import socket
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..module_utils.errors import FleetError
from ..module_utils.records.base import StrEnum
from ..module_utils.records.install import InstallState
from ..module_utils.redaction import redacted


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning"]
    cause: str
    message: str
    remedy: str
    host: str | None = None  # a check leaves this to the planner, so that its verdict serves all like hosts
    environment: str | None = None  # set if the host's other environments may go on

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", redacted(self.message))

    @classmethod
    def of(cls, error: FleetError, host: str | None = None, environment: str | None = None) -> "Problem":
        return cls("error", error.cause, error.message, error.remedy, host, environment)

    def __str__(self) -> str:
        where = f"{self.host}: " if self.host else ""
        return f"{where}{self.cause}: {self.message} Remedy: {self.remedy}"


def overridden(problems: Iterable[Problem], skip_checks: Collection[str], host: str) -> list[Problem]:
    """Give the problems this host's name, and turn those that tf_skip_checks names into warnings."""
    return [
        replace(problem, host=host, severity="warning" if problem.cause in skip_checks else problem.severity)
        for problem in problems
    ]


class WheelState(StrEnum):
    """These are the states in which a run finds or leaves a wheel. BuildState is a builder's own view of a build."""

    CACHED = "cached"  # it was in the wheelhouse before the run
    PENDING = "pending"
    RUNNING = "running"
    BUILT = "built"
    FAILED = "failed"
    CANCELLED = "cancelled"
    GATHERED = "gathered"  # its downloads are in a bundle
    # Only the report has these.
    ADOPTED = "adopted"
    UNTRIED = "not in the wheelhouse"


@dataclass(frozen=True)
class BuildOutcome:
    id: str
    state: WheelState
    cause: str | None = None
    message: str = ""
    remedy: str = ""
    log: str | None = None  # the whole log's path on the controller

    def on(self, builder: str) -> "BuildOutcome":
        """Return the outcome with a failure's message naming the builder that it happened on."""
        return replace(self, message=f"On {builder}: {self.message}") if self.state == WheelState.FAILED else self


@dataclass(frozen=True)
class HostOutcome:
    host: str
    environment: str
    id: str | None
    state: InstallState
    cause: str | None = None  # set when this outcome fails the run
    message: str = ""
    remedy: str = ""
    details: dict[str, Any] = field(default_factory=dict)  # more keys for the JSON summary


def refuse(problems: Sequence[Problem], skip_checks: Sequence[str]) -> None:
    """Raise the errors that are not skipped as one, under the first one's cause."""
    errors = [problem for problem in problems if problem.severity == "error" and problem.cause not in skip_checks]
    if errors:
        cause = errors[0].cause
        messages = [error.message if error.cause == cause else f"({error.cause}) {error.message}" for error in errors]
        raise FleetError(cause, " ".join(messages), " ".join(dict.fromkeys(error.remedy for error in errors)))


def on_controller(error: OSError) -> FleetError:
    """Explain an error of the controller's own files, so that it is not blamed on the host that a task is for."""
    message = f"On the controller, {socket.gethostname()}: {error}."
    places = "tf_wheelhouse, XDG_CACHE_HOME or ANSIBLE_LOCAL_TEMP, whichever holds that path, to"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return FleetError("disk-full", message, f"Free space there, or set {places} a larger disk.")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return FleetError("bad-setting", message, f"Give this user access, or set {places} another folder.")
    return FleetError("unknown", message, "Mend the file or folder named here, and run the same command again.")


def library(name: str) -> Any:
    """Import a Python library that ansible-core does not bring, and that an execution environment may so lack."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        from ansible.module_utils.basic import missing_required_lib

        message = missing_required_lib(name.partition(".")[0].replace("_", "-"))
        raise FleetError("missing-tool", message, "Install the collection's meta/ee-requirements.txt.") from error


class ToolState(StrEnum):
    ADDED = "added"
    WOULD_ADD = "would add"
    READY = "ready"


@dataclass(frozen=True)
class ProvisionedTool:
    host: str
    what: str
    where: str
    state: ToolState
