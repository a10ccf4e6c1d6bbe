"""Reads and changes a wheelhouse, in the same way on the controller and on a host that shares one."""

import contextlib
import os
import re
import shutil
import tempfile
from typing import Any, Dict, Iterator, List, Mapping, Optional, cast

from .errors import FleetError
from .files import matching, names_in
from .records.base import TypedDict
from .records.live import LIVE_FILE, LIVE_FORMAT, LiveHost
from .records.manifest import (
    MANIFEST_FILE,
    MANIFEST_FORMAT,
    OPTIONAL_FILES,
    Manifest,
    files_of,
    read_manifest_in,
)
from .redaction import public
from .storage import (
    has_sha256,
    locked,
    read_entries,
    read_replaceable,
    remove_files,
    sha256_of,
    update_entries,
    write_json,
    write_text,
)

WHEELHOUSE_FORMAT = 1
_MARKER_FILE = "wheelhouse.json"
_HOLDS_FILE, _HOLDS_FORMAT = "holds.json", 1

PAGE_FILE = "index.html"
OPENING = "<!DOCTYPE html>\n<!-- tffleet writes this page, and replaces it when the wheelhouse changes. -->\n"
_STAMP = re.compile(r"<!-- ([0-9a-f]+) -->\n\Z")
_CLAIM_FORMAT = 1


def check_format(root: str) -> None:
    read_replaceable(os.path.join(root, _MARKER_FILE), WHEELHOUSE_FORMAT)


def folder_of(root: str, build_id: str) -> str:
    return os.path.join(root, "builds", build_id)


def read_manifest(root: str, build_id: str) -> Optional[Manifest]:
    """Return None if the manifest is damaged. `is_whole` tells whether the files that it names are."""
    folder = folder_of(root, build_id)
    manifest = read_manifest_in(folder)
    if manifest is None:
        return None
    lost = [
        key for key, path in OPTIONAL_FILES.items() if key in manifest and not _has(folder, path, manifest.get(key))
    ]
    return cast(Manifest, {key: value for key, value in manifest.items() if key not in lost})


def remove_stored_secrets(root: str) -> None:
    """Rewrite the manifests in which an earlier tffleet left a secret, since a web server may offer them."""
    for build_id in names_in(os.path.dirname(folder_of(root, "any"))):
        path = os.path.join(folder_of(root, build_id), MANIFEST_FILE)
        with contextlib.suppress(FleetError, OSError):  # it has a newer format, or is another admin's
            stored = read_replaceable(path, MANIFEST_FORMAT)
            if public(stored) != stored:
                with locked_wheelhouse(root):
                    current = read_manifest(root, build_id)
                    if current:
                        write_json(path, current, os.stat(path).st_mode & 0o666)


def is_whole(root: str, manifest: Manifest) -> bool:
    """Check a wheel's files by their sizes. Their hashes are checked wherever they are copied to."""
    folder = folder_of(root, manifest["id"])
    try:
        return all(_has(folder, path, file) for path, file in files_of(manifest).items())
    except KeyError:
        return False


def _has(folder: str, path: str, file: Any) -> bool:
    try:
        return bool(os.path.getsize(os.path.join(folder, path)) == file["size"])
    except (OSError, KeyError):
        return False


def described(root: str) -> List[Manifest]:
    """Return every manifest that can be read, also of wheels whose files are damaged."""
    check_format(root)
    return list(filter(None, (read_manifest(root, name) for name in names_in(folder_of(root, "")))))


def read_manifests(root: str) -> List[Manifest]:
    """Return the manifests of whole wheels. A damaged one counts as absent, and is fetched or built again."""
    return [manifest for manifest in described(root) if is_whole(root, manifest)]


def read_holds(root: str) -> Dict[str, Any]:
    return read_entries(os.path.join(root, _HOLDS_FILE), _HOLDS_FORMAT)


def update_holds(root: str, changes: Mapping[str, Any]) -> None:
    update_entries(os.path.join(root, _HOLDS_FILE), _HOLDS_FORMAT, changes)


def discard_damaged(root: str, manifest: Manifest) -> List[str]:
    """Remove the files of a wheel that have another hash than they should, and return their paths."""
    paths = {os.path.join(folder_of(root, manifest["id"]), path): file for path, file in files_of(manifest).items()}
    damaged = [path for path, file in paths.items() if not has_sha256(path, file["sha256"])]
    remove_files(*damaged)
    return damaged


def begin(root: str, paths: List[str]) -> str:
    """Make a new folder on the wheelhouse's file system, with room for these relative paths."""
    check_format(root)
    os.makedirs(root, exist_ok=True)
    incoming = tempfile.mkdtemp(dir=root, prefix=".incoming-")
    for path in paths:
        os.makedirs(os.path.dirname(os.path.join(incoming, path)), exist_ok=True)
    return incoming


