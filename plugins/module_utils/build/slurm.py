"""Runs a build as Slurm jobs, under tf_slurm.

The runner stays on the builder and submits batch jobs until one of them has ended the build. A job runs the runner's
code on its node, and reports through the build's folder as any runner does.
"""

import contextlib
import os
import re
import shlex
import sys
import time
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence

from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder, is_held
from ..probe.location import is_local
from ..probe.machine import common_cpuinfo, libc_version
from ..process import NOT_FOUND, Finished, as_typed, attempt
from ..records.job import Job
from ..records.status import ACTIVE, WAITING_FOR_SLURM, BuildState, Options, Submission
from ..storage import remove_files, write_text
from ..versions import numbers
from .processes import Log
from .progress import Progress
from .resources import memory_for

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

# A job's exit statuses: its node does not see the build's folder, or cannot run what the build runs.
_NO_FOLDER, UNFIT = 78, 79
_NO_PYTHON = (126, 127)
_MOST_JOBS_WITHOUT_PROGRESS = 3  # in a row
_MOST_UNFIT_NODES = 20
_LONGEST_POLL = 30.0
_SECONDS_BETWEEN_READS = 0.5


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
    """Return an option's last value, or None. It may be written `--exclude=a`, `--exclude a`, `-x a` or `-xa`."""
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


def check_sbatch_options(words: Sequence[str]) -> None:
    if words:
        _accepted(_dry_run(words), words)


def request_for(job: Job, options: Options) -> List[str]:
    """Complete tf_slurm with what it leaves open: as many cores as Slurm would give, their memory, and the node."""
    asked = options["slurm"]
    if not asked:
        return []
    check_sbatch_options(asked)
    choices = ([*place, *size, *asked] for place in _places(job, asked) for size in _sizes(job, options))
    return next((words for words in choices if _dry_run(words).status == 0), list(asked))


def _places(job: Job, asked: Sequence[str]) -> Iterator[List[str]]:
    """Yield options for where to run, the best first. No other node sees a tf_home on this one's own disk."""
    if value_of(asked, _NODES) is None and is_local(os.path.realpath(job["home"]), text_of("/proc/self/mounts")):
        for node in _call("scontrol", "show", "aliases").stdout.split()[:1]:
            yield [f"--nodelist={node}"]
    yield []


def _sizes(job: Job, options: Options) -> List[List[str]]:
    """Return options for the job's size, the best first.

    Slurm's own default is one core, and a cluster that does not count memory refuses `--mem`.
    """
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


def _dry_run(words: Sequence[str]) -> Finished:
    return _call("sbatch", "--test-only", "--wrap=true", *words)


def submit_job(folder: BuildFolder, words: Sequence[str], script: str) -> str:
    """Submit a job and return its id, which is also kept in the build's folder for a later runner and `cancel`."""
    # Slurm fails a job whose folder or output it cannot open, and tells nobody why.
    own = ["--parsable", "--chdir=/", "--output=/dev/null", f"--wrap={script}"]
    job_id = _accepted(_call("sbatch", *own, *words, f"--job-name={_name_of(folder)}"), words).strip().split(";")[0]
    if not job_id.isdecimal():
        message = f"`sbatch {as_typed(words)}` submitted no job."
        raise FleetError("bad-setting", message, "Leave only the options of a job in tf_slurm.")
    write_text(folder.batch_job, f"{job_id}\n")
    return job_id


def job_of(folder: BuildFolder) -> Optional[BatchJob]:
    """Return the last job that was submitted for this build."""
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
    """End an earlier runner's job before a new runner starts. With `unless_waiting`, a live job keeps its place."""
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


