"""Runs pip for tffleet's private folders."""

import os
import sys
from typing import Dict, Sequence

from ..errors import FleetError
from ..logins import for_pip
from ..process import attempt, run

# These would send packages elsewhere, or let the user's own stand in for them. Indexes and proxies are kept.
_MISLEADING = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")
_REMEDY = "Check tf_python and tf_constraints, or give the host a package index or proxy in tf_network_env."


def private_environment() -> Dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _MISLEADING}
    return {**kept, "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def pip_install(python: str, requirements: Sequence[str], *options: str) -> None:
    if requirements:
        command = [python, "-m", "pip", "install", "--quiet", "--no-compile", *options]
        with for_pip(python, requirements, private_environment()) as (named, variables):
            run([*command, *named], "python-dependency", _REMEDY, cwd="/", env=variables)


def python_with_pip(*preferred: str) -> str:
    for python in (*preferred, sys.executable):
        if attempt([python, "-m", "pip", "--version"], cwd="/", env=private_environment()).status == 0:
            return python
    raise FleetError(
        "missing-tool",
        f"{' and '.join(dict.fromkeys((*preferred, sys.executable)))} cannot make a virtual environment or run pip.",
        "Install the distribution's python3-venv or python3-pip, or put micromamba on the host.",
    )
