"""Makes the rows that `tffleet status` and `tffleet history` show."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from ...module_utils.environment.generations import STOCK, changes_since, is_goal
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Action, Installed, InstallState
from ...module_utils.records.manifest import Manifest
from ..problems import HostOutcome
from ..recipe.target import Target
from .wanted import goal_of, lacks_user_setup

_ID_SHOWN = 12
HEADINGS = ["When", "Until", "What", "Id", "Version", "By", "At hand"]


def status_of(target: Target, facts: Facts, manifest: Manifest | None) -> HostOutcome:
    """Compare an environment with what is wanted there, as far as the probe's facts tell."""
    installed, binding = facts["installs"].get(target.name), target.binding_holds
    live, goal = installed["live"] if installed else None, goal_of(target, facts, manifest)
    stays_as_it_is = bool(binding) and target.id is None
    is_wanted = stays_as_it_is or (live is not None and is_goal(live, goal))
    drift = [*(installed["drift"] if installed else ()), *(changes_since(live, goal) if live else ())]
    if installed and is_wanted and lacks_user_setup(target, installed):
        drift.append("its modulefile or kernel is not as the settings ask")

    if live is None and not stays_as_it_is:
        state = InstallState.NOT_INSTALLED
    elif drift:
        state = InstallState.DRIFTED
    elif is_wanted and not target.fault:
        state = InstallState.HELD if binding else InstallState.CURRENT
    elif installed and _is_rolled_back(installed) and not (binding or target.fault):
        state = InstallState.ROLLED_BACK
    else:
        state = InstallState.OUTDATED
    notes = [
        target.fault and target.fault.rstrip("."),
        None if is_wanted else f"wanted: {(target.id or target.settings.wheel or '')[:16]}",
        *drift,
        binding.note if binding else None,
    ]
    details = _details(installed) | {
        "wanted": binding.wanted if binding and is_wanted else target.id,
        "drift": drift,
        "fault": target.fault,
        "hold": binding.holds[0].shown() if binding else None,
        "pin": target.id if target.settings.pin else None,
    }
    message = "; ".join(filter(None, notes))
    return HostOutcome(target.host, target.name, details["installed"], state, message=message, details=details)


def unnamed_status(host: str, name: str, installed: Installed) -> HostOutcome:
    """Return the row of an environment that the inventory no longer names."""
    details = {"path": installed["path"]} | _details(installed)
    message = f"`tffleet uninstall {shlex.quote(installed['path'])}` removes it"
    return HostOutcome(host, name, installed["id"], InstallState.NOT_IN_INVENTORY, message=message, details=details)


def _details(installed: Installed | None) -> dict[str, Any]:
    found: Mapping[str, Any] = installed or {}
    live, previous, staged = (found.get(role) for role in ("live", "previous", "staged"))
    return {
        "wanted": None,
        "installed": live and live["id"],
        "version": live and live["version"],
        "previous": previous and (previous["id"] or STOCK),
        "staged": staged and staged["id"],
        "last": found.get("last"),
        "works": None,
        "drift": list(found.get("drift", ())),
        "fault": None,
        "hold": None,
        "pin": None,
    }


def _is_rolled_back(installed: Installed) -> bool:
    last = installed["last"]
    return bool(installed["rejected"] or (last and last["action"] == Action.ROLLED_BACK))


def history_rows(details: Mapping[str, Any]) -> Iterator[list[str]]:
    """Yield a row for each event, the latest first, and then for each generation that no event tells of."""
    generations = details["generations"]
    for past in reversed(details["history"]):
        kept = [item for item in generations if item["id"] == past["id"] and past["action"] != Action.UNINSTALLED]
        until = _time(past["until"]) if past["until"] else "now" if past["switch"] else ""
        name = "" if past["action"] == Action.UNINSTALLED else (past["id"] or STOCK)[:_ID_SHOWN]
        version = past.get("version") or next((item["version"] for item in kept), "")
        at_hand = ", ".join(_role(item, len(kept) > 1) for item in kept) or (name and "no")
        if name and not kept and past["in_wheelhouse"]:
            at_hand = "in the wheelhouse"
        yield [_time(past["at"]), until, past["action"], name, version, past["by"], at_hand]
    told = {past["id"] for past in details["history"] if past["action"] != Action.UNINSTALLED}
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
