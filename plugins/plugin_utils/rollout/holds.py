"""Works out what a run does to holds, and keeps the wheelhouses' copies of them up to date."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils.environment.generations import generations_of, id_in, name_of
from ...module_utils.environment.state import new_event
from ...module_utils.records.install import Action, Generation, InstallState
from ...module_utils.wheelhouse import read_live
from ..planning.holds import Holds
from ..recipe.target import Hold, Identity
from ..run import Assignments, FileMap, Run
from ..wheelhouse.failures import install_key
from ..wheelhouse.store import Wheelhouse
from .pending import settings_of

# The states in which a rollout has given an environment its target.
_SERVED = (
    InstallState.INSTALLED,
    InstallState.REPAIRED,
    InstallState.VERIFIED,
    InstallState.RELEASED,
    InstallState.ROLLED_BACK,
)


@dataclass(frozen=True)
class StoredHolds:
    """Keeps the wheelhouses' entries from when the run began. Only what differs is written, as other runs write too."""

    entries: dict[str, Any]


def placed_now(run: Run) -> FileMap[tuple[Hold, ...]]:
    """Return, by `install_key`, the holds of each environment that this run has rolled back. A release leaves none."""
    return FileMap(run.folder / "holds")


def note_rollback(run: Run, host: str, environment: str, goal: Identity | Generation, by: str) -> tuple[Hold, ...]:
    """Return the holds that the environment has now, the latest first."""
    installed, setting = run.facts[host]["installs"][environment], settings_of(run, host, environment).wheelhouse
    at_hand, live, shared = (
        {name_of(old): old for old in generations_of(installed)},
        installed["live"],
        run.shared.get(setting),
    )
    names = [*([name_of(live)] if live and live["id"] else []), *reversed(installed["rejected"])]
    found = (Wheelhouse(setting).manifest(id_in(name)) for name in {*names, *at_hand})
    manifests = {manifest["id"]: manifest for manifest in found if manifest} | (shared.manifests if shared else {})
    instead = goal if isinstance(goal, Identity) else Identity.of_generation(goal, manifests)
    at = new_event(Action.ROLLED_BACK, None, by)["at"]
    holds = tuple(
        Hold(Identity.on_host(name, at_hand.get(name), manifests), instead, by, at)
        for name in dict.fromkeys(names)
        if name != instead.name
    )
    if holds:
        placed_now(run)[install_key(host, environment)] = holds
    return holds


def changed_entries(run: Run, wheelhouse: str, inventory: Collection[str]) -> dict[str, Any]:
    """Return what `update_holds` is to change in that wheelhouse. `inventory` has the names of all hosts."""
    before, stored = run.get(Holds), run.get(StoredHolds).entries
    now = placed_now(run).read_all()
    if not (before.latest or stored or now):
        return {}
    left = {hold.left.name for holds in now.values() for hold in holds}
    placed = {**before.placed, **_after_installs(run), **_missed(run, wheelhouse, now), **now}
    released = {key: names - left for key, names in before.released.items()}
    freed = [key for key, holds in now.items() if not holds]
    if freed:
        released |= dict.fromkeys(freed, frozenset(hold.left.name for hold in before.latest))
        placed = {key: holds for key, holds in placed.items() if _can_be_released(run, key, inventory)}
    after, roster = Holds(placed, released).to_json(), run.roster()
    own = {host for host in roster.hosts if roster.settings[host].base.wheelhouse == wheelhouse}
    keys = {*stored, *(key for key in after if key.partition(" ")[0] in own)}
    return {key: after.get(key) for key in keys if after.get(key) != stored.get(key)}


def _after_installs(run: Run) -> dict[str, tuple[Hold, ...]]:
    """An environment's holds end when it is served what its inventory asks for."""
    if not run.get(Assignments).purpose.installs:
        return {}
    changes: dict[str, tuple[Hold, ...]] = {}
    for host, targets in run.targets.read_all().items():
        served = {row.environment for row in run.host_outcomes.get(host) or [] if row.state in _SERVED}
        for target in (target for target in targets if target.name in served):
            changes[install_key(host, target.name)] = target.binding_holds.holds if target.binding_holds else ()
    return changes


def _missed(run: Run, wheelhouse: str, now: Mapping[str, tuple[Hold, ...]]) -> dict[str, tuple[Hold, ...]]:
    """Return the holds of hosts that are off, and were last seen with a wheel that this rollback has left."""
    left = {(key.partition(" ")[2], holds[0].left.name): holds[:1] for key, holds in now.items() if holds}
    return {
        install_key(host["name"], name): left[name, found["build"] or ""]
        for host in (read_live(str(Wheelhouse(wheelhouse).root)) if left else ())
        if host["name"] in run.absences and run.includes(host["name"])
        for name, found in host["environments"].items()
        if (name, found["build"]) in left
    }


def _can_be_released(run: Run, key: str, inventory: Collection[str]) -> bool:
    """Tell whether the inventory still has an environment. The holds of one that it has lost would never end."""
    host, _, name = key.partition(" ")
    facts = run.facts.get(host)
    return host in inventory and (facts is None or name in facts["installs"])
