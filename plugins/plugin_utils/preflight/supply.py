"""What a host lacks and provisioning cannot supply."""

from collections.abc import Iterator

from ...module_utils.errors import FleetError
from ...module_utils.home import Home
from ...module_utils.provision.bazel import release_files
from ...module_utils.provision.cuda.runtime import jit_sources
from ...module_utils.provision.cuda.shortfall import can_run, judge
from ...module_utils.provision.cuda.sources import provider_of
from ...module_utils.provision.cuda.toolkit import supply_remedy
from ...module_utils.provision.packages import DISPENSABLE, packages_for
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed, CudaNeed, Providers, PythonNeed
from ...module_utils.source.debian import pins
from ...module_utils.versions import numbers
from ..cuda.choice import providers_for
from ..instructions.compose import instructions_for
from ..problems import Problem
from ..recipe.compiler import NAMES, ON_CONDA_FORGE, default_to_come
from ..recipe.distributions import packaged
from ..recipe.model import Recipe
from ..recipe.python import python_on_builder
from ..release import table
from ..release.known import Release, broken_limit
from ..settings.model import Settings
from ..wording import in_words

_GET_CONDA = "put micromamba, mamba or conda on this host"
_LIBRARIES = {"cuda": "CUDA", "cudnn": "cuDNN", "nccl": "NCCL"}


