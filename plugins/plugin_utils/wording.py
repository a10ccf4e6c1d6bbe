"""Writes host names, sizes and spans as an admin would."""

import re
from collections.abc import Iterable


def folded(hosts: Iterable[str]) -> str:
    """Write hosts with their runs as ranges, so that gruenau2, gruenau3 and gruenau4 become gruenau[2-4]."""
    runs: list[list[str]] = []
    for host in sorted(set(hosts), key=_natural):
        if runs and _next(runs[-1][-1]) == host:
            runs[-1].append(host)
        else:
            runs.append([host])
    return ", ".join(_range(run) for run in runs)


def _split(host: str) -> tuple[str, str, str]:
    match = re.fullmatch(r"(.*?)([0-9]+)([^0-9]*)", host)
    return (match[1], match[2], match[3]) if match else (host, "", "")


def _natural(host: str) -> tuple[str, str, int]:
    stem, number, rest = _split(host)
    return stem, rest, int(number or -1)


def _next(host: str) -> str | None:
    stem, number, rest = _split(host)
    return f"{stem}{int(number) + 1:0{len(number)}}{rest}" if number else None


def _range(run: list[str]) -> str:
    stem, first, rest = _split(run[0])
    return f"{stem}[{first}-{_split(run[-1])[1]}]{rest}" if len(run) > 2 else ", ".join(run)


def readable(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5 or unit == "GB":
            break
        size /= 1000
    return f"{size:.{1 if unit != 'B' and size < 99.95 else 0}f} {unit}"


def in_words(span: str) -> str:
    first, dash, last = span.partition("-")
    if not dash:
        return first
    return f"{first} to {last}" if first and last else f"{first} or later" if first else f"{last} or earlier"


def in_hours(hours: float) -> str:
    """Write an estimated time with no more digits than it deserves."""
    return f"{max(1, round(hours * 60))} min" if hours < 1.5 else f"{hours:.{int(hours < 10)}f} h"
