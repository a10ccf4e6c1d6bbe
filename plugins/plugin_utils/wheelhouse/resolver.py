"""Resolves a wheel's dependencies with a host's pip, and keeps their versions where nothing calls for others."""

import contextlib
import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ansible.errors import AnsibleConnectionFailure
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Stamp, WheelFile
from ...module_utils.wheels.result import Metadata
from ..internals.action import FleetAction
from ..internals.link import Link
from ..recipe.target import Target

Machine = dict[str, str]  # what a requirement's marker can ask about


@dataclass(frozen=True)
class Resolver:
    """The controller reaches the host whose pip finds a wheel's dependencies through these calls."""

    ask: Callable[[dict[str, Any]], dict[str, Any]]  # the module `adopt`
    fetch: Callable[[str, Path], None]  # a path in the folder that it has filled
    send: Callable[[Mapping[str, Path]], str]  # files by their names; returns the folder that has them
    libc: str | None
    stamp: Stamp  # who asks it, and when


@contextlib.contextmanager
def resolver_on(action: FleetAction, facts: Facts, target: Target, stamp: Stamp) -> Iterator[Resolver]:
    """Give the action's host a scratch folder for as long as it is asked."""
    folder = os.path.join(facts["home"], f".adopting-{uuid.uuid4().hex}")
    place = {"home": facts["home"], "python": target.python, "folder": folder}
    try:
        yield Resolver(
            lambda question: action.call("adopt", place | question, target.settings.network_env),
            lambda path, destination: Link(action, 0).fetch(os.path.join(folder, path), destination),
            action.send,
            facts["libc"],
            stamp,
        )
    finally:
        with contextlib.suppress(AnsibleConnectionFailure):
            action.execute("ansible.legacy.file", {"path": folder, "state": "absent"})


class Package(NamedTuple):
    file: WheelFile
    metadata: Metadata


Packages = dict[str, Package]  # by canonical name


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

    pip cannot be told to prefer the versions that a wheel has. So it resolves freely, and only those of its choices are
    taken that the requirements call for. `roots` are the requirements of the wheel and the extra packages. What nothing
    needs any more is dropped.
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
