"""Cleans one host."""

import contextlib
import os
from typing import Dict, List, Optional, Sequence, Tuple

from ..home import BuildFolder, Home
from ..install.stores import is_trusted, note_of, note_store, noted_stores
from ..install.usage import Keeps
from ..source.debian.store import DebianStore
from .belongings import own_builds
from .builds import clean_build, mentions_of, why_busy
from .installs import clean_installs
from .supplies import clean_caches, clean_sources, clean_tools, clean_workshops
from .sweep import Sweep


def clean_host(
    home: Home,
    stores: Sequence[str],
    needed: Optional[Sequence[str]],
    sweep: Sweep,
    keeps: Optional[Keeps] = None,
    spared: Sequence[str] = (),
) -> List[str]:
    """Returns the ids of the installs in use. With `needed` unknown, every finished wheel stays."""
    notes = mended_notes(home, stores, sweep)
    noted = [root for root in notes.values() if root and root not in stores]
    strangers = [root for root in noted if not is_trusted(home, Home(root))]
    roots = {os.path.realpath(root): root for root in (*noted, *stores, home.root) if root not in strangers}
    uses = [clean_installs(Home(root), sweep, keeps or {}, spared) for root in roots.values()]
    doubts = [use.doubt for use in uses if use.doubt]
    doubts += [f"{path}, which names an environment that may use them, is damaged" for path in notes if not notes[path]]
    doubts += [f"{root}, whose environment may use them, is another user's" for root in strangers]
    in_use = sorted({key for use in uses for key in use.ids})
    # The locks stay held to the end: no step may start to use a tool or a cache that is about to go.
    with contextlib.ExitStack() as locks:
        kept, busy = _clean_builds(home, None if needed is None else [*needed, *in_use], sweep, locks)
        if any(use.busy for use in uses):
            busy.append("an environment is locked")
        if not locks.enter_context(sweep.holding(os.path.join(home.root, "queue.lock"))):
            busy.append("a build is being queued")
        if busy:
            sweep.note(f"Tools, sources and caches stay, as {' and '.join(busy)}.")
        else:
            mentions = [text for folder in kept for text in mentions_of(folder, DebianStore(home))]
            if doubts:
                sweep.note(f"Tools stay, as {doubts[0]}.")
            else:
                clean_tools(home, [*mentions, *(text for use in uses for text in use.mentions)], sweep)
            clean_sources(home, mentions, sweep)
            clean_caches(home, bool(kept), sweep)
    clean_workshops(home, sweep)
    return in_use


def mended_notes(home: Home, stores: Sequence[str], sweep: Sweep) -> Dict[str, Optional[str]]:
    """A damaged note of a store that the inventory names can be written again."""
    notes = noted_stores(home)
    for store in map(Home, stores):
        if notes.get(note_of(home, store), "") is None:
            notes[note_of(home, store)] = store.root
            if not sweep.check_mode:
                note_store(home, store)
    return notes


def _clean_builds(
    home: Home, needed: Optional[Sequence[str]], sweep: Sweep, locks: contextlib.ExitStack
) -> Tuple[List[BuildFolder], List[str]]:
    """The builds whose checkouts stay, and what is busy."""
    kept, busy = [], []
    for build_id in map(os.path.basename, own_builds(home)):
        folder = home.build(build_id)
        if not os.path.isdir(folder.root):
            continue
        state = why_busy(folder) if locks.enter_context(sweep.holding(folder.lock)) else "locked"
        if state:
            busy.append(f"build {build_id} is {state}")
        elif clean_build(folder, needed is None or build_id in needed, sweep):
            kept.append(folder)
    return kept, busy
