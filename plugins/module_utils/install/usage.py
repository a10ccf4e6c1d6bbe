"""Tells which installs are still needed by an environment, a user's venv or a running process."""

import contextlib
import fcntl
import os
from typing import Dict, Iterable, List, Mapping, NamedTuple, Optional, Set

from ..environment.generations import generations_of, kept_of
from ..environment.layout import IN_USE_FILE, pointers_near, pointers_under, read_text
from ..environment.pointer import named_in
from ..environment.state import states_in
from ..files import is_inside, matching
from ..home import Home
from ..users.venvs import needed_by, registry_doubt, venvs_in

Keeps = Mapping[str, int]  # tf_keep by an environment's path; 0 for one that is being uninstalled


class KeptInstalls(NamedTuple):
    folders: Set[str]  # real paths
    doubt: Optional[str]  # why there may be more
    remedy: str = "A rollout to that environment writes it anew."


def installs_in_use(store: Home, keeps: Optional[Keeps] = None, for_venvs: Optional[Set[str]] = None) -> Set[str]:
    """Return the folders that a state keeps, a pointer names or a process may import from. In doubt, return all.

    `for_venvs` names the installs that users' venvs need, by default those in this store's registry.
    """
    folders, claims = matching(store.installs, "*"), kept_installs(store, keeps or {})
    names = needed_by(venvs_in(store), store) if for_venvs is None else for_venvs
    claimed = {folder for folder in folders if claims.doubt or os.path.realpath(folder) in claims.folders}
    claimed |= {folder for folder in folders if os.path.basename(folder) in names}
    return claimed | running_from(folder for folder in folders if folder not in claimed)


def kept_installs(store: Home, keeps: Keeps) -> KeptInstalls:
    by_path: Dict[str, int] = {os.path.realpath(path): keep for path, keep in keeps.items()}
    files = states_in(store)
    states = [state for both in files.values() for state in both]
    doubts = [f"{path} is damaged" for path, both in files.items() if not both]
    if not files and not (keeps and not any(keeps.values())) and matching(store.installs, "*"):
        doubts.append(f"{store.state} says nothing of them")
    folders: List[str] = []
    for state in states:
        keep = by_path.get(os.path.realpath(state["path"]), state["keep"])
        generations = [*kept_of(state, keep), *generations_of(state["change"] or {})] if keep else []
        folders += [generation["folder"] for generation in generations]
    known = [state["path"] for state in states]
    for pointer in (*pointers_near(store), *(found for path in (*keeps, *known) for found in pointers_under(path))):
        named = named_in(pointer)
        if any(is_inside(pointer, path) for path, keep in keeps.items() if not keep):
            continue
        folders += [named[0]] if named else []
        if named and is_inside(named[0], store.installs) and not any(is_inside(pointer, path) for path in known):
            doubts.append(f"the state of {pointer} is lost")
    claimed, unknown = set(map(os.path.realpath, folders)), registry_doubt(store)
    if unknown and not doubts:
        remedy = "A venv writes its file anew when it is next used. If the venv is gone, delete the file."
        return KeptInstalls(claimed, f"{unknown}, and a user's venv may be pinned", remedy)
    return KeptInstalls(claimed, doubts[0] if doubts else None)


def running_from(folders: Iterable[str]) -> Set[str]:
    mapped = "".join(_mappings())
    return {folder for folder in folders if _is_locked(folder) or os.path.realpath(folder) + "/" in mapped}


def _is_locked(folder: str) -> bool:
    try:
        with open(os.path.join(folder, IN_USE_FILE), "r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True
    return False


def _mappings() -> List[str]:
    """Return the memory map of each process that can be read.

    A daemon that closed its descriptors has lost its lock, but still has the libraries mapped.
    """
    texts = []
    for path in matching("/proc", "[0-9]*/maps"):
        with contextlib.suppress(OSError):
            texts.append(read_text(path) or "")
    return texts
