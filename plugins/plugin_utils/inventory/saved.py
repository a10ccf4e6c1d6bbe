"""Lets Ansible read inventories and their variables as editors save them, and refuses those that are too large.

In a file that Ansible can read by itself, only the lines of settings are touched.
"""

import contextlib
import json
import math
import os
import re
import string
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import yaml
from ansible.errors import AnsibleParserError
from ansible.module_utils.common.text.converters import to_bytes, to_text
from ansible.plugins.loader import inventory_loader

from ..internals.loader import contents_of, reading_through
from ..internals.scope import check_patterns
from ..problems import library
from ..settings.model import NAMES

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# What Ansible makes of bytes that are not its kind of text.
_UNREADABLE = re.compile("[\0\udc80-\udcff]")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_NO_BREAK = "\xa0"
# A line up to its value, where text pasted from a web page has no-break spaces.
_LEAD = re.compile(r"[ \t\xa0-]*([\w.-]+:[ \xa0]+)?")
_YAML_LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|.|\\Z)", re.DOTALL)
# In a :vars section Ansible takes a comment for part of the value. In a pip requirement, ; starts a marker.
_INI_COMMENT = re.compile(
    r"""(\s*(?P<name>tf_(?:(constraints|wheel)|(?!constraints|wheel\b)\w+))[ \t]*="""
    r"""(?:[^"']|"[^"]*"|'[^']*')*?)[ \t](?(3)#|[#;]).*"""
)
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def as_text(data: bytes) -> str:
    """Decode a file as Ansible does, or by its real encoding if Ansible could not read it."""
    text: str = to_text(data, errors="surrogateescape")
    if not _UNREADABLE.search(re.sub(r"(?m)^[#;].*", "", text)):
        return text
    return str(library("charset_normalizer").from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best() or text)


def mended_ini(data: bytes) -> bytes:
    def without_comment(line: str) -> str:
        match = _INI_COMMENT.match(line)
        return f"{match[1]}\n" if match and match["name"] in NAMES else line

    lines = as_text(data).lstrip("\ufeff").splitlines(keepends=True)
    return bytes(to_bytes("".join(map(without_comment, lines)), errors="surrogateescape"))


def mended_yaml(data: bytes, holds: str = "variables") -> bytes:
    """Return YAML as UTF-8 and indented with spaces. `holds` is "groups" for an inventory."""
    if data.isascii() and not re.search(b"[\0\t]", data):
        return check_aliases(data)
    text = re.sub(r"(?m)^#.*[\udc80-\udcff].*", "#", as_text(data))
    lines = _YAML_LINE.findall(text)
    check_aliases(to_bytes(text, errors="surrogateescape"))
    try:
        misread = set(_lines_to_mend(yaml.compose(text, Loader=_Loader), holds))
    except (yaml.YAMLError, UnicodeError):
        text = text if _is_json(text) else _without_tabs("".join(map(_spaced, lines)))
    else:
        text = "".join(_spaced(line) if number in misread else line for number, line in enumerate(lines))
    return check_aliases(bytes(to_bytes(text, errors="surrogateescape")))


def _spaced(line: str) -> str:
    return _LEAD.sub(lambda lead: lead[0].replace(_NO_BREAK, " "), line, count=1)


def _lines_to_mend(node: yaml.Node | None, holds: str) -> Iterator[int]:
    """Yield the numbers of the lines that hold settings or the inventory's own structure."""
    if isinstance(node, yaml.ScalarNode) and not node.style:
        yield from range(node.start_mark.line, node.end_mark.line + 1)
    in_setting = False
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        name = str(key.value).strip()
        in_setting = name in NAMES or (in_setting and name != key.value)
        if holds != "variables":
            yield key.start_mark.line
            below = {"groups": "group", "hosts": "variables"}.get(holds)
            yield from _lines_to_mend(value, below or {"children": "groups", "hosts": "hosts"}.get(name, "variables"))
        elif in_setting:
            yield from range(key.start_mark.line, max(key.start_mark.line + 1, value.end_mark.line))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _without_tabs(text: str) -> str:
    """YAML forbids tabs in indentation. They are expanded only if their width does not change the meaning."""
    if not re.search(r"^ *\t", text, re.MULTILINE):
        return text
    expanded = [_expanded(text, width) for width in (2, 4, 8)]
    meanings = {repr(structure): option for option in expanded if (structure := _structure(option)) is not None}
    return next(iter(meanings.values())) if len(meanings) == 1 else text


def _expanded(text: str, width: int) -> str:
    return _INDENT.sub(lambda indent: indent[0].expandtabs(width), text)


