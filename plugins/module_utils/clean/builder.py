"""Frees what builds leave on a host: their folders, and the tools, sources and caches that they share."""

import os
import re
import time
from typing import Any, Iterator, List, Optional, Sequence

from ..build.status import runner_status
from ..bundle.layout import bundling_folder, deliveries_folder
from ..errors import FleetError
from ..files import FINISHED, matching, names_in, text_of
from ..home import BuildFolder, Caches, Home, is_active
from ..records.job import JOB_FORMAT
from ..records.status import UNFINISHED
from ..source.checkout import STAMP, STAMP_FORMAT
from ..source.debian.store import DebianStore, xnnpack_store
from ..storage import read_versioned
from .cleanup import DAY, HOUR, ID_PATTERN, REMOVING, Cleanup, changed_at, own_in, visible_in

BEING_PREPARED = "being prepared"
_HALF_MADE = re.compile(r"\.(new|old|partial|unpacking)$")


def own_builds(home: Home) -> List[str]:
    return own_in(home.builds, "job.json", "status.json", "checkout/.tffleet-source.json")


def own_tools(home: Home) -> List[str]:
    """Return the tools that tffleet made or began to make. It takes a tool's lock before it makes the folder."""
    return [
        tool
        for kind in visible_in(home.tools)
        for tool in visible_in(kind)
        if matching(tool, FINISHED) or os.path.exists(os.path.join(kind, f".{os.path.basename(tool)}.lock"))
    ]


def source_folders(home: Home) -> List[str]:
    return matching(home.sources, "git", "archives", "debian")


def build_files(home: Home) -> List[str]:
    """Return all that builds have left in tf_home, except for the tools."""
    carried = (deliveries_folder(home), bundling_folder(home))
    return [
        *own_builds(home),
        *source_folders(home),
        *matching(home.caches, "disk", "repositories", "home", "home-[0-9]*"),
        *(path for folder in carried for path in matching(folder, "*") if ID_PATTERN.fullmatch(os.path.basename(path))),
        *(
            path
            for folder in (home.builds, home.sources, home.caches, *carried)
            for path in matching(folder, REMOVING + "*")
        ),
    ]


def why_busy(folder: BuildFolder) -> Optional[str]:
    try:
        status = runner_status(folder)
    except (FleetError, PermissionError):
        return "one that this user or this version of tffleet cannot read"
    if status and status["state"] in UNFINISHED:
        return status["state"]
    if is_active(folder):
        return "running"
    return BEING_PREPARED if _is_being_prepared(folder) else None


def _is_being_prepared(folder: BuildFolder) -> bool:
    """Between the steps that lead to the queue no lock is held, and the status is that of an earlier try, if any."""
    refused = 0 if os.path.exists(folder.configured) else changed_at(folder.configure_log)
    last_step = max(changed_at(os.path.join(folder.checkout, STAMP)), changed_at(folder.configured))
    return last_step > max(changed_at(folder.status), refused, time.time() - HOUR)


def clean_build(folder: BuildFolder, is_needed: bool, cleanup: Cleanup) -> bool:
    """Return whether its checkout stays. The caller holds its lock, and has found it not busy."""
    cleanup.remove_leftovers(folder.root)
    if not cleanup.is_old(folder.root):
        return os.path.isdir(folder.checkout)
    kept = [folder.lock, folder.runner_lock]
    if is_needed:
        # The next controller that asks gets the wheel, with no compile.
        kept += [folder.result, folder.status, folder.job, folder.log, folder.packaged]
    kinds = {folder.checkout: "checkouts", folder.output_base: "Bazel output", folder.result: "wheels"}
    for path in (os.path.join(folder.root, name) for name in names_in(folder.root)):
        if path not in kept and not os.path.basename(path).startswith(REMOVING):
            cleanup.remove(kinds.get(path, "build files"), path)
    return False


def mentions_of(folder: BuildFolder) -> List[str]:
    """Return texts that hold the path of every tool and source that a checkout needs, or in doubt might need."""
    home = Home(os.path.dirname(os.path.dirname(folder.root)))
    stamp, job = _read(os.path.join(folder.checkout, STAMP), STAMP_FORMAT), _read(folder.job, JOB_FORMAT)
    texts = list(_texts_in(job))
    if job is None and any(map(os.path.exists, (folder.job, folder.configured, folder.status))):
        texts += matching(home.tools, "*/*")
    if stamp is None or stamp["origin"]["kind"] == "debian":
        stores = (DebianStore(home), DebianStore(home, target="aarch64"), xnnpack_store(home))
        texts += [store.path + "/" for store in stores]
    for private in matching(folder.root, "checkout/.git", "*/checkout/.git"):
        borrowed = text_of(os.path.join(private, "objects", "info", "alternates"))
        texts += [borrowed] if borrowed.endswith("\n") else matching(home.sources, "git/*.git")
    return texts


