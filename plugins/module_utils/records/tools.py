"""Describes the tools that the probe finds and that provisioning supplies."""

from typing import Optional

from .base import TypedDict


class Python(TypedDict):
    path: str
    version: str  # 3.6.15
    abi: str  # cp36m
    bits: int
    site_packages: str
    headers: bool
    venv: bool  # it can make a virtual environment with pip in it
    externally_managed: bool
    conda: bool


class _WithTarget(TypedDict, total=False):
    target: str  # of a cross compiler: aarch64


class Compiler(_WithTarget):
    path: str  # the real C compiler, never ccache's link to it
    kind: str  # gcc or clang
    version: str  # 12.2.0
    cxx: bool  # it compiles C++ too
    assembler: Optional[str]  # the version of the binutils that it calls


class BazelProgram(TypedDict):
    path: str
    version: str


class _WithFault(TypedDict, total=False):
    cannot_build: bool  # a toolkit with headers lacks nvcc or the driver's stub


class CudaLibrary(_WithFault):
    name: str  # cuda, cudnn, nccl, cupti or tensorrt
    version: str
    root: str  # a folder that configure can be given in TF_CUDA_PATHS
    headers: bool
