"""Cleans one host: first the installs that nothing needs, and then what builds have left."""

import contextlib
import os
from typing import Dict, Iterable, List, NamedTuple, Optional, Sequence, Tuple

from ..environment.generations import generations_of, id_in
from ..environment.layout import (
    IN_USE_FILE,
    SCRATCH_PREFIX,
    is_trusted,
    note_of,
    note_store,
    noted_stores,
    wheels_folder,
)
from ..environment.owners import in_store
from ..environment.state import states_in
from ..files import matching, text_of
from ..home import BuildFolder, Home
from ..install.usage import Keeps, installs_in_use, kept_installs
from ..records.users import Venv
from ..users.venvs import needed_by, present_venvs
from .builder import (
    clean_build,
    clean_bundling,
    clean_caches,
    clean_sources,
    clean_tools,
    mentions_of,
    own_builds,
    why_busy,
)
from .cleanup import Cleanup, own_in


class Use(NamedTuple):
    ids: List[str]  # of the installs that stay because they are in use
    mentions: List[str]  # texts with the path of everything that the store's environments depend on
    busy: bool  # an install is under way, and may be about to depend on more
    doubt: Optional[str]  # why it is not known what they depend on


def clean_host(
    home: Home,
    stores: Sequence[str],
    needed: Optional[Sequence[str]],
    cleanup: Cleanup,
    keeps: Optional[Keeps] = None,
    spared: Sequence[str] = (),
) -> List[str]:
    """Return the ids of the installs in use. With `needed` unknown, every finished wheel stays."""
    notes = mended_notes(home, stores, cleanup)
    noted = [root for root in notes.values() if root and root not in stores]
    strangers = [root for root in noted if not is_trusted(home, Home(root))]
    roots = {os.path.realpath(root): root for root in (*noted, *stores, home.root) if root not in strangers}
    uses = [clean_installs(Home(root), cleanup, keeps or {}, spared) for root in roots.values()]
    doubts = [use.doubt for use in uses if use.doubt]
    doubts += [f"{path}, which names an environment that may use them, is damaged" for path in notes if not notes[path]]
    doubts += [f"{root}, whose environment may use them, is another user's" for root in strangers]
    in_use = sorted({key for use in uses for key in use.ids})
    # The locks stay held to the end: no step may start to use a tool or a cache that is about to go.
    with contextlib.ExitStack() as locks:
        kept, busy = _clean_builds(home, None if needed is None else [*needed, *in_use], cleanup, locks)
        if any(use.busy for use in uses):
            busy.append("an environment is locked")
        if not locks.enter_context(cleanup.holding(os.path.join(home.root, "queue.lock"))):
            busy.append("a build is being queued")
        if busy:
            cleanup.note(f"Tools, sources and caches stay, as {' and '.join(busy)}.")
        else:
            mentions = [text for folder in kept for text in mentions_of(folder)]
            if doubts:
                cleanup.note(f"Tools stay, as {doubts[0]}.")
            else:
                clean_tools(home, [*mentions, *(text for use in uses for text in use.mentions)], cleanup)
            clean_sources(home, mentions, cleanup)
            clean_caches(home, bool(kept), cleanup)
    clean_bundling(home, cleanup)
    return in_use


def mended_notes(home: Home, stores: Sequence[str], cleanup: Cleanup) -> Dict[str, Optional[str]]:
    """Return the noted stores, after writing again each damaged note of a store that the inventory names."""
    notes = noted_stores(home)
    for store in map(Home, stores):
        if notes.get(note_of(home, store), "") is None:
            notes[note_of(home, store)] = store.root
            if not cleanup.check_mode:
                note_store(home, store)
    return notes


def _clean_builds(
    home: Home, needed: Optional[Sequence[str]], cleanup: Cleanup, locks: contextlib.ExitStack
) -> Tuple[List[BuildFolder], List[str]]:
    """Clean each build's folder. Return the builds whose checkouts stay, and what is busy."""
    kept, busy = [], []
    for build_id in map(os.path.basename, own_builds(home)):
        folder = home.build(build_id)
        if not os.path.isdir(folder.root):
            continue
        state = why_busy(folder) if locks.enter_context(cleanup.holding(folder.lock)) else "locked"
        if state:
            busy.append(f"build {build_id} is {state}")
        elif clean_build(folder, needed is None or build_id in needed, cleanup):
            kept.append(folder)
    return kept, busy


def clean_installs(store: Home, cleanup: Cleanup, keeps: Keeps, spared: Sequence[str] = ()) -> Use:
    """Clean one store.

    `spared` names the installs that venvs on other hosts need, as a shared home may bring one here.
    """
    with in_store(store.root, cleanup.check_mode):
        return _clean_installs(store, cleanup, keeps, spared)


def _clean_installs(store: Home, cleanup: Cleanup, keeps: Keeps, spared: Sequence[str]) -> Use:
    venvs = present_venvs(store, cleanup.check_mode)
    with cleanup.holding(os.path.join(store.state, "lock")) as free:
        used = installs_in_use(store, keeps, {*needed_by(venvs, store), *spared})
        _, doubt, remedy = kept_installs(store, keeps)
        if doubt:
            cleanup.note(f"All of {store.installs} stays, as {doubt}. {remedy}")
        if os.path.isdir(store.installs) and not os.access(store.installs, os.W_OK):
            cleanup.note(f"This user may not clean {store.installs}. With --become it is cleaned as root.")
        elif free:
            for folder in own_installs(store):
                if folder not in used and cleanup.is_old(folder):
                    cleanup.remove("installs", folder)
            # Whoever stages holds the lock.
            for folder in matching(store.installs, SCRATCH_PREFIX + "*"):
                cleanup.remove("temporary files", folder)
            for folder in filter(cleanup.is_old, own_wheels(store)):
                cleanup.remove("caches", folder)
            for folder in (store.installs, wheels_folder(store)):
                cleanup.remove_leftovers(folder)
        ids = sorted(id_in(os.path.basename(folder)) for folder in used)
        return Use(ids, [*libraries_of(store, used, venvs), *_mentions(store)], not free, doubt)


def libraries_of(store: Home, folders: Iterable[str], venvs: Iterable[Venv]) -> List[str]:
    """Return the CUDA libraries of these installs and of these venvs' pins."""
    paths = [path for venv in venvs if venv["pin"] for path in venv["pin"]["libraries"]]
    staying = set(map(os.path.realpath, folders))
    for state in (state for both in states_in(store).values() for state in both):
        generations = [*generations_of(state), *generations_of(state["change"] or {})]
        paths += [
            path
            for generation in generations
            if os.path.realpath(generation["folder"]) in staying
            for path in generation["libraries"]
        ]
    return paths


def _mentions(store: Home) -> List[str]:
    return [text for both in states_in(store).values() for state in both for text in python_mentions(state["path"])]


def python_mentions(environment: str) -> List[str]:
    python = os.path.realpath(os.path.join(environment, "bin", "python"))
    return [environment, python, text_of(os.path.join(environment, "pyvenv.cfg"))]


def own_installs(store: Home) -> List[str]:
    return own_in(store.installs, IN_USE_FILE)


def own_wheels(store: Home) -> List[str]:
    return own_in(wheels_folder(store))
