"""Finds the hosts and environments that have something to do in this run."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from ...module_utils.environment.generations import is_short_for, name_of
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest, name_for
from ..problems import WheelState
from ..recipe.target import Target
from ..run import Run
from ..settings.model import Settings
from ..wheelhouse.store import Wheelhouse
from .wanted import is_current, needs_user_setup, wanted_name


class Due(NamedTuple):
    target: Target
    manifest: Manifest
    privileged: bool


class Staying(NamedTuple):
    """This environment gets nothing from the wheelhouse: it is held, current, or pinned to what only the host has."""

    target: Target
    installed: Installed

    @property
    def is_live(self) -> bool:
        live = self.installed["live"]
        return live is not None and is_short_for(wanted_name(self.target, None), name_of(live))

    @property
    def needs_step(self) -> bool:
        installed = self.installed
        moves = not self.is_live or bool(installed["hold"])
        if self.target.binding_holds:
            return self.target.settings.switch and bool(installed["drift"] and installed["live"])
        return self.target.settings.switch and (bool(installed["drift"]) or moves)

    @property
    def privileged(self) -> bool:
        return (self.needs_step or needs_user_setup(self.target, self.installed)) and needs_privilege(self.installed)


class RolloutOrder(NamedTuple):
    hosts: list[str]  # the canaries come first, so that they get the first forks
    canaries: dict[str, str]  # for each wheel that no host runs yet, the first of its hosts by name
    proven: set[str]  # the wheels that need no canary, since a host of this run has them verified


def _installed_ids(items: Iterable[Due | Staying]) -> list[str]:
    dues = (item for item in items if isinstance(item, Due))
    return [due.manifest["id"] for due in dues if due.target.settings.install != "none"]


def needs_privilege(installed: Installed | None) -> bool:
    return installed is not None and installed["kind"] == "system" and not installed["writable"]


def settings_of(run: Run, host: str, name: str) -> Settings:
    """Return an environment's settings. With several Pythons, the probe's name for it ends in the version."""
    own = run.settings[host]
    return own.environments.get(name) or own.environments.get(declared_name(name)) or own.base


def declared_name(name: str) -> str:
    return re.sub(r"-py\d+(\.\d+)?$", "", name)


def chosen(environments: Mapping[str, Installed], names: Collection[str]) -> list[str]:
    """Return the environments of these names or paths, or all. A name that none has stands for each of its Pythons."""
    families = set(names) - set(environments)
    return [
        name
        for name, installed in environments.items()
        if not names or name in names or declared_name(name) in families or (installed["path"] or None) in names
    ]


class Pending:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._manifest = cache(lambda wheelhouse, wheel_id: Wheelhouse(wheelhouse).manifest(wheel_id))

    def open(self, host: str) -> list[Due | Staying]:
        """Return the host's targets that are not current and have no outcome yet."""
        return self._open_among(host, self._servable(host))

    def order(self) -> RolloutOrder:
        hosts: list[str] = []
        first: dict[str, str] = {}
        proven: set[str] = set()
        for host in self._run.targets:
            servable = list(self._servable(host))
            proven.update(_installed_ids(item for item, current in servable if current))
            if still_open := self._open_among(host, servable):
                hosts.append(host)
            for wheel_id in _installed_ids(still_open):
                first.setdefault(wheel_id, host)
        canaries = {wheel_id: host for wheel_id, host in first.items() if wheel_id not in proven}
        return RolloutOrder(list(dict.fromkeys([*canaries.values(), *hosts])), canaries, proven)

    def rollbacks(self, host: str) -> dict[str, Installed]:
        installs = self._run.facts[host]["installs"] if self._run.probed(host) else {}
        return {name: installed for name, installed in installs.items() if installed["kind"] != "none"}

    def environments(self, host: str) -> dict[str, Installed]:
        """Return all of a host's environments, also those that the inventory no longer names."""
        return self.rollbacks(host) | (self._run.facts[host]["unnamed"] if self._run.probed(host) else {})

    def _open_among(self, host: str, servable: Iterable[tuple[Due | Staying, bool]]) -> list[Due | Staying]:
        settled = {outcome.environment for outcome in self._run.host_outcomes.get(host) or []}
        return [item for item, current in servable if not current and item.target.name not in settled]

    def _servable(self, host: str) -> Iterator[tuple[Due | Staying, bool]]:
        facts = self._run.facts.get(host)
        for target in self._run.targets.get(host) or []:
            built = self._run.build_outcomes.get(target.build or target.id or "") if target.id else None
            if not facts or (built and built.state != WheelState.BUILT):
                continue
            manifest = self._manifest(target.settings.wheelhouse, target.id) if target.id else None
            installed = facts["installs"].get(target.name) if target.settings.install != "none" else None
            if manifest and name_for(manifest) == wanted_name(target, manifest):
                current = is_current(target, facts, manifest)
                yield Due(target, manifest, needs_privilege(installed)), current
                if current and installed and (target.binding_holds or needs_user_setup(target, installed)):
                    yield Staying(target, installed), False
            elif installed and (target.settings.pin or (target.binding_holds and not target.id)):
                yield Staying(target, installed), False
