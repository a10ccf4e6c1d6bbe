"""Frees the wheels that nobody has a claim on.

Every inventory that installs from a wheelhouse leaves a claim in it: for each host, the ids that it wants, runs or
could roll back to. So whoever cleans knows of hosts that are off, and of other admins' hosts.
"""

import contextlib
import os
from typing import Dict, List, Optional, Sequence, Set

from ..files import matching, names_in
from ..records.base import TypedDict
from ..records.manifest import MANIFEST_FILE, build_of
from ..storage import DamagedError, digest_of, locked, read_replaceable, read_versioned, write_json
from ..wheelhouse import check_format, described, folder_of
from .cleanup import DAY, Cleanup

CLAIM_FORMAT = 1
# Cleaning sees every environment of a host. A build sees only those that the inventory names now.
WHOLE_HOST = "*"

Hosts = Dict[str, Dict[str, List[str]]]  # ids, by environment, by host


class Claim(TypedDict):
    by: str  # the admin, the controller and the inventory
    hosts: Hosts


def record_claim(root: str, claim: Claim) -> None:
    """Store a claim, and keep what it had for other hosts. A wheelhouse that has no wheels is left as it is."""
    if not matching(root, f"builds/*/{MANIFEST_FILE}"):
        return
    path, mode = _claim_file(root, claim), os.stat(root).st_mode & 0o7777
    with locked(os.path.join(root, ".lock")):
        with contextlib.suppress(FileExistsError):
            os.mkdir(os.path.dirname(path))
            os.chmod(os.path.dirname(path), mode)
        if _is_damaged(path):  # it may have held wheels for hosts that are not in this run
            os.replace(path, os.path.splitext(path)[0] + "-damaged.json")
        write_json(path, {"format": CLAIM_FORMAT, **claim, "hosts": _renewed(path, claim)}, mode & 0o666)


def clean_wheelhouse(
    root: str, claim: Claim, needed: Sequence[str], unknown: Sequence[str], cleanup: Cleanup
) -> List[str]:
    """Return the ids that stay. `unknown` are the hosts of which the controller knows nothing."""
    check_format(root)
    with cleanup.holding(os.path.join(root, ".lock")) as free:
        manifests = described(root)
        held = [name for name in names_in(folder_of(root, "")) if not name.startswith(".")]
        if not free:
            cleanup.note(f"{root} is busy, and stays as it is.")
            return held
        own = _renewed(_claim_file(root, claim), claim)
        doubtful = sorted(set(unknown) - set(own))
        if doubtful and held:
            cleanup.note(f"Every wheel stays, as nothing is known of what these run or want: {', '.join(doubtful)}.")
        damaged = list(filter(_is_damaged, matching(root, "claims/*.json")))
        if damaged:
            cleanup.note(
                f"Every wheel stays, as these claims are damaged: {', '.join(damaged)}. "
                "Run `tffleet rollout` with each inventory that uses this wheelhouse, and then delete them."
            )
        kept = {*needed, *_ids_in(own), *(held if doubtful or damaged else ())}
        kept |= _claimed_by_others(root, claim, set(held) - kept, cleanup)
        kept.update(filter(None, [build_of(manifest) for manifest in manifests if manifest["id"] in kept]))
        for build_id in held:
            dated = matching(folder_of(root, build_id), MANIFEST_FILE) or [folder_of(root, build_id)]
            if build_id in kept or not cleanup.is_old(dated[0]):
                kept.add(build_id)
            else:
                cleanup.remove("wheels", folder_of(root, build_id), aside=root)
        for log in matching(root, "logs/*.log", "comparisons/*.json"):
            if os.path.splitext(os.path.basename(log))[0] not in kept and cleanup.is_old(log):
                cleanup.remove("logs", log, aside=root)
        # These are filled with no lock held, so only their age tells.
        for incoming in matching(root, ".incoming-*", "logs/.incoming-*"):
            if Cleanup(0, True).is_old(incoming, DAY):
                cleanup.remove("temporary files", incoming, aside=root)
        cleanup.remove_leftovers(root)
    return sorted(kept)


def _claimed_by_others(root: str, own: Claim, unneeded: Set[str], cleanup: Cleanup) -> Set[str]:
    claimed: Set[str] = set()
    for path in matching(root, "claims/*.json"):
        if path != _claim_file(root, own) and not _is_damaged(path):
            other: Claim = read_versioned(path, CLAIM_FORMAT)
            ids = _ids_in(other["hosts"])
            claimed |= ids
            if ids & unneeded:
                cleanup.note(f"Kept for {other['by']}: {', '.join(sorted(ids & unneeded))}. Its claim is {path}.")
    return claimed


def _renewed(path: str, claim: Claim) -> Hosts:
    earlier: Optional[Claim] = read_replaceable(path, CLAIM_FORMAT)
    hosts = earlier["hosts"] if earlier else {}
    for host, environments in claim["hosts"].items():
        hosts[host] = environments if WHOLE_HOST in environments else {**hosts.get(host, {}), **environments}
    return hosts


def _is_damaged(path: str) -> bool:
    try:
        read_versioned(path, CLAIM_FORMAT)
    except DamagedError:
        return True
    return False


def _claim_file(root: str, claim: Claim) -> str:
    return os.path.join(root, "claims", digest_of(claim["by"]) + ".json")


def _ids_in(hosts: Hosts) -> Set[str]:
    return {build_id for environments in hosts.values() for ids in environments.values() for build_id in ids}
