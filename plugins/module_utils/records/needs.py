"""Defines what the plan asks provisioning for, and what provisioning answers."""

from typing import Dict, List, Optional

from .base import TypedDict
from .tools import BazelProgram, Compiler, CudaLibrary, Python


class PythonNeed(TypedDict):
    version: Optional[str]  # 3.6; unknown only in a plan without facts
    abi: Optional[str]  # cp36m
    path: Optional[str]  # the interpreter to use; without one, any of this version, provisioned if need be


class _WithTargetAndSpare(TypedDict, total=False):
    target: str  # of a cross compiler: aarch64
    spare: str  # the path of the builder's own, which will do if the one to provision cannot be fetched


class CompilerNeed(_WithTargetAndSpare):
    kind: str  # gcc or clang
    version: str  # in full when the builder has it, else the major version to provision
    path: Optional[str]


class _WithPart(TypedDict, total=False):
    only: str  # cuda, cudnn or nccl: leave the other two alone


class CudaNeed(_WithPart):
    version: Optional[str]  # 10.1
    cudnn: Optional[str]
    nccl: Optional[str]  # None leaves NCCL to the release's default
    capabilities: List[str]  # empty leaves them to the release's default
    paths: List[str]  # tf_cuda_paths
    hermetic: bool  # Bazel downloads CUDA itself


class Providers(TypedDict):
    """Where missing tools may come from."""

    bazel_mirror: Optional[str]
    cuda_provider: str
    cuda_files: List[str]


class Needs(TypedDict):
    python: PythonNeed
    compiler: CompilerNeed
    cuda: Optional[CudaNeed]
    bazel: str
    requirements: List[str]  # for the build environment
    bare_requirements: List[str]  # the same, installed without their dependencies
    # A caller may leave out the rest.
    sysroot: Optional[str]  # the newest glibc that a provisioned compiler may bring
    headers: List[str]  # of provision.headers.HEADERS
    system_libraries: bool  # the compiler must see the host's own
    lld: bool
    default_compiler: bool  # the compiler comes with the system packages
    cuda_extras: List[str]  # of provision.cuda.toolkit.EXTRAS
    cuda_merged: bool  # the release reads all of CUDA from one folder


class Toolchain(TypedDict):
    python: Python  # the build environment's
    compiler: Compiler
    bazel: BazelProgram
    cuda: List[CudaLibrary]
    requirements: List[str]  # name==version, as resolved
    path: List[str]  # the whole PATH for configure, Bazel and its actions
    environment: Dict[str, str]  # what these tools need to run
