"""The registry is a folder in the store that anyone may add to, in which each user's venv keeps a file about itself.

Admins do not enter users' homes. So the file says all that they need: the generation that the venv has, and its
packages. Only admins can list the folder, and a file's name cannot be guessed.
"""

# This runs at every start of a user's Python, so it does without `typing`.
# ruff: noqa: ANN001, ANN201, ANN202
import json
import os
import stat
import zlib

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Mapping  # noqa: F401

    from ...records.users import Pin  # noqa: F401

FORMAT = 1
SETTINGS_FILE = "tffleet-venv.json"  # in a user's venv
USERS_FILE = "tffleet-users.json"  # in an environment's site-packages
TRIAL = "TFFLEET_VENV_TRIAL"  # this variable gives a venv the generation to try
_LARGEST = 1 << 22


def folder_in(store):
    # type: (str) -> str
    return os.path.join(store, "venvs")


def new_id():
    # type: () -> str
    return os.urandom(12).hex()


def entry_path(store, venv, venv_id):
    # type: (str, str, str) -> str
    """A copy of a venv has the same id, and on another host's disk it may have the same path too."""
    place = zlib.crc32(os.fsencode(f"{venv}:{os.stat(venv).st_ino}"))
    return os.path.join(folder_in(store), f"{os.geteuid()}-{venv_id}-{place:08x}.json")


def first_entry_path(store, venv):
    # type: (str, str) -> str
    """Return where the venv has its entry if an earlier tffleet made it."""
    return os.path.join(folder_in(store), f"{os.geteuid()}-{zlib.crc32(os.fsencode(venv)):08x}.json")


def readers_in(store):
    # type: (str) -> List[int]
    """Return the mode and the group of a new entry. Where the folder hands down its group, only that one may read."""
    try:
        status = os.stat(folder_in(store))
    except OSError:
        return [0o600, -1]
    return [0o640 if status.st_mode & stat.S_ISGID else 0o644, status.st_gid]


def record_in(site):
    # type: (str) -> Dict[str, Any]
    return read(os.path.join(site, USERS_FILE))


def generations_in(record):
    # type: (Mapping[str, Any]) -> List[Pin]
    """Return the generations that were live and are still there, the live one last.

    Older records have them under `builds`.
    """
    return list(record.get("builds") or record.get("generations", []))


def machine_identity():
    # type: () -> str
    """Return what a host keeps when it is renamed. Clones share a machine-id, and containers a network card."""
    cards = (
        ["/sys/class/net/" + name for name in os.listdir("/sys/class/net")] if os.path.isdir("/sys/class/net") else []
    )
    cards = [card for card in cards if os.path.exists(card + "/device")] or cards
    parts = [str(os.stat("/").st_dev).encode()]
    for path in ("/etc/machine-id", *sorted(card + "/address" for card in cards)):
        try:
            with open(path, "rb") as file:
                parts.append(file.read())
        except OSError:
            continue
    return f"{zlib.crc32(b' '.join(parts)):08x}"


def former_names(record):
    # type: (Mapping[str, Any]) -> List[str]
    """Return the other names under which tffleet has served this machine."""
    others = {name: known for name, known in record.get("identities", {}).items() if name != os.uname().nodename}
    identity = others and machine_identity()
    return sorted(name for name, known in others.items() if known == identity)


def serves_this_host(record):
    # type: (Mapping[str, Any]) -> bool
    return os.uname().nodename in record.get("hosts", ()) or bool(former_names(record))


def read(path):
    # type: (str) -> Dict[str, Any]
    """Return a file's contents, or nothing unless it is whole and of a known format."""
    try:
        value = _load(path)
    except (OSError, ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) and value.get("format") == FORMAT else {}


def is_damaged(path):
    # type: (str) -> bool
    """Tell whether a file was emptied or cut short. One of a newer format is not damaged."""
    try:
        _load(path)
    except ValueError:
        return True
    except (OSError, RecursionError):
        pass
    return False


def _load(path):
    # type: (str) -> Any
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return json.loads((file.read(_LARGEST) or b"").decode())


def write(path, text, mode=0o644):
    # type: (str, str, int) -> None
    beside = os.path.join(os.path.dirname(path), ".new-" + os.urandom(6).hex())
    try:
        with open(os.open(beside, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(os.fsencode(text))
            file.flush()
            os.fsync(file.fileno())
        os.chmod(beside, mode)
        os.replace(beside, path)
    finally:
        if os.path.lexists(beside):
            os.unlink(beside)


def try_to_write(path, text, mode=0o644):
    # type: (str, str, int) -> bool
    try:
        write(path, text, mode)
    except OSError:
        return False
    return True


def remove(path):
    # type: (str) -> None
    """Remove a file, if it is there and this user may."""
    try:  # noqa: SIM105
        os.unlink(path)
    except OSError:
        pass


def mount_of(path):
    # type: (str) -> str
    while not os.path.ismount(path):
        path = os.path.dirname(path)
    return path


def is_obsolete(path, entry):
    # type: (str, Mapping[str, Any]) -> bool
    """Tell whether an entry's venv was deleted, made anew or unpinned elsewhere. This looks into its owner's home.

    Only certainty counts: the venv may be on another host's disk, on one that is not mounted, or out of sight.
    """
    if entry["host"] != os.uname().nodename and entry.get("machine") != machine_identity():
        return False
    try:
        settings = _load(os.path.join(entry["path"], SETTINGS_FILE))
        pins = [pin["folder"] for environment in settings["environments"] for pin in environment["pins"]]
        is_replaced = bool(entry.get("build")) and settings["id"] not in os.path.basename(path)
        return is_replaced or bool(entry["pin"] and entry["pin"]["folder"] not in pins)
    except (FileNotFoundError, NotADirectoryError):
        return os.path.ismount(entry["mount"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return False
