"""Remembers that `status` found a live build broken, which the probe cannot see without running it."""

import contextlib
import os
from typing import ContextManager, List, Optional

from ..home import Home
from ..storage import read_replaceable, write_json
from .layout import Place
from .owners import in_store, reaching

_FINDING_FORMAT = 1
BROKEN = "status found it broken"


def remember(home: Home, place: Place, folder: str, cause: str) -> None:
    for path in _paths(home, place):
        with contextlib.suppress(OSError), _writing(path):
            write_json(path, {"format": _FINDING_FORMAT, "folder": folder, "cause": cause})
            return


def found_broken(home: Home, place: Place, folder: str) -> Optional[str]:
    """The cause."""
    for path in _paths(home, place):
        with contextlib.suppress(OSError), reaching(path):
            finding = read_replaceable(path, _FINDING_FORMAT) or {}
            if finding.get("folder") == folder:
                return str(finding.get("cause"))
    return None


def forget(home: Home, place: Place) -> None:
    for path in _paths(home, place):
        with contextlib.suppress(OSError), reaching(path):
            if os.path.lexists(path):
                with _writing(path):
                    os.unlink(path)


def _writing(path: str) -> ContextManager[None]:
    return in_store(os.path.dirname(os.path.dirname(path)))


def _paths(home: Home, place: Place) -> List[str]:
    """Beside the state; or in tf_home, for a user who needs root to change the environment."""
    name = os.path.splitext(os.path.basename(place.state_file))[0] + ".broken"
    return [os.path.join(store.state, name) for store in (place.store, home)]
