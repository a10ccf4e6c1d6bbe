"""Lists the micro-architectures: what each has, what people call it, and what compilers call it."""

import difflib
import re
from functools import cache
from typing import NamedTuple

from ...module_utils.errors import FleetError
from ..problems import library
from .features import OPTIONAL, Cpu


class Design(NamedTuple):
    name: str
    parent: str  # the row that it extends, or an architecture
    adds: str
    march: str = ""  # without one, it is its parent's plus what it adds
    gcc: str = "0"  # the first version that knows this -march
    clang: str = "0"
    aliases: str = ""


_AVX512 = "avx512f avx512cd avx512bw avx512dq avx512vl"
_CANNON = "avx512ifma avx512vbmi sha"
_ICE = "avx512vbmi2 avx512vnni avx512bitalg avx512vpopcntdq gfni vaes vpclmulqdq"
_HASWELL = "avx2 fma bmi bmi2 lzcnt movbe"

# Where two rows have the same features, the earlier one gives the flags.
# fmt: off
_ROWS = (
    Design("x86-64", "x86_64", "", "x86-64", aliases="amd64, x64, x86-64-v1"),
    Design("Nocona", "x86-64", "sse3 cx16", "nocona"),
    Design("Core 2", "Nocona", "ssse3 sahf", "core2",
           aliases="Core 2 Duo, Core 2 Quad, Merom, Conroe, Kentsfield, Woodcrest, Clovertown, Tigerton"),
    Design("Penryn", "Core 2", "sse4.1", aliases="Wolfdale, Yorkfield, Harpertown, Dunnington"),
    Design("Nehalem", "Penryn", "sse4.2 popcnt", "nehalem", "4.9", "3.9", "Bloomfield, Lynnfield, Gainestown"),
    Design("Westmere", "Nehalem", "pclmul aes", "westmere", "4.9", "3.9", "Gulftown, Clarkdale, Arrandale"),
    Design("Sandy Bridge", "Westmere", "avx", "sandybridge", "4.9", "3.9"),
    Design("Ivy Bridge", "Sandy Bridge", "f16c", "ivybridge", "4.9", "3.9"),
    Design("Haswell", "Ivy Bridge", _HASWELL, "haswell", "4.9", "3.9", "Devil's Canyon"),
    Design("Broadwell", "Haswell", "adx prfchw", "broadwell", "4.9", "3.9"),
    Design("Skylake", "Broadwell", "clflushopt", "skylake", "6", "3.9",
           "Kaby Lake, Coffee Lake, Whiskey Lake, Amber Lake, Comet Lake"),
    Design("Skylake (server)", "Skylake", f"{_AVX512} clwb", "skylake-avx512", "6", "3.9", "Skylake-X, Skylake-W, skx"),
    Design("Cascade Lake", "Skylake (server)", "avx512vnni", "cascadelake", "9", "8", "Cascade Lake-X"),
    Design("Cooper Lake", "Cascade Lake", "avx512bf16", "cooperlake", "10", "9"),
    Design("Cannon Lake", "Skylake", f"{_AVX512} {_CANNON}", "cannonlake", "8", "3.9"),
    Design("Ice Lake", "Cannon Lake", _ICE, "icelake-client", "8", "7", "Rocket Lake"),
    Design("Ice Lake (server)", "Skylake (server)", f"{_CANNON} {_ICE}", "icelake-server", "8", "7"),
    Design("Tiger Lake", "Ice Lake", "clwb avx512vp2intersect", "tigerlake", "10", "10"),
    # GCC 11.1 knows this name, but leaves out most of what Ice Lake added.
    Design("Sapphire Rapids", "Ice Lake (server)", "avx512bf16 avx512fp16 avxvnni amx-tile amx-int8 amx-bf16",
           "sapphirerapids", "12", "12", "Emerald Rapids, Granite Rapids"),
    # Linux does not list what the later ones add, so no host could be shown to have it.
    Design("Alder Lake", "Skylake", "avxvnni gfni vaes vpclmulqdq sha clwb", "alderlake", "11", "12",
           "Raptor Lake, Meteor Lake, Arrow Lake, Lunar Lake, Alder Lake-N, Gracemont, Sierra Forest"),
    Design("Knights Landing", "Broadwell", "avx512f avx512cd avx512er avx512pf", aliases="knl, mic_knl, Xeon Phi"),
    Design("Bonnell", "Core 2", "movbe", "bonnell", "4.9", "3.9", "Saltwell, Diamondville, Pineview, Cedarview"),
    Design("Silvermont", "Westmere", "movbe prfchw", "silvermont", "4.9", "3.9",
           "slm, Airmont, Bay Trail, Braswell, Cherry Trail, Avoton, Celeron N3150"),
    Design("Goldmont", "Silvermont", "sha clflushopt", "goldmont", "9", "5",
           "Goldmont Plus, Apollo Lake, Gemini Lake, Denverton"),
    Design("Tremont", "Goldmont", "gfni clwb", "tremont", "9", "7", "Jasper Lake, Elkhart Lake, Snow Ridge"),
    Design("x86-64-v2", "x86-64", "sse3 ssse3 sse4.1 sse4.2 popcnt cx16 sahf", "x86-64-v2", "11", "12"),
    Design("x86-64-v3", "x86-64-v2", f"avx f16c {_HASWELL}", "x86-64-v3", "11", "12"),
    Design("x86-64-v4", "x86-64-v3", _AVX512, "x86-64-v4", "11", "12"),
    Design("K8", "x86-64", "sse3 cx16 sahf", aliases="Athlon 64 X2, qemu64"),
    Design("K10", "K8", "sse4a popcnt lzcnt prfchw", "amdfam10",
           aliases="Barcelona, Shanghai, Istanbul, Magny-Cours, Phenom, Phenom II, Athlon II"),
    Design("Bobcat", "K8", "ssse3 sse4a popcnt lzcnt prfchw", "btver1"),
    Design("Jaguar", "Bobcat", "sse4.1 sse4.2 avx f16c aes pclmul bmi movbe", "btver2", aliases="Puma, Kabini"),
    Design("Bulldozer", "x86-64-v2", "sse4a avx fma4 xop aes pclmul lzcnt prfchw", "bdver1", aliases="Interlagos"),
    Design("Piledriver", "Bulldozer", "fma f16c bmi tbm", "bdver2", aliases="Steamroller, bdver3, Vishera, Kaveri"),
    Design("Excavator", "Piledriver", "avx2 bmi2 movbe", "bdver4", "4.9", "3.9", "Carrizo"),
    Design("Zen", "x86-64-v3", "sse4a aes pclmul sha adx prfchw clflushopt", "znver1", "6", "4",
           "Zen 1, Zen Plus, Naples, Summit Ridge, Ryzen 7 1700"),
    Design("Zen 2", "Zen", "clwb", "znver2", "9", "9", "Rome, Matisse, Renoir"),
    Design("Zen 3", "Zen 2", "vaes vpclmulqdq", "znver3", "10.3", "12", "Milan, Vermeer, Cezanne"),
    Design("Zen 4", "Zen 3", f"{_AVX512} {_CANNON} {_ICE} avx512bf16", "znver4", "12.3", "16",
           "Genoa, Bergamo, Raphael"),
    Design("Zen 5", "Zen 4", "avxvnni avx512vp2intersect", "znver5", "14.1", "19.1", "Turin, Granite Ridge"),

    # Cryptography is a licence option, which Raspberry Pis before the 5 lack, so a core's name does not promise it.
    Design("Armv8-A", "aarch64", "", "armv8-a", aliases="aarch64, arm64, armv8"),
    Design("Cortex-A72", "Armv8-A", "crc",
           aliases="Cortex-A35, Cortex-A53, Cortex-A57, Cortex-A73, Raspberry Pi 3, Raspberry Pi 4, Raspberry Pi 400, "
                   "Raspberry Pi Zero 2"),
    Design("Graviton", "Cortex-A72", "aes sha2", aliases="Graviton 1"),
    Design("Cortex-A57+crypto", "Cortex-A72", "aes sha2", aliases="Jetson Nano, Jetson TX2"),
    Design("Cortex-A53+crypto", "Cortex-A72", "aes sha2", aliases="RK3399"),
    Design("Armv8.1-A", "Armv8-A", "crc lse rdma", "armv8.1-a", "6", "3.9"),
    Design("Armv8.2-A", "Armv8.1-A", "", "armv8.2-a", "7", "3.9"),
    Design("Armv8.3-A", "Armv8.2-A", "rcpc jscvt fcma", "armv8.3-a", "8", "6"),
    Design("Armv8.4-A", "Armv8.3-A", "dotprod flagm rcpc2", "armv8.4-a", "8", "8"),
    Design("Armv8.5-A", "Armv8.4-A", "frint", "armv8.5-a", "9", "8"),
    Design("Armv8.6-A", "Armv8.5-A", "i8mm bf16"),
    Design("Armv9-A", "Armv8.5-A", "fp16 fp16fml sve sve2", aliases="armv9.0a, armv9"),
    Design("ThunderX2", "Armv8.1-A", "aes sha2"),
    Design("Carmel", "Armv8.2-A", "fp16 aes sha2", aliases="Jetson Xavier"),
    Design("A64FX", "Armv8.2-A", "fp16 fcma sve"),
    Design("Cortex-A76", "Armv8.2-A", "fp16 rcpc dotprod", aliases="Cortex-A55, Cortex-A75, Cortex-A77, Cortex-A78"),
    Design("Neoverse N1", "Cortex-A76", "aes sha2", aliases="Graviton 2, Ampere Altra"),
    Design("Cortex-A76+crypto", "Cortex-A76", "aes sha2", aliases="Raspberry Pi 5, Raspberry Pi 500, RK3588"),
    Design("Cortex-A78AE", "Cortex-A76", "aes sha2", aliases="Jetson Orin"),
    Design("Neoverse V1", "Armv8.4-A", "fp16 fp16fml aes sha2 sha3 sve i8mm bf16", aliases="Graviton 3"),
    Design("Neoverse V2", "Armv9-A", "aes sha2 sha3 i8mm bf16", aliases="Neoverse N2, Graviton 4, Grace, Axion"),
    Design("Apple M1", "Armv8.5-A", "fp16 fp16fml aes sha2 sha3", aliases="m1"),
    Design("AmpereOne", "Armv8.6-A", "fp16 fp16fml aes sha2 sha3", aliases="ampere1, Apple M2, m2"),

    Design("Armv7-A", "armv7l", "", "armv7-a", aliases="armv7, armv7l, armhf"),
    Design("Cortex-A9", "Armv7-A", "neon", aliases="Cortex-A8"),
    Design("Cortex-A7", "Cortex-A9", "vfpv4", aliases="Cortex-A15, Raspberry Pi 2"),
)
# fmt: on
DESIGNS = {design.name: design for design in _ROWS}

