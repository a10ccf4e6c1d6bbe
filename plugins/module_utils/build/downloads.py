"""Gives Bazel tf_distdir and tf_repositories in place of its downloads, and explains a download that failed."""

import difflib
import os
import posixpath
import re
import shutil
from typing import Dict, Iterable, List, Mapping, Optional

from ..errors import FleetError
from ..files import names_in, text_of
from ..process import attempt, run
from ..provision.packages import plain_name
from ..records.job import Job, bazel_version, build_folder
from ..records.status import Finding
from ..redaction import redacted
from ..source.declarations import Declaration, declarations_in
from ..storage import write_text
from .bazelrc import DISTDIR, spelled
from .processes import Log

_BOUNDARIES = ("WORKSPACE", "WORKSPACE.bazel")
_TOOL_SECONDS = 600
_ALIKE = 0.85  # different repositories share much of their names: rules_cc and rules_go score 0.75
_IS_APPLIED = ("--reverse", "--dry-run")
_IN_CHECKOUT = {
    "org_tensorflow": "",
    **dict.fromkeys(("xla", "local_xla"), "third_party/xla"),
    **dict.fromkeys(("tsl", "local_tsl"), "third_party/xla/third_party/tsl"),
}

# Each version of Bazel words it differently. It downloads into the repository's own folder.
_REPOSITORY = re.compile(
    r"rror downloading \[[^]]*\] to \S*?/external/([\w.~+-]+)/"
    r"|during the fetch of repository '@*([\w.~+-]+)'(?=:\s*$)"
    r"|Failed to download repo(?:sitory)? @*([\w.~+-]+)"
)
_CAUSE = re.compile(r"rror downloading|Failed to download repo|Checksum was|rror extracting")
_URLS = re.compile(r"rror downloading \[([^]]*)\]")
_MOST_NAMED = 20


def prepare_repositories(job: Job, log: Log) -> None:
    """Refuse folders that are not there, and complete those that are only an unpacked archive."""
    folder = build_folder(job)
    _require_folders(job)
    shutil.rmtree(folder.repositories, ignore_errors=True)
    declared = declarations_in(folder.checkout) if job["repositories"] else {}
    roots = {name: os.path.join(folder.checkout, path) for name, path in _IN_CHECKOUT.items()}
    roots.update(_repositories(job))
    for name, given in _repositories(job).items():
        declaration = declared.get(name, Declaration(None, [], {}, []))
        if not _is_hand_made(given):
            _complete(given, os.path.join(folder.repositories, name), declaration, roots, log)


def report_unused_repositories(job: Job, log: Log) -> None:
    """Report each name in tf_repositories that Bazel's analysis has not met, and so has ignored.

    The checkout cannot tell which names are valid, as Bazel itself and other repositories declare some too.
    """
    folder = build_folder(job)
    used = set(names_in(os.path.join(folder.output_base, "external")))
    unused = sorted(set(_repositories(job)) - used)
    declared = set(declarations_in(folder.checkout)) if unused else set()
    # If a name is mistyped, Bazel has fetched the repository that was meant.
    fetched = {plain_name(name): name for name in sorted((used & declared) - set(_repositories(job)))}
    for name in unused:
        alike = [] if name in declared else difflib.get_close_matches(plain_name(name), fetched, 1, _ALIKE)
        message = f"tf_repositories names {name}, but this build uses no repository of that name."
        if alike:  # the wheel would be made without the admin's copy
            raise FleetError("bad-setting", message, f"Is it {fetched[alike[0]]}? Correct the name, or take it out.")
        log.say(message)


def download_options(job: Job) -> List[str]:
    completed = build_folder(job).repositories
    version = bazel_version(job)
    options = [option for path in _distdir(job) for option in spelled(DISTDIR, version, {"folder": path})]
    for name, given in _repositories(job).items():
        own = os.path.join(completed, name)
        options.append(f"--override_repository={name}={own if os.path.isdir(own) else given}")
    return options


def _distdir(job: Job) -> List[str]:
    return [os.path.expanduser(path) for path in job["distdir"]]


def _repositories(job: Job) -> Dict[str, str]:
    return {name: os.path.expanduser(path) for name, path in job["repositories"].items()}


