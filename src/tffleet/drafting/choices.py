"""The settings that a new inventory starts with. The planner judges them."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.stock import STOCK
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings


def without_version(survey: Survey) -> list[str]:
    return [host for host, own in survey.settings.items() if any(map(_needs_version, own.environments.values()))]


def newest_version(survey: Survey, hosts: Collection[str]) -> str:
    """The newest release that the plan refuses for the fewest hosts."""
    refused = {}
    for version in (f"{row.series}.0" for row in reversed(ROWS)):
        refused[version] = len({error.host for error in errors_of(with_values(survey, hosts, version=version))})
        if not refused[version]:
            break
    return min(refused, key=refused.__getitem__)


def cuda_obstacle(survey: Survey, hosts: Collection[str]) -> Problem | None:
    known = errors_of(survey)
    return next((error for error in errors_of(with_values(survey, hosts, cuda="auto")) if error not in known), None)


def with_values(survey: Survey, hosts: Collection[str], **values: Any) -> Survey:
    """As if these hosts had the values where they have none."""

    def filled(settings: Settings) -> Settings:
        return replace(settings, **{name: value for name, value in values.items() if getattr(settings, name) is None})

    changed = {
        host: replace(own, environments={name: filled(settings) for name, settings in own.environments.items()})
        for host, own in survey.settings.items()
        if host in hosts
    }
    return replace(survey, settings={**survey.settings, **changed})


def errors_of(survey: Survey) -> list[Problem]:
    probed = replace(survey, hosts=[host for host in survey.hosts if host in survey.facts])
    return [problem for problem in make_plan(probed).problems if problem.severity == "error"]


def _needs_version(settings: Settings) -> bool:
    return not (settings.version or settings.wheel not in (None, STOCK) or settings.source == "debian")
