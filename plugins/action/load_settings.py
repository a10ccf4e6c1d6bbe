from typing import Any

from ..plugin_utils.internals.action import ControllerAction
from ..plugin_utils.internals.timeouts import TimeLimits
from ..plugin_utils.inventory.limit import check_limit
from ..plugin_utils.inventory.load import load_settings
from ..plugin_utils.planning.survey import building_itself, in_inventory_order, named_compilers, settings_with_builders
from ..plugin_utils.run import NamedCompilers, Roster, Run


class ActionModule(ControllerAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        scope, whose = self.scope, arguments["of"]
        if whose == "play":
            names = in_inventory_order(map(str, self.variables["ansible_play_hosts_all"]), scope.inventory)
            check_limit(scope.inventory, names)
            settings = settings_with_builders([scope.inventory.get_host(name) for name in names], scope)
            run = Run.afresh()
            run.put(Roster(names, settings))
            run.put(NamedCompilers(named_compilers(settings.values())))
        else:
            host = [scope.inventory.get_host(self.host)]
            if whose == "builder":
                settings = {self.host: building_itself(load_settings(host, scope)[self.host])}
            else:
                settings = settings_with_builders(host, scope)
            run = Run.join(self.host, self.cohort + (self.host if whose == "builder" else ""))
        for name, own in settings.items():
            run.settings[name] = own
            TimeLimits(own.base.probe_timeout, own.base.step_timeout).keep_for(name)
        return {"changed": False}
