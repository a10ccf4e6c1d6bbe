"""Compiles the bytecode of a wheel and its dependencies once, so that each host need not compile its own."""

import inspect
import os
from pathlib import Path
from typing import Mapping, Optional, Sequence

from ..files import matching
from ..process import attempt
from ..records.manifest import BYTECODE_FILE, DEPENDENCIES_FOLDER, INSTALLERS_FOLDER
from ..storage import remove_files
from . import bytecode_program

_SECONDS = 3600


def pack_bytecode(folder: str, python: str, others: Sequence[str], earlier: Optional[str] = None) -> Optional[str]:
    """Pack the bytecode of the wheels in `folder` and of the archives `others`, and return the new archive.

    Return None for a Python before 3.6, and after any fault.
    """
    archive = os.path.join(folder, BYTECODE_FILE)
    wheels = [*matching(folder, "*.whl", f"{DEPENDENCIES_FOLDER}/*.whl", f"{INSTALLERS_FOLDER}/pip-*.whl"), *others]
    if _run([python], ["pack", archive, earlier or "", *wheels], None):
        return archive
    remove_files(archive)
    return None


def install_bytecode(archive: str, python: Sequence[str], folder: str) -> bool:
    """Put an archive's bytecode into an install. `python` is the command that starts the interpreter."""
    # That Python may be a user's, who must not see the secrets in tf_network_env.
    installed = _run(python, ["install", archive, folder], {"PATH": os.defpath})
    if not installed:  # a file that was cut short would stop an import
        remove_files(*map(str, Path(folder).glob("**/__pycache__/*.pyc")))
    return installed


def _run(python: Sequence[str], arguments: Sequence[str], environment: Optional[Mapping[str, str]]) -> bool:
    command = [*python, "-I", "-S", "-B", "-c", inspect.getsource(bytecode_program), *arguments]
    return attempt(command, "/", environment, _SECONDS).status == 0
