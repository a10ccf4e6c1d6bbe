"""Ranks, finds and ends the processes of one build.

Bazel's server and each of its actions start sessions of their own, so no process group holds them. All of them carry
a TMPDIR inside the build's folder, or descend from one that does.
"""

import contextlib
import os
import shutil
import signal
import time
from typing import Dict, Optional, Set

from ..files import text_of
from ..home import BuildFolder
from ..probe.machine import usable_cores
from ..process import attempt

_PATIENCE = 60.0


def give_way() -> None:
    """Other users come first for the processor, the disk and memory. Every child inherits this."""
    os.nice(19)
    attempt(["ionice", "-c", "2", "-n", "7", "-p", str(os.getpid())], timeout=_PATIENCE)
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")


def keep_to_cores(most: Optional[int]) -> None:
    """Unless a quota already does. There is none without systemd, nor for a user's unit before systemd 252."""
    if most and usable_cores() > most:
        with contextlib.suppress(OSError):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-most:])


def processes_of(folder: BuildFolder) -> Set[int]:
    parents: Dict[int, int] = {}
    found = set()
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError, ValueError):  # it ended, or is another user's
            with open(f"/proc/{pid}/stat", "rb") as stat:
                state, parent = stat.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[pid] = int(parent)
                if _carries(pid, folder.root):
                    found.add(pid)
    while True:
        children = {pid for pid, parent in parents.items() if parent in found} - found
        if not children:
            return found - {os.getpid()}
        found |= children


def _carries(pid: int, root: str) -> bool:
    with open(f"/proc/{pid}/environ", "rb") as environ:
        named = b"\0TMPDIR=" + os.fsencode(root) + b"/" in b"\0" + environ.read()
    return named and _shares(pid, root)


def _shares(pid: int, root: str) -> bool:
    """A container on this machine can have the same path for a build of its own."""
    return os.path.samefile(f"/proc/{pid}/root{os.path.realpath(root)}", root)


def runners_of(folder: BuildFolder) -> Set[int]:
    """By their command lines, for when the lock that holds a runner's pid is damaged."""
    found = set()
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError):
            if is_runner(pid, folder) and _shares(pid, folder.root):
                found.add(pid)
    return found


def is_runner(pid: int, folder: BuildFolder) -> bool:
    return text_of(f"/proc/{pid}/cmdline").endswith(f"\0{folder.runner_code}\0{folder.root}\0")


def end_processes(folder: BuildFolder) -> None:
    """Bazel saves its caches as it goes and by rename, so it needs no notice."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        running = processes_of(folder)
        if not running:
            break
        for pid in running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.05)
    # The next client would otherwise wait for the process that this folder names.
    shutil.rmtree(os.path.join(folder.output_base, "server"), ignore_errors=True)
