"""What would stop a recipe, whoever builds it, or stop its wheel on this host."""

from collections.abc import Iterator

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ..cpu.features import Cpu
from ..cpu.target import target_cpu
from ..problems import Problem
from ..recipe.model import Recipe
from ..release.model import Release
from .cuda import cuda_problems
from .flags import flag_problems
from .python import python_problems
from .supply import run_time_problems

_32_BIT = ("armv6l", "armv7l", "i386", "i586", "i686")
_WITH_CPU_FLAGS = ("x86_64", "aarch64")


def target_problems(recipe: Recipe, release: Release, facts: Facts | None) -> list[Problem]:
    problems = [*_platform(recipe, facts), *python_problems(recipe, release, facts)]
    if facts and recipe.settings.install != "none":
        problems += run_time_problems(recipe, release, facts)
    if cpu := real_cpu(recipe, facts):
        problems += flag_problems(recipe.settings, cpu, "host")
    if recipe.cuda:
        problems += cuda_problems(recipe, recipe.cuda, release, facts)
    return problems


def real_cpu(recipe: Recipe, facts: Facts | None) -> Cpu | None:
    """The host's own CPU, which may have more than tf_cpu declares."""
    try:
        return target_cpu(None, facts) or recipe.cpu
    except FleetError:
        return recipe.cpu


def _platform(recipe: Recipe, facts: Facts | None) -> Iterator[Problem]:
    architecture = recipe.cpu.architecture if recipe.cpu else None
    adopt = "Set tf_wheel to a wheel that was built elsewhere"
    if architecture in _32_BIT:
        message = f"Bazel has no release for 32-bit systems like {architecture}, and tffleet cross-compiles for none."
        yield Problem("error", "wheel-not-supported", message, f"{adopt}, or install a 64-bit system.")
    elif architecture and architecture not in _WITH_CPU_FLAGS:
        message = f"TensorFlow is not tested on {architecture}, and the wheel gets the compiler's default CPU flags."
        yield Problem("warning", "untested-configuration", message, "Give this CPU's flags in tf_copts.")
    if facts and not facts["libc"]:
        message = "This host's C library is not glibc, which TensorFlow and the releases of Bazel need."
        yield Problem("error", "libc-too-old", message, f"{adopt}, or use a system with glibc.")
