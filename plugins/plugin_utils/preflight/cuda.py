"""CUDA, cuDNN, the driver and the GPUs, against the release and each other."""

from collections.abc import Iterator

from ...module_utils.provision.cuda_parts import dotted
from ...module_utils.records.facts import Facts, Gpu
from ...module_utils.records.needs import CudaNeed
from ...module_utils.versions import leading, numbers, satisfies
from ..problems import Problem
from ..recipe.failures import cuda_refusal, is_as_released
from ..recipe.limits import (
    CUDAS,
    Cuda,
    broken_cuda_limit,
    broken_limit,
    cuda_row,
    cudnn_lacks,
    cudnn_predates,
    is_beyond_the_table,
)
from ..recipe.model import Recipe
from ..release.model import Release
from ..versions import is_above, latest, within
from ..wording import in_words
from .combinations import Demands, driver_floor


def cuda_problems(recipe: Recipe, need: CudaNeed, release: Release, facts: Facts | None) -> Iterator[Problem]:
    version, demands = need["version"] or "", Demands.of(need, recipe.python["version"], facts)
    row = cuda_row(version)
    yield from _against_release("CUDA", version, need, release, demands)
    yield from _against_release("cuDNN", need["cudnn"], need, release, demands)
    if is_as_released(recipe.settings) and (known := cuda_refusal(release, version)):
        message = f"CUDA {version} cannot build TensorFlow {release.label}. {known.wrong} See {known.source}"
        yield Problem("error", known.cause, message, demands.advice(release))
    else:
        yield from _untested(recipe, need, release, demands)
    if version and not row and numbers(version) < numbers(CUDAS[-1].version):
        message = f"CUDA {version} is no release that TensorFlow builds with."
        yield Problem("error", "cuda-not-found", message, demands.advice(release))
    if row and need["cudnn"] and not within(latest(need["cudnn"]), row.cudnn):
        message = f"CUDA {row.version} has cuDNN {in_words(row.cudnn)}, not {need['cudnn']}."
        yield Problem("error", "cuda-not-found", message, demands.advice(release))
    for capability in need["capabilities"]:
        yield from _capability(dotted(capability), row, release, demands)
    if need["cudnn"]:
        yield from _cudnn_on_gpus(need["cudnn"], release, demands)
    if facts:
        yield from _gpus(need["capabilities"], facts["gpus"])
        yield from _presence(need, facts)
        yield from _driver(row, need["capabilities"], release, demands)


def _against_release(
    name: str, version: str | None, need: CudaNeed, release: Release, demands: Demands
) -> Iterator[Problem]:
    if version and (limit := broken_cuda_limit(release, name.lower(), version, need["hermetic"])):
        message = f"TensorFlow {release.label} needs {name} {in_words(limit.versions)}, not {version}: {limit.why}."
        own = " Or set tf_cuda_hermetic to false." if limit.tool.startswith("hermetic") else ""
        yield Problem("error", "cuda-not-found", message, demands.advice(release) + own)


def _untested(recipe: Recipe, need: CudaNeed, release: Release, demands: Demands) -> Iterator[Problem]:
    """Warn of a version that the user named, and that is neither the tested one nor what tffleet would advise."""
    settings, tested, advised = recipe.settings, release.tested(gpu=True), demands.versions(release)
    if release.assumed or not advised:
        return
    for name, named, version, usual, better in (
        ("CUDA", settings.cuda != "auto", need["version"], tested.cuda, advised[0]),
        ("cuDNN", settings.cudnn, need["cudnn"], tested.cudnn, advised[1]),
    ):
        if not (named and version and usual) or broken_cuda_limit(release, name.lower(), version, need["hermetic"]):
            continue
        if not any(satisfies(version, known) or satisfies(known, version) for known in (usual, better)):
            message = f"TensorFlow {release.label} is tested with {name} {usual}, not with {version}."
            remedy = f"If the build fails, set tf_cuda to '{advised[0]}' and tf_cudnn to '{advised[1]}'."
            yield Problem("warning", "untested-configuration", message, remedy)


def _capability(capability: str, row: Cuda | None, release: Release, demands: Demands) -> Iterator[Problem]:
    cause, limit = "unsupported-compute-capability", broken_limit(release, "capability", capability)
    if limit:
        message = f"TensorFlow {release.label} needs compute capability {in_words(limit.versions)}, not {capability}."
        yield Problem("error", cause, message, f"{demands.advice(release)} Or leave it out of tf_cuda_capabilities.")
    elif row and not within(capability, row.capabilities):
        too_new, top = is_above(capability, row.capabilities), row.capabilities.rpartition("-")[2]
        if too_new and is_beyond_the_table(row.version):
            message = f"tffleet knows neither CUDA {row.version} nor capability {capability}."
            yield Problem("warning", cause, message, f"If the build fails, set tf_cuda_capabilities to '{top}'.")
            return
        message = f"CUDA {row.version} compiles for capabilities {in_words(row.capabilities)}, not for {capability}."
        ptx = f" Or set tf_cuda_capabilities to '{top}', whose PTX later GPUs may run, after a slow start."
        yield Problem("error", cause, message, demands.advice(release) + (ptx if too_new else ""))


