"""The wheels that a host has received, kept by SHA-256 so that the next build sends only what is new."""

import contextlib
import hashlib
import http.client
import os
import shutil
import stat
import urllib.parse
import zipfile
from typing import IO, Dict, Iterator, List, NamedTuple, Optional

from ..errors import FleetError, without_credentials
from ..fetch.download import open_stream
from ..home import Home
from ..records.manifest import WheelFile, is_optional
from ..storage import has_sha256
from .owners import as_admin

BUNDLE_FILE = "bundle.zip"  # small wheels travel together, each named by its SHA-256 as the large ones are


class Supply(NamedTuple):
    """Where wheels that the host lacks can be had."""

    delivery: Optional[str]  # a folder that the controller has filled
    url: Optional[str]  # of the build's folder in the wheelhouse


class Wheels:
    def __init__(self, store: Home) -> None:
        self.root = os.path.join(store.root, "wheels")

    def path(self, file: WheelFile) -> str:
        return os.path.join(self.root, file["sha256"], os.path.basename(file["name"]))

    def obtain(self, files: Dict[str, WheelFile], supply: Supply) -> List[str]:
        """Take what is lacking from the delivery or the URL, and return the paths of what is in neither."""
        lacking, (delivery, url) = [], supply
        for path, file in files.items():
            if has_sha256(self.path(file), file["sha256"]) or (delivery and self._take_over(delivery, file)):
                continue
            try:
                opening = _download(f"{url}/{urllib.parse.quote(path)}") if url else _delivered(delivery, file)
                with contextlib.ExitStack() as stack:
                    with as_admin():
                        source = stack.enter_context(opening)
                    if source:
                        self._keep(source, file)
                    else:
                        lacking.append(path)
            except FleetError:
                if not is_optional(path):
                    raise
        return [] if delivery and all(map(is_optional, lacking)) else lacking

    def keep_only(self, files: List[WheelFile]) -> None:
        kept = {file["sha256"] for file in files}
        for name in os.listdir(self.root) if os.path.isdir(self.root) else []:
            if name not in kept:
                shutil.rmtree(os.path.join(self.root, name), ignore_errors=True)

    def _take_over(self, delivery: str, file: WheelFile) -> bool:
        """Spares the copy of a file that was delivered to this user on this file system."""
        delivered = os.path.join(delivery, file["sha256"])
        with contextlib.suppress(OSError):
            status = os.lstat(delivered)
            if stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid() and has_sha256(delivered, file["sha256"]):
                os.makedirs(os.path.dirname(self.path(file)), exist_ok=True)
                os.chmod(delivered, 0o644)
                os.replace(delivered, self.path(file))
                return True
        return False

    def _keep(self, source: IO[bytes], file: WheelFile) -> None:
        os.makedirs(os.path.dirname(self.path(file)), exist_ok=True)
        beside = self.path(file) + ".part"
        try:
            digest = hashlib.sha256()
            with open(beside, "wb") as copy:
                for block in iter(lambda: source.read(1 << 20), b""):
                    digest.update(block)
                    copy.write(block)
            if digest.hexdigest() != file["sha256"]:
                raise _damaged(f"{file['name']} reached this host with another SHA-256 than its manifest states.")
            os.replace(beside, self.path(file))
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(beside)


@contextlib.contextmanager
def _delivered(delivery: Optional[str], file: WheelFile) -> Iterator[Optional[IO[bytes]]]:
    alone, bundle = (os.path.join(delivery or "", name) for name in (file["sha256"], BUNDLE_FILE))
    if delivery and os.path.exists(alone):
        with open(alone, "rb") as source:
            yield source
    elif delivery and os.path.exists(bundle):
        try:
            with zipfile.ZipFile(bundle) as archive:
                yield archive.open(file["sha256"]) if file["sha256"] in archive.namelist() else None
        except (zipfile.BadZipFile, EOFError) as error:
            raise _damaged(f"{file['name']} reached this host damaged ({error}).") from error
    else:
        yield None


@contextlib.contextmanager
def _download(url: str) -> Iterator[Optional[IO[bytes]]]:
    try:
        with open_stream(url, 60) as response:
            yield response
    except (OSError, http.client.HTTPException) as error:
        if isinstance(error, OSError) and error.errno and not isinstance(error, (ConnectionError, TimeoutError)):
            raise  # the disk's fault
        raise FleetError(
            "download-failed",
            f"{without_credentials(url)}: {error}.",
            "Serve the wheelhouse at tf_wheelhouse_url, or unset that to send the files from the controller.",
        ) from error


def _damaged(message: str) -> FleetError:
    return FleetError(
        "wheel-damaged",
        message,
        "Run the same command again. If tf_wheelhouse_url is set, it must serve the files of tf_wheelhouse.",
    )
