"""Says for each environment that is not as it should be why that is, and which command mends it."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....module_utils.records.base import StrEnum
from ....module_utils.records.install import InstallState
from ....module_utils.records.status import BuildState
from ...wording import folded
from ..environments import is_of_venv
from .state import IN_WHEELHOUSE, UNDER_WAY, Row

_SETTLED = (InstallState.CURRENT, InstallState.NOT_TO_INSTALL)
_ID_SHOWN = 12


class TaskState(StrEnum):
    """These are the reasons for a task, the most urgent first. Most are also an environment's InstallState."""

    # Users cannot run TensorFlow, or something stands in the way.
    BROKEN = "broken"
    INSTALL_FAILED = "install failed"
    BUILD_FAILED = "build failed"
    REFUSED = "refused"
    DRIFTED = "drifted"
    CONFLICT = "conflict"
    # Something is merely due.
    NOT_INSTALLED = "not installed"
    OUTDATED = "outdated"
    ROLLED_BACK = "rolled back"
    STAGED = "staged"
    BUILDING = "building"
    NOT_IN_INVENTORY = "not in inventory"
    OFF = "off"


URGENCY = tuple(TaskState)


class Need(NamedTuple):
    """Environments with equal needs share a task."""

    state: TaskState | InstallState
    title: str
    remedy: str
    action: str  # the command, without the hosts and how to reach them
    cause: str | None = None
    build: str | None = None


def tasks_of(hosts: Sequence[Row], refusals: Sequence[Row], builds: Mapping[str, Row], options: str) -> list[Row]:
    """Return what needs doing, the most urgent first. Each command ends in the `options` that reach the fleet."""
    alike: dict[Need, list[tuple[Row, str]]] = defaultdict(list)
    for refusal in refusals:
        alike[_refused(refusal)].append((refusal, refusal["message"]))
    refused = {(refusal["host"], refusal["environment"]) for refusal in refusals}
    for row in hosts:
        blocked = bool({(row["host"], ""), (row["host"], row["environment"])} & refused)
        for need, message in _needs(row, builds.get(row["wanted"]), blocked):
            alike[need].append((row, message))
    tasks = [_task(need, members, options) for need, members in alike.items()]
    return sorted(tasks, key=lambda task: (rank(task["state"]), -len(task["hosts"])))


def rank(state: str) -> int:
    return URGENCY.index(state) if state in URGENCY else len(URGENCY) + (state in _SETTLED)


def command_for(command: str, hosts: Iterable[str], options: str = "") -> str:
    limit = folded(hosts).replace(", ", ",")
    return f"tffleet {command} -l {shlex.quote(limit)} {options}".rstrip()


def _task(need: Need, members: list[tuple[Row, str]], options: str) -> Row:
    hosts = list(dict.fromkeys(row["host"] for row, _ in members))
    said: dict[str, list[str]] = defaultdict(list)
    for row, message in members:
        said[message].append(row["host"])
    return need._asdict() | {
        "hosts": hosts,
        "environments": sorted({row["environment"] for row, _ in members} - {""}),
        "messages": [{"message": message, "hosts": names} for message, names in said.items() if message],
        "command": command_for(need.action, hosts, options),
        "logs": need.build and f"tffleet logs {need.build[:_ID_SHOWN]} {options}".rstrip(),
    }


def _refused(refusal: Row) -> Need:
    return Need(TaskState.REFUSED, "The plan refuses to build or install", refusal["remedy"], "plan", refusal["cause"])


def _needs(row: Row, build: Row | None, blocked: bool) -> Iterator[tuple[Need, str]]:
    """Yield what an environment needs. `blocked` says that the plan refuses it, so that no command would help yet."""
    state, failure = row["state"], row["failure"]
    to_compile = row["compiled"] and build is not None and build["state"] not in (*IN_WHEELHOUSE, BuildState.DONE)
    command = "build" if to_compile else "rollout"
    if state == InstallState.OFF and row["cause"]:  # without a cause it is optional
        yield Need(TaskState.OFF, "No answer", row["remedy"], "status", row["cause"]), row["message"]
    if row["fault"]:
        remedy = "The command replaces it. Compute again what users have quantized with it."
        remedy = "End the hold with tffleet release. " * bool(row["hold"]) + remedy
        yield (
            Need(TaskState.BROKEN, "TensorFlow computes wrong numbers", remedy, command, "verification-failed"),
            row["fault"],
        )
    elif state == InstallState.BROKEN:
        yield _broken(row, command)
    yield from _conflicts(row["conflicts"] or [])
    if blocked or state in (InstallState.OFF, InstallState.REFUSED, InstallState.HELD, *_SETTLED):
        return
    if state == InstallState.NOT_IN_INVENTORY:
        remedy = "To keep it, name it in tf_environments again. If nobody needs it, the command removes it."
        action = f"uninstall {shlex.quote(row['environment'])}"
        yield Need(state, "An environment that the inventory no longer names", remedy, action), ""
    elif build and to_compile and (waiting := _waiting(build)):
        yield waiting
    elif failure:
        yield _failed_install(failure, command)
    elif state != InstallState.BROKEN and not row["fault"]:
        yield _due(row, command, _supply(row, build, command))


