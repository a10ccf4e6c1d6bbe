"""Copies the package `embedded` into each install. The copies are renewed in place, so no upgrade needs a reinstall."""

import contextlib
import functools
import inspect
import os
import shutil
from typing import Dict, List, Optional

from ..environment.drift import amending, damage_in
from ..environment.layout import read_text, site_of
from ..files import matching
from ..storage import remove_files, write_text
from .embedded import (
    activation,
    compatibility,
    distributions,
    imports,
    pip_guard,
    registry,
    scripts,
    venv_builds,
    venv_maker,
    venv_start,
)

EMBEDDED = "_tffleet_users"  # the name of the package `embedded` in an install
_ONEDNN_FILE = "_tffleet_onednn.pth"


def turn_on_onednn(folder: str, wanted: bool) -> None:
    """On most Arm CPUs, a wheel that has oneDNN uses it only when told to. A user's own value counts."""
    path = os.path.join(site_of(folder), _ONEDNN_FILE)
    if wanted and not read_text(path):
        write_text(path, "import os; os.environ.setdefault('TF_ENABLE_ONEDNN_OPTS', '1')\n")
    elif not wanted and os.path.exists(path):
        remove_files(path)


def embed(folder: str) -> None:
    """Write the embedded files into an install whose contents are not recorded yet."""
    for name, text in embedding_due(folder).items():
        path = os.path.join(site_of(folder), name)
        if text is None:
            remove_files(path)
        else:
            write_text(path, text)


def renew_embedded(folder: str) -> bool:
    """Bring a whole install's embedded files up to date, and return whether anything changed."""
    due = embedding_due(folder)
    if not due or damage_in(folder):
        return False
    _separate(folder)
    with amending(folder, list(due)):
        embed(folder)
    return True


def _separate(folder: str) -> None:
    """Give an install its own copy of each file that an earlier tffleet linked between generations."""
    beside = os.path.join(folder, ".copy")
    with contextlib.suppress(OSError):  # a full disk must not stop a rollback
        for parent, _, names in os.walk(site_of(folder)):
            for path in (os.path.join(parent, name) for name in names):
                if os.lstat(path).st_nlink > 1:
                    shutil.copy2(path, beside, follow_symlinks=False)
                    os.replace(beside, path)
    remove_files(beside)


def embedding_due(folder: str) -> Dict[str, Optional[str]]:
    """Return, by path in site-packages, each text to write, or None for a file to remove."""
    site = site_of(folder)
    due: Dict[str, Optional[str]] = {os.path.relpath(path, site): None for path in origins_in(site)}
    due.update({name: text for name, text in _own_files().items() if read_text(os.path.join(site, name)) != text})
    return due


def origins_in(site: str, name: str = "*") -> List[str]:
    """Return the files that make `pip freeze` print the path that a wheel once had, in place of its version."""
    return matching(site, f"{name}-*.dist-info/direct_url.json")


@functools.lru_cache(maxsize=None)
def _own_files() -> Dict[str, str]:
    """Return each embedded file's text by its path. _tffleet.py comes last, since it uses the others."""
    modules = (distributions, pip_guard, registry, scripts, imports, compatibility, venv_builds, venv_maker, venv_start)
    files = {f"{EMBEDDED}/{module.__name__.rpartition('.')[2]}.py": inspect.getsource(module) for module in modules}
    return {f"{EMBEDDED}/__init__.py": "", **files, "_tffleet.py": inspect.getsource(activation)}
