"""Works out what a target should have, and whether its environment has that."""

import os
from dataclasses import replace

from ...module_utils.environment.generations import content_in, meeting_goal
from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.environment.stock import import_name
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Action, Generation, Goal, Installed, UnderHold, Wanted
from ...module_utils.records.manifest import Manifest, brings_cuda, name_for
from ...module_utils.records.users import UserSetup
from ..cuda.choice import providers_for
from ..recipe.target import Target, as_built, machine_of
from ..wheelhouse.store import pip_line


def environment_path(target: Target, facts: Facts) -> str:
    """Return the environment that users activate, or the site-packages folder of a `user` or `system` target."""
    installed = facts["installs"].get(target.name)
    if installed:
        return installed["path"]
    if target.settings.install in OWN_PREFIX:
        return target.settings.install_path or os.path.join(facts["home"], "environments", target.name)
    return ""


def is_current(target: Target, facts: Facts, manifest: Manifest) -> bool:
    """Tell whether a rollout has nothing to do here."""
    settings, installed = target.settings, facts["installs"].get(target.name)
    if (installed["pip_line"] if installed else None) != pip_line_for(target, manifest):
        return False
    if settings.install == "none":
        return True
    if not installed or installed["error"] or settings.reinstall:
        return False
    if settings.install in OWN_PREFIX and settings.group not in (None, installed["group"]):
        return False
    return bool(meeting_goal(installed, installed["drift"], goal_of(target, facts, manifest)))


def goal_of(target: Target, facts: Facts, manifest: Manifest | None) -> Goal:
    target = _as_pinned(target, manifest)
    return {
        "generation": wanted_name(target, manifest),
        "hostname": facts["hostname"],
        "machine": machine_of(target, facts),
        "needs_driver": bool(target.cuda),
        "switch": target.settings.switch,
        "ends_hold": target.settings.switch and not target.binding_holds,
    }


def wanted_name(target: Target, manifest: Manifest | None) -> str:
    """Return the short id of the wanted generation. tf_pin may name another content than the wheelhouse has."""
    content = content_in(target.settings.pin or "")
    if content:
        return f"{target.id}-{content}"
    return name_for(manifest) if manifest else target.id or ""


def _as_pinned(target: Target, manifest: Manifest | None) -> Target:
    return as_built(target, manifest) if manifest and target.settings.pin else target


def is_install_of(generation: Generation, manifest: Manifest) -> bool:
    return os.path.basename(generation["folder"]) == name_for(manifest)


def for_rollback(planned: Target, manifest: Manifest) -> Target:
    """Return the target for a wheel that `rollback --to` takes from the wheelhouse.

    No conflict may stand in a rollback's way, and tf_verify_script was written for another wheel.
    """
    settings = replace(planned.settings, verify_script=None, pin=None, switch=True, stop_on_conflicts=False)
    return as_built(replace(planned, id=manifest["id"], settings=settings, binding_holds=None), manifest)


def wanted_of(target: Target, facts: Facts, manifest: Manifest, by: str, run: str | None = None) -> Wanted:
    target = _as_pinned(target, manifest)
    settings = target.settings
    full = import_name(manifest["package"]) == "tensorflow"
    cuda = target.cuda if full else None
    return {
        **goal_of(target, facts, manifest),
        "name": target.name,
        "kind": settings.install,
        "path": settings.install_path,
        "python": target.python,
        "conda": facts["conda"],
        "keep": settings.keep,
        "group": settings.group,
        "reinstall": settings.reinstall,
        "unpacked": False,
        "cuda": cuda,
        "brings_cuda": brings_cuda(manifest),
        "providers": {**providers_for(settings, settings), "bazel_mirror": None},
        "expected": {"mkl": full and settings.mkl, "cuda": bool(cuda), "gpu": bool(cuda and facts["gpus"])},
        "tried": None,
        "stop_on_conflicts": settings.stop_on_conflicts,
        "by": by,
        "run": run,
        "is_rollback": False,
        "places_hold": False,
        "under_hold": under_hold(target),
        "user_setup": user_setup_of(target),
        "pip_line": pip_line_for(target, manifest),
    }


def under_hold(target: Target) -> UnderHold | None:
    if target.binding_holds is None:
        return None
    holds = target.binding_holds.holds
    goal = holds[0].instead
    return {
        "hold": {
            "action": Action.HELD.value,
            "id": goal.id,
            "version": goal.version,
            "by": holds[0].by,
            "at": holds[0].at,
        },
        "rejected": [hold.left.name for hold in reversed(holds)],
    }


def pip_line_for(target: Target, manifest: Manifest) -> str | None:
    return pip_line(target.settings.wheelhouse_url, manifest) if target.settings.wheelhouse_url else None


def user_setup_of(target: Target) -> UserSetup:
    return {"name": target.name, "modulefiles": target.settings.modulefiles, "kernel": target.settings.jupyter_kernel}


def lacks_user_setup(target: Target, installed: Installed) -> bool:
    """Tell whether a modulefile or a kernel is not as the settings ask.

    Where nothing is live there is nothing to set up.
    """
    users, setup = installed["users"], user_setup_of(target)
    if not (installed["live"] and users) or users["offer"] == setup:
        return False
    return bool(setup["modulefiles"] or setup["kernel"] or users["files"])


def needs_user_setup(target: Target, installed: Installed) -> bool:
    """Tell whether the setup for users is to be renewed. What no setting asks for is no reason to ask for root."""
    users = installed["users"]
    unasked = bool(users and users["stale"] and installed["writable"])
    return target.settings.switch and not installed["error"] and (unasked or lacks_user_setup(target, installed))
