"""Puts together all that one build runs with."""

import os
from typing import Any, List, Optional, cast

from ..files import is_inside
from ..records.needs import Needs, Providers, Toolchain
from ..records.tools import Compiler, Python
from .bazel import provide_bazel
from .compiler import cxx_program, launched, provide_compiler, provide_lld
from .cuda.toolkit import check_host_compiler, provide_toolkit
from .python import installed_in, provide_environment, provide_python
from .tool_cache import ToolCache, WouldMake

# The distribution's folders come first: /usr/local/bin is where people link ccache as gcc.
_SYSTEM_PATH = ("/usr/bin", "/bin", "/usr/local/bin")


def provide_toolchain(
    cache: ToolCache, needs: Needs, providers: Providers, refresh: bool = False
) -> Optional[Toolchain]:
    """Provide each tool that is needed. In check mode, return None if any is missing, and `cache.made` names it."""
    tools: Any = {"python": None, "compiler": None, "bazel": None, "cuda": [], "requirements": [], "environment": {}}
    binutils: List[str] = []
    with cache.past_missing():
        if needs["compiler"] and not (needs.get("default_compiler") and "compiler" in cache.coming):
            real = provide_compiler(cache, needs["compiler"], needs.get("sysroot"))
            binutils = _compiler_folders(real)
            lld = provide_lld(cache, real) if needs.get("lld") and real["kind"] == "clang" else None
            tools["compiler"] = launched(
                cache, real, needs.get("headers", []), needs.get("system_libraries", False), lld
            )
    with cache.past_missing():
        tools["cuda"] = provide_toolkit(cache, needs, providers)
    with cache.past_missing(f"launcher/bazel-{needs['bazel']}"):
        tools["bazel"] = needs["bazel"] and provide_bazel(cache, needs["bazel"], providers["bazel_mirror"])
    with cache.past_missing("environment"):
        tools["python"] = needs["python"] and _environment(cache, needs, refresh)
    if cache.check_mode and (cache.made or cache.coming):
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


def _environment(cache: ToolCache, needs: Needs, refresh: bool) -> Python:
    if any(name.startswith("python:") for name in cache.coming):
        raise WouldMake
    base = provide_python(cache, needs["python"], headers="python-headers" not in cache.coming)
    return provide_environment(cache, base, needs["requirements"], needs["bare_requirements"], refresh)


def _compiler_folders(compiler: Compiler) -> List[str]:
    """Return where Bazel finds the binutils of a compiler in a prefix of its own."""
    folder = os.path.dirname(compiler["path"])
    return [] if any(is_inside(folder, system) for system in _SYSTEM_PATH) else [folder]
