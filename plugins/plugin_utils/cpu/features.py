"""Lists the instruction-set extensions that shape a wheel.

Left out are those that only an intrinsic reaches and that firmware, microcode or the kernel hide at will (TSX, SGX,
MPX, protection keys, RDRAND, RDSEED, the XSAVE family): a BIOS update must not change a recipe's id.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Feature(NamedTuple):
    cpuinfo: str  # the words of /proc/cpuinfo that together show it
    needs: str  # what a compiler turns on with it
    gcc: str  # the first version that can name it
    clang: str
    binutils: str = "0"  # the first assembler that knows its instructions


_X86 = {
    "sse3": Feature("pni", "", "0", "0"),
    "ssse3": Feature("ssse3", "sse3", "0", "0"),
    "sse4.1": Feature("sse4_1", "ssse3", "0", "0"),
    "sse4.2": Feature("sse4_2", "sse4.1", "0", "0"),
    "sse4a": Feature("sse4a", "sse3", "0", "0"),
    "avx": Feature("avx", "sse4.2", "0", "0"),
    "f16c": Feature("f16c", "avx", "0", "0"),
    "fma": Feature("fma", "avx", "0", "0"),
    "fma4": Feature("fma4", "avx sse4a", "0", "0"),
    "xop": Feature("xop", "fma4", "0", "0"),
    "avx2": Feature("avx2", "avx", "0", "0", "2.22"),
    "avxvnni": Feature("avx_vnni", "avx2", "11", "12", "2.36"),
    "avx512f": Feature("avx512f", "avx2 fma f16c", "4.9", "3.9", "2.25"),
    "avx512cd": Feature("avx512cd", "avx512f", "4.9", "3.9", "2.25"),
    "avx512er": Feature("avx512er", "avx512f", "4.9", "3.9", "2.25"),
    "avx512pf": Feature("avx512pf", "avx512f", "4.9", "3.9", "2.25"),
    "avx512bw": Feature("avx512bw", "avx512f", "5", "3.9", "2.25"),
    "avx512dq": Feature("avx512dq", "avx512f", "5", "3.9", "2.25"),
    "avx512vl": Feature("avx512vl", "avx512f", "5", "3.9", "2.25"),
    "avx512ifma": Feature("avx512ifma", "avx512f", "5", "3.9", "2.26"),
    "avx512vbmi": Feature("avx512vbmi", "avx512bw", "5", "3.9", "2.26"),
    "avx512vpopcntdq": Feature("avx512_vpopcntdq", "avx512f", "7", "5", "2.28"),
    "avx512vbmi2": Feature("avx512_vbmi2", "avx512bw", "8", "6", "2.30"),
    "avx512vnni": Feature("avx512_vnni", "avx512f", "8", "6", "2.30"),
    "avx512bitalg": Feature("avx512_bitalg", "avx512bw", "8", "6", "2.30"),
    "avx512bf16": Feature("avx512_bf16", "avx512bw", "10", "9", "2.33"),
    "avx512vp2intersect": Feature("avx512_vp2intersect", "avx512dq", "10", "9", "2.33"),
    "avx512fp16": Feature("avx512_fp16", "avx512bw avx512dq avx512vl", "12", "14", "2.38"),
    "amx-tile": Feature("amx_tile", "", "11", "11", "2.36"),
    "amx-int8": Feature("amx_int8", "amx-tile", "11", "11", "2.36"),
    "amx-bf16": Feature("amx_bf16", "amx-tile", "11", "11", "2.36"),
    "aes": Feature("aes", "", "0", "0"),
    "pclmul": Feature("pclmulqdq", "", "0", "0"),
    "sha": Feature("sha_ni", "", "4.9", "3.9", "2.25"),
    "gfni": Feature("gfni", "", "8", "6", "2.30"),
    "vaes": Feature("vaes", "aes avx2", "8", "6", "2.30"),
    "vpclmulqdq": Feature("vpclmulqdq", "pclmul avx", "8", "6", "2.30"),
    "cx16": Feature("cx16", "", "0", "0"),
    "sahf": Feature("lahf_lm", "", "0", "7"),
    "popcnt": Feature("popcnt", "", "0", "0"),
    "lzcnt": Feature("abm", "", "0", "0"),
    "movbe": Feature("movbe", "", "0", "3.9"),
    "bmi": Feature("bmi1", "", "0", "0", "2.22"),
    "bmi2": Feature("bmi2", "", "0", "0", "2.22"),
    "tbm": Feature("tbm", "", "0", "0", "2.22"),
    "adx": Feature("adx", "", "0", "0", "2.23"),
    "prfchw": Feature("3dnowprefetch", "", "0", "0"),
    # These two are all that tells Skylake from Broadwell and Zen 2 from Zen, which are tuned differently.
    "clflushopt": Feature("clflushopt", "", "5", "4", "2.25"),
    "clwb": Feature("clwb", "", "5", "6", "2.26"),
}

_NEVER = "999"  # it has no name of its own, and comes only with a level of the architecture
_AARCH64 = {
    "crc": Feature("crc32", "", "4.9", "3.9"),
    "lse": Feature("atomics", "", "6", "5", "2.26"),
    "rdma": Feature("asimdrdm", "", "8", _NEVER, "2.26"),
    "fp16": Feature("fphp asimdhp", "", "7", "3.9", "2.27"),
    "rcpc": Feature("lrcpc", "", "8", "6", "2.29"),
    "dotprod": Feature("asimddp", "", "8", "6", "2.29"),
    "fp16fml": Feature("asimdfhm", "fp16", "8", "8", "2.30"),
    "aes": Feature("aes pmull", "", "8", "8", "2.30"),
    "sha2": Feature("sha1 sha2", "", "8", "8", "2.30"),
    "sha3": Feature("sha3 sha512", "sha2", "8", "8", "2.30"),
    "sm4": Feature("sm3 sm4", "", "8", "8", "2.30"),
    "sve": Feature("sve", "fp16", "8", "11", "2.28"),
    "sve2": Feature("sve2", "sve", "10", "11", "2.33"),
    "i8mm": Feature("i8mm", "", "10", "11", "2.34"),
    "bf16": Feature("bf16", "", "10", "11", "2.34"),
    "jscvt": Feature("jscvt", "", _NEVER, _NEVER),
    "fcma": Feature("fcma", "", _NEVER, _NEVER),
    "flagm": Feature("flagm", "", _NEVER, _NEVER),
    "rcpc2": Feature("ilrcpc", "rcpc", _NEVER, _NEVER),
    "frint": Feature("frint", "", _NEVER, _NEVER),
}

_ARMV7 = {
    "neon": Feature("neon", "", "0", "0"),
    "vfpv4": Feature("vfpv4", "", "0", "0"),
}

FEATURES = {"x86_64": _X86, "aarch64": _AARCH64, "armv7l": _ARMV7}

# A host may lack these and still be the CPU that tf_cpu names: firmware, a cheaper model or a hypervisor took them.
OPTIONAL = frozenset({"aes", "vaes", "clflushopt", "clwb", "sha2", "sha3", "sm4"})

# The first version that no longer accepts a feature's flag.
WITHDRAWN = {
    ("avx512er", "gcc"): "15",
    ("avx512pf", "gcc"): "15",
    ("avx512er", "clang"): "19",
    ("avx512pf", "clang"): "19",
}


def usable(architecture: str, features: Iterable[str]) -> frozenset[str]:
    """Drop the features that need a masked one, such as AVX2 in a virtual machine that hides AVX."""
    present, kept = set(features), set[str]()
    for name, feature in FEATURES.get(architecture, {}).items():  # a row follows the rows that it needs
        if name in present and kept.issuperset(feature.needs.split()):
            kept.add(name)
    return frozenset(kept)


@dataclass(frozen=True)
class Cpu:
    """Code for one CPU runs on another of the same architecture whose features include its own."""

    name: str = field(compare=False)  # a name that tf_cpu accepts; it shapes nothing
    architecture: str  # as uname gives it
    features: frozenset[str]  # by the compilers' names for them

    @property
    def cpuinfo_flags(self) -> list[str]:
        """Return the words by which /proc/cpuinfo shows these features."""
        return sorted(word for name in self.features for word in FEATURES[self.architecture][name].cpuinfo.split())

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "architecture": self.architecture, "features": sorted(self.features)}

    @classmethod
    def from_json(cls, value: Mapping[str, Any]) -> "Cpu":
        return cls(str(value["name"]), str(value["architecture"]), frozenset(map(str, value["features"])))
