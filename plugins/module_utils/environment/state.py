"""Reads and writes an environment's state file and its copy. If both are lost, the host's files tell the state."""

import contextlib
import os
import time
from typing import Any, Dict, Iterator, List, Optional, Tuple, cast

from ..files import matching
from ..group import umask_in
from ..home import Home, locked_within
from ..records.install import STATE_FORMAT, Event, Generation, State
from ..storage import read_replaceable, remove_files, write_json
from .generations import KEEP, ROLLED_BACK, SWITCHES, generations_of, name_of, roles_of
from .layout import IN_USE_FILE, Place, pointers_in, pointers_near, site_of
from .owners import in_store
from .pointer import named_in, points_to
from .stock import PACKAGES, aside_generation, find_stock, plain_generation

_COPY = ".copy"
_SWITCHES_KEPT, _OTHER_EVENTS_KEPT = 200, 50


def new_event(action: str, generation: Optional[Generation], by: str) -> Event:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    build_id, version = (generation["id"], generation["version"]) if generation else (None, None)
    return {"action": action, "id": build_id, "version": version, "by": by, "at": at}


def read_state(place: Place) -> State:
    return examine_state(place)[0]


def examine_state(place: Place) -> Tuple[State, Optional[str]]:
    """The state, and what is wrong with its files. Writing it mends that."""
    path = place.state_file
    state, copy = load_state(path), load_state(path + _COPY)
    if state:
        has_no_copy_yet = "kind" not in state  # the first release wrote it
        return state, None if copy or has_no_copy_yet else f"{path}{_COPY} is missing or damaged"
    state = copy or _blank(place.path)
    _follow_pointer(place, state)
    if copy:
        return state, f"{path} is missing or damaged, and its copy was used"
    if state["live"] or os.path.lexists(path):
        return state, f"{path} is missing or damaged, and was worked out from the host's files"
    return state, None


def load_state(path: str) -> Optional[State]:
    """One file, as it is in effect: an interrupted switch has happened if the pointer says so, else not."""
    stored = read_replaceable(path, STATE_FORMAT)
    if stored is None or not _is_state(stored):
        return None
    state = cast(State, {**_blank(stored["path"]), **stored})
    if "earlier" not in stored:
        state["earlier"] = _earlier_by_history(state)
        left = state["staged"] if [past["action"] for past in state["history"][-1:]] == [ROLLED_BACK] else None
        state["rejected"] = [name_of(left)] if left else []
    change = state["change"]
    if change and points_to(state["pointer"], change["live"]):
        state["earlier"] = generations_of(state)
        state["live"], state["previous"], state["staged"] = change["live"], change["previous"], change["staged"]
        state["rejected"], state["hold"] = change.get("rejected", []), change.get("hold")
        last = max(_switches_in(state["history"]), default=0)  # an equal event before it was of the same second
        if change["event"] not in state["history"][last:]:
            state["history"].append(change["event"])
    earlier = [generation for role, generation in roles_of(state) if role == "earlier"]
    state["earlier"] = [generation for generation in earlier if os.path.isdir(generation["folder"])]
    return state


def write_state(place: Place, state: State) -> None:
    """The copy comes first, so that it is never behind."""
    state["kind"] = place.kind
    if place.interpreter:
        state["python"] = place.interpreter.path
    for path in (place.state_file + _COPY, place.state_file):
        write_json(path, {**state, "history": _recent(state["history"])})


def remove_state(place: Place) -> None:
    remove_files(place.state_file, place.state_file + _COPY)


def states_in(store: Home) -> Dict[str, List[State]]:
    """For each state file, what it and its copy say, as far as they can be read."""
    paths = sorted(
        {path.rpartition(".json")[0] + ".json" for path in matching(store.state, "*.json", "*.json" + _COPY)}
    )
    return {path: [state for state in (load_state(path), load_state(path + _COPY)) if state] for path in paths}


def _blank(path: str) -> State:
    return {
        "format": STATE_FORMAT,
        "path": path,
        "pointer": None,
        "making": False,
        "live": None,
        "previous": None,
        "staged": None,
        "change": None,
        "history": [],
        "earlier": [],
        "keep": KEEP,
        "rejected": [],
        "hold": None,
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
    """Each host that shares a path adds an event, and those must not push out the switches."""
    switches = _switches_in(history)[-_SWITCHES_KEPT:]
    return [
        past for index, past in enumerate(history) if index in switches or len(history) - index <= _OTHER_EVENTS_KEPT
    ]


def ensure_state(place: Place, state: State) -> None:
    """A store without any state keeps all."""
    if not state["live"] and not os.path.exists(place.state_file):
        write_state(place, state)


@contextlib.contextmanager
def locked_state(place: Place, check_mode: bool) -> Iterator[State]:
    """The state, under the store's lock. A host that has no store gets none."""
    os.umask(umask_in(place.store.root))
    with contextlib.ExitStack() as stack:
        stack.enter_context(in_store(place.store.root, check_mode))
        if not check_mode and os.path.isdir(place.store.root):
            stack.enter_context(locked_within(place.lock_file))
        yield read_state(place)


def _generation_in(folder: str, libraries: List[str]) -> Generation:
    """What was asked of it is not known, so verification asks only for right answers."""
    found = ((package, wheel.version) for package in PACKAGES for wheel in find_stock([site_of(folder)], package))
    package, version = next(found, (PACKAGES[0], "unknown"))
    generation = plain_generation(folder, package, version)
    generation["id"], generation["libraries"] = os.path.basename(folder).rpartition("-")[0], libraries
    return generation


def _follow_pointer(place: Place, state: State) -> None:
    """For a state that is blank, or a copy that may be behind: the build that users get is the live one."""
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
    """Other installs may be other environments'. The previous one is named only where there is no choice."""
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


def _earlier_by_history(state: State) -> List[Generation]:
    """The first release recorded no generation but the live, the previous and the staged one."""
    live = state["live"]
    ids = [event["id"] for event in reversed(state["history"]) if event["id"]]
    if not (live and live.get("id")):
        return []
    folders = [path for key in dict.fromkeys(ids) for path in matching(os.path.dirname(live["folder"]), f"{key}-*")]
    return [_generation_in(folder, live["libraries"]) for folder in folders]


def _made_at(folder: str) -> float:
    try:
        return os.stat(os.path.join(folder, IN_USE_FILE)).st_mtime
    except OSError:
        return 0
