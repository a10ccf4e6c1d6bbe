"""These commands say what is installed, down to each package."""

import re
from dataclasses import replace

import click

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.audit.packages import (
    HEADINGS,
    parse_requirement,
    table_of,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import wheelhouses_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.paths import shared_location
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.commands.generations import checked_names, environment_option
from tffleet.display.console import print_json, print_table
from tffleet.display.progress import watched
from tffleet.display.summary import print_failures, status_of
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status
from tffleet.surveys import stored_survey

PACKAGES_FORMAT = 1


@click.command()
@click.argument("name", required=False)
@fleet_options
@output_options
def packages(name: str | None, fleet: Fleet, output: Output) -> Status:
    """Show which hosts have which version of a package, in users' venvs too.

    NAME may have bounds, as in 'urllib3<2.6'. Without it, every package is listed.
    """
    requirement = parse_requirement(name)
    written = watched("packages", fleet, {"tffleet_package": str(requirement)} if requirement else {})
    rows, summary = written["packages"], written["summary"]
    silent = [row["host"] for row in summary["hosts"] if row["host"] not in written["answered"]]
    silent = list(dict.fromkeys(silent))
    if output.for_scripts:
        print_json({"format": PACKAGES_FORMAT, "packages": rows, "unanswered": silent}, output)
    else:
        print_table(HEADINGS, table_of(rows))
        if not rows:
            click.echo(f"No host that answered has {requirement or 'an install'}.")
        if silent:
            click.echo(f"Nothing is known of {folded(silent)}.")
        print_failures(summary)
    return status_of(summary)


@click.command()
@click.argument("subject", metavar="[HOST|ID]", required=False)
@fleet_options
@environment_option
@output_options
def sbom(subject: str | None, fleet: Fleet, names: tuple[str, ...], output: Output) -> Status:
    """Print the CycloneDX bill of materials of a host, or of a wheel in the wheelhouse."""
    from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.audit.sbom import sbom_of  # slow to import

    survey = stored_survey(fleet, {})
    is_shared = any(map(shared_location, wheelhouses_of(survey.settings.values())))
    if subject in survey.hosts or (not subject and len(survey.hosts) == 1):
        given = {"tffleet_environments": checked_names(names)}
        document = watched("sbom", replace(fleet, limit=subject or fleet.limit), given, needed="sbom")["sbom"]
    elif is_shared and re.fullmatch("[0-9a-f]+", subject or ""):
        document = watched("sbom", fleet, {"tffleet_of": subject}, needed="sbom")["sbom"]
    else:
        document = sbom_of(subject, names, survey)
    print_json(document, output)
    return Status.OK
