"""What is known about how one TensorFlow source tree builds."""

from dataclasses import dataclass
from typing import Literal

from packaging.version import Version

from ..versions import within
from . import table

Basis = Literal["assumed", "table", "checkout"]
Packaging = Literal["script", "wheel"]


@dataclass(frozen=True)
class Tested:
    """A configuration that TensorFlow's own builds use."""

    pythons: tuple[str, ...]  # ("2.7", "3.3", ...)
    compiler_kind: str  # gcc or clang
    compiler_version: str
    cuda: str | None = None
    cudnn: str | None = None


@dataclass(frozen=True)
class Release:
    version: Version  # major.minor.0 of the nearest known release, which keys the tables
    label: str  # 1.15.0rc3, or the ref
    number: Version | None  # the exact version, when the ref or the checkout states it
    basis: Basis  # `assumed` is the newest known release, standing in for a ref that names none
    bazel: str
    bazel_min: str
    bazel_max: str | None
    tested_with_gpu: Tested
    variables: frozenset[str]  # those that configure reads
    takes_empty_answers: bool  # before 2.20, configure asks again for a variable that is empty
    configs: frozenset[str]
    all_configs_known: bool  # otherwise a name outside `configs` may still be defined
    legacy_configs: frozenset[str]  # defined only in tools/bazel.rc, which Bazel 0.19 and later ignore
    native_configs: frozenset[str]  # these expand to -march=native
    cuda_means_nvcc: bool  # the config `cuda` chooses nvcc, so that `cuda_clang` takes its place
    system_libs: frozenset[str] | None  # the names that it takes; only a checkout tells
    packaging: Packaging | None  # None when the tree has neither wheel target
    has_lite: bool

    def tested(self, gpu: bool) -> Tested:
        row = self.tested_with_gpu
        return row if gpu else Tested(row.pythons, row.compiler_kind, row.compiler_version)

    def within(self, span: str) -> bool:
        """Whether this release lies in a span such as `2.9-2.10.0`. A branch counts as later than its tags."""
        same_series = self.number is not None and self.number.release[:2] == self.version.release[:2]
        return within(str(self.number) if same_series else f"{self.version.major}.{self.version.minor}.99", span)

    def may_read(self, variable: str) -> bool:
        """Whether configure reads it. For a variable that the table does not know, the checkout decides."""
        return variable in self.variables or (self.basis != "checkout" and variable not in table.KNOWN_VARIABLES)

    def accepts_bazel(self, version: str) -> bool:
        return within(version, f"{self.bazel_min}-{self.bazel_max or ''}")

    @property
    def assumed(self) -> bool:
        return self.basis == "assumed"

    @property
    def is_nameless(self) -> bool:
        """Whether it is a commit or a branch, which may turn out to be any release."""
        return self.assumed and self.number is None

    @property
    def hermetic_cuda(self) -> bool:
        return "HERMETIC_CUDA_VERSION" in self.variables

    @property
    def hermetic_python(self) -> bool:
        return self.within(table.HERMETIC_PYTHON)
