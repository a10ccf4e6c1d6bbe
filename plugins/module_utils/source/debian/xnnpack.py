"""The repositories that give Lite XNNPACK, its library of fast kernels, from Debian's source of it.

That XNNPACK is 17 months younger than Lite's delegate for it, and Debian's binary needs too new a glibc.
"""

from typing import Dict, NamedTuple, Tuple

from .repositories import Repository, library, rule


class _Kernels(NamedTuple):
    """XNNPACK has kernels for each instruction set, and picks among those that were compiled when it starts."""

    name: str
    flags: str = ""
    switch: str = ""  # An optional set has the switch XNN_ENABLE_<switch>...
    needs: str = ""  # ...which is on where the target's flags define these macros.


# A kernel may not compile, or may round differently, with more instructions than it was written for.
_SCALAR = _Kernels("scalar", "-ffp-contract=off -fno-math-errno")
_SKYLAKE = "__AVX512BW__ __AVX512DQ__ __AVX512VL__"
_KERNELS = {
    "x86_64": (
        _SCALAR,
        _Kernels("sse", "-mno-sse3"),
        _Kernels("sse2", "-mno-sse3"),
        _Kernels("ssse3", "-mssse3 -mno-sse4.1"),
        _Kernels("sse41", "-msse4.1 -mno-sse4.2"),
        _Kernels("avx", "-mavx -mno-avx2 -mno-f16c -mno-fma"),
        _Kernels("f16c", "-mf16c -mno-avx2 -mno-fma"),
        _Kernels("fma3", "-mf16c -mfma -mno-avx2"),
        _Kernels("avx2", "-mf16c -mfma -mavx2"),
        _Kernels("avxvnni", "-mf16c -mfma", "AVXVNNI", "__AVXVNNI__"),
        _Kernels("avx512f", "", "AVX512F", "__AVX512F__"),
        _Kernels("avx512skx", "-mf16c -mfma", "AVX512SKX", _SKYLAKE),
        _Kernels("avx256skx", "-mf16c -mfma", "AVX256SKX", _SKYLAKE),
        _Kernels("avx512vnni", "-mf16c -mfma", "AVX512VNNI", f"{_SKYLAKE} __AVX512VNNI__"),
        _Kernels("avx512vnnigfni", "-mf16c -mfma", "AVX512VNNIGFNI", f"{_SKYLAKE} __AVX512VNNI__ __GFNI__"),
    ),
    "aarch64": (
        _SCALAR,
        *map(_Kernels, ("neon", "neon_aarch64", "neonfp16", "neonfma", "neonfma_aarch64", "neonv8")),
        _Kernels("neondot", "", "ARM_DOTPROD", "__ARM_FEATURE_DOTPROD"),
        _Kernels("neondot_aarch64", "", "ARM_DOTPROD", "__ARM_FEATURE_DOTPROD"),
        _Kernels("neoni8mm", "", "ARM_I8MM", "__ARM_FEATURE_MATMUL_INT8"),
    ),
}
_FLAGS = "-w -Iexternal/XNNPACK/include -Iexternal/XNNPACK/src -include external/XNNPACK/switches.h"
_ALWAYS = ("ASSEMBLY", "CPUINFO", "DWCONV_MULTIPASS", "GEMM_M_SPECIALIZATION", "MEMOPT")

# One compile for each list of sources: each source would spend more time on the intrinsics' headers than on its code.
_MACROS = """\
def together(name, sources, when = "1", before = [], **attributes):
    lines = ["#if " + when] + before + ['#include "%s"' % source for source in sources] + ["#endif"]
    native.genrule(
        name = "all_of_" + name,
        outs = ["all_" + name + "." + sources[0].rpartition(".")[2]],
        cmd = "cat >$@ <<'END'\\n%s\\nEND" % "\\n".join(lines),
    )
    native.cc_library(name = name, srcs = ["all_of_" + name], textual_hdrs = sources, **attributes)
"""

# The delegate states the shape of every tensor, and this XNNPACK works shapes out anew by rules that the delegate
# predates. A mean would lose the axes that `keep_dims` keeps, and the next operator would broadcast wrongly.
_SETUP = """\
#include "xnnpack/subgraph.h"

enum xnn_status xnn_plan_memory(xnn_runtime_t runtime);

enum xnn_status xnn_setup_with_stated_shapes(xnn_runtime_t runtime, size_t count,
                                             const struct xnn_external_value* externals) {
  for (struct xnn_operator_data* op = runtime->opdata; op < runtime->opdata + runtime->num_ops; op++) {
    if (op->operator_objects[0] == NULL) continue;  /* It was fused into another. */
    struct xnn_shape stated[XNN_MAX_OUTPUTS];
    for (uint32_t i = 0; i < op->num_outputs; i++) {
      if (op->outputs[i] != XNN_INVALID_VALUE_ID) stated[i] = runtime->values[op->outputs[i]].shape;
    }
    enum xnn_status status = op->reshape(op, runtime->values, runtime->num_values, runtime->threadpool);
    if (status != xnn_status_success && status != xnn_status_reallocation_required) return status;
    for (uint32_t i = 0; i < op->num_outputs; i++) {
      if (op->outputs[i] == XNN_INVALID_VALUE_ID) continue;
      struct xnn_value* output = &runtime->values[op->outputs[i]];
      if (output->type == xnn_value_type_invalid) continue;  /* Nothing reads this part of a split. */
      if (xnn_shape_multiply_all_dims(&output->shape) != xnn_shape_multiply_all_dims(&stated[i])) {
        return xnn_status_invalid_state;
      }
      output->shape = stated[i];
    }
  }
  enum xnn_status status = xnn_plan_memory(runtime);
  runtime->memory_planned = true;
  return status == xnn_status_success ? xnn_setup_runtime_v2(runtime, count, externals) : status;
}
"""
_FOR_THE_DELEGATE = '#define xnn_setup_runtime xnn_setup_with_stated_shapes\n#include "../include/xnnpack.h"\n'
# From GCC 13, its C++ does not compile with the _Float16 that its header picks for GCC, and for no other compiler.
_WITHOUT_FLOAT16 = [
    *(f"#include <{name}>" for name in ("cassert", "cmath", "cstdint", "cstdlib", "cstring", "type_traits")),
    "#define __INTEL_LLVM_COMPILER",
    '#include "xnnpack/math.h"',
    "#undef __INTEL_LLVM_COMPILER",
]

