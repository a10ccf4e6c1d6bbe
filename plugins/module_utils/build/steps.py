"""Takes a build through its steps: compile, package, build TensorFlow I/O if needed, and resolve the dependencies."""

import os
import shutil
import time
from typing import List, Mapping, Optional

from ..errors import FleetError, without_credentials
from ..files import matching
from ..home import BuildFolder, Home, companion_id
from ..records.base import TypedDict
from ..records.job import Companions, Job, bazel_version, build_folder
from ..records.manifest import Provenance
from ..records.status import Options, Submission
from ..redaction import public
from ..storage import has_sha256, link_or_copy, read_replaceable, sha256_of, staged, write_json, write_text
from ..wheels.commands import STEP_SECONDS
from ..wheels.package import package_companion, package_wheel
from ..wheels.result import foreign_platforms, is_whole_wheel, read_metadata, requirements_beside, resolve, write_result
from .bazel import Announcer, Bazel, commands_for
from .bazelrc import OBJECTS, lines_for, remote_for, spelled
from .job import require_configured, stored_identity
from .processes import Failure, Log, Watcher, within
from .progress import Progress
from .queries import stored_libraries, stored_work
from .queue import Pauses
from .resources import Size, check_space, size_here, trim_caches
from .savings import BASELINE, COMMAND_QUERY, HEADERS, precompile, remove_precompiled, was_compiled_here
from .toolchain import build_environment, pip_environment

_PACKAGED_FORMAT = 1

# configure.sh only wraps this script, after a `pip install` of the stock TensorFlow.
_IO_CONFIGURE = "tools/build/configure.py"
_BUILDERS_OWN = ("disk-full", "download-failed", "out-of-memory", "compiler-crash")
_IO_REMEDY = (
    "Read the log, and mend it with tf_io_version, tf_io_source or tf_io_bazel_flags. "
    "TensorFlow's compiled actions are kept."
)


class Packaged(TypedDict):
    format: int
    job: Optional[str]
    wheel: str  # its file name
    sha256: str  # a record of an earlier version lacks it
    built: Provenance


def packaged_in(folder: BuildFolder) -> Optional[Packaged]:
    """Return the record of the wheel that an earlier runner made of this very job, if that wheel is whole."""
    kept = folder.packaged
    packaged: Optional[Packaged] = read_replaceable(os.path.join(kept, "packaged.json"), _PACKAGED_FORMAT)
    if packaged is None or packaged["job"] != stored_identity(folder):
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
        self._identity = stored_identity(self._folder)
        self._pauses = Pauses(self._folder, submission, progress, log)

    def run(self) -> None:
        """Make the result. A wheel that is already packaged is not compiled again."""
        packaged = packaged_in(self._folder)
        if packaged is None:
            self._pauses.around(self._compile)
            packaged = self._package()
        staged = self._resolve(packaged, self._build_companions(packaged))
        self._publish(staged)

    def _compile(self) -> None:
        require_configured(self._folder, self._job)
        remote = remote_for(self._options, bazel_version(self._job))
        self._log.say(f"the recipe's options: {' '.join(self._job['bazel_flags'])}")
        work, read = stored_work(self._folder), self._pauses.read
        self._progress.expect(work.total)
        remove_precompiled(self._folder)
        try:
            with Bazel(self._job, self._options, remote, self._network, self._log) as bazel:
                bazel.replace_cpu_flags(work.options if BASELINE in bazel.savings else ())
                if HEADERS in bazel.savings and not was_compiled_here(self._job):
                    self._precompile(bazel)
                if work.fragile:
                    objects_only = ["build", *spelled(OBJECTS, bazel_version(self._job))]
                    bazel.run(objects_only, work.fragile, read, self._announcer("compiling the fragile targets"))
                bazel.run(["build"], self._job["targets"], read, self._announcer("compiling"))
                self._progress.compiled()
                self._test(bazel)
        finally:
            remove_precompiled(self._folder)
            trim_caches(self._home, self._options["cache_size"])

    def _precompile(self, bazel: Bazel) -> None:
        """Precompile Lite's headers. A failure is only logged, as the build can do without them."""
        self._progress.step("precompiling headers")
        try:
            with bazel.query(["aquery", "--output=jsonproto"], COMMAND_QUERY, self._pauses.read) as answer:
                reasons = precompile(self._folder, answer.read(), build_environment(self._job, {}), bazel.jobs)
        except Failure as failure:
            reasons = [failure.message]
        for reason in reasons:
            self._log.say(f"compiling without a precompiled header: {reason}")

    def _test(self, bazel: Bazel) -> None:
        for command, targets in commands_for(self._job["tests"]):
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
            "job": self._identity,
            "wheel": os.path.relpath(wheel, self._folder.packaged),
            "sha256": sha256_of(wheel),
            "built": provenance(self._job, self._progress, size_here(self._job, self._options).cores),
        }
        write_json(os.path.join(self._folder.packaged, "packaged.json"), packaged)
        return packaged

    def _build_companions(self, packaged: Packaged) -> List[str]:
        companions = self._job["companions"]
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
    toolchain, io = job["toolchain"], job["companions"]
    io_tools = {"io": io["origin"]["revision"], "io_bazel": io["toolchain"]["bazel"]["version"]} if io else {}
    return {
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
        "libraries": stored_libraries(build_folder(job)),
        "constraints": public(job["notes"]["constraints"]),
        "fixes": job["notes"]["fixes"],
    }


