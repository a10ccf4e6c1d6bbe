"""Makes a verified generation live.

The state announces the change, one rename or unlink of the pointer makes it, and the state then records it. Every
other step can be repeated, so whichever is interrupted, the next run has only to do the same again.
"""

from ..environment.generations import ROLLED_BACK, name_of
from ..environment.layout import Interpreter, Place
from ..environment.owners import in_environment
from ..environment.pointer import pointer_text
from ..environment.state import new_event, read_state, write_state
from ..environment.stock import bring_back, discard_aside, set_aside
from ..records.install import Change, Generation, State, UnderHold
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


def return_to(target: Generation, state: State, by: str) -> Change:
    """The build that is left becomes the staged one, so that going forward again needs no delivery."""
    live = state["live"]
    left = live if live and live["folder"] != target["folder"] else None
    rejected = [*state["rejected"], *([name_of(left)] if left and left["id"] else [])]
    return {
        "live": target,
        "previous": left if left and not left["id"] else None,
        "staged": state["staged"] if not left else left if left["id"] else None,
        "event": new_event(ROLLED_BACK, target, by),
        "rejected": [name for name in dict.fromkeys(rejected) if name != name_of(target)],
        "hold": state["hold"],
    }


def keep_hold(change: Change, state: State, given: UnderHold) -> None:
    change["rejected"] = list(dict.fromkeys([*state["rejected"], *given["rejected"]]))
    change["hold"] = state["hold"] or given["hold"]
