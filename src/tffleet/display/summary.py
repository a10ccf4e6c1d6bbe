"""Prints how a run left the fleet, and chooses the exit status."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import InstallState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import ToolState, WheelState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.environments import (
    grouped_commands,
    grouped_conflicts,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.text import (
    build_in_words,
    command_lines,
    update_lines,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import Cell, duration, print_note, print_table, printable, short_id
from tffleet.display.plan import print_problems
from tffleet.statuses import Status

Row = Mapping[str, Any]
_SPARE = ("Last change", "Version", "Previous", "Path")
_GOOD = (
    InstallState.CURRENT,
    InstallState.INSTALLED,
    InstallState.REPAIRED,
    InstallState.UPDATED,
    InstallState.NOT_TO_INSTALL,
)


def print_summary(summary: Row, playbook: str, check: bool = False) -> None:
    if playbook != "provision":
        _print_hosts(summary["hosts"], _status_columns if playbook == "status" else _outcome_columns)
    due = [
        item for item in summary["equipment"] if playbook == "provision" or (check and item["state"] != ToolState.READY)
    ]
    print_table(
        ["Host", "State", "What", "Where"], [[item[key] for key in ("host", "state", "what", "where")] for item in due]
    )
    if playbook in ("build", "rollout"):
        for wheel in summary["wheels"]:
            _print_wheel(wheel)
    for build in summary.get("building", []):
        text = f"build {short_id(build['id'])} on {build['builder']}: {build['step']}"
        print_note("paused" if build["resumes"] else build["state"], "cyan", text)
    for line in update_lines(summary.get("updates", [])):
        print_note("would update" if check else "update", "cyan", line)
    for where, text in grouped_conflicts(summary["hosts"]):
        print_note("conflict", "yellow", f"{where}: {text}")
    for where, commands in grouped_commands(summary["hosts"]) if playbook in ("build", "rollout") else []:
        print_note("users", "cyan", f"of {where} type:")
        click.echo(printable("\n".join(command_lines(commands))))
    print_failures(summary)


def print_failures(summary: Row) -> None:
    print_problems({**row, "severity": "error"} for row in summary["hosts"] if row["cause"])


def _print_hosts(rows: list[Row], columns_of: Callable[[Row], dict[str, Cell]]) -> None:
    """Print a table in which hosts with equal rows share one."""
    hosts: dict[tuple[Cell, ...], list[str]] = defaultdict(list)
    named = any(row["environment"] not in ("", "default") for row in rows)
    for row in rows:
        good = row["state"] in _GOOD and not row.get("conflicts")
        state = (row["state"], "red" if row["cause"] else "green" if good else "yellow")
        environment = row["environment"] if named or not sys.stdout.isatty() else ""
        cells = (environment, state, *columns_of(row).values())
        hosts[cells].append(row["host"])
    headings = ["Hosts", "Environment", "State", *(columns_of(rows[0]) if rows else ())]
    print_table(headings, [[folded(names), *row] for row, names in hosts.items()], _SPARE)


def _outcome_columns(row: Row) -> dict[str, Cell]:
    live = build_in_words(None if row.get("live") == row["id"] else row.get("live"), row.get("version"))
    return {"Id": short_id(row["id"]), "Path": row.get("path") or "", "Note": _note(row, row["message"]), "Live": live}


def _status_columns(row: Row) -> dict[str, Cell]:
    works: dict[bool | None, Cell] = {True: ("yes", "green"), False: ("no", "red"), None: ""}
    wanted, last = row.get("wanted", row["id"]), row.get("last")
    explained = (
        "drift" not in row or row.get("fault") or row["state"] in (InstallState.HELD, InstallState.NOT_IN_INVENTORY)
    )
    return {
        "Works": works[row.get("works")],
        "Version": row.get("version") or "",
        "Installed": short_id(row.get("installed")) or ("stock" if row.get("version") else ""),
        "Wanted": "" if wanted == row.get("installed") else short_id(wanted),
        "Staged": short_id(row.get("staged")),
        "Previous": short_id(row.get("previous")),
        "Last change": f"{last['action']} {last['at'][:10]} by {last['by']}" if last else "",
        "Note": _note(row, row["message"] if explained else "; ".join(row["drift"])),
    }


def _note(row: Row, text: str) -> str:
    conflicts = "breaks users' packages" if row.get("conflicts") else ""
    return str(row["cause"] or "; ".join(filter(None, [conflicts, text])))


def _print_wheel(wheel: Row) -> None:
    if wheel["state"] == WheelState.RUNNING:
        print_note("running", "cyan", f"build {wheel['id']}: `tffleet build` attaches to it.")
    elif wheel["state"] == WheelState.BUILT and wheel["duration"]:
        print_note("built", "green", f"{short_id(wheel['id'])} in {duration(wheel['duration'])}")
    if wheel["path"]:
        print_note("wheel", "cyan", wheel["path"])


def status_of(summary: Row) -> Status:
    states = {row["state"] for row in summary["hosts"] if row["cause"]}
    if states - {InstallState.OFF, InstallState.REFUSED}:
        return Status.FAILED
    if InstallState.REFUSED in states:
        return Status.REFUSED
    return Status.HOSTS_OFF if states else Status.OK
