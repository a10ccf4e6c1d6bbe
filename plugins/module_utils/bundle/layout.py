"""Says what a bundle holds for one build, and where that lies on a host."""

import os
from typing import List

from ..home import Home
from ..records.base import TypedDict


class Part(TypedDict):
    kind: str  # git, archive, debian, bazel, download or wheel
    name: str  # Bazel's version, a path in its repository cache, a wheel's file name, or a name for the source
    sha256: str
    size: int


class Packed(TypedDict):
    revision: str  # of the source
    parts: List[Part]


def deliveries_folder(home: Home) -> str:
    return os.path.join(home.root, "bundles")


def bundling_folder(home: Home) -> str:
    """Return where the connected machine gathers. Each folder in it is a tf_home that starts empty."""
    return os.path.join(home.root, "bundling")


class Delivery:
    """Names the places of the parts that have no usual place in a builder's tf_home."""

    def __init__(self, home: Home, name: str) -> None:
        self.root = os.path.join(deliveries_folder(home), name)
        self.lock = self.root + ".lock"
        self.source = os.path.join(self.root, "source")  # an archive, or a bare repository
        self.wheels = os.path.join(self.root, "wheels")
