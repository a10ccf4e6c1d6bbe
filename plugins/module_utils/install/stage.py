"""Makes the immutable folder of one build."""

import contextlib
import glob
import os
import shutil
import subprocess
import tempfile
from typing import List, Optional

from ..files import matching
from ..home import Home
from ..process import attempt
from ..storage import remove_files, write_text
from ..wheels.bytecode import plant_bytecode
from ..wheels.bytecode_program import NEVER_IMPORTED
from .accounts import THIS_USER, Account, account_for
from .contents import force_to_disk, record_contents
from .installers import Installers
from .layout import IN_USE_FILE, SCRATCH_PREFIX, Interpreter, clean_environment, site_of
from .refit import fit
from .resident.imports import MODULES_FILE, modules_of

_PLANTED_FILE = "bytecode-planted"
_FEW_MODULES = 1500


def new_scratch(store: Home) -> str:
    """A folder beside the installs. The caller holds the lock, so any other such folder is of no more use."""
    clear_scratch(store)
    os.makedirs(store.installs, exist_ok=True)
    return tempfile.mkdtemp(dir=store.installs, prefix=SCRATCH_PREFIX)


def clear_scratch(store: Home) -> None:
    for folder in matching(store.installs, SCRATCH_PREFIX + "*"):
        shutil.rmtree(folder, ignore_errors=True)


def stage(
    folder: str,
    wheels: List[str],
    bytecode: Optional[str],
    interpreter: Interpreter,
    installers: Installers,
    account: Account,
) -> None:
    beside = os.path.join(installers.scratch, "new")
    site = site_of(beside)
    os.makedirs(site)
    installers.install(interpreter.path, wheels, site, account)
    installers.unpack_pip(beside)  # for `pip check`, also when there is no wheelhouse
    for record in glob.glob(os.path.join(glob.escape(site), "*.dist-info", "RECORD")):
        with open(os.path.join(os.path.dirname(record), MODULES_FILE), "w", encoding="utf-8") as file:
            file.write("".join(f"{name}\n" for name in modules_of(os.path.dirname(record))))
        # A user's pip would delete the files listed here when it installs another version of the package.
        os.unlink(record)
        open(record, "w").close()
    remove_files(os.path.join(site, ".lock"))  # uv's
    fit(beside)
    with account.borrowing(installers.scratch):
        planted = bool(bytecode and plant_bytecode(bytecode, [*account.launcher(False), interpreter.path], beside))
        if not planted and account != THIS_USER:  # which cannot write there later
            attempt([*account.launcher(), *_compileall(site, interpreter)], beside, installers.environment)
    if planted or account != THIS_USER:
        write_text(os.path.join(beside, _PLANTED_FILE), "")
    write_text(os.path.join(beside, IN_USE_FILE), "")
    record_contents(beside)
    if os.path.lexists(folder):  # it is damaged, and may be live
        force_to_disk(beside)
        os.rename(folder, os.path.join(installers.scratch, "damaged"))
    os.rename(beside, folder)


def compile_bytecode(folder: str, kind: str, interpreter: Interpreter) -> None:
    """For users who cannot write it themselves, where the build has brought none.

    Verification has compiled all that importing the package reads. The rest would take longer than the whole rollout,
    so for a large install it is left to a process that runs on at the lowest priority.
    """
    if os.path.exists(os.path.join(folder, _PLANTED_FILE)) or account_for(interpreter.path, kind) != THIS_USER:
        return
    site = site_of(folder)
    command = _compileall(site, interpreter)
    if sum(name.endswith(".py") for _, _, names in os.walk(site) for name in names) <= _FEW_MODULES:
        attempt(command, "/", clean_environment())  # packages ship files for other Pythons, which do not compile
        return
    subprocess.Popen(
        command,
        cwd="/",
        env=clean_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=_yield_to_all,
    )


def _compileall(site: str, interpreter: Interpreter) -> List[str]:
    return [interpreter.path, "-m", "compileall", "-q", "-x", f"/site-packages/.*{NEVER_IMPORTED}", site]


def _yield_to_all() -> None:
    os.setpgid(0, 0)  # a session of its own would get a full share of the CPU where the kernel groups by session
    os.nice(19)
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
