"""Renders the report as one HTML page. It loads nothing, and its script only adds searching and copying."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import jinja2

from ansible_collections.tffleet.tensorflow.plugins.module_utils.comparison.timing import Pace, pace_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import InstallState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import WheelState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.environments import is_of_venv
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.monitoring import FAULTS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.state import Row
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.tasks import (
    URGENCY,
    TaskState,
    command_for,
    rank,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.front_page import (
    TEMPLATES,
    page_environment,
)
from tffleet.display.console import duration, printable, short_id

# The looks differ in shape as well as in colour. Any other state is idle.
_LOOKS: dict[str, tuple[str, ...]] = {
    "good": (InstallState.CURRENT, InstallState.NOT_TO_INSTALL, WheelState.BUILT, WheelState.ADOPTED),
    "behind": (
        *(TaskState.OUTDATED, TaskState.ROLLED_BACK, TaskState.NOT_INSTALLED, TaskState.STAGED, TaskState.BUILDING),
        InstallState.PENDING,
    ),
    "drifted": (TaskState.DRIFTED, TaskState.CONFLICT),
    "bad": (*FAULTS, WheelState.FAILED),
}
_TONES = {state: tone for tone, states in _LOOKS.items() for state in states}
_Key = TypeVar("_Key")


def render(report: Row, title: str) -> str:
    environment = page_environment(jinja2.FileSystemLoader([Path(__file__).parent / "templates", TEMPLATES]))
    environment.filters |= {"duration": duration, "short": short_id, "tone": _tone, "moment": _moment, "pace": _pace}
    environment.filters["passages"] = _passages
    environment.tests["of_venv"] = is_of_venv
    machines = sorted(report["machines"], key=lambda machine: _natural(machine["host"]))
    builds = {build["id"]: build for build in report["builds"]}
    tasks = defaultdict(list)
    for task in report["tasks"]:
        for host in task["hosts"]:
            tasks[host].append(task)
    absent = [row | {"state": InstallState.OFF} for machine in machines for row in machine["last_known"]]
    marked = (row | {"state": _state_shown(row, tasks[row["host"]])} for row in report["hosts"])
    rows = sorted([*marked, *absent], key=lambda row: (rank(row["state"]), _natural(row["host"])))
    environments = _grouped(report["hosts"], lambda row: row["host"])
    states = Counter((machine["state"], machine["needs_attention"]) for machine in machines)
    page = environment.get_template("page.html.j2").render(
        title=title,
        report=report,
        machines=machines,
        attention=sum(machine["needs_attention"] for machine in machines),
        states=sorted(states.items(), key=lambda item: (not item[0][1], rank(item[0][0]))),
        environments=environments,
        vocabulary=VOCABULARY,
        host_terms=lambda machine: host_terms(machine, environments[machine["host"]], tasks[machine["host"]], builds),
        task_terms=task_terms,
        build_terms=build_terms,
        tasks=tasks,
        builds=builds,
        wanted=sorted((build for build in builds.values() if build["hosts"]), key=lambda build: -len(build["hosts"])),
        others=[build for build in builds.values() if not build["hosts"]],
        wanting=_grouped(rows, lambda row: row["wanted"]),
        running=_grouped(rows, lambda row: row["installed"]),
        longest=max((build["duration"] or 0 for build in builds.values()), default=0),
        comparisons={item["id"]: item for item in report["comparisons"] if item["id"] in builds},
        ticks=ratio_ticks([load["high"] for item in report["comparisons"] for load in item["workloads"]]),
        command_for=lambda command, hosts: command_for(command, hosts, report["options"]),
    )
    return printable(f"<!DOCTYPE html>\n{page}\n")


def _state_shown(row: Row, tasks: Iterable[Row]) -> str:
    """Return the state of the row's most urgent task, so that a host waiting for a failed build is shown as that."""
    states: Iterable[str] = (task["state"] for task in tasks if row["environment"] in task["environments"])
    return min(states, key=rank, default=str(row["state"]))


