"""Works out which parts of CUDA a host has and which it lacks. The plan and provisioning both ask here."""

import os
from typing import List, NamedTuple, Optional, Sequence

from ...files import is_inside
from ...home import Home
from ...probe.cuda import cuda_roots, find_cuda, has_header, shared_objects
from ...records.needs import CudaNeed
from ...records.tools import CudaLibrary
from ...versions import leading, numbers, satisfies
from .sources import TOOLKIT, cudnn_ceiling

FROM_FILES = "files"


class Holdings(NamedTuple):
    version: str  # of CUDA
    found: List[CudaLibrary]
    missing: List[str]


def judge(libraries: Sequence[CudaLibrary], need: CudaNeed, home: Home, to_build: bool) -> Holdings:
    """Which of a host's libraries serve as CUDA, cuDNN and NCCL. Preflight and provisioning both ask this."""
    toolkit = _first(libraries, "cuda", need["version"], to_build)
    version = leading(need["version"] or "", 2)
    if toolkit and "." not in version:
        version = toolkit["version"]
    near = [library for library in libraries if _suits(library["root"], version, home, libraries)]
    ceiling = cudnn_ceiling(need)
    near = [item for item in near if not (ceiling and item["name"] == "cudnn" and numbers(item["version"]) >= ceiling)]
    near.sort(key=lambda library: not toolkit or library["root"] != toolkit["root"])
    parts = {"cuda": toolkit, "cudnn": _first(near, "cudnn", need["cudnn"], to_build)}
    if need["nccl"] and numbers(need["nccl"]) >= (2,):  # Asked for NCCL 1.3, TensorFlow downloads it.
        parts["nccl"] = _first(near, "nccl", need["nccl"], to_build)
    found = list(filter(None, (*parts.values(), _first(near, "tensorrt", None, to_build))))
    return Holdings(version, found, [name for name in parts if not parts[name] and need.get("only", name) == name])


def holdings_of(home: Home, need: CudaNeed, to_build: bool) -> Holdings:
    """What this host has of `need`, down to the toolkit's parts; with headers and nvcc if it is `to_build`."""
    libraries = find_cuda(home, need["paths"])
    version, found, missing = judge(libraries, need, home, to_build)
    toolkit = [library for library in found if library["name"] == "cuda"]
    roots = [root for root in cuda_roots(home, need["paths"]) if _suits(root, version, home, libraries)]
    roots.sort(key=lambda root: not toolkit or root != toolkit[0]["root"])
    # A provisioned toolkit is complete. Stray libraries in /usr belong to some other one.
    own = roots if toolkit and not is_inside(toolkit[0]["root"], home.tools) else _provisioned(roots, home)
    names = [name for name in TOOLKIT if name != "cuda" and need.get("only", "cuda") == "cuda"]
    parts = {name: _toolkit_part(name, version, own, to_build) for name in names}
    lacking = [*missing, *(name for name in parts if not parts[name])]
    return Holdings(
        version,
        [*toolkit, *filter(None, parts.values()), *found[len(toolkit) :]],
        [name for name in (*TOOLKIT, "cudnn", "nccl") if name in lacking],
    )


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
    return next((library for library in usable if not library.get("cannot_build")), None)


def _suits(root: str, version: str, home: Home, libraries: Sequence[CudaLibrary]) -> bool:
    """Whether a root may hold libraries for this CUDA: it is not the home of an incompatible one."""
    made_for = os.path.basename(root).split("-")[0]
    if root.startswith(home.tools + "/") and made_for != FROM_FILES:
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
