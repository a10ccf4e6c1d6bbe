"""The base of the plain values that pass between the controller and hosts."""

import sys

__all__ = ["TypedDict"]

if sys.version_info >= (3, 8):
    from typing import TypedDict
else:

    class TypedDict(dict):
        def __init_subclass__(cls, total=True):  # noqa: ANN001, ANN204
            """Only the type checker reads `total`."""
