"""A submission says how a build is to run on its builder, and a status says how far it has got."""

from typing import Any, Dict, List, Optional, cast

from .base import StrEnum, TypedDict

STATUS_FORMAT = 1
WAITING_FOR_SLURM = "waiting in Slurm's queue"  # the start of the step of such a build


class BuildState(StrEnum):
    """A status is plain JSON, so it holds the value, which compares equal to the member."""

    QUEUED = "queued"
    RUNNING = "running"  # also while tf_build_hours pauses it
    INTERRUPTED = "interrupted"  # its runner is gone, or its result is damaged
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (BuildState.QUEUED, BuildState.RUNNING)
UNFINISHED = (*ACTIVE, BuildState.INTERRUPTED)


class Finding(TypedDict):
    cause: str
    line: str
    remedy: str


class _WithTail(TypedDict, total=False):
    tail: str  # the end of a failed build's log, which the probe adds


class BuildStatus(_WithTail):
    format: int
    id: str
    state: str  # the value of a BuildState
    step: str
    done: Optional[int]  # Bazel's actions
    total: Optional[int]
    growing: bool  # the total is only what Bazel has found so far
    left: Optional[int]  # seconds, estimated
    resumes: Optional[int]  # the Unix time until which tf_build_hours pauses it
    elapsed: float  # seconds
    findings: List[Finding]  # why it failed, root cause first


def upgrade_status(stored: Any) -> BuildStatus:
    """Return a stored status with the keys that the runner of an earlier tffleet does not write."""
    return cast(BuildStatus, {"growing": False, "left": None, "resumes": None, **stored})


class Options(TypedDict):
    """These are the builder's settings, by the field names of BuilderSettings. None of them shapes the wheel."""

    max_jobs: Optional[int]
    max_memory: Optional[int]
    min_free_disk: int
    cache_size: int
    remote_cache: Optional[str]
    remote_cache_credential: Optional[str]
    remote_executor: Optional[str]
    on_finish: List[str]
    build_hours: Optional[str]
    savings: bool
    slurm: List[str]
    cpuinfo_flags: List[str]  # no setting: what the recipe needs of a Slurm node's /proc/cpuinfo


# The modules `configure` and `submit` both take the options this way.
BUILDER_ARGUMENTS: Dict[str, Dict[str, object]] = {
    "options": {
        "type": "dict",
        "apply_defaults": True,
        "options": {
            "max_jobs": {"type": "int"},
            "max_memory": {"type": "int"},
            "min_free_disk": {"type": "int", "default": 1024},
            "cache_size": {"type": "int", "default": 30720},
            "remote_cache": {"type": "str"},
            "remote_cache_credential": {"type": "str", "no_log": True},
            "remote_executor": {"type": "str"},
            "on_finish": {"type": "list", "elements": "str", "default": []},
            "build_hours": {"type": "str"},
            "savings": {"type": "bool", "default": True},
            "slurm": {"type": "list", "elements": "str", "default": []},
            "cpuinfo_flags": {"type": "list", "elements": "str", "default": []},
            "wait": {"type": "bool"},
            "reconnect_timeout": {"type": "int"},
        },
    },
    "network_names": {"type": "list", "elements": "str", "default": []},
}


class Submission(TypedDict):
    """A runner is started with this. It holds secrets, so only its owner can read it."""

    format: int
    ticket: int  # the place in the builder's queue
    options: Options
    network: Dict[str, str]  # proxies and mirrors
    elapsed: float  # before an interruption
    sbatch: List[str]  # the options of its batch jobs; none for a build outside Slurm
    libc: Optional[str]  # the builder's


def upgrade_submission(stored: Any) -> Submission:
    """Return a stored submission with the keys that an earlier tffleet did not write."""
    options = {"build_hours": None, "savings": True, "slurm": [], "cpuinfo_flags": [], **stored["options"]}
    return cast(Submission, {"sbatch": [], "libc": None, **stored, "options": options})
