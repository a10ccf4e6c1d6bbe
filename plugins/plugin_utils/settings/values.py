"""Converts a value as people type it into the value that a setting holds.

A parser's error completes the sentence "tf_name is VALUE, ...".
"""

import re
import shlex
import unicodedata
from collections.abc import Mapping
from typing import Any

import yaml
from packaging.requirements import InvalidRequirement, Requirement

from ...module_utils.build.hours import open_minutes
from ...module_utils.errors import FleetError
from ..versions import number_of

_TRUTH = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(("false", "no", "off", "n", "0"), False)
_MEGABYTES_IN = {"": 1, "m": 1, "g": 1024, "t": 1024**2}
_CURLY_QUOTED = re.compile("[\u2018\u201c\u201e].*[\u2019\u201c\u201d]")  # a word processor's quotes
_JOINERS = "\u200c\u200d"  # invisible too, but part of how some scripts are written
_VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_REPOSITORY = r"@?[A-Za-z][A-Za-z0-9_.-]*"


def refusal(reason: str, remedy: str) -> FleetError:
    return FleetError("bad-setting", reason, remedy)


def text(value: Any) -> str:
    if isinstance(value, bool):
        raise refusal("but it takes text", "Put the value in quotes: yes, no, on and off are read as true and false.")
    if not isinstance(value, str | int | float):
        raise refusal("but it takes one piece of text", "Give one value, in quotes if it has a comma or a colon.")
    typed = _spaced(str(value)).strip()
    return _printable(typed[1:-1] if _CURLY_QUOTED.fullmatch(typed) else typed)


def boolean(value: Any) -> bool:
    truth = _TRUTH.get(str(value).strip().lower())
    if truth is None:
        raise refusal("which is neither true nor false", "Write true or false; yes and no work too.")
    return truth


def integer(value: Any) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,15}(\.0)?", _digits(value)):
        raise refusal("which is not a whole number of 0 or more", "Write it in digits, such as 4.")
    return int(float(_digits(value)))


def count(value: Any) -> int:
    if integer(value) < 1:
        raise refusal("which is less than 1", "Give 1 or more.")
    return integer(value)


def megabytes(value: Any) -> int:
    match = re.fullmatch(r"([0-9]{1,15})(\.[0-9]+)?\s*(?:([mgt])(?:i?b)?)?", _digits(value).lower())
    # Without a unit, 1.5 is hardly megabytes and 8.000 may be eight thousand.
    if not match or (match[2] and not match[3]):
        raise refusal("which is not a size", "Write whole megabytes, such as 8000, or add a unit: 512M, 1.5G, 8 GB.")
    return round(float(match[1] + (match[2] or "")) * _MEGABYTES_IN[match[3] or ""])


def hours(value: Any) -> str:
    open_minutes(text(value))
    return text(value)


def version(value: Any) -> str:
    """Accept a version, a ref or an interpreter, as long as a command cannot take it for an option."""
    typed = text(value)
    if typed.startswith("-"):
        raise refusal("which a command would take for an option", "Remove the leading dash.")
    return typed


def release_number(value: Any) -> str:
    match = re.fullmatch(r"[vV]?([0-9]+(\.[0-9]+)*(-?(rc|pre)[0-9.]+|-[0-9]+)?)", text(value))
    if not match:
        raise refusal("which is not a version", 'Write numbers and dots, in quotes, such as "10.1".')
    return match[1]


def toggle_or_version(value: Any) -> str | None:
    word = str(value).strip().lower()
    if word == "auto" or word in _TRUTH:
        return "auto" if _TRUTH.get(word, True) else None
    try:
        return release_number(value)
    except FleetError:
        raise refusal("which is not true, false or a version", 'Write true, false or a version: "10.1".') from None


def items(value: Any) -> tuple[str, ...]:
    value = unfolded(value)
    if isinstance(value, str):
        value = re.split(r"[,\n]", value)
    found = (text(item) for item in (value if isinstance(value, list | tuple) else [value]) if item is not None)
    return tuple(dict.fromkeys(item for item in found if item))


def versions(value: Any) -> tuple[str, ...]:
    found: list[str] = []
    for item in items(value):
        found += [item] if "/" in item else item.replace(";", " ").split()
    return tuple(dict.fromkeys(map(version, found)))


def words(value: Any) -> tuple[str, ...]:
    value = unfolded(value)
    if isinstance(value, str):
        try:
            return tuple(map(_printable, shlex.split(_spaced(value))))
        except ValueError:
            raise refusal("which has an open quote or ends in a backslash", "Close it, or write a list.") from None
    return tuple(text(item) for item in (value if isinstance(value, list | tuple) else [value]) if item is not None)


