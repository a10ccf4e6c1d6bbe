"""How a build runs on its builder, and how far it is."""

from typing import Dict, List, Optional

from .base import TypedDict

STATUS_FORMAT = 1

IN_THE_QUEUE = "waiting in Slurm's queue"


class Finding(TypedDict):
    cause: str
    line: str
    remedy: str


class _Probed(TypedDict, total=False):
    tail: str  # the end of a failed build's log


class BuildStatus(_Probed):
    format: int
    id: str
    state: str  # queued, running, interrupted (its runner is gone), done, failed or cancelled
    step: str
    done: Optional[int]  # Bazel's actions
    total: Optional[int]
    # A status stored by an earlier version lacks the next three.
    growing: bool  # the total is only what Bazel has found so far
    left: Optional[int]  # seconds, estimated
    resumes: Optional[int]  # Unix time. Until then it is paused by tf_build_hours, in the state `running`
    elapsed: float  # seconds
    findings: List[Finding]  # why it failed, root cause first


class Options(TypedDict):
    """The builder's settings, by the field names of BuilderSettings. None of them shapes the wheel."""

    max_jobs: Optional[int]
    max_memory: Optional[int]
    min_free_disk: int
    cache_size: int
    remote_cache: Optional[str]
    remote_cache_credential: Optional[str]
    remote_executor: Optional[str]
    on_finish: List[str]
    # Options stored by an earlier version lack the rest.
    build_hours: Optional[str]
    savings: bool
    slurm: List[str]
    cpuinfo_flags: List[str]  # no setting: what the recipe needs of a Slurm node's /proc/cpuinfo


class Submission(TypedDict):
    """What a runner is started with. It holds secrets, so only its owner can read it."""

    format: int
    ticket: int  # the place in the builder's queue
    options: Options
    network: Dict[str, str]  # proxies and mirrors
    elapsed: float  # before an interruption
    sbatch: List[str]  # the options of its batch jobs; none for a build outside Slurm
    libc: Optional[str]  # the builder's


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
