"""Has GCC read Lite's great headers once. Most sources spend more time on them than on their own code.

A source includes its header first, and GCC takes a precompiled file from the folder that lies beside it. If there is
none, or none that fits the source's options, GCC reads the header itself.
"""

import json
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, List, Mapping, NamedTuple, Optional, Tuple

from ..errors import FleetError
from ..files import names_in
from ..home import BuildFolder, Home
from ..process import attempt
from ..records.job import Job
from ..storage import remove_files
from .status import stored_job

_LITE = "tensorflow/lite"


class _Header(NamedTuple):
    path: str
    models: Tuple[str, ...]  # it is precompiled with the options of each of these sources
    # Those of 2.14.1 that include it anyway, and give the same code when it comes first. `conv` does not: it renames
    # Eigen's namespace beforehand.
    users: Dict[str, str]


_HEADERS = (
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
_TARGET_OF_MODEL = {
    "rank": "kernels:builtin_op_kernels",
    "op_resolver": "core/api:op_resolver",
    "schema_utils": "schema:schema_utils",
}


def _option_for(header: _Header) -> str:
    """With -fpch-deps, Bazel still learns of each header that an object was made from."""
    users = "|".join(folder + name for folder, names in header.users.items() for name in names.split())
    return rf"--per_file_copt=^{_LITE}/({users})\.cc$@-include,{header.path},-fpch-deps"


OPTIONS = tuple(map(_option_for, _HEADERS))
COMMAND_QUERY = r'outputs(".*/({})\.pic\.o", {})'.format(
    "|".join(_TARGET_OF_MODEL), " + ".join(f"//{_LITE}/{target}" for target in _TARGET_OF_MODEL.values())
)
_OF_ONE_SOURCE = frozenset(("-c", "-o", "-MF", "-include"))  # each with the word after it
_SECONDS = 1800


def was_compiled_here(job: Job) -> bool:
    """Whether this builder has finished the same build for another Python, so that its disk cache has the users."""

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
    """`answer` is that of `aquery --output=jsonproto` to COMMAND_QUERY. Returns why any header is not precompiled."""
    commands = dict(_command_of(action["arguments"]) for action in json.loads(answer or "{}").get("actions", []))

    def make(header: str, model: str) -> str:
        if model not in commands:
            return f"{header}: Bazel did not name the command of {model}.cc"
        made = f"{os.path.basename(header)}-{model}"
        argv = [*commands[model], "-x", "c++-header", "-c", header, "-o", made]
        finished = attempt(argv, root, environment, _SECONDS)
        if finished.status != 0:
            return f"{header}: {finished.tail}"
        os.makedirs(_place(folder, header), exist_ok=True)
        os.rename(os.path.join(root, made), os.path.join(_place(folder, header), model))
        return ""

    with tempfile.TemporaryDirectory(dir=folder.tmp) as root, ThreadPoolExecutor(jobs) as pool:
        # The command's paths start in Bazel's execution root, which is not laid out before a build.
        for name in ("tensorflow", "third_party"):
            os.symlink(os.path.join(folder.checkout, name), os.path.join(root, name))
        os.symlink(os.path.join(folder.output_base, "external"), os.path.join(root, "external"))
        pairs = [(header.path, model) for header in _HEADERS for model in header.models]
        return list(filter(None, pool.map(lambda pair: make(*pair), pairs)))


def _command_of(words: List[str]) -> Tuple[str, List[str]]:
    """The source's name, and its command without what concerns it alone."""
    name = os.path.splitext(os.path.basename(words[words.index("-c") + 1]))[0]
    return name, [word for before, word in zip(["", *words], words) if _OF_ONE_SOURCE.isdisjoint((before, word))]


def remove_precompiled(folder: BuildFolder) -> None:
    """They take 700 MB, and fit only the options of one try."""
    for place in (_place(folder, header.path) for header in _HEADERS):
        shutil.rmtree(place, ignore_errors=True)
        remove_files(place)


def _place(folder: BuildFolder, header: str) -> str:
    return os.path.join(folder.checkout, f"{header}.gch")