# Arm's cores differ less in their features than in their names. These are told apart by /proc/cpuinfo's `CPU part`.
ARM_PARTS = {
    "0xd03": "Cortex-A53+crypto",
    "0xd05": "Cortex-A76+crypto",  # the small cores beside it, which come first
    "0xd07": "Cortex-A57+crypto",
    "0xd0b": "Cortex-A76+crypto",
    "0xd42": "Cortex-A78AE",
}

# What GCC called them before 4.9.
OLD_MARCH = {
    "nehalem": "corei7",
    "sandybridge": "corei7-avx",
    "ivybridge": "core-avx-i",
    "haswell": "core-avx2",
    "bonnell": "atom",
}

# A -march that turns on what the CPU never had: the feature, and the first GCC and Clang that no longer do.
OVERCLAIMS = {
    "cannonlake": ("clwb", "9", "7"),
    "icelake-client": ("clwb", "11", "13"),
    "sapphirerapids": ("avx512vp2intersect", "13", "16"),
}


@cache
def lineage(design: Design) -> tuple[Design, ...]:
    """Return the design and those that it extends, newest first."""
    return (design, *lineage(DESIGNS[design.parent])) if design.parent in DESIGNS else (design,)


def architecture_of(design: Design) -> str:
    return lineage(design)[-1].parent


