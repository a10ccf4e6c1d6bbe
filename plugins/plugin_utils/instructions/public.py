"""Answers the public filters' questions, with no host and no plan."""

from collections.abc import Mapping
from typing import Any

from ...module_utils.errors import FleetError
from ..cpu.target import target_cpu
from ..cuda.choice import cuda_for
from ..problems import refuse
from ..recipe.model import Recipe
from ..recipe.python import python_for
from ..release.checkout import by_checkout_path, stated_bazel, stated_version, with_bazel
from ..release.known import known_release, release_for
from ..settings.parse import parse_settings
from ..versions import series_of
from .compose import Instructions, instructions_for

_NEWEST_BRANCHES = ("master", "main", "nightly")


def bazel_of_ref(value: object) -> str:
    ref = parse_settings({"tf_version": value}).version or ""
    if series_of(ref) is None and ref not in _NEWEST_BRANCHES:
        raise FleetError(
            "bad-setting",
            f"{ref!r} names no TensorFlow release, so only its checkout knows its Bazel.",
            "Give a version such as '2.8.0', or a mapping from the checkout's file names to their text.",
        )
    return known_release(ref).bazel


def bazel_of_files(values: Mapping[Any, Any]) -> str:
    texts = {str(name).removeprefix("./"): text for name, text in values.items() if isinstance(text, str)}
    files = by_checkout_path(texts)
    number = stated_version(files)
    if number is None and not any(stated_bazel(files)[:2]):
        raise FleetError(
            "bazel-version",
            "These files state neither a Bazel nor a TensorFlow version.",
            "Include .bazelversion, configure.py or WORKSPACE, each under its path in the checkout.",
        )
    return with_bazel(known_release(str(number or "")), files).bazel


def instructions_of_settings(values: Mapping[str, Any]) -> Instructions:
    settings = parse_settings(values)
    release = release_for(settings)
    python, cuda = python_for(settings.python[0], None), cuda_for(settings, release, None)
    recipe = Recipe(settings, target_cpu(settings.cpu, None), None, python, cuda)
    instructions = instructions_for(recipe, release)
    refuse(instructions.problems, settings.skip_checks)
    return instructions
