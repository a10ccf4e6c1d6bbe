"""Writes an environment's modulefile and Jupyter kernel. The modulefile is in Tcl, which Lmod reads too.

Both lie outside the environment, in folders that people and other hosts write to as well. So only a file that
tffleet wrote for this environment is ever replaced or removed.
"""

import contextlib
import json
import os
import re
import shlex
from typing import Dict, Iterable, List, Optional, Tuple

from ..environment.layout import OWN_PREFIX, Interpreter, nearest_existing
from ..environment.owners import as_admin_for, is_out_of_bounds
from ..errors import FleetError
from ..files import SYSTEM_PATH, matching, text_of
from .embedded import registry

_HEADING = "#%Module1.0\n# Written by tffleet, for "
DEFAULTS_FILE = ".version"  # of all the files that can name a default, both systems give this one the least weight
DEFAULTS_HEADING = "#%Module1.0\n# Written by tffleet. A module's name alone loads the site's own, if there is one.\n"
# It looks at each use, since the site may add a module at any time. Environment Modules before 4.6 cannot hide one.
_DEFAULTS = """\
set ours [set theirs [set beside {}]]
foreach root [concat [list $folder] [split [lindex [array get ::env MODULEPATH] 1] :]] {
    foreach path [glob -nocomplain -directory $root $name $name.lua $name/* $name/*/] {
        set start {}
        catch {set file [open $path]; catch {read $file 64} start; close $file}
        if {[string match "*Written by tffleet*" $start]} {
            if {$root eq $folder} {lappend ours $name/[file tail $path]}
        } elseif {[regexp {^#%Module} $start] || [string match *.lua $path] || [string match */ $path]} {
            lappend theirs $path
            if {$root eq $folder} {lappend beside [file tail $path]}
        }
    }
}
if {$theirs ne {} && ([catch {module-info command} command] || $command ne "avail")} {
    foreach module $ours {
        if {[catch {module-hide $module}] && [catch {hide-version $module}] && $beside ne {}} {
            if {![file exists $folder/$name/.modulerc]} {set ModulesVersion [lindex [lsort -dictionary $beside] end]}
        }
    }
}
"""
_JUPYTER_FOR_ALL = "/usr/local/share/jupyter"
_JUPYTER_FOR_USER = "~/.local/share/jupyter"
_PROFILES = "/etc/profile.d"


def module_name(package: str, environment: str) -> str:
    # To both module systems, `default` is not a version but a link to one.
    return f"{package}/{'tffleet' if environment == 'default' else environment}"


def modulefile_path(folder: str, package: str, environment: str) -> str:
    folder = os.path.join(os.path.expanduser("~"), os.path.expanduser(folder))
    return os.path.normpath(os.path.join(folder, module_name(package, environment)))


def modulefile_text(package: str, environment: str, kind: str, interpreter: Interpreter, kernel: bool) -> str:
    """Hosts may share the modulefile, so it says nothing that differs between those with one tf_install_path."""
    about = f"{package} as built for this machine, environment {environment}"
    commands = [["module-whatis", about], ["conflict", package]]
    own = os.path.dirname(interpreter.path)
    if own not in (interpreter.scripts, *SYSTEM_PATH):
        commands.append(["prepend-path", "PATH", own])
    commands.append(["prepend-path", "PATH", interpreter.scripts])
    if kind == "venv":
        commands.append(["setenv", "VIRTUAL_ENV", interpreter.prefix])
    if kernel and kind in OWN_PREFIX:
        commands.append(["prepend-path", "JUPYTER_PATH", os.path.join(interpreter.prefix, "share", "jupyter")])
    lines = [_HEADING + json.dumps(interpreter.prefix), *(" ".join(map(_word, command)) for command in commands)]
    return "".join(f"{line}\n" for line in lines)


def defaults_beside(modulefile: str) -> Tuple[str, str]:
    """Return the path and the text of the file that keeps tffleet's modules from becoming the site's default."""
    folder, package = os.path.split(os.path.dirname(modulefile))
    text = f"{DEFAULTS_HEADING}set folder {_word(folder)}\nset name {package}\n{_DEFAULTS}"
    return os.path.join(folder, package, DEFAULTS_FILE), text


def _prefix_in_modulefile(text: str) -> Optional[str]:
    """Return the environment that a modulefile is for, or None if tffleet did not write it."""
    try:
        return str(json.loads(text[len(_HEADING) :].partition("\n")[0])) if text.startswith(_HEADING) else None
    except ValueError:
        return None


def _is_modulefile_cut_short(text: str) -> bool:
    return _HEADING.startswith(text) or (text.startswith(_HEADING) and _prefix_in_modulefile(text) is None)


def _word(text: str) -> str:
    return text if re.fullmatch(r"[\w./-]+", text) else '"' + re.sub(r'([][$"\\{}])', r"\\\1", text) + '"'


def kernel_name(environment: str) -> str:
    return f"tffleet-{environment.lower()}"


def kernel_paths(environment: str, kind: str, interpreter: Interpreter) -> List[str]:
    """Return where the host's Jupyter looks, as far as this user can write, and where the environment's own does."""
    for_all = kind != "user" and os.access(nearest_existing(os.path.join(_JUPYTER_FOR_ALL, "kernels")), os.W_OK)
    folders = [_JUPYTER_FOR_ALL if for_all else os.path.expanduser(_JUPYTER_FOR_USER)]
    if kind in OWN_PREFIX:
        folders.append(os.path.join(interpreter.prefix, "share", "jupyter"))
    return [os.path.join(folder, "kernels", kernel_name(environment), "kernel.json") for folder in folders]


