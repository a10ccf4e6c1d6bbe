"""Facts for plans that contact no host: those of each inventory's last probe, and those of a file that a user wrote."""

import contextlib
import difflib
import json
import os
import re
import reprlib
from collections.abc import Iterable, Mapping
from functools import cache
from typing import IO, Any, Union, cast, get_args, get_origin, get_type_hints, is_typeddict
from urllib.parse import quote

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import FACTS_FORMAT, Facts
from ...module_utils.records.install import Installed, upgrade_installed
from ...module_utils.records.status import BuildStatus, upgrade_status
from ...module_utils.storage import digest_of, read_replaceable, remove_files, write_json
from ..inventory.opening import canonical_sources
from ..wheelhouse.store import cache_folder

_KEYS: frozenset[str] = Facts.__required_keys__

LARGEST_MB = 512
_REMEDY = "Correct it. `tffleet facts` prints a file to start from, and docs/hosts.md lists the keys."
_NOUNS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_NOUNS |= {list: "a list", dict: "an object"}
_NUMBERED = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6})*([a-z+-][\w.+-]*)?")
_DOTTED = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6})+")
# Values that the planner takes apart, by their record and key.
_FORMS = {
    ("Facts", "libc"): _DOTTED,
    ("Facts", "libstdcxx"): _DOTTED,
    ("Facts", "driver"): _NUMBERED,
    ("Gpu", "capability"): _DOTTED,
    ("Python", "version"): _DOTTED,
    ("Compiler", "version"): _NUMBERED,
    ("Compiler", "assembler"): _DOTTED,
    ("CudaLibrary", "version"): _NUMBERED,
    ("BazelProgram", "version"): _NUMBERED,
}


