"""Says what each CUDA, cuDNN and Clang allows, from NVIDIA's release notes and Spack's CUDA rules."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...module_utils.diagnosis.rows import Signature
from ...module_utils.diagnosis.signatures import SIGNATURES
from ...module_utils.provision.cuda.sources import CUDNN_DROPPED, dotted
from ...module_utils.versions import leading, numbers
from ..release.known import Release, broken_limit
from ..release.table import Limit
from ..versions import latest, within

# From CUDA 11 on, any driver of the major version runs compiled kernels, though not PTX.
DRIVER_FLOORS = {11: "450", 12: "525", 13: "580"}
CAPABILITIES = (
    "2.0 2.1 3.0 3.2 3.5 3.7 5.0 5.2 5.3 6.0 6.1 6.2 7.0 7.2 7.5 8.0 8.6 8.7 8.8 8.9 9.0 10.0 10.1 10.3 11.0 12.0 12.1"
)
# The highest capability that each Clang compiles for, when it takes nvcc's place.
CLANG_CAPABILITIES = {"-10": "7.5", "11-12": "8.0", "13-15": "8.6", "16-19": "9.0", "20": "12.0", "21-": "12.1"}
# The highest capability that each cuDNN has code for. Later GPUs depend on its PTX.
CUDNN_CAPABILITIES = {"-7": "7.5", "8-9.6": "9.0"}


class Cuda(NamedTuple):
    version: str
    max_gcc: str
    driver: str  # the one that it was released with
    capabilities: str
    cudnn: str  # those that were built for it
    usual_cudnn: str


CUDAS = (
    Cuda("8.0", "5", "367.48", "2.0-6.2", "5-7", "7.1"),
    Cuda("9.0", "6", "384.81", "3.0-7.2", "7", "7.6"),
    Cuda("9.1", "6", "390.46", "3.0-7.2", "7", "7.1"),
    Cuda("9.2", "7", "396.26", "3.0-7.2", "7", "7.6"),
    Cuda("10.0", "7", "410.48", "3.0-7.5", "7", "7.6"),
    Cuda("10.1", "8", "418.39", "3.0-7.5", "7-8", "7.6"),
    Cuda("10.2", "8", "440.33", "3.0-7.5", "7-8", "7.6"),
    Cuda("11.0", "9", "450.51.05", "3.5-8.0", "8-", "8.0"),
    Cuda("11.1", "10", "455.23", "3.5-8.6", "8-", "8.9"),
    Cuda("11.2", "10", "460.27.03", "3.5-8.6", "8-", "8.9"),
    Cuda("11.3", "10", "465.19.01", "3.5-8.6", "8-", "8.9"),
    Cuda("11.4", "11", "470.42.01", "3.5-8.7", "8-", "8.9"),
    Cuda("11.5", "11", "495.29.05", "3.5-8.7", "8-", "8.9"),
    Cuda("11.6", "11", "510.39.01", "3.5-8.7", "8-", "8.9"),
    Cuda("11.7", "11", "515.43.04", "3.5-8.7", "8-", "8.9"),
    Cuda("11.8", "11", "520.61.05", "3.5-9.0", "8-", "8.9"),
    Cuda("12.0", "12", "525.60.13", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.1", "12", "530.30.02", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.2", "12", "535.54.03", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.3", "12", "545.23.06", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.4", "13", "550.54.14", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.5", "13", "555.42.02", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.6", "13", "560.28.03", "5.0-9.0", "8.8-", "8.9"),
    Cuda("12.8", "14", "570.26", "5.0-12.0", "8.8-", "9.8"),
    Cuda("12.9", "14", "575.51.03", "5.0-12.1", "8.8-", "9.10"),
    Cuda("13.0", "15", "580.65.06", "7.5-12.1", "9.12-", "9.13"),
)


@lru_cache(maxsize=256)
def cuda_row(version: str) -> Cuda | None:
    """A CUDA beyond the table's end is judged by its last row."""
    if is_beyond_the_table(version):
        return Cuda(leading(version, 2), *CUDAS[-1][1:])
    return next((row for row in CUDAS if within(version, row.version)), None)


def is_beyond_the_table(cuda: str) -> bool:
    return numbers(cuda)[:2] > numbers(CUDAS[-1].version)


def cudnn_lacks(cudnn: str, capabilities: Iterable[str]) -> list[str]:
    """Return the capabilities that this cuDNN cannot run on."""
    first, lowest = map(numbers, CUDNN_DROPPED)
    return [item for item in capabilities if numbers(cudnn) >= first and numbers(item) < lowest]


def cudnn_predates(cudnn: str, capabilities: Iterable[str]) -> list[str]:
    top = next((top for span, top in CUDNN_CAPABILITIES.items() if within(latest(cudnn), span)), None)
    return [item for item in capabilities if top and numbers(item) > numbers(top)]


def broken_cuda_limit(release: Release, tool: str, version: str, hermetic: bool) -> Limit | None:
    """Return the limit that a version of `cuda` or `cudnn` breaks.

    Bazel downloads only those that the checkout lists.
    """
    return broken_limit(release, tool, version) or (
        broken_limit(release, f"hermetic {tool}", version) if hermetic else None
    )


def usual_cudnn(row: Cuda, release: Release, hermetic: bool) -> str:
    """Return the cuDNN that goes with this CUDA, or the last one that the release can download."""
    limit = broken_limit(release, "hermetic cudnn", row.usual_cudnn) if hermetic else None
    return limit.versions.lstrip("-") if limit else row.usual_cudnn


def driver_floor(row: Cuda) -> str:
    return DRIVER_FLOORS.get(numbers(row.version)[0], row.driver)


def cuda_refusal(release: Release, cuda: str) -> Signature | None:
    """Return the failure without a cure that the source as released meets with this CUDA, whatever compiles it."""
    rows = ((row, refusal.when) for row in SIGNATURES for refusal in row.refusals if not refusal.when.compiler)
    return next((row for row, when in rows if release.within(when.releases) and within(cuda, when.cuda or "-")), None)


def has_binary_for(built: str, gpu: str) -> bool:
    """Return whether kernels compiled for one capability run on a GPU: on later ones of the major version they do."""
    code = numbers(dotted(built))
    return code <= numbers(gpu) and code[0] == numbers(gpu)[0]
