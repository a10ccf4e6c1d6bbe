"""Finds what would stop a recipe on one builder. An error rules that builder out."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...module_utils.build.slurm import reserved_in
from ...module_utils.probe.location import unfit_for_bazel
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.versions import numbers
from ..cpu.target import canonical_architecture, own_cpu
from ..cuda.checks import host_compiler_problems
from ..problems import Problem
from ..recipe.compiler import (
    NAMES,
    best_compiler,
    compiler_at,
    compiler_problems,
    is_known,
    tested_compiler,
)
from ..recipe.model import Recipe
from ..release.known import Release
from ..settings.model import Settings
from .supply import supply_problems
from .target import flag_problems
from .transport import builder_transport_problems

# For pip and conda. The build and its packaging have a TMPDIR of their own in tf_home, which the figures above count.
_LEAST_TMP = 200
_ELSEWHERE = "or name another host in tf_builder"


def builder_problems(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> list[Problem]:
    found = compiler_at(compiler["path"], facts) if facts else None
    assembler = found["assembler"] if found else None
    if release.is_nameless:  # the rest waits for the checkout
        problems = list(host_compiler_problems(recipe.cuda, compiler["kind"], compiler["version"]))
    else:
        problems = compiler_problems(recipe, release, compiler, assembler)
    if problems and "target" in compiler:
        problems = [replace(problem, remedy="Name an Arm host in tf_builder.") for problem in problems]
    elif problems and (remedy := _way_to_a_compiler(recipe, release, facts)):
        problems = [replace(problem, remedy=remedy) for problem in problems]
    elif not problems:
        problems += _untested_compiler(recipe, release, compiler, facts)
    problems += supply_problems(recipe, release, compiler, facts, settings)
    problems += builder_transport_problems(settings)
    problems += slurm_problems(facts, settings)
    if facts:
        problems += resource_problems(recipe, release, facts, settings)
        # A build runs code that it has just compiled.
        if "target" not in compiler and (cpu := own_cpu(facts) or recipe.cpu):
            problems += flag_problems(recipe.settings, cpu, "builder")
    return problems


def serves(builder: Facts, compiler: CompilerNeed, target: Facts) -> str | None:
    """Return why the target could not load what this builder links, or None if it can.

    The compiler makes no difference: provisioning has one whose libstdc++ is newer than the builder's link it
    statically. A distribution's cross compiler has the same glibc and libstdc++ as the distribution.
    """
    ours, theirs = (canonical_architecture(facts["architecture"]) for facts in (builder, target))
    if compiler.get("target", ours) != theirs:
        return f"It is {ours}, and {target['hostname']} is {theirs}."
    for name, needed, offered in (
        ("glibc ", builder["libc"], target["libc"]),
        ("libstdc++ GLIBCXX_", builder["libstdcxx"], target["libstdcxx"]),
    ):
        if needed and offered and numbers(needed) > numbers(offered):
            return f"Its wheels may need {name}{needed}, and {target['hostname']} has only {offered}."
    return None


def _way_to_a_compiler(recipe: Recipe, release: Release, facts: Facts | None) -> str | None:
    """Say how to get a compiler that works, if there is any."""
    if best := best_compiler(recipe, release, facts):
        return f"Set tf_compiler to auto, which takes {NAMES[best['kind']]} {numbers(best['version'])[0]}."
    if best := best_compiler(recipe, release, None):
        name = f"{NAMES[best['kind']]} {numbers(best['version'])[0]}"
        return f"Set tf_compiler to auto, and put micromamba, mamba or conda on this host to fetch {name} with."
    return None


def _untested_compiler(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None
) -> Iterator[Problem]:
    if not recipe.settings.compiler or release.is_nameless or is_known(recipe, release, compiler):
        return
    kind, version = tested_compiler(recipe, release)
    yield Problem(
        "warning",
        "untested-configuration",
        f"No build of TensorFlow {release.label} with {NAMES[compiler['kind']]} {compiler['version']} is known. "
        f"It is tested with {NAMES[kind]} {version}.",
        f"If the build fails: {_way_to_a_compiler(recipe, release, facts)}",
    )


class Room(NamedTuple):
    """These sizes are in MB. With less than the least a build fails, and with less than enough it may."""

    least_memory: int  # one compiler beside Bazel
    enough_memory: int
    least_disk: int
    enough_disk: int


_LITE = Room(1500, 1500, 1536, 1536)
_FULL = Room(3000, 7500, 8 * 1024, 25 * 1024)
_FULL_WITH_CUDA = Room(3000, 7500, 12 * 1024, 40 * 1024)
_FULL_FROM_2_14 = Room(4200, 7500, 10 * 1024, 30 * 1024)  # docs/planning.md derives these from a build of 2.14.1


def resource_problems(recipe: Recipe, release: Release, facts: Facts, settings: Settings) -> Iterator[Problem]:
    wanted = _FULL_WITH_CUDA if recipe.cuda else _FULL
    if recipe.settings.package == "tflite_runtime":
        wanted = _LITE
    elif release.within("2.14-"):
        wanted = Room(*map(max, wanted, _FULL_FROM_2_14))
    yield from _memory(wanted, recipe, facts, settings)
    yield from _disk(wanted, facts, settings)


def _memory(wanted: Room, recipe: Recipe, facts: Facts, settings: Settings) -> Iterator[Problem]:
    # What is in use now will have changed by the time of the largest file, hours later; the total will not.
    memory = min(facts["memory_mb"], settings.max_memory or facts["memory_mb"])
    capped = memory < facts["memory_mb"]
    has = f"{'tf_max_memory allows' if capped else 'This user may use'} {_size(memory)} of memory here"
    more = "Raise tf_max_memory" if capped else "Add memory, or add swap and put out-of-memory in tf_skip_checks"
    if memory < wanted.least_memory and not settings.remote_executor:
        message = f"{has}, and even one job needs {_size(wanted.least_memory)}."
        yield Problem("error", "out-of-memory", message, f"{more}; {_ELSEWHERE}.")
    elif memory < wanted.enough_memory and not recipe.settings.monolithic:
        message = f"{has}. The build runs few jobs, and its largest files may still not fit."
        yield Problem("warning", "out-of-memory", message, f"Set tf_monolithic, which needs less; {_ELSEWHERE}.")


def _disk(wanted: Room, facts: Facts, settings: Settings) -> Iterator[Problem]:
    if unfit := unfit_for_bazel(facts["build_home"]):
        yield Problem.of(unfit)
    room = facts["disk_mb"] - settings.min_free_disk
    if room < wanted.enough_disk:
        fails = room < wanted.least_disk
        needs = f"needs at least {_size(wanted.least_disk)}" if fails else f"may need {_size(wanted.enough_disk)}"
        yield Problem(
            "error" if fails else "warning",
            "disk-full",
            f"{facts['build_home']} has {_size(facts['disk_mb'])} free. The build {needs}, "
            f"beyond the {_size(settings.min_free_disk)} of tf_min_free_disk.",
            f"Set tf_home to a folder on a larger local disk, or run `tffleet clean --older-than 0`; {_ELSEWHERE}.",
        )
    if facts["tmp_mb"] < _LEAST_TMP:
        yield Problem(
            "error",
            "disk-full",
            f"TMPDIR has {_size(facts['tmp_mb'])} free, and provisioning needs {_size(_LEAST_TMP)}.",
            f"Free space there, {_ELSEWHERE}.",
        )


def _size(megabytes: int) -> str:
    return f"{megabytes} MB" if megabytes < 1024 else f"{megabytes / 1024:.1f} GB"


def slurm_problems(facts: Facts | None, settings: Settings) -> Iterator[Problem]:
    if not settings.slurm:
        return
    if reserved := reserved_in(settings.slurm):
        message = (
            f"tf_slurm has {', '.join(reserved)}, and a build must be one job on this cluster that tffleet follows."
        )
        yield Problem("error", "bad-setting", message, "Take that out of tf_slurm.")
    if settings.build_hours:
        message = "tf_slurm and tf_build_hours are both set, and a paused job would hold its cores for nothing."
        yield Problem("error", "bad-setting", message, "Unset tf_build_hours here, or put --begin=19:00 in tf_slurm.")
    if facts and not facts["sbatch"]:
        remedy = "Put Slurm's commands on the PATH of SSH sessions there, or unset tf_slurm for this host."
        yield Problem("error", "missing-tool", "tf_slurm is set, and this host has no sbatch.", remedy)
