"""Selects the builds that `tffleet logs` and `tffleet cancel` are asked about."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from ...module_utils.environment.generations import id_in, is_whole_name
from ...module_utils.errors import FleetError
from ...module_utils.home import Home
from ...module_utils.records.facts import Facts
from ...module_utils.records.status import UNFINISHED, BuildState
from ...module_utils.wheelhouse import read_manifest
from ..planning.survey import held_by
from ..recipe.target import Target
from ..settings.model import HostSettings
from ..wheelhouse.store import Wheelhouse


class LogFile(TypedDict):
    id: str
    state: str  # done, or the builder's word for it; `ended` for one of which only the log was collected
    hosts: list[str]  # those that want the build or have it installed
    builder: str | None  # where to fetch it from; None if the wheelhouse has all of it
    home: str | None  # the builder's
    path: str


def collected_logs(settings: Mapping[str, HostSettings]) -> dict[str, LogFile]:
    logs: dict[str, LogFile] = {}
    for name in sorted({item.wheelhouse for host in settings.values() for item in host.environments.values()}):
        wheelhouse = Wheelhouse(name)
        for path in wheelhouse.log("any").parent.glob("*.log"):
            state = BuildState.DONE.value if read_manifest(str(wheelhouse.root), path.stem) else "ended"
            logs[path.stem] = LogFile(id=path.stem, state=state, hosts=[], builder=None, home=None, path=str(path))
    return logs


def all_logs(
    settings: Mapping[str, HostSettings], facts: Mapping[str, Facts], targets: Sequence[Target]
) -> list[LogFile]:
    logs = collected_logs(settings)
    builds = [(status, builder) for builder, own in facts.items() for status in own["builds"].values()]
    # Of several tries, the one that still goes on has the last word. A collected failure may have been tried again.
    for status, builder in sorted(
        builds, key=lambda row: (row[0]["state"] in UNFINISHED, row[0]["state"] == BuildState.DONE)
    ):
        key, home = status["id"], facts[builder]["build_home"]
        if status["state"] in UNFINISHED or key not in logs or logs[key]["state"] != BuildState.DONE:
            path = Home(home).build(key).log
            logs[key] = LogFile(id=key, state=status["state"], hosts=[], builder=builder, home=home, path=path)
    users = {(target.build or target.id, target.host) for target in targets} | {
        (key, h) for h in facts for key in held_by(facts[h])
    }
    for log in logs.values():
        log["hosts"] = sorted(host for key, host in users if key == log["id"])
    return [logs[key] for key in sorted(logs)]


def chosen_logs(logs: Sequence[LogFile], wanted: str, hosts: Sequence[str], targets: Sequence[Target]) -> list[LogFile]:
    """Pick logs by the start of an id, or by a host.

    A host stands for the builds that it wants, or else for what it has installed or is building.
    """
    if wanted in hosts:
        ids = {target.build or target.id for target in targets if target.host == wanted}
        found = [log for log in logs if log["id"] in ids]
        found = found or [log for log in logs if wanted in (*log["hosts"], log["builder"])]
    else:
        found = [log for log in logs if _means(wanted, log["id"])]
    if wanted and not found:
        what = f"No build of {wanted} has a log" if wanted in hosts else f"`{wanted}` names no host and no build's log"
        raise FleetError(
            "bad-setting", f"{what} in the wheelhouse or on a builder that answers.", "Run `tffleet logs`."
        )
    return found


def _means(short_id: str, build_id: str) -> bool:
    """Tell whether the text is the start of the id, or the ID-CONTENT of a wheel of this build."""
    return build_id.startswith(id_in(short_id) if is_whole_name(short_id) else short_id)


class Unfinished(TypedDict):
    builder: str
    home: str
    ids: list[str]


def unfinished_builds(facts: Mapping[str, Facts], prefix: str) -> list[Unfinished]:
    """List the unfinished builds whose id starts with `prefix`, by builder. An empty prefix chooses all."""
    named = {build_id for own in facts.values() for build_id in own["builds"] if _means(prefix, build_id)}
    if prefix and len(named) != 1:
        found = f"is the start of {', '.join(sorted(named))}" if named else "names no build on these hosts"
        raise FleetError("bad-setting", f"`{prefix}` {found}.", "Give an id that `tffleet plan` shows.")
    builders: list[Unfinished] = []
    for builder, own in sorted(facts.items()):
        if ids := sorted(
            key for key, status in own["builds"].items() if key in named and status["state"] in UNFINISHED
        ):
            builders.append({"builder": builder, "home": own["build_home"], "ids": ids})
    return builders
