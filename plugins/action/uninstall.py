from dataclasses import replace
from functools import partial
from typing import Any

from ..module_utils.errors import FleetError
from ..module_utils.records.install import Installed, InstallState
from ..plugin_utils.clean import venv_needs
from ..plugin_utils.preflight.install import names_of
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.action import EnvironmentAction, admin, place_arguments
from ..plugin_utils.rollout.pending import Pending, chosen, settings_of
from ..plugin_utils.run import Run
from ..plugin_utils.wording import readable

_HOME = "tf_home"  # in place of an environment's name


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run, names, everything = Run.of(self.host), arguments["environments"], arguments["everything"]
        if everything and names:
            raise FleetError("bad-setting", "Environments are named, and all are asked for.", "Leave out one of those.")
        if arguments["action"] == "home":
            row = HostOutcome(self.host, _HOME, None, InstallState.FAILED)
            due = everything and self._run.probed(self.host)
            return self.report([self.attempt(row, partial(self._remove_home, row))] if due else [])
        pending = Pending(self._run)
        environments = pending.environments(self.host) if names or everything else pending.rollbacks(self.host)
        self._leaving = [
            environments[name]["path"] for name in chosen(environments, names) if environments[name]["path"]
        ]
        return self.each(environments, names, arguments["privileged"], InstallState.FAILED, self._uninstall)

    def _uninstall(self, row: HostOutcome, installed: Installed) -> HostOutcome:
        if not installed["path"]:
            return replace(row, state=InstallState.NOT_INSTALLED)
        self._refuse_if_shared(row.environment, installed)
        users = installed["users"]
        result = self.step(
            "uninstall",
            home=self._run.facts[self.host]["home"],
            environment=row.environment,
            place=place_arguments(installed),
            by=admin(),
            user_files=users["files"] if users else [],
            leaving=self._leaving if self.check_mode else [],
            spared=self._spared(),
        )
        return self._outcome(row, result)

    def _refuse_if_shared(self, name: str, installed: Installed) -> None:
        others = set(installed["live"]["machines"] if installed["live"] else ()) - names_of(self._run.facts[self.host])
        if others and "shared-install" not in settings_of(self._run, self.host, name).skip_checks:
            absent = sorted(others.difference(*map(names_of, self._run.facts.read_all().values())))
            if absent:
                remedy = "Include those hosts in the run. If they are gone, add shared-install to tf_skip_checks."
                raise FleetError("shared-install", f"It also serves {', '.join(absent)}, outside this run.", remedy)

    def _remove_home(self, row: HostOutcome) -> HostOutcome:
        home, outcomes = self._run.facts[self.host]["home"], self._run.host_outcomes.get(self.host) or []
        row = replace(row, details={"path": home})
        if any(outcome.state in (InstallState.FAILED, InstallState.OFF) for outcome in outcomes):
            return replace(row, state=InstallState.KEPT, message="an environment could not be uninstalled")
        staying = [outcome.details["path"] for outcome in outcomes if outcome.details.get("stays")]
        leaving = [outcome.details["path"] for outcome in outcomes if outcome.state == InstallState.WOULD_UNINSTALL]
        homes = {"home": home, "build_home": self._run.facts[self.host]["build_home"]}
        result = self.step("uninstall", **homes, place=None, staying=staying, leaving=leaving, spared=self._spared())
        return self._outcome(row, result)

    def _spared(self) -> list[str]:
        return venv_needs(self.scope, self._run).pinned_beside(self._run.facts[self.host])

    def _outcome(self, row: HostOutcome, result: dict[str, Any]) -> HostOutcome:
        self.changed |= result["changed"]
        size = sum(item["bytes"] for item in result["freed"])
        notes = [
            *([f"{'Would free' if self.check_mode else 'Freed'} {readable(size)}."] if size else []),
            *result["notes"],
        ]
        if result["changed"]:
            state = self.done(InstallState.UNINSTALLED)
        else:
            state = InstallState.KEPT if result["notes"] else InstallState.NOT_INSTALLED
        details = row.details | {key: result[key] for key in ("freed", "notes", "stays")}
        return replace(row, state=state, message=" ".join(notes), details=details)
