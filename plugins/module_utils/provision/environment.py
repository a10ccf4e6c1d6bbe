"""The private Python environment that a build runs in."""

import os
import tempfile
from typing import List, Sequence

from ..files import matching
from ..process import attempt, run
from ..records.tools import Python
from ..storage import digest_of
from ..versions import leading, numbers
from .pip import pip_install, private_environment, python_with_pip
from .shelf import Shelf

_KIND = "environment"
# Older pips do not know today's manylinux tags, and would compile numpy and h5py from source.
_OLDEST_PIP = (20, 3)
# The pip that these Pythons come with takes the newest one that it sees, even one that cannot run on them.
_LAST_PIP = {"2.7": "pip<21", "3.5": "pip<21", "3.6": "pip<22"}
# The last series that makes environments for Python 2.7 and 3.6.
VIRTUALENV = "virtualenv<20.22"
_ENSUREPIP = ("ensurepip", "--upgrade", "--default-pip")
_REMEDY = "Mend this Python, or name another in tf_python."


def provide_environment(
    shelf: Shelf, base: Python, requirements: Sequence[str], bare: Sequence[str], refresh: bool = False
) -> Python:
    """The environment's interpreter.

    Its path is part of the key of every Bazel action, so it is named by what it holds and not by the recipe.
    """

    def make(folder: str) -> None:
        python = make_venv(base, folder)
        pip_install(python, requirements, "--prefer-binary")
        pip_install(python, bare, "--prefer-binary", "--no-deps")

    key = digest_of([os.path.realpath(base["path"]), base["version"], sorted(requirements), sorted(bare)], 12)
    stem = f"{base['abi']}-{key}"
    # Other builds may be using an environment, so a refresh makes the next generation beside it.
    generation = 1
    while shelf.has(_KIND, f"{stem}-{generation + 1}"):
        generation += 1
    name, following = f"{stem}-{generation}", f"{stem}-{generation + 1}"
    is_stale = refresh and shelf.has(_KIND, name)
    folder = shelf.provide(_KIND, name, make)
    if is_stale and not shelf.check_mode:
        fresh = shelf.provide(_KIND, following, make)
        if installed_in(fresh) != installed_in(folder):
            folder = fresh
        elif f"{_KIND}/{following}" in shelf.made:
            shelf.discard(_KIND, following)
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
    """`name==version` of each package in an environment."""
    paths = matching(folder, "lib/python*/site-packages/*.dist-info", "lib/python*/site-packages/*-*.egg-info")
    names = (os.path.splitext(os.path.basename(path))[0].split("-") for path in paths)
    return sorted(f"{name.lower()}=={version}" for name, version, *_ in names)
