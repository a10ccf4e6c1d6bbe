"""Runs a playbook and shows how far it is: live bars in a terminal, plain lines elsewhere."""

import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import click
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import WAITING_FOR_SLURM, BuildState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.progress import (
    ProgressPrinter,
    gap_after,
    time_left,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.display.console import duration, printable, short_id
from tffleet.display.plan import print_plan
from tffleet.options import Fleet
from tffleet.passwords import ask_passwords
from tffleet.playbook import Folder, Step, run_playbook

_FRAME = 0.2  # seconds
_WORTH_A_LINE = 5.0  # seconds that a step has taken
_MOST_STEPS = 5


def watched(
    playbook: str,
    fleet: Fleet,
    variables: Mapping[str, object] | None = None,
    show_plan: bool = False,
    needed: str = "summary",
) -> dict[str, Any]:
    passwords = ask_passwords(fleet)
    view = (
        _Bars()
        if Console(stderr=True).is_interactive and sys.stderr.isatty() and not fleet.verbose
        else Lines(_print_line)
    )

    def watch(folder: Folder, steps: list[Step]) -> None:
        nonlocal show_plan
        if show_plan and (plan := folder.read("plan")):
            show_plan = False
            view.stop()
            print_plan(plan, errors=False)
            click.echo()
        view.show(steps, folder.progress(), time.monotonic())

    try:
        return run_playbook(playbook, fleet, passwords, variables, watch, needed)
    finally:
        view.stop()


def _print_line(line: str) -> None:
    click.echo(printable(line), err=True)


class Lines:
    """A quick step gets no line. A slow one gets one, and more at intervals that grow, so no run looks dead."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._ticker = ProgressPrinter(say)
        self._due: dict[tuple[str, float], float] = {}

    def show(self, steps: list[Step], builds: list[Any], now: float) -> None:
        for build in builds:
            self._ticker.update(build, build)
        if any(build["state"] in (BuildState.QUEUED, BuildState.RUNNING) for build in builds):
            return  # the builds' own lines say that the run lives
        for step in steps:
            elapsed = now - step.since
            if elapsed >= self._due.get((step.name, step.since), _WORTH_A_LINE):
                self._due[step.name, step.since] = elapsed + gap_after(elapsed)
                self._say(f"{step}, {duration(elapsed)}")

    def stop(self) -> None:
        """Lines leave nothing to erase."""


class _Bars:
    def __init__(self) -> None:
        self._spinner = Spinner("dots", "Starting", style="cyan")
        self._live = Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
        self._drawn = 0.0

    def show(self, steps: list[Step], builds: list[Any], now: float) -> None:
        if now - self._drawn < _FRAME:
            return
        self._drawn = now
        lines = [_line(_spoken(step, now), limit=self._live.console.width - 2) for step in steps[:_MOST_STEPS]]
        if lines:  # between two steps the last one stays
            self._spinner.update(text=Text("\n  ").join(lines))
        bars = Table.grid(padding=(0, 2))
        for build in builds:
            bars.add_row(*_bar(build, self._live.console.width))
        self._live.start()
        self._live.update(Group(bars, self._spinner), refresh=True)

    def stop(self) -> None:
        self._live.stop()


def _spoken(step: Step, now: float) -> str:
    return f"{step}, {duration(now - step.since)}" if now - step.since >= _WORTH_A_LINE else str(step)


def _bar(build: Any, width: int) -> list[RenderableType]:
    state = build["state"]
    done, total = (1, 1) if state == BuildState.DONE else (build["done"] or 0, build["total"])
    in_slurm = state == BuildState.QUEUED and build["step"].startswith(WAITING_FOR_SLURM)
    step = build["step"] if state == BuildState.RUNNING or in_slurm else state
    growing = state == BuildState.RUNNING and build["growing"]  # a share of such a total would say nothing
    paused = state == BuildState.RUNNING and build["resumes"]
    room = max(width // 5, len(step) if paused or in_slurm else 0)  # their ends say until when, or why
    return [
        _line(short_id(build["id"]), "cyan"),
        _line(f"on {build['builder']}", limit=width // 5),
        ProgressBar(
            None if growing else total or 1, done, width=width // 5, complete_style="cyan", finished_style="green"
        ),
        _line(f"{build['done']:,}/{build['total']:,}{'+' if growing else ''}" if build["total"] else ""),
        _line(duration(build["elapsed"])),
        _line(time_left(build).replace("about ", "~")),
        _line(
            step,
            "yellow" if paused else "red" if state in (BuildState.FAILED, BuildState.CANCELLED) else "",
            limit=room,
        ),
        _line(f"for {folded(build['hosts'])}" if width >= 120 else "", "dim", limit=width // 6),
    ]


def _line(text: str, style: str = "", limit: int = 200) -> Text:
    line = Text(printable(text), style, no_wrap=True, overflow="ellipsis")
    line.truncate(limit)
    return line
