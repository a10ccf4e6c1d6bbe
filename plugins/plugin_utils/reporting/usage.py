"""What an environment's users type, and which of their packages its build breaks."""

import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.environment.stock import import_name
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Manifest
from ...module_utils.users.embedded.distributions import canonical
from ...module_utils.users.modulefiles_and_kernels import kernel_name, module_name
from ...module_utils.users.user_setup import VENV_MAKER, makes_venvs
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
from ..wheelhouse.resolver import markers_of
from ..wording import folded

# The states in which a row is about the wanted build, though the probe may have found another.
_OF_WANTED = ("installed", "repaired", "verified", "staged", "would install", "would stage")
_AHEAD = ("pending", "would build", "would install")
_IN_USE = ("installed", "repaired", "verified", "current", "updated")
_PURPOSES = ("module", "activate", "python", "venv", "kernel")
_STAYS = "That venv stays on the build that it has, and tells its owner what to type."
_SETTLED = ("stopped", "would stop", "uninstalled", "would uninstall", "listed")


def commands_for_users(row: HostOutcome, target: Target, facts: Facts, manifest: Manifest | None) -> dict[str, str]:
    """By purpose. Empty unless the wanted build is live."""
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
    """Where, and what is typed there. The rows are those of the summary's JSON."""
    hosts: dict[tuple[tuple[str, str], ...], list[str]] = defaultdict(list)
    for row in rows:
        if row.get("use"):
            hosts[tuple((name, row["use"][name]) for name in _PURPOSES if name in row["use"])].append(row["host"])
    return [(folded(names), dict(commands)) for commands, names in hosts.items()]


def grouped_conflicts(rows: Iterable[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Where, and what."""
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
    """What the host has just found, and what the probe's facts add to that."""
    told: list[str] = row.details.get("conflicts", [])
    installed = facts["installs"].get(row.environment)
    users = installed and installed.get("users")
    if not installed or not users or row.state in _SETTLED:
        return told
    machine = markers_of(installed["python"], facts["architecture"])
    if row.state in _OF_WANTED and manifest:
        build = wanted_contents(manifest)
    elif "roll" in row.state and row.id != installed["id"]:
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
    stranded = (
        f"In {path}, the Python is one that the environment no longer has." for path in users.get("stranded", [])
    )
    return [*told, *map(str, found), *stranded]


def is_of_venv(conflict: str) -> bool:
    return conflict.startswith("In /")
