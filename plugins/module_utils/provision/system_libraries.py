"""What a builder needs for each name in tf_system_libs. For a name that is not here, it must have that already."""

from typing import Dict, NamedTuple, Tuple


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
    """Releases have their own names for one library: zlib_archive and zlib."""
    return _RENAMED.get(name, name[: -len("_archive")] if name.endswith("_archive") else name)
