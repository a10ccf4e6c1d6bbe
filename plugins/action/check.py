from typing import Any

from ..plugin_utils.internals.action import ControllerAction, say
from ..plugin_utils.planning.survey import Purpose
from ..plugin_utils.reporting.health.monitoring import verdict_of, write_metrics
from ..plugin_utils.reporting.health.report import current_report
from ..plugin_utils.reporting.summary import Summariser
from ..plugin_utils.run import Run, write_output


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run = Run.of(self.host)
        survey = run.survey(self.scope, Purpose.STATUS)
        summary = Summariser(run, self.check_mode).summary(survey.hosts)
        verdict = verdict_of(current_report(summary.to_json(), survey, survey.remembered))
        if arguments.get("prometheus") and not self.check_mode:
            write_metrics(arguments["prometheus"], verdict)
        write_output(arguments.get("output"), "check", verdict.to_json())
        say(verdict.line)
        return {"changed": False, **verdict.to_json()}
