"""Finds where an environment, its interpreter and its generations lie, and who else sees them.

A store holds the installs and the state of environments. It is tf_home, or `lib/tffleet` in an environment elsewhere.
"""

import contextlib
import json
import os
import re
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..errors import FleetError
from ..files import distinct, is_inside, matching, text_of
from ..group import group_of
from ..home import Home
from ..probe.location import scratch_home
from ..process import attempt
from ..records.tools import Python
from ..storage import digest_of, read_replaceable, write_json
from .accounts import THIS_USER, account_for, barrier_to, is_for_all

OWN_PREFIX = ("venv", "conda")  # the kinds that are a folder with a bin/python of their own
POINTER_FILE = "tffleet.pth"
IN_USE_FILE = "in-use"  # every process that has an install on its path holds a shared lock on it
SCRATCH_PREFIX = ".staging-"  # of the folders beside the installs in which one is made
_SITES = "lib*/python*/*-packages"
BYPASS = "TFFLEET_BYPASS"  # with this variable set, an interpreter ignores the pointer
# Runs on Python 2.7 too. Where there is distutils, it and not sysconfig knows a distribution's /usr/local.
_DESCRIBE = """
import json, os, site, sys, sysconfig
paths = sysconfig.get_paths()
if sys.argv[1] == "user":
    paths = sysconfig.get_paths("posix_user")
    paths["purelib"] = paths["platlib"] = site.getusersitepackages()
elif sys.argv[1] == "system" and sys.version_info < (3, 10):
    try:
        from distutils.dist import Distribution
        command = Distribution().get_command_obj("install")
        command.finalize_options()
        paths = dict((key, getattr(command, "install_" + key)) for key in ("purelib", "platlib", "scripts", "data"))
    except ImportError:
        pass
paths["version"] = "%d.%d" % sys.version_info[:2]
paths["user"] = site.USER_SITE
print(json.dumps(paths))
"""
_NETWORK = re.compile(r"nfs4?|cifs|smb3|ceph|lustre|gpfs|beegfs|afs|panfs|fuse\.(sshfs|glusterfs|ceph-fuse)")
_PLACE_FORMAT = 1
USUAL_STORES = ("~/.local/lib/tffleet", "/usr/local/lib/tffleet")  # of the kinds `user` and `system`


class Interpreter(NamedTuple):
    path: str
    version: str
    sites: List[str]  # where pip would install; the pointer lies in the first
    user_site: Optional[str]
    scripts: str
    prefix: str

    @property
    def pointer(self) -> str:
        return os.path.join(self.sites[0], POINTER_FILE)


class Place(NamedTuple):
    kind: str
    path: str
    store: Home
    interpreter: Optional[Interpreter]  # None if it is missing or does not run

    @property
    def state_file(self) -> str:
        return os.path.join(self.store.state, f"{digest_of(os.path.realpath(self.path))}.json")

    @property
    def lock_file(self) -> str:
        return os.path.join(self.store.state, "lock")


def locate(home: Home, name: str, kind: str, path: Optional[str], python: Optional[str]) -> Optional[Place]:
    """Return an environment's place, or None if it is defined by an interpreter that the host lacks.

    An environment outside tf_home keeps its generations inside itself, so that whoever sees the one sees the other:
    other users, and other hosts that mount it.
    """
    if kind in OWN_PREFIX:
        prefix = prefix_of(home, name, path)
        store = home if is_inside(prefix, home.root) else Home(os.path.join(prefix, "lib", "tffleet"))
        return place_at(kind, prefix, store.root, None)
    interpreter = describe_interpreter(python, kind) if python else None
    if interpreter is None:
        return None
    return Place(kind, interpreter.sites[0], Home(os.path.join(interpreter.prefix, "lib", "tffleet")), interpreter)


def place_at(kind: str, path: str, store: str, python: Optional[str]) -> Place:
    """Return the place of an environment whose path is known, whatever has become of its interpreter."""
    if kind in OWN_PREFIX:
        usable = kind == "conda" or not _has_lost_its_mark(path)
        return Place(
            kind, path, Home(store), describe_interpreter(os.path.join(path, "bin", "python"), kind) if usable else None
        )
    interpreter = describe_interpreter(python, kind) if python else None
    return Place(kind, path, Home(store), interpreter if interpreter and interpreter.sites[0] == path else None)


