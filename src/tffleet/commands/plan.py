from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.plan import Plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import read_fact_file
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.explanation import explain_host
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import print_json, print_note
from tffleet.display.explanation import print_explanation
from tffleet.display.plan import print_plan
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status
from tffleet.surveys import stored_survey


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
