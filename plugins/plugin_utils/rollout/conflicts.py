"""Which of users' packages a build breaks, as far as the probe's facts tell."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion

from ...module_utils.install.offer import breakage_text
from ...module_utils.install.resident.compatibility import unmet
from ...module_utils.install.resident.distributions import canonical, family_of, is_always_exact
from ...module_utils.records.install import Build
from ...module_utils.records.manifest import Manifest, content_of
from ...module_utils.records.users import Package, Users, Venv
from ..wheelhouse.resolver import Machine as Machine
from ..wheelhouse.resolver import markers_of as markers_of


class Conflict(NamedTuple):
    venv: str | None  # None for a package in the environment itself
    package: str
    dependency: str | None  # None for a package that fails to import, or where a venv has judged for itself
    reason: str  # in pip's words, where pip has any

    def __str__(self) -> str:
        return f"In {self.venv}, {self.reason}" if self.venv else self.reason


class Contents(NamedTuple):
    """Of a build."""

    install: str  # the name of its folder
    versions: Mapping[str, str]


def wanted_contents(manifest: Manifest) -> Contents:
    names = (file["name"].split("-") for file in [manifest["wheel"], *manifest["dependencies"]])
    return Contents(f"{manifest['id']}-{content_of(manifest)}", {canonical(name[0]): name[1] for name in names})


def installed_contents(users: Users, build: Build | None) -> Contents:
    """Empty for a stock package."""
    name = os.path.basename(build["folder"]) if build and build["id"] else ""
    return Contents(name, users["installs"].get(name, {}))


def packages_of(users: Users) -> list[tuple[str | None, list[Package]]]:
    """The environment's own, and then those of each venv."""
    return [(None, users["added"]), *((venv["path"], venv["packages"]) for venv in users["venvs"])]


def overriding(venv: str | None, packages: Iterable[Package]) -> set[str]:
    """Return the packages that are imported even if the build has them too. The environment's own never are."""
    return {package["name"] for package in packages if venv and not is_always_exact(package["name"])}


def conflicts_with(build: Contents, users: Users, machine: Machine) -> list[Conflict]:
    if not build.versions:  # of a stock package, only what venvs have found for themselves is known
        judged = (venv for venv in users["venvs"] if venv.get("judged") == build.install)
        return [conflict for venv in judged for conflict in _holding_back(venv, build, users, machine)]
    found = _unmet_in(None, users["added"], build, users, machine)
    lasting = {(package["name"], package["version"]) for package in users["added"]}
    lasting = {item for item in lasting if not any(item[0] == conflict.package for conflict in found)}
    broken = (item for item in users["broken"].get(build.install, []) if (item["name"], item["version"]) in lasting)
    found += [Conflict(None, item["name"], None, breakage_text(item)) for item in broken]
    return found + [conflict for venv in users["venvs"] for conflict in _holding_back(venv, build, users, machine)]


def _holding_back(venv: Venv, build: Contents, users: Users, machine: Machine) -> list[Conflict]:
    """A venv that has started since the switch has judged for itself. Otherwise its requirements foretell that."""
    if venv.get("judged") == build.install:
        return [Conflict(venv["path"], item["name"], None, item["reason"]) for item in venv["broken"]]
    had = Contents("", users["installs"].get(venv.get("build", ""), {}))
    after, before = (_unmet_in(venv["path"], venv["packages"], each, users, machine) for each in (build, had))
    known = {conflict[:3] for conflict in before} if had.versions else set()
    return [conflict for conflict in after if conflict[:3] not in known]


def _unmet_in(
    venv: str | None, packages: list[Package], build: Contents, users: Users, machine: Machine
) -> list[Conflict]:
    own = overriding(venv, packages)
    versions = {other: version for name, version in build.versions.items() for other in family_of(name) or [name]}
    supplied = {*users["supplied"], *(name for install in users["installs"].values() for name in install)}
    lost = supplied - {*versions, *(package["name"] for package in [*users["added"], *packages])}
    versions = {name: version for name, version in versions.items() if name not in own}
    return [
        Conflict(venv, package["name"], *found)
        for package in packages
        if package["name"] not in versions
        for found in unmet(package, applying(package["requires"], machine), versions, lost.__contains__)
    ]


def new_among(after: Iterable[Conflict], before: Iterable[Conflict]) -> list[Conflict]:
    old = {(conflict.venv, conflict.package) for conflict in before}
    return [conflict for conflict in after if (conflict.venv, conflict.package) not in old]


def applying(requirements: Iterable[str], machine: Machine) -> Iterator[Requirement]:
    for text in requirements:
        # pip passes over such metadata too
        with contextlib.suppress(InvalidRequirement, InvalidVersion, UndefinedComparison, UndefinedEnvironmentName):
            needed = Requirement(text)
            if not needed.marker or needed.marker.evaluate(machine):
                yield needed
