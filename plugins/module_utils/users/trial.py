"""Imports what verification does not, on top of a generation: its scripts, tf_extra_packages and users' packages."""

import configparser
import contextlib
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ..environment.accounts import THIS_USER, account_for, is_for_all, nobody
from ..environment.layout import BYPASS, Interpreter, Place, clean_environment, site_of
from ..environment.owners import in_environment
from ..environment.pointer import activation_code
from ..errors import FleetError
from ..process import attempt
from ..records.install import Generation
from ..records.users import Breakage, Package, ScriptTrial
from ..storage import digest_of
from .embedded import compatibility
from .embedded.distributions import family_of, lines_of, metadata_in, name_in, packages_in, relies_on
from .embedded.imports import PROGRAM, failures, modules_of
from .embedding import renew_embedded
from .record import TrialRecord, UsersRecord, read_record, write_record

_TIME_LIMIT = 900
_AT_ONCE = 4


class Tried(NamedTuple):
    findings: TrialRecord
    breaks_more: bool  # of users' packages than the live generation does
    remarks: List[str]


class Trial:
    """Holds a trial's results once `trying_out` has ended."""

    def __init__(self) -> None:
        self.broken: List[Breakage] = []  # users' packages that do not import with the generation
        self.breaks_more = False  # of users' packages than the live generation does
        self.remarks: List[str] = []
        self.scripts: Optional[ScriptTrial] = None


@contextlib.contextmanager
def trying_out(
    place: Place,
    interpreter: Interpreter,
    generation: Generation,
    extras: Sequence[str],
    elsewhere: Optional[ScriptTrial],
) -> Iterator[Trial]:
    """Run the trial while the block verifies the generation, and then record what it found."""
    renew_embedded(generation["folder"])
    record, trial = read_record(interpreter), Trial()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(try_out, generation, place.kind, interpreter, extras, known_breakages(record), elsewhere)
        yield trial
        tried = running.result()
    record["trials"][generation["folder"]] = tried.findings
    with in_environment(place):
        write_record(interpreter, record)
    trial.broken, trial.breaks_more, trial.remarks = tried.findings["broken"], tried.breaks_more, tried.remarks
    trial.scripts = {"scripts": tried.findings["scripts"], "added": tried.findings["added"]}


def breakage_text(breakage: Breakage) -> str:
    return compatibility.breakage_text(**breakage)


def known_breakages(record: UsersRecord) -> List[Breakage]:
    findings = record["trials"].get(record["generations"][-1]["folder"]) if record["generations"] else None
    return findings["broken"] if findings else []


def try_out(
    generation: Generation,
    kind: str,
    interpreter: Interpreter,
    extras: Sequence[str],
    known: List[Breakage],
    elsewhere: Optional[ScriptTrial] = None,
) -> Tried:
    """Run a trial, and raise if one of `extras` does not import. `known` is what the live generation breaks."""
    own, added = metadata_in(site_of(generation["folder"])), added_to(interpreter)
    scripts = {name: entry for path in own.values() for name, entry in _scripts_of(path).items()}
    asked = {name: own[name] for name in map(name_in, extras) if name in own}  # a marker may have left one out
    needed = {module: name for name, path in asked.items() for module in modules_of(path)}
    paths = {name: path for site in interpreter.sites for name, path in metadata_in(site).items()}
    reliant = [package for package in added if package["name"] not in own and relies_on(package, own)]
    theirs = {module: package for package in reliant for module in modules_of(paths[package["name"]])}
    settled = elsewhere if elsewhere and elsewhere["added"] == digest_of(added) else None
    errors = _errors([*(() if settled else scripts.values()), *needed, *theirs], generation, kind, interpreter)
    failed = [
        f"`import {module}`, of {needed[module]}, fails with {errors[module]}" for module in needed if module in errors
    ]
    if failed:
        remedy = "Bound its version in tf_extra_packages, add what it lacks there, or leave it out."
        raise FleetError("python-dependency", "tf_extra_packages: " + " ".join(failed), remedy)
    before = _errors([module for module in theirs if module in errors], None, kind, interpreter)
    broken: Dict[str, Breakage] = {}
    for module, package in theirs.items():
        # What fails with the live generation too is not this one's doing, unless it was that one's.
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
    """Return the packages that users have added, without a stock TensorFlow, which a switch sets aside."""
    return [package for site in interpreter.sites for package in packages_in(site) if not family_of(package["name"])]


def _scripts_of(metadata: str) -> Dict[str, str]:
    """Return a package's scripts as module:function, by name."""
    entries = configparser.RawConfigParser(delimiters="=", strict=False)
    entries.optionxform = str  # type: ignore[assignment, method-assign]
    try:
        entries.read_string("\n".join(line.strip() for line in lines_of(os.path.join(metadata, "entry_points.txt"))))
    except configparser.Error:
        return {}
    sections = (entries[name] for name in ("console_scripts", "gui_scripts") if name in entries)
    return {name: re.sub(r"\s|\[.*", "", entry) for section in sections for name, entry in section.items()}


def _errors(names: List[str], generation: Optional[Generation], kind: str, interpreter: Interpreter) -> Dict[str, str]:
    """Return the error of each name that does not import with `generation`, or if that is None with the live one."""
    groups: Dict[str, List[str]] = {}
    for name in sorted(set(names)):
        groups.setdefault(re.split("[.:]", name)[0], []).append(name)
    with ThreadPoolExecutor(min(_AT_ONCE, len(os.sched_getaffinity(0)))) as pool:
        results = pool.map(lambda group: _import(group, generation, kind, interpreter), groups.values())
        return {name: error for result in results for name, error in result.items()}


def _import(names: List[str], generation: Optional[Generation], kind: str, interpreter: Interpreter) -> Dict[str, str]:
    environment = {**clean_environment(), "TF_FORCE_GPU_ALLOW_GROWTH": "true", **({BYPASS: "1"} if generation else {})}
    if kind == "system":
        environment["PYTHONNOUSERSITE"] = "1"
    program = f"import os, sys\n{activation_code(generation, kind, interpreter) if generation else ''}{PROGRAM}"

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
