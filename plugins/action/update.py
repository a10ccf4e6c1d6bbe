from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.errors import FleetError
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.problems import on_controller
from ..plugin_utils.rollout.action import stamp
from ..plugin_utils.run import Run
from ..plugin_utils.wheelhouse.resolver import resolver_on
from ..plugin_utils.wheelhouse.updater import Updater


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run, changed = Run.of(self.host), False
        for update in (update for update in run.get(Plan).updates if update.resolver == self.host):
            (target,) = (target for target in run.targets[self.host] if target.name == update.environment)
            try:
                with resolver_on(self, run.facts[self.host], target, stamp()) as resolver:
                    outcome = Updater(target, update, resolver).update(run.folder / "adopting", self.check_mode)
                run.updated[update.id] = outcome
                changed |= bool(outcome.changes)
            except AnsibleConnectionFailure as error:
                run.updated[update.id] = self.lost(error)
            except OSError as error:
                run.updated[update.id] = on_controller(error)
            except FleetError as error:
                run.updated[update.id] = error
        return {"changed": changed}
