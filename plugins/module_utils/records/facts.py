"""Defines what the probe reports about a host."""

from typing import Dict, List, Optional

from .base import TypedDict
from .install import Installed
from .status import BuildStatus
from .tools import BazelProgram, Compiler, CudaLibrary, Python

__all__ = ["FACTS_FORMAT", "BazelProgram", "Compiler", "CudaLibrary", "Facts", "Gpu", "OperatingSystem", "Python"]

FACTS_FORMAT = 1


class Gpu(TypedDict):
    name: str
    capability: Optional[str]  # 6.1


class OperatingSystem(TypedDict):
    id: str
    version: str
    family: Optional[str]  # debian, redhat or suse


class Facts(TypedDict):
    format: int
    hostname: str
    user: str
    is_root: bool
    home: str  # tf_home, resolved
    architecture: str  # as uname gives it
    cpuinfo: str  # one processor's block, with only the features that all processors have
    cores: int  # cores and memory are what affinity and cgroups leave to this user
    mhz: Optional[float]
    memory_mb: int
    disk_mb: int  # free where it compiles
    tmp_mb: int
    os: OperatingSystem
    libc: Optional[str]  # 2.36
    libstdcxx: Optional[str]  # the newest GLIBCXX symbol version: 3.4.30
    pythons: List[Python]
    named_pythons: Dict[str, Optional[Python]]  # what each tf_python of this host resolves to
    compilers: List[Compiler]
    named_compilers: Dict[str, Optional[Compiler]]  # what each tf_compiler, and `gcc`, resolves to
    bazels: List[BazelProgram]
    conda: Optional[str]  # the path of micromamba, mamba or conda
    missing_packages: List[str]  # by tffleet's own names for them
    driver: Optional[str]
    gpus: List[Gpu]
    cuda: List[CudaLibrary]
    builds: Dict[str, BuildStatus]  # by recipe id
    installs: Dict[str, Installed]  # by environment name
    build_home: str  # where it compiles: `home`, unless that is a default which does not suit Bazel
    cuda_paths: Optional[List[str]]  # the folders that were searched for CUDA besides the usual ones, if that is known
    unnamed: Dict[str, Installed]  # the environments on the host that the inventory does not name
    # By shared environment and by the path of its Python: the folder on the way there that its users cannot enter.
    closed_pythons: Dict[str, Dict[str, str]]
    driver_fault: Optional[str]  # what nvidia-smi says in place of listing the GPUs that are there
    slurmd: bool  # whether it is a node of Slurm
    sbatch: bool
