"""Packs what a host lacks of a wheel when it has an earlier one installed.

A difference is a zip archive that lives for one run. It holds the wheel without the files that go straight into
site-packages, so that an installer still makes the scripts and the metadata. Its index lists those files, and the
bytecode's archive, each with its SHA-256. A file that has changed is a list of pieces. Each is a zstd frame that refers
to a range of the old file, as with `zstd --patch-from`.
"""

import base64
import csv
import json
import os
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...module_utils.install.apply_difference import INDEX
from ...module_utils.install.unpack import DIFFERENCE_FILE, LARGE
from ...module_utils.records.manifest import BYTECODE_FILE, Manifest, WheelFile, name_for
from ...module_utils.storage import digest_of, has_sha256
from ...module_utils.wheels.result import describe
from ..problems import library
from ..run import FileMap
from ..wheelhouse.store import Wheelhouse

# Code moves within a library from build to build, so a piece refers to a margin on each side of its own place. A host
# holds one piece and its range at a time, and zstd's largest ordinary window, of 128 MB, must span both.
PIECE, MARGIN = 32 << 20, 16 << 20
_WINDOW_LOG = 27
_SHORT_RANGE = 1 << 20  # Below this, zstd's usual tables reach all of it.
_WORKERS = min(os.cpu_count() or 1, 4)
_IN_SITE = re.compile(r"(?:[^/]+\.data/(?:purelib|platlib)/|(?![^/]+\.(?:data|dist-info)/))(.+)")


class _Member(NamedTuple):
    info: zipfile.ZipInfo
    sha256: str

    def has_content_of(self, other: "_Member") -> bool:
        """Compare the archive's own checksum too, since RECORD is stale in a wheel that was edited by hand."""
        return (self.sha256, self.info.CRC) == (other.sha256, other.info.CRC)


class Difference(NamedTuple):
    path: Path
    file: WheelFile
    base: dict[str, Any]  # The host finds the old files by this: the generation's `folder`, and its `bytecode`.
    instead_of: list[str]


class Bytecode(NamedTuple):
    old: Path
    new: Path
    file: WheelFile  # This describes the new one.


def difference_for(
    wheelhouse: Wheelhouse, manifest: Manifest, lacking: list[str], base: dict[str, Any] | None, scratch: Path
) -> Difference | None:
    """Return the difference from a host's generation `base`, if the wheelhouse has its wheel. It is made once a run."""
    wheel, earlier = manifest["wheel"], wheelhouse.manifest(base["id"]) if base else None
    has_zstd = any(file["name"].startswith("pyzstd-") for file in manifest["installers"])
    if not (base and earlier and has_zstd and wheel["name"] in lacking and wheel["size"] >= LARGE):
        return None
    if earlier["wheel"]["sha256"] != base["wheel"]:  # tf_refresh has replaced it.
        return None
    old, new = wheelhouse.folder(earlier["id"]), wheelhouse.folder(manifest["id"])
    there, bytecode = {"folder": base["folder"]}, None
    if BYTECODE_FILE in lacking and "bytecode" in earlier and earlier["bytecode"]["sha256"] in base["cached"]:
        there["bytecode"] = earlier["bytecode"]["sha256"]
        bytecode = Bytecode(old / BYTECODE_FILE, new / BYTECODE_FILE, manifest["bytecode"])
    key = digest_of([base["wheel"], there.get("bytecode"), name_for(manifest)])
    path, old_wheel = scratch / key / DIFFERENCE_FILE, old / earlier["wheel"]["name"]

    def pack() -> WheelFile | None:
        if not has_sha256(str(new / wheel["name"]), wheel["sha256"]):
            return None  # The host will refuse the whole wheel, and say why.
        try:
            path.parent.mkdir(exist_ok=True)
            write_difference(path, old_wheel, new / wheel["name"], bytecode)
        except (OSError, zipfile.BadZipFile, zlib.error):  # The old files are damaged, or this disk is full.
            return None
        return describe(str(path))

    packed: FileMap[WheelFile | None] = FileMap(scratch / "differences")
    file = packed.once(key, pack)
    return Difference(path, file, there, [wheel["name"], *([BYTECODE_FILE] if bytecode else [])]) if file else None


