"""What a rollback means on a host: whether a plain one concerns it, and what `--to ID` names."""

import contextlib
from collections.abc import Collection, Mapping

from ...module_utils.errors import FleetError
from ...module_utils.install.generations import builds_of, fitting, generations_of, has_rolled_back, name_of
from ...module_utils.records.install import Build, Installed
from ...module_utils.records.manifest import Manifest
from ...module_utils.storage import digest_of, locked
from ...module_utils.wheelhouse import read_live
from ..recipe.target import Target
from ..run import Drawer, Run
from ..wheelhouse.store import Wheelhouse
from .last_change import builds_to_leave
from .pending import Pending, chosen
from .wanted import name_for


def reason_to_stay(run: Run, host: str, environment: str, names: Collection[str]) -> str | None:
    """Say why a plain rollback of the environments `names` does not concern this one, if so."""
    installed = run.facts[host]["installs"][environment]
    live = installed["live"]
    target = next((own for own in run.targets.get(host) or [] if own.name == environment), None)
    if installed["error"] or has_rolled_back(installed):
        return None
    further = "; `tffleet rollback --to ID` takes it back all the same"
    hold = target.restraint.holds[0] if target and target.restraint else None
    if hold and live and name_of(live) == hold.left.name:  # it was off during the rollback
        return None
    if hold and not installed.get("hold"):
        return f"it never had {hold.left}{further}"
    had = {build["id"] for role, build in generations_of(installed) if role != "staged"}
    if target and target.id and target.id not in had and (absent := _absent_with(run, target)):
        return f"it never had {target.id[:8]}, which is live on {absent}{further}"
    leaving = _builds_to_leave(run, names)
    if not leaving or (live and name_of(live) in leaving):
        return None
    versions = " or ".join(sorted({build["version"] for build in leaving.values()}))
    return f"it does not run the build of {versions} that the last change brought{further}"


def _builds_to_leave(run: Run, names: Collection[str]) -> dict[str, Build]:
    """The first host to ask reads the facts of all."""
    found: Drawer[dict[str, Build]] = Drawer(run.folder / "leaving")
    key = digest_of(sorted(names))
    with locked(str(run.folder / "leaving.lock")):
        if key not in found:
            own = {host: Pending(run).rollbacks(host) for host in run.roster().hosts}
            found[key] = builds_to_leave((name, own[host][name]) for host in own for name in chosen(own[host], names))
    return found[key]


def _absent_with(run: Run, target: Target) -> str | None:
    """A host that is off, or in another batch of a role, and was last seen with the build that this target lacks."""
    if not (run.is_alone or any(run.absences)):
        return None
    with contextlib.suppress(FleetError, OSError):
        for host in read_live(str(Wheelhouse(target.settings.wheelhouse).root)):
            ids = [(found["build"] or "").partition("-")[0] for found in host["environments"].values()]
            if target.id in ids and (host["name"] in run.absences or (run.is_alone and not run.includes(host["name"]))):
                return host["name"]
    return None


def environments_for(environments: Mapping[str, Installed], text: str) -> list[str]:
    """Those that have it among their generations."""
    start = text.partition("-")[0]
    return [name for name, own in environments.items() if any(name_of(b).startswith(start) for b in builds_of(own))]


def in_wheelhouse(setting: str, text: str) -> Manifest | None:
    wheelhouse, start = Wheelhouse(setting), text.partition("-")[0]
    manifests: dict[str, Manifest] = {}
    with contextlib.suppress(OSError):
        found = (
            wheelhouse.manifest(path.name) for path in wheelhouse.folder("").iterdir() if path.name.startswith(start)
        )
        manifests = {name_for(manifest): manifest for manifest in found if manifest}
    return manifests.get(fitting(manifests, text) or "")
