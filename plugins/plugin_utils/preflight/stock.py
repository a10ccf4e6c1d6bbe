"""Decides whether PyPI's wheel would run on a host, and whether it has all that the settings ask for."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.provision.cuda.sources import CUDNN_DROPPED, dotted
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import CUDA_EXTRA
from ...module_utils.versions import numbers, satisfies
from ..cpu.features import Cpu
from ..cpu.target import cpu_from_cpuinfo
from ..cuda.choice import capabilities_of, cuda_for
from ..cuda.table import cuda_row, cudnn_lacks, driver_floor, has_binary_for
from ..release import table
from ..release.known import Release
from ..release.table import StockWheel
from ..settings.model import DECLARATIONS, Settings
from ..versions import within

STOCK = "stock"  # the value of tf_wheel
_DEFAULTS = Settings()
# These say which wheel is wanted and are checked against it, or they only say how to come by a build.
_NO_CONTENT = {
    *("version", "package", "python", "cpu", "constraints"),
    *("cuda", "cudnn", "nccl", "cuda_paths", "cuda_capabilities", "cuda_hermetic"),
    *("source", "source_sha256", "compiler", "bazel_version", "repositories", "tests"),
    *("io_source", "io_version", "io_bazel_flags"),
}
_CONTENT = [name for name, about in DECLARATIONS.items() if about.shapes and name not in _NO_CONTENT]
_CONTENT_FLAG = re.compile(
    r"-c\b|--(config|define|\w*opt|compilation_mode|(action|repo)_env|features|strip)\b|--(no)?[@/]"
)

# Each project on PyPI, and the value of tf_package that builds the same.
PROJECTS = {
    "tensorflow": "tensorflow",
    "tensorflow-cpu": "tensorflow",
    "tensorflow-gpu": "tensorflow",
    "tflite-runtime": "tflite_runtime",
}


class StockChoice(NamedTuple):
    """This is what `tf_wheel: stock` means for one environment."""

    settings: Settings  # tf_wheel is PyPI's wheel in these, or else unset
    reason: str


def stock_wheel_runs(release: Release, package: str, facts: Facts, python: str | None = None) -> bool | None:
    """Return whether PyPI has a wheel that runs on this host, or None for a ref that names no release."""
    if release.assumed:
        return None
    if python and python not in pythons_of(package, release.number or release.version):
        return False
    cpu = cpu_from_cpuinfo(facts["cpuinfo"], facts["architecture"])
    return not platform_obstacle(package, release.version, cpu, facts["libc"] or "")


def content_settings(settings: Settings) -> list[str]:
    """Return the names of the settings that ask for something inside the wheel which only a build can put there."""
    asked = {name for name in _CONTENT if getattr(settings, name) != getattr(_DEFAULTS, name)}
    if not any(map(_CONTENT_FLAG.match, settings.bazel_flags)):
        asked.discard("bazel_flags")
    return [f"tf_{name}" for name in _CONTENT if name in asked]


def choose_stock(
    settings: Settings, release: Release, cpu: Cpu | None, python: str | None, facts: Facts | None
) -> StockChoice:
    if obstacle := next(_obstacles(settings, release, cpu, python, facts), None):
        return StockChoice(replace(settings, wheel=None), obstacle)
    version = release.number
    assert version, "a ref that names no release is an obstacle"
    name = project_for(settings.package, version, cpu.architecture if cpu else "x86_64", bool(settings.cuda))
    if settings.cuda:
        settings = _with_stock_cuda(settings, release)
    if settings.cuda and within(version, table.STOCK_BRINGS_CUDA) and not _has_own_cuda(settings):
        name += f"[{CUDA_EXTRA}]"
        if cudnn_lacks(CUDNN_DROPPED[0], capabilities_of(facts)):  # from 2.20 on, pip would take the newest
            settings = replace(settings, constraints=(*settings.constraints, f"nvidia-cudnn-cu12<{CUDNN_DROPPED[0]}"))
    reason = "it runs there and has what the settings ask for" if facts else "it is taken to run there, without facts"
    if facts and facts["gpus"] and not settings.cuda:
        reason += "; the GPU stays idle, as tf_cuda is not set"
    own_source = settings.source not in (_DEFAULTS.source, "debian")
    for setting, is_set in (("source", own_source), ("repositories", settings.repositories), ("tests", settings.tests)):
        reason += f"; tf_{setting} serves only builds" if is_set else ""
    return StockChoice(replace(settings, wheel=f"{name}=={version}", xla=None), reason)


def _obstacles(
    settings: Settings, release: Release, cpu: Cpu | None, python: str | None, facts: Facts | None
) -> Iterator[str]:
    """Yield why PyPI's wheel does not serve. Only the first is read, so each test may count on those before it."""
    package, version = settings.package, release.number
    if version is None or version.is_prerelease:
        yield f"tf_version {release.label} is no final release"
        return
    if not is_published(package, version):
        yield f"PyPI has no {package} {version}"
    if cpu and (error := platform_obstacle(package, version, cpu, facts["libc"] or "" if facts else None)):
        yield error.message
    if python and python not in pythons_of(package, version):
        yield f"PyPI has no wheel of {version} for Python {python}"
    has_xla = settings.xla and package == "tensorflow" and within(version, "2.0-")
    if asked := [name for name in content_settings(settings) if not (name == "tf_xla" and has_xla)]:
        yield f"PyPI's wheel is made without {', '.join(asked)}"
    if settings.cuda and (package != "tensorflow" or (cpu and cpu.architecture != "x86_64")):
        yield "PyPI's wheel has no CUDA"
    if settings.cuda:
        yield from _cuda_obstacles(settings, release, version, facts)
    if settings.bundle:
        yield "tf_bundle is set, and a bundle carries no wheel from PyPI"


