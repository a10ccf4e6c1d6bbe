"""Declares every setting once. Parsing, the id, configure's answers and docs/settings.md all follow from here.

Each class's docstring is the heading of its section on that page.
"""

from dataclasses import dataclass

from ..internals.timeouts import TimeLimits
from .kinds import (
    ANSWERS,
    BOOLEAN,
    CHECKSUM,
    COUNT,
    FLAGS,
    FOLDERS,
    HOURS,
    INTEGER,
    LIST,
    MAPPING,
    PATCHES,
    PATH,
    PROGRAM,
    REQUIREMENTS,
    SIZE,
    SOURCE,
    TEXT,
    TOGGLE,
    VERSIONS,
    WHEEL,
    WORDS,
    ref,
    release,
    setting,
    shaping,
)


@dataclass(frozen=True)
class RecipeSettings:
    """What to build"""

    version: str | None = shaping(
        None, ref(1.1, 2.1, 2.2), "Release, tag, branch or commit: `2.8.0`, `v1.15.0-rc3`, `r1.12`.", resolved=True
    )
    package: str = shaping(
        "tensorflow", TEXT, "The wheel to build.", choices=("tensorflow", "tflite_runtime"), resolved=True
    )
    source: str = shaping(
        "https://github.com/tensorflow/tensorflow.git",
        SOURCE,
        "A git URL or path, an archive's URL or path, or `debian` for Debian's source package.",
        resolved=True,
    )
    source_sha256: str | None = shaping(None, CHECKSUM, "The SHA-256 that the archive in `tf_source` must have.")
    patches: tuple[str, ...] = shaping(
        (), PATCHES, "Patch files on the controller, and commits to cherry-pick.", resolved=True
    )
    python: tuple[str, ...] = shaping(
        ("python3",),
        VERSIONS,
        "The interpreter to build for: name, path or version. A list gives one wheel each.",
        resolved=True,
    )
    cpu: str | None = shaping(None, TEXT, "A micro-architecture, such as `Ivy Bridge` or `x86-64-v3`.", resolved=True)
    mkl: bool = shaping(False, BOOLEAN, "Bazel's config `mkl`.")
    numa: bool = shaping(False, BOOLEAN, "Bazel's config `numa`.")
    monolithic: bool = shaping(False, BOOLEAN, "Bazel's config `monolithic`.")
    xla: bool | None = shaping(None, BOOLEAN, "XLA. By default as the release has it.", answer="TF_ENABLE_XLA")
    sycl: bool = shaping(False, BOOLEAN, "OpenCL SYCL.", answer="TF_NEED_OPENCL_SYCL TF_NEED_OPENCL")
    rocm: bool = shaping(False, BOOLEAN, "ROCm.", answer="TF_NEED_ROCM")
    tensorrt: bool = shaping(False, BOOLEAN, "TensorRT.", answer="TF_NEED_TENSORRT")
    mpi: bool = shaping(False, BOOLEAN, "MPI.", answer="TF_NEED_MPI")
    cuda: str | None = shaping(
        None, TOGGLE, "A version, or `true` to let the plan choose one.", answer="TF_NEED_CUDA", resolved=True
    )
    cudnn: str | None = shaping(
        None, release(9.1, 9.2), "The cuDNN version. Found on the host unless given.", resolved=True
    )
    nccl: str | None = shaping(
        None, release(2.1, 2.2, 2.3), "The NCCL version. Found on the host unless given.", resolved=True
    )
    cuda_paths: tuple[str, ...] = shaping(
        (), LIST, "Folders that hold CUDA's libraries. Found unless given.", resolved=True
    )
    cuda_capabilities: tuple[str, ...] = shaping((), VERSIONS, "By default those of the host's GPUs.", resolved=True)
    cuda_hermetic: bool | None = shaping(
        None,
        BOOLEAN,
        "Let Bazel download CUDA (2.18 and later). By default on, unless `tf_cuda_paths` is set.",
        resolved=True,
    )
    compiler: str | None = shaping(None, PROGRAM, "Path or name of the host compiler.")
    copts: tuple[str, ...] = shaping((), FLAGS, "More compiler flags. `-march=native` means the target's CPU.")
    configure_env: dict[str, str] = shaping({}, ANSWERS, "More answers to `configure`, passed through.")
    bazel_flags: tuple[str, ...] = shaping((), FLAGS, "More options for `bazel build`, passed through.")
    bazel_version: str | None = shaping(
        None, release(0.1, 0.2), "The Bazel to use in place of the one that the checkout asks for, with a warning."
    )
    repositories: dict[str, str] = shaping(
        {}, FOLDERS, "Folders on the builder that take the place of Bazel repositories, by the repository's name."
    )
    system_libs: tuple[str, ...] = shaping(
        (), LIST, "Bundled libraries to replace with the builder's own, by TensorFlow's names: `curl`, `icu`."
    )
    tests: tuple[str, ...] = shaping((), WORDS, "Bazel test targets that must pass before the wheel is accepted.")
    constraints: tuple[str, ...] = shaping((), REQUIREMENTS, "More bounds on the wheel's dependencies: `numpy<1.24`.")
    companions: tuple[str, ...] = shaping(
        (),
        LIST,
        "Wheels to build from source and install with TensorFlow.",
        choices=("tensorflow_io", "tensorflow_io_gcs_filesystem"),
    )
    io_source: str = shaping(
        "https://github.com/tensorflow/io.git", SOURCE, "The source of `tf_companions`.", resolved=True
    )
    io_version: str | None = shaping(
        None, ref(0.1, 0.2, 0.3), "The ref of `tf_io_source`. By default the one for the release."
    )
    io_bazel_flags: tuple[str, ...] = shaping((), FLAGS, "More options for the `bazel build` of `tf_companions`.")


