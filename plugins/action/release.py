from dataclasses import replace
from typing import Any

from ..module_utils.records.install import Installed, InstallState
from ..plugin_utils.planning.holds import Holds
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.action import EnvironmentAction, admin, place_arguments
from ..plugin_utils.rollout.holds import placed_now
from ..plugin_utils.rollout.pending import Pending
from ..plugin_utils.run import Run
from ..plugin_utils.wheelhouse.failures import install_key


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run = Run.of(self.host)
        environments = Pending(self._run).rollbacks(self.host)
        return self.each(
            environments, arguments["environments"], arguments["privileged"], InstallState.FAILED, self._release
        )

    def _release(self, row: HostOutcome, installed: Installed) -> HostOutcome:
        key, targets = install_key(self.host, row.environment), self._run.targets.get(self.host) or []
        is_bound = any(target.binding_holds for target in targets if target.name == row.environment)
        if installed["hold"] or installed["error"]:
            # A host that shares its path with another may find the hold gone.
            self.changed |= self.step("release", place=place_arguments(installed), by=admin())["changed"]
        elif is_bound or self._run.get(Holds).placed.get(key):  # only the wheelhouse has to learn of it
            self.changed = True
        else:
            row = replace(row, state=InstallState.NOT_HELD)
        placed_now(self._run)[key] = ()
        if row.state == InstallState.NOT_HELD:
            return row
        message = "the next build or rollout installs what the inventory asks for"
        return replace(row, state=self.done(InstallState.RELEASED), message=message)
