"""Times two Pythons alternately, so that the host's other load falls on both alike."""

import base64
import inspect
import json
import statistics
from typing import Dict, List, Optional, Tuple

from ..environment.accounts import THIS_USER, Account
from ..environment.layout import clean_environment
from ..errors import FleetError
from ..install.failures import failure
from ..process import attempt
from ..records.base import TypedDict
from ..storage import write_text
from . import workloads

_TIME_LIMIT = 1800


class Workload(TypedDict):
    name: str
    tuned_seconds: float
    stock_seconds: float
    ratio: float  # the stock wheel's time over the tuned one's: the median of the rounds
    low: float
    high: float


def time_both(
    tuned: str, stock: str, package: str, model: str, rounds: int, account: Account = THIS_USER
) -> Tuple[List[Workload], Optional[FleetError]]:
    """Return the figures, or none and why the stock wheel does not run.

    `model` is in base64. `account` runs `tuned`.
    """
    pairs = []
    for _ in range(rounds):
        ours = _seconds("The installed wheel", tuned, package, model, account)
        try:
            pairs.append((ours, _seconds("The stock wheel", stock, package, model, THIS_USER)))
        except FleetError as error:
            return [], error
    return [
        summarise(name, [(ours[name], theirs[name]) for ours, theirs in pairs]) for name in sorted(pairs[0][0])
    ], None


def summarise(name: str, pairs: List[Tuple[float, float]]) -> Workload:
    ratios = [stock / tuned for tuned, stock in pairs]
    return {
        "name": name,
        "tuned_seconds": statistics.median(tuned for tuned, _ in pairs),
        "stock_seconds": statistics.median(stock for _, stock in pairs),
        "ratio": statistics.median(ratios),
        "low": min(ratios),
        "high": max(ratios),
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
