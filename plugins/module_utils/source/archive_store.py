"""Brings a source archive to this host, once for all its builds."""

import os
import shutil
from typing import Optional, Tuple

from ..errors import FleetError, without_credentials
from ..fetch.download import download_url, on_this_host, path_of
from ..home import Home, locked_within
from ..records.source import Offer, Source
from ..storage import digest_of, read_replaceable, sha256_of, write_json

_RECORD_FORMAT = 1


def obtain_archive(home: Home, source: Source, offer: Offer) -> Tuple[str, str]:
    """The archive's path on this host, and its SHA-256."""
    path = path_of(source["location"])
    local = source.get("bundled") or (path and on_this_host(path))
    if local:
        return local, _checked(source, sha256_of(local))
    wanted = (source["sha256"] or "").lower() if path is None else offer["sha256"]
    stored = os.path.join(home.sources, "archives", wanted or digest_of(without_credentials(source["location"])))
    with locked_within(stored + ".lock"):
        if os.path.exists(stored) and (wanted or not source["refresh"]):
            sha256 = sha256_of(stored)
            if sha256 == (wanted or _recorded(stored) or sha256):
                return stored, _checked(source, sha256)
        partial = stored + ".partial"
        try:
            if path is None:
                download_url(source["location"], partial, checked=bool(wanted))
            elif offer["sent"]:
                shutil.move(offer["sent"], partial)
            else:
                raise NotOnThisHost
            sha256 = _checked(source, sha256_of(partial))
            os.rename(partial, stored)
            if not wanted:  # any other is named by its checksum
                write_json(stored + ".json", {"format": _RECORD_FORMAT, "sha256": sha256})
        finally:
            if os.path.exists(partial):
                os.unlink(partial)
    return stored, sha256


def _recorded(stored: str) -> Optional[str]:
    record = read_replaceable(stored + ".json", _RECORD_FORMAT)
    return str(record["sha256"]) if record else None


def _checked(source: Source, sha256: str) -> str:
    if source["sha256"] and sha256 != source["sha256"].lower():
        raise FleetError(
            "download-failed",
            f"{without_credentials(source['location'])} has the SHA-256 {sha256}, not {source['sha256']}.",
            "Check tf_source. If you trust this archive, set tf_source_sha256 to its checksum.",
        )
    return sha256


def is_unverified(source: Source) -> bool:
    """Whether a stored copy may be damaged without `obtain_archive` knowing."""
    return path_of(source["location"]) is None and not (source["sha256"] or source["refresh"] or source.get("bundled"))


class NotOnThisHost(Exception):
    """The source is a path that the builder lacks. The controller may have it."""
