"""Defines the base of the plain values that pass between the controller and hosts."""

import sys
from enum import Enum

__all__ = ["StrEnum", "TypedDict"]

if sys.version_info >= (3, 8):
    from typing import TypedDict
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):  # noqa: ANN001, ANN204
            """Only the type checker reads `total`."""


class StrEnum(str, Enum):
    """Each member equals its value and prints as it, on every Python. Ansible's arguments and results take `.value`."""

    def __str__(self) -> str:
        return str(self.value)