@dataclass(frozen=True)
class PlanSettings:
    """Planning and the wheelhouse"""

    builder: str = setting("auto", TEXT, "Who builds this host's wheel: `auto`, `self`, a host or a group.")
    can_build: bool = setting(True, BOOLEAN, "`false` rules this host out as a builder.", of_the_host=True)
    refresh: bool = setting(False, BOOLEAN, "Resolve the ref, tools and dependencies anew; rebuild if they moved.")
    wheel: str | None = setting(
        None,
        WHEEL,
        "A wheel file or a pip requirement, adopted in place of a build. `stock` takes PyPI's where it serves.",
    )
    optional: bool = setting(False, BOOLEAN, "This host being off does not fail the run.", of_the_host=True)
    probe_timeout: int = setting(
        TimeLimits().probe, INTEGER, "Seconds that a host may take to answer the probe.", of_the_host=True
    )
    step_timeout: int = setting(
        TimeLimits().step,
        INTEGER,
        "Seconds that a later step may take, but for a compile.",
        of_the_host=True,
    )
    skip_checks: tuple[str, ...] = setting((), LIST, "Causes that preflight reports as warnings, not errors.")
    wheelhouse: str = setting(
        "~/.local/share/tffleet/wheelhouse",
        TEXT,
        "A folder on the controller, or `HOST:FOLDER` to share one.",
        of_the_host=True,
    )
    ignore: tuple[str, ...] = setting(
        (), LIST, "Your own `tf_*` variables, such as Terraform's: names, or patterns with `*`.", of_the_host=True
    )


@dataclass(frozen=True)
class ProviderSettings:
    """Where tools come from"""

    home: str | None = setting(None, TEXT, "tffleet's own folder on the host, on a local disk.", of_the_host=True)
    bazel_mirror: str | None = setting(
        None, TEXT, "A mirror of Bazel's releases, with files at `URL/VERSION/FILE`.", of_the_host=True
    )
    debian_mirror: str | None = setting(
        None, TEXT, "The mirror for `tf_source: debian`. By default the host's own.", of_the_host=True
    )
    debian_snapshot: str = setting(
        "https://snapshot.debian.org",
        TEXT,
        "Debian's snapshot archive, for files that the mirror no longer has.",
        of_the_host=True,
    )
    distdir: tuple[str, ...] = setting((), LIST, "Folders on the builder with archives that Bazel would download.")
    bundle: str | None = setting(None, PATH, "A folder from `tffleet bundle`, for a builder with no internet.")
    cuda_provider: str = setting(
        "auto", TEXT, "Where missing CUDA libraries come from.", choices=("auto", "system", "conda", "pypi")
    )
    cuda_files: tuple[str, ...] = setting((), LIST, "NVIDIA's .deb, .rpm or archive files to take CUDA from.")
    ca_certificates: str | None = setting(
        None, TEXT, "A PEM file on the host with more authorities to trust, such as a proxy's.", of_the_host=True
    )
    network_env: dict[str, str] = setting(
        {},
        MAPPING,
        "Proxies and mirrors for git, pip, conda and Bazel: `https_proxy`, `PIP_INDEX_URL`.",
        secret=True,
        of_the_host=True,
    )


