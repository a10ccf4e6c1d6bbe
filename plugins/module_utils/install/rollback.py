"""Returns an environment to an earlier generation, from what is on the host, and holds it there."""

import contextlib
import os
from typing import Any, Dict, Iterator, Optional

from ..errors import FleetError
from ..group import umask_in
from ..home import Home, locked_within
from ..records.install import Build, Change, Checks, State, UnderHold
from .condition import working_interpreter
from .contents import changed_files
from .findings import forget
from .generations import INSTALLED, ROLLED_BACK, SWITCHES, find_generation, name_of
from .layout import Interpreter, Place
from .ledger import event, read_state, write_state
from .owners import in_store
from .switch import switch
from .verify import verify

_REMEDY = (
    "The live install was left as it is. Choose a generation from `tffleet history` for `tffleet rollback --to ID`,"
    " or put the settings that you want back into the inventory and build."
)


@contextlib.contextmanager
def changing(place: Place, check_mode: bool) -> Iterator[State]:
    """The state, under the store's lock. A host that has no store gets none."""
    os.umask(umask_in(place.store.root))
    with contextlib.ExitStack() as stack:
        stack.enter_context(in_store(place.store.root, check_mode))
        if not check_mode and os.path.isdir(place.store.root):
            stack.enter_context(locked_within(place.lock_file))
        yield read_state(place)


def roll_back(
    place: Place, checks: Checks, by: str, check_mode: bool, to: Optional[str] = None, hold: bool = False
) -> Dict[str, Any]:
    with changing(place, check_mode) as state:
        unfinished = state["change"]
        resumed = unfinished if unfinished and unfinished["event"]["action"] == ROLLED_BACK and not to else None
        target = resumed["live"] if resumed else _target(place, state, to)
        if target == state["live"] and not unfinished:  # so that a rollback which missed some hosts can be run again
            holds = hold and bool(state["rejected"]) and not state["hold"]
            if holds:
                state["hold"] = event("held", target, by)
                state["history"].append(event("held", target, by))
            if holds and not check_mode:
                write_state(place, state)
            return {**_result(holds, target, bool(state["hold"])), "switched": False}
        interpreter = working_interpreter(place, state)
        if not resumed:
            _prove(target, place.kind, interpreter, checks, target == state["live"])
        change = resumed or return_to(target, state, by)
        if hold or change.get("hold"):
            change["hold"] = change["event"]
        if not check_mode:
            switch(place, interpreter, state, change)
        return {**_result(True, target, bool(change.get("hold"))), "switched": True}


def return_to(target: Build, state: State, by: str) -> Change:
    """The build that is left becomes the staged one, so that going forward again needs no delivery."""
    live = state["live"]
    left = live if live and live["folder"] != target["folder"] else None
    rejected = [*state["rejected"], *([name_of(left)] if left and left["id"] else [])]
    return {
        "live": target,
        "previous": left if left and not left["id"] else None,
        "staged": state["staged"] if not left else left if left["id"] else None,
        "event": event(ROLLED_BACK, target, by),
        "rejected": [name for name in dict.fromkeys(rejected) if name != name_of(target)],
        "hold": state["hold"],
    }


def keep_hold(change: Change, state: State, given: UnderHold) -> None:
    change["rejected"] = list(dict.fromkeys([*state["rejected"], *given["rejected"]]))
    change["hold"] = state["hold"] or given["hold"]


def pin(
    home: Home, place: Place, checks: Checks, by: str, check_mode: bool, to: str, held: Optional[UnderHold]
) -> Dict[str, Any]:
    """Verify a generation that the wheelhouse lacks, and make it live: tf_pin's, or the live one under a hold."""
    with changing(place, check_mode) as state:
        live, target, interpreter = state["live"], _target(place, state, to), working_interpreter(place, state)
        _prove(target, place.kind, interpreter, checks, target == state["live"])
        action, previous = ("repaired", state["previous"]) if target == live else (INSTALLED, live)
        if not check_mode:
            change: Change = {"live": target, "previous": previous, "staged": None, "event": event(action, target, by)}
            if held:
                change["staged"] = state["staged"]
                keep_hold(change, state, held)
            switch(place, interpreter, state, change)
            forget(home, place)
        return {**_result(True, target, bool(held)), "state": action}


def release(place: Place, by: str, check_mode: bool) -> bool:
    """Returns whether there was a hold."""
    with changing(place, check_mode) as state:
        was_held = bool(state["hold"])
        if was_held and not check_mode:
            state["hold"], state["rejected"] = None, []
            if state["change"]:
                state["change"]["hold"], state["change"]["rejected"] = None, []
            state["history"].append(event("released", state["live"], by))
            write_state(place, state)
        return was_held


def _target(place: Place, state: State, to: Optional[str]) -> Build:
    if to:
        found = find_generation(state, to)
        if found is None:
            raise FleetError("no-previous-install", f"{place.path} has no generation {to}.", _REMEDY)
        return found
    live, previous = state["live"], state["previous"]
    switches = [past["action"] for past in state["history"] if past["action"] in SWITCHES]
    if live and switches[-1:] == [ROLLED_BACK]:
        return live
    if live is None or previous is None:
        raise FleetError("no-previous-install", f"{place.path} has no earlier install to return to.", _REMEDY)
    return previous


def _prove(build: Build, kind: str, interpreter: Interpreter, checks: Checks, is_live: bool) -> None:
    """An install that has only lost the list of its files is judged by running it."""
    what = f"The install of {(build['id'] or 'the stock package')[:17]} no longer works"
    gone = f"{build['folder']} is gone" if build["id"] and not os.path.isdir(build["folder"]) else None
    damage = gone or (build["id"] and changed_files(build["folder"]))
    if damage:
        raise FleetError("install-damaged", f"{what}: {damage}.", _REMEDY)
    try:
        verify(build, kind, interpreter, checks, live=is_live and not build["id"])  # that is no longer set aside
    except FleetError as error:
        raise FleetError(error.cause, f"{what}. {error.message}", _REMEDY) from error


def _result(changed: bool, build: Build, held: bool) -> Dict[str, Any]:
    return {"changed": changed, "id": build["id"], "version": build["version"], "held": held}
