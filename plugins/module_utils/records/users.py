"""Describes what is set up for an environment's users, and what they have added."""

from typing import Dict, List, Optional

from .base import TypedDict


class UserSetup(TypedDict):
    name: str  # of the environment
    modulefiles: Optional[str]  # tf_modulefiles
    kernel: bool  # tf_jupyter_kernel


class Package(TypedDict):
    name: str  # canonical, as in tensorflow-cpu
    version: str
    requires: List[str]


class Breakage(TypedDict):
    """This user's package does not import with a generation, although that meets its requirements."""

    name: str
    version: str
    error: str


class ScriptTrial(TypedDict):
    """Holds what trying a generation's scripts gave.

    It is true of each host whose users have added the same packages.
    """

    scripts: Dict[str, str]  # those that cannot run, with the reason
    added: str  # a digest of the users' packages at the time


class _PinLater(TypedDict, total=False):
    host: str  # on which a venv was pinned to it
    site: str  # of a stock package, whose `folder` is only a name
    installer: str  # the pip that checks requirements against a stock package


class Pin(_PinLater):
    """Describes a generation as far as a user's venv needs to know it."""

    folder: str
    version: str
    libraries: List[str]


class Verdict(TypedDict):
    """Holds a venv's own judgement of a generation."""

    wanted: str  # the folder of the live generation, or of its pin
    stamp: int  # of the venv's packages
    build: Pin  # which it gets
    hidden: List[str]  # its modules that give way to the generation's
    broken: Dict[str, str]  # its packages that the wanted generation would break, each with the reason


class Blocker(TypedDict):
    """This package keeps its venv from following rollouts."""

    name: str
    reason: str


class Venv(TypedDict):
    """A user's venv describes itself so in the registry."""

    path: str
    entry: str  # its file in the registry
    environment: str  # the site-packages of the environment under it
    pin: Optional[Pin]
    packages: List[Package]
    build: str  # the name of the install that it had at its last use, if that is known
    judged: str  # the same for the one that was live then
    broken: List[Blocker]  # by that one


class Users(TypedDict):
    offer: Optional[UserSetup]  # a stored name; None unless all of it is in place, and fits the live generation
    files: List[str]  # this host's modulefile and kernels
    stale: bool  # launchers, tffleet-venv or the trial of users' packages are not the live generation's
    added: List[Package]  # in the environment's own site-packages
    venvs: List[Venv]  # those that follow rollouts
    installs: Dict[str, Dict[str, str]]  # the versions of each install's packages, by the name of its folder
    broken: Dict[str, List[Breakage]]  # by the same name
    supplied: List[str]  # the packages that generations have brought here
    pinned_venvs: List[Venv]
    pinned: List[str]  # the installs that venvs are pinned to, by name
    needed: List[str]  # those, and the ones that venvs stay on or may have to
    stranded: List[str]  # the paths of venvs for a Python that the environment no longer has
    former_names: List[str]  # of this host
