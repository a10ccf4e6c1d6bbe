"""Known fixes, applied unasked. A row applies when all of its conditions hold, and names its public source."""

from dataclasses import dataclass

from . import table
from .bounds import ISSUES, SPACK
from .context import UPSTREAM, Context
from .names import parts_of, within

CONDA_FORGE = "https://github.com/conda-forge/tensorflow-feedstock"


@dataclass(frozen=True)
class Fix:
    name: str
    source: str
    # Conditions
    releases: str = "-"
    compiler: str | None = None  # a kind and a span of its versions
    provisioned: bool = False  # the compiler is not the builder's own
    pythons: str | None = None
    architecture: str | None = None
    setting: str | None = None  # it is on
    lacks_config: str | None = None  # and the fix stands in for it
    full_only: bool = False  # not for tflite_runtime
    # Effects
    flags: tuple[str, ...] = ()
    commits: tuple[str, ...] = ()
    diff: str | None = None
    bazel: str | None = None
    sysroot: str | None = None
    lld: bool = False
    headers: tuple[str, ...] = ()  # of provision.headers.HEADERS


FIXES = (
    Fix(
        "Give a compiler from conda-forge the glibc of the release's time, 2.17",
        "https://peps.python.org/pep-0599/",
        "-2.5",
        provisioned=True,
        sysroot="2.17",
    ),
    Fix(
        "Hide the gettid of glibc 2.30 and later, which gRPC declares itself",
        ISSUES + "33758",
        "-2.1",
        full_only=True,
        headers=("gettid",),
    ),
    # 1.15 compiles hwloc whether or not NUMA is on.
    *(
        Fix(
            "Supply the sys/sysctl.h that glibc 2.32 dropped and hwloc includes",
            ISSUES + "45861",
            releases,
            setting=setting,
            full_only=True,
            headers=("sysctl",),
        )
        for releases, setting in (("1.14-2.0", None), ("2.1-2.17", "numa"))
    ),
    Fix(
        "Include <limits> where abseil and ruy count on an older libstdc++ to do so",
        "https://gcc.gnu.org/gcc-11/porting_to.html",
        "-2.5",
        headers=("limits",),
    ),
    Fix(
        "Bazel 3.4.0, the first with an arm64 binary",
        "https://github.com/bazelbuild/bazel/issues/13541",
        "2.3-2.4",
        architecture="aarch64",
        bazel="3.4.0",
    ),
    Fix(
        "Backport protobuf's fix for Python 3.10",
        ISSUES + "51776",
        "2.7.0",
        pythons="3.10-",
        full_only=True,
        commits=("14966ee409b89df5b9144a6d1a19359dd0bb1f68",),
    ),
    Fix(
        "Download zlib from an address that lasts",
        SPACK,
        "2.9-2.10.0",
        commits=("76b9fa22857148a562f3d9b5af6843402a93c15b",),
    ),
    Fix(
        "Register cuBLAS once",
        ISSUES + "57663",
        "2.10",
        setting="cuda",
        commits=("cd8cb49c977d8a460884cbd24f4cb9c20e532f0d",),
    ),
    Fix(
        "Turn NUMA on without the config `numa`",
        ISSUES + "63080",
        "2.14-",
        setting="numa",
        lacks_config="numa",
        flags=("--define=with_numa_support=true",),
    ),
    Fix(
        "Let Clang 16 to 18 compile upb's use of offsetof",
        f"https://{UPSTREAM}/blob/v2.14.1/configure.py",
        "2.13-",
        compiler="clang 16-18",
        full_only=True,
        flags=("--copt=-Wno-gnu-offsetof-extensions", "--host_copt=-Wno-gnu-offsetof-extensions"),
    ),
    Fix(
        "Let Clang 19 and later compile upb's use of offsetof",
        ISSUES + "90459",
        "2.13-",
        compiler="clang 19-",
        full_only=True,
        flags=("--copt=-Wno-c23-extensions", "--host_copt=-Wno-c23-extensions"),
    ),
    Fix(
        "Leave out XNNPACK's AVX512-FP16 kernels, which need GCC 12",
        ISSUES + "77950",
        "2.17-",
        compiler="gcc -11",
        architecture="x86_64",
        flags=("--define=xnn_enable_avx512fp16=false",),
    ),
    Fix(
        "Leave out XNNPACK's AVX-VNNI-INT8 kernels, which need GCC 13",
        CONDA_FORGE,
        "2.17-",
        compiler="gcc -12",
        architecture="x86_64",
        flags=("--define=xnn_enable_avxvnniint8=false",),
    ),
    Fix(
        "Give Clang the linker lld, which the release's options name",
        f"https://{UPSTREAM}/blob/v2.18.0/.bazelrc",
        "2.18-",
        compiler="clang -",
        setting="cuda",
        lld=True,
    ),
    Fix(
        "Send CUDA sources to nvcc when the host compiler is GCC",
        SPACK,
        "2.18-",
        compiler="gcc -",
        setting="cuda",
        flags=("--repo_env=CUDA_NVCC=1",),
    ),
)


def fixes_for(context: Context) -> list[Fix]:
    fixes = [fix for fix in FIXES if _fits_source(fix, context) and _fits_tools(fix, context)]
    return fixes + _for_an_older_bazel(context)


def _for_an_older_bazel(context: Context) -> list[Fix]:
    """configure has a variable that lifts its maximum, and none for its minimum."""
    release, bazel = context.release, context.settings.bazel_version
    if not bazel or not release.within(table.BAZEL_CONSTANTS) or within(bazel, f"{release.bazel_min}-"):
        return []
    diff = (
        "--- a/configure.py\n+++ b/configure.py\n@@ -50,2 +50,2 @@\n"
        f"-_TF_MIN_BAZEL_VERSION = '{release.bazel_min}'\n"
        f"+_TF_MIN_BAZEL_VERSION = '{'.'.join(map(str, parts_of(bazel)))}'\n"
        f" _TF_MAX_BAZEL_VERSION = '{release.bazel_max}'\n"
    )
    source = f"https://{UPSTREAM}/blob/v{release.version}/configure.py"
    return [Fix(f"Let configure accept Bazel {bazel}", source, diff=diff)]


def _fits_source(fix: Fix, context: Context) -> bool:
    release = context.release
    return (
        release.within(fix.releases)
        and not (fix.full_only and context.lite)
        and (fix.setting is None or bool(getattr(context.settings, fix.setting)))
        and (fix.lacks_config is None or fix.lacks_config not in release.configs)
    )


def _fits_tools(fix: Fix, context: Context) -> bool:
    kind, _, span = (fix.compiler or "").partition(" ")
    python = context.python["version"]
    return (
        (not kind or (context.compiler["kind"] == kind and within(context.compiler["version"], span)))
        and (fix.pythons is None or (python is not None and within(python, fix.pythons)))
        and not (fix.provisioned and (context.compiler["path"] or context.settings.system_libs))
        and fix.architecture in (None, context.architecture)
    )
