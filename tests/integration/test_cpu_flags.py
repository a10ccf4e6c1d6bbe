"""cpu_flags against real compilers. What a compiler believes of the CPU is in the macros that it defines."""

import functools
import platform
import re
import subprocess

import pytest

from ansible_collections.tffleet.tensorflow.plugins.filter.cpu_flags import cpu_flags
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.catalog import DESIGNS, cpu_named
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.features import FEATURES
from tests.support.facts import CPUS, cpuinfo
from tests.support.tools import conda_env

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these compilers run on x86-64")

# Vector extensions, by macro: the flag that asks for it, and the kernel's word. Not taken from the product's table.
_SAME_WORD = "ssse3 sse4a avx avx2 f16c fma fma4 xop gfni vaes vpclmulqdq"
_AVX512 = "f cd er pf bw dq vl ifma vbmi _vbmi2 _vnni _bitalg _vpopcntdq _bf16 _fp16 _vp2intersect"
X86_VECTORS = {
    **{f"__{word.upper()}__": (f"-m{word}", word) for word in _SAME_WORD.split()},
    **{f"__AVX512{w.strip('_').upper()}__": (f"-mavx512{w.strip('_')}", f"avx512{w}") for w in _AVX512.split()},
    "__SSE3__": ("-msse3", "pni"),
    "__SSE4_1__": ("-msse4.1", "sse4_1"),
    "__SSE4_2__": ("-msse4.2", "sse4_2"),
    "__PCLMUL__": ("-mpclmul", "pclmulqdq"),
    "__SHA__": ("-msha", "sha_ni"),
    "__AVXVNNI__": ("-mavxvnni", "avx_vnni"),
    "__AMX_INT8__": ("-mamx-int8", "amx_int8"),
    "__AMX_BF16__": ("-mamx-bf16", "amx_bf16"),
}
X86_OTHERS = {
    **{f"__{word.upper()}__": word for word in ["aes", "popcnt", "movbe", "bmi2", "tbm", "adx", "clflushopt", "clwb"]},
    "__BMI__": "bmi1",
    "__ABM__": "abm",
    "__LZCNT__": "abm",
    "__CRC32__": "sse4_2",
    "__LAHF_SAHF__": "lahf_lm",
    "__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16": "cx16",
    "__AMX_TILE__": "amx_tile",
    "__PRFCHW__": "3dnowprefetch",
    "__RDRND__": "rdrand",
    "__RDSEED__": "rdseed",
    "__RTM__": "rtm",
    "__XSAVE__": "xsave",
}
ARM_VECTORS = {
    "__ARM_FEATURE_FP16_VECTOR_ARITHMETIC": ("-march=armv8.2-a+fp16", "asimdhp"),
    "__ARM_FEATURE_FP16_FML": ("-march=armv8.2-a+fp16fml", "asimdfhm"),
    "__ARM_FEATURE_QRDMX": ("-march=armv8.1-a", "asimdrdm"),
    "__ARM_FEATURE_DOTPROD": ("-march=armv8.2-a+dotprod", "asimddp"),
    "__ARM_FEATURE_MATMUL_INT8": ("-march=armv8.2-a+i8mm", "i8mm"),
    "__ARM_FEATURE_BF16_VECTOR_ARITHMETIC": ("-march=armv8.2-a+bf16", "bf16"),
    "__ARM_FEATURE_SVE": ("-march=armv8.2-a+sve", "sve"),
    "__ARM_FEATURE_SVE2": ("-march=armv8.2-a+sve2", "sve2"),
}
ARM_OTHERS = {
    "__ARM_FEATURE_CRC32": "crc32",
    "__ARM_FEATURE_ATOMICS": "atomics",
    "__ARM_FEATURE_AES": "aes",
    "__ARM_FEATURE_SHA2": "sha2",
    "__ARM_FEATURE_SHA3": "sha3",
    "__ARM_FEATURE_SM4": "sm4",
    "__ARM_FEATURE_JCVT": "jscvt",
    "__ARM_FEATURE_COMPLEX": "fcma",
    "__ARM_FEATURE_FRINT": "frint",
    "__ARM_FEATURE_RCPC": "lrcpc",
}
MACROS = {"x86_64": (X86_VECTORS, X86_OTHERS), "aarch64": (ARM_VECTORS, ARM_OTHERS)}
# A name stands for the features that shape a wheel, and says nothing of these.
UNNAMED = ["rdrand", "rdseed", "xsave"]

