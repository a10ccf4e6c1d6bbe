"""Reads a host's processor, memory, disk, operating system and C libraries, and whether it belongs to Slurm."""

import math
import os
import re
import shutil
from typing import Iterator, List, Optional, Tuple

from ..files import matching, text_of
from ..records.facts import OperatingSystem

_MB = 1 << 20
_FEATURES = re.compile(r"^((?:flags|Features)\s*:)(.*)$", re.MULTILINE)
# These move from one reading to the next, and would make stored facts differ for no reason.
_UNSTEADY = re.compile(r"^(cpu MHz|bogomips)\s*:.*\n?", re.MULTILINE | re.IGNORECASE)

# A word of os-release's ID or ID_LIKE, and its family. Rebuilds and derivatives name their parent in ID_LIKE.
FAMILIES = {
    "debian": "debian",
    "ubuntu": "debian",
    "raspbian": "debian",
    "fedora": "redhat",
    "rhel": "redhat",
    "centos": "redhat",
    "suse": "suse",
    "opensuse": "suse",
    "sles": "suse",
}

# Where /proc hides root's processes, the daemon's file still shows.
_PID_FILES = ("run/slurmd.pid", "run/slurm*/slurmd.pid")


def common_cpuinfo(text: str) -> str:
    """Return the first processor's block, with the features that all have: a process may land on any core."""
    lists = [found.group(2).split() for found in _FEATURES.finditer(text)]
    blocks = [block for block in text.split("\n\n") if block.strip()]
    if not lists:
        return blocks[0].strip() + "\n" if blocks else ""
    everywhere = set(lists[0]).intersection(*lists)
    common = " ".join(feature for feature in lists[0] if feature in everywhere)
    block = next(block for block in blocks if _FEATURES.search(block))
    return _UNSTEADY.sub("", _FEATURES.sub(lambda found: f"{found.group(1)} {common}", block)).strip() + "\n"


def megahertz(cpuinfo: str, root: str = "/") -> Optional[float]:
    kilohertz = _number(os.path.join(root, "sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
    if kilohertz:
        return kilohertz / 1000
    speeds = re.findall(r"^cpu MHz\s*:\s*(\d+(?:\.\d+)?)", cpuinfo, re.MULTILINE)
    return max(map(float, speeds)) if speeds else None


def usable_cores(root: str = "/") -> int:
    limits = [len(os.sched_getaffinity(0))]
    for folder in _cgroups("cpu", root):
        quota = text_of(os.path.join(folder, "cpu.max")).split() or [
            text_of(os.path.join(folder, name)).strip() for name in ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        ]
        if len(quota) == 2 and all(part.isdigit() for part in quota):
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return max(1, min(limits))


def usable_memory_mb(root: str = "/") -> Tuple[int, int]:
    """Return the memory that this user may use, and how much of it is available now."""
    meminfo = dict(re.findall(r"^(\w+):\s*(\d+) kB", text_of(os.path.join(root, "proc/meminfo")), re.MULTILINE))
    total = int(meminfo.get("MemTotal", 0)) * 1024
    available = int(meminfo.get("MemAvailable") or meminfo.get("MemFree", 0)) * 1024
    for folder in _cgroups("memory", root):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limit = _number(os.path.join(folder, name))
            if limit is not None and limit <= total:
                total = limit
                available = min(available, max(0, limit - _held_by(folder)))
    return total // _MB, min(total, available) // _MB


def free_mb(path: str) -> int:
    """Return the free space on the disk where `path` is or will be."""
    while True:
        try:
            space = os.statvfs(path)
        except OSError:
            if path == os.path.dirname(path):
                return 0
            path = os.path.dirname(path)
        else:
            return space.f_bavail * space.f_frsize // _MB


def _held_by(cgroup: str) -> int:
    """Return what a cgroup uses, less the file cache, which the kernel gives back on demand."""
    used = _number(os.path.join(cgroup, "memory.current")) or _number(os.path.join(cgroup, "memory.usage_in_bytes"))
    stat = dict(re.findall(r"^(\w+) (\d+)$", text_of(os.path.join(cgroup, "memory.stat")), re.MULTILINE))
    cache = sum(int(stat.get(f"total_{name}") or stat.get(name, 0)) for name in ("active_file", "inactive_file"))
    return max(0, (used or 0) - cache)


def _cgroups(controller: str, root: str) -> Iterator[str]:
    """This process's cgroup and all above it, under cgroups v1 or v2. A limit on any of them binds."""
    for line in text_of(os.path.join(root, "proc/self/cgroup")).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            parts: List[str] = [part for part in path.split("/") if part]
            for depth in range(len(parts) + 1):
                yield os.path.join(root, "sys/fs/cgroup", controller if controllers else "", *parts[:depth])


def _number(path: str) -> Optional[int]:
    text = text_of(path).strip()
    return int(text) if text.isdigit() else None


def operating_system(root: str = "/") -> OperatingSystem:
    text = text_of(os.path.join(root, "etc/os-release")) or text_of(os.path.join(root, "usr/lib/os-release"))
    values = {name: value.strip().strip("\"'") for name, value in re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE)}
    name = values.get("ID", "linux")
    family = next((FAMILIES[word] for word in (name, *values.get("ID_LIKE", "").split()) if word in FAMILIES), None)
    return {"id": name, "version": values.get("VERSION_ID", ""), "family": family}


def libc_version() -> Optional[str]:
    try:
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").split()[1]
    except (OSError, ValueError, IndexError):
        return None


def library_folders(root: str = "/") -> List[str]:
    return matching(root, f"usr/lib/{os.uname().machine}-linux-gnu", "usr/lib/arm-linux-gnu*", "usr/lib64", "usr/lib")


def libstdcxx_version(root: str = "/") -> Optional[str]:
    for folder in library_folders(root):
        # libstdc++.so.6.0.N is the first to have the symbol version GLIBCXX_3.4.N.
        found = re.search(r"\.so\.6\.0\.(\d+)$", os.path.realpath(os.path.join(folder, "libstdc++.so.6")))
        if found:
            return f"3.4.{found.group(1)}"
    return None


def runs_slurmd(root: str = "/") -> bool:
    """Return whether the host is a node of Slurm. A slurmd in one of its containers makes only that container one."""
    processes = map(text_of, matching(root, "proc/[0-9]*/status"))
    daemons = [text for text in processes if text.startswith("Name:\tslurmd\n")]
    # A process in a container has two ids or more: one in each namespace, from the host's inwards.
    own = [text for text in daemons if not re.search(r"^NSpid:\t\d+\t\d", text, re.MULTILINE)]
    return bool(own or matching(root, *_PID_FILES))


def has_sbatch() -> bool:
    return shutil.which("sbatch") is not None
