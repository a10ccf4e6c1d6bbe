"""Puts a configured build in its builder's queue, unless it is there or done already."""

import contextlib
import os
from typing import Mapping, Optional

from ..home import BuildFolder, Home, is_active, locked_within
from ..probe.system import libc_version
from ..records.status import STATUS_FORMAT, BuildStatus, Options, Submission
from ..storage import remove_files, write_json
from .configured import not_configured, require_configured
from .hours import check_hours
from .launch import launch
from .pauses import change_hours
from .slurm import forget_job, request_for
from .status import ACTIVE, read_status, stored_job
from .steps import packaged_for
from .turns import next_ticket

_LETTING_GO_SECONDS = 120


def submit(
    home: Home, build_id: str, options: Options, network: Mapping[str, str], refresh: bool, check_mode: bool
) -> bool:
    """Returns whether a runner was started or got other hours.

    With `refresh`, a finished build resolves its dependencies anew.
    """
    folder, hours = home.build(build_id), options.get("build_hours")
    check_hours(hours)
    # Asked before the lock too: another controller may hold that for as long as its downloads take.
    if _needs_no_runner(read_status(folder, thorough=True), refresh):
        return is_active(folder) and change_hours(folder, hours, check_mode)
    if check_mode:
        return True
    with locked_within(folder.lock):
        status = read_status(folder, thorough=True)
        if _needs_no_runner(status, refresh):
            return False
        _start(home, folder, status, options, network)
    return True


def _needs_no_runner(status: Optional[BuildStatus], refresh: bool) -> bool:
    return status is not None and (status["state"] in ACTIVE or (status["state"] == "done" and not refresh))


def _start(
    home: Home, folder: BuildFolder, status: Optional[BuildStatus], options: Options, network: Mapping[str, str]
) -> None:
    if is_active(folder):  # a runner that has written its last status, and is about to let go
        with locked_within(folder.runner_lock, _LETTING_GO_SECONDS):
            pass
    resumed = status if status and status["state"] == "interrupted" else None
    if resumed:
        write_json(folder.status, resumed)  # so the next plan knows of damage that only hashes show
    job = stored_job(folder)
    if job is None:
        raise not_configured(folder.job, folder)
    packaged = packaged_for(folder, job)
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
