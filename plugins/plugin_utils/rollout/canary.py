"""Lets a wheel's hosts through: one canary, then the rest, within tf_max_failures.

Each host's task is a process of its own, so they agree through files in the run's folder. A host needs one of the
wheel's seats while it installs, and a failure uses its seat up. Until a host has passed there is one seat, and then
there are tf_max_failures + 1. So the limit holds however many forks Ansible has. A host that waits for the canary
prepares meanwhile.
"""

import contextlib
import fcntl
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ...module_utils.records.install import InstallState
from ...module_utils.storage import locked
from ..problems import HostOutcome
from ..run import FileMap

_PAUSE = 0.1
_SECONDS_RESERVED = 10  # the canary may be busy with another wheel, or wait for a fork that the others hold
# These say nothing about the wheel, so another host takes the canary's place.
_OF_THE_HOST = ("bad-setting", "disk-full", "missing-tool", "unknown-format")
# A host that ends so has not shown in this run that the wheel works, so another takes its place too.
_UNVERIFIED = (InstallState.OFF, InstallState.HELD, InstallState.CURRENT, InstallState.UPDATED)


class CanaryGate:
    def __init__(self, folder: Path, limit: int | None, canary: Callable[[], str | None]) -> None:
        """`canary` names the host for which the first seat is reserved: "" for any, None if none is needed."""
        self._folder = folder
        self._limit = limit
        self._failures: FileMap[HostOutcome] = FileMap(folder / "failures")
        self._marks: FileMap[bool] = FileMap(folder / "marks")
        self._reserved: FileMap[tuple[str, float]] = FileMap(folder / "reserved")
        with locked(str(folder / "opening")):
            if "passed" not in self._marks:
                first = canary()
                self._reserved["first"] = (first or "", time.monotonic() + _SECONDS_RESERVED)
                self._marks["passed"] = first is None

    def admit(
        self, install: Callable[[], HostOutcome], host: str = "", prepare: Callable[[], object] | None = None
    ) -> HostOutcome | list[HostOutcome]:
        """Return the outcome of `install`, or the failures that kept it from being called.

        A host's own earlier failure does not hold it back.
        """
        while True:
            passed = self._marks["passed"]
            if passed and self._limit is None:
                return install()
            seats = [str(number) for number in range((self._limit or 0) + 1 if passed else 1)]
            usable = [seat for seat in seats if seat not in self._failures]
            if not usable:
                failures = [self._failures[seat] for seat in seats]
                return install() if any(failure.host == host for failure in failures) else failures
            for seat in usable if passed or self._may_go_first(host) else ():
                with self._taking(seat) as taken:
                    if taken and seat not in self._failures and passed == self._marks["passed"]:
                        if not passed:
                            self._marks["begun"] = True
                        return self._note(seat, install())
            if prepare and not passed:
                prepare()
                prepare = None
            time.sleep(_PAUSE)

    def _may_go_first(self, host: str) -> bool:
        canary, until = self._reserved["first"]
        return canary in ("", host) or "begun" in self._marks or time.monotonic() > until

    def _note(self, seat: str, outcome: HostOutcome) -> HostOutcome:
        if outcome.state == InstallState.FAILED:
            if self._limit is not None or outcome.cause not in _OF_THE_HOST:
                self._failures[seat] = outcome
        elif not outcome.cause and outcome.state not in _UNVERIFIED:
            self._marks["passed"] = True
        return outcome

    @contextlib.contextmanager
    def _taking(self, seat: str) -> Iterator[bool]:
        with (self._folder / f"seat-{seat}").open("w") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                taken = False
            else:
                taken = True
            yield taken
