"""A Nagios plugin. Whatever goes wrong in it, it prints one line and ends with a status from 0 to 3."""

import contextlib
import io
import sys
from typing import Any

import click

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.monitoring import (
    Level,
    Verdict,
    write_metrics,
)
from tffleet.display.console import print_json
from tffleet.options import Fleet, Output, fleet_options, output_options
from tffleet.passwords import ask_passwords
from tffleet.playbook import run_playbook


class _Plugin(click.Command):
    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:  # its own status, 2, would mean CRITICAL
            click.echo(Verdict(Level.UNKNOWN, error.format_message()).line)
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
        verdict = Verdict.from_json(written["check"])
    except Exception as error:
        verdict = Verdict(Level.UNKNOWN, str(error) or repr(error))
    try:
        if prometheus and not fleet.check:
            write_metrics(prometheus, verdict)
        if output.for_scripts:
            print_json(verdict.to_json(), output)
            return verdict.level
    except (FleetError, OSError) as error:
        verdict = Verdict(Level.UNKNOWN, str(error))
    click.echo(verdict.line)
    return verdict.level
