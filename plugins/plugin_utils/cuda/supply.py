"""Finds the parts of CUDA that a host lacks and that provisioning cannot supply."""

from collections.abc import Iterator

from ...module_utils.home import Home
from ...module_utils.provision.cuda.runtime import jit_sources
from ...module_utils.provision.cuda.shortfall import Shortfall, can_run, shortfall_among
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CudaNeed
from ..problems import Problem
from ..release import table
from ..release.known import Release, broken_limit
from ..settings.model import Settings
from ..wording import in_words
from .choice import cuda_to_provide, providers_for

_NAMES = {"cuda": "CUDA", "cudnn": "cuDNN", "nccl": "NCCL"}


def cuda_to_build_problems(
    chosen: CudaNeed | None, settings: Settings, release: Release, facts: Facts, builder: Settings
) -> Iterator[Problem]:
    """Check a builder. `settings` are the recipe's, and `builder` are the builder's own."""
    shortfall = _shortfall(chosen, settings, release, facts, builder, to_build=True)
    if shortfall and not shortfall.need["hermetic"]:
        yield from _unsupplied(shortfall, facts)
        if settings.tensorrt and "TENSORRT_INSTALL_PATH" not in settings.configure_env:
            yield from _tensorrt(shortfall, release)


def cuda_to_run_problems(
    chosen: CudaNeed | None, settings: Settings, release: Release, facts: Facts
) -> Iterator[Problem]:
    """Check a host that gets the wheel."""
    if shortfall := _shortfall(chosen, settings, release, facts, settings, to_build=False):
        yield from _unsupplied(shortfall, facts)
        if facts["gpus"] and release.within(table.NEEDS_PTXAS) and settings.xla is not False:
            yield from _ptxas(shortfall, facts)


def _shortfall(
    chosen: CudaNeed | None, settings: Settings, release: Release, facts: Facts, host: Settings, to_build: bool
) -> Shortfall | None:
    """Return None without CUDA, and where only provisioning can tell: for tf_cuda_files, or folders not probed."""
    need, providers = cuda_to_provide(chosen, release), providers_for(settings, host)
    if not (need and need["version"]) or providers["cuda_files"]:
        return None
    if facts["cuda_paths"] is not None and set(need["paths"]) - set(facts["cuda_paths"]):
        return None
    home, has_conda = Home(facts["home"]), bool(facts["conda"])
    return shortfall_among(facts["cuda"], home, need, to_build, providers["cuda_provider"], has_conda)


def _unsupplied(shortfall: Shortfall, facts: Facts) -> Iterator[Problem]:
    if not (parts := shortfall.unpublished):
        return
    lacking = ", ".join(f"{_NAMES[part]} {shortfall.version_of(part)}".strip() for part in parts)
    cause, remedy = shortfall.cause, shortfall.remedy(parts)
    message = (
        f"This host lacks {lacking}{' with headers and nvcc' if shortfall.to_build else ''}, "
        f"which tf_cuda_provider `{shortfall.asked}` cannot fetch here from conda-forge or PyPI."
    )
    if shortfall.system_packages and facts["os"]["family"]:  # the facts do not say what its repositories hold
        yield Problem("warning", cause, f"{message} As a builder it gets that if its repositories have it.", remedy)
    else:
        yield Problem("error", cause, message, remedy)


def _tensorrt(shortfall: Shortfall, release: Release) -> Iterator[Problem]:
    version = next((library["version"] for library in shortfall.found if library["name"] == "tensorrt"), None)
    limit = broken_limit(release, "tensorrt", version or "999")
    fitting = f"TensorRT {in_words(limit.versions)}" if limit else "TensorRT"
    remedy = f"Put {fitting} first in tf_cuda_paths, list its files in tf_cuda_files, or remove tf_tensorrt."
    if not version:
        message = "tf_tensorrt is on, and the probe found no TensorRT with headers. tffleet does not install it."
        yield Problem("error", "cuda-not-found", message, remedy)
    elif limit:
        message = f"TensorFlow {release.label} needs {fitting}, and this host has {version}: {limit.why}."
        yield Problem("error", "cuda-not-found", message, remedy)


def _ptxas(shortfall: Shortfall, facts: Facts) -> Iterator[Problem]:
    version, asked = shortfall.need["version"] or "", shortfall.asked
    toolkits = (item["version"] for item in facts["cuda"] if item["name"] == "cuda" and item["headers"])
    if not (any(can_run("cuda", own, version) for own in toolkits) or jit_sources(version, asked, shortfall.has_conda)):
        yield Problem(
            "warning",
            "cuda-runtime-missing",
            f"XLA and Keras need ptxas and libdevice. This host has no toolkit of CUDA {version}, and "
            f"tf_cuda_provider `{asked}` cannot fetch the two, so verification may fail.",
            "Set tf_cuda_provider to auto, or name a toolkit in tf_cuda_paths or tf_cuda_files.",
        )
