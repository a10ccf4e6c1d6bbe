"""Lists the system packages that builds and tf_system_libs need, by tffleet's names and by each OS family's."""

import re
from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..files import matching, system_program
from ..records.tools import Python
from ..trust import SYSTEM_BUNDLES


class Package(NamedTuple):
    # Programs, or patterns of absolute paths, any of which shows that it is there. Looking for these is
    # cheaper than asking the package manager, and also sees what was installed by other means.
    evidence: Tuple[str, ...]
    debian: str
    redhat: str
    suse: str


def _header(name: str) -> Tuple[str, ...]:
    return (f"/usr/include/{name}", f"/usr/include/*-linux-gnu*/{name}", f"/usr/local/include/{name}")


LIBRARIES: Dict[str, Package] = {
    "boringssl": Package(_header("openssl/ssl.h"), "libssl-dev", "openssl-devel", "libopenssl-devel"),
    "curl": Package(_header("curl/curl.h"), "libcurl4-openssl-dev", "libcurl-devel", "libcurl-devel"),
    "double_conversion": Package(
        _header("double-conversion"), "libdouble-conversion-dev", "double-conversion-devel", "double-conversion-devel"
    ),
    "gif": Package(_header("gif_lib.h"), "libgif-dev", "giflib-devel", "giflib-devel"),
    "hwloc": Package(_header("hwloc.h"), "libhwloc-dev", "hwloc-devel", "hwloc-devel"),
    "icu": Package(_header("unicode/ucnv.h"), "libicu-dev", "libicu-devel", "libicu-devel"),
    "jpeg": Package(_header("jpeglib.h"), "libjpeg-dev", "libjpeg-turbo-devel", "libjpeg8-devel"),
    "jsoncpp": Package(
        (*_header("jsoncpp/json"), *_header("json/json.h")), "libjsoncpp-dev", "jsoncpp-devel", "jsoncpp-devel"
    ),
    "lmdb": Package(_header("lmdb.h"), "liblmdb-dev", "lmdb-devel", "lmdb-devel"),
    "nasm": Package(("nasm",), "nasm", "nasm", "nasm"),
    "png": Package(_header("png.h"), "libpng-dev", "libpng-devel", "libpng16-compat-devel"),
    "re2": Package(_header("re2/re2.h"), "libre2-dev", "re2-devel", "re2-devel"),
    "snappy": Package(_header("snappy.h"), "libsnappy-dev", "snappy-devel", "snappy-devel"),
    "sqlite": Package(_header("sqlite3.h"), "libsqlite3-dev", "sqlite-devel", "sqlite3-devel"),
    "swig": Package(("swig",), "swig", "swig", "swig"),
    "zlib": Package(_header("zlib.h"), "zlib1g-dev", "zlib-devel", "zlib-devel"),
    # It points the wheel at its copies of the others.
    "patchelf": Package(("patchelf",), "patchelf", "patchelf", "patchelf"),
}
PYTHON_PACKAGES = {
    "absl_py": "absl-py",
    "astor": "astor",
    "astunparse": "astunparse",
    "cython": "cython<3",
    "dill": "dill",
    "gast": "gast",
    "opt_einsum": "opt_einsum",
    "pasta": "google-pasta",
    "six": "six",
    "tblib": "tblib",
    "termcolor": "termcolor",
    "typing_extensions": "typing_extensions",
    "wrapt": "wrapt",
}
_RENAMED = {
    "org_sqlite": "sqlite",
    "libjpeg_turbo": "jpeg",
    "jsoncpp_git": "jsoncpp",
    "com_googlesource_code_re2": "re2",
}


def plain_name(name: str) -> str:
    """Return tffleet's name for a library that releases call by several, such as zlib_archive and zlib."""
    return _RENAMED.get(name, name[: -len("_archive")] if name.endswith("_archive") else name)


CROSS_PREFIX = "/usr/bin/aarch64-linux-gnu-"  # of the distribution's cross compiler and its binutils


