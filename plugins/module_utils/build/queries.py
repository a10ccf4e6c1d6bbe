"""Asks Bazel what a configured build has to do and which libraries go into it, and stores that for the runner."""

import re
from typing import Iterable, List, Mapping, Optional

from ..home import BuildFolder
from ..records.job import Job, bazel_version, build_folder
from ..records.manifest import Library
from ..redaction import public
from ..source.debian.pins import PINS, XNNPACK_PINS
from ..source.debian.repositories import MADE_OF
from ..source.debian.workspace import has_xnnpack
from ..source.debian.xnnpack import XNNPACK_MADE_OF
from ..source.declarations import Declaration, declarations_in
from ..storage import read_replaceable, write_json
from ..versions import numbers
from .bazel import Bazel
from .graph import AQUERY, FIRST_BAZEL, Graph, SourceTree, Work, first_difference, options_in_place_of, work_in
from .processes import Failure, Log, Watcher
from .savings import BASELINE

_WORK_FORMAT = 1
# These are the fragile targets if Bazel is too old to list its actions. Every release of that time links them.
_OLD_FRAGILE = {"grpc": "@grpc//:gpr", "nsync": "@nsync//:nsync_cpp"}

_LIBRARIES_FORMAT = 1
_REPOSITORY = re.compile(r"^@+([\w.~+-]+)//", re.MULTILINE)
# These are Bazel's own or TensorFlow's own, or only describe the builder's tools, which the manifest has anyway.
_NO_LIBRARY = re.compile(r"bazel_tools|org_tensorflow|(local_)?(xla|tsl)|local_config_.*|python(_.*)?|rules_.*")


def record_work(bazel: Bazel, job: Job, log: Log, watcher: Watcher) -> None:
    """Store the total of actions, which is 0 if Bazel cannot tell, the fragile targets and the CPU's options."""
    folder = build_folder(job)
    shares = BASELINE in bazel.savings and bool(job["cpu_flags"])
    graph = _graph(bazel, job, shares, log, watcher)
    if graph:
        work = work_in(graph, job["targets"])
        if shares:
            work = work._replace(options=_cpu_options(bazel, job, graph, log, watcher))
    else:
        declared = declarations_in(folder.checkout) if job["package"] == "tensorflow" else {}
        old = numbers(bazel_version(job)) < FIRST_BAZEL
        bundled = set(declared) - {*job["system_libs"], *job["repositories"]}
        work = Work(0, [label for name, label in _OLD_FRAGILE.items() if old and name in bundled])
    write_json(folder.work, {"format": _WORK_FORMAT, **work._asdict()})


def is_work_recorded(folder: BuildFolder) -> bool:
    return read_replaceable(folder.work, _WORK_FORMAT) is not None


def stored_work(folder: BuildFolder) -> Work:
    stored = read_replaceable(folder.work, _WORK_FORMAT)
    return Work(stored["total"], stored["fragile"], stored.get("options", ())) if stored else Work(0, [])


def _graph(bazel: Bazel, job: Job, commands: bool, log: Log, watcher: Watcher) -> Optional[Graph]:
    if numbers(bazel_version(job)) < FIRST_BAZEL:
        return None
    query = [*AQUERY, "--include_commandline" if commands else "--noinclude_commandline"]
    try:
        with bazel.query(query, f"deps({'+'.join(job['targets'])})", watcher) as answer:
            return Graph(answer)
    except Failure as failure:
        # The analysis has passed, so the build can do without.
        log.say(f"Bazel did not list its actions, so the build goes without what they tell: {failure.message}")
        return None


def _cpu_options(bazel: Bazel, job: Job, graph: Graph, log: Log, watcher: Watcher) -> List[str]:
    """Return the options that share objects between CPUs, once a second query shows that no source loses a flag."""
    folder, cpu = build_folder(job), tuple(job["cpu_flags"])
    options = options_in_place_of(cpu, graph, SourceTree(folder.checkout, folder.output_base))
    if not options:
        log.say("Every source gets the CPU's flags, as the action graph shows none that can be told apart.")
        return []
    bazel.replace_cpu_flags(options)
    after = _graph(bazel, job, True, log, watcher)
    source = after and first_difference(cpu, graph, after)
    if after and not source:
        return options
    if source:
        log.say(f"Every source gets the CPU's flags, as those of {source} depend on --copt.")
    bazel.replace_cpu_flags(())
    return []


def record_libraries(bazel: Bazel, job: Job, log: Log, watcher: Watcher) -> None:
    """Store the C and C++ libraries that go into the wheel, or None if Bazel cannot tell them."""
    folder, version, libraries = build_folder(job), numbers(bazel_version(job)), None
    # Programs that only run during the build are left out.
    command = ["cquery", "--noimplicit_deps", "--notool_deps" if version >= (1,) else "--nohost_deps"]
    if version >= FIRST_BAZEL:
        try:
            with bazel.query(command, f"kind(cc_,deps({'+'.join(job['targets'])}))", watcher) as answer:
                libraries = libraries_in(_REPOSITORY.findall(answer.read()), job, declarations_in(folder.checkout))
        except Failure as failure:
            log.say(f"Bazel did not list the wheel's libraries, so its SBOM will lack them: {failure.message}")
    write_json(folder.libraries, {"format": _LIBRARIES_FORMAT, "libraries": libraries})


def stored_libraries(folder: BuildFolder) -> Optional[List[Library]]:
    stored = read_replaceable(folder.libraries, _LIBRARIES_FORMAT)
    return stored["libraries"] if stored else None


def libraries_in(repositories: Iterable[str], job: Job, declared: Mapping[str, Declaration]) -> List[Library]:
    names = (name for name in sorted(set(repositories)) if not _NO_LIBRARY.fullmatch(name))
    return [_library(name, job, declared) for name in names]


def _library(name: str, job: Job, declared: Mapping[str, Declaration]) -> Library:
    download = name.replace("-project", "-raw")  # Bazel makes llvm-project out of llvm-raw
    declaration = declared.get(name) or declared.get(download)
    library = Library(name=name, supplier="download", package=None, version=None, url=None, sha256=None, patches=[])
    if name in job["repositories"] or download in job["repositories"]:
        library["supplier"] = "folder"
    elif name in job["system_libs"]:
        library["supplier"] = "system"
    elif job["origin"]["kind"] == "debian":
        made_of = {**MADE_OF, **XNNPACK_MADE_OF} if has_xnnpack(job) else MADE_OF
        library["supplier"], library["package"] = "debian", made_of.get(name)
        library["version"] = next((pin.upstream for pin in PINS + XNNPACK_PINS if pin.name == library["package"]), None)
    elif declaration:
        # Mirrors come first.
        library["url"] = public(declaration.urls[-1]) if declaration.urls else None
        library["sha256"], library["patches"] = declaration.sha256, declaration.patches
    return library
