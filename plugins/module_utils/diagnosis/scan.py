"""Names the causes of a failure in a log of any size, root cause first."""

import functools
import heapq
import re
from typing import Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence, Set, Tuple

from ..records.status import Finding
from ..redaction import redacted
from .prefilter import BLOCK_SIZE, Vocabulary, clues_of, lines_near, parts_of, plain_blocks
from .rows import Rank, Signature
from .signatures import NOISE, RECOVERIES, SIGNATURES

_QUOTED = 1000
_NOISE = re.compile("|".join(NOISE))
_FRAME = re.compile(r'File "([^"]+)", line [0-9]+')
# These frames only pass an error on. The fault is their caller's.
_GO_BETWEEN = re.compile(r"<frozen |<__array|/importlib/|/numpy/|/six\.py|, in (__getattr__|__array__|_load)$")
_OTHER_EXCEPTION = re.compile(r"\w(Error|Exception): |Traceback \(most")
_OF_TRACEBACKS = (b'File "', b"Error: ", b"Exception: ", b"Traceback (most")
_TRACEBACK_SIZE = 3000  # how far above an exception its last frames may be


class _Hit(NamedTuple):
    rank: int
    place: Tuple[int, int]  # the block, and the line's offset in the lines that were kept of it
    row: int
    line: str

    @property
    def signature(self) -> Signature:
        return SIGNATURES[self.row]


