"""Compares the dotted versions of tools. Hosts have no `packaging`."""

import re
from typing import Optional, Tuple

FIRST_HERMETIC_PYTHON = "2.14"  # from this release of TensorFlow, Bazel brings its own Python


def numbers(version: str) -> Tuple[int, ...]:
    found = re.match(r"\d+(\.\d+)*", version)
    return tuple(int(part) for part in found.group().split(".")) if found else ()


def satisfies(version: str, wanted: Optional[str]) -> bool:
    """Tell whether `version` starts with the numbers of `wanted`: 3.11.2 is a 3.11, and no 3.1."""
    prefix = numbers(wanted or "")
    return numbers(version)[: len(prefix)] == prefix


def leading(version: str, count: int) -> str:
    return ".".join(str(number) for number in numbers(version)[:count])
