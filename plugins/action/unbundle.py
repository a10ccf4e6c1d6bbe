from typing import Any

from ..module_utils.errors import FleetError
from ..plugin_utils.bundle.store import Bundle
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.planning.builds import family_of
from ..plugin_utils.recipe.model import Recipe


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        order = arguments["order"]
        bundle, inputs = Bundle(order["bundle"]), Recipe.from_json(order["recipe"]).inputs
        asked = {"home": order["home"], "delivery": family_of(inputs), "parts": bundle.entry_for(inputs)["parts"]}
        lacking = self.step("unbundle", **asked, sent=None)["lacking"]
        if not lacking or self.check_mode:
            return {"changed": bool(lacking)}
        files = {part["sha256"]: bundle.path(part) for part in lacking}
        if gone := [file for file in files.values() if not file.is_file()]:
            remedy = "Copy the whole bundle again, or run `tffleet bundle` on it, which mends it."
            raise FleetError("download-failed", f"The bundle lacks its file {gone[0]}.", remedy)
        self.step("unbundle", **asked | {"parts": lacking, "sent": self.send(files)})
        return {"changed": True, "bytes": sum(part["size"] for part in lacking)}
