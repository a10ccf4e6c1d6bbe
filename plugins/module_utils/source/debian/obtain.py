"""Gets the files of pins: the exact ones from the mirror or Debian's snapshot archive, else their successors."""

from typing import Dict, Iterator, Optional, Sequence

from .apt import Download, Suite
from .files import FILES
from .pins import Pin, upstream_of


def obtain(suite: Suite, pins: Sequence[Pin], architecture: str, snapshot: Optional[str]) -> Dict[Download, str]:
    """Each file with its path."""
    exact = list(_exact_files(pins, architecture))
    files = suite.fetch_from({download: suite.url_of(download) for download in exact})
    if snapshot:
        gone = (download for download in exact if download not in files)
        files.update(suite.fetch_from({download: f"{snapshot.rstrip('/')}/file/{download.sha1}" for download in gone}))
    # A site may reach only its own mirror. Debian's later revision of the same version fits, by the signed index.
    rest = [pin for pin in pins if pin not in {download.pin for download in files}]
    return {**files, **suite.fetch(suite.find(rest))} if rest else files


def _exact_files(pins: Sequence[Pin], architecture: str) -> Iterator[Download]:
    for pin in pins:
        for name, made_for, version, path, sha256, sha1 in FILES:
            if name == pin.name and made_for in ("all", architecture) and upstream_of(version) == pin.upstream:
                yield Download(pin, version, path, sha256, sha1)
