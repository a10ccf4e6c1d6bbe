"""Reads the ways in which people write a release, and the spans of versions in the tables."""

import re

from packaging.version import Version

_NUMBER = re.compile(
    r"(?:refs/tags/)?v?([0-9]{1,6}\.[0-9]{1,6}(?:\.[0-9]{1,6})?(?:[-._]?(?:rc|alpha|beta|a|b)\.?[0-9]{1,6})?)",
    re.IGNORECASE | re.ASCII,
)
# Forks name their branches after the release that they start from, as in r2.14-rocm-enhanced.
_SERIES = re.compile(r"(?:refs/(?:heads|tags)/|origin/)?[rvRV]?([0-9]{1,6}\.[0-9]{1,6})(?![0-9])")
_COMMIT = re.compile(r"[0-9a-fA-F]{7,40}")


def number_of(ref: str) -> Version | None:
    """Return the one release that a ref names. A branch or a commit names none."""
    match = _NUMBER.fullmatch(ref.strip())
    return Version(match[1]) if match else None


def series_of(ref: str) -> Version | None:
    """Return the major and minor version that a ref starts with."""
    match = _SERIES.match(ref.strip())
    return Version(match[1]) if match else None


def canonical_ref(text: str) -> str:
    """Return one spelling for each ref, so that `v1.15.0-rc3` and `1.15.0rc3` are the same request."""
    text = text.strip()
    if number := number_of(text):
        suffix = "".join(map(str, number.pre or ()))
        return f"{number.major}.{number.minor}.{number.micro}{suffix}"
    return text.lower() if _COMMIT.fullmatch(text) else text


def parts_of(version: str | Version) -> tuple[int, ...]:
    """Return the leading numbers of a tool's version, such as (7, 7, 0) for `7.7.0rc1`."""
    match = re.match(r"[0-9]+(?:\.[0-9]+)*", str(version))
    return tuple(map(int, match[0].split("."))) if match else ()


def within(version: str | Version, span: str) -> bool:
    """Tell whether a version lies in `1.4-1.11`, `2.18-`, `-2.1` or `2.7`. An end covers all that starts with it."""
    first, dash, last = span.partition("-")
    low, high = parts_of(first), parts_of(last if dash else first)
    parts = (*parts_of(version), 0, 0, 0)
    return low <= parts[: len(low)] and parts[: len(high)] <= high


def latest(version: str) -> str:
    """A major version alone stands for its last release, which is what gets installed."""
    return f"{version}.99" if len(parts_of(version)) == 1 else version


def is_above(version: str, span: str) -> bool:
    return not within(latest(version), "-" + span.rpartition("-")[2])
