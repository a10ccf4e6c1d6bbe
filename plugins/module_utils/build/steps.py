"""What the runner does when its turn has come: compile, package, build the companions, and resolve the dependencies."""

import os
import shutil
import time
from typing import List, Optional

from ..errors import without_credentials
from ..files import matching, text_of
from ..home import BuildFolder, Home
from ..records.base import TypedDict
from ..records.job import Job
from ..records.manifest import Provenance
from ..records.status import Submission
from ..redaction import public
from ..storage import has_sha256, link_or_copy, read_replaceable, sha256_of, write_json
from ..wheels.damage import is_whole_wheel
from ..wheels.package import package_wheel
from ..wheels.result import foreign_platforms, write_result
from . import flags
from .bazel import Announcer, Bazel
from .companions import CompanionBuild
from .configured import require_configured
from .disk import check_space, trim_caches
from .environment import build_environment, pip_environment
from .libraries import stored_libraries
from .log import Failure, Log
from .pauses import Pauses
from .precompiled import COMMAND_QUERY, precompile, remove_precompiled, was_compiled_here
from .progress import Progress
from .remote import remote_for
from .savings import BASELINE, HEADERS, savings_of
from .sizing import Size, size_here
from .status import identity
from .testing import commands_for
from .work import stored_work

_PACKAGED_FORMAT = 1


class Packaged(TypedDict):
    format: int
    job: Optional[str]
    wheel: str  # its file name
    sha256: str  # a record of an earlier version lacks it
    built: Provenance


def packaged_for(folder: BuildFolder, job: Job) -> Optional[Packaged]:
    """The wheel that an earlier runner made of this very job."""
    kept = folder.packaged
    packaged: Optional[Packaged] = read_replaceable(os.path.join(kept, "packaged.json"), _PACKAGED_FORMAT)
    if packaged is None or packaged["job"] != identity(job):
        return None
    wheel = os.path.join(kept, packaged["wheel"])
    whole = has_sha256(wheel, packaged["sha256"]) if "sha256" in packaged else is_whole_wheel(wheel)
    return packaged if whole else None


