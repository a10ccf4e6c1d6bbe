"""The detached process that sees one build through, whether or not a controller is watching."""

import contextlib
import errno
import os
import shutil
import signal
import traceback
from typing import Iterator, List, Tuple

from ..diagnosis.remedies import REMEDIES
from ..errors import FleetError
from ..home import BuildFolder, Home
from ..process import attempt
from ..records.job import Job
from ..records.status import Finding, Submission
from ..redaction import remember_secrets
from ..storage import locked, remove_files, write_text
from .log import Failure, Log
from .processes import end_processes, give_way, keep_to_cores
from .progress import Progress
from .status import stored_job
from .steps import Steps
from .turns import submission_of, turn

CANCEL_SIGNAL = signal.SIGUSR1
_STOPPING = (CANCEL_SIGNAL, signal.SIGTERM)
_RESERVE_BYTES = 1 << 20
_HOOK_SECONDS = 600


class _Cancelled(BaseException):
    pass


def main(root: str) -> None:
    folder = BuildFolder(root)
    job, submission = stored_job(folder), submission_of(folder)
    if job is None or submission is None:
        raise SystemExit(f"Nothing was submitted in {root}.")
    remember_secrets({**job["configure_env"], **submission["network"]})
    log = Log(folder.log)
    with locked(folder.runner_lock):
        progress = Progress(folder, job["id"], submission["elapsed"])
        state, findings, wheel = _work(job, submission, progress, log)
        with contextlib.suppress(OSError):
            for finding in findings[:1]:
                log.say(f"stopped by {finding['cause']}: {finding['line']}")
        progress.end(state, findings)
        remove_files(folder.submission)
    # Outside the lock, so that the next build does not wait for it.
    _run_hook(submission, log, job["id"], state, findings, wheel)


def _work(job: Job, submission: Submission, progress: Progress, log: Log) -> Tuple[str, List[Finding], str]:
    home = Home(job["home"])
    folder = home.build(job["id"])
    try:
        with _interruptible(folder):
            give_way()
            keep_to_cores(submission["options"]["max_jobs"])
            write_text(folder.reserve, "0" * _RESERVE_BYTES)
            with turn(home, submission["ticket"]):
                return "done", [], Steps(job, submission, progress, log).run()
    except _Cancelled:
        return "cancelled", [], ""
    except Exception as error:
        return "failed", _findings(error, log), ""


@contextlib.contextmanager
def _interruptible(folder: BuildFolder) -> Iterator[None]:
    """SIGTERM, as at a shutdown, leaves the status as it is, so that the build counts as interrupted."""

    def stop(number: int, _frame: object) -> None:
        _ignore_signals()
        raise _Cancelled if number == CANCEL_SIGNAL else SystemExit(128 + number)

    try:
        for number in _STOPPING:
            signal.signal(number, stop)
        # Whoever waits for this runner takes the pid as the sign that it is up and hears signals.
        with open(folder.runner_lock, "w") as lock:
            lock.write(f"{os.getpid()}\n")
        yield
    finally:
        _ignore_signals()
        end_processes(folder)
        shutil.rmtree(folder.tmp, ignore_errors=True)
        remove_files(folder.reserve)


def _ignore_signals() -> None:
    # A handler and not SIG_IGN, which tf_on_finish would inherit.
    for number in _STOPPING:
        signal.signal(number, lambda *_: None)


def _findings(error: Exception, log: Log) -> List[Finding]:
    if isinstance(error, Failure):
        return error.findings
    if isinstance(error, FleetError):
        return [{"cause": error.cause, "line": error.message, "remedy": error.remedy}]
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return [{"cause": "disk-full", "line": str(error), "remedy": REMEDIES["disk-full"]}]
    with contextlib.suppress(OSError):
        log.say(traceback.format_exc())
    line = f"The runner met {type(error).__name__}: {error}."
    return [{"cause": "unknown", "line": line, "remedy": f"Read the end of {log.path}."}]


def _run_hook(submission: Submission, log: Log, build_id: str, state: str, findings: List[Finding], wheel: str) -> None:
    command = submission["options"]["on_finish"]
    if not command:
        return
    about = {
        "TFFLEET_ID": build_id,
        "TFFLEET_STATE": state,
        "TFFLEET_CAUSE": findings[0]["cause"] if findings else "",
        "TFFLEET_WHEEL": wheel,
        "TFFLEET_LOG": log.path,
    }
    finished = attempt(command, env={**os.environ, **submission["network"], **about}, timeout=_HOOK_SECONDS)
    if finished.status != 0:
        log.say(f"tf_on_finish ended with status {finished.status}: {finished.tail}")
