"""Installs system packages, after a simulation has shown that nothing goes and the GPU driver stays."""

import os
import re
from typing import List, Optional, Sequence, Tuple

from ..errors import FleetError
from ..files import matching, system_program
from ..process import Finished, attempt, run
from .managers import MANAGERS, Manager, Transaction
from .packages import DISPENSABLE, PACKAGES, native_choices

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


def foresee_packages(names: Sequence[str], family: Optional[str]) -> List[str]:
    """What `install_packages` would ask for. Only apt can say what it offers without root and without writing."""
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
    """Returns the packages that were installed, and the names that the host's repositories do not offer."""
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
    """Without it no build can run. For a versioned tool, the toolchain step knows whether there is another way."""
    return name in PACKAGES and name not in DISPENSABLE