class _Matcher:
    def __init__(self, row: int, pattern: str) -> None:
        self.row = row
        self.clues = clues_of(pattern)
        self._parts = parts_of(pattern)

    def lines(self, text: str, start: int = 0) -> Iterator[Tuple[int, str]]:
        """Yield the lines that match, with their offsets."""
        for offset, line in heapq.merge(*(_lines_with(keyword, text, start) for keyword in self.clues.keywords)):
            if self._end_of_match(line) is not None:
                yield offset, line

    def quote(self, line: str) -> str:
        line = redacted(line)
        end = self._end_of_match(line) or 0
        return line[end - _QUOTED // 2 if end > _QUOTED else 0 :][:_QUOTED].strip()

    def _end_of_match(self, line: str) -> Optional[int]:
        end = 0
        for part in self._parts:
            match = _compiled(part).search(line, end)
            if match is None:
                return None
            end = match.end()
        return end


def _lines_with(keyword: str, text: str, start: int) -> Iterator[Tuple[int, str]]:
    hit = text.find(keyword, start)
    while hit >= 0:
        start, end = text.rfind("\n", 0, hit) + 1, text.index("\n", hit)
        yield start, text[start:end]
        hit = text.find(keyword, end)


# Every task imports this module and few diagnose anything, so patterns are prepared only when they are needed.
_compiled = functools.lru_cache(maxsize=None)(re.compile)


@functools.lru_cache(maxsize=None)
def _matchers() -> Tuple[List[_Matcher], ...]:
    """Return the matchers of the signatures, of the recoveries, and of the signatures' `given` and `unless`."""
    return (
        [_Matcher(row, pattern) for row, signature in enumerate(SIGNATURES) for pattern in signature.patterns],
        [_Matcher(row, recovery.pattern) for row, recovery in enumerate(RECOVERIES)],
        [_Matcher(row, signature.given) for row, signature in enumerate(SIGNATURES) if signature.given],
        [_Matcher(row, signature.unless) for row, signature in enumerate(SIGNATURES) if signature.unless],
    )


def diagnose_text(text: str) -> List[Finding]:
    starts = range(0, len(text), BLOCK_SIZE)
    return diagnose_chunks(text[start : start + BLOCK_SIZE].encode("utf-8", "replace") for start in starts)


def diagnose_file(path: str, offset: int = 0) -> List[Finding]:
    """Diagnose what a log holds from byte `offset` on."""
    with open(path, "rb") as file:
        if offset:
            file.seek(offset)
        return diagnose_chunks(iter(lambda: file.read(BLOCK_SIZE), b""))


def diagnose_chunks(chunks: Iterable[bytes]) -> List[Finding]:
    seen: Dict[int, _Hit] = {}
    not_given = {row for row, signature in enumerate(SIGNATURES) if signature.given}
    excused: Set[int] = set()
    previous = b""
    for number, block in enumerate(plain_blocks(chunks)):
        vocabulary = Vocabulary(block)
        possible = [[one for one in kind if one.clues.are_in(vocabulary)] for kind in _matchers()]
        failures, recoveries, givens, excuses = possible
        keywords = {word.encode() for kind in possible for one in kind for word in one.clues.keywords}
        above = ""  # a traceback may begin in the block before
        if any(SIGNATURES[one.row].raised_in for one in failures):
            keywords.update(_OF_TRACEBACKS)
            above = lines_near(previous[-_TRACEBACK_SIZE:], _OF_TRACEBACKS) + "\n"
        text = above + lines_near(block, sorted(keywords)) + "\n"
        _note_hits(seen, number, text, len(above), failures, recoveries)
        not_given -= {given.row for given in givens if any(given.lines(text))}
        excused |= {excuse.row for excuse in excuses if any(excuse.lines(text))}
        previous = block
    return _findings(_by_weight(sorted(seen[row] for row in seen.keys() - not_given - excused)))


def _note_hits(
    seen: Dict[int, _Hit],
    block: int,
    text: str,
    start: int,
    failures: Sequence[_Matcher],
    recoveries: Sequence[_Matcher],
) -> None:
    """Keep the first line of each signature, but none that a later success has overcome."""
    starts: Dict[int, int] = {}
    for matcher in recoveries:
        causes = RECOVERIES[matcher.row].causes
        for offset, _ in list(matcher.lines(text, start))[-1:]:
            for row in (row for row, signature in enumerate(SIGNATURES) if causes is None or signature.cause in causes):
                seen.pop(row, None)
                starts[row] = max(offset, starts.get(row, 0))
    for matcher in failures:
        row, signature = matcher.row, SIGNATURES[matcher.row]
        if row in seen and seen[row].place[0] < block:
            continue
        for offset, line in matcher.lines(text, starts.get(row, start)):
            if signature.raised_in and not _compiled(signature.raised_in).search(_raiser(text, offset)):
                continue
            if signature.explains or signature.despite_noise or not _NOISE.search(line):
                hit = _Hit(signature.rank, (block, offset), row, matcher.quote(line))
                seen[row] = min(hit, seen.get(row, hit))
                break


def _raiser(text: str, offset: int) -> str:
    """Return the file whose code raised the exception on the line at `offset`, or "" if no traceback leads there."""
    for line in reversed(text[max(0, offset - _TRACEBACK_SIZE) : offset].splitlines()):
        frame = _FRAME.search(line)
        if frame and not _GO_BETWEEN.search(line):
            return frame.group(1)
        if not frame and _OTHER_EXCEPTION.search(line) and not _NOISE.search(line):
            break
    return ""


def _by_weight(hits: List[_Hit]) -> List[_Hit]:
    """Return the failures, after the warning that explains the first of them. Other warnings are dropped."""
    overruled = {cause for hit in hits for cause in hit.signature.overrules}
    failures = [one for one in hits if not one.signature.explains and one.signature.cause not in overruled]
    if not failures:
        return []
    first = failures[0]
    if first.signature.cause == "unknown":
        # The most telling line stays, but a compile that failed is still a compile's failure.
        compiles = [hit.row for hit in failures if hit.signature.cause == "compile-error"]
        first = first._replace(row=compiles[0]) if compiles else first
    reasons = [hit for hit in hits if first.signature.cause in hit.signature.explains]
    return [*reasons[:1], first, *failures[1:]]


def _findings(hits: List[_Hit]) -> List[Finding]:
    """Keep one finding for each cause and each line: `internal compiler error: Killed` is only about memory."""
    findings: Dict[str, Finding] = {}
    explained = set()
    for hit in hits:
        if findings and hit.rank >= Rank.HINT:
            break
        signature = hit.signature
        if hit.place not in explained:
            explained.add(hit.place)
            finding: Finding = {"cause": signature.cause, "line": hit.line, "remedy": signature.advice}
            findings.setdefault(signature.cause, finding)
    return list(findings.values())
