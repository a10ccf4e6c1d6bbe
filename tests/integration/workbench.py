"""Runs the host's side of a rollout on this machine, inside a temporary folder, with no Ansible and no SSH."""

import functools
import os
import pickle
import shutil
import signal
import subprocess
import sys
import traceback

from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.cleanup import Cleanup
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.host import clean_host
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.uninstall import Uninstall
from ansible_collections.tffleet.tensorflow.plugins.module_utils.entry import explain_os_error
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import locate
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.facts import read_install
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.rollback import (
    history_of,
    pin,
    release,
    roll_back,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.rollout import Request, roll_out
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.unpack import WheelSource
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.verify import record_health
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of, name_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import (
    describe,
    manifest_of,
    read_metadata,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.action import checks_with
from tests.support import standins, tools
from tests.support.machine import require, run

KILLED = "killed"
_BY = "admin@laptop"


class Result:
    """A wheel with its manifest, as a wheelhouse would hold it."""

    def __init__(self, wheel, dependencies, installers):
        file = describe(str(wheel))
        listed = [[describe(str(path)) for path in paths] for paths in (dependencies, installers)]
        self.manifest = manifest_of(file["sha256"], read_metadata(str(wheel)), file, {}, *listed, None)
        self.id = file["sha256"]
        self._paths = {path.name: path for path in (wheel, *dependencies, *installers)}

    def deliver(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for sha256, name in {file["sha256"]: file["name"] for file in files_of(self.manifest).values()}.items():
            (folder / sha256).symlink_to(self._paths[name])
        return folder


def pypi(*requirements, python=tools.SYSTEM_PYTHON):
    return sorted(tools.pypi_wheels(*requirements, python=python).glob("*.whl"))


@functools.cache
def standin(variant="A", era="2.14.1", installers=("pip", "uv"), **options):
    return Result(standins.wheel(variant, era, **options), pypi("six"), pypi(*installers))


class Workbench:
    """One environment. For `system` it has an interpreter of its own, so that this machine's stays as it is."""

    def __init__(self, folder, kind="venv", path=None, python=tools.SYSTEM_PYTHON):
        self.folder, self.kind, self.path, self.base = folder, kind, path and str(path), str(python)
        self.home = Home(str(folder / "tffleet"))
        self.environment = {"HOME": str(folder / "user"), "PATH": os.defpath}
        (folder / "user").mkdir(parents=True, exist_ok=True)
        self.version = tools.python_version(python)
        if kind == "system":
            subprocess.run([python, "-m", "venv", "--without-pip", folder / "system"], check=True)
            self.base = str(folder / "system/bin/python")
        own = f"{self.path or self.home.environments + '/default'}/bin/python"
        self.python = own if kind in ("venv", "conda") else self.base

    def install(self, result, script=None, delivery=None, url=None, kill_at=None, sweep=True, **changes):
        wanted = {
            "name": "default",
            "kind": self.kind,
            "path": self.path,
            "python": {"version": self.version, "abi": None, "path": self.base},
            "cuda": None,
            "providers": {},
            "conda": shutil.which("micromamba"),
            "generation": name_for(result.manifest),
            "switch": True,
            "ends_hold": changes.get("switch", True),
            "keep": 2,
            "expected": {"mkl": False, "cuda": False, "gpu": False},
            "hostname": "node1",
            "machine": {"cpu": ["sse2"], "libc": "2.36", "driver": None, "script": None},
            "by": _BY,
            **dict.fromkeys(("group", "tried", "run", "under_hold", "user_setup", "pip_line")),
            **dict.fromkeys(("reinstall", "unpacked", "brings_cuda", "needs_driver", "stop_on_conflicts"), False),
            **dict.fromkeys(("is_rollback", "places_hold"), False),
            **changes,
        }
        source = WheelSource(None if url else str(delivery or result.deliver(self.folder / "delivery")), url)
        request = Request(self.home, wanted, result.manifest, checks_with(script, sweep), source)
        return self.apart(lambda: roll_out(request), kill_at)

    def roll_back(self, check_mode=False, kill_at=None, **options):
        return self.apart(lambda: roll_back(self._place(), checks_with(None), _BY, check_mode, **options), kill_at)

    def pin(self, to, held):
        return self.apart(lambda: pin(self.home, self._place(), checks_with(None), _BY, False, to, held))

    def release(self):
        return self.apart(lambda: release(self._place(), _BY, False))

    def check_health(self):
        return self.apart(lambda: record_health(self.home, self._place(), checks_with(None)))

    def history(self):
        return self.apart(lambda: history_of(self._place()))

    def clean(self, keep=2):
        """Whatever the age."""

        def clean():
            place, sweep = self._place(), Cleanup(0, False)
            clean_host(self.home, [place.store.root], [], sweep, {place.path: keep})
            return sweep.result

        return self.apart(clean)

    def uninstall(self, check_mode=False, kill_at=None):
        def uninstall():
            step = Uninstall(self.home, [], check_mode)
            step.environment("default", self._place(), _BY)
            return step.cleanup.result

        return self.apart(uninstall, kill_at)

    @property
    def installed(self):
        request = {"kind": self.kind, "path": self.path}
        return self.apart(lambda: read_install(self.home, "default", request, self.base))

    @property
    def variant(self):
        """Which stand-in a user gets, after it has run a kernel."""
        return self.run("import tensorflow as tf; assert tf.matmul([[2.]], [[3.]]).values == [6]; print(tf.VARIANT)")

    def run(self, program):
        return self.command(self.python, "-c", program)

    def command(self, *argv):
        finished = subprocess.run(argv, env=self.environment, cwd="/", capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout.strip()

    def pip(self, *arguments):
        """A user's own pip."""
        return self.command(self.python, f"{pypi('pip')[0]}/pip", "--disable-pip-version-check", *arguments)

    def pip_install(self, *wheels):
        where = ["--user", "--break-system-packages"] if self.kind == "user" else []
        self.pip("install", "--no-index", "--no-deps", "--no-compile", "--force-reinstall", *where, *wheels)

    def make_environment(self):
        prefix = os.path.dirname(os.path.dirname(self.python))
        if self.kind == "venv":
            self.command(self.base, "-m", "venv", "--without-pip", prefix)
        elif self.kind == "conda":
            options = ["-yq", "--prefix", prefix, "--override-channels", "-c", "conda-forge", f"python={self.version}"]
            run([shutil.which("micromamba"), "create", *options], env={**os.environ, **self._conda_variables()})

    def _conda_variables(self):
        """Packages come from the tests' cache, and the list of environments is written in the temporary home."""
        require(shutil.which("micromamba"), "a conda target needs micromamba on PATH")
        return {"HOME": self.environment["HOME"], "CONDA_PKGS_DIRS": str(tools.cache_folder() / "conda-home/pkgs")}

    def apart(self, call, kill_at=None):
        """Call in a process of its own, which is really killed before its step number `kill_at`."""
        variables = self._conda_variables() if self.kind == "conda" else {"HOME": self.environment["HOME"]}
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                os.setpgid(0, 0)
                os.environ.update(variables)
                if kill_at is not None:
                    sys.addaudithook(_Fuse(kill_at))
                os.write(writing, pickle.dumps(_outcome(call)))
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading, "rb") as pipe:
            answer = pipe.read()
        if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL:
            return KILLED
        value = pickle.loads(answer)
        if isinstance(value, FleetError):
            raise value
        return value

    def _place(self):
        return locate(self.home, "default", self.kind, self.path, self.base)


def _outcome(call):
    try:
        return call()
    except FleetError as error:
        return error
    except OSError as error:
        return explain_os_error(error)


class _Fuse:
    """A step is a program started, or a rename or removal that others can see.

    `(NAME, N)` counts from the first step that concerns a file of that name.
    """

    def __init__(self, steps):
        self._start, self._steps = steps if isinstance(steps, tuple) else (None, steps)

    def __call__(self, event, arguments):
        if event in ("os.rename", "os.remove"):
            path = str(arguments[event == "os.rename"])
            step = path.startswith("/") and not any(part in path for part in (".staging-", "tffleet-verify-", ".part"))
            self._start = None if os.path.basename(path) == self._start else self._start
        else:
            step = event == "subprocess.Popen" and "-B" not in arguments[1]  # with -B, an interpreter is only asked
        if step and not self._start:
            self._steps -= 1
            if self._steps < 0:
                os.killpg(0, signal.SIGKILL)
