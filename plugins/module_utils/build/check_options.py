"""Compares the options that Bazel will use with what was asked for.

configure ignores variables that it does not know, and falls back to defaults, without a word. And a config can
overwrite what it wrote.
"""

import os
import re
from typing import Dict, Iterator, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..records.job import Job
from .bazelrc import split

CUDA_TOOLCHAIN = "--crosstool_top=@local_config_cuda//crosstool:toolchain"
_YES = ("1", "t", "true", "y", "yes")
_NATIVE = re.compile(r"--\w*opt=.*-m(arch|cpu|tune)=native\b")
_REMEDY = "Check that this tf_version offers {}, and that tf_configure_env and tf_bazel_flags do not overrule it."
_COMPILERS = ("GCC_HOST_COMPILER_PATH", "CLANG_CUDA_COMPILER_PATH", "CLANG_COMPILER_PATH")
_VERSIONS = (
    "TF_CUDA_VERSION",
    "TF_CUDNN_VERSION",
    "TF_NCCL_VERSION",
    "HERMETIC_CUDA_VERSION",
    "HERMETIC_CUDNN_VERSION",
)
_CAPABILITIES = ("TF_CUDA_COMPUTE_CAPABILITIES", "HERMETIC_CUDA_COMPUTE_CAPABILITIES")


class Feature(NamedTuple):
    """A feature is on if its variable is 1 for Bazel, one of its configs is in use, or its define is true."""

    name: str
    variable: str
    configs: Tuple[str, ...] = ()
    define: Optional[str] = None
    cause: str = "bad-setting"


_CUDA = Feature("CUDA", "TF_NEED_CUDA", ("cuda", "cuda_clang", "cuda_nvcc"), cause="cuda-not-found")
_FEATURES = (
    _CUDA,
    Feature("XLA", "TF_ENABLE_XLA", define="with_xla_support"),
    Feature("ROCm", "TF_NEED_ROCM", ("rocm",)),
    Feature("TensorRT", "TF_NEED_TENSORRT", ("tensorrt",)),
    Feature("SYCL", "TF_NEED_OPENCL_SYCL", ("sycl", "sycl_trisycl")),
    Feature("MPI", "TF_NEED_MPI", define="with_mpi_support"),
)


class EffectiveOptions:
    """Holds the value that Bazel ends up with for each variable and define.

    For repository rules --repo_env wins, wherever it stands.
    """

    def __init__(self, options: Sequence[str], environment: Mapping[str, str]) -> None:
        self.options = options
        self.defines = _assignments(options, "--define", {})
        for_actions, for_rules = (_assignments(options, name, environment) for name in ("--action_env", "--repo_env"))
        self.variables = {**for_actions, **for_rules}

    def last(self, name: str) -> Optional[str]:
        """Return an option's last value. For an option without values that is `true` or `false`."""
        values = {f"--{name}": "true", f"--no{name}": "false"}
        found = [
            values.get(option) or option.partition("=")[2]
            for option in self.options
            if option in values or option.startswith(f"--{name}=")
        ]
        return found[-1] if found else None

    def has(self, feature: Feature) -> bool:
        if feature.define:
            return self.defines.get(feature.define) == "true"
        if feature.variable in self.variables:
            return self.variables[feature.variable] == "1"
        return any(f"--config={config}" in self.options for config in feature.configs)


def _assignments(options: Sequence[str], kind: str, environment: Mapping[str, str]) -> Dict[str, str]:
    """Collect the NAME=VALUE of one kind of option. A bare name takes its value from Bazel's environment."""
    found = (option.split("=", 2)[1:] for option in options if option.startswith(f"{kind}="))
    return {parts[0]: parts[1] if len(parts) > 1 else environment.get(parts[0], "") for parts in found}


def mismatches(job: Job, options: Sequence[str]) -> List[FleetError]:
    """Compare the job with the options of the checkout, of configure and of the recipe together."""
    asked = {"PYTHON_BIN_PATH": job["toolchain"]["python"]["path"], "TF_NEED_CUDA": "0", **job["configure_env"]}
    if job["recipe"].get("cuda"):
        asked["TF_NEED_CUDA"] = "1"
    got = EffectiveOptions(options, job["configure_env"])
    found = [*_features(asked, got), *_paths(asked, got), *_compiler_flags(asked, got)]
    return [*found, *_cuda(asked, got), *_cuda_toolchain(got)] if got.has(_CUDA) else found


