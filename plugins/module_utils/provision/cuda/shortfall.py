"""Works out which parts of CUDA a host has and which it lacks. The plan and provisioning both ask here."""

import os
from typing import List, NamedTuple, Optional, Sequence

from ...files import is_inside
from ...home import Home
from ...probe.cuda import cuda_roots, find_cuda, has_header, shared_objects
from ...probe.tools import conda_client
from ...records.needs import CudaNeed
from ...records.tools import CudaLibrary
from ...versions import leading, numbers, satisfies
from .sources import TOOLKIT, Source, cudnn_ceiling, later_version, sources_of

FROM_FILES = "files"


class Shortfall(NamedTuple):
    """This holds what a host has of a CUDA that it needs, what it lacks, and where that can come from."""

    need: CudaNeed
    to_build: bool  # a builder needs headers and nvcc too
    asked: str  # tf_cuda_provider
    has_conda: bool
    version: str  # of CUDA
    found: List[CudaLibrary]
    missing: List[str]

    def sources(self, part: str) -> List[Source]:
        return sources_of(part, self.version, self.to_build, self.asked, self.has_conda, self.need)

    def version_of(self, part: str) -> str:
        return {"cudnn": self.need["cudnn"], "nccl": self.need["nccl"]}.get(part, self.version) or ""

    @property
    def cause(self) -> str:
        return "cuda-not-found" if self.to_build else "cuda-runtime-missing"

    @property
    def unpublished(self) -> List[str]:
        """These are the missing parts that neither conda-forge nor PyPI can give this host."""
        return [part for part in self.missing if not self.sources(part)]

    @property
    def system_packages(self) -> List[str]:
        """These are tffleet's names of the packages to ask the distribution for, which is the last resort."""
        parts = self.unpublished if self.version and self.asked in ("auto", "system") else []
        toolkit = [f"cuda:{self.version}"] if any(part in TOOLKIT for part in parts) else []
        libraries = (part for part in parts if part not in TOOLKIT)
        return toolkit + [f"{part}:{leading(self.version_of(part), 3)}:{self.version}" for part in libraries]

    def remedy(self, parts: Sequence[str]) -> str:
        remedy = "Set tf_cuda_paths to where that is, or list NVIDIA's files in tf_cuda_files."
        for part in parts:
            later = part not in TOOLKIT and later_version(part, self.version, self.asked, self.has_conda, self.need)
            remedy += f" Or set tf_{part} to '{later}', which can be fetched." if later else ""
        return remedy


def shortfall_among(
    libraries: Sequence[CudaLibrary], home: Home, need: CudaNeed, to_build: bool, asked: str, has_conda: bool
) -> Shortfall:
    """Match a host's libraries, as the probe reports them, with the CUDA, cuDNN and NCCL that it needs."""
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
    missing = [name for name in parts if not parts[name] and need.get("only", name) == name]
    return Shortfall(need, to_build, asked, has_conda, version, found, missing)


def shortfall_here(home: Home, need: CudaNeed, to_build: bool, asked: str) -> Shortfall:
    """Look at this host's own disk, which also shows the toolkit's parts, such as cuBLAS."""
    libraries = find_cuda(home, need["paths"])
    shortfall = shortfall_among(libraries, home, need, to_build, asked, bool(conda_client(home.root)))
    version, found = shortfall.version, shortfall.found
    toolkit = [library for library in found if library["name"] == "cuda"]
    roots = [root for root in cuda_roots(home, need["paths"]) if _suits(root, version, home, libraries)]
    roots.sort(key=lambda root: not toolkit or root != toolkit[0]["root"])
    # A provisioned toolkit is complete. Stray libraries in /usr belong to some other one.
    own = roots if toolkit and not is_inside(toolkit[0]["root"], home.tools) else _provisioned(roots, home)
    names = [name for name in TOOLKIT if name != "cuda" and need.get("only", "cuda") == "cuda"]
    parts = {name: _toolkit_part(name, version, own, to_build) for name in names}
    lacking = [*shortfall.missing, *(name for name in parts if not parts[name])]
    return shortfall._replace(
        found=[*toolkit, *filter(None, parts.values()), *found[len(toolkit) :]],
        missing=[name for name in (*TOOLKIT, "cudnn", "nccl") if name in lacking],
    )


def can_run(name: str, version: str, wanted: Optional[str]) -> bool:
    """Return whether code that was built against `wanted` loads this version of a library."""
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
    """Return whether a root may hold libraries for this CUDA, which it may not if it holds an incompatible one."""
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
