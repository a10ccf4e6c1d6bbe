import math
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.clean.cleanup import Cleaned, Cleanup
from ..module_utils.clean.wheelhouse import clean_wheelhouse, record_claim
from ..module_utils.errors import FleetError
from ..module_utils.records.install import InstallState
from ..plugin_utils.clean import Keep, claim_of, report_lines, report_of, to_keep, venv_needs
from ..plugin_utils.internals.action import FleetAction, required, say
from ..plugin_utils.inventory.load import load_settings
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.planning.stored_facts import FactStore
from ..plugin_utils.planning.survey import placed, read_survey
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.pending import settings_of
from ..plugin_utils.run import FileMap, Run, write_output
from ..plugin_utils.settings.paths import shared_location
from ..plugin_utils.wheelhouse.front_page import renew_front_page
from ..plugin_utils.wheelhouse.store import local_folder


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run = run = Run.of(self.host)
        self._hosts: FileMap[Cleaned] = FileMap(run.folder / "cleaned_hosts")
        self._wheelhouses: FileMap[Cleaned] = FileMap(run.folder / "cleaned_wheelhouses")
        self._in_use: FileMap[list[str]] = FileMap(run.folder / "in_use")
        if arguments["action"] == "plan":
            return self._plan(_days(*required(arguments, "older_than")))
        if arguments["action"] == "host":
            return self._clean_host(self.host)
        if arguments["action"] == "wheelhouse":
            return self._clean_wheelhouse(*required(arguments, "wheelhouse"))
        report = report_of(self._hosts.read_all(), self._wheelhouses.read_all(), self.check_mode)
        write_output(arguments.get("output"), "clean", report)
        say(*report_lines(report))
        return {"changed": False}

    def _plan(self, days: float) -> dict[str, Any]:
        """The limit says where to clean. What is needed is a question for the whole inventory."""
        run, roster = self._run, self._run.roster()
        known = roster.settings
        everyone = self.scope.inventory.get_hosts("all", ignore_limits=True, ignore_restrictions=True)
        others = [host for host in everyone if host.name not in known]
        settings = known | load_settings(others, self.scope)
        shared = [manifest for listing in run.shared.read_all().values() for manifest in listing.manifests.values()]
        facts = FactStore(self.scope.sources).load(settings)
        run.put(to_keep(read_survey(list(settings), settings, self.scope.inventory, facts, {}, shared), days))
        return {"changed": False, "wheelhouses": placed(roster.wheelhouses, self.scope.inventory.hosts)}

    def _clean_host(self, host: str) -> dict[str, Any]:
        facts = self._run.facts.get(host)
        if facts is None:
            return {"skipped": True, "msg": "It was not probed."}
        needs = self._run.get(Keep)
        arguments = {
            "action": "host",
            "home": facts["home"],
            "build_home": facts["build_home"],
            "stores": sorted({installed["store"] for installed in facts["installs"].values()}),
            "keeps": {
                installed["path"]: settings_of(self._run, host, name).keep
                for name, installed in facts["installs"].items()
                if installed["path"]
            },
            "needed": needs.ids(),
            "unknown": needs.unknown,
            "spared": venv_needs(self.scope, self._run).needed_beside(facts),
        }
        try:
            result = self._ask(arguments)
        except FleetError as error:
            self._run.record(HostOutcome(host, "", None, InstallState.FAILED, error.cause, error.message, error.remedy))
            return {"changed": False}
        # A live wheel whose folder is gone will be repaired from the wheelhouse.
        live = {installed["id"] for installed in facts["installs"].values() if installed["id"]}
        self._hosts[host], self._in_use[host] = result["cleaned"], sorted({*result["in_use"], *live})
        return {"changed": result["changed"]}

    def _clean_wheelhouse(self, setting: str) -> dict[str, Any]:
        run, place, root = self._run, shared_location(setting), str(local_folder(setting))
        needs, cleaned = run.get(Keep), self._in_use.read_all()
        claim = claim_of(self.scope.sources, run.get(Plan).targets, run.facts.read_all(), cleaned)
        needed, unknown = needs.ids(cleaned), needs.unknown
        cleanup = Cleanup(run.get(Keep).days, self.check_mode)
        if place:
            arguments = {"action": "wheelhouse", "wheelhouse": place.folder, "claim": claim}
            try:
                result = self._ask(arguments | {"needed": needed, "unknown": unknown})
            except FleetError as error:
                self._wheelhouses[setting] = {"freed": [], "notes": [f"It stays as it is. {error}"]}
                return {"changed": False}
            # The controller's copy follows it.
            cleanup.result, needed, unknown = result["cleaned"], result["kept"], []
        elif not cleanup.check_mode:
            record_claim(root, claim)
        clean_wheelhouse(root, claim, needed, unknown, cleanup)
        renew_front_page(self, setting, run.get(Plan).targets, [])
        self._wheelhouses[setting] = cleanup.result
        return {"changed": bool(cleanup.result["freed"])}

    def _ask(self, arguments: dict[str, Any]) -> dict[str, Any]:
        try:
            return self.step("clean", **arguments, older_than=self._run.get(Keep).days)
        except AnsibleConnectionFailure as error:
            raise self.lost(error) from error


def _days(days: float) -> float:
    if not 0 <= days < math.inf:
        raise FleetError("bad-setting", f"The age to clean from is {days:g}.", "Give a number of days, such as 14.")
    return days
