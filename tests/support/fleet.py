"""Hosts with real SSH servers, in namespaces of this machine.

Every process of a fleet lives under one hub, which ends when its pipe from this process closes. A shell outside then
removes the fleet's folder. So nothing stays, however the tests end.
"""

import contextlib
import ctypes
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

from tests.support import arm, hardware
from tests.support.host import UID, USER, Host, HostSpec, first_process
from tests.support.machine import SYSTEM_PATH, readable_by_all, require, require_root, run

_CLONE_NEWNET = 0x40000000


class Fleet:
    """Offline, the hosts share a private bridge with no route out. Online, they lie on this machine's loopback
    network and reach the package registries as it does."""

    def __init__(self, online=False):
        require_root("the test fleet")
        for program in ("sshd", "ip", "sudo", "unshare"):
            require(shutil.which(program, path=SYSTEM_PATH), f"the test fleet needs {program}: run scripts/test-setup")
        self.online, self.hosts, self._started = online, {}, []
        self.folder = Path(tempfile.mkdtemp(prefix="tffleet-fleet-", dir="/var/tmp"))
        self.public = self.folder / "public"  # tests, controllers and hosts all read and write it, at this path
        unshare = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        hub = [Path(__file__).with_name("hub.sh"), self.folder]
        self._keeper = subprocess.Popen(
            ["sh", "-c", '"$@"; rm -rf --one-file-system "$0"', self.folder, *unshare]
            + (hub if online else ["--net", *hub, "10.77.0.1"]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env={"PATH": SYSTEM_PATH},
            start_new_session=True,
        )
        self.pid = first_process(self._keeper)
        # Online fleets share one network, where the hub's pid makes addresses and port unique.
        self._subnet = f"127.{self.pid >> 8 & 127 | 128}.{self.pid & 255}" if online else "10.77.0"
        self.port = 22022 + (self.pid >> 15)
        self.address = f"{self._subnet}.1"  # where hosts reach a server that a test starts
        # A server that drops root must get through to the public folder, and to nothing else.
        self.folder.chmod(0o711)
        for private in ("hosts", "shared"):
            (self.folder / private).mkdir(mode=0o700)
        self.public.mkdir()
        self.public.chmod(0o1777)
        for key in ("host_key", "user_key"):
            run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key])
        (self.folder / "known_hosts").write_text("* " + (self.folder / "host_key.pub").read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __getitem__(self, name):
        return self.hosts[name]

    def __iter__(self):
        return iter(self.hosts.values())

    def close(self):
        if self._keeper.returncode is None:
            self._keeper.communicate()
        for process in self._started:
            with process:
                pass

    @readable_by_all()
    def add(self, name, **spec):
        """Start a host. The keywords are HostSpec's."""
        assert name not in self.hosts, f"{name} exists"
        number = len(self.hosts) + 10
        host = self.hosts[name] = Host(self, name, f"{self._subnet}.{number}", HostSpec(**spec))
        if not self.online:
            network = host.folder / "net"
            network.touch()
            self.run(["unshare", f"--net={network}", "true"])
            outside = f"link add host{number} master hub up type veth peer name eth0 netns {network}\n"
            self.run(["ip", "-batch", "-"], input=outside)
            inside = f"addr add {host.address}/24 dev eth0\nlink set eth0 up\nlink set lo up\n"
            self.run(["nsenter", f"--net={network}", "ip", "-batch", "-"], input=inside)
        host.start()
        return host

    def add_raspberry_pi(self, name, packages=(), **spec):
        """Start an emulated Raspberry Pi 4 with a minimal Debian and these packages."""
        return self.add(name, cpu=hardware.RASPBERRY_PI, root=arm.debian_root(*packages), bazel=False, **spec)

    def inside(self, argv, cwd="/"):
        """The command that runs `argv` beside the hosts: on their network, with this machine's files."""
        enter = ["nsenter", f"--target={self.pid}", "--mount", "--pid", "--net", "env", f"--chdir={cwd}"]
        return [*enter, *map(str, argv)]

    def run(self, argv, **options):
        return run(self.inside(argv), **{"env": {"PATH": SYSTEM_PATH}, **options})

    def start(self, argv, **options):
        """Start a server beside the hosts. It ends with the fleet."""
        defaults = {"env": {"PATH": SYSTEM_PATH}, "stdin": subprocess.DEVNULL, "text": True}
        self._started.append(subprocess.Popen(self.inside(argv), start_new_session=True, **{**defaults, **options}))
        return self._started[-1]

    @contextlib.contextmanager
    def network(self):
        """Sockets that this thread opens meanwhile are on the hosts' network, and stay there."""
        with open("/proc/thread-self/ns/net") as own, open(f"/proc/{self.pid}/ns/net") as fleet:
            _join(fleet)
            try:
                yield
            finally:
                _join(own)

    def shared_folder(self, path):
        folder = self.folder / "shared" / quote(path, safe="")
        folder.mkdir(exist_ok=True)
        os.chown(folder, UID, UID)
        return folder

    def ssh_config(self):
        return f"""Host {self._subnet}.*
  ProxyCommand none
  User {USER}
  Port {self.port}
  IdentityFile {self.folder}/user_key
  IdentitiesOnly yes
  UserKnownHostsFile {self.folder}/known_hosts
  KexAlgorithms curve25519-sha256
"""


def _join(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), _CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "setns")