def _cuda_obstacles(settings: Settings, release: Release, version: Version, facts: Facts | None) -> Iterator[str]:
    tested = release.tested(gpu=True)
    for name, asked, has in (("CUDA", settings.cuda, tested.cuda), ("cuDNN", settings.cudnn, tested.cudnn)):
        if has and asked not in (None, "auto") and not (satisfies(has, asked) or satisfies(asked or "", has)):
            yield f"PyPI's wheel is for {name} {has}, and tf_{name.lower()} is {asked}"
    if settings.nccl:
        yield "PyPI's wheel is made without tf_nccl"
    need = cuda_for(_with_stock_cuda(settings, release), release, facts)
    assert need, "tf_cuda is set"
    for wanted in map(dotted, need["capabilities"] or capabilities_of(facts)):
        # Any other GPU would have to compile all kernels at its first start.
        if not any(has_binary_for(built, wanted) for built in stock_capabilities(version)):
            yield f"PyPI's wheel has no kernels for compute capability {wanted}"
    if not facts or facts["driver_fault"]:  # a driver that waits for a reboot must not start a build
        return
    row = cuda_row(need["version"] or "")
    if row and facts["driver"] and numbers(facts["driver"]) < numbers(driver_floor(row)):
        yield f"PyPI's wheel needs driver {driver_floor(row)} or later, and this host has {facts['driver']}"


def _with_stock_cuda(settings: Settings, release: Release) -> Settings:
    tested = release.tested(gpu=True)
    return replace(settings, cuda=tested.cuda, cudnn=tested.cudnn)


def _has_own_cuda(settings: Settings) -> bool:
    return bool(settings.cuda_paths or settings.cuda_files or settings.cuda_provider in ("system", "conda"))


def project_for(package: str, version: Version, architecture: str, cuda: bool) -> str:
    if package != "tensorflow":
        return package.replace("_", "-")
    if within(version, table.STOCK_HAS_CUDA):
        return "tensorflow-cpu" if architecture == "x86_64" and not cuda else "tensorflow"
    return "tensorflow-gpu" if cuda else "tensorflow"


def is_published(package: str, version: Version) -> bool:
    return _among(version, table.STOCK_RELEASES[package])


def pythons_of(package: str, version: Version) -> list[str]:
    return [python for python, spans in table.STOCK_PYTHONS[package].items() if _among(version, spans)]


def stock_capabilities(version: Version) -> list[str]:
    """Return the GPUs for which the wheel has compiled kernels."""
    return next(text.split() for span, text in table.STOCK_CAPABILITIES.items() if within(version, span))


def platform_obstacle(package: str, version: Version, cpu: Cpu, libc: str | None) -> FleetError | None:
    """Say why PyPI's wheel does not run on such a machine. `libc` is None if unknown, and empty if it is no glibc."""
    wheel, build = _wheel_for(package, version, cpu.architecture), "Set tf_wheel to stock, which builds where it must."
    if not wheel:
        return FleetError("wheel-not-supported", f"PyPI has no wheel of {version} for {cpu.architecture}", build)
    if lacking := sorted(set(wheel.features.split()) - cpu.features):
        message = f"PyPI's wheel needs {', '.join(lacking).upper()}, which this CPU lacks"
        return FleetError("illegal-instruction", message, build)
    if libc is not None and numbers(libc) < numbers(wheel.glibc):
        message = f"PyPI's wheel needs glibc {wheel.glibc}, and this host has {libc or 'another C library'}"
        return FleetError("libc-too-old", message, build)
    return None


@lru_cache(maxsize=256)
def _wheel_for(package: str, version: Version, architecture: str) -> StockWheel | None:
    rows = (row for row in table.STOCK_WHEELS if (row.package, row.architecture) == (package, architecture))
    return next((row for row in rows if within(version, row.releases)), None)


def _among(version: Version, spans: str) -> bool:
    return any(within(version, span) for span in spans.split())
