from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.errors import FleetError
from ..module_utils.storage import digest_of
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.planning.plan import Adoption
from ..plugin_utils.problems import WheelState, on_controller
from ..plugin_utils.recipe.target import Target
from ..plugin_utils.rollout.action import stamp
from ..plugin_utils.run import Assignments, Run
from ..plugin_utils.wheelhouse.adopter import Adopter
from ..plugin_utils.wheelhouse.resolver import resolver_on
from ..plugin_utils.wheelhouse.store import Wheelhouse


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        if arguments.keys() - {"requirements", "constraints"}:
            return self.call("adopt", arguments)
        run, host, changed = Run.of(self.host), self.host, False
        own = [adoption for adoption in run.get(Assignments).adoptions if adoption.resolver == host]
        if self.check_mode:
            return {"changed": bool(own)}
        for adoption in own:
            (target,) = (target for target in run.targets[host] if target.name == adoption.environment)
            if _awaits_build(run, target):
                continue
            key = digest_of(adoption.request)
            try:
                run.adopted[key] = self._adopt(run, adoption, target)
                changed = True
            except AnsibleConnectionFailure as error:
                run.adopted[key] = self.lost(error)
            except OSError as error:
                run.adopted[key] = on_controller(error)
            except FleetError as error:
                run.adopted[key] = error
        return {"changed": changed}

    def _adopt(self, run: Run, adoption: Adoption, target: Target) -> str:
        shared = run.shared.get(target.settings.wheelhouse)
        with resolver_on(self, run.facts[self.host], target, stamp()) as resolver:
            adopter = Adopter(target, adoption.request, resolver, shared.manifests if shared else {})
            return adopter.adopt(run.folder / "adopting")


def _awaits_build(run: Run, target: Target) -> bool:
    if not target.build:
        return False
    outcome = run.build_outcomes.get(target.build)
    return bool(outcome and outcome.state != WheelState.BUILT) or not Wheelhouse(target.settings.wheelhouse).manifest(
        target.build
    )
