"""Runs a generation on its host as a user would, without making it live."""

import base64
import glob
import inspect
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, List, Optional

from ..environment.accounts import THIS_USER, account_for, barrier_to, is_for_all, nobody
from ..environment.drift import clear_broken_mark, damage_in, mark_broken, working_interpreter
from ..environment.layout import BYPASS, Interpreter, Place, clean_environment, pip_in, site_of
from ..environment.pointer import activation_code
from ..environment.state import read_state
from ..environment.stock import stock_folders
from ..errors import FleetError
from ..home import Home
from ..process import Finished, attempt
from ..records.install import Checks, Generation
from ..storage import write_json, write_text
from ..users.embedding import turn_on_onednn
from . import checks as program
from .failures import controller_has_gone, failure, stop_if_gone
from .sweep import cases, full, lite, lite_model

_TIME_LIMIT = 1800  # CUDA may compile every kernel for a GPU that the wheel has no code for
_REMEDY = "Mend the settings or the host, and run the same command again."
_NUMBERS_REMEDY = (
    "Do not use this wheel. Build another: unset tf_wheel, tf_copts and tf_compiler, or set tf_cpu "
    "to an older CPU, such as Haswell."
)
_COMPLAINT = re.compile(r"(\S+) \S+ (?:requires|has requirement) ([\w.-]+).*")
_OF_THE_FILES = ("verification-failed", "python-dependency", "abi-mismatch", "import-from-source-tree")


def verify(
    generation: Generation, kind: str, interpreter: Interpreter, checks: Checks, live: bool = False
) -> List[str]:
    """Raise if the generation does not work. Returns what it breaks among the packages that users added."""
    if generation["id"] and not live:
        turn_on_onednn(generation["folder"], generation["expected"]["mkl"])
    account = account_for(interpreter.path, kind)
    with account.scratch("tffleet-verify-") as scratch:
        environment = _environment(scratch, generation, kind, interpreter, live)
        command = _write_program(scratch, generation, interpreter, checks, live)
        with account.borrowing(scratch), ThreadPoolExecutor(1) as pool:
            pip_check = pool.submit(
                _pip_check, generation, [*account.launcher(), interpreter.path], scratch, environment
            )
            _judge(generation, _run([*account.launcher(), *command], scratch, environment))
            conflicts = pip_check.result()
    if is_for_all(kind, interpreter.sites[0]) and nobody() != THIS_USER:
        _verify_as_nobody(generation, kind, interpreter, checks, live)
    return conflicts


def _verify_as_nobody(generation: Generation, kind: str, interpreter: Interpreter, checks: Checks, live: bool) -> None:
    """Verify again as nobody, since root can read anything.

    The GPU and tf_verify_script may need rights, and are left out.
    """
    account = nobody()
    with account.scratch("tffleet-verify-") as scratch:
        own = {"PATH": os.defpath, "CUDA_VISIBLE_DEVICES": "-1"}
        environment = {**_environment(scratch, generation, kind, interpreter, live), **own}
        plain = generation.copy()
        plain["expected"] = {"mkl": generation["expected"]["mkl"], "cuda": False, "gpu": False}
        fewer: Checks = {"model": checks["model"], "script": None, "sweep": False}
        command = _write_program(scratch, plain, interpreter, fewer, live)
        with account.borrowing(scratch):
            finished = _run([*account.launcher(), *command], scratch, environment)
    if finished.status != 0 or program.PASSED not in finished.stdout:
        needed = [interpreter.path, site_of(generation["folder"]), *generation["libraries"]]
        closed = "".join(
            f" They cannot enter {folder}." for folder in sorted(set(filter(None, map(barrier_to, needed))))
        )
        raise FleetError(
            "verification-failed",
            f"{generation['package']} {generation['version']} works for root, and not for other users."
            f"{closed}\n{finished.tail}",
            "Let all users read what is named here, or choose a tf_python and a tf_home that they can reach.",
        )


def _run(command: List[str], scratch: str, environment: Dict[str, str]) -> Finished:
    finished = attempt(command, scratch, environment, _TIME_LIMIT, controller_has_gone)
    stop_if_gone()
    return finished


def _environment(
    scratch: str, generation: Generation, kind: str, interpreter: Interpreter, live: bool
) -> Dict[str, str]:
    # Nothing here may turn on what users would lack. Growth only keeps the GPU's memory free for their running jobs.
    environment = {**clean_environment(), "TF_FORCE_GPU_ALLOW_GROWTH": "true", "PIP_CONFIG_FILE": os.devnull}
    if kind == "system":
        environment["PYTHONNOUSERSITE"] = "1"  # this user's own packages are not everyone's
    if live or not generation["id"]:
        environment["PYTHONDONTWRITEBYTECODE"] = "1"  # looking changes nothing
    if not live:
        # What the pointer would do, for this interpreter and for any that tf_verify_script starts.
        write_text(f"{scratch}/sitecustomize.py", f"import os, sys\n{activation_code(generation, kind, interpreter)}\n")
        environment.update({BYPASS: "1", "PYTHONPATH": scratch})
    return environment


