from typing import Any

from ..plugin_utils.internals.action import ControllerAction
from ..plugin_utils.internals.failures import failure_of
from ..plugin_utils.problems import BuildOutcome, WheelState
from ..plugin_utils.reporting.summary import failed_steps
from ..plugin_utils.run import Run


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        # A lost connection does not end a block; it shows as the failure of a later task that lacks a result.
        lost = [result for result in arguments.get("earlier", []) if result.get("unreachable")]
        error = failure_of(lost[0] if lost else arguments["failure"])
        outcome = BuildOutcome(arguments["id"], WheelState.FAILED, error.cause, error.message, error.remedy)
        run = Run.of(self.host)
        order = run.orders.get(outcome.id)
        run.build_outcomes[outcome.id] = outcome.on(order["builder"]) if order else outcome
        failed_steps(run)[outcome.id] = arguments["step"]
        return {"changed": False}
