"""Which host times a build, against which wheel, and how the result reads."""

from collections.abc import Mapping
from typing import Any

from packaging.version import Version

from ...module_utils.records.install import Generation
from ..planning.plan import Plan
from ..preflight.stock import project_for
from ..recipe.target import Target
from ..run import Run


def samples(run: Run) -> dict[str, list[Target]]:
    """By host: for each build, the first target on which it is live and whole."""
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
    """PyPI lacks some releases, such as tflite-runtime 2.14.1, so an earlier one of the series will do."""
    version = Version(build["version"])
    name = project_for(build["package"], version, architecture, build["expected"]["cuda"])
    return f"{name}=={version.major}.{version.minor}.*,<={version.base_version}"


def verdict(comparison: Mapping[str, Any]) -> str:
    stock = comparison["stock"]
    if not stock["runs"]:
        return f"{stock['wheel']} does not run here ({stock['cause']})"
    figures = (
        f"{row['name']} {row['ratio']:.2f} ({row['low']:.2f} to {row['high']:.2f})" for row in comparison["workloads"]
    )
    return f"times as fast as {stock['wheel']}: {', '.join(figures)}"
