"""Works out what a role that provides one tool asks for, and reports what provisioning put where."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils.errors import FleetError
from ..module_utils.home import Home
from ..module_utils.provision.packages import PACKAGES
from ..module_utils.records.facts import Facts
from .cpu.target import target_cpu
from .cuda.choice import cuda_for_role, providers_for
from .instructions.checks import system_packages_for
from .instructions.compose import instructions_for
from .preflight.transport import tool_transport_problems
from .problems import ProvisionedTool, ToolState, refuse
from .recipe.model import Recipe
from .recipe.python import python_for
from .release.known import release_for
from .settings.model import HostSettings, Settings
from .settings.parse import read
from .versions import series_of

Versions = Mapping[str, Any]  # the roles' variables, by tool

Result = Mapping[str, Any]


def request_for(tool: str, versions: Versions, own: HostSettings, facts: Facts) -> dict[str, Any]:
    """Return those parts of an order and of its needs that the role `provision` reads."""
    refuse(own.problems, ())
    everyone = list(own.environments.values())
    # Of several environments, the first that uses the tool.
    settings = _overridden(next((item for item in everyone if item.cuda or tool == "bazel"), everyone[0]), versions)
    refuse([] if tool in ("packages", "pip") else list(tool_transport_problems(settings)), settings.skip_checks)
    needs: dict[str, Any] = {}
    packages = []
    if tool == "packages":
        packages = [*PACKAGES, *system_packages_for([name for item in everyone for name in item.system_libs])]
    elif tool == "pip":
        packages = ["program:pip"]
    elif tool == "bazel":
        needs["bazel"] = settings.bazel_version or _bazel(settings, facts)
    else:
        needs["cuda"] = cuda_for_role(tool, settings, release_for(settings) if _is_named(settings) else None, facts)
    order = {
        "home": facts["build_home"],
        "packages": packages,
        "python": None,
        "compiler": None,
        "cuda": needs.get("cuda"),
        "providers": providers_for(settings, own.base),
        "source": {"refresh": False},
        "environment": own.base.network_env,
    }
    return {"order": order, "needs": needs}


def _overridden(settings: Settings, versions: Versions) -> Settings:
    for tool, value in versions.items():
        name = "bazel_version" if tool == "bazel" else tool
        reading = read(f"tf_{name}", value)
        if not reading.good:
            problem = reading.problems[0]
            raise FleetError(problem.cause, problem.message.replace(f"tf_{name}", f"{tool}_version"), problem.remedy)
        settings = replace(settings, **{name: reading.value}) if reading.value else settings
    return settings


def _is_named(settings: Settings) -> bool:
    return bool(settings.version or settings.source == "debian")


def _bazel(settings: Settings, facts: Facts) -> str:
    if not _is_named(settings):
        raise FleetError("bad-setting", "Neither bazel_version nor tf_version is set.", "Set one of them.")
    release = release_for(settings)
    if release.assumed and not series_of(settings.version or ""):
        message = f"tf_version {settings.version} names no release, so only its checkout knows its Bazel."
        raise FleetError("bad-setting", message, "Set bazel_version, or use the role configure.")
    recipe = Recipe(settings, target_cpu(None, facts), None, python_for("python3", None), None)
    return instructions_for(recipe, release).bazel


def provisioned_tools(
    order: Result, packages: Result, source: Result, tools: Result, check_mode: bool
) -> list[ProvisionedTool]:
    """List what provisioning put where, from the results of the modules `packages`, `source` and `toolchain`."""
    home, toolchain = Home(order["home"]), tools.get("toolchain") or {}

    def row(what: str, where: str, is_new: bool) -> ProvisionedTool:
        added = ToolState.WOULD_ADD if check_mode else ToolState.ADDED
        return ProvisionedTool(order["builder"], what, where, added if is_new else ToolState.READY)

    rows = [row(" ".join(packages["installed"]), "system packages", True)] if packages.get("installed") else []
    if "checkout" in source:
        what = f"the source of {order['source']['ref'] or 'Debian'}"
        rows.append(row(what, home.build(order["id"]).checkout, source["changed"]))
    rows += [row(name.replace("/", " "), os.path.join(home.tools, name), True) for name in tools.get("made", ())]
    for name in ("bazel", "compiler", "python"):
        if tool := toolchain.get(name):
            rows.append(row(f"{tool.get('kind', name)} {tool['version']}", tool["path"], False))
    libraries = (item for item in toolchain.get("cuda", ()) if item["name"] in ("cuda", "cudnn", "nccl"))
    return rows + [row(f"{item['name']} {item['version']}", item["root"], False) for item in libraries]
