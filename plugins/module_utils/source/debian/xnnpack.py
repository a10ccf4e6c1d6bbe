"""Makes the repositories that give Lite XNNPACK, its library of fast kernels, from Debian's source of it.

That XNNPACK is 17 months younger than Lite's delegate for it, and Debian's binary needs too new a glibc.
"""

from typing import Dict, NamedTuple, Tuple

from ...records.source import Edit
from .repositories import Repository, cc_library, rule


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
_FLAGS = (
    "-Iexternal/XNNPACK/include -Iexternal/XNNPACK/src -include external/XNNPACK/switches.h "
    "-w -Wno-incompatible-pointer-types"  # From GCC 14, the kernels for Arm do not compile with that warning.
)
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

# The delegate states the shape of every tensor, and this XNNPACK works shapes out anew. It must be told which sums and
# means keep their axes, or the next operator would broadcast wrongly. Any other disagreement fails the model.
_ADAPTER = """\
#include <stdlib.h>

#include "xnnpack/subgraph.h"

uint32_t xnn_flag_for_axes(xnn_subgraph_t graph, uint32_t input, uint32_t output) {
  return graph->values[input].shape.num_dims == graph->values[output].shape.num_dims ? XNN_FLAG_KEEP_DIMS : 0;
}

enum xnn_status xnn_setup_and_check(xnn_runtime_t runtime, size_t count, const struct xnn_external_value* externals) {
  size_t* stated = malloc((runtime->num_values + 1) * sizeof *stated);
  if (stated == NULL) return xnn_status_out_of_memory;
  for (size_t i = 0; i < runtime->num_values; i++) stated[i] = xnn_shape_multiply_all_dims(&runtime->values[i].shape);
  enum xnn_status status = xnn_setup_runtime(runtime, count, externals);
  for (size_t i = 0; i < runtime->num_values; i++) {
    if (stated[i] != xnn_shape_multiply_all_dims(&runtime->values[i].shape)) status = xnn_status_invalid_state;
  }
  free(stated);
  return status;
}

/* XNNPACK fuses padding into a convolution if it is the zero point's byte, but stores a negative one in four bytes. */
enum xnn_status xnn_define_fusable_pad(xnn_subgraph_t graph, const size_t* before, const size_t* after, float value,
                                       uint32_t input, uint32_t output, uint32_t flags) {
  enum xnn_status status = xnn_define_static_constant_pad(graph, before, after, value, input, output, flags);
  if (status == xnn_status_success && graph->values[output].datatype == xnn_datatype_qint8) {
    graph->nodes[graph->num_nodes - 1].params.static_pad.padding_value &= 0xFF;
  }
  return status;
}
"""
_FOR_THE_DELEGATE = """\
#define xnn_setup_runtime xnn_setup_and_check
#define xnn_define_static_constant_pad xnn_define_fusable_pad
#include "../include/xnnpack.h"
extern "C" uint32_t xnn_flag_for_axes(xnn_subgraph_t graph, uint32_t input, uint32_t output);
""" + "".join(
    f"#define {name}(graph, low, high, input, output, flags) "
    f"{name}(graph, low, high, input, output, (flags) | xnn_flag_for_axes(graph, input, output))\n"
    for name in (f"xnn_define_global_{kind}_pooling_{rank}d" for kind in ("average", "sum") for rank in (1, 2))
)
# Lite's own GELU calls libm for each number, which takes a third of a transformer's time.
DELEGATE_GELU = Edit(
    file="xnnpack_delegate.cc",
    pattern=r"(?m)^ +case kTfLiteBuiltinElu:$",
    replacement="""\
      case kTfLiteBuiltinGelu: {
        const int from = node->inputs->data[0], to = node->outputs->data[0];
        const TfLiteTensor &input = context->tensors[from], &output = context->tensors[to];
        if (static_cast<const TfLiteGeluParams*>(node->builtin_data)->approximate || input.type != kTfLiteFloat32 ||
            input.dims->size > XNN_MAX_TENSOR_DIMS || IsDynamicTensor(&input) || IsDynamicTensor(&output)) {
          return kTfLiteError;
        }
        if (subgraph == nullptr) return kTfLiteOk;
        return xnn_define_gelu(subgraph, xnnpack_tensors[from], xnnpack_tensors[to], 0) ? kTfLiteError : kTfLiteOk;
      }
      case kTfLiteBuiltinElu:  // tffleet has added the case above.""",
)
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
        "adapter.c": _ADAPTER,
        "delegate/xnnpack.h": _FOR_THE_DELEGATE,
    }
    links = {name: f"{{xnnpack}}/xnnpack/{name}" for name in ("include", "src")}
    threads = cc_library(
        "pthreadpool",
        srcs=[f"src/{name}.c" for name in ("memory", "portable-api", "pthreads")],
        hdrs='glob(["src/*.h"])',
        local_defines=["_GNU_SOURCE", "PTHREADPOOL_USE_CPUINFO=0", "PTHREADPOOL_USE_FASTPATH=0"],
        deps=["@FXdiv"],
        linkopts=["-pthread"],
    )
    return {
        "FP16": Repository({"BUILD": cc_library("FP16")}, {"include": "{xnnpack}/fp16/include"}),
        "FXdiv": Repository({"BUILD": cc_library("FXdiv")}, {"include": "{xnnpack}/fxdiv/include"}),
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
    text = "#if {1}\n#define XNN_ENABLE_{0} 1\n#else\n#define XNN_ENABLE_{0} 0\n#endif\n"
    on = (text.format(name, when) for name, when in conditions.items())
    # Kernels for sparse weights change the layout of tensors, and have not been tried with this delegate.
    return "".join(on) + "#define XNN_ENABLE_SPARSE 0\n#define XNN_LOG_LEVEL 0\n"


def _build_file(machine: str) -> str:
    loads = ['load(":together.bzl", "together")\n']
    rules: Dict[str, str] = {}

    def add(kind: str, name: str, flags: str = "", **attributes: object) -> None:
        rules[name] = rule(kind, name, copts=f"{_FLAGS} {flags}".split(), deps=[":headers"], **attributes)

    # The linker takes each library once, so the one that calls the others comes first.
    folders = ["src/*.c", *(f"src/{name}/*.c" for name in ("configs", "enums", "operators", "subgraph", "tables"))]
    add("cc_library", "core", srcs=f'glob({folders}) + ["adapter.c"]')
    for kernels in _KERNELS[machine]:
        sources = f"PROD_{kernels.name.upper()}_MICROKERNEL_SRCS"
        loads.append(f'load(":{kernels.name}_microkernels.bzl", "{sources}")\n')
        add("together", kernels.name, kernels.flags, sources=sources, when=repr(_condition(kernels)))
    if machine == "aarch64":
        loads.append('load(":aarch64_microkernels.bzl", "PROD_AARCH64_ASM_MICROKERNEL_SRCS")\n')
        add("cc_library", "assembly", "-march=armv8.2-a+fp16+dotprod", srcs="PROD_AARCH64_ASM_MICROKERNEL_SRCS")
    for name in ("binary-elementwise", "packing", "unary-elementwise"):
        add("together", name, sources=[f"src/reference/{name}.cc"], before=_WITHOUT_FLOAT16)
    headers = rule(
        "cc_library",
        "headers",
        textual_hdrs='glob(["include/*.h", "src/**/*.h", "switches.h"])',
        deps=["@FXdiv", "@cpuinfo", "@pthreadpool"],
    )
    whole = cc_library("xnnpack_for_tflite", "delegate", deps=[f":{name}" for name in rules])
    return "".join([*loads, *rules.values(), headers, whole])
