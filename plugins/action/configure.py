import contextlib
from typing import Any

from ..module_utils.errors import FleetError
from ..module_utils.home import Home
from ..plugin_utils.build.collector import fetch_log
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.internals.link import Link
from ..plugin_utils.wheelhouse.store import Wheelhouse


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        wheelhouse = arguments.pop("wheelhouse", None)
        result = self.execute("configure", arguments)
        if result.pop("has_log", False) and wheelhouse and not self.check_mode:
            job = arguments["job"]
            source = Home(job["home"]).build(job["id"]).configure_log
            # The refusal matters more than its log.
            with contextlib.suppress(FleetError, OSError):
                log = fetch_log(Wheelhouse(wheelhouse), job["id"], source, Link(self, reconnect_timeout=0).fetch)
                result["msg"] = f"{result['msg']}\nThe whole log is {log}."
        return result
