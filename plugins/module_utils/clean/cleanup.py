"""Removes files and counts the room that this frees. In check mode it only counts."""

import contextlib
import fcntl
import os
import re
import shutil
import stat
import time
import uuid
from typing import Dict, Iterator, List, Tuple

from ..files import matching, names_in
from ..records.base import TypedDict

HOUR, DAY = 3600, 86400
REMOVING = ".removing-"
ID_PATTERN = re.compile(r"[0-9a-f]{16,}([-.]\w+)*")


class Freed(TypedDict):
    kind: str  # checkouts, caches, installs, ...
    path: str
    bytes: int


class Cleaned(TypedDict):
    freed: List[Freed]
    notes: List[str]  # what was left alone for a reason that the user can change


class Cleanup:
    def __init__(self, days: float, check_mode: bool) -> None:
        self.check_mode = check_mode
        self.result: Cleaned = {"freed": [], "notes": []}
        self._now, self._age = time.time(), days * DAY
        self._links: Dict[Tuple[int, int], int] = {}  # how many names a file still has

    def is_old(self, path: str, at_least: float = 0) -> bool:
        """Tell whether all that lies directly in a folder is as old as was asked for.

        Cleaning does not make it younger.
        """
        paths = [os.path.join(path, name) for name in names_in(path) if not name.endswith("lock")]
        return self._now - max(map(changed_at, paths or [path])) >= max(self._age, at_least)

    def note(self, text: str) -> None:
        self.result["notes"].append(text)

    def remove(self, kind: str, path: str, aside: str = "") -> None:
        """Remove a file or folder.

        It is first renamed, into `aside` or in place, so that an interruption leaves no half.
        """
        if not os.path.lexists(path):
            return
        try:
            if not os.access(os.path.dirname(path), os.W_OK):
                raise PermissionError
            size = sum(map(self._size, _everything_in(path)))
            if not self.check_mode:
                renamed = os.path.join(aside or os.path.dirname(path), REMOVING + uuid.uuid4().hex)
                os.rename(path, renamed)
                remove_tree(renamed)
        except PermissionError:
            self.note(f"This user may not remove {path}.")
        else:
            self.result["freed"].append({"kind": kind, "path": path, "bytes": size})

    def remove_leftovers(self, folder: str) -> None:
        """Remove what an interrupted `remove` has left in the folder."""
        for path in matching(folder, REMOVING + "*"):
            self.remove("temporary files", path)

    def remove_unused_files(self, kind: str, folder: str) -> None:
        """Remove the old files of a cache. Bazel touches each one when it uses it."""
        size = 0
        for path in _everything_in(folder):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                status = os.lstat(path)
                is_due = not stat.S_ISDIR(status.st_mode) and self._now - status.st_mtime >= self._age
                if is_due and os.access(os.path.dirname(path), os.W_OK):
                    if not self.check_mode:
                        os.unlink(path)
                    size += status.st_blocks * 512
        if size:
            self.result["freed"].append({"kind": kind, "path": folder, "bytes": size})

    @contextlib.contextmanager
    def holding(self, lock: str) -> Iterator[bool]:
        """Take a lock of `storage.locked` if it is free. What is busy is in use, so nothing here waits.

        Lock files are never removed: a step may be waiting on one.
        """
        with contextlib.ExitStack() as stack:
            try:
                # Another user's lock can be held by reading it.
                writable = os.access(lock if os.path.exists(lock) else os.path.dirname(lock), os.W_OK)
                creating = os.O_CREAT if writable and not self.check_mode else 0
                descriptor = os.open(lock, creating | (os.O_RDWR if writable else os.O_RDONLY), 0o666)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                free = True
            except FileNotFoundError:
                free = True
            except OSError:
                free = False
            yield free

    def _size(self, path: str) -> int:
        """Wheels share files by hard links, and a file's room is freed only with its last name."""
        try:
            status = os.lstat(path)
        except FileNotFoundError:
            return 0
        key = (status.st_dev, status.st_ino)
        left = self._links.pop(key, 1 if stat.S_ISDIR(status.st_mode) else status.st_nlink) - 1
        if left > 0:
            self._links[key] = left
            return 0
        return status.st_blocks * 512


def remove_tree(path: str) -> None:
    """Remove a file or a folder, also one that Bazel has made read-only. No link is followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        return
    for parent, folders, _ in os.walk(path):
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder) and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                os.chmod(folder, 0o700)
    shutil.rmtree(path)


def visible_in(folder: str) -> List[str]:
    """Return the paths in a folder, without locks and hidden files."""
    return [path for path in matching(folder, "*") if not path.endswith(".lock")]


def _everything_in(path: str) -> Iterator[str]:
    yield path
    if not os.path.islink(path):
        for parent, folders, files in os.walk(path):
            yield from (os.path.join(parent, name) for name in (*folders, *files))


def changed_at(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except FileNotFoundError:
        return 0


def own_in(folder: str, *marks: str) -> List[str]:
    return [
        path for path in visible_in(folder) if ID_PATTERN.fullmatch(os.path.basename(path)) or matching(path, *marks)
    ]
