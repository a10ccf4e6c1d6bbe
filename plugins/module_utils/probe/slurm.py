"""Whether Slurm schedules this host, and whether jobs can be submitted from it."""

import shutil

from ..files import matching, text_of

# Where /proc hides root's processes, the daemon's file still shows.
_PID_FILES = ("run/slurmd.pid", "run/slurm*/slurmd.pid")


def runs_slurmd(root: str = "/") -> bool:
    names = (text_of(path) for path in matching(root, "proc/[0-9]*/comm"))
    return bool(matching(root, *_PID_FILES)) or "slurmd\n" in names


def has_sbatch() -> bool:
    return shutil.which("sbatch") is not None
