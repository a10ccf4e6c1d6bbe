"""Chooses the host that times each wheel and the stock wheel to compare with, and words the result."""

from collections.abc import Mapping
from typing import Any

from packaging.version import Version

from ...module_utils.comparison.timing import pace_of
from ...module_utils.records.install import Generation
from ..planning.plan import Plan
from ..preflight.stock import project_for
from ..recipe.target import Target
from ..run import Run


def samples(run: Run) -> dict[str, list[Target]]:
    """Return, by host, the first target on which each wheel is live and whole."""
    first: dict[str, Target] = {}
    for target in run.get(Plan).targets if run.has(Plan) else ():
        installed = run.facts[target.host]["installs"].get(target.name)
        if installed and installed["id"] and not installed["drift"]:
            first.setdefault(installed["id"], target)
    chosen: dict[str, list[Target]] = {}
    for target in first.values():
        chosen.setdefault(target.host, []).append(target)
    return chosen


def stock_requirement(build: Generation, architecture: str) -> str:
    """Name the stock wheel. PyPI lacks some, such as tflite-runtime 2.14.1, so an earlier patch will do."""
    version = Version(build["version"])
    name = project_for(build["package"], version, architecture, build["expected"]["cuda"])
    return f"{name}=={version.major}.{version.minor}.*,<={version.base_version}"


def verdict(comparison: Mapping[str, Any]) -> str:
    stock = comparison["stock"]
    if not stock["runs"]:
        return f"{stock['wheel']} does not run here ({stock['cause']})"
    figures = (
        f"{row['name']} {row['ratio']:.2f} ({row['low']:.2f} to {row['high']:.2f}, {pace_of(row).value})"
        for row in comparison["workloads"]
    )
    return f"times as fast as {stock['wheel']}: {', '.join(figures)}"
