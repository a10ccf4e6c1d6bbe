"""Decides when a build may run: one at a time in the order of submission, and only within tf_build_hours."""

import contextlib
import fcntl
import os
import time
from typing import Callable, Dict, Iterator, Optional, TypeVar

from ..home import BuildFolder, Home, is_active, locked_within
from ..records.status import STATUS_FORMAT, Submission, upgrade_submission
from ..storage import locked, read_replaceable, remove_files, write_json
from .hours import HoursEnded, closed_until
from .processes import Log
from .progress import Progress
from .status import build_ids

_SECONDS_BETWEEN_LOOKS = 2.0

Result = TypeVar("Result")


def submission_of(folder: BuildFolder) -> Optional[Submission]:
    stored = read_replaceable(folder.submission, STATUS_FORMAT)
    return upgrade_submission(stored) if stored else None


def _tickets(home: Home) -> Dict[str, int]:
    tickets = {}
    for build_id in (build_id for build_id in build_ids(home) if is_active(home.build(build_id))):
        # Another user's ticket is unreadable. The lock still keeps the two builds apart.
        with contextlib.suppress(PermissionError):
            submission = submission_of(home.build(build_id))
            if submission:
                tickets[build_id] = submission["ticket"]
    return tickets


@contextlib.contextmanager
def next_ticket(home: Home) -> Iterator[int]:
    """Yield the next place in the queue. It counts as taken if its runner is up when the block ends."""
    with locked_within(os.path.join(home.root, "queue.lock")):
        yield max(_tickets(home).values(), default=0) + 1


@contextlib.contextmanager
def head_of_queue(home: Home, ticket: int) -> Iterator[None]:
    """Wait for the builds with earlier tickets, and keep every other build waiting until the block ends."""
    for build_id in [build_id for build_id, other in _tickets(home).items() if other < ticket]:
        folder = home.build(build_id)
        with contextlib.suppress(FileNotFoundError), open(folder.runner_lock, "rb") as lock:
            # That build may have ended and been submitted again, behind this one, since the tickets were read.
            if _tickets(home).get(build_id, ticket) < ticket:
                fcntl.flock(lock, fcntl.LOCK_SH)
    with locked(os.path.join(home.root, "turn.lock")):
        yield


class Pauses:
    """Keeps Bazel within tf_build_hours. A pause ends its processes, and its caches keep what has finished."""

    def __init__(self, folder: BuildFolder, submission: Submission, progress: Progress, log: Log) -> None:
        self._folder, self._progress, self._log = folder, progress, log
        self._hours = submission["options"]["build_hours"]

    def around(self, work: Callable[[], Result]) -> Result:
        """Start `work` anew after each pause. It has to pass Bazel's output to `read`."""
        while True:
            self._wait()
            with contextlib.suppress(HoursEnded):
                return work()

    def read(self, lines: str) -> None:
        self._progress.read(lines)
        if self._closed_until():
            raise HoursEnded

    def _wait(self) -> None:
        announced = None
        for until in iter(self._closed_until, None):
            step = f"paused until {time.strftime('%H:%M %Z', time.localtime(until))}"
            if until != announced:
                self._log.say(f"{step}, as tf_build_hours is {self._hours}")
                announced = until
            self._progress.pause(step, until)
            time.sleep(_SECONDS_BETWEEN_LOOKS)

    def _closed_until(self) -> Optional[int]:
        submission = submission_of(self._folder)
        if submission:
            self._hours = submission["options"]["build_hours"]
        return closed_until(self._hours, time.time())


def change_hours(folder: BuildFolder, hours: Optional[str], check_mode: bool) -> bool:
    """Give new hours to a runner that is already at work, and return whether it had others."""
    try:
        submission = submission_of(folder)
    except PermissionError:  # another user's build keeps the hours that they gave it
        return False
    if submission is None or submission["options"]["build_hours"] == hours:
        return False
    if not check_mode:
        submission["options"]["build_hours"] = hours
        write_json(folder.submission, submission, 0o600)
        if not is_active(folder):  # it has ended meanwhile, and the file holds secrets
            remove_files(folder.submission)
    return True
