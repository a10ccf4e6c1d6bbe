"""Gathers what is known of each host, environment and build, from the plan, the hosts and earlier runs."""

import contextlib
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ....module_utils.environment.generations import id_in
from ....module_utils.errors import FleetError
from ....module_utils.files import last_lines
from ....module_utils.home import Home
from ....module_utils.records.facts import Facts
from ....module_utils.records.install import InstallState
from ....module_utils.records.live import LiveHost
from ....module_utils.records.status import BuildState
from ....module_utils.wheelhouse import read_live
from ...build.collector import outcome_of
from ...cpu.target import target_cpu
from ...planning.plan import Plan
from ...planning.planner import make_plan
from ...planning.survey import Purpose, Survey
from ...problems import WheelState
from ...recipe.target import Target
from ...wheelhouse.failures import (
    FailedBuild,
    FailedInstall,
    install_key,
    read_failures,
)
from ...wheelhouse.front_page import compiler_flags, cuda_in_words, describe
from ...wheelhouse.store import Wheelhouse

Row = dict[str, Any]


@dataclass(frozen=True)
class Past:
    """This is what earlier runs have left on the controller."""

    builds: Mapping[str, FailedBuild] = field(default_factory=dict)
    installs: Mapping[str, FailedInstall] = field(default_factory=dict)
    logs: Mapping[str, str] = field(default_factory=dict)  # paths, by id
    tails: Mapping[str, str] = field(default_factory=dict)  # the ends of those logs
    facts: Mapping[str, Facts] = field(default_factory=dict)  # also of hosts that are off now
    live: Sequence[LiveHost] = ()  # newer than those facts, which a run gathers before it installs


def read_past(wheelhouses: list[Wheelhouse], facts: Mapping[str, Facts]) -> Past:
    failures = [read_failures(wheelhouse) for wheelhouse in wheelhouses]
    builds = {key: failure for stored in failures for key, failure in stored["builds"].items()}
    installs = {key: failure for stored in failures for key, failure in stored["installs"].items()}
    logs = {path.stem: str(path) for wheelhouse in wheelhouses for path in wheelhouse.log("any").parent.glob("*.log")}
    for key, failure in builds.items():
        # A try that failed before it had a log must not be given that of an earlier one.
        if key in logs and not (failure["log"] or logs[key] in failure["message"]):
            del logs[key]
    live = [host for wheelhouse in wheelhouses for host in read_live(str(wheelhouse.root))]
    return Past(builds, installs, logs, {key: last_lines(path) for key, path in logs.items()}, facts, live)


_AS_STATUS_SAYS = (
    *("host", "environment", "state", "installed", "version", "works", "last", "path", "previous", "staged"),
    *("cause", "message", "remedy", "hold", "fault", "conflicts", "use"),
)


def environments_of(rows: Sequence[Row], plan: Plan, survey: Survey, past: Past) -> list[Row]:
    """Return a row for each environment of each host. A host that is off or refused has one, without a name."""
    cpus = {(item.host, item.environment): item.cpu for item in plan.placements if item.host in survey.facts}
    # The whole plan has no targets for the hosts that it refuses.
    targets = {(target.host, target.name): target for target in make_plan(survey, Purpose.STATUS).targets}
    return [
        {name: row.get(name) for name in _AS_STATUS_SAYS}
        | {"wanted": row.get("wanted", row["id"]), "drift": row.get("drift", []), "cpu": cpus.get(key)}
        | _installed(row, survey.facts.get(row["host"]))
        | _requested(row, targets.get(key), past)
        for key, row in {(row["host"], row["environment"]): row for row in rows}.items()
    ]


def _installed(row: Row, facts: Facts | None) -> Row:
    installed = facts["installs"].get(row["environment"]) if facts else None
    if not (installed and installed["live"]):
        return {"python": None, "interpreter": None, "activate": None}
    path = shlex.quote(installed["path"])
    activate = {"venv": f". {path}/bin/activate", "conda": f"conda activate {path}"}.get(installed["kind"])
    return {"python": installed["python"], "interpreter": installed["interpreter"], "activate": activate}


