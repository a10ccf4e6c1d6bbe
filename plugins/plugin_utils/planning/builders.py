"""Chooses a builder for each build, so that the last one ends soonest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from ...module_utils.build.bazelrc import upload_credential
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.status import ACTIVE, WAITING_FOR_SLURM, BuildState
from ..cpu.features import Cpu
from ..cpu.target import own_cpu
from ..preflight.builder import builder_problems, serves
from ..problems import Problem, overridden
from ..recipe.compiler import compiler_for, cross_obstacle, is_cross
from ..settings.model import Settings
from ..wording import folded
from .estimates import part_left, savings_in, speed_of, usable_jobs, work_of
from .requests import Demand
from .survey import HostState, Survey

_BEGUN = (BuildState.DONE, BuildState.RUNNING, BuildState.QUEUED, BuildState.INTERRUPTED)  # the furthest first
_REASONS_SHOWN = 5


@dataclass(frozen=True)
class Choice:
    builder: str | None
    reason: str
    state: BuildState | None = None
    problems: Sequence[Problem] = ()
    part: float = 1.0  # of the build's work, which the builder's caches leave


@dataclass(frozen=True)
class Candidate:
    name: str
    facts: Facts
    settings: Settings
    cpu: Cpu
    speed: float


class _Cached(NamedTuple):
    """A build's objects are in its builder's caches from the time `end` on, which is in work divided by speed."""

    builder: str
    recipe: Mapping[str, Any]
    end: float = 0.0


class Builders:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        built = ((manifest.get("built"), manifest["recipe"]) for manifest in survey.manifests.values())
        self._cached = [_Cached(how["builder"], recipe) for how, recipe in built if how]
        self._candidates = {candidate.name: candidate for candidate in _candidates(survey)}
        self._load: dict[str, float] = defaultdict(float)
        self._uploads_to = {
            name: own.base.remote_cache
            for name, own in survey.settings.items()
            if upload_credential(own.base.remote_cache, own.base.remote_cache_credential)
        }

    def begun(self, demand: Demand) -> Choice | None:
        """Return the builder that has begun this build, if any, as hours already spent outweigh a faster machine."""
        places = [
            (_BEGUN.index(BuildState(status["state"])), name)
            for name, candidate in self._candidates.items()
            if (status := candidate.facts["builds"].get(demand.recipe.id)) and status["state"] in _BEGUN
        ]
        allowed = set(self._allowed(demand)) if places else set()
        for rank, name in sorted(places):
            state = _BEGUN[rank]
            if name in allowed or (state in (BuildState.DONE, BuildState.RUNNING) and not demand.refresh):
                step = self._candidates[name].facts["builds"][demand.recipe.id].get("step", "")
                in_slurm = state is BuildState.QUEUED and step.startswith(WAITING_FOR_SLURM)
                return Choice(name, f"the build is {step if in_slurm else f'{state.value} there'}", state)
        return None

    def choose(self, demands: Sequence[Demand]) -> dict[str, Choice]:
        choices = {demand.recipe.id: choice for demand in demands if (choice := self.begun(demand))}
        work = {demand.recipe.id: work_of(demand.recipe.inputs) for demand in demands}
        for name, candidate in self._candidates.items():
            self._load[name] = _work_left(candidate.facts, work)
        for demand in demands:
            if (begun := choices.get(demand.recipe.id)) and begun.builder:
                self._place(demand, self._candidates[begun.builder], 0.0)
        # Builds with few possible builders go first, then the long ones, while the fast machines are still free.
        rest = [demand for demand in demands if demand.recipe.id not in choices]
        for demand in sorted(rest, key=lambda demand: (len(self._covering(demand)), -work[demand.recipe.id])):
            choices[demand.recipe.id] = self._choose(demand)
        return choices

    def own(self, demand: Demand, host: str) -> Choice:
        """Choose the host itself as the builder, or say why it cannot be."""
        if not self._survey.settings[host].base.can_build or host not in (self._named(demand) or [host]):
            return Choice(None, "is ruled out by tf_builder or tf_can_build")
        if host not in self._candidates:
            return Choice(None, self._why_not(host, demand, {}))
        problems = _problems(self._candidates[host], demand, [])
        if any(problem.severity == "error" for problem in problems):
            return Choice(None, self._why_not(host, demand, {host: problems}))
        return Choice(host, "it was named")

    def _choose(self, demand: Demand) -> Choice:
        covering, targets = self._covering(demand), _distinct_platforms(demand, self._survey)
        left = self._parts_left(demand, covering)
        work = {name: work_of(demand.recipe.inputs) * part for name, part in left.items()}

        def end(candidate: Candidate) -> tuple[float, bool]:
            name = candidate.name
            return (self._load[name] + work[name]) / candidate.speed, name not in demand.recipes

        refusals: dict[str, Sequence[Problem]] = {}
        for candidate in sorted(covering, key=end):
            problems = _problems(candidate, demand, targets)
            if any(problem.severity == "error" for problem in problems):
                refusals[candidate.name] = problems
                continue
            reason = _reason(candidate, demand, self._load[candidate.name], left[candidate.name], refusals)
            self._place(demand, candidate, work[candidate.name])
            return Choice(candidate.name, reason, problems=problems, part=left[candidate.name])
        return self._without_builder(demand, refusals)

    def _place(self, demand: Demand, builder: Candidate, work: float) -> None:
        self._load[builder.name] += work
        self._cached.append(_Cached(builder.name, demand.recipe.inputs, self._load[builder.name] / builder.speed))

    def _parts_left(self, demand: Demand, candidates: Sequence[Candidate]) -> dict[str, float]:
        """Return for each candidate the part of the build's work that its caches leave."""
        savings = cache(lambda wanted, remote_executor: savings_in(demand.usual_instructions, wanted, remote_executor))
        left = dict.fromkeys((candidate.name for candidate in candidates), 1.0)
        for candidate in candidates:
            if earlier := self._cached_for(candidate):
                own = savings(candidate.settings.savings, bool(candidate.settings.remote_executor))
                left[candidate.name] = part_left(demand.recipe, earlier, own)
        return left

    def _cached_for(self, candidate: Candidate) -> list[Mapping[str, Any]]:
        """Return the recipes in a candidate's own cache, and those that reach its shared cache before it starts."""
        start, shared = self._load[candidate.name] / candidate.speed, candidate.settings.remote_cache
        return [
            build.recipe
            for build in self._cached
            if build.builder == candidate.name
            or (shared and self._uploads_to.get(build.builder) == shared and build.end <= start)
        ]

    def _without_builder(self, demand: Demand, refusals: dict[str, Sequence[Problem]]) -> Choice:
        allowed = self._allowed(demand)
        unprobed = [name for name in allowed if self._survey.state_of(name) is HostState.UNPROBED]
        assumed = next((name for name in unprobed if name in demand.recipes or self._named(demand)), None)
        if assumed:
            settings = self._survey.settings[assumed].base
            compiler = compiler_for(demand.recipe, demand.release, None)
            found = builder_problems(demand.recipe, demand.release, compiler, None, settings)
            problems = overridden(found, demand.recipe.settings.skip_checks, assumed)
            return Choice(assumed, "assumed, for want of facts", problems=problems)
        reasons = [f"{name} {self._why_not(name, demand, refusals)}" for name in allowed[:_REASONS_SHOWN]]
        nodes = [] if self._named(demand) else [name for name in self._survey.hosts if self._is_slurms(name)]
        reasons += [f"Slurm schedules {folded(nodes)}, where tf_slurm is not set"] if nodes else []
        message = "; ".join(reasons) or "tf_can_build is false on every host that tf_builder allows"
        remedy = "Name a host that can in tf_builder, widen --limit, or mend what is reported for these."
        remedy += " To build through Slurm, set tf_slurm to sbatch's options, such as --time=8:00:00." if nodes else ""
        own = [problem for problems in list(refusals.values())[:_REASONS_SHOWN] for problem in problems]
        blocked = [
            Problem("error", "no-builder", f"No host can build it: {message}.", remedy, h) for h in demand.recipes
        ]
        return Choice(None, message, problems=[*own, *blocked])

    def _why_not(self, name: str, demand: Demand, refusals: dict[str, Sequence[Problem]]) -> str:
        if name in refusals:
            return "fails on " + ", ".join(dict.fromkeys(p.cause for p in refusals[name] if p.severity == "error"))
        if name in self._candidates and (obstacle := cpu_obstacle(self._candidates[name], demand)):
            return obstacle
        is_absent = self._survey.state_of(name) is HostState.ABSENT
        return "did not answer" if is_absent else "has bad settings or an unknown CPU"

    def _named(self, demand: Demand) -> list[str]:
        """Return the hosts that tf_builder names for any host of the build. For `auto` there are none."""
        values = {host: recipe.settings.builder for host, recipe in demand.recipes.items()}
        others = (name for value in set(values.values()) for name in self._survey.named.get(value, ()))
        return sorted({*others, *(host for host, value in values.items() if value == "self")})

    def _allowed(self, demand: Demand) -> list[str]:
        names = self._named(demand) or [name for name in self._survey.hosts if not self._is_slurms(name)]
        return [name for name in names if self._survey.settings[name].base.can_build]

    def _is_slurms(self, name: str) -> bool:
        """Return whether a build there would take cores that Slurm believes to be free."""
        facts = self._survey.facts.get(name)
        return bool(facts and facts["slurmd"]) and not self._survey.settings[name].base.slurm

    def _covering(self, demand: Demand) -> list[Candidate]:
        allowed = (self._candidates[name] for name in self._allowed(demand) if name in self._candidates)
        return [candidate for candidate in allowed if not cpu_obstacle(candidate, demand)]


