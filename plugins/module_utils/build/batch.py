"""A build under tf_slurm. Its runner stays on the builder and submits batch jobs until one of them has ended it.

A job runs the runner's code on its node, and reports through the build's folder as any runner does.
"""

import contextlib
import os
import re
import shlex
import sys
import time
from typing import Dict, List, Optional

from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder, is_held
from ..probe.machine import common_cpuinfo
from ..probe.system import libc_version
from ..process import as_typed
from ..records.job import Job
from ..records.status import Options, Submission
from ..storage import remove_files, write_text
from ..versions import numbers
from . import slurm
from .log import Log
from .progress import Progress
from .status import ACTIVE

# A job's exit statuses: its node does not see the build's folder, or cannot run what the build runs.
_NO_FOLDER, UNFIT = 78, 79
_NO_PYTHON = (126, 127)
_MOST_VAIN_JOBS = 3  # in a row
_MOST_UNFIT_NODES = 20
_LONGEST_POLL = 30.0
_GLANCE = 0.5


class Jobs:
    def __init__(self, folder: BuildFolder, submission: Submission, progress: Progress, log: Log) -> None:
        self._folder, self._request, self._progress, self._log = folder, submission["sbatch"], progress, log
        self._unfit: Dict[str, str] = {}  # why, by node
        self._reached: Dict[str, int] = {}  # the most actions that any job got done, by step
        self._vain = 0

    def follow(self) -> str:
        """Returns the state in which the build ended. The job outlives a runner that is killed or shut down."""
        try:
            while True:
                with contextlib.suppress(slurm.NoAnswerError):
                    return self._follow()
                time.sleep(_LONGEST_POLL)
        except SystemExit:
            raise
        except BaseException:
            slurm.end_job(self._folder)
            self._progress.reload()
            raise

    def _follow(self) -> str:
        since = time.monotonic()
        while not self._is_over():
            job = slurm.job_of(self._folder)
            if job is None:
                self._submit()
                since = time.monotonic()
            elif job.never_starts:
                message = f"Slurm would never start `sbatch {as_typed(self._request)}`. Its reason is {job.reason}."
                raise FleetError("bad-setting", message, slurm.REMEDY)
            elif not job.has_ended:
                self._show(job)
                self._sleep(min(max((time.monotonic() - since) / 10, 1), _LONGEST_POLL))
            elif not self._is_over():
                remove_files(self._folder.batch_job)
                self._log.say(f"Slurm job {job.id} ended as {job.state}")
                if job.state == "CANCELLED":
                    return "cancelled"
                self._learn_from(job)
        return self._progress.status["state"]

    def _is_over(self) -> bool:
        self._progress.reload()
        return self._progress.status["state"] not in ACTIVE and not is_held(self._folder.batch_lock)

    def _sleep(self, seconds: float) -> None:
        """The build's folder tells of its end sooner than Slurm should be asked."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not self._is_over():
            time.sleep(_GLANCE)

    def _submit(self) -> None:
        words = slurm.without_nodes(self._request, list(self._unfit))
        remove_files(self._folder.batch_refusal)
        try:
            if self._unfit:
                slurm.check_options(words)
            job_id = slurm.submit_job(self._folder, words, _script(self._folder))
        except FleetError as error:
            if self._unfit and not isinstance(error, slurm.NoAnswerError):
                raise self._no_fit_node() from error
            raise
        self._log.say(f"submitted Slurm job {job_id}: sbatch {as_typed(words)}")

    def _show(self, job: slurm.BatchJob) -> None:
        step = f"{slurm.IN_THE_QUEUE} as job {job.id}" + ("" if job.reason == "None" else f" ({job.reason})")
        self._progress.reload()
        status = self._progress.status
        is_news = status["state"] in ACTIVE and status["step"] != step
        if job.state == "PENDING" and is_news and not is_held(self._folder.batch_lock):
            self._progress.wait(step)

    def _learn_from(self, job: slurm.BatchJob) -> None:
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
        if status["state"] == "running" and done > self._reached.get(step, -1):
            self._reached[step], self._vain = done, 0
        elif job.state != "PREEMPTED":
            self._vain += 1
        if self._vain >= _MOST_VAIN_JOBS:
            message = f"{self._vain} Slurm jobs in a row got the build no further. Job {job.id} ended as {job.state}."
            if job.state == slurm.TIMEOUT:
                raise FleetError("host-restriction", message, "Raise --time in tf_slurm. What was compiled is kept.")
            if job.state == "OUT_OF_MEMORY":
                raise FleetError("out-of-memory", message, "Raise --mem in tf_slurm. What was compiled is kept.")
            raise FleetError("unknown", message, f"Read the end of {self._log.path}, and slurmd's log on {job.node}.")

    def _no_fit_node(self) -> FleetError:
        reasons = "; ".join(f"{node} {why}" for node, why in self._unfit.items())
        remedy = "Choose nodes that are like the builder with --partition, --constraint or --nodelist in tf_slurm."
        return FleetError("no-builder", f"Slurm gave this build no node that can run it: {reasons}.", remedy)


def _script(folder: BuildFolder) -> str:
    # A node may have a folder of its own at that path, but not with this builder's name in it.
    marker = os.path.join(folder.root, f"submitted-on-{os.uname().nodename}")
    write_text(marker, "")
    runner = " ".join(map(shlex.quote, [sys.executable, "-EsB", folder.runner_code, folder.root, "batch"]))
    return f"test -e {shlex.quote(marker)} || exit {_NO_FOLDER}; exec {runner} >>{shlex.quote(folder.log)} 2>&1"


def unfit_here(job: Job, submission: Submission) -> Optional[str]:
    """Why this node cannot do the build, if that is so. The plan has only seen the builder."""
    offered = common_cpuinfo(text_of("/proc/cpuinfo")).split()
    lacking = [flag for flag in submission["options"].get("cpuinfo_flags", []) if flag not in offered]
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
    """Slurm enforces an allocation only where it is set up with cgroups, but always tells it to the job."""
    cores, per_node, per_core = (
        int(os.environ.get(f"SLURM_{name}", 0)) for name in ("CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU")
    )
    within = options.copy()
    within["max_jobs"] = min(filter(None, (options["max_jobs"], cores)), default=None)
    within["max_memory"] = min(filter(None, (options["max_memory"], per_node or per_core * cores)), default=None)
    return within
