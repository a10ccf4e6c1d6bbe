"""Packs the wheels that a host lacks into few files, since each transfer is a round trip."""

import zipfile
from pathlib import Path

from ...module_utils.errors import FleetError
from ...module_utils.install.wheels import BUNDLE_FILE
from ...module_utils.records.manifest import Manifest, files_of
from ...module_utils.storage import digest_of, locked

_LARGE = 8 << 20


def parcels(folder: Path, manifest: Manifest, lacking: list[str], scratch: Path) -> dict[str, Path]:
    """Files to send, by their names on the host. Hosts that lack the same wheels share one bundle."""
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
