"""Shows a build's progress as lines, and passes it to the command line's bars."""

import os
from collections.abc import Callable

from ...module_utils.build.progress import state_and_step
from ...module_utils.records.status import ACTIVE, BuildState, BuildStatus
from ...module_utils.storage import write_json
from ..planning.plan import Order
from ..wording import folded

PROGRESS_VARIABLE = "TFFLEET_PROGRESS"
_SHORTEST_GAP = 15.0
_LONGEST_GAP = 1800.0
_GAP_SHARE = 0.1


def progress_line(order: Order, status: BuildStatus) -> str:
    parts = [status["step"] if status["state"] in ACTIVE else status["state"]]
    if status["total"]:
        parts.append(f"{status['done']:,} of {'at least ' if status['growing'] else ''}{status['total']:,} actions")
    minutes, seconds = divmod(int(status["elapsed"]), 60)
    parts.append(f"{minutes // 60}:{minutes % 60:02}:{seconds:02}")
    parts += filter(None, [time_left(status)])
    return f"build {order['id']} on {order['builder']} for {folded(order['hosts'])}: {', '.join(parts)}"


def time_left(status: BuildStatus) -> str:
    seconds = status["left"]
    if seconds is None or status["state"] != BuildState.RUNNING:
        return ""
    minutes = max(1, round(seconds / 60))
    return f"about {minutes} min left" if minutes < 90 else f"about {minutes / 60:.1f} h left"


def gap_after(elapsed: float) -> float:
    """Return the seconds between two lines. They grow, so that a day-long build takes about a hundred lines."""
    return min(max(elapsed * _GAP_SHARE, _SHORTEST_GAP), _LONGEST_GAP)


class ProgressPrinter:
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._shown: dict[str, BuildStatus] = {}
        self.folder = os.environ.get(PROGRESS_VARIABLE)

    def update(self, order: Order, status: BuildStatus) -> None:
        if self.folder:
            about = {**status, "builder": order["builder"], "hosts": order["hosts"]}
            write_json(os.path.join(self.folder, f"{order['id']}.json"), about)
        if _is_news(self._shown.get(order["id"]), status):
            self._shown[order["id"]] = status
            self._show(progress_line(order, status))


def _is_news(last: BuildStatus | None, status: BuildStatus) -> bool:
    if last is None or state_and_step(last) != state_and_step(status):
        return True
    # One link step can take many minutes, and its line says that the build lives.
    gap = gap_after(last["elapsed"]) * (1 if status["done"] != last["done"] else 4)
    return status["elapsed"] - last["elapsed"] >= gap
