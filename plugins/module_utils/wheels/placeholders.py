"""Lets pip resolve around wheels that no index has, without sending them to the host.

A placeholder is a wheel's name, version and requirements in an empty wheel. A local version keeps pip from preferring
the index's wheel of the same name.
"""

import os
import re
import zipfile
from typing import List, Sequence

from .result import Metadata

_MARK = "+tffleet"


def write_placeholders(folder: str, wheels: Sequence[Metadata]) -> List[str]:
    """Returns the constraints that make pip take them."""
    os.makedirs(folder, exist_ok=True)
    return [_write(folder, wheel) for wheel in wheels]


def is_placeholder(name: str) -> bool:
    return f"{_MARK}-" in name


def extras_of(wheel: Metadata) -> List[str]:
    return sorted(set(re.findall(r"""extra\s*==\s*["']([^"']+)""", " ".join(wheel.requirements))))


def _write(folder: str, wheel: Metadata) -> str:
    version = wheel.version.partition("+")[0] + _MARK
    fields = [
        f"Metadata-Version: 2.1\nName: {wheel.package}\nVersion: {version}",
        *(f"Provides-Extra: {extra}" for extra in extras_of(wheel)),
        *(f"Requires-Dist: {text}" for text in wheel.requirements),
    ]
    stem = f"{wheel.package}-{version}"
    with zipfile.ZipFile(os.path.join(folder, f"{stem}-py2.py3-none-any.whl"), "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return f"{wheel.package}=={version}"
