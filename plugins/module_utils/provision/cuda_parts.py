"""The parts of CUDA that TensorFlow needs, and which of them a host has."""

import os
from typing import Dict, List, NamedTuple, Optional, Sequence

from ..home import Home
from ..probe.cuda import cuda_roots, find_cuda, has_header, shared_objects
from ..probe.files import is_inside, is_program, matching
from ..probe.versions import leading, numbers, satisfies
from ..records.needs import CudaNeed
from ..records.tools import CudaLibrary


class Part(NamedTuple):
    header: str
    conda_to_build: str
    conda_to_run: str
    pypi_to_build: str  # extras of NVIDIA's cuda-toolkit
    pypi_to_run: str


# cuDNN and NCCL have versions of their own, and are not in this table.
TOOLKIT: Dict[str, Part] = {
    "cuda": Part(
        "cuda.h",
        "cuda-nvcc-tools cuda-nvcc-dev_{platform} cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-driver-dev",
        "cuda-cudart",
        "cudart nvcc nvvm crt cccl",
        "cudart",
    ),
    "cupti": Part("cupti.h", "cuda-cupti-dev", "cuda-cupti", "cupti", "cupti"),
    "cublas": Part("cublas_api.h", "libcublas-dev", "libcublas", "cublas", "cublas"),
    "cufft": Part("cufft.h", "libcufft-dev", "libcufft", "cufft", "cufft"),
    "curand": Part("curand.h", "libcurand-dev", "libcurand", "curand", "curand"),
    "cusolver": Part("cusolver_common.h", "libcusolver-dev", "libcusolver", "cusolver", "cusolver"),
    "cusparse": Part("cusparse.h", "libcusparse-dev", "libcusparse", "cusparse", "cusparse"),
}
FROM_FILES = "files"


class Stock(NamedTuple):
    version: str  # of CUDA
    found: List[CudaLibrary]
    missing: List[str]


def take_stock(home: Home, need: CudaNeed, to_build: bool) -> Stock:
    """What this host has of `need`, with headers and nvcc if it is `to_build`."""
    libraries = find_cuda(home, need["paths"])
    toolkit = _first(libraries, "cuda", need["version"], to_build)
    version = leading(need["version"] or "", 2)
    if toolkit and "." not in version:
        version = toolkit["version"]
    roots = [root for root in cuda_roots(home, need["paths"]) if _suits(root, version, home, libraries)]
    roots.sort(key=lambda root: not toolkit or root != toolkit["root"])
    # A provisioned toolkit is complete. Stray libraries in /usr belong to some other one.
    own = roots if toolkit and not is_inside(toolkit["root"], home.tools) else _provisioned(roots, home)
    parts = {"cuda": toolkit}
    parts.update({name: _toolkit_part(name, version, own, to_build) for name in TOOLKIT if name != "cuda"})
    near = [library for root in roots for library in libraries if library["root"] == root]
    parts["cudnn"] = _first(near, "cudnn", need["cudnn"], to_build)
    if need["nccl"] and numbers(need["nccl"]) >= (2,):  # Asked for NCCL 1.3, TensorFlow downloads it.
        parts["nccl"] = _first(near, "nccl", need["nccl"], to_build)
    tensorrt = _first(near, "tensorrt", None, to_build)
    found = [library for library in (*parts.values(), tensorrt) if library]
    return Stock(version, found, [name for name, library in parts.items() if not library])


def can_run(name: str, version: str, wanted: Optional[str]) -> bool:
    """Whether code built against `wanted` loads this version of a library."""
    have, want = numbers(version)[:2], numbers(wanted or "")[:2]
    if name == "cuda":
        # Up to CUDA 10 the minor version is part of the soname.
        return satisfies(version, leading(wanted or "", 1 if have >= (11,) else 2))
    # cuDNN and NCCL stay compatible within a major version. A bare soname does not tell the minor one.
    return not want or (have[0] == want[0] and (len(have) == 1 or have >= want))


def _first(libraries: Sequence[CudaLibrary], name: str, wanted: Optional[str], to_build: bool) -> Optional[CudaLibrary]:
    named = [library for library in libraries if library["name"] == name]
    if not to_build:
        usable = [library for library in named if can_run(name, library["version"], wanted)]
        return min(usable, key=lambda library: not satisfies(library["version"], wanted), default=None)
    wanted = leading(wanted or "", 2 if name == "cuda" else 3)
    usable = [library for library in named if library["headers"] and satisfies(library["version"], wanted)]
    return next((library for library in usable if name != "cuda" or _can_build(library["root"])), None)


def _can_build(root: str) -> bool:
    # TensorFlow links against the driver's stub, which an earlier version of tffleet did not take from conda-forge.
    lacks_stub = "-conda-" in os.path.basename(root) and not matching(root, "lib64/stubs/libcuda.so")
    return is_program(os.path.join(root, "bin", "nvcc")) and not lacks_stub


def _suits(root: str, version: str, home: Home, libraries: Sequence[CudaLibrary]) -> bool:
    """Whether a root may hold libraries for this CUDA: it is not the home of an incompatible one."""
    made_for = os.path.basename(root).split("-")[0]
    if is_inside(root, home.tools) and made_for != FROM_FILES:
        return made_for == version
    toolkits = [library["version"] for library in libraries if (library["name"], library["root"]) == ("cuda", root)]
    return root == "/usr" or not toolkits or any(can_run("cuda", toolkit, version) for toolkit in toolkits)


def _provisioned(roots: Sequence[str], home: Home) -> List[str]:
    return [root for root in roots if is_inside(root, home.tools)]


def _toolkit_part(name: str, version: str, roots: Sequence[str], to_build: bool) -> Optional[CudaLibrary]:
    for root in roots:
        if any(file.startswith(f"lib{name}.so") for file in shared_objects(root)):
            headers = has_header(root, TOOLKIT[name].header)
            if headers or not to_build:
                return {"name": name, "version": version, "root": root, "headers": headers}
    return None
