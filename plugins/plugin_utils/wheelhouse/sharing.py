"""Hosts that share a build may name different wheelhouses. Each must end up with it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ...module_utils.records.manifest import Manifest
from ..recipe.target import Target
from ..settings.paths import shared_location
from .store import Wheelhouse


class Listing(NamedTuple):
    """A wheelhouse on a named host."""

    root: str
    manifests: dict[str, Manifest]
    holds: dict[str, Any]


def ids_by_wheelhouse(targets: Iterable[Target]) -> dict[str, set[str]]:
    """Those on named hosts come first, since the others may need what is copied from them."""
    needed: dict[str, set[str]] = {}
    for target in targets:
        for key in filter(None, (target.id, target.build, target.root)):
            needed.setdefault(target.settings.wheelhouse, set()).add(key)
    return dict(sorted(needed.items(), key=lambda item: not shared_location(item[0])))


def copy_between(build_id: str, into: Wheelhouse, others: Iterable[Wheelhouse], check_mode: bool) -> bool:
    """Give `into` the newest result of this id. Returns whether it lacked that."""

    def finished(manifest: Manifest | None) -> tuple[bool, str]:
        return bool(manifest), manifest["built"]["finished"] if manifest and manifest["built"] else ""

    source = max([into, *others], key=lambda wheelhouse: finished(wheelhouse.manifest(build_id)))
    manifest = source.manifest(build_id)
    if source is into or manifest is None:
        return False
    if not check_mode:
        into.copy_from(source, manifest)
    return True
