"""Reads all that the planner may know from the inventory and the controller's disk, so that planning does no I/O."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

from ...module_utils.environment.generations import id_in
from ...module_utils.errors import FleetError
from ...module_utils.records.base import StrEnum
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import EnvironmentQuery, Installed
from ...module_utils.records.manifest import Manifest
from ...module_utils.records.source import Patch
from ...module_utils.storage import sha256_of
from ...module_utils.wheelhouse import is_whole, read_holds
from ..internals.scope import Scope
from ..inventory.load import load_settings
from ..problems import Problem
from ..settings.model import HostSettings, Settings
from ..settings.paths import shared_location
from ..wheelhouse.requests import is_wheel_file
from ..wheelhouse.store import Wheelhouse
from ..wheelhouse.updater import Updated


class Purpose(StrEnum):
    """This is what a plan is made for."""

    BUILD = "build"
    PLAN = "plan"
    PROVISION = "provision"  # hosts get their tools, whether or not a build is due
    ROLLOUT = "rollout"  # no build is started
    STATUS = "status"  # hosts are only looked at
    ROLLBACK = "rollback"  # as STATUS, but it goes on whatever is wrong with the controller's files

    @property
    def installs(self) -> bool:
        return self in (Purpose.BUILD, Purpose.ROLLOUT)

    @property
    def concerns_installs(self) -> bool:
        """Tell whether the run changes or examines what is installed, so that the wheelhouse can record it."""
        return self not in (Purpose.PLAN, Purpose.PROVISION)


class HostState(Enum):
    PROBED = auto()  # its facts are at hand
    ABSENT = auto()  # it was asked, and is off or its probe failed
    UNPROBED = auto()  # it was not asked, so the plan goes by its settings alone


@dataclass(frozen=True)
class Survey:
    hosts: Sequence[str]  # inside the limit, in the inventory's order
    settings: Mapping[str, HostSettings]  # of those, and of the hosts that they name as builders
    facts: Mapping[str, Facts] = field(default_factory=dict)
    absences: Mapping[str, Problem] = field(default_factory=dict)  # hosts that were asked and did not answer
    named: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the hosts behind each tf_builder
    patches: Mapping[str, Patch | FleetError] = field(default_factory=dict)  # by entry of tf_patches
    wheel_files: Mapping[str, str | FleetError] = field(default_factory=dict)  # the SHA-256 of each tf_wheel file
    adopted: Mapping[str, str | FleetError] = field(default_factory=dict)  # ids that this run resolved, by request
    manifests: Mapping[str, Manifest] = field(default_factory=dict)  # by id, from the hosts' wheelhouses
    problems: Sequence[Problem] = ()  # met while reading
    damaged: Mapping[str, Manifest] = field(default_factory=dict)  # those of builds whose files are not whole
    remembered: Mapping[str, Facts] = field(default_factory=dict)  # of hosts that are off, from an earlier probe
    holds: Mapping[str, Any] = field(default_factory=dict)  # the entries of the wheelhouses' holds.json
    updating: Sequence[str] = ()  # the dependencies that `update` names, by their canonical names
    limited: bool = False  # the inventory has more hosts than these
    updated: Mapping[str, Updated | FleetError] = field(default_factory=dict)  # in this run, by the id that it began at

    @cached_property
    def described(self) -> Mapping[str, Manifest]:
        return {**self.damaged, **self.manifests}

    def state_of(self, host: str) -> HostState:
        if host in self.absences:
            return HostState.ABSENT
        return HostState.PROBED if host in self.facts else HostState.UNPROBED

    def installed(self, host: str, environment: str) -> Installed | None:
        """Return what a host that answered has in this environment."""
        return self.facts[host]["installs"].get(environment) if host in self.facts else None

    def known(self, host: str) -> Facts | None:
        """Return a host's facts, or for one that is off those of its last probe."""
        return self.facts.get(host) or self.remembered.get(host)


def held_by(facts: Facts) -> set[str]:
    return {build_id for installed in facts["installs"].values() for build_id in held_in(installed)}


def held_in(installed: Installed) -> set[str]:
    builds = (installed["live"], installed["previous"], installed["staged"], *installed["earlier"])
    users = installed["users"]
    pinned = {id_in(name) for name in users["pinned"] if name} if users else set()
    return {build["id"] for build in builds if build and build["id"]} | pinned


def in_inventory_order(hosts: Iterable[str], inventory: Any) -> list[str]:
    """Sort hosts as Ansible does, level by level. Its own order of nested groups changes from run to run."""
    level, names = [inventory.groups["all"]], []
    while level:
        names += [host.name for group in level for host in group.hosts]
        level = list(dict.fromkeys(child for group in level for child in group.child_groups))
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    return sorted(hosts, key=lambda host: places.get(host, len(places)))


def settings_with_builders(hosts: Sequence[Any], scope: Scope) -> dict[str, HostSettings]:
    """Return the settings of these hosts, and of the hosts outside the limit that they name as builders."""
    settings = load_settings(hosts, scope)
    named = {name for names in named_builders(settings, scope.inventory).values() for name in names}
    return settings | load_settings([scope.inventory.get_host(name) for name in sorted(named - settings.keys())], scope)


