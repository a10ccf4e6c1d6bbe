"""Tells the probe what each environment has live, what it had before, and which Python it should get.

Every probe loads this file, so it imports nothing that installs.
"""

import contextlib
import os
import re
from typing import Any, Dict, Mapping, Optional, Sequence

from ..environment.accounts import barrier_to
from ..environment.drift import damage_in, drift_of, needs_making
from ..environment.generations import SWITCHES
from ..environment.layout import (
    Place,
    is_reachable,
    is_shared,
    known_stores,
    locate,
    nearest_existing,
    pip_line_file,
    place_at,
    read_text,
    shared_name,
)
from ..environment.state import examine_state, states_in
from ..errors import FleetError
from ..group import group_of
from ..home import Home
from ..probe.pythons import names_a_version, resolve_python
from ..probe.tools import conda_client
from ..records.install import EnvironmentQuery, Installed
from ..records.tools import Python
from ..users.user_setup import read_users


def read_installs(
    home: Home, environments: Mapping[str, EnvironmentQuery], named_pythons: Optional[Mapping[str, Any]] = None
) -> Dict[str, Installed]:
    """Return what each environment has, by its name. `named_pythons` is the probe's fact of that name."""
    installs = {}
    for name, request in environments.items():
        for python in request["pythons"]:
            found = (named_pythons or {}).get(python)
            version = re.search(r"\d+\.\d+", found["version"] if found else os.path.basename(python))
            full_name = f"{name}-py{version.group()}" if version and len(request["pythons"]) > 1 else name
            installs[full_name] = read_install(home, full_name, request, found["path"] if found else python)
    return installs


def read_install(home: Home, name: str, request: EnvironmentQuery, python: str) -> Installed:
    kind = request["kind"]
    return _installed(home, name, kind, None if kind == "none" else locate(home, name, kind, request["path"], python))


def read_unnamed(home: Home, named: Mapping[str, Installed]) -> Dict[str, Installed]:
    """Return the host's other environments, by the name that each last had or, if that is taken or unknown, by path."""
    seen = {os.path.realpath(installed["path"]) for installed in named.values() if installed["path"]}
    unnamed: Dict[str, Installed] = {}
    for store in known_stores(home, [installed["store"] for installed in named.values()]):
        with contextlib.suppress(FleetError, OSError):  # another user's, or a newer tffleet's
            for state in (both[0] for both in states_in(store).values() if both):
                path = state["path"]
                if os.path.realpath(path) not in seen:
                    seen.add(os.path.realpath(path))
                    name = state["name"]
                    name = name if name and name not in named and name not in unnamed else path
                    place = place_at(state["kind"] or "venv", path, store.root, state["python"])
                    unnamed[name] = _installed(home, name, place.kind, place)
    return unnamed


def _installed(home: Home, name: str, kind: str, place: Optional[Place]) -> Installed:
    interpreter = place.interpreter if place else None
    installed: Installed = {
        "id": None,
        "kind": kind,
        "path": place.path if place else "",
        "store": place.store.root if place else home.root,
        "place": shared_name(place.path) if place else "",
        "interpreter": interpreter.path if interpreter else None,
        "python": interpreter.version if interpreter else None,
        "writable": not place or all(os.access(nearest_existing(p), os.W_OK) for p in (place.path, place.store.state)),
        "group": group_of(place.store.root if place else home.root),
        "live": None,
        "previous": None,
        "staged": None,
        "earlier": [],
        "rejected": [],
        "hold": None,
        "last": None,
        "switches": [],
        "users": None,
        "drift": [],
        "pip_line": None,
        "error": None,
    }
    try:
        if "/" not in name:
            installed["pip_line"] = (read_text(pip_line_file(home, name)) or "").strip() or None
        if place:
            _add_state(installed, home, place)
    except FleetError as error:
        installed["error"] = error.as_result()
    except PermissionError as error:
        installed["drift"] = [f"this user cannot read {error.filename}"]
    except OSError as error:
        installed["drift"] = [str(error)]
    return installed


def _add_state(installed: Installed, home: Home, place: Place) -> None:
    state, fault = examine_state(place)
    live, previous, staged = state["live"], state["previous"], state["staged"]
    installed["id"], installed["live"] = live["id"] if live else None, live
    installed["previous"] = previous if previous and os.path.isdir(previous["folder"]) else None
    installed["staged"] = staged if staged and not damage_in(staged["folder"]) else None
    installed["earlier"] = [{**generation, "machines": {}} for generation in state["earlier"]]
    installed["rejected"], installed["hold"] = state["rejected"], state["hold"]
    installed["last"] = state["history"][-1] if state["history"] else None
    installed["switches"] = [past for past in state["history"] if past["action"] in SWITCHES][-2:]
    installed["drift"] = drift_of(home, place, state, fault)
    installed["users"] = read_users(place, live)
    if needs_making(place, state) and not (place.interpreter and os.path.isdir(place.interpreter.sites[0])):
        installed["python"] = None  # the Python that it links to now has no packages to lose


def choose_python(
    request: str, home: Home, known: Sequence[Python], environments: Mapping[str, EnvironmentQuery]
) -> Optional[Python]:
    """Return a request's Python, or None to provision one.

    A private one is the last resort, which the plan then refuses.
    """
    if any(
        request in item["pythons"] and is_shared(home, item["kind"], item["path"]) for item in environments.values()
    ):
        reachable = resolve_python(request, home, known, is_reachable)
        if reachable or (names_a_version(request) and conda_client(home.root)):
            return reachable
    return resolve_python(request, home, known)


def closed_pythons(
    home: Home, environments: Mapping[str, EnvironmentQuery], named: Mapping[str, Optional[Python]]
) -> Dict[str, Dict[str, str]]:
    """Return, by shared environment and by Python, the folder that keeps other users from that Python."""
    closed: Dict[str, Dict[str, str]] = {}
    for name, item in environments.items():
        for python in filter(None, map(named.get, item["pythons"])):
            barrier = barrier_to(python["path"])
            if barrier and is_shared(home, item["kind"], item["path"]):
                closed.setdefault(name, {})[python["path"]] = barrier
    return closed
