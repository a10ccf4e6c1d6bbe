"""Answers questions about an environment's generations, for hosts and the controller alike. It does no I/O."""

import os
import re
from typing import Any, Dict, Iterable, List, Mapping, Optional, Sequence, Tuple

from ..errors import FleetError
from ..records.install import Action, Generation, Goal, Installed, Role

Record = Mapping[str, Any]  # a State, a Change or an Installed
KEEP = 2  # tf_keep's default
STOCK = "stock"  # stands for the id of a stock package

SWITCHES = (Action.INSTALLED, Action.ROLLED_BACK, Action.UNINSTALLED)  # these change what is live


def roles_of(record: Record) -> List[Tuple[Role, Generation]]:
    """Return each generation once, with its role. The most wanted comes first."""
    found: Dict[str, Tuple[Role, Generation]] = {}
    for role in Role:
        for generation in record.get(role.value, ()) if role is Role.EARLIER else [record.get(role.value)]:
            if generation:
                found.setdefault(generation["folder"], (role, generation))
    return list(found.values())


def generations_of(record: Record) -> List[Generation]:
    return [generation for _, generation in roles_of(record)]


def kept_of(record: Record, keep: int) -> List[Generation]:
    """Return the generations that `clean` spares.

    A staged one always stays, and never at the cost of the previous one.
    """
    spared = (Role.LIVE, Role.STAGED, Role.PREVIOUS) if keep > 1 else (Role.LIVE, Role.STAGED)
    ours = [(role, generation) for role, generation in roles_of(record) if generation.get("id", True)]
    return [generation for place, (role, generation) in enumerate(ours) if role in spared or place < keep]


def name_of(generation: Generation) -> str:
    """Return ID-CONTENT, which tells apart two wheels of one recipe, or `stock`."""
    return os.path.basename(generation["folder"]) if generation["id"] else STOCK


def id_in(name: str) -> str:
    return name.partition("-")[0]


def content_in(name: str) -> str:
    return name.partition("-")[2]


def is_whole_name(text: str) -> bool:
    """Tell whether the text has the form ID-CONTENT, which a host's name such as `db-1` has not."""
    return re.fullmatch(r"[0-9a-f]+-[0-9a-f]{8}", text) is not None


def checked_id(text: str) -> str:
    """Refuse all but a short id: an id or its start, perhaps with a dash and the content, or the word `stock`."""
    if not re.fullmatch(rf"{STOCK}|[0-9a-f]+(-[0-9a-f]+)?", text):
        raise FleetError("bad-setting", f"{text!r} is not a wheel's id.", "Take one from `tffleet history`.")
    return text


def is_short_for(short_id: str, name: str) -> bool:
    start, _, content = short_id.partition("-")
    return bool(start) and name.startswith(start) and content in ("", content_in(name))


def resolve_id(short_id: str, names: Iterable[str]) -> Optional[str]:
    """Return the first of the names that a short id means. `rollback --to` and tf_pin both come here."""
    checked_id(short_id)
    found = [name for name in names if is_short_for(short_id, name)]
    ids = sorted(set(map(id_in, found)))
    if len(ids) > 1:
        raise FleetError("bad-setting", f"{short_id} is the start of {' and '.join(ids)}.", "Give more of the id.")
    return found[0] if found else None


def find_generation(record: Record, short_id: str) -> Optional[Generation]:
    generations = {name_of(generation): generation for generation in generations_of(record)}
    return generations.get(resolve_id(short_id, generations) or "")


def meeting_goal(record: Record, drift: Sequence[str], goal: Goal) -> List[Generation]:
    """Return the generations that make an environment current. With none, a rollout has work to do there.

    The controller asks this of the probe's facts, and the host asks again of its state, under its lock.
    """
    is_settled = not drift and not (record.get("hold") and goal["ends_hold"])
    candidates = [record["live"] if is_settled else None, None if goal["switch"] else record["staged"]]
    return [found for found in candidates if found and is_goal(found, goal) and not changes_since(found, goal)]


def is_goal(generation: Generation, goal: Goal) -> bool:
    return is_short_for(goal["generation"], name_of(generation))


def changes_since(generation: Generation, goal: Goal) -> List[str]:
    """Say how the host has changed since the generation was verified on it. A stock package has no such record."""
    then, now = generation["machines"].get(goal["hostname"]), goal["machine"]
    if then is None:
        return ["this wheel has not been verified on this host"] if generation["id"] else []
    changes, lost = [], sorted(set(then["cpu"]) - set(now["cpu"]))
    if lost:
        changes.append(f"the CPU changed and lacks {', '.join(lost)}")
    if then["libc"] != now["libc"]:
        changes.append(f"libc changed from {then['libc']} to {now['libc']}")
    if goal["needs_driver"] and then["driver"] != now["driver"]:
        changes.append(f"the GPU driver changed from {then['driver'] or 'none'} to {now['driver'] or 'none'}")
    if now["script"] and then["script"] != now["script"]:
        changes.append("tf_verify_script changed")
    return changes


def has_rolled_back(installed: Installed) -> bool:
    """Tell whether the environment's last switch was a rollback."""
    return [past["action"] for past in installed["switches"][-1:]] == [Action.ROLLED_BACK]


def is_rejected(record: Record, name: str) -> bool:
    """Tell whether a rollback left this generation. That covers all others of its id, unless one of them is live."""
    rejected, live = record.get("rejected", ()), record["live"]
    is_live = bool(live) and live["id"] == id_in(name)
    return name in rejected or (not is_live and id_in(name) in map(id_in, rejected))


def is_held(record: Record, name: str) -> bool:
    return bool(record.get("hold")) and is_rejected(record, name)
