import contextlib
import os
from typing import Any

from ansible.errors import AnsibleConnectionFailure

from ..module_utils.clean.wheelhouse import record_claim
from ..module_utils.errors import FleetError
from ..module_utils.records.install import InstallState
from ..module_utils.records.manifest import Manifest, content_of, files_of
from ..module_utils.wheelhouse import folder_of, remove_stored_secrets, update_holds
from ..plugin_utils.clean import claim_of
from ..plugin_utils.internals.action import FleetAction
from ..plugin_utils.internals.link import Link
from ..plugin_utils.planning.plan import Plan
from ..plugin_utils.planning.survey import Purpose
from ..plugin_utils.problems import HostOutcome, on_controller
from ..plugin_utils.reporting.environments import live_hosts
from ..plugin_utils.rollout.holds import changed_entries
from ..plugin_utils.run import Assignments, Run
from ..plugin_utils.settings.paths import shared_location
from ..plugin_utils.wheelhouse.front_page import renew_front_page
from ..plugin_utils.wheelhouse.store import Listing, Wheelhouse, copy_between, ids_by_wheelhouse, index_pages
from ..plugin_utils.wheelhouse.updater import Updated


class ActionModule(FleetAction):
    def work(self, arguments: dict[str, Any]) -> dict[str, Any]:
        setting = arguments["wheelhouse"]
        try:
            if arguments["action"] == "read":
                return self._read(setting)
            if arguments["action"] == "describe":
                return self._describe(setting)
            return {"changed": self._sync(setting)}
        except (AnsibleConnectionFailure, FleetError, OSError) as error:
            # The copy on the controller still serves, and the next run catches up.
            return {"changed": False, "warnings": [f"The wheelhouse {setting} is out of step: {error}"]}

    def _read(self, setting: str) -> dict[str, Any]:
        place = shared_location(setting)
        with self.waiting("probe"):
            result = self.step("wheelhouse", action="list", wheelhouse=place.folder if place else setting)
        Run.of(self.host).shared[setting] = Listing(
            str(result["root"]), {item["id"]: item for item in result["manifests"]}, result["holds"]
        )
        return {"changed": False}

    def _describe(self, setting: str) -> dict[str, Any]:
        run = Run.of(self.host)
        purpose = run.get(Assignments).purpose
        if purpose.concerns_installs and not self.check_mode:
            live = live_hosts(run, setting, self.scope.sources)
            # Whoever only looks at the fleet may lack the right to write there.
            quiet = purpose == Purpose.STATUS
            renew_front_page(self, setting, run.get(Plan).targets, live, answers=setting in run.shared, quiet=quiet)
            with contextlib.suppress(*([OSError, FleetError] if quiet else [])):
                self._copy_holds(run, setting)
        return {"changed": False}

    def _copy_holds(self, run: Run, setting: str) -> None:
        if changes := changed_entries(run, setting, self.scope.inventory.hosts):
            update_holds(str(Wheelhouse(setting).root), changes)
            if remote := run.shared.get(setting):
                self.step("wheelhouse", action="hold", wheelhouse=remote.root, changes=changes)

    def _sync(self, setting: str) -> bool:
        run = Run.of(self.host)
        local, remote = Wheelhouse(setting), run.shared.get(setting)
        try:
            changed = self._copy_wheels(run, setting)
        except (FleetError, OSError) as raised:
            error, changed = raised if isinstance(raised, FleetError) else on_controller(raised), False
            if error.cause == "unreachable":
                raise
            # The hosts go on, and the run fails at its end: otherwise wheels would go missing night after night.
            message = f"tf_wheelhouse: a wheel could not be copied to or from {setting}. {error.message}"
            run.record(HostOutcome(self.host, "", None, InstallState.NOT_SHARED, error.cause, message, error.remedy))
        if not self.check_mode:
            # Before any host is changed, so that no `clean` takes what it is about to run.
            claim = claim_of(self.scope.sources, run.get(Plan).targets, run.facts.read_all())
            record_claim(str(local.root), claim)
            remove_stored_secrets(str(local.root))
            if remote:
                self.step("clean", action="claim", wheelhouse=remote.root, claim=claim, older_than=0)
        return changed

    def _copy_wheels(self, run: Run, setting: str) -> bool:
        needed = ids_by_wheelhouse(run.get(Plan).targets)
        local, remote = Wheelhouse(setting), run.shared.get(setting)
        fresh = {*run.build_outcomes, *(key for key in run.adopted.read_all().values() if isinstance(key, str))}
        fresh |= {done.after for done in run.updated.read_all().values() if isinstance(done, Updated) and done.changes}
        changed = False
        for key in sorted(needed.get(setting, ())):
            theirs = remote.manifests.get(key) if remote else None
            if remote and theirs and key not in fresh and not _same(local.manifest(key), theirs):
                changed |= self._pull(remote.root, theirs, local, Link(self, 0))
            changed |= copy_between(key, local, [Wheelhouse(other) for other in needed], self.check_mode)
            ours = local.manifest(key)
            if ours and not self.check_mode:
                changed |= local.mend_index(ours)
            if remote and ours and not _same(ours, theirs):
                changed |= self._push(local, ours, remote.root)
        return changed

    def _pull(self, root: str, manifest: Manifest, local: Wheelhouse, link: Link) -> bool:
        if not self.check_mode:
            with local.receiving(manifest) as incoming:
                for path in files_of(manifest):
                    link.fetch(os.path.join(folder_of(root, manifest["id"]), path), incoming / path)
        return True

    def _push(self, local: Wheelhouse, manifest: Manifest, root: str) -> bool:
        if not self.check_mode:
            paths = [*files_of(manifest), *index_pages(manifest)]
            begun = self.step("wheelhouse", action="begin", wheelhouse=root, paths=paths)
            for path in paths:
                self.put(local.folder(manifest["id"]) / path, os.path.join(begun["incoming"], path))
            self.step("wheelhouse", action="publish", wheelhouse=root, incoming=begun["incoming"], manifest=manifest)
        return True


def _same(one: Manifest | None, other: Manifest | None) -> bool:
    return bool(one and other and content_of(one) == content_of(other) and one["recipe"] == other["recipe"])
