"""Reads a host's CPU from /proc/cpuinfo, and decides which CPU its wheel is for."""

import re
from functools import lru_cache

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from .catalog import ARM_PARTS, DESIGNS, cpu_named, designs_within, features_of
from .features import FEATURES, OPTIONAL, Cpu, usable

_MEANS_THE_HOST = ("auto", "native")

_named = lru_cache(maxsize=256)(cpu_named)

_FEATURE_LINE = re.compile(r"^[ \t]*(flags|features)[ \t]*:(.*)$", re.MULTILINE | re.IGNORECASE)
_ARM_PART = re.compile(r"^CPU part[ \t]*: (0x[0-9a-f]+)", re.MULTILINE)
_SAME_ARCHITECTURE = {"amd64": "x86_64", "arm64": "aarch64", "armv8l": "armv7l"}


def own_cpu(facts: Facts | None) -> Cpu | None:
    """Return the host's own CPU, which may have more than tf_cpu declares, or None if its facts do not show it."""
    try:
        return target_cpu(None, facts)
    except FleetError:
        return None


def target_cpu(declared: str | None, facts: Facts | None) -> Cpu | None:
    """Return the declared CPU if the host can run it, or else the host's own. None means that neither is known."""
    if declared is None or declared.strip().lower() in _MEANS_THE_HOST:
        return cpu_from_cpuinfo(facts["cpuinfo"], facts["architecture"]) if facts else None
    named = _named(declared)
    if not facts:
        return named
    if named.architecture != canonical_architecture(facts["architecture"]):
        raise FleetError(
            "illegal-instruction",
            f"tf_cpu: {declared} is {named.architecture}, and this host is {facts['architecture']}.",
            "Set tf_cpu to auto, or move the host to the group of its kind.",
        )
    if not feature_lines(facts["cpuinfo"]):
        return named  # a host that hides its features can only be taken at its word
    return _as_the_host_runs_it(named, declared, cpu_from_cpuinfo(facts["cpuinfo"], facts["architecture"]))


@lru_cache(maxsize=1024)
def _as_the_host_runs_it(named: Cpu, declared: str, host: Cpu) -> Cpu:
    lacking = named.features - host.features - OPTIONAL
    if lacking:
        raise FleetError(
            "illegal-instruction",
            f"tf_cpu: this host cannot run code for {declared}, as its CPU lacks {', '.join(sorted(lacking))}.",
            f"Set tf_cpu to auto or to {host.name}. In a virtual machine, pass the real CPU through.",
        )
    return Cpu(_named(declared).name, named.architecture, usable(named.architecture, named.features & host.features))


def feature_lines(cpuinfo: str) -> tuple[str, ...]:
    """Keep only the lines of features, so that like hosts are equal although their clock speeds differ."""
    return tuple(sorted({line for _, line in _FEATURE_LINE.findall(cpuinfo)}))


def canonical_architecture(architecture: str) -> str:
    return _SAME_ARCHITECTURE.get(architecture, architecture)


def cpu_from_cpuinfo(cpuinfo: str, architecture: str | None = None) -> Cpu:
    """Return the CPU with the features that all processors have. They also tell the architecture, if none is given."""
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
