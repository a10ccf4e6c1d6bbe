"""Decides how much of a builder one build takes: its cores, memory, disk and priority."""

import contextlib
import os
import re
from typing import NamedTuple, Optional, Sequence

from ..diagnosis.known.machine import REMEDIES
from ..errors import FleetError
from ..home import Caches, Home
from ..probe.machine import free_mb, usable_cores, usable_memory_mb
from ..process import attempt
from ..records.job import Job
from ..records.status import Options
from .bazelrc import joined
from .trim import trim

# Bazel has been seen to hang with 176 jobs.
_MOST_JOBS = 128
_REMOTE_JOBS = 64
_LEAST_HEAP_MB = 256


_HEAP_EXHAUSTED = 33  # Bazel's exit status
_REPEATS = {"compiler-crash": 3, "download-failed": 3}
_SECONDS_BEFORE_DOWNLOAD = 2


class _MemoryUse(NamedTuple):
    job_mb: int
    bazel_mb: int
    largest_job_mb: int


_MEMORY_USE = {"tflite_runtime": _MemoryUse(1024, 512, 1024)}
_TENSORFLOW = _MemoryUse(2048, 2048, 3700)


class Size(NamedTuple):
    jobs: int
    cores: int
    memory_mb: int  # for actions
    heap_mb: int  # for Bazel


def size_here(job: Job, options: Options) -> Size:
    return size_for(job["package"], job["bazel_flags"], options, usable_cores(), usable_memory_mb()[1])


def size_for(package: str, flags: Sequence[str], options: Options, cores: int, available_mb: int) -> Size:
    use = _MEMORY_USE.get(package, _TENSORFLOW)
    cores = min(cores, options["max_jobs"] or cores, _MOST_JOBS)
    memory = min(available_mb, options["max_memory"] or available_mb)
    # The JVM's own choice, a quarter of the machine, is too little on a small board and ignores tf_max_memory.
    heap = max(memory // 4, min(memory // 2, use.bazel_mb), _LEAST_HEAP_MB)
    for_actions = max(memory - min(heap, use.bazel_mb), _LEAST_HEAP_MB)
    cores = max(1, min(cores, for_actions // use.job_mb))
    # With a remote executor, jobs counts its actions too, and only the resources bound what runs here.
    jobs = _jobs_in(flags) or (max(cores, _REMOTE_JOBS) if options["remote_executor"] else cores)
    return Size(min(jobs, options["max_jobs"] or jobs), cores, for_actions, heap)


def memory_for(package: str, jobs: int, most_mb: Optional[int]) -> int:
    """Return the megabytes with which `size_for` runs that many jobs, and in which the largest of them fits."""
    use = _MEMORY_USE.get(package, _TENSORFLOW)
    wanted = use.bazel_mb + max(jobs * use.job_mb, use.largest_job_mb)
    return min(wanted, most_mb or wanted)


def _jobs_in(flags: Sequence[str]) -> int:
    found = [re.fullmatch(r"(?:--jobs|-j)=(\d+)", flag) for flag in joined(flags)]
    return [0, *(int(match.group(1)) for match in found if match)][-1]


class Retry(NamedTuple):
    size: Size
    pause: int = 0


def retry_for(cause: str, status: int, size: Size, earlier: Sequence[str]) -> Optional[Retry]:
    """Say how to try again after a failure, or return None to stop. `earlier` has the causes of earlier tries."""
    repeats = earlier.count(cause)
    if cause == "out-of-memory":
        if status == _HEAP_EXHAUSTED:
            return Retry(_halved(size)._replace(heap_mb=size.heap_mb * 2)) if repeats < 2 else None
        # One job gets a second chance, as the memory may have been another user's for a moment.
        return Retry(_halved(size)) if size.jobs > 1 or repeats == 0 else None
    if repeats >= _REPEATS.get(cause, 0):
        return None
    return Retry(size, _SECONDS_BEFORE_DOWNLOAD * 2**repeats if cause == "download-failed" else 0)


def _halved(size: Size) -> Size:
    return size._replace(jobs=max(1, size.jobs // 2), cores=max(1, size.cores // 2))


def check_space(home: Home, least_mb: int) -> None:
    for folder in (home.builds, home.caches):
        free = free_mb(folder)
        if free < least_mb:
            message = f"Only {free} MB are free under {folder}, and tf_min_free_disk is {least_mb} MB."
            raise FleetError("disk-full", message, REMEDIES["disk-full"])


def trim_caches(home: Home, most_mb: int) -> int:
    """Bring Bazel's caches within their bound, and return the bytes freed."""
    caches = Caches(home)
    # Newer versions also keep unpacked repositories there, which must not lose single files.
    return trim([caches.disk, os.path.join(caches.repositories, "content_addressable")], most_mb)


def lower_priority() -> None:
    """Let other users come first for the processor, the disk and memory. Every child inherits this."""
    os.nice(19)
    attempt(["ionice", "-c", "2", "-n", "7", "-p", str(os.getpid())], timeout=60)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")


def keep_to_cores(most: Optional[int]) -> None:
    """Keep this process and its children to that many cores, unless a quota already does.

    There is no quota without systemd, nor for a user's unit before systemd 252.
    """
    if most and usable_cores() > most:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-most:])
