"""Describes what should be installed in an environment, and what is."""

from typing import Any, Dict, List, Optional

from .base import TypedDict
from .needs import CudaNeed, Providers, PythonNeed
from .users import ScriptTrial, Users, UserSetup

STATE_FORMAT = 1


class EnvironmentQuery(TypedDict):
    """What the probe needs to find an environment."""

    kind: str  # tf_install
    path: Optional[str]  # tf_install_path
    pythons: List[str]  # tf_python


class Machine(TypedDict):
    """What a verification depended on, besides the install."""

    cpu: List[str]  # the flags of /proc/cpuinfo
    libc: Optional[str]
    driver: Optional[str]  # only for a build with CUDA
    script: Optional[str]  # a digest of tf_verify_script


class Expected(TypedDict):
    """What verification asks of a build, besides right answers."""

    mkl: bool
    cuda: bool
    gpu: bool


class _GenerationLater(TypedDict, total=False):
    wheel: str  # its SHA-256


class Generation(_GenerationLater):
    """A build in an environment. A stock package that was set aside has no id."""

    id: Optional[str]
    folder: str
    package: str  # the name that it is imported by
    version: str
    expected: Expected
    libraries: List[str]  # provisioned CUDA libraries, loaded before it is
    machines: Dict[str, Machine]  # where it passed verification, by host name


class _EventLater(TypedDict, total=False):
    version: Optional[str]
    run: str  # for an install, when the controller began the run that made it


class Event(_EventLater):
    action: str  # installed, verified, repaired, staged, rolled back, held, released or uninstalled
    id: Optional[str]
    by: str
    at: str  # ISO 8601, UTC


class _ChangeLater(TypedDict, total=False):
    rejected: List[str]  # as in the state. A change that lacks these two clears them
    hold: Optional[Event]


class Change(_ChangeLater):
    live: Generation
    previous: Optional[Generation]
    staged: Optional[Generation]
    event: Event


class _StateLater(TypedDict, total=False):
    name: str
    kind: str
    python: str  # the interpreter's path
    made: bool  # tffleet created the environment


class State(_StateLater):
    format: int
    path: str
    pointer: Optional[str]  # the .pth file
    making: bool  # tffleet began to create the environment and has not finished
    live: Optional[Generation]
    previous: Optional[Generation]
    staged: Optional[Generation]
    change: Optional[Change]  # a switch under way; it counts once the pointer names its build
    history: List[Event]
    # A file may lack the rest.
    earlier: List[Generation]  # the other generations, the latest first
    keep: int  # tf_keep
    rejected: List[str]  # the builds that rollbacks have left since the last install, each as ID-CONTENT
    hold: Optional[Event]  # who keeps those off, and since when


class _InstalledLater(TypedDict, total=False):
    earlier: List[Generation]
    rejected: List[str]
    hold: Optional[Event]
    switches: List[Event]  # the last two, the latest last
    group: Optional[str]  # that the store is shared with
    users: Optional[Users]


class Installed(_InstalledLater):
    id: Optional[str]  # the live build's
    kind: str
    path: str  # the environment, or for `user` and `system` the site-packages folder
    store: str  # the folder whose installs/ and state/ serve this environment
    place: str  # equal on hosts that share the path
    interpreter: Optional[str]
    python: Optional[str]  # its version, 3.11, if it runs
    writable: bool
    live: Optional[Generation]
    previous: Optional[Generation]
    staged: Optional[Generation]  # only if its files are whole
    last: Optional[Event]
    drift: List[str]
    pip_line: Optional[str]
    error: Optional[Dict[str, Any]]  # cause, msg and remedy, if the state cannot be read


class UnderHold(TypedDict):
    """What an environment must record, unless it has, when it gets a build in place of one that is held."""

    hold: Event
    rejected: List[str]


class _WantedLater(TypedDict, total=False):
    run: str  # as in an Event
    reinstall: bool
    brings_cuda: bool  # NVIDIA's libraries are among its dependencies
    unpacked: bool  # in this run, while its canary had not passed
    tried: ScriptTrial  # on another host, in this run
    offer: UserSetup
    stop_on_conflicts: bool
    keep: int
    group: Optional[str]
    under_hold: Optional[UnderHold]
    rollback: Dict[str, bool]  # this is the goal of `rollback --to`; its key is `hold`


class Wanted(_WantedLater):
    name: str  # of the environment
    kind: str
    path: Optional[str]
    python: PythonNeed
    cuda: Optional[CudaNeed]
    providers: Providers
    conda: Optional[str]  # the host's conda client
    switch: bool
    expected: Expected
    hostname: str
    machine: Machine
    by: str
    pip_line: Optional[str]


class Checks(TypedDict):
    """What verification is given."""

    model: str  # for Lite, in base64
    script: Optional[str]  # the text of tf_verify_script
