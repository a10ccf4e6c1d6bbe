"""What an arm64 host of the fleet is made of: Debian's arm64 packages, and qemu-user to run their programs.

The emulator is registered with the binfmt_misc of the host's own user namespace, so the machine's stays as it is.
"""

import os
import shutil
import sys
from pathlib import Path

from tests.support import tools
from tests.support.machine import require, run

_PACKAGES = (
    "?essential",
    "apt",
    "mawk",
    "mount",
    "openssh-server",
    "sudo",
    "python3",
    "ca-certificates",
    "usr-is-merged",
)
# What the packages' own scripts would have made. They would take minutes under emulation.
_LINKS = {"awk": "mawk", "which": "which.debianutils", "cc": "gcc", "c++": "g++"}
_PAM = ("auth", "account", "password", "session", "session-noninteractive")
# A program's environment may be empty, so QEMU_CPU cannot name the processor.
_LAUNCHER = """#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The kernel passes this launcher's name, the program's path, and then the program's own arguments. */
int main(int count, char **given) {
  char *words[count + 4];
  char *first[] = {QEMU, "-cpu", CPU, "-0", given[2], given[1]};
  memcpy(words, first, sizeof first);
  memcpy(words + 6, given + 3, (count - 2) * sizeof *given);
  close(getauxval(AT_EXECFD));
  return execv(QEMU, words);
}
"""
_MAKE_USER_NAMESPACE = """
read -r pid < <(exec unshare --user sh -c 'echo $$; exec sleep infinity')
echo '0 0 65536' | tee "/proc/$pid/uid_map" > "/proc/$pid/gid_map"
touch "$0" && mount --bind "/proc/$pid/ns/user" "$0"
kill "$pid"
"""


def make_user_namespace(fleet, path):
    """Make a user namespace in which all users keep their numbers, and bind it to that path."""
    trial = "mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc"
    allowed = run(["unshare", "--map-root-user", "--mount", "sh", "-c", trial], check=False).returncode == 0
    require(allowed, "an arm64 host needs binfmt_misc in a user namespace, which Linux has from 6.7")
    fleet.run(["bash", "-ec", _MAKE_USER_NAMESPACE, path])


def emulator(cpu="cortex-a72"):
    """The path of a static program that runs an arm64 program on that processor of qemu's."""

    def make(folder):
        folder.mkdir()
        run(["apt-get", "download", "-qq", "qemu-user-static"], cwd=folder)
        # Installed, this package would register itself with the machine's binfmt_misc.
        unpack = "dpkg-deb --fsys-tarfile *.deb | tar -x --strip-components=3 ./usr/bin/qemu-aarch64-static && rm *.deb"
        run(["sh", "-c", unpack], cwd=folder)
        names = [f'-DQEMU="{folder}/qemu-aarch64-static"', f'-DCPU="{cpu}"']
        run(["gcc", "-static", "-O", *names, "-o", folder / "launcher", "-xc", "-"], input=_LAUNCHER)

    return tools.cached(f"qemu-{cpu}", _LAUNCHER, make) / "launcher"


def pypi_wheels(*requirements):
    """A folder with these wheels and their dependencies for the host's Python, for PIP_FIND_LINKS."""
    version = tools.python_version(tools.SYSTEM_PYTHON)
    tags = [f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", "_2_17", "_2_27", "_2_28", "_2_34")]

    def make(folder):
        options = ["-q", "--no-cache-dir", "--only-binary=:all:", f"--python-version={version}", *tags]
        run([sys.executable, "-m", "pip", "download", *options, "--dest", folder, *requirements])

    return tools.cached(f"wheels-arm64-{requirements[0]}", (requirements, version), make)


def small_wheels():
    """What stands in for PyPI where the stand-ins' wheels are installed."""
    return pypi_wheels("pip", "six", "numpy<2")


def debian_root(*packages):
    """This machine's Debian for arm64, with what Ansible needs to reach it, and with these packages."""

    def make(folder):
        for name in ("bin", "sbin", "lib"):
            (folder / "usr" / name).mkdir(parents=True)
            (folder / name).symlink_to(f"usr/{name}")
        (folder / "var/lib/dpkg/info").mkdir(parents=True)
        (folder / "var/lib/dpkg/status").write_text("".join(_unpack(deb, folder) for deb in _fetch(folder, packages)))
        (folder / "var/lib/dpkg/info/format").write_text("1\n")
        _configure(folder)

    return tools.cached("debian-arm64", (_PACKAGES, packages), make)


def _fetch(root, packages):
    for name in ("var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
        (root / name).mkdir(parents=True)
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": root / "var/lib/apt",
        "Dir::State::status": os.devnull,
        "Dir::Cache": root / "var/cache/apt",
    }
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    run([*apt, "update"])
    run([*apt, "install", "--download-only", "--no-install-recommends", *_PACKAGES, *packages])
    return sorted(root.glob("var/cache/apt/archives/*.deb"))


def _unpack(deb, root):
    """Unpack a package, and return its entry in dpkg's database."""
    control = run(["dpkg-deb", "--field", deb]).stdout
    script = 'dpkg-deb --fsys-tarfile "$0" | tar -xv --keep-directory-symlink'
    files = [name[1:].rstrip("/") or "/." for name in run(["sh", "-c", script, deb], cwd=root).stdout.splitlines()]
    name = deb.name.split("_")[0] + (":arm64" if "\nMulti-Arch: same\n" in control else "")
    (root / f"var/lib/dpkg/info/{name}.list").write_text("\n".join(files) + "\n")
    deb.unlink()
    return f"{control}Status: install ok installed\n\n"


def _configure(root):
    masters = root / "usr/share/base-passwd"
    daemons = "sshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n"
    (root / "etc/passwd").write_text((masters / "passwd.master").read_text().replace(":*:", ":x:") + daemons)
    shutil.copy(masters / "group.master", root / "etc/group")
    for name in _PAM:
        (root / f"etc/pam.d/common-{name}").write_text(f"{name.partition('-')[0]} required pam_unix.so\n")
    for name, target in _LINKS.items():
        if os.path.lexists(root / "usr/bin" / target):
            (root / "usr/bin" / name).symlink_to(target)
    for sources in Path("/etc/apt").glob("sources.list*"):
        run(["cp", "-R", sources, root / "etc/apt"])
    # Bytecode is the same on every processor.
    libraries = root.glob("usr/lib/python3*")
    run([tools.SYSTEM_PYTHON, "-m", "compileall", "-qq", "-s", root, "-p", "/", *libraries], check=False)