def _cudnn_on_gpus(cudnn: str, release: Release, demands: Demands) -> Iterator[Problem]:
    cause = "unsupported-compute-capability"
    if lacking := cudnn_lacks(cudnn, demands.gpus):
        message = f"cuDNN {cudnn} has no code for capability {', '.join(lacking)}: 9.11 dropped the GPUs before Turing."
        # One GPU of several may serve only a screen, and then tf_cuda_capabilities leaves it out.
        built_for = set(lacking) & set(demands.capabilities) or len(lacking) == len(demands.gpus)
        yield Problem("error" if built_for else "warning", cause, message, demands.advice(release))
    elif later := cudnn_predates(cudnn, demands.gpus):
        message = f"cuDNN {cudnn} is older than capability {', '.join(later)}, so it may be slow or fail there."
        yield Problem("warning", cause, message, demands.advice(release))


def _gpus(capabilities: list[str], gpus: list[Gpu]) -> Iterator[Problem]:
    unknown = [gpu["name"] for gpu in gpus if not gpu["capability"]]
    if unknown and not capabilities:
        yield Problem(
            "warning",
            "unsupported-compute-capability",
            f"The driver does not tell the capability of the {unknown[0]}, so the release's default list is built.",
            "Set tf_cuda_capabilities to that GPU's.",
        )
    unserved = [
        gpu
        for gpu in gpus
        if capabilities and gpu["capability"] and not any(_runs_on(built, gpu["capability"]) for built in capabilities)
    ]
    if unserved:
        name, capability = unserved[0]["name"], unserved[0]["capability"]
        yield Problem(
            "error" if len(unserved) == len(gpus) else "warning",
            "unsupported-compute-capability",
            f"This host's {name} has capability {capability}, and cannot run code for {', '.join(capabilities)}.",
            f"Add '{capability}' to tf_cuda_capabilities, or set it to auto.",
        )


def _runs_on(built: str, gpu: str) -> bool:
    """PTX, which sm_ leaves out, runs on all later GPUs."""
    return _has_binary_for(built, gpu) or (numbers(dotted(built)) <= numbers(gpu) and not built.startswith("sm_"))


def _has_binary_for(built: str, gpu: str) -> bool:
    """Binary code runs on the later GPUs of its major version."""
    code = numbers(dotted(built))
    return code <= numbers(gpu) and code[0] == numbers(gpu)[0]


def _presence(need: CudaNeed, facts: Facts) -> Iterator[Problem]:
    if fault := facts.get("driver_fault"):
        # With no capability known, the recipe would be another one than on any other day.
        known = bool(need["capabilities"])
        upgraded = "Reboot the host: its driver was upgraded, and the old kernel module is still loaded."
        yield Problem(
            "warning" if known else "error",
            "cuda-runtime-missing",
            f"nvidia-smi fails with `{fault}`, so no program can use the GPUs, and no install can be verified."
            + ("" if known else " Nor can tffleet tell which GPUs to build for."),
            (upgraded if "mismatch" in fault else "Mend the driver until nvidia-smi lists the GPUs.")
            + ("" if known else " To build before that, set tf_cuda_capabilities."),
        )
    elif not facts["gpus"]:
        yield Problem(
            "warning",
            "cuda-runtime-missing",
            f"This host has no {'GPU' if facts['driver'] else 'NVIDIA driver loaded'}, "
            "so a CUDA wheel can use only its CPU.",
            "Install the driver, which tffleet never does, or set tf_cuda to false on this host.",
        )


def _driver(row: Cuda | None, built: list[str], release: Release, demands: Demands) -> Iterator[Problem]:
    driver = demands.driver
    if not driver or not row or numbers(driver) >= numbers(row.driver):
        return
    remedy = f"Upgrade the driver to {leading(row.driver, 1)} or later, which tffleet never does."
    if numbers(driver) < numbers(driver_floor(row)):
        message = f"CUDA {row.version} needs driver {driver_floor(row)} or later, and this host has {driver}."
        instead = demands.combination(release) or "tf_cuda: false"
        yield Problem("error", "cuda-runtime-missing", message, f"{remedy} With this driver, set {instead}.")
    elif not all(any(_has_binary_for(code, gpu) for code in built) for gpu in demands.gpus):
        message = f"Driver {driver} is older than CUDA {row.version}: it runs compiled kernels, but not its PTX."
        yield Problem("warning", "cuda-runtime-missing", message, f"If a kernel fails to load: {remedy}")
