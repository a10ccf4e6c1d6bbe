"""Turns `tf_*` variables into Settings by their declarations, including each environment's in `tf_environments`."""

import copy
import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from fnmatch import fnmatchcase
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.redaction import public, redacted
from ..problems import Problem
from .declarations import BuilderSettings
from .kinds import TOGGLE, VERSIONS, Declaration, Kind
from .model import DECLARATIONS, ENVIRONMENTS, IGNORE, NAMES, Settings
from .paths import anchored
from .values import items, refusal, unfolded


class Respelled(str):
    """This is the text that was typed where Ansible read a number: 2.20 as 2.2, or the commit 0123456 as 42798."""

    misread: int | float


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from leaves(item)
    else:
        yield value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def refuse_ambiguous(kind: Kind, value: Any) -> None:
    """Refuse a number that could have been typed in two ways, when its source cannot tell which."""
    for number in filter(is_number, leaves(value)):
        if number in kind.ambiguous:
            raise refusal(
                f"which is ambiguous: without quotes, YAML and INI read both {number} and {number}0 as {number}",
                f'Put the version in quotes: "{number}0" or "{number}".',
            )
        if kind.takes_commits and not 0 <= number < 100:
            raise refusal(
                "which YAML or INI read as a number, so a commit may have lost digits", "Put the commit in quotes."
            )


DECLARED = {f"tf_{name}": about for name, about in DECLARATIONS.items()}


@dataclass(frozen=True)
class Reading:
    """A reading is one parsed variable. Its value counts only if it is `good`."""

    value: Any = None
    problems: tuple[Problem, ...] = ()

    @property
    def good(self) -> bool:
        return all(problem.severity != "error" for problem in self.problems)


def is_setting(name: object) -> bool:
    """Tell whether a name is meant as a setting, as tf-cuda and TF_CUDA are. TF_NEED_CUDA is TensorFlow's own."""
    if not isinstance(name, str) or name[:3].lower() not in ("tf_", "tf-"):
        return False
    return name.startswith("tf") or name.lower() in DECLARED


def ours(names: Iterable[str], ignored: Sequence[str]) -> Iterator[str]:
    """Yield the names meant as settings that tf_ignore does not list. A pattern there spares the real settings."""
    for name in filter(is_setting, names):
        if name not in ignored and (name in NAMES or not any(fnmatchcase(name, pattern) for pattern in ignored)):
            yield name


def parse_settings(values: Mapping[str, Any]) -> Settings:
    """Parse the settings among `values`, apart from `tf_environments`. One error names all that are bad."""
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
    """Parse one variable. Relative paths start at `folder`."""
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
    """Return the known name that is most like `typed`. A common `prefix` would make all alike, so it is left out."""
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


OF_THE_HOST = frozenset(
    {f"tf_{item.name}" for item in fields(BuilderSettings)}
    | {name for name, about in DECLARED.items() if about.of_the_host}
    | {ENVIRONMENTS}
)
_FORM = "Write a mapping such as {cpu: {}, gpu: {tf_cuda: true}}, or a list of mappings that each have a name."


def read_environments(value: Any, folder: str | None) -> Reading:
    """Parse `tf_environments`. The value holds each environment's overrides, as Readings by `tf_*` name."""
    try:
        entries = _entries(unfolded(value))
    except FleetError as error:
        return refused(f"{ENVIRONMENTS} has a value {error.message}.", error.remedy)
    environments: dict[str, dict[str, Reading]] = {}
    problems: list[Problem] = []
    for name, overrides in entries:
        problems += _name_problems(name, environments)
        readings = environments[str(name)] = dict(_override(key, item, folder) for key, item in overrides.items())
        problems += [
            replace(
                problem, message=f"In environment {name!r} of {ENVIRONMENTS}, {problem.message}", environment=str(name)
            )
            for reading in readings.values()
            for problem in reading.problems
        ]
    return Reading(environments, tuple(problems))


def _entries(value: Any) -> list[tuple[Any, Mapping[Any, Any]]]:
    if value is None or isinstance(value, str):
        value = items(value)
    if isinstance(value, Mapping):
        entries = [(name, {} if overrides in (None, "") else overrides) for name, overrides in value.items()]
    elif isinstance(value, list | tuple):
        entries = [_listed(item) for item in value]
    else:
        raise refusal("which is neither a mapping nor a list", _FORM)
    for name, overrides in entries:
        if not isinstance(overrides, Mapping):
            raise refusal(f"in which {name!r} is not a mapping of settings", _FORM)
    return entries


def _listed(item: Any) -> tuple[Any, Any]:
    if isinstance(item, str):
        return item, {}
    if not isinstance(item, Mapping) or "name" not in item:
        raise refusal("in which an entry has no name", _FORM)
    return item["name"], {key: value for key, value in item.items() if key != "name"}


def _name_problems(name: Any, earlier: Mapping[str, object]) -> tuple[Problem, ...]:
    if not isinstance(name, str):
        return refused(f"{ENVIRONMENTS} has the name {name!r}, which was not read as text.", "Quote it.").problems
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        return refused(
            f"{ENVIRONMENTS} has the name {name!r}, which is not safe as a folder's name.",
            "Use up to 64 letters, digits, dots, dashes and underscores, and start with a letter or digit.",
        ).problems
    if name in earlier:
        return refused(f"{ENVIRONMENTS} has the name {name!r} twice.", "Give each its own name.").problems
    return ()


def _override(key: Any, value: Any, folder: str | None) -> tuple[str, Reading]:
    name = f"tf_{key}" if f"tf_{key}" in DECLARED else str(key)
    if name in OF_THE_HOST:
        return name, refused(f"{name} is set, but it belongs to the whole host.", "Set it on the host or its group.")
    return name, read(name, value, folder)
