"""Downloads pinned Debian packages with an apt configuration of its own. It needs no root, and installs nothing."""

import contextlib
import os
import re
import shutil
from typing import Dict, Iterable, Iterator, List, Mapping, NamedTuple, Optional, Sequence
from urllib.parse import quote, urlsplit

from ...errors import FleetError, without_credentials
from ...files import matching
from ...logins import has_login, login_of
from ...process import attempt
from ...storage import remove_files, sha256_of, write_text
from ...trust import BEHIND_A_PROXY
from .files import FILES
from .pins import Pin, upstream_of

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_HELPER = "/usr/lib/apt/apt-helper"
_TIMEOUT = 3600
_REMEDY = f"Run again, or set tf_debian_mirror to a full mirror. {BEHIND_A_PROXY}"
# The host's proxies and credentials for apt stay in force. Its hooks and its leniency do not.
_CONFIGURATION = """\
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear APT::Default-Release;
APT::Update::Error-Mode "any";
Acquire::AllowInsecureRepositories "false";
Acquire::AllowWeakRepositories "false";
Acquire::GzipIndexes "true";
Acquire::Retries "3";
Dir::Etc::SourceParts "/dev/null";
Dir::State::status "/dev/null";
pkgCacheFile::Generate "false";
"""


class Download(NamedTuple):
    pin: Pin
    version: str
    path: str  # under the mirror
    sha256: str
    sha1: str = ""  # known only for a pinned file


def require_apt(keyring: str) -> None:
    if not (shutil.which("apt-get") and os.path.exists(_HELPER) and os.path.exists(keyring)):
        raise FleetError(
            "missing-tool",
            f"`tf_source: debian` needs apt and {keyring}.",
            "Install debian-archive-keyring, set tf_builder to a Debian host, or choose another tf_source.",
        )


def host_mirror() -> str:
    listed = attempt(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)"],
        timeout=_TIMEOUT,
    )
    mirrors = mirrors_in(listed.stdout)
    if not mirrors:
        raise FleetError("bad-setting", "This host's apt has no Debian mirror.", "Set tf_debian_mirror to one.")
    return mirrors[0]


def mirrors_in(targets: str) -> List[str]:
    """Return Debian's mirrors among apt's sources, the likeliest first.

    Vendors use the names of Debian's suites too, but have no `-updates` beside them.
    """
    suites = r"(buster|bullseye|bookworm|trixie|forky|duke|sid|(old)*stable|testing|unstable)"
    found = re.findall(rf"^(\S+) {suites}(-updates)? main$", targets, re.MULTILINE)
    return [row[0] for row in sorted(found, key=lambda row: (not row[-1], not row[0].endswith("/debian/")))]


