"""What PyPI has of each release, and which machines can run it."""

from functools import lru_cache

from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.versions import numbers
from ..cpu.features import Cpu
from ..versions import within
from . import table
from .rows import StockWheel

# Each project on PyPI, and the value of tf_package that builds the same.
PROJECTS = {
    "tensorflow": "tensorflow",
    "tensorflow-cpu": "tensorflow",
    "tensorflow-gpu": "tensorflow",
    "tflite-runtime": "tflite_runtime",
}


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


def capabilities_of(version: Version) -> list[str]:
    """The GPUs for which the wheel has compiled kernels."""
    return next(text.split() for span, text in table.STOCK_CAPABILITIES.items() if within(version, span))


def platform_obstacle(package: str, version: Version, cpu: Cpu, libc: str | None) -> FleetError | None:
    """Why PyPI's wheel does not run on such a machine. `libc` is None if it is unknown, and empty if it is no glibc."""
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
