"""These commands judge the fleet's health: `report` as a page, and `check` as a Nagios plugin."""

import contextlib
import io
import os
import re
import shlex
import sys
from dataclasses import replace
from typing import Any

import click
import yaml
from ansible.parsing.splitter import parse_kv

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.redaction import public
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import write_text
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.monitoring import (
    CheckResult,
    Level,
    write_metrics,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.report import current_report
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import DECLARATIONS
from tffleet.display.console import print_json, print_note
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.passwords import ask_passwords
from tffleet.playbook import run_playbook
from tffleet.report.page import render
from tffleet.statuses import Status
from tffleet.surveys import probed_survey, stored_survey

_CONNECTION = {f"ansible_{name}" for name in ("user", "port", "host", "connection", "python_interpreter", "become")}
# A URL's query, or an option or a variable for another program that is named like a credential.
_SECRET_SIGN = re.compile(r"://\S*\?|(header|auth\w*|token|secret|passw\w*|credentials?|key)['\"]?[=:]", re.IGNORECASE)


@click.command()
@click.option(
    "-o",
    "--output",
    "path",
    default="tffleet-report.html",
    show_default=True,
    type=click.Path(dir_okay=False),
    help="The page, or - to print it.",
)
@click.option("--title", default="TensorFlow on the fleet", help="The page's heading.")
@fleet_options
@output_options
def report(path: str, title: str, fleet: Fleet, output: Output) -> Status:
    """Write the state of the fleet, and what to do about it, as one HTML page.

    It checks each host as `status` does. With --json it prints what the page would say, and writes no page.
    """
    summary, survey = probed_survey("status", fleet)
    stored = {} if survey.facts.keys() >= set(survey.hosts) else stored_survey(fleet).facts
    content = current_report(summary, survey, stored, options_of(fleet), withheld_from(fleet))
    if output.for_scripts:
        print_json(content, output)
    elif path == "-":
        click.echo(render(content, title))
    elif fleet.check:
        print_note("would write", "yellow", path)
    else:
        write_text(os.path.realpath(path), render(content, title))
        print_note("wrote", "green", path)
    return Status.OK


def options_of(fleet: Fleet) -> str:
    """Return the options that the page's commands need to reach the same fleet with the same settings, less secrets."""
    shown = [item for item in fleet.extra_vars if _is_public(item)]
    bare = replace(fleet, inventory=(), limit=None, extra_vars=tuple(shown), check=False, verbose=0)
    return shlex.join([*(word for source in fleet.inventory for word in ("-i", source)), *bare.arguments()])


def withheld_from(fleet: Fleet) -> list[str]:
    """Return the names of the variables that `options_of` leaves out, for the reader to add."""
    return list(dict.fromkeys(name for item in fleet.extra_vars if not _is_public(item) for name in _variables(item)))


def _is_public(item: str) -> bool:
    return item.startswith("@") or all(_is_plain(name, value) for name, value in _variables(item).items())


def _is_plain(name: str, value: Any) -> bool:
    if name == "tf_environments" and isinstance(value, dict):
        overrides = (own for own in value.values() if isinstance(own, dict))
        return all(_is_plain(*override) for own in overrides for override in own.items())
    declared = DECLARATIONS.get(name.removeprefix("tf_")) if name.startswith("tf_") else None
    is_known = name in _CONNECTION or (declared is not None and not declared.secret)
    text = str(value)
    return is_known and public(value) == value and not _SECRET_SIGN.search(text)


def _variables(item: str) -> dict[str, Any]:
    """Read one value of -e as Ansible does."""
    return dict(yaml.safe_load(item) if item.startswith("{") else parse_kv(item))


class _Plugin(click.Command):
    """Whatever goes wrong in a Nagios plugin, it prints one line and ends with a status from 0 to 3."""

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:  # its own status, 2, would mean CRITICAL
            click.echo(CheckResult(Level.UNKNOWN, error.format_message()).line)
            raise click.exceptions.Exit(Level.UNKNOWN) from error


@click.command(cls=_Plugin)
@click.option(
    "--prometheus", metavar="FILE", type=click.Path(dir_okay=False), help="Write the same for node_exporter, too."
)
@fleet_options
@output_options
def check(prometheus: str | None, fleet: Fleet, output: Output) -> Level:
    """Give the report's verdict in one line, for Nagios, Icinga or Prometheus.

    Exit status: 0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.
    """
    try:
        passwords = ask_passwords(fleet)
        # Icinga would take progress or a warning for the verdict.
        with contextlib.redirect_stderr(sys.stderr if fleet.verbose else io.StringIO()):
            written = run_playbook("check", fleet, passwords, None, lambda folder, steps: None, needed="check")
        verdict = CheckResult.from_json(written["check"])
    except Exception as error:
        verdict = CheckResult(Level.UNKNOWN, str(error) or repr(error))
    try:
        if prometheus and not fleet.check:
            write_metrics(prometheus, verdict)
        if output.for_scripts:
            print_json(verdict.to_json(), output)
            return verdict.level
    except (FleetError, OSError) as error:
        verdict = CheckResult(Level.UNKNOWN, str(error))
    click.echo(verdict.line)
    return verdict.level
