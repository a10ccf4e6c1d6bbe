"""Reads a log that someone hands in, which may be compressed or in UTF-16, and notices what is not text."""

import bz2
import codecs
import gzip
import io
import itertools
import lzma
import re
import zlib
from typing import Any, Callable, Dict, Iterator, List, Optional

from ..errors import FleetError
from ..records.status import Finding
from .prefilter import BLOCK_SIZE
from .scan import diagnose_chunks

_UNPACKERS: Dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
# These look like text, so they would pass for a healthy log. A checksum has letters of only one case.
_ENCODED = re.compile(rb"\$ANSIBLE_VAULT;|(?=.{16})(?=\S*[a-z])(?=\S*[A-Z])[A-Za-z0-9+/=\r\n]+\Z")
# All but the control characters that no terminal's output holds. Packed or random data has 9% of those.
_TEXT = bytes(sorted(set(range(256)) - {*range(1, 7), *range(16, 27), *range(28, 32)}))
_MOST_CONTROLS = 0.02
_UNPACK = "Unpack or convert it, and pass the text, as in `zstdcat FILE | tffleet diagnose -`."


class Reading:
    """This makes one pass over a log. Afterwards, `empty` says whether the log held no text at all."""

    def __init__(self, stream: Any) -> None:
        self._stream = io.BufferedReader(stream)
        self._gap: Optional[FleetError] = None
        self.empty = True

    def findings(self) -> List[Finding]:
        """Diagnose the log. Raise if nothing is found and a part was unreadable, since the failure may be in it."""
        findings = diagnose_chunks(self._text())
        if self._gap and not findings:
            raise self._gap
        return findings

    def _text(self) -> Iterator[bytes]:
        zeros = False
        try:
            for number, chunk in enumerate(_chunks(self._stream)):
                text = chunk.replace(b"\0", b"")  # a power cut leaves runs of them
                zeros = zeros or len(text) < len(chunk)
                self.empty = self.empty and not text.strip()
                if len(text.translate(None, _TEXT)) > _MOST_CONTROLS * len(text):
                    if number == 0:
                        raise _unreadable("is not text, nor compressed once with gzip, bzip2 or xz", _UNPACK)
                    self._gap = _unreadable("holds a part that is not text", _UNPACK)
                yield text
        except (EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            self._gap = _unreadable(f"cannot be read to its end: {error}", "Copy it again.")
        if zeros and self.empty:
            self._gap = _unreadable("holds only zero bytes", "Copy it again.")


def _chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    """Yield the log unpacked and as UTF-8."""
    start = stream.peek()
    log = next((unpack(stream) for mark, unpack in _UNPACKERS.items() if start.startswith(mark)), stream)
    first = log.read(BLOCK_SIZE)
    if _ENCODED.match(first):
        remedy = "Decode it first, with the filter b64decode, `base64 -d` or `ansible-vault view`."
        raise _unreadable("is in Base64, as Ansible's slurp returns it, or encrypted with ansible-vault", remedy)
    chunks = itertools.chain([first], iter(lambda: log.read(BLOCK_SIZE), b""))
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell's > writes it
        return (text.encode("utf-8", "replace") for text in codecs.iterdecode(chunks, "utf-16", "replace"))
    return (chunk[len(codecs.BOM_UTF8) :] if chunk.startswith(codecs.BOM_UTF8) else chunk for chunk in chunks)


def _unreadable(reason: str, remedy: str) -> FleetError:
    return FleetError("unknown-format", f"The log {reason}.", remedy)
