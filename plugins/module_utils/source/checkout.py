"""Makes a build's checkout from git, an archive or Debian, and keeps it while its source has not changed."""

import os
import shutil
from typing import Callable, Dict, Mapping, NamedTuple, Optional, Tuple

from ..errors import FleetError, without_credentials
from ..fetch.archive import unpack_tree
from ..fetch.download import NotOnThisHost, download_url, on_this_host, path_of
from ..home import BuildFolder, Home, companion_id, is_active, is_anothers, locked_within
from ..records.job import stored_job
from ..records.source import Checkout, ControllerCopy, Origin, Source
from ..storage import digest_of, read_replaceable, sha256_of, staged, write_json
from .debian.store import DebianStore, xnnpack_store
from .git import Mirror, has_its_objects, spellings_of
from .patches import apply_edits, apply_patches, identity_of

# It lies inside the checkout, so that both appear by one rename.
STAMP = ".tffleet-source.json"
STAMP_FORMAT = 1
_BUILD_FILES = (
    ".bazelversion",
    ".bazelrc",
    "WORKSPACE",
    "configure.py",
    "tools/bazel.rc",
    "third_party/systemlibs/syslibs_configure.bzl",
    "tensorflow/workspace.bzl",
    "tensorflow/tensorflow.bzl",
    "tensorflow/tf_version.bzl",
    "tensorflow/core/public/version.h",
    "tensorflow/lite/python/interpreter_wrapper/BUILD",
    "tensorflow/tools/pip_package/BUILD",
    "tensorflow/tools/pip_package/setup.py",
    "tensorflow/tools/pip_package/setup.py.tpl",
    "tensorflow/tools/pip_package/build_pip_package.sh",
    "tensorflow/tools/pip_package/build_pip_package.py",
)
_NO_COPY: ControllerCopy = {"sha256": None, "sent": None}

_CHECKSUM_FORMAT = 1


class _Resolved(NamedTuple):
    revision: str
    write_tree: Callable[[str], None]
    commits: Optional[Mapping[str, Optional[str]]] = None  # the cherry-picks of a git source


def ensure_checkout(
    home: Home,
    build_id: str,
    source: Source,
    controller_copy: ControllerCopy = _NO_COPY,
    check_mode: bool = False,
    companion: bool = False,
) -> Tuple[Optional[Checkout], bool]:
    """Return the checkout, and whether it changed. In check mode it is None if it has yet to be made."""
    if os.path.basename(build_id) != build_id or build_id in ("", ".", ".."):
        raise FleetError("bad-setting", f"{build_id!r} is not a build's id.", "Take the id from `tffleet plan`.")
    folder = home.build(companion_id(build_id) if companion else build_id)
    existing, is_final = _existing(home, build_id, companion, source)
    if is_final or check_mode:
        return existing, not is_final
    with locked_within(folder.lock):
        existing, is_final = _existing(home, build_id, companion, source)
        if is_final:
            return existing, False
        try:
            return _make(home, folder, source, controller_copy, existing)
        except FleetError as error:
            again = _source_to_retry(home, source, controller_copy, error)
            if again is None:
                raise
        return _make(home, folder, again, controller_copy, existing)


def _make(
    home: Home, folder: BuildFolder, source: Source, controller_copy: ControllerCopy, existing: Optional[Checkout]
) -> Tuple[Checkout, bool]:
    resolved = _RESOLVERS[source["kind"]](home, source, controller_copy)
    origin = _origin(source, resolved)
    if existing and existing["origin"] == origin:
        return existing, False
    with staged(folder.checkout) as new:
        resolved.write_tree(new)
        apply_patches(new, source["patches"], resolved.commits)
        apply_edits(new, source.get("edits", []))
        # Kept as they were: ./configure rewrites some of them.
        files = read_build_files(new)
        stamp = {"format": STAMP_FORMAT, "request": _request_digest(source), "origin": origin, "files": files}
        write_json(os.path.join(new, STAMP), stamp)
    return {"path": folder.checkout, "origin": origin, "files": files}, True


