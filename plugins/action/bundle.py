from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.utils.display import Display

from ..module_utils.errors import FleetError
from ..plugin_utils.action import FleetAction
from ..plugin_utils.bundle.orders import Gathering, plan_gathering
from ..plugin_utils.bundle.report import report_lines, report_of
from ..plugin_utils.bundle.store import Bundle
from ..plugin_utils.collecting.link import Link
from ..plugin_utils.fact_store import FactStore
from ..plugin_utils.outcome import BuildOutcome
from ..plugin_utils.plain import plain
from ..plugin_utils.planning.order import Order
from ..plugin_utils.planning.questions import probe_arguments
from ..plugin_utils.planning.reading import read_survey
from ..plugin_utils.recipe import Recipe
from ..plugin_utils.reporting.output import write_output
from ..plugin_utils.run import Run
from ..plugin_utils.settings.load import load_settings
from ..plugin_utils.settings.model import HostSettings


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        try:
            if arguments["action"] == "plan":
                return self._plan(arguments["folder"], arguments["host"], task_vars)
            if arguments["action"] == "pack":
                return self._pack(arguments["order"], arguments["needs"], task_vars)
            return self._finish(arguments.get("output"), task_vars)
        except AnsibleConnectionFailure as error:
            raise self.lost(error) from error

    def _plan(self, folder: str, connected: str, task_vars: dict[str, Any]) -> dict[str, Any]:
        if not folder:
            raise FleetError("bad-setting", "The bundle has no folder.", "Pass -e tffleet_bundle_folder=FOLDER.")
        run, bundle = Run(), Bundle(folder)
        hosts = run.notes["hosts"]
        settings = self._settings_of(connected) | run.notes["settings"]
        pythons = {name for host in hosts for item in settings[host].environments.values() for name in item.python}
        questions = probe_arguments(settings[connected], run.notes["compilers"]) | {"pythons": sorted(pythons)}
        own = plain(self.call("probe", questions | {"environments": {}}, task_vars)["facts"])
        facts = FactStore(self.inventory._sources).load(hosts) | {connected: own}
        gathering = plan_gathering(read_survey(hosts, settings, self.inventory, facts, {}), connected)
        due = [
            order
            for order in gathering.orders
            if order["source"]["refresh"] or not bundle.is_whole(Recipe.from_json(order["recipe"]).inputs)
        ]
        for order in due:
            run.orders[order["id"]] = order
        run.notes["bundle"], run.notes["gathering"] = str(bundle.root), gathering
        run.notes["drivers"] = {hosts[0]: {connected: [order["id"] for order in due]}}
        return {"changed": False}

    def _settings_of(self, name: str) -> dict[str, HostSettings]:
        host = self.inventory.get_host(name)  # Ansible knows localhost even if the inventory does not
        if host is None:
            raise FleetError("bad-setting", f"The inventory has no host {name!r} to gather on.", "Name one, or none.")
        manager, play = self._task.get_variable_manager(), self._task.get_play()
        return {name: load_settings([host], self.inventory, manager, self._loader, play, self._task)[host.name]}

    def _pack(self, order: Order, needs: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        run, recipe = Run(), Recipe.from_json(order["recipe"])
        arguments = {
            "action": "pack",
            "home": order["home"],
            "id": order["id"],
            # Ansible writes a module's arguments to the host's syslog, and these URLs may hold credentials.
            "source": order["source"]
            | {"location": recipe.inputs["source"], "debian_mirror": None, "debian_snapshot": None},
            "needs": needs,
            "bazel_mirror": order["providers"]["bazel_mirror"],
            "network_names": list(order["environment"]),
        }
        result = plain(self.call("bundle", arguments, task_vars))
        fetch = Link(self, task_vars, order["options"]["reconnect_timeout"]).fetch
        Bundle(run.notes["bundle"]).add(recipe.inputs, result["packed"], result["paths"], fetch)
        run.build_outcomes[order["id"]] = BuildOutcome(order["id"], "gathered")
        return {"changed": True}

    def _finish(self, output: str | None, task_vars: dict[str, Any]) -> dict[str, Any]:
        run = Run()
        gathering: Gathering = run.notes["gathering"]
        outcomes = run.build_outcomes.read_all()
        # After a failure the downloads stay, for the next try.
        failed = {run.orders[key]["home"] for key, outcome in outcomes.items() if outcome.cause}
        for home in sorted({run.orders[key]["home"] for key in outcomes} - failed):
            self.call("bundle", {"action": "finish", "home": home}, task_vars)
        report = report_of(Bundle(run.notes["bundle"]), gathering, set(run.orders), outcomes)
        write_output(output, "summary", report)
        Display().display("\n".join(report_lines(report)))
        if any(problem["severity"] == "error" for problem in report["problems"]):
            return {"failed": True, "msg": "The bundle does not serve every host."}
        return {"changed": any(build["state"] == "would gather" for build in report["builds"])}
