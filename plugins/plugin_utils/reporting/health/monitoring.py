"""Puts the report's verdict into the forms that Nagios and Prometheus read."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from ....module_utils.errors import printable
from ....module_utils.records.install import InstallState
from ....module_utils.redaction import redacted
from ....module_utils.storage import write_text
from ...problems import library
from ...wording import folded
from .state import UNDER_WAY, Row
from .tasks import URGENCY, TaskState, rank

CHECK_FORMAT = 1
FAULTS = (TaskState.BROKEN, TaskState.INSTALL_FAILED, TaskState.BUILD_FAILED, TaskState.REFUSED)
_HOST_STATES = (InstallState.CURRENT, InstallState.HELD, InstallState.NOT_TO_INSTALL, *URGENCY)
_NAMES_SHOWN = 80  # characters for the hosts of one state; NRPE passes on only the first kilobyte
_HELP = {
    "hosts_needing_attention": "Hosts for which the report has something to do.",
    "builds_failed": "Builds that a host wants and whose last try failed.",
    "builds_running": "Builds that are running or queued.",
    "conflicts": "Users' packages that a wheel breaks, counted on each host.",
}


class Level(IntEnum):
    """These are the exit statuses of a Nagios plugin."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


@dataclass
class CheckResult:
    """A verdict of UNKNOWN has no counts, so that no graph shows a zero that nobody measured."""

    level: Level
    text: str
    hosts: dict[str, int] = field(default_factory=dict)  # by state
    counts: dict[str, int] = field(default_factory=dict)
    checked: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        """Make the text one line without bars. To Nagios a bar begins the performance data."""
        self.text = " ".join(printable(redacted(self.text)).replace("|", "/").split())

    @property
    def line(self) -> str:
        values = {f"hosts_{state.replace(' ', '_')}": count for state, count in self.hosts.items()} | self.counts
        performance = " ".join(f"{label}={value};;;0" for label, value in values.items())
        return f"TFFLEET {self.level.name} - {self.text}" + (f" | {performance}" if performance else "")

    def to_json(self) -> dict[str, Any]:
        verdict = {"format": CHECK_FORMAT, "status": self.level.name, "code": int(self.level), "line": self.line}
        return verdict | {"text": self.text, "checked": self.checked, "hosts": self.hosts, "counts": self.counts}

    @classmethod
    def from_json(cls, value: Row) -> "CheckResult":
        return cls(Level(value["code"]), value["text"], value["hosts"], value["counts"], value["checked"])


def verdict_of(report: Row) -> CheckResult:
    machines, builds = report["machines"], report["builds"]
    due = sorted((machine for machine in machines if machine["needs_attention"]), key=lambda row: rank(row["state"]))
    states = dict.fromkeys(machine["state"] for machine in due)
    parts = [f"{state}: {_names([row['host'] for row in due if row['state'] == state])}" for state in states]
    total = f"{len(machines)} host{'' if len(machines) == 1 else 's'}"
    if due:
        level = Level.CRITICAL if any(task["state"] in FAULTS for task in report["tasks"]) else Level.WARNING
        text = f"{len(due)} of {total} {'needs' if len(due) == 1 else 'need'} attention. {'; '.join(parts)}"
    else:
        level, text = Level.OK, f"{total}, and none needs attention"
    counts = {
        "hosts_needing_attention": len(due),
        "builds_failed": len({task["build"] for task in report["tasks"] if task["state"] == TaskState.BUILD_FAILED}),
        "builds_running": sum(build["state"] in UNDER_WAY for build in builds),
        "conflicts": sum(len(row["conflicts"] or ()) for row in report["hosts"]),
    }
    return CheckResult(level, text, dict.fromkeys(_HOST_STATES, 0) | Counter(row["state"] for row in machines), counts)


def _names(hosts: list[str]) -> str:
    names = folded(hosts)
    return names if len(names) <= _NAMES_SHOWN else f"{hosts[0]} and {len(hosts) - 1} more"


def write_metrics(path: str, verdict: CheckResult) -> None:
    """Replace the file by rename, so that node_exporter never reads half of it."""
    client = library("prometheus_client")
    registry = client.CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Any:
        return client.Gauge(f"tffleet_{name}", meaning, labels, registry=registry)

    gauge("check_status", "The verdict: 0 is OK, 1 WARNING, 2 CRITICAL and 3 UNKNOWN.").set(verdict.level)
    gauge("check_timestamp_seconds", "When the fleet was checked.").set(verdict.checked)
    hosts = gauge("hosts", "Hosts by their most urgent state.", "state")
    for state, count in verdict.hosts.items():
        hosts.labels(state).set(count)
    for name, count in verdict.counts.items():
        gauge(name, _HELP[name]).set(count)
    write_text(os.path.realpath(path), client.generate_latest(registry).decode())
