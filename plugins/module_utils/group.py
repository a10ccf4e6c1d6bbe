"""Lets the members of a Unix group, `tf_group`, change what any of them has made."""

import collections
import contextlib
import grp
import os
import stat
import struct
from typing import Counter, Optional, Tuple

from .errors import FleetError
from .files import matching
from .home import Home, foreign_in

_OF_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta", "bin/activate_this.py", "lib/tffleet")
_SHARED = stat.S_ISGID | stat.S_IRWXG
# u::rwx,g::rwx,o::r-x in the kernel's form. A default ACL overrules the umask, which Bazel and sudo set for themselves.
_DEFAULT_ACL = struct.pack("<I" + "HHi" * 3, 2, 0x01, 7, -1, 0x04, 7, -1, 0x20, 5, -1)


def group_of(folder: str) -> Optional[str]:
    """Return the name of the group that a folder is shared with, if it is shared."""
    try:
        status = os.stat(folder)
        return grp.getgrgid(status.st_gid).gr_name if status.st_mode & _SHARED == _SHARED else None
    except (OSError, KeyError):
        return None


def umask_in(folder: str) -> int:
    return 0o002 if group_of(folder) else 0o022


def share(folder: str, group: str) -> bool:
    """Make the folder if need be, and share it with the group. Return whether it was not yet shared."""
    number = _number_of(group)
    if group_of(folder) == group:
        return False
    os.makedirs(folder, exist_ok=True)
    if os.geteuid() not in (0, os.stat(folder).st_uid):
        message = f"tf_group is {group}, and {folder} belongs to another user, who has not shared it."
        raise FleetError("bad-setting", message, "Run the same command once as that user, or with --become.")
    _refuse_other_uses(folder, group)
    _share_tree(folder, number)
    return True


def _refuse_other_uses(folder: str, group: str) -> None:
    foreign = [] if matching(folder, *_OF_AN_ENVIRONMENT) else foreign_in(Home(folder))
    if foreign or os.stat(folder).st_mode & stat.S_ISVTX:
        why = f"holds other files, such as {foreign[0]}" if foreign else "is every user's"
        message = f"tf_group is {group}, and that group would get all of {folder}, which {why}."
        raise FleetError("bad-setting", message, "Give tf_home and tf_install_path folders of their own.")


def share_new(folder: str) -> None:
    """Share a folder that a program with its own idea of file modes has made inside a shared folder."""
    if group_of(os.path.dirname(folder)):
        _share_tree(folder, os.stat(os.path.dirname(folder)).st_gid)


def _number_of(group: str) -> int:
    try:
        number = grp.getgrnam(group).gr_gid
    except KeyError:
        message = f"tf_group is {group}, and this host has no such group."
        raise FleetError("bad-setting", message, "Create it there, or name another.") from None
    if os.geteuid() != 0 and number not in (os.getegid(), *os.getgroups()):
        message = f"tf_group is {group}, and this user is not a member of it."
        raise FleetError("bad-setting", message, "Add the user to the group on this host, and log in anew.")
    return number


def _share_tree(top: str, number: int) -> None:
    """Share a tree without following links. The top comes last, so that an interrupted walk is made again."""
    names_seen: Counter[Tuple[int, int]] = collections.Counter()
    for _, _, files, folder in os.fwalk(os.path.realpath(top), topdown=False):
        mode = stat.S_IMODE(os.fstat(folder).st_mode)
        if mode & stat.S_ISVTX:  # every user may put files here, and they stay that user's
            continue
        for name in files:
            with contextlib.suppress(OSError):  # a link, or another member's
                descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                try:
                    _share_file(descriptor, number, names_seen)
                finally:
                    os.close(descriptor)
        with contextlib.suppress(OSError):  # the last call fails on a file system without ACLs
            os.fchown(folder, -1, number)
            os.fchmod(folder, mode | _SHARED)
            os.setxattr(folder, "system.posix_acl_default", _DEFAULT_ACL)


def _share_file(descriptor: int, number: int, names_seen: Counter[Tuple[int, int]]) -> None:
    """Share a file, unless it is private or has a hard link outside the tree, as in someone's package cache."""
    status = os.fstat(descriptor)
    names_seen[status.st_dev, status.st_ino] += 1
    is_all_inside = names_seen[status.st_dev, status.st_ino] == status.st_nlink
    if stat.S_ISREG(status.st_mode) and status.st_mode & stat.S_IROTH and is_all_inside:
        os.fchown(descriptor, -1, number)
        os.fchmod(descriptor, status.st_mode & 0o777 | (status.st_mode & stat.S_IRWXU) >> 3)
