"""Describes a release from the table, before there is a checkout, and finds the limits that a tool breaks."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.records.base import StrEnum
from ...module_utils.source.debian import pins
from ..settings.model import Settings
from ..versions import canonical_ref, latest, number_of, parts_of, series_of, within
from . import table
from .table import LIMITS, Limit, Row

Packaging = Literal["script", "wheel"]

DEBIAN_VERSION = pins.TENSORFLOW
DEBIAN_BAZEL = "6.5.0"


class Basis(StrEnum):
    """This is where the description of a release comes from."""

    ASSUMED = "assumed"  # the newest known release stands in for a ref that the table lacks
    TABLE = "table"
    CHECKOUT = "checkout"


@dataclass(frozen=True)
class Tested:
    """TensorFlow's own builds use this configuration."""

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
    basis: Basis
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
        """Return whether this release lies in a span such as `2.9-2.10.0`. A branch counts as later than its tags."""
        same_series = self.number is not None and self.number.release[:2] == self.version.release[:2]
        return within(str(self.number) if same_series else f"{self.version.major}.{self.version.minor}.99", span)

    def may_read(self, variable: str) -> bool:
        """Return whether configure reads it. For a variable that the table does not know, the checkout decides."""
        return variable in self.variables or (
            self.basis is not Basis.CHECKOUT and variable not in table.KNOWN_VARIABLES
        )

    def accepts_bazel(self, version: str) -> bool:
        return within(version, f"{self.bazel_min}-{self.bazel_max or ''}")

    @property
    def assumed(self) -> bool:
        return self.basis is Basis.ASSUMED

    @property
    def is_nameless(self) -> bool:
        """Return whether it is a commit or a branch, which may turn out to be any release."""
        return self.assumed and self.number is None

    @property
    def hermetic_cuda(self) -> bool:
        return "HERMETIC_CUDA_VERSION" in self.variables

    @property
    def hermetic_python(self) -> bool:
        return self.within(table.HERMETIC_PYTHON)


def release_for(settings: Settings) -> Release:
    if settings.source == "debian":
        return _debian_release(settings.version)
    if settings.version is None and not settings.wheel:
        raise FleetError(
            "bad-setting",
            "tf_version is not set.",
            "Set tf_version to a release, tag, branch or commit, such as '2.18.0', or set tf_wheel.",
        )
    return known_release(settings.version or "")


@cache
def known_release(ref: str) -> Release:
    label, series = canonical_ref(ref), series_of(ref)
    earlier = [row for row in table.ROWS if series is None or Version(row.series) <= series]
    if not earlier:
        raise FleetError(
            "bad-setting",
            f"tf_version {label} is older than {table.ROWS[0].series}, the first release that tffleet can build.",
            f"Set tf_version to {table.ROWS[0].series} or later.",
        )
    row = table.MISPLACED_TAGS.get(label, earlier[-1])
    bazel_min, _, bazel_max = row.bazel_bounds.partition("-")
    configs = frozenset(name for name, span in table.CONFIGS.items() if within(row.series, span))
    return Release(
        version=Version(f"{row.series}.0"),
        label=label or "unknown",
        number=Version(label) if number_of(ref) else None,
        basis=Basis.TABLE if series == Version(earlier[-1].series) else Basis.ASSUMED,
        bazel=row.bazel,
        bazel_min=bazel_min,
        bazel_max=bazel_max,
        tested_with_gpu=_tested(row),
        variables=frozenset(
            name for span, names in table.VARIABLES.items() if within(row.series, span) for name in names.split()
        ),
        takes_empty_answers=within(row.series, table.EMPTY_ANSWERS),
        configs=configs,
        all_configs_known=False,
        legacy_configs=configs & {"cuda", "cuda_clang", "sycl"} if within(row.series, table.LEGACY_RC) else frozenset(),
        native_configs=table.NATIVE_CONFIGS,
        cuda_means_nvcc=within(row.series, table.CUDA_MEANS_NVCC),
        system_libs=None,
        packaging="wheel" if within(row.series, table.WHEEL_TARGET) else "script",
        has_lite=within(row.series, table.LITE_TARGET),
    )


def _debian_release(ref: str | None) -> Release:
    if ref is not None and not (number_of(ref) and within(DEBIAN_VERSION, ref.removeprefix("refs/tags/").lstrip("v"))):
        raise FleetError(
            "bad-setting",
            f"tf_source: debian is TensorFlow {DEBIAN_VERSION}, but tf_version is {ref}.",
            f"Set tf_version to '{DEBIAN_VERSION}', or set tf_source to a git repository or an archive.",
        )
    return replace(known_release(DEBIAN_VERSION), bazel=DEBIAN_BAZEL)


def _tested(row: Row) -> Tested:
    pythons = []
    for span in row.pythons.split():
        (major, first), (_, last) = parts_of(span), parts_of(span.rpartition("-")[2])
        pythons += [f"{major}.{minor}" for minor in range(first, last + 1)]
    kind, version = row.compiler.split()
    return Tested(tuple(pythons), kind, version, row.cuda, row.cudnn)


def is_as_released(settings: Settings) -> bool:
    return table.UPSTREAM in settings.source and not settings.patches


def broken_limit(release: Release, tool: str, version: str, limits: tuple[Limit, ...] = LIMITS) -> Limit | None:
    """Return the limit that rules this version out.

    A ref that names no release counts as the newest for its compiler, and has no other limit until its checkout is
    read. A release beyond the table's end has those of the last row that are not known to end there.
    """
    if release.is_nameless and tool not in ("gcc", "clang", "binutils"):
        return None
    return _broken_limit((release.assumed and release.number) or release.version, tool, version, limits)


@lru_cache(maxsize=4096)
def _broken_limit(release: Version, tool: str, version: str, limits: tuple[Limit, ...]) -> Limit | None:
    rows = (row for row in limits if row.tool == tool and within(release, row.releases))
    return next((row for row in rows if not within(latest(version), row.versions)), None)
