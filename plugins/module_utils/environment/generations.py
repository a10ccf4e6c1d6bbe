"""Answers questions about an environment's generations, for hosts and the controller alike. It does no I/O."""

import os
import re
from typing import Any, Dict, Iterable, List, Mapping, Optional, Tuple

from ..errors import FleetError
from ..records.install import Generation, Installed

Record = Mapping[str, Any]  # a State, a Change or an Installed
KEEP = 2  # tf_keep's default
STOCK = "stock"  # stands for the id of a stock package
INSTALLED, ROLLED_BACK, UNINSTALLED = SWITCHES = ("installed", "rolled back", "uninstalled")


def roles_of(record: Record) -> List[Tuple[str, Generation]]:
    """Each once, with its role. The most wanted comes first."""
    roles = [(role, record.get(role)) for role in ("live", "staged", "previous")]
    found: Dict[str, Tuple[str, Generation]] = {}
    for role, generation in [*roles, *(("earlier", generation) for generation in record.get("earlier", ()))]:
        if generation:
            found.setdefault(generation["folder"], (role, generation))
    return list(found.values())


def generations_of(record: Record) -> List[Generation]:
    return [generation for _, generation in roles_of(record)]


def kept_of(record: Record, keep: int) -> List[Generation]:
    """What `clean` spares. A staged build always stays, and never at the cost of the previous one."""
    spared = ("live", "staged", "previous") if keep > 1 else ("live", "staged")
    ours = [(role, generation) for role, generation in roles_of(record) if generation.get("id", True)]
    return [generation for place, (role, generation) in enumerate(ours) if role in spared or place < keep]


def name_of(generation: Generation) -> str:
    """ID-CONTENT, which tells apart two results of one recipe."""
    return os.path.basename(generation["folder"]) if generation["id"] else STOCK


def checked_id(text: str) -> str:
    if not re.fullmatch(rf"{STOCK}|[0-9a-f]+(-[0-9a-f]+)?", text):
        raise FleetError("bad-setting", f"{text!r} is not a build's id.", "Take one from `tffleet history`.")
    return text


def fitting(names: Iterable[str], text: str) -> Optional[str]:
    """The first of these names that `text` means: an id or its start, and perhaps a dash and the content."""
    start, _, content = text.partition("-")
    found = [name for name in names if name.startswith(start) and content in ("", name.partition("-")[2])]
    ids = sorted({name.partition("-")[0] for name in found})
    if len(ids) > 1:
        raise FleetError("bad-setting", f"{text} is the start of {' and '.join(ids)}.", "Give more of the id.")
    return found[0] if found else None


def find_generation(record: Record, text: str) -> Optional[Generation]:
    generations = {name_of(generation): generation for generation in generations_of(record)}
    return generations.get(fitting(generations, text) or "")


def has_rolled_back(installed: Installed) -> bool:
    """Whether its last switch was a rollback."""
    return [past["action"] for past in installed.get("switches", [])[-1:]] == [ROLLED_BACK]


def is_rejected(record: Record, name: str) -> bool:
    """Whether a rollback left this build. So it did a rebuild of the same recipe, unless that recipe is live too."""
    rejected, live, build_id = record.get("rejected", ()), record["live"], name.partition("-")[0]
    is_live = bool(live) and live["id"] == build_id
    return name in rejected or (not is_live and any(other.partition("-")[0] == build_id for other in rejected))


def is_held(record: Record, name: str) -> bool:
    return bool(record.get("hold")) and is_rejected(record, name)
