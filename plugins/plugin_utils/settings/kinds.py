"""Defines the kinds of setting, and the two functions that declare one."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import values

_REMOTE = re.compile(r"[^/]+:")  # a URL, or git's user@host:path


@dataclass(frozen=True)
class Kind:
    name: str  # as the manual calls it
    parse: Callable[[Any], Any]
    is_path: Callable[[str], bool] | None = None  # which of its values are paths on the controller
    ambiguous: tuple[float, ...] = ()  # numbers that two real versions are read as: 2.2 and 2.20
    takes_commits: bool = False


def release(*ambiguous: float) -> Kind:
    return Kind("version", values.release_number, ambiguous=ambiguous)


def ref(*ambiguous: float) -> Kind:
    return Kind("version", values.ref, ambiguous=ambiguous, takes_commits=True)


BOOLEAN = Kind("boolean", values.boolean)
INTEGER = Kind("integer", values.integer)
COUNT = Kind("integer", values.count)
SIZE = Kind("size", values.megabytes)
TEXT = Kind("text", values.text)
HOURS = Kind("text", values.hours)
PROGRAM = Kind("text", values.version)
CHECKSUM = Kind("text", values.checksum)
# An absolute source, or one under ~, is the builder's to find.
SOURCE = Kind("text", values.source, lambda text: text != "debian" and text[0] not in "/~" and not _REMOTE.match(text))
WHEEL = Kind("text", values.version, lambda text: text.endswith(".whl") and "://" not in text)
PATH = Kind("path", values.text, bool)
TOGGLE = Kind("boolean or version", values.toggle_or_version)  # true is held as "auto"
VERSIONS = Kind("versions", values.versions, ambiguous=(3.1,))
LIST = Kind("list", values.items)
PATCHES = Kind(
    "list",
    values.items,
    lambda text: not re.fullmatch(r"[0-9a-fA-F]{7,64}", text) and not _REMOTE.match(text),
    takes_commits=True,
)
WORDS = Kind("words", values.words)
FLAGS = Kind("words", values.flags)
REQUIREMENTS = Kind("words", values.requirements)
MAPPING = Kind("mapping", values.mapping)
ANSWERS = Kind("mapping", values.mapping, ambiguous=(0.1, 0.2, 0.3, 1.1, 2.1, 2.2, 2.3, 3.1, 9.1, 9.2))
FOLDERS = Kind("folders", values.folders)


@dataclass(frozen=True)
class Declaration:
    default: Any  # where it is None, `auto` means the default too
    kind: Kind
    doc: str
    choices: tuple[str, ...] = ()
    secret: bool = False
    of_the_host: bool = False  # a host has one, whatever it installs
    shapes: bool = False
    resolved: bool = False  # the id has what it resolves to, such as a patch's text, and not its value
    answers: tuple[str, ...] = ()  # configure's variables that get its value


def setting(default: Any, kind: Kind, doc: str, **more: Any) -> Any:
    """Declare a field that users set as `tf_` and its name, and that does not change a wheel."""
    metadata = {Declaration: Declaration(default, kind, doc, **more)}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata, hash=False)
    return field(default=default, metadata=metadata)


def shaping(default: Any, kind: Kind, doc: str, answer: str = "", **more: Any) -> Any:
    """Declare a setting that changes the wheel, and so the id. `answer` has the names of configure's variable."""
    return setting(default, kind, doc, shapes=True, answers=tuple(answer.split()), **more)
