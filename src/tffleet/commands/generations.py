"""These commands show and change which generation of an environment is live."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.generations import checked_id
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.pending import declared_name
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.status import HEADINGS, history_rows
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import print_json, print_table
from tffleet.display.progress import watched
from tffleet.display.summary import print_failures, print_summary, status_of
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status

environment_option = click.option(
    "--environment", "names", multiple=True, metavar="NAME", help="Only this environment, by name or path."
)


def checked_names(names: Sequence[str]) -> list[str]:
    if any(not name or set(name) & set("{,") for name in names):  # Ansible would take it for a template or a list
        raise click.BadParameter("a name or path is not empty, and has no { and no comma.", param_hint="environment")
    return list(names)


def _run(playbook: str, fleet: Fleet, names: Sequence[str], output: Output, **variables: object) -> dict[str, Any]:
    """Run a playbook on the named environments and return its summary. With --json, print it too."""
    variables["environments"] = checked_names(names)
    given = {f"tffleet_{name}": value for name, value in variables.items() if value}
    written = watched(playbook, fleet, given)
    summary: dict[str, Any] = written["summary"]
    found = {word for row in summary["hosts"] for word in _words_for(row)}
    if (unknown := [name for name in names if name not in found]) and status_of(summary) == Status.OK:
        remedy = "`tffleet status` lists them."
        raise FleetError("bad-setting", f"No host has an environment {' or '.join(map(repr, unknown))}.", remedy)
    if output.for_scripts:
        print_json(summary | {"plan": written["plan"]}, output)
    return summary


def _words_for(row: Mapping[str, Any]) -> list[str | None]:
    return [row["environment"], declared_name(row["environment"]), row.get("path")]


def _shown(playbook: str, fleet: Fleet, names: Sequence[str], output: Output, **variables: object) -> Status:
    summary = _run(playbook, fleet, names, output, **variables)
    if not output.for_scripts:
        print_summary(summary, playbook, fleet.check)
    return status_of(summary)


@click.command()
@fleet_options
@environment_option
@output_options
def history(fleet: Fleet, names: tuple[str, ...], output: Output) -> Status:
    """Show what was live when, by whom, and what is still at hand."""
    summary = _run("history", fleet, names, output)
    if not output.for_scripts:
        hosts: dict[tuple[str, tuple[tuple[str, ...], ...]], list[str]] = defaultdict(list)
        for row in summary["hosts"]:
            if "history" in row:
                hosts[row["environment"], tuple(map(tuple, history_rows(row)))].append(row["host"])
        rows = [[folded(alike), name, *cells] for (name, lines), alike in hosts.items() for cells in lines]
        print_table(["Hosts", "Environment", *HEADINGS], rows, ("Until", "Version"))
        if not rows:
            click.echo("tffleet has installed nothing on the hosts that answered.")
        print_failures(summary)
    return status_of(summary)


@click.command()
@fleet_options
@click.option("--to", metavar="ID", help="A generation on the host, a wheel in the wheelhouse, or `stock`.")
@click.option("--hold", is_flag=True, help="Hold the wheel that is left even where `tf_hold_rollbacks` is false.")
@environment_option
@output_options
def rollback(fleet: Fleet, to: str | None, hold: bool, names: tuple[str, ...], output: Output) -> Status:
    """Undo the last change, or go to another install, and stay there."""
    return _shown("rollback", fleet, names, output, to=None if to is None else checked_id(to), hold=hold)


@click.command()
@fleet_options
@environment_option
@output_options
def release(fleet: Fleet, names: tuple[str, ...], output: Output) -> Status:
    """End the holds that rollbacks have placed."""
    return _shown("release", fleet, names, output)


@click.command()
@click.argument("named", metavar="[ENVIRONMENT]...", nargs=-1)
@fleet_options
@environment_option
@click.option("--all", "everything", is_flag=True, help="Every environment on the hosts, and tffleet's own folder.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask first, in a terminal.")
@output_options
def uninstall(
    named: tuple[str, ...], fleet: Fleet, names: tuple[str, ...], everything: bool, yes: bool, output: Output
) -> Status:
    """Remove environments, or all of tffleet, from hosts.

    By default it takes the inventory's environments. What tffleet set aside is put back, and what running processes
    use and users' own files stay.
    """
    names = (*named, *names)
    if everything and names:
        raise click.UsageError("Name environments or give --all, but not both.")
    if sys.stdin.isatty() and not (yes or fleet.check):
        what = "all of tffleet" if everything else ", ".join(names) or "the inventory's environments"
        if not click.confirm(f"Remove {what} from {fleet.limit or 'every host'}?", err=True):
            return Status.REFUSED
    return _shown("uninstall", fleet, names, output, all=everything)
