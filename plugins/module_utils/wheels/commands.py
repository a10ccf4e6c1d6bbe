"""Runs the commands that package a wheel, with their output in the build's log."""

import contextlib
import os
import signal
import subprocess
from typing import IO, Mapping, NamedTuple, Sequence

from ..diagnosis.scan import diagnose_file
from ..errors import FleetError
from ..process import NOT_FOUND, as_typed
from ..records.job import Job
from ..redaction import redacted

STEP_SECONDS = 4 * 3600  # packaging copies and compresses gigabytes, on a small board too
TOOL_SECONDS = 600


class PackagingContext(NamedTuple):
    job: Job
    checkout: str
    scratch: str  # a folder that is removed afterwards
    environment: Mapping[str, str]
    log: str


def run_logged(argv: Sequence[str], cwd: str, environment: Mapping[str, str], log: str) -> None:
    """Run a command with its output in the log, and raise the cause that this output shows."""
    with open(log, "ab", buffering=0) as file:
        file.write(os.fsencode(f"$ {as_typed(argv)}\n"))
        start = file.tell()
        try:
            status = _call(argv, cwd, environment, file)
        except (FileNotFoundError, PermissionError) as error:
            file.write(os.fsencode(f"ERROR: {error}\n"))
            status = NOT_FOUND
        except subprocess.TimeoutExpired as error:
            message = f"The wheel could not be packaged: `{as_typed(argv)}` had not ended after {STEP_SECONDS} s."
            raise FleetError(
                "unknown", message, f"Read the end of {log}. The next run keeps what was compiled."
            ) from error
        finally:
            _redact(log, start)
        if status == 0:
            return
        file.write(f"\nERROR: packaging ended with exit status {status if status > 0 else 128 - status}\n".encode())
    finding = diagnose_file(log, start)[0]
    raise FleetError(finding["cause"], f"The wheel could not be packaged: {finding['line']}", finding["remedy"])


def _redact(log: str, start: int) -> None:
    with open(log, "r+b") as file:
        file.seek(start)
        output = file.read().decode("utf-8", "surrogateescape")
        file.seek(start)
        file.write(redacted(output).encode("utf-8", "surrogateescape"))
        file.truncate()


def _call(argv: Sequence[str], cwd: str, environment: Mapping[str, str], log: IO[bytes]) -> int:
    with subprocess.Popen(
        argv, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    ) as child:
        try:
            return child.wait(STEP_SECONDS)
        except BaseException:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            raise
