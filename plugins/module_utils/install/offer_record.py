"""What tffleet keeps about an environment's users. It lies in site-packages, where their venvs find it."""

import os
from typing import Dict, List, Optional

from ..records.base import TypedDict
from ..records.users import Breakage, Offer, Pin, ScriptTrial
from ..storage import read_replaceable, write_json
from .layout import Interpreter
from .resident.registry import FORMAT, OFFER_FILE, former_names, generations_in


class Findings(ScriptTrial):
    """Of one install's trial."""

    broken: List[Breakage]


class HostOffer(TypedDict):
    offer: Offer
    modulefile: Optional[str]
    kernels: List[str]  # the paths of kernel.json


class OfferRecord(TypedDict):
    format: int
    sites: List[str]
    store: str
    package: str
    generations: List[Pin]  # the builds that were live and are still there, the live one last
    # An earlier tffleet kept them here. Its venvs would take one of them in place of a pin that is gone.
    builds: List[Pin]
    identities: Dict[str, str]  # of the machines that it serves, by host name
    successor: Optional[Dict[str, str]]  # the environment's new `python`, and the path of its venv `maker`
    supplied: List[str]
    trials: Dict[str, Findings]  # by the install's folder
    hosts: Dict[str, HostOffer]  # hosts that share an environment each have their own modulefile and kernel


def record_path(interpreter: Interpreter) -> str:
    return os.path.join(interpreter.sites[0], OFFER_FILE)


def read_record(interpreter: Interpreter) -> OfferRecord:
    empty: OfferRecord = {
        "format": FORMAT,
        "sites": [],
        "store": "",
        "package": "",
        "generations": [],
        "builds": [],
        "identities": {},
        "successor": None,
        "supplied": [],
        "trials": {},
        "hosts": {},
    }
    stored: OfferRecord = read_replaceable(record_path(interpreter), FORMAT) or empty
    empty.update(stored)
    empty["generations"], empty["builds"] = generations_in(empty), []
    for name in former_names(empty):
        if name in empty["hosts"]:
            empty["hosts"].setdefault(os.uname().nodename, empty["hosts"].pop(name))
    return empty


def write_record(interpreter: Interpreter, record: OfferRecord) -> bool:
    builds = [build for build in record["generations"] if os.path.isdir(build["folder"])]
    trials = {folder: findings for folder, findings in record["trials"].items() if os.path.isdir(folder)}
    return write_json(record_path(interpreter), {**record, "generations": builds, "trials": trials})
