"""Frees the installs that no environment and no process has a use for."""

import os
from typing import Iterable, List, NamedTuple, Optional, Sequence

from ..files import matching, text_of
from ..home import Home
from ..install.generations import builds_of
from ..install.layout import SCRATCH_PREFIX
from ..install.ledger import states_in
from ..install.owners import in_store
from ..install.usage import Keeps, claims_on, installs_in_use
from ..install.venvs import needed_by, present_venvs
from ..install.wheels import Wheels
from ..records.users import Venv
from .belongings import own_installs, own_wheels
from .sweep import Sweep


class Use(NamedTuple):
    ids: List[str]  # of the installs that stay because they are in use
    mentions: List[str]  # texts with the path of everything that the store's environments depend on
    busy: bool  # an install is under way, and may be about to depend on more
    doubt: Optional[str]  # why it is not known what they depend on


def clean_installs(store: Home, sweep: Sweep, keeps: Keeps, spared: Sequence[str] = ()) -> Use:
    """`spared` names the installs that venvs on other hosts need. A shared home may bring such a venv here."""
    with in_store(store.root, sweep.check_mode):
        return _clean_installs(store, sweep, keeps, spared)


def _clean_installs(store: Home, sweep: Sweep, keeps: Keeps, spared: Sequence[str]) -> Use:
    venvs = present_venvs(store, sweep.check_mode)
    with sweep.holding(os.path.join(store.state, "lock")) as free:
        used = installs_in_use(store, keeps, {*needed_by(venvs, store), *spared})
        _, doubt, remedy = claims_on(store, keeps)
        if doubt:
            sweep.note(f"All of {store.installs} stays, as {doubt}. {remedy}")
        if os.path.isdir(store.installs) and not os.access(store.installs, os.W_OK):
            sweep.note(f"This user may not clean {store.installs}. With --become it is cleaned as root.")
        elif free:
            for folder in own_installs(store):
                if folder not in used and sweep.is_old(folder):
                    sweep.remove("installs", folder)
            # Whoever stages holds the lock.
            for folder in matching(store.installs, SCRATCH_PREFIX + "*"):
                sweep.remove("temporary files", folder)
            for folder in filter(sweep.is_old, own_wheels(store)):
                sweep.remove("caches", folder)
            for folder in (store.installs, Wheels(store).root):
                sweep.remove_leftovers(folder)
        ids = sorted(os.path.basename(folder).rpartition("-")[0] for folder in used)
        return Use(ids, [*libraries_of(store, used, venvs), *_mentions(store)], not free, doubt)


def libraries_of(store: Home, folders: Iterable[str], venvs: Iterable[Venv]) -> List[str]:
    """Return the CUDA libraries of these installs and of these venvs' pins."""
    paths = [path for venv in venvs if venv["pin"] for path in venv["pin"]["libraries"]]
    staying = set(map(os.path.realpath, folders))
    for state in (state for both in states_in(store).values() for state in both):
        builds = [*builds_of(state), *builds_of(state["change"] or {})]
        paths += [
            path for build in builds if os.path.realpath(build["folder"]) in staying for path in build["libraries"]
        ]
    return paths


def _mentions(store: Home) -> List[str]:
    return [text for both in states_in(store).values() for state in both for text in python_mentions(state["path"])]


def python_mentions(environment: str) -> List[str]:
    python = os.path.realpath(os.path.join(environment, "bin", "python"))
    return [environment, python, text_of(os.path.join(environment, "pyvenv.cfg"))]
