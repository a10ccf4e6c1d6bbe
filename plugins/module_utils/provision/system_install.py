"""Decides which system packages a builder lacks, and installs them with its package manager.

A versioned tool is asked of the distribution only if there is no way to it without root. Nothing is installed until a
simulation has shown that no package goes and that the GPU driver stays.
"""

import os
import re
from typing import Any, Callable, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..files import matching, system_program
from ..home import Home
from ..probe.pythons import describe_python
from ..probe.tools import conda_client
from ..process import Finished, attempt, run
from ..records.needs import CompilerNeed, CudaNeed, Providers, PythonNeed
from ..versions import leading
from .compiler import find_compiler, has_lld, system_lld
from .cuda.shortfall import shortfall_here
from .packages import (
    DISPENSABLE,
    PACKAGES,
    is_distributions,
    is_there,
    missing_packages,
    native_choices,
    optional_package,
)
from .python import can_make_venv, find_python

_APT = (
    "install",
    "--no-install-recommends",
    "--option=DPkg::Lock::Timeout=600",
    "--option=APT::Cmd::Pattern-Only=true",
)
_DNF = ("install", "--setopt=install_weak_deps=False")
_ZYPPER = ("--non-interactive", "install", "--no-recommends")

_DISTRIBUTIONS_PYTHON = "/usr/bin/python3"

# The kernel module, and the user-space libraries that must match it to the digit.
_DRIVER = re.compile(
    r"(cuda-drivers|nvidia-(driver|dkms|kernel|kmod|open|headless|utils|compute-|firmware|legacy|tesla|smi|alternative"
    r"|modprobe|persistenced|gfx|gl-|video-|\d+$)|libnvidia-|libcuda1|(a?kmod|xorg-x11-drv)-nvidia"
    r"|xserver-xorg-video-nvidia|linux-(modules|objects)-nvidia|x11-video-nvidia)"
)
# Named alike, and no part of it. Debian's toolkit brings the headers and stubs, and a Java for its profiler.
_NOT_DRIVER = re.compile(r"libnvidia-(container.*|ml-dev|egl-(wayland|gbm|xcb|xlib).*)|nvidia-open(cl-dev|jdk.*)")
_UNATTENDED = {
    "LC_ALL": "C",
    "DEBIAN_FRONTEND": "noninteractive",
    "NEEDRESTART_SUSPEND": "1",
    "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
}


class Transaction(NamedTuple):
    added: List[str]  # installed, upgraded or downgraded
    removed: List[str]


def read_apt(answer: Finished) -> Optional[Transaction]:
    # apt takes a name that it does not know for a regular expression, and `g++-6` then matches hundreds of
    # packages. Pattern-Only stops that from apt 2.0 on.
    if answer.status != 0 or " for regex '" in answer.stdout:
        return None
    added = re.findall(r"^Inst ([^\s:]+)", answer.stdout, re.MULTILINE)
    return Transaction(added, re.findall(r"^(?:Remv|Purg) ([^\s:]+)", answer.stdout, re.MULTILINE))


def read_dnf(answer: Finished) -> Optional[Transaction]:
    """dnf 4, dnf 5 and yum print a table under headings, and end with status 1 when told to answer no."""
    table, summary, _ = answer.stdout.partition("Transaction Summary")
    if not summary or re.search(r"^No package .* available", table, re.MULTILINE):
        return Transaction([], []) if answer.status == 0 and "Nothing to do" in answer.stdout else None
    transaction = Transaction([], [])
    rows: List[str] = []
    for line in map(str.rstrip, table.splitlines()):  # dnf 5 pads its headings to the width of the table
        replaced = re.match(r"\s+replacing\s+(\S+)", line)
        if re.fullmatch(r"\S.*:", line):
            rows = transaction.removed if line.startswith("Removing") else transaction.added
            rows = [] if line.startswith("Skipping") else rows
        elif replaced and rows:
            # dnf 5 prints such a line for every upgrade. Under another name, a package goes.
            name = re.sub(r"\.(x86_64|aarch64|i686|noarch|ppc64le)$", "", replaced.group(1))
            transaction.removed.extend([name] if name not in rows else [])
        elif re.match(r" \S", line):
            rows.append(line.split()[0])
    return transaction


def read_zypper(answer: Finished) -> Optional[Transaction]:
    if answer.status != 0:
        return None
    transaction = Transaction([], [])
    heading = r"^The following .*going to (be \w+|change \w+):\s*\n((?: +\S.*\n?)+)"
    for action, names in re.findall(heading, answer.stdout, re.MULTILINE):
        (transaction.removed if action == "be REMOVED" else transaction.added).extend(names.split())
    return transaction


class Manager(NamedTuple):
    programs: Tuple[str, ...]  # the first that the host has
    refresh: Tuple[str, ...]  # empty if it refreshes its lists by itself
    simulate: Tuple[str, ...]
    install: Tuple[str, ...]
    read: Callable[[Finished], Optional[Transaction]]  # None if it cannot be done


MANAGERS: Dict[str, Manager] = {
    "debian": Manager(("apt-get",), ("update",), (*_APT, "--simulate"), (*_APT, "--yes", "--no-remove"), read_apt),
    "redhat": Manager(("dnf", "yum"), (), (*_DNF, "--assumeno"), (*_DNF, "--assumeyes"), read_dnf),
    "suse": Manager(("zypper",), (), (*_ZYPPER, "--dry-run"), _ZYPPER, read_zypper),
}


