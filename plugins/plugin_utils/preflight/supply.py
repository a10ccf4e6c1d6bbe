"""Finds what a host lacks and provisioning cannot supply."""

from collections.abc import Iterator

from ...module_utils.errors import FleetError
from ...module_utils.provision.bazel import release_files
from ...module_utils.provision.packages import DISPENSABLE, packages_for
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed, PythonNeed
from ...module_utils.source.debian import pins
from ...module_utils.versions import numbers
from ..cuda.supply import cuda_to_build_problems, cuda_to_run_problems
from ..instructions.compose import instructions_for
from ..instructions.context import Tools
from ..problems import Problem
from ..recipe.compiler import NAMES, ON_CONDA_FORGE, default_to_come
from ..recipe.distributions import packaged
from ..recipe.model import Recipe
from ..recipe.python import python_on_builder
from ..release.known import Release
from ..settings.model import Settings

_GET_CONDA = "put micromamba, mamba or conda on this host"


def supply_problems(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> Iterator[Problem]:
    """Yield what a builder lacks and cannot be given."""
    yield from _bazel(recipe, release, compiler, facts, settings)
    if facts:
        yield from _python(python_on_builder(recipe.python, facts), facts)
        yield from _compiler(compiler, facts, named=bool(recipe.settings.compiler))
        yield from _packages(recipe, facts)
        if recipe.settings.source == "debian":
            yield from _debian_source(facts)
        yield from cuda_to_build_problems(recipe.cuda, recipe.settings, release, facts, settings)


def run_time_problems(recipe: Recipe, release: Release, facts: Facts) -> Iterator[Problem]:
    """Yield what a host that gets the wheel lacks and cannot be given."""
    yield from _python(recipe.python, facts)
    yield from cuda_to_run_problems(recipe.cuda, recipe.settings, release, facts)


def _lacking(message: str, remedy: str, facts: Facts, try_system: bool) -> Problem:
    """Report a missing tool. It is only a warning if the distribution may have it, which the facts do not show."""
    if try_system and facts["os"]["family"]:
        return Problem(
            "warning", "missing-tool", f"{message} As a builder it gets that if its repositories have it.", remedy
        )
    return Problem("error", "missing-tool", message, remedy)


def _python(need: PythonNeed, facts: Facts) -> Iterator[Problem]:
    if need["version"] and not need["path"] and not facts["conda"]:
        message = f"This host has no Python {need['version']} (a builder needs its headers too), and no conda client."
        remedy, offered = f"Install that Python, change tf_python, or {_GET_CONDA}.", packaged("python", facts)
        yield _lacking(message, remedy, facts, offered is None or need["version"] in offered)


def _compiler(need: CompilerNeed, facts: Facts, named: bool) -> Iterator[Problem]:
    if need["path"] or need == default_to_come(facts):
        return
    lacks = f"This host has no {NAMES[need['kind']]} {need['version']} that compiles C++"
    major, offered = numbers(need["version"])[0], packaged(need["kind"], facts)
    if facts["conda"]:
        if major < ON_CONDA_FORGE[need["kind"]].start:
            message = f"{lacks}. conda-forge may have none as old, and then the nearest is tried."
            yield Problem("warning", "missing-tool", message, "Install that compiler, or name another in tf_compiler.")
    elif str(major) not in (offered or ()):
        # An admin who names a compiler may have added a repository for it.
        message, may_come = f"{lacks}, and no conda client.", named or offered is None
        remedy = f"Install that compiler, name another that works in tf_compiler, or {_GET_CONDA}."
        yield _lacking(message, remedy, facts, may_come)


def _packages(recipe: Recipe, facts: Facts) -> Iterator[Problem]:
    if facts["os"]["family"]:
        return
    kind = "debian" if recipe.settings.source == "debian" else "git"
    needed = packages_for(recipe.settings.package, kind, bool(recipe.patches))
    lacking = [name for name in needed if name in facts["missing_packages"] and name not in DISPENSABLE]
    if lacking:
        yield Problem(
            "error",
            "missing-tool",
            f"This host lacks {', '.join(lacking)}, and tffleet cannot install packages on {facts['os']['id']}.",
            "Install them by hand, or name another host in tf_builder.",
        )


def _debian_source(facts: Facts) -> Iterator[Problem]:
    remedy = "Name a host with Debian 12 or later in tf_builder, or choose another tf_source."
    if facts["os"]["family"] != "debian":
        message = f"`tf_source: debian` needs apt, and this host runs {facts['os']['id']}."
        yield Problem("error", "missing-tool", message, remedy)
    elif facts["libc"] and numbers(facts["libc"]) < numbers(pins.GLIBC):
        message = f"The libraries of `tf_source: debian` need glibc {pins.GLIBC}, and this host has {facts['libc']}."
        yield Problem("error", "libc-too-old", message, remedy)


def _bazel(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> Iterator[Problem]:
    if not recipe.cpu or recipe.cpu.architecture == "x86_64" or release.assumed or "target" in compiler:
        return
    version = instructions_for(recipe, release, Tools(recipe.python, compiler)).bazel
    if facts and any(bazel["version"] == version for bazel in facts["bazels"]):
        return
    try:
        release_files(version, recipe.cpu.architecture, mirrored=bool(settings.bazel_mirror))
    except FleetError as error:
        # Without facts, the builder may have compiled that Bazel itself.
        yield Problem("error" if facts else "warning", error.cause, error.message, error.remedy)
