"""Headers that make a current glibc and libstdc++ look as old sources expect. On old systems they change nothing."""

import os
from typing import List, NamedTuple, Optional, Sequence

from ..errors import FleetError
from ..storage import write_text


class Header(NamedTuple):
    path: str
    text: str
    option: str  # -isystem stands in front of the system's header, -idirafter only where the system has none


def _without(macro: str, header: str, condition: str, definition: Optional[str] = None) -> Header:
    """Make a header that includes the system's own with a macro taken away, or defined in another way."""
    hide = f'#pragma push_macro("{macro}")\n#undef {macro}\n' + (f"#define {macro}{definition}\n" if definition else "")
    include = f"#include_next <{header}>\n"
    text = f'#if {condition}\n{hide}{include}#pragma pop_macro("{macro}")\n#else\n{include}#endif\n'
    return Header(header, text, "-isystem")


def _skipped(header: str, condition: str) -> Header:
    """Make a header that includes the compiler's own only if the condition does not hold."""
    return Header(header, f"#if !({condition})\n#include_next <{header}>\n#endif\n", "-isystem")


HEADERS = {
    # <immintrin.h> includes these, and no CUDA source uses them. From GCC 13 other headers need the last two.
    "amx": _skipped("amxtileintrin.h", "defined __NVCC__"),
    "bf16": _skipped("avx512bf16intrin.h", "defined __NVCC__ && __GNUC__ == 12"),
    "bf16_vl": _skipped("avx512bf16vlintrin.h", "defined __NVCC__ && __GNUC__ == 12"),
    # glibc 2.30 added this file to declare gettid.
    "gettid": Header("bits/unistd_ext.h", "", "-isystem"),
    # glibc 2.32 removed it. hwloc includes it, and calls nothing of it on Linux.
    "sysctl": Header("sys/sysctl.h", "", "-idirafter"),
    # Up to GCC 10, <algorithm> brought <limits> with it.
    "limits": Header("algorithm", "#include_next <algorithm>\n#include <limits>\n", "-isystem"),
    # GCC 13 and 15 each took <cstdint> out of more of their headers. All of them include this one.
    "cstdint": Header("bits/c++config.h", "#include_next <bits/c++config.h>\n#include <cstdint>\n", "-isystem"),
    # CUDA makes a macro of a word that libstdc++ uses as an attribute's name, in these files from GCC 12 and 13.
    "shared_ptr": _without("__noinline__", "bits/shared_ptr_base.h", "defined __CUDA__"),
    "string": _without("__noinline__", "bits/basic_string.h", "defined __CUDA__"),
    "string_code": _without("__noinline__", "bits/basic_string.tcc", "defined __CUDA__"),
    # glibc 2.41 declares C23's sinpi and cospi, and 2.42 rsqrt. CUDA declares them too, in another way.
    "sinpi": _without("__GLIBC_USE_IEC_60559_FUNCS_EXT_C23", "bits/mathcalls.h", "defined __NVCC__", " 0"),
    # libstdc++ 14 and glibc 2.41 use __float128 wherever the host has it, and so in Clang's pass for the GPU too.
    "float128_limits": _without("_GLIBCXX_USE_FLOAT128", "limits", "defined __CUDA__"),
    "float128": _without("__glibc_clang_prereq", "bits/floatn.h", "defined __CUDA__ && __x86_64__", "(a, b) 0"),
}


def headers_named(names: Sequence[str]) -> List[Header]:
    unknown = sorted(set(names) - set(HEADERS))
    if unknown:
        message = f"needs.headers names {', '.join(unknown)}, which tffleet does not have."
        raise FleetError("bad-setting", message, f"Choose among {', '.join(HEADERS)}.")
    return [HEADERS[name] for name in sorted(set(names))]


def write_headers(folder: str, headers: Sequence[Header]) -> List[str]:
    """Write the headers, and return the options with which a compiler finds them."""
    folders = {header.option: os.path.join(folder, header.option.lstrip("-")) for header in headers}
    for header in headers:
        write_text(os.path.join(folders[header.option], header.path), header.text)
    return [option + path for option, path in sorted(folders.items())]