@cache
def features_of(design: Design) -> frozenset[str]:
    return frozenset(feature for ancestor in lineage(design) for feature in ancestor.adds.split())


def designs_within(architecture: str, features: frozenset[str]) -> list[Design]:
    """Return the designs that a CPU with these features can be declared as, the closest first."""
    within = [row for row in _ROWS if architecture_of(row) == architecture and features_of(row) - OPTIONAL <= features]
    return sorted(within, key=lambda row: len(features_of(row) ^ features))


_NOISE = re.compile(r"^-march=|\((r|tm)\)|:[^)]*(?=\))|\b(intel|amd|arm|aws|nvidia|xeon(?! phi)|epyc)\b")
# A market segment after a name. Where it makes no difference, as in Haswell-EP, the catalog does not list it.
_SEGMENTS = {
    **dict.fromkeys(("server", "sp", "ep", "ex"), "server"),
    **dict.fromkeys(("desktop", "client", "mobile", "s", "h", "u", "e"), ""),
}


def _key(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", _NOISE.sub("", name.strip().lower()).replace("+", "plus"))


@cache
def _spellings() -> dict[str, tuple[str, Design]]:
    found: dict[str, tuple[str, Design]] = {}
    for design in DESIGNS.values():
        for name in (design.name, *design.aliases.split(", "), design.march, OLD_MARCH.get(design.march)):
            if name:
                found.setdefault(_key(name), (name, design))
    # archspec's names, as Spack and EasyBuild users write them. One that is newer than the catalog counts as its
    # latest ancestor there.
    listed = dict(found)
    for name, target in library("archspec.cpu").TARGETS.items():
        known = [listed[_key(item.name)][1] for item in (target, *target.ancestors) if _key(item.name) in listed]
        if known and _key(name):
            found.setdefault(_key(name), (name, max(known, key=lambda design: len(features_of(design)))))
    return found


def _candidates(name: str) -> list[str]:
    key = _key(name)
    keys = [key]
    if "xeon" in name.lower():
        keys.insert(0, key + "server")
    for suffix, segment in _SEGMENTS.items():
        if key.endswith(suffix):
            keys += [key.removesuffix(suffix) + segment, key.removesuffix(suffix)]
    return keys


def design_named(name: str) -> Design:
    spellings = _spellings()
    for key in _candidates(name):
        if key in spellings:
            return spellings[key][1]
    if _key(name) in ("auto", "native"):
        message = f"{name.strip()} means a host's own CPU, and here there is no host."
        raise FleetError("bad-setting", message, "Give the text of its /proc/cpuinfo, or a name as for tf_cpu.")
    near = [spellings[key][0] for key in difflib.get_close_matches(_key(name), spellings, n=2)]
    suggestion = f"Did you mean {' or '.join(near)}? " if near else ""
    raise FleetError(
        "bad-setting",
        f"tf_cpu: {name[:80]!r} is not a micro-architecture that tffleet knows.",
        f"{suggestion}Set tf_cpu to a name from docs/cpus.md, or to auto for what the host reports.",
    )


def cpu_named(name: str) -> Cpu:
    design = design_named(name)
    return Cpu(design.name, architecture_of(design), features_of(design))
