"""tf_stop_on_conflicts: keeps a build off a host where it would break packages in the environment itself.

A user's venv stops nothing. It stays on the build that it has.
"""

from collections.abc import Iterable
from dataclasses import replace

from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Manifest
from ..problems import HostOutcome
from ..recipe.target import Target
from .action import EnvironmentAction, environment_of
from .conflicts import conflicts_with, installed_contents, markers_of, new_among, wanted_contents


def stopped_by_conflicts(
    action: EnvironmentAction, target: Target, facts: Facts, manifest: Manifest
) -> HostOutcome | None:
    installed = facts["installs"].get(target.name)
    if not (target.settings.stop_on_conflicts and target.settings.switch and installed and installed["interpreter"]):
        return None
    free = HostOutcome(target.host, target.name, target.id, "failed")

    def judged() -> HostOutcome:
        users = installed.get("users")
        if not action.check_mode:  # a build may have taken hours since the probe
            environment = environment_of(target.name, installed)
            users = action.step("conflicts", home=facts["home"], environment=environment)["users"]
        if not users:
            return free
        builds = (wanted_contents(manifest), installed_contents(users, installed["live"]))
        machine = markers_of(installed["python"], facts["architecture"])
        after, before = (conflicts_with(build, {**users, "venvs": []}, machine) for build in builds)
        # What failed to import may have been mended since, so the host tries that again.
        new = [conflict for conflict in new_among(after, before) if conflict.dependency or action.check_mode]
        return stopped(free, map(str, new), action.check_mode) if new else free

    outcome = action.attempt(free, judged)
    return None if outcome is free else outcome


def stopped(row: HostOutcome, conflicts: Iterable[str], check_mode: bool = False) -> HostOutcome:
    texts = list(conflicts)
    return replace(
        row,
        state="would stop" if check_mode else "stopped",
        cause="python-dependency",
        # The message reaches the wheelhouse's pages, so only the conflicts name the packages.
        message="The live install stays, as this build would break packages that were added to the environment.",
        remedy="`tffleet rollout --check` names them. Upgrade or remove them, bound the build's with tf_constraints, "
        "or switch all the same with `-e tf_stop_on_conflicts=false`.",
        details=row.details | {"conflicts": texts},
    )
