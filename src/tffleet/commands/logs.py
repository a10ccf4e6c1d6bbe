import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.selection import LogFile, all_logs, chosen_logs
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Purpose
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import print_json, print_table, printable
from tffleet.display.progress import watched
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status
from tffleet.surveys import stored_survey


@click.command()
@click.argument("wanted", metavar="[ID|HOST]", default="")
@fleet_options
@click.option("--offline", is_flag=True, help="Contact no host: look only in the wheelhouse.")
@output_options
def logs(wanted: str, fleet: Fleet, offline: bool, output: Output) -> Status:
    """Show a build's whole log. The start of an id will do.

    If several builds fit, or with --json, it lists them.
    """
    with tempfile.TemporaryDirectory(prefix="tffleet-") as scratch:
        fetched = Path(scratch, "log")
        if offline:
            found = _collected(wanted, fleet)
        else:
            asked = {"tffleet_logs_of": wanted} | ({} if output.for_scripts else {"tffleet_log_file": str(fetched)})
            found = watched("logs", fleet, asked)["logs"]
        if output.for_scripts:
            print_json(found, output)
        elif len(found) == 1:
            _print_log(fetched if found[0]["builder"] else Path(found[0]["path"]))
        else:
            _print_list(found)
    return Status.OK


def _collected(wanted: str, fleet: Fleet) -> list[LogFile]:
    survey = stored_survey(fleet)
    targets = make_plan(survey, Purpose.STATUS).targets
    return chosen_logs(all_logs(survey.settings, {}, targets), wanted, survey.hosts, targets)


def _print_log(path: Path) -> None:
    """A pipe gets the very bytes. A terminal gets nothing that would steer it."""
    with path.open("rb") as log:
        for piece in iter(lambda: log.readline(1 << 20), b""):
            if sys.stdout.isatty():
                sys.stdout.write(printable(click.unstyle(piece.decode("utf-8", "replace")).replace("\r\n", "\n")))
            else:
                sys.stdout.buffer.write(piece)


def _print_list(found: Sequence[LogFile]) -> None:
    rows = [[log["id"], log["state"], folded(log["hosts"]), log["builder"] or "wheelhouse"] for log in found]
    print_table(["Id", "State", "Hosts", "Log on"], rows)
    if not found:
        click.echo("No build has a log.")
