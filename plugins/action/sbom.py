from typing import Any

from ..module_utils.storage import write_json
from ..plugin_utils.internals.action import ControllerAction
from ..plugin_utils.planning.survey import Purpose
from ..plugin_utils.problems import library
from ..plugin_utils.run import Run, write_output


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        library("cyclonedx")
        from ..plugin_utils.audit.sbom import sbom_of

        survey = Run.of(self.host).survey(self.scope, Purpose.STATUS)
        document = sbom_of(arguments.get("of"), arguments["environments"], survey)
        write_output(arguments.get("output"), "sbom", document)
        if arguments.get("dest") and not self.check_mode:
            write_json(arguments["dest"], document)
        return {"changed": bool(arguments.get("dest")), "sbom": document}
