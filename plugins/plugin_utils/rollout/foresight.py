"""Conflicts with a build that is not in the wheelhouse yet: those that no choice of its dependencies could avoid."""

import contextlib
import os
from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from ...module_utils.errors import FleetError
from ...module_utils.install.resident.distributions import canonical, family_of
from ...module_utils.records.users import Users
from ...module_utils.wheels.result import read_metadata
from ..recipe.target import Target
from ..release.requirements import constraints_for
from ..wheelhouse.requests import is_wheel_file
from ..wheelhouse.store import Wheelhouse
from .conflicts import Conflict, Machine, applying, overriding, packages_of


def conflicts_ahead(target: Target, users: Users, machine: Machine) -> list[Conflict]:
    bounds: dict[str, SpecifierSet] = {}
    for brought in applying(_brought(target), machine):
        bounds[_name(brought)] = bounds.get(_name(brought), SpecifierSet()) & brought.specifier
    known = {*bounds, *users["supplied"]}
    for limit in applying(target.settings.constraints, machine):
        if _name(limit) in known:  # a constraint alone brings nothing
            bounds[_name(limit)] = bounds.get(_name(limit), SpecifierSet()) & limit.specifier
    found = []
    for venv, packages in packages_of(users):
        built = set(bounds) - overriding(venv, packages)
        for package in (package for package in packages if package["name"] not in built):
            for needed in applying(package["requires"], machine):
                name = _name(needed)
                if name in built and not _can_be_met(bounds[name] & needed.specifier):
                    reason = (
                        f"{package['name']} {package['version']} has requirement {name}{needed.specifier},"
                        f" but the build will have {name}{bounds[name]}."
                    )
                    found.append(Conflict(venv, package["name"], name, reason))
    return found


def _name(requirement: Requirement) -> str:
    name = canonical(requirement.name)
    return (family_of(name) or [name])[0]


def _brought(target: Target) -> Iterator[str]:
    settings, path = target.settings, None
    yield from settings.extras
    if settings.wheel and is_wheel_file(settings.wheel):
        path = settings.wheel
    elif settings.wheel:
        yield settings.wheel
    elif target.build and (built := Wheelhouse(settings.wheelhouse).manifest(target.build)):
        path = os.path.join(Wheelhouse(settings.wheelhouse).folder(target.build), built["wheel"]["name"])
    else:
        with contextlib.suppress(InvalidVersion):  # a branch or a commit
            yield f"{settings.package}=={Version(settings.version or '')}"
    if path:
        with contextlib.suppress(FleetError, OSError):  # the plan reports a wheel that cannot be read
            wheel = read_metadata(path)
            yield from (f"{wheel.package}=={wheel.version}", *wheel.requirements)
            yield from constraints_for(wheel.package, wheel.version, target.python["version"])


def _can_be_met(specifiers: SpecifierSet) -> bool:
    """If any version will do, then one will that is at or just above a bound."""
    candidates = ["0"]
    for specifier in specifiers:
        with contextlib.suppress(InvalidVersion):
            version = Version(specifier.version.removesuffix(".*"))
            *head, last = version.release
            above = ((*version.release, 0, 0, 0, 1), (*head, last + 1))
            candidates += [str(version), *(".".join(map(str, release)) for release in above)]
    return any(specifiers.contains(candidate, prereleases=True) for candidate in candidates)