def _source_to_retry(
    home: Home, source: Source, controller_copy: ControllerCopy, error: FleetError
) -> Optional[Source]:
    """Return the source to try once more if this host's own copy of it may be what failed, or else None."""
    if error.cause in ("disk-full", "missing-tool"):
        return None
    if source["kind"] == "git":
        mirror = Mirror(home, source["location"], controller_copy["sent"], source.get("bundled"))
        with locked_within(mirror.lock):
            # Reading every object takes minutes, and a wrong tf_version or address should be told sooner.
            return source if mirror.renew_if_damaged(thorough=error.cause == "unknown") else None
    if source["kind"] == "archive" and is_unverified(source):
        anew = source.copy()
        anew["refresh"] = True
        return anew
    return None


def _existing(home: Home, build_id: str, companion: bool, source: Source) -> Tuple[Optional[Checkout], bool]:
    """Return the checkout that may be kept, if any, and whether it is kept without asking the source again."""
    build = home.build(build_id)
    folder = home.build(companion_id(build_id)) if companion else build
    stamp = read_replaceable(os.path.join(folder.checkout, STAMP), STAMP_FORMAT)
    if stamp is None:
        in_use = is_active(build) and os.path.isdir(folder.checkout)
        return (_checkout_from_job(build, folder, companion), True) if in_use else (None, False)
    checkout: Checkout = {"path": folder.checkout, "origin": stamp["origin"], "files": stamp["files"]}
    if is_active(build):
        return checkout, True
    asked = source.copy()
    if set(spellings_of(source["ref"])) & set(spellings_of(stamp["origin"]["ref"])):  # 2.8.0 is v2.8.0
        asked["ref"] = stamp["origin"]["ref"]
    fits = stamp["request"] == _request_digest(asked) and not is_anothers(folder.checkout)
    fits = fits and _has_its_shared_files(home, checkout, source) and not _is_cut_short(checkout)
    return (checkout, not source["refresh"]) if fits else (None, False)


def _checkout_from_job(build: BuildFolder, folder: BuildFolder, companion: bool) -> Checkout:
    """Describe a running build's checkout by its job, when the checkout's stamp is damaged."""
    job = stored_job(build)
    own = job["companions"] if job and companion else job
    if not own:
        message = f"{os.path.join(folder.checkout, STAMP)} is damaged, and the build there is still running."
        raise FleetError("unknown", message, "Wait for its end, or run `tffleet cancel`. Then run the command again.")
    return {"path": folder.checkout, "origin": own["origin"], "files": read_build_files(folder.checkout)}


def _is_cut_short(checkout: Checkout) -> bool:
    """Tell whether a power cut has left files empty, short or full of zeros. ./configure does none of that."""
    now = {name: text.rstrip("\0") for name, text in read_build_files(checkout["path"]).items()}
    return any(text != now.get(name) and text.startswith(now.get(name, "")) for name, text in checkout["files"].items())


def _has_its_shared_files(home: Home, checkout: Checkout, source: Source) -> bool:
    """Tell whether the git mirror or Debian's store, whose files the checkout uses, is still whole."""
    kind = checkout["origin"]["kind"]
    if kind == "git":
        return has_its_objects(checkout["path"])
    if kind != "debian":
        return True
    has_xnnpack = bool(source.get("bundled")) or xnnpack_store(home).is_whole()
    return has_xnnpack and DebianStore(home, target=source.get("architecture")).is_whole()


def _request_digest(source: Source) -> str:
    patches = [identity_of(patch) for patch in source["patches"]]
    location = without_credentials(source["location"])
    return digest_of([source["kind"], location, source["ref"], source["sha256"], patches, *source.get("edits", [])])


def _origin(source: Source, resolved: _Resolved) -> Origin:
    commits = resolved.commits or {}
    return {
        "kind": source["kind"],
        "location": without_credentials(source["location"]),
        "ref": source["ref"],
        "revision": resolved.revision,
        "patches": [commits.get(identity_of(patch)) or identity_of(patch) for patch in source["patches"]],
    }