XNNPACK_MADE_OF = {"FP16": "fp16", "FXdiv": "fxdiv", "XNNPACK": "xnnpack", "pthreadpool": "pthreadpool"}


def repositories_for(machine: str) -> Dict[str, Repository]:
    """Return them by name. This pthreadpool replaces the older one that Lite has without XNNPACK."""
    files = {
        "BUILD": _build_file(machine),
        "together.bzl": _MACROS,
        "switches.h": _switches(_KERNELS[machine]),
        "setup.c": _SETUP,
        "delegate/xnnpack.h": _FOR_THE_DELEGATE,
    }
    links = {name: f"{{xnnpack}}/xnnpack/{name}" for name in ("build_srcs.bzl", "include", "src")}
    threads = library(
        "pthreadpool",
        srcs=[f"src/{name}.c" for name in ("memory", "portable-api", "pthreads")],
        hdrs='glob(["src/*.h"])',
        local_defines=["_GNU_SOURCE", "PTHREADPOOL_USE_CPUINFO=0", "PTHREADPOOL_USE_FASTPATH=0"],
        deps=["@FXdiv"],
        linkopts=["-pthread"],
    )
    return {
        "FP16": Repository({"BUILD": library("FP16")}, {"include": "{xnnpack}/fp16/include"}),
        "FXdiv": Repository({"BUILD": library("FXdiv")}, {"include": "{xnnpack}/fxdiv/include"}),
        "XNNPACK": Repository(files, {**links, "*": "{xnnpack}/xnnpack/gen/*_microkernels.bzl"}),
        "pthreadpool": Repository(
            {"BUILD": threads}, {name: f"{{xnnpack}}/pthreadpool/{name}" for name in ("include", "src")}
        ),
    }


def _condition(kernels: _Kernels) -> str:
    return " && ".join(f"defined({macro})" for macro in kernels.needs.split()) or "1"


def _switches(sets: Tuple[_Kernels, ...]) -> str:
    """Return a header that turns on what the target can run. A switch that is not defined is off."""
    conditions = {**dict.fromkeys(_ALWAYS, "1"), **{one.switch: _condition(one) for one in sets if one.switch}}
    on = (f"#if {when}\n#define XNN_ENABLE_{name} 1\n#endif\n" for name, when in conditions.items())
    # Kernels for sparse weights change the layout of tensors, which _SETUP does not allow for.
    return "".join(on) + "#define XNN_ENABLE_SPARSE 0\n#define XNN_LOG_LEVEL 0\n"


def _build_file(machine: str) -> str:
    loads = ['load(":together.bzl", "together")\n']
    rules: Dict[str, str] = {}

    def add(kind: str, name: str, flags: str = "", **attributes: object) -> None:
        rules[name] = rule(kind, name, copts=f"{_FLAGS} {flags}".split(), deps=[":headers"], **attributes)

    for kernels in _KERNELS[machine]:
        sources = f"PROD_{kernels.name.upper()}_MICROKERNEL_SRCS"
        loads.append(f'load(":{kernels.name}_microkernels.bzl", "{sources}")\n')
        add("together", kernels.name, kernels.flags, sources=sources, when=repr(_condition(kernels)))
    if machine == "aarch64":
        loads.append('load(":aarch64_microkernels.bzl", "PROD_AARCH64_ASM_MICROKERNEL_SRCS")\n')
        add("cc_library", "assembly", "-march=armv8.2-a+fp16+dotprod", srcs="PROD_AARCH64_ASM_MICROKERNEL_SRCS")
    for name in ("binary-elementwise", "packing", "unary-elementwise"):
        add("together", name, sources=[f"src/reference/{name}.cc"], before=_WITHOUT_FLOAT16)
    folders = ["src/*.c", *(f"src/{name}/*.c" for name in ("configs", "enums", "operators", "subgraph", "tables"))]
    add("cc_library", "core", srcs=f'glob({folders}) + ["setup.c"]')
    headers = rule(
        "cc_library",
        "headers",
        textual_hdrs='glob(["include/*.h", "src/**/*.h", "switches.h"])',
        deps=["@FXdiv", "@cpuinfo", "@pthreadpool"],
    )
    # The linker takes each library once, so one that others call must come after them.
    order = sorted(rules, key=lambda name: name != "core")
    whole = library("xnnpack_for_tflite", "delegate", deps=[f":{name}" for name in order])
    return "".join([*loads, *rules.values(), headers, whole])
