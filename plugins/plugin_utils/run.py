"""Stores what the tasks of one ansible-playbook run tell each other.

Ansible forks a worker for each task and host, and copies every variable into it. A plan for thousands of hosts
therefore lives in the run's private temporary folder, one file for each host, and a task reads only its own part.
"""

import itertools
import os
import pickle
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote, unquote

from ansible import constants
from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..module_utils.errors import FleetError
from ..module_utils.records.facts import Facts
from ..module_utils.storage import digest_of, locked, write_json
from .internals.scope import Scope
from .planning.plan import Adoption, DelegatingHosts, Order, Plan
from .planning.stored_facts import FactStore
from .planning.survey import Purpose, Survey, read_survey, wheelhouses_of
from .problems import BuildOutcome, HostOutcome, Problem, ProvisionedTool
from .recipe.target import Target
from .settings.model import HostSettings
from .wheelhouse.store import Listing
from .wheelhouse.updater import Updated

Value = TypeVar("Value")


class FileMap(Generic[Value]):
    """This keeps values by key, each in a file that is replaced by rename."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __setitem__(self, key: str, value: Value) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        beside = self._folder.with_name(f"new-{os.getpid()}")
        try:
            beside.write_bytes(pickle.dumps(value))
        except OSError as error:
            error.filename = str(beside)
            raise
        beside.replace(self._path(key))

    def __getitem__(self, key: str) -> Value:
        value: Value = pickle.loads(self._path(key).read_bytes())
        return value

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(unquote(path.name) for path in self._folder.glob("*")))

    def get(self, key: str) -> Value | None:
        return self[key] if key in self else None  # noqa: SIM401

    def once(self, key: str, make: Callable[[], Value]) -> Value:
        """Return the key's value. The first worker to ask makes it, and the others wait for that."""
        with locked(str(self._folder.with_name(f"{self._folder.name}-{digest_of(key)}.lock"))):
            if key not in self:
                self[key] = make()
        return self[key]

    def read_all(self) -> dict[str, Value]:
        return {key: self[key] for key in self}

    def discard(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _path(self, key: str) -> Path:
        return self._folder / quote(key, safe="")


@dataclass(frozen=True)
class Roster:
    hosts: list[str]
    settings: dict[str, HostSettings]  # of those, and of the builders that they name

    @property
    def wheelhouses(self) -> list[str]:
        return wheelhouses_of(self.settings[host] for host in self.hosts)


@dataclass(frozen=True)
class NamedCompilers:
    compilers: list[str]  # every host is probed for these


@dataclass(frozen=True)
class Assignments:
    """This says which host does what after the plan."""

    purpose: Purpose
    delegating_hosts: DelegatingHosts
    adoptions: list[Adoption]
    wheelhouses: list[dict[str, str | None]]
    uploader: str | None  # the host that puts wheels in those
    updating: tuple[str, ...] = ()  # the dependencies that `update` names


@dataclass(frozen=True)
class Begun:
    at: str  # ISO 8601, UTC. Hosts record it with each install, so that a rollback knows which belong together


class Closed:
    """The summary has been given, so a later role plans anew."""


class Run:
    """Values of the whole run go by their type: `load_settings` puts a Roster, and `plan` a Plan and Assignments.

    A role that is used with no plan begins a run of its own, which its hosts are in until it ends.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder = folder or _top() / "play"
        self.is_alone = folder.parent.name == "alone"
        # By host:
        self.settings: FileMap[HostSettings] = FileMap(folder / "settings")
        self.members: FileMap[bool] = FileMap(folder / "members")  # of a role's own run
        self.facts: FileMap[Facts] = FileMap(folder / "facts")  # only hosts that answered in this run
        self.absences: FileMap[Problem] = FileMap(folder / "absences")  # why the others did not
        self.targets: FileMap[list[Target]] = FileMap(folder / "targets")  # only hosts that the plan did not refuse
        self.problems: FileMap[list[Problem]] = FileMap(folder / "problems")
        self.host_outcomes: FileMap[list[HostOutcome]] = FileMap(folder / "host_outcomes")
        self.failures: FileMap[FleetError] = FileMap(folder / "failures")
        # By an order's key, which for a build is its id:
        self.orders: FileMap[Order] = FileMap(folder / "orders")
        self.provisioned: FileMap[list[ProvisionedTool]] = FileMap(folder / "provisioned")
        self.build_outcomes: FileMap[BuildOutcome] = FileMap(folder / "build_outcomes")
        self.promised: FileMap[bool] = FileMap(
            _top() / "promised"
        )  # in check mode, an earlier role would have built it
        # By tf_wheelhouse:
        self.shared: FileMap[Listing] = FileMap(folder / "shared")
        # By the digest of an adoption's request:
        self.adopted: FileMap[str | FleetError] = FileMap(folder / "adopted")  # the id that it resolved to
        # By the id of the result that an update began at:
        self.updated: FileMap[Updated | FleetError] = FileMap(folder / "updated")
        self._by_type: FileMap[object] = FileMap(folder / "by_type")

    @classmethod
    def of(cls, host: str | None) -> "Run":
        return cls(_run_folders().get(host) if host else None)

    @classmethod
    def afresh(cls) -> "Run":
        """Forget any earlier run, as when one playbook imports two of ours."""
        shutil.rmtree(_top(), ignore_errors=True)
        return cls()

    @classmethod
    def join(cls, host: str, cohort: str) -> "Run":
        """Join the run of the hosts that are in this role together. It takes in no more of them once it has planned."""
        runs = (cls(_top() / "alone" / f"{digest_of(cohort)}-{number}") for number in itertools.count())
        run = next(run for run in runs if not run.has(Plan))
        run.members[host], _run_folders()[host] = True, run.folder
        return run

    def leave(self, host: str) -> None:
        _run_folders().discard(host)

    def put(self, value: object) -> None:
        self._by_type[type(value).__name__] = value

    def has(self, kind: type) -> bool:
        return kind.__name__ in self._by_type

    def get(self, kind: type[Value]) -> Value:
        value = self._by_type.get(kind.__name__)
        if not isinstance(value, kind):
            message = f"No earlier task of this run has made the {kind.__name__.lower()} that this one needs."
            raise FleetError("bad-setting", message, "Use the task's role, after the role tffleet.tensorflow.plan.")
        return value

    def roster(self) -> Roster:
        return Roster(list(self.members), self.settings.read_all()) if self.is_alone else self.get(Roster)

    def survey(self, scope: Scope, purpose: Purpose) -> Survey:
        """Gather all that this run has learnt so far."""
        roster, facts, absences = self.roster(), self.facts.read_all(), self.absences.read_all()
        shared = [manifest for listing in self.shared.read_all().values() for manifest in listing.manifests.values()]
        holds = {setting: listing.holds for setting, listing in self.shared.read_all().items()}
        survey = read_survey(roster.hosts, roster.settings, scope.inventory, facts, absences, shared, purpose, holds)
        off = {host for host, problem in absences.items() if problem.cause == "unreachable"}
        remembered = FactStore(scope.sources).load(off & set(roster.hosts))
        limited = not set(roster.hosts) >= set(scope.inventory.hosts)
        adopted, updated = self.adopted.read_all(), self.updated.read_all()
        return replace(survey, adopted=adopted, updated=updated, remembered=remembered, limited=limited)

    def includes(self, host: str) -> bool:
        return host in (self.members if self.is_alone else self.settings)

    def probed(self, host: str) -> bool:
        """Return whether the host answered the probe. The plan reports any other."""
        self.get(Assignments)
        return host in self.facts

    def record(self, outcome: HostOutcome) -> None:
        """Replace what was recorded for this environment. Only the host's own task may call this."""
        others = [old for old in self.host_outcomes.get(outcome.host) or [] if old.environment != outcome.environment]
        self.host_outcomes[outcome.host] = [*others, outcome]


def _top() -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, "tffleet")


def _run_folders() -> FileMap[Path]:
    return FileMap(_top() / "run_folders")


def write_output(folder: str | None, name: str, value: object) -> None:
    if folder:
        write_json(os.path.join(os.path.expanduser(folder), f"{name}.json"), value)


Parts = Mapping[str, Callable[..., list[Any]]]


class PartLookup(LookupBase):
    def parts(self, variables: Mapping[str, Any]) -> Parts:
        """Return a function for each part. It takes the run, and the terms that follow the part's name."""
        raise NotImplementedError

    def run(self, terms: list[Any], variables: Any = None, **kwargs: Any) -> list[Any]:
        part, *whose = (str(term) for term in terms)
        parts = self.parts(variables)
        if part not in parts:
            raise AnsibleLookupError(f"There is no part {part!r}. There are {', '.join(parts)}.")
        try:
            return parts[part](Run.of((variables or {}).get("inventory_hostname")), *whose)
        except FleetError as error:
            raise AnsibleLookupError(str(error)) from error


def play_hosts(names: Iterable[str] | None) -> list[str]:
    """Ansible refuses a play whose `hosts` is empty."""
    return list(names or ()) or ["!all"]
