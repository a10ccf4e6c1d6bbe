"""The files of CUDA that a build needs at run time and would not find by itself."""

import os
import re
from typing import Dict, List

from ..files import matching
from ..home import Home
from ..records.install import Wanted
from .cuda import ensure_runtime
from .cuda_jit import ensure_jit

# Only NVIDIA's own: such a folder may also hold a C++ library or a stub of the driver.
_LIBRARY = re.compile(
    r"(lib(?:cudart|cublas\w*|cufft|curand|cusolver|cusparse|cudnn\w*|cupti|nccl|nvrtc[\w-]*|nvJitLink|nvinfer\w*))"
    r"\.so\.[\d.]+"
)


def runtime_libraries(home: Home, wanted: Wanted) -> List[str]:
    """The libraries, and then ptxas and libdevice."""
    need, providers = wanted["cuda"], wanted["providers"]
    return [*libraries_in(ensure_runtime(home, need, providers)), *ensure_jit(home, need, providers)] if need else []


def brought_libraries(site: str) -> List[str]:
    """The same from NVIDIA's packages inside an install. Some releases do not find all of them by themselves."""
    jit = matching(site, "nvidia/*/bin/ptxas", "nvidia/*/nvvm/libdevice/libdevice*.bc")
    return [*libraries_in(matching(site, "nvidia/*/lib")), *jit]


def libraries_in(folders: List[str]) -> List[str]:
    found: Dict[str, str] = {}
    for folder in folders:
        for match in filter(None, map(_LIBRARY.fullmatch, sorted(os.listdir(folder)))):
            found.setdefault(match.group(1), os.path.join(folder, match.group()))
    return list(found.values())
