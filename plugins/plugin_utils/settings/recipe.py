"""Settings that shape the wheel."""

from dataclasses import dataclass

from .schema import setting


@dataclass(frozen=True)
class RecipeSettings:
    """What to build"""

    version: str | None = setting(None, "version", "Release, tag, branch or commit: `2.8.0`, `v1.15.0-rc3`, `r1.12`.")
    package: str = setting("tensorflow", "text", "The wheel to build.", choices=("tensorflow", "tflite_runtime"))
    source: str = setting(
        "https://github.com/tensorflow/tensorflow.git",
        "text",
        "A git URL or path, an archive's URL or path, or `debian` for Debian's source package.",
    )
    source_sha256: str | None = setting(None, "text", "The SHA-256 that the archive in `tf_source` must have.")
    patches: tuple[str, ...] = setting((), "list", "Patch files on the controller, and commits to cherry-pick.")
    python: tuple[str, ...] = setting(
        ("python3",), "versions", "The interpreter to build for: name, path or version. A list gives one wheel each."
    )
    cpu: str | None = setting(None, "text", "A micro-architecture, such as `Ivy Bridge` or `x86-64-v3`.")
    mkl: bool = setting(False, "boolean", "Bazel's config `mkl`.")
    numa: bool = setting(False, "boolean", "Bazel's config `numa`.")
    monolithic: bool = setting(False, "boolean", "Bazel's config `monolithic`.")
    xla: bool | None = setting(None, "boolean", "XLA. By default as the release has it.")
    sycl: bool = setting(False, "boolean", "OpenCL SYCL.")
    rocm: bool = setting(False, "boolean", "ROCm.")
    tensorrt: bool = setting(False, "boolean", "TensorRT.")
    mpi: bool = setting(False, "boolean", "MPI.")
    cuda: str | None = setting(None, "toggle_or_version", "`true` for the CUDA that the host has, or a version.")
    cudnn: str | None = setting(None, "version", "The cuDNN version. Found on the host unless given.")
    nccl: str | None = setting(None, "version", "The NCCL version. Found on the host unless given.")
    cuda_paths: tuple[str, ...] = setting((), "list", "Folders that hold CUDA's libraries. Found unless given.")
    cuda_capabilities: tuple[str, ...] = setting((), "versions", "By default those of the host's GPUs.")
    cuda_hermetic: bool | None = setting(
        None, "boolean", "Let Bazel download CUDA (2.18 and later). By default on, unless `tf_cuda_paths` is set."
    )
    compiler: str | None = setting(None, "text", "Path or name of the host compiler.")
    copts: tuple[str, ...] = setting((), "words", "More compiler flags. `-march=native` means the target's CPU.")
    configure_env: dict[str, str] = setting({}, "mapping", "More answers to `configure`, passed through.")
    bazel_flags: tuple[str, ...] = setting((), "words", "More options for `bazel build`, passed through.")
    bazel_version: str | None = setting(None, "version", "Overrides the checkout's wish, with a warning.")
    repositories: dict[str, str] = setting(
        {}, "folders", "Folders on the builder that take the place of Bazel repositories, by the repository's name."
    )
    system_libs: tuple[str, ...] = setting(
        (), "list", "Bundled libraries to replace with the builder's own, by TensorFlow's names: `curl`, `icu`."
    )
    tests: tuple[str, ...] = setting((), "words", "Bazel test targets that must pass before the wheel is accepted.")
    constraints: tuple[str, ...] = setting((), "words", "More bounds on the wheel's dependencies: `numpy<1.24`.")
    companions: tuple[str, ...] = setting(
        (),
        "list",
        "Wheels to build from source and install with TensorFlow.",
        choices=("tensorflow_io", "tensorflow_io_gcs_filesystem"),
    )
    io_source: str = setting("https://github.com/tensorflow/io.git", "text", "The source of `tf_companions`.")
    io_version: str | None = setting(None, "version", "The ref of `tf_io_source`. By default the one for the release.")
    io_bazel_flags: tuple[str, ...] = setting((), "words", "More options for the `bazel build` of `tf_companions`.")
