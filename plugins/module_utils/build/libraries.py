"""Asks Bazel which repositories supply C and C++ code to a build, and finds out where each came from."""

import os
import re
from typing import Iterable, List, Mapping, Optional

from ..files import text_of
from ..home import BuildFolder
from ..records.job import Job
from ..records.manifest import Library
from ..redaction import public
from ..source.debian.pins import PINS
from ..source.debian.repositories import MADE_OF
from ..source.declarations import Declaration, declarations_in
from ..storage import read_replaceable, remove_files, write_json
from ..versions import numbers
from .bazel import Bazel
from .graph import FIRST_BAZEL
from .log import Failure, Log, Watcher

_FORMAT = 1
_REPOSITORY = re.compile(r"^@+([\w.~+-]+)//", re.MULTILINE)
# Bazel's own, TensorFlow's own, and those that only describe the builder's tools, which the manifest has anyway.
_NO_LIBRARY = re.compile(r"bazel_tools|org_tensorflow|(local_)?(xla|tsl)|local_config_.*|python(_.*)?|rules_.*")


def record_libraries(bazel: Bazel, job: Job, folder: BuildFolder, log: Log, watcher: Watcher) -> None:
    libraries = _asked(bazel, job, folder, log, watcher)
    write_json(folder.libraries, {"format": _FORMAT, "libraries": libraries})


def stored_libraries(folder: BuildFolder) -> Optional[List[Library]]:
    stored = read_replaceable(folder.libraries, _FORMAT)
    return stored["libraries"] if stored else None


def _asked(bazel: Bazel, job: Job, folder: BuildFolder, log: Log, watcher: Watcher) -> Optional[List[Library]]:
    """Return None if Bazel cannot tell. Programs that only run during the build are left out."""
    version, answer = numbers(job["toolchain"]["bazel"]["version"]), os.path.join(folder.tmp, "libraries.txt")
    if version < FIRST_BAZEL:
        return None
    command = ["cquery", "--noimplicit_deps", "--notool_deps" if version >= (1,) else "--nohost_deps"]
    try:
        bazel.run(command, [f"kind(cc_,deps({'+'.join(job['targets'])}))"], watcher, answer=answer)
        return libraries_in(_REPOSITORY.findall(text_of(answer)), job, declarations_in(folder.checkout))
    except Failure as failure:
        log.say(f"Bazel did not list the wheel's libraries, so its SBOM will lack them: {failure.message}")
        return None
    finally:
        remove_files(answer)


def libraries_in(repositories: Iterable[str], job: Job, declared: Mapping[str, Declaration]) -> List[Library]:
    names = (name for name in sorted(set(repositories)) if not _NO_LIBRARY.fullmatch(name))
    # Bazel makes llvm-project out of the download llvm-raw.
    return [_library(name, job, declared.get(name) or declared.get(name.replace("-project", "-raw"))) for name in names]


def _library(name: str, job: Job, declaration: Optional[Declaration]) -> Library:
    library = Library(name=name, supplier="download", package=None, version=None, url=None, sha256=None, patches=[])
    if name in job.get("repositories", {}):
        library["supplier"] = "folder"
    elif name in job.get("system_libs", []):
        library["supplier"] = "system"
    elif job["origin"]["kind"] == "debian":
        library["supplier"], library["package"] = "debian", MADE_OF.get(name)
        library["version"] = next((pin.upstream for pin in PINS if pin.name == library["package"]), None)
    elif declaration:
        # Mirrors come first.
        library["url"] = public(declaration.urls[-1]) if declaration.urls else None
        library["sha256"], library["patches"] = declaration.sha256, declaration.patches
    return library
