from typing import Any

from ansible.utils.display import Display

from ..module_utils.errors import printable
from ..plugin_utils.build.dependencies import Dependencies
from ..plugin_utils.internals.action import FleetAction, say
from ..plugin_utils.internals.failures import failure_of
from ..plugin_utils.planning.gate import job_of
from ..plugin_utils.problems import Problem, overridden, refuse


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        order, checkout = arguments["order"], arguments["checkout"]
        wanted = Dependencies(order, checkout)
        verdict: dict[str, Any] = {"unpublished": False, "errors": []}
        if wanted.requirements or wanted.buildable:
            question = {
                "job": job_of(order, checkout, arguments["toolchain"]),
                "requirements": wanted.requirements,
                "buildable": wanted.buildable,
                "network_names": list(order["environment"]),
            }
            verdict = self.step("dependencies", **question)
        companions, problems = wanted.companions(verdict["unpublished"])
        problems += [Problem.of(failure_of(error)) for error in verdict["errors"]]
        refuse(problems, wanted.settings.skip_checks)
        for problem in overridden(problems, wanted.settings.skip_checks, order["builder"]):
            Display().warning(printable(str(problem)))
        if companions and verdict["unpublished"]:
            say(f"build {order['id']}: no wheel of {wanted.buildable} fits, so it is built from source")
        return {"changed": False, "companions": companions, "io_version": wanted.io_version if companions else None}
