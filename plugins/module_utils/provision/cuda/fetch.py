"""Fetches parts of CUDA from conda-forge, PyPI or tf_cuda_files without root, and lays them out as one toolkit.

Each kind of package has a layout of its own, and configure knows only bin, include, lib64 and nvvm. No .deb or .rpm is
installed, and none of their scripts runs.
"""

import functools
import json
import os
import re
import subprocess
import tempfile
from typing import Iterable, Iterator, List, Optional, Sequence

from ...errors import FleetError, without_credentials
from ...fetch.archive import unpack
from ...fetch.conda import create_prefix
from ...fetch.download import download, local_file, path_of
from ...files import is_inside, matching, names_in, system_program, text_of
from ...home import Home
from ...probe.cuda import shared_objects
from ...probe.pythons import find_pythons
from ...probe.tools import conda_client
from ...storage import digest_of
from ...versions import numbers
from ..python import make_venv, pip_install
from ..tool_cache import ToolCache
from .shortfall import FROM_FILES

_NVIDIAS = re.compile(r"(cuda|cudnn|libcu|libnv|nccl|libnccl|cccl)")

_SETTING = "tf_cuda_files"
# By a file's first bytes: the command that turns such a package on its input into a tar archive.
_CONVERTERS = {b"!<ar": ("dpkg-deb", "--fsys-tarfile", "/dev/stdin"), b"\xed\xab\xee\xdb": ("rpm2archive", "-")}

_LIBRARY = re.compile(r"(lib.+?)\.(so(\.\d+)*|a)")
# On a library path, these would hide the ones that match the host's kernel module.
_DRIVER = re.compile(r"lib(cuda|nvidia-.*|nvcuvid|cudadebugger)")


def fetch_packages(cache: ToolCache, kind: str, cuda: str, provider: str, specs: Sequence[str]) -> str:
    """Fetch these packages into the tool cache, laid out as a toolkit, and return their folder."""
    if provider == "conda":
        make = functools.partial(fetch_from_conda, conda_client(cache.home.root) or "conda", specs)
    else:
        make = functools.partial(fetch_from_pypi, cache.home, specs)
    return cache.provide(kind, f"{cuda}-{provider}-{digest_of(specs, 8)}", make)


def fetch_from_conda(client: str, specs: Sequence[str], root: str) -> None:
    os.makedirs(root)
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        prefix = os.path.join(scratch, "prefix")
        create_prefix(client, prefix, specs)
        # conda's own libstdc++ and zlib stay behind: on a library path they would replace the system's.
        for record in matching(prefix, "conda-meta/*.json"):
            if _NVIDIAS.match(os.path.basename(record)):
                gather(prefix, json.loads(text_of(record))["files"], root)
    complete(root)


def fetch_from_pypi(home: Home, requirements: Sequence[str], root: str) -> None:
    pythons = [python for python in find_pythons(home) if python["venv"]]
    if not pythons:
        raise FleetError(
            "missing-tool",
            "No Python on this host can run pip, to fetch CUDA from PyPI.",
            "Install the distribution's python3-venv, or put micromamba on the host.",
        )
    os.makedirs(root)
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        python = make_venv(max(pythons, key=lambda python: numbers(python["version"])), scratch)
        # cuDNN's wheel asks for the newest cuBLAS, which may not be this toolkit's.
        for requirement in requirements:
            alone = [] if requirement.startswith("cuda-toolkit") else ["--no-deps"]
            pip_install(python, [requirement], "--only-binary=:all:", "--no-cache-dir", *alone)
        for folder in matching(scratch, "lib/python*/site-packages/nvidia"):
            gather(folder, files_under(folder), root)
    complete(root)


def provide_files(cache: ToolCache, locations: Sequence[str]) -> None:
    name = f"{FROM_FILES}-{digest_of([_identity(location) for location in locations], 8)}"
    cache.provide("cuda", name, lambda root: _unpack_all(locations, root))


def _identity(location: str) -> List[object]:
    """Name and size: these files are gigabytes, too much to hash on every run."""
    if path_of(location) is None:
        return [without_credentials(location)]
    return [location, os.path.getsize(local_file(location, _SETTING))]


