from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.errors import FleetError
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.planning.stored_facts import FactStore
from ..plugin_utils.planning.survey import named_compilers, probe_arguments
from ..plugin_utils.problems import Problem
from ..plugin_utils.run import NamedCompilers, Run


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        host = arguments.pop("host", None)
        if host is None:
            return self.call("probe", arguments)
        run = Run.of(self.host)
        settings = run.settings.get(host)
        if settings is None:
            message = f"The settings of {host} have not been loaded in this run."
            raise FleetError("bad-setting", message, "Leave out `host`, or use the role tffleet.tensorflow.plan.")
        if not settings.environments:
            return {"skipped": True, "msg": "Its settings are bad."}
        asked = run.get(NamedCompilers).compilers if run.has(NamedCompilers) else named_compilers([settings])
        try:
            result = self.call("probe", probe_arguments(settings, asked))
        except AnsibleConnectionFailure as error:
            run.absences[host] = Problem.of(self.lost(error), host)
        except FleetError as error:
            run.absences[host] = Problem.of(error, host)
        else:
            run.facts[host] = facts = result.pop("facts")
            FactStore(self.scope.sources).save(host, facts)
            return result
        return {"skipped": True, "msg": run.absences[host].message}
