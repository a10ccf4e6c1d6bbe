"""Keeps tools side by side under tf_home/tools, each made once and never seen half made."""

import contextlib
import os
import shlex
import shutil
from typing import Callable, Iterator, List, Mapping, Sequence

from ..errors import FleetError
from ..files import FINISHED
from ..home import Home
from ..storage import locked, read_versioned, write_json, write_text

TOOL_FORMAT = 1


class WouldMake(Exception):
    """In check mode, this ends a step at the first tool that it would have to make."""


class ToolCache:
    def __init__(self, home: Home, check_mode: bool = False, coming: Sequence[str] = ()) -> None:
        self.home = home
        self.coming = coming if check_mode else ()  # system packages that an earlier task would have installed
        self.check_mode = check_mode
        self.made: List[str] = []  # in check mode, what would be made
        self.notes: List[str] = []

    def path(self, kind: str, name: str) -> str:
        return os.path.join(self.home.tools, kind, name)

    def has(self, kind: str, name: str) -> bool:
        return read_versioned(os.path.join(self.path(kind, name), FINISHED), TOOL_FORMAT) is not None

    def provide(self, kind: str, name: str, make: Callable[[str], None]) -> str:
        """Return a tool's folder, after calling `make` to create it unless it is there.

        Conda's and Python's environments record their own path, so a tool cannot be made beside its place and renamed.
        It counts as there only once its marker is, and the next run clears away a folder without one.
        """
        folder = self.path(kind, name)
        if self.has(kind, name):
            return folder
        if self.check_mode:
            self.made.append(f"{kind}/{name}")
            raise WouldMake
        with locked(os.path.join(self.home.tools, kind, f".{name}.lock")):
            if not self.has(kind, name):
                shutil.rmtree(folder, ignore_errors=True)
                try:
                    make(folder)
                    write_json(os.path.join(folder, FINISHED), {"format": TOOL_FORMAT})
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                self.made.append(f"{kind}/{name}")
        return folder

    @contextlib.contextmanager
    def past_missing(self, then: str = "") -> Iterator[None]:
        """In check mode, go on after a tool that is not there yet. `then` is one that would be made from it."""
        try:
            yield
        except WouldMake:
            self.made += [then] if then and not any(name.startswith(then) for name in self.made) else []
        except FleetError as error:
            if not (self.coming and error.cause in ("missing-tool", "cuda-not-found")):
                raise

    def discard(self, kind: str, name: str) -> None:
        """Take back a tool that this run made and that nothing uses."""
        os.unlink(os.path.join(self.path(kind, name), FINISHED))
        shutil.rmtree(self.path(kind, name))
        self.made.remove(f"{kind}/{name}")


def write_launcher(path: str, command: Sequence[str], environment: Mapping[str, str], first: str = "") -> None:
    """Write a script that runs `command` with its own arguments added. `first` is a line of shell to run before."""
    lines = ["#!/bin/sh", *(f"export {name}={shlex.quote(value)}" for name, value in sorted(environment.items()))]
    lines += [first, f'exec {" ".join(shlex.quote(word) for word in command)} "$@"']
    write_text(path, "".join(f"{line}\n" for line in lines if line), 0o755)
