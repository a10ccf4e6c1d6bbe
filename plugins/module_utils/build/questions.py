"""Runs the checkout's ./configure with nobody there to answer."""

import os
import re
import time
from typing import Mapping, Optional

from ..errors import FleetError
from ..files import text_of
from ..home import BuildFolder
from ..source.checkout import STAMP
from ..storage import remove_files, write_text
from .log import Failure, Log
from .processes import end_processes

_UNREADABLE = re.compile(r"Bad file descriptor|lost sys\.stdin|EOFError")
_AFTER_PROMPT = re.compile(r"Traceback \(most recent call last\)|\S+: line \d+: read: ")
_QUESTION_LINES = 3
# Up to 2.3, configure adds this whatever CC_OPT_FLAGS says.
_NATIVE_TOOLS = re.compile(r" --host_(copt|cxxopt)=-m(arch|cpu)=native\b")


def run_configure(folder: BuildFolder, environment: Mapping[str, str], log: Log, seconds: float) -> None:
    answers = folder.answers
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
    remove_files(answers)
    try:
        status = log.run(["./configure"], folder.checkout, {**environment, "PYTHONUNBUFFERED": "1"}, watch)
    finally:
        end_processes(folder)
    if status != 0:
        raise _explained("".join(printed), Failure(log.findings(status)))
    if not text_of(answers):
        remove_files(os.path.join(folder.checkout, STAMP))
        raise FleetError(
            "unknown",
            "./configure ended without writing any options, so the checkout's script is empty or damaged.",
            "Run the same command again, which makes the checkout anew. If it stays, check tf_source and tf_patches.",
        )
    write_text(answers, without_native_tools(text_of(answers)))


def without_native_tools(answers: str) -> str:
    return re.sub(r"(?m)^build:opt\n", "", _NATIVE_TOOLS.sub("", answers))


def _explained(output: str, failure: Failure) -> FleetError:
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
