"""What a configured build has to do. The gate finds it out, and the runner goes by it."""

import os
from typing import List, Optional

from ..home import BuildFolder, Home
from ..records.job import Job
from ..records.status import Options
from ..source.declarations import declarations_in
from ..storage import read_replaceable, remove_files, write_json
from ..versions import numbers
from .baseline import Tree, first_difference, options_in_place_of
from .bazel import Bazel
from .graph import AQUERY, FIRST_BAZEL, Graph, Work, work_in
from .log import Failure, Log, Watcher
from .savings import BASELINE, savings_of

_WORK_FORMAT = 1
# For a Bazel that cannot list its actions. Every release of that time links these.
_OLD_FRAGILE = {"grpc": "@grpc//:gpr", "nsync": "@nsync//:nsync_cpp"}


def survey_work(bazel: Bazel, job: Job, options: Options, log: Log, watcher: Watcher) -> None:
    """A total of 0 stands for an unknown one."""
    folder = Home(job["home"]).build(job["id"])
    shares = BASELINE in savings_of(job, options) and bool(job.get("cpu_flags"))
    graph = _graph(bazel, job, shares, log, watcher)
    if graph:
        work = work_in(graph, job["targets"])
        if shares:
            work = work._replace(options=_cpu_options(bazel, job, graph, log, watcher))
    else:
        declared = declarations_in(folder.checkout) if job["package"] == "tensorflow" else {}
        old = numbers(job["toolchain"]["bazel"]["version"]) < FIRST_BAZEL
        bundled = set(declared) - {*job.get("system_libs", []), *job.get("repositories", {})}
        work = Work(0, [label for name, label in _OLD_FRAGILE.items() if old and name in bundled])
    write_json(folder.work, {"format": _WORK_FORMAT, **work._asdict()})


def is_surveyed(folder: BuildFolder) -> bool:
    return read_replaceable(folder.work, _WORK_FORMAT) is not None


def stored_work(folder: BuildFolder) -> Work:
    stored = read_replaceable(folder.work, _WORK_FORMAT)
    return Work(stored["total"], stored["fragile"], stored.get("options", ())) if stored else Work(0, [])


def _graph(bazel: Bazel, job: Job, commands: bool, log: Log, watcher: Watcher) -> Optional[Graph]:
    if numbers(job["toolchain"]["bazel"]["version"]) < FIRST_BAZEL:
        return None
    answer = os.path.join(Home(job["home"]).build(job["id"]).tmp, "actions.textproto")
    query = [*AQUERY, "--include_commandline" if commands else "--noinclude_commandline"]
    try:
        bazel.run(query, [f"deps({'+'.join(job['targets'])})"], watcher, answer=answer)
        with open(answer, encoding="utf-8", errors="replace") as lines:
            return Graph(lines)
    except Failure as failure:
        # The analysis has passed, so the build can do without.
        log.say(f"Bazel did not list its actions, so the build goes without what they tell: {failure.message}")
        return None
    finally:
        remove_files(answer)


def _cpu_options(bazel: Bazel, job: Job, graph: Graph, log: Log, watcher: Watcher) -> List[str]:
    """Bazel is asked again with the options, as no source may lose a flag that it needs."""
    folder, cpu = Home(job["home"]).build(job["id"]), tuple(job["cpu_flags"])
    options = options_in_place_of(cpu, graph, Tree(folder.checkout, folder.output_base))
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
