"""Decides as whom an environment's Python runs.

Every start of a Python runs what lies in its site-packages. So root never starts one that other users can change.
"""

import contextlib
import os
import pwd
import stat
import sys
import tempfile
from typing import Iterator, List, NamedTuple, Optional, Tuple

from ..files import matching, text_of

_NOBODY = 65534
_SITES = ("lib*/python*/*-packages", "local/lib*/python*/*-packages")
_BECOME = """
import os, sys
home, name, user, *groups = sys.argv[1].split(":")
os.setgroups(list(map(int, groups))); os.setgid(int(groups[0])); os.setuid(int(user))
os.environ.update({"HOME": os.getcwd(), "USER": name, "LOGNAME": name} if home else {})
os.execv(sys.argv[2], sys.argv[2:])
"""


class Account(NamedTuple):
    user: Optional[int]  # None for the user that tffleet runs as
    name: str = ""
    groups: Tuple[int, ...] = ()  # the primary one first

    def launcher(self, own_home: bool = True) -> List[str]:
        """Return the words to put before a command. With `own_home`, its working folder serves as its home."""
        if self.user is None:
            return []
        who = ":".join(["here" if own_home else "", self.name, *map(str, (self.user, *self.groups))])
        return [sys.executable, "-I", "-S", "-B", "-c", _BECOME, who]

    def scratch(self, prefix: str) -> "tempfile.TemporaryDirectory[str]":
        """Return a temporary folder that this account can reach. Root's TMPDIR may be private."""
        return tempfile.TemporaryDirectory(prefix=prefix, dir=None if self.user is None else "/tmp")

    @contextlib.contextmanager
    def borrowing(self, folder: str) -> Iterator[None]:
        """Lend root's files in the folder to this account. Afterwards they are root's again, with any new ones."""
        if self.user is None:
            yield
            return
        others = {status.st_ino for _, _, status in _walk(folder) if status.st_uid != 0}
        group = os.stat(folder).st_gid
        for parent, name, status in _walk(folder):
            if status.st_uid == 0:
                os.chown(name, self.user, -1, dir_fd=parent, follow_symlinks=False)
        try:
            yield
        finally:
            for parent, name, status in _walk(folder):
                if status.st_uid == self.user and status.st_ino not in others:
                    os.chown(name, 0, group, dir_fd=parent, follow_symlinks=False)


THIS_USER = Account(None)


def nobody(*groups: int) -> Account:
    """Return an account that owns nothing. It can use the GPUs, if a group of users can."""
    if not can_become_others():
        return THIS_USER
    devices = (status.st_gid for status in _statuses(matching("/dev", "nvidiactl")))
    return Account(_NOBODY, "nobody", (_NOBODY, *sorted({*groups, *devices} - {0})))


def account_for(python: str, kind: str) -> Account:
    """Return the environment's owner, or nobody for root's environment that holds or takes other users' code."""
    prefix = os.path.dirname(os.path.dirname(python))
    if kind == "user" or not can_become_others() or _only_root_enters(prefix):
        return THIS_USER
    sites = matching(prefix, *_SITES)
    frame = _statuses([*sites, os.path.dirname(python), prefix, python])
    owner = next((status for status in frame if status.st_uid != 0), None)
    if owner:
        return owner_of(owner)
    parts = [*frame, *_statuses([path for site in sites for path in matching(site, "*")], follow=False)]
    shared = [status for status in parts if status.st_uid != 0 or _is_open_to_users(status)]
    if shared or any(map(_has_editable_package, sites)):
        return nobody(*(status.st_gid for status in shared if status.st_mode & stat.S_IWGRP))
    return THIS_USER


def can_become_others() -> bool:
    """Tell whether this process can take other users' ids. A container may map no user but root."""
    return os.geteuid() == 0 and text_of("/proc/self/uid_map").split()[2:] != ["1"]


def _only_root_enters(path: str) -> bool:
    parts = os.path.realpath(path).split("/")
    folders = _statuses(["/".join(parts[:end]) for end in range(2, len(parts) + 1)])
    return any(status.st_uid == 0 and not status.st_mode & (stat.S_IXGRP | stat.S_IXOTH) for status in folders)


def _is_open_to_users(status: os.stat_result) -> bool:
    writers = stat.S_IWOTH | (stat.S_IWGRP if status.st_gid != 0 else 0)
    return not stat.S_ISLNK(status.st_mode) and bool(status.st_mode & writers)


def _has_editable_package(site: str) -> bool:
    """Tell whether a package came by `pip install -e`, which leaves the code where its author goes on changing it."""
    origins = map(text_of, matching(site, "*.dist-info/direct_url.json"))
    return bool(matching(site, "*.egg-link")) or any('"editable": true' in text for text in origins)


def owner_of(status: os.stat_result) -> Account:
    try:
        entry = pwd.getpwuid(status.st_uid)
    except KeyError:
        return Account(status.st_uid, str(status.st_uid), (status.st_gid or _NOBODY,))
    return Account(entry.pw_uid, entry.pw_name, (entry.pw_gid, *os.getgrouplist(entry.pw_name, entry.pw_gid)))


def _statuses(paths: List[str], follow: bool = True) -> List[os.stat_result]:
    found = []
    for path in paths:
        with contextlib.suppress(OSError):
            found.append(os.stat(path, follow_symlinks=follow))
    return found


def _walk(folder: str) -> Iterator[Tuple[int, str, os.stat_result]]:
    """Yield a descriptor of each entry's folder, its name and its status. No link leads the walk elsewhere."""
    for _, folders, files, parent in os.fwalk(os.path.realpath(folder)):
        for name in (".", *files, *folders):
            status = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if name == "." or not stat.S_ISDIR(status.st_mode):
                yield parent, name, status


def barrier_to(path: str) -> Optional[str]:
    """Return the outermost folder on the way to `path` that other users cannot enter."""
    for way in (os.path.abspath(path), os.path.realpath(path)):
        parts = way.split("/")
        for folder in ("/".join(parts[:end]) for end in range(2, len(parts) + 1)):
            if os.path.isdir(folder) and not os.stat(folder).st_mode & stat.S_IXOTH:
                return folder
    return None


def is_for_all(kind: str, path: str) -> bool:
    """Tell whether an environment must work for every user: root makes it, and not in a private folder."""
    return kind != "user" and os.geteuid() == 0 and barrier_to(path) is None