def _unpack_all(locations: Sequence[str], root: str) -> None:
    os.makedirs(root)
    with tempfile.TemporaryDirectory(dir=root) as scratch:
        # One tree for all, as a -dev package links to files of its run-time package.
        tree = os.path.join(scratch, "tree")
        for number, location in enumerate(locations):
            file = os.path.join(scratch, f"{number}-{os.path.basename(without_credentials(location))}"[:200])
            if path_of(location) is None:
                download(location, file, _SETTING)
            else:
                file = local_file(location, _SETTING)
            unpack(_as_archive(file, os.path.join(scratch, "converted.tar")), tree)
        gather(tree, files_under(tree), root)
    complete(root)
    if not shared_objects(root):
        raise FleetError(
            "bad-setting",
            f"{_SETTING} ({without_credentials(', '.join(locations))}) holds none of NVIDIA's libraries.",
            "List the libraries' own packages or archives, run-time and -dev. A repository installer is not unpacked.",
        )


def _as_archive(file: str, converted: str) -> str:
    with open(file, "rb", buffering=0) as package:
        command = _CONVERTERS.get(package.read(4))
        if not command:
            return file
        program = system_program(command[0])
        if not program:
            raise FleetError("missing-tool", f"{file} needs {command[0]}.", "Install it, or use NVIDIA's tar archive.")
        package.seek(0)
        with open(converted, "wb") as archive:
            done = subprocess.run([program, *command[1:]], stdin=package, stdout=archive, stderr=subprocess.PIPE)
    if done.returncode:
        reason = done.stderr.decode("utf-8", "replace").strip()
        raise FleetError("bad-setting", f"{file} in {_SETTING} cannot be unpacked: {reason}", "Download it again.")
    return converted


def place_of(path: str) -> Optional[str]:
    """Return where a package's file goes in the toolkit, if anywhere."""
    *folders, name = path.split("/")
    if re.fullmatch(r"libdevice\..*bc", name):  # conda-forge's cudatoolkit and Debian keep it among the libraries
        return f"nvvm/libdevice/{name}"
    for folder in ("nvvm", "include", "bin"):
        if folder in folders:
            below = [part for part in folders[folders.index(folder) + 1 :] if not part.endswith("-linux-gnu")]
            # cuDNN's packages leave the plain name to update-alternatives.
            return "/".join([folder, *below, re.sub(r"^(cudnn\w*?)_v\d+\.h$", r"\1.h", name)])
    library = _LIBRARY.fullmatch(name)
    if library and "stubs" in folders:
        return f"lib64/stubs/{name}"
    return f"lib64/{name}" if library and not _DRIVER.fullmatch(library.group(1)) else None


def files_under(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(folder):
        yield from (os.path.relpath(os.path.join(parent, name), folder) for name in sorted(names))


def gather(source: str, files: Iterable[str], root: str) -> None:
    """Link `files`, which are relative to `source` and on the same disk, into the toolkit at `root`."""
    for file in files:
        real, place = os.path.realpath(os.path.join(source, file)), place_of(file)
        if place and os.path.isfile(real) and is_inside(real, source):
            path = os.path.join(root, place)
            if not os.path.lexists(path):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                # Hard links for symbolic ones too: they cost nothing, and cannot dangle.
                os.link(real, path)


def complete(root: str) -> None:
    os.makedirs(os.path.join(root, "lib64"), exist_ok=True)
    add_short_names(os.path.join(root, "lib64"))
    os.symlink("lib64", os.path.join(root, "lib"))


def add_short_names(folder: str) -> None:
    """Add the links, such as libcudnn.so.8 and libcudnn.so, that ldconfig and a -dev package would make."""
    for name in names_in(folder):
        versioned = re.fullmatch(r"(.+\.so)(\.\d{1,2})(\.\d+)*", name)
        for short in (versioned.group(1), versioned.group(1) + versioned.group(2)) if versioned else ():
            if not os.path.lexists(os.path.join(folder, short)):
                os.symlink(name, os.path.join(folder, short))
