"""What would stop a recipe on one builder. An error rules that builder out."""

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.versions import numbers
from ..cpu.cpuinfo import canonical_architecture
from ..problems import Problem
from ..recipe.compiler import best_compiler, compiler_at, is_known
from ..recipe.fit import NAMES, against_cuda, compiler_problems, tested_compiler
from ..recipe.model import Recipe
from ..release.model import Release
from ..settings.model import Settings
from .flags import flag_problems
from .resources import resource_problems
from .slurm import slurm_problems
from .supply import supply_problems
from .target import real_cpu
from .transport import builder_transport_problems


def builder_problems(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> list[Problem]:
    found = compiler_at(compiler["path"], facts) if facts else None
    assembler = found["assembler"] if found else None
    if release.is_nameless:  # the rest waits for the checkout
        problems = list(against_cuda(recipe, compiler["kind"], compiler["version"]))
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
        problems += resource_problems(recipe, facts, settings)
        # A build runs code that it has just compiled.
        if "target" not in compiler and (cpu := real_cpu(recipe, facts)):
            problems += flag_problems(recipe.settings, cpu, "builder")
    return problems


def serves(builder: Facts, compiler: CompilerNeed, target: Facts) -> str | None:
    """Why the target could not load what this builder links, or None if it can.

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
