"""Slurm's commands: what to ask `sbatch` for, and what has become of a build's batch job."""

import os
import re
import time
from typing import Iterator, List, NamedTuple, Optional, Sequence

from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder
from ..probe.location import is_local
from ..process import NOT_FOUND, Finished, as_typed, attempt
from ..records.job import Job
from ..records.status import Options
from ..storage import remove_files, write_text
from .sizing import memory_for

IN_THE_QUEUE = "waiting in Slurm's queue"
REMEDY = "Correct tf_slurm. On the builder, `sinfo` shows the partitions, their limits and their nodes' states."
USUAL_CORES = 16  # what a job asks for if the settings name no number
_CORES = ("-c", "--cpus-per-task")
_SIZE = (*_CORES, "-n", "--ntasks", "--ntasks-per-node", "--mincpus", "--cpus-per-gpu", "--exclusive")
_MEMORY = ("--mem", "--mem-per-cpu", "--mem-per-gpu")
_NODES = ("-w", "--nodelist", "-F", "--nodefile")
_EXCLUDED = ("-x", "--exclude")
# With these, `sbatch` would not return the id of one job that runs the build on this cluster.
_RESERVED = ("--wrap", "-a", "--array", "-W", "--wait", "--test-only", "-M", "--clusters", "-Q", "--quiet")
_ENDED = ("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED")
FORGOTTEN, TIMEOUT = "FORGOTTEN", "TIMEOUT"  # Slurm forgets a job some minutes after its end
# Unless it is told to enforce its limits, Slurm accepts a job that exceeds one, and lets it wait for ever.
_NEVER = re.compile(r"Partition(Time|Node)Limit|Max\w+PerJob|DependencyNeverSatisfied")
_SECONDS = 120


class BatchJob(NamedTuple):
    id: str
    state: str
    reason: str = ""
    node: str = ""
    exit_status: int = 0

    @property
    def has_ended(self) -> bool:
        return self.state in (*_ENDED, TIMEOUT, FORGOTTEN)

    @property
    def never_starts(self) -> bool:
        return self.state == "PENDING" and bool(_NEVER.search(self.reason))


class NoAnswerError(FleetError):
    """Slurm's controller is down or restarting."""


def value_of(words: Sequence[str], names: Sequence[str]) -> Optional[str]:
    """The last value of an option, written as `--exclude=a`, `--exclude a`, `-x a` or `-xa`. None if it is absent."""
    value = None
    for word, following in zip(words, [*words[1:], ""]):
        for name in names:
            joined = name + "=" if name.startswith("--") else name
            if word == name:
                value = following
            elif word.startswith(joined):
                value = word[len(joined) :]
    return value


def cores_in(words: Sequence[str]) -> Optional[int]:
    value = value_of(words, _CORES)
    return int(value) if value and value.isdecimal() else None


def reserved_in(words: Sequence[str]) -> List[str]:
    return [name for name in _RESERVED if value_of(words, [name]) is not None]


def without_nodes(words: Sequence[str], nodes: Sequence[str]) -> List[str]:
    named = value_of(words, _EXCLUDED)
    return [*words, "--exclude=" + ",".join([named, *nodes] if named else nodes)] if nodes else list(words)


def check_options(words: Sequence[str]) -> None:
    if words:
        _accepted(_test(words), words)


def request_for(job: Job, options: Options) -> List[str]:
    """tf_slurm, with what it leaves open: as many cores as Slurm would give, their memory, and the node."""
    asked = options.get("slurm") or []
    if not asked:
        return []
    check_options(asked)
    choices = ([*place, *size, *asked] for place in _places(job, asked) for size in _sizes(job, options))
    return next((words for words in choices if _test(words).status == 0), list(asked))


def _places(job: Job, asked: Sequence[str]) -> Iterator[List[str]]:
    """No other node sees a tf_home on this one's own disk."""
    if value_of(asked, _NODES) is None and is_local(os.path.realpath(job["home"]), text_of("/proc/self/mounts")):
        for node in _call("scontrol", "show", "aliases").stdout.split()[:1]:
            yield [f"--nodelist={node}"]
    yield []


