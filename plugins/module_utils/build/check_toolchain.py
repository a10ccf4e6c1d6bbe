"""Has Bazel compile and link a small program with the build's own toolchain and options.

From 2.13 it also compiles samples on the release's own Eigen and abseil, which each of the wheel's sources reads.

It is not run: the machine that gathers a bundle may lack the target's CPU.
"""

import os
import shutil
import uuid
from typing import Dict, NamedTuple, Tuple

from ..errors import FleetError
from ..files import matching, text_of
from ..home import BuildFolder
from ..records.job import Job
from ..storage import write_text
from ..versions import numbers
from .bazel import Bazel
from .processes import Failure, Watcher

_PACKAGE = "tffleet_proof"
_C = """#include <math.h>
double root(double value);
double root(double value) { return sqrt(value); }
"""
_CXX = """#include <algorithm>
#include <string>
#include <thread>
#include <vector>

extern "C" double root(double value);

int main(int count, char**) {
  std::vector<std::string> words;
  std::thread([&words, count] { words.push_back(std::to_string(static_cast<int>(root(4.0 * count)))); }).join();
  return std::count(words.begin(), words.end(), "2") == 1 ? 0 : 1;
}
"""
_KERNEL = """#include <algorithm>
#include <string>

__global__ void twice(float* values) { values[threadIdx.x] *= 2; }
void launch(float* values);
void launch(float* values) { twice<<<1, 1>>>(values); }
"""
# The program is built by itself as the wheel's code is, and among `tools` as the programs that generate code are.
_PROGRAM_RULES = """cc_binary(name = "program", srcs = glob(["proof*"]), linkopts = ["-pthread", "-lm"], deps = {deps})
genrule(name = "as_tool", tools = [":program"], outs = ["tool.ok"], cmd = "touch $@")
"""
_KERNEL_RULES = """load("@local_config_cuda//cuda:build_defs.bzl", "cuda_default_copts")

cc_binary(
    name = "libkernel.so",
    srcs = ["kernel.cu.cc"],
    copts = cuda_default_copts(),
    linkshared = 1,
    deps = ["@local_config_cuda//cuda:cuda_headers"],
)
"""
_PYTHON_HEADERS = "third_party/python_runtime"
_CUDA_RULES = ("third_party/gpus", "third_party/xla/third_party/gpus")
_FIRST_WITH_SAMPLES = (2, 13)
_SAMPLE_RULE = 'cc_library(name = "{0}", srcs = ["{0}.cc"], linkstatic = 1, deps = {1})\n'


# Each sample takes seconds to compile, and uses the parts of its library that a compiler, a CPU's flags or a CUDA has
# broken in some release. They keep to the interfaces that every release from 2.13 has.
# This one has products, casts and reductions in each floating-point type, to reach Eigen's code for the CPU's vectors.
EIGEN = """#include "Eigen/Core"
#include "unsupported/Eigen/CXX11/Tensor"

template <typename T>
float through(const Eigen::Tensor<float, 2>& given) {
  Eigen::Tensor<T, 2> values = given.cast<T>();
  Eigen::array<Eigen::IndexPair<int>, 1> axes = {{Eigen::IndexPair<int>(1, 0)}};
  Eigen::Tensor<T, 2> product = values.contract(values, axes);
  Eigen::Tensor<T, 0> total = (-product.tanh() + values.exp() * values.constant(T(2))).sum();
  Eigen::Matrix<T, Eigen::Dynamic, 1> row = Eigen::Matrix<T, Eigen::Dynamic, 1>::Constant(given.size(), total());
  Eigen::Matrix<float, Eigen::Dynamic, 1> widened = row.template cast<float>();
  return widened.sum();
}

float in_each_type(const Eigen::Tensor<float, 2>& given);
float in_each_type(const Eigen::Tensor<float, 2>& given) {
  return through<float>(given) + through<Eigen::half>(given) + through<Eigen::bfloat16>(given);
}
"""
# The container's header comes first, so that no other brings what it forgets to include.
ABSEIL = """#include "absl/container/internal/container_memory.h"

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_format.h"

std::string counted(const std::string& word);
std::string counted(const std::string& word) {
  absl::flat_hash_map<std::string, int> counts;
  return absl::StrFormat("%s: %d", word, ++counts[word]);
}
"""


class _Sample(NamedTuple):
    text: str
    repository: str
    header: str  # one that shows that the library is the bundled one
    targets: Tuple[str, ...]


_SAMPLES = {
    "eigen": _Sample(EIGEN, "eigen_archive", "Eigen/Core", (":eigen3",)),
    "abseil": _Sample(
        ABSEIL,
        "com_google_absl",
        "absl/container/internal/container_memory.h",
        ("absl/container:flat_hash_map", "absl/strings:str_format"),
    ),
}


def check_toolchain(bazel: Bazel, job: Job, folder: BuildFolder, watcher: Watcher) -> None:
    package = os.path.join(folder.checkout, _PACKAGE)
    # A cache must not answer for the compiler.
    mark = f"/* {uuid.uuid4().hex} */\n"
    try:
        files = _files(job, folder.checkout)
        for name, sample in _samples_for(job, folder).items():
            files[f"{name}.cc"] = sample.text
            files["BUILD"] += _SAMPLE_RULE.format(name, [f"@{sample.repository}//{item}" for item in sample.targets])
        for name, text in files.items():
            write_text(os.path.join(package, name), text if name == "BUILD" else text + mark)
        bazel.run(["build"], [f"//{_PACKAGE}:all"], watcher)
    except Failure as failure:
        compiler = job["toolchain"]["compiler"]
        tool = f"{compiler['kind']} {compiler['version']}"
        message = f"With this build's options, {tool} cannot build a small program: {failure.message}"
        raise FleetError(failure.cause, message, failure.remedy) from failure
    finally:
        outputs = matching(folder.output_base, f"execroot/*/bazel-out/*/*/{_PACKAGE}")
        for path in (package, *outputs):
            shutil.rmtree(path, ignore_errors=True)


def _samples_for(job: Job, folder: BuildFolder) -> Dict[str, _Sample]:
    """Return the samples whose libraries the analysis has fetched, under the names that they are known by."""

    def is_fetched(sample: _Sample) -> bool:
        root = os.path.join(folder.output_base, "external", sample.repository)
        for package, _, name in (target.partition(":") for target in sample.targets):
            rules = "".join(text_of(os.path.join(root, package, file)) for file in ("BUILD", "BUILD.bazel"))
            if f'name = "{name}"' not in rules:
                return False
        return os.path.isfile(os.path.join(root, sample.header))

    wanted = job["package"] == "tensorflow" and numbers(job["version"]) >= _FIRST_WITH_SAMPLES
    return {name: sample for name, sample in _SAMPLES.items() if wanted and is_fetched(sample)}


def _files(job: Job, checkout: str) -> Dict[str, str]:
    files, deps = {"proof_c.c": _C, "proof.cc": _CXX}, []
    if os.path.isfile(os.path.join(checkout, _PYTHON_HEADERS, "BUILD")):
        files["proof_python.cc"] = "#include <Python.h>\n"
        deps.append(f"//{_PYTHON_HEADERS}:headers")
    files["BUILD"] = _PROGRAM_RULES.format(deps=deps)
    if job["recipe"].get("cuda") and any(os.path.isdir(os.path.join(checkout, name)) for name in _CUDA_RULES):
        files.update({"kernel.cu.cc": _KERNEL, "BUILD": _KERNEL_RULES + files["BUILD"]})
    return files
