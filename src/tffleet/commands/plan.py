"""These commands show the plan, and the facts that it is made from."""

import json
from collections import defaultdict
from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import InstallState
from ansible_collections.tffleet.tensorflow.plugins.module_utils.redaction import redacted
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.plan import Plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import read_fact_file
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.explanation import explain_host
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import print_json, print_note
from tffleet.display.plan import print_explanation, print_plan
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status
from tffleet.surveys import probed_survey, stored_survey


@click.command()
@fleet_options
@click.option("--offline", is_flag=True, help="Contact no host: use the facts of the last probe, if any.")
@click.option(
    "--facts",
    type=click.Path(allow_dash=True, readable=False),
    metavar="FILE",
    help="Plan offline from these facts, as `tffleet facts` prints them.",
)
@click.option("--explain", metavar="HOST", help="Show where this host's values come from, and the commands by hand.")
@output_options
def plan(fleet: Fleet, offline: bool, facts: str | None, explain: str | None, output: Output) -> Status:
    """Show what `build` would do, and what stands in its way."""
    try:
        result = _plan(fleet, offline or facts is not None, facts, explain)
    except FleetError as error:
        if output.json and not output.query:
            print_json(Plan(problems=[Problem.of(error)]).to_json(), output)
        raise
    if output.for_scripts:
        print_json(result, output)
    elif explain:
        print_explanation(result["explanation"])
    else:
        print_plan(result)
    return Status.REFUSED if any(problem["severity"] == "error" for problem in result["problems"]) else Status.OK


def _plan(fleet: Fleet, offline: bool, facts: str | None, explain: str | None) -> dict[str, Any]:
    if not offline:
        from tffleet.display.progress import watched  # ansible-runner and rich would double an offline plan's time

        probed: dict[str, Any] = watched("plan", fleet)["plan"]
        if not explain:
            return probed
    survey = stored_survey(fleet) if facts is None else _survey_from(facts, fleet)
    made = make_plan(survey)
    result = made.to_json() if offline else probed
    return result | {"explanation": explain_host(explain, survey, made)} if explain else result


def _survey_from(path: str, fleet: Fleet) -> Survey:
    try:
        with click.open_file(path, "rb") as file:
            given = read_fact_file(file, "standard input" if path == "-" else path)
    except OSError as error:
        raise FleetError("bad-setting", f"--facts: {error}.", "Name a file that `tffleet facts` wrote.") from error
    survey = stored_survey(fleet, given)
    if lacking := [host for host in survey.hosts if host not in given]:
        message = f"--facts has nothing on {folded(lacking)}, so their builds are provisional."
        print_note("warning", "yellow", message, "The file's keys are the inventory's host names.", err=True)
    return survey


# By whether the command is offline.
_NOT_STORED = {
    True: ("unreachable", "None are stored.", "Run this without --offline."),
    False: ("disk-full", "The controller could not store them.", "Make room in ~/.cache/tffleet, or make it writable."),
}


@click.command()
@fleet_options
@click.option("--offline", is_flag=True, help="Contact no host: print the facts of the last probe.")
@output_options
def facts(fleet: Fleet, offline: bool, output: Output) -> Status:
    """Print what the probe finds on each host, as JSON for `plan --facts`."""
    summary, survey = ({}, stored_survey(fleet)) if offline else probed_survey("plan", fleet)
    print_json(json.loads(json.dumps(dict(survey.facts)), object_hook=_public), output)
    alike: dict[tuple[str | None, str, str], list[str]] = defaultdict(list)
    told = {
        row["host"]: row for row in summary.get("hosts", ()) if row["state"] in (InstallState.OFF, InstallState.REFUSED)
    }
    for host in (host for host in survey.hosts if host not in survey.facts):
        row = told.get(host)
        alike[(row["cause"], row["message"], row["remedy"]) if row else _NOT_STORED[offline]].append(host)
    for (_, message, remedy), hosts in alike.items():
        print_note("warning", "yellow", f"No facts of {folded(hosts)}: {message}", remedy, err=True)
    causes = {cause for cause, _, _ in alike if cause}
    return Status.REFUSED if causes - {"unreachable"} else Status.HOSTS_OFF if causes else Status.OK


def _public(record: dict[str, object]) -> dict[str, object]:
    """The file is meant to be passed on, so it holds no secret and nothing of users' venvs."""
    record = record | {key: [] for key in ("venvs", "stranded") if key in record}
    return {key: redacted(value) if isinstance(value, str) else value for key, value in record.items()}
