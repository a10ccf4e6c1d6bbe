"""Puts together all that one build runs with."""

import contextlib
import os
from typing import List, Optional

from ..probe.files import is_inside
from ..records.needs import Needs, Providers, Toolchain
from ..records.tools import Compiler, CudaLibrary
from .bazel import provide_bazel
from .compiler import provide_compiler
from .cuda import check_host_compiler, provide_cuda
from .cuda_extras import provide_extras
from .cuda_merge import merged
from .environment import installed_in, provide_environment
from .launcher import cxx_driver, launched
from .linker import provide_lld
from .python import provide_python
from .shelf import Shelf, WouldMake

# The distribution's folders come first: /usr/local/bin is where people link ccache as gcc.
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/local/bin")


def provide_toolchain(shelf: Shelf, needs: Needs, providers: Providers, refresh: bool = False) -> Optional[Toolchain]:
    """None in check mode if anything is missing. `shelf.made` then names it."""
    python = compiler = bazel = None
    cuda: List[CudaLibrary] = []
    binutils: List[str] = []
    with contextlib.suppress(WouldMake):
        real = provide_compiler(shelf, needs["compiler"], needs.get("sysroot"))
        binutils = _compiler_folders(real)
        lld = provide_lld(shelf, real) if needs.get("lld") else None
        compiler = launched(shelf, real, needs.get("headers", []), needs.get("system_libraries", False), lld)
    with contextlib.suppress(WouldMake):
        cuda = _whole_cuda(shelf, needs, providers)
    with contextlib.suppress(WouldMake):
        bazel = provide_bazel(shelf, needs["bazel"], providers["bazel_mirror"])
    with contextlib.suppress(WouldMake):
        base = provide_python(shelf, needs["python"], headers=True)
        python = provide_environment(shelf, base, needs["requirements"], needs["bare_requirements"], refresh)
    if not (python and compiler and bazel) or (shelf.check_mode and shelf.made):
        return None
    check_host_compiler(cuda, compiler)
    scripts = os.path.dirname(python["path"])
    cxx = cxx_driver(compiler)
    folders = [scripts, os.path.dirname(bazel["path"]), *_compiler_folders(compiler), *binutils, *_SYSTEM_PATH]
    return {
        "python": python,
        "compiler": compiler,
        "bazel": bazel,
        "cuda": cuda,
        "requirements": installed_in(os.path.dirname(scripts)),
        "path": list(dict.fromkeys(folders)),
        "environment": {"CC": compiler["path"], **({"CXX": cxx} if cxx else {})},
    }


def _whole_cuda(shelf: Shelf, needs: Needs, providers: Providers) -> List[CudaLibrary]:
    libraries = provide_cuda(shelf, needs["cuda"], providers) if needs["cuda"] else []
    if libraries:
        libraries += provide_extras(shelf, libraries, needs.get("cuda_extras", []), providers["cuda_provider"])
    return merged(shelf, libraries) if libraries and needs.get("cuda_merged") else libraries


def _compiler_folders(compiler: Compiler) -> List[str]:
    """Where Bazel finds the binutils of a compiler in a prefix of its own."""
    folder = os.path.dirname(compiler["path"])
    return [] if any(is_inside(folder, system) for system in _SYSTEM_PATH) else [folder]
