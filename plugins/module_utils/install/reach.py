"""Whether other users can reach an environment, and all that it needs."""

import os
import re
import stat
from typing import Optional

from ..files import text_of
from .layout import OWN_PREFIX, Place


def barrier_to(path: str) -> Optional[str]:
    """The outermost folder on the way to `path` that other users cannot enter."""
    for way in (os.path.abspath(path), os.path.realpath(path)):
        parts = way.split("/")
        for folder in ("/".join(parts[:end]) for end in range(2, len(parts) + 1)):
            if os.path.isdir(folder) and not os.stat(folder).st_mode & stat.S_IXOTH:
                return folder
    return None


def is_for_all(kind: str, path: str) -> bool:
    """Whether an environment must work for every user: root makes it, and not in a private folder."""
    return kind != "user" and os.geteuid() == 0 and barrier_to(path) is None


def barrier_to_python(place: Place) -> Optional[str]:
    """Of an environment for all users, what keeps them from the Python that it was made from."""
    if place.kind not in OWN_PREFIX or not is_for_all(place.kind, place.path):
        return None
    homes = re.findall(r"^home = (/.*)$", text_of(os.path.join(place.path, "pyvenv.cfg")), re.MULTILINE)
    return next(filter(None, map(barrier_to, [os.path.join(place.path, "bin", "python"), *homes])), None)
