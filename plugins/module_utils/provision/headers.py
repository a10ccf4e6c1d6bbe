"""Headers that make a current glibc and libstdc++ look as old sources expect. On old systems they change nothing."""

import os
from typing import List, NamedTuple, Sequence

from ..errors import FleetError
from ..storage import write_text


class Header(NamedTuple):
    path: str
    text: str
    option: str  # -isystem stands in front of the system's header, -idirafter only where the system has none


HEADERS = {
    # glibc 2.30 added this file to declare gettid.
    "gettid": Header("bits/unistd_ext.h", "", "-isystem"),
    # glibc 2.32 removed it. hwloc includes it, and calls nothing of it on Linux.
    "sysctl": Header("sys/sysctl.h", "", "-idirafter"),
    # Up to GCC 10, <algorithm> brought <limits> with it.
    "limits": Header("algorithm", "#include_next <algorithm>\n#include <limits>\n", "-isystem"),
}


def headers_named(names: Sequence[str]) -> List[Header]:
    unknown = sorted(set(names) - set(HEADERS))
    if unknown:
        message = f"needs.headers names {', '.join(unknown)}, which tffleet does not have."
        raise FleetError("bad-setting", message, f"Choose among {', '.join(HEADERS)}.")
    return [HEADERS[name] for name in sorted(set(names))]


def write_headers(folder: str, headers: Sequence[Header]) -> List[str]:
    """Returns the options with which a compiler finds them."""
    folders = {header.option: os.path.join(folder, header.option.lstrip("-")) for header in headers}
    for header in headers:
        write_text(os.path.join(folders[header.option], header.path), header.text)
    return [option + path for option, path in sorted(folders.items())]
