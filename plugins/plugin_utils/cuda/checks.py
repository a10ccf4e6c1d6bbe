"""Checks a chosen CUDA against the release, the GPUs, the driver and the compiler, and advises one that works."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ...module_utils.provision.cuda.sources import dotted
from ...module_utils.records.facts import Facts, Gpu
from ...module_utils.records.needs import CudaNeed
from ...module_utils.versions import leading, numbers, satisfies
from ..problems import Problem
from ..release import table
from ..release.known import Release, broken_limit, is_as_released, known_release
from ..settings.model import Settings
from ..versions import is_above, latest, within
from ..wording import in_words
from .choice import capabilities_of
from .table import (
    CLANG_CAPABILITIES,
    CUDAS,
    Cuda,
    broken_cuda_limit,
    cuda_refusal,
    cuda_row,
    cudnn_lacks,
    cudnn_predates,
    driver_floor,
    has_binary_for,
    is_beyond_the_table,
    usual_cudnn,
)

_Choice = tuple[int, Cuda, str]  # the distance from the release's tested CUDA, the CUDA and the cuDNN


@dataclass(frozen=True)
class GpuRequirements:
    """This holds what a host's GPUs and driver ask of CUDA, and finds the versions that meet it."""

    capabilities: tuple[str, ...]  # to compile for
    gpus: tuple[str, ...]  # to run on
    driver: str | None
    hermetic: bool
    python: str | None

    @classmethod
    def of(cls, need: CudaNeed, python: str | None, facts: Facts | None) -> "GpuRequirements":
        capabilities = tuple(map(dotted, need["capabilities"]))
        gpus = tuple(capabilities_of(facts)) or capabilities
        return cls(capabilities, gpus, facts["driver"] if facts else None, need["hermetic"], python)

    def are_met(self, release: Release, cuda: str, cudnn: str) -> bool:
        row = cuda_row(cuda)
        if not row or (self.driver and numbers(self.driver) < numbers(driver_floor(row))):
            return False
        return (
            not broken_cuda_limit(release, "cuda", cuda, self.hermetic)
            and not cuda_refusal(release, cuda)
            and not broken_cuda_limit(release, "cudnn", cudnn, self.hermetic)
            and not any(broken_limit(release, "capability", item) for item in self.capabilities)
            and within(latest(cudnn), row.cudnn)
            and all(within(capability, row.capabilities) for capability in self.capabilities)
            and not (cudnn_lacks(cudnn, self.gpus) or cudnn_predates(cudnn, self.gpus))
        )

    def versions(self, release: Release) -> tuple[str, str] | None:
        """Return the CUDA and cuDNN that suit best, if this release has any."""
        choice = _best(self, release)
        return (choice[1].version, choice[2]) if choice else None

    def combination(self, release: Release) -> str | None:
        """Return settings that work with this driver. They name another release only if this one has none."""
        found = _nearest(self, release)
        if not found:
            return None
        other, (_, row, cudnn) = found
        settings = {"tf_cuda": row.version, "tf_cudnn": cudnn}
        if other != release:
            pythons = other.tested(gpu=True).pythons
            python = {} if self.python in (None, *pythons) else {"tf_python": pythons[-1]}
            settings = {"tf_version": other.label, **python, **settings}
        return ", ".join(f"{name}: '{value}'" for name, value in settings.items())

    def advice(self, release: Release) -> str:
        if settings := self.combination(release):
            return f"Set {settings}."
        any_driver = replace(self, driver=None)
        if found := _nearest(any_driver, release):
            driver = leading(found[1][1].driver, 1)
            return f"Upgrade the driver to {driver} or later, and set {any_driver.combination(release)}."
        return "No CUDA that tffleet knows suits all these GPUs. Name fewer in tf_cuda_capabilities, or unset tf_cuda."


