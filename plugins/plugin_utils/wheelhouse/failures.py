"""Keeps the last failure of each build and of each install in the wheelhouse, until a later run gets further.

A builder remembers only what failed after it was queued, and a host nothing of an install that never went live.
"""

from collections.abc import Mapping
from typing import TypedDict, TypeVar

from ...module_utils.storage import digest_of, read_replaceable, write_json
from ...module_utils.wheelhouse import locked_wheelhouse
from ..settings.model import Settings
from .store import Wheelhouse

FAILURES_FORMAT = 1
_FILE = "failures.json"
_MOST_BUILDS = 200  # a build that nobody wants any more is never tried again, so nothing else would drop it


class Failure(TypedDict):
    cause: str
    message: str
    remedy: str
    at: str  # ISO 8601, UTC


class FailedBuild(Failure):
    builder: str | None
    step: str | None  # the task that failed; None once the builder had queued it
    log: str | None  # on the controller


class FailedInstall(Failure):
    state: str  # the summary's word for it
    wanted: str  # the build's id, or `request_digest` where adopting failed


class Failures(TypedDict):
    builds: dict[str, FailedBuild]  # by id
    installs: dict[str, FailedInstall]  # by `install_key`


_Kind = TypeVar("_Kind", FailedBuild, FailedInstall)


def install_key(host: str, environment: str) -> str:
    return f"{host} {environment}"


def request_digest(settings: Settings) -> str:
    """Return a digest that stands for the id of a wheel that has yet to be adopted, or to get its extra packages."""
    return digest_of([settings.wheel, settings.version, sorted(settings.extras), settings.constraints])


def read_failures(wheelhouse: Wheelhouse) -> Failures:
    stored = read_replaceable(str(wheelhouse.root / _FILE), FAILURES_FORMAT) or {}
    return {"builds": stored.get("builds", {}), "installs": stored.get("installs", {})}


def update_failures(
    wheelhouse: Wheelhouse, builds: Mapping[str, FailedBuild | None], installs: Mapping[str, FailedInstall | None]
) -> None:
    """Store these failures. None forgets a failure, and what is not named stays."""

    def renewed(old: Failures) -> Failures:
        newest = sorted(_updated(old["builds"], builds).items(), key=lambda item: item[1]["at"])[-_MOST_BUILDS:]
        return {"builds": dict(newest), "installs": _updated(old["installs"], installs)}

    earlier = read_failures(wheelhouse)
    if renewed(earlier) == earlier:
        return
    with locked_wheelhouse(str(wheelhouse.root)) as mode:
        write_json(
            str(wheelhouse.root / _FILE), {"format": FAILURES_FORMAT, **renewed(read_failures(wheelhouse))}, mode
        )


def _updated(old: Mapping[str, _Kind], changes: Mapping[str, _Kind | None]) -> dict[str, _Kind]:
    return {key: value for key, value in {**old, **changes}.items() if value}
