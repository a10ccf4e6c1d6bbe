"""Runs a build's commands with their output in its log, and ends the processes that they leave behind."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import time
from typing import Callable, Dict, Iterator, List, Mapping, Optional, Sequence, Set

from ..diagnosis.known.machine import REMEDIES
from ..diagnosis.scan import diagnose_file
from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder
from ..process import as_typed
from ..records.status import Finding
from ..redaction import redacted
from .hours import HoursEnded

_BLOCK = 1 << 16
_TICK = 1.0
_INTERRUPT_SECONDS = 120

# A watcher gets the whole lines that came since its last call, at least once a second. It stops the command by raising.
Watcher = Callable[[str], None]

_KILL_SECONDS = 60.0


def within(seconds: float, argv: Sequence[str]) -> Watcher:
    """Return a watcher that stops a command which has not ended after that many seconds."""
    deadline = time.monotonic() + seconds

    def watch(_lines: str) -> None:
        if time.monotonic() > deadline:
            message = f"`{as_typed(argv)}` had not ended after {seconds:g} s."
            raise FleetError("unknown", message, "Read the end of the log. The next run keeps what was compiled.")

    return watch


def _interrupt(child: "subprocess.Popen[bytes]") -> None:
    """Ask Bazel's client to stop its server's work. The server does not notice a client that is killed."""
    try:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(child.pid, signal.SIGTERM)
            child.communicate(timeout=_INTERRUPT_SECONDS)
    finally:
        child.kill()


class Log:
    def __init__(self, path: str) -> None:
        self.path = path
        self._last_command = 0

    def say(self, text: str) -> None:
        with open(self.path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"tffleet: {redacted(text)}\n")

    def run(
        self, argv: Sequence[str], cwd: str, env: Mapping[str, str], watcher: Watcher, answer: Optional[str] = None
    ) -> int:
        """Run a command and return its exit status. With `answer`, standard output goes to that file instead."""
        self.say(as_typed(argv))
        self._last_command = os.path.getsize(self.path)
        # At end of file, configure takes a question's default in silence. On a closed descriptor, Python 3 fails
        # before it prints the question. One that is open for writing only shows the question and then fails.
        with open(os.devnull, "wb") as unreadable, open(answer or os.devnull, "wb") as apart:
            try:
                child = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env=env,
                    stdin=unreadable,
                    stdout=apart if answer else subprocess.PIPE,
                    stderr=subprocess.PIPE if answer else subprocess.STDOUT,
                    start_new_session=True,
                )
            except (FileNotFoundError, PermissionError) as error:
                remedy = (
                    "Check that tf_source has it, and that tf_home is not mounted noexec. "
                    "If it was removed on the builder, run `tffleet cancel` and `tffleet clean --older-than 0`."
                )
                raise FleetError("missing-tool", f"Cannot run {argv[0]} in {cwd}: {error}.", remedy) from error
        with child:
            try:
                self._copy(child, watcher)
                while child.poll() is None:  # it may close its output and go on
                    watcher("")
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        child.wait(_TICK)
            except HoursEnded:
                _interrupt(child)
                raise
            except BaseException:
                child.kill()
                raise
        return child.returncode

    def _copy(self, child: "subprocess.Popen[bytes]", watcher: Watcher) -> None:
        pipe = child.stdout or child.stderr
        assert pipe
        pending = b""
        with open(self.path, "ab") as file:
            while True:
                # A process that the command left behind may keep the pipe open.
                ended = child.poll() is not None
                readable = select.select([pipe], [], [], 0 if ended else _TICK)[0]
                block = os.read(pipe.fileno(), _BLOCK) if readable else b""
                last = not block and (ended or bool(readable))
                lines, newline, pending = (pending + block).rpartition(b"\n")
                if pending and (last or len(pending) > _BLOCK):
                    lines, newline, pending = lines + newline + pending, b"\n", b""
                text = redacted((lines + newline).decode("utf-8", "surrogateescape"))
                file.write(text.encode("utf-8", "surrogateescape"))
                file.flush()
                watcher(text)
                if last:
                    return

    def last_output(self) -> Iterator[str]:
        with open(self.path, encoding="utf-8", errors="replace") as file:
            file.seek(self._last_command)
            yield from file

    def findings(self, status: int) -> List[Finding]:
        """Return why the last command failed, root cause first. There is always at least one finding."""
        line = f"The command ended with status {status}."
        cause = "out-of-memory" if status in (-9, 137) else "unknown"
        return diagnose_file(self.path, self._last_command) or [
            {"cause": cause, "line": line, "remedy": REMEDIES[cause]}
        ]


class Failure(FleetError):
    """A command has failed. The error holds every finding in its log."""

    def __init__(self, findings: List[Finding]) -> None:
        super().__init__(findings[0]["cause"], findings[0]["line"], findings[0]["remedy"])
        self.findings = findings


def processes_of(folder: BuildFolder) -> Set[int]:
    """Find a build's processes: they have a TMPDIR inside its folder, or descend from one that has.

    Bazel's server and each of its actions start sessions of their own, so no process group holds them.
    """
    parents: Dict[int, int] = {}
    found = set()
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError, ValueError):  # it ended, or is another user's
            with open(f"/proc/{pid}/stat", "rb") as stat:
                state, parent = stat.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                parents[pid] = int(parent)
                if _has_tmpdir_in(pid, folder.root):
                    found.add(pid)
    while True:
        children = {pid for pid, parent in parents.items() if parent in found} - found
        if not children:
            return found - {os.getpid()}
        found |= children


def _has_tmpdir_in(pid: int, root: str) -> bool:
    with open(f"/proc/{pid}/environ", "rb") as environ:
        named = b"\0TMPDIR=" + os.fsencode(root) + b"/" in b"\0" + environ.read()
    return named and _sees_same_folder(pid, root)


def _sees_same_folder(pid: int, root: str) -> bool:
    """Rule out a process in a container, which can have the same path for a build of its own."""
    return os.path.samefile(f"/proc/{pid}/root{os.path.realpath(root)}", root)


def runners_of(folder: BuildFolder) -> Set[int]:
    """Find a build's runners by their command lines, for when the lock that holds the pid is damaged."""
    found = set()
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError):
            if is_runner(pid, folder) and _sees_same_folder(pid, folder.root):
                found.add(pid)
    return found


def is_runner(pid: int, folder: BuildFolder) -> bool:
    return text_of(f"/proc/{pid}/cmdline").endswith(f"\0{folder.runner_code}\0{folder.root}\0")


def end_processes(folder: BuildFolder) -> None:
    """Kill all of a build's processes. Bazel saves its caches as it goes and by rename, so it needs no notice."""
    deadline = time.monotonic() + _KILL_SECONDS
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