def _read(path: str, newest: int) -> Any:
    try:
        return read_versioned(path, newest)
    except (FleetError, PermissionError):
        return None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def clean_tools(home: Home, mentions: Sequence[str], cleanup: Cleanup) -> None:
    kinds, tools = visible_in(home.tools), own_tools(home)
    # A step that has just made a tool has yet to record its use.
    young = [tool for tool in tools if _is_finished(tool) and not cleanup.is_old(os.path.join(tool, FINISHED), HOUR)]
    needed = _needed(tools, [*mentions, *young, *map(text_of, matching("/proc", "[0-9]*/maps"))])
    for tool in (tool for tool in tools if tool not in needed):
        kind, name = os.path.split(tool)
        with cleanup.holding(os.path.join(kind, f".{name}.lock")) as free:
            if free and not _is_finished(tool):
                cleanup.remove("temporary files", tool)
            elif free and cleanup.is_old(os.path.join(tool, FINISHED), HOUR):
                cleanup.remove("tools", tool)
    for kind in kinds:
        cleanup.remove_leftovers(kind)


def _needed(tools: Sequence[str], mentions: Sequence[str]) -> List[str]:
    """Return the tools that the texts mention, and the tools that those need in turn."""
    needed: List[str] = []
    text = "\n".join(mentions)
    while True:
        found = [tool for tool in tools if tool not in needed and _serves(tool, text)]
        if not found:
            return needed
        needed += found
        text = "\n".join(mention for tool in found for mention in _mentions_by(tool))


def _serves(tool: str, text: str) -> bool:
    kind, name = os.path.split(tool)
    if os.path.basename(kind) == "cuda":
        return _is_mentioned(kind, text)  # its parts come from several folders, and load each other
    # An install for a user or a whole system names its Python only by the version in the path of site-packages.
    return _is_mentioned(tool, text) or (os.path.basename(kind) == "python" and f"/python{name}/site-packages" in text)


def _mentions_by(tool: str) -> List[str]:
    kind = os.path.basename(os.path.dirname(tool))
    if kind == "launcher":
        return [*map(text_of, matching(tool, "bin/*")), *map(os.path.realpath, matching(tool, "linker/*"))]
    if kind == "cuda-merged":
        return [os.path.realpath(path) for path in matching(tool, "bin/*", "include/*", "lib/*")]
    return [text_of(os.path.join(tool, "pyvenv.cfg")), os.path.realpath(os.path.join(tool, "bin", "python"))]


def _is_mentioned(path: str, text: str) -> bool:
    return any(re.search(re.escape(name) + r"(?![\w.-])", text) for name in {path, os.path.realpath(path)})


def _is_finished(tool: str) -> bool:
    return os.path.exists(os.path.join(tool, FINISHED))


def clean_sources(home: Home, mentions: Sequence[str], cleanup: Cleanup) -> None:
    text = "\n".join(mentions)
    for folder in (*source_folders(home), deliveries_folder(home)):
        for path in visible_in(folder):
            whole = _HALF_MADE.sub("", path)
            with cleanup.holding(whole + ".lock") as free:
                if free and path != whole:
                    cleanup.remove("temporary files", path)
                elif free and cleanup.is_old(path) and not _is_mentioned(path, text):
                    cleanup.remove("sources", path)
        cleanup.remove_leftovers(folder)


def clean_caches(home: Home, any_checkout: bool, cleanup: Cleanup) -> None:
    caches = Caches(home)
    for folder in (caches.disk, os.path.join(caches.repositories, "content_addressable")):
        cleanup.remove_unused_files("caches", folder)
    # Bazel unpacks itself and whole repositories there, and its output folders link to them.
    if not any_checkout:
        for folder in (caches.user_home, os.path.join(caches.repositories, "contents")):
            if cleanup.is_old(folder):
                cleanup.remove("caches", folder)
    for folder in (home.caches, caches.repositories):
        cleanup.remove_leftovers(folder)


def clean_bundling(home: Home, cleanup: Cleanup) -> None:
    """Remove the working folders that a failed `tffleet bundle` has left."""
    for work in visible_in(bundling_folder(home)):
        if all(cleanup.is_old(folder, DAY) for folder in (work, *visible_in(Home(work).builds))):
            cleanup.remove("temporary files", work)
    cleanup.remove_leftovers(bundling_folder(home))
