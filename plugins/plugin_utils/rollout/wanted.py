"""Works out what a target should have, and whether its environment has that."""

import os
from dataclasses import replace

from ...module_utils.environment.generations import is_rejected
from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.environment.stock import import_name
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Generation, Installed, UnderHold, Wanted
from ...module_utils.records.manifest import Manifest, brings_cuda, content_of
from ...module_utils.records.users import UserSetup
from ..cuda.choice import providers_for
from ..recipe.target import Target, as_built, machine_of
from ..wheelhouse.store import pip_line


def environment_path(target: Target, facts: Facts) -> str:
    """The environment that users activate, or the site-packages folder of a `user` or `system` target."""
    installed = facts["installs"].get(target.name)
    if installed:
        return installed["path"]
    if target.settings.install in OWN_PREFIX:
        return target.settings.install_path or os.path.join(facts["home"], "environments", target.name)
    return ""


def is_current(target: Target, facts: Facts, manifest: Manifest) -> bool:
    """Whether a rollout has nothing to do here."""
    installed = facts["installs"].get(target.name)
    if (installed["pip_line"] if installed else None) != pip_line_for(target, manifest):
        return False
    if target.settings.install == "none":
        return True
    settings = target.settings
    if not installed or installed["error"] or settings.reinstall:
        return False
    if installed.get("hold") and settings.switch and not target.restraint:  # the rollout ends the hold
        return False
    if settings.install in OWN_PREFIX and settings.group not in (None, installed.get("group")):
        return False
    target = as_built(target, manifest) if settings.pin else target
    candidates = [] if installed["drift"] else [installed["live"]]
    if not target.settings.switch:
        candidates.append(installed["staged"])
    return any(
        generation and is_install_of(generation, manifest) and not changes_since(generation, target, facts)
        for generation in candidates
    )


def is_install_of(generation: Generation, manifest: Manifest) -> bool:
    return os.path.basename(generation["folder"]) == name_for(manifest)


def name_for(manifest: Manifest) -> str:
    """Of its folder on a host."""
    return f"{manifest['id']}-{content_of(manifest)}"


def was_rolled_back_from(installed: Installed, manifest: Manifest) -> bool:
    return is_rejected(installed, name_for(manifest))


def for_other_wheel(target: Target, manifest: Manifest) -> Target:
    """For a build that the inventory does not want. tf_verify_script was written for the one that it does."""
    return as_built(replace(target, settings=replace(target.settings, verify_script=None)), manifest)


def changes_since(generation: Generation, target: Target, facts: Facts) -> list[str]:
    """How the host has changed since this build was verified on it."""
    then = generation["machines"].get(facts["hostname"])
    if then is None:
        return ["this build has not been verified on this host"]
    now = machine_of(target, facts)
    changes = []
    if lost := sorted(set(then["cpu"]) - set(now["cpu"])):
        changes.append(f"the CPU changed and lacks {', '.join(lost)}")
    if then["libc"] != now["libc"]:
        changes.append(f"libc changed from {then['libc']} to {now['libc']}")
    if target.cuda and then["driver"] != now["driver"]:
        changes.append(f"the GPU driver changed from {then['driver'] or 'none'} to {now['driver'] or 'none'}")
    if now["script"] and then["script"] != now["script"]:
        changes.append("tf_verify_script changed")
    return changes


def wanted_of(target: Target, facts: Facts, manifest: Manifest, by: str) -> Wanted:
    target = as_built(target, manifest) if target.settings.pin else target
    settings = target.settings
    full = import_name(manifest["package"]) == "tensorflow"
    cuda = target.cuda if full else None
    return {
        "name": target.name,
        "kind": settings.install,
        "path": settings.install_path,
        "python": target.python,
        "cuda": cuda,
        "brings_cuda": brings_cuda(manifest),
        "providers": {**providers_for(settings, settings), "bazel_mirror": None},
        "conda": facts["conda"],
        "switch": settings.switch,
        "expected": {"mkl": full and settings.mkl, "cuda": bool(cuda), "gpu": bool(cuda and facts["gpus"])},
        "hostname": facts["hostname"],
        "machine": machine_of(target, facts),
        "by": by,
        "keep": settings.keep,
        "group": settings.group,
        "offer": user_setup_of(target),
        "stop_on_conflicts": settings.stop_on_conflicts,
        "pip_line": pip_line_for(target, manifest),
        "under_hold": under_hold(target),
    }


def under_hold(target: Target) -> UnderHold | None:
    if target.restraint is None:
        return None
    holds = target.restraint.holds
    goal = holds[0].instead
    return {
        "hold": {"action": "held", "id": goal.id, "version": goal.version, "by": holds[0].by, "at": holds[0].at},
        "rejected": [hold.left.name for hold in reversed(holds)],
    }


def pip_line_for(target: Target, manifest: Manifest) -> str | None:
    return pip_line(target.settings.wheelhouse_url, manifest) if target.settings.wheelhouse_url else None


def user_setup_of(target: Target) -> UserSetup:
    return {"name": target.name, "modulefiles": target.settings.modulefiles, "kernel": target.settings.jupyter_kernel}


def lacks_user_setup(target: Target, installed: Installed) -> bool:
    """Whether a modulefile or a kernel is not as the settings ask. Where nothing is live there is nothing to offer."""
    users, setup = installed.get("users"), user_setup_of(target)
    if not (installed["live"] and users) or users["offer"] == setup:
        return False
    return bool(setup["modulefiles"] or setup["kernel"] or users["files"])


def needs_user_setup(target: Target, installed: Installed) -> bool:
    """What no setting asks for, such as tffleet-venv in an install that lacks it, is no reason to ask for root."""
    users = installed.get("users")
    unasked = bool(users and users["stale"] and installed["writable"])
    return target.settings.switch and not installed["error"] and (unasked or lacks_user_setup(target, installed))
