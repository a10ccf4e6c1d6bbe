"""Makes a checkout ready to compile.

It runs ./configure, checks the options that result, has Bazel analyse the targets, and compiles a small program.
"""

import os
import re
import time
from typing import Dict, List, Mapping, Optional

from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder, is_active, locked_within
from ..probe.location import unfit_for_bazel
from ..records.job import Job, bazel_version, build_folder
from ..records.status import BuildState, Options
from ..source.checkout import STAMP
from ..source.debian.workspace import write_workspace
from ..source.patches import give_wheel_action_a_path
from ..storage import remove_files, write_text
from .bazel import WORKSPACE_RC_FILES, Bazel, named_and_patterns
from .bazelrc import Remote, effective_options, remote_for
from .check_options import mismatches
from .check_toolchain import check_toolchain
from .downloads import prepare_repositories, report_unused_repositories
from .job import identity, is_configured, record_configured, stored_identity, write_options
from .processes import Failure, Log, end_processes
from .queries import is_work_recorded, record_libraries, record_work
from .slurm import check_sbatch_options
from .status import read_status
from .toolchain import build_environment, describe_cross_compiler

_ANALYSIS_SECONDS = 4 * 3600
# Old versions of Bazel only warn of this.
_UNDEFINED_CONFIG = re.compile(r"WARNING: Config values? .*not defined in any \.rc file.*")

_UNREADABLE = re.compile(r"Bad file descriptor|lost sys\.stdin|EOFError")
_AFTER_PROMPT = re.compile(r"Traceback \(most recent call last\)|\S+: line \d+: read: ")
_QUESTION_LINES = 3
# Up to 2.3, configure adds this whatever CC_OPT_FLAGS says.
_NATIVE_TOOLS = re.compile(r" --host_(copt|cxxopt)=-m(arch|cpu)=native\b")


class Refusal(FleetError):
    """A check before the compile has failed. The build's configure log says more."""

    def as_result(self) -> Dict[str, object]:
        return {**super().as_result(), "has_log": True}


def configure(job: Job, options: Options, network: Mapping[str, str], seconds: float, check_mode: bool) -> bool:
    """Store the job for the runner once it has passed every check, and return whether anything changed."""
    folder = build_folder(job)
    remote_for(options, bazel_version(job))  # refuses bad URLs before the build is queued
    unfit = unfit_for_bazel(os.path.realpath(job["home"]))  # a link may have hidden it from the plan
    if unfit:
        raise unfit
    if check_mode:
        return not (_is_past_configuring(folder, job) or _has_passed(folder, job))
    with locked_within(folder.lock):
        if _is_past_configuring(folder, job):
            return False
        if _has_passed(folder, job):
            complete_checkout(job)  # what it shares with other builds may have been damaged since
            return False
        check_sbatch_options(options["slurm"])
        remove_files(folder.configured, folder.configure_log, folder.work)
        log = Log(folder.configure_log)
        log.say(f"the recipe's options: {' '.join(job['bazel_flags'])}")
        try:
            _configure_and_check(job, options, network, seconds, log)
        except FleetError as error:
            raise Refusal(error.cause, error.message, error.remedy) from error
        if stored_identity(folder) != identity(job):
            remove_files(folder.status, folder.submission)  # they are about another job
        record_configured(folder, job)
    return True


def _is_past_configuring(folder: BuildFolder, job: Job) -> bool:
    if is_active(folder):
        return True
    status = read_status(folder)
    return status is not None and status["state"] == BuildState.DONE and stored_identity(folder) == identity(job)


def _has_passed(folder: BuildFolder, job: Job) -> bool:
    return stored_identity(folder) == identity(job) and is_configured(folder) and is_work_recorded(folder)


def _configure_and_check(job: Job, options: Options, network: Mapping[str, str], seconds: float, log: Log) -> None:
    folder = build_folder(job)
    write_options(folder, job)
    prepare_repositories(job, log)
    environment = build_environment(job, network)
    run_configure(folder, environment, log, seconds)
    rc_files = [*(os.path.join(folder.checkout, name) for name in WORKSPACE_RC_FILES), folder.bazelrc]
    problems = mismatches(job, effective_options(folder.checkout, rc_files))
    complete_checkout(job)
    describe_cross_compiler(job, environment)
    try:
        _ask_bazel(job, options, network, log)
    except FleetError as error:
        problems += _each_cause(error)
    if problems:
        raise FleetError.together(problems)