def _flush(root: str) -> None:
    """Write a folder's files to disk, so that a power cut leaves no record of files that are empty."""
    for folder, _, names in os.walk(root):
        for name in names:
            with open(os.path.join(folder, name), "rb") as file:
                os.fsync(file.fileno())


def _empty(folder: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.makedirs(folder)


class CompanionBuild:
    """Builds TensorFlow I/O's wheels against the TensorFlow wheel that was just packaged.

    TensorFlow requires one of them, and building them requires TensorFlow. But TensorFlow imports without them, so a
    private copy that has only its other dependencies serves the build.
    """

    def __init__(self, job: Job, companions: Companions, submission: Submission, log: Log) -> None:
        self._job, self._packages, self._log = _companion_job(job, companions), companions["packages"], log
        self._options: Options = {**submission["options"], "savings": False}  # They are made for TensorFlow's rules.
        self._network, self._home = submission["network"], Home(job["home"])
        self._folder = self._home.build(self._job["id"])
        self._python = self._job["toolchain"]["python"]["path"]
        # Its path is in Bazel's keys, so it is the same for every try.
        self._tensorflow = os.path.join(self._folder.root, "tensorflow")

    def is_built(self, destination: str) -> bool:
        """Tell whether an earlier try has left all the wheels in `destination`."""
        kept = matching(destination, "*.whl")
        return len(kept) >= len(self._packages) and all(map(is_whole_wheel, kept))

    def build(self, tensorflow_wheel: str, destination: str, watcher: Watcher) -> None:
        try:
            self._configure(self._install(tensorflow_wheel))
            self._compile(watcher)
            self._package(destination)
        except FleetError as error:
            remedy = error.remedy if error.cause in _BUILDERS_OWN else _IO_REMEDY
            raise FleetError(error.cause, f"Building TensorFlow I/O: {error.message}", remedy) from error
        finally:
            shutil.rmtree(self._tensorflow, ignore_errors=True)

    def _install(self, wheel: str) -> str:
        check_space(self._home, self._options["min_free_disk"])
        shutil.rmtree(self._tensorflow, ignore_errors=True)
        wheels, site = (os.path.join(self._tensorflow, name) for name in ("wheels", "site-packages"))
        requirements = requirements_beside(read_metadata(wheel).requirements, self._packages)
        resolve(wheels, self._python, requirements, self._job["constraints"], pip_environment(self._job, self._network))
        options = ["--quiet", "--no-index", "--no-deps", "--no-compile", "--disable-pip-version-check"]
        self._run(["-m", "pip", "install", *options, "--target", site, wheel, *matching(wheels, "*.whl")], {})
        return site

    def _configure(self, site: str) -> None:
        self._run([_IO_CONFIGURE], {"PYTHONPATH": site})
        write_text(self._folder.bazelrc, lines_for("build", self._job["bazel_flags"]))

    def _compile(self, watcher: Watcher) -> None:
        remote = remote_for(self._options, bazel_version(self._job))
        with Bazel(self._job, self._options, remote, self._network, self._log) as bazel:
            bazel.run(["build"], self._job["targets"], watcher)

    def _package(self, destination: str) -> None:
        with staged(destination) as new:
            for package in self._packages:
                package_companion(package, self._folder.checkout, new, lambda words: self._run(words, {}))

    def _run(self, arguments: List[str], variables: Mapping[str, str]) -> None:
        """Run the build's Python without a package index, so that no script can fetch a stock TensorFlow."""
        environment = {**build_environment(self._job, {}), "PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull}
        command = [self._python, *arguments]
        status = self._log.run(
            command, self._folder.checkout, {**environment, **variables}, within(STEP_SECONDS, command)
        )
        if status != 0:
            raise Failure(self._log.findings(status))


def _companion_job(job: Job, companions: Companions) -> Job:
    """Make TensorFlow I/O a job whose folder lies inside TensorFlow's, so that cancelling covers both."""
    own = job.copy()
    own["id"] = companion_id(job["id"])
    own["toolchain"] = companions["toolchain"]
    own["configure_env"] = {"PYTHON_BIN_PATH": companions["toolchain"]["python"]["path"]}
    own["bazel_flags"] = companions["bazel_flags"]
    own["targets"] = [f"//{package}/..." for package in companions["packages"]]
    own["repositories"] = {}  # they are versions that TensorFlow asks for
    return own
