from dataclasses import replace
from functools import partial
from typing import Any

from ..module_utils.environment.generations import is_rejected, name_of
from ..module_utils.records.facts import Facts
from ..module_utils.records.install import InstallState, Wanted
from ..module_utils.records.manifest import name_for
from ..plugin_utils.problems import HostOutcome
from ..plugin_utils.rollout.action import EnvironmentAction, admin, checks_with, environment_arguments, place_arguments
from ..plugin_utils.rollout.canary import CanaryGate
from ..plugin_utils.rollout.conflicts import stopped, stopped_by_conflicts
from ..plugin_utils.rollout.delivery import deliver, deliver_ahead, rollout_folder
from ..plugin_utils.rollout.pending import Due, Pending, Staying
from ..plugin_utils.rollout.wanted import (
    needs_user_setup,
    under_hold,
    user_setup_of,
    wanted_name,
    wanted_of,
)
from ..plugin_utils.run import Begun, Run

_AGAIN = "A wheel that was rolled back is being installed again. `tffleet rollback --hold` would keep it off."


class ActionModule(EnvironmentAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        self._run = run = Run.of(self.host)
        pending = Pending(run).open(self.host) if run.probed(self.host) else []
        ours = [item for item in pending if item.privileged == arguments["privileged"]]
        return self.report(self._roll_out(item) if isinstance(item, Due) else self._stay(item) for item in ours)

    @property
    def _facts(self) -> Facts:
        return self._run.facts[self.host]

    def _roll_out(self, due: Due) -> HostOutcome:
        target = due.target
        installed = self._facts["installs"].get(target.name)
        switches = target.settings.install != "none" and target.settings.switch
        if self.diff_mode and switches:
            self.note_change(target.name, installed and installed["live"], due.manifest)
        outcome = stopped_by_conflicts(self, target, self._facts, due.manifest) or self._pass_gate(due)
        if outcome.cause or outcome.state == InstallState.OFF or not (installed and switches):
            return outcome
        if target.binding_holds:
            state = InstallState.HELD if outcome.state == InstallState.CURRENT else outcome.state
            return _noted(replace(outcome, state=state), target.binding_holds.note)
        if outcome.state == self.done(InstallState.INSTALLED) and is_rejected(installed, name_for(due.manifest)):
            self.warn(_AGAIN)
            return _noted(outcome, "this wheel had been rolled back")
        return outcome

    def _pass_gate(self, due: Due) -> HostOutcome:
        """Install once the wheel's canary has passed, and unpack while waiting for it."""
        target, wheel_id = due.target, due.manifest["id"]
        failed = HostOutcome(target.host, target.name, wheel_id, InstallState.FAILED)
        if self.check_mode:
            self.changed = True
            state = InstallState.INSTALLED if target.settings.switch else InstallState.STAGED
            return replace(failed, state=self.done(state))
        wanted = wanted_of(target, self._facts, due.manifest, admin(), self._run.get(Begun).at)
        install = partial(self.attempt, failed, partial(self._install, due, wanted))
        if target.settings.install == "none":
            return install()

        def unpack() -> HostOutcome:
            wanted["unpacked"] = deliver_ahead(self, target, due.manifest, wanted)
            self.changed |= wanted["unpacked"]
            return failed

        canary = partial(self._canary, wheel_id)
        gate = CanaryGate(rollout_folder(self._run) / wheel_id, target.settings.max_failures, canary)
        # What goes wrong while unpacking comes again in the install, which reports it.
        prepare = None if target.settings.reinstall else partial(self.attempt, failed, unpack)
        outcome = gate.admit(install, self.host, prepare)
        if isinstance(outcome, HostOutcome):
            return outcome
        if wanted["unpacked"]:
            self.attempt(failed, partial(self._take_back, failed))
        hosts = ", ".join(dict.fromkeys(failure.host for failure in outcome))
        message = f"This wheel failed on {hosts}, so this host was not switched to it."
        remedy = f"Mend that, or leave {hosts} out with --limit."
        return replace(failed, state=InstallState.HELD_BACK, cause=outcome[0].cause, message=message, remedy=remedy)

    def _canary(self, wheel_id: str) -> str | None:
        order = Pending(self._run).order()
        if wheel_id in order.proven:
            return None
        host = order.canaries.get(wheel_id, "")
        return host if host in self.variables["ansible_play_batch"] else ""

    def _install(self, due: Due, wanted: Wanted) -> HostOutcome:
        target = due.target
        result = deliver(self, target, due.manifest, wanted)
        self.changed |= result["changed"]
        state = InstallState.NOT_TO_INSTALL if target.settings.install == "none" else InstallState(result["state"])
        outcome = HostOutcome(target.host, target.name, target.id, state)
        if result["verified"]:
            conflicts = [str(text) for text in result["conflicts"]]
            if state is InstallState.STOPPED:
                return stopped(outcome, conflicts)
            message = " ".join([*conflicts, *result["remarks"]])
            outcome = replace(outcome, message=message, details={"conflicts": conflicts})
        return _noted(outcome, f"other users cannot enter {result['private']}") if result.get("private") else outcome

    def _take_back(self, row: HostOutcome) -> HostOutcome:
        """Uninstall an environment that was made for a wheel which never came, since it would only mislead users."""
        facts = self._facts
        if installed := facts["installs"].get(row.environment):
            where = {"home": facts["home"], "environment": row.environment, "place": place_arguments(installed)}
            self.step("uninstall", **where, by=admin(), user_files=[], leaving=[], if_new=True)
        return row

    def _stay(self, staying: Staying) -> HostOutcome:
        target, installed = staying
        state = InstallState.CURRENT if staying.is_live else InstallState.PENDING
        row = HostOutcome(target.host, target.name, target.id, state)
        if target.binding_holds:
            row = replace(row, id=installed["id"], state=InstallState.HELD, message=target.binding_holds.note)
        return self.attempt(replace(row, state=InstallState.FAILED), partial(self._serve_from_host, staying, row))

    def _serve_from_host(self, staying: Staying, row: HostOutcome) -> HostOutcome:
        """Make the pinned or held generation live if it is not, and then renew the setup for users."""
        target, installed = staying
        where = {"home": self._facts["home"], "environment": environment_arguments(target.name, installed)}
        if staying.needs_step:
            held, live = under_hold(target), installed["live"]
            name = name_of(live) if held and live else wanted_name(target, None)
            result = self.step("rollback", **where, checks=checks_with(None), by=admin(), pin=name, hold=held)
            self.changed = True
            row = replace(row, state=InstallState.WOULD_INSTALL if self.check_mode else InstallState(result["state"]))
        if (
            needs_user_setup(target, installed)
            and self.step("user_setup", **where, setup=user_setup_of(target))["changed"]
        ):
            self.changed = True
            if row.state == InstallState.CURRENT:
                return replace(row, state=self.done(InstallState.UPDATED))
        return row


def _noted(outcome: HostOutcome, note: str) -> HostOutcome:
    return replace(outcome, message="; ".join(filter(None, [outcome.message, note])))
