"""This is the program `tffleet-venv`. It runs in the environment's Python, as any user, and needs no network."""

import argparse
import contextlib
import glob
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from typing import Any, Dict, List, Optional

from . import registry
from .distributions import versions_in
from .venv_builds import expire_verdicts, is_there, verdict_on
from .venv_start import PYTHON, install_in, notice, own_site

MYPY = False
if MYPY:
    from ...records.users import Pin


class RefusedError(Exception):
    pass


def main() -> None:
    """The launcher gives the environment's site-packages as the first argument."""
    parser = argparse.ArgumentParser(
        prog="tffleet-venv",
        description="Make a venv for your own packages, on top of this host's TensorFlow. It follows the admins' "
        "rollouts. Run on a venv that it made earlier, it keeps the packages.",
    )
    parser.add_argument("folder", metavar="FOLDER")
    parser.add_argument(
        "--pin", action="store_true", help="stay on the wheel that is live now, or that the venv is held back on"
    )
    arguments = parser.parse_args(sys.argv[2:])
    try:
        print(make(sys.argv[1], os.path.realpath(arguments.folder), arguments.pin))
    except (RefusedError, OSError) as error:
        sys.exit(f"tffleet-venv: {error}")


def make(site: str, venv: str, pin: bool) -> str:
    record = registry.record_in(site)
    generations = registry.generations_in(record)
    folder = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    if not generations or generations[-1]["folder"] != folder:
        raise RefusedError("A rollout is under way or was interrupted. Try again, or ask an admin to repeat it.")
    earlier, python = _earlier_settings(venv), os.path.join(venv, "bin", "python")
    lines = _leave_earlier_python(venv, earlier) if earlier and earlier["python"] != PYTHON else []
    known = {"id": registry.new_id(), "version": None, "environments": [], **({} if lines else earlier)}
    unchanged = known if earlier and not lines else _settings(known, record, None)
    os.makedirs(venv, exist_ok=True)
    _write_settings(venv, unchanged)  # first: it marks the folder
    _run([os.path.realpath(sys.executable), "-m", "venv", "--without-pip", venv], bypass=True)
    if not glob.glob(os.path.join(glob.escape(own_site(venv)), "pip-*.dist-info")):
        _install_pip(python, os.path.join(folder, "installer"))
    install_in(venv)
    shutil.rmtree(os.path.join(own_site(venv), "_tffleet_venv"), ignore_errors=True)
    expire_verdicts(venv)
    sites = [own_site(venv), *record["sites"]]
    verdict = verdict_on(venv, sites, generations[-1:] if pin and known["version"] else generations)
    generation = verdict["build"]
    _write_settings(venv, _settings(known, record, generation if pin else None))
    _run([python, "-c", ""], bypass=False)  # its start registers it
    _forget_own_deleted_venvs(registry.entry_path(record["store"], venv, known["id"]))
    entry = registry.read(registry.entry_path(record["store"], venv, known["id"]))
    unseen = f"You cannot write to {registry.folder_in(record['store'])}, so admins do not see this venv"
    if pin and (entry.get("pin") or {}).get("folder") != generation["folder"]:
        _write_settings(venv, unchanged)
        now = "keeps its earlier pin" if unchanged["version"] else "follows rollouts"
        raise RefusedError(f"Nothing was pinned. {unseen}, and could remove its wheel. {venv} {now}.")
    how = "stays on this wheel of" if pin else "follows rollouts, and now has"
    lines.append(notice(venv, record, verdict, pin) or f"{venv} {how} {record['package']} {generation['version']}.")
    lines += ["To use it:", f"  source {shlex.quote(os.path.join(venv, 'bin', 'activate'))}"]
    return "\n".join(lines if entry else [*lines, f"{unseen}."])


def _write_settings(venv: str, settings: Dict[str, Any]) -> None:
    registry.write(os.path.join(venv, registry.SETTINGS_FILE), json.dumps(settings))


def _earlier_settings(venv: str) -> Dict[str, Any]:
    path = os.path.join(venv, registry.SETTINGS_FILE)
    settings = registry.read(path)
    if (
        not (settings or registry.is_damaged(path))
        and os.path.lexists(venv)
        and (not os.path.isdir(venv) or os.listdir(venv))
    ):
        raise RefusedError(f"{venv} exists, and this tffleet-venv did not make it. Name a new folder.")
    return settings


