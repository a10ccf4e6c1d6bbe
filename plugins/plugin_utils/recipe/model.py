"""A recipe is all that decides what a wheel is. Hosts with equal recipes share one build.

Some wheels are known to compute wrongly, such as those that quantize with AVX-512. That follows from the inputs of an
id, so the same check judges a recipe and the manifest of an old wheel.
"""

import contextlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ...module_utils.errors import FleetError, without_credentials
from ...module_utils.records.needs import CudaNeed, PythonNeed
from ...module_utils.records.source import Patch
from ...module_utils.source.patches import identity_of
from ...module_utils.storage import digest_of
from ..cpu.catalog import cpu_named
from ..cpu.features import Cpu
from ..release.requirements import shaping
from ..release.table import WRONG_NUMBERS, WrongNumbers
from ..settings.model import DECLARATIONS, Settings
from ..versions import canonical_ref

# Settings that enter the id as they are. One at its default is left out, so that a new setting changes no old id.
_SHAPING = [name for name, about in DECLARATIONS.items() if about.shapes and not about.resolved]
_DEFAULTS = Settings().to_json()

MENDED = "mended"  # the input that names the faults which a recipe works around, and so gives it a new id
_FLAG = re.compile(r"(?:^|(?<=[\s=]))-m(arch=|no-)?([\w.-]+)")
_NOT_FOR_THE_WHEEL = re.compile(r"--(?:per_file_|host_)\w+[= ]\S+")


@dataclass(frozen=True)
class Recipe:
    settings: Settings
    cpu: Cpu | None  # cpu and libc are unknown only in a plan without facts
    libc: str | None
    python: PythonNeed
    cuda: CudaNeed | None
    patches: tuple[Patch, ...] = ()
    # The constraints in its id, if they are not just those that shape the wheel.
    hashed: tuple[str, ...] | None = None

    @cached_property
    def inputs(self) -> dict[str, Any]:
        """These are what the id hashes: the request and the target, and nothing of the builder or the run."""
        constraints = shaping(self.settings.constraints) if self.hashed is None else list(self.hashed)
        values = self.settings.to_json() | {"constraints": constraints}
        inputs = {name: _public(values[name]) for name in _SHAPING if values[name] != _DEFAULTS[name]}
        inputs |= {
            "package": self.settings.package,
            "source": without_credentials(self.settings.source),
            "ref": canonical_ref(self.settings.version or ""),
            "python": self.python["abi"],
            "architecture": self.cpu.architecture if self.cpu else None,
            "cpu_features": sorted(self.cpu.features) if self.cpu else None,
            "libc": self.libc,
        }
        if self.patches:
            inputs["patches"] = [identity_of(patch) for patch in self.patches]
        if self.settings.companions:
            inputs["io_source"] = without_credentials(self.settings.io_source)
        if self.cuda:
            inputs["cuda"] = {name: value for name, value in self.cuda.items() if name != "paths"}
        if faults := faults_of(inputs):
            inputs[MENDED] = [fault.key for fault in faults]
        return inputs

    @cached_property
    def id(self) -> str:
        return digest_of(self.inputs)

    @cached_property
    def compile_key(self) -> str:
        return compile_key(self.inputs)

    @cached_property
    def apart(self) -> "Recipe":
        """Return the same recipe with all of its constraints in its id."""
        return replace(self, hashed=self.settings.constraints) if self.settings.constraints else self

    @cached_property
    def unmended_id(self) -> str:
        """Return the id that this request had before its wrong numbers were known."""
        return digest_of({name: value for name, value in self.inputs.items() if name != MENDED})

    def to_json(self) -> dict[str, Any]:
        return {
            "settings": self.settings.to_json(),
            "cpu": self.cpu.to_json() if self.cpu else None,
            "libc": self.libc,
            "python": self.python,
            "cuda": self.cuda,
            "patches": list(self.patches),
            "hashed": None if self.hashed is None else list(self.hashed),
        }

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> "Recipe":
        return cls(
            Settings.from_json(value["settings"]),
            Cpu.from_json(value["cpu"]) if value["cpu"] else None,
            value["libc"],
            value["python"],
            value["cuda"],
            tuple(value["patches"]),
            None if value.get("hashed") is None else tuple(value["hashed"]),
        )


def _public(value: Any) -> Any:
    """The inputs go into the manifest, which anyone may read. A new password also makes no other wheel."""
    if isinstance(value, dict):
        return {name: _public(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_public(item) for item in value]
    return without_credentials(value) if isinstance(value, str) else value


def compile_key(inputs: Mapping[str, Any]) -> str:
    """Return a value that is equal for recipes which compile the same wheel."""
    return digest_of({**inputs, "constraints": shaping(inputs.get("constraints", ()))})


def faults_of(inputs: Mapping[str, Any]) -> list[WrongNumbers]:
    if inputs.get("package") != "tensorflow":
        return []
    return [row for row in WRONG_NUMBERS if _compiles_for(row.features.split(), inputs)]


def unmended_in(inputs: Mapping[str, Any]) -> list[WrongNumbers]:
    return [row for row in faults_of(inputs) if row.key not in inputs.get(MENDED, ())]


def _compiles_for(features: list[str], inputs: Mapping[str, Any]) -> bool:
    """Return whether the first feature is on, after the user's own flags. It goes off with any of the others."""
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
