"""Finds the compiler that a build needs, or provisions it."""

import os
import shutil
from typing import List, Optional

from ..errors import FleetError
from ..fetch.conda import NotOffered, create_prefix, platform
from ..files import matching
from ..home import Home
from ..probe.compilers import describe_compiler, find_compilers, resolve_compiler
from ..probe.conda import conda_client
from ..probe.system import libc_version
from ..records.needs import CompilerNeed
from ..records.tools import Compiler
from ..versions import leading, numbers, satisfies
from .shelf import Shelf

CROSS_PREFIX = "/usr/bin/aarch64-linux-gnu-"  # of the distribution's cross compiler and its binutils
# Older first: CUDA and old sources reject a compiler that is too new, seldom one that is too old.
_NEAREST = (0, -1, 1, -2, 2, 3)
# Clang compiles against GCC's C++ headers, and does not understand those of a much later GCC. Row: first Clang, GCC.
_HEADERS_FOR_CLANG = ((16, 12), (11, 10), (0, 7))


def find_compiler(home: Home, need: CompilerNeed) -> Optional[Compiler]:
    if need["path"]:
        found = resolve_compiler(need["path"], home, [])
        if not (found and found["cxx"]):
            raise FleetError(
                "missing-tool",
                f"{need['path']} is not a working GCC or Clang that compiles C++.",
                "Install g++-aarch64-linux-gnu, or name an Arm host in tf_builder."
                if "target" in need
                else "Install its C++ part, such as g++, or change tf_compiler.",
            )
        if "target" in need:
            found["target"] = need["target"]
        return found
    fitting = (found for found in find_compilers(home) if found["kind"] == need["kind"] and found["cxx"])
    return next((found for found in fitting if satisfies(found["version"], leading(need["version"], 1))), None)


def provide_compiler(shelf: Shelf, need: CompilerNeed, sysroot: Optional[str] = None) -> Compiler:
    """`sysroot` is the newest glibc that a provisioned compiler may bring."""
    major = numbers(need["version"])[0]
    try:
        compiler = find_compiler(shelf.home, need) or _from_conda(shelf, need["kind"], major, sysroot)
    except FleetError as error:
        spare = describe_compiler(need["spare"]) if need.get("spare") and error.cause != "disk-full" else None
        if not spare:
            raise
        shelf.notes.append(f"{need['kind']} {major} could not be fetched ({error.cause}).")
        compiler = spare
    if numbers(compiler["version"])[:1] != numbers(need["version"])[:1]:
        shelf.notes.append(f"The plan named {need['kind']} {need['version']}; the build uses {compiler['version']}.")
    return compiler


def _from_conda(shelf: Shelf, kind: str, major: int, sysroot: Optional[str]) -> Compiler:
    client = conda_client(shelf.home.root)
    if not client:
        raise FleetError(
            "missing-tool",
            f"This host has no {kind} {major} for C++, and no conda client to fetch one with.",
            "Install that compiler, put micromamba on the host, or name another in tf_compiler.",
        )
    # The compiler links against its own copy of glibc, which must be no newer than the builder's.
    libc = min(filter(None, (libc_version(), sysroot)), key=numbers)
    prefix = shelf.provide(kind, str(major), lambda folder: _create_nearest(client, kind, major, libc, folder))
    compiler = describe_compiler(os.path.join(prefix, "bin", kind))
    if not compiler:
        raise FleetError("missing-tool", f"The compiler in {prefix} does not run.", "Remove that folder and run again.")
    return compiler


def _create_nearest(client: str, kind: str, major: int, libc: str, prefix: str) -> None:
    refusals = []
    for step in _NEAREST:
        try:
            create_prefix(client, prefix, specs_of(kind, major + step, libc))
        except NotOffered as refusal:
            refusals.append(refusal)
        else:
            return _fit_into_host(prefix)
    raise refusals[0]


def specs_of(kind: str, major: int, libc: str) -> List[str]:
    gcc = major if kind == "gcc" else next(gcc for first, gcc in _HEADERS_FOR_CLANG if major >= first or not first)
    specs = [f"gxx_impl_{platform()}={gcc}", f"sysroot_{platform()}<={libc}", "libxcrypt"]
    return specs if kind == "gcc" else [f"clangxx={major}", *specs]


def _fit_into_host(prefix: str) -> None:
    triple = f"{os.uname().machine}-conda-linux-gnu"
    # Bazel looks for these by their plain names, and the host's binutils may be too old for this compiler.
    for name in ("gcc", "g++", "cpp", "gcov", "ar", "as", "ld", "nm", "objcopy", "objdump", "strip"):
        link = os.path.join(prefix, "bin", name)
        if not os.path.lexists(link) and os.path.exists(os.path.join(prefix, "bin", f"{triple}-{name}")):
            os.symlink(f"{triple}-{name}", link)
    # The compiler does not see /usr/include, and Debian's Python.h includes a file by its multiarch path there.
    multiarch = f"usr/include/{os.uname().machine}-linux-gnu"
    for sysroot in matching(prefix, f"{triple}/sysroot"):
        os.symlink(f"/{multiarch}", os.path.join(sysroot, multiarch))
        # Python.h includes this up to 3.8, and newer copies of glibc lack it.
        if not os.path.exists(os.path.join(sysroot, "usr/include/crypt.h")):
            shutil.copy(os.path.join(prefix, "include/crypt.h"), os.path.join(sysroot, "usr/include"))
    # This link leads to the newest libstdc++ on conda-forge. The compiler's own asks less of the targets.
    for own in matching(prefix, f"{triple}/lib/libstdc++.so"):
        for link in filter(os.path.islink, matching(prefix, f"lib/gcc/{triple}/*/libstdc++.so")):
            os.unlink(link)
            os.symlink(own, link)
