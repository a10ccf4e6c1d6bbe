"""Prints the plan as a table, and the explanation of one host's values."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import WAITING_FOR_SLURM, BuildState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.text import (
    hold_lines,
    hours_lines,
    stock_lines,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded, in_hours
from tffleet.display.console import Cell, print_note, print_table, printable, short_id

_COLOURS = {"error": "red", "warning": "yellow"}


def print_plan(plan: Mapping[str, Any], errors: bool = True) -> None:
    """Print the plan. Leave out the `errors` when a summary will follow, which has them."""
    stock = {row["host"]: row["stock_wheel_runs"] for row in plan["hosts"]}
    refused = {problem["host"] for problem in plan["problems"] if problem["severity"] == "error"}
    rows = [[*_build_row(build, stock, refused), *_where(build, plan), _hours(build)] for build in plan["builds"]]
    rows += [[*_adoption_row(adoption), *_where(adoption, plan), ""] for adoption in plan["adoptions"]]
    headings = ["Hosts", "Wheel", "CPU", "Features", "Stock wheel", "Id", "Builder", "State"]
    print_table([*headings, "Environment", "Interpreter", "Hours"], rows, ["Id", "Interpreter"])
    for line in stock_lines(plan["hosts"]):
        print_note("stock", "cyan", line)
    for build in plan["builds"]:
        if build["changed"]:
            print_note(
                "changed", "cyan", f"{folded(build['hosts'])}: the new build differs in {', '.join(build['changed'])}."
            )
        if build["state"] == BuildState.QUEUED and WAITING_FOR_SLURM in build["reason"]:
            print_note("queued", "cyan", f"{folded(build['hosts'])}: {build['reason']}.")
    for label, text in hours_lines(plan["builds"], plan.get("hours")):
        print_note(label, "cyan", text)
    for text in hold_lines(plan["hosts"]):
        print_note("held", "yellow", text)
    if any(build["provisional"] for build in plan["builds"]):
        print_note("provisional", "cyan", "These hosts have not been probed, so ids and builders may change.")
    print_problems(problem for problem in plan["problems"] if errors or problem["severity"] != "error")


def print_problems(problems: Iterable[Mapping[str, Any]]) -> None:
    """Print problems, and merge those that differ only in their host."""
    hosts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for problem in problems:
        hosts[tuple(problem[key] for key in ("severity", "cause", "message", "remedy"))].append(problem["host"] or "")
    for (severity, cause, message, remedy), names in sorted(hosts.items(), key=lambda item: item[0][0], reverse=True):
        print_note(
            severity, _COLOURS[severity], (f"{folded(names)}: " if any(names) else "") + f"{cause}: {message}", remedy
        )


def _build_row(build: Mapping[str, Any], stock: Mapping[str, bool | None], refused: set[str]) -> list[Cell]:
    verdicts = {stock.get(host) for host in build["hosts"]}
    return [
        folded(build["hosts"]),
        f"{build['package']} {build['version']}" + (f" py{build['python']}" if build["python"] else ""),
        build["cpu"] or "",
        ", ".join(build["features"]),
        ("fails", "red") if False in verdicts else "runs" if verdicts == {True} else "",
        short_id(build["id"]),
        build["builder"] or "",
        ("refused", "red") if refused.issuperset(build["hosts"]) else _state(build),
    ]


def _where(wheel: Mapping[str, Any], plan: Mapping[str, Any]) -> list[Cell]:
    """Name the environments and interpreters that get a wheel. With extra packages their id is not the wheel's."""
    hosts, builds = set(wheel["hosts"]), {build["id"] for build in plan["builds"]}
    there = [row for row in plan["hosts"] if row["host"] in hosts]
    own = [row for row in there if wheel["id"] in (row["id"], row.get("build") or row["id"])]
    if "wheel" in wheel and not wheel["id"]:  # several requirements may wait for their ids
        own = [row for row in own if row.get("wheel", wheel["wheel"]) == wheel["wheel"]]
    own = own or [row for row in there if row["id"] not in builds]
    return [", ".join(sorted({row.get(key) or "" for row in own} - {""})) for key in ("environment", "interpreter")]


def _hours(build: Mapping[str, Any]) -> Cell:
    return in_hours(build["hours"]) if build.get("hours") else ""


def _state(build: Mapping[str, Any]) -> Cell:
    if build["cached"]:
        return "cached", "green"
    return str(build["state"] or ("provisional" if build["provisional"] else "to build"))


def _adoption_row(adoption: Mapping[str, Any]) -> list[Cell]:
    state: Cell = ("cached", "green") if adoption["cached"] else "to adopt"
    wheel = adoption["wheel"].rpartition("/")[2]
    return [folded(adoption["hosts"]), wheel, "", "", "", short_id(adoption["id"]), "", state]


def print_explanation(explanation: Mapping[str, Any]) -> None:
    _print_values(explanation["values"])
    for build in explanation["builds"]:
        where = f" on {build['builder']}" if build["builder"] else ""
        print_note("build", "cyan", f"{build['id']}{where}: {build['reason']}")
        for fix in build["fixes"]:
            print_note("fix", "cyan", f"{fix['name']} ({fix['source']})")
        click.echo("\n# By hand:\n" + printable("\n".join(build["commands"])) + "\n")
    print_problems(explanation["problems"])


def _print_values(values: Sequence[Mapping[str, str]]) -> None:
    """Print a table for each environment and each build. The folder that all files share is named once."""
    files = [match[1] for row in values if (match := re.search(r", (/.*):\d+$", row["origin"]))]
    folder = os.path.join(os.path.commonpath(list(map(os.path.dirname, files))), "") if files else None
    if folder:
        print_note("files", "cyan", f"are in {folder}")
    for name, rows in itertools.groupby(values, lambda row: row["environment"]):
        print_note("values", "cyan", f"of {name}")
        cells = [[row["name"], row["value"], row["origin"].replace(f", {folder}", ", ")] for row in rows]
        print_table(["Name", "Value", "From"], cells)
