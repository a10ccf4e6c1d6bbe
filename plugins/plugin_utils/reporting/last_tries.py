"""Finds the wanted builds whose last try failed while nobody was watching, so that the next commands can say so.

A builder forgets a failure when the build is queued again, so the wheelhouse notes which commands have told of it.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ...module_utils.errors import FleetError
from ...module_utils.records.status import ACTIVE, BuildState, BuildStatus
from ...module_utils.storage import read_entries, update_entries
from ..build.collector import outcome_of
from ..planning.plan import Plan
from ..planning.survey import Survey
from ..problems import HostOutcome, WheelState
from ..run import FileMap, Run
from ..settings.model import Settings
from ..wheelhouse.failures import FailedBuild, read_failures
from ..wheelhouse.store import Wheelhouse

_FILE, _FORMAT = "tries.json", 1
_COMMANDS = ("build", "rollout", "status")
_RESUME = "`tffleet build` goes on with it. If this recurs, find out what ends its runner on the builder."


@dataclass(frozen=True)
class LastTry:
    """This is a try of a build that gave no wheel."""

    cause: str
    message: str
    remedy: str
    stamp: str  # tells this try from the build's others
    told: tuple[str, ...] = ()  # the commands that have said so
    is_stalled: bool = True  # there is no wheel, and no other try is under way

    def is_news_for(self, command: str) -> bool:
        """Tell whether a command must mention this try.

        `build` does so once, and the others while the build is stalled.
        """
        return command not in self.told or (self.is_stalled and command != "build")


def last_tries(run: Run) -> FileMap[LastTry]:
    """Return where a run keeps the last tries, by the build's id."""
    return FileMap(run.folder / "last_tries")


def find_last_tries(plan: Plan, survey: Survey) -> dict[str, LastTry]:
    found = {}
    for setting, wanted in _wanted_builds(plan, survey).items():
        failures, noted = _stored(Wheelhouse(setting))
        for key, settings in wanted.items():
            statuses = {host: facts["builds"][key] for host, facts in survey.facts.items() if key in facts["builds"]}
            manifest = None if settings.refresh else survey.manifests.get(key)
            if manifest:
                # Only on the builder that made the wheel is a failure known to be the later one, as after tf_refresh.
                maker = manifest["built"]["builder"] if manifest["built"] else None
                failed = _on_builders({host: status for host, status in statuses.items() if host == maker})
                last = failed and replace(_with_told(failed, noted.get(key)), is_stalled=False)
            else:
                last = last_try(statuses, failures.get(key), noted.get(key))
            if last:
                found[key] = last
    return found


def last_try(statuses: Mapping[str, BuildStatus], failure: FailedBuild | None, noted: LastTry | None) -> LastTry | None:
    """Return the last try of a build without a wheel. A run met `failure` itself, and an earlier run found `noted`."""
    states = {status["state"] for status in statuses.values()}
    if BuildState.DONE in states:
        return None
    last = _on_builders(statuses)
    if states & set(ACTIVE):
        last = last or noted
        return last and replace(_with_told(last, noted), is_stalled=False)
    if last:  # `build` has queued again whatever it has told of, so this failure is new to it
        return replace(last, told=tuple(name for name in _with_told(last, noted).told if name != "build"))
    for builder, status in statuses.items():
        if status["state"] == BuildState.INTERRUPTED:
            message = f"On {builder}: it was interrupted while {status['step']}, and has stood still since."
            return LastTry("unknown", message, _RESUME, "", told=("build",))
    if failure and not states:
        return LastTry(failure["cause"], failure["message"], failure["remedy"], failure["at"], told=_COMMANDS)
    return None if states else noted


def _on_builders(statuses: Mapping[str, BuildStatus]) -> LastTry | None:
    for builder, status in statuses.items():
        if status["state"] == BuildState.FAILED:
            outcome = outcome_of(status).on(builder)
            error = FleetError(outcome.cause or "unknown", outcome.message, outcome.remedy)  # made fit to show
            return LastTry(error.cause, error.message, error.remedy, f"{builder} {status['elapsed']}")
    return None


def _with_told(last: LastTry, noted: LastTry | None) -> LastTry:
    return replace(last, told=noted.told) if noted and noted.stamp == last.stamp else last


def with_last_try(row: HostOutcome, build_id: str, last: LastTry | None, command: str) -> HostOutcome:
    """Turn the row into a failure, if this command must tell of that try and the row has no failure of its own."""
    if last is None or row.cause or not last.is_news_for(command):
        return row
    message = f"The last try of build {build_id} failed. {last.message}"
    remedy = f"{last.remedy} `tffleet logs {build_id}` has the log."
    details = row.details | {"failed_build": build_id}
    return replace(row, cause=last.cause, message=message, remedy=remedy, details=details)


def note_told(run: Run, rows: Iterable[HostOutcome], command: str) -> None:
    """Note what this run has told, and forget the tries that it has seen a later one of."""
    changes: dict[str, dict[str, object]] = defaultdict(dict)
    for row in rows:
        if (key := row.details.get("failed_build")) and (last := last_tries(run)[key]).stamp:
            entry = {name: getattr(last, name) for name in ("cause", "message", "remedy", "stamp")}
            changes[run.settings[row.host].base.wheelhouse][key] = entry | {"told": sorted({*last.told, command})}
    for key, outcome in run.build_outcomes.read_all().items():
        if outcome.state != WheelState.RUNNING and (order := run.orders.get(key)):
            changes[order["wheelhouse"]][key] = None
    for setting, entries in changes.items():
        with contextlib.suppress(FleetError, OSError):  # then it is told again
            update_entries(str(Wheelhouse(setting).root / _FILE), _FORMAT, entries)


def _wanted_builds(plan: Plan, survey: Survey) -> dict[str, dict[str, Settings]]:
    """Return the settings of each wanted build, by wheelhouse and id. A host that is off wants its build too."""
    wanted: dict[str, dict[str, Settings]] = defaultdict(dict)
    for build in plan.builds:
        settings = survey.settings[build.hosts[0]].base
        wanted[settings.wheelhouse][build.id] = settings
    for target in plan.targets:
        if target.id and not (target.settings.wheel or target.settings.pin or target.binding_holds):
            wanted[target.settings.wheelhouse][target.build or target.id] = target.settings
    return wanted


def _stored(wheelhouse: Wheelhouse) -> tuple[Mapping[str, FailedBuild], Mapping[str, LastTry]]:
    try:
        entries = read_entries(str(wheelhouse.root / _FILE), _FORMAT)
        noted = {key: LastTry(**entry | {"told": tuple(entry["told"])}) for key, entry in entries.items()}
        return read_failures(wheelhouse)["builds"], noted
    except (FleetError, OSError):  # the builders still tell
        return {}, {}
