from typing import Any

from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.inventory.load import load_settings
from ..plugin_utils.planning.survey import probe_arguments
from ..plugin_utils.provision import request_for
from ..plugin_utils.run import Run


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        settings = load_settings([self.scope.inventory.get_host(self.host)], self.scope)[self.host]
        facts = self.call("probe", probe_arguments(settings, []) | {"environments": {}})["facts"]
        request = request_for(arguments["tool"], arguments["versions"], settings, facts)
        request["order"]["builder"] = self.host
        # A result is printed with -v, and the order holds tf_network_env.
        key = f"{arguments['tool']}@{self.host}"
        Run.of(self.host).orders[key] = request["order"]
        return {"changed": False, "key": key, "needs": request["needs"]}
