"""Makes a new wheel's files from an earlier generation's and a difference. It runs in the environment's own Python.

Its arguments are the folder that holds pyzstd, the difference, and a JSON object that maps each name of a part to the
folder of its old files and that of its new ones. `plugin_utils/rollout/difference.py` describes a difference.
"""

import hashlib
import importlib
import json
import os
import subprocess
import sys
import zipfile
from typing import IO, Any, Dict, List

INDEX = "index.json"
_BATCH = 500


def apply(difference: zipfile.ZipFile, files: List[Dict[str, Any]], old: str, new: str) -> None:
    """Write the files under `new`, and raise unless each has its SHA-256."""
    same = [file["path"] for file in files if file["pieces"] is None]
    for start in range(0, len(same), _BATCH):
        # The generations share no file. Where the file system can, they share blocks until one is written.
        command = ["cp", "--reflink=auto", "--parents", "-L", "-t", new, "--", *same[start : start + _BATCH]]
        subprocess.run(command, cwd=old, check=True)
    for file in files:
        path = os.path.join(new, file["path"])
        if file["pieces"] is not None:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as written:
                for piece in file["pieces"]:
                    written.write(_piece(difference, os.path.join(old, file["path"]), *piece))
        os.chmod(path, 0o755 if file["executable"] else 0o644)
        with open(path, "rb") as read:
            if _sha256(read) != file["sha256"]:
                raise ValueError(f"{path} has another SHA-256 than its wheel states.")


def _piece(difference: zipfile.ZipFile, old: str, member: str, start: int, length: int) -> bytes:
    pyzstd, prefix = importlib.import_module("pyzstd"), None
    if length:
        with open(old, "rb") as file:
            file.seek(start)
            prefix = pyzstd.ZstdDict(file.read(length), is_raw=True).as_prefix
    data: bytes = pyzstd.decompress(difference.read(member), prefix)
    return data


def _sha256(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    for block in iter(lambda: file.read(1 << 20), b""):
        digest.update(block)
    return digest.hexdigest()


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    with zipfile.ZipFile(sys.argv[2]) as archive:
        index = json.loads(archive.read(INDEX).decode())
        for part, (old_folder, new_folder) in json.loads(sys.argv[3]).items():
            apply(archive, index[part], old_folder, new_folder)
