"""Lists the generations that are on a host, returns to one of them, and places and releases holds."""

import os
from typing import Any, Dict, List, Optional

from ..environment.drift import changed_files, clear_broken_mark, working_interpreter
from ..environment.generations import SWITCHES, find_generation, is_held, name_of, roles_of
from ..environment.layout import Interpreter, Place
from ..environment.state import locked_state, new_event, read_state, write_state
from ..errors import FleetError
from ..home import Home
from ..records.install import Action, Checks, Generation, Role, State, UnderHold
from .switch import change_to, keep_hold, return_to, switch
from .verify import verify

_REMEDY = (
    "The live install was left as it is. Choose a generation from `tffleet history` for `tffleet rollback --to ID`,"
    " or put the settings that you want back into the inventory and build."
)


def roll_back(
    place: Place, checks: Checks, by: str, check_mode: bool, to: Optional[str] = None, hold: bool = False
) -> Dict[str, Any]:
    with locked_state(place, check_mode) as state:
        unfinished = state["change"]
        resumed = unfinished if unfinished and unfinished["event"]["action"] == Action.ROLLED_BACK and not to else None
        target = resumed["live"] if resumed else _target(place, state, to)
        if target == state["live"] and not unfinished:  # so that a rollback which missed some hosts can be run again
            holds = hold and bool(state["rejected"]) and not state["hold"]
            if holds:
                state["hold"] = new_event(Action.HELD, target, by)
                state["history"].append(new_event(Action.HELD, target, by))
            if holds and not check_mode:
                write_state(place, state)
            return {**_result(holds, target, bool(state["hold"])), "switched": False}
        interpreter = working_interpreter(place, state)
        if not resumed:
            _prove(target, place.kind, interpreter, checks, target == state["live"])
        change = resumed or return_to(target, state, by)
        if hold or change["hold"]:
            change["hold"] = change["event"]
        if not check_mode:
            switch(place, interpreter, state, change)
        return {**_result(True, target, bool(change["hold"])), "switched": True}


def pin(
    home: Home, place: Place, checks: Checks, by: str, check_mode: bool, to: str, held: Optional[UnderHold]
) -> Dict[str, Any]:
    """Verify a generation that the wheelhouse lacks, and make it live: tf_pin's, or the live one under a hold."""
    with locked_state(place, check_mode) as state:
        live, target, interpreter = state["live"], _target(place, state, to), working_interpreter(place, state)
        _prove(target, place.kind, interpreter, checks, target == state["live"])
        action, previous = (Action.REPAIRED, state["previous"]) if target == live else (Action.INSTALLED, live)
        if not check_mode:
            change = change_to(target, previous, action, by)
            if held:
                change["staged"] = state["staged"]
                keep_hold(change, state, held)
            switch(place, interpreter, state, change)
            clear_broken_mark(home, place)
        return {**_result(True, target, bool(held)), "state": action.value}


def release(place: Place, by: str, check_mode: bool) -> bool:
    """End the environment's hold, and return whether there was one."""
    with locked_state(place, check_mode) as state:
        was_held = bool(state["hold"])
        if was_held and not check_mode:
            state["hold"], state["rejected"] = None, []
            if state["change"]:
                state["change"]["hold"], state["change"]["rejected"] = None, []
            state["history"].append(new_event(Action.RELEASED, state["live"], by))
            write_state(place, state)
        return was_held


def _target(place: Place, state: State, to: Optional[str]) -> Generation:
    if to:
        found = find_generation(state, to)
        if found is None:
            raise FleetError("no-previous-install", f"{place.path} has no generation {to}.", _REMEDY)
        return found
    live, previous = state["live"], state["previous"]
    switches = [past["action"] for past in state["history"] if past["action"] in SWITCHES]
    if live and switches[-1:] == [Action.ROLLED_BACK]:
        return live
    if live is None or previous is None:
        raise FleetError("no-previous-install", f"{place.path} has no earlier install to return to.", _REMEDY)
    return previous


def _prove(generation: Generation, kind: str, interpreter: Interpreter, checks: Checks, is_live: bool) -> None:
    """Raise unless a generation still works. One that has only lost the list of its files is judged by running it."""
    what = f"The install of {(generation['id'] or 'the stock package')[:17]} no longer works"
    gone = f"{generation['folder']} is gone" if generation["id"] and not os.path.isdir(generation["folder"]) else None
    damage = gone or (generation["id"] and changed_files(generation["folder"]))
    if damage:
        raise FleetError("install-damaged", f"{what}: {damage}.", _REMEDY)
    try:
        verify(
            generation, kind, interpreter, checks, live=is_live and not generation["id"]
        )  # that is no longer set aside
    except FleetError as error:
        raise FleetError(error.cause, f"{what}. {error.message}", _REMEDY) from error


def _result(changed: bool, generation: Generation, held: bool) -> Dict[str, Any]:
    return {"changed": changed, "id": generation["id"], "version": generation["version"], "held": held}


def history_of(place: Place) -> Dict[str, Any]:
    state = read_state(place)
    events: List[Dict[str, Any]] = []
    until: Optional[str] = None
    for past in reversed(state["history"]):
        switch = past["action"] in SWITCHES
        events.insert(0, {**past, "switch": switch, "until": until if switch else None})
        until = past["at"] if switch else until
    generations = [
        {
            "role": role.value,
            "id": generation["id"],
            "version": generation["version"],
            "folder": generation["folder"],
            "whole": not changed_files(generation["folder"]),
            "held": is_held(state, name_of(generation)),
        }
        for role, generation in roles_of(state)
        if os.path.isdir(generation["folder"]) or (role is Role.LIVE and not generation["id"])
    ]
    return {"history": events, "generations": generations, "hold": state["hold"]}
