"""Starts a detached runner for a configured build, as a systemd unit where that is possible, and cancels one."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
import zipfile
from typing import Callable, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence

from ..diagnosis.known.machine import REMEDIES
from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder, Home, is_active, is_held, locked_within
from ..probe.location import user_name
from ..probe.machine import libc_version
from ..process import Finished, attempt
from ..records.job import stored_job
from ..records.status import ACTIVE, STATUS_FORMAT, UNFINISHED, BuildState, BuildStatus, Options, Submission
from ..storage import remove_files, write_json
from . import runner
from .hours import check_hours
from .job import not_configured, require_configured
from .processes import end_processes, is_runner, runners_of
from .queue import change_hours, next_ticket
from .runner import CANCEL_SIGNAL
from .slurm import end_job, forget_job, request_for
from .status import read_status, read_statuses
from .steps import packaged_in

_LETTING_GO_SECONDS = 120

_PACKAGE = "tffleet_runner"
_MAIN = f"import sys\n\nfrom {_PACKAGE}.build.runner import main\n\nmain(*sys.argv[1:])\n"
_KEPT_VARIABLES = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH")
_KEPT_FOR_SLURM = ("SLURM_CONF", "SLURM_CONF_SERVER")
_START_SECONDS = 180

SLICE = "tffleet.slice"
_WEIGHTS = ("CPUWeight=10", "IOWeight=10")
_SYSTEMD_SECONDS = 60

_CANCEL_SECONDS = 90.0
_LOCK_SECONDS = 300


def submit(
    home: Home, build_id: str, options: Options, network: Mapping[str, str], refresh: bool, check_mode: bool
) -> bool:
    """Queue a build unless it is queued or done, and return whether a runner was started or got other hours.

    With `refresh`, a finished build resolves its dependencies anew.
    """
    folder, hours = home.build(build_id), options["build_hours"]
    check_hours(hours)
    # The status is read before the lock too, since another controller may hold that while it downloads.
    if _needs_no_runner(read_status(folder, thorough=True), refresh):
        return is_active(folder) and change_hours(folder, hours, check_mode)
    if check_mode:
        return True
    with locked_within(folder.lock):
        status = read_status(folder, thorough=True)
        if _needs_no_runner(status, refresh):
            return False
        _enqueue(home, folder, status, options, network)
    return True


def _needs_no_runner(status: Optional[BuildStatus], refresh: bool) -> bool:
    return status is not None and (status["state"] in ACTIVE or (status["state"] == BuildState.DONE and not refresh))


def _enqueue(
    home: Home, folder: BuildFolder, status: Optional[BuildStatus], options: Options, network: Mapping[str, str]
) -> None:
    if is_active(folder):  # a runner that has written its last status, and is about to let go
        with locked_within(folder.runner_lock, _LETTING_GO_SECONDS):
            pass
    resumed = status if status and status["state"] == BuildState.INTERRUPTED else None
    if resumed:
        write_json(folder.status, resumed)  # so the next plan knows of damage that only hashes show
    job = stored_job(folder)
    if job is None:
        raise not_configured(folder.job, folder)
    packaged = packaged_in(folder)
    if not packaged:
        require_configured(folder, job)
    request = request_for(job, options)
    forget_job(folder, unless_waiting=bool(request))
    if not (resumed or packaged):
        with contextlib.suppress(FileNotFoundError):
            os.replace(folder.log, f"{folder.log}.1")
    with next_ticket(home) as ticket:
        submission: Submission = {
            "format": STATUS_FORMAT,
            "ticket": ticket,
            "options": options,
            "network": dict(network),
            "elapsed": resumed["elapsed"] if resumed else 0.0,
            "sbatch": request,
            "libc": libc_version(),
        }
        write_json(folder.submission, submission, 0o600)
        try:
            launch(folder, options)
        except BaseException:
            if not is_active(folder):
                remove_files(folder.submission)
            raise


def runner_pid(folder: BuildFolder) -> Optional[int]:
    text = text_of(folder.runner_lock)
    return int(text) if re.fullmatch(r"[1-9][0-9]*\n", text) else None


def launch(folder: BuildFolder, options: Options) -> None:
    """Start a runner that outlives this task and login, and return once it holds its lock and has a status."""
    _copy_code(folder.runner_code)
    with open(folder.runner_lock, "w"):
        pass
    command = [sys.executable, "-EsB", folder.runner_code, folder.root]
    environment = {name: os.environ[name] for name in (*_KEPT_VARIABLES, *_KEPT_FOR_SLURM) if name in os.environ}
    with open(folder.log, "ab") as log:
        systemd = systemd_here()
        unit = systemd.start(folder, options, environment, command) if systemd else None
        if systemd and unit and _comes_up(folder, lambda: systemd.has_ended(unit)):
            return
        # This also follows a unit that died at its start: a login may be allowed more, and says why if it dies too.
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
    """Copy the runner's code out of the module's payload, which Ansible removes when the task ends."""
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


class Systemd(NamedTuple):
    """Runs a runner as a transient unit, which ranks it below logins and enforces its caps."""

    of_user: bool

    def start(
        self, folder: BuildFolder, options: Options, environment: Dict[str, str], command: Sequence[str]
    ) -> Optional[str]:
        """Return the name of the new unit, or None if systemd started none."""
        # A weight counts only among siblings. In system.slice, a build would weigh as much as all logins together.
        ranked = self._call("systemctl", "set-property", "--runtime", SLICE, *_WEIGHTS).status == 0
        place = [f"--slice={SLICE}"] if ranked else [] if self.of_user else ["--slice=user.slice"]
        variables = [f"--setenv={name}={value}" for name, value in sorted(environment.items())]
        literal = [word.replace("$", "$$") for word in command]
        for properties in property_choices(options, folder.log):
            unit = f"tffleet-{os.path.basename(folder.root)}-{uuid.uuid4().hex[:6]}.service"
            words = [f"--unit={unit}", *place, *variables, *(f"--property={item}" for item in properties)]
            if self._call("systemd-run", *words, "--", *literal).status == 0:
                return unit
        return None

    def has_ended(self, unit: str) -> bool:
        return self._call("systemctl", "is-active", unit).stdout.strip() in ("inactive", "failed", "unknown")

    def _call(self, program: str, *arguments: str) -> Finished:
        # sudo and su do not say where the user's own systemd listens.
        environment = {"XDG_RUNTIME_DIR": f"/run/user/{os.geteuid()}", **os.environ} if self.of_user else None
        return attempt(
            [program, *(["--user"] if self.of_user else []), *arguments], env=environment, timeout=_SYSTEMD_SECONDS
        )


def systemd_here() -> Optional[Systemd]:
    """Return the systemd that may run a unit beyond this login. A user's own ends at logout unless it lingers."""
    if not os.path.isdir("/run/systemd/system"):
        return None
    if os.geteuid() == 0:
        return Systemd(of_user=False)
    return Systemd(of_user=True) if os.path.exists(f"/var/lib/systemd/linger/{user_name()}") else None


