"""Drops nearly all of a log at the speed of a substring search, before any regular expression sees it.

A log may have a gigabyte, and Python's `re` would pass over it once for each of some 600 patterns. So each pattern is
reduced to the plain text that all of its matches hold. A block of the log is searched only for the patterns whose words
it has, and only the lines with their keywords are kept.
"""

import re
import string
from typing import Dict, Iterable, Iterator, List, Tuple

BLOCK_SIZE = 1 << 18
_REACH = 1500  # how far from its keyword a message may extend
_HEAD = 200  # the start of a line says whether it is only a warning
_COLOUR = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")


def plain_blocks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the log in whole lines, without colours or carriage returns. An endless line comes in pieces."""
    rest = b""
    for chunk in chunks:
        block = rest + chunk.replace(b"\r", b"\n")
        end = block.rfind(b"\n") + 1
        rest = block[end:]
        if len(rest) > BLOCK_SIZE:
            end, rest = len(block), rest[:_HEAD] + rest[-2 * _REACH :]
        yield _without_colours(block[:end])
    yield _without_colours(rest)


def lines_near(block: bytes, keywords: Iterable[bytes]) -> str:
    """Return the lines that hold a keyword, in order. A long line is cut to its start and what is near the keyword."""
    lines: Dict[int, bytes] = {}
    for keyword in keywords:
        hit = block.find(keyword)
        while hit >= 0:
            start = block.rfind(b"\n", 0, hit) + 1
            end = block.find(b"\n", hit)
            if end < 0:
                end = len(block)
            if end - start <= 2 * _REACH:
                lines[start] = block[start:end]
            else:
                near = max(start, hit - _REACH)
                lines[hit] = block[start : min(near, start + _HEAD)] + block[near : min(end, hit + _REACH)]
                end = min(end, hit + _REACH // 2)
            hit = block.find(keyword, end)
    return b"\n".join(lines[start] for start in sorted(lines)).decode("utf-8", "replace")


def _without_colours(block: bytes) -> bytes:
    return _COLOUR.sub(b"", block) if b"\x1b" in block else block


_TOKEN = re.compile(r"(\\.|\[\^?\]?[^]]*\]|.)([?*+]|\{[0-9,]+\})?")  # an atom, and how often it is repeated
_LITERAL = re.compile(r"\\\W|[^.^$]")
_TELLING = 4  # a shorter keyword is on too many lines
_ONLY_LETTERS = bytes(byte if chr(byte) in string.ascii_letters else ord(" ") for byte in range(256))
_LETTERS_IN_LINES = _ONLY_LETTERS[: ord("\n")] + b"\n" + _ONLY_LETTERS[ord("\n") + 1 :]


class Vocabulary:
    """This holds the distinct words of a block. A log repeats itself, so they are a small part of it."""

    def __init__(self, block: bytes) -> None:
        # Most lines differ only in their numbers, and dropping those first spares splitting them into words.
        lines = set(block.translate(_LETTERS_IN_LINES).split(b"\n"))
        self.words = set(b" ".join(lines).split())
        self.text = b" " + b" ".join(self.words) + b" "


class Clues:
    """Every match of a pattern holds each of these literals, and one alternative of each of these groups."""

    def __init__(self, literals: List[str], groups: List[List["Clues"]]) -> None:
        self.keywords = _keywords(literals, groups)
        self._groups = groups
        spaced = [literal.encode().translate(_ONLY_LETTERS) for literal in literals]
        self._words = {word for text in spaced for word in text.split(b" ")[1:-1] if word}
        # A literal's first and last letters may be only part of a word.
        self._pieces = [piece for text in spaced for end in (rb"^\w+ ?", rb" \w+$") for piece in re.findall(end, text)]

    def are_in(self, vocabulary: Vocabulary) -> bool:
        return (
            self._words <= vocabulary.words
            and all(piece in vocabulary.text for piece in self._pieces)
            and all(any(clues.are_in(vocabulary) for clues in group) for group in self._groups)
        )


def _keywords(literals: List[str], groups: List[List[Clues]]) -> List[str]:
    """Return texts of which every match holds one: the longest literal, or for lack of a good one a group's."""
    longest = max(literals, key=len)
    choices = [[longest]]
    if len(longest) < _TELLING:
        usable = (group for group in groups if all(clues.keywords for clues in group))
        choices += [[keyword for clues in group for keyword in clues.keywords] for group in usable]
    best = max(choices, key=lambda keywords: min(map(len, keywords)))
    return [keyword for keyword in best if keyword]


def clues_of(pattern: str) -> Clues:
    (clues, *others), _ = _group(iter(_TOKEN.findall(pattern)))
    if others or not clues.keywords:
        raise ValueError(f"Put the alternatives of {pattern} into a group, and give each some literal text")
    return clues


def _group(tokens: Iterator[Tuple[str, str]]) -> Tuple[List[Clues], str]:
    """Read tokens up to the closing bracket, and return the alternatives and how often the group is repeated."""
    alternatives: List[Clues] = []
    literals = [""]
    groups: List[List[Clues]] = []
    for atom, repetition in tokens:
        if atom == ")":
            return [*alternatives, Clues(literals, groups)], repetition
        if atom == "|":
            alternatives.append(Clues(literals, groups))
            literals, groups = [""], []
        elif not repetition and atom != "(" and _LITERAL.fullmatch(atom):
            literals[-1] += atom[-1]
        else:
            literals.append("")
            if atom == "(":
                inner, repeated = _group(tokens)
                groups += [inner] if repeated in ("", "+") else []
    return [*alternatives, Clues(literals, groups)], ""


def parts_of(pattern: str) -> List[str]:
    """Cut a pattern at each `.*` outside a group. Searching for the parts in turn takes linear time on a long line."""
    parts = [""]
    for piece in pattern.split(".*"):
        parts[-1] += piece
        bare = re.sub(r"\\.", "", parts[-1])
        if bare.count("(") == bare.count(")"):
            parts.append("")
        else:
            parts[-1] += ".*"
    return parts[:-1]