def kernel_text(package: str, environment: str, interpreter: Interpreter) -> str:
    kernel = {
        "argv": [interpreter.path, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": f"{'TensorFlow' if package == 'tensorflow' else 'TensorFlow Lite'} ({environment})",
        "language": "python",
        # For a cell's `!pip` and `!tensorboard`. Jupyter fills this in as a string.Template.
        "env": {"PATH": interpreter.scripts.replace("$", "$$") + ":${PATH}"},
        "metadata": {"tffleet": {"prefix": interpreter.prefix}},
    }
    return json.dumps(kernel, indent=1, sort_keys=True) + "\n"


def is_kernel(path: str) -> bool:
    return path.endswith("/kernel.json") and os.path.basename(os.path.dirname(path)).startswith(kernel_name(""))


def is_in_another_home(path: str) -> bool:
    return f"{_JUPYTER_FOR_USER[1:]}/kernels/" in path and not path.startswith(os.path.expanduser(_JUPYTER_FOR_USER))


def _prefix_in_kernel(text: str) -> Optional[str]:
    """Return the environment that a kernel is for, or None if tffleet did not write it."""
    try:
        return str(json.loads(text)["metadata"]["tffleet"]["prefix"])
    except (ValueError, KeyError, TypeError):
        return None


def own_among(paths: Iterable[str], prefix: str) -> List[str]:
    def is_own(path: str) -> bool:
        with as_admin_for(path):
            is_ours = _is_for(path, prefix) or (_is_cut_short(path) and not is_out_of_bounds(path, prefix))
            return is_ours and os.access(os.path.dirname(path), os.W_OK)

    return list(filter(is_own, dict.fromkeys(paths)))


def remove_own(paths: Iterable[str], prefix: str) -> None:
    """Remove the files that are this environment's, and the folders that were made for them and are then empty."""
    for path in own_among(paths, prefix):
        with as_admin_for(path):
            os.unlink(path)
            if not is_kernel(path):
                _remove_needless_defaults(os.path.dirname(path))
            with contextlib.suppress(OSError):
                for _ in range(3 if is_kernel(path) else 1):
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
    path, text = defaults_beside(modulefile)
    found, heading = text_of(path), DEFAULTS_HEADING
    is_ours = not os.path.lexists(path) or found.startswith(heading) or (os.access(path, os.R_OK) and not found)
    return {path: text} if is_ours and found != text and os.access(os.path.dirname(path), os.W_OK) else {}


def _remove_needless_defaults(folder: str) -> None:
    path = os.path.join(folder, DEFAULTS_FILE)
    if text_of(path).startswith(DEFAULTS_HEADING) and not any(map(_prefix_in, matching(folder, "*"))):
        os.unlink(path)


def obstacle_to(path: str, text: str, interpreter: Interpreter) -> Optional[FleetError]:
    """Return the error, if any, that keeps this environment from putting `text` at the path."""
    setting = "tf_jupyter_kernel" if is_kernel(path) else "tf_modulefiles"
    folder, prefix = nearest_existing(os.path.dirname(path)), _prefix_in(path)
    if not is_kernel(path) and is_misread(path):
        message = f"{path} has a space, a shell's character or one outside ASCII, which this host's Lmod misreads."
        remedy = "Give that folder a plain path"
    elif text_of(path) == text:
        return None
    elif ":" in interpreter.scripts:
        message, remedy = f"{interpreter.scripts} has a colon, so it cannot be on PATH.", "Change tf_install_path"
    elif os.path.lexists(path) and prefix is None and not _is_cut_short(path):
        message, remedy = f"{path} exists, and tffleet did not write it.", "Move it away"
    elif prefix is not None and not _is_for(path, interpreter.prefix) and not _is_of_this_host(prefix):
        # Taking it over would send another kind of machine to this one's generation.
        message = f"{path} is for {prefix}, which is not an environment of this host."
        remedy = "Remove it if no host uses it, give the hosts that share its folder one tf_install_path"
    elif not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        message, remedy = f"{folder} is not a folder that this user can write to.", "Make it one, set ansible_become"
    else:
        return None
    return FleetError("bad-setting", f"{setting}: {message}", f"{remedy}, or change {setting}.")


def _prefix_in(path: str) -> Optional[str]:
    """Return the prefix of the environment that tffleet wrote this file for."""
    text = text_of(path, 1 << 16)
    return _prefix_in_kernel(text) if is_kernel(path) else _prefix_in_modulefile(text)


def _is_for(path: str, prefix: str) -> bool:
    named = _prefix_in(path)
    return named is not None and os.path.realpath(named) == os.path.realpath(prefix)


def _is_cut_short(path: str) -> bool:
    """Tell whether a file ends before it has named its environment, as after a power cut."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    return registry.is_damaged(path) if is_kernel(path) else _is_modulefile_cut_short(text_of(path, 1 << 16))


def _is_of_this_host(prefix: str) -> bool:
    records = matching(prefix, f"lib*/python*/*-packages/{registry.USERS_FILE}")
    return any(registry.serves_this_host(registry.read(path)) for path in records)
