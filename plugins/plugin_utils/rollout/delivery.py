"""Has a host install a wheel, and sends it the files that it asks for."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.install.unpack import BUNDLE_FILE
from ...module_utils.records.install import Wanted
from ...module_utils.records.manifest import Manifest, files_of, name_for
from ...module_utils.records.users import ScriptTrial
from ...module_utils.storage import digest_of, locked
from ..internals.action import FleetAction
from ..recipe.target import Target, verify_script
from ..run import FileMap, Run
from ..wheelhouse.store import Wheelhouse
from .action import checks_with

_LARGE = 8 << 20


def rollout_folder(run: Run) -> Path:
    return run.folder / "rollout"


def deliver(action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted) -> dict[str, Any]:
    """Have the host roll the wheel out, and return the result of its step."""
    run = Run.of(target.host)
    served: FileMap[bool] = FileMap(rollout_folder(run) / "served")
    tried: FileMap[ScriptTrial] = FileMap(rollout_folder(run) / "tried")
    wanted["tried"] = tried.get(name_for(manifest))  # each script may import all of TensorFlow
    with _turn_at_its_place(run, target) as place:
        wanted["reinstall"] = target.settings.reinstall and place not in served
        try:
            result = _supplied("install_step", action, target, manifest, wanted)
        except FleetError as error:
            if error.cause == "wheel-damaged":
                Wheelhouse(target.settings.wheelhouse).discard_if_damaged(manifest)
            raise
        served[place] = True
    if result.get("tried") and not wanted["tried"]:
        tried[name_for(manifest)] = result["tried"]
    return result


def deliver_ahead(action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted) -> bool:
    """Have the host only unpack the wheel, and return whether it did."""
    with _turn_at_its_place(Run.of(target.host), target):
        return bool(_supplied("unpack_step", action, target, manifest, wanted)["changed"])


@contextlib.contextmanager
def _turn_at_its_place(run: Run, target: Target) -> Iterator[str]:
    """Let the hosts that share a path go one at a time. The first is sent the files, and the others find them there."""
    installed = run.facts[target.host]["installs"].get(target.name)
    place = digest_of((installed and installed["place"]) or target.host)
    with locked(str(rollout_folder(run) / place)):
        yield place


def _supplied(step: str, action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted) -> dict[str, Any]:
    run, url = Run.of(target.host), target.settings.wheelhouse_url
    request: dict[str, Any] = {
        "home": run.facts[target.host]["home"],
        "wanted": wanted,
        "manifest": dict(manifest, built=None, recipe={}),
        "checks": checks_with(verify_script(target)),
        "delivery": None,
    }
    arguments = {"request": request, "url": url and f"{url.rstrip('/')}/builds/{manifest['id']}"}
    result = action.call(step, arguments, target.settings.network_env)
    # It asks twice if it first needs only the installers, and then finds the wheel's folder damaged too.
    for _ in range(2):
        if "lacking" in result:
            folder = Wheelhouse(target.settings.wheelhouse).folder(manifest["id"])
            request["delivery"] = action.send(_pack(folder, manifest, result["lacking"], rollout_folder(run)))
            result = action.call(step, arguments, target.settings.network_env)
    if "lacking" in result:
        message = f"{result['lacking'][0]} did not reach this host."
        raise FleetError("wheel-damaged", message, "Run the same command again.")
    return result


def _pack(folder: Path, manifest: Manifest, lacking: list[str], scratch: Path) -> dict[str, Path]:
    """Return the files to send, by their names on the host.

    Each transfer is a round trip, so small ones share an archive.
    """
    files = files_of(manifest)
    wheels = {files[path]["sha256"]: folder / path for path in lacking}
    for wheel in wheels.values():
        if not wheel.is_file():
            raise FleetError("wheel-damaged", f"The wheelhouse has lost {wheel}.", "Run `tffleet build`.")
    small = {name: wheel for name, wheel in wheels.items() if wheel.stat().st_size < _LARGE}
    if len(small) < 2:
        return wheels
    bundle = scratch / f"{digest_of(sorted(small))}.zip"
    with locked(f"{bundle}.lock"):
        if not bundle.exists():
            with zipfile.ZipFile(bundle.with_suffix(".part"), "w", strict_timestamps=False) as archive:
                for name, wheel in small.items():
                    archive.write(wheel, name)
            bundle.with_suffix(".part").rename(bundle)
    return {name: wheel for name, wheel in wheels.items() if name not in small} | {BUNDLE_FILE: bundle}
