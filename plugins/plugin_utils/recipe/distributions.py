"""Lists the compilers and Pythons in each distribution's own repositories."""

from typing import NamedTuple

from ...module_utils.records.facts import Facts
from ..versions import within


class Distribution(NamedTuple):
    ids: str  # as in os-release
    versions: str  # a span of its VERSION_ID
    default_gcc: str  # what the plain package installs
    # The versions that install side by side. They are unknown where they are None.
    gcc: str | None = None
    clang: str | None = None
    python: str | None = None


_DEBIAN = "debian raspbian"
_RHEL = "rhel centos rocky almalinux ol"
_FEDORA_PYTHONS = "3.6 3.9 3.10 3.11 3.12 3.13 3.14"
# RHEL has one Clang, whose version moves with each minor release. Its other GCCs are the gcc-toolset packages.
DISTRIBUTIONS = (
    Distribution(_DEBIAN, "9", "6"),
    Distribution(_DEBIAN, "10", "8"),
    Distribution(_DEBIAN, "11", "10", "9 10", "9 11 13 16", "2.7 3.9"),
    Distribution(_DEBIAN, "12", "12", "11 12", "13 14 15 16 19", "3.11"),
    Distribution(_DEBIAN, "13", "14", "12 13 14", "17 18 19", "3.13"),
    Distribution("ubuntu", "16.04", "5"),
    Distribution("ubuntu", "18.04", "7"),
    Distribution("ubuntu", "20.04", "9", "7 8 9 10", "9 10 11 12 18", "2.7 3.8 3.9"),
    Distribution("ubuntu", "22.04", "11", "9 10 11 12", "11 12 13 14 15", "2.7 3.10 3.11"),
    Distribution("ubuntu", "24.04", "13", "9 10 11 12 13 14", "14 15 16 17 18 19 20", "3.12"),
    Distribution("ubuntu", "26.04", "15", "13 14 15", "19 20 21"),
    Distribution(_RHEL, "7", "4.8"),
    Distribution(_RHEL, "8", "8", "9 10 11 12 13 14", "", "2.7 3.6 3.8 3.9 3.11 3.12"),
    Distribution(_RHEL, "9", "11", "12 13 14", "", "3.9 3.11 3.12 3.13 3.14"),
    Distribution(_RHEL, "10", "14", "", "", "3.12 3.13 3.14"),
    Distribution("fedora", "34-35", "11"),
    Distribution("fedora", "36-37", "12"),
    Distribution("fedora", "38-39", "13"),
    Distribution("fedora", "40", "14", "13", "16 17 18"),
    Distribution("fedora", "41", "14", "13", "16 17 18 19"),
    Distribution("fedora", "42", "15", "14", "18 19 20", _FEDORA_PYTHONS),
    Distribution("fedora", "43", "15", "14", "18 19 20 21", _FEDORA_PYTHONS),
    Distribution("fedora", "44", "16", "", "19 20 21"),
    Distribution("opensuse-leap sles", "15", "7", "12 13", "17"),
)


def distribution_of(facts: Facts) -> Distribution | None:
    system = facts["os"]
    rows = (row for row in DISTRIBUTIONS if system["id"] in row.ids.split())
    return next((row for row in rows if within(system["version"], row.versions)), None)


def packaged(tool: str, facts: Facts) -> list[str] | None:
    """Return the versions of `gcc`, `clang` or `python` that the host can install, or None if they are not known."""
    row = distribution_of(facts) if facts["os"]["family"] else None
    versions: str | None = getattr(row, tool) if row else None
    return None if versions is None else versions.split()
