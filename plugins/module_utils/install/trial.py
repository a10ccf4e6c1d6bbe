"""Imports, on top of a build, what verification does not: its scripts, tf_extra_packages and the users' packages."""

import configparser
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..process import attempt
from ..records.install import Build
from ..records.users import Breakage, Package, ScriptTrial
from ..storage import digest_of
from .accounts import THIS_USER, account_for, nobody
from .layout import BYPASS, Interpreter, clean_environment, site_of
from .offer_record import Findings
from .pointer import activation
from .reach import is_for_all
from .resident.distributions import family_of, lines_of, metadata_in, name_in, packages_in, relies_on
from .resident.imports import PROGRAM, failures, modules_of

_TIME_LIMIT = 900
_AT_ONCE = 4


class Tried(NamedTuple):
    findings: Findings
    breaks_more: bool  # than the live build does
    remarks: List[str]


def try_out(
    build: Build,
    kind: str,
    interpreter: Interpreter,
    extras: Sequence[str],
    known: List[Breakage],
    elsewhere: Optional[ScriptTrial] = None,
) -> Tried:
    """Raises if one of `extras` does not import. `known` is what the live build breaks."""
    own, added = metadata_in(site_of(build["folder"])), added_to(interpreter)
    scripts = {name: entry for path in own.values() for name, entry in _scripts_of(path).items()}
    asked = {name: own[name] for name in map(name_in, extras) if name in own}  # a marker may have left one out
    needed = {module: name for name, path in asked.items() for module in modules_of(path)}
    paths = {name: path for site in interpreter.sites for name, path in metadata_in(site).items()}
    reliant = [package for package in added if package["name"] not in own and relies_on(package, own)]
    theirs = {module: package for package in reliant for module in modules_of(paths[package["name"]])}
    settled = elsewhere if elsewhere and elsewhere["added"] == digest_of(added) else None
    errors = _errors([*(() if settled else scripts.values()), *needed, *theirs], build, kind, interpreter)
    failed = [
        f"`import {module}`, of {needed[module]}, fails with {errors[module]}" for module in needed if module in errors
    ]
    if failed:
        remedy = "Bound its version in tf_extra_packages, add what it lacks there, or leave it out."
        raise FleetError("python-dependency", "tf_extra_packages: " + " ".join(failed), remedy)
    before = _errors([module for module in theirs if module in errors], None, kind, interpreter)
    broken: Dict[str, Breakage] = {}
    for module, package in theirs.items():
        # What fails with the live build too is not this one's doing, unless it was that one's.
        if module in errors and (module not in before or package["name"] in [old["name"] for old in known]):
            broken[package["name"]] = {"name": package["name"], "version": package["version"], "error": errors[module]}
    left_out = {name: errors[entry] for name, entry in scripts.items() if entry in errors}
    left_out.update(settled["scripts"] if settled else {})
    missed = [name for path in asked.values() for name in _scripts_of(path) if name in left_out]
    return Tried(
        {"scripts": left_out, "broken": list(broken.values()), "added": digest_of(added)},
        any(module in errors and module not in before for module in theirs),
        [f"The script {name} is left out, as it fails with {left_out[name]}" for name in missed],
    )


def added_to(interpreter: Interpreter) -> List[Package]:
    """Without a stock TensorFlow, which a switch sets aside."""
    return [package for site in interpreter.sites for package in packages_in(site) if not family_of(package["name"])]


def _scripts_of(metadata: str) -> Dict[str, str]:
    """module:function, by the script's name."""
    entries = configparser.RawConfigParser(delimiters="=", strict=False)
    entries.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        entries.read_string("\n".join(line.strip() for line in lines_of(os.path.join(metadata, "entry_points.txt"))))
    except configparser.Error:
        return {}
    sections = (entries[name] for name in ("console_scripts", "gui_scripts") if name in entries)
    return {name: re.sub(r"\s|\[.*", "", entry) for section in sections for name, entry in section.items()}


def _errors(names: List[str], build: Optional[Build], kind: str, interpreter: Interpreter) -> Dict[str, str]:
    """Of the names that do not import, with `build` or else with the live one. Each package gets its own process."""
    groups: Dict[str, List[str]] = {}
    for name in sorted(set(names)):
        groups.setdefault(re.split("[.:]", name)[0], []).append(name)
    with ThreadPoolExecutor(min(_AT_ONCE, len(os.sched_getaffinity(0)))) as pool:
        results = pool.map(lambda group: _import(group, build, kind, interpreter), groups.values())
        return {name: error for result in results for name, error in result.items()}


def _import(names: List[str], build: Optional[Build], kind: str, interpreter: Interpreter) -> Dict[str, str]:
    environment = {**clean_environment(), "TF_FORCE_GPU_ALLOW_GROWTH": "true", **({BYPASS: "1"} if build else {})}
    if kind == "system":
        environment["PYTHONNOUSERSITE"] = "1"
    program = f"import os, sys\n{activation(build, kind, interpreter) if build else ''}{PROGRAM}"

    # Root has no business in users' packages, also if it installed them on their behalf.
    account = account_for(interpreter.path, kind)
    if account == THIS_USER and is_for_all(kind, interpreter.sites[0]):
        account = nobody()

    def run(order: str) -> Tuple[int, str]:
        with account.scratch("tffleet-verify-") as scratch, account.borrowing(scratch):
            command = [*account.launcher(), interpreter.path, "-c", program, order]
            finished = attempt(command, scratch, environment, _TIME_LIMIT)
        return finished.status, finished.stdout

    return failures(names, run)
