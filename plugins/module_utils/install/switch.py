"""Makes a verified generation live.

The state announces the change, one rename or unlink of the pointer makes it, and the state then records it. Every
other step can be repeated, so whichever is interrupted, the next run has only to do the same again.
"""

from typing import Optional

from ..environment.generations import generations_of, name_of
from ..environment.layout import Interpreter, Place
from ..environment.owners import in_environment
from ..environment.pointer import pointer_text
from ..environment.state import new_event, read_state, write_state
from ..environment.stock import aside_generation, bring_back, discard_aside, set_aside, stock_generation
from ..records.install import Action, Change, Generation, State, UnderHold, Wanted
from ..storage import remove_files, write_text
from ..users.user_setup import set_up_users
from .failures import stop_if_gone


def switch(place: Place, interpreter: Interpreter, state: State, change: Change) -> None:
    stop_if_gone()
    live, previous = change["live"], change["previous"]
    state["pointer"], state["change"] = interpreter.pointer, change
    write_state(place, state)
    with in_environment(place):
        if live["id"] is None:
            bring_back(live, interpreter)
            remove_files(interpreter.pointer)
            discard_aside(interpreter)
        else:
            write_text(interpreter.pointer, pointer_text(live, place.kind, interpreter))
            set_aside(interpreter, live["package"], previous)
    set_up_users(place, interpreter, live)
    state = read_state(place)
    state["change"] = None
    write_state(place, state)


def record_staged(place: Place, state: State, generation: Generation, by: str) -> None:
    state["earlier"], state["staged"] = generations_of(state), generation
    state["history"].append(new_event(Action.STAGED, generation, by))
    write_state(place, state)


def rollout_change(
    place: Place, interpreter: Interpreter, state: State, new: Generation, wanted: Wanted, has_drifted: bool
) -> Change:
    """Return the change by which a rollout makes a generation live."""
    live, by, under_hold = state["live"], wanted["by"], wanted["under_hold"]
    missed_rollback = live and under_hold and name_of(live) in under_hold["rejected"]  # as the host was off
    if live and live["folder"] == new["folder"]:
        change = _renewal(state, live, new, wanted, has_drifted)
    elif wanted["is_rollback"] or missed_rollback:
        change = return_to(new, state, by)
    elif live and live["id"]:
        change = change_to(new, live, Action.INSTALLED, by)
    else:
        with in_environment(place):
            change = change_to(new, _stock_to_return_to(interpreter, new["package"]), Action.INSTALLED, by)
    if under_hold:
        keep_hold(change, state, under_hold)
    if wanted["run"]:
        change["event"]["run"] = wanted["run"]
    if wanted["places_hold"]:
        change["hold"] = change["event"]
    return change


def change_to(live: Generation, previous: Optional[Generation], action: Action, by: str) -> Change:
    """Return a change that leaves nothing staged, rejected or held."""
    event = new_event(action, live, by)
    return {"live": live, "previous": previous, "staged": None, "rejected": [], "hold": None, "event": event}


def return_to(target: Generation, state: State, by: str) -> Change:
    """The generation that a rollback leaves becomes the staged one, so that going forward again needs no delivery."""
    live = state["live"]
    left = live if live and live["folder"] != target["folder"] else None
    rejected = [*state["rejected"], *([name_of(left)] if left and left["id"] else [])]
    change = change_to(target, left if left and not left["id"] else None, Action.ROLLED_BACK, by)
    change["staged"] = state["staged"] if not left else left if left["id"] else None
    change["rejected"] = [name for name in dict.fromkeys(rejected) if name != name_of(target)]
    change["hold"] = state["hold"]
    return change


def keep_hold(change: Change, state: State, given: UnderHold) -> None:
    change["rejected"] = list(dict.fromkeys([*state["rejected"], *given["rejected"]]))
    change["hold"] = state["hold"] or given["hold"]


def _renewal(state: State, live: Generation, new: Generation, wanted: Wanted, has_drifted: bool) -> Change:
    """Return the change that records another verification of the generation which is live already."""
    ends_hold = bool(state["hold"]) and wanted["ends_hold"]
    if ends_hold and not has_drifted:
        action = Action.RELEASED
    elif wanted["hostname"] not in live["machines"] and not has_drifted:  # another host that shares the path made it
        action = Action.VERIFIED
    else:
        action = Action.REPAIRED
    change = change_to(new, state["previous"], action, wanted["by"])
    change["rejected"], change["hold"] = state["rejected"], None if ends_hold else state["hold"]
    return change


def _stock_to_return_to(interpreter: Interpreter, package: str) -> Optional[Generation]:
    stock = stock_generation(interpreter, package)
    if stock:
        discard_aside(interpreter)
    return stock or aside_generation(interpreter.sites[0], package)
