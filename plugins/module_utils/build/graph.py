"""Reads Bazel's action graph for the number of actions, the fragile targets, and the sources that need no CPU flags."""

import collections
import os
import re
from typing import DefaultDict, Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from ..files import text_of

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

Flags = Tuple[str, ...]

_OWN = r"(tensorflow|external/(local_)?(xla|tsl))"
_TESTS_THE_CPU = re.compile(
    r"\b__(SSE3|SSSE3|SSE4\w+|AVX\w*|AMX\w+|FMA4?|F16C|BMI2?|LZCNT|POPCNT|V?AES|V?PCLMUL\w*|SHA|GFNI|CRC32)__\b"
    r"|\b__ARM_FEATURE_(?!BTI|PAC)\w+"
)
_HEADER_SUFFIXES = (".h", ".hpp", ".inc")
# TensorFlow gives these to most sources. Every CPU whose builds share code has them, so their order does not matter.
_IMPLIED = frozenset(("-msse3", "-msse4.2"))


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
    """Parses the answer to AQUERY. Up to Bazel 3 a file has its path, and later the number of its last part."""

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
        """Return the actions that the targets' outputs depend on.

        The graph also holds actions that nothing asks for, such as each object without -fPIC.
        """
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
    """Count the build's actions, since Bazel's own total has only those found so far, and pick the fragile targets."""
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
    """Yield the top-level messages of a protocol buffer's text form, with their plain fields. Not all are indented."""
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


# Compilers, protocols and parsers, and of TensorFlow's own code what is not named for kernels, hashes or the CPU.
_WITHOUT_KERNELS = re.compile(
    r"(bazel-out/[^/]+/bin/)?external/("
    r"llvm-project|stablehlo|shardy|triton|tf_runtime|com_github_grpc_grpc|grpc|boringssl|upb|com_google_protobuf"
    r"|com_google_absl(?!/absl/(crc|hash|random)/)|com_googlesource_code_re2|flatbuffers|jsoncpp_git|curl|icu"
    r"|org_sqlite|nsync|hwloc|cpuinfo"
    r")/"
    rf"|{_OWN}/(?!.*(kernel|runtime/|/cpu/|hash|/delegates/|/experimental/|platform/|lib/))"
    r"|.*\.pb\.cc$"
)
# These test the CPU only to choose between instructions with the same result, or no shared source includes them.
_HARMLESS = re.compile(
    r"external/("
    r"com_google_absl/absl/(base/config\.h|strings/numbers\.h|crc/internal/|random/internal/)"
    r"|boringssl/(src/)?crypto/internal\.h"
    r"|com_google_protobuf/(third_party/utf8_range/|src/google/protobuf/io/coded_stream\.h)"
    r"|llvm-project/(?!llvm/|mlir/)"
    r")"
)


class SourceTree:
    """Tells which code depends on the CPU's flags. Paths are Bazel's, and a file yet to be generated reads as empty."""

    def __init__(self, checkout: str, output_base: str) -> None:
        self._checkout, self._output_base = checkout, output_base
        self._repositories: Dict[str, bool] = {}

    def depends_on_cpu(self, action: Action) -> bool:
        """Tell whether a source tests the CPU, or can see a header that does.

        Eigen's headers do, as its types follow the widest vector. So all sources that can see them must have the same
        flags.
        """
        return any(map(self._has_such_header, action.repositories)) or self._tests_the_cpu(action.source)

    def _has_such_header(self, repository: str) -> bool:
        if repository not in self._repositories:
            root = os.path.join(self._output_base, repository)
            walk = () if re.fullmatch(_OWN, repository) else os.walk(root, followlinks=True)
            files = (os.path.join(folder, name) for folder, _, names in walk for name in names)
            headers = (os.path.relpath(path, self._output_base) for path in files if path.endswith(_HEADER_SUFFIXES))
            self._repositories[repository] = any(
                self._tests_the_cpu(path) for path in headers if not _HARMLESS.match(path)
            )
        return self._repositories[repository]

    def _tests_the_cpu(self, path: str) -> bool:
        root = self._output_base if path.startswith("external/") else self._checkout
        return bool(_TESTS_THE_CPU.search(text_of(os.path.join(root, path))))


