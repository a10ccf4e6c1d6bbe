"""Tells how an environment differs from what was installed: in its interpreter, its files, or what `status` found."""

import contextlib
import os
import re
from typing import ContextManager, Dict, Iterator, List, Optional

from ..errors import FleetError
from ..home import Home
from ..records.install import State
from ..storage import read_replaceable, read_versioned, write_json
from .layout import IN_USE_FILE, OWN_PREFIX, Interpreter, Place, barrier_to_python, read_text, site_of
from .owners import as_admin_for, in_store
from .pointer import pointer_text
from .stock import find_stock

CONTENTS_FORMAT = 1
CONTENTS_FILE = "contents.json"
# Bytecode is made again when it is missing. TensorFlow's C++ headers are most of its files, and no import reads them.
_UNLISTED = ("__pycache__", "include")
_MARK_FORMAT = 1
BROKEN = "status found it broken"


def drift_of(home: Home, place: Place, state: State, fault: Optional[str]) -> List[str]:
    """Say how the environment differs from its state. `fault` is what is wrong with the state's own files."""
    drift = ["an earlier run was interrupted"] if state["change"] or state["making"] else []
    drift += [fault] if fault else []
    live = state["live"]
    if live is None or live["id"] is None:
        return drift
    if place.interpreter is None:
        return [*drift, f"the interpreter of {place.path} is gone or does not run"]
    change = changed_python(place, state)
    if change:
        return [*drift, change]
    if read_text(place.interpreter.pointer) != pointer_text(live, place.kind, place.interpreter):
        drift.append(f"{place.interpreter.pointer} is missing or changed")
    for stock in find_stock(place.interpreter.sites, live["package"]):
        drift.append(f"{stock.name} {stock.version} was installed over this wheel")
    drift += [f"{library} is gone" for library in live["libraries"] if not os.path.exists(library)][:1]
    barrier = barrier_to_python(place)
    drift += [f"other users cannot enter {barrier}"] if barrier else []
    damage, cause = damage_in(live["folder"]), found_broken(home, place, live["folder"])
    drift += [damage] if damage else []
    if not damage and not os.path.exists(os.path.join(live["folder"], IN_USE_FILE)):
        drift.append(f"{live['folder']}/{IN_USE_FILE} is gone")
    return [*drift, f"{BROKEN} ({cause})"] if cause else drift


def needs_making(place: Place, state: State) -> bool:
    if place.kind not in OWN_PREFIX:
        return False
    # When an upgrade replaces the Python under a venv, bin/python still runs, but has no site-packages.
    if state["making"] or place.interpreter is None or not os.path.isdir(place.interpreter.sites[0]):
        return True
    return place.kind == "venv" and barrier_to_python(place) is not None


def changed_python(place: Place, state: State) -> Optional[str]:
    """Say so if the interpreter no longer has the version that the live generation was installed for."""
    then = re.findall(r"/python(\d+\.\d+)/", state["pointer"] or "")
    if not (then and place.interpreter) or then[-1] == place.interpreter.version:
        return None
    now = place.interpreter
    return f"it was installed for Python {then[-1]}, and {now.path} is now Python {now.version}"


def working_interpreter(place: Place, state: State) -> Interpreter:
    if place.interpreter is None:
        message = f"The interpreter of {place.path} is gone or does not run."
        raise FleetError("missing-tool", message, "Run `tffleet build`, which makes the environment anew.")
    change = changed_python(place, state)
    if change:
        raise FleetError(
            "python-dependency",
            f"The host's Python has changed: {change}.",
            "Name a Python of the earlier version in tf_python, or leave that to get a wheel for the new one."
            " Then run `tffleet build`.",
        )
    return place.interpreter


def record_contents(folder: str) -> None:
    site = site_of(folder)
    files: Dict[str, str] = {}
    for parent, folders, names in os.walk(site):
        folders[:] = [name for name in folders if name not in _UNLISTED]
        for path in (os.path.join(parent, name) for name in names if not name.endswith(".pyc")):
            files[path[len(site) + 1 :]] = _stamp(path) or ""
    write_json(os.path.join(folder, CONTENTS_FILE), {"format": CONTENTS_FORMAT, "files": files})


@contextlib.contextmanager
def amending(folder: str, names: List[str]) -> Iterator[None]:
    """Take these files off the list while the block changes them, so that an interruption is no damage."""
    path = os.path.join(folder, CONTENTS_FILE)
    contents = read_versioned(path, CONTENTS_FORMAT)
    contents["files"] = {name: stamp for name, stamp in contents["files"].items() if name not in names}
    write_json(path, contents)
    yield
    stamps = {name: _stamp(os.path.join(site_of(folder), name)) for name in names}
    contents["files"].update({name: stamp for name, stamp in stamps.items() if stamp})
    write_json(path, contents)


def damage_in(folder: str) -> Optional[str]:
    """Say what is wrong with an install's files, if anything."""
    stamps = _stamps(folder)
    return _changes(folder, stamps) if stamps else f"{folder} is missing or incomplete"


def changed_files(folder: str) -> Optional[str]:
    """Say which of an install's files have changed. Unlike `damage_in`, this takes a lost list for no damage."""
    return _changes(folder, _stamps(folder))


def force_to_disk(folder: str) -> None:
    """Flush the folder's whole file system at once, since each fsync of thousands of files would wait for the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        import ctypes

        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)
    except (ImportError, AttributeError):  # a Python built without libffi, or glibc before 2.14
        os.sync()
    finally:
        os.close(descriptor)


def _stamps(folder: str) -> Dict[str, str]:
    files = (read_replaceable(os.path.join(folder, CONTENTS_FILE), CONTENTS_FORMAT) or {}).get("files")
    return files if isinstance(files, dict) else {}


def _changes(folder: str, stamps: Dict[str, str]) -> Optional[str]:
    site = site_of(folder)
    changed: List[str] = [name for name, stamp in stamps.items() if _stamp(f"{site}/{name}") != stamp]
    return f"{len(changed)} of the files in {site} are missing or changed, such as {changed[0]}" if changed else None


def _stamp(path: str) -> Optional[str]:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_size} {int(status.st_mtime)}"


def mark_broken(home: Home, place: Place, folder: str, cause: str) -> None:
    for path in _mark_paths(home, place):
        with contextlib.suppress(OSError), _writing(path):
            write_json(path, {"format": _MARK_FORMAT, "folder": folder, "cause": cause})
            return


def found_broken(home: Home, place: Place, folder: str) -> Optional[str]:
    """Return the cause for which `status` marked this install as broken, if it did."""
    for path in _mark_paths(home, place):
        with contextlib.suppress(OSError), as_admin_for(path):
            finding = read_replaceable(path, _MARK_FORMAT) or {}
            if finding.get("folder") == folder:
                return str(finding.get("cause"))
    return None


def clear_broken_mark(home: Home, place: Place) -> None:
    for path in _mark_paths(home, place):
        with contextlib.suppress(OSError), as_admin_for(path):
            if os.path.lexists(path):
                with _writing(path):
                    os.unlink(path)


def _writing(path: str) -> ContextManager[None]:
    return in_store(os.path.dirname(os.path.dirname(path)))


def _mark_paths(home: Home, place: Place) -> List[str]:
    """Return where the mark may lie: beside the state, or in tf_home if this user cannot write there."""
    name = os.path.splitext(os.path.basename(place.state_file))[0] + ".broken"
    return [os.path.join(store.state, name) for store in (place.store, home)]
