"""Makes a checkout ready to compile: configure, a check of what it did, Bazel's verdict, and a small program."""

import os
import re
import time
from typing import Dict, List, Mapping

from ..errors import FleetError
from ..home import BuildFolder, Home, is_active, locked_within
from ..probe.location import unfit_for_bazel
from ..records.job import Job
from ..records.status import Options
from ..source.workspace import finish_checkout
from ..storage import remove_files
from .answers import mismatches
from .bazel import WORKSPACE_RC_FILES, Bazel
from .bazelrc import effective_options
from .configured import is_configured, record_configured, write_options
from .cross import describe_cross_compiler
from .environment import build_environment
from .libraries import record_libraries
from .log import Failure, Log
from .proof import prove_toolchain
from .questions import run_configure
from .remote import Remote, remote_for
from .slurm import check_options
from .status import identity, read_status, stored_job
from .supplies import prepare_supplies, report_unused_repositories
from .testing import named_and_patterns
from .work import is_surveyed, survey_work

_VERDICT_SECONDS = 4 * 3600
# Old versions of Bazel only warn of this.
_UNDEFINED_CONFIG = re.compile(r"WARNING: Config values? .*not defined in any \.rc file.*")


class Refusal(FleetError):
    """A failure at one of the gates. The build's configure log says more."""

    def as_result(self) -> Dict[str, object]:
        return {**super().as_result(), "has_log": True}


def configure(job: Job, options: Options, network: Mapping[str, str], seconds: float, check_mode: bool) -> bool:
    """Store `job` for the runner once it has passed both gates. Returns whether anything changed."""
    folder = Home(job["home"]).build(job["id"])
    remote_for(options, job["toolchain"]["bazel"]["version"])  # refuses bad URLs before the build is queued
    unfit = unfit_for_bazel(os.path.realpath(job["home"]))  # a link may have hidden it from the plan
    if unfit:
        raise unfit
    if check_mode:
        return not (_is_past_configuring(folder, job) or _has_passed(folder, job))
    with locked_within(folder.lock):
        if _is_past_configuring(folder, job):
            return False
        if _has_passed(folder, job):
            finish_checkout(job)  # what it shares with other builds may have been damaged since
            return False
        check_options(options.get("slurm", []))
        log = _start_afresh(folder)
        log.say(f"the recipe's options: {' '.join(job['bazel_flags'])}")
        try:
            _pass_gates(job, options, network, seconds, log)
        except FleetError as error:
            raise Refusal(error.cause, error.message, error.remedy) from error
        if identity(stored_job(folder)) != identity(job):
            remove_files(folder.status, folder.submission)  # they are about another job
        record_configured(folder, job)
    return True


def _is_past_configuring(folder: BuildFolder, job: Job) -> bool:
    if is_active(folder):
        return True
    status = read_status(folder)
    return status is not None and status["state"] == "done" and identity(stored_job(folder)) == identity(job)


def _has_passed(folder: BuildFolder, job: Job) -> bool:
    return is_configured(folder, job) and is_surveyed(folder)


def _start_afresh(folder: BuildFolder) -> Log:
    remove_files(folder.configured, folder.configure_log, folder.work)
    return Log(folder.configure_log)


def _pass_gates(job: Job, options: Options, network: Mapping[str, str], seconds: float, log: Log) -> None:
    folder = Home(job["home"]).build(job["id"])
    write_options(folder, job)
    prepare_supplies(job, log)
    run_configure(folder, build_environment(job, network), log, seconds)
    rc_files = [*(os.path.join(folder.checkout, name) for name in WORKSPACE_RC_FILES), folder.bazelrc]
    problems = mismatches(job, effective_options(folder.checkout, rc_files))
    finish_checkout(job)
    describe_cross_compiler(job, build_environment(job, network))
    try:
        _ask_bazel(job, options, network, log)
    except FleetError as error:
        problems += _each_cause(error)
    if problems:
        raise FleetError.together(problems)


def _ask_bazel(job: Job, options: Options, network: Mapping[str, str], log: Log) -> None:
    """Analysis parses every option and config, finds the targets and makes the downloads, and compiles nothing."""
    folder = Home(job["home"]).build(job["id"])
    deadline = time.monotonic() + _VERDICT_SECONDS

    def watch(lines: str) -> None:
        undefined = _UNDEFINED_CONFIG.search(lines)
        if undefined:
            raise FleetError("undefined-config", undefined.group(), "Take that --config out of tf_bazel_flags.")
        if time.monotonic() > deadline:
            message = f"Bazel had not fetched and analysed the targets after {_VERDICT_SECONDS // 3600} hours."
            raise FleetError("download-failed", message, "Run again: downloads are kept. Check tf_network_env.")

    named, patterns = named_and_patterns(job.get("tests", []))
    with Bazel(job, options, Remote({}), network, log) as bazel:
        bazel.run(["build", "--nobuild", "--keep_going"], [*job["targets"], *named], watch)
        record_libraries(bazel, job, folder, log, watch)
        if patterns:  # only loaded, as they also hold targets that `bazel test` leaves out
            bazel.run(["build", "--nobuild", "--noanalyze"], patterns, watch)
        survey_work(bazel, job, options, log, watch)
        prove_toolchain(bazel, job, folder, watch)
    report_unused_repositories(job, log)


def _each_cause(error: FleetError) -> List[FleetError]:
    return [Failure([finding]) for finding in error.findings] if isinstance(error, Failure) else [error]