def upgrade_facts(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Add the facts that an earlier tffleet did not gather, with values that change no plan."""
    added = {"build_home": stored.get("home"), "cuda_paths": None, "driver_fault": None, "slurmd": False}
    return {**added, "sbatch": True, "unnamed": {}, "closed_pythons": {}, **stored}


class FactStore:
    def __init__(self, inventory_sources: Iterable[str]) -> None:
        # One inventory's `node1` is not another's.
        sources = canonical_sources(inventory_sources)
        self._folder = str(cache_folder() / "facts" / digest_of(sources))

    def save(self, host: str, facts: Facts) -> None:
        """Store a host's facts. No run depends on them, so a full or unwritable folder stops none."""
        try:
            write_json(self._path(host), facts, mode=0o600)
        except OSError:
            with contextlib.suppress(OSError):
                remove_files(self._path(host))  # they would pass for this probe's

    def load(self, hosts: Iterable[str]) -> dict[str, Facts]:
        return {host: facts for host in hosts if (facts := self._load(host))}

    def _load(self, host: str) -> Facts | None:
        try:
            facts = upgrade_facts(read_replaceable(self._path(host), FACTS_FORMAT) or {})
        except (FleetError, OSError):
            return None  # only a cache: the next probe replaces it
        if not facts.keys() >= _KEYS:
            return None
        for part, upgrade in (
            ("builds", upgrade_status),
            ("installs", upgrade_installed),
            ("unnamed", upgrade_installed),
        ):
            facts[part] = {key: upgrade(item) for key, item in facts[part].items()}
        return cast(Facts, facts)

    def _path(self, host: str) -> str:
        return os.path.join(self._folder, quote(host, safe="") + ".json")


class _Wrong(Exception):
    """The message says which of a host's facts is wrong, and how."""


def read_fact_file(file: IO[bytes], name: str) -> dict[str, Facts]:
    data = file.read((LARGEST_MB << 20) + 1)
    if len(data) > LARGEST_MB << 20:
        raise FleetError("bad-setting", f"{name} is larger than {LARGEST_MB} MB.", "Make it for fewer hosts, with -l.")
    try:
        hosts = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FleetError("bad-setting", f"{name} is not JSON: {error}.", _REMEDY) from error
    if not isinstance(hosts, dict) or not all(isinstance(facts, dict) for facts in hosts.values()):
        raise FleetError("bad-setting", f"{name} is not an object of host name to facts.", _REMEDY)
    return {host: _facts(host, facts, name) for host, facts in hosts.items()}


def _facts(host: str, given: dict[str, Any], name: str) -> Facts:
    if isinstance(given.get("format"), int) and given["format"] > FACTS_FORMAT:
        message = f"{name}: the facts of {host} have format {given['format']}, and this tffleet reads {FACTS_FORMAT}."
        raise FleetError("unknown-format", message, "Upgrade tffleet.")
    try:
        _refuse_unknown(given)
        facts: Facts = _checked(upgrade_facts(_usual(host) | given), Facts, "")
        if min(facts["cores"], facts["memory_mb"], facts["mhz"] or 1) <= 0:
            raise _Wrong("cores, memory_mb and mhz must be above 0")
    except _Wrong as error:
        raise FleetError("bad-setting", f"{name}, host {host}: {error}.", _REMEDY) from error
    python = next((item for item in facts["pythons"] if item["version"].startswith("3.")), None)
    gcc = next((item for item in facts["compilers"] if item["kind"] == "gcc"), None)
    facts["named_pythons"].setdefault("python3", python)
    facts["named_compilers"].setdefault("gcc", gcc)
    return facts


def _usual(host: str) -> dict[str, Any]:
    """Return what may be left out, so that a machine which does not exist yet takes few lines."""
    return {
        **{"format": FACTS_FORMAT, "hostname": host, "user": "root", "is_root": True, "home": "/opt/tffleet"},
        **{"tmp_mb": 1024, "named_pythons": {}, "named_compilers": {}, "builds": {}, "installs": {}},
        **{key: [] for key in ("compilers", "bazels", "missing_packages", "gpus", "cuda")},
    }


def _refuse_unknown(given: dict[str, Any]) -> None:
    for key in sorted(given.keys() - _fields(Facts).keys()):
        near = difflib.get_close_matches(key, _fields(Facts), 1)
        raise _Wrong(f"{reprlib.repr(key)} is not a fact" + (f" (did you mean {near[0]!r}?)" if near else ""))


@cache
def _fields(record: Any) -> dict[str, Any]:
    return get_type_hints(record)


def _checked(value: Any, kind: Any, where: str) -> Any:
    """Return the value, if it is of the kind that a record declares."""
    if kind is Any or (value is None and _is_optional(kind)):
        return value
    if _is_optional(kind):
        return _checked(value, get_args(kind)[0], where)
    plain = dict if is_typeddict(kind) else get_origin(kind) or kind
    if plain in _NOUNS and type(value) is not plain and (plain, type(value)) != (float, int):
        raise _Wrong(f"{where} is {reprlib.repr(value)}, and must be {_NOUNS[plain]}")
    if is_typeddict(kind):
        return _record(value, kind, f"{where}." if where else "")
    if plain is list:
        return [_checked(item, get_args(kind)[0], f"{where}[{index}]") for index, item in enumerate(value)]
    if plain is dict:
        return {key: _checked(item, get_args(kind)[1], f"{where}.{key}") for key, item in value.items()}
    if plain in (int, float) and not abs(value) < 1e18:
        raise _Wrong(f"{where} is {reprlib.repr(value)}, which is out of range")
    return value


def _record(value: dict[str, Any], record: Any, prefix: str) -> dict[str, Any]:
    if record is BuildStatus:
        value = dict(upgrade_status(value))
    elif record is Installed:
        value = dict(upgrade_installed(value))
    checked = dict(value)
    for key, kind in _fields(record).items():
        if key not in value and key in record.__required_keys__:
            # Without a libc a host would pass for one with musl.
            if not _is_optional(kind) or key == "libc":
                raise _Wrong(f"{prefix}{key} is missing")
            checked[key] = None
        elif key in value:
            checked[key] = _checked(value[key], kind, prefix + key)
            form = _FORMS.get((record.__name__, key))
            if form and value[key] is not None and not form.fullmatch(value[key]):
                raise _Wrong(f"{prefix}{key} is {reprlib.repr(value[key])}, which is not a version")
    if record.__name__ == "Compiler" and value["kind"] not in ("gcc", "clang"):
        raise _Wrong(f"{prefix}kind is {reprlib.repr(value['kind'])}, and must be gcc or clang")
    return checked


def _is_optional(kind: Any) -> bool:
    return get_origin(kind) is Union and type(None) in get_args(kind)
