"""Each OS family's package manager: how to simulate an install, how to read the answer, and how to install."""

import re
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

from ..process import Finished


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


_APT = (
    "install",
    "--no-install-recommends",
    "--option=DPkg::Lock::Timeout=600",
    "--option=APT::Cmd::Pattern-Only=true",
)
_DNF = ("install", "--setopt=install_weak_deps=False")
_ZYPPER = ("--non-interactive", "install", "--no-recommends")
MANAGERS: Dict[str, Manager] = {
    "debian": Manager(("apt-get",), ("update",), (*_APT, "--simulate"), (*_APT, "--yes", "--no-remove"), read_apt),
    "redhat": Manager(("dnf", "yum"), (), (*_DNF, "--assumeno"), (*_DNF, "--assumeyes"), read_dnf),
    "suse": Manager(("zypper",), (), (*_ZYPPER, "--dry-run"), _ZYPPER, read_zypper),
}
