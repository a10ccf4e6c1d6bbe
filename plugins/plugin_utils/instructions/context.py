"""Holds all that the instructions for one build depend on: its recipe, its release and its tools."""

from dataclasses import dataclass

from ...module_utils.records.facts import CudaLibrary, Facts
from ...module_utils.records.needs import CompilerNeed, CudaNeed, PythonNeed, Toolchain
from ...module_utils.versions import leading
from ..cuda.choice import cuda_to_provide
from ..recipe.compiler import compiler_for, spare_of
from ..recipe.model import Recipe
from ..recipe.python import python_on_builder
from ..release.known import Release
from ..release.table import UPSTREAM
from ..settings.model import Settings


@dataclass(frozen=True)
class Tools:
    """These are a build's tools, first as the plan chooses them and later as provisioning has supplied them."""

    python: PythonNeed
    compiler: CompilerNeed
    spare: CompilerNeed | None = None  # it takes over if `compiler` cannot be fetched
    libraries: tuple[CudaLibrary, ...] = ()
    bazel: str | None = None

    @classmethod
    def chosen(cls, recipe: Recipe, release: Release, builder: Facts | None) -> "Tools":
        """Choose for a builder. Without its facts, the release's own compiler is assumed."""
        compiler = compiler_for(recipe, release, builder)
        return cls(python_on_builder(recipe.python, builder), compiler, spare_of(compiler, builder))

    @classmethod
    def supplied(cls, toolchain: Toolchain) -> "Tools":
        python, found = toolchain["python"], toolchain["compiler"]
        compiler = CompilerNeed(kind=found["kind"], version=found["version"], path=found["path"])
        if "target" in found:
            compiler["target"] = found["target"]
        need = PythonNeed(version=leading(python["version"], 2), abi=python["abi"], path=python["path"])
        return cls(need, compiler, None, tuple(toolchain["cuda"]), toolchain["bazel"]["version"])


@dataclass(frozen=True)
class Context:
    recipe: Recipe
    release: Release
    tools: Tools

    @property
    def settings(self) -> Settings:
        return self.recipe.settings

    @property
    def cuda(self) -> CudaNeed | None:
        return cuda_to_provide(self.recipe.cuda, self.release)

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
        return self.tools.compiler["kind"] == "clang"
