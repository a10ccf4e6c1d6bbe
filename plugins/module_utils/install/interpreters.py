"""An environment that is meant for others gets a Python that they can run, not one in its admin's private pyenv."""

import os
from typing import Dict, Mapping, Optional, Sequence

from ..files import is_inside
from ..home import Home
from ..probe.conda import conda_client
from ..probe.location import scratch_home
from ..probe.pythons import names_a_version, resolve_python
from ..records.install import Whereabouts
from ..records.tools import Python
from .layout import prefix_of
from .reach import barrier_to


def is_shared(home: Home, kind: str, path: Optional[str]) -> bool:
    """Whether others can reach such an environment, and it is not in this user's own place."""
    if kind not in ("venv", "system"):  # conda's has a Python of its own
        return False
    place = prefix_of(home, "", path if kind == "venv" else None)
    if os.geteuid() != 0 and any(is_inside(place, own) for own in (os.path.expanduser("~"), scratch_home())):
        return False
    return barrier_to(place) is None


def is_reachable(python: Python) -> bool:
    return barrier_to(python["path"]) is None


def choose_python(
    request: str, home: Home, known: Sequence[Python], environments: Mapping[str, Whereabouts]
) -> Optional[Python]:
    """None if it is to be provisioned. A private one is the last resort, so that the plan can say what is wrong."""
    if any(
        request in item["pythons"] and is_shared(home, item["kind"], item["path"]) for item in environments.values()
    ):
        reachable = resolve_python(request, home, known, is_reachable)
        if reachable or (names_a_version(request) and conda_client(home.root)):
            return reachable
    return resolve_python(request, home, known)


def closed_pythons(
    home: Home, environments: Mapping[str, Whereabouts], named: Mapping[str, Optional[Python]]
) -> Dict[str, Dict[str, str]]:
    """The fact of that name."""
    closed: Dict[str, Dict[str, str]] = {}
    for name, item in environments.items():
        for python in filter(None, map(named.get, item["pythons"])):
            barrier = barrier_to(python["path"])
            if barrier and is_shared(home, item["kind"], item["path"]):
                closed.setdefault(name, {})[python["path"]] = barrier
    return closed
