"""The answers to configure's questions. It runs with stdin closed, so each one that it will ask must be here."""

import re

from .context import Context
from .copts import copts_of
from .cuda import cuda_answers
from .names import parts_of
from .native import without_native

# Questions that have no setting, with configure's own defaults. tf_configure_env changes them.
_DEFAULTS = {
    "TF_NEED_JEMALLOC": "1",
    "TF_NEED_GCP": "1",
    "TF_NEED_HDFS": "1",
    "TF_NEED_S3": "1",
    "TF_NEED_AWS": "1",
    "TF_NEED_KAFKA": "1",
    "TF_NEED_IGNITE": "1",
    "TF_NEED_GDR": "0",
    "TF_NEED_VERBS": "0",
    "TF_NEED_NGRAPH": "0",
    "TF_DOWNLOAD_CLANG": "0",
    "TF_SET_ANDROID_WORKSPACE": "0",
    "TF_CONFIGURE_IOS": "0",
}
# The variables behind each setting. A release has the setting if its configure reads one of them.
FEATURES = {
    "xla": ("TF_ENABLE_XLA",),
    "sycl": ("TF_NEED_OPENCL_SYCL", "TF_NEED_OPENCL"),
    "rocm": ("TF_NEED_ROCM",),
    "tensorrt": ("TF_NEED_TENSORRT",),
    "mpi": ("TF_NEED_MPI",),
    "cuda": ("TF_NEED_CUDA",),
}
_XLA_BY_DEFAULT = "1.12-"


def answers_for(context: Context, bazel: str) -> dict[str, str]:
    """A path that is not known yet is left out; the builder's toolchain supplies it."""
    settings, release = context.settings, context.release
    answers: dict[str, str | None] = {
        "PYTHON_BIN_PATH": context.python["path"],
        "USE_DEFAULT_PYTHON_LIB_PATH": "1",
        **_DEFAULTS,
        **_feature_answers(context),
        **_compiler_answers(context),
        **cuda_answers(context),
        "TF_SYSTEM_LIBS": ",".join(sorted(settings.system_libs)) or None,
    }
    if parts_of(bazel) > parts_of(release.bazel_min) and not release.accepts_bazel(bazel):
        answers["TF_IGNORE_MAX_BAZEL_VERSION"] = "1"
    return {
        **{name: value for name, value in answers.items() if name in release.variables and value is not None},
        **{name: without_native(value) for name, value in settings.configure_env.items()},
        # Never empty: configure would ask, and before 2.5 its default is -march=native.
        "CC_OPT_FLAGS": " ".join(copts_of(settings).configured) or "-Wno-sign-compare",
    }


def _feature_answers(context: Context) -> dict[str, str | None]:
    settings = context.settings
    wanted = {name: bool(getattr(settings, name)) for name in FEATURES}
    if settings.xla is None:
        wanted["xla"] = context.release.within(_XLA_BY_DEFAULT)
    answers: dict[str, str | None] = {
        variable: str(int(wanted[name])) for name, variables in FEATURES.items() for variable in variables
    }
    if settings.mpi:
        answers["MPI_HOME"] = "/usr"
    if settings.sycl:
        answers |= {
            "HOST_C_COMPILER": context.compiler["path"],
            "HOST_CXX_COMPILER": _cxx_of(context.compiler["path"]),
            "TF_NEED_COMPUTECPP": "1",
            "COMPUTECPP_TOOLKIT_PATH": "/usr/local/computecpp",
        }
    return answers


def _compiler_answers(context: Context) -> dict[str, str | None]:
    path, clang = context.compiler["path"], str(int(context.clang))
    if context.cuda:
        variable = "CLANG_CUDA_COMPILER_PATH" if context.clang else "GCC_HOST_COMPILER_PATH"
        return {"TF_CUDA_CLANG": clang, variable: path}
    return {"TF_NEED_CLANG": clang, "CLANG_COMPILER_PATH": path if context.clang else None}


def _cxx_of(path: str | None) -> str | None:
    drivers = {"gcc": "g++", "clang": "clang++", "cc": "c++"}
    return path and re.sub(r"(gcc|clang|cc)(?=[-.0-9]*$)", lambda match: drivers[match[1]], path)