def _structure(text: str) -> Any:
    check_aliases(to_bytes(text, errors="surrogateescape"))
    try:
        return yaml.load(text, Loader=_Loader)
    except (yaml.YAMLError, UnicodeError):
        return None


def read_as_saved(loader: Any, extra_vars: Sequence[str], inventory: str = "") -> None:
    """From now on `loader` mends the variables in group_vars and host_vars, and those of `-e @FILE`.

    Where ours refuses the `inventory`, Ansible goes on to its other readers. They get the same limits.
    """
    check_patterns(check_hosts)
    named = {os.path.abspath(os.path.expanduser(text[1:])) for text in extra_vars if text.startswith("@")}

    def load_from_file(file_name: str, *arguments: Any, **options: Any) -> Any:
        path = os.path.abspath(os.path.expanduser(os.fsdecode(file_name)))
        ours = path in named or not {"group_vars", "host_vars"}.isdisjoint(PurePath(path).parts)
        mend = check_aliases if inventory and path == os.path.abspath(inventory) else mended_yaml if ours else None
        with reading_through(loader, mend) if mend else contextlib.nullcontext():
            return type(loader).load_from_file(loader, file_name, *arguments, **options)

    loader.load_from_file = load_from_file


def parse_as_saved(inventory: Any, loader: Any, path: str, cache: bool = True) -> bool:
    """Hand an INI or YAML file to Ansible's own reader. Return False for a script or another format."""
    suffix, data = os.path.splitext(path)[1].lower(), contents_of(loader, path)
    is_yaml = suffix in (".yml", ".yaml", ".json")
    if not is_yaml:
        if suffix == ".toml" or (data.startswith((b"#!", b"\x7fELF")) and os.access(path, os.X_OK)):
            return False
        lines = map(str.strip, as_text(data).lstrip("\ufeff").splitlines())
        first = next((line for line in lines if line and line[0] not in "#;"), "")
        is_yaml = bool(re.match(r"---|\{|[^\s=]+:(\s|$)", first))
    with reading_through(loader, partial(mended_yaml, holds="groups") if is_yaml else mended_ini):
        inventory_loader.get(f"ansible.builtin.{'yaml' if is_yaml else 'ini'}").parse(inventory, loader, path, cache)
    check_hosts(len(inventory.hosts))
    return True


# A few bytes can stand for more than fits in memory, so sizes are counted before anything is expanded.
MOST_HOSTS = 100_000
MOST_VALUES = 5_000_000  # in one YAML file, with its aliases written out
MOST_ITEMS = 10_000  # in one setting
_RANGE = re.compile(r"\[(\d*|[a-zA-Z]):(\d+|[a-zA-Z])(?::(\d+))?\]")


def check_hosts(count: int, pattern: str = "") -> None:
    """Refuse an inventory that has too many hosts, or a range that would name too many, before it is expanded."""
    named = math.prod(_length(*bounds) for bounds in _RANGE.findall(pattern))
    if max(count, named) > MOST_HOSTS:
        what = f"The range {pattern} names {named:,} hosts" if named > MOST_HOSTS else "There are too many hosts"
        raise AnsibleParserError(f"{what}, and tffleet takes at most {MOST_HOSTS:,}")


def _length(first: str, last: str, step: str) -> int:
    start, end = (string.ascii_letters.index(text) if text.isalpha() else int(text or 0) for text in (first, last))
    return max(1, (end - start) // (int(step or 1) or 1) + 1)


def check_aliases(data: bytes) -> bytes:
    """Return `data`, unless it is YAML whose aliases multiply past the limit or hold themselves."""
    if b"*" not in data or b"&" not in data:
        return data
    try:
        root = yaml.compose(bytes(data), Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError:
        return data  # Ansible says what is wrong with it
    if root and _size(root, {}) > MOST_VALUES:
        raise AnsibleParserError(f"Its aliases multiply past tffleet's limit of {MOST_VALUES:,} values")
    return data


def _size(node: yaml.Node, known: dict[yaml.Node, float]) -> float:
    if isinstance(node, yaml.ScalarNode):
        return 1
    if node not in known:
        known[node] = math.inf
        children = node.value if isinstance(node, yaml.SequenceNode) else [value for _, value in node.value]
        known[node] = 1 + sum(_size(child, known) for child in children)
    return known[node]


def has_too_many_items(value: Any) -> bool:
    waiting, seen = [value], 0
    while waiting and seen <= MOST_ITEMS:
        item = waiting.pop()
        if isinstance(item, Mapping | list | tuple):
            waiting += item.values() if isinstance(item, Mapping) else item
            seen += len(item)
    return seen > MOST_ITEMS
