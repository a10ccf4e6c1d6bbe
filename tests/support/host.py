"""One host of a test fleet."""

import contextlib
import os
import shutil
import signal
import stat
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tests.support import arm, bytecode, hardware, tools
from tests.support.machine import SYSTEM_PATH, registry_environment, run, wait_until

USER, UID, HOME = "tf", 4242, "/home/tf"
_CLIENT_FILES = ("/etc/resolv.conf", "/etc/ssl/certs/ca-certificates.crt", "/etc/pip.conf", "/etc/apt/apt.conf.d")


@dataclass(frozen=True)
class HostSpec:
    cpu: str | None = None  # a row of hardware.CPUS, or hardware.RASPBERRY_PI; by default this machine's
    without: tuple = ()  # patterns of CPU flags to hide: ("avx*", "fma")
    mhz: float | None = None
    cores: int | None = None  # at most this machine's
    memory_mb: int | None = None
    tmpfs: dict = field(default_factory=dict)  # path: size, as in {"/scratch": "8m"}; emptied by a reboot
    shared: tuple = ()  # folders that it has in common with each host that names the same path
    root: Path | str = "/"  # the file system that it starts from
    bazel: bool = True  # whether /usr/local/bin/bazel is there

    @property
    def is_arm(self):
        return self.cpu == hardware.RASPBERRY_PI


class Process(NamedTuple):
    pid: int  # as the host sees it
    name: str
    argv: list


def first_process(launcher):
    """Wait until the script under `launcher` is ready, and return its pid: two forks down, as this machine sees it."""
    said = launcher.stdout.readline()
    assert said == "ready\n", f"{launcher.args} did not start: {said}{launcher.stdout.read()}"
    pid = launcher.pid
    for _ in range(2):
        pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    return pid