def cuda_problems(
    need: CudaNeed, settings: Settings, release: Release, python: str | None, facts: Facts | None
) -> Iterator[Problem]:
    version, wanted = need["version"] or "", GpuRequirements.of(need, python, facts)
    row = cuda_row(version)
    yield from _against_release("CUDA", version, need, release, wanted)
    yield from _against_release("cuDNN", need["cudnn"], need, release, wanted)
    if is_as_released(settings) and (known := cuda_refusal(release, version)):
        message = f"CUDA {version} cannot build TensorFlow {release.label}. {known.wrong} See {known.source}"
        yield Problem("error", known.cause, message, wanted.advice(release))
    else:
        yield from _untested(settings, need, release, wanted)
    if version and not row and numbers(version) < numbers(CUDAS[-1].version):
        message = f"CUDA {version} is no release that TensorFlow builds with."
        yield Problem("error", "cuda-not-found", message, wanted.advice(release))
    if row and need["cudnn"] and not within(latest(need["cudnn"]), row.cudnn):
        message = f"CUDA {row.version} has cuDNN {in_words(row.cudnn)}, not {need['cudnn']}."
        yield Problem("error", "cuda-not-found", message, wanted.advice(release))
    for capability in need["capabilities"]:
        yield from _capability(dotted(capability), row, release, wanted)
    if need["cudnn"]:
        yield from _cudnn_on_gpus(need["cudnn"], release, wanted)
    if facts:
        yield from _gpus(need["capabilities"], facts["gpus"])
        yield from _presence(need, facts)
        yield from _driver(row, need["capabilities"], release, wanted)


def _against_release(
    name: str, version: str | None, need: CudaNeed, release: Release, wanted: GpuRequirements
) -> Iterator[Problem]:
    if version and (limit := broken_cuda_limit(release, name.lower(), version, need["hermetic"])):
        message = f"TensorFlow {release.label} needs {name} {in_words(limit.versions)}, not {version}: {limit.why}."
        own = " Or set tf_cuda_hermetic to false." if limit.tool.startswith("hermetic") else ""
        yield Problem("error", "cuda-not-found", message, wanted.advice(release) + own)


def _untested(settings: Settings, need: CudaNeed, release: Release, wanted: GpuRequirements) -> Iterator[Problem]:
    """Warn of a version that the user named, and that is neither the tested one nor what tffleet would advise."""
    tested, advised = release.tested(gpu=True), wanted.versions(release)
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


def _capability(capability: str, row: Cuda | None, release: Release, wanted: GpuRequirements) -> Iterator[Problem]:
    cause, limit = "unsupported-compute-capability", broken_limit(release, "capability", capability)
    if limit:
        message = f"TensorFlow {release.label} needs compute capability {in_words(limit.versions)}, not {capability}."
        yield Problem("error", cause, message, f"{wanted.advice(release)} Or leave it out of tf_cuda_capabilities.")
    elif row and not within(capability, row.capabilities):
        too_new, top = is_above(capability, row.capabilities), row.capabilities.rpartition("-")[2]
        if too_new and is_beyond_the_table(row.version):
            message = f"tffleet knows neither CUDA {row.version} nor capability {capability}."
            yield Problem("warning", cause, message, f"If the build fails, set tf_cuda_capabilities to '{top}'.")
            return
        message = f"CUDA {row.version} compiles for capabilities {in_words(row.capabilities)}, not for {capability}."
        ptx = f" Or set tf_cuda_capabilities to '{top}', whose PTX later GPUs may run, after a slow start."
        yield Problem("error", cause, message, wanted.advice(release) + (ptx if too_new else ""))


def _cudnn_on_gpus(cudnn: str, release: Release, wanted: GpuRequirements) -> Iterator[Problem]:
    cause = "unsupported-compute-capability"
    if lacking := cudnn_lacks(cudnn, wanted.gpus):
        message = f"cuDNN {cudnn} has no code for capability {', '.join(lacking)}: 9.11 dropped the GPUs before Turing."
        # One GPU of several may serve only a screen, and then tf_cuda_capabilities leaves it out.
        built_for = set(lacking) & set(wanted.capabilities) or len(lacking) == len(wanted.gpus)
        yield Problem("error" if built_for else "warning", cause, message, wanted.advice(release))
    elif later := cudnn_predates(cudnn, wanted.gpus):
        message = f"cuDNN {cudnn} is older than capability {', '.join(later)}, so it may be slow or fail there."
        yield Problem("warning", cause, message, wanted.advice(release))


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
    return has_binary_for(built, gpu) or (numbers(dotted(built)) <= numbers(gpu) and not built.startswith("sm_"))


