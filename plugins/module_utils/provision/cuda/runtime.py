"""Provides the files of CUDA that a wheel needs at run time and would not find by itself.

Besides the libraries these are ptxas and libdevice, with which XLA and Keras's optimizers compile GPU kernels.
"""

import contextlib
import os
import re
from typing import Dict, Iterator, List, Optional, Tuple

from ...errors import FleetError
from ...files import matching
from ...home import Home
from ...probe.cuda import cuda_roots, shared_objects
from ...probe.machine import library_folders
from ...probe.tools import conda_client
from ...process import attempt
from ...records.install import Wanted
from ...records.needs import CudaNeed, Providers
from ...versions import leading, numbers
from ..tool_cache import ToolCache
from .fetch import fetch_packages, provide_files
from .shortfall import can_run, shortfall_here
from .sources import providers_allowed
from .toolkit import (
    provide_libraries,
)

# Only NVIDIA's own: such a folder may also hold a C++ library or a stub of the driver.
_LIBRARY = re.compile(
    r"(lib(?:cudart|cublas\w*|cufft|curand|cusolver|cusparse|cudnn\w*|cupti|nccl|nvrtc[\w-]*|nvJitLink|nvinfer\w*))"
    r"\.so\.[\d.]+"
)

_MISCOMPILES = "12.3.103"  # XLA refuses this ptxas
# The second is where Debian keeps it, below /usr.
_LIBDEVICE = ("nvvm/libdevice/libdevice*.bc", "lib/cuda/nvvm/libdevice/libdevice*.bc")


def runtime_libraries(home: Home, wanted: Wanted) -> List[str]:
    """Provide CUDA's libraries, ptxas and libdevice for a wheel, and return their paths."""
    need, providers = wanted["cuda"], wanted["providers"]
    return [*libraries_in(ensure_runtime(home, need, providers)), *ensure_jit(home, need, providers)] if need else []


def brought_libraries(site: str) -> List[str]:
    """Return the same files from NVIDIA's packages inside an install, as some releases do not find them all."""
    jit = matching(site, "nvidia/*/bin/ptxas", "nvidia/*/nvvm/libdevice/libdevice*.bc")
    return [*libraries_in(matching(site, "nvidia/*/lib")), *jit]


def libraries_in(folders: List[str]) -> List[str]:
    found: Dict[str, str] = {}
    for folder in folders:
        for match in filter(None, map(_LIBRARY.fullmatch, sorted(os.listdir(folder)))):
            found.setdefault(match.group(1), os.path.join(folder, match.group()))
    return list(found.values())


def ensure_runtime(home: Home, need: CudaNeed, providers: Providers) -> List[str]:
    """Give a host the libraries that a wheel built for `need` loads. Returns their folders, in search order.

    Folders that the dynamic loader searches by itself are left out.
    """
    libraries = provide_libraries(ToolCache(home), need, providers, to_build=False)
    folders = (
        folder
        for library in libraries
        for file, folder in shared_objects(library["root"]).items()
        if file.startswith(
            {"cuda": "libcudart", "tensorrt": "libnvinfer"}.get(library["name"], f"lib{library['name']}")
        )
    )
    return [folder for folder in dict.fromkeys(folders) if folder not in library_folders()]


def jit_sources(cuda: str, asked: str, has_conda: bool) -> List[Tuple[str, List[str]]]:
    """List each provider of ptxas and libdevice with what to ask it for. None has them for CUDA 10 or earlier."""
    major = numbers(cuda)[0]
    specs = {
        "conda": [f"cuda-version={cuda}", "cuda-nvcc-tools"] if major >= 12 else [],
        "pypi": {
            11: ["nvidia-cuda-nvcc-cu11==11.8.*"],
            12: [f"nvidia-cuda-nvcc-cu12=={cuda}.*,!={_MISCOMPILES}"],
        }.get(major, [f"cuda-toolkit[nvcc,nvvm]=={cuda}.*"] if major >= 13 else []),
    }
    return [(provider, specs[provider]) for provider in providers_allowed(asked, has_conda) if specs[provider]]


def ensure_jit(home: Home, need: CudaNeed, providers: Providers) -> List[str]:
    """Return the paths of ptxas and libdevice, as far as they can be had. Verification says whether that is enough."""
    held = shortfall_here(home, need, False, providers["cuda_provider"])
    for _ in _attempts(ToolCache(home), held.version, providers):
        found = _pair(home, need, held.version, older_too=False)
        if found:
            return found
    toolkits = (library["root"] for library in held.found if library["name"] == "cuda")
    alone = [path for root in toolkits for path in matching(root, *_LIBDEVICE)][:1]
    return _pair(home, need, held.version, older_too=True) or alone


def _attempts(cache: ToolCache, cuda: str, providers: Providers) -> Iterator[None]:
    """Yield once at first, and again after trying each way to get ptxas and libdevice."""
    yield
    if providers["cuda_files"]:
        with _unless_unavailable():
            provide_files(cache, providers["cuda_files"])
        yield
    client = conda_client(cache.home.root)
    for provider, specs in jit_sources(cuda, providers["cuda_provider"], bool(client)) if cuda else ():
        with _unless_unavailable():
            fetch_packages(cache, "cuda", cuda, provider, specs)
        yield


@contextlib.contextmanager
def _unless_unavailable() -> Iterator[None]:
    try:
        yield
    except FleetError as error:
        if error.cause == "disk-full":
            raise


def _pair(home: Home, need: CudaNeed, cuda: str, older_too: bool) -> Optional[List[str]]:
    """Find ptxas and libdevice in one toolkit. A ptxas that is older than the wheel's CUDA may not know its GPUs."""
    for root in cuda_roots(home, need["paths"]):
        ptxas, libdevice = os.path.join(root, "bin", "ptxas"), matching(root, *_LIBDEVICE)
        version = _version_of(ptxas) if libdevice else None
        fits = version not in (None, _MISCOMPILES) and can_run("cuda", leading(version or "", 2), cuda)
        if fits and (older_too or numbers(version or "") >= numbers(cuda)):
            return [ptxas, libdevice[0]]
    return None


def _version_of(ptxas: str) -> Optional[str]:
    stated = re.search(r"\bV(\d+\.\d+\.\d+)", attempt([ptxas, "--version"], timeout=20).stdout)
    return stated.group(1) if stated else None