class Host:
    user, home = USER, HOME

    def __init__(self, fleet, name, address, spec):
        self.fleet, self.name, self.address, self.spec = fleet, name, address, spec
        self.folder = fleet.folder / "hosts" / name
        self.environment = {"PATH": SYSTEM_PATH, "LANG": "C.UTF-8", **(registry_environment() if fleet.online else {})}
        self._launcher = self._pid = None
        self._prepare_disk()
        if spec.is_arm:
            arm.make_user_namespace(fleet, self.folder / "users")

    def start(self):
        """Boot, with the disk as it was left."""
        assert self._pid is None, f"{self.name} is running"
        network = [] if self.fleet.online else ["nsenter", f"--net={self.folder / 'net'}"]
        unshare = ["unshare", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child"]
        boot = [Path(__file__).with_name("boot.sh"), self.folder, self.name, self.spec.root, *self._mounts()]
        if self.spec.is_arm:
            network += ["nsenter", f"--user={self.folder / 'users'}", "env", f"ARM64_EMULATOR={arm.emulator()}"]
        self._launcher = self.fleet.start([*network, *unshare, *boot], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self._pid = first_process(self._launcher)
        self.restore_ssh()

    def stop(self):
        """Switch off: every process dies at once."""
        os.kill(self._pid, signal.SIGKILL)
        self._launcher.communicate()
        self._pid = None

    def reboot(self):
        self.stop()
        self.start()

    def cut_ssh(self):
        """End the SSH server and its connections, and no other process."""
        while servers := [process.pid for process in self.processes() if process.name.startswith("sshd")]:
            self.kill(*servers)

    def restore_ssh(self):
        listening = Path(f"/proc/{self._pid}/root/run/sshd.pid")
        listening.unlink(missing_ok=True)
        self.run(["/usr/sbin/sshd", "-f", "/etc/fleet/sshd_config", "-E", "/run/sshd.log"], root=True)
        wait_until(listening.exists, f"sshd on {self.name}", timeout=60)

    def run(self, command, root=False, env=None, cwd=None, **options):
        """Run an argument list, or a line for bash, without SSH. Raises on failure unless `check=False`."""
        assert self._pid, f"{self.name} is off"
        argv = ["bash", "-c", command] if isinstance(command, str) else command
        user, home = ("root", "/root") if root else (USER, HOME)
        variables = {**self.environment, "HOME": home, "USER": user, **(env or {})}
        enter = ["nsenter", f"--target={self._pid}", "--mount", "--uts", "--ipc", "--net", "--pid"]
        enter += ["--user"] if self.spec.is_arm else []
        enter += [] if root else [f"--setuid={UID}", f"--setgid={UID}"]
        cores = sorted(os.sched_getaffinity(0))[: self.spec.cores]
        enter += ["taskset", "-c", ",".join(map(str, cores)), "env", "-i", f"--chdir={cwd or home}"]
        return run([*enter, *(f"{name}={value}" for name, value in variables.items()), *argv], **options)

    # Files go through the host's own commands: seen from outside, its absolute links would lead to this machine.
    def read(self, path):
        return self.run(["cat", "--", path], root=True).stdout

    def write(self, path, content, mode=0o644, root=False):
        """Write a file and its missing folders, as the user unless `root`."""
        data = content.encode() if isinstance(content, str) else content
        script = 'mkdir -p "$(dirname "$1")" && cat > "$1" && chmod "$2" "$1"'
        self.run(["sh", "-c", script, "write", path, f"{mode:o}"], root=root, input=data, text=False, umask=0o022)

    def exists(self, path):
        return self.run(["test", "-e", path], root=True, check=False).returncode == 0

    def files(self, *folders):
        """Each path with its size. Not Ansible's own, nor what the host shares with other tests, which may grow."""
        left_out = (f"{HOME}/.ansible", tools.CACHE, self.fleet.public)
        pruned = [word for path in left_out for word in ("-path", path, "-prune", "-o")]
        listing = ["find", *folders, *pruned, "!", "-type", "d", "-printf", "%p %s\\n", "-o", "-print"]
        return sorted(self.run(listing, root=True).stdout.splitlines())

    def processes(self):
        """What is alive, apart from the host's first process and its sleep."""
        found = []
        for entry in Path(f"/proc/{self._pid}/root/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                argv = (entry / "cmdline").read_text(errors="replace").rstrip("\0").split("\0")
                if entry.name != "1" and argv not in ([""], ["sleep", "infinity"]):
                    found.append(Process(int(entry.name), (entry / "comm").read_text().strip(), argv))
        return found

    def processor_seconds(self):
        """The user and system time of all its processes since it booted, those that have ended included."""
        ticks = 0
        for entry in Path(f"/proc/{self._pid}/root/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                ticks += sum(map(int, entry.read_text().rpartition(")")[2].split()[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def kill(self, *pids, signal="KILL"):
        self.run(["bash", "-c", 'kill "$@"', "kill", f"-{signal}", *pids], root=True, check=False)

    def _mounts(self):
        mounts = [("bind", self.folder / "tmp", "/tmp"), ("bind", self.folder / "var-tmp", "/var/tmp")]
        mounts += [("bind", self.folder / "home", "/home"), ("read-only", self.folder / "cpuinfo", "/proc/cpuinfo")]
        if self.spec.memory_mb:
            mounts.append(("read-only", self.folder / "meminfo", "/proc/meminfo"))
        mounts += [("read-only", tools.cache_folder(), tools.CACHE), ("bind", self.fleet.public, self.fleet.public)]
        mounts += [("bind", bytecode.FOLDER, bytecode.FOLDER)] if bytecode.is_enabled() else []
        mounts += [("bind", self.fleet.shared_folder(path), path) for path in self.spec.shared]
        mounts += [("tmpfs", size, path) for path, size in self.spec.tmpfs.items()]
        return [word for mount in mounts for word in mount]

    def _prepare_disk(self):
        spec, disk = self.spec, self.folder / "disk"
        for name in ("disk/etc/fleet", "disk/etc/sudoers.d", "work", "root", "tmp", "var-tmp", f"home/{USER}"):
            (self.folder / name).mkdir(parents=True)
        for name in ("tmp", "var-tmp"):
            (self.folder / name).chmod(0o1777)
        (disk / "opt").mkdir()
        os.mknod(disk / "opt/tffleet", stat.S_IFCHR)  # a whiteout, which hides what root's quick start left there
        os.chown(self.folder / "home" / USER, UID, UID)
        (self.folder / "cpuinfo").write_text(hardware.cpuinfo(spec.cpu, spec.without, spec.cores, spec.mhz))
        (self.folder / "meminfo").write_text(hardware.meminfo(spec.memory_mb or 0))
        for name, text in self._etc().items():
            (disk / "etc" / name).parent.mkdir(exist_ok=True)
            (disk / "etc" / name).write_text(text)
        shutil.copy(self.fleet.folder / "host_key", disk / "etc/fleet")
        if spec.bazel:
            (disk / "usr/local/bin").mkdir(parents=True)
            (disk / "usr/local/bin/bazel").symlink_to(tools.bazel())
        for source in filter(Path.exists, map(Path, _CLIENT_FILES if self.fleet.online else ())):
            copy = disk / source.relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)

    def _etc(self):
        lower = Path(self.spec.root, "etc")
        sshd = {
            "ListenAddress": f"{self.address}:{self.fleet.port}",
            "HostKey": "/etc/fleet/host_key",
            "AuthorizedKeysFile": "/etc/fleet/authorized_keys",
            "AuthenticationMethods": "publickey",
            "PidFile": "/run/sshd.pid",
            "MaxStartups": "100",
            "MaxSessions": "100",
            "Subsystem": "sftp internal-sftp",
            "SetEnv": " ".join(f'"{name}={value}"' for name, value in self.environment.items()),
        }
        accounts = (lower / "passwd").read_text() + f"{USER}:x:{UID}:{UID}::{HOME}:/bin/bash\n"
        return {
            **bytecode.files_for_host(self.spec.root),
            "passwd": accounts,
            "group": (lower / "group").read_text() + f"{USER}:x:{UID}:\n",
            "shadow": "".join(f"{line.split(':')[0]}:*:19000::::::\n" for line in accounts.splitlines()),
            "sudoers.d/fleet": f"{USER} ALL=(ALL) NOPASSWD:ALL\n",
            "hostname": f"{self.name}\n",
            "hosts": f"127.0.0.1 localhost\n{self.address} {self.name}\n",
            "nsswitch.conf": f"passwd: files\ngroup: files\nhosts: files{' dns' if self.fleet.online else ''}\n",
            "machine-id": os.urandom(16).hex() + "\n",
            # The stand-in repositories belong to the user who runs the tests.
            "gitconfig": "[safe]\n\tdirectory = *\n",
            "fleet/authorized_keys": (self.fleet.folder / "user_key.pub").read_text(),
            "fleet/sshd_config": "".join(f"{name} {value}\n" for name, value in sshd.items()),
        }
