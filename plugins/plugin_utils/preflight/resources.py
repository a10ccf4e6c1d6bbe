"""Memory and disk on a builder."""

from collections.abc import Iterator
from typing import NamedTuple

from ...module_utils.probe.location import unfit_for_bazel
from ...module_utils.records.facts import Facts, build_home_of
from ..problems import Problem
from ..recipe.model import Recipe
from ..settings.model import Settings


class Room(NamedTuple):
    """In MB. With less than the least a build fails; with less than enough it may."""

    least_memory: int  # one compiler beside Bazel
    enough_memory: int
    least_disk: int
    enough_disk: int


_LITE = Room(1500, 1500, 1536, 1536)
_FULL = Room(3000, 7500, 8 * 1024, 25 * 1024)
_FULL_WITH_CUDA = Room(3000, 7500, 12 * 1024, 40 * 1024)
# For pip and conda. The build and its packaging have a TMPDIR of their own in tf_home, which the figures above count.
_LEAST_TMP = 200
_ELSEWHERE = "or name another host in tf_builder"


def resource_problems(recipe: Recipe, facts: Facts, settings: Settings) -> Iterator[Problem]:
    appetite = _LITE if recipe.settings.package == "tflite_runtime" else _FULL_WITH_CUDA if recipe.cuda else _FULL
    yield from _memory(appetite, recipe, facts, settings)
    yield from _disk(appetite, facts, settings)


def _memory(appetite: Room, recipe: Recipe, facts: Facts, settings: Settings) -> Iterator[Problem]:
    # What is in use now will have changed by the time of the largest file, hours later; the total will not.
    memory = min(facts["memory_mb"], settings.max_memory or facts["memory_mb"])
    capped = memory < facts["memory_mb"]
    has = f"{'tf_max_memory allows' if capped else 'This user may use'} {_size(memory)} of memory here"
    more = "Raise tf_max_memory" if capped else "Add memory, or add swap and put out-of-memory in tf_skip_checks"
    if memory < appetite.least_memory and not settings.remote_executor:
        message = f"{has}, and even one job needs {_size(appetite.least_memory)}."
        yield Problem("error", "out-of-memory", message, f"{more}; {_ELSEWHERE}.")
    elif memory < appetite.enough_memory and not recipe.settings.monolithic:
        message = f"{has}. The build runs few jobs, and its largest files may still not fit."
        yield Problem("warning", "out-of-memory", message, f"Set tf_monolithic, which needs less; {_ELSEWHERE}.")


def _disk(appetite: Room, facts: Facts, settings: Settings) -> Iterator[Problem]:
    if unfit := unfit_for_bazel(build_home_of(facts)):
        yield Problem.of(unfit)
    room = facts["disk_mb"] - settings.min_free_disk
    if room < appetite.enough_disk:
        fails = room < appetite.least_disk
        needs = f"needs at least {_size(appetite.least_disk)}" if fails else f"may need {_size(appetite.enough_disk)}"
        yield Problem(
            "error" if fails else "warning",
            "disk-full",
            f"{build_home_of(facts)} has {_size(facts['disk_mb'])} free. The build {needs}, "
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