def complete_checkout(job: Job) -> None:
    give_wheel_action_a_path(build_folder(job).checkout)
    if job["origin"]["kind"] == "debian":
        write_workspace(job)


def _ask_bazel(job: Job, options: Options, network: Mapping[str, str], log: Log) -> None:
    """Have Bazel parse every option, find the targets and make the downloads, and then try the toolchain."""
    folder = build_folder(job)
    deadline = time.monotonic() + _ANALYSIS_SECONDS

    def watch(lines: str) -> None:
        undefined = _UNDEFINED_CONFIG.search(lines)
        if undefined:
            raise FleetError("undefined-config", undefined.group(), "Take that --config out of tf_bazel_flags.")
        if time.monotonic() > deadline:
            message = f"Bazel had not fetched and analysed the targets after {_ANALYSIS_SECONDS // 3600} hours."
            raise FleetError("download-failed", message, "Run again: downloads are kept. Check tf_network_env.")

    named, patterns = named_and_patterns(job["tests"])
    with Bazel(job, options, Remote({}), network, log) as bazel:
        bazel.run(["build", "--nobuild", "--keep_going"], [*job["targets"], *named], watch)
        record_libraries(bazel, job, log, watch)
        if patterns:  # only loaded, as they also hold targets that `bazel test` leaves out
            bazel.run(["build", "--nobuild", "--noanalyze"], patterns, watch)
        record_work(bazel, job, log, watch)
        check_toolchain(bazel, job, folder, watch)
    report_unused_repositories(job, log)


def _each_cause(error: FleetError) -> List[FleetError]:
    return [Failure([finding]) for finding in error.findings] if isinstance(error, Failure) else [error]


def run_configure(folder: BuildFolder, environment: Mapping[str, str], log: Log, seconds: float) -> None:
    """Run the checkout's ./configure with nobody there to answer its questions."""
    deadline = time.monotonic() + seconds
    printed = []

    def watch(lines: str) -> None:
        printed.append(lines)
        del printed[:-1000]
        if time.monotonic() > deadline:
            last = "".join(printed).strip().rpartition("\n")[2]
            message = f"./configure had not ended after {seconds:g} s. Its last line: {last}"
            raise FleetError("bad-setting", message, "Correct the answer that it rejects, in tf_configure_env.")

    if "\r\n" in text_of(os.path.join(folder.checkout, "configure")):
        message = "The source has Windows line endings, with which its scripts and patches do not work."
        raise FleetError("bad-setting", message, "Set tf_source to a copy that git made with core.autocrlf=false.")
    remove_files(folder.answers)
    try:
        status = log.run(["./configure"], folder.checkout, {**environment, "PYTHONUNBUFFERED": "1"}, watch)
    finally:
        end_processes(folder)
    if status != 0:
        raise _with_its_question("".join(printed), Failure(log.findings(status)))
    if not text_of(folder.answers):
        remove_files(os.path.join(folder.checkout, STAMP))
        raise FleetError(
            "unknown",
            "./configure ended without writing any options, so the checkout's script is empty or damaged.",
            "Run the same command again, which makes the checkout anew. If it stays, check tf_source and tf_patches.",
        )
    write_text(folder.answers, without_native_tools(text_of(folder.answers)))


def without_native_tools(answers: str) -> str:
    return re.sub(r"(?m)^build:opt\n", "", _NATIVE_TOOLS.sub("", answers))


def _with_its_question(output: str, failure: Failure) -> FleetError:
    question = unanswered_question(output)
    if question is None:
        return failure
    asked = f'./configure asked a question that has no answer: "{question}"'
    if failure.cause != "unknown":  # it asks again after an answer that it rejects
        return FleetError(failure.cause, f"{failure.message}\n{asked}", failure.remedy)
    remedy = "Answer it in tf_configure_env; the checkout's configure.py names the variable beside the question."
    return FleetError("bad-setting", asked, remedy)


def unanswered_question(output: str) -> Optional[str]:
    if not _UNREADABLE.search(output):
        return None
    paragraph = _AFTER_PROMPT.split(output)[0].strip().rpartition("\n\n")[2]
    return " ".join(paragraph.splitlines()[-_QUESTION_LINES:])
