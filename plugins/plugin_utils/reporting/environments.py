"""Says of each environment which wheel is live after a run, what its users type, and which of their packages break."""

import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from ...module_utils.environment.generations import STOCK, id_in, name_of
from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.environment.stock import import_name
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed, InstallState
from ...module_utils.records.live import LiveEnvironment, LiveHost
from ...module_utils.records.manifest import Manifest, name_for
from ...module_utils.storage import digest_of
from ...module_utils.users.embedded.distributions import canonical
from ...module_utils.users.modulefiles_and_kernels import kernel_name, module_name
from ...module_utils.users.user_setup import VENV_MAKER, makes_venvs
from ..inventory.opening import canonical_sources
from ..problems import HostOutcome
from ..recipe.target import Target
from ..rollout.conflicts import (
    Contents,
    conflicts_ahead,
    conflicts_with,
    installed_contents,
    new_among,
    wanted_contents,
)
from ..rollout.wanted import environment_path
from ..run import Run
from ..wheelhouse.resolver import markers_of
from ..wheelhouse.store import Wheelhouse
from ..wording import folded

_ROLLED_BACK = "was rolled back"
_WHEN_DONE = {
    InstallState.WOULD_INSTALL: InstallState.INSTALLED,
    InstallState.WOULD_ROLL_BACK: InstallState.ROLLED_BACK,
    InstallState.WOULD_UNINSTALL: InstallState.UNINSTALLED,
}
# These say nothing about a wheel.
_OF_THE_HOST = ("unreachable", "disk-full", "cancelled", "bad-setting", "download-failed", "missing-tool")

Manifests = Callable[[str], Manifest | None]


