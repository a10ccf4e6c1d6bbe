"""Everything that the instructions for one build depend on."""

from dataclasses import dataclass

from ...module_utils.records.facts import CudaLibrary
from ...module_utils.records.needs import CompilerNeed, CudaNeed, PythonNeed
from ..release.known import Release
from ..release.table import UPSTREAM
from ..settings.model import Settings


@dataclass(frozen=True)
class Context:
    settings: Settings
    release: Release
    architecture: str | None
    python: PythonNeed
    compiler: CompilerNeed
    cuda: CudaNeed | None
    libraries: tuple[CudaLibrary, ...] = ()  # known once the builder is provisioned

    @property
    def lite(self) -> bool:
        return self.settings.package == "tflite_runtime"

    @property
    def debian(self) -> bool:
        return self.settings.source == "debian"

    @property
    def upstream(self) -> bool:
        """The source is TensorFlow's own repository: it has upstream's commits, and the table describes it."""
        return self.settings.source.replace(":", "/").rstrip("/").removesuffix(".git").endswith(UPSTREAM)

    @property
    def clang(self) -> bool:
        return self.compiler["kind"] == "clang"