def _require_folders(job: Job) -> None:
    named = [("tf_distdir", path) for path in _distdir(job)]
    named += [(f"tf_repositories ({name})", path) for name, path in _repositories(job).items()]
    lacking = [f"{setting} names {path}" for setting, path in named if not (os.path.isabs(path) and names_in(path))]
    if lacking:
        raise FleetError(
            "bad-setting",
            f"{job['builder']} has no folder with files in it where {', and where '.join(lacking)}.",
            "Give the full path of a folder that the builder can read, or set tf_builder to a host that has it.",
        )


def _is_hand_made(given: str) -> bool:
    """Tell whether the admin made a repository of the folder, by an empty WORKSPACE. A project's is not empty."""
    return any(name in names_in(given) and not text_of(os.path.join(given, name)).strip() for name in _BOUNDARIES)


def _complete(given: str, own: str, declaration: Declaration, roots: Mapping[str, str], log: Log) -> None:
    """Do to a copy what TensorFlow does to the download. The admin's folder stays as it is."""
    files = {}
    for path, label in declaration.files.items():
        source = _file_of(label, roots)
        if source:
            files[path] = text_of(source).replace("%prefix%", "external")
        else:
            log.say(f"TensorFlow puts {label} into {given} as {path}. Unless that is there, add it yourself.")
    patches = [label for label in declaration.patches if not _patch(given, _file_of(label, roots), *_IS_APPLIED)]
    has_boundary = not set(names_in(given)).isdisjoint(_BOUNDARIES)
    if has_boundary and not (files or patches):
        return
    shutil.copytree(given, own, symlinks=True)
    remedy = "Give the builder's user a tf_home that it can write to."
    run(["chmod", "-R", "u+w", own], "bad-setting", remedy, timeout=_TOOL_SECONDS)
    for label in patches:
        patch = _file_of(label, roots)
        if not (_patch(own, patch, "--dry-run") and _patch(own, patch)):
            log.say(f"TensorFlow's patch {label} does not fit {given}, which is used without it.")
    for path, text in {**files, **({} if has_boundary else {"WORKSPACE": ""})}.items():
        write_text(os.path.join(own, path), text)


def _file_of(label: str, roots: Mapping[str, str]) -> Optional[str]:
    """Return the file that a label names. `roots` has the folders of the repositories by name."""
    repository, _, path = label.rpartition("//")
    # A file of XLA's names its own neighbours without a repository.
    names = [repository.lstrip("@")] if repository else list(_IN_CHECKOUT)
    paths = (os.path.join(roots[name], path.replace(":", "/").lstrip("/")) for name in names if name in roots)
    return next(filter(os.path.isfile, paths), None)


def _patch(folder: str, path: Optional[str], *options: str) -> bool:
    command = ["patch", "--force", "--no-backup-if-mismatch", "--strip=1", f"--input={path}", *options]
    return path is not None and attempt(command, cwd=folder, timeout=_TOOL_SECONDS).status == 0


def explain_download(finding: Finding, output: Iterable[str], checkout: str) -> Finding:
    """Add to a finding which repositories Bazel could not download, with their files and checksums."""
    failed = _failed_in(output)
    if not failed:
        return finding
    declared = declarations_in(checkout)
    named = [_described(name, urls, declared) for name, urls in list(failed.items())[:_MOST_NAMED]]
    more = f"; and {len(failed) - _MOST_NAMED} more" if len(failed) > _MOST_NAMED else ""
    line = f"Bazel could not get {'; '.join(named)}{more}. {finding['line']}"
    return {"cause": finding["cause"], "line": redacted(line), "remedy": finding["remedy"]}


def _failed_in(output: Iterable[str]) -> Dict[str, List[str]]:
    """Return the addresses that Bazel tried in vain, by repository."""
    failed: Dict[str, List[str]] = {}
    fetching = None
    for line in output:
        named = _REPOSITORY.search(line)
        name = next(filter(None, named.groups())) if named else fetching
        if name and _CAUSE.search(line):
            urls = _URLS.search(line)
            failed[name] = urls.group(1).split(", ") if urls else failed.get(name, [])
        fetching = name if named or line.startswith((" ", "\t")) else None
    return failed


def _described(name: str, urls: List[str], declared: Mapping[str, Declaration]) -> str:
    declaration = declared.get(name)
    urls = urls or (declaration.urls if declaration else [])
    file = f"the file {posixpath.basename(urls[-1])}" if urls else ""
    if declaration:
        checksum = f"SHA-256 {declaration.sha256}" if declaration.sha256 else "no checksum, so not for tf_distdir"
    else:
        checksum = "declared, with its checksum, by another repository"
    return f"the repository {name} ({', '.join(filter(None, (file, checksum)))})"
