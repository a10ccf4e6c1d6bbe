"""Unpacks tar and zip archives so that nothing is written outside the folder, whatever the archive holds.

tarfile's own protection came with Python 3.12, and zipfile drops modes and links, so entries are written here.
"""

import contextlib
import functools
import lzma
import os
import shutil
import stat
import subprocess
import tarfile
import zipfile
import zlib
from typing import IO, Any, Callable, Iterator, List, NamedTuple, Set

from ..errors import FleetError

# A file's first bytes choose a program that decompresses while this one writes. Python has no zstd of its own.
_DECOMPRESSORS = {b"\xfd7zXZ": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
_TAR_KINDS = {tarfile.DIRTYPE: "folder", tarfile.SYMTYPE: "symlink", tarfile.LNKTYPE: "hardlink"}
_DAMAGED = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
_REMEDY = "Check that the setting names a whole tar or zip archive from a source that you trust."


class _Entry(NamedTuple):
    name: str
    kind: str  # file, folder, symlink, hardlink or other
    mode: int
    target: str
    open: Callable[[], Any]


def unpack(archive: str, folder: str) -> None:
    """Unpack into `folder`, which may exist. An error leaves it partly filled, so give one that is not yet in use."""
    writer = _Writer(archive, folder)
    try:
        with contextlib.closing(_entries(archive)) as entries:  # type: ignore[type-var]
            for entry in entries:
                writer.write(entry)
    except (*_DAMAGED, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise FleetError("bad-setting", f"{archive} cannot be unpacked: {error}.", _REMEDY) from error
    writer.refuse_links_that_leave()


def unpack_tree(archive: str, folder: str) -> None:
    """Unpack as the new `folder`, without the single top folder that release archives have."""
    beside = folder + ".unpacking"
    shutil.rmtree(beside, ignore_errors=True)
    try:
        unpack(archive, beside)
        names = os.listdir(beside)
        top = os.path.join(beside, names[0]) if len(names) == 1 else beside
        os.rename(top if os.path.isdir(top) and not os.path.islink(top) else beside, folder)
    finally:
        shutil.rmtree(beside, ignore_errors=True)


class _Writer:
    def __init__(self, archive: str, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)
        self._archive = archive
        self._root = os.path.realpath(folder)
        self._ready: Set[str] = set()  # folders that exist and are known to lie inside
        self._links: List[str] = []

    def write(self, entry: _Entry) -> None:
        path = self._path(entry.name)
        if entry.kind == "folder":
            self._prepare(path, entry.name)
            return
        if entry.kind == "other" or path == self._root:
            raise self._refusal(entry.name, "is neither a file, a folder nor a link")
        self._prepare(os.path.dirname(path), entry.name)
        if os.path.lexists(path):
            os.unlink(path)
            self._ready.clear()  # it may have been a link that one of them went through
        if entry.kind == "symlink":
            os.symlink(entry.target, path)
            self._links.append(path)
        elif entry.kind == "hardlink":
            original = os.path.realpath(self._path(entry.target))
            if not self._is_inside(original) or not os.path.isfile(original):
                raise self._refusal(entry.name, "is a hard link to a file outside the archive")
            os.link(original, path)
        else:
            # No set-id bit survives.
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o777 if entry.mode & 0o100 else 0o666)
            with open(descriptor, "wb") as file, entry.open() as content:
                shutil.copyfileobj(content, file, 1 << 20)

    def refuse_links_that_leave(self) -> None:
        """Refuse a link out of the folder, since later steps write into the folder and would follow it."""
        for path in self._links:
            if not self._is_inside(os.path.realpath(path)):
                os.unlink(path)
                raise self._refusal(os.path.relpath(path, self._root), "is a link that leaves the folder")

    def _path(self, name: str) -> str:
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if name.startswith("/") or ".." in parts:
            raise self._refusal(name, "lies outside the folder")
        return os.path.join(self._root, *parts)

    def _prepare(self, folder: str, name: str) -> None:
        if folder not in self._ready:
            if not self._is_inside(os.path.realpath(folder)):
                raise self._refusal(name, "lies behind a link that leaves the folder")
            os.makedirs(folder, exist_ok=True)
            self._ready.add(folder)

    def _is_inside(self, path: str) -> bool:
        return (path + "/").startswith(self._root + "/")

    def _refusal(self, name: str, reason: str) -> FleetError:
        return FleetError("bad-setting", f"{self._archive} is unsafe: {name!r} {reason}.", _REMEDY)


def _entries(archive: str) -> Iterator[_Entry]:
    with open(archive, "rb", buffering=0) as file:
        start = file.read(8)
        file.seek(0)
        program = next((name for magic, name in _DECOMPRESSORS.items() if start.startswith(magic)), None)
        if start.startswith(b"PK"):
            yield from _zip_entries(file)
        elif program and shutil.which(program):
            yield from _piped_entries(program, file)
        elif program == "zstd":
            raise FleetError("missing-tool", f"{archive} needs zstd.", "Install zstd, or use another kind of archive.")
        else:
            yield from _tar_entries(file, "r|*")


def _piped_entries(program: str, file: IO[bytes]) -> Iterator[_Entry]:
    with subprocess.Popen([program, "-dc"], stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        assert child.stdout
        yield from _tar_entries(child.stdout, "r|")
        while child.stdout.read(1 << 20):
            pass
    if child.returncode:
        raise EOFError(f"{program} ended with status {child.returncode}")


def _tar_entries(stream: IO[bytes], mode: Any) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, mode=mode) as tar:
        for member in tar:
            kind = "file" if member.isreg() else _TAR_KINDS.get(member.type, "other")
            yield _Entry(member.name, kind, member.mode, member.linkname, functools.partial(tar.extractfile, member))


def _zip_entries(file: IO[bytes]) -> Iterator[_Entry]:
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            mode = member.external_attr >> 16
            kind = "folder" if member.is_dir() else "symlink" if stat.S_ISLNK(mode) else "file"
            target = os.fsdecode(archive.read(member)) if kind == "symlink" else ""
            yield _Entry(member.filename, kind, mode, target, functools.partial(archive.open, member))
