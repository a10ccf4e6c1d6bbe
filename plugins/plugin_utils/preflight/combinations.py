"""Finds a release, CUDA and cuDNN that suit a host's GPUs and driver, for a refusal to name."""

from dataclasses import dataclass, replace
from functools import lru_cache

from ...module_utils.provision.cuda_parts import dotted
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CudaNeed
from ...module_utils.versions import leading, numbers
from ..recipe.cuda import capabilities_of
from ..recipe.failures import cuda_refusal
from ..recipe.limits import (
    CUDAS,
    DRIVER_FLOORS,
    Cuda,
    broken_cuda_limit,
    broken_limit,
    cuda_row,
    cudnn_lacks,
    cudnn_predates,
    usual_cudnn,
)
from ..release import table
from ..release.known import known_release
from ..release.model import Release
from ..versions import latest, within

_Choice = tuple[int, Cuda, str]  # the distance from the release's tested CUDA, the CUDA and the cuDNN


def driver_floor(row: Cuda) -> str:
    return DRIVER_FLOORS.get(numbers(row.version)[0], row.driver)


@dataclass(frozen=True)
class Demands:
    capabilities: tuple[str, ...]  # to compile for
    gpus: tuple[str, ...]  # to run on
    driver: str | None
    hermetic: bool
    python: str | None

    @classmethod
    def of(cls, need: CudaNeed, python: str | None, facts: Facts | None) -> "Demands":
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
        """Settings that work with this driver, for another release only if there are none for this one."""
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


@lru_cache(maxsize=256)
def _nearest(demands: Demands, release: Release) -> tuple[Release, _Choice] | None:
    if own := _best(demands, release):
        return release, own
    newest_first = (known_release(f"{row.series}.0") for row in reversed(table.ROWS))
    others = ((other, choice) for other in newest_first if (choice := _best(demands, other)))
    return min(others, key=lambda found: found[1][0], default=None)


@lru_cache(maxsize=1024)
def _best(demands: Demands, release: Release) -> _Choice | None:
    tested = release.tested(gpu=True)
    place = next((index for index, row in enumerate(CUDAS) if row.version == tested.cuda), len(CUDAS))
    choices = (
        (abs(index - place), row, cudnn)
        for index, row in enumerate(CUDAS)
        for usual in [usual_cudnn(row, release, demands.hermetic)]
        for cudnn in ((tested.cudnn, usual) if index == place else (usual, tested.cudnn))
        if cudnn and demands.are_met(release, row.version, cudnn)
    )
    return min(choices, key=lambda choice: choice[0], default=None)
