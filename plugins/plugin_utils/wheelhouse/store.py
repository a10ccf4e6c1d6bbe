"""Keeps wheels in the controller's wheelhouse, gives each a pip index, and copies them between wheelhouses."""

import contextlib
import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from packaging.utils import canonicalize_name

from ...module_utils import wheelhouse
from ...module_utils.errors import FleetError, without_credentials
from ...module_utils.records.manifest import Manifest, files_of, is_optional
from ...module_utils.storage import digest_of, link_or_copy, read_replaceable, write_json, write_text
from ..recipe.target import Target
from ..settings.paths import shared_location

COMPARISON_FORMAT = 1


class Wheelhouse:
    def __init__(self, setting: str) -> None:
        """`setting` is tf_wheelhouse. One on a named host is read and written through a copy on the controller."""
        self.root = local_folder(setting)

    def folder(self, build_id: str) -> Path:
        return Path(wheelhouse.folder_of(str(self.root), build_id))

    def log(self, build_id: str) -> Path:
        return self.root / "logs" / f"{build_id}.log"

    def manifest(self, build_id: str) -> Manifest | None:
        """Return a whole wheel's manifest, or None. Only `manifests` refuses an unreadable wheelhouse."""
        try:
            manifest = wheelhouse.read_manifest(str(self.root), build_id)
        except (FleetError, OSError):
            return None
        return manifest if manifest and wheelhouse.is_whole(str(self.root), manifest) else None

    def manifests(self) -> list[Manifest]:
        return wheelhouse.read_manifests(str(self.root))

    def described(self) -> list[Manifest]:
        """Return every manifest, also of wheels whose files are damaged."""
        return wheelhouse.described(str(self.root))

    def discard_if_damaged(self, manifest: Manifest) -> None:
        """After a copy has failed its hash, remove the files that are damaged here, if any, and say so."""
        if damaged := wheelhouse.discard_damaged(str(self.root), manifest):
            message = f"On the controller, {damaged[0]} was damaged, and has been removed."
            raise FleetError("wheel-damaged", message, "Run `tffleet build`, which fetches or makes it again.")

    def mend_index(self, manifest: Manifest) -> bool:
        """Write the wheel's index again, and return whether a page was damaged."""
        folder = self.folder(manifest["id"])
        mode, pages = folder.stat().st_mode & 0o666, index_pages(manifest).items()
        return os.access(folder, os.W_OK) and sum(write_text(str(folder / p), page, mode) for p, page in pages) > 0

    @contextlib.contextmanager
    def receiving(self, manifest: Manifest) -> Iterator[Path]:
        """Yield a folder to fill with the manifest's files. They appear together, if their hashes match."""
        incoming = Path(wheelhouse.begin(str(self.root), list(files_of(manifest))))
        try:
            yield incoming
            for path, page in index_pages(manifest).items():
                write_text(str(incoming / path), page)
            wheelhouse.publish(str(self.root), str(incoming), manifest)
        except OSError as error:
            error.filename = error.filename or str(self.root)
            raise
        finally:
            shutil.rmtree(incoming, ignore_errors=True)

    def copy_from(self, other: "Wheelhouse", manifest: Manifest) -> None:
        copy = link_or_copy if other.root == self.root else shutil.copyfile
        try:
            with self.receiving(manifest) as incoming:
                for path in files_of(manifest):
                    copy(str(other.folder(manifest["id"]) / path), str(incoming / path))
        except FleetError:
            other.discard_if_damaged(manifest)
            raise


def local_folder(setting: str) -> Path:
    if shared_location(setting):
        return cache_folder() / "wheelhouses" / digest_of(setting)
    return Path(setting).expanduser().absolute()


