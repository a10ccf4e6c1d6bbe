"""Bounds every wait for a host, and says who is being waited for."""

import contextlib
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple
from urllib.parse import quote

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ...module_utils.files import text_of
from ...module_utils.storage import write_text

SILENCE = "No answer for"
# These fetch or compile for as long as the line and the machine need.
_LONG_STEPS = {"packages", "toolchain", "source", "configure", "dependencies_step", "bundle_step", "adopt", "compare"}
_LONG_FACTOR = 6
_FIRST_NOTICE = 300
_KEEP_ALIVE = "-o ServerAliveInterval=20 -o ServerAliveCountMax=6"


class Limit(NamedTuple):
    seconds: float
    setting: str = ""  # the one that raises it


class TimeLimits(NamedTuple):
    """These are a host's time limits in seconds."""

    probe: int = 120
    step: int = 3600

    @classmethod
    def of(cls, host: str) -> "TimeLimits":
        return cls(*map(int, text_of(_file(host)).split()))

    def keep_for(self, host: str) -> None:
        """Store the limits for the later tasks of this run."""
        if self != TimeLimits.of(host):
            write_text(_file(host), f"{self.probe} {self.step}")

    def limit(self, work: str) -> Limit:
        """Return the limit for `work`, which is a module's name or any other word."""
        if work == "probe":
            return Limit(self.probe, "tf_probe_timeout")
        return Limit(self.step * (_LONG_FACTOR if work in _LONG_STEPS else 1), "tf_step_timeout")


def _file(host: str) -> str:
    return str(Path(constants.DEFAULT_LOCAL_TMP, "tffleet-time-limits", quote(host, safe="")))


def keep_alive(connection: Any) -> None:
    """Have SSH itself give up on a host that is frozen or without power. The user's own options come first."""
    if connection.transport == "ssh":
        given = connection.get_option("ssh_common_args") or ""
        if _KEEP_ALIVE not in given:
            connection.set_option("ssh_common_args", f"{given} {_KEEP_ALIVE}")


class _Expired(BaseException):
    """The time is up. This is no Exception, because Ansible would catch that and try again."""


@contextlib.contextmanager
def bounded(host: str, what: str, limit: Limit) -> Iterator[None]:
    """Limit the time of a block. An outer limit, such as a task's own `timeout`, uses the same timer and prevails."""
    if signal.getitimer(signal.ITIMER_REAL)[0]:
        yield
        return
    began = time.monotonic()

    def tick(_number: int, frame: FrameType | None) -> None:
        waited = time.monotonic() - began
        if waited >= limit.seconds:
            _end_children(frame)
            raise _Expired
        Display().display(f"Waiting for {host}: {what}, {waited:.0f} s of at most {limit.seconds:.0f} s")
        signal.setitimer(signal.ITIMER_REAL, min(waited, limit.seconds - waited))

    previous = signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, min(limit.seconds / 4, _FIRST_NOTICE))
    try:
        yield
    except _Expired:
        allowed = f", which is all that {limit.setting} allows" if limit.setting else ""
        raise AnsibleConnectionFailure(f"{SILENCE} {limit.seconds:.0f} s{allowed}.") from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _end_children(frame: FrameType | None) -> None:
    """Kill the processes that the interrupted calls started. Ansible would leave ssh, and so the step, running."""
    while frame:
        for value in frame.f_locals.values():
            if isinstance(value, subprocess.Popen):
                with contextlib.suppress(OSError):
                    value.kill()
        frame = frame.f_back
