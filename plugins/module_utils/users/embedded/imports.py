"""Finds out which of a package's modules do not import.

Requirements do not tell all. A package that was compiled for NumPy 1 may allow NumPy 2, and fail with it.
"""

import csv
import json
import os
import re
from typing import Callable, Dict, List, Set, Tuple

from .distributions import canonical, lines_of

MODULES_FILE = "tffleet-modules.txt"  # in a dist-info folder whose RECORD was emptied
_NOT_FOR_IMPORT = re.compile(r"_.*|tests?|testing|docs?|examples?|benchmarks?|scripts|setup|conftest")
_MARK = "tffleet tried: "
# Its argument is a JSON list of names. It runs on Python 2.7 too.
PROGRAM = f"""
import functools, importlib, inspect, json, os, sys
for name in json.loads(sys.argv.pop()):
    module, _, attribute = name.partition(":")
    error = None
    try:
        found = functools.reduce(getattr, filter(None, attribute.split(".")), importlib.import_module(module))
        if inspect.isfunction(found):
            inspect.getcallargs(found)  # a script calls it with no argument
    except BaseException as raised:
        if not isinstance(raised, SystemExit) or raised.code:
            error = "%s: %s" % (type(raised).__name__, raised)
    os.write(1, ("\\n{_MARK}%s\\n" % json.dumps(error)).encode())
os._exit(0)
"""


def failures(names: List[str], run: Callable[[str], Tuple[int, str]]) -> Dict[str, str]:
    """Return the error of each name that does not import.

    `run` starts PROGRAM with its argument, and returns the exit status and the output.
    """
    if not names:
        return {}
    status, output = run(json.dumps(names))
    errors = [json.loads(line[len(_MARK) :]) for line in output.split("\n") if line.startswith(_MARK)]
    if len(errors) < len(names):
        errors.append(f"signal {-status}" if status < 0 else f"exit status {status}")
    found = {name: " ".join(error.split())[:300].rstrip(".") + "." for name, error in zip(names, errors) if error}
    return {**found, **failures(names[len(errors) :], run)}


def modules_of(metadata: str) -> List[str]:
    """Return what one imports to use a package: its namesake, or else its outermost public modules."""
    noted = [line for line in lines_of(os.path.join(metadata, MODULES_FILE)) if line]
    names = {name for name in all_modules_of(metadata) if not any(map(_NOT_FOR_IMPORT.fullmatch, name.split(".")))}
    depth = min((name.count(".") for name in names), default=0)
    outermost = sorted(name for name in names if name.count(".") == depth)
    namesake = [name for name in outermost if canonical(name) == canonical(os.path.basename(metadata).split("-")[0])]
    return noted or namesake or outermost


def all_modules_of(metadata: str) -> Set[str]:
    paths = [row[0] for row in csv.reader(lines_of(os.path.join(metadata, "RECORD"))) if row]
    matches = (re.fullmatch(r"([\w/]+?)(/__init__\.py|\.py|(\.[\w-]+)?\.so)", path) for path in paths)
    return {match.group(1).replace("/", ".") for match in matches if match and not match.group().startswith("bin/")}
