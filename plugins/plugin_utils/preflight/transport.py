"""Refuses what anyone on the network could replace on its way, and credentials that they could read."""

import ipaddress
import re
from collections.abc import Iterator
from urllib.parse import urlsplit

from ...module_utils.fetch.download import checksum_in
from ..problems import Problem
from ..settings.model import Settings

CAUSE = "plain-http"
_UNPROTECTED = re.compile(r"(?<![\w.-])(?:http|ftp|git|grpc)://\S+", re.IGNORECASE)
_WHOLE_COMMIT = re.compile(r"[0-9a-fA-F]{40}|[0-9a-fA-F]{64}")
_REMOTE_FLAG = re.compile(r"--remote_(?:\w+_)?(?:cache|executor)[= ](\S+)")
_ACCEPT = f"On a network that you trust, add {CAUSE} to tf_skip_checks."


def source_transport_problems(settings: Settings) -> Iterator[Problem]:
    """Check the settings of the host that wants a build."""
    pinned = _WHOLE_COMMIT.fullmatch(settings.version or "") and not is_archive(settings.source)
    if not (settings.source_sha256 or pinned):
        cure = "set tf_source_sha256" if is_archive(settings.source) else "give a whole commit hash in tf_version"
        yield from _unchecked("tf_source", settings.source, f"Use https:// or SSH, or {cure}.")
    if not _WHOLE_COMMIT.fullmatch(settings.io_version or ""):
        yield from _unchecked("tf_io_source", settings.io_source, "Use https://, or a whole hash in tf_io_version.")
    for url in _REMOTE_FLAG.findall(" ".join((*settings.bazel_flags, *settings.io_bazel_flags))):
        yield from _cache_problems("tf_bazel_flags", url, None)


def builder_transport_problems(settings: Settings) -> Iterator[Problem]:
    """Check the builder's own settings."""
    yield from tool_transport_problems(settings)
    yield from _cache_problems("tf_remote_cache", settings.remote_cache or "", settings.remote_cache_credential)
    yield from _cache_problems("tf_remote_executor", settings.remote_executor or "", None)


def tool_transport_problems(settings: Settings) -> Iterator[Problem]:
    """A mirror's checksums come the same way as its Bazel, so they prove nothing."""
    yield from _unchecked("tf_bazel_mirror", settings.bazel_mirror or "", "Use https://, or a folder on the host.")
    yield from cuda_transport_problems(settings)


def cuda_transport_problems(settings: Settings) -> Iterator[Problem]:
    for url in settings.cuda_files if settings.cuda else ():
        yield from _unchecked("tf_cuda_files", url, "Use https://, or end the URL with #sha256=CHECKSUM.")


def package_transport_problems(settings: Settings) -> Iterator[Problem]:
    """pip takes a URL that names one file as the admin's word, and so does tffleet."""
    named = {"tf_wheel": [settings.wheel or ""], "tf_extra_packages": settings.extras}
    for setting, texts in named.items():
        for url in (url for text in texts for url in _UNPROTECTED.findall(text) if _is_exposed(url)):
            if not checksum_in(url) and CAUSE not in settings.skip_checks:
                message = f"{setting} names {url}, which anyone on the way could replace."
                yield Problem("warning", CAUSE, message, "Use https://, or end the URL with #sha256=CHECKSUM.")


def is_archive(source: str) -> bool:
    return bool(re.search(r"\.(zip|tar|tgz|txz|tbz2|tar\.\w+)([?#].*)?$", source, re.IGNORECASE))


def _unchecked(setting: str, url: str, cure: str) -> Iterator[Problem]:
    if _is_exposed(url) and not checksum_in(url):
        message = f"{setting} is {url}, without encryption or a checksum, so anyone on the way could put code in it."
        yield Problem("error", CAUSE, message, f"{cure} {_ACCEPT}")


def _cache_problems(setting: str, url: str, credential: str | None) -> Iterator[Problem]:
    if _is_exposed(url):
        harm = "read its credential, and " if credential or "@" in url else ""
        message = f"{setting} has {url}, without encryption, so anyone on the way could {harm}put code in the wheel."
        cure = "Give the server a certificate (cache_server_certificate), and use https:// or grpcs://."
        yield Problem("error", CAUSE, message, f"{cure} {_ACCEPT}")


def _is_exposed(url: str) -> bool:
    """Return whether it is fetched without encryption from another machine."""
    if not _UNPROTECTED.match(url):
        return False
    try:
        host = urlsplit(url).hostname or ""
        return host != "localhost" and not ipaddress.ip_address(host).is_loopback
    except ValueError:  # it is a name
        return True
