"""Options with which Bazel does once what TensorFlow's documented command does several times.

They leave the wheel's files and symbols as they are, so they are the builder's and no part of an id.
"""

import os
import shlex
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

from ..home import Caches, Home
from ..records.job import Job
from ..records.status import Options
from ..storage import write_text
from ..versions import numbers
from . import precompiled
from .flags import Flag, spelled

_TREE = "https://github.com/tensorflow/tensorflow/blob/"
_OLD_TREE = _TREE + "v1.15.0-rc3/tensorflow/"


class Case(NamedTuple):
    """What the savings depend on. The plan and the builder both know it."""

    wanted: bool
    remote_executor: bool
    bazel: str  # it stands for the release's era
    package: str
    debian: bool  # whether that is the source
    patched: bool
    compiler: str
    compiler_version: str
    architecture: str
    options: Sequence[str]  # the recipe's, for Bazel
    system_libs: Sequence[str]
    tests: bool
    cross: bool = False  # an x86-64 builder compiles for aarch64


class Saving(NamedTuple):
    name: str
    source: str  # where the repeated work comes from
    flags: Tuple[Flag, ...]
    applies: Callable[[Case], bool] = lambda _: True


def _is_known_lite(case: Case) -> bool:
    """Debian's source is pinned by its checksum, so every action of this build is known."""
    return case.package == "tflite_runtime" and case.debian and not case.patched


def _can_precompile(case: Case) -> bool:
    """An executor's workers do not get the files, and before 12 GCC fails if it cannot map one at its old address."""
    gcc = case.compiler == "gcc" and numbers(case.compiler_version) >= (12,)
    return _is_known_lite(case) and gcc and (case.cross or case.architecture == "x86_64") and not case.remote_executor


def _is_hermetic(case: Case) -> bool:
    """From 2.14 Bazel brings its own Python, so no action needs the builder's except to start that one."""
    return any(option.startswith("--repo_env=TF_PYTHON_VERSION=") for option in case.options)


def _can_share_between_pythons(case: Case) -> bool:
    """The drivers of nvcc and hipcc, and a cython of tf_system_libs, run on the build's own Python."""
    for_gpu = any(option.startswith(("--config=cuda", "--config=rocm", "--config=sycl")) for option in case.options)
    # An executor's workers lack the folder with python3.
    plain = _is_hermetic(case) and not (for_gpu or "cython" in case.system_libs or case.remote_executor)
    return plain or _is_known_lite(case)


def _can_share_between_cpus(case: Case) -> bool:
    """Tests compile sources that are not in the wheel's graph, and Lite's rules look for -mno-sse4.2 in --copt."""
    full = case.package == "tensorflow" and case.architecture in ("x86_64", "aarch64")
    return full and numbers(case.bazel) >= (4,) and not case.tests and "--copt=-mno-sse4.2" not in case.options


# Its options come from the action graph: see baseline.py.
BASELINE = Saving(
    "Share code without kernels between CPUs", _TREE + "v2.14.1/third_party/llvm/setup.bzl", (), _can_share_between_cpus
)
# These variables are in the key of every action, though only repository rules read the first two.
PYTHONS = Saving(
    "Share the C++ core between Pythons",
    _TREE + "v2.14.1/configure.py",
    (
        Flag("--action_env=PYTHON_BIN_PATH="),
        Flag("--action_env=PYTHON_LIB_PATH="),
        Flag("--action_env=PATH={shared_path}"),
        Flag("--host_action_env=PATH={shared_path}"),
        Flag("--repo_env=PYTHON_BIN_PATH={python}"),
    ),
    _can_share_between_pythons,
)
HEADERS = Saving(
    "Read Lite's great headers once",
    _TREE + "v2.14.1/tensorflow/lite/kernels/internal/optimized/optimized_ops.h",
    tuple(map(Flag, precompiled.OPTIONS)),
    _can_precompile,
)
_SAVINGS = (
    # The program that generates the Python API is a tool, and imports all of TensorFlow. A builder's CPU always
    # covers the target's, but those of a remote executor's workers may not.
    Saving(
        "Compile nothing again for the build's tools",
        _OLD_TREE + "python/tools/api/generator/api_gen.bzl",
        (Flag("--distinct_host_configuration=false", until=(1,)),),
        lambda case: not case.remote_executor,
    ),
    # Programs, such as those that generate operations, take objects without -fPIC.
    Saving("Compile nothing again without -fPIC", _OLD_TREE + "tensorflow.bzl", (Flag("--force_pic", until=(1,)),)),
    # Its programs are marked PY2, whichever Python runs them. From 0.25 Bazel's default is PY3, so all that they
    # depend on gets a second configuration.
    Saving(
        "Compile nothing again for programs that are marked as Python 2",
        _OLD_TREE + "lite/python/BUILD",
        (
            Flag("--incompatible_py3_is_default=false", (0, 25), (0, 27)),
            Flag("--incompatible_py2_outputs_are_suffixed=false", (0, 25), (0, 27)),
        ),
    ),
    HEADERS,
    BASELINE,
    PYTHONS,
)


def savings_for(case: Case) -> List[Saving]:
    usable = (saving for saving in _SAVINGS if case.wanted and saving.applies(case))
    return [saving for saving in usable if not saving.flags or any(flag.fits(case.bazel) for flag in saving.flags)]


def savings_of(job: Job, options: Options) -> List[Saving]:
    compiler = job["toolchain"]["compiler"]
    return savings_for(
        Case(
            wanted=options.get("savings", True),
            remote_executor=bool(options["remote_executor"]),
            bazel=job["toolchain"]["bazel"]["version"],
            package=job["package"],
            debian=job["origin"]["kind"] == "debian",
            patched=bool(job["origin"]["patches"]),
            compiler=compiler["kind"],
            compiler_version=compiler["version"],
            architecture=job["recipe"].get("architecture") or "",
            options=job["bazel_flags"],
            system_libs=job.get("system_libs", []),
            tests=bool(job.get("tests")),
            cross="target" in compiler,
        )
    )


def saving_options(job: Job, options: Options) -> List[str]:
    toolchain, savings = job["toolchain"], savings_of(job, options)
    python = toolchain["python"]["path"]
    values: Dict[str, object] = {"python": python}
    if PYTHONS in savings:  # another build's Python may be too old for those that are running
        others = [_shared_bin(job) if folder == os.path.dirname(python) else folder for folder in toolchain["path"]]
        values["shared_path"] = os.pathsep.join(others)
    return spelled([flag for saving in savings for flag in saving.flags], toolchain["bazel"]["version"], values)


def _shared_bin(job: Job) -> str:
    """Return a folder whose path is the same for all builds, with the programs that actions need of the environment.

    Its Python starts Bazel's own, and from 2.17 the action that makes the wheel runs its patchelf.
    """
    folder, python = os.path.join(Caches(Home(job["home"])).user_home, "bin"), job["toolchain"]["python"]["path"]
    programs = {"python": python, "python3": python, "patchelf": os.path.join(os.path.dirname(python), "patchelf")}
    for name, program in programs.items():
        write_text(os.path.join(folder, name), f'#!/bin/sh\nexec {shlex.quote(program)} "$@"\n', 0o755)
    return folder
