"""Fetches and unpacks Debian's packages once for all the builds of a host."""

import contextlib
import os
import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, List, Mapping, Optional, Sequence

from ...diagnosis.known.machine import REMEDIES
from ...errors import FleetError
from ...fetch.archive import unpack_tree
from ...fetch.conda import create_prefix
from ...home import Home, locked_within
from ...probe.tools import conda_client
from ...process import as_typed, attempt
from ...storage import digest_of, locked, read_replaceable, staged, write_json
from .apt import KEYRING, Download, Suite, host_mirror, obtain, require_apt
from .pins import ARCHITECTURES, FLATBUFFERS, PINS, TENSORFLOW, XNNPACK_PINS, Pin

PREBUILT_FLATBUFFERS = "conda-flatbuffers"
REPOSITORIES_FOLDER = "repositories"
_RECORD = "packages.json"
_RECORD_FORMAT = 1
_SECONDS = 3600


class DebianStore:
    """The store has a folder for each source package, and `root` with the files of all binary packages."""

    def __init__(
        self, home: Home, pins: Sequence[Pin] = PINS, keyring: str = KEYRING, target: Optional[str] = None
    ) -> None:
        """With `target`, the libraries are for that architecture, and only the programs are for this host."""
        self.machine = target or platform.machine()
        key = [platform.machine(), pins, *filter(None, [target])]
        self.path = os.path.join(home.sources, "debian", digest_of(key))
        self.lock = self.path + ".lock"
        self._home = home
        self._pins = pins
        self._keyring = keyring

    def ensure(self, ref: str, mirror: Optional[str], snapshot: Optional[str] = None) -> str:
        """Fill the store if it is empty or damaged, and return the SHA-256 of TensorFlow's archive."""
        if ref and not f"{TENSORFLOW}.".startswith(ref.lstrip("vr") + "."):
            message = f"`tf_source: debian` has TensorFlow {TENSORFLOW}, not {ref!r}."
            raise FleetError("bad-setting", message, f"Set tf_version to {TENSORFLOW}, or change tf_source.")
        if self.machine not in ARCHITECTURES:
            message = f"`tf_source: debian` serves {' and '.join(ARCHITECTURES)}, not {self.machine}."
            raise FleetError("bad-setting", message, "Choose another tf_source.")
        self.fill(mirror, snapshot)
        return str(self._record()["packages"]["tensorflow"]["sha256"])

    def fill(self, mirror: Optional[str], snapshot: Optional[str]) -> None:
        """Download the packages, unless the store is whole."""
        with locked_within(self.lock):
            if not self.is_whole():
                require_apt(self._keyring)
                with staged(self.path) as new:
                    self._download(new, mirror or host_mirror(), snapshot)
                    # Other builds' checkouts name these, and their links fit the new files too.
                    with contextlib.suppress(FileNotFoundError):
                        os.rename(*(os.path.join(folder, REPOSITORIES_FOLDER) for folder in (self.path, new)))

    def is_whole(self) -> bool:
        record = self._record()
        # A record of an earlier version has no sizes.
        return record is not None and has_sizes(self.path, record.get("sizes", {}))

    def _record(self) -> Any:
        return read_replaceable(os.path.join(self.path, _RECORD), _RECORD_FORMAT)

    def copy_tensorflow(self, folder: str) -> None:
        # With hard links, an edit in one checkout would reach every later build.
        _write_with(["cp", "-RP", "--reflink=auto", os.path.join(self.path, "tensorflow"), folder])

    def _download(self, folder: str, mirror: str, snapshot: Optional[str]) -> None:
        suites = sorted({pin.suite for pin in self._pins})
        downloads = os.path.join(folder, "downloads")
        os.makedirs(downloads, 0o700)  # the mirror's URL may hold a credential
        os.makedirs(os.path.join(folder, "root"))
        with ThreadPoolExecutor(len(suites) + 1) as pool:
            prebuilt = pool.submit(self._add_prebuilt_flatbuffers, os.path.join(folder, PREBUILT_FLATBUFFERS))
            added = [pool.submit(self._add_suite, folder, name, mirror, snapshot) for name in suites]
        prebuilt.result()
        packages = {
            download.pin.name: {"version": download.version, "sha256": download.sha256}
            for future in added
            for download in future.result()
        }
        shutil.rmtree(downloads)
        record = {"format": _RECORD_FORMAT, "packages": packages, "sizes": sizes_in(folder)}
        write_json(os.path.join(folder, _RECORD), record)

    def _add_suite(self, folder: str, name: str, mirror: str, snapshot: Optional[str]) -> List[Download]:
        suite = Suite(name, mirror, os.path.join(folder, "downloads", name), ARCHITECTURES[self.machine], self._keyring)
        files = obtain(suite, [pin for pin in self._pins if pin.suite == name], ARCHITECTURES[self.machine], snapshot)
        for download, path in files.items():
            if download.pin.listed_in == "Sources":
                unpack_tree(path, os.path.join(folder, download.pin.name))
            else:
                # Two of these at once could race to make the same folder.
                with locked(os.path.join(folder, "downloads", "lock")):
                    _write_with(["dpkg-deb", "--extract", path, os.path.join(folder, "root")])
        return list(files)

    def _add_prebuilt_flatbuffers(self, prefix: str) -> None:
        """Try to take flatc from conda-forge, which saves compiling it.

        Debian's own binary of this version needs a newer libc than bookworm's.
        """
        client = conda_client(self._home.root)
        if client is None or not any(pin.name == "flatbuffers" for pin in self._pins):
            return
        copy = "--always-copy" if os.path.basename(client) == "micromamba" else "--copy"
        with contextlib.suppress(FleetError):
            create_prefix(client, prefix, ["--no-deps", copy, f"flatbuffers={FLATBUFFERS}"])
        works = FLATBUFFERS in attempt([os.path.join(prefix, "bin", "flatc"), "--version"], timeout=60).stdout
        if not (works and os.path.exists(os.path.join(prefix, "lib", "libflatbuffers.a"))):
            shutil.rmtree(prefix, ignore_errors=True)


def xnnpack_store(home: Home) -> DebianStore:
    """Return the store of XNNPACK's source, which serves every target."""
    return DebianStore(home, XNNPACK_PINS)


def _write_with(argv: Sequence[str]) -> None:
    finished = attempt(argv, env={**os.environ, "LC_ALL": "C"}, timeout=_SECONDS)
    if finished.status != 0:
        message = f"`{as_typed(argv)}` ended with status {finished.status}:\n{finished.tail}"
        if finished.filled_the_disk:
            raise FleetError("disk-full", message, REMEDIES["disk-full"])
        raise FleetError("unknown", message, "Mend the file or folder named here, and run the same command again.")


def sizes_in(root: str) -> Dict[str, int]:
    """Return the size of each file, by which one that is cut short or removed is found without reading any.

    Links are left out, since a bundle does not carry those that leave the tree.
    """
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(root) for name in names)
    return {path[len(root) + 1 :]: os.path.getsize(path) for path in paths if not os.path.islink(path)}


def has_sizes(root: str, sizes: Mapping[str, int]) -> bool:
    try:
        return all(os.path.getsize(os.path.join(root, name)) == size for name, size in sizes.items())
    except (FileNotFoundError, NotADirectoryError):
        return False
