"""Reads a log that someone hands in, whatever it is packed or encoded in, and notices what is not text."""

import base64
import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from typing import Any, BinaryIO, Callable, Dict, Iterator, List, Optional

from ..errors import FleetError
from ..records.status import Finding
from .prefilter import BLOCK_SIZE
from .scan import diagnose_chunks

_HEAD = 4096
_LAYERS = 4
_UNPACKERS: Dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ\0": lzma.open}
_OTHER_FORMATS = {
    b"PK\3\4": "a zip archive",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\4\x22\x4d\x18": "compressed with lz4",
    b"7z\xbc\xaf": "a 7z archive",
    b"%PDF-": "a PDF document",
    b"$ANSIBLE_VAULT;": "encrypted with ansible-vault",
}
# The longer marks come first: that of UTF-32LE starts with that of UTF-16LE. Without a mark, ASCII's zeros tell.
_ENCODINGS = (
    (rb"\xff\xfe\0\0|\0\0\xfe\xff", "utf-32"),
    (rb"\xff\xfe|\xfe\xff", "utf-16"),
    (rb"\xef\xbb\xbf", "utf-8-sig"),
    (rb"([^\0]\0\0\0){4}", "utf-32-le"),
    (rb"(\0\0\0[^\0]){4}", "utf-32-be"),
    (rb"([^\0]\0){4}", "utf-16-le"),
    (rb"(\0[^\0]){4}", "utf-16-be"),
)
_BASE64 = re.compile(rb"(?=.{16})([A-Za-z0-9+/]{4}\r?\n?)+([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?\s*")
# All but the control characters that no terminal's output holds. Packed or random data has 9% of those.
_TEXT = bytes(sorted(set(range(256)) - {*range(1, 7), *range(16, 27), *range(28, 32)}))
_MOST_CONTROLS = 0.02
_REMEDY = "Unpack or convert it, and pass the text, as in `zstdcat FILE | tffleet diagnose -`."


class Reading:
    """One pass over a log. Afterwards, `empty` says whether it held no text at all."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._gap: Optional[FleetError] = None
        self.empty = True

    def findings(self) -> List[Finding]:
        """Raises if there are none and a part could not be read, since the failure may be in that part."""
        findings = diagnose_chunks(self._text())
        if self._gap and not findings:
            raise self._gap
        return findings

    def _text(self) -> Iterator[bytes]:
        zeros = False
        try:
            for number, chunk in enumerate(_chunks(self._stream, _LAYERS)):
                text = chunk.replace(b"\0", b"")  # a power cut leaves runs of them
                zeros = zeros or len(text) < len(chunk)
                self.empty = self.empty and not text.strip()
                if not _is_text(text):
                    if number == 0:
                        raise _refusal("is not text")
                    self._gap = _refusal("holds a part that is not text")
                yield text
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            self._gap = FleetError("unknown-format", f"The log cannot be read to its end: {error}.", "Copy it again.")
        if zeros and self.empty:
            self._gap = FleetError("unknown-format", "The log holds only zero bytes.", "Copy it again.")


class _Rejoined(io.RawIOBase):
    """A stream with the start that was already taken from it. A pipe cannot seek."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def read(self, size: int = -1) -> bytes:
        start = self._head.read(size)
        return start + self._rest.read(size - len(start))


def _chunks(stream: Any, layers: int) -> Iterator[bytes]:
    head = stream.read(_HEAD)
    whole = _Rejoined(head, stream)
    for mark, what in _OTHER_FORMATS.items():
        if head.startswith(mark):
            raise _refusal(f"is {what}")
    for mark, unpack in _UNPACKERS.items():
        if head.startswith(mark) and layers:
            return _chunks(unpack(whole), layers - 1)
    if _is_base64(head):
        message = "The log is encoded in Base64, as Ansible's slurp returns it."
        raise FleetError("unknown-format", message, "Decode it first, with the filter b64decode or `base64 -d`.")
    chunks = iter(lambda: whole.read(BLOCK_SIZE), b"")
    for sign, encoding in _ENCODINGS:
        if re.match(sign, head):
            return (text.encode("utf-8", "replace") for text in codecs.iterdecode(chunks, encoding, "replace"))
    return chunks


def _is_base64(head: bytes) -> bool:
    """A checksum or a long word has the same letters, but does not decode to a log."""
    whole_lines = head if len(head) < _HEAD or b"\n" not in head else head[: head.rindex(b"\n")]
    if not _BASE64.fullmatch(whole_lines):
        return False
    decoded = base64.b64decode(whole_lines)
    return decoded.startswith(tuple(_UNPACKERS)) or (b" " in decoded and _is_text(decoded))


def _is_text(chunk: bytes) -> bool:
    return len(chunk.translate(None, _TEXT)) <= _MOST_CONTROLS * len(chunk)


def _refusal(what: str) -> FleetError:
    return FleetError("unknown-format", f"The log {what}, so it could not be read.", _REMEDY)
