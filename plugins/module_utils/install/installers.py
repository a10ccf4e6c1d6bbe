"""Runs pip and uv from the files that came with a wheel, and creates venvs and conda environments."""

import os
import zipfile
from typing import Dict, List, Optional

from ..environment.accounts import THIS_USER, Account, account_for, barrier_to, is_for_all
from ..environment.layout import (
    BYPASS,
    OWN_PREFIX,
    Place,
    clean_environment,
    describe_interpreter,
    is_reachable,
    is_shared,
    pip_in,
)
from ..environment.owners import as_admin, as_owner, folder_owner, is_acting_as_owner
from ..environment.state import write_state
from ..errors import FleetError
from ..files import matching
from ..group import share_new
from ..home import Home, is_anothers
from ..process import attempt
from ..provision.python import ensure_python, link_libpython
from ..records.install import State, Wanted
from ..storage import remove_files, write_text
from .failures import failure

_OFFLINE = ["--no-index", "--no-deps", "--quiet"]
_MARKS = {"venv": ("pyvenv.cfg", "bin/activate_this.py"), "conda": ("conda-meta",)}


class Installers:
    def __init__(self, wheels: List[str], scratch: str) -> None:
        self.wheels = {os.path.basename(path).split("-")[0].lower(): path for path in wheels}
        self.scratch = scratch

    @property
    def environment(self) -> Dict[str, str]:
        # The scratch folder is on the disk of the installs, so files are linked or renamed into place, not copied.
        return {**clean_environment(), BYPASS: "1", "TMPDIR": self.scratch, "PIP_CONFIG_FILE": os.devnull}

    def install(self, python: str, wheels: List[str], target: Optional[str], account: Account = THIS_USER) -> None:
        """Install the wheels into the folder `target`, or else into the environment of `python`."""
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
            raise FleetError("wheel-damaged", "This wheel's manifest lists no pip.", "Remove the wheel, and run again.")
        return self.wheels["pip"]

    def zstd_wheels(self) -> List[str]:
        """Return pyzstd and what it depends on, which are the installers' wheels that install nothing."""
        return [path for name, path in self.wheels.items() if name not in ("pip", "uv")]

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


def base_python(home: Home, wanted: Wanted) -> str:
    usable = is_reachable if is_shared(home, wanted["kind"], wanted["path"]) else bool
    return wanted["python"]["path"] or ensure_python(home, wanted["python"], usable)["path"]


def make_environment(home: Home, place: Place, state: State, wanted: Wanted, installers: Installers) -> Place:
    with as_admin():
        python = _reachable(base_python(home, wanted), place) if place.kind == "venv" else None
    state["made"] = state["made"] or not matching(place.path, "bin/*")
    state["making"] = True
    write_state(place, state)
    with folder_owner(place.path).borrowing(installers.scratch), as_owner(place.path):
        if python:
            _make_venv(place.path, python, wanted, installers)
        else:
            _make_conda(place.path, wanted)
        share_new(place.path)
    state["making"] = False
    write_state(place, state)
    return place._replace(interpreter=describe_interpreter(os.path.join(place.path, "bin", "python"), place.kind))


def _reachable(python: str, place: Place) -> str:
    barrier = barrier_to(python) if is_for_all(place.kind, place.path) else None
    if barrier:
        raise FleetError(
            "bad-setting",
            f"{place.path} is for all users, who cannot reach its Python {python}, as {barrier} is closed to them.",
            "Set tf_python to one that all can run, or put tf_install_path in a private folder.",
        )
    return python


def refuse_foreign_folder(place: Place, state: State) -> None:
    """A prefix such as /usr may have a bin/python too, and must not be taken for an environment, or made into one."""
    if place.kind not in OWN_PREFIX or state["making"] or not matching(place.path, "bin/*"):
        return
    if state["pointer"] and state["kind"] == place.kind:
        return  # it is ours, and has lost its mark
    if not any(os.path.exists(os.path.join(place.path, mark)) for mark in _MARKS[place.kind]):
        raise FleetError(
            "bad-setting",
            f"{place.path} holds other programs, and is not a {place.kind} environment.",
            "Set tf_install to what it is, or choose another tf_install_path.",
        )


def _make_venv(path: str, python: str, wanted: Wanted, installers: Installers) -> None:
    for link in matching(path, "bin/python*"):  # venv would keep links to an interpreter that is gone
        if os.path.islink(link):
            os.unlink(link)
    remove_files(*filter(is_anothers, matching(path, "bin/[Aa]ctivate*")))  # it sets their modes, as only owners may
    if (wanted["python"]["version"] or "").startswith("2."):
        tools = os.path.join(installers.scratch, "virtualenv")
        installers.install(python, list(installers.wheels.values()), tools)
        program = (
            "import site, sys; sys.path.insert(0, sys.argv.pop(1)); import virtualenv; virtualenv.cli_run(sys.argv[1:])"
        )
        options = ["--no-download", "--no-periodic-update", "--app-data", os.path.join(installers.scratch, "data")]
        installers.run("virtualenv", [python, "-c", program, tools, *options, path])
        link_libpython(python, path)
    else:
        installers.run("venv", [python, "-m", "venv", "--without-pip", path])
        own = os.path.join(path, "bin", "python")
        account = account_for(own, "venv")  # one that is made anew still holds its users' packages
        with account.borrowing(path):
            installers.install(own, [installers.pip_wheel()], None, account)
        remove_files(os.path.join(path, ".lock"))  # uv's, which anyone could write


def _make_conda(path: str, wanted: Wanted) -> None:
    if not wanted["conda"]:
        raise FleetError(
            "missing-tool",
            f"There is no conda environment at {path}, and the host has no conda client to create one.",
            "Install micromamba, mamba or conda there, or use tf_install: venv.",
        )
    if account_for(os.path.join(path, "bin", "python"), "conda") != THIS_USER and not wanted["group"]:
        raise FleetError(
            "bad-setting",
            f"{path} must be made anew. It is root's and other users can change it, so conda would run their code.",
            "Give the folder to one user with chown, or remove it. Then run the same command again.",
        )
    # With this file the folder is an empty environment. `install` then also serves where `create` would refuse:
    # beside tffleet's own files, and after an interruption.
    history = os.path.join(path, "conda-meta", "history")
    if not os.path.exists(history):
        write_text(history, "")
    options = ["--yes", "--quiet", "--force-reinstall", "--override-channels", "--channel", "conda-forge"]
    packages = [f"python={wanted['python']['version']}", "pip"]
    finished = attempt([wanted["conda"], "install", "--prefix", path, *options, *packages], "/")
    if finished.status != 0 and is_acting_as_owner():
        raise FleetError(
            "download-failed",
            f"conda ran as the owner of {path}, with no password from tf_network_env, and failed.\n{finished.tail}",
            f"Let that user run {wanted['conda']} and reach conda-forge, or run tffleet as that user.",
        )
    if finished.status != 0:
        raise failure("conda", finished, "download-failed", "Give the host a way to conda-forge in tf_network_env.")