# Real CPUs as hypervisors and firmware leave them.
MASKED = [
    ("skylake-server", ["avx512vl", "avx512bw"]),
    ("cascadelake", ["clwb", "clflushopt", "rdrand"]),
    ("haswell", ["fma"]),
    ("haswell", ["movbe", "bmi1", "bmi2", "abm"]),
    ("haswell", ["avx", "avx2", "fma", "f16c", "xsave", "rdrand"]),
    ("ivybridge", ["aes"]),
    ("nehalem", ["popcnt"]),
    ("braswell", ["aes"]),
    ("zen3", ["sse4a", "sha_ni"]),
    ("sapphirerapids", ["amx_tile", "amx_int8", "amx_bf16"]),
    ("graviton3", ["sve"]),
    ("graviton3", ["asimdfhm"]),
]


def conda(spec, program, *options):
    return lambda: (str(next(conda_env(spec).glob(f"bin/{program}"))), *options)


def slow(*values, id):
    return pytest.param(*values, id=id, marks=pytest.mark.slow)


COMPILERS = [
    pytest.param("x86_64", "gcc", lambda: ("gcc",), id="system-gcc"),
    pytest.param("x86_64", "gcc", conda("gcc_impl_linux-64=7.3", "x86_64-conda*-gcc"), id="gcc-7"),
    slow("x86_64", "gcc", conda("gcc_impl_linux-64=9.3", "x86_64-conda*-gcc"), id="gcc-9"),
    slow("x86_64", "gcc", conda("gcc_impl_linux-64=11.1", "x86_64-conda*-gcc"), id="gcc-11"),
    slow("x86_64", "gcc", conda("gcc_impl_linux-64=15", "x86_64-conda*-gcc"), id="gcc-15"),
    slow("x86_64", "clang", conda("clang=9", "clang"), id="clang-9"),
    slow("x86_64", "clang", conda("clang=17", "clang"), id="clang-17"),
    slow("aarch64", "gcc", conda("gcc_impl_linux-aarch64=14", "aarch64-conda*-gcc"), id="arm-gcc-14"),
    slow("aarch64", "clang", conda("clang=9", "clang", "--target=aarch64-linux-gnu"), id="arm-clang-9"),
    slow("aarch64", "clang", conda("clang=17", "clang", "--target=aarch64-linux-gnu"), id="arm-clang-17"),
]


@functools.cache
def macros_of(*command):
    """None if the compiler rejects the flags, or so much as warns of them."""
    done = subprocess.run([*command, "-dM", "-E", "-xc", "/dev/null"], capture_output=True, text=True)
    return None if done.returncode or done.stderr else dict(re.findall(r"#define (\w+) (.*)", done.stdout))


def version_of(command, kind):
    macros = macros_of(*command)
    names = ("__GNUC__", "__GNUC_MINOR__") if kind == "gcc" else ("__clang_major__", "__clang_minor__")
    return ".".join(macros[name] for name in names)


def cases(architecture):
    """A label, the filter's input, and the kernel's words for all that this CPU has."""
    for cpu, without in [*((name, []) for name in CPUS), *MASKED]:
        if CPUS[cpu][0] == architecture:
            yield f"{cpu} without {without}", cpuinfo(cpu, without), set(CPUS[cpu][1]) - set(without)
    for cpu in map(cpu_named, DESIGNS):
        if cpu.architecture == architecture:
            words = " ".join(FEATURES[architecture][feature].cpuinfo for feature in cpu.features).split()
            yield cpu.name, cpu.name, {*words, *UNNAMED}


def test_the_table_has_at_least_25_real_x86_cpus():
    assert len({tuple(words) for machine, words in CPUS.values() if machine == "x86_64"}) >= 25


@pytest.mark.parametrize(("architecture", "kind", "find"), COMPILERS)
def test_flags_claim_nothing_that_the_cpu_lacks_and_every_vector_extension_that_both_have(architecture, kind, find):
    command = find()
    version = version_of(command, kind)
    vectors, others = MACROS[architecture]
    word_of = {macro: word for macro, (_, word) in vectors.items()} | others
    known = {macro for macro, (flag, _) in vectors.items() if macro in (macros_of(*command, flag) or ())}
    assert len(known) >= 3
    faults = []
    for label, text, words in cases(architecture):
        flags = cpu_flags(text, **{kind: version})
        macros = macros_of(*command, *flags)
        if macros is None:
            faults.append(f"{label}: {flags} are rejected")
            continue
        faults += [
            f"{label}: {flags} claim {name}" for name in word_of if name in macros and word_of[name] not in words
        ]
        faults += [f"{label}: {flags} miss {name}" for name in known if name not in macros and word_of[name] in words]
    assert not faults, "\n".join(faults)
