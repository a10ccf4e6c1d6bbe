"""Finds or provisions a Python interpreter, and makes the private environments that builds and pip run in."""

import os
import sys
import tempfile
from typing import Dict, List, Optional, Sequence

from ..errors import FleetError
from ..fetch.conda import create_prefix
from ..files import matching
from ..home import Home
from ..logins import for_pip
from ..probe.pythons import Usable, describe_python, find_pythons
from ..probe.tools import conda_client
from ..process import attempt, run
from ..records.needs import PythonNeed
from ..records.tools import Python
from ..storage import digest_of
from ..versions import leading, numbers, satisfies
from .tool_cache import ToolCache

_KIND = "environment"
# Older pips do not know today's manylinux tags, and would compile numpy and h5py from source.
_OLDEST_PIP = (20, 3)
# The pip that these Pythons come with takes the newest one that it sees, even one that cannot run on them.
_LAST_PIP = {"2.7": "pip<21", "3.5": "pip<21", "3.6": "pip<22"}
# The last series that makes environments for Python 2.7 and 3.6.
VIRTUALENV = "virtualenv<20.22"
_ENSUREPIP = ("ensurepip", "--upgrade", "--default-pip")
_REMEDY = "Mend this Python, or name another in tf_python."

# These would send packages elsewhere, or let the user's own stand in for them. Indexes and proxies are kept.
_MISLEADING = ("PYTHONPATH", "PYTHONHOME", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")
_PIP_REMEDY = "Check tf_python and tf_constraints, or give the host a package index or proxy in tf_network_env."


def ensure_python(home: Home, need: PythonNeed, usable: Usable = bool) -> Python:
    """Return an interpreter for `need`: the host's own, or else one from conda-forge under tf_home."""
    return provide_python(ToolCache(home), need, headers=False, usable=usable)


def find_python(home: Home, need: PythonNeed, headers: bool, usable: Usable = bool) -> Optional[Python]:
    named = describe_python(need["path"]) if need["path"] else None
    if named and _serves(named, need, headers):
        return named
    if not need["version"]:
        return None
    fitting = [python for python in find_pythons(home) if _serves(python, need, headers) and usable(python)]
    return min(fitting, key=lambda python: (-python["bits"], not python["venv"]), default=None)


def provide_python(cache: ToolCache, need: PythonNeed, headers: bool, usable: Usable = bool) -> Python:
    found = find_python(cache.home, need, headers, usable)
    if found:
        return found
    version, client = leading(need["version"] or "", 2), conda_client(cache.home.root)
    lacking = f"This host has no Python {version or need['path']}" + (" with its headers" if headers else "")
    if not (version and client):
        raise FleetError(
            "missing-tool",
            f"{lacking}, and no conda client to fetch one with.",
            "Install that Python, put micromamba on the host, or change tf_python.",
        )
    path = _from_conda(cache, client, version)
    made = describe_python(path)
    if not (made and _serves(made, need, headers)):
        raise FleetError(
            "missing-tool",
            f"{lacking} of the ABI {need['abi']}, and {path} is not one either.",
            "Install such a Python, and name it in tf_python.",
        )
    return made


def _from_conda(cache: ToolCache, client: str, version: str) -> str:
    specs = [f"python={version}", "pip"]
    prefix = cache.provide("python", version, lambda folder: create_prefix(client, folder, specs))
    return os.path.join(prefix, "bin", f"python{version}")


def _serves(python: Python, need: PythonNeed, headers: bool) -> bool:
    return (
        satisfies(python["version"], leading(need["version"] or "", 2))
        and need["abi"] in (None, python["abi"])
        and (python["headers"] or not headers)
    )


def provide_environment(
    cache: ToolCache, base: Python, requirements: Sequence[str], bare: Sequence[str], refresh: bool = False
) -> Python:
    """Make a private environment with these packages, and return its interpreter.

    Its path is part of the key of every Bazel action, so it is named by what it holds and not by the recipe.
    """

    client = None if can_make_venv(base) else conda_client(cache.home.root)
    if client:
        base = describe_python(_from_conda(cache, client, leading(base["version"], 2))) or base

    def make(folder: str) -> None:
        python = make_venv(base, folder)
        pip_install(python, requirements, "--prefer-binary")
        pip_install(python, bare, "--prefer-binary", "--no-deps")

    key = digest_of([os.path.realpath(base["path"]), base["version"], sorted(requirements), sorted(bare)], 12)
    stem = f"{base['abi']}-{key}"
    # Other builds may be using an environment, so a refresh makes the next generation beside it.
    generation = 1
    while cache.has(_KIND, f"{stem}-{generation + 1}"):
        generation += 1
    name, following = f"{stem}-{generation}", f"{stem}-{generation + 1}"
    is_stale = refresh and cache.has(_KIND, name)
    folder = cache.provide(_KIND, name, make)
    if is_stale and not cache.check_mode:
        fresh = cache.provide(_KIND, following, make)
        if installed_in(fresh) != installed_in(folder):
            folder = fresh
        elif f"{_KIND}/{following}" in cache.made:
            cache.discard(_KIND, following)
    python = base.copy()
    python["path"] = os.path.join(folder, "bin", "python")
    python["site_packages"] = os.path.join(folder, "lib", f"python{leading(base['version'], 2)}", "site-packages")
    python["externally_managed"] = False
    return python


def make_venv(base: Python, folder: str) -> str:
    """Make a virtual environment with a usable pip, and return its interpreter."""
    environment = private_environment()
    python = os.path.join(folder, "bin", "python")
    if base["venv"]:
        # venv would run ensurepip itself, and hide why it failed.
        for command in ([base["path"], "-m", "venv", "--without-pip", folder], [python, "-Im", *_ENSUREPIP]):
            run(command, "missing-tool", _REMEDY, cwd="/", env=environment)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            helper = python_with_pip(base["path"])
            pip_install(helper, [VIRTUALENV], "--target", scratch)
            options = ["--python", base["path"], "--app-data", os.path.join(scratch, "data"), "--no-periodic-update"]
            command = [helper, "-m", "virtualenv", *options, folder]
            run(command, "missing-tool", _REMEDY, cwd="/", env={**environment, "PYTHONPATH": scratch})
        link_libpython(base["path"], folder)
    if any(line.startswith("pip==") and numbers(line[5:]) < _OLDEST_PIP for line in installed_in(folder)):
        # An index without pip is no reason to stop: the old one may do.
        pip = _LAST_PIP.get(leading(base["version"], 2), "pip")
        attempt([python, "-m", "pip", "install", "--quiet", "--upgrade", pip], cwd="/", env=environment)
    return python


def link_libpython(python: str, folder: str) -> None:
    """virtualenv copies Python 2's executable, and conda's then looks for its library in the new environment."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(python)))
    for library in matching(prefix, "lib/libpython2*.so.*"):
        link = os.path.join(folder, "lib", os.path.basename(library))
        if not os.path.lexists(link):
            os.symlink(library, link)


def installed_in(folder: str) -> List[str]:
    """List each package of an environment as `name==version`."""
    paths = matching(folder, "lib/python*/site-packages/*.dist-info", "lib/python*/site-packages/*-*.egg-info")
    names = (os.path.splitext(os.path.basename(path))[0].split("-") for path in paths)
    return sorted(f"{name.lower()}=={version}" for name, version, *_ in names)


def private_environment() -> Dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _MISLEADING}
    return {**kept, "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def pip_install(python: str, requirements: Sequence[str], *options: str) -> None:
    if requirements:
        command = [python, "-m", "pip", "install", "--quiet", "--no-compile", *options]
        with for_pip(python, requirements, private_environment()) as (named, variables):
            run([*command, *named], "python-dependency", _PIP_REMEDY, cwd="/", env=variables)


def python_with_pip(*preferred: str) -> str:
    for python in (*preferred, sys.executable):
        if _has_pip(python):
            return python
    raise FleetError(
        "missing-tool",
        f"{' and '.join(dict.fromkeys((*preferred, sys.executable)))} cannot make a virtual environment or run pip.",
        "Install the distribution's python3-venv or python3-pip, or put micromamba on the host.",
    )


def can_make_venv(python: Python) -> bool:
    """Return whether this interpreter has venv, or there is a pip to fetch virtualenv for it."""
    return python["venv"] or _has_pip(python["path"]) or _has_pip(sys.executable)


def _has_pip(python: str) -> bool:
    return attempt([python, "-m", "pip", "--version"], cwd="/", env=private_environment()).status == 0
