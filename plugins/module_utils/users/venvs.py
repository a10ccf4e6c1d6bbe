"""Reads the registry of the venvs that users have made on top of a store's environments.

Anyone can write an entry. So no path in one is ever visited with this user's rights, unless the entry is this user's.
"""

import contextlib
import os
import re
import signal
import stat
import time
from typing import Any, Dict, Iterable, List, Optional, Set

from ..environment.layout import site_of
from ..files import matching
from ..group import group_of
from ..home import Home
from ..records.users import Venv
from .embedded import registry
from .embedded.distributions import relies_on, versions_in

# Anyone adds a file, and only its owner changes it. The folder's owner lists them, and its group reads them.
_FOR_ONE_ADMIN, _FOR_A_GROUP = 0o3733, 0o3773
_SECONDS_FOR_ONE, _SECONDS_FOR_ALL = 5, 30
_Entry = Dict[str, Any]


def venvs_in(store: Home) -> List[Venv]:
    """Return the registered venvs. Another user's counts until `present_venvs` finds it deleted."""
    entries = _entries(store).items()
    own = {path for path, _ in entries if _owner_of(path) == os.geteuid()}
    return [_venv(path, entry) for path, entry in entries if not (path in own and registry.is_obsolete(path, entry))]


def present_venvs(store: Home, check_mode: bool) -> List[Venv]:
    """Leave out the venvs that were deleted, and remove their entries. One whose home does not answer counts."""
    deadline, present = time.monotonic() + _SECONDS_FOR_ALL, []
    for path, entry in _entries(store).items():
        if not _owner_finds_obsolete(path, entry, min(deadline, time.monotonic() + _SECONDS_FOR_ONE)):
            present.append(_venv(path, entry))
        elif not check_mode:
            registry.remove(path)
    return present


def pinned_by(venvs: Iterable[Venv]) -> Set[str]:
    """Return the names of the installs that these venvs are pinned to."""
    return {venv["build"] for venv in venvs if venv["pin"]}


def needed_by(venvs: Iterable[Venv], store: Home) -> Set[str]:
    """Return those too that a venv stays on, or may have to stay on when it next starts."""

    def may_stay(venv: Venv) -> bool:
        supplied = versions_in(site_of(os.path.join(store.installs, venv["build"])))
        return any(relies_on(package, supplied) for package in venv["packages"])

    return {venv["build"] for venv in venvs if venv["build"] and (venv["pin"] or may_stay(venv))}


def registry_doubt(store: Home) -> Optional[str]:
    """Say why some venv's needs are not known."""
    folder = registry.folder_in(store.root)
    if os.path.isdir(folder) and not os.access(folder, os.R_OK):
        return f"this user cannot read {folder}"
    for path in matching(folder, "[0-9]*-????????.json"):
        if not os.path.islink(path) and (registry.is_damaged(path) or not os.access(path, os.R_OK)):
            return f"{_shown(path)} is damaged"
    return None


def registry_is_open(store: Home) -> bool:
    """Tell whether the folder is as `open_registry` leaves it, as far as this user could change that."""
    folder = registry.folder_in(store.root)
    if not os.path.isdir(folder):
        return False
    status = os.stat(folder)
    is_right = stat.S_IMODE(status.st_mode) | stat.S_ISGID == _mode_for(store)
    was_closed = not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)  # by an admin
    return is_right or was_closed or os.geteuid() not in (0, status.st_uid)


def open_registry(store: Home) -> None:
    if registry_is_open(store):
        return
    folder, status = registry.folder_in(store.root), os.stat(store.root)
    user, group = status.st_uid if os.geteuid() == 0 else -1, status.st_gid
    if (user, group) == (0, 0):  # the admin who has become root probes the host without that, too
        user, group = int(os.environ.get("SUDO_UID", 0)), int(os.environ.get("SUDO_GID", 0))
    os.makedirs(folder, exist_ok=True)
    _give(folder, user, group, _mode_for(store))
    for path in _entries(store):  # an earlier tffleet let everyone read them
        with contextlib.suppress(OSError):
            _give(path, -1, group, 0o640)


def close_registry(store: Home, site: str) -> None:
    """Forget the venvs that follow one environment. The folder goes with the store's last environment and pin."""
    for path, entry in _entries(store).items():
        if entry["environment"] == site and not entry["pin"]:
            registry.remove(path)
    if len(matching(store.state, "*.json")) <= 1:
        with contextlib.suppress(OSError):
            os.rmdir(registry.folder_in(store.root))


