"""Runs Bazel for a job, and tries again where that can help.

Options go in rc files and the command line holds no path, as conda-forge's wrapper splits arguments at spaces.
"""

import contextlib
import os
import re
import time
import uuid
from typing import Callable, Dict, Iterable, Iterator, List, Mapping, Optional, Sequence, TextIO, Tuple

from ..files import matching
from ..home import Caches, Home, is_anothers
from ..process import attempt
from ..records.job import Job, bazel_version
from ..records.status import Finding, Options
from ..storage import remove_files, write_text
from ..trust import java_store
from ..versions import numbers
from .bazelrc import BUILD, STARTUP, STARTUP_RC, Remote, lines_for, quote, spelled
from .downloads import download_options, explain_download
from .graph import with_options
from .hours import HoursEnded
from .processes import Failure, Log, Watcher, end_processes
from .resources import Size, check_space, retry_for, size_here
from .savings import PYTHONS, saving_options, savings_of, write_shared_programs
from .toolchain import build_environment, linker_options

# In the order in which Bazel has read them; it stopped reading the first in 0.19.
WORKSPACE_RC_FILES = ("tools/bazel.rc", ".bazelrc")
_SAVING_SECONDS = 120
_TEST_VERDICTS = (3, 4)  # exit statuses: tests failed, or none was found

# It is called before each try, with the try's size and the cause that ended the one before it.
Announcer = Callable[[Size, Optional[str]], None]

_TEST_PATTERN = re.compile(r"^-|(\.\.\.|:all|:all-targets|:\*)$")
_FAILED_TEST = re.compile(r"(\S*//\S+) +(?:\(cached\) )?(FAILED|TIMEOUT|INCOMPLETE)")
_TEST = ("test", "--test_output=errors", "--build_tests_only")
# configure leaves out large tests and some tags. That suits a pattern, but would skip a named test without a word.
_UNFILTERED = ("--test_size_filters=", "--test_tag_filters=", "--build_tag_filters=")
_MOST_TESTS_NAMED = 10
_TESTS_REMEDY = "Read the tests' output in the log. Mend the build, or take the test out of tf_tests."


