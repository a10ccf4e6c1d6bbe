"""Reads what a host has. A file that is absent or unreadable is an answer, not an error."""

import glob
import os
import re
from typing import Dict, Iterable, Iterator, List, Optional, Tuple

from .redaction import redacted

SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
# Written last into each folder under tf_home/tools. A folder without it is half made.
FINISHED = "tffleet-tool.json"
_COLOURS = re.compile(r"\x1b\[[;?0-9]*[a-zA-Z]")
_TAIL_LINES, _TAIL_BYTES = 25, 6000


def text_of(path: str, limit: int = -1) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(limit).decode("utf-8", "replace")
    except OSError:
        return ""


def last_lines(path: str) -> str:
    """Return the end of a log in whole lines, since half of a URL could hold a password that is not seen as one."""
    try:
        with open(path, "rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = _COLOURS.sub("", file.read(_TAIL_BYTES).decode("utf-8", "replace")).splitlines()
    except OSError:
        return ""
    return redacted("\n".join(lines[1 if start else 0 :][-_TAIL_LINES:]))


def names_in(folder: str) -> List[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def matching(root: str, *patterns: str) -> List[str]:
    """Return the paths under `root` that fit any pattern. `root` itself is not a pattern."""
    return [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(root), pattern)))]


def is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def is_inside(path: str, folder: str) -> bool:
    return (os.path.realpath(path) + "/").startswith(os.path.realpath(folder).rstrip("/") + "/")


def distinct(paths: Iterable[str]) -> List[str]:
    """Return the paths that exist, and only the first of those that lead to the same file or folder."""
    first: Dict[Tuple[int, int], str] = {}
    for path in paths:
        try:
            status = os.stat(path)
        except OSError:
            continue
        first.setdefault((status.st_dev, status.st_ino), path)
    return list(first.values())


def search_path(home: str) -> List[str]:
    """Return this user's PATH without tf_home, so that provisioning never changes what a name resolves to."""
    folders = [*os.environ.get("PATH", "").split(os.pathsep), *SYSTEM_PATH]
    return [folder for folder in distinct(filter(os.path.isabs, folders)) if not is_inside(folder, home)]


def programs_called(name: str, folders: Iterable[str]) -> Iterator[str]:
    return (path for path in (os.path.join(folder, name) for folder in folders) if is_program(path))


def system_program(name: str) -> Optional[str]:
    return next(programs_called(name, (*SYSTEM_PATH, "/usr/sbin", "/sbin")), None)


def finished_tools(tools: str, kind: str) -> List[str]:
    return [os.path.dirname(path) for path in matching(tools, f"{kind}/*/{FINISHED}")]
