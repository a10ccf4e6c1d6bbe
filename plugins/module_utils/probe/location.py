"""Decides where tffleet's own folder, `tf_home`, is."""

import os
import pwd
import re
from typing import Optional

from ..errors import FleetError
from ..files import matching, text_of

SHARED_HOME = "/opt/tffleet"
SCRATCH = "/var/tmp"
_UNFIT = (
    (r"[^\x00-\x7f]", "Bazel cannot work in a path with a letter outside ASCII"),
    (r"[\x00-\x20]", "Bazel refuses a checkout whose path holds a space"),
    (r":", "the build's tools and Python environment lie there, and such a folder cannot be on PATH"),
)
_NETWORK_FILE_SYSTEM = re.compile(
    r"nfs\d?|cifs|smb\w*|afs|ceph|lustre|gpfs|beegfs|panfs|ocfs2|gfs2|9p|autofs|fuse\.(?!fuse-overlayfs).*"
)


def user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def resolve_home(setting: Optional[str]) -> str:
    if setting:
        path = os.path.expanduser(setting)
        if not os.path.isabs(path):
            raise FleetError("bad-setting", f"tf_home is `{setting}`, a relative path.", "Start it with / or ~/.")
        return os.path.normpath(path)
    if os.geteuid() == 0 or os.access(SHARED_HOME, os.W_OK):
        return SHARED_HOME
    own = os.path.expanduser("~")
    # An earlier tffleet installed in /var/tmp where the home did not suit Bazel, and users' paths still lead there.
    stays = not _suits_bazel(own) and matching(scratch_home(), "environments/*", "installs/*", "store-*.json")
    if stays or ":" in own or not os.access(own, os.W_OK):  # Python makes no venv in a path with a colon
        return _own_scratch_home()
    name = "tffleet" if _is_on_local_disk(own) else f"tffleet-hosts/{os.uname().nodename}"
    return os.path.join(own, ".local/share", name)


def resolve_build_home(setting: Optional[str]) -> str:
    """Return where this host compiles.

    A default tf_home that is on the network or unfit for Bazel holds only installs.
    """
    home = resolve_home(setting)
    return home if setting or home == SHARED_HOME or _suits_bazel(os.path.expanduser("~")) else _own_scratch_home()


def _suits_bazel(folder: str) -> bool:
    return _is_on_local_disk(folder) and not unfit_for_bazel(folder + os.path.realpath(folder))


def _is_on_local_disk(path: str) -> bool:
    return is_local(os.path.realpath(path), text_of("/proc/self/mounts"))


def unfit_for_bazel(home: str) -> Optional[FleetError]:
    """Return why nothing can be built under this tf_home, if that is so."""
    for pattern, why in _UNFIT:
        found = re.search(pattern, home)
        if found:
            message = f"tf_home is `{home}`, which holds {found.group()!r}: {why}."
            remedy = "Give this host a tf_home such as /srv/tffleet, or name another host in tf_builder."
            return FleetError("bad-setting", message, remedy)
    return None


def scratch_home() -> str:
    return os.path.join(SCRATCH, f"tffleet-{user_name()}")


def _own_scratch_home() -> str:
    path = scratch_home()
    # Anyone can make this name first, and would then choose the programs that tffleet runs.
    if os.path.lexists(path) and os.lstat(path).st_uid != os.geteuid():
        raise FleetError(
            "bad-setting", f"{path}, the default tf_home, belongs to another user.", "Remove it, or set tf_home."
        )
    return path


def is_local(path: str, mounts: str) -> bool:
    """Return whether `path` is on this machine's own disk, given the text of /proc/self/mounts."""
    longest, kind = -1, ""
    for fields in (line.split() for line in mounts.splitlines()):
        point = re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal.group(1), 8)), fields[1]).rstrip("/")
        if (path + "/").startswith(point + "/") and len(point) >= longest:
            longest, kind = len(point), fields[2]
    return not _NETWORK_FILE_SYSTEM.fullmatch(kind)
