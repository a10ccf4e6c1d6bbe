"""Takes packages from conda-forge, with whichever conda client the host has."""

import os
import re
import shutil
from typing import Sequence

from ..errors import FleetError
from ..process import as_typed, attempt

# How micromamba, mamba and conda say that the channel was read and cannot satisfy the request.
_NO_SOLUTION = re.compile(
    r"Could not solve|nothing provides|PackagesNotFound|ResolvePackageNotFound|Unsatisfiable", re.IGNORECASE
)
_UNREACHABLE = re.compile(r"Download error|Failed to download|not loaded|Unable to retrieve repodata", re.IGNORECASE)


class NotOffered(FleetError):
    """A provider works, and does not have what was asked for."""


def platform() -> str:
    """Return this host's architecture, as it appears in the names of conda-forge's compiler packages."""
    machine = os.uname().machine
    return "linux-64" if machine == "x86_64" else f"linux-{machine}"


def create_prefix(client: str, prefix: str, specs: Sequence[str]) -> None:
    # The user's list of environments stays as it is.
    environment = {**os.environ, "CONDA_REGISTER_ENVS": "false", "MAMBA_REGISTER_ENVS": "false"}
    command = [client, "create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge", *specs]
    finished = attempt(command, cwd="/", env=environment)
    if finished.status == 0:
        return
    shutil.rmtree(prefix, ignore_errors=True)
    output = finished.stdout + finished.stderr
    if _NO_SOLUTION.search(output) and not _UNREACHABLE.search(output):
        raise NotOffered(
            "missing-tool",
            f"conda-forge cannot supply {' '.join(specs)} for {platform()}:\n{finished.tail}",
            "Choose another version, or install this one on the host yourself.",
        )
    raise FleetError(
        "disk-full" if finished.filled_the_disk else "download-failed",
        f"`{as_typed(command)}` ended with status {finished.status}:\n{finished.tail}",
        "Check the host's disk and its way to conda-forge. Proxies and CONDA_* variables go in tf_network_env.",
    )
