"""Turns tf_cuda and its related settings into the CUDA that a wheel is for.

The choice enters the recipe's id, so provisioning must never change it.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...module_utils.errors import FleetError
from ...module_utils.provision.cuda.sources import dotted
from ...module_utils.records.facts import CudaLibrary, Facts
from ...module_utils.records.needs import CudaNeed, Providers
from ...module_utils.versions import leading, numbers, satisfies
from ..release import table
from ..release.known import Release, broken_limit, is_as_released, known_release
from ..settings.model import Settings
from ..versions import latest, within
from .table import (
    CAPABILITIES,
    CUDAS,
    Cuda,
    broken_cuda_limit,
    cuda_refusal,
    cuda_row,
    cudnn_lacks,
    is_beyond_the_table,
    usual_cudnn,
)

_CAPABILITY = re.compile(r"(sm_|compute_)?([0-9]{1,2})\.?([0-9])")
_TYPO = 20  # a major version from here on is a number without its dot


def cuda_for(settings: Settings, release: Release, facts: Facts | None) -> CudaNeed | None:
    """Choose the versions of CUDA, cuDNN and NCCL and the capabilities, from the settings and what the host has."""
    if settings.cuda is None:
        return None
    hermetic = _is_hermetic(settings, release)
    own = _own_libraries(facts, settings) if facts and not hermetic else []
    capabilities = _capabilities(settings, release, facts)
    version = _cuda_version(settings, release, own, capabilities, hermetic)
    cudnn = _number("tf_cudnn", settings.cudnn) if settings.cudnn else None
    nccl = next((leading(item["version"], 2) for item in own if item["name"] == "nccl" and item["headers"]), None)
    return {
        "version": version,
        "cudnn": cudnn or _cudnn_version(version, release, own, capabilities_of(facts), hermetic),
        "nccl": _number("tf_nccl", settings.nccl) if settings.nccl else nccl,
        "capabilities": capabilities,
        "paths": list(settings.cuda_paths),
        "hermetic": hermetic,
    }


def cuda_to_provide(chosen: CudaNeed | None, release: Release) -> CudaNeed | None:
    """Return what hosts must have of a recipe's CUDA: the choice, and what this release needs besides.

    1.13 links an installed NCCL whether or not tf_nccl is set. And a commit that the plan took for the newest release
    may turn out to be one that cannot download CUDA.
    """
    if chosen is None:
        return None
    nccl = chosen["nccl"] or ("2" if release.within(table.INSTALLED_NCCL) else None)
    return {**chosen, "nccl": nccl, "hermetic": chosen["hermetic"] and release.hermetic_cuda}


def cuda_for_role(tool: str, settings: Settings, release: Release | None, facts: Facts) -> CudaNeed:
    """Return what the role `cuda`, `cudnn` or `nccl` provides when it is used alone, perhaps for no release."""
    version = settings.cuda or "auto"
    if version == "auto" and not release:
        found = (item["version"] for item in facts["cuda"] if item["name"] == "cuda")
        version = next(found, "")
        if not version:
            message = "This host has no CUDA, and none of cuda_version, tf_cuda and tf_version says which is wanted."
            raise FleetError("bad-setting", message, "Set cuda_version. cuDNN and NCCL are each made for one CUDA.")
    need = cuda_for(replace(settings, cuda=version, cuda_hermetic=False), release or known_release(""), facts)
    assert need, "tf_cuda is set"
    if tool == "nccl" and numbers(need["nccl"] or "2") < (2,):
        message = f"NCCL {need['nccl']} is not a library of its own: TensorFlow's build downloads it."
        raise FleetError("bad-setting", message, "Set nccl_version to 2 or later, or leave out the role nccl.")
    return {**need, "nccl": need["nccl"] or "2", "only": tool}


def providers_for(request: Settings, host: Settings) -> Providers:
    """Return where `host` gets the tools for a request, which may be another host's."""
    files = list(request.cuda_files or host.cuda_files)
    return {"bazel_mirror": host.bazel_mirror, "cuda_provider": host.cuda_provider, "cuda_files": files}


def capabilities_of(facts: Facts | None) -> list[str]:
    return sorted({gpu["capability"] for gpu in facts["gpus"] if gpu["capability"]}, key=numbers) if facts else []


def _checked(capability: str) -> str:
    """Return a capability as 6.1, however it was written, or refuse one that no GPU has."""
    match = _CAPABILITY.fullmatch(capability.strip().lower())
    known = CAPABILITIES.split()
    is_later = match and numbers(known[-1]) < (int(match[2]), int(match[3])) and int(match[2]) < _TYPO
    if not match or not (is_later or f"{match[2]}.{match[3]}" in known):
        raise FleetError(
            "unsupported-compute-capability",
            f"tf_cuda_capabilities: {capability!r} is not the compute capability of any GPU.",
            "Set tf_cuda_capabilities to values such as '6.1' or sm_75, or to auto for those of the host's GPUs.",
        )
    return f"{match[2]}.{match[3]}"


