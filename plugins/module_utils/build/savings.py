"""Chooses the savings: options with which Bazel does once what TensorFlow's documented command does several times.

They leave the wheel's files and symbols as they are, so they are the builder's and no part of an id.
"""

import json
import os
import shlex
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Callable, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..files import names_in
from ..home import BuildFolder, Caches, Home
from ..process import attempt
from ..records.job import Job, bazel_version, cross_target, stored_job
from ..records.status import Options
from ..storage import remove_files, write_text
from ..versions import FIRST_HERMETIC_PYTHON, numbers
from .bazelrc import Flag, spelled

_TREE = "https://github.com/tensorflow/tensorflow/blob/"
_OLD_TREE = _TREE + "v1.15.0-rc3/tensorflow/"

_LITE = "tensorflow/lite"
_TARGET_OF_MODEL = {
    "rank": "kernels:builtin_op_kernels",
    "op_resolver": "core/api:op_resolver",
    "schema_utils": "schema:schema_utils",
}
COMMAND_QUERY = r'outputs(".*/({})\.pic\.o", {})'.format(
    "|".join(_TARGET_OF_MODEL), " + ".join(f"//{_LITE}/{target}" for target in _TARGET_OF_MODEL.values())
)
_OF_ONE_SOURCE = frozenset(("-c", "-o", "-MF", "-include"))  # each with the word after it
_PRECOMPILE_SECONDS = 1800


class Case(NamedTuple):
    """The savings depend on these facts of a build. The plan and the builder both know them."""

    wanted: bool
    remote_executor: bool
    release: str  # TensorFlow's version
    bazel: str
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


class _Header(NamedTuple):
    path: str
    models: Tuple[str, ...]  # it is precompiled with the options of each of these sources
    # These sources of 2.14.1 include it anyway, and give the same code when it comes first. `conv` does not: it
    # renames Eigen's namespace beforehand.
    users: Dict[str, str]


_LARGE_HEADERS = (
    _Header(
        f"{_LITE}/schema/schema_generated.h",
        ("op_resolver", "schema_utils"),
        {
            "": "mutable_op_resolver optional_debug_tools",
            "core/": """
                api/flatbuffer_conversions api/op_resolver async/async_signature_runner async/async_subgraph interpreter
                interpreter_builder interpreter_experimental kernels/register model_builder signature_runner subgraph
            """,
            "kernels/": """
                assign_variable call_once hashtable hashtable_find hashtable_import hashtable_size if read_variable
                register_ref var_handle while
            """,
            "schema/": "schema_utils",
        },
    ),
    _Header(
        f"{_LITE}/kernels/internal/optimized/optimized_ops.h",
        ("rank",),
        {
            "kernels/": """
                activations add add_n arg_min_max audio_spectrogram batch_matmul batch_to_space_nd cast ceil
                concatenation conv3d conv3d_transpose cumsum depth_to_space depthwise_conv dequantize
                detection_postprocess div dynamic_update_slice floor fully_connected gather gather_nd l2norm
                local_response_norm lstm matrix_diag matrix_set_diag maximum_minimum mfcc mirror_pad mul neg
                numeric_verify pad pooling pow quantize reduce resize_bilinear resize_nearest_neighbor round scatter_nd
                slice space_to_batch_nd space_to_depth split split_v squared_difference sub transpose transpose_conv
            """
        },
    ),
    _Header(
        f"{_LITE}/kernels/internal/reference/reference_ops.h",
        ("rank",),
        {
            "kernels/": """
                comparisons elementwise exp expand_dims fake_quant fill floor_div floor_mod logical pack range reverse
                reverse_sequence segment_sum select sparse_to_dense tile unique unpack unsorted_segment where
            """
        },
    ),
)


def _option_for(header: _Header) -> str:
    """Return the option that makes a header's users include it first.

    With -fpch-deps, Bazel still learns of each header that an object was made from.
    """
    users = "|".join(folder + name for folder, names in header.users.items() for name in names.split())
    return rf"--per_file_copt=^{_LITE}/({users})\.cc$@-include,{header.path},-fpch-deps"


_PRECOMPILED_OPTIONS = tuple(map(_option_for, _LARGE_HEADERS))


def _is_known_lite(case: Case) -> bool:
    """Tell whether every action is known in advance, as for Debian's source, which is pinned by its checksum."""
    return case.package == "tflite_runtime" and case.debian and not case.patched


def _can_precompile(case: Case) -> bool:
    """Rule out an executor, whose workers lack the files, and a GCC before 12, which may fail to map them."""
    gcc = case.compiler == "gcc" and numbers(case.compiler_version) >= (12,)
    return _is_known_lite(case) and gcc and (case.cross or case.architecture == "x86_64") and not case.remote_executor


def _is_hermetic(case: Case) -> bool:
    """Tell whether Bazel brings its own Python, so that no action needs the builder's except to start that one."""
    is_debians_lite = case.debian and case.package == "tflite_runtime"  # its WORKSPACE names the builder's
    return numbers(case.release) >= numbers(FIRST_HERMETIC_PYTHON) and not is_debians_lite


def _can_share_between_pythons(case: Case) -> bool:
    """Rule out builds with tools that run on their own Python: nvcc's and hipcc's drivers, and cython."""
    for_gpu = any(option.startswith(("--config=cuda", "--config=rocm", "--config=sycl")) for option in case.options)
    # An executor's workers lack the folder with python3.
    plain = _is_hermetic(case) and not (for_gpu or "cython" in case.system_libs or case.remote_executor)
    return plain or _is_known_lite(case)


