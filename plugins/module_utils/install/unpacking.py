"""Gets a build's files onto its host, and makes its environment. Nothing here changes which build is live."""

import contextlib
import os
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

from ..errors import FleetError
from ..group import share, share_new, umask_in
from ..home import Home, locked_within
from ..records.install import State, Wanted
from ..records.manifest import INSTALLERS_FOLDER, Manifest, content_of, files_of
from .accounts import account_for
from .condition import needs_making
from .controller import stop_if_gone
from .environment import base_python, make_environment, refuse_foreign_folder
from .generations import KEEP, is_held
from .installers import Installers
from .layout import IN_USE_FILE, OWN_PREFIX, Interpreter, Place, require_place
from .ledger import read_state, write_state
from .owners import as_admin, in_store
from .stage import clear_scratch, new_scratch, stage
from .stores import note_store
from .wheels import Supply, Wheels


class Needed(NamedTuple):
    """What is to be made anew."""

    folder: bool  # the build's
    environment: bool


@contextlib.contextmanager
def entering(home: Home, wanted: Wanted) -> Iterator[Tuple[Place, bool]]:
    """The environment's place, under its store's lock, and whether a folder had to be opened to tf_group."""
    os.umask(0o022)  # an install is for every user who can reach it
    python = None if wanted["kind"] in OWN_PREFIX else base_python(home, wanted)
    where = (home, wanted["name"], wanted["kind"], wanted["path"], python)
    place = require_place(*where)
    refuse_foreign_folder(place, read_state(place))
    opened = _share(home, place, wanted.get("group"))
    os.umask(umask_in(place.store.root) & umask_in(place.path))
    with in_store(place.store.root), locked_within(place.lock_file):
        stop_if_gone()
        try:
            with as_admin():  # a relative path starts at this user's home
                place = require_place(*where)  # whoever held the lock may have created the environment
            yield place, opened
        finally:
            clear_scratch(place.store)
    note_store(home, place.store)


def _share(home: Home, place: Place, group: Optional[str]) -> bool:
    """An install of the kind `user` is one account's, and a system's site-packages stays root's."""
    if not group or place.kind not in OWN_PREFIX:
        return False
    folders = [home.root] if place.store.root == home.root else [home.root, place.path]
    return any([share(folder, group) for folder in folders])  # noqa: C419


def unpack_ahead(home: Home, wanted: Wanted, manifest: Manifest, supply: Supply) -> Dict[str, Any]:
    """While the build's canary has not passed. It repairs nothing, since that would touch what users have."""
    with entering(home, wanted) as (place, _):
        state, folder = read_state(place), folder_for(place, manifest)
        needed, live = Needed(True, needs_making(place, state)), state["live"]
        repairs = os.path.lexists(folder) or (live is not None and (needed.environment or live["folder"] == folder))
        if repairs or is_held(state, os.path.basename(folder)):
            return {"changed": False}
        lacking = receive(place, manifest, supply, needed)
        if lacking:
            return {"changed": False, "lacking": lacking}
        ensure_state(unpack(home, place, state, wanted, manifest, needed), state)
        return {"changed": True}


def folder_for(place: Place, manifest: Manifest) -> str:
    return os.path.join(os.path.realpath(place.store.installs), f"{manifest['id']}-{content_of(manifest)}")


def receive(place: Place, manifest: Manifest, supply: Supply, needed: Needed) -> List[str]:
    """Returns the files that are still to be delivered."""
    files = {
        path: file
        for path, file in files_of(manifest).items()
        if needed.folder or (needed.environment and os.path.dirname(path) == INSTALLERS_FOLDER)
    }
    return Wheels(place.store).obtain(files, supply)


def unpack(home: Home, place: Place, state: State, wanted: Wanted, manifest: Manifest, needed: Needed) -> Place:
    state["name"], state["keep"] = wanted["name"], wanted.get("keep", KEEP)
    if not any(needed):
        return place
    wheels, folder = Wheels(place.store), folder_for(place, manifest)
    installers = Installers([wheels.path(file) for file in manifest["installers"]], new_scratch(place.store))
    if needed.environment:
        place = make_environment(home, place, state, wanted, installers)
    if needed.folder:
        files = [wheels.path(file) for file in (manifest["wheel"], *manifest["dependencies"])]
        bytecode = wheels.path(manifest["bytecode"]) if "bytecode" in manifest else None
        with _keeping_lock(folder, installers.scratch):
            interpreter = interpreter_of(place, wanted)
            stage(folder, files, bytecode, interpreter, installers, account_for(interpreter.path, place.kind))
        share_new(folder)
    return place


@contextlib.contextmanager
def _keeping_lock(folder: str, scratch: str) -> Iterator[None]:
    """Processes that run from a folder which is replaced keep their lock on it."""
    lock, saved = os.path.join(folder, IN_USE_FILE), os.path.join(scratch, "saved-lock")
    with contextlib.suppress(OSError):
        os.link(lock, saved)
    yield
    if os.path.exists(saved):
        os.replace(saved, lock)


def interpreter_of(place: Place, wanted: Wanted) -> Interpreter:
    if place.interpreter is None or wanted["python"]["version"] not in (None, place.interpreter.version):
        raise FleetError(
            "bad-setting",
            f"{place.path} has no Python {wanted['python']['version']} that runs.",
            "Set tf_python to the environment's own, choose another tf_install_path, or remove the environment.",
        )
    return place.interpreter


def ensure_state(place: Place, state: State) -> None:
    """A store without any state keeps all."""
    if not state["live"] and not os.path.exists(place.state_file):
        write_state(place, state)
