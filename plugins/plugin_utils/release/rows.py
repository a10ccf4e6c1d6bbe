"""The kinds of row in the table of releases."""

from typing import NamedTuple

from ...module_utils.diagnosis.cures import Fix


class Row(NamedTuple):
    series: str
    pythons: str
    compiler: str
    cuda: str
    cudnn: str
    bazel: str
    bazel_bounds: str


class Limit(NamedTuple):
    releases: str
    tool: str
    versions: str  # with any other, the build fails
    why: str


class Bound(NamedTuple):
    name: str
    specifier: str
    releases: str
    pythons: str  # those that have a version within the bound
    source: str
    needs: str = ""  # x86-64 features that later versions are compiled for. It binds only a CPU that lacks one

    @property
    def requirement(self) -> str:
        return self.name + self.specifier


class BuildPackage(NamedTuple):
    text: str
    releases: str
    pythons: str = "-"
    bare: bool = False  # its own dependencies include Keras, and so a TensorFlow


class StockWheel(NamedTuple):
    package: str
    architecture: str
    releases: str
    features: str
    glibc: str  # of its manylinux tag


class WrongNumbers(NamedTuple):
    """Code of the full wheel that compiles, and computes wrongly on some CPUs."""

    key: str  # it enters the id of each recipe that gets the fix
    features: str  # the CPU feature that turns the code on, and then those that it cannot do without
    effect: str  # what a wheel without the fix does
    fix: Fix
