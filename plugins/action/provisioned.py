from typing import Any

from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.planning.survey import Purpose
from ..plugin_utils.problems import ToolState
from ..plugin_utils.provision import provisioned_tools
from ..plugin_utils.reporting.text import tool_lines
from ..plugin_utils.run import Assignments, Run


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, order = Run.of(self.host), arguments["order"]
        tools = provisioned_tools(
            order, arguments["packages"], arguments["source"], arguments["tools"], self.check_mode
        )
        if "key" in order:
            run.provisioned[order["key"]] = tools
            if run.get(Assignments).purpose is not Purpose.PROVISION:
                tools = [item for item in tools if item.state != ToolState.READY]
        for line in tool_lines(tools):
            say(line)
        toolchain = arguments["tools"].get("toolchain") or {}
        places = {item["name"]: item["root"] for item in toolchain.get("cuda", ())}
        places["bazel"] = toolchain["bazel"]["path"] if toolchain.get("bazel") else ""
        return {"changed": False, "places": dict.fromkeys(("cuda", "cudnn", "nccl"), "") | places}
