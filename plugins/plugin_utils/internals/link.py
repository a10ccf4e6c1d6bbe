"""Keeps up the connection to a builder, and makes it anew when it breaks."""

import base64
import contextlib
import itertools
import shlex
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils.errors import FleetError
from .action import FleetAction, say
from .failures import explained, failure_of
from .timeouts import Limit

Value = TypeVar("Value")
_LONGEST_PAUSE = 30
_SECONDS_OF_SILENCE = 300
_MOST_MISHAPS = 3
_CHUNK_MB = 8


class _Broken(Exception):
    pass


class Link:
    def __init__(self, action: FleetAction, reconnect_timeout: float) -> None:
        self._action, self._reconnect_timeout = action, reconnect_timeout
        self._connection = action._connection
        self._unreadable = False  # the builder's files, for the user who logged in
        self._name = action.peer

    def call(self, module: str, arguments: dict[str, Any]) -> dict[str, Any]:
        def once() -> dict[str, Any]:
            with self._action.waiting(module, Limit(arguments.get("seconds", 0) + _SECONDS_OF_SILENCE)):
                result = self._action.execute(module, arguments)
            if result.get("failed"):
                # Without a cause, the module was cut short.
                raise failure_of(result) if "cause" in result else _Broken(failure_of(result).message)
            return result

        return self._persistently(once)

    def fetch(self, source: str, destination: Path) -> None:
        """Stream a file from the builder. Under `become`, Ansible's `fetch` would pass it through a module's result."""

        @self._action.waiting("transfer")
        def once() -> None:
            if not self._unreadable:
                try:
                    self._connection.fetch_file(source, str(destination))
                except (AnsibleError, PermissionError) as error:
                    if isinstance(error, AnsibleConnectionFailure) or not self._connection.become:
                        raise
                    self._unreadable = True
            if self._unreadable:
                self._fetch_as_other_user(source, destination)

        self._persistently(once)

    def _fetch_as_other_user(self, source: str, destination: Path) -> None:
        """A transfer runs as the user who logged in. What that user may not read comes in pieces."""
        path = shlex.quote(source)
        with destination.open("wb") as file:
            for piece in itertools.count():
                # With a terminal, dd's report would land in the middle of the data.
                read = f"dd if={path} bs=1048576 skip={piece * _CHUNK_MB} count={_CHUNK_MB} 2>/dev/null"
                result = self._action._low_level_execute_command(f"test -r {path} && {read} | base64")
                if result["rc"] != 0:
                    raise _Broken(f"Cannot read {source}. {result['stderr']}")
                # A warning from sudo holds spaces, and base64 none.
                lines = (line.strip() for line in result["stdout"].splitlines())
                data = base64.b64decode("".join(line for line in lines if " " not in line))
                file.write(data)
                if len(data) < _CHUNK_MB << 20:
                    return

    def _persistently(self, work: Callable[[], Value]) -> Value:
        deadline, pause, mishaps = None, 1.0, 0
        while True:
            try:
                return work()
            except AnsibleConnectionFailure as error:
                if deadline is None:
                    deadline = time.monotonic() + self._reconnect_timeout
                    say(f"{self._name}: connection lost; trying again for up to {self._reconnect_timeout} s")
                if time.monotonic() >= deadline:
                    reason = self._action.lost(error).message
                    remedy = "Run the same command again when it is back. Its builds need no controller to go on."
                    raise FleetError("unreachable", f"Lost {self._name}: {reason}", remedy) from error
            except (AnsibleError, _Broken) as error:
                # A host that is shutting down fails in these ways too, but only for a moment.
                mishaps += 1
                if mishaps > _MOST_MISHAPS:
                    raise explained(f"{self._name}: {error}") from error
            self._reset()
            time.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_PAUSE)

    def _reset(self) -> None:
        self._connection._shell.tmpdir = None  # a reboot may have removed it
        with contextlib.suppress(AnsibleError), self._action.waiting("probe"):
            self._connection.reset()
