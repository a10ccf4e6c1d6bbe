"""Packs the bytecode of wheels, and lays it into an install. It runs in the target's Python, whose bytecode it is.

A member of the archive is named by the SHA-256 of its source, so it can never be given to another text. The archive's
comment is the magic number of the Python that compiled it. An import corrects the file name inside the code.
"""

import contextlib
import hashlib
import importlib.util
import marshal
import multiprocessing
import os
import re
import struct
import sys
import warnings
import zipfile
import zlib
from typing import Dict, List, Optional, Tuple

NEVER_IMPORTED = "/(tests|include)/"
_MAGIC = importlib.util.MAGIC_NUMBER


def _key(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()


def _compile(item: Tuple[str, bytes]) -> Tuple[str, Optional[bytes]]:
    key, source = item
    try:
        return key, zlib.compress(marshal.dumps(compile(source, key, "exec", dont_inherit=True)), 1)
    except (SyntaxError, ValueError, RecursionError):  # packages ship files for other Pythons
        return key, None


def _read(archive: str) -> Dict[str, bytes]:
    """Return the archive's code by key. An archive that is missing, damaged or another Python's has none."""
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(archive) as packed:
        if packed.comment == _MAGIC:
            return {name: packed.read(name) for name in packed.namelist()}
    return {}


def pack(archive: str, earlier: str, wheels: List[str]) -> None:
    """Compile the wheels' sources into an archive, taking from the archive `earlier` what that already holds."""
    sources: Dict[str, bytes] = {}
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as files:
            names = [name for name in files.namelist() if name.endswith(".py") and not re.search(NEVER_IMPORTED, name)]
            sources.update((_key(source), source) for source in map(files.read, names))
    codes: Dict[str, Optional[bytes]] = {key: code for key, code in _read(earlier).items() if key in sources}
    warnings.simplefilter("ignore")
    with multiprocessing.get_context("fork").Pool(min(len(os.sched_getaffinity(0)), 8)) as pool:
        codes.update(pool.imap_unordered(_compile, [item for item in sources.items() if item[0] not in codes], 16))
    with zipfile.ZipFile(archive, "w") as packed:
        packed.comment = _MAGIC
        for key, code in sorted(codes.items()):
            if code:
                packed.writestr(zipfile.ZipInfo(key), code)


def install(archive: str, folder: str) -> None:
    """Write what an import would: a header with the source's time and size (PEP 552), and the code."""
    codes, start = _read(archive), _MAGIC + bytes(4 if sys.version_info >= (3, 7) else 0)
    if not codes:
        sys.exit(f"{archive} has nothing for this Python.")
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not re.fullmatch(NEVER_IMPORTED, f"/{name}/")]
        for path in (os.path.join(parent, name) for name in names if name.endswith(".py")):
            with open(path, "rb") as file:
                source, modified = file.read(), int(os.fstat(file.fileno()).st_mtime)
            code = codes.get(_key(source))
            if code:
                cache = importlib.util.cache_from_source(path)
                os.makedirs(os.path.dirname(cache), exist_ok=True)
                with open(cache, "wb") as file:
                    file.write(start + struct.pack("<II", modified & 0xFFFFFFFF, len(source)) + zlib.decompress(code))


if __name__ == "__main__":
    if sys.argv[1] == "pack":
        pack(sys.argv[2], sys.argv[3], sys.argv[4:])
    else:
        install(sys.argv[2], sys.argv[3])
