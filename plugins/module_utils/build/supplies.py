"""What an admin supplies in place of Bazel's downloads: tf_distdir and tf_repositories."""

import difflib
import os
import re
import shutil
from typing import Dict, List, Optional, Set

from ..errors import FleetError
from ..home import Home
from ..probe.files import names_in, text_of
from ..process import attempt, run
from ..records.job import Job
from ..source.declarations import Declaration, declarations_in
from ..storage import write_text
from . import flags
from .log import Log
from .paths import Paths

_BOUNDARIES = ("WORKSPACE", "WORKSPACE.bazel")
_BUILD_FILES = ("BUILD", "BUILD.bazel")
_IS_APPLIED = ("--reverse", "--dry-run")
_IN_CHECKOUT = {
    "": "",
    "org_tensorflow": "",
    **dict.fromkeys(("xla", "local_xla"), "third_party/xla"),
    **dict.fromkeys(("tsl", "local_tsl"), "third_party/xla/third_party/tsl"),
}


def prepare_supplies(job: Job, log: Log) -> None:
    """Refuses folders that are not there, and completes those that are only an unpacked archive."""
    folder = Home(job["home"]).build(job["id"])
    _require_folders(job)
    shutil.rmtree(Paths(folder).repositories, ignore_errors=True)
    declared = declarations_in(folder.checkout) if job.get("repositories") else {}
    for name, given in _repositories(job).items():
        if name not in declared:
            # Bazel ignores the option for a name that it never meets, but other repositories declare names too.
            alike = "".join(f" Is it {other}?" for other in difflib.get_close_matches(name, declared, 1))
            log.say(f"tf_repositories names {name}, which TensorFlow's own files do not declare.{alike}")
        declaration = declared.get(name, Declaration(None, [], {}, []))
        _complete(given, os.path.join(Paths(folder).repositories, name), declaration, folder.checkout, log)


def supply_options(job: Job) -> List[str]:
    completed = Paths(Home(job["home"]).build(job["id"])).repositories
    version = job["toolchain"]["bazel"]["version"]
    options = [option for path in _distdir(job) for option in flags.spelled(flags.DISTDIR, version, {"folder": path})]
    for name, given in _repositories(job).items():
        own = os.path.join(completed, name)
        options.append(f"--override_repository={name}={own if os.path.isdir(own) else given}")
    return options


def _distdir(job: Job) -> List[str]:
    return [os.path.expanduser(path) for path in job.get("distdir", [])]


def _repositories(job: Job) -> Dict[str, str]:
    return {name: os.path.expanduser(path) for name, path in job.get("repositories", {}).items()}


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


def _complete(given: str, own: str, declaration: Declaration, checkout: str, log: Log) -> None:
    """Do to a copy what TensorFlow does to the download, as far as the admin has not. Their folder stays as it is."""
    names = set(names_in(given))
    if not names.isdisjoint(_BUILD_FILES):
        names.update(_BUILD_FILES)
    sources = {path: _file_of(label, checkout) for path, label in declaration.files.items()}
    files = {path: source for path, source in sources.items() if source and _lacks(given, names, path)}
    patches = [label for label in declaration.patches if not _patch(given, _file_of(label, checkout), *_IS_APPLIED)]
    if not (files or patches or names.isdisjoint(_BOUNDARIES)):
        return
    shutil.copytree(given, own, symlinks=True)
    run(["chmod", "-R", "u+w", own], "bad-setting", "Give the builder's user a tf_home that it can write to.")
    for label in patches:
        path = _file_of(label, checkout)
        if not (_patch(own, path, "--dry-run") and _patch(own, path)):
            log.say(f"TensorFlow's patch {label} does not fit {given}, which is used without it.")
    for path, source in files.items():
        write_text(os.path.join(own, path), text_of(source).replace("%prefix%", "external"))
    if names.isdisjoint(_BOUNDARIES):
        write_text(os.path.join(own, "WORKSPACE"), "")


def _lacks(given: str, names: Set[str], path: str) -> bool:
    return path not in names and not os.path.lexists(os.path.join(given, path))


def _file_of(label: str, checkout: str) -> Optional[str]:
    parts = re.fullmatch(r"(?:@+([\w.-]*))?//([^:]*):(.+)", label)
    if not parts or (parts.group(1) or "") not in _IN_CHECKOUT:
        return None
    # A file of XLA's names its own neighbours without a repository.
    roots = [_IN_CHECKOUT[parts.group(1)]] if parts.group(1) else _IN_CHECKOUT.values()
    paths = (os.path.join(checkout, root, parts.group(2), parts.group(3)) for root in roots)
    return next(filter(os.path.isfile, paths), None)


def _patch(folder: str, path: Optional[str], *options: str) -> bool:
    command = ["patch", "--force", "--no-backup-if-mismatch", "--strip=1", f"--input={path}", *options]
    return path is not None and attempt(command, cwd=folder).status == 0