def cpu_obstacle(candidate: Candidate, demand: Demand) -> str | None:
    """Say why a candidate's CPU rules it out. A native build runs code that it has just compiled for the target."""
    recipe, own = demand.recipe, candidate.cpu
    if is_cross(recipe, candidate.facts):
        return cross_obstacle(recipe, demand.release, candidate.facts, candidate.settings)
    if recipe.cpu and own.architecture == recipe.cpu.architecture and recipe.cpu.features <= own.features:
        return None
    return "has a CPU that cannot run this build's code"


def _candidates(survey: Survey) -> Iterator[Candidate]:
    for name, facts in survey.facts.items():
        settings = survey.settings[name]
        if (cpu := own_cpu(facts)) and settings.environments:
            yield Candidate(name, facts, settings.base, cpu, speed_of(facts, settings.base, cpu))


def _work_left(facts: Facts, known: dict[str, float]) -> float:
    return sum(
        known.get(build_id, 1.0) * (1 - (status["done"] or 0) / (status["total"] or 1))
        for build_id, status in facts["builds"].items()
        if status["state"] in ACTIVE
    )


def _distinct_platforms(demand: Demand, survey: Survey) -> list[Facts]:
    known = filter(None, map(survey.known, demand.recipes))
    return list({(facts["libc"], facts["libstdcxx"]): facts for facts in known}.values())