PACKAGES: Dict[str, Package] = {
    "compiler": Package(("g++",), "gcc g++", "gcc gcc-c++", "gcc gcc-c++"),
    "binutils": Package(("ar",), "binutils", "binutils", "binutils"),
    "certificates": Package(SYSTEM_BUNDLES, "ca-certificates", "ca-certificates", "ca-certificates-mozilla"),
    "python-headers": Package((), "python3-dev", "python3-devel", "python3-devel"),
    "python-venv": Package((), "python3-venv", "python3-pip", "python3-pip"),
    "which": Package(("which",), "debianutils", "which", "which"),
    "git": Package(("git",), "git", "git-core", "git-core"),
    "xz": Package(("xz",), "xz-utils", "xz", "xz"),
    "patch": Package(("patch",), "patch", "patch", "patch"),
    "unzip": Package(("unzip",), "unzip", "unzip", "unzip"),
    "zip": Package(("zip",), "zip", "zip", "zip"),
    "make": Package(("make",), "make", "make", "make"),
    "rsync": Package(("rsync",), "rsync", "rsync", "rsync"),
    "pkg-config": Package(("pkg-config",), "pkg-config", "pkgconfig", "pkg-config"),
    "hdf5": Package(("/usr/include/hdf5.h", "/usr/include/hdf5/*/hdf5.h"), "libhdf5-dev", "hdf5-devel", "hdf5-devel"),
}
CROSS_COMPILER = "aarch64-linux-gnu-g++"
# For the role cache_server, for the releases whose rules call them, for fetching wheels, and for cross-compiling.
PROGRAMS: Dict[str, Package] = {
    "nginx": Package(("/usr/sbin/nginx",), "nginx", "nginx", "nginx"),
    "cron": Package(("/usr/sbin/cron", "/usr/sbin/crond"), "cron", "cronie", "cronie"),
    # Which package has it differs between releases, and dnf and zypper also take a program's path.
    "xxd": Package(("xxd",), "xxd", "/usr/bin/xxd", "/usr/bin/xxd"),
    "pip": PACKAGES["python-venv"],
    "openssl": Package(("openssl",), "openssl", "openssl", "openssl"),
    CROSS_COMPILER: Package((f"/usr/bin/{CROSS_COMPILER}",), "g++-aarch64-linux-gnu", "", ""),
}
# Tools that distributions, or NVIDIA's repository, install side by side. `|` separates the names that releases use.
VERSIONED: Dict[str, Package] = {
    "python": Package(
        (),
        "python{version}-dev python{version}-venv | python{version} python{version}-dev",
        "python{version}-devel | python{major}{minor}-devel | python{version}",
        "python{major}{minor}-devel",
    ),
    "gcc": Package((), "g++-{major}", "gcc-toolset-{major}-gcc-c++ | gcc{major}-c++", "gcc{major}-c++"),
    "clang": Package((), "clang-{major}", "clang{major} | clang-{major}.*", "clang{major}"),
    "lld": Package((), "lld-{major}", "lld{major} | lld", "lld{major}"),
    # NVIDIA's `cuda` would bring its driver; `cuda-toolkit` does not.
    "cuda": Package(
        (),
        "cuda-toolkit-{major}-{minor} | nvidia-cuda-toolkit={series}",
        "cuda-toolkit-{major}-{minor}",
        "cuda-toolkit-{major}-{minor}",
    ),
    "cudnn": Package(
        (),
        # From 9.10 the headers are a package of their own, which apt would take in its newest version.
        "libcudnn{major}-dev-cuda-{cuda_major}={series} libcudnn{major}-cuda-{cuda_major}={series}"
        " libcudnn{major}-headers-cuda-{cuda_major}={series}"
        " | libcudnn{major}-dev-cuda-{cuda_major}={series} libcudnn{major}-cuda-{cuda_major}={series}"
        " | libcudnn{major}-dev={series}+cuda{cuda_major}* libcudnn{major}={series}+cuda{cuda_major}*",
        "libcudnn{major}-devel-cuda-{cuda_major}-{series} | libcudnn{major}-devel-{series}cuda{cuda_major}*",
        "libcudnn{major}-devel-cuda-{cuda_major} | libcudnn{major}-devel",
    ),
    "nccl": Package(
        (),
        "libnccl-dev={series}+cuda{cuda} libnccl2={series}+cuda{cuda}",
        "libnccl-devel-{series}cuda{cuda}",
        "libnccl-devel",
    ),
}
_EVERY_BUILD = ("compiler", "binutils", "certificates", "python-headers", "python-venv", "which")
_BY_SOURCE = {"git": ("git", "patch", "unzip"), "archive": ("git", "patch", "unzip"), "debian": ("xz",)}
_BY_PACKAGE = {"tensorflow": ("zip", "make", "rsync", "pkg-config", "hdf5")}
# They serve only to compile h5py where PyPI has no wheel of it, and RHEL has HDF5 only in EPEL.
DISPENSABLE = ("hdf5",)


def packages_for(package: str, source_kind: str, patched: bool = False) -> List[str]:
    names = [*_EVERY_BUILD, *_BY_SOURCE[source_kind], *_BY_PACKAGE.get(package, ())]
    return [*names, "git"] if patched and "git" not in names else names


def missing_packages(pythons: Sequence[Python]) -> List[str]:
    """List the packages that this host lacks. Python's count only if one of `pythons` is the distribution's."""
    lacking = {name for name, package in PACKAGES.items() if package.evidence and not is_there(package)}
    for python in filter(is_distributions, pythons):
        if not python["headers"]:
            lacking.add("python-headers")
        if not python["venv"] and python["version"].startswith("3"):
            lacking.add("python-venv")
    return [name for name in PACKAGES if name in lacking]


def is_distributions(python: Python) -> bool:
    return python["path"].startswith(("/usr/bin/", "/bin/", "/usr/libexec/"))


def native_choices(name: str, family: str) -> List[List[str]]:
    """List the sets of packages, best first, for a key of PACKAGES, `library:`, `program:` or `TOOL:VERSION`."""
    tool = re.fullmatch(r"([a-z-]+):([\d.]*)(?::([\d.]+))?", name)
    package = PACKAGES.get(name) or optional_package(name)
    if package:
        return [getattr(package, family).split()]
    if not tool or tool.group(1) not in VERSIONED:
        known = ", ".join([*PACKAGES, *(f"{tool}:VERSION" for tool in VERSIONED)])
        raise FleetError("bad-setting", f"tffleet knows no package `{name}`.", f"Use one of {known}.")
    version, cuda = tool.group(2), tool.group(3) or ""
    major, minor = [*version.split("."), ""][:2]
    # The pattern 9.1* would also match 9.10. NCCL's versions end after their third number.
    series = f"{version}.*" if version.count(".") < (2 if tool.group(1) == "nccl" else 3) else f"{version}-*"
    text = getattr(VERSIONED[tool.group(1)], family).format(
        version=version, series=series, major=major, minor=minor, cuda=cuda, cuda_major=cuda.split(".")[0]
    )
    return [choice.split() for choice in text.split("|")]


def optional_package(name: str) -> Optional[Package]:
    """Look up a `library:` or `program:` name. Only some hosts need those, so the probe does not look for them."""
    kind, _, key = name.partition(":")
    return {"library": LIBRARIES, "program": PROGRAMS}.get(kind, {}).get(key)


def is_there(package: Package) -> bool:
    return any(matching("/", sign[1:]) if sign.startswith("/") else system_program(sign) for sign in package.evidence)
