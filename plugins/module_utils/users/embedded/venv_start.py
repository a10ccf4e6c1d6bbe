"""Puts this machine's TensorFlow under a user's venv, at every start of its Python.

The venv may lie in a home that several kinds of machine share, so all is decided here and now.
"""

# ruff: noqa: ANN001, ANN201, ANN202, ANN204
import atexit
import json
import os
import re
import site
import sys
from importlib.machinery import PathFinder

from . import registry
from .venv_builds import environment_here, generations_for, pin_here, site_of, stamp_of, verdict_on

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional  # noqa: F401

    from ...records.users import Pin, Verdict  # noqa: F401

PACKAGE = "_tffleet_venv_2"  # this package's name in a venv; an earlier tffleet's is `_tffleet_venv`
PYTHON = "python{}.{}".format(*sys.version_info)
_BYPASS, _TOLD = "TFFLEET_BYPASS", "TFFLEET_VENV_TOLD"


def own_site(venv):
    # type: (str) -> str
    return os.path.join(venv, "lib", PYTHON, "site-packages")


def start():
    # type: () -> None
    if hasattr(sys, "tffleet_venv") or _BYPASS in os.environ:  # a venv reads its .pth files twice
        return
    venv = vars(sys)["tffleet_venv"] = os.path.realpath(sys.prefix)
    settings = registry.read(os.path.join(venv, registry.SETTINGS_FILE))
    environment = environment_here(settings.get("environments", []))
    pin = pin_here(environment["pins"]) if environment and settings["version"] else None
    if environment is None or (settings["version"] and pin is None):
        _explain_absence(venv, settings)
        return
    if os.environ.get(registry.TRIAL):
        trial = json.loads(os.environ[registry.TRIAL])
        _put_on_path(environment["sites"], trial["build"], trial["hidden"])
        return
    is_owner = os.stat(own_site(venv)).st_uid == os.geteuid()  # else a colleague is using it
    if is_owner and __package__ != PACKAGE:
        _renew(venv, settings)
    record = registry.record_in(environment["sites"][0])
    generations = [pin] if pin else generations_for(environment["sites"], record)
    if not generations:  # no generation is left to choose, or the environment's record is damaged
        for path in environment["sites"]:
            site.addsitedir(path)
        return
    first_stamp = registry.read(registry.first_entry_path(environment["store"], venv)).get("stamp")
    hint = os.path.dirname(first_stamp[1] or "") if first_stamp else None
    verdict = verdict_on(venv, [own_site(venv), *environment["sites"]], generations, hint)
    # pip could not replace a package with one for the live generation while it resolves against the earlier one.
    is_mending = bool(verdict["broken"]) and _is_installing(list(verdict["broken"]))
    _put_on_path(environment["sites"], generations[-1] if is_mending else verdict["build"], verdict["hidden"])
    if not is_mending:
        _tell(notice(venv, record, verdict, bool(pin)), settings["package"])
    if is_owner and "id" in settings:
        _announce(venv, settings, environment, record, verdict)
        atexit.register(_start_again_if_changed, venv, verdict["stamp"])  # this process may be pip


def _put_on_path(sites, generation, hidden):
    # type: (List[str], Pin, List[str]) -> None
    """The order is: the user's packages, the generation, the environment's.

    The `hidden` modules come from the generation.
    """
    folder = site_of(generation)
    if hidden:
        sys.meta_path.insert(0, FromGeneration(folder, hidden))
    if "site" not in generation:
        sys.path.append(folder)
        __import__("_tffleet").activate(folder, sites, generation["libraries"])
    os.environ[_BYPASS] = "1"
    try:
        for path in sites:
            site.addsitedir(path)
    finally:
        del os.environ[_BYPASS]


def _is_installing(names):
    # type: (List[str]) -> bool
    """Tell whether this is `pip install` with one of these packages. Before Python 3.8 there is no sys.argv yet."""
    from .distributions import lines_of, name_in

    words = "\n".join(lines_of("/proc/self/cmdline")).split("\0")
    is_pip = any(re.search(r"(^|/|^-m)pip[\d.]*$", word) for word in words)
    return is_pip and "install" in words and any(name_in(word) in names for word in words)


def notice(venv, record, verdict, is_pinned):
    # type: (str, Dict[str, Any], Verdict, bool) -> Optional[str]
    """Say why a venv that should follow rollouts does not, and what its owner can type."""
    if is_pinned or (verdict["build"]["folder"] == verdict["wanted"] and not record.get("successor")):
        return None
    from shlex import quote

    stays = f"The venv {venv} stays on its wheel of {record['package']} {verdict['build']['version']}"
    if record.get("successor"):
        return (
            f"{stays}, as the environment has moved on to Python {record['successor']['python']}. To follow it, type:\n"
            f"  {quote(record['successor']['maker'])} {quote(venv)}"
        )
    if not verdict["broken"]:
        return f"{stays}, as its packages could not be tried on the live wheel. The next start tries again."
    reasons, names = " ".join(verdict["broken"].values()), " ".join(sorted(verdict["broken"]))
    return (
        f"{stays}, as the admins' live wheel would break it. With that wheel, {reasons} "
        "It follows again once you have upgraded or uninstalled that:\n"
        f"  {quote(os.path.join(venv, 'bin', 'python'))} -m pip install --upgrade {names}"
    )


def _tell(text, package):
    # type: (Optional[str], str) -> None
    """A terminal is told at once. A script that uses neither TensorFlow nor pip is not disturbed."""
    if text:
        teller = Teller(text, [package, "pip._internal"])
        sys.meta_path.insert(0, teller)
        if os.isatty(2):
            teller.find_spec(package)


