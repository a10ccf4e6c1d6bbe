"""Gives the compiler flags for a CPU, and takes `-march=native` out of what users type.

The flags depend on the CPU's features alone, as a recipe's id does.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ...module_utils.errors import FleetError
from ...module_utils.versions import numbers
from .catalog import DESIGNS, OLD_MARCH, OVERCLAIMS, Design, designs_within, features_of, lineage
from .features import FEATURES, WITHDRAWN, Cpu

_OLDEST = {"gcc": "4.8", "clang": "3.9"}
# The levels of the x86-64 psABI and of Arm, which promise nothing beyond their features. Newest first.
_LEVELS = {"x86_64": lineage(DESIGNS["x86-64-v4"]), "aarch64": lineage(DESIGNS["Armv8.5-A"])}

_NATIVE = r"-m(?:arch|tune|cpu|fpu)=native(?:\+[\w+-]+)?(?![\w.])"
# One or more of them, with the separators of a list: blanks, per_file_copt's commas, or BAZEL_CXXOPTS's colons.
_AFTER_ITEM = re.compile(rf"(?<=[^\s,:=@])[\s,:]+{_NATIVE}")
_FIRST_ITEM = re.compile(rf"(?<![\w-]){_NATIVE}[\s,:]*")
_NOTHING_LEFT = re.compile(r"""["' ]*(-W[apl]|.*@)?["' ]*""")  # or only what led up to it
_TAKES_VALUE = re.compile(r"--(config|define|\w*_env|\w*(copt|cxxopt|conlyopt|linkopt))")


class _Compiler(NamedTuple):
    kind: str
    version: tuple[int, ...]

    def since(self, gcc: str, clang: str) -> bool:
        return self.version >= numbers(gcc if self.kind == "gcc" else clang)

    def march(self, design: Design) -> str | None:
        return design.march if self.since(design.gcc, design.clang) else OLD_MARCH.get(design.march)

    def nameable(self, architecture: str) -> list[str]:
        return [
            name
            for name, row in FEATURES[architecture].items()
            if self.since(row.gcc, row.clang) and self.version < numbers(WITHDRAWN.get((name, self.kind), "999"))
        ]


def flags_for(cpu: Cpu, kind: str, version: str) -> list[str]:
    """Return flags that this compiler accepts, with every vector extension of the CPU and nothing that it lacks."""
    return list(_flags(cpu, _compiler(kind, version)))


def assembler_needs(cpu: Cpu, kind: str, version: str) -> dict[str, str]:
    """Return the oldest binutils for each feature that the flags turn on."""
    table = FEATURES.get(cpu.architecture, {})
    nameable = _compiler(kind, version).nameable(cpu.architecture) if table else []
    return {name: table[name].binutils for name in nameable if name in cpu.features}


def _compiler(kind: str, version: str) -> _Compiler:
    if kind not in _OLDEST or numbers(version) < numbers(_OLDEST[kind]):
        raise FleetError(
            "compiler-unsupported-flag",
            f"tffleet has no CPU flags for {kind} {version!r}.",
            "Set tf_compiler to GCC 4.8 or Clang 3.9, or a later one.",
        )
    return _Compiler(kind, numbers(version))


@lru_cache(maxsize=1024)
def _flags(cpu: Cpu, compiler: _Compiler) -> tuple[str, ...]:
    if cpu.architecture == "x86_64":
        return _x86_flags(cpu.features, compiler)
    if cpu.architecture == "aarch64":
        return _aarch64_flags(cpu.features, compiler)
    if cpu.architecture == "armv7l":
        return ("-march=armv7-a", f"-mfpu={_armv7_fpu(cpu.features)}")
    return ()  # the compiler's default is the architecture's baseline


def _x86_flags(features: frozenset[str], compiler: _Compiler) -> tuple[str, ...]:
    # A product's -march also claims extensions that are no features here, such as RDRAND. So it serves only the CPU
    # that is that product, with AES or without; any other starts from a level and has its features named.
    closest = designs_within("x86_64", features)[0]
    is_product = features_of(closest) - {"aes"} <= features <= features_of(closest)
    bases = lineage(closest) if is_product else [row for row in _LEVELS["x86_64"] if features_of(row) <= features]
    base = next(row for row in bases if compiler.march(row))

    claimed = set(features_of(base))
    if base.march in OVERCLAIMS and not compiler.since(*OVERCLAIMS[base.march][1:]):
        claimed.add(OVERCLAIMS[base.march][0])
    if "sse4.2" in features and "popcnt" not in features:
        claimed.add("popcnt")  # -msse4.2 brings it along
    nameable = compiler.nameable("x86_64")
    on = [name for name in nameable if name in features and name not in claimed]
    off = [name for name in nameable if name in claimed and name not in features]
    if "sse4.2" not in features:
        off.append("sse4.2")  # Lite's BUILD files add -msse4.2 unless they see exactly this flag
    return (f"-march={compiler.march(base)}", *(f"-m{name}" for name in on), *(f"-mno-{name}" for name in off))


def _aarch64_flags(features: frozenset[str], compiler: _Compiler) -> tuple[str, ...]:
    # Never -mcpu, which clashes with the -march that XNNPACK gives its own kernels.
    base = next(row for row in _LEVELS["aarch64"] if features_of(row) <= features and compiler.march(row))
    nameable = compiler.nameable("aarch64")
    implied = features_of(base) - {"dotprod"}  # part of Armv8.4, which old Clangs forget
    extensions = [name for name in nameable if name in features and name not in implied]
    if "aes" not in nameable and features >= {"aes", "sha2"}:
        extensions.append("crypto")
    if features_of(base) >= features_of(DESIGNS["Armv8.4-A"]) and "fp16" in features and "fp16fml" not in features:
        extensions.append("nofp16fml")  # from this level on, fp16 brings it along
    return ("+".join([f"-march={base.march}", *extensions]),)


def _armv7_fpu(features: frozenset[str]) -> str:
    if "neon" in features:
        return "neon-vfpv4" if "vfpv4" in features else "neon"
    return "vfpv4-d16" if "vfpv4" in features else "vfpv3-d16"


def without_native(text: str) -> str:
    return _FIRST_ITEM.sub("", _AFTER_ITEM.sub("", text))


def portable_copts(copts: Iterable[str]) -> list[str]:
    return [without_native(copt) for copt in copts if not _only_native(copt)]


def portable_options(words: Iterable[str]) -> list[str]:
    """Write Bazel's options as `--name=value`, and drop those that held nothing but a native flag."""
    return [without_native(option) for option in _joined(words) if not _only_native(option.partition("=")[2])]


def _only_native(value: str) -> bool:
    return is_native(value) and _NOTHING_LEFT.fullmatch(without_native(value)) is not None


def _joined(words: Iterable[str]) -> list[str]:
    options: list[str] = []
    for word in words:
        if options and _TAKES_VALUE.fullmatch(options[-1]):
            options[-1] += f"={word}"
        else:
            options.append(word)
    return options


def is_native(text: str) -> bool:
    return re.search(_NATIVE, text) is not None
