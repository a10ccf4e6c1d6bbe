"""Ends unfinished builds, and every process of theirs. What they have compiled stays in the caches."""

import contextlib
import os
import signal
import time
from typing import Iterable, List, Sequence

from ..home import BuildFolder, Home, is_held, locked_within
from ..storage import remove_files, write_json
from .launch import runner_pid
from .processes import end_processes, is_runner, runners_of
from .runner import CANCEL_SIGNAL
from .slurm import end_job
from .status import UNFINISHED, read_status, read_statuses

_PATIENCE = 90.0
_LOCK_SECONDS = 300


def cancel(home: Home, ids: Sequence[str], check_mode: bool) -> List[str]:
    """Returns the ids of those that were unfinished."""
    statuses = read_statuses(home)
    chosen = [build_id for build_id in ids if build_id in statuses and statuses[build_id]["state"] in UNFINISHED]
    if not check_mode:
        # The queue first, or the end of the running build would start the next.
        for build_id in sorted(chosen, key=lambda build_id: statuses[build_id]["state"] == "running"):
            _cancel(home.build(build_id))
    return chosen


def _cancel(folder: BuildFolder) -> None:
    with locked_within(folder.lock, _LOCK_SECONDS):
        end_job(folder)
        for number in (CANCEL_SIGNAL, signal.SIGKILL):
            _signal_runner(folder, number)
        status = read_status(folder)
        if status and status["state"] in UNFINISHED:  # its runner was not there to say so, or has lost its lock
            _send(runners_of(folder), signal.SIGKILL)
            status["state"], status["resumes"] = "cancelled", None
            write_json(folder.status, status)
        end_processes(folder)
        remove_files(folder.submission, folder.netrc, folder.host_bazelrc, folder.batch_job)


def _signal_runner(folder: BuildFolder, number: int) -> None:
    if not is_held(folder.runner_lock):
        return
    pid = runner_pid(folder)  # of another host's process, if Slurm's nodes share tf_home
    _send([pid] if pid and is_runner(pid, folder) else runners_of(folder), number)
    deadline = time.monotonic() + _PATIENCE
    while is_held(folder.runner_lock) and time.monotonic() < deadline:
        time.sleep(0.1)


def _send(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