def options_in_place_of(cpu: Flags, graph: Graph, tree: SourceTree) -> List[str]:
    """Return options that give the flags `cpu` only to the sources that may gain from them, or none.

    Bazel keys an object by its command line, so all kinds of CPU then share the other objects. A source keeps the flags
    unless `graph`, which was made with them, shows that it can do without.
    """
    compiles: DefaultDict[str, List[Action]] = collections.defaultdict(list)
    for action in graph.actions:
        if _split(action.machine_flags, cpu):
            compiles[action.source].append(action)

    shared: Set[str] = set()
    by_later_flags: DefaultDict[Flags, List[str]] = collections.defaultdict(list)
    for source, actions in compiles.items():
        later = {_later(action, cpu) for action in actions}
        if _WITHOUT_KERNELS.match(source) and not any(map(tree.depends_on_cpu, actions)):
            shared.add(source)
        elif len(later) > 1:
            return []
        else:
            by_later_flags[later.pop()].append(source)
    if not shared:
        return []
    # Bazel tries each pattern on the rule's label too, which has // in it. A rule's own flags must stay the last.
    return [
        _per_file(f"(?!.*//)(?!{_any_of(shared)}$)", cpu),
        *(_per_file(f"{_any_of(sources)}$", later) for later, sources in sorted(by_later_flags.items()) if later),
    ]


def first_difference(cpu: Flags, before: Graph, after: Graph) -> Optional[str]:
    """Return a source whose flags the options have changed otherwise than they should. BUILD files can test --copt."""
    now = {after.paths[action.outputs[0]]: action.machine_flags for action in after.actions if action.source}
    for action in before.actions:
        halves = _split(action.machine_flags, cpu)
        if halves:
            without = halves[0] + halves[1]
            tuned = without + cpu + _later(action, cpu)
            allowed = (tuned, without) if _WITHOUT_KERNELS.match(action.source) else (tuned,)
            if now.get(before.paths[action.outputs[0]]) not in allowed:
                return action.source
    return None


def with_options(recipe_options: Sequence[str], cpu: Flags, options: Sequence[str]) -> List[str]:
    """Return the recipe's options, with `options` in place of the --copt of the flags `cpu`."""
    halves = _split(tuple(recipe_options), tuple(f"--copt={flag}" for flag in cpu))
    return [*halves[0], *options, *halves[1]] if halves else list(recipe_options)


def _split(words: Flags, part: Flags) -> Optional[Tuple[Flags, Flags]]:
    """Return the words before and after the first place where `part` stands."""
    for start in range(len(words) - len(part) + 1):
        if words[start : start + len(part)] == part:
            return words[:start], words[start + len(part) :]
    return None


def _later(action: Action, cpu: Flags) -> Flags:
    """Return the flags that come after the CPU's and may overrule them."""
    _, later = _split(action.machine_flags, cpu) or ((), ())
    return () if _IMPLIED.issuperset(later) else later


def _per_file(pattern: str, flags: Flags) -> str:
    return f"--per_file_copt=^{pattern}@" + ",".join(flag.replace(",", r"\,") for flag in flags)


def _any_of(paths: Iterable[str]) -> str:
    """Return a Java pattern for just these paths, with each folder named once and no , or @, where Bazel splits."""
    folders: Dict[str, List[str]] = collections.defaultdict(list)
    for path in sorted(paths):
        folder, slash, name = re.sub(r"[^\w/-]", lambda found: f"\\x{{{ord(found.group()):x}}}", path).rpartition("/")
        folders[folder + slash].append(name)
    return "({})".format("|".join(f"{folder}({'|'.join(names)})" for folder, names in folders.items()))
