"""Everything that a builder needs to turn a checkout into a wheel."""

from typing import Any, Dict, List, Optional

from .base import TypedDict
from .needs import Toolchain
from .source import Origin

JOB_FORMAT = 1


class Companions(TypedDict):
    """TensorFlow I/O's wheels, which are built after TensorFlow's and become its dependencies."""

    packages: List[str]
    origin: Origin
    toolchain: Toolchain  # with TensorFlow I/O's own Bazel
    bazel_flags: List[str]


class Notes(TypedDict):
    """What the manifest says in words of the rest of the job."""

    constraints: List[str]  # the user's own
    fixes: List[Dict[str, str]]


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
    # Jobs stored by an earlier version lack the rest.
    distdir: List[str]
    repositories: Dict[str, str]  # the folder that takes the place of each
    tests: List[str]
    system_libs: List[str]
    notes: Notes
    cpu_flags: List[str]  # those among bazel_flags that tffleet chose for the CPU
