"""Puts a bundle's parts where the builder's ordinary steps find them."""

import os
import shutil
from typing import List, Sequence

from ..errors import FleetError
from ..fetch.archive import unpack
from ..files import text_of
from ..home import Caches, Home
from ..probe.tools import find_bazels
from ..provision.tool_cache import ToolCache
from ..source.debian.store import DebianStore, xnnpack_store
from ..storage import has_sha256, locked, staged, write_text
from .layout import Delivery, Part

_CAME_FROM = "tffleet-bundle"  # in an unpacked repository, the SHA-256 of its archive


class Receiver:
    def __init__(self, home: Home, delivery: str) -> None:
        self._home, self._delivery = home, Delivery(home, delivery)

    def lacking(self, parts: Sequence[Part]) -> List[Part]:
        return [part for part in parts if not self._has(part)]

    def take(self, parts: Sequence[Part], sent: str) -> None:
        """Put each lacking part in its place. The folder `sent` holds them, named by their SHA-256."""
        with locked(self._delivery.lock):
            for part in self.lacking(parts):
                path = os.path.join(sent, part["sha256"])
                if not has_sha256(path, part["sha256"]):
                    raise FleetError(
                        "download-failed",
                        f"The bundle's {part['kind']} {part['name']} is missing, or has another SHA-256 than "
                        f"{part['sha256']}.",
                        "Copy the bundle again, or run `tffleet bundle` on it, which mends it.",
                    )
                self._put(part, path)

    def _has(self, part: Part) -> bool:
        if part["kind"] == "bazel":
            return any(bazel["version"] == part["name"] for bazel in find_bazels(self._home))
        if part["kind"] == "debian":
            return self._debian_store(part).is_whole()
        if part["kind"] == "git":
            return text_of(os.path.join(self._delivery.source, _CAME_FROM)) == part["sha256"]
        return has_sha256(self._place(part), part["sha256"])

    def _put(self, part: Part, path: str) -> None:
        if part["kind"] == "bazel":
            ToolCache(self._home).provide("bazel", _inside("", part["name"]), lambda folder: unpack(path, folder))
        elif part["kind"] == "debian":
            store = self._debian_store(part)
            with locked(store.lock):
                if not store.is_whole():
                    with staged(store.path) as new:
                        unpack(path, new)
        elif part["kind"] == "git":
            with staged(self._delivery.source) as new:
                unpack(path, new)
                write_text(os.path.join(new, _CAME_FROM), part["sha256"])
        else:
            place = self._place(part)
            os.makedirs(os.path.dirname(place), exist_ok=True)
            beside = f"{place}.{os.getpid()}.partial"
            shutil.copyfile(path, beside)
            os.replace(beside, place)

    def _place(self, part: Part) -> str:
        folders = {"wheel": self._delivery.wheels, "download": Caches(self._home).repositories}
        return self._delivery.source if part["kind"] == "archive" else _inside(folders[part["kind"]], part["name"])

    def _debian_store(self, part: Part) -> DebianStore:
        stores = {os.path.basename(one.path): one for one in (DebianStore(self._home), xnnpack_store(self._home))}
        if part["name"] not in stores:
            message = "The bundle holds other Debian packages than this version of tffleet builds with."
            raise FleetError("bad-setting", message, "Run `tffleet bundle -e tf_refresh=true` with this version.")
        return stores[part["name"]]


def _inside(folder: str, name: str) -> str:
    if os.path.isabs(name) or {"", ".", ".."} & set(name.split("/")):
        raise FleetError("unknown-format", f"The bundle names a file {name!r}.", "Gather the bundle anew.")
    return os.path.join(folder, name)
