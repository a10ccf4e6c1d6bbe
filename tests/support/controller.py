"""Runs ansible-playbook and tffleet from the repository's root, as an admin with a home of their own would."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from tests.support import bytecode
from tests.support.machine import REPOSITORY, SYSTEM_PATH, registry_environment, wait_until
from tests.support.tools import SYSTEM_PYTHON

_RECAP = re.compile(r"^(\S+)\s+: (ok=\d+.*)$", re.M)
# With a proxy command ssh looks up no name, and this one reaches nothing.
_NO_OTHER_HOST = "Host *\n  ProxyCommand /bin/false\n  BatchMode yes\n"


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def recap(self):
        """`{"node1": {"ok": 9, "changed": 0, "unreachable": 0, "failed": 0, ...}}`"""
        rows = _RECAP.findall(self.stdout.rpartition("PLAY RECAP")[2])
        return {host: {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", row)} for host, row in rows}

    @property
    def changed(self):
        assert self.recap, f"There is no recap:\n{self.output}"
        return sum(counts["changed"] for counts in self.recap.values())

    def json(self):
        return json.loads(self.stdout)

    def succeeded(self):
        assert self.status == 0, f"Status {self.status}:\n{self.output}"
        return self


class Running:
    """A command in the background. Its output goes to files, so that what it leaves running holds no pipe open."""

    def __init__(self, argv, environment, folder):
        self._stdout, self._stderr = folder / "stdout", folder / "stderr"
        with self._stdout.open("w") as stdout, self._stderr.open("w") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            self.process = subprocess.Popen(argv, cwd=REPOSITORY, env=environment, start_new_session=True, **streams)

    @property
    def output(self):
        return self._stdout.read_text(errors="replace") + self._stderr.read_text(errors="replace")

    def wait(self, timeout=900):
        try:
            status = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"No end after {timeout} s:\n{self.kill().output}") from None
        return Outcome(status, self._stdout.read_text(errors="replace"), self._stderr.read_text(errors="replace"))

    def wait_until(self, condition, what="the condition", timeout=600):
        """Wait for something that the command should bring about, and fail at once if it ends first."""

        def happened():
            ended = self.process.poll() is not None
            value = condition()
            assert value or not ended, f"The command ended before {what}:\n{self.output}"
            return value

        return wait_until(happened, what, timeout)

    def kill(self):
        """End it as a power cut would, with Ansible's workers, which have process groups of their own."""
        if self.process.poll() is None:
            for pid in _frozen_tree(self.process.pid):
                _signal(pid, signal.SIGKILL)
        return self.wait()

    def interrupt(self):
        """Press Ctrl-C."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()


def _frozen_tree(pid):
    _signal(pid, signal.SIGSTOP)
    children = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            children += map(int, listing.read_text().split())
    return [descendant for child in children for descendant in _frozen_tree(child)] + [pid]


def _signal(pid, number):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Controller:
    """Without a fleet it runs on this machine, and SSH reaches nothing."""

    def __init__(self, fleet=None):
        self.fleet, self._running = fleet, []
        # A short path, for SSH's control sockets.
        self.home = Path(tempfile.mkdtemp(prefix="admin-", dir=fleet.folder if fleet else None))
        self.wheelhouse = self.home / ".local/share/tffleet/wheelhouse"
        self.sources = []
        ssh_config = self.home / "ssh_config"
        ssh_config.write_text((fleet.ssh_config() if fleet else "") + _NO_OTHER_HOST)
        venv = os.environ.get("TFFLEET_TEST_VENV")
        self.environment = {
            **(registry_environment() if not fleet or fleet.online else {}),
            **bytecode.controller_variables(),
            "PATH": f"{Path(venv).absolute() / 'bin' if venv else Path(sys.executable).parent}:{SYSTEM_PATH}",
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "PYTHONUNBUFFERED": "1",
            "UV_PYTHON_DOWNLOADS": "never",
            "ANSIBLE_SSH_ARGS": f"-F {ssh_config} -o ControlMaster=auto -o ControlPersist=120s",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": str(self.home / "ssh"),
            "ANSIBLE_TIMEOUT": "60",
        }
        self.inventory()

    def close(self):
        for running in self._running:
            running.kill()
        shutil.rmtree(self.home, ignore_errors=True)

    def inventory(self, settings=None, groups=None, hosts=None):
        """Make later commands use an inventory of the fleet's hosts, and return its path.

        `settings` are for all hosts, `groups` is {name: {"hosts": [...], "vars": {...}}} and `hosts` is {name: vars}.
        """
        names = [*(self.fleet.hosts if self.fleet else ()), *(hosts or ())]
        entries = {name: {**self._connection(name), **(hosts or {}).get(name, {})} for name in names}
        children = {
            name: {**group, "hosts": dict.fromkeys(group.get("hosts", ()))} for name, group in (groups or {}).items()
        }
        return self._use([], {"hosts": entries, "vars": settings or {}, "children": children})

    def overlay(self, shipped, settings=None, hosts=None):
        """Make later commands use `inventories/SHIPPED`, with its names leading to the fleet's hosts of those names.

        The others are unreachable. `settings` override the inventory's for every host, and `hosts` those for one.
        """
        source = REPOSITORY / "inventories" / shipped
        assert source.exists(), f"There is no {source}"
        entries = {
            name: {**self._connection(name), **(settings or {}), **(hosts or {}).get(name, {})}
            for name in InventoryManager(DataLoader(), [str(source)]).hosts
        }
        return self._use([source], {"hosts": {str(name): values for name, values in entries.items()}})

    def playbook(self, *arguments, **options):
        """`playbook("build.yml", "-l", "node1", extra={"tf_mkl": True})`"""
        return self.run("ansible-playbook", *arguments, **options)

    def tffleet(self, *arguments, **options):
        return self.run("tffleet", *arguments, **options)

    def run(self, *argv, timeout=900, **options):
        return self.start(*argv, **options).wait(timeout)

    def start(self, *argv, extra=None, env=None, cwd=REPOSITORY):
        argv = [*map(str, argv), *(["-e", json.dumps(extra, default=str)] if extra else [])]
        argv = self.fleet.inside(argv, cwd) if self.fleet else ["env", f"--chdir={cwd}", *argv]
        folder = Path(tempfile.mkdtemp(prefix="command-", dir=self.home))
        self._running.append(Running(argv, {**self.environment, **(env or {})}, folder))
        return self._running[-1]

    def _connection(self, name):
        if not self.fleet or name not in self.fleet.hosts:
            return {"ansible_python_interpreter": SYSTEM_PYTHON}
        host = self.fleet[name]
        return {
            "ansible_connection": "ssh",
            "ansible_host": host.address,
            "ansible_user": host.user,
            "ansible_python_interpreter": SYSTEM_PYTHON,
        }

    def _use(self, sources, everything):
        path = self.home / "inventory.yml"
        # Through JSON, so that paths become text and no value is written as a YAML alias.
        path.write_text(yaml.safe_dump({"all": json.loads(json.dumps(everything, default=str))}, sort_keys=False))
        self.sources = [*sources, path]
        self.environment["ANSIBLE_INVENTORY"] = ",".join(map(str, self.sources))
        return path