def _presence(need: CudaNeed, facts: Facts) -> Iterator[Problem]:
    if fault := facts["driver_fault"]:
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


def _driver(row: Cuda | None, built: list[str], release: Release, wanted: GpuRequirements) -> Iterator[Problem]:
    driver = wanted.driver
    if not driver or not row or numbers(driver) >= numbers(row.driver):
        return
    remedy = f"Upgrade the driver to {leading(row.driver, 1)} or later, which tffleet never does."
    if numbers(driver) < numbers(driver_floor(row)):
        message = f"CUDA {row.version} needs driver {driver_floor(row)} or later, and this host has {driver}."
        instead = wanted.combination(release) or "tf_cuda: false"
        yield Problem("error", "cuda-runtime-missing", message, f"{remedy} With this driver, set {instead}.")
    elif not all(any(has_binary_for(code, gpu) for code in built) for gpu in wanted.gpus):
        message = f"Driver {driver} is older than CUDA {row.version}: it runs compiled kernels, but not its PTX."
        yield Problem("warning", "cuda-runtime-missing", message, f"If a kernel fails to load: {remedy}")


@lru_cache(maxsize=256)
def _nearest(wanted: GpuRequirements, release: Release) -> tuple[Release, _Choice] | None:
    if own := _best(wanted, release):
        return release, own
    newest_first = (known_release(f"{row.series}.0") for row in reversed(table.ROWS))
    others = ((other, choice) for other in newest_first if (choice := _best(wanted, other)))
    return min(others, key=lambda found: found[1][0], default=None)


@lru_cache(maxsize=1024)
def _best(wanted: GpuRequirements, release: Release) -> _Choice | None:
    tested = release.tested(gpu=True)
    place = next((index for index, row in enumerate(CUDAS) if row.version == tested.cuda), len(CUDAS))
    choices = (
        (abs(index - place), row, cudnn)
        for index, row in enumerate(CUDAS)
        for usual in [usual_cudnn(row, release, wanted.hermetic)]
        for cudnn in ((tested.cudnn, usual) if index == place else (usual, tested.cudnn))
        if cudnn and wanted.are_met(release, row.version, cudnn)
    )
    return min(choices, key=lambda choice: choice[0], default=None)


def nccl_obstacle(need: CudaNeed, release: Release) -> tuple[str, str] | None:
    """Return what the release lacks to build with the NCCL of tf_nccl, if anything, and the remedy."""
    if not release.within(table.HERMETIC_NCCL_CHOICE if need["hermetic"] else table.NCCL_CHOICE):
        return "a choice of NCCL", "Remove tf_nccl, and the release builds with its own NCCL."
    if numbers(need["nccl"] or "2") < (2,) and not release.within(table.DOWNLOADS_NCCL_1):
        return f"a download of NCCL {need['nccl']}", "Remove tf_nccl, or set it to 2 or later."
    return None


def host_compiler_problems(need: CudaNeed | None, kind: str, version: str) -> Iterator[Problem]:
    if not need:
        return
    if kind == "clang":
        yield from _clang_for_gpus(need["capabilities"], version)
        return
    row = cuda_row(need["version"] or "")
    if row and not within(version, f"-{row.max_gcc}"):
        yield Problem(
            "error",
            "compiler-too-new-for-cuda",
            f"CUDA {row.version} accepts GCC {row.max_gcc} or earlier as host compiler, not {version}.",
            f"Set tf_compiler to gcc-{row.max_gcc}, or raise tf_cuda.",
        )


def _clang_for_gpus(capabilities: list[str], version: str) -> Iterator[Problem]:
    highest = next((top for span, top in CLANG_CAPABILITIES.items() if within(version, span)), None)
    beyond = [item for item in capabilities if highest and numbers(dotted(item)) > numbers(highest)]
    if beyond:
        yield Problem(
            "error",
            "unsupported-compute-capability",
            f"Clang {version} compiles for capabilities up to {highest}, not for {', '.join(beyond)}.",
            f"Set tf_cuda_capabilities to '{highest}', whose PTX later GPUs run.",
        )
