"""Says where things lie in tffleet's own folder on a host, `tf_home`, and who holds its locks."""

import contextlib
import fcntl
import os
import re
import time
from typing import Iterator, List

from .errors import FleetError
from .files import names_in

# Below the default of tf_step_timeout, so that the error names the lock.
_LOCK_SECONDS = 3000
_OWN_NAME = re.compile(
    r"tools|sources|caches|builds|installs|environments|state|wheels|bundles|bundling|venvs|(queue|turn)\.lock"
    r"|\.(adopting|removing|new)-\w+|store-\w+\.json|pip-install-.*\.txt|lost\+found"
)


class Home:
    def __init__(self, root: str) -> None:
        self.root = root
        self.tools = os.path.join(root, "tools")  # Bazels, Pythons, compilers, CUDA and build environments
        self.sources = os.path.join(root, "sources")  # git mirrors and archives, shared by all builds
        self.caches = os.path.join(root, "caches")  # Bazel's disk cache and repository cache
        self.builds = os.path.join(root, "builds")  # one folder for each recipe id
        self.installs = os.path.join(root, "installs")  # one immutable folder for each installed build
        self.environments = os.path.join(root, "environments")  # the default place of what users activate
        self.state = os.path.join(root, "state")  # what is live in each environment, and what was before

    def build(self, build_id: str) -> "BuildFolder":
        return BuildFolder(os.path.join(self.builds, build_id))


def foreign_in(home: Home) -> List[str]:
    """Return the names at the top of tf_home that are not tffleet's."""
    return [name for name in names_in(home.root) if not _OWN_NAME.fullmatch(name)]


def companion_id(build_id: str) -> str:
    """TensorFlow I/O is a build of its own, inside the folder of the build that it is for."""
    return os.path.join(build_id, "io")


class BuildFolder:
    def __init__(self, root: str) -> None:
        self.root = root
        self.checkout = os.path.join(root, "checkout")
        self.output_base = os.path.join(root, "bazel")
        self.bazelrc = os.path.join(root, "bazelrc")  # the recipe's options, written by the configure step
        self.job = os.path.join(root, "job.json")
        self.status = os.path.join(root, "status.json")
        self.log = os.path.join(root, "build.log")
        self.lock = os.path.join(root, "lock")  # held by whichever step changes this folder
        self.result = os.path.join(root, "result")  # manifest.json, the wheel and dependencies/; appears by rename
        self.tmp = os.path.join(root, "tmp")  # TMPDIR of every process of this build
        self.configure_log = os.path.join(root, "configure.log")
        self.configured = os.path.join(root, "configured.json")  # what passed both gates
        self.work = os.path.join(root, "work.json")  # from the action graph
        self.libraries = os.path.join(root, "libraries.json")  # those that go into the wheel
        self.repositories = os.path.join(root, "repositories")  # those of tf_repositories that needed completing
        self.host_bazelrc = os.path.join(root, "host.bazelrc")  # this builder's options; imports the recipe's
        self.netrc = os.path.join(root, "netrc")
        self.submission = os.path.join(root, "submission.json")
        self.runner_lock = os.path.join(root, "runner.lock")  # held by the runner, and holds its pid
        self.batch_job = os.path.join(root, "batch.id")  # the id of its Slurm job
        self.batch_lock = os.path.join(root, "batch.lock")  # held by that job while it runs
        self.batch_refusal = os.path.join(root, "batch.refusal")  # why that job's node cannot build
        self.runner_code = os.path.join(root, "runner")
        self.reserve = os.path.join(root, "reserve")  # given back to report a full disk
        self.packaged = os.path.join(root, "packaged")  # the wheel, before its dependencies are resolved
        self.answers = os.path.join(self.checkout, ".tf_configure.bazelrc")


class Caches:
    def __init__(self, home: Home) -> None:
        self.disk = os.path.join(home.caches, "disk")
        self.repositories = os.path.join(home.caches, "repositories")
        self.user_home = os.path.join(home.caches, "home")  # HOME for configure and Bazel, which unpacks itself there
        if is_anothers(self.user_home):
            self.user_home += f"-{os.geteuid()}"


def is_anothers(path: str) -> bool:
    """Tell whether another account owns the path, as happens with tf_group. git and Bazel refuse such a folder."""
    try:
        return os.stat(path).st_uid != os.geteuid()
    except OSError:
        return False


def is_active(folder: BuildFolder) -> bool:
    """Tell whether a runner or its batch job is at work in this folder. None starts while `folder.lock` is held."""
    return is_held(folder.runner_lock) or is_held(folder.batch_lock)


def is_held(path: str) -> bool:
    try:
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


@contextlib.contextmanager
def locked_within(path: str, seconds: float = _LOCK_SECONDS) -> Iterator[None]:
    """Take an exclusive lock, or raise after `seconds`, so that a stuck holder does not hang the controller."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        deadline = time.monotonic() + seconds
        while not _take(descriptor):
            if time.monotonic() >= deadline:
                raise FleetError(
                    "unknown",
                    f"Another process has held {path} for more than {seconds:g} s.",
                    "Run the same command again when the other run has ended. `lslocks` on the host names the process.",
                )
            time.sleep(0.05)
        yield
    finally:
        os.close(descriptor)


def _take(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
