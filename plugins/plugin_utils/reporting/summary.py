"""Sums up how a run left each host and each build, and notes its failures in the wheelhouse for `tffleet report`."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import partial
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.records.install import InstallState
from ...module_utils.records.manifest import Manifest
from ...module_utils.records.status import ACTIVE
from ...module_utils.redaction import redacted
from ..planning.adoption import version_of
from ..planning.survey import Purpose
from ..problems import BuildOutcome, HostOutcome, Problem, ProvisionedTool, WheelState
from ..recipe.target import Target
from ..rollout.wanted import environment_path, is_current
from ..run import Assignments, FileMap, Run
from ..settings.model import DEFAULT_ENVIRONMENT, HostSettings
from ..wheelhouse.failures import FailedBuild, FailedInstall, Failure, install_key, request_digest, update_failures
from ..wheelhouse.store import Wheelhouse
from ..wheelhouse.updater import Updated
from .environments import commands_for_users, conflicts_of, live_for_summary
from .last_tries import last_tries, with_last_try

SUMMARY_FORMAT = 1
_WITHOUT_HOLD = (InstallState.RELEASED, InstallState.WOULD_RELEASE, InstallState.UNINSTALLED)
_NOT_BUILT = "its wheel is not built yet; `tffleet build` starts that or waits for it"


@dataclass(frozen=True)
class Wheel:
    id: str
    state: WheelState
    path: str | None
    duration: float | None
    cause: str | None = None
    message: str = ""
    remedy: str = ""
    log: str | None = None


@dataclass(frozen=True)
class Summary:
    purpose: Purpose
    wheels: list[Wheel]
    hosts: list[HostOutcome]
    tools: list[ProvisionedTool]
    building: list[dict[str, Any]] = field(default_factory=list)  # for `status`
    updates: list[Updated] = field(default_factory=list)

    def failures(self) -> dict[str, FleetError]:
        """Return the errors that fail the run, by host."""
        found: dict[str, list[FleetError]] = defaultdict(list)
        for row in self.hosts:
            if row.cause:
                found[row.host].append(FleetError(row.cause, row.message, row.remedy))
        return {host: FleetError.together(errors) for host, errors in found.items()}

    def to_json(self) -> dict[str, Any]:
        hosts = [row.details | {k: v for k, v in vars(row).items() if k != "details"} for row in self.hosts]
        return {
            "format": SUMMARY_FORMAT,
            "purpose": self.purpose,
            "wheels": [vars(w) for w in self.wheels],
            "hosts": hosts,
            "equipment": [vars(item) for item in self.tools],
            "building": self.building,
            "updates": [vars(update) for update in self.updates],
        }


def _without_wheel(row: HostOutcome, wheel: Wheel | None) -> HostOutcome:
    if not (wheel and wheel.cause):
        return row
    log = f" The whole log is {wheel.log}." if wheel.log else ""
    message = f"Build {wheel.id}: {wheel.message}{log}"
    return replace(row, state=InstallState.NO_WHEEL, cause=wheel.cause, message=message, remedy=wheel.remedy)


class Summariser:
    def __init__(self, run: Run, check_mode: bool) -> None:
        self._run = run
        purpose = run.get(Assignments).purpose
        self._purpose = Purpose.STATUS if purpose == Purpose.ROLLBACK else purpose
        self._check_mode = check_mode
        self._manifests: dict[tuple[str, str], Manifest | None] = {}
        self._wheels: dict[str, Wheel] = {}

    def summary(self, hosts: Iterable[str]) -> Summary:
        hosts = list(hosts)
        rows = [row for host in hosts for row in self._rows(host, self._run.problems.get(host) or [])]
        rows += self._unserved(rows)
        tools = dict.fromkeys(item for items in self._run.provisioned.read_all().values() for item in items)
        if set(hosts) >= set(self._run.targets):
            # Builds that no target names: those under extra packages, and those for hosts that are off.
            for key in self._run.build_outcomes:
                if "@" not in key and (order := self._run.orders.get(key)):
                    self._wheel(order["wheelhouse"], key)
        building = self._building(hosts) if self._purpose == Purpose.STATUS else []
        updates = [done for done in self._run.updated.read_all().values() if isinstance(done, Updated)]
        return Summary(self._purpose, list(self._wheels.values()), rows, list(tools), building, updates)

    def _unserved(self, rows: list[HostOutcome]) -> Iterator[HostOutcome]:
        """Yield the failures of the builds that are wanted only by hosts that are off."""
        off = {row.host for row in rows if row.state == InstallState.OFF and not row.environment}
        for key, order in self._run.orders.read_all().items() if off and self._purpose == Purpose.BUILD else ():
            if off.issuperset(order["hosts"]):
                for host in order["hosts"]:
                    row = HostOutcome(host, "", key, InstallState.NO_WHEEL)
                    row = self._with_last_try(_without_wheel(row, self._wheel(order["wheelhouse"], key)), key)
                    yield from [row] if row.cause else []

    def _with_last_try(self, row: HostOutcome, key: str | None) -> HostOutcome:
        """Add a failed last try to a row of `build` or `rollout`. The action `status` does this for its own rows."""
        outcome = self._run.build_outcomes.get(key) if key else None
        if not key or not self._purpose.installs or (outcome and outcome.state != WheelState.RUNNING):
            return row
        last = last_tries(self._run).get(key)
        row = with_last_try(row, key, last, self._purpose)
        if last and "failed_build" in row.details:
            if outcome or (row.state == InstallState.PENDING and not last.is_stalled):
                return replace(row, message=f"{row.message}\nIt is being tried again.")
            return replace(row, state=InstallState.NO_WHEEL) if row.state == InstallState.PENDING else row
        return row

    def _building(self, hosts: list[str]) -> list[dict[str, Any]]:
        return [
            {"id": key, "builder": builder} | {name: status.get(name) for name in ("state", "step", "resumes")}
            for builder in (self._run.facts if set(hosts) >= set(self._run.targets) else hosts)
            if (facts := self._run.facts.get(builder))
            for key, status in facts["builds"].items()
            if status["state"] in ACTIVE
        ]

    def _rows(self, host: str, problems: list[Problem]) -> Iterator[HostOutcome]:
        for problem in problems:
            fatal = problem.severity == "error"
            if fatal or problem.cause == "unreachable":
                state = InstallState.OFF if problem.cause == "unreachable" else InstallState.REFUSED
                cause = problem.cause if fatal else None
                row = HostOutcome(host, problem.environment or "", None, state, cause, problem.message, problem.remedy)
                yield replace(row, details=self._live(row, None))
        recorded = {outcome.environment: outcome for outcome in self._run.host_outcomes.get(host) or []}
        for target in self._run.targets.get(host) or []:
            wheel = self._wheel(target.settings.wheelhouse, target.id)
            outcome = recorded.pop(target.name, None)
            row = self._with_last_try(outcome or self._unrecorded(target, wheel), target.build or target.id)
            facts, manifest = self._run.facts[host], self._manifest(target.settings.wheelhouse, target.id)
            path = None if target.settings.install == "none" else environment_path(target, facts)
            for_users = {
                "use": commands_for_users(row, target, facts, manifest),
                "conflicts": conflicts_of(row, facts, target, manifest),
            }
            yield replace(row, details={"path": path} | self._live(row, target) | row.details | for_users)
        for row in recorded.values():
            known, row = self._run.facts.get(host), replace(row, details=self._live(row, None) | row.details)
            yield (
                replace(row, details=row.details | {"conflicts": conflicts_of(row, known, None, None)})
                if known
                else row
            )

    def _live(self, row: HostOutcome, target: Target | None) -> dict[str, Any]:
        facts, own = self._run.facts.get(row.host), self._run.settings[row.host]
        installs = facts["unnamed"] | facts["installs"] if facts else {}
        manifests = partial(self._manifest, (target.settings if target else own.base).wheelhouse)
        found = live_for_summary(installs.get(row.environment or DEFAULT_ENVIRONMENT), row, manifests)
        if target is None:
            return {**found, "hold": None}
        switches = target.settings.switch and target.settings.install != "none"
        if row.state in (InstallState.WOULD_BUILD, InstallState.WOULD_INSTALL) and not manifests(target.id):
            known = {key: manifests(key) for key in (target.id, target.build) if key}
            found = {"live": target.id, "version": version_of(target, known)} if switches else found
        is_held = target.binding_holds and row.state not in _WITHOUT_HOLD
        return {**found, "hold": target.binding_holds.holds[0].shown() if target.binding_holds and is_held else None}

    def _needs_no_compile(self, target: Target) -> bool:
        """Tell whether this run would bring the wheel to the wheelhouse, were it not for --check."""
        key, setting = target.build or target.id or "", target.settings.wheelhouse
        shared = self._run.shared.get(setting)
        is_made = self._manifest(setting, key) or (shared and key in shared.manifests)
        is_done = self._purpose == Purpose.ROLLOUT and (key in self._run.orders or key in self._run.promised)
        return bool((target.settings.wheel and not target.settings.pin) or is_made or is_done)

    def _unrecorded(self, target: Target, wheel: Wheel | None) -> HostOutcome:
        row = HostOutcome(target.host, target.name, target.id, InstallState.PENDING)
        if own := self._run.build_outcomes.get(f"{target.build or target.id}@{target.host}"):
            return replace(
                row, state=InstallState.NOT_EQUIPPED, cause=own.cause, message=own.message, remedy=own.remedy
            )
        if wheel and wheel.cause:
            return _without_wheel(row, wheel)
        manifest = self._manifest(target.settings.wheelhouse, target.id)
        if manifest is None or (wheel and wheel.state == WheelState.RUNNING):
            if self._check_mode and self._purpose.installs and self._needs_no_compile(target):
                state = InstallState.WOULD_INSTALL if target.settings.switch else InstallState.WOULD_STAGE
                return replace(row, state=InstallState.NOT_TO_INSTALL if target.settings.install == "none" else state)
            if self._check_mode and self._purpose == Purpose.BUILD:
                return replace(row, state=InstallState.WOULD_BUILD)
            if target.binding_holds:  # the wheel was known to be held only once it had been adopted
                return replace(row, message=f"the next run adds its packages; {target.binding_holds.note}")
            return replace(row, message=_NOT_BUILT) if self._purpose == Purpose.ROLLOUT else row
        updated = self._run.updated.get(target.id or "") if self._check_mode else None
        if isinstance(updated, Updated) and updated.changes and target.settings.install != "none":
            return replace(
                row,
                id=updated.after,
                state=InstallState.WOULD_INSTALL if target.settings.switch else InstallState.WOULD_STAGE,
            )
        if target.settings.install == "none":
            return replace(row, state=InstallState.NOT_TO_INSTALL)
        return (
            replace(row, state=InstallState.CURRENT)
            if is_current(target, self._run.facts[target.host], manifest)
            else row
        )

    def _wheel(self, wheelhouse: str, build_id: str | None) -> Wheel | None:
        if build_id and build_id not in self._wheels:
            manifest = self._manifest(wheelhouse, build_id)
            outcome = self._run.build_outcomes.get(build_id) or BuildOutcome(
                build_id, WheelState.CACHED if manifest else WheelState.PENDING
            )
            folder = Wheelhouse(wheelhouse).folder(build_id)
            self._wheels[build_id] = Wheel(
                path=str(folder / manifest["wheel"]["name"]) if manifest else None,
                duration=manifest["built"]["duration"] if manifest and manifest["built"] else None,
                **vars(outcome),
            )
        return self._wheels.get(build_id or "")

    def _manifest(self, wheelhouse: str, build_id: str | None) -> Manifest | None:
        key = (wheelhouse, build_id or "")
        if key not in self._manifests:
            self._manifests[key] = Wheelhouse(wheelhouse).manifest(build_id) if build_id else None
        return self._manifests[key]


# These say nothing of an install, or repeat what the plan or the build has to say.
_UNTRIED = (
    InstallState.OFF,
    InstallState.PENDING,
    InstallState.NO_WHEEL,
    InstallState.NOT_EQUIPPED,
    InstallState.NOT_SHARED,
    InstallState.REFUSED,
)


def failed_steps(run: Run) -> FileMap[str]:
    """Return where a run keeps the name of the task at which each order was given up."""
    return FileMap(run.folder / "failed_steps")


def remember(run: Run, summary: Summary) -> None:
    if summary.purpose not in (Purpose.BUILD, Purpose.PROVISION, Purpose.ROLLOUT):
        return
    builds: dict[str, dict[str, FailedBuild | None]] = defaultdict(dict)
    installs: dict[str, dict[str, FailedInstall | None]] = defaultdict(dict)
    tried = {wheel.id: _build(run, wheel) for wheel in summary.wheels if wheel.id in run.build_outcomes}
    unadopted = {error.message for error in run.adopted.read_all().values() if isinstance(error, FleetError)}
    for row in summary.hosts:
        own = run.settings[row.host]
        if row.id and row.id in tried:
            builds[own.base.wheelhouse][row.id] = tried[row.id]
        if summary.purpose != Purpose.PROVISION:
            installs[own.base.wheelhouse].update(_installs(row, own, unadopted))
    for setting in {*builds, *installs}:
        # The run has told its failures already. A full disk must not add one of its own.
        with contextlib.suppress(FleetError, OSError):
            update_failures(Wheelhouse(setting), builds[setting], installs[setting])


def _build(run: Run, wheel: Wheel) -> FailedBuild | None:
    if wheel.state != WheelState.FAILED:
        return None
    order = run.orders.get(wheel.id)
    builder = order["builder"] if order else None
    return {**_failure(wheel), "builder": builder, "step": failed_steps(run).get(wheel.id), "log": wheel.log}


def _installs(row: HostOutcome, own: HostSettings, unadopted: set[str]) -> Iterator[tuple[str, FailedInstall | None]]:
    """Yield the failure to note, or None to forget one, for each install.

    `unadopted` has failed adoptions' messages.
    """
    if row.state == InstallState.REFUSED and any(message in row.message for message in unadopted):
        for name, settings in own.environments.items():
            if (settings.wheel or settings.extras or settings.constraints) and row.environment in ("", name):
                failure: FailedInstall = {
                    **_failure(row),
                    "state": InstallState.NOT_ADOPTED,
                    "wanted": request_digest(settings),
                }
                yield install_key(row.host, name), failure
    elif row.state not in _UNTRIED:
        failure = {**_failure(row), "state": row.state, "wanted": row.id or ""}
        yield install_key(row.host, row.environment), failure if row.cause else None


def _failure(outcome: HostOutcome | Wheel) -> Failure:
    return {
        "cause": outcome.cause or "unknown",
        "message": redacted(outcome.message),
        "remedy": outcome.remedy,
        "at": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    }