class Steps:
    def __init__(self, job: Job, submission: Submission, progress: Progress, log: Log) -> None:
        self._job, self._submission, self._progress, self._log = job, submission, progress, log
        self._options, self._network = submission["options"], submission["network"]
        self._home = Home(job["home"])
        self._folder = self._home.build(job["id"])
        self._pauses = Pauses(self._folder, submission, progress, log)

    def run(self) -> None:
        """A step that adds to the result belongs between the last two here."""
        packaged = packaged_for(self._folder, self._job)
        if packaged is None:
            self._pauses.around(self._compile)
            packaged = self._package()
        staged = self._resolve(packaged, self._build_companions(packaged))
        self._publish(staged)

    def _compile(self) -> None:
        require_configured(self._folder, self._job)
        remote = remote_for(self._options, self._job["toolchain"]["bazel"]["version"])
        self._log.say(f"the recipe's options: {' '.join(self._job['bazel_flags'])}")
        work, read = stored_work(self._folder), self._pauses.read
        self._progress.expect(work.total)
        remove_precompiled(self._folder)
        try:
            with Bazel(self._job, self._options, remote, self._network, self._log) as bazel:
                savings = savings_of(self._job, self._options)
                bazel.replace_cpu_flags(work.options if BASELINE in savings else ())
                if HEADERS in savings and not was_compiled_here(self._job):
                    self._precompile(bazel)
                if work.fragile:
                    objects_only = ["build", *flags.spelled(flags.OBJECTS, self._job["toolchain"]["bazel"]["version"])]
                    bazel.run(objects_only, work.fragile, read, self._announcer("compiling the fragile targets"))
                bazel.run(["build"], self._job["targets"], read, self._announcer("compiling"))
                self._progress.compiled()
                self._test(bazel)
        finally:
            remove_precompiled(self._folder)
            trim_caches(self._home, self._options["cache_size"])

    def _precompile(self, bazel: Bazel) -> None:
        """The build can do without."""
        self._progress.step("precompiling headers")
        answer = os.path.join(self._folder.tmp, "kernel.json")
        try:
            bazel.run(["aquery", "--output=jsonproto"], [COMMAND_QUERY], self._pauses.read, answer=answer)
            environment = build_environment(self._job, {})
            reasons = precompile(self._folder, text_of(answer), environment, bazel.jobs)
        except Failure as failure:
            reasons = [failure.message]
        for reason in reasons:
            self._log.say(f"compiling without a precompiled header: {reason}")

    def _test(self, bazel: Bazel) -> None:
        for command, targets in commands_for(self._job.get("tests", [])):
            self._progress.expect(0)
            bazel.run(command, targets, self._pauses.read, self._announcer("testing"))
            self._progress.compiled()

    def _announcer(self, step: str) -> Announcer:
        def announce(size: Size, after: Optional[str]) -> None:
            jobs = f"{size.jobs} job{'s' if size.jobs > 1 else ''}"
            self._progress.command(is_retry=after is not None)
            self._progress.step(f"{step} with {jobs}" + (f", after {after}" if after else ""))

        return announce

    def _package(self) -> Packaged:
        self._progress.step("packaging")
        check_space(self._home, self._options["min_free_disk"])
        _empty(self._folder.packaged)
        environment = build_environment(self._job, self._network)
        wheel = package_wheel(self._job, environment, self._log.path, self._folder.packaged)
        _flush(self._folder.packaged)
        packaged: Packaged = {
            "format": _PACKAGED_FORMAT,
            "job": identity(self._job),
            "wheel": os.path.relpath(wheel, self._folder.packaged),
            "sha256": sha256_of(wheel),
            "built": provenance(self._job, self._progress, size_here(self._job, self._options).cores),
        }
        write_json(os.path.join(self._folder.packaged, "packaged.json"), packaged)
        return packaged

    def _build_companions(self, packaged: Packaged) -> List[str]:
        companions = self._job.get("companions")
        if not companions:
            return []
        wheel, kept = (os.path.join(self._folder.packaged, name) for name in (packaged["wheel"], "companions"))
        companion = CompanionBuild(self._job, companions, self._submission, self._log)

        def build() -> None:
            self._progress.expect(0)
            self._progress.step("building TensorFlow I/O")
            try:
                companion.build(wheel, kept, self._pauses.read)
            finally:
                trim_caches(self._home, self._options["cache_size"])
            self._progress.compiled()
            _flush(kept)

        if not companion.is_built(kept):
            self._pauses.around(build)
        return matching(kept, "*.whl")

    def _resolve(self, packaged: Packaged, companions: List[str]) -> str:
        self._progress.step("resolving dependencies")
        job, scratch = self._job, os.path.join(self._folder.tmp, "delivery")
        _empty(scratch)
        # The packaged wheel stays, so that this step can be repeated alone.
        kept, wheel = (os.path.join(folder, packaged["wheel"]) for folder in (self._folder.packaged, scratch))
        link_or_copy(kept, wheel)
        staged, python = os.path.join(scratch, "result"), job["toolchain"]["python"]["path"]
        environment = pip_environment(job, self._network)
        write_result(
            staged,
            python,
            wheel,
            job["id"],
            job["recipe"],
            job["constraints"],
            packaged["built"],
            environment,
            companions,
            foreign_platforms(job),
        )
        return staged

    def _publish(self, staged: str) -> None:
        _flush(staged)
        if os.path.exists(self._folder.result):
            os.rename(self._folder.result, os.path.join(os.path.dirname(staged), "replaced"))
        os.rename(staged, self._folder.result)


def provenance(job: Job, progress: Progress, cores: int) -> Provenance:
    toolchain, io = job["toolchain"], job.get("companions")
    io_tools = {"io": io["origin"]["revision"], "io_bazel": io["toolchain"]["bazel"]["version"]} if io else {}
    built: Provenance = {
        "source": job["origin"],
        "tools": {
            "bazel": toolchain["bazel"]["version"],
            toolchain["compiler"]["kind"]: toolchain["compiler"]["version"],
            "python": toolchain["python"]["version"],
            **{library["name"]: library["version"] for library in toolchain["cuda"]},
            **io_tools,
        },
        "requirements": toolchain["requirements"],
        "configure_env": {name: without_credentials(value) for name, value in job["configure_env"].items()},
        "command": [without_credentials(word) for word in ("bazel", "build", *job["bazel_flags"], *job["targets"])],
        "builder": job["builder"],
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        "duration": progress.elapsed,
        "actions": dict(progress.actions),
        "cores": cores,
        "total_actions": progress.status["total"],
        "libraries": stored_libraries(Home(job["home"]).build(job["id"])),
    }
    if "notes" in job:
        built["constraints"] = public(job["notes"]["constraints"])
        built["fixes"] = job["notes"]["fixes"]
    return built


def _flush(root: str) -> None:
    """A power cut must not leave a record of files that are empty."""
    for folder, _, names in os.walk(root):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                os.fsync(file.fileno())


def _empty(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)
