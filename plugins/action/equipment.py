from typing import Any

from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.provision import equipment_of
from ..plugin_utils.reporting.text import equipment_lines
from ..plugin_utils.run import Assignments, Run


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, order = Run.of(self.host), arguments["order"]
        results = [arguments[name] for name in ("packages", "source", "tools")]
        equipment = equipment_of(order, results[0], results[1], results[2], self.check_mode)
        if "key" in order:
            run.equipment[order["key"]] = equipment
            if run.get(Assignments).purpose != "provision":
                equipment = [item for item in equipment if item.state != "ready"]
        for line in equipment_lines(equipment):
            say(line)
        toolchain = arguments["tools"].get("toolchain") or {}
        places = {item["name"]: item["root"] for item in toolchain.get("cuda", ())}
        places["bazel"] = toolchain["bazel"]["path"] if toolchain.get("bazel") else ""
        return {"changed": False, "places": dict.fromkeys(("cuda", "cudnn", "nccl"), "") | places}
