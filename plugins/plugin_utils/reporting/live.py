"""Which build is live in each environment, from the probe's facts and from what this run has done since."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from ...module_utils.environment.generations import STOCK, name_of
from ...module_utils.records.install import Installed
from ...module_utils.records.live import LiveEnvironment, LiveHost
from ...module_utils.records.manifest import Manifest
from ...module_utils.storage import digest_of
from ..problems import HostOutcome
from ..rollout.wanted import name_for
from ..run import Run
from ..wheelhouse.store import Wheelhouse

_ROLLED_BACK = "was rolled back"
_WHEN_DONE = {"would install": "installed", "would roll back": "rolled back", "would uninstall": "uninstalled"}
# These say nothing about a wheel.
_OF_THE_HOST = ("unreachable", "disk-full", "cancelled", "bad-setting", "download-failed", "missing-tool")

Manifests = Callable[[str], Manifest | None]


def live_hosts(run: Run, setting: str, sources: Iterable[str]) -> list[LiveHost]:
    """Describe the hosts that answered and that install from the wheelhouse `setting`."""
    inventory = digest_of(sorted(os.path.realpath(source) if os.path.exists(source) else source for source in sources))
    manifests, roster = cache(Wheelhouse(setting).manifest), run.roster()
    hosts: list[LiveHost] = []
    for host in roster.hosts:
        facts = run.facts.get(host)
        if facts is None or roster.settings[host].base.wheelhouse != setting:
            continue
        outcomes = {outcome.environment: outcome for outcome in run.host_outcomes.get(host) or []}
        environments = {
            name: live_after(installed, outcomes.get(name), manifests)
            for name, installed in (facts.get("unnamed", {}) | facts["installs"]).items()
        }
        for target in run.targets.get(host) or []:
            # Its users install the wheel by themselves.
            if target.settings.install == "none" and (manifest := manifests(target.id or "")):
                environments[target.name] = {"build": name_for(manifest), "version": manifest["version"], "faults": {}}
            elif target.name not in environments:
                environments[target.name] = live_after(None, outcomes.get(target.name), manifests)
        hosts.append(LiveHost(name=host, hostname=facts["hostname"], inventory=inventory, environments=environments))
    return hosts


def live_for_summary(installed: Installed | None, row: HostOutcome, manifests: Manifests) -> dict[str, str | None]:
    """Return the id and the version that are live after this row's run, or would be without --check."""
    found = live_after(installed, replace(row, state=_WHEN_DONE.get(row.state, row.state)), manifests)
    stock = STOCK if found["version"] else None
    return {"live": found["build"].partition("-")[0] if found["build"] else stock, "version": found["version"]}


def live_after(installed: Installed | None, outcome: HostOutcome | None, manifests: Manifests) -> LiveEnvironment:
    """`installed` is as the probe found it, and `outcome` is what the run then did there, if anything."""
    live = installed["live"] if installed else None
    build, version = (name_of(live) if live["id"] else None, live["version"]) if live else (None, None)
    faults = dict.fromkeys(installed.get("rejected", ()) if installed else (), _ROLLED_BACK)
    if outcome is None:
        return {"build": build, "version": version, "faults": faults}
    manifest = manifests(outcome.id) if outcome.id else None
    if outcome.state == "uninstalled":
        return {"build": None, "version": None, "faults": {}}
    if outcome.state == "broken" and build:
        faults[build] = f"failed ({outcome.cause})"
    elif outcome.state == "failed" and manifest and outcome.cause not in _OF_THE_HOST:
        faults[name_for(manifest)] = f"failed ({outcome.cause})"
    elif outcome.state == "installed" or (outcome.state == "rolled back" and "drift" not in outcome.details):
        if outcome.state == "rolled back" and build:
            faults[build] = _ROLLED_BACK
        at_hand = (installed["previous"], installed["staged"], *installed.get("earlier", [])) if installed else ()
        known = [(name_of(old), old["version"]) for old in at_hand if old and old["id"] and old["id"] == outcome.id]
        stored = [(name_for(manifest), manifest["version"])] if manifest else []
        choices = stored + known if outcome.state == "installed" else known + stored
        build, version = choices[0] if choices else (None, outcome.details.get("version"))
        faults.pop(build or "", None)
    return {"build": build, "version": version, "faults": faults}
