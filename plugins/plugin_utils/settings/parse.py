"""From `tf_*` variables to Settings, by the declarations."""

import copy
import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.redaction import public, redacted
from ..problems import Problem
from .kinds import TOGGLE, VERSIONS, Declaration, Kind
from .model import DECLARATIONS, ENVIRONMENTS, IGNORE, NAMES, Settings
from .numbers import Respelled, leaves, refuse_ambiguous
from .parsers import refusal
from .paths import anchored

DECLARED = {f"tf_{name}": about for name, about in DECLARATIONS.items()}


@dataclass(frozen=True)
class Reading:
    """One variable, parsed. Its value counts only if it is `good`."""

    value: Any = None
    problems: tuple[Problem, ...] = ()

    @property
    def good(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)


def is_setting(name: object) -> bool:
    """Also tf-cuda and tf_CUDA, to report them. TF_NEED_CUDA is TensorFlow's own, and TF_CUDA is not."""
    if not isinstance(name, str) or name[:3].lower() not in ("tf_", "tf-"):
        return False
    return name.startswith("tf") or name.lower() in DECLARED


def ours(names: Iterable[str], ignored: Sequence[str]) -> Iterator[str]:
    """Less those in tf_ignore. A pattern spares the settings, so that `tf_*` can be given."""
    for name in filter(is_setting, names):
        if name not in ignored and (name in NAMES or not any(fnmatchcase(name, pattern) for pattern in ignored)):
            yield name


def parse_settings(values: Mapping[str, Any]) -> Settings:
    """The settings among `values`, without those of `tf_environments`. One error names all that are bad."""
    names = ours(values, read(IGNORE, values.get(IGNORE)).value or ())
    readings = {name: read(name, values[name]) for name in names if name != ENVIRONMENTS}
    errors = [problem for reading in readings.values() for problem in reading.problems if problem.severity == "error"]
    if errors:
        remedies = dict.fromkeys(error.remedy for error in errors)
        raise FleetError("bad-setting", " ".join(error.message for error in errors), " ".join(remedies))
    return settings_from(readings)


def settings_from(readings: Mapping[str, Reading]) -> Settings:
    return Settings(**{name.removeprefix("tf_"): reading.value for name, reading in readings.items() if reading.good})


def read(name: str, value: Any, folder: str | None = None) -> Reading:
    """`folder` is where relative paths start."""
    declaration = DECLARED.get(name)
    if declaration is None:
        nearest = _nearest(name.lower().replace("-", "_").removeprefix("tf_"), [*DECLARED, ENVIRONMENTS], "tf_")
        advice = f"Did you mean {nearest}?" if nearest else "docs/settings.md lists the settings."
        return refused(f"{name} is not a setting.", f"{advice} If it is a variable of your own, list it in tf_ignore.")
    try:
        return Reading(_parsed(name.removeprefix("tf_"), declaration, value, folder), _misreadings(name, value))
    except FleetError as error:
        return refused(f"{name} is {shown(name, value)}, {error.message}.", error.remedy)


def refused(message: str, remedy: str) -> Reading:
    return Reading(problems=(Problem("error", "bad-setting", message, remedy),))


def shown(name: str, value: Any) -> str:
    if name in DECLARED and DECLARED[name].secret:
        return "a secret value"
    whole = redacted(repr(public(value) if isinstance(value, Mapping) else value))
    return whole if len(whole) <= 120 else f"{whole[:117]}..."


def _parsed(name: str, declaration: Declaration, value: Any, folder: str | None) -> Any:
    default, kind, choices = copy.copy(declaration.default), declaration.kind, declaration.choices
    if _means_default(value, default, kind) and "none" not in choices:
        return default
    refuse_ambiguous(kind, value)
    if value is None:  # INI's None, or YAML's empty value
        raise refusal("which may mean none or the default", f"Write one of: {', '.join(choices)}.")
    parsed = kind.parse(value)
    if parsed == () and default:
        raise refusal("which names nothing", "Give at least one value, or remove the setting.")
    if choices and isinstance(parsed, tuple):
        parsed = tuple(_chosen(item, choices) for item in parsed)
    elif choices:
        parsed = _chosen(parsed, choices)
    return anchored(name, kind, parsed, folder)


def _means_default(value: Any, default: Any, kind: Kind) -> bool:
    word = value.strip().lower() if isinstance(value, str) else None
    if word == "auto":  # for a toggle it means yes, so that asking for CUDA never gives a CPU wheel
        return kind is not TOGGLE and (default in (None, (), "auto") or kind is VERSIONS)
    return value is None or word == "" or (word in ("none", "null") and default in (None, (), {}))


def _chosen(typed: str, choices: tuple[str, ...]) -> str:
    for choice in choices:
        if re.sub(r"[-_\s]", "", choice).lower() == re.sub(r"[-_\s]", "", typed).lower():
            return choice
    nearest = _nearest(typed.lower(), choices)
    remedy = f"Did you mean {nearest}?" if nearest else "Choose one of them."
    raise refusal(f"which is not among {', '.join(choices)}", remedy)


def _nearest(typed: str, known: Iterable[str], prefix: str = "") -> str | None:
    """A prefix that all share is left out, as it would make every name look near."""
    names = [name.removeprefix(prefix) for name in known]
    starts = [name for name in names if typed.startswith(f"{name}_")]  # tf_cuda for tf_cuda_version
    matches = difflib.get_close_matches(typed, names, cutoff=0.8) or starts[-1:]
    matches = matches or difflib.get_close_matches(typed, names, cutoff=0.5)
    return prefix + matches[0] if matches else None


def _misreadings(name: str, value: Any) -> tuple[Problem, ...]:
    if DECLARED[name].secret:
        return ()
    return tuple(
        Problem(
            "warning",
            "bad-setting",
            f"{name} has {typed} without quotes, which YAML and INI read as the number {typed.misread}. "
            f"tffleet uses {typed}, as typed.",
            f'Put it in quotes: "{typed}", or "\'{typed}\'" on a host\'s line in INI.',
        )
        for typed in leaves(value)
        if isinstance(typed, Respelled)
    )
