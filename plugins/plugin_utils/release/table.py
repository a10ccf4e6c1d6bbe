"""The known releases, one row a fact.

Pythons, compiler, Bazel, CUDA and cuDNN up to 2.18 are the "Tested build configurations" of TensorFlow's page
"Build from source" (https://www.tensorflow.org/install/source, CC BY 4.0). The Bazel bounds are those of each
release's configure.py and .bazelversion, as Spack's py-tensorflow package records them. docs/recipes.md says
how far the rows after 2.18 are confirmed.
"""

from typing import NamedTuple


class Row(NamedTuple):
    series: str
    pythons: str
    compiler: str
    cuda: str
    cudnn: str
    bazel: str
    bazel_bounds: str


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
    "mkl_aarch64": "2.4-",
    "cuda_wheel": "2.18-",
    "clang_local": "2.21-",
}
NATIVE_CONFIGS = frozenset({"native_arch_linux"})
CUDA_MEANS_NVCC = "-2.4"
LEGACY_RC = "-1.12"
WHEEL_TARGET = "2.17-"
LITE_TARGET = "2.3-"
BAZEL_CONSTANTS = "1.15-2.9"  # configure.py has _TF_MIN_BAZEL_VERSION
VERSION_WITHOUT_SUFFIX = "2.20-"  # the tree of a release candidate does not say that it is one
EMPTY_ANSWERS = "2.20-"
