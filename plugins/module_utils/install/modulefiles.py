"""An environment's modulefile. It is in Tcl, which Lmod reads too, and names no build."""

import json
import os
import re
from typing import Optional, Tuple

from ..files import SYSTEM_PATH
from .layout import OWN_PREFIX, Interpreter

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


def module_name(package: str, environment: str) -> str:
    # To both module systems, `default` is not a version but a link to one.
    return f"{package}/{'tffleet' if environment == 'default' else environment}"


def modulefile_path(folder: str, package: str, environment: str) -> str:
    folder = os.path.join(os.path.expanduser("~"), os.path.expanduser(folder))
    return os.path.normpath(os.path.join(folder, module_name(package, environment)))


def modulefile_text(package: str, environment: str, kind: str, interpreter: Interpreter, kernel: bool) -> str:
    """Hosts may share the folder, so it says nothing that differs between those with one tf_install_path."""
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


def prefix_in(text: str) -> Optional[str]:
    """None for a modulefile that tffleet did not write."""
    try:
        return str(json.loads(text[len(_HEADING) :].partition("\n")[0])) if text.startswith(_HEADING) else None
    except ValueError:
        return None


def is_cut_short(text: str) -> bool:
    return _HEADING.startswith(text) or (text.startswith(_HEADING) and prefix_in(text) is None)


def _word(text: str) -> str:
    return text if re.fullmatch(r"[\w./-]+", text) else '"' + re.sub(r'([][$"\\{}])', r"\\\1", text) + '"'
