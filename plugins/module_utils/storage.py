"""Stores files and folders so that each is whole or absent, never half written, and says which format it has."""

import contextlib
import fcntl
import hashlib
import json
import os
import shutil
import stat
import tempfile
from typing import Any, Dict, Iterator, Mapping, Optional

from .errors import FleetError


class DamagedError(FleetError):
    """A stored file is empty, cut short or not tffleet's. A whole file of a newer format raises a plain FleetError."""


def write_text(path: str, text: str, mode: int = 0o644) -> bool:
    """Replace a file by rename, and return whether its content changed. A file that others could not read stays so."""
    data = text.encode("utf-8", "surrogateescape")
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as existing:
        if existing.read() == data:
            return False
        before = os.fstat(existing.fileno()).st_mode
        mode &= 0o7777 if before & stat.S_IROTH else before | stat.S_IRWXU
    folder = os.path.dirname(path) or "."
    os.makedirs(folder, exist_ok=True)
    descriptor, beside = tempfile.mkstemp(dir=folder, prefix=".new-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        os.replace(beside, path)
    except BaseException as error:
        os.unlink(beside)
        if isinstance(error, OSError):
            error.filename = path  # a failed write names no file
        raise
    return True


def write_json(path: str, value: object, mode: int = 0o644) -> bool:
    return write_text(path, json.dumps(value, indent=1, sort_keys=True) + "\n", mode)


def read_versioned(path: str, newest: int) -> Any:
    """Return a stored JSON object, or None if there is no such file. A format newer than `newest` is refused."""
    try:
        with open(path, encoding="utf-8") as file:
            value = json.load(file)
        stored = int(value["format"])
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedError(
            "unknown-format", f"{path} is damaged or is not tffleet's ({error!r}).", "Restore it, or move it away."
        ) from error
    if stored > newest:
        raise FleetError(
            "unknown-format",
            f"{path} has format {stored}, and this tffleet reads formats up to {newest}.",
            "Upgrade tffleet. The file was left as it is.",
        )
    return value


def read_replaceable(path: str, newest: int) -> Any:
    """Return a stored JSON object that can be made again, or None if its file is missing or damaged."""
    try:
        return read_versioned(path, newest)
    except DamagedError:
        return None


def read_entries(path: str, newest: int) -> Dict[str, Any]:
    """Return what `update_entries` has stored. A damaged file has no entries."""
    entries = (read_replaceable(path, newest) or {}).get("entries")
    return entries if isinstance(entries, dict) else {}


def update_entries(path: str, newest: int, changes: Mapping[str, Any]) -> None:
    """Change some entries of a file that all who can write to its folder share. None removes an entry."""
    stored = read_entries(path, newest)
    if all(stored.get(key) == value for key, value in changes.items()):
        return
    lock = os.path.join(os.path.dirname(path), ".lock")
    with locked(lock):
        mode = os.stat(os.path.dirname(path)).st_mode & 0o666
        with contextlib.suppress(PermissionError):  # another admin made it, and has done this
            os.chmod(lock, mode)
        entries = {key: value for key, value in {**read_entries(path, newest), **changes}.items() if value is not None}
        write_json(path, {"format": newest, "entries": entries}, mode)


def sha256_of(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        for block in iter(lambda: file.read(1 << 20), b""):
            digest.update(block)
    return digest.hexdigest()


def digest_of(value: object, length: Optional[int] = 16) -> str:
    """Return a hash of a JSON value that does not depend on the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:length]


@contextlib.contextmanager
def locked(path: str) -> Iterator[None]:
    """Wait for an exclusive lock. The kernel drops it when its holder dies, so none goes stale."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def has_sha256(path: str, sha256: str) -> bool:
    return os.path.isfile(path) and sha256_of(path) == sha256


def remove_files(*paths: str) -> None:
    """Remove the files, and ignore any that are missing."""
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)


def link_or_copy(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copyfile(source, destination)


@contextlib.contextmanager
def staged(folder: str) -> Iterator[str]:
    """Yield a free path beside `folder`, which replaces it if the block ends well. The caller must hold a lock."""
    new, old = folder + ".new", folder + ".old"
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    try:
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
        yield new
        if os.path.exists(folder):
            os.rename(folder, old)
        os.rename(new, folder)
    finally:
        for leftover in (new, old):
            shutil.rmtree(leftover, ignore_errors=True)
