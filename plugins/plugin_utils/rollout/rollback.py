"""Decides what a rollback means on a host. A plain one undoes the fleet's last change, and `--to` names a wheel."""

import contextlib
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from ...module_utils.environment.generations import (
    generations_of,
    has_rolled_back,
    id_in,
    is_short_for,
    name_of,
    resolve_id,
    roles_of,
)
from ...module_utils.errors import FleetError
from ...module_utils.files import names_in
from ...module_utils.records.install import Generation, Installed, Role
from ...module_utils.records.manifest import Manifest, name_for
from ...module_utils.storage import digest_of
from ...module_utils.wheelhouse import read_live
from ..recipe.target import Target
from ..run import FileMap, Run
from ..wheelhouse.store import Wheelhouse
from .pending import Pending, chosen

_ONE_UPGRADE = timedelta(days=7)  # its wheels are finished, and go live, on different nights
_ONE_RUN = timedelta(minutes=10)  # for events of an earlier tffleet, which do not name their run


def reason_to_stay(run: Run, host: str, environment: str, names: Collection[str]) -> str | None:
    """Say why a plain rollback of the environments `names` does not concern this one, if so."""
    installed = run.facts[host]["installs"][environment]
    live = installed["live"]
    target = next((own for own in run.targets.get(host) or [] if own.name == environment), None)
    if installed["error"] or has_rolled_back(installed):
        return None
    further = "; `tffleet rollback --to ID` takes it back all the same"
    hold = target.binding_holds.holds[0] if target and target.binding_holds else None
    if hold and live and name_of(live) == hold.left.name:  # it was off during the rollback
        return None
    if hold and not installed["hold"]:
        return f"it never had {hold.left}{further}"
    had = {generation["id"] for role, generation in roles_of(installed) if role is not Role.STAGED}
    if target and target.id and target.id not in had and (absent := _absent_with(run, target)):
        return f"it never had {target.id[:8]}, which is live on {absent}{further}"
    leaving = _generations_to_leave(run, names)
    if not leaving or (live and name_of(live) in leaving):
        return None
    versions = " or ".join(sorted({generation["version"] for generation in leaving.values()}))
    return f"it does not run the wheel of {versions} that the last change brought{further}"


def _generations_to_leave(run: Run, names: Collection[str]) -> dict[str, Generation]:
    """Return the generations of the last change. Only the first host to ask reads the facts of all."""

    def find() -> dict[str, Generation]:
        own = {host: Pending(run).rollbacks(host) for host in run.roster().hosts}
        return generations_to_leave((name, own[host][name]) for host in own for name in chosen(own[host], names))

    found: FileMap[dict[str, Generation]] = FileMap(run.folder / "leaving")
    return found.once(digest_of(sorted(names)), find)


def _absent_with(run: Run, target: Target) -> str | None:
    """Return a host that is off, or in another batch of a role, and was last seen with this target's wheel."""
    if not (run.is_alone or any(run.absences)):
        return None
    with contextlib.suppress(FleetError, OSError):
        for host in read_live(str(Wheelhouse(target.settings.wheelhouse).root)):
            ids = [id_in(found["build"] or "") for found in host["environments"].values()]
            if target.id in ids and (host["name"] in run.absences or (run.is_alone and not run.includes(host["name"]))):
                return host["name"]
    return None


def environments_for(environments: Mapping[str, Installed], short_id: str) -> list[str]:
    """Return the environments that have a generation of that id, of whatever content."""
    return [
        name
        for name, installed in environments.items()
        if any(is_short_for(id_in(short_id), name_of(generation)) for generation in generations_of(installed))
    ]


def in_wheelhouse(setting: str, short_id: str) -> Manifest | None:
    wheelhouse, start = Wheelhouse(setting), id_in(short_id)
    found = (wheelhouse.manifest(key) for key in names_in(str(wheelhouse.folder(""))) if is_short_for(start, key))
    manifests = {name_for(manifest): manifest for manifest in found if manifest}
    return manifests.get(resolve_id(short_id, manifests) or "")


class Switch(NamedTuple):
    """Describes an environment's last install. A rollback may have undone it since."""

    environment: str
    before: Generation
    after: Generation
    run: str | None
    at: datetime

    def belongs_with(self, other: "Switch") -> bool:
        apart = abs(self.at - other.at)
        if self.run == other.run and (self.run or apart <= _ONE_RUN):
            return True
        if self.new_wheel and self.new_wheel == other.new_wheel:
            return True
        return self.upgrade is not None and self.upgrade == other.upgrade and apart <= _ONE_UPGRADE

    @property
    def new_wheel(self) -> str | None:
        return self.after.get("wheel") if self.after.get("wheel") != self.before.get("wheel") else None

    @property
    def upgrade(self) -> tuple[str, str, str] | None:
        versions = (self.before["version"], self.after["version"])
        return (self.environment, *versions) if versions[0] != versions[1] else None


def generations_to_leave(environments: Iterable[tuple[str, Installed]]) -> dict[str, Generation]:
    """Return the wheels of the last change by their names, or none if no environment has a change to undo.

    A wheel counts from when it first went live, so that a host which catches up does not make an old wheel the last.
    """
    switches = list(filter(None, (_last_switch(name, installed) for name, installed in environments)))
    first = {name_of(switch.after): switch for switch in sorted(switches, key=lambda item: item.at, reverse=True)}
    if not first:
        return {}
    last = max(first.values(), key=lambda switch: switch.at)
    together = {name: switch.after for name, switch in first.items() if switch.belongs_with(last)}
    # A host that has just got the wheel which the others return to stays on it.
    goals = {name_of(switch.before) for switch in switches if name_of(switch.after) in together}
    return {name: generation for name, generation in together.items() if name not in goals} or together


def _last_switch(environment: str, installed: Installed) -> Switch | None:
    events, live = installed["switches"], installed["live"]
    if has_rolled_back(installed):
        before, after, events = live, _named(generations_of(installed), installed["rejected"][-1:]), events[:-1]
    else:
        # The previous install may have been removed. The rollback is then refused, and not turned on other hosts.
        before, after = installed["previous"] or (live if len(events) > 1 else None), live
    if not (before and after and events):
        return None
    run = events[-1].get("run")
    at = datetime.fromisoformat((run or events[-1]["at"]).removesuffix("Z"))
    return Switch(environment, before, after, run, at)


def _named(generations: Iterable[Generation], names: list[str]) -> Generation | None:
    return next((generation for generation in generations if name_of(generation) in names), None)
