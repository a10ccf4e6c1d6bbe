"""Lets a tf_home know of the environments outside it, whichever inventory made them: they may use its tools."""

import contextlib
import os
from typing import Dict, List, Optional, Sequence

from ..errors import FleetError
from ..files import distinct, matching
from ..group import group_of
from ..home import Home
from ..storage import digest_of, read_replaceable, write_json
from .layout import nearest_existing

_PLACE_FORMAT = 1
USUAL_STORES = ("~/.local/lib/tffleet", "/usr/local/lib/tffleet")  # of the kinds `user` and `system`


def note_of(home: Home, store: Home) -> str:
    return os.path.join(home.root, f"store-{digest_of(store.root)}.json")


def note_store(home: Home, store: Home) -> None:
    # An install as root must not leave a folder that the user's own builds cannot write to.
    may_make = os.stat(nearest_existing(home.root)).st_uid == os.geteuid()
    if store.root != home.root and (may_make or os.path.isdir(home.root)):
        with contextlib.suppress(OSError):
            write_json(note_of(home, store), {"format": _PLACE_FORMAT, "store": store.root})
            if os.geteuid() == 0:
                owner = os.stat(home.root)
                os.chown(note_of(home, store), owner.st_uid, owner.st_gid, follow_symlinks=False)


def noted_stores(home: Home) -> Dict[str, Optional[str]]:
    """By the note's path. None for a note that is damaged."""
    return {
        path: (read_replaceable(path, _PLACE_FORMAT) or {}).get("store") for path in matching(home.root, "store-*.json")
    }


def known_stores(home: Home, others: Sequence[str]) -> List[Home]:
    roots = list(map(os.path.expanduser, USUAL_STORES))
    with contextlib.suppress(FleetError, OSError):
        roots += filter(None, noted_stores(home).values())
    trusted = [root for root in roots if is_trusted(home, Home(root))]
    return [Home(root) for root in distinct([home.root, *others, *trusted])]


def is_trusted(home: Home, store: Home) -> bool:
    """Of a store that the inventory does not name. Once it has been deleted, anyone may be able to make it again."""
    group = group_of(home.root)
    for folder in filter(os.path.lexists, (store.root, store.state)):
        if os.lstat(folder).st_uid not in (0, os.geteuid()) and (
            os.path.islink(folder) or not group or group_of(folder) != group
        ):
            return False
    return True