def _has_lost_its_mark(venv: str) -> bool:
    """Tell whether pyvenv.cfg is lost. The venv's bin/python would then be the system's, with the system's packages."""
    mark = os.path.join(venv, "pyvenv.cfg")
    if os.path.exists(mark):
        return not re.search(r"^home *= *\S.*\n", text_of(mark), re.MULTILINE)
    return not matching(venv, "lib/python*/orig-prefix.txt")  # as virtualenv marked them before its version 20


def pointers_under(path: str) -> List[str]:
    """Return the pointers in an environment or a site-packages folder."""
    return matching(path, POINTER_FILE, f"{_SITES}/{POINTER_FILE}")


def pointers_in(place: Place) -> List[str]:
    """Return an environment's pointers, first the one that it reads. An upgrade of Python leaves another behind."""
    own = [place.interpreter.pointer] if place.interpreter and os.path.exists(place.interpreter.pointer) else []
    return [*own, *pointers_under(place.path)]


def pointers_near(store: Home) -> List[str]:
    """Return the pointers of the environments that use this store, as far as they can be found without any state."""
    if store.root.endswith("/lib/tffleet"):
        return pointers_under(os.path.dirname(os.path.dirname(store.root)))
    return matching(store.root, *(f"{depth}/{_SITES}/{POINTER_FILE}" for depth in ("*", "*/*")))


def require_place(home: Home, name: str, kind: str, path: Optional[str], python: Optional[str]) -> Place:
    place = locate(home, name, kind, path, python)
    if place is None:
        raise FleetError("missing-tool", f"{python} does not run.", "Repair it, or choose another tf_python.")
    return place


def prefix_of(home: Home, name: str, path: Optional[str]) -> str:
    if not path:
        return os.path.join(home.environments, name)
    return os.path.normpath(os.path.join(os.path.expanduser("~"), os.path.expanduser(path)))


def describe_interpreter(python: str, kind: str) -> Optional[Interpreter]:
    account = account_for(python, kind)
    command = [*account.launcher(own_home=False), python, "-B", "-c", _DESCRIBE, kind]
    finished = attempt(command, "/", {**clean_environment(), BYPASS: "1"}, 120)
    try:
        paths = json.loads(finished.stdout.splitlines()[-1])
    except (IndexError, ValueError):
        return None
    sites = [paths["purelib"]]
    if os.path.realpath(paths["platlib"]) != os.path.realpath(paths["purelib"]):
        sites.append(paths["platlib"])
    # Users' code has had its say in the answer, and root would write where that points.
    prefix, is_for_root = (
        os.path.dirname(os.path.dirname(python)),
        account != THIS_USER or os.geteuid() != os.getresuid()[2],
    )
    if kind in OWN_PREFIX and is_for_root and not _lie_in(prefix, [*sites, paths["scripts"], paths["data"]]):
        return None
    return Interpreter(python, paths["version"], sites, paths["user"], paths["scripts"], paths["data"])


def _lie_in(prefix: str, paths: List[str]) -> bool:
    """Tell whether all the paths lie inside the environment.

    The owner of the whole environment may link a part of it to another disk, as root has only their rights there.
    """
    is_users = os.path.isdir(prefix) and os.stat(prefix).st_uid != 0
    return all(
        is_inside(path, prefix) or (is_users and f"{os.path.abspath(path)}/".startswith(f"{prefix}/")) for path in paths
    )


def clean_environment() -> Dict[str, str]:
    """Return the variables that a user has who logs in and sets nothing."""
    kept = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME", "PATH", "LANG") if name in os.environ}
    return {"PATH": os.defpath, **kept}


def site_of(folder: str) -> str:
    # TensorFlow loads its extra kernels and plugins only when it lies in a folder of this name.
    return os.path.join(folder, "site-packages")


def wheels_folder(store: Home) -> str:
    return os.path.join(store.root, "wheels")


def pip_line_file(home: Home, name: str) -> str:
    return os.path.join(home.root, f"pip-install-{name}.txt")


def nearest_existing(path: str) -> str:
    while not os.path.exists(path):
        path = os.path.dirname(path)
    return path


