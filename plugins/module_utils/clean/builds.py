"""Frees the folders of builds that have ended."""

import os
import time
from typing import Any, Iterator, List, Optional

from ..build.status import UNFINISHED, runner_status
from ..errors import FleetError
from ..files import matching, names_in, text_of
from ..home import BuildFolder, Home, is_active
from ..records.job import JOB_FORMAT
from ..source.checkout import STAMP, STAMP_FORMAT
from ..source.debian.store import DebianStore
from ..storage import read_versioned
from .sweep import DOOMED, HOUR, Sweep, changed_at


def why_busy(folder: BuildFolder) -> Optional[str]:
    try:
        status = runner_status(folder)
    except (FleetError, PermissionError):
        return "one that this user or this version of tffleet cannot read"
    if status and status["state"] in UNFINISHED:
        return status["state"]
    if is_active(folder):
        return "running"
    return "being prepared" if _is_being_prepared(folder) else None


def _is_being_prepared(folder: BuildFolder) -> bool:
    """Between the steps that lead to the queue no lock is held, and the status is that of an earlier try, if any."""
    refused = 0 if os.path.exists(folder.configured) else changed_at(folder.configure_log)
    last_step = max(changed_at(os.path.join(folder.checkout, STAMP)), changed_at(folder.configured))
    return last_step > max(changed_at(folder.status), refused, time.time() - HOUR)


def clean_build(folder: BuildFolder, is_needed: bool, sweep: Sweep) -> bool:
    """Returns whether its checkout stays. The caller holds its lock, and has found it not busy."""
    sweep.remove_leftovers(folder.root)
    if not sweep.is_old(folder.root):
        return os.path.isdir(folder.checkout)
    kept = [folder.lock, folder.runner_lock]
    if is_needed:
        # The next controller that asks gets the wheel, with no compile.
        kept += [folder.result, folder.status, folder.job, folder.log, folder.packaged]
    kinds = {folder.checkout: "checkouts", folder.output_base: "Bazel output", folder.result: "wheels"}
    for path in (os.path.join(folder.root, name) for name in names_in(folder.root)):
        if path not in kept and not os.path.basename(path).startswith(DOOMED):
            sweep.remove(kinds.get(path, "build files"), path)
    return False


def mentions_of(folder: BuildFolder, debian: DebianStore) -> List[str]:
    """Texts with the path of every tool and source that a checkout depends on. In doubt, of all that it could."""
    home = Home(os.path.dirname(os.path.dirname(folder.root)))
    stamp, job = _read(os.path.join(folder.checkout, STAMP), STAMP_FORMAT), _read(folder.job, JOB_FORMAT)
    texts = list(_texts_in(job))
    if job is None and any(map(os.path.exists, (folder.job, folder.configured, folder.status))):
        texts += matching(home.tools, "*/*")
    if stamp is None or stamp["origin"]["kind"] == "debian":
        texts += [store.path + "/" for store in (debian, DebianStore(home, target="aarch64"))]
    for private in matching(folder.root, "checkout/.git", "*/checkout/.git"):
        borrowed = text_of(os.path.join(private, "objects", "info", "alternates"))
        texts += [borrowed] if borrowed.endswith("\n") else matching(home.sources, "git/*.git")
    return texts


def _read(path: str, newest: int) -> Any:
    try:
        return read_versioned(path, newest)
    except (FleetError, PermissionError):
        return None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