def _sizes(job: Job, options: Options) -> List[List[str]]:
    """Best first. Slurm's own default is one core, and a cluster that does not count memory refuses `--mem`."""
    asked = options["slurm"]
    if value_of(asked, _SIZE) is None:
        most = options["max_jobs"] or USUAL_CORES
        choices = [(most >> n, [f"--cpus-per-task={most >> n}"]) for n in range(most.bit_length())]
    else:
        choices = [(cores_in(asked) or 0, [])]
    with_memory = [
        [*words, f"--mem={memory_for(job['package'], cores, options['max_memory'])}M"]
        for cores, words in choices
        if cores and value_of(asked, _MEMORY) is None
    ]
    return with_memory + [words for _, words in choices]


def _test(words: Sequence[str]) -> Finished:
    return _call("sbatch", "--test-only", "--wrap=true", *words)


def submit_job(folder: BuildFolder, words: Sequence[str], script: str) -> str:
    """Returns the job's id, and keeps it in the build's folder for a later runner and for `cancel`."""
    # Slurm fails a job whose folder or output it cannot open, and tells nobody why.
    own = ["--parsable", "--chdir=/", "--output=/dev/null", f"--wrap={script}"]
    job_id = _accepted(_call("sbatch", *own, *words, f"--job-name={_name_of(folder)}"), words).strip().split(";")[0]
    if not job_id.isdecimal():
        message = f"`sbatch {as_typed(words)}` submitted no job."
        raise FleetError("bad-setting", message, "Leave only the options of a job in tf_slurm.")
    write_text(folder.batch_job, f"{job_id}\n")
    return job_id


def job_of(folder: BuildFolder) -> Optional[BatchJob]:
    """The last one that was submitted for this build."""
    job_id = text_of(folder.batch_job).strip()
    if not job_id.isdecimal():
        return None
    shown = _call("scontrol", "--oneliner", "show", "job", job_id)
    if shown.status != 0 and "Invalid job id" not in shown.stderr:
        raise _no_answer(shown)
    values = dict(reversed(re.findall(r"(?:^| )(\w+)=(\S*)", shown.stdout)))
    if values.get("JobName") != _name_of(folder):  # ids start again when a cluster is set up anew
        return BatchJob(job_id, FORGOTTEN)
    status = int(values.get("ExitCode", "0").partition(":")[0])
    return BatchJob(job_id, values["JobState"], values.get("Reason", ""), values.get("BatchHost", ""), status)


def end_job(folder: BuildFolder) -> None:
    """Cancel the build's job, if it has one that waits or runs, and wait for its processes to end."""
    job = job_of(folder)
    if job and not job.has_ended:
        cancelled = _call("scancel", job.id)
        if cancelled.status != 0:
            message = f"Slurm did not cancel job {job.id}:\n{cancelled.tail}"
            raise FleetError("host-restriction", message, "Cancel it as the user who started the build.")
    deadline = time.monotonic() + _SECONDS
    while job and not job.has_ended and time.monotonic() < deadline:
        time.sleep(1)
        job = job_of(folder)


def forget_job(folder: BuildFolder, unless_waiting: bool) -> None:
    """Before a runner starts. A job that an earlier runner left in the queue can keep its place there."""
    job = job_of(folder)
    if job and (job.has_ended or not unless_waiting):
        end_job(folder)
        remove_files(folder.batch_job)


def _name_of(folder: BuildFolder) -> str:
    return f"tffleet-{os.path.basename(folder.root)}"


def _call(*argv: str) -> Finished:
    finished = attempt(argv, "/", timeout=_SECONDS)
    if finished.status == NOT_FOUND:
        remedy = "Put Slurm's commands on the PATH of SSH sessions there, or unset tf_slurm for this host."
        raise FleetError("missing-tool", f"tf_slurm is set, and {argv[0]} cannot be run: {finished.tail}", remedy)
    return finished


def _accepted(finished: Finished, words: Sequence[str]) -> str:
    if "Unable to contact slurm controller" in finished.stderr:
        raise _no_answer(finished)
    if finished.status != 0:
        raise FleetError("bad-setting", f"Slurm rejects `sbatch {as_typed(words)}`:\n{finished.tail}", REMEDY)
    return finished.stdout


def _no_answer(finished: Finished) -> FleetError:
    remedy = "Run the same command again once `scontrol ping` on the builder finds the controller up."
    return NoAnswerError("host-restriction", f"Slurm does not answer:\n{finished.tail}", remedy)
