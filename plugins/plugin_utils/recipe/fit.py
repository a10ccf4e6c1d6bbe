"""Whether a compiler can build a recipe. The choice of a compiler and preflight ask the same question."""

from collections.abc import Iterator

from ...module_utils.provision.cuda_parts import dotted
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.versions import numbers
from ..cpu.flags import assembler_needs
from ..problems import Problem
from ..release.model import Release
from ..versions import is_above, within
from ..wording import in_words
from .failures import compiler_refusals
from .limits import CLANG_CAPABILITIES, broken_limit, cuda_row
from .model import Recipe

NAMES = {"gcc": "GCC", "clang": "Clang"}
_DEBIAN_GCC = "12.2"  # Debian's patches and libraries replace all that the release's own limits are about
_ANOTHER = "Set tf_compiler to another compiler."


def tested_compiler(recipe: Recipe, release: Release) -> tuple[str, str]:
    if recipe.settings.source == "debian":
        return "gcc", _DEBIAN_GCC
    tested = release.tested(gpu=recipe.cuda is not None)
    return tested.compiler_kind, tested.compiler_version


def compiler_problems(
    recipe: Recipe, release: Release, compiler: CompilerNeed, assembler: str | None = None
) -> list[Problem]:
    """Return the errors that no fix cures. Their remedies hold where tffleet itself has no better compiler to offer."""
    kind, version = compiler["kind"], compiler["version"]
    problems = [*_against_release(recipe, release, kind, version), *against_cuda(recipe, kind, version)]
    for row in compiler_refusals(recipe, release, compiler):
        message = f"{NAMES[kind]} {version} cannot build this TensorFlow {release.label}. {row.wrong} See {row.source}"
        problems.append(Problem("error", row.cause, message, row.remedy))
    if assembler:
        problems += _assembler(recipe, release, kind, version, assembler)
    return problems


def _against_release(recipe: Recipe, release: Release, kind: str, version: str) -> Iterator[Problem]:
    limit = broken_limit(release, kind, version)
    too_new = limit is not None and is_above(version, limit.versions)
    if limit and not (too_new and recipe.settings.source == "debian"):
        yield Problem(
            "error",
            "compiler-too-new-for-source" if too_new else "compiler-unsupported-flag",
            f"TensorFlow {release.label} needs {NAMES[kind]} {in_words(limit.versions)}, not {version}: {limit.why}.",
            "Set tf_compiler to such a compiler.",
        )


def against_cuda(recipe: Recipe, kind: str, version: str) -> Iterator[Problem]:
    if not recipe.cuda:
        return
    if kind == "clang":
        yield from _clang_for_gpus(recipe.cuda["capabilities"], version)
        return
    row = cuda_row(recipe.cuda["version"] or "")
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


def _assembler(recipe: Recipe, release: Release, kind: str, version: str, assembler: str) -> Iterator[Problem]:
    if not recipe.cpu:
        return
    needs = assembler_needs(recipe.cpu, kind, version)
    unknown = [name for name, binutils in needs.items() if numbers(assembler) < numbers(binutils)]
    limit = broken_limit(release, "binutils", assembler) if recipe.cpu.architecture == "x86_64" else None
    if limit:
        yield Problem(
            "error",
            "compiler-unsupported-flag",
            f"{NAMES[kind]} {version} calls the assembler of binutils {assembler}, and TensorFlow {release.label} "
            f"needs {in_words(limit.versions)}: {limit.why}.",
            _ANOTHER,
        )
    elif unknown:
        yield Problem(
            "error",
            "compiler-unsupported-flag",
            f"{NAMES[kind]} {version} emits {', '.join(unknown)}, which its assembler, binutils {assembler}, lacks.",
            f"{_ANOTHER} Or set tf_cpu to an older CPU.",
        )
