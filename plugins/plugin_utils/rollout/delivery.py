"""Has a host install a wheel, and sends it the files that it asks for."""

import contextlib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...module_utils.errors import FleetError
from ...module_utils.install.unpack import LARGE, SMALL_WHEELS_FILE
from ...module_utils.records.facts import Facts
from ...module_utils.records.install import Wanted
from ...module_utils.records.manifest import Manifest, files_of, name_for
from ...module_utils.records.users import ScriptTrial
from ...module_utils.storage import digest_of, locked
from ..internals.action import FleetAction
from ..recipe.target import Target, verify_script
from ..run import FileMap, Run
from ..wheelhouse.store import Wheelhouse
from .action import checks_with
from .difference import difference_for


def rollout_folder(run: Run) -> Path:
    return run.folder / "rollout"


def deliver(action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted) -> dict[str, Any]:
    """Have the host roll the wheel out, and return the result of its step."""
    run = Run.of(target.host)
    served: FileMap[bool] = FileMap(rollout_folder(run) / "served")
    tried: FileMap[ScriptTrial] = FileMap(rollout_folder(run) / "tried")
    wanted["tried"] = tried.get(name_for(manifest))  # each script may import all of TensorFlow
    swept: FileMap[bool] = FileMap(rollout_folder(run) / "swept")
    kind = digest_of([name_for(manifest), wanted["machine"], *_processors(run.facts[target.host])])
    with _locked_place(run, target) as place:
        wanted["reinstall"] = target.settings.reinstall and place not in served
        try:
            result = _supplied("install_step", action, target, manifest, wanted, sweep=kind not in swept)
        except FleetError as error:
            if error.cause == "wheel-damaged":
                Wheelhouse(target.settings.wheelhouse).discard_if_damaged(manifest)
            raise
        served[place] = True
    if result["verified"]:
        swept[kind] = True
    if result.get("tried") and not wanted["tried"]:
        tried[name_for(manifest)] = result["tried"]
    return result


def _processors(facts: Facts) -> list[object]:
    """Return what decides, with the CPU's flags, which kernels run.

    The sweep, which is the long check of every kind of kernel, runs on only one of the hosts that agree in this.
    """
    named = ("vendor_id", "cpu family", "model", "stepping", "microcode", "CPU ")
    return [[line for line in facts["cpuinfo"].splitlines() if line.startswith(named)], facts["gpus"]]


def deliver_ahead(action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted) -> bool:
    """Have the host only unpack the wheel, and return whether it did."""
    with _locked_place(Run.of(target.host), target):
        return bool(_supplied("unpack_step", action, target, manifest, wanted)["changed"])


@contextlib.contextmanager
def _locked_place(run: Run, target: Target) -> Iterator[str]:
    """Let the hosts that share a path go one at a time. The first is sent the files, and the others find them there."""
    installed = run.facts[target.host]["installs"].get(target.name)
    place = digest_of((installed and installed["place"]) or target.host)
    with locked(str(rollout_folder(run) / place)):
        yield place


def _supplied(
    step: str, action: FleetAction, target: Target, manifest: Manifest, wanted: Wanted, sweep: bool = True
) -> dict[str, Any]:
    """Run the module `step` on the host. If it answers that it lacks files, send those and run it again."""
    run, url = Run.of(target.host), target.settings.wheelhouse_url
    request: dict[str, Any] = {
        "home": run.facts[target.host]["home"],
        "wanted": wanted,
        "manifest": dict(manifest, built=None, recipe={}),
        "checks": checks_with(verify_script(target), sweep),
        "delivery": None,
        "difference": None,
    }
    arguments = {"request": request, "url": url and f"{url.rstrip('/')}/builds/{manifest['id']}"}
    wheelhouse, scratch = Wheelhouse(target.settings.wheelhouse), rollout_folder(run)
    result = action.call(step, arguments, target.settings.network_env)
    # It asks again if a difference does not fit, or if it needed only the installers and then finds the folder damaged.
    for _ in range(2):
        if "lacking" in result:
            difference = difference_for(wheelhouse, manifest, result["lacking"], result["base"], scratch)
            lacking = [path for path in result["lacking"] if not (difference and path in difference.instead_of)]
            files = _pack(wheelhouse.folder(manifest["id"]), manifest, lacking, scratch)
            if difference:
                files[difference.file["sha256"]] = difference.path
            request["difference"] = difference and {"file": difference.file, "base": difference.base}
            request["delivery"] = action.send(files)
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
    small = {name: wheel for name, wheel in wheels.items() if wheel.stat().st_size < LARGE}
    if len(small) < 2:
        return wheels
    key = digest_of(sorted(small))

    def pack() -> Path:
        with zipfile.ZipFile(scratch / f"{key}.zip", "w", strict_timestamps=False) as archive:
            for name, wheel in small.items():
                archive.write(wheel, name)
        return scratch / f"{key}.zip"

    archives: FileMap[Path] = FileMap(scratch / "archives")
    large = {name: wheel for name, wheel in wheels.items() if name not in small}
    return large | {SMALL_WHEELS_FILE: archives.once(key, pack)}
