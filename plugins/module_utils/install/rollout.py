"""Rolls a wheel out to one environment, on its host: unpack, verify, switch, and set up for users."""

import contextlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, Iterator, Optional, Tuple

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
from ..environment.generations import INSTALLED, generations_of, is_held, name_of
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
from ..environment.state import ensure_state, examine_state, new_event, read_state, write_state
from ..environment.stock import aside_generation, discard_aside, import_name, stock_generation
from ..errors import FleetError
from ..group import share, umask_in
from ..home import Home, locked_within
from ..provision.cuda.runtime import brought_libraries, runtime_libraries
from ..records.install import Change, Checks, Generation, State, Wanted
from ..records.manifest import Manifest
from ..storage import remove_files, write_text
from ..users.embedded.distributions import canonical
from ..users.trial import breakage_text, trying_out
from ..users.user_setup import refuse_obstacles, set_up_users
from .failures import stop_if_gone
from .installers import base_python, refuse_foreign_folder
from .switch import keep_hold, return_to, switch
from .unpack import (
    Needed,
    WheelCache,
    WheelSource,
    clear_scratch,
    compile_bytecode,
    folder_for,
    interpreter_of,
    receive,
    unpack,
)
from .usage import installs_in_use
from .verify import check_health, verify


def roll_out(home: Home, wanted: Wanted, manifest: Manifest, checks: Checks, supply: WheelSource) -> Dict[str, Any]:
    """Returns `lacking`, the files to deliver before the next call, or the `state` that it reached."""
    result: Dict[str, Any] = {"changed": False, "state": "current"}
    if wanted["kind"] != "none":
        with _locked_environment(home, wanted) as (place, opened):
            result = _install(home, place, wanted, manifest, checks, supply)
        if opened and result.get("state") == "current":
            result.update(changed=True, state="repaired")
    if "lacking" not in result and _write_pip_line(pip_line_file(home, wanted["name"]), wanted["pip_line"]):
        result["changed"] = True
    return result


def _install(
    home: Home, place: Place, wanted: Wanted, manifest: Manifest, checks: Checks, supply: WheelSource
) -> Dict[str, Any]:
    state, fault = examine_state(place)
    folder = folder_for(place, manifest)
    if is_held(state, os.path.basename(folder)) and "rollback" not in wanted:  # since the probe, by another admin
        return {"changed": False, "state": "held"}
    is_live = state["live"] is not None and state["live"]["folder"] == folder
    was_broken = found_broken(home, place, folder) is not None
    fresh = damage_in(folder) is not None or was_broken or wanted.get("reinstall", False)
    needed = Needed(fresh, needs_making(place, state))
    lacking = receive(place, manifest, supply, needed)
    if lacking:
        return {"changed": False, "lacking": lacking}
    place = unpack(home, place, state, wanted, manifest, needed)
    interpreter = interpreter_of(place, wanted)
    with as_admin():  # it may provision CUDA in tf_home
        generation = _build(home, folder, state, wanted, manifest)
    result: Dict[str, Any] = {"changed": any(needed), "state": "repaired" if any(needed) else "current"}
    drifted = bool(drift_of(home, place, state, fault))
    refuse_obstacles(place, interpreter, generation, wanted.get("offer"))
    if result["changed"] or not _is_done(state, generation, wanted, drifted):
        try:
            with _reaching_disk(place.store, folder):
                result.update(_verify_or_discard(place, interpreter, generation, checks, manifest, wanted))
        except FleetError as error:
            if fresh or is_live or wanted.get("unpacked") or error.cause == "cancelled":
                raise
            # It has lain on the host for a while, and may be damaged where the list of its files does not show it.
            remove_files(os.path.join(folder, CONTENTS_FILE))
            return _install(home, place, wanted, manifest, checks, supply)
        if result.pop("breaks_more") and wanted.get("stop_on_conflicts") and wanted["switch"] and not is_live:
            return {**result, **_stop(place, state, generation, wanted)}
        result.update(changed=True, state=_commit(place, interpreter, state, generation, wanted, drifted))
        compile_bytecode(folder, place.kind, interpreter)
        _settle_finding(home, place, checks, wanted["switch"], was_broken, is_live)
        result["private"] = barrier_to(place.path) if os.geteuid() == 0 and place.kind != "user" else None
    if wanted["switch"] and set_up_users(place, interpreter, generation, wanted.get("offer")) and not result["changed"]:
        result.update(changed=True, state="updated")
    WheelCache(place.store).keep_only([*manifest["dependencies"], *manifest["installers"]])
    return result


@contextlib.contextmanager
def _reaching_disk(store: Home, folder: str) -> Iterator[None]:
    """The waits for the disk pass during the block. What that writes, such as bytecode, is forced afterwards."""
    with ThreadPoolExecutor(2) as pool:
        pool.submit(clear_scratch, store)
        forced = pool.submit(force_to_disk, folder)
        yield
        forced.result()  # the kernel reports a failed write only once
    force_to_disk(folder)


def _build(home: Home, folder: str, state: State, wanted: Wanted, manifest: Manifest) -> Generation:
    known = next((old for old in generations_of(state) if old["folder"] == folder), None)
    return {
        "id": manifest["id"],
        "folder": folder,
        "package": import_name(manifest["package"]),
        "version": manifest["version"],
        "wheel": manifest["wheel"]["sha256"],
        "expected": wanted["expected"],
        "libraries": brought_libraries(site_of(folder))
        if wanted.get("brings_cuda")
        else runtime_libraries(home, wanted),
        "machines": {**(known["machines"] if known else {}), wanted["hostname"]: wanted["machine"]},
    }


