"""Sets aside a package that pip installed in an environment, and brings it back."""

import csv
import os
import re
import shutil
from typing import List, NamedTuple, Optional

from ..files import matching, text_of
from ..records.install import Generation
from .layout import Interpreter, network_place, read_text, site_of

_DISTRIBUTIONS = {
    "tensorflow": r"(intel_)?tensorflow(_(cpu|gpu|cpu_aws|aarch64|rocm|tpu))?|tf_nightly(_[cg]pu)?",
    "tflite_runtime": r"tflite_runtime(_nightly)?",
}
_FOLDERS = {"tensorflow": ("tensorflow", "tensorflow_core"), "tflite_runtime": ("tflite_runtime",)}
PACKAGES = list(_FOLDERS)
ASIDE = ".tffleet-aside"


class StockPackage(NamedTuple):
    metadata: str  # its dist-info folder
    name: str
    version: str


def import_name(distribution: str) -> str:
    return "tflite_runtime" if distribution.startswith("tflite_runtime") else "tensorflow"


def find_stock(sites: List[str], package: str) -> List[StockPackage]:
    pattern = re.compile(rf"(?P<name>{_DISTRIBUTIONS[package]})-(?P<version>[^-]+?)(-py[\d.]+)?\.(dist|egg)-info", re.I)
    matches = ((site, pattern.fullmatch(entry)) for site in sites for entry in _entries(site))
    return [
        StockPackage(os.path.join(site, m.group()), m.group("name"), m.group("version")) for site, m in matches if m
    ]


def stock_generation(interpreter: Interpreter, package: str) -> Optional[Generation]:
    """Return the environment's stock package, as the generation that a rollback would return to."""
    for stock in find_stock(interpreter.sites, package):
        return plain_generation(_aside(stock, "previous"), package, stock.version)
    return None


def aside_generation(site: str, package: str, slot: str = "previous") -> Optional[Generation]:
    """Return a stock package that was set aside.

    One that was installed over a generation lies in the slot `displaced`.
    """
    folder = os.path.join(site, ASIDE, slot)
    return next(
        (plain_generation(folder, package, stock.version) for stock in find_stock([site_of(folder)], package)), None
    )


def plain_generation(folder: str, package: str, version: str) -> Generation:
    return {
        "id": None,
        "folder": folder,
        "package": package,
        "version": version,
        "expected": {"mkl": False, "cuda": False, "gpu": False},
        "libraries": [],
        "machines": {},
    }


def set_aside(interpreter: Interpreter, package: str, previous: Optional[Generation]) -> None:
    """Move a stock package out of the way.

    The metadata goes last, so that an interrupted move is found and finished.
    """
    for_rollback = previous and previous["id"] is None and not find_stock([site_of(previous["folder"])], package)
    for stock in find_stock(interpreter.sites, package):
        site = os.path.dirname(stock.metadata)
        aside = _aside(stock, "previous" if for_rollback else "displaced")
        stays = for_rollback and _may_be_in_use(site, interpreter)
        for name in _FOLDERS[package]:
            # A job imports lazily from where it began, so for its sake the folder stays until a later switch.
            (_copy if stays else _move)(os.path.join(site, name), site_of(aside))
        for script in _scripts_of(stock, interpreter.scripts):
            _move(script, os.path.join(aside, "bin"))
        _move(stock.metadata, site_of(aside))


def remove_stock_leftovers(interpreter: Interpreter, live: Generation) -> None:
    """Remove the folders that `set_aside` left for running jobs, once no job may need them."""
    for site in interpreter.sites if live["id"] else ():
        left = [
            path for path in (os.path.join(site, name) for name in _FOLDERS[live["package"]]) if os.path.isdir(path)
        ]
        is_aside = left and aside_generation(site, live["package"]) and not find_stock([site], live["package"])
        if is_aside and not _may_be_in_use(site, interpreter):
            for path in left:
                shutil.rmtree(path, ignore_errors=True)


def _may_be_in_use(site: str, interpreter: Interpreter) -> bool:
    """Tell whether some Python may have imported from this folder. Other hosts' processes cannot be seen."""
    if network_place(os.path.realpath(site), text_of("/proc/self/mountinfo")):
        return True
    for process in set(matching("/proc", "[0-9]*")) - {f"/proc/{os.getpid()}"}:
        command, maps = text_of(f"{process}/cmdline"), text_of(f"{process}/maps")
        if os.path.realpath(site) + "/" in maps:
            return True
        # Only root can read the maps of another user's process.
        is_python = "python" in os.path.basename(command.partition("\0")[0])
        if is_python and (not maps or interpreter.path in command):
            return True
        if is_python and f"={interpreter.prefix}\0" in text_of(f"{process}/environ"):
            return True
    return False


def bring_back(generation: Generation, interpreter: Interpreter) -> None:
    """Move a stock package back. The metadata comes first, so that an interrupted move is found and finished."""
    site = os.path.dirname(os.path.dirname(generation["folder"]))
    for name in sorted(_entries(site_of(generation["folder"])), key=lambda name: not name.endswith("-info")):
        _move(os.path.join(site_of(generation["folder"]), name), site)
    for name in _entries(os.path.join(generation["folder"], "bin")):
        _move(os.path.join(generation["folder"], "bin", name), interpreter.scripts)


def discard_aside(interpreter: Interpreter) -> None:
    for site in interpreter.sites:
        shutil.rmtree(os.path.join(site, ASIDE, "previous"), ignore_errors=True)


def stock_folders(interpreter: Interpreter, package: str) -> List[str]:
    paths = (os.path.join(site, name) for site in interpreter.sites for name in _FOLDERS[package])
    return [path for path in paths if os.path.isdir(path)]


def _aside(stock: StockPackage, slot: str) -> str:
    # Inside site-packages, so that moving is a rename.
    return os.path.join(os.path.dirname(stock.metadata), ASIDE, slot)


def _scripts_of(stock: StockPackage, scripts: str) -> List[str]:
    rows = csv.reader((read_text(os.path.join(stock.metadata, "RECORD")) or "").splitlines())
    paths = (os.path.normpath(os.path.join(os.path.dirname(stock.metadata), row[0])) for row in rows if row)
    return [path for path in paths if os.path.dirname(path) == os.path.normpath(scripts)]


def _move(path: str, folder: str) -> None:
    if not os.path.lexists(path):
        return
    destination = os.path.join(folder, os.path.basename(path))
    os.makedirs(folder, exist_ok=True)
    replaced = os.path.join(folder, ".tffleet-replaced")
    shutil.rmtree(replaced, ignore_errors=True)
    if os.path.isdir(destination):  # a job may be importing from it, so it is gone only between two renames
        shutil.move(destination, replaced)
    shutil.move(path, destination)
    shutil.rmtree(replaced, ignore_errors=True)


def _copy(path: str, folder: str) -> None:
    def link(source: str, destination: str) -> None:
        try:
            os.link(source, destination)
        except OSError:
            shutil.copy2(source, destination)

    if os.path.isdir(path):
        destination = os.path.join(folder, os.path.basename(path))
        shutil.rmtree(destination, ignore_errors=True)
        shutil.copytree(path, destination, symlinks=True, copy_function=link)


def _entries(folder: str) -> List[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []
