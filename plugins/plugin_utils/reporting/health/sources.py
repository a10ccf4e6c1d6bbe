"""All that a report is made from, besides the summary of `status` and the survey."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ....module_utils.files import last_lines
from ....module_utils.records.facts import Facts
from ....module_utils.records.live import LiveHost
from ....module_utils.wheelhouse import read_live
from ...wheelhouse.failures import (
    FailedBuild,
    FailedInstall,
    read_failures,
)
from ...wheelhouse.store import Wheelhouse

Row = dict[str, Any]


@dataclass(frozen=True)
class Past:
    """What earlier runs have left on the controller."""

    builds: Mapping[str, FailedBuild] = field(default_factory=dict)
    installs: Mapping[str, FailedInstall] = field(default_factory=dict)
    logs: Mapping[str, str] = field(default_factory=dict)  # paths, by id
    tails: Mapping[str, str] = field(default_factory=dict)  # the ends of those logs
    facts: Mapping[str, Facts] = field(default_factory=dict)  # also of hosts that are off now
    live: Sequence[LiveHost] = ()  # newer than those facts, which a run gathers before it installs


def read_past(wheelhouses: list[Wheelhouse], facts: Mapping[str, Facts]) -> Past:
    failures = [read_failures(wheelhouse) for wheelhouse in wheelhouses]
    builds = {key: failure for stored in failures for key, failure in stored["builds"].items()}
    installs = {key: failure for stored in failures for key, failure in stored["installs"].items()}
    logs = {path.stem: str(path) for wheelhouse in wheelhouses for path in wheelhouse.log("any").parent.glob("*.log")}
    for key, failure in builds.items():
        # A try that failed before it had a log must not be given that of an earlier one.
        if key in logs and not (failure["log"] or logs[key] in failure["message"]):
            del logs[key]
    live = [host for wheelhouse in wheelhouses for host in read_live(str(wheelhouse.root))]
    return Past(builds, installs, logs, {key: last_lines(path) for key, path in logs.items()}, facts, live)