def write_difference(path: Path, old_wheel: Path, new_wheel: Path, bytecode: Bytecode | None) -> None:
    with (
        zipfile.ZipFile(old_wheel) as old,
        zipfile.ZipFile(new_wheel) as new,
        zipfile.ZipFile(path, "w") as difference,
        ThreadPoolExecutor(_WORKERS) as pool,
    ):
        frames, before, after = _Frames(difference, pool), _site_files(old), _site_files(new)
        index: dict[str, list[dict[str, Any]]] = {"site": [], "bytecode": []}
        for name, member in after.items():
            earlier, pieces = before.get(name), None
            if not (earlier and earlier.has_content_of(member)):
                pieces = frames.add(old.open(earlier.info) if earlier else None, new.open(member.info))
            index["site"].append(_entry(name, member.sha256, pieces, bool(member.info.external_attr >> 16 & 0o111)))
        if bytecode:
            pieces = frames.add(bytecode.old.open("rb"), bytecode.new.open("rb"))
            index["bytecode"].append(_entry(BYTECODE_FILE, bytecode.file["sha256"], pieces, False))
        frames.flush(0)
        listed = {member.info.filename for member in after.values()}
        with difference.open(new_wheel.name, "w", force_zip64=True) as rest, zipfile.ZipFile(rest, "w") as wheel:
            for info in new.infolist():
                if info.filename not in listed and not info.is_dir():
                    wheel.writestr(info, new.read(info))
        difference.writestr(INDEX, json.dumps(index), zipfile.ZIP_DEFLATED)


def _entry(path: str, sha256: str, pieces: list[tuple[str, int, int]] | None, executable: bool) -> dict[str, Any]:
    return {"path": path, "sha256": sha256, "pieces": pieces, "executable": executable}


def _site_files(wheel: zipfile.ZipFile) -> dict[str, _Member]:
    """Return the files by their paths in site-packages. What the wheel's RECORD has no hash for is the installer's."""
    records = [name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/RECORD", name)]
    rows = (row for name in records for row in csv.reader(wheel.read(name).decode().splitlines()))
    digests = {row[0]: row[1][7:] for row in rows if len(row) > 1 and re.fullmatch(r"sha256=[\w-]{43}", row[1])}
    files = {}
    for info in wheel.infolist():
        found = _IN_SITE.fullmatch(info.filename)
        if found and info.filename in digests and not {"", ".", ".."} & set(found[1].split("/")):
            files[found[1]] = _Member(info, base64.urlsafe_b64decode(digests[info.filename] + "=").hex())
    return files


class _Frames:
    """Compresses pieces on several cores while the next ones are read, and holds only a few at a time."""

    def __init__(self, difference: zipfile.ZipFile, pool: ThreadPoolExecutor) -> None:
        self._difference, self._pool, self._count = difference, pool, 0
        self._waiting: deque[tuple[str, Future[bytes]]] = deque()

    def add(self, old: IO[bytes] | None, new: IO[bytes]) -> list[tuple[str, int, int]]:
        """Return each piece's name in the archive, with the start and the length of the range that it refers to."""
        pieces = []
        for data, (start, known) in zip(iter(lambda: new.read(PIECE), b""), _ranges(old), strict=False):
            self._count += 1
            self._waiting.append((str(self._count), self._pool.submit(_compress, data, known)))
            pieces.append((str(self._count), start, len(known)))
            self.flush(_WORKERS)
        for file in filter(None, (old, new)):
            file.close()
        return pieces

    def flush(self, keep: int) -> None:
        while len(self._waiting) > keep:
            name, frame = self._waiting.popleft()
            self._difference.writestr(name, frame.result())


def _ranges(old: IO[bytes] | None) -> Iterator[tuple[int, bytes]]:
    """Yield the start and the bytes of the range for each piece in turn. zstd takes no range of under 8 bytes."""
    start, known = 0, old.read(PIECE + MARGIN) if old else b""
    left_behind = PIECE - MARGIN
    while True:
        yield start, known if len(known) >= 8 else b""
        start, known = start + left_behind, known[left_behind:] + (old.read(PIECE) if old else b"")
        left_behind = PIECE


def _compress(data: bytes, known: bytes) -> bytes:
    pyzstd = library("pyzstd")
    far = {pyzstd.CParameter.windowLog: _WINDOW_LOG, pyzstd.CParameter.enableLongDistanceMatching: 1}
    prefix = pyzstd.ZstdDict(known, is_raw=True).as_prefix if known else None
    return bytes(pyzstd.compress(data, far if len(known) > _SHORT_RANGE else None, prefix))
