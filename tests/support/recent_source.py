"""A recent TensorFlow's real source: the copy in Debian's source package of Chromium, downloaded once."""

import tempfile
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.apt import (
    KEYRING,
    Suite,
    downloads_in,
    host_mirror,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.pins import Pin
from tests.support import tools
from tests.support.machine import run

_CHROMIUM = Pin("bookworm", "Sources", "chromium", "whichever it has")


def recent_tree():
    """Read-only. The archive has about 1 GB."""

    def make(folder):
        with tempfile.TemporaryDirectory(dir=tools.CACHE) as scratch:
            suite = Suite(_CHROMIUM.suite, host_mirror(), scratch, "amd64", KEYRING)
            suite._update(["Sources"])
            (archive,) = suite.fetch([*downloads_in(suite._read("Sources"), _CHROMIUM)][-1:]).values()
            run(["tar", "xf", archive, "-C", scratch, "--wildcards", "*/third_party/tflite/src"], timeout=3600)
            (tree,) = Path(scratch).glob("*/third_party/tflite/src")
            tree.rename(folder)

    return tools.cached("recent-tensorflow", _CHROMIUM, make)