def _conflicts(conflicts: Sequence[str]) -> Iterator[tuple[Need, str]]:
    """The page may be on the web, so it says nothing of what is in a user's venv."""
    if own := [text for text in conflicts if not is_of_venv(text)]:
        remedy = "Upgrade or remove them in the environment, or bound the wheel's dependencies with tf_constraints."
        yield Need(TaskState.CONFLICT, "The wheel breaks packages in the environment", remedy, "status"), " ".join(own)
    if any(map(is_of_venv, conflicts)):
        remedy = (
            "Each still works, on an earlier wheel, and tells its owner what to type. The command names them. "
            "If one was deleted, tffleet clean finds that out."
        )
        yield Need(TaskState.CONFLICT, "Users' venvs do not follow the live wheel", remedy, "status"), ""


def _broken(row: Row, command: str) -> tuple[Need, str]:
    """Describe a broken install. What has changed on the host explains it better than the import's own error."""
    if row["drift"]:
        remedy = "The install has changed since it was verified. Installing again repairs it."
        return Need(TaskState.BROKEN, "TensorFlow does not work", remedy, command), "; ".join(row["drift"])
    return Need(TaskState.BROKEN, "TensorFlow does not work", row["remedy"], command, row["cause"]), row["message"]


def _waiting(build: Row) -> tuple[Need, str] | None:
    failure, key = build["failure"], build["id"]
    if failure:
        need = Need(TaskState.BUILD_FAILED, "The build failed", failure["remedy"], "build", failure["cause"], key)
        return need, failure["message"]
    if build["state"] in UNDER_WAY:
        title = "The build is paused" if build["progress"]["resumes"] else "The wheel is being built"
        remedy = "The builder goes on by itself. The command waits for the wheel and installs it."
        return Need(TaskState.BUILDING, title, remedy, "build", build=key), ""
    if build["progress"]:
        remedy = "What was compiled is kept, and the command goes on from there."
        return Need(TaskState.BUILD_FAILED, f"The build was {build['state']}", remedy, "build", build=key), ""
    return None


def _failed_install(failure: Row, command: str) -> tuple[Need, str]:
    titles = {
        InstallState.NOT_ADOPTED: "The wheel could not be adopted",
        InstallState.STOPPED: "Not switched, as it would break users' packages",
        InstallState.HELD_BACK: "Held back, as the install failed elsewhere",
    }
    title = titles.get(failure["state"], "The install failed")
    return Need(TaskState.INSTALL_FAILED, title, failure["remedy"], command, failure["cause"]), failure["message"]


def _supply(row: Row, build: Row | None, command: str) -> str:
    """Say how far the wanted wheel is from being in the wheelhouse."""
    if command == "build":
        return "The wheel has yet to be built."
    if build and build["state"] == BuildState.DONE:
        return "The wheel is finished on its builder, and has yet to be collected."
    if not build or build["state"] not in IN_WHEELHOUSE:
        lacking = "The packages that go with the wheel have" if row["extras"] else "The wheel has"
        return f"{lacking} not been fetched yet, and nothing is compiled for that."
    return "The wheel is ready, so nothing is compiled."


def _due(row: Row, command: str, supply: str) -> tuple[Need, str]:
    state = row["state"]
    if state == InstallState.DRIFTED:
        remedy = f"It still works. The command verifies or repairs it. {supply}"
        return Need(state, "Changed since it was verified", remedy, command), "; ".join(row["drift"])
    if row["staged"] and row["staged"] == row["wanted"]:
        command += "" if row["switch"] else " -e tf_switch=true"
        return Need(TaskState.STAGED, "Staged, and not yet switched to", "The command makes it live.", command), ""
    if state == InstallState.ROLLED_BACK:
        remedy = (
            "The inventory still asks for the wheel that was left, and the command installs that again. "
            "To stay as it is, change the inventory or run tffleet rollback --hold."
        )
        return Need(state, "Rolled back", remedy, command), ""
    supply += " The command installs it."
    if state == InstallState.OUTDATED:
        return Need(state, "Another wheel is installed than the inventory asks for", supply, command), ""
    if state in (InstallState.NOT_INSTALLED, InstallState.PENDING):
        return Need(TaskState.NOT_INSTALLED, "Nothing is installed", supply, command), ""
    return Need(state, state.capitalize(), row["remedy"] or "", "status", row["cause"]), row["message"] or ""
