"""What a manifest says of its wheel, in the terms of someone who must choose one."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils.records.manifest import Manifest, build_of
from ..cpu.catalog import designs_within
from ..cpu.features import FEATURES
from ..recipe.faults import unmended_in
from ..settings.model import DECLARATIONS

_LIBC_OF_TAG = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


def describe(manifest: Manifest, known: Mapping[str, Manifest]) -> dict[str, Any]:
    """Of an adopted wheel only its name tells anything, and that does not say which CPUs it runs on."""
    origin = known.get(build_of(manifest) or "", manifest)
    recipe, built, name = origin["recipe"], origin["built"], manifest["wheel"]["name"]
    architecture = recipe.get("architecture") or next((known for known in FEATURES if known in name), None)
    features = recipe.get("cpu_features")
    table = FEATURES.get(architecture or "", {})
    python = re.search(r"-cp(\d)(\d+)-", name)
    return {
        "id": manifest["id"],
        "package": manifest["package"],
        "version": manifest["version"],
        "release": [int(number) for number in re.findall(r"\d+", manifest["version"])[:3]],
        "file": manifest["wheel"],
        "architecture": architecture,
        "cpu": None if features is None else _cpu_name(architecture or "", features),
        # In /proc/cpuinfo's words
        "cpu_needs": sorted(word for item in features or () if item in table for word in table[item].cpuinfo.split()),
        "python": f"{python[1]}.{python[2]}" if python else None,
        "libc": recipe.get("libc") or _libc_of(name),
        "cuda": cuda_in_words(recipe.get("cuda")),
        "options": [setting for setting in DECLARATIONS if recipe.get(setting) is True],
        "flags": compiler_flags(built["command"]) if built else [],
        "built": built,
        "wrong": "; ".join(row.effect for row in unmended_in(recipe)),
        "extra_packages": manifest.get("extra_packages", []),
        "dependencies": sorted(" ".join(file["name"].split("-")[:2]) for file in manifest["dependencies"]),
    }


def compiler_flags(command: Sequence[str]) -> list[str]:
    return [word.removeprefix("--copt=") for word in command if word.startswith("--copt=")]


def cuda_in_words(need: Mapping[str, Any] | None) -> str | None:
    if not need:
        return None
    libraries = [f"{label} {need[key]}" for key, label in (("cudnn", "cuDNN"), ("nccl", "NCCL")) if need.get(key)]
    capabilities = [f"compute capability {' and '.join(need['capabilities'])}"] if need.get("capabilities") else []
    return ", ".join([f"CUDA {need.get('version') or ''}".strip(), *libraries, *capabilities])


def _cpu_name(architecture: str, features: Sequence[str]) -> str:
    designs = designs_within(architecture, frozenset(features))
    return designs[0].name if designs else architecture


def _libc_of(name: str) -> str | None:
    if found := re.search(r"manylinux_(\d+)_(\d+)", name):
        return f"{found[1]}.{found[2]}"
    return next((libc for tag, libc in _LIBC_OF_TAG.items() if f"{tag}_" in name), None)
