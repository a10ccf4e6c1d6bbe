"""Gathers what the planner may know of a fleet, from the facts of an earlier probe or from a new one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.facts import Facts
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import FactStore
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import (
    Survey,
    in_inventory_order,
    read_survey,
    settings_with_builders,
)
from tffleet.options import Fleet


def stored_survey(fleet: Fleet, given: Mapping[str, Facts] | None = None) -> Survey:
    """Survey the fleet without contacting it. `given` takes the place of all stored facts."""
    opened = fleet.open()
    hosts = in_inventory_order((str(host.name) for host in opened.hosts), opened.inventory)
    settings = settings_with_builders([opened.inventory.get_host(name) for name in hosts], opened)
    if given is None:
        facts = FactStore(opened.sources).load(settings)
    else:
        facts = {host: given[host] for host in settings if host in given}
    return read_survey(hosts, settings, opened.inventory, facts, {})


def probed_survey(playbook: str, fleet: Fleet) -> tuple[dict[str, Any], Survey]:
    """Run a playbook, and return its summary and a survey of the hosts that answered it."""
    from tffleet.display.progress import watched  # ansible-runner and rich would double an offline plan's time

    written = watched(playbook, fleet)
    survey = stored_survey(fleet)
    silent = set(survey.hosts) - set(written["answered"])
    return written["summary"], replace(survey, facts={k: v for k, v in survey.facts.items() if k not in silent})
