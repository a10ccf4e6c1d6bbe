"""Describes how each external repository that Lite's BUILD files name is made of Debian's files.

A link's target is a pattern in which a name in braces, such as {store}, is a folder: see workspace.py.
A link called `*` stands for every file that the pattern finds, under its own name.
"""

from typing import Dict, NamedTuple, Sequence


class Repository(NamedTuple):
    files: Dict[str, str]
    links: Dict[str, str]


def rule(kind: str, name: str, **attributes: object) -> str:
    """Write a rule of a BUILD file. A list is written as it is, and a string is taken as an expression."""
    written = "".join(f"    {key} = {value},\n" for key, value in attributes.items())
    return f'{kind}(\n    name = "{name}",\n{written}    visibility = ["//visibility:public"],\n)\n'


def cc_library(name: str, root: str = "include", aliases: Sequence[str] = (), **attributes: object) -> str:
    library = rule("cc_library", name, textual_hdrs=f'glob(["{root}/**"])', includes=[root], **attributes)
    return library + _aliases(f":{name}", *aliases)


def _aliases(actual: str, *names: str) -> str:
    return "".join(rule("alias", name, actual=repr(actual)) for name in names)


def _never_built(*macros: str) -> str:
    """Write empty macros. BUILD files load them for targets that this wheel does not have."""
    return "".join(f"def {macro}(*args, **kwargs):\n    pass\n" for macro in macros)


def _shared_library(name: str, *aliases: str) -> Repository:
    file = f"lib{name}.so.0"
    links = {f"include/{name}.h": f"{{include}}/{name}.h", file: f"{{lib}}/{file}"}
    return Repository({"BUILD": cc_library(name, aliases=aliases, srcs=[file])}, links)


def _bazel_rules(folder: str) -> Repository:
    return Repository({}, {"*": f"{{root}}/usr/share/bazel/{folder}/*"})


RUY_ARCHIVE = "libruy.a"
_RUY_TARGETS = ("ruy", "context", "denormal", "matrix", "mul_params", "path", "reference_mul", "thread_pool")
# trixie's ruy calls strtol by the name that glibc 2.38 gave it.
_OLDER_LIBC = """\
extern long strtol(const char *text, char **end, int base);

__attribute__((visibility("hidden"))) long __isoc23_strtol(const char *text, char **end, int base) {
  return strtol(text, end, base);
}
"""

REPOSITORIES = {
    "arm_neon_2_x86_sse": Repository(
        {"BUILD": cc_library("arm_neon_2_x86_sse")}, {"include/NEON_2_SSE.h": "{include}/NEON_2_SSE.h"}
    ),
    "bazel_skylib": _bazel_rules("tools/skylib"),
    "build_bazel_rules_android": Repository(
        {"android/BUILD": "", "android/rules.bzl": _never_built("android_binary", "android_library")}, {}
    ),
    "com_github_grpc_grpc": Repository({"bazel/BUILD": "", "bazel/generate_cc.bzl": _never_built("generate_cc")}, {}),
    "com_google_absl": Repository({}, {"*": "{store}/abseil/*"}),
    "com_google_protobuf": Repository({"BUILD": "", "protobuf.bzl": _never_built("proto_gen")}, {}),
    "cpuinfo": _shared_library("cpuinfo", "cpuinfo_with_unstripped_include_path"),
    "eigen_archive": Repository(
        {"BUILD": cc_library("eigen3", aliases=["eigen3_internal"], defines=["EIGEN_MAX_ALIGN_BYTES=64"])},
        {"include": "{include}/eigen3"},
    ),
    "farmhash_archive": _shared_library("farmhash"),
    "fft2d": Repository(
        {"BUILD": rule("cc_library", "fft2d", srcs=["fftsg.c", "fftsg2d.c", "alloc.h"], linkopts=["-lm"])},
        {"*": "{store}/oourafft/*.[ch]"},
    ),
    "gemmlowp": Repository(
        {"BUILD": cc_library("gemmlowp", aliases=["eight_bit_int_gemm", "fixedpoint", "profiler"])},
        {"include": "{include}/gemmlowp"},
    ),
    "pthreadpool": _shared_library("pthreadpool"),
    "pybind11": Repository(
        {"BUILD": cc_library("pybind11", deps=["@python//:python_headers"])}, {"include/pybind11": "{include}/pybind11"}
    ),
    "pypi_numpy": Repository(
        {"BUILD": cc_library("numpy_headers") + rule("py_library", "pkg")}, {"include": "{numpy}"}
    ),
    "python": Repository({"BUILD": cc_library("python_headers")}, {"include": "{python}"}),
    "rules_cc": _bazel_rules("rules/cc"),
    "rules_java": _bazel_rules("rules/java"),
    "rules_proto": _bazel_rules("rules/proto"),
    "ruy": Repository(
        {
            "BUILD": cc_library("whole", srcs=[RUY_ARCHIVE, "older_libc.c"], deps=["@cpuinfo"], linkopts=["-pthread"]),
            "older_libc.c": _OLDER_LIBC,
            "ruy/BUILD": _aliases("//:whole", *_RUY_TARGETS),
            "ruy/profiler/BUILD": _aliases("//:whole", "instrumentation"),
        },
        {"include/ruy": "{include}/ruy", "*": "{lib}/libruy_*.a"},
    ),
}