class Bazel:
    """One server serves all the commands inside `with`. No process and no credential is left behind."""

    def __init__(self, job: Job, options: Options, remote: Remote, network: Mapping[str, str], log: Log) -> None:
        self._job, self._options, self._remote, self._log = job, options, remote, log
        self._home = Home(job["home"])
        self._folder = self._home.build(job["id"])
        self._version = bazel_version(job)
        self._environment = build_environment(job, network)
        self._size = size_here(job, options)
        self._cpu_options: Sequence[str] = ()
        self.savings = savings_of(job, options)
        self._builder_options = [
            saving_options(job, self.savings),
            linker_options(job, self._environment),
            download_options(job),
        ]

    def __enter__(self) -> "Bazel":
        end_processes(self._folder)
        if is_anothers(self._folder.output_base):  # the disk cache has its work, and it goes when its owner cleans
            os.rename(self._folder.output_base, f"{self._folder.output_base}-{uuid.uuid4().hex}")
        os.makedirs(self._folder.output_base, exist_ok=True)
        if PYTHONS in self.savings:
            write_shared_programs(self._job)
        self._write_credential()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind is HoursEnded and os.path.exists(self._folder.host_bazelrc):
                # Without a disk cache, only the server knows of the last actions that finished. It saves them when a
                # build completes, even one of nothing, but not when it is interrupted or shut down.
                attempt([*self._startup(), "build"], self._folder.checkout, self._environment, _SAVING_SECONDS)
        finally:
            end_processes(self._folder)
            self._remove_credential()

    @property
    def jobs(self) -> int:
        return self._size.jobs

    def replace_cpu_flags(self, options: Sequence[str]) -> None:
        """Give later commands these options in place of the CPU's --copt, unless there are none."""
        self._cpu_options = options

    def run(
        self,
        command: Sequence[str],
        targets: Sequence[str],
        watcher: Watcher,
        announce: Optional[Announcer] = None,
        answer: Optional[str] = None,
    ) -> None:
        """Run a command such as `build --nobuild`, or raise `Failure`.

        Its standard output goes to the file `answer`.
        """

        def guarded(lines: str) -> None:
            check_space(self._home, self._options["min_free_disk"])
            watcher(lines)

        causes: List[str] = []
        while True:
            guarded("")
            if announce:
                announce(self._size, causes[-1] if causes else None)
            write_text(self._folder.host_bazelrc, self._host_bazelrc(self._size), 0o600)
            argv = self._command(command, targets)
            status = self._log.run(argv, self._folder.checkout, self._environment, guarded, answer)
            if status == 0:
                return
            failure = Failure(self._findings(status))
            retry = retry_for(failure.cause, status, self._size, causes)
            if retry is None:
                raise failure
            causes.append(failure.cause)
            self._size = retry.size
            self._log.say(f"trying again after {failure.cause}")
            if failure.cause != "download-failed":
                end_processes(self._folder)  # a new server gives its memory back, and counts all actions anew
            time.sleep(retry.pause)

    @contextlib.contextmanager
    def query(self, command: Sequence[str], expression: str, watcher: Watcher) -> Iterator[TextIO]:
        """Run `aquery` or `cquery`, and yield its answer as a file, since that can be too large to hold in memory."""
        path = os.path.join(self._folder.tmp, "query.txt")
        try:
            self.run(command, [expression], watcher, answer=path)
            with open(path, encoding="utf-8", errors="replace") as answer:
                yield answer
        finally:
            remove_files(path)

    def _findings(self, status: int) -> List[Finding]:
        if status in _TEST_VERDICTS:
            return [failed_tests(self._log.last_output())]
        return [
            explain_download(finding, self._log.last_output(), self._folder.checkout)
            if finding["cause"] == "download-failed"
            else finding
            for finding in self._log.findings(status)
        ]

    def _command(self, command: Sequence[str], targets: Sequence[str]) -> List[str]:
        return [*self._startup(), command[0], f"--jobs={self._size.jobs}", *command[1:], "--", *targets]

    def _startup(self) -> List[str]:
        rc_file = os.path.relpath(self._folder.host_bazelrc, self._folder.checkout)
        program = self._job["toolchain"]["bazel"]["path"]
        return [program, *spelled(STARTUP, self._version), f"--bazelrc={rc_file}"]

    def _host_bazelrc(self, size: Size) -> str:
        caches = Caches(self._home)
        values: Dict[str, object] = {
            "output_base": self._folder.output_base,
            "heap": size.heap_mb,
            # Lite has too few targets to repay the JVM's optimising compiler, which takes a core from the build.
            "jit_level": 1 if self._job["package"] == "tflite_runtime" else None,
            "trust_store": java_store(self._environment),
            "memory": size.memory_mb,
            "cores": size.cores,
            "disk_cache": caches.disk,
            "repository_cache": caches.repositories,
            "toolchain": self._toolchain_name(),
            **self._remote.values,
        }
        unread = WORKSPACE_RC_FILES if numbers(self._version) < (0, 18) else ()
        imports = [name for name in unread if os.path.exists(os.path.join(self._folder.checkout, name))]
        return (
            "".join(f"import %workspace%/{name}\n" for name in imports)
            + lines_for("startup", spelled(STARTUP_RC, self._version, values))
            + lines_for("build", spelled(BUILD, self._version, values))
            + "".join(lines_for("build", options) for options in self._builder_options)
            # The recipe's options come last, so that tf_bazel_flags overrules the builder's.
            + self._recipe_lines()
        )

    def _recipe_lines(self) -> str:
        if not self._cpu_options:
            return f"import {quote(self._folder.bazelrc)}\n"
        cpu = tuple(self._job["cpu_flags"])
        return lines_for("build", with_options(self._job["bazel_flags"], cpu, self._cpu_options))

    def _toolchain_name(self) -> str:
        compiler = self._job["toolchain"]["compiler"]
        try:
            libc = os.confstr("CS_GNU_LIBC_VERSION")
        except (OSError, ValueError):
            libc = None
        parts = (os.uname().machine, compiler["kind"], compiler["version"], compiler["assembler"], libc)
        return "-".join(part.replace(" ", "-") for part in parts if part)

    def _write_credential(self) -> None:
        if self._remote.netrc:
            write_text(self._folder.netrc, self._remote.netrc, 0o600)
            self._environment["NETRC"] = self._folder.netrc
        # The server's own log holds its options and the proxies' URLs.
        os.chmod(self._folder.output_base, 0o700)

    def _remove_credential(self) -> None:
        server_logs = matching(self._folder.output_base, "java.log*")
        remove_files(self._folder.netrc, self._folder.host_bazelrc, *server_logs)


def named_and_patterns(tests: Sequence[str]) -> Tuple[List[str], List[str]]:
    """Split tf_tests into the tests that are named and the patterns."""
    patterns = [test for test in tests if _TEST_PATTERN.search(test)]
    named = [test for test in tests if test not in patterns]
    # With no pattern to take them from, subtractions take tests out of named suites.
    return (named + patterns, []) if all(pattern.startswith("-") for pattern in patterns) else (named, patterns)


def commands_for(tests: Sequence[str]) -> List[Tuple[Sequence[str], List[str]]]:
    """Return the commands that run tf_tests, each with its targets."""
    named, patterns = named_and_patterns(tests)
    return [row for row in (((*_TEST, *_UNFILTERED), named), (_TEST, patterns)) if row[1]]


def failed_tests(output: Iterable[str]) -> Finding:
    failed = [f"{match.group(1)} ({match.group(2).lower()})" for match in map(_FAILED_TEST.match, output) if match]
    more = f" and {len(failed) - _MOST_TESTS_NAMED} more" if len(failed) > _MOST_TESTS_NAMED else ""
    line = f"Of tf_tests, these did not pass: {', '.join(failed[:_MOST_TESTS_NAMED])}{more}."
    return {
        "cause": "tests-failed",
        "line": line if failed else "tf_tests names no test that runs.",
        "remedy": _TESTS_REMEDY,
    }
