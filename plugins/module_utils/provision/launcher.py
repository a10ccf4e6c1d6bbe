"""Puts a compiler behind a script that adds options.

Unlike --copt and BAZEL_LINKOPTS, they reach every configuration and nvcc's host compiles, and Bazel counts their
folders as the compiler's own. A wheel never needs a newer libstdc++ than its builder's own (`facts.libstdcxx`): a
compiler that brings a newer one links it statically. So a builder serves the same hosts whichever compiler it uses.
"""

import os
import re
from typing import List, Optional, Sequence

from ..errors import FleetError
from ..files import is_program
from ..probe.system import libstdcxx_version
from ..process import attempt
from ..records.tools import Compiler
from ..storage import digest_of
from ..versions import numbers
from .headers import headers_named, write_headers
from .shelf import Shelf, write_launcher

_CXX = {"gcc": "g++", "clang": "clang++"}


def cxx_program(compiler: Compiler) -> Optional[str]:
    folder, name = os.path.split(compiler["path"])
    path = os.path.join(folder, "c++" if name == "cc" else name.replace(compiler["kind"], _CXX[compiler["kind"]]))
    return path if path != compiler["path"] and is_program(path) else None


def launched(
    shelf: Shelf, compiler: Compiler, header_names: Sequence[str], system_libraries: bool, lld: Optional[str]
) -> Compiler:
    """The compiler itself, if there is nothing to add."""
    headers, static = headers_named(header_names), _outruns_the_system(compiler)
    system = _system_options() if system_libraries and _has_own_sysroot(compiler) else []
    if not (headers or static or system or lld or "target" in compiler):
        return compiler
    kind = compiler["kind"]

    def make(folder: str) -> None:
        options = _static_libstdcxx(compiler, folder) if static else []
        if lld:
            # Its name tells lld which linker to be.
            os.makedirs(os.path.join(folder, "linker"))
            os.symlink(lld, os.path.join(folder, "linker", "ld.lld"))
            options.append(f"-B{folder}/linker")
        if "target" in compiler:
            options += _python_configuration(compiler["target"], folder)
        options += [*write_headers(folder, headers), *system, *(["-Qunused-arguments"] if kind == "clang" else [])]
        for name, program in ((kind, compiler["path"]), (_CXX[kind], cxx_program(compiler))):
            if program:
                write_launcher(os.path.join(folder, "bin", name), [program, *options], {})

    added = [*system, *filter(None, [lld])]
    key = [compiler["path"], headers, static, added] if headers or added else compiler["path"]
    folder = shelf.provide("launcher", f"{kind}-{compiler['version']}-{digest_of(key, 8)}", make)
    wrapped = compiler.copy()
    wrapped["path"] = os.path.join(folder, "bin", kind)
    return wrapped


def _python_configuration(target: str, folder: str) -> List[str]:
    """Debian's Python.h includes TARGET-linux-gnu/pythonX.Y/pyconfig.h, which only the target's own package has.

    The builder's takes its place. All types have the same size and byte order on x86-64 and aarch64.
    """
    os.makedirs(os.path.join(folder, "multiarch"))
    os.symlink(f"/usr/include/{os.uname().machine}-linux-gnu", os.path.join(folder, "multiarch", f"{target}-linux-gnu"))
    return [f"-idirafter{folder}/multiarch"]


def _library_of(compiler: Compiler, name: str) -> str:
    return os.path.realpath(attempt([compiler["path"], f"-print-file-name={name}"], cwd="/").stdout.strip())


def _outruns_the_system(compiler: Compiler) -> bool:
    own = re.search(r"\.so\.6\.0\.(\d+)$", _library_of(compiler, "libstdc++.so"))
    return bool(own and (3, 4, int(own.group(1))) > numbers(libstdcxx_version() or ""))


def _static_libstdcxx(compiler: Compiler, folder: str) -> List[str]:
    """The linker meets libstdc++.a first."""
    archive = _library_of(compiler, "libstdc++.a")
    if not os.path.isfile(archive):
        raise FleetError(
            "libc-too-old",
            f"{compiler['path']} has a newer libstdc++ than this host, and no libstdc++.a to link in its place.",
            "Install its static libstdc++, or name another compiler in tf_compiler.",
        )
    os.makedirs(os.path.join(folder, "lib"))
    os.symlink(archive, os.path.join(folder, "lib", "libstdc++.a"))
    return [f"-L{folder}/lib", "-static-libgcc"]


def _has_own_sysroot(compiler: Compiler) -> bool:
    return "/sysroot/" in _library_of(compiler, "crt1.o")


def _system_options() -> List[str]:
    """The host's libraries are linked against the host's glibc, so that takes the place of the compiler's own."""
    multiarch = f"{os.uname().machine}-linux-gnu"
    include, lib = f"/usr/include/{multiarch}", f"/usr/lib/{multiarch}"
    debian = [f"-idirafter{include}", f"-B{lib}", f"-L{lib}", f"-Wl,-rpath-link,{lib}"] if os.path.isdir(lib) else []
    return ["--sysroot=/", *debian]
