"""Where an environment, its interpreter and its builds lie."""

import json
import os
import re
from typing import Dict, List, NamedTuple, Optional

from ..errors import FleetError
from ..files import is_inside, matching, text_of
from ..home import Home
from ..process import attempt
from ..storage import digest_of
from .accounts import THIS_USER, account_for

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
    """None for an environment that is defined by an interpreter which the host lacks.

    An environment outside tf_home keeps its builds inside itself, so that whoever sees the one sees the other:
    other users, and other hosts that mount it.
    """
    if kind in OWN_PREFIX:
        prefix = prefix_of(home, name, path)
        store = home if is_inside(prefix, home.root) else Home(os.path.join(prefix, "lib", "tffleet"))
        return place_at(kind, prefix, store.root, None)
    interpreter = describe(python, kind) if python else None
    if interpreter is None:
        return None
    return Place(kind, interpreter.sites[0], Home(os.path.join(interpreter.prefix, "lib", "tffleet")), interpreter)


def place_at(kind: str, path: str, store: str, python: Optional[str]) -> Place:
    """An environment whose path is known, whatever has become of its interpreter."""
    if kind in OWN_PREFIX:
        usable = kind == "conda" or not _has_lost_its_mark(path)
        return Place(kind, path, Home(store), describe(os.path.join(path, "bin", "python"), kind) if usable else None)
    interpreter = describe(python, kind) if python else None
    return Place(kind, path, Home(store), interpreter if interpreter and interpreter.sites[0] == path else None)


def _has_lost_its_mark(venv: str) -> bool:
    """Its bin/python would then be the system's, with the system's site-packages."""
    mark = os.path.join(venv, "pyvenv.cfg")
    if os.path.exists(mark):
        return not re.search(r"^home *= *\S.*\n", text_of(mark), re.MULTILINE)
    return not matching(venv, "lib/python*/orig-prefix.txt")  # as virtualenv marked them before its version 20


def pointers_under(path: str) -> List[str]:
    """Of an environment, or of a site-packages folder."""
    return matching(path, POINTER_FILE, f"{_SITES}/{POINTER_FILE}")


def pointers_in(place: Place) -> List[str]:
    """First the one that its interpreter reads. An upgrade of Python leaves another behind."""
    own = [place.interpreter.pointer] if place.interpreter and os.path.exists(place.interpreter.pointer) else []
    return [*own, *pointers_under(place.path)]


def pointers_near(store: Home) -> List[str]:
    """Of the environments that keep their builds in this store, as far as they can be found without any state."""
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


def describe(python: str, kind: str) -> Optional[Interpreter]:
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
    """The owner of the whole environment may link a part of it to another disk, as root has only their rights there."""
    is_users = os.path.isdir(prefix) and os.stat(prefix).st_uid != 0
    return all(
        is_inside(path, prefix) or (is_users and f"{os.path.abspath(path)}/".startswith(f"{prefix}/")) for path in paths
    )


def clean_environment() -> Dict[str, str]:
    """What a user has who logs in and sets nothing."""
    kept = {name: os.environ[name] for name in ("HOME", "USER", "LOGNAME", "PATH", "LANG") if name in os.environ}
    return {"PATH": os.defpath, **kept}


def site_of(folder: str) -> str:
    # TensorFlow loads its extra kernels and plugins only when it lies in a folder of this name.
    return os.path.join(folder, "site-packages")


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