def _features(asked: Dict[str, str], got: EffectiveOptions) -> Iterator[FleetError]:
    for feature in (feature for feature in _FEATURES if feature.variable in asked):
        wanted = is_yes(asked[feature.variable])
        if wanted != got.has(feature):
            message = (
                f"{feature.name} should be {'on' if wanted else 'off'}, but Bazel's options have it the other way."
            )
            yield FleetError(feature.cause if wanted else "bad-setting", message, _REMEDY.format(feature.name))


def _paths(asked: Dict[str, str], got: EffectiveOptions) -> Iterator[FleetError]:
    required = ["PYTHON_BIN_PATH"]
    if got.has(_CUDA):
        required.append(_COMPILERS[1] if is_yes(asked.get("TF_CUDA_CLANG", "")) else _COMPILERS[0])
    for name in ("PYTHON_BIN_PATH", "PYTHON_LIB_PATH", *_COMPILERS):
        if name in asked and (name in required or name in got.variables):
            # Every virtual environment's interpreter is a link to the same file, so only compilers are resolved.
            resolve = os.path.realpath if name in _COMPILERS else os.path.normpath
            if name not in got.variables or resolve(got.variables[name]) != resolve(asked[name]):
                yield _differs(name, asked, got)
    if asked.get("TF_NEED_CLANG") == "0" and "CLANG_COMPILER_PATH" in got.variables:
        yield FleetError("bad-setting", "configure chose Clang in place of GCC.", _REMEDY.format("GCC"))


def _cuda(asked: Dict[str, str], got: EffectiveOptions) -> Iterator[FleetError]:
    for name in (name for name in _VERSIONS if asked.get(name) and name in got.variables):
        # configure shortens 7.4.2 to 7.
        if any(one != other for one, other in zip(asked[name].split("."), got.variables[name].split("."))):
            yield _differs(name, asked, got, "cuda-not-found")
    names = [name for name in _CAPABILITIES if asked.get(name)]
    if names and not any(_items(asked[name]) == _items(got.variables.get(name, "")) for name in names):
        yield _differs(names[0], asked, got, "unsupported-compute-capability")


def _cuda_toolchain(got: EffectiveOptions) -> Iterator[FleetError]:
    if got.defines.get("using_cuda_nvcc") == got.defines.get("using_cuda_clang") == "true":
        message = "Bazel's options choose both nvcc and Clang for CUDA, and this release takes only one."
        yield FleetError("bad-setting", message, "Take --config=cuda and --config=cuda_clang out of tf_bazel_flags.")
    has_kernels = got.last("@local_config_cuda//:enable_cuda") in _YES or got.defines.get("using_cuda") == "true"
    # A tree that downloads its compiler registers a CUDA toolchain with it. Otherwise only this option names one.
    resolves = got.last("incompatible_enable_cc_toolchain_resolution") in _YES
    if resolves and "USE_HERMETIC_CC_TOOLCHAIN" in got.variables:
        has_toolchain = got.variables["USE_HERMETIC_CC_TOOLCHAIN"] == "1"
    else:
        has_toolchain = got.last("crosstool_top") not in (None, "@bazel_tools//tools/cpp:toolchain")
    if has_kernels and not has_toolchain:
        message = "CUDA is on, but Bazel's options choose no toolchain that can compile its kernels."
        remedy = f"Take what overrules it out of tf_bazel_flags, or add --config=clang_local and {CUDA_TOOLCHAIN}."
        yield FleetError("cuda-not-found", message, remedy)


def _compiler_flags(asked: Dict[str, str], got: EffectiveOptions) -> Iterator[FleetError]:
    # configure writes each word as it is, and Bazel then takes the quotes off.
    words = [word for written in asked.get("CC_OPT_FLAGS", "").split() for word in split(written)]
    lost = [word for word in words if f"--copt={word}" not in got.options]
    if lost and "--config=opt" in got.options:
        message = f"configure did not pass on the compiler flags {' '.join(lost)}."
        yield FleetError("bad-setting", message, "Put them in tf_copts, not in CC_OPT_FLAGS.")
    for option in sorted({option for option in got.options if _NATIVE.match(option)}):
        message = f"{option} would tune the wheel to the builder, and put such objects in the caches."
        yield FleetError("bad-setting", message, "Take it, or the --config that brings it, out; set tf_cpu instead.")


def _differs(name: str, asked: Dict[str, str], got: EffectiveOptions, cause: str = "bad-setting") -> FleetError:
    left = f"`{got.variables[name]}`" if name in got.variables else "unset"
    return FleetError(
        cause, f"{name} should be `{asked[name]}`, but Bazel's options leave it {left}.", _REMEDY.format(name)
    )


def is_yes(answer: str) -> bool:
    return answer.strip().lower() in _YES


def _items(text: str) -> List[str]:
    return sorted("".join(text.split()).split(","))