def ratio_ticks(ratios: Sequence[float]) -> list[float]:
    """Return at most six round numbers, from 0 to beyond 1 and every ratio."""
    top = max([1.0, *ratios]) * 1.02
    scale = 10.0 ** math.floor(math.log10(top / 5))
    step = next(scale * factor for factor in (1, 2, 2.5, 5, 10) if scale * factor * 5 >= top)
    return [step * number for number in range(math.ceil(top / step) + 1)]


def _pace(workload: Row) -> tuple[str, str, str]:
    """Return the look, the verdict and the figure of a workload."""
    pace = pace_of(workload)
    if pace is Pace.FASTER:
        return "good", "Faster", f"{workload['ratio']:.2f} times as fast"
    if pace is Pace.SLOWER:
        return "bad", "Slower", f"takes {1 / workload['ratio']:.2f} times as long"
    return "idle", "No clear difference", ""


def _passages(message: str) -> list[tuple[bool, list[str]]]:
    """Split a message into runs of lines, each with whether it is folded away.

    Tools give their reason first or last.
    """
    lines = message.splitlines()

    def is_minor(index: int) -> bool:
        return 2 <= index < len(lines) - 3 and not re.search(r"\berror\b", lines[index], re.IGNORECASE)

    runs = ((minor, [lines[index] for index in run]) for minor, run in groupby(range(len(lines)), is_minor))
    return [(minor and len(run) > 1, run) for minor, run in runs]


def _grouped(rows: Iterable[Row], key: Callable[[Row], _Key]) -> dict[_Key, list[Row]]:
    groups: dict[_Key, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def _natural(name: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.lower()))]


def _tone(state: str) -> str:
    return _TONES.get(state, "idle")


def _moment(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


# Each means just itself, also in a fleet where nothing has it.
VOCABULARY = (*URGENCY, InstallState.CURRENT, InstallState.HELD, "cuda", "gpu", "avx", "mkl")


def host_terms(machine: Row, environments: Sequence[Row], tasks: Sequence[Row], builds: Mapping[str, Row]) -> list[str]:
    """Return the terms by which the page's search finds a host. They are facts, and never the page's labels."""
    terms = [machine["host"], machine["state"]]
    for task in tasks:
        terms += [task["state"], task["title"], task["cause"]]
        terms += [said["message"] for said in task["messages"] if machine["host"] in said["hosts"]]
    for row in [*environments, *machine["last_known"]]:
        terms += [row.get(key) for key in ("environment", "state", "cause", "version", "wheel", "path")]
        terms += [row.get("python") and f"Python {row['python']}", *row.get("drift", ())]
        terms += [term for key in (row["installed"], row["wanted"]) if key for term in _wheel_terms(builds[key])]
    if hardware := machine["hardware"]:
        terms += [hardware["cpu"], hardware["cpu"].partition(" (")[0], hardware["system"], *hardware["cpu_features"]]
        terms += [*hardware["gpus"], *hardware["cuda"], *(["gpu", "cuda"] if hardware["gpus"] else [])]
    return _distinct(terms)


def task_terms(task: Row) -> list[str]:
    return _distinct([task["state"], task["title"], task["cause"]])


def build_terms(build: Row) -> list[str]:
    failure = build["failure"] or {}
    return _distinct([*_wheel_terms(build), build["state"], failure.get("cause"), failure.get("message")])


def _wheel_terms(build: Row) -> list[str]:
    named = [build["id"], build["wheel"], *build["wheel"].split(), *build["details"]]
    # A flag that turns a feature off must not make the build count as having it.
    flags = [flag for flag in build["flags"] if not flag.startswith("-mno-")]
    return [*named, *flags, *(["cuda", build["cuda"]] if build["cuda"] else [])]


def _distinct(terms: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, terms)))
