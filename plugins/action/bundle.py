from dataclasses import replace
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.errors import FleetError
from ..plugin_utils.bundle.gathering import Gathering, plan_gathering, report_lines, report_of
from ..plugin_utils.bundle.store import Bundle
from ..plugin_utils.internals.action import FleetAction, required, say
from ..plugin_utils.internals.link import Link
from ..plugin_utils.inventory.load import load_settings
from ..plugin_utils.planning.plan import Order
from ..plugin_utils.planning.stored_facts import FactStore
from ..plugin_utils.planning.survey import Purpose, probe_arguments, read_survey
from ..plugin_utils.problems import BuildOutcome, WheelState
from ..plugin_utils.recipe.model import Recipe
from ..plugin_utils.run import Assignments, NamedCompilers, Run, write_output
from ..plugin_utils.settings.model import HostSettings


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            if arguments["action"] == "plan":
                return self._plan(arguments.get("folder", ""), arguments.get("host", "localhost"))
            if arguments["action"] == "pack":
                return self._pack(*required(arguments, "order", "needs"))
            return self._finish(arguments.get("output"))
        except AnsibleConnectionFailure as error:
            raise self.lost(error) from error

    def _plan(self, folder: str, connected: str) -> dict[str, Any]:
        if not folder:
            raise FleetError("bad-setting", "The bundle has no folder.", "Pass -e tffleet_bundle_folder=FOLDER.")
        run, bundle = Run.of(self.host), Bundle(folder)
        hosts = run.roster().hosts
        settings = self._settings_of(connected) | run.roster().settings
        pythons = {name for host in hosts for item in settings[host].environments.values() for name in item.python}
        questions = probe_arguments(settings[connected], run.get(NamedCompilers).compilers) | {
            "pythons": sorted(pythons)
        }
        own = self.call("probe", questions | {"environments": {}})["facts"]
        facts = FactStore(self.scope.sources).load(hosts) | {connected: own}
        gathering = plan_gathering(read_survey(hosts, settings, self.scope.inventory, facts, {}), connected)
        gathering = replace(gathering, folder=str(bundle.root))
        due = [
            order
            for order in gathering.orders
            if order["source"]["refresh"] or not bundle.is_whole(Recipe.from_json(order["recipe"]).inputs)
        ]
        for order in due:
            run.orders[order["id"]] = order
        run.put(gathering)
        run.put(Assignments(Purpose.STATUS, {hosts[0]: {connected: [order["id"] for order in due]}}, [], [], None))
        return {"changed": False}

    def _settings_of(self, name: str) -> dict[str, HostSettings]:
        host = self.scope.inventory.get_host(name)  # Ansible knows localhost even if the inventory does not
        if host is None:
            raise FleetError("bad-setting", f"The inventory has no host {name!r} to gather on.", "Name one, or none.")
        return {name: load_settings([host], self.scope)[host.name]}

    def _pack(self, order: Order, needs: dict[str, Any]) -> dict[str, Any]:
        run, recipe = Run.of(self.host), Recipe.from_json(order["recipe"])
        arguments = {
            "action": "pack",
            "home": order["home"],
            "id": order["id"],
            "source": order["source"],
            "needs": needs,
            "bazel_mirror": order["providers"]["bazel_mirror"],
            "network_names": list(order["environment"]),
        }
        result = self.step("bundle", **arguments)
        fetch = Link(self, order["options"]["reconnect_timeout"]).fetch
        Bundle(run.get(Gathering).folder).add(recipe.inputs, result["packed"], result["paths"], fetch)
        run.build_outcomes[order["id"]] = BuildOutcome(order["id"], WheelState.GATHERED)
        return {"changed": True}

    def _finish(self, output: str | None) -> dict[str, Any]:
        run = Run.of(self.host)
        gathering = run.get(Gathering)
        outcomes = run.build_outcomes.read_all()
        # After a failure the downloads stay, for the next try.
        failed = {run.orders[key]["home"] for key, outcome in outcomes.items() if outcome.cause}
        for home in sorted({run.orders[key]["home"] for key in outcomes} - failed):
            self.step("bundle", action="finish", home=home)
        report = report_of(Bundle(run.get(Gathering).folder), gathering, set(run.orders), outcomes)
        write_output(output, "summary", report)
        say(*report_lines(report))
        if any(problem["severity"] == "error" for problem in report["problems"]):
            return {"failed": True, "msg": "The bundle does not serve every host."}
        return {"changed": any(build["state"] == "would gather" for build in report["builds"])}
