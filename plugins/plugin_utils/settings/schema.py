"""How a setting is declared. Validation and docs/settings.md both come from these declarations."""

from dataclasses import field
from typing import Any, Literal

Kind = Literal[
    "boolean",
    "integer",
    "megabytes",  # 8000, 8G or 8 GB
    "text",
    "version",  # text that YAML may have read as a number
    "versions",
    "toggle_or_version",  # false, true (held as "auto") or a version
    "list",  # a list, or comma-separated text
    "words",  # a list, or one string that is split as a shell would
    "mapping",
    "folders",  # a mapping of Bazel's repositories to paths
    "path",  # on the controller; held absolute
    "paths",
]


def setting(default: Any, kind: Kind, doc: str, choices: tuple[str, ...] = (), secret: bool = False) -> Any:
    """A field that users set as `tf_` and its name. Where the default is None, `auto` means the default too."""
    metadata = {"kind": kind, "doc": doc, "choices": choices, "secret": secret}
    if isinstance(default, dict):
        return field(default_factory=dict, metadata=metadata, hash=False)
    return field(default=default, metadata=metadata)
