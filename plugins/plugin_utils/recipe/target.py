"""A target: one environment on one host, and the wheel that belongs in it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Machine
from ...module_utils.records.manifest import Manifest
from ...module_utils.records.needs import CudaNeed, PythonNeed
from ...module_utils.storage import digest_of
from ..settings.model import Settings
from .holds import Restraint


@dataclass(frozen=True)
class Target:
    host: str
    name: str  # the environment's; with several Pythons it ends in the version, as in default-py3.6
    settings: Settings
    id: str | None  # None for a wheel that has yet to be adopted
    python: PythonNeed
    cuda: CudaNeed | None
    build: str | None = None  # with tf_extra_packages, the id of the build that they are added to
    root: str | None = None  # if the id is that of an update, the result that it started from
    fault: str | None = None  # why the build that is live there now must be replaced
    wish: str = ""  # stands for the id until there is one. It is made of the settings as they were written
    restraint: Restraint | None = None  # then the rest describes what it gets in place of the build that is held


def as_built(target: Target, manifest: Manifest) -> Target:
    """For a build that the settings do not describe: MKL and CUDA are as its own recipe has them, if it has one."""
    recipe = manifest["recipe"]
    if "ref" not in recipe:
        return target
    cuda: CudaNeed | None = recipe["cuda"] | {"paths": list(target.settings.cuda_paths)} if "cuda" in recipe else None
    return replace(target, settings=replace(target.settings, mkl=bool(recipe.get("mkl"))), cuda=cuda)


def machine_of(target: Target, facts: Facts) -> Machine:
    flags = re.search(r"^(?:flags|Features)\s*:(.*)$", facts["cpuinfo"], re.MULTILINE)
    script = verify_script(target)
    return {
        "cpu": sorted(flags[1].split()) if flags else [],
        "libc": facts["libc"],
        "driver": facts["driver"] if target.cuda else None,
        "script": digest_of(script) if script is not None else None,
    }


def verify_script(target: Target) -> str | None:
    """A script that cannot be read is reported by `install_problems`."""
    try:
        return Path(target.settings.verify_script).read_text("utf-8") if target.settings.verify_script else None
    except (OSError, UnicodeError):
        return None
