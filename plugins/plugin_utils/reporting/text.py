"""Writes the plan and the summary as plain lines, for ansible-playbook's output."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..planning.plan import Plan, PlannedBuild
from ..problems import Problem, ProvisionedTool
from ..settings.model import DEFAULT_ENVIRONMENT
from ..wording import folded, in_hours
from .environments import grouped_commands, grouped_conflicts
from .summary import Summary

_ID_SHOWN = 16


def plan_lines(plan: Plan) -> list[str]:
    lines = [line for build in plan.builds for line in _build_lines(build)]
    for adoption in plan.adoptions:
        lines.append(f"adopt {adoption.wheel} for {folded(adoption.hosts)}")
    lines += [f"held: {text}" for text in hold_lines(map(vars, plan.placements))]
    lines += [f"{label}: {text}" for label, text in hours_lines(map(vars, plan.builds), plan.hours)]
    return lines + stock_lines(map(vars, plan.placements)) + problem_lines(plan.problems)


def hours_lines(builds: Iterable[Mapping[str, Any]], hours: float | None) -> Iterator[tuple[str, str]]:
    """Yield labelled lines that say what would be faster, and when all builds will be done."""
    for build in builds:
        if build.get("faster"):
            own = f"{build['builder']} would compile for itself for about {in_hours(build['hours'])}"
            yield "faster", f"{own}. Instead: {'; '.join(build['faster'])}."
    if hours:
        yield "hours", f"The last build should end in about {in_hours(hours)}."


def stock_lines(placements: Iterable[Mapping[str, Any]]) -> list[str]:
    """Say which hosts with `tf_wheel: stock` get PyPI's wheel and which a build, and why."""
    hosts: dict[str, list[str]] = defaultdict(list)
    for row in placements:
        if row.get("reason"):
            what = f"PyPI's {row['wheel']}" if row["wheel"] else "a build"
            where = "" if row["environment"] == DEFAULT_ENVIRONMENT else f" in {row['environment']}"
            hosts[f"{what}{where}: {row['reason']}."].append(row["host"])
    return [f"{folded(names)} {'get' if names[1:] else 'gets'} {text}" for text, names in hosts.items()]


def hold_lines(placements: Iterable[Mapping[str, Any]]) -> list[str]:
    """Describe the holds among the `hosts` of the plan's JSON."""
    hosts: dict[str, list[str]] = defaultdict(list)
    for row in (row for row in placements if row["hold"]):
        hold, where = row["hold"], "" if row["environment"] == DEFAULT_ENVIRONMENT else f" ({row['environment']})"
        held, instead = build_in_words(hold["held"], hold["held_version"]), build_in_words(row["id"], row["version"])
        since = f"was rolled back, and is on hold since {hold['at'][:10]} by {hold['by']}"
        then = f"{instead} takes its place" if instead else "Nothing is installed"
        hosts[f"{where}: {held} {since}. {then} until `tffleet release`."].append(row["host"])
    return [folded(names) + text for text, names in hosts.items()]


def build_in_words(build_id: str | None, version: str | None) -> str:
    short = (build_id or "")[:8]
    return f"{version} ({short})" if version and short else version or short


def _build_lines(build: PlannedBuild) -> Iterable[str]:
    what = ", ".join([f"{build.package} {build.version}", f"Python {build.python}", str(build.cpu), *build.features])
    yield f"build {build.id} for {folded(build.hosts)}: {what}"
    yield f"  on {build.builder}: {build.reason}" if build.builder else f"  no builder: {build.reason}"
    if build.hours:
        yield f"  takes about {in_hours(build.hours)}"
    if build.changed:
        yield f"  differs from what runs there in: {', '.join(build.changed)}"
    if build.fixes and not build.cached:
        yield f"  known fixes: {', '.join(fix['name'] for fix in build.fixes)}"


def problem_lines(problems: Sequence[Problem]) -> list[str]:
    hosts: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    for problem in problems:
        hosts[problem.severity, problem.cause, problem.message, problem.remedy].append(problem.host or "all")
    return [
        f"{severity}: {folded(names)}: {cause}: {message}\n  Remedy: {remedy}"
        for (severity, cause, message, remedy), names in sorted(hosts.items(), key=lambda item: item[0][0])
    ]


def summary_lines(summary: Summary) -> list[str]:
    lines = [
        f"wheel {wheel.id[:_ID_SHOWN]} {wheel.state}: {wheel.path or wheel.cause or '-'}" for wheel in summary.wheels
    ]
    hosts: dict[str, list[str]] = defaultdict(list)
    for row in summary.hosts:
        parts = [row.state, row.id and row.id[:_ID_SHOWN], row.details.get("path") and f"in {row.details['path']}"]
        note = f" ({row.cause or row.message})" if row.cause or row.message else ""
        live = row.details.get("version") or row.details.get("live")
        if live and row.details.get("live") != row.id:
            live = build_in_words(row.details.get("live"), row.details.get("version"))
        note += f"; live: {live}" if live else ""
        hosts[" ".join(filter(None, parts)) + note].append(row.host)
    lines += [f"{folded(names)}: {text}" for text, names in hosts.items()]
    lines += [f"build {build['id'][:_ID_SHOWN]} on {build['builder']}: {build['step']}" for build in summary.building]
    lines += [f"update: {line}" for line in update_lines(summary.to_json()["updates"])]
    rows = summary.to_json()["hosts"]
    lines += [f"conflict: {where}: {text}" for where, text in grouped_conflicts(rows)]
    for where, commands in grouped_commands(rows) if summary.purpose.installs else []:
        lines += [f"On {where}, users type:", *command_lines(commands)]
    return lines


def update_lines(updates: Iterable[Mapping[str, Any]]) -> list[str]:
    hosts: dict[str, list[str]] = defaultdict(list)
    for update in updates:
        for change in update["changes"]:
            hosts[f"{change['package']} {change['before'] or 'none'} -> {change['after'] or 'none'}"] += update["hosts"]
        for name, version in update["unchanged"].items():
            hosts[f"{name} {version} is the newest that fits"] += update["hosts"]
    return [f"{folded(dict.fromkeys(names))}: {text}" for text, names in hosts.items()]


def command_lines(commands: Mapping[str, str]) -> list[str]:
    return [f"  {purpose:<{max(map(len, commands))}}  {command}" for purpose, command in commands.items()]


def tool_lines(tools: Iterable[ProvisionedTool]) -> list[str]:
    return [f"{item.host}: {item.state}: {item.what}, in {item.where}" for item in tools]