def cache_folder() -> Path:
    """Return the folder for what the controller keeps between runs and can get again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tffleet")


def index_pages(manifest: Manifest) -> dict[str, str]:
    """Return a static PEP 503 index of the wheel and its dependencies, by the pages' paths beside the manifest."""
    projects: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for path, file in files_of(manifest).items():
        if is_optional(path):
            continue
        link = f"../../{quote(path)}#sha256={file['sha256']}"
        projects[canonicalize_name(file["name"].split("-")[0])].append((link, file["name"]))
    pages = {f"simple/{quote(project, safe='')}/index.html": _page(links) for project, links in projects.items()}
    return {**pages, "simple/index.html": _page((f"{quote(project)}/", project) for project in sorted(projects))}


def pip_line(url: str, manifest: Manifest) -> str:
    """Return the command with which a user installs this wheel.

    It names the wheel by URL and hash, since pip would prefer PyPI's wheel of the same name if it had an extra index.
    It forces the install, since pip would keep an installed wheel of the same version.
    """
    build = f"{without_credentials(url).rstrip('/')}/builds/{manifest['id']}"
    wheel = f"{build}/{quote(manifest['wheel']['name'])}#sha256={manifest['wheel']['sha256']}"
    index = f"{build}/simple/"
    # The index has the wheel of a package that was named by URL, and that URL may want a login.
    extras = [re.sub(r"\s*@\s*\S+", "", text, count=1) for text in manifest.get("extra_packages", [])]
    wanted = [f"{manifest['package']} @ {wheel}", *extras]
    return shlex.join(["pip", "install", "--force-reinstall", "--index-url", index, *wanted, *_trust(build)])


def _trust(url: str) -> list[str]:
    """Return the option without which pip ignores an index on plain HTTP that is not on loopback."""
    parts = urlsplit(url)
    is_loopback = re.fullmatch(r"localhost|127\.[\d.]+|::1", parts.hostname or "")
    return ["--trusted-host", parts.netloc] if parts.scheme == "http" and not is_loopback else []


def _page(links: Iterable[tuple[str, str]]) -> str:
    anchors = "".join(f'<a href="{escape(link)}">{escape(text)}</a><br>\n' for link, text in links)
    return f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>tffleet</title>\n{anchors}'


class Listing(NamedTuple):
    """This is what a wheelhouse on a named host holds."""

    root: str
    manifests: dict[str, Manifest]
    holds: dict[str, Any]


def ids_by_wheelhouse(targets: Iterable[Target]) -> dict[str, set[str]]:
    """Return the ids that each wheelhouse needs. Those on named hosts come first, as others copy from them."""
    needed: dict[str, set[str]] = {}
    for target in targets:
        for key in filter(None, (target.id, target.build, target.root)):
            needed.setdefault(target.settings.wheelhouse, set()).add(key)
    return dict(sorted(needed.items(), key=lambda item: not shared_location(item[0])))


def copy_between(build_id: str, into: Wheelhouse, others: Iterable[Wheelhouse], check_mode: bool) -> bool:
    """Give `into` the newest wheel of this id, and return whether it lacked that."""

    def finished(manifest: Manifest | None) -> tuple[bool, str]:
        return bool(manifest), manifest["built"]["finished"] if manifest and manifest["built"] else ""

    source = max([into, *others], key=lambda wheelhouse: finished(wheelhouse.manifest(build_id)))
    manifest = source.manifest(build_id)
    if source is into or manifest is None:
        return False
    if not check_mode:
        into.copy_from(source, manifest)
    return True


def write_comparison(wheelhouse: Wheelhouse, comparison: dict[str, Any]) -> None:
    """Keep a wheel's last comparison with the stock wheel."""
    path = str(wheelhouse.root / "comparisons" / f"{comparison['id']}.json")
    read_replaceable(path, COMPARISON_FORMAT)  # refuses to replace one of a newer format
    write_json(path, {**comparison, "format": COMPARISON_FORMAT})


def read_comparisons(wheelhouse: Wheelhouse) -> list[dict[str, Any]]:
    paths = sorted(wheelhouse.root.glob("comparisons/*.json"))
    return list(filter(None, (read_replaceable(str(path), COMPARISON_FORMAT) for path in paths)))
