"""Lists the Python packages that a release needs to build and to run, and the bounds that tf_constraints adds."""

from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ...module_utils.records.manifest import Manifest
from ..cpu.features import Cpu
from ..versions import within
from . import table
from .known import Release
from .table import BOUNDS, Bound

_TENSORFLOW = {"tensorflow", "tensorflow-cpu", "tensorflow-gpu", "tensorflow-aarch64", "tf-nightly", "tf-nightly-cpu"}

COMPILED_AGAINST = "numpy"


def build_requirements(
    release: Release, package: str, python: str | None, cpu: Cpu | None = None
) -> tuple[list[str], list[str]]:
    """Return the packages that a build needs, and those of them to install without their dependencies."""
    lite = package == "tflite_runtime"
    requirements = ["setuptools", "wheel<0.40" if release.within(table.OLD_WHEEL) and not lite else "wheel"]
    if lite or not release.hermetic_python:
        # The same bound as at run time: what is compiled against one NumPy does not load under an older one.
        bounds = bounds_for(package, str(release.version), python, cpu)
        requirements.append(next((bound.requirement for bound in bounds if bound.name == "numpy"), "numpy"))
    if lite:
        return requirements, []
    rows = [row for row in table.BUILD_PACKAGES if release.within(row.releases) and within(python or "3", row.pythons)]
    return [*requirements, *(row.text for row in rows if not row.bare)], [row.text for row in rows if row.bare]


def bounds_for(package: str, version: str, python_version: str | None, cpu: Cpu | None = None) -> list[Bound]:
    name = canonicalize_name(package)
    chosen: dict[str, Bound] = {}
    for bound in BOUNDS:
        concerned = name in _TENSORFLOW or (name == "tflite-runtime" and bound.name == "numpy")
        if concerned and within(version, bound.releases) and _binds(bound, python_version, cpu):
            chosen.setdefault(bound.name, bound)
    return list(chosen.values())


def _binds(bound: Bound, python_version: str | None, cpu: Cpu | None) -> bool:
    return (not bound.needs or _lacks(cpu, bound.needs)) and within(python_version or "0", bound.pythons)


def _lacks(cpu: Cpu | None, features: str) -> bool:
    return cpu is not None and cpu.architecture == "x86_64" and not cpu.features.issuperset(features.split())


def is_bounded(cpu: Cpu | None) -> bool:
    """Return whether some package has wheels that this CPU cannot run."""
    return any(_lacks(cpu, bound.needs) for bound in BOUNDS if bound.needs)


def cpu_constraints(release: Release, python_version: str | None, cpu: Cpu | None) -> list[str]:
    """Return the bounds that an old CPU adds to those of the release."""
    bounds = bounds_for("tensorflow", str(release.version), python_version, cpu)
    return [bound.requirement for bound in bounds if bound.needs]


def constraints_for(package: str, version: str, python_version: str | None) -> list[str]:
    """Return the run-time bounds for a wheel, built or adopted."""
    return [bound.requirement for bound in bounds_for(package, str(version), python_version)]


def package_of(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def shaping(constraints: Iterable[str]) -> list[str]:
    return [text for text in constraints if package_of(text) == COMPILED_AGAINST]


def constraints_of(manifest: Manifest) -> list[str]:
    """Return the constraints within which a result's dependencies were resolved."""
    recipe, built = manifest["recipe"], manifest.get("built")
    if built:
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
