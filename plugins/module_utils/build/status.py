"""Reads the status of the builds on this host. The probe imports this file, so it imports little.

A runner holds a lock for as long as it lives. The kernel drops it when the runner dies or the host reboots, so a status
that says `running` is never believed on its own word.
"""

import os
from typing import Dict, List, Optional

from ..files import last_lines
from ..home import BuildFolder, Home, is_active
from ..records.manifest import MANIFEST_FILE, Manifest, files_of, read_manifest_in
from ..records.status import ACTIVE, STATUS_FORMAT, BuildState, BuildStatus, upgrade_status
from ..storage import has_sha256, read_replaceable


def read_status(folder: BuildFolder, thorough: bool = False) -> Optional[BuildStatus]:
    """Return None for a build that was never submitted, or whose wheel has been removed since.

    A build whose result is damaged counts as interrupted. With `thorough`, every file of the result is read for that.
    """
    status = runner_status(folder)
    if status and status["state"] == BuildState.DONE:
        if not os.path.isdir(folder.result):
            return None
        if whole_manifest(folder.result, thorough) is None:
            status["state"], status["step"] = BuildState.INTERRUPTED.value, "its result is damaged"
    return status


def runner_status(folder: BuildFolder) -> Optional[BuildStatus]:
    """Return how far the runner got, whatever has become of its result."""
    # The lock is tested before and after the read, so that a runner that ends or starts in between does not look dead.
    was_active = is_active(folder)
    status = stored_status(folder)
    lives = was_active or is_active(folder)
    # A submission lies there until its build has ended.
    if status is None and (lives or os.path.exists(folder.submission)):
        status = new_status(os.path.basename(folder.root), BuildState.RUNNING, "waiting for its runner's next report")
    if status and status["state"] in ACTIVE and not lives:
        status["state"], status["resumes"] = BuildState.INTERRUPTED.value, None
    return status


def stored_status(folder: BuildFolder) -> Optional[BuildStatus]:
    stored = read_replaceable(folder.status, STATUS_FORMAT)
    return upgrade_status(stored) if stored else None


def new_status(build_id: str, state: BuildState, step: str, elapsed: float = 0.0) -> BuildStatus:
    return {
        "format": STATUS_FORMAT,
        "id": build_id,
        "state": state.value,
        "step": step,
        "done": None,
        "total": None,
        "growing": False,
        "left": None,
        "resumes": None,
        "elapsed": elapsed,
        "findings": [],
    }


def read_statuses(home: Home) -> Dict[str, BuildStatus]:
    found = ((name, read_status(home.build(name))) for name in build_ids(home))
    statuses = {name: status for name, status in found if status}
    for name, status in statuses.items():
        if status["state"] == BuildState.FAILED:
            status["tail"] = last_lines(home.build(name).log)
    return statuses


def build_ids(home: Home) -> List[str]:
    return sorted(os.listdir(home.builds)) if os.path.isdir(home.builds) else []


def whole_manifest(result: str, thorough: bool) -> Optional[Manifest]:
    """Return a result's manifest, or None if any of its files is damaged.

    Unless `thorough`, only the files that were written after the manifest are read.
    """
    manifest = read_manifest_in(result)
    if manifest is None:
        return None
    try:
        written = os.path.getmtime(os.path.join(result, MANIFEST_FILE))
        for name, file in files_of(manifest).items():
            own = os.path.join(result, name)
            found = os.stat(own)
            if found.st_size != file["size"]:
                return None
            if (thorough or found.st_mtime > written) and not has_sha256(own, file["sha256"]):
                return None
    except (FileNotFoundError, NotADirectoryError, KeyError, TypeError):
        return None
    return manifest