def _leave_earlier_python(venv: str, earlier: Dict[str, Any]) -> List[str]:
    """Ready a venv for its environment's new Python, and return what to tell. Its old packages stay on the disk."""
    old, records = earlier["python"], [registry.record_in(item["sites"][0]) for item in earlier["environments"]]
    if earlier["version"] or not any(record.get("successor") for record in records):
        how = "pinned to a wheel for" if earlier["version"] else "for"
        raise RefusedError(f"{venv} is {how} {old}, and this environment has {PYTHON}. Name a new folder.")
    for link in filter(os.path.islink, glob.glob(os.path.join(glob.escape(venv), "bin", "python*"))):
        os.unlink(link)
    names = sorted(set(versions_in(os.path.join(venv, "lib", old, "site-packages"))) - {"pip"})
    command = f"  {shlex.quote(os.path.join(venv, 'bin', 'python'))} -m pip install {' '.join(names)}"
    moved = f"{venv} has moved from {old} to {PYTHON}."
    return [f"{moved} To get your packages again:", command] if names else [moved]


def _settings(earlier: Dict[str, Any], record: Dict[str, Any], pin: Optional["Pin"]) -> Dict[str, Any]:
    """Return a venv's new settings. They keep other machines' environments, and their pins that this machine lacks."""
    version, host = pin and pin["version"], os.uname().nodename
    known = [item if pin else {**item, "pins": []} for item in earlier["environments"]]
    pins = [old for item in known if item["sites"] == record["sites"] for old in item["pins"]]
    pins = (
        [{**pin, "host": host}, *(old for old in pins if old.get("host") != host and not is_there(old))] if pin else []
    )
    here = {"sites": record["sites"], "store": record["store"], "pins": pins}
    return {
        "format": registry.FORMAT,
        "id": earlier["id"],
        "python": PYTHON,
        "package": record["package"],
        "version": version,
        "environments": [here, *(item for item in known if item["sites"] != record["sites"])],
    }


def _install_pip(python: str, installer: str) -> None:
    """Every install holds an unpacked pip. Packed as a wheel again, it can install itself, and be upgraded later."""
    with open(os.path.join(installer, "pip", "__init__.py"), encoding="utf-8") as source:
        (version,) = re.findall(r"^__version__ = [\"'](.+)[\"']", source.read(), re.MULTILINE)
    metadata = {
        "METADATA": f"Metadata-Version: 2.1\nName: pip\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\npip = pip._internal.cli.main:main\n",
        "RECORD": "",
    }
    with tempfile.TemporaryDirectory(prefix="tffleet-venv-") as scratch:
        with zipfile.ZipFile(os.path.join(scratch, f"pip-{version}-py3-none-any.whl"), "w") as wheel:
            for parent, _, names in os.walk(installer):
                for path in (os.path.join(parent, name) for name in names if not name.endswith(".pyc")):
                    wheel.write(path, os.path.relpath(path, installer))
            for name, text in metadata.items():
                wheel.writestr(f"pip-{version}.dist-info/{name}", text)
        options = ["--no-index", "--no-compile", "--no-cache-dir", "--disable-pip-version-check"]
        _run([python, os.path.join(installer, "pip"), "install", *options, "--find-links", scratch, "pip"], bypass=True)


def _forget_own_deleted_venvs(newest: str) -> None:
    """Remove this user's deleted venvs from the registry.

    An admin who is not root cannot tell that they are gone. Users cannot list the registry, so each keeps a list.
    """
    path = os.path.expanduser("~/.cache/tffleet/venvs.json")
    entries = {newest, *registry.read(path).get("entries", [])}
    with contextlib.suppress(OSError, KeyError, TypeError):
        for known in sorted(entries):
            entry = registry.read(known)
            if entry and registry.is_obsolete(known, entry):
                os.unlink(known)
                entries.remove(known)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        registry.write(path, json.dumps({"format": registry.FORMAT, "entries": sorted(entries)}), 0o600)


def _run(command: List[str], bypass: bool) -> None:
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PIP_", "PYTHON"))}
    environment = {**kept, "PIP_CONFIG_FILE": os.devnull, **({"TFFLEET_BYPASS": "1"} if bypass else {})}
    finished = subprocess.run(command, cwd="/", env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if finished.returncode != 0:
        raise RefusedError(f"{command[0]} failed:\n{finished.stdout.decode(errors='replace').strip()}")
