"""A result's bytecode is compiled once, where its dependencies are resolved. Without it, each host compiles its own."""

import inspect
import os
from pathlib import Path
from typing import Optional, Sequence

from ..files import matching
from ..process import attempt
from ..records.manifest import BYTECODE_FILE, DEPENDENCIES_FOLDER, INSTALLERS_FOLDER
from ..storage import remove_files
from . import bytecode_program

_SECONDS = 3600


def pack_bytecode(folder: str, python: str, others: Sequence[str], earlier: Optional[str] = None) -> Optional[str]:
    """For the wheels in a result's folder, and the archives `others`. None for a Python before 3.6, or on any fault."""
    archive = os.path.join(folder, BYTECODE_FILE)
    wheels = [*matching(folder, "*.whl", f"{DEPENDENCIES_FOLDER}/*.whl", f"{INSTALLERS_FOLDER}/pip-*.whl"), *others]
    if _run([python], "pack", archive, earlier or "", *wheels):
        return archive
    remove_files(archive)
    return None


def plant_bytecode(archive: str, python: Sequence[str], folder: str) -> bool:
    """`python` is the command that starts the interpreter."""
    planted = _run(python, "plant", archive, folder)
    if not planted:  # a file that was cut short would stop an import
        remove_files(*map(str, Path(folder).glob("**/__pycache__/*.pyc")))
    return planted


def _run(python: Sequence[str], *arguments: str) -> bool:
    command = [*python, "-I", "-S", "-B", "-c", inspect.getsource(bytecode_program), *arguments]
    return attempt(command, "/", None, _SECONDS).status == 0