def read_build_files(checkout: str) -> Dict[str, str]:
    """Read the files that say how to build the checkout. The controller reads the release from them."""
    files = {}
    for name in _BUILD_FILES:
        path = os.path.join(checkout, name)
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                files[name] = file.read()
    return files


def _from_git(home: Home, source: Source, controller_copy: ControllerCopy) -> _Resolved:
    mirror = Mirror(
        home, source["location"], controller_copy["sent"], source.get("bundled"), source.get("shallow", True)
    )
    with locked_within(mirror.lock):
        commit = mirror.resolve(source["ref"], source["refresh"])
        if commit is None:
            raise FleetError(
                "bad-setting",
                f"{mirror.name} has no tag, branch or commit {source['ref']!r}.",
                "Set tf_version to one that it has, such as 2.8.0 or r1.12, or change tf_source.",
            )
        picks = [patch["commit"] for patch in source["patches"] if patch["commit"]]
        commits = {pick: mirror.resolve_pick(pick, source["ref"], commit) for pick in picks}
    return _Resolved(commit, lambda folder: mirror.check_out(commit, folder), commits)


def _from_archive(home: Home, source: Source, controller_copy: ControllerCopy) -> _Resolved:
    archive, sha256 = obtain_archive(home, source, controller_copy)
    return _Resolved(sha256, lambda folder: unpack_tree(archive, folder))


def _from_debian(home: Home, source: Source, _offer: ControllerCopy) -> _Resolved:
    store = DebianStore(home, target=source.get("architecture"))
    mirror, snapshot = source["debian_mirror"], source.get("debian_snapshot")
    sha256 = store.ensure(source["ref"], mirror, snapshot)
    if not source.get("bundled"):
        xnnpack_store(home).fill(mirror, snapshot)
    return _Resolved(sha256, store.copy_tensorflow)


_RESOLVERS = {"git": _from_git, "archive": _from_archive, "debian": _from_debian}


def obtain_archive(home: Home, source: Source, controller_copy: ControllerCopy) -> Tuple[str, str]:
    """Bring a source archive to this host, once for all its builds, and return its path and SHA-256."""
    path = path_of(source["location"])
    local = source.get("bundled") or (path and on_this_host(path))
    if local:
        return local, _checked_sha256(source, sha256_of(local))
    wanted = (source["sha256"] or "").lower() if path is None else controller_copy["sha256"]
    stored = os.path.join(home.sources, "archives", wanted or digest_of(without_credentials(source["location"])))
    with locked_within(stored + ".lock"):
        if os.path.exists(stored) and (wanted or not source["refresh"]):
            sha256 = sha256_of(stored)
            if sha256 == (wanted or _recorded_sha256(stored) or sha256):
                return stored, _checked_sha256(source, sha256)
        partial = stored + ".partial"
        try:
            if path is None:
                download_url(source["location"], partial, checked=bool(wanted))
            elif controller_copy["sent"]:
                shutil.move(controller_copy["sent"], partial)
            else:
                raise NotOnThisHost
            sha256 = _checked_sha256(source, sha256_of(partial))
            os.rename(partial, stored)
            if not wanted:  # any other is named by its checksum
                write_json(stored + ".json", {"format": _CHECKSUM_FORMAT, "sha256": sha256})
        finally:
            if os.path.exists(partial):
                os.unlink(partial)
    return stored, sha256


def _recorded_sha256(stored: str) -> Optional[str]:
    record = read_replaceable(stored + ".json", _CHECKSUM_FORMAT)
    return str(record["sha256"]) if record else None


def _checked_sha256(source: Source, sha256: str) -> str:
    if source["sha256"] and sha256 != source["sha256"].lower():
        raise FleetError(
            "download-failed",
            f"{without_credentials(source['location'])} has the SHA-256 {sha256}, not {source['sha256']}.",
            "Check tf_source. If you trust this archive, set tf_source_sha256 to its checksum.",
        )
    return sha256


def is_unverified(source: Source) -> bool:
    """Tell whether a stored archive has no checksum, so that it may be damaged without anyone knowing."""
    return path_of(source["location"]) is None and not (source["sha256"] or source["refresh"] or source.get("bundled"))