@dataclass(frozen=True)
class BuilderSettings:
    """How a builder works"""

    max_jobs: int | None = setting(None, INTEGER, "The most cores that a build may use on this host.")
    max_memory: int | None = setting(None, SIZE, "The most memory that a build may use on this host.")
    min_free_disk: int = setting(1024, SIZE, "A build stops when less than this is free.")
    cache_size: int = setting(30720, SIZE, "The bound on Bazel's disk cache and repository cache.")
    savings: bool = setting(True, BOOLEAN, "Compile once what TensorFlow's own commands compile several times.")
    remote_cache: str | None = setting(None, TEXT, "The URL of a Bazel cache that builders share.")
    remote_cache_credential: str | None = setting(
        None, TEXT, "`USER:PASSWORD` for writing to `tf_remote_cache`. Without it a builder only reads.", secret=True
    )
    remote_executor: str | None = setting(None, TEXT, "The URL of a remote-execution cluster.")
    on_finish: tuple[str, ...] = setting((), WORDS, "A command that the builder runs when a build ends.", secret=True)
    wait: bool = setting(True, BOOLEAN, "Wait for builds. Otherwise start them and leave.")
    build_hours: str | None = setting(
        None, HOURS, "When this builder compiles, by its own clock: `19:00-07:00`, or several such spans with commas."
    )
    slurm: tuple[str, ...] = setting((), WORDS, "Options for `sbatch`. With any, this host's builds are batch jobs.")
    reconnect_timeout: int = setting(900, INTEGER, "For how many seconds to keep trying a builder that is lost.")


@dataclass(frozen=True)
class RolloutSettings:
    """Installing"""

    install: str = setting("venv", TEXT, "The kind of target.", choices=("venv", "user", "system", "conda", "none"))
    install_path: str | None = setting(
        None, TEXT, "The environment that users activate. By default `environments/NAME` in `tf_home`."
    )
    switch: bool = setting(True, BOOLEAN, "`false` stages and verifies, and leaves the live install as it is.")
    verify_script: str | None = setting(None, PATH, "A Python file that must succeed before the switch.")
    max_failures: int | None = setting(None, INTEGER, "A wheel's rollout stops once more hosts than this failed.")
    break_system_packages: bool = setting(False, BOOLEAN, "Install into a Python that is marked externally managed.")
    wheelhouse_url: str | None = setting(None, TEXT, "Where a web server offers the wheelhouse, for hosts to pull.")
    reinstall: bool = setting(False, BOOLEAN, "Install anew, even where the install looks whole.")
    keep: int = setting(2, COUNT, "How many generations of an environment `clean` keeps, the live one included.")
    pin: str | None = setting(None, TEXT, "The id of a wheel to stay on, whatever the other settings ask for.")
    hold_rollbacks: bool = setting(True, BOOLEAN, "A rollback holds: later runs keep the wheel that it left off.")
    group: str | None = setting(None, TEXT, "A Unix group whose members share installs and builds.", of_the_host=True)


@dataclass(frozen=True)
class UserSettings:
    """For an environment's users"""

    extra_packages: tuple[str, ...] = setting(
        (), REQUIREMENTS, "More packages, resolved and switched with the wheel: `pandas`, `ipykernel`."
    )
    modulefiles: str | None = setting(None, TEXT, "A folder on the host that gets a modulefile for each environment.")
    jupyter_kernel: bool = setting(False, BOOLEAN, "Register the environment as a Jupyter kernel.")
    stop_on_conflicts: bool = setting(True, BOOLEAN, "Do not switch to a wheel that breaks the environment's packages.")
