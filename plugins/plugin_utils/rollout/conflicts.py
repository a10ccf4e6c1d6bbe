"""Finds the users' packages that a wheel would break, and stops a switch for them under tf_stop_on_conflicts."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import InvalidVersion, Version

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Generation, InstallState
from ...module_utils.records.manifest import Manifest, name_for
from ...module_utils.records.users import Package, Users, Venv
from ...module_utils.users.embedded.compatibility import unmet
from ...module_utils.users.embedded.distributions import canonical, family_of, is_always_exact
from ...module_utils.users.trial import breakage_text
from ...module_utils.wheels.result import read_metadata
from ..problems import HostOutcome
from ..recipe.target import Target
from ..release.requirements import constraints_for
from ..wheelhouse.requests import is_wheel_file
from ..wheelhouse.resolver import Machine as Markers
from ..wheelhouse.resolver import markers_of
from ..wheelhouse.store import Wheelhouse
from .action import EnvironmentAction, environment_arguments


class Conflict(NamedTuple):
    venv: str | None  # None for a package in the environment itself
    package: str
    dependency: str | None  # None for a package that fails to import, or where a venv has judged for itself
    reason: str  # in pip's words, where pip has any

    def __str__(self) -> str:
        return f"In {self.venv}, {self.reason}" if self.venv else self.reason


class Contents(NamedTuple):
    """Lists the packages of a generation."""

    install: str  # the name of its folder
    versions: Mapping[str, str]


def wanted_contents(manifest: Manifest) -> Contents:
    names = (file["name"].split("-") for file in [manifest["wheel"], *manifest["dependencies"]])
    return Contents(name_for(manifest), {canonical(name[0]): name[1] for name in names})


def installed_contents(users: Users, contents: Generation | None) -> Contents:
    """Return the packages of a generation on the host. Those of a stock package are not known."""
    name = os.path.basename(contents["folder"]) if contents and contents["id"] else ""
    return Contents(name, users["installs"].get(name, {}))


def packages_of(users: Users) -> list[tuple[str | None, list[Package]]]:
    """Return the packages that users added to the environment, and then those of each venv."""
    return [(None, users["added"]), *((venv["path"], venv["packages"]) for venv in users["venvs"])]


def overriding(venv: str | None, packages: Iterable[Package]) -> set[str]:
    """Return the packages that are imported even if the wheel has them too. The environment's own never are."""
    return {package["name"] for package in packages if venv and not is_always_exact(package["name"])}


def conflicts_with(contents: Contents, users: Users, machine: Markers) -> list[Conflict]:
    if not contents.versions:  # of a stock package, only what venvs have found for themselves is known
        judged = (venv for venv in users["venvs"] if venv.get("judged") == contents.install)
        return [conflict for venv in judged for conflict in _holding_back(venv, contents, users, machine)]
    found = _unmet_in(None, users["added"], contents, users, machine)
    lasting = {(package["name"], package["version"]) for package in users["added"]}
    lasting = {item for item in lasting if not any(item[0] == conflict.package for conflict in found)}
    broken = (item for item in users["broken"].get(contents.install, []) if (item["name"], item["version"]) in lasting)
    found += [Conflict(None, item["name"], None, breakage_text(item)) for item in broken]
    return found + [conflict for venv in users["venvs"] for conflict in _holding_back(venv, contents, users, machine)]


def _holding_back(venv: Venv, contents: Contents, users: Users, machine: Markers) -> list[Conflict]:
    """Return what keeps a venv off a generation. One that has started since the switch has judged that for itself."""
    if venv.get("judged") == contents.install:
        return [Conflict(venv["path"], item["name"], None, item["reason"]) for item in venv["broken"]]
    had = Contents("", users["installs"].get(venv.get("build", ""), {}))
    after, before = (_unmet_in(venv["path"], venv["packages"], each, users, machine) for each in (contents, had))
    known = {conflict[:3] for conflict in before} if had.versions else set()
    return [conflict for conflict in after if conflict[:3] not in known]


def _unmet_in(
    venv: str | None, packages: list[Package], contents: Contents, users: Users, machine: Markers
) -> list[Conflict]:
    own = overriding(venv, packages)
    versions = {other: version for name, version in contents.versions.items() for other in family_of(name) or [name]}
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


def applying(requirements: Iterable[str], machine: Markers) -> Iterator[Requirement]:
    for text in requirements:
        # pip passes over such metadata too
        with contextlib.suppress(InvalidRequirement, InvalidVersion, UndefinedComparison, UndefinedEnvironmentName):
            needed = Requirement(text)
            if not needed.marker or needed.marker.evaluate(machine):
                yield needed


def conflicts_ahead(target: Target, users: Users, machine: Markers) -> list[Conflict]:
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
                        f" but the wheel will have {name}{bounds[name]}."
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
    """Tell whether any version fits. If one does, then so does one that is at or just above a bound."""
    candidates = ["0"]
    for specifier in specifiers:
        with contextlib.suppress(InvalidVersion):
            version = Version(specifier.version.removesuffix(".*"))
            *head, last = version.release
            above = ((*version.release, 0, 0, 0, 1), (*head, last + 1))
            candidates += [str(version), *(".".join(map(str, release)) for release in above)]
    return any(specifiers.contains(candidate, prereleases=True) for candidate in candidates)


def stopped_by_conflicts(
    action: EnvironmentAction, target: Target, facts: Facts, manifest: Manifest
) -> HostOutcome | None:
    installed = facts["installs"].get(target.name)
    if not (target.settings.stop_on_conflicts and target.settings.switch and installed and installed["interpreter"]):
        return None
    free = HostOutcome(target.host, target.name, target.id, InstallState.FAILED)

    def judged() -> HostOutcome:
        users = installed["users"]
        if not action.check_mode:  # a wheel may have taken hours since the probe
            environment = environment_arguments(target.name, installed)
            users = action.step("conflicts", home=facts["home"], environment=environment)["users"]
        if not users:
            return free
        both = (wanted_contents(manifest), installed_contents(users, installed["live"]))
        machine = markers_of(installed["python"], facts["architecture"])
        after, before = (conflicts_with(contents, {**users, "venvs": []}, machine) for contents in both)
        # What failed to import may have been mended since, so the host tries that again.
        new = [conflict for conflict in new_among(after, before) if conflict.dependency or action.check_mode]
        return stopped(free, map(str, new), action.check_mode) if new else free

    outcome = action.attempt(free, judged)
    return None if outcome is free else outcome


def stopped(row: HostOutcome, conflicts: Iterable[str], check_mode: bool = False) -> HostOutcome:
    texts = list(conflicts)
    return replace(
        row,
        state=InstallState.WOULD_STOP if check_mode else InstallState.STOPPED,
        cause="python-dependency",
        # The message reaches the wheelhouse's pages, so only the conflicts name the packages.
        message="The live install stays, as this wheel would break packages that were added to the environment.",
        remedy="`tffleet rollout --check` names them. Upgrade or remove them, bound the wheel's with tf_constraints, "
        "or switch all the same with `-e tf_stop_on_conflicts=false`.",
        details=row.details | {"conflicts": texts},
    )
