"""Answers configure's questions. It runs with stdin closed, so each one that it will ask must be here."""

import re
from typing import NamedTuple

from ..cpu.flags import portable_copts, without_native
from ..cuda.answers import cuda_answers
from ..release import table
from ..settings.kinds import TOGGLE
from ..settings.model import DECLARATIONS, Settings
from ..versions import parts_of
from .context import Context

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
FEATURES = {name: about.answers for name, about in DECLARATIONS.items() if about.answers}

# configure splits CC_OPT_FLAGS at blanks and writes the pieces into a bazelrc unquoted. And a flag that takes the
# next one as its value must stay beside it.
_PLAIN = re.compile(r"-(?!mllvm$|X)[\w=,.+/:-]+")


def answers_for(context: Context, bazel: str) -> dict[str, str]:
    """Return configure's variables. A path that is not known yet is left out until the toolchain supplies it."""
    settings, release = context.settings, context.release
    answers: dict[str, str | None] = {
        "PYTHON_BIN_PATH": context.tools.python["path"],
        "USE_DEFAULT_PYTHON_LIB_PATH": "1",
        **_DEFAULTS,
        **_feature_answers(context),
        **_compiler_answers(context),
        **(
            cuda_answers(context.cuda, release, context.tools.libraries, bool(settings.tensorrt))
            if context.cuda
            else {}
        ),
        "TF_SYSTEM_LIBS": ",".join(sorted(settings.system_libs)) or None,
    }
    if parts_of(bazel) > parts_of(release.bazel_min) and not release.accepts_bazel(bazel):
        answers["TF_IGNORE_MAX_BAZEL_VERSION"] = "1"
    return {
        **{name: value for name, value in answers.items() if release.may_read(name) and value is not None},
        **{name: without_native(value) for name, value in settings.configure_env.items()},
        # Never empty: configure would ask, and before 2.5 its default is -march=native.
        "CC_OPT_FLAGS": " ".join(copts_of(settings).configured) or "-Wno-sign-compare",
    }


def _feature_answers(context: Context) -> dict[str, str | None]:
    settings = context.settings
    answers: dict[str, str | None] = {}
    for name, variables in FEATURES.items():
        value, kind = getattr(settings, name), DECLARATIONS[name].kind
        if name == "xla" and value is None:
            value = context.release.within(table.XLA_BY_DEFAULT)
        if kind is TOGGLE or isinstance(value, bool):
            answers |= dict.fromkeys(variables, str(int(bool(value))))
        elif value not in (None, ()):
            answers |= dict.fromkeys(variables, ",".join(value) if isinstance(value, tuple) else str(value))
    if settings.mpi:
        answers["MPI_HOME"] = "/usr"
    if settings.sycl:
        answers |= {
            "HOST_C_COMPILER": context.tools.compiler["path"],
            "HOST_CXX_COMPILER": _cxx_of(context.tools.compiler["path"]),
            "TF_NEED_COMPUTECPP": "1",
            "COMPUTECPP_TOOLKIT_PATH": "/usr/local/computecpp",
        }
    return answers


def _compiler_answers(context: Context) -> dict[str, str | None]:
    path, clang = context.tools.compiler["path"], str(int(context.clang))
    if context.cuda:
        variable = "CLANG_CUDA_COMPILER_PATH" if context.clang else "GCC_HOST_COMPILER_PATH"
        return {"TF_CUDA_CLANG": clang, variable: path}
    return {"TF_NEED_CLANG": clang, "CLANG_COMPILER_PATH": path if context.clang else None}


def _cxx_of(path: str | None) -> str | None:
    names = {"gcc": "g++", "clang": "clang++", "cc": "c++"}
    return path and re.sub(r"(gcc|clang|cc)(?=[-.0-9]*$)", lambda match: names[match[1]], path)


class Copts(NamedTuple):
    configured: list[str]  # through CC_OPT_FLAGS, so they reach the build's own tools too
    target_only: list[str]  # as --copt


def copts_of(settings: Settings) -> Copts:
    answered = portable_copts(settings.configure_env.get("CC_OPT_FLAGS", "").split())
    copts = portable_copts(settings.copts)
    if not all(map(_PLAIN.fullmatch, copts)):
        plain, machine = _split(answered)
        return Copts(plain, machine + copts)
    return _split(answered + copts)


def _split(copts: list[str]) -> Copts:
    """Tools run on the builder and are shared between recipes, so no flag that names a CPU reaches them."""
    if "-mllvm" in copts:
        return Copts([], copts)
    return Copts([copt for copt in copts if copt[:2] != "-m"], [copt for copt in copts if copt[:2] == "-m"])
