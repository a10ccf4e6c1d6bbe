"""Starts a runner so that it outlives the task, the connection and the login that started it."""

import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from typing import Callable, Optional

from ..diagnosis.remedies import REMEDIES
from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder
from ..records.status import Options
from . import runner
from .units import systemd_here

_PACKAGE = "tffleet_runner"
_MAIN = f"import sys\n\nfrom {_PACKAGE}.build.runner import main\n\nmain(*sys.argv[1:])\n"
_KEPT = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH")
_KEPT_FOR_SLURM = ("SLURM_CONF", "SLURM_CONF_SERVER")
_START_SECONDS = 180


def runner_pid(folder: BuildFolder) -> Optional[int]:
    text = text_of(folder.runner_lock)
    return int(text) if re.fullmatch(r"[1-9][0-9]*\n", text) else None


def launch(folder: BuildFolder, options: Options) -> None:
    """Returns once the runner holds its lock and has written its status."""
    _copy_code(folder.runner_code)
    with open(folder.runner_lock, "w"):
        pass
    command = [sys.executable, "-EsB", folder.runner_code, folder.root]
    environment = {name: os.environ[name] for name in (*_KEPT, *_KEPT_FOR_SLURM) if name in os.environ}
    with open(folder.log, "ab") as log:
        systemd = systemd_here()
        unit = systemd.start(folder, options, environment, command) if systemd else None
        if systemd and unit and _comes_up(folder, lambda: systemd.has_ended(unit)):
            return
        # Also after a unit that died at its start: a session may be allowed more, and says why if it dies too.
        child = subprocess.Popen(
            command, cwd="/", env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
        )
    if not _comes_up(folder, lambda: child.poll() is not None):
        raise _not_started(folder, f"ended at its start with status {child.returncode}")


def _comes_up(folder: BuildFolder, has_ended: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while True:
        ended = has_ended()
        if runner_pid(folder):
            return True
        if ended:
            return False
        if time.monotonic() > deadline:
            raise _not_started(folder, f"was not up after {_START_SECONDS} s")
        time.sleep(0.05)


def _not_started(folder: BuildFolder, what: str) -> FleetError:
    tail = "\n".join(text_of(folder.log).splitlines()[-10:])
    message = f"The runner {what}. The end of {folder.log}:\n{tail}"
    if re.search("No space left on device|Disk quota exceeded", tail):
        return FleetError("disk-full", message, REMEDIES["disk-full"])
    return FleetError("unknown", message, f"Check that this user can run {sys.executable} and write to {folder.root}.")


def _copy_code(destination: str) -> None:
    """Ansible removes a module's payload, an archive of all that it imports, when the task ends."""
    shutil.rmtree(destination, ignore_errors=True)
    package = os.path.join(destination, _PACKAGE)
    source = os.path.dirname(os.path.dirname(runner.__file__))
    archive = getattr(runner.__loader__, "archive", None)
    if archive:
        prefix = os.path.relpath(source, archive) + "/"
        with zipfile.ZipFile(archive) as payload:
            for name in (name for name in payload.namelist() if name.startswith(prefix) and name.endswith(".py")):
                path = os.path.join(package, name[len(prefix) :])
                os.makedirs(os.path.dirname(path), exist_ok=True)
                with open(path, "wb") as file:
                    file.write(payload.read(name))
    else:
        shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    with open(os.path.join(destination, "__main__.py"), "w") as main:
        main.write(_MAIN)
