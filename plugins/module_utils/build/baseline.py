"""Takes the CPU's flags off the sources that gain nothing from them, so that all kinds of CPU share their objects.

Bazel keys an object by its command line. So the flags are not given to every compile with --copt, but to all except
those sources with --per_file_copt. A source keeps the flags unless the action graph shows that it can do without.
"""

import collections
import os
import re
from typing import DefaultDict, Dict, Iterable, List, Optional, Sequence, Set, Tuple

from ..files import text_of
from .graph import Action, Graph

Flags = Tuple[str, ...]

_OWN = r"(tensorflow|external/(local_)?(xla|tsl))"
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
_TESTS_THE_CPU = re.compile(
    r"\b__(SSE3|SSSE3|SSE4\w+|AVX\w*|AMX\w+|FMA4?|F16C|BMI2?|LZCNT|POPCNT|V?AES|V?PCLMUL\w*|SHA|GFNI|CRC32)__\b"
    r"|\b__ARM_FEATURE_(?!BTI|PAC)\w+"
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
_HEADERS = (".h", ".hpp", ".inc")
# TensorFlow gives these to most sources. Every CPU whose builds share code has them, so their order does not matter.
_IMPLIED = frozenset(("-msse3", "-msse4.2"))


class Tree:
    """Tells which code depends on the CPU's flags. Paths are Bazel's, and a file yet to be generated reads as empty."""

    def __init__(self, checkout: str, output_base: str) -> None:
        self._checkout, self._output_base = checkout, output_base
        self._repositories: Dict[str, bool] = {}

    def depends_on_cpu(self, action: Action) -> bool:
        """Eigen's headers test the CPU, as its types follow the widest vector. So all that can see them must agree."""
        return any(map(self._has_such_header, action.repositories)) or self._tests_the_cpu(action.source)

    def _has_such_header(self, repository: str) -> bool:
        if repository not in self._repositories:
            root = os.path.join(self._output_base, repository)
            walk = () if re.fullmatch(_OWN, repository) else os.walk(root, followlinks=True)
            files = (os.path.join(folder, name) for folder, _, names in walk for name in names)
            headers = (os.path.relpath(path, self._output_base) for path in files if path.endswith(_HEADERS))
            self._repositories[repository] = any(
                self._tests_the_cpu(path) for path in headers if not _HARMLESS.match(path)
            )
        return self._repositories[repository]

    def _tests_the_cpu(self, path: str) -> bool:
        root = self._output_base if path.startswith("external/") else self._checkout
        return bool(_TESTS_THE_CPU.search(text_of(os.path.join(root, path))))


def options_in_place_of(cpu: Flags, graph: Graph, tree: Tree) -> List[str]:
    """Return the options to use in place of the flags `cpu`, or none. `graph` was made with those flags."""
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
    """A Java pattern for exactly these paths, with each folder named once. Bazel splits the option at , and @."""
    folders: Dict[str, List[str]] = collections.defaultdict(list)
    for path in sorted(paths):
        folder, slash, name = re.sub(r"[^\w/-]", lambda found: f"\\x{{{ord(found.group()):x}}}", path).rpartition("/")
        folders[folder + slash].append(name)
    return "({})".format("|".join(f"{folder}({'|'.join(names)})" for folder, names in folders.items()))