# The pin that each library is made of.
MADE_OF = {
    "arm_neon_2_x86_sse": "libneon-2-sse-dev",
    "com_google_absl": "abseil",
    "cpuinfo": "libcpuinfo0",
    "eigen_archive": "libeigen3-dev",
    "farmhash_archive": "libfarmhash0",
    "fft2d": "oourafft",
    "flatbuffers": "flatbuffers",
    "gemmlowp": "libgemmlowp-dev",
    "pthreadpool": "libpthreadpool0",
    "pybind11": "pybind11-dev",
    "ruy": "libruy-dev",
}

_FLATBUFFERS_MACROS = {"build_defs.bzl": "{store}/tensorflow/third_party/flatbuffers/build_defs.bzl"}
_FLATBUFFERS_PYTHON = rule("py_library", "runtime_py")
FLATBUFFERS_PREBUILT = Repository(
    {
        "BUILD": cc_library("flatbuffers", aliases=["runtime_cc"], srcs=["libflatbuffers.a"])
        + rule("sh_binary", "flatc", srcs=["bin/flatc"])
        + _FLATBUFFERS_PYTHON
    },
    {
        "include": "{prebuilt}/include",
        "libflatbuffers.a": "{prebuilt}/lib/libflatbuffers.a",
        "bin/flatc": "{prebuilt}/bin/flatc",
        **_FLATBUFFERS_MACROS,
    },
)
# When cross-compiling, the prebuilt library is of the wrong architecture. Lite needs only this one of its sources.
FLATBUFFERS_CROSS = Repository(
    {
        "BUILD": cc_library("flatbuffers", aliases=["runtime_cc"], srcs=["util.cpp"])
        + rule("sh_binary", "flatc", srcs=["bin/flatc"])
        + _FLATBUFFERS_PYTHON
    },
    {
        "include": "{prebuilt}/include",
        "util.cpp": "{store}/flatbuffers/src/util.cpp",
        "bin/flatc": "{prebuilt}/bin/flatc",
        **_FLATBUFFERS_MACROS,
    },
)
# With the BUILD file that TensorFlow itself gives flatbuffers.
FLATBUFFERS_COMPILED = Repository(
    {},
    {
        "BUILD": "{store}/tensorflow/third_party/flatbuffers/flatbuffers.BUILD",
        **{name: f"{{store}}/flatbuffers/{name}" for name in ("LICENSE", "grpc", "include", "java", "python", "src")},
        **_FLATBUFFERS_MACROS,
    },
)

# The checkout's own rules that look at the host and download nothing: repository, file and rule.
HOST_RULES = (
    ("local_config_cuda", "//third_party/gpus:cuda_configure.bzl", "cuda_configure"),
    ("local_config_git", "//third_party/git:git_configure.bzl", "git_configure"),
    ("local_config_nccl", "//third_party/nccl:nccl_configure.bzl", "nccl_configure"),
    ("local_config_python", "//third_party/py:python_configure.bzl", "python_configure"),
    (
        "local_config_remote_execution",
        "//tensorflow/tools/toolchains/remote:configure.bzl",
        "remote_execution_configure",
    ),
    ("local_config_rocm", "//third_party/gpus:rocm_configure.bzl", "rocm_configure"),
    ("local_config_syslibs", "//third_party/systemlibs:syslibs_configure.bzl", "syslibs_configure"),
    ("local_config_tensorrt", "//third_party/tensorrt:tensorrt_configure.bzl", "tensorrt_configure"),
)
