"""Times two Pythons alternately, so that the host's other load falls on both alike."""

import base64
import enum
import inspect
import json
import statistics
from typing import Any, Dict, List, Mapping, Optional, Tuple

from ..environment.accounts import THIS_USER, Account
from ..environment.layout import clean_environment
from ..errors import FleetError
from ..install.failures import failure
from ..process import attempt
from ..records.base import TypedDict
from ..storage import write_text
from . import workloads

_TIME_LIMIT = 1800
_NOISE = 1.03  # Two installs of one wheel differ by up to this, through where their code and data lie in memory.


class Workload(TypedDict):
    name: str
    tuned_seconds: float
    stock_seconds: float
    ratio: float  # the stock wheel's median time over the tuned one's
    low: float  # the stock wheel's best time over the tuned one's worst
    high: float  # its worst over the tuned one's best


class Pace(enum.Enum):
    FASTER = "faster"
    SLOWER = "slower"
    UNCLEAR = "no clear difference"


def pace_of(workload: Mapping[str, Any]) -> Pace:
    """A wheel counts as faster only if its worst run clearly beat the other's best."""
    if workload["low"] > _NOISE:
        return Pace.FASTER
    return Pace.SLOWER if workload["high"] < 1 / _NOISE else Pace.UNCLEAR


def time_both(
    tuned: str, stock: str, package: str, model: str, rounds: int, account: Account = THIS_USER
) -> Tuple[List[Workload], Optional[FleetError]]:
    """Return the figures, or none and why the stock wheel does not run.

    `model` is in base64. `account` runs `tuned`. A round runs the tuned wheel, the stock one twice, and the tuned one
    again, so that a load that rises or falls favours neither.
    """
    ours, theirs = [], []
    for _ in range(rounds):
        ours.append(_seconds("The installed wheel", tuned, package, model, account))
        try:
            theirs += [_seconds("The stock wheel", stock, package, model, THIS_USER) for _ in range(2)]
        except FleetError as error:
            return [], error
        ours.append(_seconds("The installed wheel", tuned, package, model, account))
    names = sorted(ours[0])
    return [summarise(name, [run[name] for run in ours], [run[name] for run in theirs]) for name in names], None


def summarise(name: str, tuned: List[float], stock: List[float]) -> Workload:
    return {
        "name": name,
        "tuned_seconds": statistics.median(tuned),
        "stock_seconds": statistics.median(stock),
        "ratio": statistics.median(stock) / statistics.median(tuned),
        "low": min(stock) / max(tuned),
        "high": max(stock) / min(tuned),
    }


def _seconds(what: str, python: str, package: str, model: str, account: Account) -> Dict[str, float]:
    environment = {**clean_environment(), "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
    with account.scratch("tffleet-compare-") as scratch:
        write_text(f"{scratch}/workloads.py", inspect.getsource(workloads))
        with open(f"{scratch}/model.tflite", "wb") as file:
            file.write(base64.b64decode(model))
        with account.borrowing(scratch):
            command = [*account.launcher(), python, "workloads.py", package, "model.tflite"]
            finished = attempt(command, scratch, environment, _TIME_LIMIT)
    if finished.status != 0:
        raise failure(what, finished, "verification-failed", "Run `tffleet status` to see whether the install works.")
    seconds: Dict[str, float] = json.loads(finished.stdout.splitlines()[-1])
    return seconds
