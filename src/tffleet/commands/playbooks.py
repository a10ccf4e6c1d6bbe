"""These commands run one playbook and show its summary."""

import os
import re
from collections.abc import Mapping

import click

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.clean import by_kind, total_line
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.updates import package_names
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import WheelState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded, readable
from tffleet.display.console import print_json, print_note, print_table
from tffleet.display.plan import print_problems
from tffleet.display.progress import watched
from tffleet.display.summary import print_failures, print_summary, status_of
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status

_stage_option = click.option("--no-switch", is_flag=True, help="Stage and verify, but leave the live installs.")
_reinstall_option = click.option("--reinstall", is_flag=True, help="Install anew, even where all looks well.")


def summarised(playbook: str, fleet: Fleet, output: Output, variables: Mapping[str, object] | None = None) -> Status:
    show_plan = playbook in ("build", "provision") and not output.for_scripts
    written = watched(playbook, fleet, variables, show_plan)
    if output.for_scripts:
        print_json(written["summary"] | {"plan": written["plan"]}, output)
    else:
        print_summary(written["summary"], playbook, fleet.check)
    return status_of(written["summary"])


def _settings(reinstall: bool, **switched_off: bool) -> dict[str, bool]:
    return {name: False for name, off in switched_off.items() if off} | ({"tf_reinstall": True} if reinstall else {})


@click.command()
@fleet_options
@click.option("--detach", is_flag=True, help="Start the builds and leave.")
@_stage_option
@_reinstall_option
@output_options
def build(fleet: Fleet, detach: bool, no_switch: bool, reinstall: bool, output: Output) -> Status:
    """Build each distinct wheel once, and install it on its hosts."""
    return summarised("build", fleet, output, _settings(reinstall, tf_wait=detach, tf_switch=no_switch))


@click.command()
@fleet_options
@output_options
def provision(fleet: Fleet, output: Output) -> Status:
    """Give the hosts their tools and source, and compile nothing."""
    return summarised("provision", fleet, output)


@click.command()
@fleet_options
@_stage_option
@_reinstall_option
@output_options
def rollout(fleet: Fleet, no_switch: bool, reinstall: bool, output: Output) -> Status:
    """Install the wheels that are built or adopted."""
    return summarised("rollout", fleet, output, _settings(reinstall, tf_switch=no_switch))


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@fleet_options
@_stage_option
@output_options
def update(names: tuple[str, ...], fleet: Fleet, no_switch: bool, output: Output) -> Status:
    """Install the newest versions of these dependencies that fit, without a compile.

    Other packages change only if they must. Later rollouts keep the result, and `rollback` undoes it.
    """
    variables = {"tffleet_packages": package_names(names), **_settings(False, tf_switch=no_switch)}
    return summarised("update", fleet, output, variables)


@click.command()
@fleet_options
@output_options
def status(fleet: Fleet, output: Output) -> Status:
    """Show what is wanted and installed, and whether it works."""
    return summarised("status", fleet, output)


@click.command()
@click.argument("build_id", metavar="[ID]", required=False)
@fleet_options
@output_options
def cancel(build_id: str | None, fleet: Fleet, output: Output) -> Status:
    """Stop one build, or all unfinished builds on the hosts."""
    if not re.fullmatch("[0-9a-f]+", "0" if build_id is None else build_id):
        raise click.BadParameter("an id, or its start, has only the digits 0-9 and a-f.", param_hint="ID")
    written = watched("cancel", fleet, {"tffleet_build_id": build_id or ""})
    if output.for_scripts:
        print_json(written["summary"] | {"cancelled": written["cancelled"]}, output)
    else:
        for cancelled in written["cancelled"]:
            print_note("would cancel" if fleet.check else "cancelled", "yellow", f"build {cancelled}")
        if not written["cancelled"]:
            click.echo("There is no unfinished build to cancel.")
        print_failures(written["summary"])
    return status_of(written["summary"])


@click.command()
@fleet_options
@click.option("--rounds", type=click.IntRange(1), default=5, show_default=True, help="Run each wheel this often.")
@click.option("--stock", metavar="REQUIREMENT", help="The wheel to compare with. By default PyPI's.")
@output_options
def compare(fleet: Fleet, rounds: int, stock: str | None, output: Output) -> Status:
    """Time each installed wheel against the stock wheel."""
    return summarised("compare", fleet, output, {"tffleet_rounds": rounds, "tffleet_stock": stock or ""})


@click.command()
@fleet_options
@click.option(
    "--older-than", "days", metavar="DAYS", type=click.FloatRange(0), help="Keep what is newer. The default is 14."
)
@output_options
def clean(fleet: Fleet, days: float | None, output: Output) -> Status:
    """Free old checkouts, caches, installs, tools and wheels that nothing needs."""
    written = watched("clean", fleet, None if days is None else {"tffleet_older_than": days})
    report = written["clean"]
    problems = [{**row, "severity": "error"} for row in written["summary"]["hosts"] if row["cause"]]
    if output.for_scripts:
        print_json(report | {"problems": problems}, output)
    else:
        rows = [[place["place"], readable(place["bytes"]), by_kind(place)] for place in report["places"]]
        print_table(["Place", "Would free" if report["check"] else "Freed", "What"], rows)
        for place in report["places"]:
            for note in place["notes"]:
                print_note("kept", "yellow", f"{place['place']}: {note}")
        click.echo(total_line(report))
        print_problems(problems)
    return status_of(written["summary"])


@click.command()
@click.argument("folder", type=click.Path(file_okay=False))
@click.option("--on", "host", metavar="HOST", default="localhost", help="The connected machine, if not this one.")
@fleet_options
@output_options
def bundle(folder: str, host: str, fleet: Fleet, output: Output) -> Status:
    """Gather what the builds download, for hosts with no internet.

    Then set tf_bundle to FOLDER for those hosts.
    """
    variables = {"tffleet_bundle_folder": os.path.abspath(os.path.expanduser(folder)), "tffleet_bundle_host": host}
    report = watched("bundle", fleet, variables)["summary"]
    if output.for_scripts:
        print_json(report, output)
    else:
        rows = [[folded(build["hosts"]), build["build"], build["state"]] for build in report["builds"]]
        print_table(["Hosts", "Build", "State"], rows)
        print_note("bundle", "cyan", f"{report['folder']} holds {readable(report['bytes'])}")
        print_problems(report["problems"])
    if any(build["state"] == WheelState.FAILED for build in report["builds"]):
        return Status.FAILED
    return Status.REFUSED if any(problem["severity"] == "error" for problem in report["problems"]) else Status.OK