def _mode_for(store: Home) -> int:
    return _FOR_A_GROUP if group_of(store.root) else _FOR_ONE_ADMIN


def _give(path: str, user: int, group: int, mode: int) -> None:
    """Set owner and mode, but not those of a file that a user has linked here."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if stat.S_ISDIR(status.st_mode) or status.st_nlink == 1:
            with contextlib.suppress(PermissionError):  # this admin is not in that group
                os.fchown(descriptor, user, group)
            os.fchmod(descriptor, mode)
    finally:
        os.close(descriptor)


def _owner_of(path: str) -> Optional[int]:
    try:
        return os.lstat(path).st_uid
    except OSError:
        return None


def _owner_finds_obsolete(path: str, entry: _Entry, deadline: float) -> bool:
    """Look for the venv in a process with its owner's rights. That is left behind if it hangs, and holds no lock."""
    owner = _owner_of(path)
    if owner is None or time.monotonic() >= deadline:
        return False
    child = os.fork()
    if child == 0:
        status = 1
        try:
            for descriptor in os.listdir("/proc/self/fd"):
                with contextlib.suppress(OSError):
                    os.close(int(descriptor))
            if os.geteuid() == 0 and owner != 0:
                os.setgroups([])
                os.setgid(65534)
                os.setuid(owner)
            status = 0 if registry.is_obsolete(path, entry) else 1
        finally:
            os._exit(status)
    while time.monotonic() < deadline:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return status == 0
        time.sleep(0.002)
    os.kill(child, signal.SIGKILL)
    return False


def _venv(path: str, entry: _Entry) -> Venv:
    pin = entry["pin"]
    folder = pin["folder"] if pin else entry["build"] or entry["first_folder"]
    libraries = [_path(library) for library in pin["libraries"]] if pin else []
    return {
        "path": _shown(entry["path"]),
        "entry": _shown(path),
        "environment": _path(entry["environment"]),
        "pin": pin and {"folder": _path(folder), "version": _shown(pin["version"]), "libraries": libraries},
        "packages": [
            {
                "name": _shown(item["name"]),
                "version": _shown(item["version"]),
                "requires": [*map(_shown, item["requires"])],
            }
            for item in entry["packages"]
        ],
        "build": _install_in(folder),
        "judged": _install_in(entry["judged"]),
        "broken": [{"name": _shown(item["name"]), "reason": _shown(item["reason"])} for item in entry["broken"]],
    }


def _install_in(folder: str) -> str:
    name = os.path.basename(folder)
    return name if re.fullmatch(r"[0-9a-f]{1,64}-[0-9a-f]{1,64}", name) else ""


def _shown(text: str) -> str:
    """Escape what would command a terminal, or could not be sent as UTF-8."""
    return re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: ascii(match.group())[1:-1], text)


def _path(text: str) -> str:
    """Decode a path that a user's Python wrote, which may have another locale than this one."""
    try:
        return os.fsdecode(text.encode("utf-8", "surrogateescape").decode("utf-8").encode("utf-8"))
    except UnicodeError:
        return _shown(text)


def upgrade_entry(stored: _Entry) -> _Entry:
    """Give an entry that a venv of any version of tffleet wrote all of today's keys.

    The first venvs named their generation only in a stamp of three items. Their `build` stays empty, which tells
    `registry.is_obsolete` that the file's name holds no id of the venv.
    """
    stamp = stored.get("stamp")
    first_folder = os.path.dirname(str(stamp[1])) if isinstance(stamp, list) and len(stamp) == 3 else ""
    return {"build": "", "judged": "", "broken": [], **stored, "first_folder": first_folder}


def _entries(store: Home) -> Dict[str, _Entry]:
    """Return the registry's entries by path, without any file that is not as a venv writes it."""
    entries = {path: upgrade_entry(registry.read(path)) for path in matching(registry.folder_in(store.root), "*.json")}
    shape = {
        **dict.fromkeys(("path", "host", "mount", "environment", "build", "judged"), str),
        "pin": object,
        "packages": [{"name": str, "version": str, "requires": [str]}],
        "broken": [{"name": str, "reason": str}],
    }
    pin = {"folder": str, "version": str, "libraries": [str]}
    return {
        path: entry
        for path, entry in entries.items()
        if _fits(entry, shape) and (entry["pin"] is None or _fits(entry["pin"], pin))
    }


def _fits(value: Any, shape: Any) -> bool:
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(key in value and _fits(value[key], shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    return isinstance(value, shape)
