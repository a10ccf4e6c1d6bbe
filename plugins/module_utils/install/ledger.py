"""An environment's state on disk: a file, its copy, and what is left to go by when both are lost."""

import os
import time
from typing import Any, Dict, List, Optional, Tuple, cast

from ..files import matching
from ..home import Home
from ..records.install import STATE_FORMAT, Build, Event, State
from ..storage import read_replaceable, remove_files, write_json
from .generations import KEEP, ROLLED_BACK, SWITCHES, builds_of, generations_of, name_of
from .layout import Place
from .pointer import points_to
from .recovery import earlier_by_history, follow_pointer

COPY = ".copy"
_SWITCHES_KEPT, _OTHER_EVENTS_KEPT = 200, 50


def event(action: str, build: Optional[Build], by: str) -> Event:
    at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    build_id, version = (build["id"], build["version"]) if build else (None, None)
    return {"action": action, "id": build_id, "version": version, "by": by, "at": at}


def read_state(place: Place) -> State:
    return examine_state(place)[0]


def examine_state(place: Place) -> Tuple[State, Optional[str]]:
    """The state, and what is wrong with its files. Writing it mends that."""
    path = place.state_file
    state, copy = load_state(path), load_state(path + COPY)
    if state:
        has_no_copy_yet = "kind" not in state  # the first release wrote it
        return state, None if copy or has_no_copy_yet else f"{path}{COPY} is missing or damaged"
    state = copy or _blank(place.path)
    follow_pointer(place, state)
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
        state["earlier"] = earlier_by_history(state)
        left = state["staged"] if [past["action"] for past in state["history"][-1:]] == [ROLLED_BACK] else None
        state["rejected"] = [name_of(left)] if left else []
    change = state["change"]
    if change and points_to(state["pointer"], change["live"]):
        state["earlier"] = builds_of(state)
        state["live"], state["previous"], state["staged"] = change["live"], change["previous"], change["staged"]
        state["rejected"], state["hold"] = change.get("rejected", []), change.get("hold")
        last = max(_switches_in(state["history"]), default=0)  # an equal event before it was of the same second
        if change["event"] not in state["history"][last:]:
            state["history"].append(change["event"])
    earlier = [build for role, build in generations_of(state) if role == "earlier"]
    state["earlier"] = [build for build in earlier if os.path.isdir(build["folder"])]
    return state


def write_state(place: Place, state: State) -> None:
    """The copy comes first, so that it is never behind."""
    state["kind"] = place.kind
    if place.interpreter:
        state["python"] = place.interpreter.path
    for path in (place.state_file + COPY, place.state_file):
        write_json(path, {**state, "history": _recent(state["history"])})


def remove_state(place: Place) -> None:
    remove_files(place.state_file, place.state_file + COPY)


def states_in(store: Home) -> Dict[str, List[State]]:
    """For each state file, what it and its copy say, as far as they can be read."""
    paths = sorted({path.rpartition(".json")[0] + ".json" for path in matching(store.state, "*.json", "*.json" + COPY)})
    return {path: [state for state in (load_state(path), load_state(path + COPY)) if state] for path in paths}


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
    builds = [stored.get(role) for role in ("live", "previous", "staged")]
    whole = all(build is None or (isinstance(build, dict) and "folder" in build) for build in builds)
    return whole and isinstance(stored.get("path"), str) and isinstance(stored.get("history", []), list)


def _switches_in(history: List[Event]) -> List[int]:
    return [index for index, past in enumerate(history) if past["action"] in SWITCHES]


def _recent(history: List[Event]) -> List[Event]:
    """Each host that shares a path adds an event, and those must not push out the switches."""
    switches = _switches_in(history)[-_SWITCHES_KEPT:]
    return [
        past for index, past in enumerate(history) if index in switches or len(history) - index <= _OTHER_EVENTS_KEPT
    ]