def _requested(row: Row, target: Target | None, past: Past) -> Row:
    if target is None:
        return {"wheel": None, "pin": None, "compiled": False, "extras": False, "switch": True, "failure": None}
    settings = target.settings
    # An adoption fails before an environment has its Python's version in its name.
    names = (row["environment"], row["environment"].rpartition("-py")[0])
    noted = filter(None, (past.installs.get(install_key(row["host"], name)) for name in names))
    unresolved = (failure for failure in noted if failure["wanted"] in (target.id, target.request_digest))
    return {
        "wheel": settings.wheel,
        "pin": settings.pin,
        "compiled": not (settings.wheel or settings.pin) and target.build in (None, target.id, target.root),
        "extras": target.build is not None,
        "switch": settings.switch,
        "failure": None if row["state"] == InstallState.CURRENT else next(unresolved, None),
    }


def last_known(rows: Sequence[Row], survey: Survey, past: Past) -> list[Row]:
    """Return the environments of the hosts that are off, with what each last ran and what it is to run."""
    off = {row["host"] for row in rows if row["state"] == InstallState.OFF} - survey.facts.keys()
    facts = {host: past.facts[host] for host in survey.hosts if host in off and host in past.facts}
    known: dict[tuple[str, str], Row] = defaultdict(lambda: {"installed": None, "version": None, "wanted": None})
    for target in make_plan(replace(survey, hosts=list(facts), facts=facts, absences={}), Purpose.STATUS).targets:
        live = (facts[target.host]["installs"].get(target.name) or {"live": None})["live"]
        known[target.host, target.name]["wanted"] = target.id
        if live:
            known[target.host, target.name] |= {"installed": live["id"], "version": live["version"]}
    for host in past.live:
        if host["name"] in off and (host["name"] not in facts or facts[host["name"]]["hostname"] == host["hostname"]):
            for name, found in host["environments"].items():
                build_id = found["build"] and id_in(found["build"])
                known[host["name"], name] |= {"installed": build_id, "version": found["version"]}
    return [{"host": host, "environment": name, **row} for (host, name), row in known.items()]


def machine_of(host: str, survey: Survey, past: Past) -> Row:
    """Describe a host's hardware. A host that is off is described as it was when it last answered."""
    facts = survey.facts.get(host) or past.facts.get(host)
    row: Row = {"host": host, "answered": host in survey.facts, "hardware": None}
    if facts is None:
        return row
    cpu = None
    with contextlib.suppress(FleetError):  # the plan reports a CPU that cannot be read
        cpu = target_cpu(None, facts)
    row["hardware"] = {
        "cpu": cpu.name if cpu else facts["architecture"],
        "cpu_features": sorted(cpu.features) if cpu else [],
        "cores": facts["cores"],
        "memory_mb": facts["memory_mb"],
        "disk_mb": facts["disk_mb"],
        "system": f"{facts['os']['id']} {facts['os']['version']}",
        "libc": facts["libc"],
        "gpus": [gpu["name"] for gpu in facts["gpus"]],
        "driver": facts["driver"],
        "cuda": sorted({f"{library['name']} {library['version']}" for library in facts["cuda"]}),
    }
    return row


IN_WHEELHOUSE = (WheelState.BUILT, WheelState.ADOPTED)
UNDER_WAY = (BuildState.RUNNING, BuildState.QUEUED)
# Of several builders' tries, the first of these has the last word.
_PRECEDENCE = (*UNDER_WAY, BuildState.DONE, BuildState.INTERRUPTED, BuildState.FAILED, BuildState.CANCELLED)


def builds_of(hosts: Sequence[Row], plan: Plan, survey: Survey, past: Past) -> dict[str, Row]:
    """Describe each wheel that a host wants or has, that the wheelhouse holds, or that a builder works on."""
    tries: dict[str, list[Row]] = {}
    for builder, facts in survey.facts.items():
        for key, status in facts["builds"].items():
            tries.setdefault(key, []).append({**status, "id": key, "builder": builder, "home": facts["build_home"]})
    ids = {key for host in hosts for key in (host["wanted"], host["installed"]) if key} | survey.manifests.keys()
    ids |= {key for key, own in tries.items() if any(status["state"] != BuildState.DONE for status in own)}
    return {key: _build(key, hosts, plan, survey, past, tries.get(key, [])) for key in sorted(ids)}


