"""Runs pip and uv from the wheels that came with a build, so that a host needs none of its own."""

import os
import zipfile
from typing import Dict, List, Optional

from ..errors import FleetError
from ..process import attempt
from .accounts import THIS_USER, Account
from .failures import failure
from .layout import BYPASS, clean_environment

_OFFLINE = ["--no-index", "--no-deps", "--quiet"]


class Installers:
    def __init__(self, wheels: List[str], scratch: str) -> None:
        self.wheels = {os.path.basename(path).split("-")[0].lower(): path for path in wheels}
        self.scratch = scratch

    @property
    def environment(self) -> Dict[str, str]:
        # The scratch folder is on the disk of the installs, so files are linked or renamed into place, not copied.
        return {**clean_environment(), BYPASS: "1", "TMPDIR": self.scratch, "PIP_CONFIG_FILE": os.devnull}

    def install(self, python: str, wheels: List[str], target: Optional[str], account: Account = THIS_USER) -> None:
        """Into the folder `target`, or else into the environment of `python`."""
        where = ["--target", target] if target else []
        uv = self._uv()
        if uv:
            options = ["--no-config", "--offline", "--no-python-downloads", "--cache-dir", f"{self.scratch}/uv-cache"]
            command = [uv, "pip", "install", "--reinstall", "--python", python, *options, *_OFFLINE, *where, *wheels]
            with account.borrowing(self.scratch):
                if attempt([*account.launcher(), *command], self.scratch, self.environment).status == 0:
                    return
        # uv is stricter than pip about odd wheels and interpreters, so pip has the last word.
        options = ["--ignore-installed", "--upgrade", "--no-compile", "--no-cache-dir", "--disable-pip-version-check"]
        command = [python, self.unpack_pip(self.scratch), "install", *options, *_OFFLINE, *where, *wheels]
        with account.borrowing(self.scratch):
            self.run("pip", [*account.launcher(), *command])

    def run(self, what: str, command: List[str]) -> None:
        finished = attempt(command, self.scratch, self.environment)
        if finished.status != 0:
            raise failure(what, finished, "install-failed", "Mend what it names, and run the same command again.")

    def pip_wheel(self) -> str:
        if "pip" not in self.wheels:
            raise FleetError("wheel-damaged", "This build's manifest lists no pip.", "Remove the build, and run again.")
        return self.wheels["pip"]

    def unpack_pip(self, folder: str) -> str:
        with zipfile.ZipFile(self.pip_wheel()) as archive:
            members = [name for name in archive.namelist() if name.startswith("pip/") and not name.endswith(".exe")]
            archive.extractall(os.path.dirname(pip_in(folder)), members)
        return pip_in(folder)

    def _uv(self) -> Optional[str]:
        program = os.path.join(self.scratch, "uv")
        if "uv" in self.wheels and not os.path.exists(program):
            with zipfile.ZipFile(self.wheels["uv"]) as archive:
                for name in archive.namelist():
                    if name.endswith(".data/scripts/uv"):
                        os.rename(archive.extract(name, self.scratch), program)
                        os.chmod(program, 0o755)
        return program if os.path.exists(program) else None


def pip_in(folder: str) -> str:
    """The folder that runs pip when it is given to Python."""
    return os.path.join(folder, "installer", "pip")