def _write_program(
    scratch: str, generation: Generation, interpreter: Interpreter, checks: Checks, live: bool
) -> List[str]:
    with open(f"{scratch}/check.tflite", "wb") as file:
        file.write(base64.b64decode(checks["model"]))
    script: Optional[str] = None
    if checks["script"] is not None:
        script = f"{scratch}/tf_verify_script.py"
        write_text(script, checks["script"])
    order = {
        "package": generation["package"],
        "version": generation["version"],
        "expected": generation["expected"],
        "site": os.path.dirname(os.path.dirname(generation["folder"]))
        if live and not generation["id"]
        else generation["folder"],
        "hidden": [] if live else stock_folders(interpreter, generation["package"]),
        "model": f"{scratch}/check.tflite",
        "script": script,
        "sweep": checks["sweep"],
    }
    if checks["sweep"]:
        write_text(f"{scratch}/tffleet_sweep/__init__.py", "")
        for module in (cases, full, lite, lite_model):
            write_text(f"{scratch}/tffleet_sweep/{module.__name__.rpartition('.')[2]}.py", inspect.getsource(module))
    write_json(f"{scratch}/order.json", order)
    write_text(f"{scratch}/tffleet_checks.py", inspect.getsource(program))
    return [interpreter.path, f"{scratch}/tffleet_checks.py", f"{scratch}/order.json"]


def _judge(generation: Generation, finished: Finished) -> None:
    if finished.status == 0 and program.PASSED in finished.stdout:
        return
    what = f"Verifying {generation['package']} {generation['version']}"
    if finished.status > 0 and program.PASSED in finished.stdout:
        # Diagnosis would blame the harmless warnings that TensorFlow printed on its way here.
        message = f"{what}: tf_verify_script ended with status {finished.status}.\n{finished.tail}"
        raise FleetError("verification-failed", message, _REMEDY)
    error = failure(what, finished, "verification-failed", _REMEDY)
    refusal = re.search(f"{program.REFUSED}(.*)", finished.stderr)
    if refusal and finished.status > 0:
        # Only a missing GPU is explained by what TensorFlow logs; other refusals come with harmless warnings.
        remedy = _NUMBERS_REMEDY if refusal.group(1).startswith(program.WRONG_NUMBERS) else _REMEDY
        explained = error if "GPU" in refusal.group(1) else FleetError("verification-failed", "", remedy)
        raise FleetError(explained.cause, f"{what}: {refusal.group(1)}", explained.remedy)
    raise error


def _pip_check(generation: Generation, python: List[str], scratch: str, environment: Dict[str, str]) -> List[str]:
    if generation["id"] is None:
        return []
    command = [*python, pip_in(generation["folder"]), "check", "--disable-pip-version-check", "--no-cache-dir"]
    finished = _run(command, scratch, environment)
    if finished.status != 0 and not finished.stdout.strip():
        raise failure("`pip check`", finished, "verification-failed", _REMEDY)
    metadata = glob.glob(os.path.join(glob.escape(site_of(generation["folder"])), "*.dist-info"))
    ours = {_canonical(os.path.basename(path).split("-")[0]) for path in metadata}
    complaints = [match for match in map(_COMPLAINT.fullmatch, finished.stdout.splitlines()) if match]
    fatal = [match.group() for match in complaints if _canonical(match.group(1)) in ours]
    if fatal:
        raise FleetError(
            "python-dependency",
            "`pip check`: " + " ".join(fatal),
            "Resolve the dependencies anew with tf_refresh, bounded by tf_constraints if need be.",
        )
    # A stock package that the switch sets aside no longer counts.
    others = (match for match in complaints if not _canonical(match.group(1)).startswith(generation["package"]))
    return [match.group() for match in others if _canonical(match.group(2)) in ours]


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def check_health(place: Place, checks: Checks) -> None:
    """Raise unless a user who starts the environment's Python gets a working live generation."""
    state = read_state(place)
    if state["live"] is None:
        raise FleetError("install-damaged", f"Nothing is installed in {place.path}.", "Run `tffleet build`.")
    verify(state["live"], place.kind, working_interpreter(place, state), checks, live=True)


def record_health(home: Home, place: Place, checks: Checks) -> None:
    """Check the live generation, and mark a broken one so that the next rollout reinstalls it."""
    state = read_state(place)
    live = state["live"]
    if live:
        working_interpreter(place, state)  # the probe sees these faults too
    try:
        check_health(place, checks)
    except FleetError as error:
        if not (live and live["id"]) or error.cause == "cancelled" or read_state(place)["live"] != live:
            raise
        mark_broken(home, place, live["folder"], error.cause)
        if error.cause in _OF_THE_FILES or damage_in(live["folder"]):
            raise FleetError(error.cause, error.message, "Run `tffleet build`, which installs it anew.") from error
        raise
    clear_broken_mark(home, place)
