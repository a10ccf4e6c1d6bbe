"""Puts together what the report says, as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ....module_utils.records.facts import Facts
from ....module_utils.records.install import InstallState
from ....module_utils.redaction import public
from ...planning.plan import Plan
from ...planning.planner import make_plan
from ...planning.survey import Survey, wheelhouses_of
from ...wheelhouse.store import Wheelhouse, read_comparisons
from .state import IN_WHEELHOUSE, Past, Row, builds_of, environments_of, last_known, machine_of, read_past
from .tasks import rank, tasks_of

REPORT_FORMAT = 1
_TOLD = ("cause", "message", "remedy")


def current_report(
    summary: Mapping[str, Any],
    survey: Survey,
    stored_facts: Mapping[str, Facts],
    options: str = "",
    withheld: Sequence[str] = (),
) -> Row:
    """Make the report from what the wheelhouses hold now. `stored_facts` are those of the hosts that are off."""
    wheelhouses = [Wheelhouse(name) for name in wheelhouses_of(survey.settings[host] for host in survey.hosts)]
    comparisons = [item for wheelhouse in wheelhouses for item in read_comparisons(wheelhouse)]
    made = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return report_of(summary, survey, comparisons, made, read_past(wheelhouses, stored_facts), options, withheld)


def report_of(
    summary: Mapping[str, Any],
    survey: Survey,
    comparisons: Sequence[Any],
    made: str,
    past: Past | None = None,
    options: str = "",
    withheld: Sequence[str] = (),
) -> Row:
    """Make the report from the summary of `tffleet status`, and from a survey of the hosts that answered it."""
    plan, past = make_plan(survey), past or Past()
    hosts = environments_of(summary["hosts"], plan, survey, past)
    absent = last_known(summary["hosts"], survey, past)
    builds = builds_of([*hosts, *absent], plan, survey, past)
    refusals = _refusals(summary["hosts"], plan, survey)
    tasks = tasks_of(hosts, refusals, builds, options)
    whole = {
        "format": REPORT_FORMAT,
        "made": made,
        "options": options,
        "withheld": list(withheld),
        "tasks": tasks,
        "machines": [
            machine | {"last_known": [row for row in absent if row["host"] == machine["host"]]}
            for machine in _machines(hosts, tasks, plan, survey, past)
        ],
        "hosts": hosts,
        "builds": list(builds.values()),
        "failures": _merged([*_host_failures(hosts, refusals), *_build_failures(builds)]),
        "comparisons": list(comparisons),
    }
    return dict(public(whole))


def _refusals(rows: Sequence[Row], plan: Plan, survey: Survey) -> list[Row]:
    planned = (vars(item) for item in plan.problems if item.severity == "error" and item.host in survey.facts)
    found = [*(row for row in rows if row["state"] == InstallState.REFUSED), *planned]
    distinct = {(row["host"], row["cause"], row["message"]): row for row in found}
    return [{**row, "environment": row.get("environment") or ""} for row in distinct.values()]


def _machines(hosts: Sequence[Row], tasks: Sequence[Row], plan: Plan, survey: Survey, past: Past) -> list[Row]:
    """List each host once, in the state of its most urgent task, however many environments it has."""
    states = {row["host"]: row["state"] for row in sorted(hosts, key=lambda row: -rank(row["state"]))}
    urgent = {host: task["state"] for task in reversed(tasks) for host in task["hosts"]}
    warnings = defaultdict(list)
    for problem in plan.problems:
        if problem.severity == "warning" and problem.host in survey.facts:
            warnings[problem.host].append(f"{problem.message} {problem.remedy}")
    return [
        machine_of(host, survey, past)
        | {"state": urgent.get(host, states[host]), "needs_attention": host in urgent, "warnings": warnings[host]}
        for host in dict.fromkeys(row["host"] for row in hosts)
    ]


def _host_failures(hosts: Sequence[Row], refusals: Sequence[Row]) -> Iterator[Row]:
    earlier = ({"host": row["host"], **row["failure"]} for row in hosts if row["failure"])
    for row in [*(row for row in hosts if row["cause"]), *refusals, *earlier]:
        yield {"build": None, **{key: row[key] for key in ("host", *_TOLD)}, "mended": False}


def _build_failures(builds: Mapping[str, Row]) -> Iterator[Row]:
    for key, build in builds.items():
        if failure := build["failure"]:
            told = {name: failure[name] for name in _TOLD}
            yield {"build": key, "host": failure["builder"], **told, "mended": build["state"] in IN_WHEELHOUSE}


def _merged(failures: Sequence[Row]) -> list[Row]:
    """Merge the failures that differ only in their host. Hosts that are merely off come last."""
    hosts: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for failure in failures:
        hosts[tuple(item for item in failure.items() if item[0] != "host")].append(failure["host"])
    merged = [dict(rest) | {"hosts": list(dict.fromkeys(filter(None, names)))} for rest, names in hosts.items()]
    return sorted(merged, key=lambda row: (row["cause"] == "unreachable", row["cause"]))
