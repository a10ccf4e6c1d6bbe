"""Gives the system's Python a cache of bytecode while pytest runs, here and on the fleet's hosts.

Benchmarks use the same fleet without it, since users have no such cache.
"""

import ctypes
import importlib.util
import os
import py_compile
import runpy
from pathlib import Path

from tests.support import tools
from tests.support.machine import run

FOLDER = tools.CACHE / "bytecode"
_CLONE_NEWNS = 0x20000
_SWITCH = "TFFLEET_TEST_BYTECODE"  # tells pytest's workers that they have inherited the mounts


def enable():
    """Use the cache in this process and, as root, in all that it starts. The machine's own files stay as they are."""
    tools.cache_folder()
    FOLDER.mkdir(exist_ok=True)
    FOLDER.chmod(0o1777)
    source = sitecustomize()
    runpy.run_path(source)
    if not is_enabled() and ctypes.CDLL(None).unshare(_CLONE_NEWNS) == 0:
        run(["mount", "--make-rslave", "/"])
        for own in _debians_own(Path("/")):
            run(["mount", "--bind", "-o", "ro", source, own])
            for own_bytecode in Path("/usr/lib", own.parent.name, "__pycache__").glob("sitecustomize.*.pyc"):
                run(["mount", "--bind", "-o", "ro", source.with_suffix(".pyc"), own_bytecode])
    os.environ[_SWITCH] = "on"


def is_enabled():
    return _SWITCH in os.environ


def controller_variables():
    """Return the variables with which Ansible keeps the modules that it has packed."""
    if not is_enabled():
        return {}
    modules = tools.cached("packed-modules", None, Path.mkdir)
    plugins = Path(__file__).with_name("callback_plugins")
    return {"ANSIBLE_CALLBACK_PLUGINS": str(plugins), "TFFLEET_TEST_MODULES": str(modules)}


def files_for_host(root):
    """Return the text of the files, by their paths below /etc, with which a host that starts from `root` uses it."""
    paths = _debians_own(Path(root)) if is_enabled() else []
    return {f"{path.parent.name}/{path.name}": sitecustomize().read_text() for path in paths}


def _debians_own(root):
    return sorted(root.glob("etc/python3.*/sitecustomize.py"))


def sitecustomize():
    """Return the path of the file that turns the cache on. Its bytecode lies beside it."""
    text = Path(__file__).with_name("sitecustomize.py").read_text().replace('FOLDER = ""', f"FOLDER = {str(FOLDER)!r}")

    def make(folder):
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(text)
        py_compile.compile(folder / "sitecustomize.py", folder / "sitecustomize.pyc")

    return tools.cached("sitecustomize", (text, importlib.util.MAGIC_NUMBER), make) / "sitecustomize.py"