def read_text(path: str) -> Optional[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def pip_in(folder: str) -> str:
    """Return the folder that runs pip when it is given to Python."""
    return os.path.join(folder, "installer", "pip")


def is_shared(home: Home, kind: str, path: Optional[str]) -> bool:
    """Tell whether others can reach such an environment, and it is not in this user's own place."""
    if kind not in ("venv", "system"):  # conda's has a Python of its own
        return False
    place = prefix_of(home, "", path if kind == "venv" else None)
    if os.geteuid() != 0 and any(is_inside(place, own) for own in (os.path.expanduser("~"), scratch_home())):
        return False
    return barrier_to(place) is None


def is_reachable(python: Python) -> bool:
    return barrier_to(python["path"]) is None


def barrier_to_python(place: Place) -> Optional[str]:
    """Return the folder, if any, that keeps users from the Python of an environment that is meant for all."""
    if place.kind not in OWN_PREFIX or not is_for_all(place.kind, place.path):
        return None
    homes = re.findall(r"^home = (/.*)$", text_of(os.path.join(place.path, "pyvenv.cfg")), re.MULTILINE)
    return next(filter(None, map(barrier_to, [os.path.join(place.path, "bin", "python"), *homes])), None)


def shared_name(path: str) -> str:
    """Return a name for a path that is equal on the hosts which share it."""
    path = os.path.realpath(path)
    on_network = network_place(path, read_text("/proc/self/mountinfo") or "")
    if on_network:
        return on_network
    # Containers of one machine share a kernel, and see a shared folder under one device and inode.
    existing = nearest_existing(path)
    status = os.stat(existing)
    kernel = (read_text("/proc/sys/kernel/random/boot_id") or os.uname()[1]).strip()
    return f"{kernel}:{status.st_dev}:{status.st_ino}:{os.path.relpath(path, existing)}"


def network_place(path: str, mountinfo: str) -> Optional[str]:
    """Return the server and its path, if `path` lies on a network file system."""
    place, longest = None, 0
    for line in mountinfo.splitlines():
        mount, _, filesystem = line.partition(" - ")
        root, point = (_unescaped(field) for field in mount.split(" ")[3:5])
        kind, source = filesystem.split(" ")[:2]
        if len(point) >= longest and os.path.join(path, "").startswith(os.path.join(point, "")):
            longest = len(point)
            on_server = os.path.normpath(f"{_unescaped(source)}/{root}/{os.path.relpath(path, point)}")
            place = on_server if _NETWORK.fullmatch(kind) else None
    return place


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match.group(1), 8)), field)


def note_of(home: Home, store: Home) -> str:
    return os.path.join(home.root, f"store-{digest_of(store.root)}.json")


def note_store(home: Home, store: Home) -> None:
    # An install as root must not leave a folder that the user's own generations cannot write to.
    may_make = os.stat(nearest_existing(home.root)).st_uid == os.geteuid()
    if store.root != home.root and (may_make or os.path.isdir(home.root)):
        with contextlib.suppress(OSError):
            write_json(note_of(home, store), {"format": _PLACE_FORMAT, "store": store.root})
            if os.geteuid() == 0:
                owner = os.stat(home.root)
                os.chown(note_of(home, store), owner.st_uid, owner.st_gid, follow_symlinks=False)


def noted_stores(home: Home) -> Dict[str, Optional[str]]:
    """Return the stores outside tf_home by the path of the note on each, with None for a damaged note."""
    return {
        path: (read_replaceable(path, _PLACE_FORMAT) or {}).get("store") for path in matching(home.root, "store-*.json")
    }


def known_stores(home: Home, others: Sequence[str]) -> List[Home]:
    roots = list(map(os.path.expanduser, USUAL_STORES))
    with contextlib.suppress(FleetError, OSError):
        roots += filter(None, noted_stores(home).values())
    trusted = [root for root in roots if is_trusted(home, Home(root))]
    return [Home(root) for root in distinct([home.root, *others, *trusted])]


def is_trusted(home: Home, store: Home) -> bool:
    """Tell whether a store that the inventory does not name is an admin's. Anyone may have made a deleted one again."""
    group = group_of(home.root)
    for folder in filter(os.path.lexists, (store.root, store.state)):
        if os.lstat(folder).st_uid not in (0, os.geteuid()) and (
            os.path.islink(folder) or not group or group_of(folder) != group
        ):
            return False
    return True
