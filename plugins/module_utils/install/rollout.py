"""Rolls a wheel out to one environment, on its host: unpack, verify, switch, and set up for users."""

import contextlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple

from ..environment.accounts import barrier_to
from ..environment.drift import (
    CONTENTS_FILE,
    clear_broken_mark,
    damage_in,
    drift_of,
    force_to_disk,
    found_broken,
    needs_making,
)
from ..environment.generations import generations_of, is_held, meeting_goal
from ..environment.layout import (
    IN_USE_FILE,
    OWN_PREFIX,
    Interpreter,
    Place,
    note_store,
    pip_line_file,
    read_text,
    require_place,
    site_of,
)
from ..environment.owners import as_admin, in_environment, in_store
from ..environment.state import ensure_state, examine_state, read_state
from ..environment.stock import import_name
from ..errors import FleetError
from ..group import share, umask_in
from ..home import Home, locked_within
from ..provision.cuda.runtime import brought_libraries, runtime_libraries
from ..records.install import Action, Checks, Generation, InstallState, State, Wanted
from ..records.manifest import Manifest, files_of
from ..records.users import ScriptTrial
from ..storage import remove_files, write_text
from ..users.embedded.distributions import canonical
from ..users.trial import breakage_text, trying_out
from ..users.user_setup import refuse_obstacles, set_up_users
from .failures import stop_if_gone
from .installers import base_python, refuse_foreign_folder
from .switch import record_staged, rollout_change, switch
from .unpack import (
    FilesLackingError,
    Needed,
    WheelCache,
    WheelSource,
    clear_scratch,
    compile_bytecode,
    folder_for,
    interpreter_of,
    unpack,
)
from .usage import installs_in_use
from .verify import check_health, verify


class Request(NamedTuple):
    """This is what the controller asks a host to install, and where the files are."""

    home: Home
    wanted: Wanted
    manifest: Manifest
    checks: Checks
    source: WheelSource


class Candidate(NamedTuple):
    """Describes a generation that lies unpacked on the host, and what was found of its environment."""

    generation: Generation
    place: Place
    interpreter: Interpreter
    state: State
    drift: List[str]
    made: Needed  # by this step
    was_live: bool
    was_broken: bool  # `status` had found it so


class Verified(NamedTuple):
    """Holds what a verification found about users' packages. The controller reports it."""

    conflicts: List[str]
    remarks: List[str]
    tried: Optional[ScriptTrial]
    breaks_more: bool  # of users' packages than the live generation does


def roll_out(request: Request) -> Dict[str, Any]:
    """Return the `state` that the environment has reached, or `lacking`, the files to deliver before the next call."""
    home, wanted = request.home, request.wanted
    result = _result(False, InstallState.CURRENT)
    if wanted["kind"] != "none":
        with _locked_environment(home, wanted) as (place, opened):
            try:
                result = _install(request, place)
            except FilesLackingError as lacking:
                return lacking.answer
        if opened and result["state"] == InstallState.CURRENT:
            result = _result(True, InstallState.REPAIRED)
    result["changed"] |= _write_pip_line(pip_line_file(home, wanted["name"]), wanted["pip_line"])
    return result


def unpack_ahead(request: Request) -> Dict[str, Any]:
    """Only unpack, while the wheel's canary has not passed. A repair must wait, as it would touch what users have."""
    home, wanted = request.home, request.wanted
    with _locked_environment(home, wanted) as (place, _):
        state, folder = read_state(place), folder_for(place, wanted)
        needed, live = Needed(True, needs_making(place, state)), state["live"]
        repairs = os.path.lexists(folder) or (live is not None and (needed.environment or live["folder"] == folder))
        if repairs or is_held(state, wanted["generation"]):
            return {"changed": False}
        try:
            ensure_state(unpack(home, place, state, wanted, request.manifest, request.source, needed), state)
        except FilesLackingError as lacking:
            return lacking.answer
        return {"changed": True}


