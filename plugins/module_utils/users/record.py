"""Reads and writes what tffleet records about an environment's users. It lies in site-packages, where venvs find it."""

import os
from typing import Any, Dict, List, Optional, cast

from ..environment.layout import Interpreter
from ..records.base import TypedDict
from ..records.users import Breakage, Pin, ScriptTrial, UserSetup
from ..storage import read_replaceable, write_json
from .embedded.registry import FORMAT, USERS_FILE, former_names, generations_in


class TrialRecord(ScriptTrial):
    """Holds what the trial of one install found."""

    broken: List[Breakage]


class HostFiles(TypedDict):
    offer: UserSetup  # the files were written for this; the key is part of the stored format
    modulefile: Optional[str]
    kernels: List[str]  # the paths of kernel.json


class UsersRecord(TypedDict):
    format: int
    sites: List[str]
    store: str
    package: str
    generations: List[Pin]  # the generations that were live and are still there, the live one last
    # An earlier tffleet kept them here. Its venvs would take one of them in place of a pin that is gone.
    builds: List[Pin]
    identities: Dict[str, str]  # of the machines that it serves, by host name
    successor: Optional[Dict[str, str]]  # the environment's new `python`, and the path of its venv `maker`
    supplied: List[str]
    trials: Dict[str, TrialRecord]  # by the install's folder
    hosts: Dict[str, HostFiles]  # hosts that share an environment each have their own modulefile and kernel


def record_path(interpreter: Interpreter) -> str:
    return os.path.join(interpreter.sites[0], USERS_FILE)


def read_record(interpreter: Interpreter) -> UsersRecord:
    record = upgrade_record(read_replaceable(record_path(interpreter), FORMAT) or {})
    for name in former_names(record):
        if name in record["hosts"]:
            record["hosts"].setdefault(os.uname().nodename, record["hosts"].pop(name))
    return record


def upgrade_record(stored: Dict[str, Any]) -> UsersRecord:
    """Give a record that any version of tffleet stored all of today's keys."""
    blank = {"format": FORMAT, "sites": [], "store": "", "package": "", "successor": None, "supplied": []}
    record = {**blank, "identities": {}, "trials": {}, "hosts": {}, **stored}
    return cast(UsersRecord, {**record, "generations": generations_in(stored), "builds": []})


def write_record(interpreter: Interpreter, record: UsersRecord) -> bool:
    there = [generation for generation in record["generations"] if os.path.isdir(generation["folder"])]
    trials = {folder: findings for folder, findings in record["trials"].items() if os.path.isdir(folder)}
    return write_json(record_path(interpreter), {**record, "generations": there, "trials": trials})