def _announce(venv, settings, environment, record, verdict):
    # type: (str, Dict[str, Any], Dict[str, Any], Dict[str, Any], Verdict) -> None
    """Keep the registry and the launchers true. Both change only with the venv's packages or its generation."""
    store, generation, is_pinned = environment["store"], verdict["build"], bool(settings["version"])
    path, readers = registry.entry_path(store, venv, settings["id"]), registry.readers_in(store)
    stamp = [verdict["stamp"], generation["folder"], verdict["wanted"], is_pinned, readers]
    if registry.read(path).get("stamp") == stamp:
        return
    from .distributions import packages_in

    entry = {
        "format": registry.FORMAT,
        "path": venv,
        "host": os.uname().nodename,
        "machine": registry.machine_identity(),
        "mount": registry.mount_of(venv),
        "environment": environment["sites"][0],
        "pin": generation if is_pinned else None,
        "packages": packages_in(own_site(venv)),
        "build": generation["folder"],
        "judged": verdict["wanted"],
        "broken": [{"name": name, "reason": reason} for name, reason in sorted(verdict["broken"].items())],
        "stamp": stamp,
    }
    try:
        if registry.try_to_write(path, json.dumps(entry), readers[0]):
            registry.remove(registry.first_entry_path(store, venv))
        _renew_launchers(venv, record, generation["folder"])
    except OSError:
        pass  # no reason to keep an interpreter from starting


def _start_again_if_changed(venv, stamp):
    # type: (str, int) -> None
    """If the venv's packages have changed, start its Python again, which updates the registry.

    In this process pip forbids imports, and some Pythons forbid a fork at exit.
    """
    if os.path.isdir(own_site(venv)) and stamp_of(own_site(venv)) != stamp:
        os.system("'{}/bin/python' -I -c ''".format(venv.replace("'", "'\\''")))


def _renew_launchers(venv, record, folder):
    # type: (str, Dict[str, Any], str) -> None
    from .scripts import files_in, launcher, launcher_changes

    left_out = record.get("trials", {}).get(folder, {}).get("scripts", ())
    names = files_in(os.path.join(folder, "site-packages", "bin")) - set(left_out)
    python = os.path.join(venv, "bin", "python")
    for path, text in launcher_changes(os.path.dirname(python), names, lambda name: launcher(python, name)).items():
        if text is None:
            os.unlink(path)
        else:
            registry.write(path, text, 0o755)


def install_in(venv):
    # type: (str) -> None
    """Give a venv its own copy of this package, which also serves when the environment is gone."""
    source, folder = os.path.dirname(os.path.abspath(__file__)), os.path.join(own_site(venv), PACKAGE)
    os.makedirs(folder, exist_ok=True)
    for name in (name for name in os.listdir(source) if name.endswith(".py")):
        with open(os.path.join(source, name), encoding="utf-8") as file:
            registry.write(os.path.join(folder, name), file.read())
    line = f"import {PACKAGE}.venv_start; {PACKAGE}.venv_start.start()\n"
    registry.write(os.path.join(own_site(venv), "tffleet-venv.pth"), line)


def _renew(venv, settings):
    # type: (str, Dict[str, Any]) -> None
    """Upgrade a venv that an earlier tffleet made.

    Until that succeeds, the generation's copy of this code serves it.
    """
    renewed = {"id": registry.new_id(), **settings}
    try:
        registry.write(os.path.join(venv, registry.SETTINGS_FILE), json.dumps(renewed))
        install_in(venv)
    except OSError:
        return
    settings.update(renewed)


def _explain_absence(venv, settings):
    # type: (str, Dict[str, Any]) -> None
    remedy = f"To use the wheel that is live here, run this machine's `tffleet-venv {venv}`."
    if not settings:
        reason = f"cannot read its {registry.SETTINGS_FILE}"
    elif settings["version"]:
        reason = f"lacks the wheel of {settings['package']} {settings['version']} that it is pinned to"
        pins = [pin for environment in settings["environments"] for pin in environment["pins"]]
        ids = " or ".join(sorted({os.path.basename(pin["folder"])[:12] for pin in pins}))
        remedy = f"Ask an admin to stage the wheel {ids}. {remedy} With --pin, that one becomes its pin here."
    else:
        reason = "lacks its environment"
    packages = [settings["package"]] if settings else ["tensorflow", "tflite_runtime"]
    sys.meta_path.insert(0, Explainer(venv, packages, f"{reason}. {remedy}"))


class FromGeneration:
    """Finds in the generation the modules that TensorFlow needs exactly as they are there."""

    def __init__(self, folder, names):
        # type: (str, List[str]) -> None
        self.folder, self.names = folder, names

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> Any
        if name not in self.names:
            return None
        return PathFinder.find_spec(name, [os.path.join(self.folder, *name.split(".")[:-1])])


class Teller:
    """Prints a notice when one of these modules is imported, once for a process and its children."""

    def __init__(self, text, names):
        # type: (str, List[str]) -> None
        self.text, self.names = text, names

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        if name in self.names and _TOLD not in os.environ and sys.stderr:
            os.environ[_TOLD] = "1"
            sys.stderr.write(f"tffleet: {self.text}\n")


class Explainer:
    """Says why there is no TensorFlow, to whoever imports it. No other copy on the path may stand in."""

    def __init__(self, venv, packages, reason):
        # type: (str, List[str], str) -> None
        self.venv, self.packages, self.reason = venv, packages, reason

    def find_spec(self, name, path=None, target=None):
        # type: (str, Any, Any) -> None
        if name in self.packages:
            message = f"The venv {self.venv} has no {name} on {os.uname().nodename}, which {self.reason}"
            raise ModuleNotFoundError(message, name=name)