def _install(request: Request, place: Place) -> Dict[str, Any]:
    wanted = request.wanted
    if not wanted["is_rollback"] and is_held(read_state(place), wanted["generation"]):  # placed since the probe
        return _result(False, InstallState.HELD)

    candidate = _stage(request, place)
    if _is_current(candidate, wanted):
        changed = _finish(request, candidate)
        return _result(changed, InstallState.UPDATED if changed else InstallState.CURRENT)

    if candidate.was_broken:  # The fault may be this host's own, so another's sweep proves nothing.
        request = request._replace(checks={**request.checks, "sweep": True})
    candidate, verified = _verify_or_stage_again(request, candidate)
    found = {"verified": True, "conflicts": verified.conflicts, "remarks": verified.remarks, "tried": verified.tried}
    if verified.breaks_more and wanted["stop_on_conflicts"] and wanted["switch"] and not candidate.was_live:
        return {**_stop(candidate, wanted), **found}

    action = _commit(candidate, wanted)
    compile_bytecode(candidate.generation["folder"], place.kind, candidate.interpreter)
    _settle_broken_mark(request, candidate)
    _finish(request, candidate)
    private = barrier_to(place.path) if os.geteuid() == 0 and place.kind != "user" else None
    return {**_result(True, InstallState(action.value)), **found, "private": private}


def _stage(request: Request, place: Place) -> Candidate:
    """Make the environment and unpack the wheel, unless each is there and whole."""
    home, wanted, manifest = request.home, request.wanted, request.manifest
    (state, fault), folder = examine_state(place), folder_for(place, wanted)
    was_live = state["live"] is not None and state["live"]["folder"] == folder
    was_broken = found_broken(home, place, folder) is not None
    needed = Needed(damage_in(folder) is not None or was_broken or wanted["reinstall"], needs_making(place, state))
    place = unpack(home, place, state, wanted, manifest, request.source, needed)
    interpreter = interpreter_of(place, wanted)
    with as_admin():  # it may provision CUDA in tf_home
        libraries = brought_libraries(site_of(folder)) if wanted["brings_cuda"] else runtime_libraries(home, wanted)
    machines = next((old["machines"] for old in generations_of(state) if old["folder"] == folder), {})
    generation: Generation = {
        "id": manifest["id"],
        "folder": folder,
        "package": import_name(manifest["package"]),
        "version": manifest["version"],
        "wheel": manifest["wheel"]["sha256"],
        "expected": wanted["expected"],
        "libraries": libraries,
        "machines": {**machines, wanted["hostname"]: wanted["machine"]},
    }
    refuse_obstacles(place, interpreter, generation, wanted["user_setup"])
    drift = drift_of(home, place, state, fault)
    return Candidate(generation, place, interpreter, state, drift, needed, was_live, was_broken)


def _is_current(candidate: Candidate, wanted: Wanted) -> bool:
    """Tell whether the environment already has the candidate, so that nothing need be verified or switched.

    This also compares what the controller cannot know from the facts, such as where CUDA's libraries lie.
    """
    new = candidate.generation
    return not any(candidate.made) and any(
        (old["folder"], old["expected"], old["libraries"]) == (new["folder"], new["expected"], new["libraries"])
        for old in meeting_goal(candidate.state, candidate.drift, wanted)
    )


def _verify_or_stage_again(request: Request, candidate: Candidate) -> Tuple[Candidate, Verified]:
    """A folder that has lain on the host may be damaged where the list of its files does not show it."""
    try:
        return candidate, _verify(request, candidate)
    except FleetError as error:
        if candidate.made.folder or request.wanted["unpacked"] or candidate.was_live or error.cause == "cancelled":
            raise
    # Without its list the folder counts as damaged, also in the next call if files must be delivered first.
    remove_files(os.path.join(candidate.generation["folder"], CONTENTS_FILE))
    candidate = _stage(request, candidate.place)
    return candidate, _verify(request, candidate)


def _verify(request: Request, candidate: Candidate) -> Verified:
    """Verify the generation and try users' packages on it. One that fails is discarded."""
    generation, place, interpreter = candidate.generation, candidate.place, candidate.interpreter
    folder, extras = generation["folder"], request.manifest.get("extra_packages", [])
    with _forcing_to_disk(place.store, folder):
        with in_environment(place):
            os.makedirs(interpreter.sites[0], exist_ok=True)  # Python leaves a missing folder out of its path
        if not os.path.exists(os.path.join(folder, IN_USE_FILE)):
            write_text(os.path.join(folder, IN_USE_FILE), "")
        try:
            with trying_out(place, interpreter, generation, extras, request.wanted["tried"]) as trial:
                conflicts = verify(generation, place.kind, interpreter, request.checks)
        except FleetError:
            _discard(place, folder)
            raise
    named = {canonical(text.split()[0]) for text in conflicts}
    conflicts += [breakage_text(item) for item in trial.broken if item["name"] not in named]
    return Verified(conflicts, trial.remarks, trial.scripts, trial.breaks_more)


