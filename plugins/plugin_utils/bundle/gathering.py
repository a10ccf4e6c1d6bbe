"""Plans what the connected machine gathers for a bundle, as the builder of each recipe, and reports how it went."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils.bundle.layout import bundling_folder
from ...module_utils.home import Home
from ...module_utils.records.facts import Facts
from ...module_utils.storage import digest_of
from ...module_utils.versions import numbers
from ..planning.builders import Choice
from ..planning.builds import plan_build
from ..planning.plan import Order
from ..planning.requests import Demand, Request, Requests
from ..planning.survey import Purpose, Survey
from ..preflight.transport import tool_transport_problems
from ..problems import BuildOutcome, Problem, overridden
from ..recipe.model import MENDED, Recipe
from ..reporting.text import problem_lines
from ..wording import folded, readable
from .store import Bundle, described, entry_name

REPORT_FORMAT = 1


@dataclass(frozen=True)
class Gathering:
    orders: list[Order] = field(default_factory=list)  # one for the builds that differ only in CPU and libc
    problems: list[Problem] = field(default_factory=list)
    folder: str = ""  # the bundle's


def plan_gathering(survey: Survey, connected: str) -> Gathering:
    own = survey.facts[connected]
    gathering = Gathering(problems=[problem for host in survey.hosts for problem in survey.settings[host].problems])
    # Of a host that was never probed, the best guess is that it is like this machine.
    guessed = replace(survey, facts={host: survey.facts.get(host, own) for host in (*survey.hosts, connected)})
    requests = Requests(guessed, Purpose.PROVISION)
    demands: dict[str, Demand] = {}
    for host in survey.hosts:
        found, wrong = requests.of(host)
        gathering.problems.extend(wrong)
        for request in found:
            problems = list(_problems(request, survey.facts.get(host), own, connected))
            gathering.problems.extend(replace(problem, host=host) for problem in problems)
            if request.recipe and not any(problem.severity == "error" for problem in problems):
                inputs = {name: value for name, value in request.recipe.apart.inputs.items() if name != MENDED}
                demand = demands.setdefault(entry_name(inputs), Demand({}, request.release))
                demand.recipes.setdefault(host, request.recipe.apart)
    tools = survey.settings[connected].base
    refusals = overridden(tool_transport_problems(tools), tools.skip_checks, connected)
    gathering.problems.extend(refusals)
    for demand in () if any(problem.severity == "error" for problem in refusals) else demands.values():
        planned = plan_build(demand, Choice(connected, "it is connected"), False, _only_fetching(guessed, connected))
        gathering.problems.extend(planned.problems)
        if planned.order and not planned.refused:
            # Builds of one source share their downloads, and no other's end up among them.
            name = digest_of([demand.recipe.inputs[name] for name in ("source", "ref")])
            planned.order["home"] = os.path.join(bundling_folder(Home(own["build_home"])), name)
            gathering.orders.append(planned.order)
    return gathering


def _only_fetching(survey: Survey, connected: str) -> Survey:
    """Change the connected machine's settings, so that it fetches for itself and submits no build to Slurm."""
    settings = survey.settings[connected]
    online = replace(settings, base=replace(settings.base, bundle=None, slurm=()))
    return replace(survey, settings={**survey.settings, connected: online})


def _problems(request: Request, facts: Facts | None, own: Facts, connected: str) -> Iterator[Problem]:
    elsewhere = "Gather on a machine like this host, with --on."
    if request.recipe is None:
        remedy = "Run `tffleet rollout` for a like host that reaches an index: the wheelhouse then serves the others."
        yield Problem("warning", "bad-setting", "A bundle does not carry what tf_wheel adopts.", remedy)
    elif request.cpu and request.cpu.architecture != own["architecture"]:
        message = f"This host is {request.cpu.architecture}, and {connected} gets tools for {own['architecture']}."
        yield Problem("error", "no-builder", message, elsewhere)
    elif facts is None:
        message = f"This host was never probed, and is taken to have the Python and architecture of {connected}."
        yield Problem("warning", "unreachable", message, "Give tf_python as a version, or gather where it answers.")
    elif numbers(facts["libc"] or "") < numbers(own["libc"] or ""):
        message = f"{connected} has glibc {own['libc']}, and may get wheels too new for this host's {facts['libc']}."
        yield Problem("warning", "libc-too-old", message, elsewhere)


def report_of(
    bundle: Bundle, gathering: Gathering, due: Collection[str], outcomes: Mapping[str, BuildOutcome]
) -> dict[str, Any]:
    builds, problems = [], list(dict.fromkeys(gathering.problems))
    for order in gathering.orders:
        outcome = outcomes.get(order["id"])
        state = outcome.state if outcome else "would gather" if order["id"] in due else "in the bundle"
        what = described(Recipe.from_json(order["recipe"]).inputs)
        builds.append({"build": what, "hosts": order["hosts"], "state": state})
        if outcome and outcome.cause:
            problems += [Problem("error", outcome.cause, outcome.message, outcome.remedy, h) for h in order["hosts"]]
    return {
        "format": REPORT_FORMAT,
        "folder": str(bundle.root),
        "bytes": bundle.size(),
        "builds": builds,
        "problems": [vars(problem) for problem in problems],
    }


def report_lines(report: Mapping[str, Any]) -> list[str]:
    return [
        *(f"{folded(build['hosts'])}: {build['build']}: {build['state']}" for build in report["builds"]),
        f"{report['folder']} holds {readable(report['bytes'])}",
        *problem_lines([Problem(**problem) for problem in report["problems"]]),
    ]
