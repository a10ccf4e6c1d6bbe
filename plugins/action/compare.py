import base64
from datetime import datetime, timezone
from functools import partial
from pathlib import Path
from typing import Any

from ..module_utils.errors import FleetError
from ..module_utils.records.facts import Facts
from ..module_utils.records.install import InstallState
from ..plugin_utils.comparison.choice import samples, stock_requirement, verdict
from ..plugin_utils.cpu.target import target_cpu
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.recipe.target import Target
from ..plugin_utils.release.requirements import constraints_for
from ..plugin_utils.rollout.action import EnvironmentAction
from ..plugin_utils.run import Run
from ..plugin_utils.wheelhouse.store import Wheelhouse, write_comparison

_MODEL = Path(__file__).parent.parent / "plugin_utils" / "comparison" / "convolutions.tflite"


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if "python" in arguments:
            return self.call("compare", arguments)
        if self.check_mode:
            return {"skipped": True, "msg": "Comparing would install the stock wheel."}
        if arguments["rounds"] < 1:
            message = f"The number of rounds is {arguments['rounds']}."
            raise FleetError("bad-setting", message, "Give a whole number from 1 up.")
        run, host = Run.of(self.host), self.host
        options = {"rounds": arguments["rounds"], "stock": arguments.get("stock")}
        return self.report(
            self.attempt(
                HostOutcome(host, target.name, target.id, InstallState.NOT_COMPARED),
                partial(self._compare, target, run.facts[host], options),
            )
            for target in samples(run).get(host, [])
        )

    def _compare(self, target: Target, facts: Facts, options: dict[str, Any]) -> HostOutcome:
        installed = facts["installs"][target.name]
        live, cpu = installed["live"], target_cpu(None, facts)
        assert live and cpu, "only live installs on probed hosts are sampled"
        arguments = {
            "rounds": options["rounds"],
            "stock": options["stock"] or stock_requirement(live, facts["architecture"]),
            "constraints": constraints_for(live["package"], live["version"], target.python["version"]),
            "home": facts["home"],
            "python": installed["interpreter"],
            "kind": installed["kind"],
            "need": target.python,
            "package": live["package"],
            "model": base64.b64encode(_MODEL.read_bytes()).decode(),
        }
        result = self.call("compare", arguments, target.settings.network_env)
        self.changed |= result["changed"]
        measured = datetime.now(timezone.utc).isoformat(timespec="seconds")
        comparison = {"id": live["id"], "host": target.host, "cpu": cpu.name, "measured": measured}
        comparison |= {"stock": result["stock"], "workloads": result["workloads"]}
        write_comparison(Wheelhouse(target.settings.wheelhouse), comparison)
        details = {"comparison": comparison}
        return HostOutcome(
            target.host, target.name, live["id"], InstallState.COMPARED, message=verdict(comparison), details=details
        )
