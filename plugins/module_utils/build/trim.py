"""Bounds Bazel caches by removing what was used longest ago, which Bazel then takes as a miss.

The role cache_server installs this file as a script (`trim.py FOLDER MEGABYTES`), so it imports nothing of ours.
"""

import contextlib
import os
import sys
from typing import Iterator, Sequence, Tuple


def trim(folders: Sequence[str], most_mb: int) -> int:
    """Remove the oldest files until the folders fit the bound, and return the bytes freed."""
    entries = sorted(entry for folder in folders for entry in _entries(folder))
    excess = sum(size for _, size, _ in entries) - (most_mb << 20)
    freed = 0
    for _, size, path in entries:
        if freed >= excess:
            break
        # A tf_home that several users share holds files that are not this one's to remove.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            os.unlink(path)
            freed += size
    return freed


def _entries(root: str) -> Iterator[Tuple[float, int, str]]:
    for folder, _, names in os.walk(root):
        for path in (os.path.join(folder, name) for name in names):
            with contextlib.suppress(FileNotFoundError):
                stat = os.lstat(path)
                yield max(stat.st_atime, stat.st_mtime), max(stat.st_blocks * 512, stat.st_size), path


if __name__ == "__main__":
    trim([sys.argv[1]], int(sys.argv[2]))
