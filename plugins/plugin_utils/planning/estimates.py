"""Estimates how long each build takes, and what would be faster. docs/performance.md compares that with real builds."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

from ...module_utils.build.hours import open_minutes
from ...module_utils.build.resources import size_for
from ...module_utils.build.savings import BASELINE, PYTHONS, Case, Saving, savings_for
from ...module_utils.build.slurm import USUAL_CORES, cores_in
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Provenance
from ...module_utils.records.status import BuildState
from ..cpu.features import Cpu
from ..cpu.target import own_cpu
from ..instructions.compose import Instructions
from ..preflight.stock import choose_stock
from ..recipe.model import MENDED, Recipe
from ..release import table
from ..settings.model import Settings
from ..versions import series_of, within
from ..wording import in_hours
from .plan import PlannedBuild
from .requests import Demand
from .survey import Survey

_MEMORY_PER_JOB_MB = 2048
_USUAL_MHZ = 2000.0
# Work per clock cycle, by the first of these features that a core has. Atoms and ARM boards have none of them.
_WORK_PER_CYCLE = (("avx2", 1.0), ("sve", 1.0), ("avx", 0.8), ("lse", 0.8))
_SMALL_CORE = 0.4
_UNIT_HOURS = 38  # one unit of work, on one core with AVX2 at 1 GHz
# The share of the work that more cores do not shorten: Bazel's analysis, the longest compiles, the last link.
_SERIAL = {"tensorflow": 0.01, "tflite_runtime": 0.05}
# The inputs of a recipe that each saving shares compiles across, and the part of a build's compiles that is left.
_LEFT = ((BASELINE, {"cpu_features", MENDED}, 0.4), (PYTHONS, {"python"}, 0.05))

_SLOW_HOURS = 3
_LEAST_COMPILED = 0.7  # of a build's actions, for its time to say how long a whole one takes
_DAY = 24 * 60
Inputs = Mapping[str, Any]


def usable_jobs(facts: Facts, settings: Settings) -> int:
    memory = min(facts["memory_mb"], settings.max_memory or facts["memory_mb"])
    cores = min(facts["cores"], memory // _MEMORY_PER_JOB_MB)
    if settings.slurm:  # its nodes are taken to be like the builder
        cores = cores_in(settings.slurm) or min(cores, settings.max_jobs or USUAL_CORES)
    return max(1, min(cores, settings.max_jobs or cores))


def speed_of(facts: Facts, settings: Settings, cpu: Cpu) -> float:
    return usable_jobs(facts, settings) * core_speed(facts, cpu)


def core_speed(facts: Facts, cpu: Cpu) -> float:
    per_cycle = next((work for feature, work in _WORK_PER_CYCLE if feature in cpu.features), _SMALL_CORE)
    # Clocks wander with load, so tenths of a GHz would only make like machines swap places from run to run.
    ghz = max(0.5, round((facts["mhz"] or _USUAL_MHZ) / 500) / 2)
    return ghz * per_cycle


def work_of(inputs: Mapping[str, Any]) -> float:
    """Estimate the work of the recipe with these inputs. The unit is a full build of 2.8 for the CPU."""
    if inputs["package"] == "tflite_runtime":
        return 0.013 if inputs["source"] == "debian" else 0.03  # Debian has most of the libraries compiled.
    series = series_of(inputs["ref"]) or table.ROWS[-1].series
    work = next(size for span, size in table.BUILD_SIZES.items() if within(series, span))
    work *= 0.65 if inputs.get("xla") is False and within(series, "1.12-2.0") else 1  # later ones keep LLVM for MLIR
    return work * (1.5 if inputs.get("cuda") else 1)


def hours_of(inputs: Mapping[str, Any], jobs: int, speed_of_a_core: float) -> float:
    return _UNIT_HOURS * work_of(inputs) * (1 / jobs + _SERIAL[inputs["package"]]) / speed_of_a_core


def savings_in(instructions: Instructions, wanted: bool, remote_executor: bool) -> list[Saving]:
    """Return the savings that a builder applies, given its tf_savings and whether it has tf_remote_executor."""
    recipe, compiler = instructions.context.recipe, instructions.context.tools.compiler
    case = Case(
        wanted=wanted,
        remote_executor=remote_executor,
        release=str(instructions.context.release.version),
        bazel=instructions.bazel,
        package=recipe.settings.package,
        debian=recipe.settings.source == "debian",
        patched=bool(instructions.patches or recipe.patches),
        compiler=compiler["kind"],
        compiler_version=compiler["version"],
        architecture=recipe.inputs.get("architecture") or "",
        options=instructions.bazel_flags,
        system_libs=recipe.settings.system_libs,
        tests=bool(recipe.settings.tests),
        cross="target" in compiler,
    )
    return savings_for(case)


def part_left(recipe: Recipe, earlier: Iterable[Mapping[str, Any]], savings: Sequence[Saving]) -> float:
    """Return the part of a build's work that is left if its builder's caches hold the builds of these recipes."""

    def after(other: Mapping[str, Any]) -> float:
        differing = {name for name in {*recipe.inputs, *other} if recipe.inputs.get(name) != other.get(name)}
        shared = [(names, left) for saving, names, left in _LEFT if saving in savings and differing & names]
        if not differing or differing.difference(*(names for names, _ in shared)):
            return 1.0
        return sum(left for _, left in shared)

    return min(map(after, earlier), default=1.0)


class _Timing(NamedTuple):
    """This says how many times as long a finished build took as the tables say."""

    package: str
    ref: str
    builder: str
    ratio: float


class Forecast:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        built = ((item["recipe"], item["built"]) for item in survey.described.values() if item.get("built"))
        self._timings = [timing for inputs, how in built if how and (timing := self._timing(inputs, how))]

    def of(self, build: PlannedBuild, demand: Demand, part: float) -> PlannedBuild:
        """Return the build with its hours. `part` is the share of its work that its builder's caches leave."""
        if build.cached or build.state is BuildState.DONE:
            return replace(build, hours=0.0)
        whole = self._hours(demand.recipe.inputs, build.builder) if build.builder else None
        if whole is None or build.builder is None:
            return build
        status = self._survey.facts[build.builder]["builds"].get(build.id) if build.state else None
        if status and status["state"] == BuildState.RUNNING and (left := status["left"]) is not None:
            hours = left / 3600
        elif status and status["total"] and not status["growing"]:
            hours = whole * (1 - (status["done"] or 0) / status["total"])
        else:
            hours = whole * part
        is_slow = build.builder in build.hosts and hours > _SLOW_HOURS
        faster = list(self._faster(demand, build.builder, hours)) if is_slow else []
        return replace(build, hours=round(hours, 3), faster=faster)

    def until_done(self, builds: Sequence[PlannedBuild]) -> float | None:
        """Return the hours until the busiest builder has ended these builds, or None if those of one are unknown."""
        busy: dict[str, float] = defaultdict(float)
        for build in builds:
            if build.hours is None:
                return None
            if build.builder and build.hours:
                busy[build.builder] += build.hours
        ours = {build.id for build in builds}
        for builder in busy:
            others = (status for key, status in self._survey.facts[builder]["builds"].items() if key not in ours)
            running = (status for status in others if status["state"] == BuildState.RUNNING)
            busy[builder] += sum(status["left"] or 0 for status in running) / 3600
            if spans := self._survey.settings[builder].base.build_hours:
                busy[builder] *= _DAY / len(open_minutes(spans))
        return round(max(busy.values(), default=0.0), 3)

    def _hours(self, inputs: Inputs, builder: str, jobs: int | None = None) -> float | None:
        """Estimate by the tables, and correct by the most alike builds: that builder's first, then that release's."""
        by_table = self._by_table(inputs, builder, jobs)
        alike = defaultdict(list)
        for timing in self._timings:
            if timing.package == inputs["package"]:
                alike[timing.builder == builder, timing.ref == inputs["ref"]].append(timing.ratio)
        return by_table * median(alike[max(alike)]) if by_table and alike else by_table

    def _by_table(self, inputs: Inputs, builder: str, jobs: int | None) -> float | None:
        facts = self._survey.known(builder)
        cpu = own_cpu(facts)
        if not (facts and cpu and builder in self._survey.settings):
            return None
        return hours_of(inputs, jobs or self._jobs(inputs, builder, facts), core_speed(facts, cpu))

    def _jobs(self, inputs: Inputs, builder: str, facts: Facts) -> int:
        settings = self._survey.settings[builder].base
        if settings.slurm:
            return usable_jobs(facts, settings)
        options: Any = vars(settings)
        size = size_for(inputs["package"], inputs.get("bazel_flags", ()), options, facts["cores"], facts["memory_mb"])
        return size.jobs if settings.remote_executor else min(size.jobs, size.cores)

    def _timing(self, inputs: Inputs, how: Provenance) -> _Timing | None:
        counted = how.get("actions", {})
        actions = {kind: count for kind, count in counted.items() if kind != "internal"}
        compiled = sum(count for kind, count in actions.items() if "cache" not in kind and kind != "remote")
        # A try that follows a failed one counts only what was left.
        resumed = sum(counted.values()) < _LEAST_COMPILED * (how["total_actions"] or 0)
        if "ref" not in inputs or resumed or compiled < _LEAST_COMPILED * sum(actions.values()):
            return None
        expected = self._by_table(inputs, how["builder"], how["cores"])
        if not (expected and how.get("duration")):
            return None
        return _Timing(inputs["package"], inputs["ref"], how["builder"], how["duration"] / 3600 / expected)

    def _faster(self, demand: Demand, host: str, hours: float) -> Iterator[str]:
        recipe, facts = demand.recipes[host], self._survey.facts[host]
        inputs = recipe.inputs
        if choose_stock(recipe.settings, demand.release, recipe.cpu, recipe.python["version"], facts).settings.wheel:
            yield "`tf_wheel: stock` needs no build, as PyPI's wheel serves there"
        kin = (name for name, other in self._survey.facts.items() if other["architecture"] == facts["architecture"])
        least, other = min((self._hours(inputs, name) or hours, name) for name in kin)
        if least < hours / 2:
            yield f"{other} would take {in_hours(least)}, but {self._obstacle(demand, host, other)}"
        else:
            server = hours_of(inputs, 16, 3.0)
            yield f"a builder with 16 fast {facts['architecture']} cores would take about {in_hours(server)}"
        jobs = self._jobs(inputs, host, facts)
        if jobs < facts["cores"] and (with_all := self._hours(inputs, host, facts["cores"])):
            limit = "tf_max_jobs" if jobs == self._survey.settings[host].base.max_jobs else "its memory"
            yield f"with all {facts['cores']} cores it would take {in_hours(with_all)}, but {limit} allows {jobs}"
        lite = self._hours({**inputs, "package": "tflite_runtime"}, host)
        if lite and inputs["package"] == "tensorflow" and demand.release.has_lite and not recipe.cuda:
            yield f"`tf_package: tflite_runtime`, which only runs models, would take {in_hours(lite)}"

    def _obstacle(self, demand: Demand, host: str, other: str) -> str:
        recipe, cpu = demand.recipes[host], own_cpu(self._survey.facts[other])
        if not self._survey.settings[other].base.can_build:
            return "it has tf_can_build: false"
        if cpu and recipe.cpu and not recipe.cpu.features <= cpu.features:
            return "it lacks some of this CPU's features, which an older tf_cpu would leave out"
        if recipe.settings.builder != "auto":
            return f"tf_builder is {recipe.settings.builder}"
        return "it is busy, or fails a builder's checks"
