"""The command `init` probes the hosts that are typed, and writes an inventory for them."""

import os
import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from ansible.errors import AnsibleError
from ansible.plugins.inventory import expand_hostname_range

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of, write_json, write_text
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import FactStore
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import cache_folder
from tffleet.display.console import print_note
from tffleet.display.plan import print_plan, print_problems
from tffleet.drafting.groups import draft
from tffleet.drafting.inventory_file import inventory_text, kept_variables
from tffleet.options import Fleet, fleet_options
from tffleet.statuses import Status
from tffleet.surveys import probed_survey, stored_survey


@click.command()
@click.argument("hosts", metavar="[HOST]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    "path",
    default="inventory.yml",
    show_default=True,
    type=click.Path(dir_okay=False),
    help="The new inventory.",
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@fleet_options
def init(hosts: tuple[str, ...], path: str, force: bool, fleet: Fleet) -> Status:
    """Probe hosts, and write an inventory grouped by their hardware.

    A HOST is node1, 'node[1-4]', user@node1:2222 or localhost. With -i, the hosts come from an inventory, and keep
    their connection variables and settings. With --check or `-o -`, the new inventory is printed and not written.
    """
    printed = path == "-" or fleet.check
    if not hosts and not fleet.inventory:
        raise click.UsageError("Name some hosts, or an inventory with -i.")
    if os.path.lexists(path) and not (force or printed):
        raise FleetError("bad-setting", f"{path} exists.", "Name another file with -o, or replace it with --force.")
    fleet = _with_hosts(fleet, hosts)
    settings = stored_survey(fleet).settings.values()
    if errors := [vars(problem) for own in settings for problem in own.problems if problem.severity == "error"]:
        print_problems(errors)
        return Status.REFUSED
    summary, survey = probed_survey("plan", fleet)
    silent = _absences(summary, survey)
    text = _text(fleet, survey, silent)
    if printed:
        click.echo(text, nl=False)
        return Status.OK
    write_text(os.path.realpath(path), text, 0o600 if fleet.open().has_secrets else 0o644)
    return _show_plan(path, fleet, survey, silent)


def _with_hosts(fleet: Fleet, hosts: tuple[str, ...]) -> Fleet:
    """The typed hosts become an inventory, and the options that reach them become its variables."""
    given = {"ansible_user": fleet.user, "ansible_become": fleet.become}
    given["ansible_ssh_private_key_file"] = fleet.private_key and os.path.abspath(os.path.expanduser(fleet.private_key))
    typed = inventory_of(hosts)
    typed["all"]["vars"] = {name: value for name, value in given.items() if value}
    source = str(cache_folder() / "typed" / f"{digest_of(typed)}.json")
    write_json(source, typed)
    return replace(fleet, inventory=(source, *fleet.inventory))


def _absences(summary: dict[str, Any], survey: Survey) -> dict[str, Problem]:
    return {
        row["host"]: Problem("warning", row["cause"] or "unreachable", row["message"], row["remedy"], row["host"])
        for row in summary["hosts"]
        if row["host"] not in survey.facts
    }


def _text(fleet: Fleet, survey: Survey, silent: dict[str, Problem]) -> str:
    opened = fleet.open()
    inside = set(survey.hosts)
    groups = {
        "".join(name): hosts
        for name, group in opened.inventory.groups.items()
        if name not in ("all", "ungrouped")
        and (hosts := ["".join(host.name) for host in group.get_hosts() if host.name in inside])
    }
    reasons = {host: problem.message for host, problem in silent.items()}
    return inventory_text(draft(survey, kept_variables(opened, survey.settings), reasons, groups))


def _show_plan(path: str, fleet: Fleet, probed: Survey, silent: dict[str, Problem]) -> Status:
    store = FactStore([path])
    for host, facts in probed.facts.items():
        store.save(host, facts)
    written = replace(fleet, inventory=(path,), limit=None)
    if probed.facts and any(Path(path).with_name(name).is_dir() for name in ("group_vars", "host_vars")):
        # They may name a compiler, a Python or a folder that the first probe was not asked to look for.
        probed_survey("plan", replace(written, limit=",".join(probed.facts)))
    print_note("wrote", "green", f"{path}. Look it over, then run `tffleet plan -i {shlex.quote(path)}`.")
    click.echo()
    survey = stored_survey(written)
    plan = make_plan(replace(survey, absences={host: replace(silent[host], severity="error") for host in silent}))
    print_plan(plan.to_json())
    return Status.REFUSED if any(problem.severity == "error" for problem in plan.problems) else Status.OK


_HOST = re.compile(r"(?:(?P<user>\w[\w.@-]*)@)?(?P<name>\w(?:[\w.-]|\[\w{1,4}[-:]\w{1,4}\])*)(?::(?P<port>\d{1,5}))?")


def inventory_of(typed: Sequence[str]) -> dict[str, Any]:
    words = [word for text in typed for word in re.split(r"[,\s]+", text) if word]
    return {"all": {"hosts": dict(host for word in words for host in _hosts(word))}}


def _hosts(word: str) -> Iterator[tuple[str, dict[str, Any]]]:
    match = _HOST.fullmatch(word)
    names = _expanded(match["name"]) if match else []
    if not match or not names:
        remedy = "Write node1, 'node[1-4]', 'pc[01-12].lab' or user@node1:2222. Name an inventory with -i."
        raise FleetError("bad-setting", f"{word!r} is not a host's name or a range of names.", remedy)
    given = {"ansible_user": match["user"], "ansible_port": match["port"] and int(match["port"])}
    variables = {name: value for name, value in given.items() if value}
    for name in names:
        if name == "localhost" and not variables:
            # Named, because Ansible's discovery can pick a pyenv shim that does not run.
            python = getattr(sys, "_base_executable", sys.executable)
            yield name, {"ansible_connection": "local", "ansible_python_interpreter": python}
        else:
            yield name, variables


def _expanded(name: str) -> list[str]:
    try:
        return list(expand_hostname_range(re.sub(r"\[(\w+)-", r"[\1:", name))) if "[" in name else [name]
    except (AnsibleError, ValueError):
        return []
