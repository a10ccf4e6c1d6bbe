"""Finds what the settings ask of a release that it cannot give. Both gates run these checks."""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from ...module_utils.build.check_options import is_yes
from ...module_utils.diagnosis.rows import Fix
from ...module_utils.provision.packages import LIBRARIES, PYTHON_PACKAGES, plain_name
from ..cpu.flags import portable_options
from ..cuda.checks import nccl_obstacle
from ..problems import Problem
from ..release import table
from ..release.known import Basis
from ..settings.kinds import BOOLEAN, TOGGLE
from ..settings.model import DECLARATIONS
from ..versions import parts_of, within
from .bazel import TARGETS, configs_for
from .companions import obstacles
from .configure import FEATURES
from .context import Context

# The build runs it as a program from PATH, so it does not matter which Python Bazel has.
_PROGRAM = "cython"
# It generates its API by importing all of TensorFlow, Lite included, and Bazel's pip does not fetch flatbuffers.
_IMPORTS_FLATBUFFERS = "2.14"


def problems_of(context: Context, bazel: str, fixes: Sequence[Fix]) -> list[Problem]:
    return [
        *_feature_problems(context),
        *_conflicts(context),
        *_companion_problems(context),
        *_answer_problems(context),
        *system_lib_problems(context),
        *_test_problems(context),
        *_config_problems(context, bazel, fixes),
        *_target_problems(context),
        *_bazel_problems(context, bazel),
    ]


def _lacks(context: Context, cause: str, setting: str, what: str, remedy: str) -> Problem:
    """While the release is only assumed, the verdict waits for the checkout."""
    release = context.release
    if release.assumed:
        message = (
            f"{setting} needs {what}, which the newest known release lacks. The checkout of {release.label} decides."
        )
        return Problem("warning", cause, message, remedy)
    return Problem("error", cause, f"{setting} needs {what}, which TensorFlow {release.label} lacks.", remedy)


def _feature_problems(context: Context) -> Iterator[Problem]:
    settings, release = context.settings, context.release
    for name, variables in FEATURES.items():
        if getattr(settings, name) and not any(map(release.may_read, variables)):
            remedy = f"Remove tf_{name}, or set tf_version to a release that has it."
            yield _lacks(context, "bad-setting", f"tf_{name}", f"configure's {variables[0]}", remedy)
    if context.cuda and settings.nccl and (lacking := nccl_obstacle(context.cuda, release)):
        yield _lacks(context, "bad-setting", "tf_nccl", *lacking)


def _conflicts(context: Context) -> Iterator[Problem]:
    settings = context.settings
    if settings.cuda and settings.rocm:
        yield Problem("error", "bad-setting", "tf_cuda and tf_rocm exclude each other.", "Turn one of them off.")
    if settings.tensorrt and not settings.cuda:
        yield Problem("error", "bad-setting", "tf_tensorrt needs CUDA.", "Set tf_cuda, or remove tf_tensorrt.")
    for name in (*FEATURES, "mkl", "numa") if context.lite else ():
        if getattr(settings, name):
            # A wheel without the GPU support that was asked for is wrong; one without a CPU tuning is only slower.
            severity: Literal["error", "warning"] = "error" if name in ("cuda", "rocm", "sycl") else "warning"
            message = f"tflite_runtime has nothing that tf_{name} would turn on."
            yield Problem(severity, "bad-setting", message, f"Remove tf_{name}, or set tf_package to tensorflow.")


def _companion_problems(context: Context) -> Iterator[Problem]:
    for what, remedy in obstacles(context.settings, context.release) if context.settings.companions else ():
        yield Problem("error", "bad-setting", f"tf_companions: {what}", f"{remedy} Or remove tf_companions.")


def _answer_problems(context: Context) -> Iterator[Problem]:
    answers = context.settings.configure_env
    for name, variables in FEATURES.items():
        wanted = bool(getattr(context.settings, name))
        for variable in sorted(answers.keys() & variables):
            if (
                DECLARATIONS[name].kind in (BOOLEAN, TOGGLE)
                and is_yes(answers[variable]) != wanted
                and (wanted or name == "cuda")
            ):
                message = f"tf_configure_env sets {variable}={answers[variable]}, which contradicts tf_{name}."
                yield Problem("error", "bad-setting", message, f"Remove {variable}, and say it with tf_{name} alone.")
    for variable in sorted(answers.keys() & table.KNOWN_VARIABLES - context.release.variables):
        message = f"tf_configure_env sets {variable}, which the configure of {context.release.label} does not read."
        yield Problem("warning", "bad-setting", message, f"Remove {variable} from tf_configure_env.")


def _test_problems(context: Context) -> Iterator[Problem]:
    for test in context.settings.tests:
        if not re.fullmatch(r"-?(@+[\w.~+-]*)?//\S+", test):
            message = f"tf_tests holds {test!r}, which is not a Bazel target."
            remedy = "Write labels such as //tensorflow/core:util_test. Options for tests go in tf_bazel_flags."
            yield Problem("error", "bad-setting", message, remedy)