def named_builders(settings: Mapping[str, HostSettings], inventory: Any) -> dict[str, list[str]]:
    """Return the hosts behind each value of tf_builder. A name that the inventory lacks has none."""

    def hosts_of(name: str) -> list[str]:
        group = inventory.groups[name].get_hosts() if name in inventory.groups else []
        return [name] if name in inventory.hosts else sorted(str(host.name) for host in group)

    values = {item.builder for item in _distinct(settings.values())} - {"auto", "self"}
    return {name: hosts_of(name) for name in sorted(values)}


def read_survey(
    hosts: Sequence[str],
    settings: Mapping[str, HostSettings],
    inventory: Any,
    facts: Mapping[str, Facts],
    absences: Mapping[str, Problem],
    shared_manifests: Iterable[Manifest] = (),
    purpose: Purpose = Purpose.PLAN,
    shared_holds: Mapping[str, Mapping[str, Any]] | None = None,
) -> Survey:
    """Read the wheelhouses, patches and wheel files. `shared_holds` are from named hosts, by tf_wheelhouse."""
    inside = {host: settings[host] for host in hosts}
    distinct = _distinct(inside.values())
    named = named_builders(inside, inventory)
    manifests: dict[str, Manifest] = {}
    damaged: dict[str, Manifest] = {}
    holds: dict[str, Any] = {}
    for setting in sorted({item.wheelhouse for item in distinct}):
        wheelhouse, theirs = Wheelhouse(setting), (shared_holds or {}).get(setting)
        with contextlib.suppress(*([FleetError, OSError] if purpose == Purpose.ROLLBACK else [])):
            holds |= read_holds(str(wheelhouse.root)) if theirs is None else theirs
            for item in wheelhouse.described():
                (manifests if is_whole(str(wheelhouse.root), item) else damaged)[item["id"]] = item
    return Survey(
        hosts=hosts,
        settings=settings,
        facts=facts,
        absences=absences,
        named=named,
        patches={entry: _read_patch(entry) for entry in {entry for item in distinct for entry in item.patches}},
        wheel_files={
            wheel: _hash_wheel(wheel) for wheel in {item.wheel or "" for item in distinct} if is_wheel_file(wheel)
        },
        manifests=manifests | {item["id"]: item for item in shared_manifests},
        damaged=damaged,
        holds=holds,
        problems=list(_unknown_names(inside, named, inventory)),
    )


def _distinct(settings: Iterable[HostSettings]) -> set[Settings]:
    return {item for host in settings for item in host.environments.values()}


def _unknown_names(
    settings: Mapping[str, HostSettings], named: Mapping[str, Sequence[str]], inventory: Any
) -> Iterator[Problem]:
    for host, own in settings.items():
        for item in own.environments.values():
            if not named.get(item.builder, True):
                message = f"tf_builder is {item.builder!r}, and the inventory has no such host or group with hosts."
                yield Problem("error", "bad-setting", message, "Use auto, self, or a name from the inventory.", host)
            shared = shared_location(item.wheelhouse)
            if shared and shared.host not in inventory.hosts:
                message = f"tf_wheelhouse names the host {shared.host!r}, which is not in the inventory."
                yield Problem("error", "bad-setting", message, "Add that host, or name a folder alone.", host)


def _read_patch(entry: str) -> Patch | FleetError:
    if re.fullmatch(r"[0-9a-fA-F]{7,40}", entry):
        return {"name": entry, "text": None, "commit": entry.lower()}
    try:
        return {"name": Path(entry).name, "text": Path(entry).read_bytes().decode("utf-8"), "commit": None}
    except (OSError, UnicodeDecodeError) as error:
        remedy = "Name a patch file in UTF-8 on the controller, or a commit's hash."
        return FleetError("bad-setting", f"tf_patches: cannot read {entry}: {error}.", remedy)


def _hash_wheel(path: str) -> str | FleetError:
    try:
        return sha256_of(path)
    except OSError as error:
        return FleetError("bad-setting", f"tf_wheel: {error}.", "Name a wheel file on the controller.")


def named_compilers(settings: Iterable[HostSettings]) -> list[str]:
    """Any host may come to build for another, so each is asked about every tf_compiler of the run."""
    return sorted({item.compiler for host in settings for item in host.environments.values() if item.compiler})


def probe_arguments(settings: HostSettings, compilers: Sequence[str]) -> dict[str, Any]:
    environments = settings.environments.values()
    return {
        "home": settings.base.home,
        "pythons": sorted({python for item in environments for python in item.python}),
        "compilers": list(compilers),
        "cuda_paths": sorted({path for item in environments for path in item.cuda_paths}),
        "environments": probe_request(settings),
    }


def probe_request(settings: HostSettings) -> dict[str, EnvironmentQuery]:
    return {
        name: {"kind": environment.install, "path": environment.install_path, "pythons": list(environment.python)}
        for name, environment in settings.environments.items()
    }


def wheelhouses_of(settings: Iterable[HostSettings]) -> list[str]:
    return sorted({item.wheelhouse for item in _distinct(settings)})


def placed(wheelhouses: Iterable[str], hosts: Collection[str]) -> list[dict[str, str | None]]:
    """Pair each wheelhouse with the host that it is on, if any, and drop those on a host outside `hosts`."""
    places = ((name, shared_location(name)) for name in wheelhouses)
    return [
        {"wheelhouse": name, "host": place.host if place else None}
        for name, place in places
        if not place or place.host in hosts
    ]


def building_itself(settings: HostSettings) -> HostSettings:
    own = {name: replace(item, builder="self") for name, item in settings.environments.items()}
    return replace(settings, environments=own)