def live_hosts(run: Run, setting: str, sources: Iterable[str]) -> list[LiveHost]:
    """Describe the hosts that answered and that install from the wheelhouse `setting`."""
    inventory = digest_of(canonical_sources(sources))
    manifests, roster = cache(Wheelhouse(setting).manifest), run.roster()
    hosts: list[LiveHost] = []
    for host in roster.hosts:
        facts = run.facts.get(host)
        if facts is None or roster.settings[host].base.wheelhouse != setting:
            continue
        outcomes = {outcome.environment: outcome for outcome in run.host_outcomes.get(host) or []}
        environments = {
            name: live_after(installed, outcomes.get(name), manifests)
            for name, installed in (facts["unnamed"] | facts["installs"]).items()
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
    return {"live": id_in(found["build"]) if found["build"] else stock, "version": found["version"]}


def live_after(installed: Installed | None, outcome: HostOutcome | None, manifests: Manifests) -> LiveEnvironment:
    """Return what is live in an environment that the probe found as `installed`, after the run's `outcome` there."""
    live = installed["live"] if installed else None
    build, version = (name_of(live) if live["id"] else None, live["version"]) if live else (None, None)
    faults = dict.fromkeys(installed["rejected"] if installed else (), _ROLLED_BACK)
    if outcome is None:
        return {"build": build, "version": version, "faults": faults}
    manifest = manifests(outcome.id) if outcome.id else None
    if outcome.state == InstallState.UNINSTALLED:
        return {"build": None, "version": None, "faults": {}}
    if outcome.state == InstallState.BROKEN and build:
        faults[build] = f"failed ({outcome.cause})"
    elif outcome.state == InstallState.FAILED and manifest and outcome.cause not in _OF_THE_HOST:
        faults[name_for(manifest)] = f"failed ({outcome.cause})"
    elif outcome.state == InstallState.INSTALLED or (
        outcome.state == InstallState.ROLLED_BACK and "drift" not in outcome.details
    ):
        if outcome.state == InstallState.ROLLED_BACK and build:
            faults[build] = _ROLLED_BACK
        on_host = (installed["previous"], installed["staged"], *installed["earlier"]) if installed else ()
        known = [(name_of(old), old["version"]) for old in on_host if old and old["id"] and old["id"] == outcome.id]
        stored = [(name_for(manifest), manifest["version"])] if manifest else []
        choices = stored + known if outcome.state == InstallState.INSTALLED else known + stored
        build, version = choices[0] if choices else (None, outcome.details.get("version"))
        faults.pop(build or "", None)
    return {"build": build, "version": version, "faults": faults}


# The states in which a row is about the wanted build, though the probe may have found another.
_OF_WANTED = (
    InstallState.INSTALLED,
    InstallState.REPAIRED,
    InstallState.VERIFIED,
    InstallState.STAGED,
    InstallState.WOULD_INSTALL,
    InstallState.WOULD_STAGE,
)
_AHEAD = (InstallState.PENDING, InstallState.WOULD_BUILD, InstallState.WOULD_INSTALL)
_IN_USE = (
    InstallState.INSTALLED,
    InstallState.REPAIRED,
    InstallState.VERIFIED,
    InstallState.CURRENT,
    InstallState.UPDATED,
)
_OF_ROLLBACKS = (
    InstallState.ROLLED_BACK,
    InstallState.WOULD_ROLL_BACK,
    InstallState.ALREADY_ROLLED_BACK,
    InstallState.NOT_ROLLED_BACK,
)
_PURPOSES = ("module", "activate", "python", "venv", "kernel")
_STAYS = "That venv stays on the wheel that it has, and tells its owner what to type."
_SETTLED = (
    InstallState.STOPPED,
    InstallState.WOULD_STOP,
    InstallState.UNINSTALLED,
    InstallState.WOULD_UNINSTALL,
    InstallState.LISTED,
)


def commands_for_users(row: HostOutcome, target: Target, facts: Facts, manifest: Manifest | None) -> dict[str, str]:
    """Return what an environment's users type, by purpose. It is empty unless the wanted wheel is live."""
    settings, installed = target.settings, facts["installs"].get(target.name)
    if row.state not in _IN_USE or manifest is None or settings.install == "none":
        return {}
    path, commands = environment_path(target, facts), {}
    if settings.modulefiles:
        name = module_name(import_name(manifest["package"]), target.name)
        commands["module"] = f"module use {_typed(settings.modulefiles)}; module load {name}"
    if settings.install in OWN_PREFIX:
        venv = settings.install == "venv"
        commands["activate"] = f"source {_typed(f'{path}/bin/activate')}" if venv else f"conda activate {_typed(path)}"
    elif python := (installed and installed["interpreter"]) or target.python["path"]:
        commands["python"] = _typed(python)
    if makes_venvs(target.python["version"] or ""):
        maker = f"{path}/bin/{VENV_MAKER}" if settings.install in OWN_PREFIX else VENV_MAKER
        commands["venv"] = f"{_typed(maker)} FOLDER"
    if settings.jupyter_kernel and "ipykernel" in wanted_contents(manifest).versions:
        commands["kernel"] = kernel_name(target.name)
    return commands


def _typed(path: str) -> str:
    """A relative path in a setting starts at the home of the user that Ansible logs in as."""
    return shlex.quote(path) if os.path.isabs(path) else "~/" + shlex.quote(path.removeprefix("~/"))


def grouped_commands(rows: Iterable[Mapping[str, Any]]) -> list[tuple[str, Mapping[str, str]]]:
    """Group the rows of the summary's JSON by what their users type, and return the hosts with the commands."""
    hosts: dict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
    for row in rows:
        if row.get("use"):
            hosts[tuple((name, row["use"][name]) for name in _PURPOSES if name in row["use"])].append(row["host"])
    return [(folded(names), dict(commands)) for commands, names in hosts.items()]


def grouped_conflicts(rows: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Group the rows of the summary's JSON by conflict, and return the hosts with each conflict's text."""
    hosts: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        for text in row.get("conflicts", []):
            if text not in row["message"]:
                hosts["" if row["environment"] == "default" else f" ({row['environment']})", text].append(row["host"])
    return [
        (folded(names) + environment, f"{text} {_STAYS}" if is_of_venv(text) else text)
        for (environment, text), names in hosts.items()
    ]


def conflicts_of(row: HostOutcome, facts: Facts, target: Target | None, manifest: Manifest | None) -> list[str]:
    """Return the conflicts that the host has just found, and those that the probe's facts add."""
    told: list[str] = row.details.get("conflicts", [])
    installed = facts["installs"].get(row.environment)
    users = installed and installed["users"]
    if not installed or not users or row.state in _SETTLED:
        return told
    machine = markers_of(installed["python"], facts["architecture"])
    if row.state in _OF_WANTED and manifest:
        build = wanted_contents(manifest)
    elif row.state in _OF_ROLLBACKS and row.id != installed["id"]:
        name = next((name for name in users["installs"] if name.startswith(f"{row.id}-")), "")
        build = Contents(name, users["installs"].get(name, {}))
    else:
        build = installed_contents(users, installed["live"])
    named = {canonical(text.split()[0]) for text in told}
    found = conflicts_with(build, users, machine)
    if target and not manifest and row.state in _AHEAD:
        found += new_among(conflicts_ahead(target, users, machine), found)
    if "conflicts" in row.details:  # its verdict on the environment's own packages is newer than the probe's
        found = [item for item in found if item.venv or (item.dependency and item.package not in named)]
    stranded = (f"In {path}, the Python is one that the environment no longer has." for path in users["stranded"])
    return [*told, *map(str, found), *stranded]


def is_of_venv(conflict: str) -> bool:
    return conflict.startswith("In /")
