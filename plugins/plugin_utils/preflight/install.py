"""Finds what would make an install fail or do harm, before anything is changed."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from packaging.tags import Tag, compatible_tags, cpython_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.probe.location import SCRATCH
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Installed
from ...module_utils.records.manifest import Manifest
from ...module_utils.versions import numbers
from ..problems import Problem
from ..recipe.target import Target, machine_of, verify_script
from .adopted import named_wheel

Refusal = tuple[str, str, str]  # cause, message, remedy
_GLIBC_OF = {"manylinux1": "2_5", "manylinux2010": "2_12", "manylinux2014": "2_17"}


def install_problems(
    targets: Iterable[Target], facts_by_host: Mapping[str, Facts | None], manifests: Mapping[str, Manifest | None]
) -> list[Problem]:
    problems = []
    by_place: dict[tuple[str, str], list[Target]] = defaultdict(list)
    for target in targets:
        if target.settings.install == "none":
            continue
        facts = facts_by_host.get(target.host)
        installed = facts["installs"].get(target.name) if facts else None
        refusals = list(_setting_refusals(target))
        if facts:
            refusals += _managed_python(target, facts)
            refusals += _wheel_refusals(target, facts, manifests.get(target.id or ""))
        if installed:
            refusals += _environment_refusals(target, installed)
        problems += [Problem("error", *refusal, target.host, target.name) for refusal in refusals]
        problems += (
            [*_closed_python(target, facts, installed), *_aged_folder(target, facts, installed)] if facts else ()
        )
        by_place[_place(target, installed)].append(target)
    for sharers in by_place.values():
        problems += _sharing_problems(sharers, facts_by_host)
    return problems


def _place(target: Target, installed: Installed | None) -> tuple[str, str]:
    if installed and installed["place"]:
        return "", installed["place"]
    if target.settings.install in OWN_PREFIX:
        return target.host, target.settings.install_path or target.name
    return target.host, f"{target.settings.install} {target.python['path'] or target.python['version'] or target.name}"


def _setting_refusals(target: Target) -> Iterator[Refusal]:
    settings = target.settings
    if settings.verify_script and verify_script(target) is None:
        yield (
            "bad-setting",
            f"tf_verify_script: {settings.verify_script} cannot be read as UTF-8 text.",
            "Name a Python file on the controller.",
        )
    if settings.wheelhouse_url and not re.match(r"(https?|file)://", settings.wheelhouse_url):
        yield "bad-setting", "tf_wheelhouse_url is not a URL.", "Begin it with http://, https:// or file://."


def _managed_python(target: Target, facts: Facts) -> Iterator[Refusal]:
    if target.settings.install in OWN_PREFIX or target.settings.break_system_packages:
        return
    installed = facts["installs"].get(target.name)
    path = target.python["path"] or (installed and installed["interpreter"])
    pythons = [*facts["named_pythons"].values(), *facts["pythons"]]
    if any(python and python["path"] == path and python["externally_managed"] for python in pythons):
        yield (
            "externally-managed-environment",
            f"tf_install is {target.settings.install}, and the distribution reserves {path} for its own packages"
            " (PEP 668).",
            "Use tf_install: venv, or accept the risk with tf_break_system_packages: true.",
        )


def _closed_python(target: Target, facts: Facts, installed: Installed | None) -> Iterator[Problem]:
    closed, path = facts["closed_pythons"], target.python["path"]
    folder = closed.get(target.name, closed.get(target.name.rpartition("-py")[0], {})).get(path or "")
    if folder:
        # An environment that is there may have been made from another. Only root's installs must work for everyone.
        fails = facts["is_root"] and target.settings.install == "venv" and not (installed and installed["python"])
        yield Problem(
            "error" if fails else "warning",
            "bad-setting",
            f"Other users cannot run the Python {path}, as {folder} is closed to them.",
            "Set tf_python to one that all can run, or to a version, which a conda client on the host provisions. "
            "For an install of your own, put tf_install_path in a private folder.",
            target.host,
            target.name,
        )


def _aged_folder(target: Target, facts: Facts, installed: Installed | None) -> Iterator[Problem]:
    """Report an install that would go to /var/tmp by default, where unused files are deleted."""
    settings = target.settings
    by_default = settings.install in OWN_PREFIX and not (settings.home or settings.install_path)
    if by_default and os.path.dirname(facts["home"]) == SCRATCH:
        yield Problem(
            "warning" if installed and installed["id"] else "error",
            "bad-setting",
            f"The environment's default place is in {facts['home']}, where systemd-tmpfiles deletes unused files.",
            "Set tf_home or tf_install_path to a folder that lasts, or set ansible_become.",
            target.host,
            target.name,
        )


def _environment_refusals(target: Target, installed: Installed) -> Iterator[Refusal]:
    if error := installed["error"]:
        yield error["cause"], error["msg"], error["remedy"]
    if installed["kind"] != "system" and not installed["writable"]:
        yield (
            "bad-setting",
            f"This user cannot write to {installed['path']}.",
            "Set tf_install_path to a folder that it can write, or set ansible_become.",
        )
    has, wants = installed["python"], target.python["version"]
    if has and wants and has != wants:
        yield (
            "bad-setting",
            f"The environment {installed['path']} has Python {has}, and tf_python asks for {wants}."
            " Changing it would lose the packages that users added.",
            f"Set tf_python to {installed['interpreter']}, choose another tf_install_path, or remove the environment.",
        )


def _wheel_refusals(target: Target, facts: Facts, manifest: Manifest | None) -> Iterator[Refusal]:
    version, abi = target.python["version"], target.python["abi"]
    wheel = None if target.settings.pin else target.settings.wheel
    name = manifest["wheel"]["name"] if manifest else wheel and named_wheel(wheel).file
    if not (name and version and abi):
        return
    try:
        tags = parse_wheel_filename(name)[3]
    except InvalidWheelFilename:
        yield "wheel-not-supported", f"{name} is not a wheel's name.", "Give the file its original name."
        return
    series = _numbers(version)
    taken = {*cpython_tags(series, [abi], ["any"]), *compatible_tags(series, abi.rstrip("dmut"), ["any"])}
    fitting = [
        tag
        for tag in tags
        if Tag(tag.interpreter, tag.abi, "any") in taken
        and (tag.platform == "any" or re.fullmatch(rf"(many)?linux.*_{_wheel_architecture(facts)}", tag.platform))
    ]
    if not fitting:
        yield (
            "wheel-not-supported",
            f"{name} is not for Python {version} ({abi}) on Linux {facts['architecture']}.",
            "Set tf_python to the Python that the wheel is for, or give this host another wheel.",
        )
    elif facts["libc"] and min(_glibc_of(tag.platform) for tag in fitting) > _numbers(facts["libc"]):
        yield "libc-too-old", f"{name} needs a newer glibc than {facts['libc']}.", "Build the wheel for this host."


def _wheel_architecture(facts: Facts) -> str:
    # A 64-bit kernel may run a 32-bit system.
    if facts["pythons"] and all(python["bits"] == 32 for python in facts["pythons"]):
        return {"x86_64": "i686", "aarch64": "armv[78]l"}.get(facts["architecture"], facts["architecture"])
    return facts["architecture"]


def _glibc_of(platform: str) -> tuple[int, ...]:
    modern = re.match(r"manylinux_(\d+_\d+)", platform)
    return _numbers(modern[1] if modern else _GLIBC_OF.get(platform.partition("_")[0], "0"))


def _numbers(version: str) -> tuple[int, ...]:
    return numbers(version.replace("_", "."))[:2]


def _sharing_problems(sharers: list[Target], facts_by_host: Mapping[str, Facts | None]) -> Iterator[Problem]:
    by_host: dict[str, list[Target]] = defaultdict(list)
    for target in sharers:
        by_host[target.host].append(target)
    differ = len({target.id or target.settings.wheel for target in sharers}) > 1
    known = {name for host in by_host if (facts := facts_by_host.get(host)) for name in names_of(facts)}
    listed = ", ".join(sorted(by_host)[:8]) + (" and others" if len(by_host) > 8 else "")
    for host, (target, *others) in by_host.items():
        facts = facts_by_host.get(host)
        installed = facts["installs"].get(target.name) if facts else None
        path = installed["path"] if installed else target.settings.install_path or "one site-packages folder"
        remedy = "Give each kind of machine its own tf_install_path or a local one, or give all the same tf_cpu."
        if others:
            names = " and ".join(one.name for one in (target, *others))
            message = f"The environments {names} would all be installed in {path}."
            remedy = "Give each its own tf_install_path and one Python."
            yield from (Problem("error", "bad-setting", message, remedy, host, one.name) for one in (target, *others))
        elif differ:
            message = f"{listed} share {path}, and their recipes differ."
            yield Problem("error", "shared-install", message, remedy, host, target.name)
        elif facts and installed and (absent := _absent_sharer(target, facts, installed, known)):
            message = f"{path} also serves {absent}, another kind of machine, which is not in this run."
            yield Problem("error", "shared-install", message, f"Include it in the run. {remedy}", host, target.name)


def names_of(facts: Facts) -> set[str]:
    """Return a host's name, and those that it had at earlier rollouts."""
    users = (installed["users"] for installed in (*facts["installs"].values(), *facts["unnamed"].values()))
    return {facts["hostname"], *(name for each in users if each for name in each["former_names"])}


def _absent_sharer(target: Target, facts: Facts, installed: Installed, known: set[str]) -> str | None:
    """Return ahost outside this run that uses the live build, and on which the wanted one may not run."""
    live = installed["live"]
    if not live or target.id in (None, live["id"]):
        return None
    ours = machine_of(target, facts)
    for hostname, theirs in live["machines"].items():
        if hostname not in known and (theirs["libc"] != ours["libc"] or set(theirs["cpu"]) != set(ours["cpu"])):
            return hostname
    return None
