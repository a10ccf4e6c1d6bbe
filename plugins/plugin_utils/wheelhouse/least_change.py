"""Moves some of a result's dependencies to other versions, and no others unless it must.

pip cannot be told to prefer the versions that a result has. So it resolves freely, and only those of its choices are
taken that the requirements call for.
"""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...module_utils.records.manifest import WheelFile
from ...module_utils.wheels.result import Metadata


class Package(NamedTuple):
    file: WheelFile
    metadata: Metadata


Packages = dict[str, Package]  # by canonical name
Machine = dict[str, str]  # what a requirement's marker can ask about


def markers_of(python: str | None, architecture: str) -> Machine:
    machine = {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": architecture, "extra": ""}
    if python:
        machine |= {"python_version": python, "python_full_version": f"{python}.99"}  # the probe has no more
    return machine


def by_name(packages: Iterable[Package]) -> Packages:
    return {canonicalize_name(package.metadata.package): package for package in packages}


def least_change(
    old: Packages, new: Packages, moving: Collection[str], roots: Sequence[str], bounds: Sequence[str], machine: Machine
) -> Packages | None:
    """Return `old` with `moving` taken from `new`, or None if no mixture of the two meets all requirements.

    `roots` are the requirements of the wheel and the extra packages. What nothing needs any more is dropped.
    """
    roots = [*roots, *sorted(old.keys() - {name for _, name, _ in _needs(roots, old, machine)})]
    limits = [(None, canonicalize_name(item.name), item) for item in _applying(bounds, "", machine)]
    moved = set(moving) & new.keys()
    while True:
        offered = new | {name: package for name, package in old.items() if name not in moved}
        needs = list(_needs(roots, offered, machine))
        chosen = {name: offered[name] for _, name, _ in needs}
        unmet = [
            (name, requirer)
            for requirer, name, requirement in (*needs, *limits)
            if name in chosen and not requirement.specifier.contains(chosen[name].metadata.version, prereleases=True)
        ]
        if not unmet:
            return chosen
        movable = [name for name in unmet[0] if name and name in new and chosen[name].file != new[name].file]
        if not movable:
            return None
        moved.add(movable[0])


def _needs(roots: Sequence[str], packages: Packages, machine: Machine) -> Iterator[tuple[str | None, str, Requirement]]:
    """Yield each requirement that the roots lead to, after the names of who states it and of what it asks for."""
    waiting: list[tuple[str | None, Requirement]] = [(None, item) for item in _applying(roots, "", machine)]
    seen = set()
    while waiting:
        requirer, requirement = waiting.pop()
        name = canonicalize_name(requirement.name)
        if name in packages:
            yield requirer, name, requirement
            for extra in sorted({"", *requirement.extras}):
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    waiting += [
                        (name, item) for item in _applying(packages[name].metadata.requirements, extra, machine)
                    ]


def _applying(requirements: Iterable[str], extra: str, machine: Machine) -> Iterator[Requirement]:
    for text in requirements:
        with contextlib.suppress(InvalidRequirement):  # old wheels have some that only an old pip reads
            requirement = Requirement(text)
            if not requirement.marker or requirement.marker.evaluate({**machine, "extra": extra}):
                yield requirement
