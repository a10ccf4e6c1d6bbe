"""Reaches into Ansible's loader of files, and into what it notes about the values that it reads."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from ...module_utils.redaction import redacted

try:
    from ansible._internal._datatag._tags import Origin
    from ansible.module_utils._internal._datatag import AnsibleTagHelper
except ImportError:  # before ansible-core 2.19
    Origin = AnsibleTagHelper = None


class Position(NamedTuple):
    source: str  # a file's path, or the text of an `-e`
    line: int | None = None


def position_of(value: Any) -> Position | None:
    """Return where Ansible noted that it read `value`. Before 2.19 it notes only YAML's text and containers."""
    if Origin is not None:
        tag = Origin.get_tag(value)
        return Position(str(tag.path), tag.line_num) if tag and tag.path else None
    path, line, _ = getattr(value, "ansible_pos", (None, None, None))
    return Position(str(path), line) if path and os.path.isabs(path) else None


def explanation(error: BaseException) -> str:
    """Return one of Ansible's errors as one line, with the place that it or one of its causes names."""
    text = " ".join(str(error).split()).rstrip(".")
    cause: BaseException | None = error
    while cause is not None:
        source = getattr(cause, "obj", None)
        path, line = position_of(source) or (getattr(source, "path", None), getattr(source, "line_num", None))
        if path:
            return redacted(f"{text} ({path}{f', line {line}' if line else ''}).")
        cause = cause.__cause__ or cause.__context__
    return redacted(f"{text}.")


def contents_of(loader: Any, path: str) -> bytes:
    """Return a file's bytes, decrypted if it is a vault."""
    return bytes(loader._get_file_contents(path)[0])


@contextlib.contextmanager
def reading_through(loader: Any, mend: Callable[[bytes], bytes]) -> Iterator[None]:
    """Inside this block, `loader` sees each file as `mend` leaves it."""
    original = loader._get_file_contents

    def mended(path: str) -> tuple[bytes, bool]:
        data, is_plaintext = original(path)
        return AnsibleTagHelper.tag_copy(data, mend(data)) if AnsibleTagHelper else mend(data), is_plaintext

    loader._get_file_contents = mended
    try:
        yield
    finally:
        loader._get_file_contents = original


def ciphertext_of(value: Any) -> str | None:
    """Return the ciphertext of a `!vault` value, or None for any other value."""
    text: str | bytes | None = getattr(value, "_ciphertext", None)
    return text.decode() if isinstance(text, bytes) else text


def plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str):
        # str() of some of Ansible's subclasses returns the subclass again.
        return "".join([value, ""])
    if isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    return float(value) if isinstance(value, float) else value
