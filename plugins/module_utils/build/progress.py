"""Keeps a build's status file up to date from Bazel's output, and answers the controller's poll from it."""

import collections
import contextlib
import os
import re
import time
from typing import Counter, Deque, Dict, List, Mapping, Optional, Tuple

from ..home import BuildFolder, Home
from ..records.base import TypedDict
from ..records.manifest import Manifest
from ..records.status import BuildState, BuildStatus, Finding
from ..storage import write_json
from .status import new_status, read_status, stored_status, whole_manifest

_ACTIONS = re.compile(r"^(?:____)?\[([\d,]+) / ([\d,]+)\]", re.MULTILINE)
_PROCESSES = re.compile(r"^INFO: \d+ process(?:es)?[:,] (.*)\.$", re.MULTILINE)
_COMPLETED = re.compile(r"Build completed successfully, (\d+) total action")
_SECONDS_BETWEEN_WRITES = 2.0
_SECONDS_WITHOUT_NEWS = 60.0


_SHORTEST = 60.0  # seconds to judge by
_SHARE = 0.5

_SECONDS_BETWEEN_READS = 0.5


class Progress:
    def __init__(self, folder: BuildFolder, build_id: str, elapsed: float) -> None:
        self._folder = folder
        self._before = elapsed
        self._started: Optional[float] = None
        self._written = 0.0
        self._unwritten = False
        self._expected = 0
        self._earlier = 0  # actions of this server's earlier commands, which it does not count again
        self._pace = Pace()
        self._due: Optional[float] = None  # the elapsed time at which it should end
        self.actions: Counter[str] = collections.Counter()  # Bazel's own counts, added up over its tries
        self.status = new_status(build_id, BuildState.QUEUED, "waiting for its turn", elapsed)
        self._write()

    @property
    def elapsed(self) -> float:
        """Return the seconds that the build has run, without its time in the queue and in pauses."""
        return round(self._before + (0 if self._started is None else time.monotonic() - self._started), 1)

    def step(self, step: str) -> None:
        if self._started is None:
            self._started = time.monotonic()
        self.status["state"], self.status["step"] = BuildState.RUNNING.value, step
        self.status["resumes"] = None
        self._write()

    def pause(self, step: str, until: int) -> None:
        """Stop the clock until the next call of `step`."""
        self._before, self._started, self._due = self.elapsed, None, None
        self.status["state"], self.status["step"], self.status["resumes"] = BuildState.RUNNING.value, step, until
        self._write()

    def wait(self, step: str) -> None:
        """Go back to the queue, with the counts so far."""
        self.status["state"], self.status["step"] = BuildState.QUEUED.value, step
        self._write()

    def reload(self) -> None:
        """Go on from what another process of this build has reported."""
        self.status = stored_status(self._folder) or self.status
        self._before, self._started, self._due = self.status["elapsed"], None, None

    def expect(self, total: int) -> None:
        """Count anew, up to the total from the action graph. With 0, Bazel's own total has to do."""
        self._expected, self._earlier, self._pace = total, 0, Pace()
        self.status["done"] = self.status["total"] = self._due = None

    def command(self, is_retry: bool) -> None:
        """Note that a command of Bazel's begins. A retry has a new server, which counts all actions anew."""
        self._earlier = 0 if is_retry else self.status["done"] or 0
        self._pace = Pace()

    def read(self, lines: str) -> None:
        for counts in _PROCESSES.findall(lines):
            for count, kind in re.findall(r"(\d+) ([^,]+)", counts):
                self.actions[kind] += int(count)
        for done, total in _ACTIONS.findall(lines)[-1:]:
            self._count(*(self._earlier + int(number.replace(",", "")) for number in (done, total)))
        for done in _COMPLETED.findall(lines)[-1:]:  # the last line of progress may be some way back
            reached = max(self._earlier + int(done), self.status["done"] or 0)
            self._count(reached, max(reached, self.status["total"] or 0))
        if time.monotonic() - self._written > (_SECONDS_BETWEEN_WRITES if self._unwritten else _SECONDS_WITHOUT_NEWS):
            self._write()

    def compiled(self) -> None:
        self.status["done"], self.status["growing"], self._due = self.status["total"], False, None

    def end(self, state: BuildState, findings: List[Finding]) -> None:
        self.status["state"], self.status["findings"] = state.value, findings
        self.status["resumes"] = self._due = None
        self._write()

    def _count(self, done: int, found: int) -> None:
        total = max(found, self._expected)
        self.status["done"], self.status["total"], self.status["growing"] = done, total, not self._expected
        left = self._pace.seconds_left(self.elapsed, done, total) if self._expected else None
        self._due = None if left is None else self.elapsed + left
        self._unwritten = True

    def _write(self) -> None:
        self.status["elapsed"] = self.elapsed
        # Bazel reports ever more seldom, so the estimate runs down in between. One that has run out says nothing.
        self.status["left"] = round(self._due - self.elapsed) if self._due and self._due > self.elapsed else None
        write_json(self._folder.status, self.status)
        self._written, self._unwritten = time.monotonic(), False


class Pace:
    """Estimates the time left from the later half of the time so far, as cache hits and small sources come first."""

    def __init__(self) -> None:
        self._start: Optional[float] = None
        self._marks: Deque[Tuple[float, int]] = collections.deque()

    def seconds_left(self, now: float, done: int, total: int) -> Optional[int]:
        if self._start is None:
            self._start = now
        self._marks.append((now, done))
        while len(self._marks) > 2 and now - self._marks[1][0] >= (now - self._start) * _SHARE:
            self._marks.popleft()
        then, done_then = self._marks[0]
        if now - then < _SHORTEST or done <= done_then:
            return None
        return round((total - done) * (now - then) / (done - done_then))


class PollAnswer(TypedDict):
    status: Optional[BuildStatus]
    manifest: Optional[Manifest]  # once it is done
    has_log: bool


def state_and_step(status: Optional[BuildStatus]) -> str:
    """Return the part of a status that a controller hears of at once. Counts and times can wait for the next poll."""
    return f"{status['state']} {status['step']}" if status else ""


def watch(home: Home, seen: Mapping[str, str], seconds: float) -> Dict[str, PollAnswer]:
    """Return as soon as a build's state or step differs from what was `seen`, or after `seconds`.

    Waiting here, on the builder, keeps the controller's round trips few.
    """
    deadline = time.monotonic() + seconds
    while True:
        statuses = {build_id: read_status(home.build(build_id)) for build_id in seen}
        news = any(state_and_step(status) != seen[build_id] for build_id, status in statuses.items())
        if news or time.monotonic() >= deadline:
            return {build_id: _answer_for(home.build(build_id), status) for build_id, status in statuses.items()}
        time.sleep(_SECONDS_BETWEEN_READS)


def _answer_for(folder: BuildFolder, status: Optional[BuildStatus]) -> PollAnswer:
    manifest = None
    if status and status["state"] == BuildState.RUNNING and not status["resumes"]:
        with contextlib.suppress(FileNotFoundError):
            status["elapsed"] += max(0.0, round(time.time() - os.path.getmtime(folder.status), 1))
    if status and status["state"] == BuildState.DONE:
        manifest = whole_manifest(folder.result, thorough=True)
        if manifest is None:
            status["state"] = BuildState.INTERRUPTED.value
    return {"status": status, "manifest": manifest, "has_log": os.path.exists(folder.log)}
