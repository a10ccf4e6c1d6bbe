from dataclasses import replace
from typing import Any

from ..module_utils.environment.drift import BROKEN
from ..module_utils.errors import FleetError
from ..module_utils.records.facts import Facts
from ..module_utils.records.install import InstallState
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.recipe.target import Target, verify_script
from ..plugin_utils.reporting.last_tries import last_tries, with_last_try
from ..plugin_utils.rollout.action import EnvironmentAction, checks_with, environment_arguments
from ..plugin_utils.rollout.status import status_of, unnamed_status
from ..plugin_utils.run import Run
from ..plugin_utils.wheelhouse.store import Wheelhouse


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, host = Run.of(self.host), self.host
        own = run.targets.get(host) if run.probed(host) else None
        rows = []
        for target in own or []:
            key, installs = target.build or target.id or "", target.settings.install != "none"
            row = (
                self._status(target, run.facts[host])
                if installs
                else HostOutcome(host, target.name, key, InstallState.NO_WHEEL)
            )
            row = with_last_try(row, key, last_tries(run).get(key) if key else None, "status")
            rows += [row] if installs or row.cause else []
        unnamed = run.facts[host]["unnamed"] if run.probed(host) else {}
        rows += [unnamed_status(host, name, found) for name, found in unnamed.items() if found["live"]]
        return self.report(rows)

    def _status(self, target: Target, facts: Facts) -> HostOutcome:
        manifest = Wheelhouse(target.settings.wheelhouse).manifest(target.id) if target.id else None
        row, installed = status_of(target, facts, manifest), facts["installs"].get(target.name)
        if not installed or not (installed["live"] or installed["error"]):
            return row

        def verified() -> HostOutcome:
            if error := installed["error"]:
                raise FleetError(error["cause"], error["msg"], error["remedy"])
            arguments = {
                "home": facts["home"],
                "environment": environment_arguments(target.name, installed),
                # The script belongs to the wanted wheel, and may not fit another.
                "checks": checks_with(verify_script(target) if installed["id"] == target.id else None),
            }
            self.step("status", **arguments)
            installed["drift"] = [text for text in installed["drift"] if not text.startswith(BROKEN)]
            now = status_of(target, facts, manifest)
            return replace(now, details=now.details | {"works": True})

        outcome = self.attempt(replace(row, state=InstallState.BROKEN), verified)
        if outcome.state != InstallState.BROKEN:
            return outcome
        message = "; ".join(filter(None, [row.message, outcome.message]))
        return replace(outcome, message=message, details=row.details | {"works": False})