def property_choices(options: Options, log: str) -> List[List[str]]:
    """Return lists of a unit's properties, the best first. systemd refuses one that it is too old to know."""
    caps = [f"MemoryMax={options['max_memory']}M"] if options["max_memory"] else []
    caps += [f"CPUQuota={options['max_jobs'] * 100}%"] if options["max_jobs"] else []
    since_232 = [*caps, *_WEIGHTS, "TasksMax=infinity"]
    since_236 = [*since_232, "CollectMode=inactive-or-failed"]
    # With this type, systemd-run waits for the exec, and fails if that does.
    since_240 = [*since_236, "Type=exec"]
    # By default, 243 and later stop the whole unit when the OOM killer takes one compiler.
    since_243 = [*since_240, "OOMPolicy=continue"]
    # A security module may deny systemd the log, and the build is worth more than the runner's own last words.
    logged = [f"StandardError=append:{log}"]
    return [since_243 + logged, since_243, since_240 + logged, since_236, since_232, []]


def cancel(home: Home, ids: Sequence[str], check_mode: bool) -> List[str]:
    """End the unfinished builds among `ids`, and return their ids. What they have compiled stays in the caches."""
    statuses = read_statuses(home)
    chosen = [build_id for build_id in ids if build_id in statuses and statuses[build_id]["state"] in UNFINISHED]
    if not check_mode:
        # Those that wait go first, or the end of the running build would start the next.
        for build_id in sorted(chosen, key=lambda build_id: statuses[build_id]["state"] == BuildState.RUNNING):
            _cancel(home.build(build_id))
    return chosen


def _cancel(folder: BuildFolder) -> None:
    with locked_within(folder.lock, _LOCK_SECONDS):
        end_job(folder)
        for number in (CANCEL_SIGNAL, signal.SIGKILL):
            _signal_runner(folder, number)
        status = read_status(folder)
        if status and status["state"] in UNFINISHED:  # its runner was not there to say so, or has lost its lock
            _send_signal(runners_of(folder), signal.SIGKILL)
            status["state"], status["resumes"] = BuildState.CANCELLED.value, None
            write_json(folder.status, status)
        end_processes(folder)
        remove_files(folder.submission, folder.netrc, folder.host_bazelrc, folder.batch_job)


def _signal_runner(folder: BuildFolder, number: int) -> None:
    if not is_held(folder.runner_lock):
        return
    pid = runner_pid(folder)  # of another host's process, if Slurm's nodes share tf_home
    _send_signal([pid] if pid and is_runner(pid, folder) else runners_of(folder), number)
    deadline = time.monotonic() + _CANCEL_SECONDS
    while is_held(folder.runner_lock) and time.monotonic() < deadline:
        time.sleep(0.1)


def _send_signal(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
