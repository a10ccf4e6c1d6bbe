"""Makes the rows that `tffleet status` and `tffleet history` show."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils.environment.generations import STOCK, UNINSTALLED
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest
from ..problems import HostOutcome
from ..recipe.target import Target, as_built
from .wanted import changes_since, is_install_of, lacks_user_setup

_ID_SHOWN = 12
HEADINGS = ["When", "Until", "What", "Id", "Version", "By", "At hand"]


def status_of(target: Target, facts: Facts, manifest: Manifest | None) -> HostOutcome:
    installed = facts["installs"].get(target.name)
    live, previous, staged = (
        (installed["live"], installed["previous"], installed["staged"]) if installed else [None] * 3
    )
    last = installed["last"] if installed else None
    drift = list(installed["drift"]) if installed else []
    if live and live["id"]:
        drift += changes_since(live, as_built(target, manifest) if manifest and target.settings.pin else target, facts)
    wanted = live is not None and (is_install_of(live, manifest) if manifest else live["id"] == target.id)
    restraint = target.restraint
    if restraint and target.id is None:  # it is to stay as it is
        wanted = True
    if installed and wanted and lacks_user_setup(target, installed):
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


def unnamed_status(host: str, name: str, installed: Installed) -> HostOutcome:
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


def history_rows(details: Mapping[str, Any]) -> Iterator[list[str]]:
    """The latest event first; then the generations that no event tells of."""
    generations = details["generations"]
    for past in reversed(details["history"]):
        kept = [item for item in generations if item["id"] == past["id"] and past["action"] != UNINSTALLED]
        until = _time(past["until"]) if past["until"] else "now" if past["switch"] else ""
        name = "" if past["action"] == UNINSTALLED else (past["id"] or STOCK)[:_ID_SHOWN]
        version = past.get("version") or next((item["version"] for item in kept), "")
        at_hand = ", ".join(_role(item, len(kept) > 1) for item in kept) or (name and "no")
        if name and not kept and past["in_wheelhouse"]:
            at_hand = "in the wheelhouse"
        yield [_time(past["at"]), until, past["action"], name, version, past["by"], at_hand]
    told = {past["id"] for past in details["history"] if past["action"] != UNINSTALLED}
    for item in generations:
        if item["id"] not in told:
            yield ["", "", "", (item["id"] or STOCK)[:_ID_SHOWN], item["version"], "", _role(item, False)]


def _role(generation: Mapping[str, Any], is_one_of_several: bool) -> str:
    notes = [word for word, applies in (("held", generation["held"]), ("damaged", not generation["whole"])) if applies]
    if is_one_of_several:
        notes.append(f"{generation['id'][:_ID_SHOWN]}-{generation['folder'].rpartition('-')[2]}")
    return str(generation["role"]) + (f" ({', '.join(notes)})" if notes else "")


def _time(stamp: str) -> str:
    return stamp.replace("T", " ").removesuffix("Z")
