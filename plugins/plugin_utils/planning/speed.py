"""Estimates of a build's work and of a builder's speed. docs/performance.md compares them with real builds."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ...module_utils.build.savings import BASELINE, PYTHONS, Case, Saving, savings_for
from ...module_utils.build.slurm import USUAL_CORES, cores_in
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed
from ..cpu.features import Cpu
from ..instructions.compose import Instructions
from ..recipe.faults import MENDED
from ..recipe.model import Recipe
from ..release import table
from ..settings.model import Settings
from ..versions import series_of, within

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
    """Of the recipe with these inputs. The unit is a full build of 2.8 for the CPU."""
    if inputs["package"] == "tflite_runtime":
        return 0.011 if inputs["source"] == "debian" else 0.03  # Debian's has no XNNPACK
    series = series_of(inputs["ref"]) or table.ROWS[-1].series
    work = next(size for span, size in table.BUILD_SIZES.items() if within(series, span))
    work *= 0.65 if inputs.get("xla") is False and within(series, "1.12-2.0") else 1  # later ones keep LLVM for MLIR
    return work * (1.5 if inputs.get("cuda") else 1)


def hours_of(inputs: Mapping[str, Any], jobs: int, speed_of_a_core: float) -> float:
    return _UNIT_HOURS * work_of(inputs) * (1 / jobs + _SERIAL[inputs["package"]]) / speed_of_a_core


def savings_in(recipe: Recipe, instructions: Instructions, compiler: CompilerNeed, builder: Settings) -> list[Saving]:
    case = Case(
        wanted=builder.savings,
        remote_executor=bool(builder.remote_executor),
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
