"""Bazel links with lld wherever the compiler finds one, and from 17 on lld refuses TensorFlow's version scripts.

They export the entry points of Python 2 too, which no extension defines. Only its release configs allow that
(tensorflow/tensorflow#62416).
"""

from typing import List, Mapping

from ..process import attempt
from ..records.job import Job
from ..versions import numbers

_SECONDS = 60


def linker_options(job: Job, environment: Mapping[str, str]) -> List[str]:
    """A GPU's toolchain chooses its own linker, and GNU ld lacks this option before 2.40."""
    toolchain = job["toolchain"]
    if "target" in toolchain["compiler"]:  # cross.py does not ask for lld
        return []
    if any(map(job["recipe"].get, ("cuda", "rocm", "sycl"))) or numbers(toolchain["bazel"]["version"]) < (6,):
        return []
    found = attempt([toolchain["compiler"]["path"], "-fuse-ld=lld", "-Wl,--version"], "/", environment, _SECONDS)
    is_lld = found.status == 0 and "LLD" in found.stdout
    return [f"--{option}=-Wl,--undefined-version" for option in ("linkopt", "host_linkopt") if is_lld]
