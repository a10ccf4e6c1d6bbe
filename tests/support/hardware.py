"""The /proc/cpuinfo and /proc/meminfo that a fleet host shows."""

import fnmatch
import re
from pathlib import Path

_BASE = "fpu tsc cx8 cmov clflush mmx fxsr sse sse2 ht syscall nx lm pni ssse3 cx16 lahf_lm"
# name: (model number, model name, the row that it extends, the flags that it adds)
CPUS = {
    "core2": (15, "Intel(R) Xeon(R) CPU X5355", None, _BASE),
    "nehalem": (26, "Intel(R) Xeon(R) CPU X5570", "core2", "sse4_1 sse4_2 popcnt rdtscp"),
    "celeron": (76, "Intel(R) Celeron(R) CPU N3150", "nehalem", "pclmulqdq aes movbe rdrand 3dnowprefetch erms"),
    "sandybridge": (45, "Intel(R) Xeon(R) CPU E5-2670", "nehalem", "pclmulqdq aes xsave xsaveopt avx"),
    "ivybridge": (62, "Intel(R) Xeon(R) CPU E5-2670 v2", "sandybridge", "f16c rdrand fsgsbase erms"),
    "haswell": (63, "Intel(R) Xeon(R) CPU E5-2670 v3", "ivybridge", "avx2 fma bmi1 bmi2 movbe abm"),
}
RASPBERRY_PI = "raspberry-pi-4"
_CORTEX_A72 = """processor\t: {}
BogoMIPS\t: 108.00
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""


def flags_of(cpu):
    _, _, parent, added = CPUS[cpu]
    return (flags_of(parent) if parent else []) + added.split()


def cpuinfo(cpu=None, without=(), cores=None, mhz=None):
    """This machine's processors, or those of a row of CPUS, less the flags that match a pattern in `without`."""
    processors = Path("/proc/cpuinfo").read_text().strip().split("\n\n")[:cores]
    if cpu == RASPBERRY_PI:
        return "".join(map(_CORTEX_A72.format, range(len(processors)))) + "Model\t\t: Raspberry Pi 4 Model B Rev 1.4\n"
    text = "\n\n".join(processors) + "\n\n"
    fields = {"cpu MHz": f"{mhz:.3f}"} if mhz else {}
    if cpu:
        model, name = CPUS[cpu][:2]
        fields |= {"vendor_id": "GenuineIntel", "cpu family": 6, "model": model, "model name": name}
    flags = flags_of(cpu) if cpu else re.search(r"^(?:flags|Features)\s*:(.*)", text, re.M)[1].split()
    kept = " ".join(flag for flag in flags if not any(fnmatch.fnmatch(flag, pattern) for pattern in without))
    return _with_fields(text, {**fields, "flags": kept, "Features": kept})


def meminfo(megabytes):
    size = f"{megabytes * 1024} kB"
    return _with_fields(Path("/proc/meminfo").read_text(), dict.fromkeys(("MemTotal", "MemFree", "MemAvailable"), size))


def _with_fields(text, fields):
    for name, value in fields.items():
        text = re.sub(rf"^({name}\s*:).*", rf"\g<1> {value}", text, flags=re.M)
    return text