class SlurmJobs:
    def __init__(self, folder: BuildFolder, submission: Submission, progress: Progress, log: Log) -> None:
        self._folder, self._request, self._progress, self._log = folder, submission["sbatch"], progress, log
        self._unfit: Dict[str, str] = {}  # why, by node
        self._reached: Dict[str, int] = {}  # the most actions that any job got done, by step
        self._without_progress = 0

    def follow(self) -> BuildState:
        """Submit jobs until the build ends, and return its state. A job outlives a runner that is killed."""
        try:
            while True:
                with contextlib.suppress(NoAnswerError):
                    return self._follow()
                time.sleep(_LONGEST_POLL)
        except SystemExit:
            raise
        except BaseException:
            end_job(self._folder)
            self._progress.reload()
            raise

    def _follow(self) -> BuildState:
        since = time.monotonic()
        while not self._is_over():
            job = job_of(self._folder)
            if job is None:
                self._submit()
                since = time.monotonic()
            elif job.never_starts:
                message = f"Slurm would never start `sbatch {as_typed(self._request)}`. Its reason is {job.reason}."
                raise FleetError("bad-setting", message, REMEDY)
            elif not job.has_ended:
                self._show(job)
                self._sleep(min(max((time.monotonic() - since) / 10, 1), _LONGEST_POLL))
            elif not self._is_over():
                remove_files(self._folder.batch_job)
                self._log.say(f"Slurm job {job.id} ended as {job.state}")
                if job.state == "CANCELLED":
                    return BuildState.CANCELLED
                self._learn_from(job)
        return BuildState(self._progress.status["state"])

    def _is_over(self) -> bool:
        self._progress.reload()
        return self._progress.status["state"] not in ACTIVE and not is_held(self._folder.batch_lock)

    def _sleep(self, seconds: float) -> None:
        """Wait, but watch the build's folder, which tells of the end sooner than Slurm should be asked."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._is_over():
            time.sleep(_SECONDS_BETWEEN_READS)

    def _submit(self) -> None:
        words = without_nodes(self._request, list(self._unfit))
        remove_files(self._folder.batch_refusal)
        try:
            if self._unfit:
                check_sbatch_options(words)
            job_id = submit_job(self._folder, words, _batch_script(self._folder))
        except FleetError as error:
            if self._unfit and not isinstance(error, NoAnswerError):
                raise self._no_fit_node() from error
            raise
        self._log.say(f"submitted Slurm job {job_id}: sbatch {as_typed(words)}")

    def _show(self, job: BatchJob) -> None:
        step = f"{WAITING_FOR_SLURM} as job {job.id}" + ("" if job.reason == "None" else f" ({job.reason})")
        self._progress.reload()
        status = self._progress.status
        is_news = status["state"] in ACTIVE and status["step"] != step
        if job.state == "PENDING" and is_news and not is_held(self._folder.batch_lock):
            self._progress.wait(step)

    def _learn_from(self, job: BatchJob) -> None:
        """Raise if another job would fare no better than this one, which left the build unfinished."""
        if job.exit_status == _NO_FOLDER:
            raise FleetError(
                "bad-setting",
                f"Slurm job {job.id} ran on {job.node}, which does not see {self._folder.root}.",
                "Set this builder's tf_home to a folder that the nodes share, or name one of the nodes in tf_builder.",
            )
        if job.exit_status in (UNFIT, *_NO_PYTHON):
            self._unfit[job.node] = text_of(self._folder.batch_refusal) or f"cannot run {sys.executable}"
            self._log.say(f"the node {job.node} {self._unfit[job.node]}")
            if len(self._unfit) >= _MOST_UNFIT_NODES:
                raise self._no_fit_node()
            return
        status = self._progress.status
        step, done = re.sub(r" with \d.*", "", status["step"]), status["done"] or 0
        if status["state"] == BuildState.RUNNING and done > self._reached.get(step, -1):
            self._reached[step], self._without_progress = done, 0
        elif job.state != "PREEMPTED":
            self._without_progress += 1
        if self._without_progress >= _MOST_JOBS_WITHOUT_PROGRESS:
            message = f"{self._without_progress} Slurm jobs in a row got the build no further. "
            message += f"Job {job.id} ended as {job.state}."
            if job.state == TIMEOUT:
                raise FleetError("host-restriction", message, "Raise --time in tf_slurm. What was compiled is kept.")
            if job.state == "OUT_OF_MEMORY":
                raise FleetError("out-of-memory", message, "Raise --mem in tf_slurm. What was compiled is kept.")
            raise FleetError("unknown", message, f"Read the end of {self._log.path}, and slurmd's log on {job.node}.")

    def _no_fit_node(self) -> FleetError:
        reasons = "; ".join(f"{node} {why}" for node, why in self._unfit.items())
        remedy = "Choose nodes that are like the builder with --partition, --constraint or --nodelist in tf_slurm."
        return FleetError("no-builder", f"Slurm gave this build no node that can run it: {reasons}.", remedy)


def _batch_script(folder: BuildFolder) -> str:
    # A node may have a folder of its own at that path, but not with this builder's name in it.
    marker = os.path.join(folder.root, f"submitted-on-{os.uname().nodename}")
    write_text(marker, "")
    runner = " ".join(map(shlex.quote, [sys.executable, "-EsB", folder.runner_code, folder.root, "batch"]))
    return f"test -e {shlex.quote(marker)} || exit {_NO_FOLDER}; exec {runner} >>{shlex.quote(folder.log)} 2>&1"


def unfit_here(job: Job, submission: Submission) -> Optional[str]:
    """Return why this node cannot do the build, or None if it can. The plan has only seen the builder."""
    offered = common_cpuinfo(text_of("/proc/cpuinfo")).split()
    lacking = [flag for flag in submission["options"]["cpuinfo_flags"] if flag not in offered]
    if lacking:
        return f"has a CPU without {', '.join(lacking)}"
    ours, builders = libc_version(), submission["libc"]
    if ours and builders and numbers(ours) != numbers(builders):
        return f"has glibc {ours}, and the builder {builders}"
    toolchain = job["toolchain"]
    tools: List[str] = [toolchain["compiler"]["path"], toolchain["python"]["path"], toolchain["bazel"]["path"]]
    missing = [path for path in tools if not os.path.exists(path)]
    return f"lacks {', '.join(missing)}" if missing else None


def within_allocation(options: Options) -> Options:
    """Cap the options at the job's allocation, which Slurm enforces only where it is set up with cgroups."""
    cores, per_node, per_core = (
        int(os.environ.get(f"SLURM_{name}", 0)) for name in ("CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU")
    )
    within = options.copy()
    within["max_jobs"] = min(filter(None, (options["max_jobs"], cores)), default=None)
    within["max_memory"] = min(filter(None, (options["max_memory"], per_node or per_core * cores)), default=None)
    return within
