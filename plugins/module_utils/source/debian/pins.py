"""Lists the Debian packages that stand in for TensorFlow's downloads, one row each.

A pin names the upstream version, and files.py the exact file. Shared libraries come from bookworm where it has the
right version: they end up in the wheel, with their demands on libc.
"""

import re
from typing import NamedTuple

TENSORFLOW = "2.14.1"
FLATBUFFERS = "23.5.26"  # the headers that TensorFlow has generated accept no other
WITHOUT_XNNPACK = "--define=tflite_with_xnnpack=false"
GLIBC = "2.34"  # what the shared libraries below need


class Pin(NamedTuple):
    suite: str
    listed_in: str  # the index: Packages for a binary package, Sources for an upstream archive
    name: str
    upstream: str


PINS = (
    Pin("sid", "Sources", "tensorflow", TENSORFLOW),
    Pin("sid", "Sources", "flatbuffers", FLATBUFFERS),
    Pin("sid", "Sources", "oourafft", "1.0"),
    Pin("bookworm", "Sources", "abseil", "20220623.1"),
    Pin("bookworm", "Packages", "libeigen3-dev", "3.4.0"),
    Pin("bookworm", "Packages", "libfarmhash-dev", "0~git20190513.0d859a8"),
    Pin("bookworm", "Packages", "libfarmhash0", "0~git20190513.0d859a8"),
    Pin("bookworm", "Packages", "libgemmlowp-dev", "0.0~git20211220.e844ffd"),
    Pin("bookworm", "Packages", "libneon-2-sse-dev", "0.0.0~git20220912.a15b489"),
    Pin("bookworm", "Packages", "libpthreadpool-dev", "0.0~git20210507.1787867"),
    Pin("bookworm", "Packages", "libpthreadpool0", "0.0~git20210507.1787867"),
    Pin("trixie", "Packages", "bazel-rules-cc", "0.0.4"),
    Pin("trixie", "Packages", "bazel-rules-java", "4.0.0"),
    Pin("trixie", "Packages", "bazel-rules-proto", "4.0.0-3.20.0"),
    Pin("trixie", "Packages", "bazel-skylib", "1.0.3"),
    Pin("trixie", "Packages", "libcpuinfo-dev", "0.0~git20250327.39ea79a"),
    Pin("trixie", "Packages", "libcpuinfo0", "0.0~git20250327.39ea79a"),
    Pin("trixie", "Packages", "libruy-dev", "0.0.0~git20230215.21a85fe"),
    Pin("trixie", "Packages", "pybind11-dev", "2.13.6"),
)
# These have a store of their own, which a bundle from before them lacks.
XNNPACK_PINS = (
    Pin("trixie", "Sources", "xnnpack", "0.0~git20241108.4ea82e5"),
    Pin("trixie", "Sources", "pthreadpool", "0.0~git20240616.560c60d"),
    Pin("trixie", "Sources", "fp16", "0.0~git20200514.4dfe081"),
    Pin("trixie", "Sources", "fxdiv", "0.0~git20200417.b408327"),
)

# uname's name, and Debian's.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def upstream_of(version: str) -> str:
    """Strip the epoch, revision and mark of repacking from a Debian version: 1:2.14.1+dfsg-3.1 is 2.14.1."""
    return re.sub(r"[+~](dfsg|ds)[0-9.]*$", "", version.split(":")[-1].rsplit("-", 1)[0])