@contextlib.contextmanager
def _forcing_to_disk(store: Home, folder: str) -> Iterator[None]:
    """Wait for the disk while the block runs. What the block writes, such as bytecode, is forced afterwards."""
    with ThreadPoolExecutor(2) as pool:
        pool.submit(clear_scratch, store)
        forced = pool.submit(force_to_disk, folder)
        yield
        forced.result()  # the kernel reports a failed write only once
    force_to_disk(folder)


def _discard(place: Place, folder: str) -> None:
    with contextlib.suppress(FleetError, OSError):  # a state that cannot be read may name the folder
        ensure_state(place, read_state(place))
        if folder not in map(os.path.realpath, installs_in_use(place.store)):
            shutil.rmtree(folder, ignore_errors=True)


def _stop(candidate: Candidate, wanted: Wanted) -> Dict[str, Any]:
    """Leave the generation staged, so that the switch needs no delivery once the conflict is settled."""
    changed = candidate.state["staged"] != candidate.generation
    if changed:
        record_staged(candidate.place, candidate.state, candidate.generation, wanted["by"])
    return _result(changed, InstallState.STOPPED)


def _commit(candidate: Candidate, wanted: Wanted) -> Action:
    """Make the generation live, or under `tf_switch: false` only record that it is staged."""
    stop_if_gone()
    generation, place, interpreter, state = (
        candidate.generation,
        candidate.place,
        candidate.interpreter,
        candidate.state,
    )
    if not wanted["switch"]:
        record_staged(place, state, generation, wanted["by"])
        return Action.STAGED
    change = rollout_change(place, interpreter, state, generation, wanted, bool(candidate.drift))
    switch(place, interpreter, state, change)
    return Action(change["event"]["action"])


def _settle_broken_mark(request: Request, candidate: Candidate) -> None:
    """The fault that `status` met may lie outside the generation's files, so a repair is checked as `status` would."""
    place, switched = candidate.place, request.wanted["switch"]
    if candidate.was_broken and candidate.was_live and switched:
        try:
            check_health(place, request.checks)
        except FleetError as error:
            message = f"It was installed anew, and still does not work for users. {error.message}"
            raise FleetError(error.cause, message, f"Take out of {place.path} what hides or breaks it.") from error
    if switched or candidate.was_broken:
        clear_broken_mark(request.home, place)


def _finish(request: Request, candidate: Candidate) -> bool:
    """Set the environment up for users, and trim the host's cache of wheels. Return whether users got anything new."""
    wanted, manifest, place = request.wanted, request.manifest, candidate.place
    changed = wanted["switch"] and set_up_users(
        place, candidate.interpreter, candidate.generation, wanted["user_setup"]
    )
    WheelCache(place.store).keep_only([file for file in files_of(manifest).values() if file != manifest["wheel"]])
    return changed


@contextlib.contextmanager
def _locked_environment(home: Home, wanted: Wanted) -> Iterator[Tuple[Place, bool]]:
    """Yield the environment's place under its store's lock, and whether a folder had to be opened to tf_group."""
    os.umask(0o022)  # an install is for every user who can reach it
    python = None if wanted["kind"] in OWN_PREFIX else base_python(home, wanted)
    where = (home, wanted["name"], wanted["kind"], wanted["path"], python)
    place = require_place(*where)
    refuse_foreign_folder(place, read_state(place))
    opened = _open_to_group(home, place, wanted["group"])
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


def _open_to_group(home: Home, place: Place, group: Optional[str]) -> bool:
    """An install of the kind `user` is one account's, and a system's site-packages stays root's."""
    if not group or place.kind not in OWN_PREFIX:
        return False
    folders = [home.root] if place.store.root == home.root else [home.root, place.path]
    return any([share(folder, group) for folder in folders])  # noqa: C419


def _write_pip_line(path: str, line: Optional[str]) -> bool:
    if line:
        return write_text(path, line + "\n")
    if read_text(path) is None:
        return False
    os.unlink(path)
    return True


def _result(changed: bool, state: InstallState) -> Dict[str, Any]:
    return {"changed": changed, "state": state.value, "verified": False}