def publish(root: str, incoming: str, manifest: Manifest) -> None:
    """Make the files in `incoming` visible together, if their hashes match. Either way `incoming` goes."""
    aside = incoming + "-old"
    try:
        _check_hashes(incoming, manifest)
        write_json(os.path.join(incoming, MANIFEST_FILE), manifest)
        # Admins who share a wheelhouse say so by the mode of its folder.
        mode = os.stat(root).st_mode & 0o7777
        _set_modes(incoming, mode)
        folder = folder_of(root, manifest["id"])
        with locked_wheelhouse(root):
            read_manifest(root, manifest["id"])  # refuses to replace one of a newer format
            write_json(os.path.join(root, _MARKER_FILE), {"format": WHEELHOUSE_FORMAT}, mode & 0o666)
            with contextlib.suppress(FileExistsError):
                os.mkdir(os.path.dirname(folder))
                os.chmod(os.path.dirname(folder), mode)
            with contextlib.suppress(FileNotFoundError):
                os.rename(folder, aside)
            os.rename(incoming, folder)
    finally:
        for leftover in (incoming, aside):
            shutil.rmtree(leftover, ignore_errors=True)


@contextlib.contextmanager
def locked_wheelhouse(root: str) -> Iterator[int]:
    """Hold the wheelhouse's lock, and yield the mode for new files, which follows that of its folder."""
    path = os.path.join(root, ".lock")
    with locked(path):
        mode = os.stat(root).st_mode & 0o666
        with contextlib.suppress(PermissionError):  # another admin made it, and has done this
            os.chmod(path, mode)
        yield mode


def _check_hashes(folder: str, manifest: Manifest) -> None:
    for path, file in files_of(manifest).items():
        if sha256_of(os.path.join(folder, path)) != file["sha256"]:
            raise FleetError(
                "wheel-damaged",
                f"{file['name']} arrived with another SHA-256 than its manifest states.",
                "Run the same command again. The wheelhouse is as it was.",
            )


def _set_modes(top: str, folder_mode: int) -> None:
    for folder, _, files in os.walk(top):
        os.chmod(folder, folder_mode)
        for name in files:
            os.chmod(os.path.join(folder, name), folder_mode & 0o666)


class PageData(TypedDict):
    """The front page is made from this. The controller writes its text."""

    manifests: List[Manifest]
    live: List[LiveHost]
    claimed: Dict[str, List[str]]  # by host, its ids where a claim leaves no doubt. For hosts that `live` lacks
    root: str
    stamp: Optional[str]  # of what the page was made from. Empty if it is damaged, None if there is no page
    foreign: bool  # someone has put a page of their own there


def read_page_data(root: str) -> PageData:
    live = read_live(root)
    described = {host["name"] for host in live}
    claimed: Dict[str, List[str]] = {}
    for path in matching(root, "claims/*.json"):
        for host, environments in (read_replaceable(path, _CLAIM_FORMAT) or {}).get("hosts", {}).items():
            if host not in described:
                claimed.setdefault(host, []).extend(ids[0] for ids in environments.values() if len(ids) == 1)
    page = _read_page(root)
    stamp = _STAMP.search(page or "")
    return {
        "manifests": read_manifests(root),
        "live": live,
        "claimed": claimed,
        "root": root,
        "stamp": None if page is None else stamp.group(1) if stamp else "",
        "foreign": not OPENING.startswith((page or "")[: len(OPENING)]),
    }


def read_live(root: str) -> List[LiveHost]:
    hosts: List[LiveHost] = (read_replaceable(os.path.join(root, LIVE_FILE), LIVE_FORMAT) or {}).get("hosts", [])
    return hosts


def record_live(root: str, hosts: List[LiveHost]) -> None:
    """Replace what is known of these hosts. A wheelhouse that has no wheels is left as it is."""
    earlier = read_live(root)
    if not matching(root, f"builds/*/{MANIFEST_FILE}") or _merged(earlier, hosts) == earlier:
        return
    with locked_wheelhouse(root) as mode:
        record = {"format": LIVE_FORMAT, "hosts": _merged(read_live(root), hosts)}
        write_json(os.path.join(root, LIVE_FILE), record, mode)


def _merged(earlier: List[LiveHost], hosts: List[LiveHost]) -> List[LiveHost]:
    """Put new records in place of the same hosts' earlier ones.

    A host forgets a wheel that failed there, so its fault stays here until that wheel is live.
    """
    fresh, others = {host["name"]: host for host in hosts}, []
    for old in earlier:
        new = fresh.get(old["name"])
        if new is None or (new["hostname"] != old["hostname"] and new["inventory"] != old["inventory"]):
            others.append(old)
            continue
        for name, environment in new["environments"].items():
            faults = old["environments"][name]["faults"] if name in old["environments"] else {}
            kept = {build: fault for build, fault in faults.items() if build != environment["build"]}
            environment["faults"] = {**kept, **environment["faults"]}
    return sorted([*others, *hosts], key=lambda host: (host["name"], host["hostname"]))


def write_page(root: str, page: str, stamp: str) -> None:
    """Store the front page. The stamp comes last, so that a page that was cut short has none."""
    write_text(os.path.join(root, PAGE_FILE), f"{OPENING}{page}\n<!-- {stamp} -->\n", os.stat(root).st_mode & 0o666)


def _read_page(root: str) -> Optional[str]:
    try:
        with open(os.path.join(root, PAGE_FILE), encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return None
