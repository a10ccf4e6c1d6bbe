"""Reads and writes an environment's state file and its copy. If both are lost, the host's files tell the state."""

import contextlib
import os
import re
import shutil
import time
from typing import Any, Dict, Iterator, List, Optional, Tuple, cast

from ..files import matching
from ..group import umask_in
from ..home import Home, locked_within
from ..records.install import STATE_FORMAT, Action, Event, Generation, Role, State
from ..storage import read_replaceable, remove_files, write_json
from .generations import KEEP, SWITCHES, generations_of, id_in, name_of, roles_of
from .layout import Place, pointers_in, pointers_near, site_of
from .owners import in_store
from .pointer import named_in, points_to
from .stock import PACKAGES, aside_generation, find_stock, plain_generation

_COPY = ".copy"
_SWITCHES_KEPT, _OTHER_EVENTS_KEPT = 200, 50


def new_event(action: Action, generation: Optional[Generation], by: str) -> Event:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    wheel_id, version = (generation["id"], generation["version"]) if generation else (None, None)
    return {"action": action.value, "id": wheel_id, "version": version, "by": by, "at": at}


def read_state(place: Place) -> State:
    return examine_state(place)[0]


def examine_state(place: Place) -> Tuple[State, Optional[str]]:
    """Return the state, and what is wrong with its files. Writing the state mends that."""
    path = place.state_file
    state, copy = _load(path, place.store), _load(path + _COPY, place.store)
    if state:
        lacks_copy = not copy and not _is_of_first_release(read_replaceable(path, STATE_FORMAT) or {})
        return state, f"{path}{_COPY} is missing or damaged" if lacks_copy else None
    state = copy or _blank(place.path, place.store)
    _follow_pointer(place, state)
    if copy:
        return state, f"{path} is missing or damaged, and its copy was used"
    if state["live"] or os.path.lexists(path):
        return state, f"{path} is missing or damaged, and was worked out from the host's files"
    return state, None


def write_state(place: Place, state: State) -> None:
    """Write both files. The copy comes first, so that it is never behind."""
    state["kind"] = place.kind
    if place.interpreter:
        state["python"] = place.interpreter.path
    for path in (place.state_file + _COPY, place.state_file):
        write_json(path, {**state, "history": _recent(state["history"])})


def remove_state(place: Place) -> None:
    remove_files(place.state_file, place.state_file + _COPY)


def states_in(store: Home) -> Dict[str, List[State]]:
    """Return, for each state file, what it and its copy say, as far as they can be read."""
    paths = sorted(
        {path.rpartition(".json")[0] + ".json" for path in matching(store.state, "*.json", "*.json" + _COPY)}
    )
    return {path: [state for state in (_load(path, store), _load(path + _COPY, store)) if state] for path in paths}


def upgrade_state(stored: Dict[str, Any], store: Home) -> State:
    """Give a state that any version of tffleet stored all of today's keys."""
    state = {**_blank(stored["path"], store), **stored}
    state["history"] = [{"version": None, **past} for past in state["history"]]
    change = state["change"]
    if change:
        state["change"] = {"rejected": [], "hold": None, **change, "event": {"version": None, **change["event"]}}
    if "earlier" not in stored:  # the first release recorded only the live, the previous and the staged generation
        live, events = state["live"], state["history"][::-1]
        if live and live.get("id"):
            patterns = dict.fromkeys(f"{past['id']}-*" for past in events if past["id"])
            folders = matching(os.path.dirname(live["folder"]), *patterns)
            state["earlier"] = [_generation_in(folder, live["libraries"]) for folder in folders]
        if state["staged"] and events and events[0]["action"] == Action.ROLLED_BACK:
            state["rejected"] = [name_of(state["staged"])]
    return cast(State, state)


def _is_of_first_release(stored: Dict[str, Any]) -> bool:
    """The first release wrote no copy of the state, and did not record the environment's kind."""
    return "kind" not in stored


def _load(path: str, store: Home) -> Optional[State]:
    """Read one file as it is in effect: an interrupted switch has happened if the pointer says so, and else not."""
    stored = read_replaceable(path, STATE_FORMAT)
    if stored is None or not _is_state(stored):
        return None
    state = upgrade_state(stored, store)
    change = state["change"]
    if change and points_to(state["pointer"], change["live"]):
        state["earlier"] = generations_of(state)
        state["live"], state["previous"], state["staged"] = change["live"], change["previous"], change["staged"]
        state["rejected"], state["hold"] = change["rejected"], change["hold"]
        last = max(_switches_in(state["history"]), default=0)  # an equal event before it was of the same second
        if change["event"] not in state["history"][last:]:
            state["history"].append(change["event"])
    earlier = [generation for role, generation in roles_of(state) if role is Role.EARLIER]
    state["earlier"] = [generation for generation in earlier if os.path.isdir(generation["folder"])]
    return state


