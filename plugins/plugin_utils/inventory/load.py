"""Loads each host's settings, with where they came from and what is wrong with them.

For each setting, `choose` finds the assignment that wins, and those of other groups that Ansible overrules only by
name. A Reader then opens its vault, renders its template, restores what was typed, and parses it.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from ansible import constants, errors
from ansible.errors import AnsibleError
from ansible.template import Templar
from ansible.utils.vars import merge_hash

from ...module_utils.errors import FleetError
from ..internals.loader import Position, explanation, position_of
from ..internals.scope import Assignment, Layer, Layers, Scope
from ..problems import Problem
from ..settings.model import DEFAULT_ENVIRONMENT, ENVIRONMENTS, IGNORE, HostSettings, Settings
from ..settings.parse import (
    Reading,
    Respelled,
    is_number,
    is_setting,
    leaves,
    ours,
    read,
    read_environments,
    refused,
    settings_from,
    shown,
)
from .saved import MOST_ITEMS, has_too_many_items
from .spelling import Spellings


class Statement(NamedTuple):
    reading: Reading  # one object for all assignments that say the same
    origin: str
    value: Any  # before it was parsed

    @property
    def problems(self) -> list[Problem]:
        return [replace(item, message=f"{item.message} Set in: {self.origin}.") for item in self.reading.problems]


class Reader:
    def __init__(self, loader: Any, variables_of: Callable[[Any], Mapping[str, Any]]) -> None:
        self._loader = loader
        self._variables_of = variables_of
        self._spellings = Spellings(loader)
        self._entries: dict[Assignment, Statement] = {}
        self._readings: dict[tuple[object, ...], Reading] = {}

    def entry(self, assignment: Assignment, host: Any) -> Statement:
        if assignment in self._entries:
            return self._entries[assignment]
        name = "".join(assignment.key)
        places = self._spellings.places(assignment.key, assignment.value, assignment.sources)
        place = places[0] if len(places) == 1 else None
        file = place.source if place and os.path.isabs(place.source) else None
        line = f":{place.line}" if place and place.line else ""
        origin = f"{assignment.scope}, {file}{line}" if file else assignment.scope
        if has_too_many_items(assignment.value):
            return Statement(refused(f"{name} has more than {MOST_ITEMS:,} items.", "Shorten it."), origin, None)
        templated = _has_template(assignment.value)
        try:
            if templated:  # its numbers were typed elsewhere, under other names
                value = self._as_typed(name, self._rendered(assignment.value, host), [])
            else:
                value = self._as_typed(name, assignment.value, places)
        except errors.AnsibleError as error:
            remedy = "Define the variables that its template uses, or give the password of its vault."
            return Statement(refused(f"{name} cannot be read: {explanation(error)}", remedy), origin, None)
        entry = Statement(self._reading(name, value, file and os.path.dirname(file)), origin, value)
        if not templated:
            self._entries[assignment] = entry
        return entry

    def _rendered(self, value: Any, host: Any) -> Any:
        variables = self._variables_of(host)
        try:
            rendered = Templar(loader=self._loader, variables=variables).template(value)
        except getattr(errors, "AnsibleValueOmittedError", ()):  # since 2.19; before, omit is a marker text
            return None
        return None if rendered == variables.get("omit") else rendered

    def _reading(self, name: str, value: Any, folder: str | None) -> Reading:
        key = (name, repr(value), folder, *(isinstance(leaf, Respelled) for leaf in leaves(value)))
        if key not in self._readings:
            self._readings[key] = (
                read_environments(value, folder) if name == ENVIRONMENTS else read(name, value, folder)
            )
        return self._readings[key]

    def _as_typed(self, name: str, value: Any, places: list[Position]) -> Any:
        """Convert a value to plain Python, with each number that its source shows as the text that was typed."""
        if isinstance(value, Mapping):
            return {self._as_typed(name, key, places): self._as_typed(name, value[key], places) for key in value}
        if isinstance(value, list | tuple):
            return [self._as_typed(name, item, places) for item in value]
        if value is None or isinstance(value, bool):
            return value
        if not is_number(value):
            return "".join(str(value))  # str() opens a vault, and join drops Ansible's subclass
        number = float(value) if isinstance(value, float) else int(value)
        own = position_of(value) if places else None
        typed = self._spellings.typed(name, number, [own] if own else places)
        if typed is None or typed == str(number):
            return typed or number
        respelled = Respelled(typed)
        respelled.misread = number
        return respelled


def _has_template(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(map(_has_template, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_has_template, value))
    return isinstance(value, str) and ("{{" in value or "{%" in value)


class Contest(NamedTuple):
    winner: Assignment
    rivals: tuple[Assignment, ...] = ()  # a conflict, if their values differ from the winner's


def choose(layers: Iterable[Layer]) -> dict[str, Contest]:
    choices: dict[str, Contest] = {}
    for layer in layers:
        for assignment in layer:
            choices[assignment.key] = overrule(choices.get(assignment.key), assignment)
        for name in {assignment.key for assignment in layer if assignment.group}:
            winner = choices[name].winner
            choices[name] = Contest(winner, _rivals(winner, [item for item in layer if item.key == name]))
    return choices


def overrule(earlier: Contest | None, later: Assignment) -> Contest:
    values = (earlier and earlier.winner.value, later.value)
    if constants.DEFAULT_HASH_BEHAVIOUR == "merge" and all(isinstance(value, dict) for value in values):
        return Contest(Assignment(later.key, merge_hash(*values), later.scope, later.sources))
    return Contest(later)


def _rivals(winner: Assignment, peers: Layer) -> tuple[Assignment, ...]:
    if winner.group is None:
        return ()
    overridden = {ancestor for peer in peers for ancestor in peer.group.get_ancestors()}
    return tuple(
        peer
        for peer in peers
        if peer is not winner and peer.group not in overridden and peer.group.priority >= winner.group.priority
    )


def conflict(name: str, winner: Statement, rival: Statement) -> Problem | None:
    if not (winner.reading.good and rival.reading.good) or winner.reading.value == rival.reading.value:
        return None
    # Environments may hold anything, secrets too.
    first, second = (
        ("one value", "another") if name == ENVIRONMENTS else (shown(name, e.value) for e in (rival, winner))
    )
    return Problem(
        "error",
        "bad-setting",
        f"Two of this host's groups disagree on {name}: {first} ({rival.origin}) and {second} ({winner.origin}).",
        f"Set {name} on the host, make one group a child of the other, or give one of two groups at the same depth "
        "a higher ansible_group_priority.",
    )


_Parsed = tuple[Settings, dict[str, Settings]]


def load_settings(hosts: Sequence[Any], scope: Scope) -> dict[str, HostSettings]:
    """Return the settings of Ansible's Host objects, by name. Like hosts share their Settings objects."""
    variables_of = _variables_of(hosts, scope)
    reader = Reader(scope.loader, variables_of)
    by_groups: dict[frozenset[str], dict[str, Contest]] = {}
    parsed: dict[frozenset[int], _Parsed] = {}
    loaded = {}
    try:
        layers = Layers(scope, is_setting)
        for host in hosts:
            groups = frozenset(group.name for group in host.get_groups())
            if groups not in by_groups:
                by_groups[groups] = choose(layers.of_groups(host.get_groups()))
            choices = dict(by_groups[groups])
            for assignment in layers.above_groups(host):
                choices[assignment.key] = overrule(choices.get(assignment.key), assignment)
            if layers.vary_by_host:
                choices |= _from_templated_files(variables_of(host), choices)
            loaded["".join(host.name)] = _host_settings(host, choices, reader, parsed)
    except AnsibleError as error:
        raise FleetError(
            "bad-setting",
            f"A file of variables cannot be read: {explanation(error)}",
            "Correct the file, or give the password of its vault.",
        ) from error
    return loaded


