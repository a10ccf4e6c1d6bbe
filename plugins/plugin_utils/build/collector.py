"""Follows one builder's builds to their ends, and brings their wheels and logs into the wheelhouse."""

import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...module_utils.build.progress import PollAnswer, state_and_step
from ...module_utils.errors import FleetError
from ...module_utils.home import BuildFolder, Home
from ...module_utils.records.manifest import Manifest, WheelFile, files_of
from ...module_utils.records.status import ACTIVE, BuildState, BuildStatus
from ...module_utils.storage import has_sha256, link_or_copy
from ..internals.action import say
from ..internals.link import Link
from ..planning.plan import Order
from ..problems import BuildOutcome, WheelState, on_controller
from ..wheelhouse.store import Wheelhouse
from .progress import ProgressPrinter, gap_after

_MOST_RESUMES = 3
_LONGEST_POLL = 60.0
_POLL_FOR_BARS = 5.0
_AGAIN = "Run the same command again: what was compiled is kept."

Fetch = Callable[[str, Path], None]


class Collector:
    def __init__(self, orders: Sequence[Order], link: Link) -> None:
        self._orders = {order["id"]: order for order in orders}
        self._home = Home(orders[0]["home"])
        self._wait: bool = orders[0]["options"]["wait"]
        self._link = link
        self._printer = ProgressPrinter(say)
        self._resumes: Counter[str] = Counter()
        self.fetched = False

    def outcomes(self) -> Iterator[BuildOutcome]:
        """Yield the outcome of each order as its build ends."""
        seen = dict.fromkeys(self._orders, "")
        seconds = 0.0
        while seen:
            try:
                poll = self._link.call("collect", {"home": self._home.root, "seen": dict(seen), "seconds": seconds})
            except FleetError as error:
                yield from (_failed(build_id, error) for build_id in seen)
                return
            answers: dict[str, PollAnswer] = poll["builds"]
            for build_id, answer in answers.items():
                seen[build_id] = state_and_step(answer["status"])
                if outcome := self._follow(self._orders[build_id], answer):
                    del seen[build_id]
                    yield outcome
            seconds = self._poll_seconds([answers[build_id]["status"] for build_id in seen])

    def _poll_seconds(self, statuses: Sequence[BuildStatus | None]) -> float:
        if self._printer.folder:
            return _POLL_FOR_BARS
        return min(_LONGEST_POLL, gap_after(max((status["elapsed"] for status in statuses if status), default=0)))

    def _follow(self, order: Order, answer: PollAnswer) -> BuildOutcome | None:
        """Act on one answer to a poll, and return the build's outcome, or None while it goes on."""
        build_id, status = order["id"], answer["status"]
        if status is None:
            return BuildOutcome(
                build_id, WheelState.FAILED, "unknown", f"{order['builder']} has no such build.", _AGAIN
            )
        self._printer.update(order, status)
        if status["state"] in ACTIVE:
            return None if self._wait else BuildOutcome(build_id, WheelState.RUNNING)
        try:
            if status["state"] == BuildState.INTERRUPTED and self._resumes[build_id] < _MOST_RESUMES:
                self._resume(order)
                return None
            return self._finish(order, status, answer)
        except FleetError as error:
            return _failed(build_id, error)
        except OSError as error:
            return _failed(build_id, on_controller(error))

    def _resume(self, order: Order) -> None:
        """Start a new runner, after the builder has rebooted or the runner was killed."""
        self._resumes[order["id"]] += 1
        arguments = {"home": order["home"], "id": order["id"], "options": order["options"]}
        self._link.call("submit", arguments | {"network_names": list(order["environment"])})

    def _finish(self, order: Order, status: BuildStatus, answer: PollAnswer) -> BuildOutcome:
        wheelhouse, folder = Wheelhouse(order["wheelhouse"]), self._home.build(order["id"])
        if answer["manifest"]:
            self.fetched |= fetch_result(wheelhouse, answer["manifest"], folder, self._link.fetch)
        log = fetch_log(wheelhouse, order["id"], folder.log, self._link.fetch) if answer["has_log"] else None
        return replace(outcome_of(status).on(order["builder"]), log=str(log) if log else None)


def outcome_of(status: BuildStatus) -> BuildOutcome:
    build_id = status["id"]
    if status["state"] == BuildState.DONE:
        return BuildOutcome(build_id, WheelState.BUILT)
    if status["state"] == BuildState.CANCELLED:
        return BuildOutcome(build_id, WheelState.CANCELLED, "cancelled", "Someone cancelled it.", _AGAIN)
    if not status["findings"]:
        return BuildOutcome(
            build_id, WheelState.FAILED, "unknown", "Something on the builder keeps killing its runner.", _AGAIN
        )
    first, *others = status["findings"]
    also = (f"Also {other['cause']}: {other['line']}\n  {other['remedy']}" for other in others)
    message = "\n".join([first["line"], *also])
    return BuildOutcome(build_id, WheelState.FAILED, first["cause"], message, first["remedy"])


def _failed(build_id: str, error: FleetError) -> BuildOutcome:
    return BuildOutcome(build_id, WheelState.FAILED, error.cause, error.message, error.remedy)


def fetch_result(wheelhouse: Wheelhouse, manifest: Manifest, folder: BuildFolder, fetch: Fetch) -> bool:
    """Fetch a result, and return whether the wheelhouse changed. A file that it already has is not sent."""
    held = {
        file["sha256"]: wheelhouse.folder(other["id"]) / path
        for other in wheelhouse.manifests()
        for path, file in files_of(other).items()
    }
    files, own = files_of(manifest), wheelhouse.folder(manifest["id"])
    if wheelhouse.manifest(manifest["id"]) == manifest and all(
        _matches(own / path, file) for path, file in files.items()
    ):
        return False
    with wheelhouse.receiving(manifest) as incoming:
        _check_space(incoming, sum(file["size"] for file in files.values() if file["sha256"] not in held))
        for path, file in files.items():
            copy = held.get(file["sha256"])
            if copy and _matches(copy, file):
                link_or_copy(str(copy), str(incoming / path))
            else:
                fetch(os.path.join(folder.result, path), incoming / path)
    return True


def fetch_log(wheelhouse: Wheelhouse, build_id: str, source: str, fetch: Fetch) -> Path:
    log = wheelhouse.log(build_id)
    log.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=log.parent, prefix=".incoming-") as scratch:
        fetch(source, Path(scratch, "log"))
        Path(scratch, "log").replace(log)
    return log


def _check_space(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        message = f"The wheel and its dependencies take {needed >> 20} MB, and the wheelhouse has {free >> 20} MB free."
        remedy = "Run `tffleet clean --older-than 0`, or move tf_wheelhouse. The builder keeps them."
        raise FleetError("disk-full", f"On the controller, in {folder.parent}: {message}", remedy)


def _matches(path: Path, file: WheelFile) -> bool:
    return has_sha256(str(path), file["sha256"])
