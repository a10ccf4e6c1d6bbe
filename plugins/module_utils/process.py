"""Runs a command from an argument list, never through a shell."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from typing import Callable, Mapping, NamedTuple, Optional, Sequence, Tuple

from .errors import FleetError
from .redaction import redacted

NOT_FOUND = 127
TIMED_OUT = 124
KILLED = "The kernel's usual reason is a lack of memory. Free some, and run again."
_FULL = "Free space on the disk that is named, as with `tffleet clean --older-than 0`, or set tf_home to a larger one."
_QUOTED_LINES = 15
_GLANCE = 0.5


class Finished(NamedTuple):
    status: int  # negative for a signal
    stdout: str
    stderr: str

    @property
    def tail(self) -> str:
        lines = (self.stdout + self.stderr).strip().splitlines()[-_QUOTED_LINES:]
        return "\n".join(redacted(line)[:400] for line in lines)

    @property
    def filled_the_disk(self) -> bool:
        return any(words in self.stdout + self.stderr for words in ("No space left on device", "Disk quota exceeded"))


def attempt(
    argv: Sequence[str],
    cwd: Optional[str] = None,
    env: Optional[Mapping[str, str]] = None,
    timeout: Optional[float] = None,
    abandoned: Optional[Callable[[], bool]] = None,
) -> Finished:
    """Run a command to its end. A missing program and a time-out get the exit statuses that a shell gives them.

    `abandoned` is asked now and then, and brings the time-out forward.
    """
    try:
        child = subprocess.Popen(
            argv,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            # A group of its own lets a time-out end the command's children too.
            start_new_session=timeout is not None,
        )
    except OSError as error:
        return Finished(NOT_FOUND, "", str(error))
    try:
        stdout, stderr = _output_of(child, timeout, abandoned)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        stdout, stderr = child.communicate()
        return Finished(TIMED_OUT, stdout, f"{stderr}\nNo end after {timeout} s.")
    return Finished(child.returncode, stdout, stderr)


def _output_of(
    child: "subprocess.Popen[str]", timeout: Optional[float], abandoned: Optional[Callable[[], bool]]
) -> Tuple[str, str]:
    if abandoned is None or timeout is None:
        return child.communicate(timeout=timeout)
    deadline = time.monotonic() + timeout
    while True:
        try:
            return child.communicate(timeout=_GLANCE)
        except subprocess.TimeoutExpired:
            if abandoned() or time.monotonic() >= deadline:
                raise


def run(
    argv: Sequence[str],
    cause: str,
    remedy: str,
    cwd: Optional[str] = None,
    env: Optional[Mapping[str, str]] = None,
    timeout: Optional[float] = None,
) -> str:
    """Run a command and return its output, or raise `cause`, unless the host lacked disk or memory for it."""
    finished = attempt(argv, cwd, env, timeout)
    if finished.status != 0:
        if finished.filled_the_disk:
            cause, remedy = "disk-full", _FULL
        elif finished.status == -signal.SIGKILL:
            cause, remedy = "out-of-memory", KILLED
        raise FleetError(cause, f"`{as_typed(argv)}` ended with status {finished.status}:\n{finished.tail}", remedy)
    return finished.stdout


def as_typed(argv: Sequence[str]) -> str:
    return " ".join(shlex.quote(redacted(word)) for word in argv)
