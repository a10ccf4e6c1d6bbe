"""Makes tffleet's own edits in a new checkout.

An edit names its file without a folder and finds its place by a pattern, so it fits every release and fork that has
the code. Where the code is gone, as after a patch of the user's, there is nothing to mend.
"""

import os
import re
from typing import Sequence

from ..records.source import Edit


def apply_edits(folder: str, edits: Sequence[Edit]) -> None:
    if not edits:
        return
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        for edit in edits:
            path = os.path.join(parent, edit["file"])
            if edit["file"] in names and not os.path.islink(path):
                _apply(path, edit)


def _apply(path: str, edit: Edit) -> None:
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
        text, count = re.subn(edit["pattern"], edit["replacement"], file.read())
    if count:
        with open(path, "w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            file.write(text)
