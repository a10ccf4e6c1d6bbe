import click

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.clean import by_kind, total_line
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import readable
from tffleet.display.console import print_json, print_note, print_table
from tffleet.display.plan import print_problems
from tffleet.display.progress import watched
from tffleet.display.summary import status_of
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status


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
