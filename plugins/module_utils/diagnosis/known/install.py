"""Lists the known failures in installing the wheel and its dependencies."""

from ..rows import EASYBUILD, GITHUB, ISSUES, Rank, Signature

# Their remedies, such as tf_bazel_flags and tf_compiler, do nothing for what pip compiles.
_OF_BAZELS_COMPILER = ("compile-error", "compiler-too-new-for-source", "compiler-unsupported-flag", "compiler-crash")

SIGNATURES = (
    Signature(
        name="externally-managed",
        cause="externally-managed-environment",
        patterns=(r"externally.managed(.environment|$|,)",),
        wrong="The distribution forbids pip to install into its own Python.",
        remedy="Set tf_install to venv or conda. tf_break_system_packages overrules the distribution.",
        source=ISSUES + "79370",
        example="error: externally-managed-environment",
    ),
    Signature(
        name="distribution-package",
        cause="python-dependency",
        patterns=(
            r"Cannot uninstall .*(distutils installed project|RECORD file not found)",
            r"error: uninstall-(distutils-installed-package|no-record-file)",
        ),
        wrong="pip would have to replace a package that the distribution or conda installed, such as wrapt.",
        remedy="Set tf_install to venv. By hand, pip install that package with --ignore-installed first.",
        source="https://pip.pypa.io/en/stable/cli/pip_uninstall/",
        example=(
            "ERROR: Cannot uninstall 'wrapt'. It is a distutils installed project and thus we cannot accurately "
            "determine which files belong to it"
        ),
    ),
    Signature(
        name="wheel-tags",
        cause="wheel-not-supported",
        patterns=(
            r"is not a (supported wheel on this platform|valid wheel filename)",
            r"ERROR: Invalid wheel filename",
            r"error: The wheel filename .* invalid",
            r"ERROR: Package .* requires a different Python",
            r"error: .*dependency is incompatible with the current platform",
        ),
        wrong="The wheel's name says that it is for another Python or architecture, or pip is too old to know its tag.",
        remedy=(
            "Set tf_python to the version in the name (cp311 is 3.11), keep the file name of tf_wheel, and upgrade "
            "pip. By hand, build with HERMETIC_PYTHON_VERSION set."
        ),
        source=ISSUES + "72166",
        example="ERROR: tensorflow-2.17.0-cp311-cp311-linux_x86_64.whl is not a supported wheel on this platform.",
    ),
    Signature(
        name="wrong-architecture",
        cause="wheel-not-supported",
        patterns=(
            r"Error: .*wrong ELF class",
            r"(cannot execute binary file|rror.*:|Errno 8.) ?Exec format error",
        ),
        wrong="The file is for another architecture, such as 64-bit code under a 32-bit Python.",
        remedy=(
            "Unset tf_wheel and build for this host, or set tf_python to an interpreter of the wheel's architecture."
        ),
        source="https://man7.org/linux/man-pages/man5/elf.5.html",
        example="ImportError: /env/lib/_pywrap_tensorflow_internal.so: wrong ELF class: ELFCLASS64",
    ),
    Signature(
        name="damaged-wheel",
        cause="wheel-not-supported",
        patterns=(
            r"ERROR: Wheel .* is invalid",
            r"BadZip[Ff]ile: ",
            r"Error: .*\.so[0-9.]*: (invalid ELF header|file too short)",
        ),
        wrong="The wheel, or a library from it, is cut short or is not what its name says.",
        remedy="Get the file of tf_wheel again, and run `tffleet rollout -e tf_reinstall=true`.",
        source="https://packaging.python.org/en/latest/specifications/binary-distribution-format/",
        example="zipfile.BadZipFile: File is not a zip file",
    ),
    Signature(
        name="no-tensorflow-wheel",
        cause="python-dependency",
        patterns=(
            r"(No matching distribution found for|satisfies the requirement) (tensorflow|tflite.runtime)(-cpu"
            r"|-gpu)?([=<>~[ ]|$)",
        ),
        wrong="The index has no such wheel for this Python, architecture or glibc, or pip is too old to see it.",
        remedy=(
            "Set tf_python to a 64-bit version that the release supports, and upgrade pip. Or unset tf_wheel, and "
            "build from source."
        ),
        source="https://www.tensorflow.org/install/pip",
        example="ERROR: No matching distribution found for tensorflow==1.15.0",
    ),
    Signature(
        name="no-io-wheel",
        cause="python-dependency",
        patterns=(r"(No matching distribution found for|satisfies the requirement) tensorflow.io.gcs.filesystem",),
        wrong="The wheel depends on tensorflow-io-gcs-filesystem, which has no wheel for this platform.",
        remedy=(
            "Add tensorflow_io_gcs_filesystem to tf_companions, or remove the requirement from setup.py with "
            "tf_patches."
        ),
        source=EASYBUILD + "2.13.0_remove-io-gcs-filesystem-dep.patch",
        example="ERROR: No matching distribution found for tensorflow-io-gcs-filesystem>=0.23.1",
    ),
    Signature(
        name="gpu-package",
        cause="python-dependency",
        rank=Rank.SUMMARY,
        explains=("python-dependency", "unknown"),
        patterns=(r"tensorflow.gpu-2\.12\.0\.tar\.gz",),
        wrong="The package tensorflow-gpu is withdrawn, and its last version fails on purpose.",
        remedy=(
            "Ask for tensorflow, which has had the GPU code since 2.1, in tf_extra_packages or in the package that "
            "requires it. Under tffleet, set tf_cuda."
        ),
        source=GITHUB + "googlecolab/colabtools/issues/4431",
        example=("  Downloading tensorflow-gpu-2.12.0.tar.gz (2.6 kB)\nerror: metadata-generation-failed"),
    ),
    Signature(
        name="old-pip",
        cause="python-dependency",
        rank=Rank.BROAD,
        patterns=(
            r"No such file or directory: '\S*/pip-\S*/setup\.py'",
            r"Command .?python setup\.py egg_info.? failed",
            r"Error: No module named .(skbuild|setuptools_rust|Cython)",
        ),
        wrong="This pip is too old to know the package's wheel, and tries to build it from source.",
        remedy="Upgrade pip and setuptools for that Python, or set tf_install to venv.",
        source=ISSUES + "56",
        example='Command "python setup.py egg_info" failed with error code 1 in /tmp/pip-build-a/grpcio/',
    ),
    Signature(
        name="distribution-wheel",
        cause="python-dependency",
        patterns=(r"python3\S* : Depends: python3 \(",),
        wrong="The distribution's package is for another Python than the host's.",
        remedy=(
            "Install the wheel into an environment instead: set tf_install to venv, and for Lite tf_package to "
            "tflite_runtime."
        ),
        source=ISSUES + "62377",
        example=" python3-tflite-runtime : Depends: python3 (< 3.10) but 3.11.2 is to be installed",
    ),
    Signature(
        name="unresolvable",
        cause="python-dependency",
        rank=Rank.BROAD,
        patterns=(
            r"ERROR: (No matching distribution found|Could not find a version that satisfies|ResolutionImpossible)",
            r"No solution found when resolving",
            r"ERROR: Cannot install .* conflicting dependencies",
            r"(UnsatisfiableError|PackagesNotFoundError|ResolvePackageNotFound|ResolutionTooDeep|resolution-too-deep)",
        ),
        wrong="No version of a dependency fits both this Python and all the bounds on it.",
        remedy=(
            "Set tf_python to a version that the release supports, and loosen tf_constraints and tf_extra_packages. A "
            "snapshot between releases may need nightly packages that are gone: set tf_version to a release."
        ),
        source=GITHUB + "NixOS/nixpkgs/issues/197297",
        example="ERROR: No matching distribution found for tensorboard<2.10,>=2.9",
    ),
    Signature(
        name="source-package",
        cause="python-dependency",
        overrules=_OF_BAZELS_COMPILER,
        rank=Rank.BROAD,
        patterns=(
            r"ERROR: (Failed building wheel for|Could not build wheels for)",
            r"error: metadata-generation-failed",
            r"error: legacy-install-failure",
            r"(install build dependencies|Getting requirements to build wheel) did not run successfully",
        ),
        wrong="A dependency has no wheel for this Python or platform, and compiling it failed.",
        remedy=(
            "Set tf_python to a version of the release's time, upgrade pip, or ask for a version with a wheel in "
            "tf_constraints. Otherwise install what it compiles against, such as libhdf5-dev for h5py."
        ),
        source=ISSUES + "58773",
        example="ERROR: Failed building wheel for grpcio",
    ),
)
