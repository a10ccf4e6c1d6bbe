"""Goes back to the text that set a variable, for its place and for how its numbers were typed."""

import ast
import contextlib
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import yaml
from ansible.errors import AnsibleError

from ..internals.loader import Position, contents_of, position_of
from .saved import as_text, mended_yaml

_NUMBER_TAGS = ("tag:yaml.org,2002:int", "tag:yaml.org,2002:float", "tag:yaml.org,2002:bool")
_EXPONENT = re.compile(r"[0-9]+e[0-9]+")  # text to YAML, a number to JSON
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Occurrence(NamedTuple):
    name: str
    lines: tuple[int, ...]  # of the variable's name and of the number
    number: int | float | None = None
    typed: str = ""


class Spellings:
    """This reads each source once, and only when it is asked about it."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader
        self._indexes: dict[str, dict[tuple[str, str, int | None], set[str]]] = {}

    def places(self, key: str, value: Any, sources: Sequence[str]) -> list[Position]:
        """Return where `key` got this value: one place, or those of `sources` that cannot be told apart."""
        if noted := position_of(value):
            return [noted]
        # When a later source overrules a value, Ansible keeps the first source's key.
        first = position_of(key)
        if first and len(sources) < 2:
            return [first]
        mark = repr(value) if isinstance(value, int | float) else "None"
        found = [source for source in sources if (key, mark, None) in self._index(source)]
        if first and (key, mark, first.line) not in self._index(first.source):
            found = [source for source in found if source != first.source]
        return [first if first and first.source == source else Position(source) for source in found]

    def typed(self, name: str, number: int | float, places: Sequence[Position]) -> str | None:
        """Return how `number` is written in the value of `name`, unless it is written in more than one way."""
        found: set[str] = set()
        for source, line in places:
            index = self._index(source)
            found |= index.get((name, repr(number), line)) or index.get((name, repr(number), None)) or set()
        return found.pop() if len(found) == 1 else None

    def _index(self, source: str) -> dict[tuple[str, str, int | None], set[str]]:
        if source not in self._indexes:
            index = self._indexes[source] = defaultdict(set)
            for name, lines, number, typed in _occurrences(self._text(source)):
                for line in (*lines, None):
                    index[name, repr(number), line].add(typed)
        return self._indexes[source]

    def _text(self, source: str) -> str:
        if not os.path.isabs(source):
            return source
        try:
            return as_text(mended_yaml(contents_of(self._loader, source), "groups")).lstrip("\ufeff")
        except (AnsibleError, OSError):
            return ""


def _occurrences(text: str) -> Iterator[Occurrence]:
    try:
        root = yaml.compose(text, Loader=_Loader)
    except (yaml.YAMLError, UnicodeError):
        root = None
    return _in_yaml(root, None, ()) if isinstance(root, yaml.CollectionNode) else _in_ini(text)


def _in_yaml(node: yaml.Node, key: yaml.Node | None, above: tuple[yaml.Node, ...]) -> Iterator[Occurrence]:
    """Yield the settings and the numbers below `node`. `key` is the name of the setting that `node` lies in."""
    if node in above:
        return
    if isinstance(node, yaml.MappingNode):
        for name, value in node.value:
            if key is None and str(name.value).startswith("tf_"):
                yield Occurrence(name.value, (name.start_mark.line + 1,))
                yield from _in_yaml(value, name, (*above, node))
                continue
            yield from _in_yaml(name, key, (*above, node))
            yield from _in_yaml(value, key, (*above, node))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _in_yaml(item, key, (*above, node))
    elif key is not None and (node.tag in _NUMBER_TAGS or _EXPONENT.fullmatch(node.value)):
        number = float(node.value) if node.tag not in _NUMBER_TAGS else _CONSTRUCTOR.construct_document(node)
        yield Occurrence(key.value, (key.start_mark.line + 1, node.start_mark.line + 1), number, node.value)


def _in_ini(text: str) -> Iterator[Occurrence]:
    for line, content in enumerate(text.splitlines(), start=1):
        for name, value in _assignments(content.strip()):
            yield Occurrence(name, (line,))
            for typed in re.findall(r"(?<![\w.'\"])(?:[0-9][\w.]*|True|False)", value.split("#")[0]):
                with contextlib.suppress(ValueError, SyntaxError):
                    yield Occurrence(name, (line,), ast.literal_eval(typed), typed)


def _assignments(line: str) -> list[tuple[str, str]]:
    if "tf_" not in line or line[0] in "#;":
        return []
    try:
        words = [line] if re.match(r"tf_\w+\s*=", line) else shlex.split(line, comments=True)
    except ValueError:
        return []
    return [(match[1], match[2]) for word in words if (match := re.match(r"(tf_\w+)\s*=(.*)", word))]
