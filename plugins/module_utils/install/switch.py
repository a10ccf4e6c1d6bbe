"""Makes a verified build live.

The state announces the change, one rename or unlink of the pointer makes it, and the state then records it. Every
other step can be repeated, so whichever is interrupted, the next run has only to do the same again.
"""

from ..records.install import Change, State
from ..storage import remove_files, write_text
from .controller import stop_if_gone
from .layout import Interpreter, Place
from .ledger import read_state, write_state
from .offer import make_offer
from .owners import in_environment
from .pointer import pointer_text
from .stock import bring_back, discard_aside, set_aside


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
    make_offer(place, interpreter, live)
    state = read_state(place)
    state["change"] = None
    write_state(place, state)
