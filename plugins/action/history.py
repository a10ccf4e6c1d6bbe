from dataclasses import replace
from typing import Any

from ..module_utils.records.install import Installed, InstallState
from ..plugin_utils.internals.action import say
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.action import EnvironmentAction, place_arguments
from ..plugin_utils.rollout.pending import Pending, settings_of
from ..plugin_utils.rollout.status import HEADINGS, history_rows
from ..plugin_utils.run import Run
from ..plugin_utils.wheelhouse.store import Wheelhouse


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run = Run.of(self.host)
        environments = Pending(self._run).environments(self.host)
        return self.each(environments, arguments["environments"], None, InstallState.FAILED, self._history)

    def _history(self, row: HostOutcome, installed: Installed) -> HostOutcome:
        details: dict[str, Any] = {"history": [], "generations": [], "hold": None}
        if installed["live"] or installed["last"] or installed["error"]:
            result = self.step("history", place=place_arguments(installed))
            details = {key: result[key] for key in details}
        setting = settings_of(self._run, self.host, row.environment).wheelhouse
        shared, local = self._run.shared.get(setting), Wheelhouse(setting)
        ids = {past["id"] for past in details["history"] if past["id"]}
        there = {key for key in ids if (shared and key in shared.manifests) or local.manifest(key)}
        details["history"] = [past | {"in_wheelhouse": past["id"] in there} for past in details["history"]]
        rows = list(history_rows(details))
        if rows:
            widths = [max(map(len, column)) for column in zip(HEADINGS, *rows, strict=True)]
            lines = ("  " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in (HEADINGS, *rows))
            say(f"{self.host}: environment {row.environment} in {installed['path']}", *lines)
        return replace(
            row, state=InstallState.LISTED if rows else InstallState.NOT_INSTALLED, details=row.details | details
        )
