"""Finds a host's conda clients, compilers and Bazels.

It sees through the caches that pose as compilers, starts no Bazel server, and lets Bazelisk download nothing.
"""

import functools
import os
import re
import zipfile
import zlib
from typing import List, Optional, Sequence

from ..files import distinct, finished_tools, is_program, matching, names_in, programs_called, search_path, text_of
from ..home import Home
from ..process import attempt
from ..records.facts import BazelProgram, Compiler
from ..versions import satisfies

_CLIENTS = ("micromamba", "mamba", "conda")
# A non-login shell has none of these on its PATH.
_INSTALLS = ("miniforge3", "mambaforge", "miniconda3", "anaconda3", "miniconda", "anaconda", "conda", "micromamba")

_COMPILER_NAME = re.compile(r"(gcc|clang)(?:-?(\d+(?:\.\d+)*))?")
_IMPOSTORS = ("ccache", "sccache", "distcc", "icecc")
_OFF_PATH = ("opt/rh/*toolset-*/root/usr/bin", "usr/lib/llvm-*/bin", "usr/lib64/llvm*/bin")

_VERSION = r"\d+\.\d+\.\d+(?:rc\d+)?"
_BAZEL_NAME = re.compile(rf"bazel(?:-({_VERSION})(?:-linux-\w+)?)?")


def conda_client(home: str) -> Optional[str]:
    folders = [*search_path(home), os.path.expanduser("~/.local/bin"), *(f"{root}/bin" for root in _installs())]
    found = [path for name in _CLIENTS for path in programs_called(name, folders)]
    found += [os.environ.get(name, "") for name in ("MAMBA_EXE", "CONDA_EXE")]
    return next(filter(is_program, found), None)


def conda_prefixes() -> List[str]:
    """Return the installations of conda, and the environments inside them."""
    return [prefix for root in _installs() for prefix in (root, *matching(root, "envs/*"))]


def conda_package_version(prefix: str, package: str) -> Optional[str]:
    for path in matching(prefix, f"conda-meta/{package}-[0-9]*.json"):
        return os.path.basename(path)[len(package) + 1 :].split("-")[0]
    return None


def _installs() -> List[str]:
    return distinct(os.path.join(parent, name) for parent in (os.path.expanduser("~"), "/opt") for name in _INSTALLS)


def find_compilers(home: Home) -> List[Compiler]:
    folders = [*search_path(home.root), *matching("/", *_OFF_PATH)]
    paths = [
        os.path.join(folder, name)
        for folder in folders
        for name in names_in(folder)
        if name.startswith(("gcc", "clang")) and _COMPILER_NAME.fullmatch(name)
    ]
    for kind in ("gcc", "clang"):
        paths += [os.path.join(folder, "bin", kind) for folder in finished_tools(home.tools, kind)]
    return [compiler for compiler in map(describe_compiler, distinct(filter(_is_real, paths))) if compiler]


def resolve_compiler(request: str, home: Home, known: Sequence[Compiler]) -> Optional[Compiler]:
    """Return what a value of tf_compiler means here. A link to ccache means the compiler that ccache would call."""
    if "/" in request:
        path = os.path.abspath(os.path.expanduser(request))
        if not _is_impostor(path):
            return describe_compiler(path)
        request = os.path.basename(path)
    for path in filter(_is_real, programs_called(request, search_path(home.root))):
        return next((found for found in known if found["path"] == path), None) or describe_compiler(path)
    name = _COMPILER_NAME.fullmatch(request)
    if not name or not name.group(2):
        return None
    alike = (found for found in known if found["kind"] == name.group(1))
    return next((found for found in alike if satisfies(found["version"], name.group(2))), None)


def describe_compiler(path: str) -> Optional[Compiler]:
    banner = _answer(path, "--version")
    clang = re.search(r"clang version (\d+\.\d+\.\d+)", banner)
    if clang:
        # Clang is one program for C and C++, and assembles by itself.
        return {"path": path, "kind": "clang", "version": clang.group(1), "cxx": True, "assembler": None}
    gcc = re.match(r"\S+ \(.*?\) (\d+\.\d+\.\d+)", banner)
    if not gcc:
        return None
    return {
        "path": path,
        "kind": "gcc",
        "version": gcc.group(1),
        "cxx": os.path.isabs(_answer(path, "-print-prog-name=cc1plus")),
        "assembler": _assembler_version(_answer(path, "-print-prog-name=as")),
    }


@functools.lru_cache(maxsize=None)
def _assembler_version(path: str) -> Optional[str]:
    found = re.match(r"GNU assembler (?:\(.*\) |version )?(\d+\.\d+)", _answer(path, "--version"))
    return found.group(1) if found else None


def _answer(program: str, option: str) -> str:
    finished = attempt([program, option], env={**os.environ, "LC_ALL": "C"}, timeout=20)
    return finished.stdout.strip() if finished.status == 0 else ""


def _is_impostor(path: str) -> bool:
    return os.path.basename(os.path.realpath(path)) in _IMPOSTORS


def _is_real(path: str) -> bool:
    return is_program(path) and not _is_impostor(path)


def find_bazels(home: Home) -> List[BazelProgram]:
    folders = [*search_path(home.root), os.path.expanduser("~/bin"), os.path.expanduser("~/.local/bin")]
    folders += [os.path.join(folder, "bin") for folder in finished_tools(home.tools, "bazel")]
    paths = [
        os.path.join(folder, name)
        for folder in folders
        for name in names_in(folder)
        if name.startswith("bazel") and _BAZEL_NAME.fullmatch(name)
    ]
    versions = ((path, bazel_version(path)) for path in distinct(filter(is_program, paths)))
    return [{"path": path, "version": version} for path, version in versions if version]


def behind_wrapper(path: str) -> str:
    """Return the real Bazel behind a script. conda-forge, the installer and the .deb all call it bazel-real."""
    real = os.path.realpath(path)
    beside = os.path.join(os.path.dirname(real), "bazel-real")
    return beside if text_of(real, 2) == "#!" and is_program(beside) else real


def bazel_version(path: str) -> Optional[str]:
    program = behind_wrapper(path)
    if text_of(program, 2) == "#!":
        return _by_asking(program)
    named = _BAZEL_NAME.fullmatch(os.path.basename(program))
    return (
        conda_package_version(os.path.dirname(os.path.dirname(program)), "bazel")
        or (named.group(1) if named else None)
        or _embedded_label(program)
    )


def _embedded_label(program: str) -> Optional[str]:
    """Bazel is a launcher with a zip archive appended. Bazelisk is not, and so has no version here."""
    try:
        with zipfile.ZipFile(program) as archive:
            found = re.match(_VERSION, archive.read("build-label.txt").decode("ascii", "replace"))
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error):
        return None
    return found.group() if found else None


def _by_asking(script: str) -> Optional[str]:
    if "bazelisk" in (script + text_of(script, 1 << 16)).lower():
        return None
    found = re.search(rf"bazel ({_VERSION})", attempt([script, "--version"], cwd="/", timeout=20).stdout)
    return found.group(1) if found else None
