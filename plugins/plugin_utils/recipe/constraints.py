"""Which of tf_constraints shape a wheel. The others only bound what is installed beside it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...module_utils.records.manifest import Manifest
from ...module_utils.storage import digest_of

COMPILED_AGAINST = "numpy"


def package_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def shaping(constraints: Iterable[str]) -> list[str]:
    return [text for text in constraints if package_of(text) == COMPILED_AGAINST]


def compile_key(inputs: Mapping[str, Any]) -> str:
    """Return a value that is equal for recipes which compile the same wheel."""
    return digest_of({**inputs, "constraints": shaping(inputs.get("constraints", ()))})


def constraints_of(manifest: Manifest) -> list[str]:
    """Return the constraints within which a result's dependencies were resolved."""
    recipe, built = manifest["recipe"], manifest.get("built")
    if built and "constraints" in built:
        return built["constraints"]
    return list(next(iter(recipe.get("requests", ())), recipe).get("constraints", ()))


def bounded(requirements: Sequence[str], constraints: Iterable[str]) -> list[str]:
    """Return a build's own requirements within the constraints.

    NumPy takes every bound. A tool such as setuptools takes only upper ones: a lower one is meant for the users' copy.
    """
    limits = [limit for limit in map(Requirement, constraints) if not limit.marker]
    narrowed = []
    for text in requirements:
        requirement, name = Requirement(text), package_of(text)
        specifiers = (item for limit in limits if canonicalize_name(limit.name) == name for item in limit.specifier)
        added = ",".join(str(item) for item in specifiers if name == COMPILED_AGAINST or item.operator in ("<", "<="))
        requirement.specifier &= added
        narrowed.append(str(requirement) if added else text)
    return narrowed
