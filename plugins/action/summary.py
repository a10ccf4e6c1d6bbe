from typing import Any

from ..module_utils.records.install import InstallState
from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.reporting.last_tries import note_told
from ..plugin_utils.reporting.summary import Summariser, remember
from ..plugin_utils.reporting.text import summary_lines
from ..plugin_utils.run import Assignments, Closed, Run, write_output


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, of_host = Run.of(self.host), arguments["of"] == "host"
        if not (of_host or run.has(Assignments)):
            return {"skipped": True, "msg": "There is no plan to sum up. A role that works alone reports for itself."}
        summary = Summariser(run, self.check_mode).summary([self.host] if of_host else run.roster().hosts)
        failures = summary.failures()
        write_output(arguments.get("output"), "summary", summary.to_json())
        if not self.check_mode:
            remember(run, summary)
            note_told(run, summary.hosts, summary.purpose)
        if summary.purpose.concerns_installs and (run.is_alone or not of_host):
            say(*summary_lines(summary))
        due = [row for row in summary.hosts if row.state in (InstallState.WOULD_BUILD, InstallState.WOULD_INSTALL)]
        if not of_host:
            for host, failure in failures.items():
                run.failures[host] = failure
            run.put(Closed())
            return {"changed": any(row.state == InstallState.WOULD_BUILD for row in due)}
        for row in due:
            run.promised[row.id or ""] = True
        run.leave(self.host)
        result = {"changed": bool(due), **summary.to_json()}
        error = failures.get(self.host)
        return result | error.as_result() | {"msg": str(error)} if error else result
