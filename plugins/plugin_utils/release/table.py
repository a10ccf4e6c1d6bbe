"""Holds all that is known of releases, one row a fact. A span such as `1.4-1.11` or `2.18-` includes its ends.

Pythons, compiler, Bazel, CUDA and cuDNN up to 2.18 are the "Tested build configurations" of TensorFlow's page
"Build from source" (https://www.tensorflow.org/install/source, CC BY 4.0). The Bazel bounds are those of each
release's configure.py and .bazelversion, as Spack's py-tensorflow package records them. Most limits are from there too.
scripts/write-pages makes docs/releases.md of this file. docs/contributing/planning.md says which rows are unconfirmed.
"""

from typing import NamedTuple

from ...module_utils.diagnosis.rows import Fix, When
from ...module_utils.records.source import Edit
from ...module_utils.versions import FIRST_HERMETIC_PYTHON


class Row(NamedTuple):
    series: str
    pythons: str
    compiler: str
    cuda: str
    cudnn: str
    bazel: str
    bazel_bounds: str


class Limit(NamedTuple):
    releases: str
    tool: str
    versions: str  # with any other, the build fails
    why: str


class Bound(NamedTuple):
    name: str
    specifier: str
    releases: str
    pythons: str  # those that have a version within the bound
    source: str
    needs: str = ""  # x86-64 features that later versions are compiled for. It binds only a CPU that lacks one

    @property
    def requirement(self) -> str:
        return self.name + self.specifier


class BuildPackage(NamedTuple):
    text: str
    releases: str
    pythons: str = "-"
    bare: bool = False  # its own dependencies include Keras, and so a TensorFlow


class StockWheel(NamedTuple):
    package: str
    architecture: str
    releases: str
    features: str
    glibc: str  # of its manylinux tag


class WrongNumbers(NamedTuple):
    """This code of the full wheel compiles, and computes wrongly on some CPUs."""

    key: str  # it enters the id of each recipe that gets the fix
    features: str  # the CPU feature that turns the code on, and then those that it cannot do without
    effect: str  # what a wheel without the fix does
    fix: Fix