def supply_problems(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> Iterator[Problem]:
    """For a builder."""
    yield from _bazel(recipe, release, compiler, facts, settings)
    if facts:
        yield from _python(python_on_builder(recipe.python, facts), facts)
        yield from _compiler(compiler, facts, named=bool(recipe.settings.compiler))
        yield from _packages(recipe, facts)
        if recipe.settings.source == "debian":
            yield from _debian_source(facts)
        if recipe.cuda and not recipe.cuda["hermetic"]:
            yield from _cuda(recipe.cuda, facts, providers_for(recipe.settings, settings), to_build=True)
            yield from _tensorrt(recipe.cuda, recipe, release, facts, providers_for(recipe.settings, settings))


def run_time_problems(recipe: Recipe, release: Release, facts: Facts) -> Iterator[Problem]:
    """For a host that gets the wheel."""
    yield from _python(recipe.python, facts)
    if recipe.cuda:
        providers = providers_for(recipe.settings, recipe.settings)
        yield from _cuda(recipe.cuda, facts, providers, to_build=False)
        if facts["gpus"] and release.within(table.NEEDS_PTXAS) and recipe.settings.xla is not False:
            yield from _jit(recipe.cuda, facts, providers)


def _lacking(cause: str, message: str, remedy: str, facts: Facts, try_system: bool = True) -> Problem:
    """The last resort is the distribution, and what its repositories hold is not among the facts."""
    if try_system and facts["os"]["family"]:
        return Problem("warning", cause, f"{message} As a builder it gets that if its repositories have it.", remedy)
    return Problem("error", cause, message, remedy)


def _python(need: PythonNeed, facts: Facts) -> Iterator[Problem]:
    if need["version"] and not need["path"] and not facts["conda"]:
        message = f"This host has no Python {need['version']} (a builder needs its headers too), and no conda client."
        remedy, offered = f"Install that Python, change tf_python, or {_GET_CONDA}.", packaged("python", facts)
        yield _lacking("missing-tool", message, remedy, facts, offered is None or need["version"] in offered)


def _compiler(need: CompilerNeed, facts: Facts, named: bool) -> Iterator[Problem]:
    if need["path"] or need == default_to_come(facts):
        return
    lacks = f"This host has no {NAMES[need['kind']]} {need['version']} that compiles C++"
    major, offered = numbers(need["version"])[0], packaged(need["kind"], facts)
    if facts["conda"]:
        if major < ON_CONDA_FORGE[need["kind"]].start:
            message = f"{lacks}. conda-forge may have none as old, and then the nearest is tried."
            yield Problem("warning", "missing-tool", message, "Install that compiler, or name another in tf_compiler.")
    elif str(major) not in (offered or ()):
        # An admin who names a compiler may have added a repository for it.
        message, may_come = f"{lacks}, and no conda client.", named or offered is None
        remedy = f"Install that compiler, name another that works in tf_compiler, or {_GET_CONDA}."
        yield _lacking("missing-tool", message, remedy, facts, may_come)


def _is_known(need: CudaNeed, facts: Facts, providers: Providers) -> bool:
    """What files hold, and folders that this host was not probed for, only provisioning sees."""
    unprobed = set(need["paths"]) - set(facts.get("cuda_paths", need["paths"]))
    return bool(need["version"]) and not (providers["cuda_files"] or unprobed)


def _tensorrt(
    need: CudaNeed, recipe: Recipe, release: Release, facts: Facts, providers: Providers
) -> Iterator[Problem]:
    named = "TENSORRT_INSTALL_PATH" in recipe.settings.configure_env
    if named or not (recipe.settings.tensorrt and _is_known(need, facts, providers)):
        return
    held = judge(facts["cuda"], need, Home(facts["home"]), to_build=True)
    version = next((library["version"] for library in held.found if library["name"] == "tensorrt"), None)
    limit = broken_limit(release, "tensorrt", version or "999")
    fitting = f"TensorRT {in_words(limit.versions)}" if limit else "TensorRT"
    remedy = f"Put {fitting} first in tf_cuda_paths, list its files in tf_cuda_files, or remove tf_tensorrt."
    if not version:
        message = "tf_tensorrt is on, and the probe found no TensorRT with headers. tffleet does not install it."
        yield Problem("error", "cuda-not-found", message, remedy)
    elif limit:
        message = f"TensorFlow {release.label} needs {fitting}, and this host has {version}: {limit.why}."
        yield Problem("error", "cuda-not-found", message, remedy)


def _jit(need: CudaNeed, facts: Facts, providers: Providers) -> Iterator[Problem]:
    version, asked = need["version"] or "", providers["cuda_provider"]
    toolkits = [item["version"] for item in facts["cuda"] if item["name"] == "cuda" and item["headers"]]
    if not _is_known(need, facts, providers) or any(can_run("cuda", toolkit, version) for toolkit in toolkits):
        return
    if not jit_sources(version, asked, bool(facts["conda"])):
        yield Problem(
            "warning",
            "cuda-runtime-missing",
            f"XLA and Keras need ptxas and libdevice. This host has no toolkit of CUDA {version}, and "
            f"tf_cuda_provider `{asked}` cannot fetch the two, so verification may fail.",
            "Set tf_cuda_provider to auto, or name a toolkit in tf_cuda_paths or tf_cuda_files.",
        )


def _cuda(need: CudaNeed, facts: Facts, providers: Providers, to_build: bool) -> Iterator[Problem]:
    if not _is_known(need, facts, providers):
        return
    asked, held = providers["cuda_provider"], judge(facts["cuda"], need, Home(facts["home"]), to_build)
    versions, has_conda = {"cuda": held.version, "cudnn": need["cudnn"], "nccl": need["nccl"]}, bool(facts["conda"])
    parts = [name for name in held.missing if not provider_of(name, held.version, to_build, asked, has_conda, need)]
    lacking = [f"{_LIBRARIES[name]} {versions[name] or ''}".strip() for name in parts]
    if lacking:
        yield _lacking(
            "cuda-not-found" if to_build else "cuda-runtime-missing",
            f"This host lacks {', '.join(lacking)}{' with headers and nvcc' if to_build else ''}, "
            f"which tf_cuda_provider `{asked}` cannot fetch here from conda-forge or PyPI.",
            supply_remedy(parts, held.version, asked, has_conda, need),
            facts,
            try_system=asked in ("auto", "system"),
        )


def _packages(recipe: Recipe, facts: Facts) -> Iterator[Problem]:
    if facts["os"]["family"]:
        return
    kind = "debian" if recipe.settings.source == "debian" else "git"
    needed = packages_for(recipe.settings.package, kind, bool(recipe.patches))
    lacking = [name for name in needed if name in facts["missing_packages"] and name not in DISPENSABLE]
    if lacking:
        yield Problem(
            "error",
            "missing-tool",
            f"This host lacks {', '.join(lacking)}, and tffleet cannot install packages on {facts['os']['id']}.",
            "Install them by hand, or name another host in tf_builder.",
        )


def _debian_source(facts: Facts) -> Iterator[Problem]:
    remedy = "Name a host with Debian 12 or later in tf_builder, or choose another tf_source."
    if facts["os"]["family"] != "debian":
        message = f"`tf_source: debian` needs apt, and this host runs {facts['os']['id']}."
        yield Problem("error", "missing-tool", message, remedy)
    elif facts["libc"] and numbers(facts["libc"]) < numbers(pins.GLIBC):
        message = f"The libraries of `tf_source: debian` need glibc {pins.GLIBC}, and this host has {facts['libc']}."
        yield Problem("error", "libc-too-old", message, remedy)


def _bazel(
    recipe: Recipe, release: Release, compiler: CompilerNeed, facts: Facts | None, settings: Settings
) -> Iterator[Problem]:
    if not recipe.cpu or recipe.cpu.architecture == "x86_64" or release.assumed or "target" in compiler:
        return
    version = instructions_for(recipe, release, recipe.python, compiler, recipe.cuda).bazel
    if facts and any(bazel["version"] == version for bazel in facts["bazels"]):
        return
    try:
        release_files(version, recipe.cpu.architecture, mirrored=bool(settings.bazel_mirror))
    except FleetError as error:
        # Without facts, the builder may have compiled that Bazel itself.
        yield Problem("error" if facts else "warning", error.cause, error.message, error.remedy)
