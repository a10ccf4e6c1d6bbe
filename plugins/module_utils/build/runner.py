"""The runner is the detached process that sees one build through, whether or not a controller is watching."""

import contextlib
import errno
import os
import shutil
import signal
import time
import traceback
from typing import Callable, Iterator, List, NamedTuple, Tuple

from ..diagnosis.known.machine import REMEDIES
from ..errors import FleetError
from ..files import matching
from ..home import BuildFolder, Home, is_held
from ..process import attempt
from ..records.job import Job, build_folder, stored_job
from ..records.status import BuildState, Finding, Submission
from ..redaction import remember_secrets
from ..storage import locked, remove_files, write_text
from .processes import Failure, Log, end_processes
from .progress import Progress
from .queue import head_of_queue, submission_of
from .resources import keep_to_cores, lower_priority
from .slurm import UNFIT, SlurmJobs, unfit_here, within_allocation
from .status import runner_status
from .steps import Steps

CANCEL_SIGNAL = signal.SIGUSR1
_STOPPING = (CANCEL_SIGNAL, signal.SIGTERM)
_RESERVE_BYTES = 1 << 20
_HOOK_SECONDS = 600
_SIGNAL_SECONDS = 2


class Outcome(NamedTuple):
    state: BuildState
    findings: List[Finding]  # why it failed


class _Cancelled(BaseException):
    pass


def main(root: str, role: str = "runner") -> None:
    """Run the build in the folder `root`. A Slurm job calls this with the role `batch`."""
    folder = BuildFolder(root)
    log = Log(folder.log)
    if role == "batch":
        _as_batch_job(folder, log)
        return
    job, submission = _submitted(folder)
    work = _through_slurm if submission["sbatch"] else _on_the_builder
    with locked(folder.runner_lock):
        progress = Progress(folder, job["id"], submission["elapsed"])
        outcome = _outcome_of(lambda: work(job, submission, progress, log), log)
        _end(folder, progress, log, outcome)
    # The hook runs outside the lock, so that the next build does not wait for it.
    _run_hook(folder, submission, log, outcome)


def _submitted(folder: BuildFolder) -> Tuple[Job, Submission]:
    job, submission = stored_job(folder), submission_of(folder)
    if job is None or submission is None:
        raise SystemExit(f"Nothing was submitted in {folder.root}.")
    remember_secrets({**job["configure_env"], **submission["network"]})
    return job, submission


def _on_the_builder(job: Job, submission: Submission, progress: Progress, log: Log) -> Outcome:
    home = Home(job["home"])
    folder = home.build(job["id"])
    with _tidied_after(folder), _interruptible(folder.runner_lock):
        lower_priority()
        keep_to_cores(submission["options"]["max_jobs"])
        write_text(folder.reserve, "0" * _RESERVE_BYTES)
        with head_of_queue(home, submission["ticket"]):
            Steps(job, submission, progress, log).run()
    return Outcome(BuildState.DONE, [])


def _through_slurm(job: Job, submission: Submission, progress: Progress, log: Log) -> Outcome:
    folder = build_folder(job)
    with _interruptible(folder.runner_lock):
        return Outcome(SlurmJobs(folder, submission, progress, log).follow(), progress.status["findings"])


def _as_batch_job(folder: BuildFolder, log: Log) -> None:
    with contextlib.ExitStack() as held:
        with locked(folder.lock):
            if is_held(folder.batch_lock):
                raise SystemExit(f"Another job works in {folder.root}.")
            held.enter_context(locked(folder.batch_lock))
        job, submission = _submitted(folder)
        refusal = unfit_here(job, submission)
        if refusal:
            write_text(folder.batch_refusal, refusal)
            raise SystemExit(UNFIT)
        submission["options"] = within_allocation(submission["options"])
        before = runner_status(folder)
        progress = Progress(folder, job["id"], before["elapsed"] if before else 0.0)
        progress.step("starting its Slurm job")
        log.say(f"Slurm job {os.environ['SLURM_JOB_ID']} runs on {os.uname().nodename}")
        outcome = _outcome_of(lambda: _on_the_node(job, submission, progress, log), log)
        if is_held(folder.runner_lock):  # the runner does the rest
            progress.end(*outcome)
            return
        _end(folder, progress, log, outcome)
    _run_hook(folder, submission, log, outcome)


def _on_the_node(job: Job, submission: Submission, progress: Progress, log: Log) -> Outcome:
    folder = build_folder(job)
    with _tidied_after(folder), _interruptible(folder.batch_lock):
        signal.signal(CANCEL_SIGNAL, signal.SIG_IGN)  # here it is only a warning, which `sbatch --signal` asks for
        write_text(folder.reserve, "0" * _RESERVE_BYTES)
        try:
            Steps(job, submission, progress, log).run()
        except Exception:
            time.sleep(_SIGNAL_SECONDS)  # Slurm stops all processes of a job, and may have begun with Bazel's
            raise
    return Outcome(BuildState.DONE, [])


def _outcome_of(work: Callable[[], Outcome], log: Log) -> Outcome:
    try:
        return work()
    except _Cancelled:
        return Outcome(BuildState.CANCELLED, [])
    except Exception as error:
        return Outcome(BuildState.FAILED, _findings(error, log))


def _end(folder: BuildFolder, progress: Progress, log: Log, outcome: Outcome) -> None:
    with contextlib.suppress(OSError):
        for finding in outcome.findings[:1]:
            log.say(f"stopped by {finding['cause']}: {finding['line']}")
    progress.end(*outcome)
    remove_files(folder.submission, folder.batch_job)


@contextlib.contextmanager
def _interruptible(own_lock: str) -> Iterator[None]:
    """Let signals end the block. SIGTERM, as at a shutdown, leaves a status that counts as interrupted."""

    def stop(number: int, _frame: object) -> None:
        _ignore_signals()
        raise _Cancelled if number == CANCEL_SIGNAL else SystemExit(128 + number)

    try:
        for number in _STOPPING:
            signal.signal(number, stop)
        # Whoever waits for this runner takes the pid as the sign that it is up and hears signals.
        with open(own_lock, "w") as lock:
            lock.write(f"{os.getpid()}\n")
        yield
    finally:
        _ignore_signals()


@contextlib.contextmanager
def _tidied_after(folder: BuildFolder) -> Iterator[None]:
    try:
        yield
    finally:
        end_processes(folder)
        shutil.rmtree(folder.tmp, ignore_errors=True)
        remove_files(folder.reserve)


def _ignore_signals() -> None:
    # tf_on_finish would inherit SIG_IGN, but not a handler.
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


def _run_hook(folder: BuildFolder, submission: Submission, log: Log, outcome: Outcome) -> None:
    command = submission["options"]["on_finish"]
    if not command:
        return
    state, findings = outcome
    wheels = matching(folder.result, "*.whl") if state is BuildState.DONE else []
    about = {
        "TFFLEET_ID": os.path.basename(folder.root),
        "TFFLEET_STATE": state.value,
        "TFFLEET_CAUSE": findings[0]["cause"] if findings else "",
        "TFFLEET_WHEEL": next(iter(wheels), ""),
        "TFFLEET_LOG": log.path,
    }
    finished = attempt(command, env={**os.environ, **submission["network"], **about}, timeout=_HOOK_SECONDS)
    if finished.status != 0:
        log.say(f"tf_on_finish ended with status {finished.status}: {finished.tail}")
