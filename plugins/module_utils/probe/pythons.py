"""Finds Python interpreters. Most are described from their files, as starting each would cost more than the probe."""

import json
import os
import re
from typing import Callable, Iterator, List, Optional, Sequence

from ..files import (
    distinct,
    finished_tools,
    is_inside,
    is_program,
    matching,
    names_in,
    programs_called,
    search_path,
    text_of,
)
from ..home import Home
from ..process import attempt
from ..records.facts import Python
from ..versions import satisfies
from .tools import conda_prefixes

Usable = Callable[[Python], bool]

_VERSIONED_NAME = re.compile(r"python(\d\.\d+)")
_VERSION_REQUEST = re.compile(r"(?:python)?(2|\d\.\d+(?:\.\d+)?)|(3)")
_ASK = """
import json, os, platform, struct, sys, sysconfig
short = '%d.%d' % sys.version_info[:2]
wide = 'mu' if sys.maxunicode > 0xffff else 'm'
print(json.dumps([platform.python_implementation(), '%d.%d.%d' % sys.version_info[:3], getattr(sys, 'abiflags', wide),
    struct.calcsize('P') * 8, sys.prefix, os.path.dirname(os.__file__),
    sysconfig.get_config_var('INCLUDEPY') or '']))
"""


def find_pythons(home: Home) -> List[Python]:
    """Return the host's own interpreters in the order of PATH, then those of version managers, then tffleet's."""
    prefixes = [
        *matching(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"), "versions/*"),
        *matching(os.path.expanduser("~/.local/share/uv/python"), "cpython-*"),
        *conda_prefixes(),
        *finished_tools(home.tools, "python"),
    ]
    folders = [*search_path(home.root), *(os.path.join(prefix, "bin") for prefix in prefixes)]
    paths = [
        _outside_venv(os.path.join(folder, name))
        for folder in folders
        if os.path.basename(folder) != "shims"
        for name in names_in(folder)
        if name.startswith("python") and _VERSIONED_NAME.fullmatch(name)
    ]
    return [python for python in map(describe_python, distinct(paths)) if python]


def resolve_python(request: str, home: Home, known: Sequence[Python], usable: Usable = bool) -> Optional[Python]:
    """Resolve a value of tf_python: a path, or else a program's name or a version among the `usable` ones."""
    if "/" in request:
        return describe_python(_outside_venv(os.path.abspath(os.path.expanduser(request))))
    for path in _on_path(request, home):
        python = describe_python(_outside_venv(path))
        if python and usable(python):
            return python
    version = _VERSION_REQUEST.fullmatch(request)
    if not version:
        return None
    if version.group(2):  # Any Python 3 would do, so one that tffleet provisioned must not become the answer.
        known = [python for python in known if not is_inside(python["path"], home.root)]
    fitting = (python for python in known if satisfies(python["version"], version.group(1) or "3"))
    return next(filter(usable, fitting), None)


def names_a_version(request: str) -> bool:
    """Return whether a value of tf_python is a version, which can be provisioned."""
    version = _VERSION_REQUEST.fullmatch(request)
    return bool(version and version.group(1))


def describe_python(path: str) -> Optional[Python]:
    return (_from_files(path) or _by_asking(path)) if is_program(path) else None


def _on_path(name: str, home: Home) -> Iterator[str]:
    for path in programs_called(name, search_path(home.root)):
        folder = os.path.dirname(path)
        root = os.path.dirname(folder)
        if os.path.basename(folder) == "shims" and os.path.isdir(os.path.join(root, "versions")):
            # pyenv has a shim for every version's programs, and only the selected versions' shims work.
            selected = os.environ.get("PYENV_VERSION", "").replace(":", " ") or text_of(os.path.join(root, "version"))
            for version in selected.split():
                yield from programs_called(name, matching(root, f"versions/{version}/bin", f"versions/{version}.*/bin"))
        else:
            yield path


def _outside_venv(path: str) -> str:
    """Return the interpreter that a virtual environment was made from, so that activating one changes no answer."""
    settings = text_of(os.path.join(os.path.dirname(os.path.dirname(path)), "pyvenv.cfg"))
    base = re.search(r"^home\s*=\s*(.+?)\s*$", settings, re.MULTILINE)
    version = re.search(r"^version(?:_info)?\s*=\s*(\d+\.\d+)", settings, re.MULTILINE)
    if not (base and version):
        return path
    exact = next(programs_called(f"python{version.group(1)}", [base.group(1)]), os.path.realpath(path))
    namesake = os.path.join(base.group(1), os.path.basename(path))
    return namesake if os.path.realpath(namesake) == os.path.realpath(exact) else exact


def _from_files(path: str) -> Optional[Python]:
    real = os.path.realpath(path)
    short = _VERSIONED_NAME.fullmatch(os.path.basename(real))
    start = text_of(real, 5)
    if not short or not start.startswith("\x7fELF"):
        return None
    prefix, name = os.path.dirname(os.path.dirname(real)), short.group()
    libraries = matching(prefix, f"lib64/{name}/os.py", f"lib/{name}/os.py")
    for include in matching(prefix, f"include/{name}", f"include/{name}m"):
        version = re.search(r'#define PY_VERSION\s+"(\d+\.\d+\.\d+)', text_of(os.path.join(include, "patchlevel.h")))
        flags = _abi_flags(include, name)
        if version and libraries and flags is not None:
            bits = 64 if start[4] == "\x02" else 32
            return _record(path, version.group(1), flags, bits, prefix, os.path.dirname(libraries[0]), include)
    return None


def _abi_flags(include: str, name: str) -> Optional[str]:
    if name != "python2.7":
        return "m" if int(name.split(".")[1]) < 8 else ""
    size = re.search(r"#define Py_UNICODE_SIZE (\d)", text_of(os.path.join(include, "pyconfig.h")))
    return {"4": "mu", "2": "m"}.get(size.group(1)) if size else None


def _by_asking(path: str) -> Optional[Python]:
    try:
        answer = json.loads(attempt([path, "-E", "-s", "-B", "-c", _ASK], cwd="/", timeout=20).stdout)
        implementation, version, flags, bits, prefix, library, include = answer
    except (ValueError, TypeError):
        return None
    return _record(path, version, flags, bits, prefix, library, include) if implementation == "CPython" else None


def _record(path: str, version: str, flags: str, bits: int, prefix: str, library: str, include: str) -> Python:
    major, minor = version.split(".")[:2]
    sites = [os.path.join(library, "site-packages"), os.path.join(library, "dist-packages")]
    sites.append(os.path.join(prefix, "lib/python3/dist-packages"))
    return {
        "path": path,
        "version": version,
        "abi": f"cp{major}{minor}{flags}",
        "bits": bits,
        "site_packages": next(filter(os.path.isdir, sites), sites[0]),
        "headers": os.path.isfile(os.path.join(include, "Python.h")),
        "venv": all(os.path.isfile(os.path.join(library, module, "__main__.py")) for module in ("venv", "ensurepip")),
        "externally_managed": os.path.isfile(os.path.join(library, "EXTERNALLY-MANAGED")),
        "conda": os.path.isdir(os.path.join(prefix, "conda-meta")),
    }