def _from_templated_files(variables: Mapping[str, Any], choices: Mapping[str, Contest]) -> dict[str, Contest]:
    return {
        name: Contest(Assignment(name, variables[name], "vars_files"))
        for name in filter(is_setting, variables)
        if name not in choices or choices[name].winner.value != variables[name]
    }


def _host_settings(
    host: Any, choices: Mapping[str, Contest], reader: Reader, parsed: dict[frozenset[int], _Parsed]
) -> HostSettings:
    readings, origins, problems = {}, {}, list(_stray_line(host.name))
    ignored = reader.entry(choices[IGNORE].winner, host).reading.value if IGNORE in choices else None
    for key in ours(choices, ignored or ()):
        winner, rivals = choices[key]
        name, entry = "".join(key), reader.entry(winner, host)
        readings[name], origins[name] = entry.reading, entry.origin
        problems += entry.problems
        for rival in (reader.entry(assignment, host) for assignment in rivals):
            problems += [] if rival.reading.good else rival.problems
            problems += filter(None, [conflict(name, entry, rival)])
    # The reader keeps one Reading for each distinct value, so their identities stand for the values.
    alike = frozenset(id(reading) for reading in readings.values() if reading.value is not None or reading.good)
    if alike not in parsed:
        parsed[alike] = _parsed(readings)
    base, environments = parsed[alike]
    failed = {problem.environment for problem in problems if problem.severity == "error"}
    if failed:
        environments = {name: own for name, own in environments.items() if not failed & {None, name}}
    named = tuple(replace(problem, host="".join(host.name)) for problem in dict.fromkeys(problems))
    return HostSettings(base, environments, origins, named)


def _stray_line(name: str) -> tuple[Problem, ...]:
    """INI takes any line of a [group] section for a host, so the group would go without the setting."""
    if not (is_setting(name) and "=" in name):
        return ()
    return refused(f"The setting {name} was read as a host's name.", "Move it to a [GROUP:vars] section.").problems


def _parsed(readings: Mapping[str, Reading]) -> _Parsed:
    own = {name: reading for name, reading in readings.items() if name != ENVIRONMENTS}
    base = settings_from(own)
    overrides = readings.get(ENVIRONMENTS, Reading()).value
    if not overrides:
        return base, {DEFAULT_ENVIRONMENT: base}
    return base, {"".join(name): settings_from(own | values) for name, values in overrides.items()}


def _variables_of(hosts: Sequence[Any], scope: Scope) -> Callable[[Any], Any]:
    """Return a function that gives all of a host's variables, which only a template needs."""
    names = [host.name for host in hosts]  # or Ansible lists the play's hosts again for each host

    @lru_cache(maxsize=1)
    def variables(host: Any) -> Any:
        return scope.variable_manager.get_vars(
            play=scope.play, host=host, task=scope.task, _hosts=names, _hosts_all=names
        )

    return variables
