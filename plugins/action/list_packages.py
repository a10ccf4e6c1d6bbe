from typing import Any

from ..plugin_utils.audit.packages import HEADINGS, packages_on, parse_requirement, table_of
from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.run import Run, write_output


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run = Run.of(self.host)
        facts = {host: run.facts[host] for host in run.roster().hosts if run.probed(host)}
        rows = packages_on(facts, parse_requirement(arguments.get("name")))
        write_output(arguments.get("output"), "packages", rows)
        say(*("\t".join(cells) for cells in (HEADINGS, *table_of(rows))))
        return {"changed": False}