class Suite:
    """Downloads from one suite of a mirror. Each has its own state, so that several can download at once."""

    def __init__(self, name: str, mirror: str, folder: str, architecture: str, keyring: str) -> None:
        if not re.fullmatch(r"[a-z+]+:[^\s#\[\]]+", mirror):
            message = f"tf_debian_mirror is not a URL: {without_credentials(mirror)!r}."
            raise FleetError("bad-setting", message, "Give the URL that holds the folders dists and pool.")
        self._name = name
        self._mirror = mirror.rstrip("/") + "/"
        self._logins = f"{folder}/auth.conf"
        self._folder = folder
        self._trust = f"arch={architecture} signed-by={keyring}"
        self._options = [
            *("-qq", "-c", f"{folder}/apt.conf"),
            *("-o", f"Dir::Etc::SourceList={folder}/sources.list"),
            *("-o", f"Dir::State::Lists={folder}/lists"),
            *("-o", f"Dir::Cache={folder}"),
        ]
        write_text(f"{folder}/apt.conf", _CONFIGURATION)

    def find(self, pins: Sequence[Pin]) -> List[Download]:
        """Look the pins up in the suite's index, whose signature apt checks."""
        indexes = sorted({pin.listed_in for pin in pins})
        self._update(indexes)
        texts = {index: self._read(index) for index in indexes}
        downloads, missing = [], []
        for pin in pins:
            offered = list(downloads_in(texts[pin.listed_in], pin))
            fitting = [download for download in offered if upstream_of(download.version) == pin.upstream]
            downloads += fitting[-1:]
            if not fitting:
                versions = " and ".join(download.version for download in offered) or "none"
                missing.append(f"{pin.name} {pin.upstream} (it has {versions})")
        if missing:
            raise FleetError(
                "download-failed",
                f"Debian {self._name} has moved on from {', '.join(missing)}.",
                "Let the builder reach tf_debian_snapshot, or set tf_debian_mirror to a mirror that has it.",
            )
        return downloads

    def fetch(self, downloads: Sequence[Download]) -> Dict[Download, str]:
        """Download the files from the mirror and return their paths. apt checks each against the index."""
        self._download({download: self.url_of(download) for download in downloads})
        return {download: self._path_of(download) for download in downloads}

    def fetch_from(self, urls: Mapping[Download, str]) -> Dict[Download, str]:
        """Try these URLs, and return the paths of the files that came with the right checksum."""
        with contextlib.suppress(FleetError):
            self._download(urls)
        paths = {download: self._path_of(download) for download in urls}
        return {item: path for item, path in paths.items() if os.path.exists(path) and sha256_of(path) == item.sha256}

    def url_of(self, download: Download) -> str:
        return self._mirror + download.path

    def _path_of(self, download: Download) -> str:
        return os.path.join(self._folder, os.path.basename(download.path))

    def _download(self, urls: Mapping[Download, str]) -> None:
        remove_files(*map(self._path_of, urls))  # apt would take a wrong file for the start of the right one
        wanted = [
            (without_credentials(url), self._path_of(item), f"SHA256:{item.sha256}") for item, url in urls.items()
        ]
        if wanted:
            logins = self._hand_over_logins(urls.values())
            self._apt(_HELPER, *logins, "download-file", *(word for words in wanted for word in words))

    def _hand_over_logins(self, urls: Iterable[str]) -> List[str]:
        """Write the URLs' logins to a private file, and return the options that name it to apt."""
        lines = set()
        for url in filter(has_login, urls):
            server, (user, password) = urlsplit(without_credentials(url)), map(quote, login_of(url))
            lines.add(f'machine {server.scheme}://{server.netloc} login "{user}" password "{password}"\n')
        if not lines:
            return []
        # Every user can read a command line.
        write_text(self._logins, "".join(lines), 0o600)
        return ["-o", f"Dir::Etc::netrc={self._logins}"]

    def _update(self, indexes: Sequence[str]) -> None:
        kinds = {"Packages": "deb", "Sources": "deb-src"}
        lines = [
            f"{kinds[index]} [{self._trust} target={index}] {self._mirror} {self._name} main\n" for index in indexes
        ]
        os.makedirs(f"{self._folder}/lists/partial")
        write_text(f"{self._folder}/sources.list", "".join(lines), 0o600)
        self._apt("apt-get", "update")

    def _read(self, index: str) -> str:
        paths = matching(self._folder, f"lists/*_{index}", f"lists/*_{index}.*")
        if not paths:
            raise FleetError("download-failed", f"The mirror gave no {index} for Debian {self._name}.", _REMEDY)
        return self._apt(_HELPER, "cat-file", *paths)

    def _apt(self, program: str, *arguments: str) -> str:
        finished = attempt([program, *self._options, *arguments], env={**os.environ, "LC_ALL": "C"}, timeout=_TIMEOUT)
        if finished.status != 0:
            message = f"apt could not get Debian {self._name} from {without_credentials(self._mirror)}:"
            raise FleetError("download-failed", f"{message}\n{finished._replace(stdout='').tail}", _REMEDY)
        return finished.stdout


def downloads_in(index: str, pin: Pin) -> Iterator[Download]:
    """Yield each version of a package that the text of an index lists."""
    for start in re.finditer(f"Package: {re.escape(pin.name)}\n", index):
        if start.start() and index[start.start() - 1] != "\n":
            continue
        end = index.find("\n\n", start.start())
        stanza = index[start.start() : end if end >= 0 else None]
        fields = dict(re.findall(r"^([\w-]+): *(.*)$", stanza, re.MULTILINE))
        if pin.listed_in == "Packages":
            yield Download(pin, fields["Version"], fields["Filename"], fields["SHA256"])
        for sha256, name in re.findall(r"^ ([0-9a-f]{64}) [0-9]+ (\S+\.orig\.tar\.\w+)$", stanza, re.MULTILINE):
            yield Download(pin, fields["Version"], f"{fields['Directory']}/{name}", sha256)


def obtain(suite: Suite, pins: Sequence[Pin], architecture: str, snapshot: Optional[str]) -> Dict[Download, str]:
    """Download each pin's exact file from the mirror or Debian's snapshot archive, or else its successor."""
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
