"""The target's Python against the release."""

from collections.abc import Iterator

from ...module_utils.records.facts import Facts
from ...module_utils.versions import leading
from ..problems import Problem
from ..recipe.distributions import packaged
from ..recipe.failures import FIXES, is_as_released
from ..recipe.limits import broken_limit
from ..recipe.model import Recipe
from ..recipe.python import pythons_of
from ..release.model import Release
from ..release.table import UNPATCHED_LIMITS
from ..versions import is_above, within
from ..wording import in_words


def python_problems(recipe: Recipe, release: Release, facts: Facts | None) -> Iterator[Problem]:
    path, version = recipe.python["path"], recipe.python["version"]
    if facts and any(python["path"] == path and python["bits"] == 32 for python in pythons_of(facts)):
        yield Problem(
            "error",
            "wheel-not-supported",
            f"{path} is a 32-bit Python, and TensorFlow is built for 64 bits.",
            "Set tf_python to a 64-bit interpreter. A Raspberry Pi needs the 64-bit Raspberry Pi OS.",
        )
    if not version:
        return
    settings, tested = recipe.settings, release.tested(gpu=False).pythons
    limit = broken_limit(release, "python", version)
    if limit and settings.source == "debian" and is_above(version, limit.versions):
        limit = None  # that build uses the host's interpreter, not one that Bazel downloads
    if not limit and is_as_released(settings):
        limit = broken_limit(release, "python", version, UNPATCHED_LIMITS)
    remedy = _remedy(tested, facts)
    if limit:
        message = f"TensorFlow {release.label} needs Python {in_words(limit.versions)}, not {version}: {limit.why}."
        yield Problem("error", "python-dependency", message, remedy)
    elif version not in tested and not release.assumed and not _has_a_fix(release, version):
        message = f"TensorFlow {release.label} is tested with Python {', '.join(tested)}, not with {version}."
        yield Problem("warning", "untested-configuration", message, remedy)


def _has_a_fix(release: Release, python: str) -> bool:
    conditions = (fix.when for fix in FIXES)
    return any(when.pythons and release.within(when.releases) and within(python, when.pythons) for when in conditions)


def _remedy(tested: tuple[str, ...], facts: Facts | None) -> str:
    """Name the newest of the release's Pythons that the host can get."""
    if not facts or facts["conda"]:
        return f"Set tf_python to '{tested[-1]}', which is provisioned where it is missing, or change tf_version."
    own = [leading(python["version"], 2) for python in pythons_of(facts) if python["bits"] == 64]
    for versions in (own, packaged("python", facts) or []):
        if suitable := [version for version in tested if version in versions]:
            return f"Set tf_python to '{suitable[-1]}', or change tf_version."
    return f"Set tf_python to '{tested[-1]}', and put micromamba, mamba or conda on this host to fetch it with."
