from dataclasses import replace
from functools import partial
from typing import Any

from ..module_utils.environment.generations import name_of
from ..module_utils.records.install import Wanted
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.action import EnvironmentAction, admin, checks_with, environment_arguments, place_arguments
from ..plugin_utils.rollout.canary import CanaryGate
from ..plugin_utils.rollout.conflicts import stopped, stopped_by_conflicts
from ..plugin_utils.rollout.delivery import deliver, deliver_ahead, rollout_folder
from ..plugin_utils.rollout.pending import Due, Pending, Staying
from ..plugin_utils.rollout.wanted import needs_user_setup, under_hold, user_setup_of, wanted_of, was_rolled_back_from
from ..plugin_utils.run import Begun, Run

_AGAIN = "A build that was rolled back is being installed again. `tffleet rollback --hold` would keep it off."


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        run = Run.of(self.host)
        pending = Pending(run).open(self.host) if run.probed(self.host) else []
        ours = [item for item in pending if item.privileged == arguments["privileged"]]
        return self.report(self._serve(run, item) if isinstance(item, Due) else self._stay(run, item) for item in ours)

    def _serve(self, run: Run, due: Due) -> HostOutcome:
        target = due.target
        installed = run.facts[self.host]["installs"].get(target.name)
        switches = target.settings.install != "none" and target.settings.switch
        if self.diff_mode and switches:
            self.note_change(target.name, installed and installed["live"], due.manifest)
        outcome = self._admitted(run, due)
        if outcome.cause or outcome.state == "off" or not (installed and switches):
            return outcome
        if target.restraint:
            state = "held" if outcome.state == "current" else outcome.state
            return _noted(replace(outcome, state=state), target.restraint.note)
        if was_rolled_back_from(installed, due.manifest) and outcome.state in ("installed", "would install"):
            self.warn(_AGAIN)
            return _noted(outcome, "this build had been rolled back")
        return outcome

    def _admitted(self, run: Run, due: Due) -> HostOutcome:
        target, build_id = due.target, due.manifest["id"]
        failed = HostOutcome(target.host, target.name, build_id, "failed")
        if stop := stopped_by_conflicts(self, target, run.facts[self.host], due.manifest):
            return stop
        if self.check_mode:
            self.changed = True
            return replace(failed, state="would install" if target.settings.switch else "would stage")
        wanted = wanted_of(target, run.facts[target.host], due.manifest, admin())
        wanted["run"] = run.get(Begun).at
        install = partial(self.attempt, failed, partial(self._install, due, wanted))
        if target.settings.install == "none":
            return install()

        def unpack() -> HostOutcome:
            wanted["unpacked"] = deliver_ahead(self, target, due.manifest, wanted)
            self.changed |= wanted["unpacked"]
            return failed

        canary = partial(self._canary, run, build_id)
        admission = CanaryGate(rollout_folder(run) / build_id, target.settings.max_failures, canary)
        # What goes wrong while unpacking comes again in the install, which reports it.
        prepare = None if target.settings.reinstall else partial(self.attempt, failed, unpack)
        outcome = admission.admit(install, self.host, prepare)
        if isinstance(outcome, HostOutcome):
            return outcome
        if wanted.get("unpacked"):
            self.attempt(failed, partial(self._take_back, run, failed))
        hosts = ", ".join(dict.fromkeys(failure.host for failure in outcome))
        message = f"This build failed on {hosts}, so this host was not switched to it."
        remedy = f"Mend that, or leave {hosts} out with --limit."
        return replace(failed, state="held back", cause=outcome[0].cause, message=message, remedy=remedy)

    def _take_back(self, run: Run, row: HostOutcome) -> HostOutcome:
        """An environment that was made for a build which never came would only mislead users."""
        facts = run.facts[self.host]
        if installed := facts["installs"].get(row.environment):
            where = {"home": facts["home"], "environment": row.environment, "place": place_arguments(installed)}
            self.step("uninstall", **where, by=admin(), user_files=[], leaving=[], if_new=True)
        return row

    def _canary(self, run: Run, build_id: str) -> str | None:
        order = Pending(run).order()
        if build_id in order.proven:
            return None
        host = order.canaries.get(build_id, "")
        return host if host in self.variables["ansible_play_batch"] else ""

    def _install(self, due: Due, wanted: Wanted) -> HostOutcome:
        target = due.target
        result = deliver(self, target, due.manifest, wanted)
        self.changed |= result["changed"]
        state = "not to install" if target.settings.install == "none" else str(result["state"])
        outcome = HostOutcome(target.host, target.name, target.id, state)
        if "conflicts" in result:
            conflicts = [str(text) for text in result["conflicts"]]
            if state == "stopped":
                return stopped(outcome, conflicts)
            message = " ".join([*conflicts, *result["remarks"]])
            outcome = replace(outcome, message=message, details={"conflicts": conflicts})
        return _noted(outcome, f"other users cannot enter {result['private']}") if result.get("private") else outcome

    def _stay(self, run: Run, staying: Staying) -> HostOutcome:
        target, installed = staying
        held = under_hold(target)
        row = HostOutcome(target.host, target.name, target.id, "current" if installed["id"] == target.id else "pending")
        if target.restraint:
            row = replace(row, id=installed["id"], state="held", message=target.restraint.note)

        def offered(row: HostOutcome) -> HostOutcome:
            if not needs_user_setup(target, installed):
                return row
            where = {"home": run.facts[self.host]["home"], "environment": environment_arguments(target.name, installed)}
            changed = self.step("user_setup", **where, setup=user_setup_of(target))["changed"]
            self.changed |= changed
            updated = "would update" if self.check_mode else "updated"
            return replace(row, state=updated) if changed and row.state == "current" else row

        def verified() -> HostOutcome:
            result = self.step(
                "rollback",
                home=run.facts[self.host]["home"],
                environment=environment_arguments(target.name, installed),
                checks=checks_with(None),
                by=admin(),
                pin=name_of(installed["live"]) if held and installed["live"] else target.id,
                hold=held,
            )
            self.changed = True
            return replace(row, state="would install" if self.check_mode else str(result["state"]))

        return self.attempt(replace(row, state="failed"), lambda: offered(verified() if staying.needs_step else row))


def _noted(outcome: HostOutcome, note: str) -> HostOutcome:
    return replace(outcome, message="; ".join(filter(None, [outcome.message, note])))
