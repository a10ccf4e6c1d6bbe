"""Has pip resolve a wheel's dependencies before the wheel is compiled."""

import os
import re
import tempfile
from typing import List, Mapping, NamedTuple, Optional, Sequence

from ..errors import FleetError
from ..home import is_active, locked_within
from ..records.job import Job, build_folder
from ..wheels.result import foreign_platforms, resolve
from .toolchain import pip_environment

_NONE_FITS = re.compile(r"No matching distribution|requires a different Python")
# pip ends with the same words when it could not reach the index.
_NO_ANSWER = re.compile(r"Retrying \(|Could not fetch URL")


class DependencyCheck(NamedTuple):
    unpublished: bool  # no wheel of the buildable requirement fits
    errors: List[FleetError]


def check_dependencies(
    job: Job, requirements: Sequence[str], buildable: Optional[str], network: Mapping[str, str]
) -> DependencyCheck:
    """Resolve the requirements, and apart from them `buildable`, which is built if no wheel of it fits."""
    folder = build_folder(job)
    with locked_within(folder.lock):
        if is_active(folder):  # another controller was faster
            return DependencyCheck(False, [])
        environment = pip_environment(job, network)
        # pip's own cache keeps what it downloads and builds, for the runner.
        with tempfile.TemporaryDirectory(dir=folder.tmp) as scratch:
            wheels = os.path.join(scratch, "wheels")
            others = _failure(job, wheels, requirements, environment)
            own = _failure(job, wheels, [buildable] if buildable else [], environment)
    unpublished = bool(own and _NONE_FITS.search(own.message) and not _NO_ANSWER.search(own.message))
    return DependencyCheck(unpublished, [error for error in (others, None if unpublished else own) if error])


def _failure(
    job: Job, wheels: str, requirements: Sequence[str], environment: Mapping[str, str]
) -> Optional[FleetError]:
    python = job["toolchain"]["python"]
    try:
        resolve(wheels, python["path"], requirements, job["constraints"], environment, foreign_platforms(job))
    except FleetError as error:
        # The command's line repeats every requirement, and pip's own words name the one at fault.
        said = error.message.partition("\n")[2]
        bounds = f" within {', '.join(job['constraints'])}" if job["constraints"] else ""
        message = f"pip cannot resolve the wheel's dependencies for Python {python['version']}{bounds}:\n{said}"
        return FleetError(error.cause, message, error.remedy)
    return None
