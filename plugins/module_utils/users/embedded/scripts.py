"""Writes the launchers in a `bin` folder. A launcher names no generation, so the pointer alone switches them."""

import os
import shlex
from typing import Callable, Dict, Optional, Set

_HEADING = "#!/bin/sh\n# Written by tffleet.\nexec "
_START = "import sys; sys.path[:] = filter(None, sys.path); "


def launcher(python: str, argument: str, program: str = "import _tffleet; _tffleet.run_script()") -> str:
    command = " ".join(shlex.quote(word) for word in (python, "-c", _START + program, argument))
    return f'{_HEADING}{command} "$@"\n'


def launcher_changes(folder: str, names: Set[str], text_of: Callable[[str], str]) -> Dict[str, Optional[str]]:
    """Return, by path, the text to write or None to remove, so that just these names have launchers.

    Users' own programs stay as they are. A launcher that was cut short or is out of date is written again.
    """
    changes: Dict[str, Optional[str]] = {}
    for name in sorted(names | files_in(folder)):
        path, text = os.path.join(folder, name), os.fsencode(text_of(name))
        found = _start_of(path, len(text) + 4096) if os.path.lexists(path) else b""
        if found is None or not (text.startswith(found) or _is_outdated(found, text)):
            continue
        if name not in names:
            if found.startswith(_HEADING.encode()):
                changes[path] = None
        elif not (found == text and os.access(path, os.X_OK)):
            changes[path] = text_of(name)
    return changes


def _is_outdated(found: bytes, text: bytes) -> bool:
    """Tell whether it is a launcher for the same Python or for one that is gone. Several Pythons may share a folder."""
    if not found.startswith(_HEADING.encode()):
        return False
    try:
        theirs, ours = (shlex.split(os.fsdecode(each[len(_HEADING) :]))[0] for each in (found, text))
    except (ValueError, IndexError):
        return False
    return theirs == ours or not os.path.exists(theirs)


def files_in(folder: str) -> Set[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return {name for name in names if os.path.isfile(os.path.join(folder, name))}


def _start_of(path: str, size: int) -> Optional[bytes]:
    try:
        with open(path, "rb") as file:
            return file.read(size)
    except OSError:
        return None
