"""Reads Bazel's action graph: how many actions a build has, and which of its targets are fragile.

Bazel's own total counts only the actions that it has found so far. The graph also holds actions that nothing asks
for, such as each object without -fPIC, so only those count that the targets' outputs depend on.
"""

import collections
import re
from typing import DefaultDict, Dict, Iterable, Iterator, List, NamedTuple, Sequence, Tuple

Record = DefaultDict[str, List[str]]

FIRST_BAZEL = (0, 24)  # with an aquery that leaves the command lines out
AQUERY = ("aquery", "--output=textproto", "--include_aspects")
# Sources that a compiler, a C library or a C++ library of another age has been seen to reject.
_FRAGILE = re.compile(
    r"@+(grpc|com_github_grpc_grpc)//:gpr(_base)?"
    r"|@+hwloc//:hwloc"
    r"|@+com_google_absl//absl/(synchronization:graphcycles_internal|debugging:failure_signal_handler)"
    r"|@+ruy//ruy:block_map"
    r"|@+upb//:upb"
    r"|@+ducc//:fft_wrapper"
    r"|@+XNNPACK//:(avxvnni|avxvnniint8|avx512fp16|neonfp16arith)_prod_microkernels"
    r"|@*//tensorflow/core/kernels:(concat_lib|histogram_op)_gpu"  # shared memory, and CUB
)
_KERNEL = re.compile(r"\.cu(\.pic)?\.o$")
_UNCOUNTED = ("Middleman",)


class Work(NamedTuple):
    total: int
    fragile: List[str]  # labels
    options: Sequence[str] = ()  # those that take the place of the CPU's --copt


class Action(NamedTuple):
    mnemonic: str
    target: str
    inputs: List[str]  # sets of files
    outputs: List[str]
    # The rest is known for a compile, if the answer has the command lines.
    source: str
    machine_flags: Tuple[str, ...]
    repositories: Tuple[str, ...]  # the folders of those whose headers it can include


class Graph:
    """`lines` are the answer to AQUERY. Up to Bazel 3 a file has its path. Later it has the number of its last part."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.actions: List[Action] = []
        self.labels: Dict[str, str] = {}
        self.paths: Dict[str, str] = {}
        self._sets: Dict[str, Tuple[List[str], List[str]]] = {}
        last_parts: Dict[str, str] = {}
        parts: Dict[str, Tuple[str, str]] = {}
        for kind, record in _records(lines):
            key = "".join(record["id"])
            if kind == "actions":
                self.actions.append(_action_of(record))
            elif kind == "dep_set_of_files":
                self._sets[key] = (record["transitive_dep_set_ids"], record["direct_artifact_ids"])
            elif kind == "targets":
                self.labels[key] = "".join(record["label"])
            elif kind == "path_fragments":
                parts[key] = ("".join(record["parent_id"]), "".join(record["label"]))
            elif kind == "artifacts" and record["path_fragment_id"]:
                last_parts[key] = record["path_fragment_id"][0]
            elif kind == "artifacts":
                self.paths[key] = "".join(record["exec_path"])

        def path_of(part: str) -> str:
            parent, name = parts[part]
            return f"{path_of(parent)}/{name}" if parent else name

        self.paths.update((file, path_of(part)) for file, part in last_parts.items())

    def needed_by(self, targets: Sequence[str]) -> List[Action]:
        makers = {file: number for number, action in enumerate(self.actions) for file in action.outputs}
        owned = (n for n, action in enumerate(self.actions) if self.labels[action.target].lstrip("@") in targets)
        waiting, seen_sets = list(owned), set()
        needed = set(waiting)
        while waiting:
            sets = list(self.actions[waiting.pop()].inputs)
            while sets:
                key = sets.pop()
                if key not in seen_sets:
                    seen_sets.add(key)
                    inner, files = self._sets[key]
                    sets += inner
                    found = {makers[file] for file in files if file in makers} - needed
                    needed |= found
                    waiting += found
        return [self.actions[number] for number in sorted(needed)]


def work_in(graph: Graph, targets: Sequence[str]) -> Work:
    needed = graph.needed_by(targets)
    compiles = [action for action in needed if action.mnemonic == "CppCompile"]
    sizes = collections.Counter(graph.labels[action.target] for action in compiles)
    kernels = {
        graph.labels[action.target]
        for action in compiles
        if any(_KERNEL.search(graph.paths[file]) for file in action.outputs)
    }
    smallest = sorted(kernels, key=lambda label: (sizes[label], label))[:1]
    total = sum(action.mnemonic not in _UNCOUNTED for action in needed)
    return Work(total, [*sorted(filter(_FRAGILE.fullmatch, sizes)), *smallest])


def _action_of(record: Record) -> Action:
    mnemonic = "".join(record["mnemonic"])
    words = record["arguments"] if mnemonic == "CppCompile" else []
    pairs = list(zip(words, words[1:]))
    return Action(
        mnemonic,
        "".join(record["target_id"]),
        record["input_dep_set_ids"],
        record["output_ids"],
        next((word for before, word in pairs if before == "-c"), ""),
        tuple(word for word in words if word.startswith("-m") and word != "-mllvm"),
        tuple(word for before, word in pairs if before == "-iquote" and word.startswith("external/")),
    )


def _records(lines: Iterable[str]) -> Iterator[Tuple[str, Record]]:
    """The messages at the top level of a protocol buffer's text form, with their plain fields. Not all are indented."""
    kind, depth = "", 0
    record: Record = collections.defaultdict(list)
    for line in map(str.strip, lines):
        if line == "}":
            depth -= 1
            if depth == 0:
                yield kind, record
        elif line.endswith("{"):
            depth += 1
            if depth == 1:
                kind, record = line.partition(" ")[0], collections.defaultdict(list)
        elif depth == 1:
            name, _, value = line.partition(": ")
            record[name].append(value.strip('"'))
