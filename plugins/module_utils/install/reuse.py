"""On an upgrade, links the files that an earlier install has too, and unpacks only the others.

A file is linked only if its content, read now, is that of the wheel's member. Python sources are always unpacked:
people edit them in place, and that must not reach the build which a rollback returns to.
"""

import base64
import contextlib
import csv
import hashlib
import os
import re
import shutil
import stat
import zipfile
import zlib
from typing import Dict, Optional

from ..errors import FleetError
from ..storage import remove_files

_WORTH_IT = 8 << 20  # bytes in common, below which uv unpacks the whole wheel faster
# The module's locale may have only ASCII.
_INTO_SITE = re.compile(r"(?:[^/]+\.data/(?:pure|plat)lib/|(?![^/]+\.(?:data|dist-info)/))([ -~]+)")
_RECORD = re.compile(r"[^/]+\.dist-info/RECORD")
_BLOCK = 1 << 20
_START = 4096


def hollow_out(wheel: str, earlier: str, folder: str) -> Optional[str]:
    """A wheel in `folder` for the installer, less what `fill_in` brings. None if the site `earlier` has too little."""
    with contextlib.suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(wheel) as archive:
        members = _plain_members(archive)
        common = (member.file_size for path, member in members.items() if _may_serve(f"{earlier}/{path}", member))
        if sum(common) < _WORTH_IT or sum(bool(_RECORD.fullmatch(name)) for name in archive.namelist()) != 1:
            return None
        left_out, hollow = {member.filename for member in members.values()}, f"{folder}/{os.path.basename(wheel)}"
        with zipfile.ZipFile(hollow, "w") as rest:
            for member in (member for member in archive.infolist() if member.filename not in left_out):
                if not member.is_dir():
                    copy = zipfile.ZipInfo(member.filename)
                    copy.external_attr = member.external_attr
                    rest.writestr(copy, archive.read(member))
        return hollow
    return None  # the installer says what is wrong with it


def fill_in(wheel: str, earlier: str, site: str) -> None:
    """Complete the install of a hollow wheel."""
    try:
        with zipfile.ZipFile(wheel) as archive:
            (record,) = filter(_RECORD.fullmatch, archive.namelist())
            rows = csv.reader(archive.read(record).decode("utf-8", "replace").splitlines())
            hashes, members = {row[0]: row[1] for row in rows if len(row) > 1}, _plain_members(archive)
            for parent in sorted({os.path.dirname(path) for path in members}):
                os.makedirs(os.path.join(site, parent), exist_ok=True)
            for path, member in members.items():
                remove_files(f"{site}/{path}")  # another wheel's, which may be linked
                there, recorded = f"{earlier}/{path}", hashes.get(member.filename)
                if not (_is_same(there, archive, member, recorded) and _link(there, f"{site}/{path}")):
                    _extract(archive, member, f"{site}/{path}")
    except (zipfile.BadZipFile, zlib.error) as error:
        message = f"{os.path.basename(wheel)} is not a whole wheel ({error})."
        raise FleetError("wheel-damaged", message, "Get or build the wheel again.") from error
    with open(os.path.join(site, record), "a", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows((path, "", "") for path in members)


def _plain_members(archive: zipfile.ZipFile) -> Dict[str, zipfile.ZipInfo]:
    """Those that an installer only copies, by their paths in site-packages. One with an odd name is left to it."""
    found = ((_INTO_SITE.fullmatch(member.filename), member) for member in archive.infolist())
    return {match[1]: member for match, member in found if match and {"", ".", ".."}.isdisjoint(match[1].split("/"))}


def _mode_of(member: zipfile.ZipInfo) -> int:
    return 0o755 if member.external_attr >> 16 & 0o111 else 0o644


def _may_serve(path: str, member: zipfile.ZipInfo) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    same_mode = status.st_mode & ~stat.S_IWGRP == stat.S_IFREG | _mode_of(member)
    return same_mode and status.st_size == member.file_size and not path.endswith((".py", ".pyc"))


def _is_same(path: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo, recorded: Optional[str]) -> bool:
    """RECORD may be out of date in a wheel that was patched, so the archive's own checksum must agree too."""
    if not _may_serve(path, member):
        return False
    digest, checksum = hashlib.sha256(), 0
    try:
        with open(path, "rb", buffering=0) as file:
            if member.file_size > _BLOCK:  # a rebuilt library may keep its size, but its build id is at its start
                with archive.open(member) as source:
                    if source.read(_START) != os.pread(file.fileno(), _START, 0):
                        return False
            for block in iter(lambda: file.read(min(_BLOCK, member.file_size + 1)), b""):
                digest.update(block)
                checksum = zlib.crc32(block, checksum)
    except OSError:
        return False
    return (f"sha256={base64.urlsafe_b64encode(digest.digest()).decode()[:-1]}", checksum) == (recorded, member.CRC)


def _link(source: str, destination: str) -> bool:
    try:
        os.link(source, destination)
    except OSError:  # another admin's file, or a file system without links
        return False
    return True


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, destination: str) -> None:
    descriptor = os.open(destination, os.O_WRONLY | os.O_CREAT | os.O_EXCL, _mode_of(member) | stat.S_IWGRP)
    with open(descriptor, "wb") as file, archive.open(member) as source:
        shutil.copyfileobj(source, file, _BLOCK)
