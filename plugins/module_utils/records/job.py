"""A job holds everything that a builder needs to turn a checkout into a wheel."""

from typing import Any, Dict, List, Optional, cast

from ..home import BuildFolder, Home
from ..storage import read_replaceable
from .base import TypedDict
from .needs import Toolchain
from .source import Origin

JOB_FORMAT = 1


class Companions(TypedDict):
    """These wheels of TensorFlow I/O are built after TensorFlow's, and become its dependencies."""

    packages: List[str]
    origin: Origin
    toolchain: Toolchain  # with TensorFlow I/O's own Bazel
    bazel_flags: List[str]


class Notes(TypedDict):
    """These go into the manifest, and change nothing in the build."""

    constraints: List[str]  # the user's own
    fixes: Optional[List[Dict[str, str]]]  # None if the job was stored without them


class Job(TypedDict):
    format: int
    id: str
    home: str
    builder: str
    recipe: Dict[str, Any]  # the inputs of the id
    package: str  # tensorflow or tflite_runtime
    version: str  # as the checkout states it, in PEP 440's spelling
    origin: Origin
    toolchain: Toolchain
    configure_env: Dict[str, str]
    bazel_flags: List[str]  # all that shapes the wheel: every --config, and the CPU's --copt
    targets: List[str]
    packaging: str  # script (build_pip_package), wheel (the :wheel target) or lite
    constraints: List[str]  # bounds on the wheel's dependencies
    companions: Optional[Companions]
    distdir: List[str]
    repositories: Dict[str, str]  # the folder that takes the place of each
    tests: List[str]
    system_libs: List[str]
    notes: Notes
    cpu_flags: List[str]  # those among bazel_flags that tffleet chose for the CPU


def upgrade_job(stored: Any) -> Job:
    """Return a stored job with the keys that an earlier tffleet did not write."""
    added: Dict[str, Any] = {
        "companions": None,
        "distdir": [],
        "repositories": {},
        "tests": [],
        "system_libs": [],
        "notes": {"constraints": stored.get("recipe", {}).get("constraints", []), "fixes": None},
        "cpu_flags": [],
    }
    return cast(Job, {**added, **stored})


def stored_job(folder: BuildFolder) -> Optional[Job]:
    stored = read_replaceable(folder.job, JOB_FORMAT)
    return upgrade_job(stored) if stored else None


def build_folder(job: Job) -> BuildFolder:
    return Home(job["home"]).build(job["id"])


def bazel_version(job: Job) -> str:
    return job["toolchain"]["bazel"]["version"]


def cross_target(job: Job) -> Optional[str]:
    """Return the architecture that the job cross-compiles for, or None if it compiles for the builder's own."""
    return job["toolchain"]["compiler"].get("target")
