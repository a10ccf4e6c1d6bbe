from pathlib import Path
from typing import Any

from ..module_utils.errors import FleetError
from ..plugin_utils.build.selection import all_logs, chosen_logs
from ..plugin_utils.internals.action import FleetAction, required
from ..plugin_utils.internals.link import Link
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.run import Run, write_output


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if log := arguments.get("log"):
            link = Link(self, 0)
            seen = link.call("collect", {"home": log["home"], "seen": {log["id"]: ""}})["builds"][log["id"]]
            if not seen["has_log"]:
                raise FleetError("unknown", f"Build {log['id']} has no log on {log['builder']}.", "Let it start first.")
            link.fetch(log["path"], Path(*required(arguments, "dest")).expanduser())
            return {"changed": False}
        run = Run.of(self.host)
        settings, targets = run.roster().settings, run.get(Plan).targets
        logs = all_logs(settings, run.facts.read_all(), targets)
        chosen = chosen_logs(logs, str(arguments.get("of") or ""), list(settings), targets)
        write_output(arguments.get("output"), "logs", chosen)
        return {"changed": False, "logs": chosen}
