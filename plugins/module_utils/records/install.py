"""Describes what should be installed in an environment, and what is."""

from typing import Any, Dict, List, Mapping, Optional, cast

from .base import StrEnum, TypedDict
from .needs import CudaNeed, Providers, PythonNeed
from .users import ScriptTrial, Users, UserSetup

STATE_FORMAT = 1


class Role(StrEnum):
    """Names the part that a generation has in its environment. The most wanted comes first."""

    LIVE = "live"
    STAGED = "staged"
    PREVIOUS = "previous"
    EARLIER = "earlier"


class Action(StrEnum):
    """Names the kinds of event in an environment's history."""

    INSTALLED = "installed"
    VERIFIED = "verified"
    REPAIRED = "repaired"
    STAGED = "staged"
    ROLLED_BACK = "rolled back"
    HELD = "held"
    RELEASED = "released"
    UNINSTALLED = "uninstalled"


class InstallState(StrEnum):
    """Names the states in which a command finds or leaves an environment, as the summary shows them."""

    # A command has done this.
    INSTALLED = "installed"
    VERIFIED = "verified"
    REPAIRED = "repaired"
    UPDATED = "updated"  # only the setup for users
    STAGED = "staged"
    ROLLED_BACK = "rolled back"
    HELD = "held"
    RELEASED = "released"
    UNINSTALLED = "uninstalled"
    LISTED = "listed"
    COMPARED = "compared"
    # It would do this, but runs in check mode.
    WOULD_INSTALL = "would install"
    WOULD_UPDATE = "would update"
    WOULD_STAGE = "would stage"
    WOULD_STOP = "would stop"
    WOULD_ROLL_BACK = "would roll back"
    WOULD_HOLD = "would hold"
    WOULD_RELEASE = "would release"
    WOULD_UNINSTALL = "would uninstall"
    WOULD_BUILD = "would build"
    # It had nothing to do.
    CURRENT = "current"
    NOT_TO_INSTALL = "not to install"
    NOT_INSTALLED = "not installed"
    NOT_HELD = "not held"
    ALREADY_ROLLED_BACK = "already rolled back"
    LEFT_ALONE = "left alone"
    KEPT = "kept"
    # It did not get through.
    PENDING = "pending"
    FAILED = "failed"
    OFF = "off"
    STOPPED = "stopped"  # by tf_stop_on_conflicts
    HELD_BACK = "held back"  # as the wheel failed on other hosts
    NOT_ROLLED_BACK = "not rolled back"
    REFUSED = "refused"  # by the plan
    NOT_ADOPTED = "not adopted"
    NOT_EQUIPPED = "not equipped"  # with what the wheel needs to run
    NOT_SHARED = "not shared"  # the wheelhouse on a host could not be written
    NOT_COMPARED = "not compared"
    # Only `status` finds these.
    OUTDATED = "outdated"
    DRIFTED = "drifted"
    BROKEN = "broken"
    NO_WHEEL = "no wheel"
    NOT_IN_INVENTORY = "not in inventory"


class EnvironmentQuery(TypedDict):
    """Tells the probe how to find an environment."""

    kind: str  # tf_install
    path: Optional[str]  # tf_install_path
    pythons: List[str]  # tf_python


class Machine(TypedDict):
    """Records what a verification depended on, besides the install."""

    cpu: List[str]  # the flags of /proc/cpuinfo
    libc: Optional[str]
    driver: Optional[str]  # only for a generation with CUDA
    script: Optional[str]  # a digest of tf_verify_script


class Expected(TypedDict):
    """Says what verification asks of a wheel, besides right answers."""

    mkl: bool
    cuda: bool
    gpu: bool


class _MaybeWheel(TypedDict, total=False):
    wheel: str  # its SHA-256, which a stock package and a recovered generation lack


class Generation(_MaybeWheel):
    """A generation is one install of a wheel in an environment. A stock package that was set aside has no id."""

    id: Optional[str]
    folder: str
    package: str  # the name that it is imported by
    version: str
    expected: Expected
    libraries: List[str]  # provisioned CUDA libraries, loaded before it is
    machines: Dict[str, Machine]  # where it passed verification, by host name