def missing_of(home: Home, names: Sequence[str], tools: Optional[Mapping[str, Any]]) -> List[str]:
    """List those of `names` that the host lacks, and the packages for an order's `tools` that only root can supply."""
    for name in names:
        native_choices(name, "debian")  # refuses an unknown name
    lacking = missing_packages(list(filter(None, [describe_python(_DISTRIBUTIONS_PYTHON)])))
    compiler = tools["compiler"]["path"] if tools and tools["compiler"] else None
    missing = [name for name in names if (name in lacking if name in PACKAGES else _is_wanted(home, name, compiler))]
    if tools:
        missing += python_packages(home, tools["python"]) if tools["python"] else []
        missing += (
            compiler_packages(home, tools["compiler"])
            if tools["compiler"] and not tools.get("default_compiler")
            else []
        )
        missing += cuda_packages(home, tools["cuda"], tools["providers"])
    return missing


def _is_wanted(home: Home, name: str, compiler: Optional[str]) -> bool:
    if name == "program:pip":
        python = describe_python(_DISTRIBUTIONS_PYTHON)
        return not (python is None or conda_client(home.root) or can_make_venv(python))
    package = optional_package(name)
    if package:
        return not is_there(package)
    if name.startswith("lld:"):
        return not (conda_client(home.root) or system_lld(name.partition(":")[2]) or (compiler and has_lld(compiler)))
    return True


def python_packages(home: Home, need: PythonNeed) -> List[str]:
    named = describe_python(need["path"]) if need["path"] else None
    version = leading(need["version"] or "", 2)
    if named and named["headers"]:
        lacks_venv = is_distributions(named) and not named["venv"] and version.startswith("3")
        return [f"python:{version}"] if lacks_venv else []
    if not version or conda_client(home.root) or find_python(home, need, headers=True):
        return []
    return [f"python:{version}"]


def compiler_packages(home: Home, need: CompilerNeed) -> List[str]:
    if need["path"] or conda_client(home.root) or find_compiler(home, need):
        return []
    return [f"{need['kind']}:{leading(need['version'], 1)}"]


def cuda_packages(home: Home, need: Optional[CudaNeed], providers: Providers) -> List[str]:
    if not need or need["hermetic"] or providers["cuda_files"]:
        return []
    return shortfall_here(home, need, True, providers["cuda_provider"]).system_packages


def check_transaction(wanted: Sequence[str], transaction: Transaction) -> None:
    driver = [name for name in transaction.added if _DRIVER.match(name) and not _NOT_DRIVER.fullmatch(name)]
    for names, harm in ((transaction.removed, "remove"), (driver, "change the GPU driver's")):
        if names:
            raise FleetError(
                "missing-tool",
                f"Installing {' '.join(wanted)} would {harm} {' '.join(names)}. Nothing was installed.",
                "Install them yourself if you accept that, or put micromamba on the host for tffleet to use instead.",
            )


def _manager_of(family: Optional[str]) -> Tuple[Optional[Manager], Optional[str]]:
    manager = MANAGERS.get(family or "")
    return manager, next(filter(None, map(system_program, manager.programs)), None) if manager else None


def packages_to_install(names: Sequence[str], family: Optional[str]) -> List[str]:
    """Return what `install_packages` would ask for.

    Only apt can say what it offers without root and without writing.
    """
    manager, program = _manager_of(family)
    if not (family and manager and program):
        return list(filter(_is_needed, names))

    def offered(packages: Sequence[str]) -> bool:
        return (
            manager.read(attempt([program, *manager.simulate, *packages], env={**os.environ, **_UNATTENDED}))
            is not None
        )

    can_tell = family == "debian" and not all(map(_is_needed, names)) and matching("/var/lib/apt/lists", "*_Packages*")
    wanted: List[str] = []
    for name in names:
        choices = native_choices(name, family)
        wanted += (
            next((found for found in choices if offered(found)), [])
            if can_tell and not _is_needed(name)
            else choices[0]
        )
    return list(dict.fromkeys(wanted))


def install_packages(names: Sequence[str], family: Optional[str]) -> Tuple[List[str], List[str]]:
    """Return the packages that were installed, and the names that the host's repositories do not offer."""
    manager, program = _manager_of(family)
    if not (family and manager and program):
        if any(map(_is_needed, names)):
            raise FleetError(
                "missing-tool",
                f"This host lacks {', '.join(names)}, and has no package manager that tffleet knows.",
                "Install them yourself. docs/hosts.md has their names in other distributions.",
            )
        return [], list(names)
    environment = {**os.environ, **_UNATTENDED}

    def simulate(packages: Sequence[str]) -> Finished:
        return attempt([program, *manager.simulate, *packages], env=environment)

    if manager.refresh:
        # One dead repository fails the update, and the lists of the others may be all that is needed.
        attempt([program, *manager.refresh], env=environment)
    wanted, unavailable = [], []
    for name in names:
        choices = native_choices(name, family)
        offered = (choice for choice in choices if _is_needed(name) or manager.read(simulate(choice)) is not None)
        choice = next(offered, [])
        wanted += choice
        unavailable += [] if choice else [name]
    if not wanted:
        return [], unavailable
    answer = simulate(wanted)
    transaction = manager.read(answer)
    remedy = "Mend the host's package sources, or install these packages yourself."
    if transaction is None:
        raise FleetError("missing-tool", f"{program} cannot install {' '.join(wanted)}:\n{answer.tail}", remedy)
    check_transaction(wanted, transaction)
    if transaction.added:
        run([program, *manager.install, *wanted], "download-failed", remedy, env=environment)
    return transaction.added, unavailable


def _is_needed(name: str) -> bool:
    """Return whether no build can run without this package. A versioned tool may have another source."""
    return name in PACKAGES and name not in DISPENSABLE
