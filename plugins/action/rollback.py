from dataclasses import replace
from typing import Any

from ..module_utils.environment.generations import checked_id, find_generation
from ..module_utils.errors import FleetError
from ..module_utils.records.install import Generation, Installed, InstallState
from ..module_utils.records.manifest import Manifest
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.recipe.target import Identity
from ..plugin_utils.rollout.action import EnvironmentAction, admin, checks_with, environment_arguments
from ..plugin_utils.rollout.delivery import deliver
from ..plugin_utils.rollout.holds import note_rollback
from ..plugin_utils.rollout.pending import Pending, settings_of
from ..plugin_utils.rollout.rollback import environments_for, in_wheelhouse, reason_to_stay
from ..plugin_utils.rollout.wanted import for_rollback, wanted_of
from ..plugin_utils.run import Run

_NOT_HELD = (
    "The next build or rollout installs what the inventory asks for, which may be the build that was just left."
    " `tffleet rollback --hold` keeps it off."
)


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run, names = Run.of(self.host), arguments["environments"]
        self._to, self._hold = checked_id(arguments["to"]) if arguments.get("to") else None, arguments["hold"]
        environments = Pending(self._run).rollbacks(self.host)
        if self._to and not names:
            names = environments_for(environments, self._to)
        self._names = names
        self._is_unclear = bool(self._to) and not names and len(environments) > 1
        return self.each(environments, names, arguments["privileged"], InstallState.NOT_ROLLED_BACK, self._roll_back)

    def _roll_back(self, row: HostOutcome, installed: Installed) -> HostOutcome:
        if not installed["path"]:
            raise FleetError("missing-tool", "This host lacks the Python of tf_python.", "Run `tffleet build`.")
        if not self._to and (reason := reason_to_stay(self._run, self.host, row.environment, self._names)):
            return replace(row, state=InstallState.LEFT_ALONE, message=reason)
        hold = self._hold or settings_of(self._run, self.host, row.environment).hold_rollbacks
        goal = find_generation(installed, self._to) if self._to else installed["previous"]
        try:
            result = self._from_host(row.environment, installed, hold)
        except FleetError as error:
            wheelhouse = settings_of(self._run, self.host, row.environment).wheelhouse
            lacking = self._to and error.cause in ("no-previous-install", "install-damaged")
            manifest = in_wheelhouse(wheelhouse, self._to) if self._to and lacking else None
            if manifest is None:
                raise
            result = self._from_wheelhouse(row.environment, installed, manifest, hold)
            reached: Identity | Generation | None = Identity.of(manifest)
        else:
            reached = goal if result["switched"] and goal and goal["id"] == result["id"] else installed["live"]
            if self.diff_mode and result["switched"]:
                self.note_change(row.environment, installed["live"], goal)
        self.changed |= result["changed"]
        if result["switched"]:
            state = self.done(InstallState.ROLLED_BACK)
        else:
            state = self.done(InstallState.HELD) if result["changed"] else InstallState.ALREADY_ROLLED_BACK
        what = f"{'version' if result['id'] else 'the stock package'} {result['version']}"
        then = "the next build or rollout installs what the inventory asks for"
        if result["held"] and reached:
            holds = note_rollback(self._run, self.host, row.environment, reached, admin())
            subject = f"{holds[0].left} is " if holds else ""
            then = f"{subject}held until `tffleet release`, or until the inventory wants another wheel"
        elif result["switched"]:
            self.warn(_NOT_HELD)
        return replace(
            row,
            id=result["id"] and str(result["id"]),
            state=state,
            message=f"{what}; {then}",
            details={"path": installed["path"], "version": str(result["version"]), "held": bool(result["held"])},
        )

    def _from_host(self, name: str, installed: Installed, hold: bool) -> dict[str, Any]:
        return self.step(
            "rollback",
            home=self._run.facts[self.host]["home"],
            environment=environment_arguments(name, installed),
            checks=checks_with(None),  # tf_verify_script was written for the wheel that is being left
            by=admin(),
            to=self._to,
            hold=hold,
        )

    def _from_wheelhouse(self, name: str, installed: Installed, manifest: Manifest, hold: bool) -> dict[str, Any]:
        if self._is_unclear:
            message = f"No environment of this host has had {self._to}, so it is not clear which one is to get it."
            raise FleetError("bad-setting", message, "Name it with --environment.")
        planned = next((target for target in self._run.targets.get(self.host) or [] if target.name == name), None)
        if planned is None:
            message = "Its settings have an error, and a wheel from the wheelhouse needs them."
            raise FleetError("bad-setting", message, "Mend what `tffleet plan` names.")
        if self.diff_mode:
            self.note_change(name, installed["live"], manifest)
        held = hold or bool(installed["hold"])
        if not self.check_mode:
            target = for_rollback(planned, manifest)
            wanted = wanted_of(target, self._run.facts[self.host], manifest, admin())
            wanted["is_rollback"], wanted["places_hold"], wanted["ends_hold"] = True, held, False
            wanted["user_setup"] = None  # no modulefile may stand in a rollback's way
            deliver(self, target, manifest, wanted)
        return {"changed": True, "switched": True, "held": held, "id": manifest["id"], "version": manifest["version"]}