def _build(key: str, hosts: Sequence[Row], plan: Plan, survey: Survey, past: Past, tries: list[Row]) -> Row:
    manifest = survey.manifests.get(key)
    built = describe(manifest, survey.manifests)["built"] if manifest else None
    status = min(tries, key=lambda status: [*_PRECEDENCE, status["state"]].index(status["state"]), default={})
    failure = _failure(status, past.builds.get(key))
    if manifest:
        state = WheelState.BUILT if built else WheelState.ADOPTED
    else:
        state = WheelState.FAILED if failure else status.get("state", WheelState.UNTRIED)
    log, tail = _log(key, status, past)
    return {
        "id": key,
        **_description(key, hosts, plan, survey),
        "state": state,
        "builder": built["builder"] if built else (failure or status).get("builder"),
        "finished": built and built["finished"],
        "duration": built and built["duration"],
        "actions": built and built["actions"],
        "built": built,
        "hosts": list(dict.fromkeys(host["host"] for host in hosts if host["wanted"] == key)),
        "progress": _progress(status) if status and not failure and not manifest else None,
        "failure": failure and failure | {"tail": tail},
        "log": past.logs.get(key) if manifest and not failure else log,
    }


def _log(key: str, status: Row, past: Past) -> tuple[str | None, str | None]:
    """Return where the log of the last try is, and its end. The log that a run collected may be of an earlier try."""
    collected, remembered = (past.logs.get(key), past.tails.get(key)), past.builds.get(key)
    given_up = remembered and remembered["step"] is not None and status.get("state") not in UNDER_WAY
    if not status or given_up or (status.get("tail") and status["tail"] == collected[1]):
        return collected
    return f"{status['builder']}:{Home(status['home']).build(key).log}", status.get("tail")


def _failure(status: Any, remembered: Any) -> Row | None:
    """Return the last try's failure. A run that lost its builder notes a failure, though the builder goes on."""
    state = status.get("state")
    lost = bool(remembered) and remembered["cause"] == "unreachable" and remembered["step"] is None and bool(status)
    if remembered and not lost and state not in UNDER_WAY and not _was_tried_again(status, remembered):
        queued = _progress(status if remembered["step"] is None else {})
        known = {name: remembered[name] for name in ("builder", "at", "cause", "message", "remedy")}
        return queued | known | {"step": remembered["step"] or queued["step"]}
    if state != BuildState.FAILED:
        return None
    outcome = outcome_of(status)
    told = {"cause": outcome.cause, "message": outcome.message, "remedy": outcome.remedy}
    return _progress(status) | told | {"builder": status["builder"], "at": None}


def _was_tried_again(status: Any, remembered: Any) -> bool:
    """Tell whether a try that this controller did not see, such as another admin's, has failed in another way."""
    if remembered["step"] is not None or status.get("state") != BuildState.FAILED:
        return False
    return outcome_of(status).message.partition("\n")[0] not in remembered["message"]


def _progress(status: Row) -> Row:
    return {name: status.get(name) for name in ("step", "done", "total", "elapsed", "left", "resumes")}


def _description(key: str, hosts: Sequence[Row], plan: Plan, survey: Survey) -> Row:
    extended = next((target for target in plan.targets if target.id == key != target.build and target.build), None)
    for build in plan.builds:
        if build.id == (extended.build if extended else key):
            details = [build.cpu, build.python and f"Python {build.python}", *build.features]
            details += extended.settings.extras if extended else ()
            flags = compiler_flags(build.command) or build.cpu_flags or []
            return _described(
                f"{build.package} {build.version}", details, flags, cuda_in_words(build.recipe.get("cuda"))
            )
    if manifest := survey.manifests.get(key):
        wheel = describe(manifest, survey.manifests)
        details = [wheel["cpu"], wheel["python"] and f"Python {wheel['python']}", *wheel["options"]]
        name = f"{manifest['package']} {manifest['version']}"
        return _described(name, details + wheel["extra_packages"], wheel["flags"], wheel["cuda"])
    if versions := [row["version"] for row in hosts if row["installed"] == key and row["version"]]:
        return _described(f"Version {versions[0]}", ["not in the wheelhouse"], [], None)
    adopted = (adoption.wheel.rpartition("/")[2] for adoption in plan.adoptions if adoption.id == key)
    return _described(next(adopted, "Unknown wheel"), [], [], None)


def _described(wheel: str, details: Sequence[str | None], flags: Sequence[str], cuda: str | None) -> Row:
    return {"wheel": wheel, "details": list(filter(None, details)), "flags": list(flags), "cuda": cuda}
