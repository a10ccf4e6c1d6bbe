"""Makes root work in a user's environment with that user's rights.

The user can turn any path in there into a link, and rewrite any file that names a path. No check is proof against
that, so the kernel decides: the process takes the user's ids, and keeps root's only as its saved id. A program that it
starts does not inherit that one. The ids are those of all threads, so none may start a program while they change.
"""

import contextlib
import inspect
import os
import stat
import sys
import tempfile
from typing import ContextManager, Dict, Iterator, List, NamedTuple

from ..errors import FleetError
from ..files import is_inside, matching
from ..redaction import is_secret_name, redacted
from .accounts import THIS_USER, Account, account_for, can_become_others, owner_of
from .layout import OWN_PREFIX, USUAL_STORES, Place
from .stock import ASIDE

# Such variables name folders of root's.
_OF_ROOT = ("XDG_", "SUDO_", "CONDA_PKGS", "CONDA_ENVS", "CONDA_PREFIX", "CONDA_ROOT", "MAMBA_ROOT")


class _Identity(NamedTuple):
    user: int
    group: int
    groups: List[int]
    variables: Dict[str, str]


_left: List[_Identity] = []  # what this process was before each change, root first


def folder_owner(folder: str) -> Account:
    """Return the user who owns the folder, or a link on the way to it. Only root gets another than itself."""
    if not can_become_others():
        return THIS_USER
    for path in _way_to(folder):
        status = os.lstat(path)
        if status.st_uid != 0 and stat.S_ISLNK(status.st_mode):
            return owner_of(status)
    return owner_of(os.stat(folder)) if os.path.isdir(folder) and os.stat(folder).st_uid != 0 else THIS_USER


def in_store(store: str, check_mode: bool = False) -> ContextManager[None]:
    """Take the rights with which a store is changed. Outside tf_home, it is part of its environment."""
    is_in_environment = store.endswith("/lib/tffleet") and store not in map(os.path.expanduser, USUAL_STORES)
    return as_owner(os.path.dirname(os.path.dirname(store)), check_mode) if is_in_environment else _unchanged()


def in_environment(place: Place, check_mode: bool = False) -> ContextManager[None]:
    """Take the rights with which an environment is changed. An owner who also owns its store is an admin."""
    if place.kind not in OWN_PREFIX or folder_owner(place.path) == folder_owner(place.store.root):
        _refuse_links(place)
        return _unchanged()
    return as_owner(place.path, check_mode)


def _refuse_links(place: Place) -> None:
    """As root, refuse links among the packages that were set aside.

    Users may be able to write to the site-packages of an environment that is root's.
    """
    for site in place.interpreter.sites if place.interpreter and os.geteuid() == 0 else ():
        for link in filter(os.path.islink, matching(site, ASIDE, f"{ASIDE}/*", f"{ASIDE}/*/*")):
            raise FleetError("bad-setting", f"{link} is a link, and root would move files through it.", "Remove it.")


@contextlib.contextmanager
def as_owner(folder: str, check_mode: bool = False) -> Iterator[None]:
    """Act as the folder's owner, with an empty home.

    They can read the variables of what is started, so secrets are left out.
    """
    owner = folder_owner(folder)
    if owner.user is None:
        yield
        return
    if not check_mode:
        _hand_over(folder, owner.user, owner.groups[0])
    _read_own_code()
    variables = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(_OF_ROOT) or is_secret_name(name) or redacted(value) != value or "@" in value)
    }
    identity = _Identity(owner.user, owner.groups[0], list(owner.groups), variables)
    with _being(identity), tempfile.TemporaryDirectory(prefix="tffleet-home-", dir="/tmp") as home:
        os.environ.update(HOME=home, TMPDIR=home, USER=owner.name, LOGNAME=owner.name)
        yield


def is_acting_as_owner() -> bool:
    """Tell whether root has taken an owner's ids."""
    return bool(_left) and os.geteuid() != 0


def as_admin() -> ContextManager[None]:
    """Be root again, for paths that the inventory names and that lie outside the environment."""
    return _being(_left[0]) if is_acting_as_owner() else _unchanged()


def as_admin_for(path: str) -> ContextManager[None]:
    """Be root again for one path, unless the owner could make it lead elsewhere."""
    way = [*_way_to(path), *_way_to(os.path.realpath(path))] if is_acting_as_owner() else []
    return _unchanged() if any(map(_can_change, way)) else as_admin()


def is_out_of_bounds(path: str, prefix: str) -> bool:
    """Tell whether a path lies outside an environment in whose record users may have written it."""
    python = os.path.join(prefix, "bin", "python")
    return not is_inside(path, prefix) and (bool(_left) or account_for(python, "venv") != THIS_USER)


def _can_change(path: str) -> bool:
    status = os.lstat(path)
    is_open = not stat.S_ISLNK(status.st_mode) and not status.st_mode & stat.S_ISVTX and os.access(path, os.W_OK)
    return is_open or status.st_uid == os.geteuid()


def _way_to(path: str) -> List[str]:
    parts = os.path.abspath(path).split("/")
    return list(filter(os.path.lexists, ("/".join(parts[:end]) for end in range(2, len(parts) + 1))))


@contextlib.contextmanager
def _unchanged() -> Iterator[None]:
    yield


@contextlib.contextmanager
def _being(identity: _Identity) -> Iterator[None]:
    _left.append(_Identity(os.geteuid(), os.getegid(), os.getgroups(), dict(os.environ)))
    try:
        _become(identity)
        yield
    finally:
        _become(_left.pop())


def _become(identity: _Identity) -> None:
    os.setresuid(0, 0, 0)
    os.setgroups(identity.groups)
    os.setresgid(identity.group, identity.group, identity.group)
    os.setresuid(identity.user, identity.user, 0)
    os.environ.clear()
    os.environ.update(identity.variables)
    tempfile.tempdir = None


def _hand_over(folder: str, user: int, group: int) -> None:
    """Give the owner what root has left in the folder, but no secret and no file that has a name elsewhere too."""
    for _, folders, files, parent in os.fwalk(os.path.realpath(folder)):
        here = os.fstat(parent)
        if here.st_uid != user:
            folders.clear()
            continue
        for name in (*folders, *files):
            with contextlib.suppress(OSError):  # a link, or gone meanwhile
                if os.stat(name, dir_fd=parent, follow_symlinks=False).st_uid == 0:
                    _give(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent), here, group)


def _give(descriptor: int, parent: os.stat_result, group: int) -> None:
    try:
        status = os.fstat(descriptor)
        is_plain = stat.S_ISDIR(status.st_mode) or (stat.S_ISREG(status.st_mode) and status.st_nlink == 1)
        is_public = status.st_mode & (stat.S_IROTH | stat.S_ISVTX)  # the registry of venvs is sticky
        if is_plain and is_public and (status.st_uid, status.st_dev) == (0, parent.st_dev):
            os.fchown(descriptor, parent.st_uid, -1 if status.st_mode & stat.S_IRGRP and status.st_gid else group)
    finally:
        os.close(descriptor)


def _read_own_code() -> None:
    """Only root can open the archive in which Ansible has sent this module, so all that is needed later is read now."""
    from ..diagnosis import scan, signatures  # noqa: F401

    for name, module in list(sys.modules.items()):
        if name.startswith(tuple(f"{__name__.rsplit('.', 2)[0]}.{part}." for part in ("install", "users", "wheels"))):
            with contextlib.suppress(OSError, TypeError):  # an empty one
                inspect.getsource(module)