def mapping(value: Any) -> dict[str, str]:
    pairs = _pairs(value, _VARIABLE)
    if pairs is None:
        raise refusal(
            "which is not a mapping of environment variables",
            "Write NAME: value on a line each, or NAME=value pairs; a name has only letters, digits and _.",
        )
    return {name: _variable_value(item) for name, item in pairs.items()}


def folders(value: Any) -> dict[str, str]:
    pairs = _pairs(value, _REPOSITORY)
    if pairs is None or not all(item and isinstance(item, str) for item in pairs.values()):
        raise refusal(
            "which is not a mapping of repositories to folders",
            "Write the repository's name and its folder on a line each, such as eigen_archive: /srv/eigen.",
        )
    return dict(sorted((name.lstrip("@"), text(item).rstrip("/") or "/") for name, item in pairs.items()))


def _pairs(value: Any, name: str) -> dict[str, Any] | None:
    value = unfolded(value)
    if isinstance(value, str):
        value = [pair.rstrip(",") for word in words(value) for pair in re.split(f",(?={name}=)", word)]
    if isinstance(value, list | tuple) and all(isinstance(pair, str) and "=" in pair for pair in value):
        value = dict(pair.split("=", 1) for pair in value)
    if not isinstance(value, Mapping) or not all(re.fullmatch(name, str(key)) for key in value):
        return None
    return {str(key): value[key] for key in sorted(value, key=str)}


def unfolded(value: Any) -> Any:
    """Parse `[a, b]` and `{a: b}`, which INI and `-e` hand over as text."""
    if isinstance(value, str) and value.strip()[:1] + value.strip()[-1:] in ("[]", "{}"):
        try:
            return yaml.load(value, Loader=yaml.BaseLoader)  # keeps every scalar as it was typed
        except yaml.YAMLError:
            raise refusal("which is not a well-formed list or mapping", "Check its brackets and quotes.") from None
    return value


def _digits(value: Any) -> str:
    return re.sub(r"(?<=[0-9])_(?=[0-9])", "", str(value).strip())


def _variable_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(int(value))  # configure reads 1 and 0
    return "" if value is None else text(value)


def _spaced(typed: str) -> str:
    return re.sub("[\xa0\u2000-\u200a\u202f]", " ", typed)


def _printable(typed: str) -> str:
    for character in "" if typed.isprintable() else typed:
        if unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in _JOINERS:
            raise refusal(f"which holds the control character U+{ord(character):04X}", "Type the value again.")
    return typed


def ref(value: Any) -> str:
    typed = version(value)
    if re.search(r"[\s~^:?*\[\\]|\.\.|@\{", typed):  # git-check-ref-format
        raise refusal(
            "which git does not allow as a release, tag, branch or commit",
            "Write one ref, such as 2.8.0, v1.15.0-rc3 or r1.12, without spaces, `..` or any of ~^:?*[\\.",
        )
    # TensorFlow's tags have neither capitals nor underscores. A branch keeps its spelling.
    return typed.lower().replace("_", "-") if number_of(typed) else typed


def source(value: Any) -> str:
    typed = version(value)
    return "debian" if typed.lower() == "debian" else typed


def checksum(value: Any) -> str:
    typed = text(value).lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", typed):
        raise refusal("which is not a SHA-256", "Give the 64 hexadecimal digits that sha256sum prints.")
    return typed


def flags(value: Any) -> tuple[str, ...]:
    """In text, commas may part flags too, but not those inside one such as -Wl,-z,relro."""
    found = words(value)
    if not isinstance(unfolded(value), str):
        return found
    return tuple(flag for word in found for flag in _flags_in(word.rstrip(",")) if flag)


def _flags_in(word: str) -> list[str]:
    for comma in re.finditer(r",(?=--[a-z])" if word.startswith("--") else r",(?=--?[A-Za-z])", word):
        first = word[: comma.start()]
        if not re.search(r"(^|=)-W[alp](,|$)|@", first):  # these hand their commas on to another tool
            return [first, *_flags_in(word[comma.end() :])]
    return [word]


def requirements(value: Any) -> tuple[str, ...]:
    value = unfolded(value)
    if isinstance(value, str):
        # A new requirement starts with a letter, after a comma, or after a space unless there are markers.
        value = re.split(r"[,\n]\s*(?=[A-Za-z])" if ";" in value else r"[,\s]+(?=[A-Za-z])", value.strip())
        value = [item[1:-1] if item[0] == item[-1] == "'" else item.rstrip(",") for item in value if item]
    found = words(value)
    for item in found:
        try:
            Requirement(item)
        except InvalidRequirement:
            raise refusal(f"where {item!r} is not a pip requirement", "Write it like numpy<1.24.") from None
    return found