def _is_hermetic(settings: Settings, release: Release) -> bool:
    if settings.cuda_hermetic and not release.hermetic_cuda:
        raise FleetError(
            "bad-setting",
            f"tf_cuda_hermetic: TensorFlow {release.label} cannot download CUDA; that came with 2.18.",
            "Unset tf_cuda_hermetic, or raise tf_version.",
        )
    wanted = not settings.cuda_paths if settings.cuda_hermetic is None else settings.cuda_hermetic
    return wanted and release.hermetic_cuda


def _own_libraries(facts: Facts, settings: Settings) -> list[CudaLibrary]:
    """List the libraries that tffleet did not provision. A kind that tf_cuda_paths holds comes from nowhere else."""
    own = [item for item in facts["cuda"] if not _inside(item["root"], facts["home"])]
    named = [
        item
        for item in own
        if any(_inside(item["root"], path) or _is_its_lib_folder(path, item["root"]) for path in settings.cuda_paths)
    ]
    kinds = {item["name"] for item in named}
    return [*named, *(item for item in own if item["name"] not in kinds)]


def _inside(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _is_its_lib_folder(path: str, root: str) -> bool:
    return path.rstrip("/") in (f"{root}/include", f"{root}/lib", f"{root}/lib64")


def _cuda_version(
    settings: Settings, release: Release, own: list[CudaLibrary], capabilities: list[str], hermetic: bool
) -> str:
    wanted = None if settings.cuda == "auto" else _number("tf_cuda", settings.cuda or "")
    if wanted and len(numbers(wanted)) > 1:
        return wanted

    def works(version: str) -> bool:
        row = cuda_row(version)
        return (
            satisfies(version, wanted)
            and not broken_cuda_limit(release, "cuda", version, hermetic)
            and not (is_as_released(settings) and cuda_refusal(release, version))
            and (not row or is_beyond_the_table(version) or _compiles_for(row, capabilities))
        )

    # The request leaves a choice: any version, or any of one major version.
    tested = release.tested(gpu=True).cuda or CUDAS[-1].version
    found = _best((item for item in own if item["name"] == "cuda" and works(item["version"])), tested)
    usual = tested if satisfies(tested, wanted) else f"{wanted}.0"
    others = [row.version for row in CUDAS if not broken_limit(release, "cudnn", row.usual_cudnn)]
    later = [version for version in others if numbers(version) >= numbers(usual)]
    earlier = [version for version in reversed(others) if version not in later]
    return found or next(filter(works, (usual, *later, *earlier)), usual)


def _compiles_for(row: Cuda, capabilities: list[str]) -> bool:
    return all(within(dotted(capability), row.capabilities) for capability in capabilities)


def _cudnn_version(cuda: str, release: Release, own: list[CudaLibrary], gpus: list[str], hermetic: bool) -> str | None:
    tested, row = release.tested(gpu=True), cuda_row(cuda)

    def fits(version: str) -> bool:
        suits_cuda = not row or within(latest(version), row.cudnn)
        return suits_cuda and not broken_limit(release, "cudnn", version) and not cudnn_lacks(version, gpus)

    # cuDNN is built for one CUDA. Where that is not the tested one, the tested cuDNN may not exist for it.
    usual = usual_cudnn(row, release, hermetic) if row and row.version != tested.cuda else None
    fallback = usual if usual and fits(usual) else tested.cudnn
    toolkits = {item["root"]: item["version"] for item in own if item["name"] == "cuda" and item["headers"]}
    have = [item for item in own if item["name"] == "cudnn" and fits(item["version"])]
    beside = [item for item in have if row and satisfies(toolkits.get(item["root"], ""), row.version)]
    return _best(beside or have, fallback) or fallback


def _best(libraries: Iterable[CudaLibrary], fallback: str | None) -> str | None:
    """Choose a version.

    `fallback` wins if the host has it, as a system package may have brought it since the last plan.
    """
    found = sorted(libraries, key=lambda item: not item["headers"])
    if fallback and any(satisfies(item["version"], fallback) for item in found):
        return fallback
    return leading(found[0]["version"], 2) if found else None


def _number(name: str, version: str) -> str:
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,4}){0,3}", version):
        raise FleetError("bad-setting", f"{name}: {version!r} is not a version.", f"Set {name} to one such as '11.8'.")
    return version


def _capabilities(settings: Settings, release: Release, facts: Facts | None) -> list[str]:
    if not settings.cuda_capabilities:
        return capabilities_of(facts)
    spelled = set()
    for capability in settings.cuda_capabilities:
        number = _checked(capability)
        binary_only = capability.strip().lower().startswith("sm_") and within(
            release.version, table.PREFIXED_CAPABILITIES
        )
        spelled.add(f"sm_{number.replace('.', '')}" if binary_only else number)
    return sorted(spelled, key=lambda capability: (numbers(dotted(capability)), capability))


def extras_for(release: Release) -> list[str]:
    """Return the parts of the toolkit that a release builds with, beyond those that every release does."""
    return [name for name, span in table.CUDA_EXTRAS.items() if release.within(span)]
