"""How an environment compares with what is wanted there, as far as the probe's facts tell."""

import shlex

from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest
from ..problems import HostOutcome
from ..recipe.target import Target, as_built
from .offer import lacks_offer
from .wanted import changes_since, is_build_of


def standing(target: Target, facts: Facts, manifest: Manifest | None) -> HostOutcome:
    installed = facts["installs"].get(target.name)
    live, previous, staged = (
        (installed["live"], installed["previous"], installed["staged"]) if installed else [None] * 3
    )
    last = installed["last"] if installed else None
    drift = list(installed["drift"]) if installed else []
    if live and live["id"]:
        drift += changes_since(live, as_built(target, manifest) if manifest and target.settings.pin else target, facts)
    wanted = live is not None and (is_build_of(live, manifest) if manifest else live["id"] == target.id)
    restraint = target.restraint
    if restraint and target.id is None:  # it is to stay as it is
        wanted = True
    if installed and wanted and lacks_offer(target, installed):
        drift.append("its modulefile or kernel is not as the settings ask")
    if live is None and not (restraint and wanted):
        state = "not installed"
    elif drift:
        state = "drifted"
    elif target.fault:
        state = "outdated"
    elif wanted:
        state = "held" if restraint else "current"
    elif not restraint and ((installed and installed.get("rejected")) or (last and last["action"] == "rolled back")):
        state = "rolled back"
    else:
        state = "outdated"
    notes = [*drift] if wanted else [f"wanted: {(target.id or target.settings.wheel or '')[:16]}", *drift]
    notes = [target.fault.rstrip("."), *notes] if target.fault else notes
    notes += [restraint.note] if restraint else []
    details = {
        "wanted": restraint.wanted if restraint and wanted else target.id,
        "installed": live and live["id"],
        "version": live and live["version"],
        "previous": previous and (previous["id"] or "stock"),
        "staged": staged and staged["id"],
        "last": last,
        "works": None,
        "drift": drift,
        "fault": target.fault,
        "hold": restraint.holds[0].shown() if restraint else None,
        "pin": target.id if target.settings.pin else None,
    }
    return HostOutcome(target.host, target.name, live and live["id"], state, message="; ".join(notes), details=details)


def unnamed_standing(host: str, name: str, installed: Installed) -> HostOutcome:
    live, previous = installed["live"], installed["previous"]
    details = {
        "path": installed["path"],
        "wanted": None,
        "installed": installed["id"],
        "version": live and live["version"],
        "previous": previous and (previous["id"] or "stock"),
        "staged": installed["staged"] and installed["staged"]["id"],
        "last": installed["last"],
        "works": None,
        "drift": list(installed["drift"]),
        "fault": None,
        "hold": None,
        "pin": None,
    }
    message = f"`tffleet uninstall {shlex.quote(installed['path'])}` removes it"
    return HostOutcome(host, name, installed["id"], "not in inventory", message=message, details=details)
