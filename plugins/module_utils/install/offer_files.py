"""Modulefiles and kernels lie outside their environment, in folders that people and other hosts write to as well."""

import contextlib
import os
import re
import shlex
from typing import Dict, Iterable, List, Optional

from ..errors import FleetError
from ..files import matching, text_of
from . import kernels, modulefiles
from .layout import Interpreter, nearest_existing
from .owners import is_out_of_bounds, reaching
from .resident import registry

_PROFILES = "/etc/profile.d"


def own_among(paths: Iterable[str], prefix: str) -> List[str]:
    def is_own(path: str) -> bool:
        with reaching(path):
            is_ours = _is_for(path, prefix) or (_is_cut_short(path) and not is_out_of_bounds(path, prefix))
            return is_ours and os.access(os.path.dirname(path), os.W_OK)

    return list(filter(is_own, dict.fromkeys(paths)))


def remove_own(paths: Iterable[str], prefix: str) -> None:
    """With the folders that were made for each, if that leaves them empty."""
    for path in own_among(paths, prefix):
        with reaching(path):
            os.unlink(path)
            if not kernels.is_kernel(path):
                _remove_needless_defaults(os.path.dirname(path))
            with contextlib.suppress(OSError):
                for _ in range(3 if kernels.is_kernel(path) else 1):
                    path = os.path.dirname(path)
                    os.rmdir(path)


def is_misread(modulefile: Optional[str]) -> bool:
    """Lmod gives the path of a file in Tcl to a shell as it is, and Tcl decodes it by each user's locale."""
    if modulefile is None or shlex.quote(modulefile) == modulefile:
        return False
    profiles = map(text_of, matching(_PROFILES, "*.sh"))
    return "LMOD_CMD" in os.environ or any(re.search(r"(?m)^[^#\n]*/lmod/", text) for text in profiles)


def defaults_due(modulefile: Optional[str]) -> Dict[str, str]:
    """Return the text to write beside a modulefile, by path. A site's own file there names its default already."""
    if modulefile is None:
        return {}
    path, text = modulefiles.defaults_beside(modulefile)
    found, heading = text_of(path), modulefiles.DEFAULTS_HEADING
    is_ours = not os.path.lexists(path) or found.startswith(heading) or (os.access(path, os.R_OK) and not found)
    return {path: text} if is_ours and found != text and os.access(os.path.dirname(path), os.W_OK) else {}


def _remove_needless_defaults(folder: str) -> None:
    path = os.path.join(folder, modulefiles.DEFAULTS_FILE)
    if text_of(path).startswith(modulefiles.DEFAULTS_HEADING) and not any(map(_prefix_in, matching(folder, "*"))):
        os.unlink(path)


def obstacle_to(path: str, text: str, interpreter: Interpreter) -> Optional[FleetError]:
    """What keeps this environment from putting `text` there."""
    setting = "tf_jupyter_kernel" if kernels.is_kernel(path) else "tf_modulefiles"
    folder, prefix = nearest_existing(os.path.dirname(path)), _prefix_in(path)
    if not kernels.is_kernel(path) and is_misread(path):
        message = f"{path} has a space, a shell's character or one outside ASCII, which this host's Lmod misreads."
        remedy = "Give that folder a plain path"
    elif text_of(path) == text:
        return None
    elif ":" in interpreter.scripts:
        message, remedy = f"{interpreter.scripts} has a colon, so it cannot be on PATH.", "Change tf_install_path"
    elif os.path.lexists(path) and prefix is None and not _is_cut_short(path):
        message, remedy = f"{path} exists, and tffleet did not write it.", "Move it away"
    elif prefix is not None and not _is_for(path, interpreter.prefix) and not _is_of_this_host(prefix):
        # Taking it over would send another kind of machine to this one's build.
        message = f"{path} is for {prefix}, which is not an environment of this host."
        remedy = "Remove it if no host uses it, give the hosts that share its folder one tf_install_path"
    elif not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        message, remedy = f"{folder} is not a folder that this user can write to.", "Make it one, set ansible_become"
    else:
        return None
    return FleetError("bad-setting", f"{setting}: {message}", f"{remedy}, or change {setting}.")


def _prefix_in(path: str) -> Optional[str]:
    """Of the environment that tffleet wrote this file for."""
    text = text_of(path, 1 << 16)
    return kernels.prefix_in(text) if kernels.is_kernel(path) else modulefiles.prefix_in(text)


def _is_for(path: str, prefix: str) -> bool:
    named = _prefix_in(path)
    return named is not None and os.path.realpath(named) == os.path.realpath(prefix)


def _is_cut_short(path: str) -> bool:
    """Before it has named its environment, as after a power cut."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    return registry.is_damaged(path) if kernels.is_kernel(path) else modulefiles.is_cut_short(text_of(path, 1 << 16))


def _is_of_this_host(prefix: str) -> bool:
    records = matching(prefix, f"lib*/python*/*-packages/{registry.OFFER_FILE}")
    return any(registry.serves_this_host(registry.read(path)) for path in records)