def _problems(candidate: Candidate, demand: Demand, targets: Sequence[Facts]) -> list[Problem]:
    recipe = demand.recipes.get(candidate.name, demand.recipe)
    try:
        compiler = compiler_for(recipe, demand.release, candidate.facts)
    except FleetError as error:
        return [Problem.of(error, candidate.name)]
    problems = builder_problems(recipe, demand.release, compiler, candidate.facts, candidate.settings)
    unfit = next(filter(None, (serves(candidate.facts, compiler, target) for target in targets)), None)
    if unfit:
        problems = [*problems, Problem("error", "libc-too-old", unfit, "Name an older system in tf_builder.")]
    skipped = (*recipe.settings.skip_checks, *candidate.settings.skip_checks)
    return overridden(problems, skipped, candidate.name)


def _reason(
    candidate: Candidate, demand: Demand, load: float, left: float, refusals: dict[str, Sequence[Problem]]
) -> str:
    reason = f"ends it soonest, with {usable_jobs(candidate.facts, candidate.settings)} jobs"
    if is_cross(demand.recipe, candidate.facts):
        reason += ", cross-compiling"
    if candidate.settings.slurm:
        reason += ", through Slurm"
    if load:
        reason += ", even after its other builds"
    if left < 1:
        reason += f", as its caches spare it about {1 - left:.0%} of the compiles"
    passed = [f"{name} ({next(p.cause for p in found if p.severity == 'error')})" for name, found in refusals.items()]
    return reason + (f"; ruled out: {', '.join(passed[:_REASONS_SHOWN])}" if passed else "")