def _is_done(state: State, generation: Generation, wanted: Wanted, drifted: bool) -> bool:
    def is_it(recorded: Optional[Generation]) -> bool:  # earlier releases did not record the wheel's hash
        return recorded is not None and {**recorded, "wheel": generation["wheel"]} == generation

    if is_it(state["live"]) and not drifted and not _ends_hold(state, wanted):
        return True
    return not wanted["switch"] and is_it(state["staged"])


def _ends_hold(state: State, wanted: Wanted) -> bool:
    """The inventory now asks for a build that is not held."""
    return bool(state["hold"]) and wanted["switch"] and not wanted.get("under_hold") and "rollback" not in wanted


def _verify_or_discard(
    place: Place, interpreter: Interpreter, generation: Generation, checks: Checks, manifest: Manifest, wanted: Wanted
) -> Dict[str, Any]:
    with in_environment(place):
        os.makedirs(interpreter.sites[0], exist_ok=True)  # Python leaves a missing folder out of its path
    if not os.path.exists(os.path.join(generation["folder"], IN_USE_FILE)):
        write_text(os.path.join(generation["folder"], IN_USE_FILE), "")
    try:
        with trying_out(
            place, interpreter, generation, manifest.get("extra_packages", []), wanted.get("tried")
        ) as trial:
            conflicts = verify(generation, place.kind, interpreter, checks)
    except FleetError:
        with contextlib.suppress(FleetError, OSError):  # what cannot be read may name it
            _discard(place, generation["folder"])
        raise
    named = {canonical(text.split()[0]) for text in conflicts}
    conflicts += [breakage_text(item) for item in trial.broken if item["name"] not in named]
    return {"conflicts": conflicts, "remarks": trial.remarks, "breaks_more": trial.breaks_more, "tried": trial.scripts}


def _discard(place: Place, folder: str) -> None:
    ensure_state(place, read_state(place))
    if folder not in map(os.path.realpath, installs_in_use(place.store)):
        shutil.rmtree(folder, ignore_errors=True)


def _settle_finding(home: Home, place: Place, checks: Checks, switched: bool, was_broken: bool, was_live: bool) -> None:
    if was_broken and was_live and switched:
        _confirm_repair(place, checks)
    if switched or was_broken:
        clear_broken_mark(home, place)


def _confirm_repair(place: Place, checks: Checks) -> None:
    """The fault that `status` met may lie outside the build's files."""
    try:
        check_health(place, checks)
    except FleetError as error:
        message = f"It was installed anew, and still does not work for users. {error.message}"
        raise FleetError(error.cause, message, f"Take out of {place.path} what hides or breaks the build.") from error


def _commit(
    place: Place, interpreter: Interpreter, state: State, generation: Generation, wanted: Wanted, drifted: bool
) -> str:
    stop_if_gone()
    live, by, under_hold = state["live"], wanted["by"], wanted.get("under_hold")
    if not wanted["switch"]:
        _record_staged(place, state, generation, by)
        return "staged"
    change: Change = {
        "live": generation,
        "previous": live,
        "staged": None,
        "event": new_event(INSTALLED, generation, by),
    }
    if live and live["folder"] == generation["folder"]:
        action = "verified" if wanted["hostname"] not in live["machines"] and not drifted else "repaired"
        change["previous"], change["rejected"], change["hold"] = state["previous"], state["rejected"], state["hold"]
        if _ends_hold(state, wanted):
            action, change["hold"] = action if drifted else "released", None
        change["event"] = new_event(action, generation, by)
    elif "rollback" in wanted or (live and under_hold and name_of(live) in under_hold["rejected"]):  # it was off
        change = return_to(generation, state, by)
    elif not (live and live["id"]):
        with in_environment(place):
            change["previous"] = _stock_to_return_to(interpreter, generation["package"])
    if under_hold:
        keep_hold(change, state, under_hold)
    if "run" in wanted:
        change["event"]["run"] = wanted["run"]
    if wanted.get("rollback", {}).get("hold"):
        change["hold"] = change["event"]
    switch(place, interpreter, state, change)
    return change["event"]["action"]


def _stop(place: Place, state: State, generation: Generation, wanted: Wanted) -> Dict[str, Any]:
    """The build stays staged, so that the switch needs no delivery once the conflict is settled."""
    changed = state["staged"] != generation
    if changed:
        _record_staged(place, state, generation, wanted["by"])
    return {"changed": changed, "state": "stopped"}


def _record_staged(place: Place, state: State, generation: Generation, by: str) -> None:
    state["earlier"], state["staged"] = generations_of(state), generation
    state["history"].append(new_event("staged", generation, by))
    write_state(place, state)


def _stock_to_return_to(interpreter: Interpreter, package: str) -> Optional[Generation]:
    stock = stock_generation(interpreter, package)
    if stock:
        discard_aside(interpreter)
    return stock or aside_generation(interpreter.sites[0], package)


def _write_pip_line(path: str, line: Optional[str]) -> bool:
    if line:
        return write_text(path, line + "\n")
    if read_text(path) is None:
        return False
    os.unlink(path)
    return True


@contextlib.contextmanager
def _locked_environment(home: Home, wanted: Wanted) -> Iterator[Tuple[Place, bool]]:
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


def unpack_ahead(home: Home, wanted: Wanted, manifest: Manifest, supply: WheelSource) -> Dict[str, Any]:
    """While the build's canary has not passed. It repairs nothing, since that would touch what users have."""
    with _locked_environment(home, wanted) as (place, _):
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