def _blank(path: str, store: Home) -> State:
    """Return a state with no generation, which says of the environment what its path tells."""
    is_in_home = os.path.dirname(path) == store.environments
    site = re.search(r"/(python[\d.]+)/(site|dist)-packages$", path)
    if site:
        kind: Optional[str] = "user" if store.root.endswith("/.local/lib/tffleet") else "system"
    else:
        kind = "conda" if matching(path, "conda-meta") else "venv" if matching(path, "bin/activate") else None
    return {
        "format": STATE_FORMAT,
        "path": path,
        "name": os.path.basename(path) if is_in_home else None,
        "kind": kind,
        "python": shutil.which(site.group(1)) if site else None,
        "made": is_in_home,
        "making": False,
        "pointer": None,
        "live": None,
        "previous": None,
        "staged": None,
        "earlier": [],
        "keep": KEEP,
        "rejected": [],
        "hold": None,
        "change": None,
        "history": [],
    }


def _is_state(stored: Any) -> bool:
    generations = [stored.get(role) for role in ("live", "previous", "staged")]
    whole = all(
        generation is None or (isinstance(generation, dict) and "folder" in generation) for generation in generations
    )
    return whole and isinstance(stored.get("path"), str) and isinstance(stored.get("history", []), list)


def _switches_in(history: List[Event]) -> List[int]:
    return [index for index, past in enumerate(history) if past["action"] in SWITCHES]


def _recent(history: List[Event]) -> List[Event]:
    """Trim the history. Each host that shares a path adds an event, and those must not push out the switches."""
    switches = _switches_in(history)[-_SWITCHES_KEPT:]
    return [
        past for index, past in enumerate(history) if index in switches or len(history) - index <= _OTHER_EVENTS_KEPT
    ]


def ensure_state(place: Place, state: State) -> None:
    """Write a first state, since a store that has none keeps every install."""
    if not state["live"] and not os.path.exists(place.state_file):
        write_state(place, state)


@contextlib.contextmanager
def locked_state(place: Place, check_mode: bool) -> Iterator[State]:
    """Yield the state, under the store's lock. This makes no store on a host that has none."""
    os.umask(umask_in(place.store.root))
    with contextlib.ExitStack() as stack:
        stack.enter_context(in_store(place.store.root, check_mode))
        if not check_mode and os.path.isdir(place.store.root):
            stack.enter_context(locked_within(place.lock_file))
        yield read_state(place)


def _generation_in(folder: str, libraries: List[str]) -> Generation:
    """Describe a folder that no state records.

    Its settings are not known, so verification asks only for right answers.
    """
    found = ((package, wheel.version) for package in PACKAGES for wheel in find_stock([site_of(folder)], package))
    package, version = next(found, (PACKAGES[0], "unknown"))
    generation = plain_generation(folder, package, version)
    generation["id"], generation["libraries"] = id_in(os.path.basename(folder)), libraries
    return generation


def _follow_pointer(place: Place, state: State) -> None:
    """Correct a blank state, or a copy that may be behind, so that the generation which users get is the live one."""
    for pointer in pointers_in(place):
        named = named_in(pointer)
        if named is None:
            continue
        before = state["live"]
        if before is None or before["folder"] != named[0]:
            known = generations_of(state)
            live = next(
                (generation for generation in known if generation["folder"] == named[0]), None
            ) or _generation_in(*named)
            state["pointer"], state["live"], state["previous"], state["earlier"] = pointer, live, before, known
            if before is None:
                _find_the_rest(place, state, live)
        return


def _find_the_rest(place: Place, state: State, live: Generation) -> None:
    """Add the store's other installs.

    They may be other environments', so one is the previous only if there is no choice.
    """
    own = list(map(os.path.realpath, pointers_in(place)))
    neighbours = [path for path in pointers_near(place.store) if os.path.realpath(path) not in own]
    neighbours += [path for path in matching(place.store.state, "*.json") if path != place.state_file]
    folders = [path for path in matching(os.path.realpath(place.store.installs), "*-*") if path != live["folder"]]
    others = [_generation_in(folder, live["libraries"]) for folder in sorted(folders, key=_made_at, reverse=True)]
    others = [generation for generation in others if generation["package"] == live["package"]]
    older = [generation for generation in others if _made_at(generation["folder"]) <= _made_at(live["folder"])]
    stock: Optional[Generation] = aside_generation(os.path.dirname(state["pointer"] or ""), live["package"])
    if not older:
        state["previous"] = stock
    elif len(older) == 1 and not neighbours:
        state["previous"] = older[0]
    state["earlier"] = [*others, *filter(None, [stock])]


def _made_at(folder: str) -> float:
    """Return the time of the folder's oldest entry, since any one of them may have been removed or written anew."""
    try:
        return min(map(os.path.getmtime, matching(folder, "*")), default=0)
    except OSError:
        return 0
