"""Finds or provisions the compiler and linker of a build, and puts the compiler behind a script that adds options.

Unlike --copt and BAZEL_LINKOPTS, those options reach every configuration and nvcc's host compiles, and Bazel counts
their folders as the compiler's own. A compiler whose libstdc++ is newer than the builder's links it statically, so a
builder serves the same hosts whichever compiler it uses.
"""

import os
import re
import shutil
from typing import List, Optional, Sequence

from ..errors import FleetError
from ..fetch.conda import NotOffered, create_prefix, platform
from ..files import is_program, matching, system_program
from ..home import Home
from ..probe.machine import libc_version, libstdcxx_version
from ..probe.tools import conda_client, describe_compiler, find_compilers, resolve_compiler
from ..process import attempt
from ..records.needs import CompilerNeed
from ..records.tools import Compiler
from ..storage import digest_of
from ..versions import leading, numbers, satisfies
from .headers import headers_named, write_headers
from .tool_cache import ToolCache, write_launcher

# Older first: CUDA and old sources reject a compiler that is too new, seldom one that is too old.
_NEAREST = (0, -1, 1, -2, 2, 3)
# Clang compiles against GCC's C++ headers, and does not understand those of a much later GCC. Row: first Clang, GCC.
_HEADERS_FOR_CLANG = ((16, 12), (11, 10), (0, 7))

_CXX = {"gcc": "g++", "clang": "clang++"}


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


def provide_compiler(cache: ToolCache, need: CompilerNeed, sysroot: Optional[str] = None) -> Compiler:
    """Find the compiler or fetch it from conda-forge, with a glibc no newer than `sysroot`."""
    major = numbers(need["version"])[0]
    try:
        compiler = find_compiler(cache.home, need) or _from_conda(cache, need["kind"], major, sysroot)
    except FleetError as error:
        spare = describe_compiler(need["spare"]) if need.get("spare") and error.cause != "disk-full" else None
        if not spare:
            raise
        cache.notes.append(f"{need['kind']} {major} could not be fetched ({error.cause}).")
        compiler = spare
    if numbers(compiler["version"])[:1] != numbers(need["version"])[:1]:
        cache.notes.append(f"The plan named {need['kind']} {need['version']}; the build uses {compiler['version']}.")
    return compiler


def _from_conda(cache: ToolCache, kind: str, major: int, sysroot: Optional[str]) -> Compiler:
    client = conda_client(cache.home.root)
    if not client:
        raise FleetError(
            "missing-tool",
            f"This host has no {kind} {major} for C++, and no conda client to fetch one with.",
            "Install that compiler, put micromamba on the host, or name another in tf_compiler.",
        )
    # The compiler links against its own copy of glibc, which must be no newer than the builder's.
    libc = min(filter(None, (libc_version(), sysroot)), key=numbers)
    prefix = cache.provide(kind, str(major), lambda folder: _create_nearest(client, kind, major, libc, folder))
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


def system_lld(major: str) -> Optional[str]:
    return system_program(f"ld.lld-{major}") or system_program("ld.lld")


def has_lld(compiler: str) -> bool:
    """Return whether the compiler finds lld without PATH, which Bazel's actions may not share."""
    return attempt([compiler, "-fuse-ld=lld", "-Wl,--version"], cwd="/", env={"PATH": os.devnull}).status == 0


def provide_lld(cache: ToolCache, compiler: Compiler) -> Optional[str]:
    """Return the path of an lld for this compiler, or None if it finds one by itself."""
    if has_lld(compiler["path"]):
        return None
    major, client = leading(compiler["version"], 1), conda_client(cache.home.root)
    found = system_lld(major)
    if found:
        return found
    if not client:
        raise FleetError(
            "missing-tool",
            "This release links with lld. This host has none, and no conda client to fetch one with.",
            f"Install lld {major}, or put micromamba on the host.",
        )
    return os.path.join(cache.provide("lld", major, lambda folder: _fetch_lld(client, major, folder)), "bin", "ld.lld")


def _fetch_lld(client: str, major: str, folder: str) -> None:
    try:
        create_prefix(client, folder, [f"lld={major}"])
    except NotOffered:
        create_prefix(client, folder, [f"lld>={major}"])  # a later linker reads an earlier compiler's objects


def cxx_program(compiler: Compiler) -> Optional[str]:
    folder, name = os.path.split(compiler["path"])
    path = os.path.join(folder, "c++" if name == "cc" else name.replace(compiler["kind"], _CXX[compiler["kind"]]))
    return path if path != compiler["path"] and is_program(path) else None


def launched(
    cache: ToolCache, compiler: Compiler, header_names: Sequence[str], system_libraries: bool, lld: Optional[str]
) -> Compiler:
    """Return the compiler behind a script that adds options, or the compiler itself if there is nothing to add."""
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
    folder = cache.provide("launcher", f"{kind}-{compiler['version']}-{digest_of(key, 8)}", make)
    wrapped = compiler.copy()
    wrapped["path"] = os.path.join(folder, "bin", kind)
    return wrapped


def _python_configuration(target: str, folder: str) -> List[str]:
    """Return the option that lets a cross compiler find the pyconfig.h which Debian's Python.h includes.

    Only the target's own package has that file, so the builder's takes its place. All types have the same size and byte
    order on x86-64 and aarch64.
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
    """Return the options with which the linker meets libstdc++.a before the shared library."""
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
