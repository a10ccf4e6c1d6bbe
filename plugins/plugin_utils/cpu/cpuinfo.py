"""CPUs as /proc/cpuinfo describes them."""

import re
from functools import lru_cache

from ...module_utils.errors import FleetError
from .catalog import ARM_PARTS, DESIGNS, designs_within, features_of
from .features import FEATURES, Cpu, usable

_FEATURE_LINE = re.compile(r"^[ \t]*(flags|features)[ \t]*:(.*)$", re.MULTILINE | re.IGNORECASE)
_ARM_PART = re.compile(r"^CPU part[ \t]*: (0x[0-9a-f]+)", re.MULTILINE)
_SAME_ARCHITECTURE = {"amd64": "x86_64", "arm64": "aarch64", "armv8l": "armv7l"}


def feature_lines(cpuinfo: str) -> tuple[str, ...]:
    """All that matters of the text, which makes like hosts equal although their clock speeds differ."""
    return tuple(sorted({line for _, line in _FEATURE_LINE.findall(cpuinfo)}))


def canonical_architecture(architecture: str) -> str:
    return _SAME_ARCHITECTURE.get(architecture, architecture)


def cpu_from_cpuinfo(cpuinfo: str, architecture: str | None = None) -> Cpu:
    """What every processor in the text has. Without an architecture, the features tell it."""
    part = _ARM_PART.search(cpuinfo)
    return _cpu_with(feature_lines(cpuinfo), architecture, ARM_PARTS.get(part[1]) if part else None)


@lru_cache(maxsize=1024)
def _cpu_with(lines: tuple[str, ...], architecture: str | None, core: str | None) -> Cpu:
    words = set.intersection(*(set(line.lower().split()) for line in lines)) if lines else set()
    architecture = canonical_architecture(architecture or _architecture_with(words))
    if architecture in FEATURES and not words:
        raise _unreadable()
    if "sse3" in words or "ssse3" in words:
        words.add("pni")  # the kernel's name for SSE3
    table = FEATURES.get(architecture, {})
    features = usable(architecture, (name for name, row in table.items() if words.issuperset(row.cpuinfo.split())))
    designs = designs_within(architecture, features)
    if core and designs and features_of(DESIGNS[core]) == features_of(designs[0]):
        return Cpu(core, architecture, features)
    return Cpu(designs[0].name if designs else architecture, architecture, features)


def _architecture_with(words: set[str]) -> str:
    if words & {"sse2", "lm", "pni", "ssse3", "sse4_2", "avx"}:
        return "x86_64"
    if "asimd" in words:
        return "aarch64"
    if "vfp" in words:
        return "armv7l" if "vfpv3" in words else "armv6l"
    raise _unreadable()


def _unreadable() -> FleetError:
    return FleetError(
        "bad-setting",
        "This /proc/cpuinfo has no line of x86-64 `flags` or Arm `Features`.",
        "Give the whole text of /proc/cpuinfo, or name the CPU with tf_cpu.",
    )
