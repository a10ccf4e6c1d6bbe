"""Fetches a file from a URL, or from a path on this host."""

import http.client
import os
import re
import shutil
import socket
import ssl
import urllib.error
from typing import Any, Optional
from urllib.parse import unquote, urlsplit

from ..errors import FleetError, without_credentials
from ..storage import sha256_of
from ..trust import BEHIND_A_PROXY

# A scheme, or git's short form for SSH: a colon before any slash.
_REMOTE = re.compile(r"[^/]+:")


_TIMEOUT = 120
# This leaves out most of OSError, since a full disk has its own cause.
_NETWORK_ERRORS = (urllib.error.URLError, http.client.HTTPException, ConnectionError, socket.timeout, ssl.SSLError)


def path_of(location: str) -> Optional[str]:
    """Return the path that a location names, or None for a URL. `~` is left for the machine that looks there."""
    if location.startswith("file://"):
        return unquote(urlsplit(location).path)
    return None if _REMOTE.match(location) else location


def on_this_host(path: str) -> Optional[str]:
    """Return the path if it exists here. A relative path is the controller's, and is never looked for."""
    path = os.path.expanduser(path)
    return path if os.path.isabs(path) and os.path.exists(path) else None


def checksum_in(url: str) -> Optional[str]:
    """Return the SHA-256 at the end of a URL, where it is written as pip reads it."""
    found = re.search(r"#sha256=([0-9a-fA-F]{64})$", url)
    return found.group(1).lower() if found else None


def download_url(url: str, path: str, checked: bool = False) -> None:
    """Download a URL. With `checked`, the caller compares the file with a checksum that came another way."""
    name, checksum = without_credentials(url), checksum_in(url)
    try:
        with open_stream(url, _TIMEOUT) as response, open(path, "wb") as file:
            if url.startswith("https:") and not (response.geturl().startswith("https:") or checked or checksum):
                raise ValueError("the server redirects to an address without encryption")
            shutil.copyfileobj(response, file, 1 << 20)
            if file.tell() < int(response.headers.get("Content-Length") or 0):
                raise http.client.HTTPException("the connection ended early")
    except (ValueError, *_NETWORK_ERRORS) as error:
        raise FleetError(
            "download-failed",
            f"{name} could not be downloaded: {without_credentials(str(error))}.",
            f"Check tf_source. {BEHIND_A_PROXY}",
        ) from error
    if checksum and sha256_of(path) != checksum:
        message = f"{name} has the SHA-256 {sha256_of(path)}."
        raise FleetError("download-failed", message, "If you trust this file, put its checksum in the URL.")


def open_stream(url: str, seconds: int) -> Any:
    # The detached runner imports this file and has no Ansible, so the import cannot stand at the top.
    from ansible.module_utils.urls import open_url

    parts = urlsplit(url)
    return open_url(
        without_credentials(url),
        url_username=unquote(parts.username or "") or None,
        url_password=unquote(parts.password or ""),
        force_basic_auth=True,
        unredirected_headers=["Authorization"],  # a redirect may lead to another server
        decompress=False,
        timeout=seconds,
    )


def local_file(location: str, setting: str) -> str:
    path = on_this_host(path_of(location) or "")
    if not (path and os.path.isfile(path)):
        raise FleetError("download-failed", f"{location} is not a file on this host.", f"Check {setting}.")
    return path


def download(location: str, path: str, setting: str) -> None:
    """Copy or download a file. An error's remedy names `setting`."""
    if path_of(location) is not None:
        shutil.copyfile(local_file(location, setting), path)
        return
    try:
        download_url(location, path)
    except FleetError as error:
        raise FleetError(error.cause, error.message, f"Check {setting}. {BEHIND_A_PROXY}") from error


class NotOnThisHost(Exception):
    """The source is a path that the builder lacks. The controller may have it."""
