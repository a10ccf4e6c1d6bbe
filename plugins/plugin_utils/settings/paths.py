"""Makes paths on the controller absolute, so that they mean the same wherever a task runs."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from .kinds import Kind


def anchored(name: str, kind: Kind, value: Any, folder: str | None) -> Any:
    """Make the paths in a setting's value absolute. `folder` holds the file that set the value."""
    if name == "wheelhouse":
        # Not searched for: it must not move when a folder of that name appears somewhere.
        return value if shared_location(value) else _inside(folder or ".", value)
    is_path = kind.is_path
    if is_path is None:
        return value
    if isinstance(value, tuple):
        return tuple(_found(item, folder) if is_path(item) else item for item in value)
    return _found(value, folder) if is_path(value) else value


def _found(path: str, folder: str | None) -> str:
    """Look beside the file that names the path, then beside its group_vars or host_vars, then in the current folder."""
    start = Path(folder or ".")
    above = [parent.parent for parent in (start, *start.parents) if parent.name in ("group_vars", "host_vars")]
    candidates = [_inside(str(base), path) for base in (start, *above[:1], ".")]
    return next(filter(os.path.exists, candidates), candidates[0])


def _inside(folder: str, path: str) -> str:
    return os.path.abspath(os.path.join(folder, os.path.expanduser(path)))


class Shared(NamedTuple):
    host: str
    folder: str


def shared_location(setting: str) -> Shared | None:
    match = re.fullmatch(r"([^/:~.][^/:]*):(.+)", setting)
    return Shared(match[1], match[2]) if match else None
