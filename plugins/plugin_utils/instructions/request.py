"""States again, after the configs, what was asked for and what a config may have overwritten.

configure writes its answers into an rc file, and a config that is named later wins over them: `cuda_clang` sets the
compute capabilities, and up to 2.17 it turns TensorRT on. Repository rules prefer --repo_env to --action_env.
"""

from collections.abc import Mapping, Sequence

from ...module_utils.build.check_options import is_yes
from ..release import table
from ..versions import within
from .context import Context
from .cuda import LOCAL_PATHS, UNSET

_CUDA_VARIABLES = (
    "TF_CUDA_COMPUTE_CAPABILITIES",
    "TF_NEED_TENSORRT",
    "HERMETIC_CUDA_VERSION",
    "HERMETIC_CUDNN_VERSION",
    "HERMETIC_CUDA_COMPUTE_CAPABILITIES",
)
_WITH_REPO_ENV = "1-"  # Bazel's versions


def restated(context: Context, answers: Mapping[str, str], bazel: str, users: Sequence[str]) -> list[str]:
    """Less what an option of the user's own sets."""
    options = _cuda(context, answers) if context.cuda and within(bazel, _WITH_REPO_ENV) else []
    if context.settings.xla is False and context.release.within(table.XLA_IN_BAZELRC):
        options.append("--define=with_xla_support=false")  # the tree's own .bazelrc turns it on
    taken = {_subject(option) for option in users}
    return [option for option in options if _subject(option) not in taken]


def _cuda(context: Context, answers: Mapping[str, str]) -> list[str]:
    values = {name: answers[name] for name in _CUDA_VARIABLES if answers.get(name)}
    if "TF_NEED_TENSORRT" in values:  # configure takes words too, and the rules only numbers
        values["TF_NEED_TENSORRT"] = str(int(is_yes(values["TF_NEED_TENSORRT"])))
    values |= {name: "" for name in LOCAL_PATHS.values() if answers.get(name) == UNSET}
    if context.cuda and context.cuda["hermetic"] and context.cuda["nccl"]:
        values["HERMETIC_NCCL_VERSION"] = context.cuda["nccl"]
    return [f"--repo_env={name}={value}" for name, value in values.items()]


def _subject(option: str) -> tuple[str, ...]:
    return tuple(option.replace("--action_env=", "--repo_env=", 1).split("=")[:2])
