"""Reads what a wheelhouse's front page is made from, and stores the page. The controller writes its text."""

import contextlib
import os
import re
from typing import Dict, List, Optional

from .files import matching
from .records.base import TypedDict
from .records.live import LIVE_FILE, LIVE_FORMAT, LiveHost
from .records.manifest import MANIFEST_FILE, Manifest
from .storage import locked, read_replaceable, write_json, write_text
from .wheelhouse import read_manifests

PAGE_FILE = "index.html"
OPENING = "<!DOCTYPE html>\n<!-- tffleet writes this page, and replaces it when the wheelhouse changes. -->\n"
_STAMP = re.compile(r"<!-- ([0-9a-f]+) -->\n\Z")
_CLAIM_FORMAT = 1


class Stock(TypedDict):
    manifests: List[Manifest]
    live: List[LiveHost]
    claimed: Dict[str, List[str]]  # by host, its ids where a claim leaves no doubt. For hosts that `live` lacks
    root: str
    stamp: Optional[str]  # of what the page was made from. Empty if it is damaged, None if there is no page
    foreign: bool  # someone has put a page of their own there


def read_stock(root: str) -> Stock:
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
    lock, mode = os.path.join(root, ".lock"), os.stat(root).st_mode & 0o666
    with locked(lock):
        with contextlib.suppress(PermissionError):  # another admin made it
            os.chmod(lock, mode)
        record = {"format": LIVE_FORMAT, "hosts": _merged(read_live(root), hosts)}
        write_json(os.path.join(root, LIVE_FILE), record, mode)


def _merged(earlier: List[LiveHost], hosts: List[LiveHost]) -> List[LiveHost]:
    """A host forgets a wheel that failed there, so its fault stays here until that wheel is live."""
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
    """The stamp comes last, so that a page that was cut short has none."""
    write_text(os.path.join(root, PAGE_FILE), f"{OPENING}{page}\n<!-- {stamp} -->\n", os.stat(root).st_mode & 0o666)


def _read_page(root: str) -> Optional[str]:
    try:
        with open(os.path.join(root, PAGE_FILE), encoding="utf-8", errors="replace") as file:
            return file.read()
    except FileNotFoundError:
        return None