# Up to 1.12 the source states no maximum, but its configs are in tools/bazel.rc, which Bazel 0.19 stopped reading.
# From 2.10 it states one version, and Bazel keeps compatible within a major version.
ROWS = (
    Row("1.4", "2.7 3.3-3.6", "gcc 4.8", "8.0", "6", "0.5.4", "0.5.4-0.18"),
    Row("1.5", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.8.0", "0.5.4-0.18"),
    Row("1.6", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.9.0", "0.5.4-0.18"),
    Row("1.7", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.10.0", "0.10.0-0.18"),
    Row("1.8", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.10.0", "0.10.0-0.18"),
    Row("1.9", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.11.0", "0.10.0-0.18"),
    Row("1.10", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.15.0", "0.15.0-0.18"),
    Row("1.11", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.15.0", "0.15.0-0.18"),
    Row("1.12", "2.7 3.3-3.6", "gcc 4.8", "9.0", "7", "0.15.0", "0.15.0-0.18"),
    Row("1.13", "2.7 3.3-3.7", "gcc 4.8", "10.0", "7.4", "0.19.2", "0.19.0-0.21.0"),
    Row("1.14", "2.7 3.3-3.7", "gcc 4.8", "10.0", "7.4", "0.24.1", "0.24.1-0.25.2"),
    Row("1.15", "2.7 3.3-3.7", "gcc 7.3.1", "10.0", "7.4", "0.26.1", "0.24.1-0.26.1"),
    Row("2.0", "2.7 3.3-3.7", "gcc 7.3.1", "10.0", "7.4", "0.26.1", "0.24.1-0.26.1"),
    Row("2.1", "2.7 3.5-3.7", "gcc 7.3.1", "10.1", "7.6", "0.27.1", "0.27.1-0.29.1"),
    Row("2.2", "3.5-3.8", "gcc 7.3.1", "10.1", "7.6", "2.0.0", "2.0.0-2.0.0"),
    Row("2.3", "3.5-3.8", "gcc 7.3.1", "10.1", "7.6", "3.1.0", "3.1.0-3.99.0"),
    Row("2.4", "3.6-3.8", "gcc 7.3.1", "11.0", "8.0", "3.1.0", "3.1.0-3.99.0"),
    Row("2.5", "3.6-3.9", "gcc 7.3.1", "11.2", "8.1", "3.7.2", "3.7.2-3.99.0"),
    Row("2.6", "3.6-3.9", "gcc 7.3.1", "11.2", "8.1", "3.7.2", "3.7.2-3.99.0"),
    Row("2.7", "3.7-3.9", "gcc 7.3.1", "11.2", "8.1", "3.7.2", "3.7.2-4.99.0"),
    Row("2.8", "3.7-3.10", "gcc 7.3.1", "11.2", "8.1", "4.2.1", "4.2.1-4.99.0"),
    Row("2.9", "3.7-3.10", "gcc 9.3.1", "11.2", "8.1", "5.0.0", "4.2.2-5.99.0"),
    Row("2.10", "3.7-3.10", "gcc 9.3.1", "11.2", "8.1", "5.1.1", "5.1.1-5"),
    Row("2.11", "3.7-3.10", "gcc 9.3.1", "11.2", "8.1", "5.3.0", "5.3.0-5"),
    Row("2.12", "3.8-3.11", "gcc 9.3.1", "11.8", "8.6", "5.3.0", "5.3.0-5"),
    Row("2.13", "3.8-3.11", "clang 16.0.0", "11.8", "8.6", "5.3.0", "5.3.0-5"),
    Row("2.14", "3.9-3.11", "clang 16.0.0", "11.8", "8.7", "6.1.0", "6.1.0-6"),
    Row("2.15", "3.9-3.11", "clang 16.0.0", "12.2", "8.9", "6.1.0", "6.1.0-6"),
    Row("2.16", "3.9-3.12", "clang 17.0.6", "12.3", "8.9", "6.5.0", "6.5.0-6"),
    Row("2.17", "3.9-3.12", "clang 17.0.6", "12.3", "8.9", "6.5.0", "6.5.0-6"),
    Row("2.18", "3.9-3.12", "clang 17.0.6", "12.5", "9.3", "6.5.0", "6.5.0-6"),
    Row("2.19", "3.9-3.12", "clang 18.1.8", "12.5", "9.3", "6.5.0", "6.5.0-6"),
    Row("2.20", "3.9-3.13", "clang 18.1.8", "12.5", "9.3", "7.4.1", "7.4.1-7"),
    Row("2.21", "3.10-3.13", "clang 18.1.8", "12.5", "9.3", "7.7.0", "7.4.1-7"),
    Row("2.22", "3.10-3.14", "clang 18.1.8", "12.5", "9.10", "7.7.0", "7.4.1-7"),
)

# The tag v1.12.1 was put on a tree from shortly before 1.14.
MISPLACED_TAGS = {"1.12.1": Row("1.14", "2.7 3.3-3.7", "gcc 4.8", "10.0", "7.4", "0.24.1", "0.24.1-0.25.0")}

# The releases whose configure reads each variable. Where an end is in doubt the span is the wider one:
# configure ignores an answer that it does not need.
VARIABLES = {
    "1.4-": (
        "PYTHON_BIN_PATH PYTHON_LIB_PATH USE_DEFAULT_PYTHON_LIB_PATH CC_OPT_FLAGS TF_ENABLE_XLA TF_NEED_CUDA "
        "TF_CUDA_CLANG CLANG_CUDA_COMPILER_PATH GCC_HOST_COMPILER_PATH"
    ),
    "1.4": "TF_NEED_OPENCL",
    "1.4-1.9": "TF_NEED_S3",
    "1.4-1.11": "TF_NEED_JEMALLOC TF_NEED_GCP TF_NEED_HDFS TF_NEED_GDR TF_NEED_VERBS",
    "1.4-2.0": "TF_NEED_MPI MPI_HOME",
    "1.4-2.3": "HOST_C_COMPILER HOST_CXX_COMPILER COMPUTECPP_TOOLKIT_PATH",
    "1.4-2.17": "TF_CUDA_VERSION TF_CUDNN_VERSION CUDA_TOOLKIT_PATH CUDNN_INSTALL_PATH TF_CUDA_COMPUTE_CAPABILITIES",
    "1.5-": "TF_SET_ANDROID_WORKSPACE",
    "1.5-2.3": "TF_NEED_OPENCL_SYCL TF_NEED_COMPUTECPP",
    "1.5-2.13": "TF_DOWNLOAD_CLANG",
    "1.6-1.11": "TF_NEED_KAFKA",
    "1.6-2.17": "TF_NEED_TENSORRT TENSORRT_INSTALL_PATH",
    "1.8-2.17": "TF_NCCL_VERSION NCCL_INSTALL_PATH NCCL_HDR_PATH",
    "1.9-1.11": "TF_NEED_AWS",
    "1.11": "TF_NEED_NGRAPH",
    "1.12": "TF_NEED_IGNITE",
    "1.12-": "TF_NEED_ROCM TF_SYSTEM_LIBS",
    "1.13-2.9": "TF_IGNORE_MAX_BAZEL_VERSION",
    "1.14-": "TF_CONFIGURE_IOS",
    "1.14-2.17": "TF_CUDA_PATHS",
    "2.14-": "TF_NEED_CLANG CLANG_COMPILER_PATH",
    "2.18-": (
        "HERMETIC_CUDA_VERSION HERMETIC_CUDNN_VERSION HERMETIC_CUDA_COMPUTE_CAPABILITIES "
        "LOCAL_CUDA_PATH LOCAL_CUDNN_PATH LOCAL_NCCL_PATH"
    ),
}

# The releases that define each config. Any other name is left to the checkout.
CONFIGS = {
    "opt": "1.4-",
    "mkl": "1.4-",
    "monolithic": "1.4-",
    "cuda": "1.4-",
    "cuda_clang": "1.4-",
    "sycl": "1.4-2.3",
    "rocm": "1.12-",
    "nogcp": "1.13-",
    "nonccl": "1.13-",
    "noaws": "1.13-2.17",
    "nohdfs": "1.13-2.17",
    "nokafka": "1.13-2.0",
    "noignite": "1.13-2.0",
    "numa": "1.14-2.13",
    "tensorrt": "1.14-",
    "mkl_threadpool": "2.0-",
    "mkl_aarch64": "2.4-",
    "mkl_aarch64_threadpool": "2.4-",
    "cuda_wheel": "2.18-",
    "clang_local": "2.21-",
}
NATIVE_CONFIGS = frozenset({"native_arch_linux"})
KNOWN_VARIABLES = {name for names in VARIABLES.values() for name in names.split()}

# The releases that have each trait.
LEGACY_RC = "-1.12"  # its configs are in tools/bazel.rc
CUDA_MEANS_NVCC = "-2.4"
NCCL_CHOICE = "1.8-"
DOWNLOADS_NCCL_1 = "-1.12"  # later ones look for an installed NCCL of that version, which no provider has
XLA_BY_DEFAULT = "1.12-"
INSTALLED_NCCL = "1.13"  # it builds its own only for an empty answer, which only a person can give
BAZEL_CONSTANTS = "1.15-2.9"  # configure.py has _TF_MIN_BAZEL_VERSION
STOCK_HAS_CUDA = "2.1-"  # and the wheel without it is tensorflow-cpu
XLA_IN_BAZELRC = "2.2-"
LITE_TARGET = "2.3-"
PREFIXED_CAPABILITIES = "2.3-"  # configure takes sm_61 and compute_61
OLD_WHEEL = "2.11-2.13"  # wheel 0.40 refuses the way that it writes a requirement
NEEDS_PTXAS = "2.4-"  # XLA no longer falls back on the driver. From 2.11 it compiles Keras's optimizers too
HERMETIC_PYTHON = f"{FIRST_HERMETIC_PYTHON}-"
WHEEL_TARGET = "2.17-"
WHEEL_TYPES = "2.19-"  # ML_WHEEL_TYPE decides whether the wheel is named as a release
VERSION_WITHOUT_SUFFIX = "2.20-"  # the tree of a release candidate does not say that it is one
EMPTY_ANSWERS = "2.20-"
HERMETIC_NCCL_CHOICE = "2.21-"

# The parts of the CUDA toolkit that only some releases build with.
CUDA_EXTRAS = {"nvml": "2.16-"} | dict.fromkeys(
    ("nvtx", "nvjitlink", "nvrtc", "nvdisasm", "nvprune", "profiler"), "2.18-"
)

# What is known to fail.
LIMITS = (
    Limit("-2.1", "python", "2.7-", "its source needs that"),
    Limit("2.2-2.3", "python", "3.5-", "it dropped Python 2"),
    Limit("2.4-2.6", "python", "3.6-", "it dropped older ones"),
    Limit("2.7-2.11", "python", "3.7-", "it dropped older ones"),
    Limit("2.12-2.13", "python", "3.8-", "it dropped older ones"),
    Limit("2.14-2.15", "python", "3.9-3.11", "Bazel downloads the interpreter and its packages for no other"),
    Limit("2.16-2.19", "python", "3.9-3.12", "Bazel downloads the interpreter and its packages for no other"),
    Limit("2.20", "python", "3.9-3.13", "Bazel downloads the interpreter and its packages for no other"),
    Limit("2.21-", "python", "3.10-", "it dropped older ones"),
    Limit("1.4-", "gcc", "4.8-", "it is C++11"),
    Limit("1.15", "gcc", "4.9-", "its MLIR is compiled with -std=c++14"),
    Limit("2.1-2.8", "gcc", "4.9-", "it is C++14"),
    Limit("2.9-2.16", "gcc", "9.3-", "it is C++17"),
    Limit("-2.14", "gcc", "-12", "it leans on headers that later ones no longer include"),
    Limit("2.17-", "gcc", "11-", "XNNPACK is compiled with -mavxvnni"),
    Limit("1.4-", "clang", "3.9-", "it is C++11"),
    Limit("-2.14", "clang", "-16", "later ones reject its code"),
    Limit("2.18-", "clang", "16-", "older ones reject its code"),
    Limit("-1.13", "cuda", "-10.0", "10.1 moved and renamed cuBLAS"),
    Limit("1.14-2.2", "cuda", "-10", "11 removed functions that it calls"),
    Limit("2.3-2.11", "cuda", "-11", "12 removed functions that it calls"),
    Limit("2.12-2.20", "cuda", "-12", "13 removed functions that it calls"),
    Limit("2.18-", "cuda", "11.8-", "its hermetic CUDA rules know no older one"),
    Limit("2.18", "hermetic cuda", "-12.6", "its list of downloads is older than the later ones"),
    Limit("2.19", "hermetic cuda", "-12.8", "its list of downloads is older than the later ones"),
    Limit("2.18", "hermetic cudnn", "-9.6", "its list of downloads is older than the later ones"),
    Limit("2.19", "hermetic cudnn", "-9.7", "its list of downloads is older than the later ones"),
    Limit("-2.6", "tensorrt", "-7", "8 changed the interface that it calls"),
    Limit("2.7-2.17", "tensorrt", "-8", "later ones lack NvUtils.h"),
    Limit("-2.2", "cudnn", "-7", "8 removed functions that it calls"),
    Limit("2.3-2.17", "cudnn", "-8", "9 removed functions that it calls"),
    Limit("2.18-", "cudnn", "9.3-", "it calls the newer interface"),
    Limit("-1.15", "capability", "3.0-", "its kernels need that"),
    Limit("2.0-", "capability", "3.5-", "its kernels need that"),
    # XNNPACK compiles these kernels whatever -march says.
    Limit("2.16", "binutils", "2.36-", "XNNPACK has AVX-VNNI kernels"),
    Limit("2.17-", "binutils", "2.38-", "XNNPACK has AVX-VNNI and AVX512-FP16 kernels"),
)
# Beyond these a build depends on known fixes, so a compiler of the release's time is taken where one can be had.
ERA_LIMITS = (Limit("-2.5", "gcc", "-10", "it builds only with the headers that tffleet adds"),)
# What happens with any other is not known. tffleet takes one only if it has no choice, and warns a user who names one.
KNOWN_COMPILERS = {"gcc": "-15", "clang": "16-21"}
# These hold for the source as released. Forks and patches commonly exist to lift them.
UNPATCHED_LIMITS = (
    Limit("-1.11", "python", "-3.6", "it uses `async` as a name"),
    Limit("1.12-2.1", "python", "-3.7", "its extension types no longer compile from 3.8 on"),
    Limit("2.2-2.3", "python", "-3.8", "it needs numpy before 1.19, which no later Python has"),
    Limit("2.4-2.6", "python", "-3.9", "it needs numpy 1.19, which no later Python has"),
    Limit("2.7-2.11", "python", "-3.10", "its pybind11 and protobuf do not compile with a later one"),
    Limit("2.12-2.13", "python", "-3.11", "it needs numpy before 1.25, which no later Python has"),
)

UPSTREAM = "github.com/tensorflow/tensorflow"
SPACK = "https://github.com/spack/spack-packages/tree/develop/repos/spack_repo/builtin/packages/py_tensorflow"
ISSUES = "https://github.com/tensorflow/tensorflow/issues/"
X86_64_V2 = "sse3 ssse3 sse4.1 sse4.2 popcnt cx16 sahf"

# Bounds on Python packages that a release needs and does not state.
# For each package the first row that fits counts, so a Python too new for a tight bound gets the next one.
BOUNDS = (
    Bound("numpy", "<=1.14.5", "1.4-1.5", "-3.7", SPACK),
    Bound("numpy", "<=1.14.5", "1.10", "-3.7", SPACK),
    Bound("numpy", "<1.19", "-2.3", "-3.8", ISSUES + "40688"),
    Bound("numpy", "<1.20", "-2.6", "-3.9", SPACK),
    Bound("numpy", "<1.24", "2.12", "-3.11", SPACK),
    Bound("numpy", "<=1.24.3", "2.13", "-3.11", SPACK),
    Bound("numpy", "<2", "-2.17", "-3.12", ISSUES + "102743"),
    Bound("numpy", "<2.4", "-", "3.11-", "https://github.com/numpy/numpy/issues/31939", X86_64_V2),
    Bound("keras", "<2.7", "2.6", "-", ISSUES + "52937"),
    Bound("tensorflow-estimator", "<2.7", "2.6", "-", ISSUES + "52883"),
    Bound("wrapt", "<1.15", "2.7-2.11", "-3.11", ISSUES + "59869"),
    Bound("protobuf", "<3.20", "-2.11", "-", ISSUES + "56266"),
    Bound("h5py", "<3", "1.11-2.4", "-3.8", SPACK),
    # piwheels, which Raspberry Pi OS's pip asks, has one of 2018 with its date for a version. That imports imp.
    Bound("flatbuffers", "<2018", "2.16-", "3.12-", "https://github.com/piwheels/packages/issues/639"),
    # Their TensorBoard imports pkg_resources, which setuptools has dropped. Older Pythons never get that setuptools.
    Bound("setuptools", "<81", "-2.20", "3.9-", "https://github.com/tensorflow/tensorboard/issues/7107"),
)

# The Python packages that a build imports or runs.
# From 2.14 Bazel brings its own Python and packages, and ours only package the wheel.
BUILD_PACKAGES = (
    BuildPackage("six", "-2.13"),
    BuildPackage("mock", "-2.1"),
    BuildPackage("enum34", "-2.1", "2.7"),
    BuildPackage("future", "1.14-2.1", "2.7"),
    BuildPackage("packaging", "2.8-2.13"),
    BuildPackage("requests", "2.9-2.13"),
    BuildPackage("opt_einsum", "2.9-2.13"),
    BuildPackage("patchelf", "2.13-"),
    BuildPackage("keras_applications>=1.0.5", "1.10-1.11", bare=True),
    BuildPackage("keras_applications>=1.0.6", "1.12-1.14", bare=True),
    BuildPackage("keras_applications>=1.0.8", "1.15-2.1", bare=True),
    BuildPackage("keras_preprocessing>=1.0.3", "1.10-1.11", bare=True),
    BuildPackage("keras_preprocessing>=1.0.5", "1.12-2.0", bare=True),
    BuildPackage("keras_preprocessing>=1.1.0", "2.1-2.10", bare=True),
)

# TensorFlow I/O for each release.
# The last of each line in the table of tensorflow/io's README. Before 0.18 there was one wheel, built another way.
IO_VERSIONS = {
    "2.5": "0.19.1",
    "2.6": "0.21.0",
    "2.7": "0.23.1",
    "2.8": "0.25.0",
    "2.9": "0.26.0",
    "2.10": "0.27.0",
    "2.11": "0.31.0",
    "2.12": "0.32.0",
    "2.13": "0.34.0",
    "2.14": "0.35.0",
    "2.15": "0.36.0",
    "2.16-2.17": "0.37.1",  # on 2.18 it fails with undefined symbols (tensorflow/io#2104)
}

# The work of a full build, relative to 2.8. The rows of 1.15, 2.8 and 2.14 rest on counts of compiles and on reported
# times. The others are guesses between and beyond them, which the builds in a wheelhouse correct.
BUILD_SIZES = {"-1.11": 0.3, "1.12-2.1": 0.5, "2.2-2.5": 0.8, "2.6-2.11": 1.0, "2.12-2.16": 1.3, "2.17-": 1.6}

# The wheels on PyPI. tests/integration/test_stock.py compares the next three tables with its index.
STOCK_WHEELS = (
    StockWheel("tensorflow", "x86_64", "-1.5", "", "2.17"),
    StockWheel("tensorflow", "x86_64", "1.6-1.14", "avx", "2.17"),
    StockWheel("tensorflow", "x86_64", "1.15-2.8", "avx", "2.12"),
    StockWheel("tensorflow", "x86_64", "2.9-2.20", "avx", "2.17"),
    StockWheel("tensorflow", "x86_64", "2.21-", "avx", "2.27"),
    StockWheel("tensorflow", "aarch64", "2.10-2.20", "", "2.17"),
    StockWheel("tensorflow", "aarch64", "2.21-", "", "2.27"),
    StockWheel("tflite_runtime", "x86_64", "2.7-2.14", "sse4.2", "2.17"),
    StockWheel("tflite_runtime", "aarch64", "2.7-2.13", "", "2.17"),
    StockWheel("tflite_runtime", "aarch64", "2.14", "", "2.34"),
    StockWheel("tflite_runtime", "armv7l", "2.7-2.13", "neon", "2.17"),
    StockWheel("tflite_runtime", "armv7l", "2.14", "neon", "2.34"),
)
STOCK_RELEASES = {
    "tensorflow": "-1.12.0 1.12.2-1.12.3 1.13.1-1.15.0 1.15.2-2.15 2.16.1-",
    "tflite_runtime": "2.7.0 2.8.0 2.9.1 2.10.0 2.11.0 2.12.0 2.13.0 2.14.0",
}
STOCK_PYTHONS = {
    "tensorflow": {
        "2.7": "-1.15.0 2.0.0 2.1.0",
        "3.3": "-1.14",
        "3.4": "-1.14",
        "3.5": "-1.15.4 2.0.0-2.0.3 2.1.0-2.1.2 2.2.0-2.2.1 2.3.0-2.3.1",
        "3.6": "-2.5.2 2.6.0-2.6.2",
        "3.7": "1.13-2.11.0",
        "3.8": "2.2-2.13",
        "3.9": "2.5-2.20",
        "3.10": "2.8-",
        "3.11": "2.12-",
        "3.12": "2.16-",
        "3.13": "2.20-",
        "3.14": "2.22-",
    },
    "tflite_runtime": {"3.7": "-2.11", "3.8": "-2.14", "3.9": "-2.14", "3.10": "2.13-2.14", "3.11": "2.14"},
}
# As build_info.py states them in the wheels from 2.3 to 2.21. The others do not say, and are not confirmed.
STOCK_CAPABILITIES = {
    "-2.2": "3.5 5.2 6.0 7.0",
    "2.3": "3.5 3.7 5.2 6.0 6.1 7.0",
    "2.4-2.14": "3.5 5.0 6.0 7.0 7.5 8.0",
    "2.15": "5.0 6.0 7.0 7.5 8.0",
    "2.16": "5.0 6.0 7.0 8.0 9.0",
    "2.17-": "6.0 7.0 8.0 8.9 9.0",
}
# 2.14 and 2.15.0 have the extra too, but it requires a TensorRT that PyPI lacks for some or all of their Pythons.
STOCK_BRINGS_CUDA = "2.15.1-"

# A fix here changes the id, since the wheels that were built without it must be replaced.
WRONG_NUMBERS = (
    # The headers of 1.4 to 2.22 all have it. Without the vector code, Eigen casts as it does in PyPI's wheel.
    WrongNumbers(
        "avx512-quantizing",
        "avx512dq avx512f avx2 avx",
        "it quantizes wrongly, as TensorFlow's AVX-512 cast from float to qint8 and qint16 scrambles the values' order",
        Fix(
            "Leave out the AVX-512 casts to quantized types that scramble their lanes",
            source=ISSUES + "49944",
            edits=(
                Edit(
                    file="TypeCastingAVX512.h",
                    pattern=r"(<\s*float,\s*QInt(?:8|16)\s*>[^}]*?VectorizedCast\s*=\s*)1",
                    replacement=r"\g<1>0",
                ),
                # Early releases, such as 1.4, narrow qint32 with the same instructions.
                Edit(
                    file="TypeCastingAVX512.h",
                    pattern=r"(<QInt32, QU?Int(?:8|16)>[^}]*?VectorizedCast = )1"
                    r"(?=[\s\S]*_mm512_packus_epi16\(\s*_mm512_packus_epi32\(a\.val)",
                    replacement=r"\g<1>0",
                ),
            ),
        ),
    ),
)

# These are for faults that no log shows. Every other fix is in its failure's row, in module_utils/diagnosis/known.
FIXES = (
    Fix(
        "Bazel 3.4.0, the first with an arm64 binary",
        When("2.3-2.4", architecture="aarch64"),
        "https://github.com/bazelbuild/bazel/issues/13541",
        bazel="3.4.0",
    ),
    Fix(
        "Register cuBLAS once",
        When("2.10", cuda="-"),
        ISSUES + "57663",
        commits=("cd8cb49c977d8a460884cbd24f4cb9c20e532f0d",),
    ),
    # The loader gives a symbol without a version to any caller, and one with a version only to those that ask for it.
    Fix(
        "Keep the builder's curl from calling TensorFlow's BoringSSL in place of OpenSSL",
        When(system_lib="curl", full_only=True),
        ISSUES + "43878",
        edits=(
            Edit(
                file="tf_framework_version_script.lds",
                pattern=r"VERS_1\.0 \{(?!\s*global:)",
                replacement=r"\g<0>\n  global: [A-SU-Z]*; TLS*; [a-z]2[a-z]_*; lh_*; sk_*;",
            ),
        ),
    ),
)