class _MaybeRun(TypedDict, total=False):
    run: str  # for an install, when the controller began the run that made it


class Event(_MaybeRun):
    action: str  # the value of an Action
    id: Optional[str]
    version: Optional[str]
    by: str
    at: str  # ISO 8601, UTC


class Change(TypedDict):
    """Holds the parts of the state that a switch replaces, and its event."""

    live: Generation
    previous: Optional[Generation]
    staged: Optional[Generation]
    rejected: List[str]
    hold: Optional[Event]
    event: Event


class State(TypedDict):
    format: int
    path: str
    name: Optional[str]  # of the environment. This and the next two are None if they are not known
    kind: Optional[str]  # tf_install
    python: Optional[str]  # the interpreter's path
    made: bool  # tffleet created the environment
    making: bool  # tffleet began to create it and has not finished
    pointer: Optional[str]  # the .pth file
    live: Optional[Generation]
    previous: Optional[Generation]
    staged: Optional[Generation]
    earlier: List[Generation]  # all others, the latest first
    keep: int  # tf_keep
    rejected: List[str]  # the generations that rollbacks have left since the last install, each as ID-CONTENT
    hold: Optional[Event]  # who keeps those off, and since when
    change: Optional[Change]  # a switch under way; it counts once the pointer names its generation
    history: List[Event]


class Installed(TypedDict):
    id: Optional[str]  # the live generation's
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
    earlier: List[Generation]
    rejected: List[str]
    hold: Optional[Event]
    switches: List[Event]  # the last two, the latest last
    group: Optional[str]  # that the store is shared with
    users: Optional[Users]


def upgrade_installed(stored: Mapping[str, Any]) -> Installed:
    """Return an environment's stored facts with the keys that an earlier tffleet did not write."""
    added: Dict[str, Any] = {"earlier": [], "rejected": [], "hold": None, "switches": [], "group": None, "users": None}
    installed = {**added, **stored}
    if isinstance(installed["users"], dict):  # a file that a user wrote may hold anything, and is checked afterwards
        lists = ("pinned_venvs", "pinned", "needed", "stranded", "former_names")
        installed["users"] = {**{key: [] for key in lists}, **installed["users"]}
    return cast(Installed, installed)


class UnderHold(TypedDict):
    """An environment records this when it gets a wheel in place of one that is held."""

    hold: Event
    rejected: List[str]


class Goal(TypedDict):
    """An environment is current when it meets these conditions."""

    generation: str  # as ID-CONTENT, or only as the id of a wheel that the wheelhouse lacks
    hostname: str
    machine: Machine
    needs_driver: bool  # so another GPU driver calls for another verification
    switch: bool  # tf_switch; without it, the generation need only be staged
    ends_hold: bool  # the inventory asks for a wheel that is not held


class Wanted(Goal):
    """The controller sends this to have a wheel rolled out to one environment."""

    # The environment:
    name: str
    kind: str
    path: Optional[str]
    python: PythonNeed
    conda: Optional[str]  # the host's conda client
    keep: int
    group: Optional[str]
    # Unpacking:
    reinstall: bool
    unpacked: bool  # earlier in this run, while the canary had not passed
    cuda: Optional[CudaNeed]
    brings_cuda: bool  # NVIDIA's libraries are among the wheel's dependencies
    providers: Providers
    # Verifying:
    expected: Expected
    tried: Optional[ScriptTrial]  # on another host, in this run
    stop_on_conflicts: bool
    # Switching:
    by: str
    run: Optional[str]  # as in an Event
    is_rollback: bool  # `rollback --to` has named a wheel that the host lacks
    places_hold: bool  # that rollback is to be held
    under_hold: Optional[UnderHold]
    # For users:
    user_setup: Optional[UserSetup]  # None keeps the host's last one
    pip_line: Optional[str]


class Checks(TypedDict):
    """The controller sends these inputs for verification."""

    model: str  # for Lite, in base64
    script: Optional[str]  # the text of tf_verify_script
    sweep: bool  # whether to sweep the kernels, which one host does for all with the same processors
