import json
from collections import defaultdict

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.redaction import redacted
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import print_json, print_note
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.statuses import Status
from tffleet.surveys import probed_survey, stored_survey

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
    told = {row["host"]: row for row in summary.get("hosts", ()) if row["state"] in ("off", "refused")}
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
