"""Which recipes compile code that is known to give wrong numbers, and which wheels were built without the cure.

All of it follows from the inputs of an id, so the manifest of an old wheel can be judged like a new recipe.
"""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

from ...module_utils.errors import FleetError
from ..cpu.names import cpu_named
from ..release.rows import WrongNumbers
from ..release.table import WRONG_NUMBERS

MENDED = "mended"  # the input that lists the cures, and so gives a mended recipe a new id
_FLAG = re.compile(r"(?:^|(?<=[\s=]))-m(arch=|no-)?([\w.-]+)")
_NOT_FOR_THE_WHEEL = re.compile(r"--(?:per_file_|host_)\w+[= ]\S+")


def faults_of(inputs: Mapping[str, Any]) -> list[WrongNumbers]:
    if inputs.get("package") != "tensorflow":
        return []
    return [row for row in WRONG_NUMBERS if _compiles_for(row.features.split(), inputs)]


def unmended_in(inputs: Mapping[str, Any]) -> list[WrongNumbers]:
    return [row for row in faults_of(inputs) if row.key not in inputs.get(MENDED, ())]


def _compiles_for(features: list[str], inputs: Mapping[str, Any]) -> bool:
    """Whether the first feature is on, after the user's own flags. It goes off with any of the others."""
    words = [
        inputs.get("configure_env", {}).get("CC_OPT_FLAGS", ""),
        *inputs.get("copts", ()),
        *inputs.get("bazel_flags", ()),
    ]
    on = features[0] in (inputs.get("cpu_features") or ())
    for prefix, name in _FLAG.findall(_NOT_FOR_THE_WHEEL.sub("", " ".join(words))):
        if prefix == "no-":
            on = on and name not in features
        elif prefix == "arch=":
            # A lesser -march does not undo the features that tffleet names one by one.
            with contextlib.suppress(FleetError):
                on = on or features[0] in cpu_named(name).features
        else:
            on = on or name == features[0]
    return on