def _config_problems(context: Context, bazel: str, fixes: Sequence[Fix]) -> Iterator[Problem]:
    release = context.release
    given = [option.partition("=") for option in portable_options(context.settings.bazel_flags)]
    configs = {value: "tf_bazel_flags" for name, _, value in given if name == "--config"} | configs_for(context, fixes)
    for name, setting in configs.items():
        if name in release.native_configs:
            message = f"{setting} asks for --config={name}, which compiles for the builder's CPU."
            yield Problem("error", "bad-setting", message, "Remove it: tffleet passes the target's own CPU flags.")
        elif name not in release.configs and (release.all_configs_known or name in table.CONFIGS):
            remedy = f"Change {setting}, or build a release that defines `{name}`."
            yield _lacks(context, "undefined-config", setting, f"--config={name}", remedy)
        elif name in release.legacy_configs and within(bazel, "0.19-"):
            # A fork may have moved the file, as upstream did soon after.
            certain = context.upstream or release.basis is Basis.CHECKOUT
            yield Problem(
                "error" if certain else "warning",
                "undefined-config",
                f"TensorFlow {release.label} defines --config={name} in tools/bazel.rc, which Bazel {bazel} ignores.",
                "Remove tf_bazel_version, or set it to a Bazel before 0.19.",
            )


def _target_problems(context: Context) -> Iterator[Problem]:
    release = context.release
    if context.lite and not release.has_lite:
        remedy = "Set tf_version to 2.3 or later, or tf_package to tensorflow."
        yield _lacks(context, "wrong-build-target", "tf_package", f"the target {TARGETS['lite']}", remedy)
    if not context.lite and release.packaging is None:
        wanted = f"the target {TARGETS['script']} or :wheel"
        yield _lacks(context, "wrong-build-target", "tf_package", wanted, "Set tf_source to a whole TensorFlow tree.")
    if context.debian and not context.lite and release.basis is not Basis.CHECKOUT:
        yield Problem(
            "error",
            "wrong-build-target",
            "tf_source: debian builds only tflite_runtime: Debian lacks what the full wheel depends on.",
            "Set tf_package to tflite_runtime, or tf_source to a git repository or an archive.",
        )


def _bazel_problems(context: Context, bazel: str) -> Iterator[Problem]:
    release, override = context.release, context.settings.bazel_version
    bounds = f"{release.bazel_min} to {release.bazel_max}" if release.bazel_max else f"{release.bazel_min} or later"
    outside = "" if release.accepts_bazel(bazel) else f" It accepts {bounds}."
    if override and parts_of(override) != parts_of(release.bazel):
        message = f"tf_bazel_version is {override}, but TensorFlow {release.label} asks for {release.bazel}.{outside}"
        yield Problem("warning", "bazel-version", message, "If the build fails, remove tf_bazel_version.")
    elif outside and not override:
        message = f"Bazel {bazel} cannot build TensorFlow {release.label}.{outside}"
        yield Problem("error", "bazel-version", message, "Set tf_bazel_version to one that it accepts.")


def python_packages_for(names: Sequence[str]) -> list[str]:
    """List the Python packages among tf_system_libs, which the build imports from its own environment."""
    return [PYTHON_PACKAGES[name] for name in map(plain_name, names) if name in PYTHON_PACKAGES]


def system_packages_for(names: Sequence[str]) -> list[str]:
    libraries = [f"library:{name}" for name in map(plain_name, names) if name in LIBRARIES]
    return [*libraries, "library:patchelf"] if names else []


def system_lib_problems(context: Context) -> Iterator[Problem]:
    settings, release = context.settings, context.release
    yield from _unimportable(context, "tf_system_libs", settings.system_libs)
    answered = settings.configure_env.get("TF_SYSTEM_LIBS", "").replace(",", " ").split()
    yield from _unimportable(context, "TF_SYSTEM_LIBS in tf_configure_env", answered)
    if not settings.system_libs:
        return
    if "TF_SYSTEM_LIBS" in settings.configure_env:
        message = "tf_configure_env sets TF_SYSTEM_LIBS, and so does tf_system_libs."
        yield Problem("error", "bad-setting", message, "Say it with tf_system_libs alone.")
    if "TF_SYSTEM_LIBS" not in release.variables or context.debian:
        source = "tf_source: debian" if context.debian else f"TensorFlow {release.label}"
        message = f"tf_system_libs is set, and {source} offers no choice of libraries."
        yield Problem("error", "bad-setting", message, "Remove tf_system_libs, and use tf_repositories if need be.")
    elif valid := release.system_libs:
        for name in sorted(set(settings.system_libs) - valid):
            same = [other for other in sorted(valid) if plain_name(other) == plain_name(name)]
            alike = same or difflib.get_close_matches(name, sorted(valid), 1)
            remedy = f"Write {alike[0]}." if alike else f"Choose among {', '.join(sorted(valid))}."
            message = f"tf_system_libs names {name}, which TensorFlow {release.label} cannot take from the system."
            yield Problem("error", "bad-setting", message, remedy)


def _unimportable(context: Context, setting: str, names: Sequence[str]) -> Iterator[Problem]:
    """Bazel's own Python sees no package of the builder's, and the step that imports them is the build's last."""
    release = context.release
    if context.lite or not release.hermetic_python:
        return
    packages = set(PYTHON_PACKAGES) - {_PROGRAM}
    if release.within(_IMPORTS_FLATBUFFERS):
        packages.add("flatbuffers")
    listed = ", ".join(sorted({name for name in names if plain_name(name) in packages}))
    if not listed:
        return
    subject = "the newest known release" if release.assumed else f"TensorFlow {release.label}"
    message = f"{setting} names {listed}, but {subject} builds with Bazel's own Python, "
    message += "which cannot import the builder's Python packages."
    remedy = f"Take {listed} out of {setting}. If Bazel cannot download one, use tf_distdir or tf_repositories."
    if release.assumed:
        yield Problem("warning", "python-dependency", f"{message} The checkout of {release.label} decides.", remedy)
    else:
        yield Problem("error", "python-dependency", message, remedy)
