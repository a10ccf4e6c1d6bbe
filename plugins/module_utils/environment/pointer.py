"""Writes and reads the pointer: the .pth file that makes one generation live. Replacing it by rename is the switch."""

import ast
import os
from typing import List, Optional, Tuple

from ..records.install import Generation
from .layout import BYPASS, Interpreter, read_text, site_of

_HEADING = "# Written by tffleet. The live build: "


def pointer_text(generation: Generation, kind: str, interpreter: Interpreter) -> str:
    code = activation_code(generation, kind, interpreter)
    return f"{_heading(generation)}\nimport os, sys; {BYPASS!r} in os.environ or {code}\n"


def activation_code(generation: Generation, kind: str, interpreter: Interpreter) -> str:
    """Return an expression that puts the generation on the path. It names the real folder, never a link to it."""
    site = _literal(site_of(generation["folder"]))
    if generation["id"] is None:
        return f"sys.path.insert(1, {site})"
    shadowed = list(interpreter.sites)
    if kind == "conda" and interpreter.user_site:
        shadowed.append(interpreter.user_site)  # unlike a venv, a conda environment looks there first
    return (
        f"not os.path.isfile({site} + '/_tffleet.py') or sys.path.append({site}) or "
        f"__import__('_tffleet').activate({site}, {_literals(shadowed)}, {_literals(generation['libraries'])})"
    )


def points_to(pointer: Optional[str], generation: Generation) -> bool:
    """Tell whether a generation is the live one. A stock package is live when there is no pointer."""
    text = read_text(pointer) if pointer else None
    return text is None if generation["id"] is None else (text or "").startswith(_heading(generation) + "\n")


def named_in(pointer: str) -> Optional[Tuple[str, List[str]]]:
    """Return the folder of the generation that a pointer names, and its libraries."""
    heading, _, program = (read_text(pointer) or "").partition("\n")
    if not heading.startswith(_HEADING):
        return None
    try:
        folder = ast.literal_eval(heading[len(_HEADING) :])
        calls = (node for node in ast.walk(ast.parse(program)) if isinstance(node, ast.Call) and len(node.args) == 3)
        lists = [call.args[2].elts for call in calls if isinstance(call.args[2], ast.List)]
        items = (item.args[0] if isinstance(item, ast.Call) else item for found in lists for item in found)
        libraries = [os.fsdecode(ast.literal_eval(item)) for item in items]
    except (SyntaxError, ValueError, TypeError, IndexError):
        return None
    return (folder, libraries) if isinstance(folder, str) else None


def _heading(generation: Generation) -> str:
    return _HEADING + ascii(generation["folder"])


def _literals(paths: List[str]) -> str:
    return "[" + ", ".join(_literal(path) for path in paths) + "]"


def _literal(path: str) -> str:
    """Return ASCII code that means this path in Python 2 and 3, whatever the locale."""
    raw = os.fsencode(path)
    return repr(path) if all(byte < 128 for byte in raw) else f"getattr(os, 'fsdecode', str)({raw!r})"
