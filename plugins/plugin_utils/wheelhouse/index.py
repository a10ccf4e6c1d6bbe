"""Each build's folder is a static PEP 503 index of the wheel and its dependencies."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable
from html import escape
from urllib.parse import quote, urlsplit

from packaging.utils import canonicalize_name

from ...module_utils.errors import without_credentials
from ...module_utils.records.manifest import Manifest, files_of, is_optional


def index_pages(manifest: Manifest) -> dict[str, str]:
    """The pages by their paths beside the manifest."""
    projects: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path, file in files_of(manifest).items():
        if is_optional(path):
            continue
        link = f"../../{quote(path)}#sha256={file['sha256']}"
        projects[canonicalize_name(file["name"].split("-")[0])].append((link, file["name"]))
    pages = {f"simple/{quote(project, safe='')}/index.html": _page(links) for project, links in projects.items()}
    return {**pages, "simple/index.html": _page((f"{quote(project)}/", project) for project in sorted(projects))}


def pip_line(url: str, manifest: Manifest) -> str:
    """The command with which a user gets this build.

    It names the wheel by URL and hash, since pip would prefer PyPI's wheel of the same name if it were configured with
    an extra index; and it forces the install, since pip would keep an installed wheel of the same version.
    """
    build = f"{without_credentials(url).rstrip('/')}/builds/{manifest['id']}"
    wheel = f"{build}/{quote(manifest['wheel']['name'])}#sha256={manifest['wheel']['sha256']}"
    index = f"{build}/simple/"
    # The index has the wheel of a package that was named by URL, and that URL may want a login.
    extras = [re.sub(r"\s*@\s*\S+", "", text, count=1) for text in manifest.get("extra_packages", [])]
    wanted = [f"{manifest['package']} @ {wheel}", *extras]
    return shlex.join(["pip", "install", "--force-reinstall", "--index-url", index, *wanted, *_trust(build)])


def _trust(url: str) -> list[str]:
    """pip ignores an index on plain HTTP, unless it is on loopback or is named as trusted."""
    parts = urlsplit(url)
    is_loopback = re.fullmatch(r"localhost|127\.[\d.]+|::1", parts.hostname or "")
    return ["--trusted-host", parts.netloc] if parts.scheme == "http" and not is_loopback else []


def _page(links: Iterable[tuple[str, str]]) -> str:
    anchors = "".join(f'<a href="{escape(link)}">{escape(text)}</a><br>\n' for link, text in links)
    return f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>tffleet</title>\n{anchors}'
