"""Turns what Bazel has built into one checked wheel."""

import os
import shutil
from typing import Mapping

from ..home import Home
from ..records.job import Job
from .check import the_one_wheel
from .libraries import with_libraries
from .lite import package_lite
from .workshop import Workshop, run_logged

_PIP_PACKAGE = "bazel-bin/tensorflow/tools/pip_package"


def package_wheel(job: Job, environment: Mapping[str, str], log: str, destination: str) -> str:
    """Returns the wheel's path in `destination`. The tools' output is added to the file `log`."""
    folder = Home(job["home"]).build(job["id"])
    # build_pip_package copies gigabytes into TMPDIR, which elsewhere may be small or in memory.
    scratch = os.path.join(folder.root, "packaging")
    workshop = Workshop(job, folder.checkout, scratch, {**environment, "TMPDIR": scratch}, log)
    shutil.rmtree(scratch, ignore_errors=True)
    os.makedirs(scratch)
    try:
        wheel = the_one_wheel(_PACKAGINGS[job["packaging"]](workshop), job)
        if job.get("system_libs"):
            wheel = with_libraries(wheel, workshop)
        os.makedirs(destination, exist_ok=True)
        # Not its mode: Bazel's outputs are read-only.
        return shutil.copyfile(wheel, os.path.join(destination, os.path.basename(wheel)))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _by_script(workshop: Workshop) -> str:
    wheels = os.path.join(workshop.scratch, "wheels")
    script = os.path.join(workshop.checkout, _PIP_PACKAGE, "build_pip_package")
    run_logged([script, wheels], workshop.checkout, workshop.environment, workshop.log)
    return wheels


def _by_target(workshop: Workshop) -> str:
    return os.path.join(workshop.checkout, _PIP_PACKAGE, "wheel_house")


# Each returns the folder that holds the wheel.
_PACKAGINGS = {"script": _by_script, "wheel": _by_target, "lite": package_lite}
