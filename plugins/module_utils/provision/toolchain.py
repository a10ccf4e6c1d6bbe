"""Puts together all that one build runs with."""

import os
from typing import Any, List, Optional, cast

from ..files import is_inside
from ..records.needs import Needs, Providers, Toolchain
from ..records.tools import Compiler, CudaLibrary, Python
from .bazel import provide_bazel
from .compiler import provide_compiler
from .cuda import check_host_compiler, provide_cuda
from .cuda_extras import provide_extras
from .cuda_merge import merged
from .environment import installed_in, provide_environment
from .launcher import cxx_program, launched
from .linker import provide_lld
from .python import provide_python
from .shelf import Shelf, WouldMake

# The distribution's folders come first: /usr/local/bin is where people link ccache as gcc.
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/local/bin")


def provide_toolchain(shelf: Shelf, needs: Needs, providers: Providers, refresh: bool = False) -> Optional[Toolchain]:
    """None in check mode if anything is missing; `shelf.made` then names it. A tool that is not needed is None."""
    tools: Any = {"python": None, "compiler": None, "bazel": None, "cuda": [], "requirements": [], "environment": {}}
    binutils: List[str] = []
    with shelf.foreseeing():
        if needs["compiler"] and not (needs.get("default_compiler") and "compiler" in shelf.coming):
            real = provide_compiler(shelf, needs["compiler"], needs.get("sysroot"))
            binutils = _compiler_folders(real)
            lld = provide_lld(shelf, real) if needs.get("lld") and real["kind"] == "clang" else None
            tools["compiler"] = launched(
                shelf, real, needs.get("headers", []), needs.get("system_libraries", False), lld
            )
    with shelf.foreseeing():
        tools["cuda"] = _whole_cuda(shelf, needs, providers)
    with shelf.foreseeing(f"launcher/bazel-{needs['bazel']}"):
        tools["bazel"] = needs["bazel"] and provide_bazel(shelf, needs["bazel"], providers["bazel_mirror"])
    with shelf.foreseeing("environment"):
        tools["python"] = needs["python"] and _environment(shelf, needs, refresh)
    if shelf.check_mode and (shelf.made or shelf.coming):
        return None
    folders = [os.path.dirname(tools[name]["path"]) for name in ("python", "bazel") if tools[name]]
    if tools["python"]:
        tools["requirements"] = installed_in(os.path.dirname(folders[0]))
    compiler = tools["compiler"]
    if compiler:
        check_host_compiler(tools["cuda"], compiler)
        cxx = cxx_program(compiler)
        folders += [] if "target" in compiler else _compiler_folders(compiler)
        tools["environment"] = {"CC": compiler["path"], **({"CXX": cxx} if cxx else {})}
        if "target" in compiler:  # these variables are for the programs that run during the build
            tools["environment"] = {"CC": "/usr/bin/gcc", "CXX": "/usr/bin/g++"}
    tools["path"] = list(dict.fromkeys([*folders, *binutils, *_SYSTEM_PATH]))
    return cast(Toolchain, tools)


def _environment(shelf: Shelf, needs: Needs, refresh: bool) -> Python:
    if any(name.startswith("python:") for name in shelf.coming):
        raise WouldMake
    base = provide_python(shelf, needs["python"], headers="python-headers" not in shelf.coming)
    return provide_environment(shelf, base, needs["requirements"], needs["bare_requirements"], refresh)


def _whole_cuda(shelf: Shelf, needs: Needs, providers: Providers) -> List[CudaLibrary]:
    libraries = provide_cuda(shelf, needs["cuda"], providers) if needs["cuda"] else []
    if libraries and needs.get("cuda_extras"):
        libraries += provide_extras(shelf, libraries, needs.get("cuda_extras", []), providers["cuda_provider"])
    return merged(shelf, libraries) if libraries and needs.get("cuda_merged") else libraries


def _compiler_folders(compiler: Compiler) -> List[str]:
    """Where Bazel finds the binutils of a compiler in a prefix of its own."""
    folder = os.path.dirname(compiler["path"])
    return [] if any(is_inside(folder, system) for system in _SYSTEM_PATH) else [folder]