def _can_share_between_cpus(case: Case) -> bool:
    """Rule out tests, whose sources are not in the wheel's graph, and -mno-sse4.2, which Lite's rules read."""
    full = case.package == "tensorflow" and case.architecture in ("x86_64", "aarch64")
    return full and numbers(case.bazel) >= (4,) and not case.tests and "--copt=-mno-sse4.2" not in case.options


# Its options come from the action graph: see `options_in_place_of` in graph.py.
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
    tuple(map(Flag, _PRECOMPILED_OPTIONS)),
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
            wanted=options["savings"],
            remote_executor=bool(options["remote_executor"]),
            release=job["version"],
            bazel=bazel_version(job),
            package=job["package"],
            debian=job["origin"]["kind"] == "debian",
            patched=bool(job["origin"]["patches"]),
            compiler=compiler["kind"],
            compiler_version=compiler["version"],
            architecture=job["recipe"].get("architecture") or "",
            options=job["bazel_flags"],
            system_libs=job["system_libs"],
            tests=bool(job["tests"]),
            cross=bool(cross_target(job)),
        )
    )


def saving_options(job: Job, savings: Sequence[Saving]) -> List[str]:
    python = job["toolchain"]["python"]["path"]
    path = [_shared_bin(job) if folder == os.path.dirname(python) else folder for folder in job["toolchain"]["path"]]
    values: Dict[str, object] = {"python": python, "shared_path": os.pathsep.join(path)}
    return spelled([flag for saving in savings for flag in saving.flags], bazel_version(job), values)


def _shared_bin(job: Job) -> str:
    """Return the folder that takes the place of the build's environment on PATH. All builds have the same one."""
    return os.path.join(Caches(Home(job["home"])).user_home, "bin")


def write_shared_programs(job: Job) -> None:
    """Fill the shared folder with scripts that run the programs of this build's environment.

    Its Python starts Bazel's own, and from 2.17 the action that makes the wheel runs its patchelf. Call this only for
    a build with the saving PYTHONS, as another's Python may be too old for the builds that are running.
    """
    python = job["toolchain"]["python"]["path"]
    programs = {"python": python, "python3": python, "patchelf": os.path.join(os.path.dirname(python), "patchelf")}
    for name, program in programs.items():
        write_text(os.path.join(_shared_bin(job), name), f'#!/bin/sh\nexec {shlex.quote(program)} "$@"\n', 0o755)


def was_compiled_here(job: Job) -> bool:
    """Tell whether this builder has finished the same build for another Python, and so has its objects."""

    def core_of(other: Optional[Job]) -> object:
        options = other and (other["bazel_flags"], other["configure_env"].get("CC_OPT_FLAGS"))
        return other and (other["origin"], other["toolchain"]["compiler"], options)

    home = Home(job["home"])
    others = (home.build(name) for name in names_in(home.builds) if name != job["id"])
    uncleaned = (other for other in others if os.path.isdir(other.result) and os.path.isdir(other.output_base))
    try:
        return any(core_of(stored_job(other)) == core_of(job) for other in uncleaned)
    except (FleetError, OSError):  # a newer tffleet's, or another user's
        return False


def precompile(folder: BuildFolder, answer: str, environment: Mapping[str, str], jobs: int) -> List[str]:
    """Have GCC read Lite's largest headers once, and return why any of them could not be precompiled.

    Most sources spend more time on those headers than on their own code. A source includes its header first, and GCC
    takes a precompiled file from the folder beside it, if one fits the source's options. `answer` is that of `aquery
    --output=jsonproto` to COMMAND_QUERY.
    """
    commands = dict(_command_of(action["arguments"]) for action in json.loads(answer or "{}").get("actions", []))

    def make(header: str, model: str) -> str:
        if model not in commands:
            return f"{header}: Bazel did not name the command of {model}.cc"
        made = f"{os.path.basename(header)}-{model}"
        argv = [*commands[model], "-x", "c++-header", "-c", header, "-o", made]
        finished = attempt(argv, root, environment, _PRECOMPILE_SECONDS)
        if finished.status != 0:
            return f"{header}: {finished.tail}"
        os.makedirs(_precompiled_folder(folder, header), exist_ok=True)
        os.rename(os.path.join(root, made), os.path.join(_precompiled_folder(folder, header), model))
        return ""

    with tempfile.TemporaryDirectory(dir=folder.tmp) as root, ThreadPoolExecutor(jobs) as pool:
        # The command's paths start in Bazel's execution root, which is not laid out before a build.
        for name in ("tensorflow", "third_party"):
            os.symlink(os.path.join(folder.checkout, name), os.path.join(root, name))
        os.symlink(os.path.join(folder.output_base, "external"), os.path.join(root, "external"))
        pairs = [(header.path, model) for header in _LARGE_HEADERS for model in header.models]
        return list(filter(None, pool.map(lambda pair: make(*pair), pairs)))


def _command_of(words: List[str]) -> Tuple[str, List[str]]:
    """Return the name of a compile's source, and its command without what concerns that source alone."""
    name = os.path.splitext(os.path.basename(words[words.index("-c") + 1]))[0]
    return name, [word for before, word in zip(["", *words], words) if _OF_ONE_SOURCE.isdisjoint((before, word))]


def remove_precompiled(folder: BuildFolder) -> None:
    """Remove the precompiled headers, which take 700 MB and fit only the options of one try."""
    for place in (_precompiled_folder(folder, header.path) for header in _LARGE_HEADERS):
        shutil.rmtree(place, ignore_errors=True)
        remove_files(place)


def _precompiled_folder(folder: BuildFolder, header: str) -> str:
    return os.path.join(folder.checkout, f"{header}.gch")
