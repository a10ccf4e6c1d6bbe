"""Gives the options and targets of `bazel build`."""

from collections.abc import Mapping, Sequence

from ...module_utils.build.check_options import CUDA_TOOLCHAIN
from ...module_utils.build.toolchain import CROSS_OPTIONS
from ...module_utils.diagnosis.rows import Fix
from ..cpu.flags import portable_options
from ..cuda.answers import cuda_options
from ..release import table
from ..versions import within
from .configure import copts_of
from .context import Context

TARGETS = {
    "script": "//tensorflow/tools/pip_package:build_pip_package",
    "wheel": "//tensorflow/tools/pip_package:wheel",
    "lite": "//tensorflow/lite/python/interpreter_wrapper:_pywrap_tensorflow_interpreter_wrapper.so",
}
# Debian's XNNPACK has only the functions that the delegate calls, and the point of that source is to download nothing.
_DEBIAN_LITE = ("--define=tflite_kernel_use_xnnpack=false", "--experimental_repository_disable_download")

_WITH_REPO_ENV = "1-"  # Bazel's versions


def packaging_of(context: Context) -> str:
    return "lite" if context.lite else context.release.packaging or "script"


def configs_for(context: Context, fixes: Sequence[Fix]) -> dict[str, str]:
    """Map each config of the build, even one that configure adds by itself, to the setting that asks for it."""
    settings, defined = context.settings, context.release.configs
    cuda = context.cuda is not None
    rows = (
        ("opt", "tf_version", True),
        ("numa", "tf_numa", settings.numa),
        ("cuda", "tf_cuda", cuda and not (context.clang and context.release.cuda_means_nvcc)),
        ("cuda_clang", "tf_compiler", cuda and context.clang),
        ("cuda_wheel", "tf_cuda", cuda and "cuda_wheel" in defined),
        ("tensorrt", "tf_tensorrt", settings.tensorrt and "tensorrt" in defined),
        ("rocm", "tf_rocm", settings.rocm and "rocm" in defined),
        ("sycl", "tf_sycl", settings.sycl and "sycl" in defined),
        ("mkl_aarch64" if context.recipe.inputs["architecture"] == "aarch64" else "mkl", "tf_mkl", settings.mkl),
        ("monolithic", "tf_monolithic", settings.monolithic or context.lite),
        # Trees with this config otherwise download a Clang of their own, and the CPU's flags were chosen for ours.
        ("clang_local", "tf_compiler", "clang_local" in defined),
        ("cuda_clang_local", "tf_compiler", cuda and context.clang and "cuda_clang_local" in defined),
    )
    replaced = {fix.replaces_config for fix in fixes}
    return {name: setting for name, setting, wanted in rows if wanted and name not in replaced}


def options_for(
    context: Context, cpu_flags: Sequence[str], fixes: Sequence[Fix], answers: Mapping[str, str], bazel: str
) -> list[str]:
    """List tffleet's options and then the user's, since later ones win. What was asked for follows the last config."""
    settings = context.settings
    configs = [f"--config={name}" for name in configs_for(context, fixes)]
    users = [option for option in portable_options(settings.bazel_flags) if option not in configs]
    request = restated(context, answers, bazel, users)
    more_configs = any(option.startswith("--config=") for option in users)
    return [
        *configs,
        *_source_options(context),
        *_toolchain_options(context, configs),
        *(CROSS_OPTIONS if "target" in context.tools.compiler else ()),
        *(() if more_configs else request),
        *(flag for fix in fixes for flag in fix.flags),
        *(f"--copt={flag}" for flag in (*cpu_flags, *copts_of(settings).target_only)),
        *users,
        *(request if more_configs else ()),
    ]


def _toolchain_options(context: Context, configs: Sequence[str]) -> list[str]:
    """From 2.22, `cuda` leaves the choice of a toolchain to the mechanism that `clang_local` turns off."""
    return [CUDA_TOOLCHAIN] if context.cuda and "--config=clang_local" in configs else []


def _source_options(context: Context) -> list[str]:
    release, python = context.release, context.tools.python["version"]
    options: list[str] = []
    if context.debian and context.lite:
        options += _DEBIAN_LITE
    elif release.hermetic_python and python:
        # Bazel brings its own Python, whose version decides the wheel's tag.
        options += [f"--repo_env=TF_PYTHON_VERSION={python}", f"--repo_env=HERMETIC_PYTHON_VERSION={python}"]
    if packaging_of(context) == "wheel":
        options.append("--repo_env=WHEEL_NAME=tensorflow")
        if release.within(table.WHEEL_TYPES):
            options.append("--repo_env=ML_WHEEL_TYPE=release")  # else it is 2.20.0.dev0+selfbuilt, below 2.20.0
        if release.within(table.VERSION_WITHOUT_SUFFIX) and release.number and release.number.pre:
            options.append("--repo_env=ML_WHEEL_VERSION_SUFFIX={}{}".format(*release.number.pre))
    return options


def restated(context: Context, answers: Mapping[str, str], bazel: str, users: Sequence[str]) -> list[str]:
    """Return options that state again what a config may have overwritten, unless the user's own options set it."""
    options = cuda_options(context.cuda, answers) if context.cuda and within(bazel, _WITH_REPO_ENV) else []
    if context.settings.xla is False and context.release.within(table.XLA_IN_BAZELRC):
        options.append("--define=with_xla_support=false")  # the tree's own .bazelrc turns it on
    taken = {_subject(option) for option in users}
    return [option for option in options if _subject(option) not in taken]


def _subject(option: str) -> tuple[str, ...]:
    return tuple(option.replace("--action_env=", "--repo_env=", 1).split("=")[:2])
