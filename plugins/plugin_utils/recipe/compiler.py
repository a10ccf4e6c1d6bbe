"""Chooses a builder's compiler for a recipe, and says why a compiler cannot build it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import cast

from ...module_utils.errors import FleetError
from ...module_utils.provision.packages import CROSS_PREFIX
from ...module_utils.records.facts import Compiler, Facts
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.versions import leading, numbers, satisfies
from ..cpu.flags import assembler_needs
from ..cuda.checks import host_compiler_problems
from ..problems import Problem
from ..release import table
from ..release.known import Release, broken_limit
from ..settings.model import Settings
from ..versions import is_above, within
from ..wording import in_words
from .distributions import distribution_of, packaged
from .failures import compiler_refusals
from .model import Recipe

_COMPILER_NAME = re.compile(
    r"(?:.*-)?(gcc|g\+\+|clang)(?:\+\+)?(?:[- ]?([0-9]{1,3}(?:\.[0-9]{1,3}){0,2}))?", re.IGNORECASE
)
_LAUNCHER = re.compile(r"/(s?ccache|distcc|icecc)(/|$)")
# Major versions. Only some distributions still have the older GCCs.
ON_CONDA_FORGE = {"gcc": range(7, 16), "clang": range(9, 22)}
_SCARCE = (("gcc", "6"), ("gcc", "5"))
# For a release that is tested with the other kind: the versions that most releases accept.
_WHEN_UNTESTED = {"gcc": 12, "clang": 16}
_FACTS_READ = ("compilers", "named_compilers", "conda", "is_root", "missing_packages")

NAMES = {"gcc": "GCC", "clang": "Clang"}
_DEBIAN_GCC = "12.2"  # Debian's patches and libraries replace all that the release's own limits are about
_ANOTHER = "Set tf_compiler to another compiler."

# From 7 on, Bazel chooses a toolchain by platform and no longer by --crosstool_top.
_BAZELS = "3.7-6"
# These name tools or libraries of the builder's own architecture, or run what was compiled.
_NATIVE_SETTINGS = ("compiler", "system_libs", "tests", "cuda", "bundle")
_NATIVE_BUILDER_SETTINGS = ("bundle", "remote_executor")


def compiler_for(recipe: Recipe, release: Release, facts: Facts | None) -> CompilerNeed:
    """Return tf_compiler, or else the best one that works. If none does, preflight says what is wrong with it."""
    if facts and is_cross(recipe, facts):
        return cross_compiler(facts)
    request = recipe.settings.compiler
    if request:
        return _requested(request, recipe, release, facts)
    if best := best_compiler(recipe, release, facts):
        return best
    # A commit may be old enough for the builder's own.
    at_hand = _at_hand(facts, tested_compiler(recipe, release)) if facts and release.is_nameless else []
    return at_hand[0][0] if at_hand else _to_provision(recipe, release)


def best_compiler(
    recipe: Recipe, release: Release, facts: Facts | None, kind: str | None = None
) -> CompilerNeed | None:
    """Choose among the compilers that work and that the builder has or can get."""
    if not facts:
        assumed = _assumed(recipe, release, kind)
        return None if compiler_problems(recipe, release, assumed) else assumed
    tested = tested_compiler(recipe, release)

    def working(candidates: Iterable[tuple[CompilerNeed, str | None]]) -> Iterator[CompilerNeed]:
        for need, assembler in candidates:
            if kind in (None, need["kind"]) and not compiler_problems(recipe, release, need, assembler):
                yield need

    own = min(working(_at_hand(facts, tested)), key=lambda need: _rank(recipe, release, need), default=None)
    # System libraries were linked with the host's own tools, and a bundle is for a host that can fetch nothing.
    # Root is not asked for where a compiler at hand will do.
    if own and (recipe.settings.system_libs or recipe.settings.bundle or not (facts["conda"] or facts["is_root"])):
        return own
    obtainable = _obtainable(recipe, release, facts, kind)
    other = next(working((need, None) for need in obtainable), None)
    if not (own and other):
        return own or other
    if _rank(recipe, release, own) <= _rank(recipe, release, other):
        return own
    return {**other, "spare": own["path"]} if own["path"] else other


def spare_of(need: CompilerNeed, facts: Facts | None) -> CompilerNeed | None:
    """Return the builder's own compiler that takes over if the planned one cannot be fetched."""
    found = compiler_at(need.get("spare"), facts) if facts else None
    return _need_of(found, facts) if facts and found else None


def compiler_facts(facts: Facts) -> Facts:
    """Keep only what the choice reads. The distribution offers nothing more once the system packages are installed."""
    read = {name: value for name, value in facts.items() if name in _FACTS_READ}
    return cast(Facts, {**read, "os": {**facts["os"], "family": None}})


def is_known(recipe: Recipe, release: Release, need: CompilerNeed) -> bool:
    """Return whether builds with such a compiler were reported or tried, so that its failures are in the table."""
    if need["kind"] == "clang" and tested_compiler(recipe, release)[0] != "clang":
        return False
    return within(need["version"], table.KNOWN_COMPILERS[need["kind"]])


def compiler_at(path: str | None, facts: Facts) -> Compiler | None:
    return next((compiler for compiler in _compilers_of(facts) if compiler["path"] == path), None)


def _compilers_of(facts: Facts) -> list[Compiler]:
    return [*filter(None, facts["named_compilers"].values()), *facts["compilers"]]


def _requested(request: str, recipe: Recipe, release: Release, facts: Facts | None) -> CompilerNeed:
    name = _COMPILER_NAME.fullmatch(posixpath.basename(request))
    kind, version = ("clang" if name[1].lower() == "clang" else "gcc", name[2]) if name else ("gcc", None)
    # A builder is probed for its own tf_compiler, which need not be the one of the host that it builds for.
    probed = facts is not None and request in facts["named_compilers"]
    found = _found(request, kind if name else None, version, facts) if facts else None
    if facts and found:
        return _need_of(found, facts)
    if facts and not (name and (version or "/" not in request)):
        raise FleetError(
            "missing-tool",
            f"tf_compiler: {'this host has no' if probed else 'the probe of this host found no'} GCC or Clang "
            f"called {request}.",
            "Set tf_compiler to a compiler on the builder, or to a name such as gcc-9, which is provisioned.",
        )
    if facts and not version:
        default = default_to_come(facts) if kind == "gcc" else None
        return default or best_compiler(recipe, release, facts, kind) or _to_provision(recipe, release, kind)
    # Only the probe can tell which compiler a link to ccache stands for.
    path = request if request.startswith("/") and not facts and not _LAUNCHER.search(request) else None
    return {"kind": kind, "version": version or _assumed(recipe, release, kind)["version"], "path": path}


def _found(request: str, kind: str | None, version: str | None, facts: Facts) -> Compiler | None:
    found = facts["named_compilers"].get(request) or compiler_at(request, facts)
    if found or not (version or "/" not in request):
        return found
    alike = (item for item in _compilers_of(facts) if item["kind"] == kind and satisfies(item["version"], version))
    return next(alike, None)


def _need_of(compiler: Compiler, facts: Facts) -> CompilerNeed:
    if _compiles_cxx(compiler, facts):
        return {"kind": compiler["kind"], "version": compiler["version"], "path": compiler["path"]}
    return {"kind": compiler["kind"], "version": str(numbers(compiler["version"])[0]), "path": None}


def _compiles_cxx(compiler: Compiler, facts: Facts) -> bool:
    """Return whether it compiles C++ now, or will once the missing system packages are there."""
    gets_it = "compiler" in facts["missing_packages"] and compiler == facts["named_compilers"].get("gcc")
    return compiler["cxx"] or (gets_it and facts["os"]["family"] is not None)


def _at_hand(facts: Facts, tested: tuple[str, str]) -> list[tuple[CompilerNeed, str | None]]:
    """List the builder's compilers with their assemblers' versions: the default, then those nearest the tested one."""
    default = facts["named_compilers"].get("gcc")
    usable = [compiler for compiler in _compilers_of(facts) if _compiles_cxx(compiler, facts)]
    usable.sort(key=lambda item: (item != default, *_distance(item["kind"], item["version"], tested)))
    coming = None if default else default_to_come(facts)
    found = [(_need_of(compiler, facts), compiler["assembler"]) for compiler in usable]
    return [(coming, None), *found] if coming else found


def default_to_come(facts: Facts) -> CompilerNeed | None:
    """Return the GCC that installing the system packages brings."""
    distribution = distribution_of(facts)
    if not distribution or "compiler" not in facts["missing_packages"]:
        return None
    return {"kind": "gcc", "version": distribution.default_gcc, "path": None}


def _assumed(recipe: Recipe, release: Release, kind: str | None = None) -> CompilerNeed:
    tested_kind, version = tested_compiler(recipe, release)
    tested: CompilerNeed = {"kind": tested_kind, "version": version, "path": None}
    if kind in (None, tested_kind) and not compiler_problems(recipe, release, tested):
        return tested
    return _to_provision(recipe, release, kind)


def _to_provision(recipe: Recipe, release: Release, kind: str | None = None) -> CompilerNeed:
    """Return the best on conda-forge that works, or the best of all if none does."""
    obtainable = _obtainable(recipe, release, None, kind)
    return next((need for need in obtainable if not compiler_problems(recipe, release, need)), obtainable[0])


def _obtainable(recipe: Recipe, release: Release, facts: Facts | None, kind: str | None) -> list[CompilerNeed]:
    """List what conda-forge has, or without a conda client the distribution, the best first."""
    tested = tested_compiler(recipe, release)
    if facts and not facts["conda"]:
        choices = [(name, version) for name in ON_CONDA_FORGE for version in packaged(name, facts) or ()]
    else:
        choices = [*((name, str(major)) for name, majors in ON_CONDA_FORGE.items() for major in majors), *_SCARCE]
    needs: list[CompilerNeed] = [
        {"kind": name, "version": version, "path": None}
        for name, version in choices
        # Clang is a way out only for the releases that are tested with it.
        if (name == kind if kind else name in ("gcc", tested[0]))
    ]

    def order(need: CompilerNeed) -> tuple[object, ...]:
        if (need["kind"], need["version"]) in _SCARCE:
            return (True,)
        return False, _rank(recipe, release, need), _distance(need["kind"], need["version"], tested)

    return sorted(needs, key=order)


def _distance(kind: str, version: str, tested: tuple[str, str]) -> tuple[bool, int]:
    aim = numbers(tested[1])[0] if kind == tested[0] else _WHEN_UNTESTED[kind]
    return kind != tested[0], abs(numbers(version)[0] - aim)


def _rank(recipe: Recipe, release: Release, need: CompilerNeed) -> tuple[bool, bool, int]:
    """Rank a compiler, the best lowest.

    The Clang nearest the release's own wins, and all GCCs of its time are equal.
    """
    kind, version = need["kind"], need["version"]
    other_kind, distance = _distance(kind, version, tested_compiler(recipe, release))
    too_late = broken_limit(release, kind, version, table.ERA_LIMITS) and not recipe.settings.system_libs
    return bool(too_late) or not is_known(recipe, release, need), other_kind, distance if kind == "clang" else 0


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
    problems = [*_against_release(recipe, release, kind, version), *host_compiler_problems(recipe.cuda, kind, version)]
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


def is_cross(recipe: Recipe, builder: Facts | None) -> bool:
    return bool(builder and recipe.cpu and (builder["architecture"], recipe.cpu.architecture) == ("x86_64", "aarch64"))


def cross_obstacle(recipe: Recipe, release: Release, builder: Facts, own: Settings) -> str | None:
    """Say why this x86-64 builder, whose settings are `own`, cannot compile the recipe. None means that it can."""
    settings = recipe.settings
    if settings.package != "tflite_runtime":
        return "cross-compiles only tflite_runtime, as the full wheel's build runs the code that it compiles"
    if release.assumed or not within(settings.bazel_version or release.bazel, _BAZELS):
        return "cross-compiles only known releases, with Bazel 3.7 to 6"
    if builder["os"]["family"] != "debian":
        return "is not Debian or Ubuntu, whose cross compilers come with a glibc"
    asked = [name for name in _NATIVE_SETTINGS if getattr(settings, name)]
    asked += [name for name in _NATIVE_BUILDER_SETTINGS if getattr(own, name)]
    return f"cannot cross-compile with tf_{asked[0]}" if asked else None


def cross_compiler(builder: Facts) -> CompilerNeed:
    """Return the distribution's cross compiler, which has the version of its default GCC."""
    distribution, native = distribution_of(builder), builder["named_compilers"].get("gcc")
    version = distribution.default_gcc if distribution else leading(native["version"], 1) if native else "12"
    return {"kind": "gcc", "version": version, "path": f"{CROSS_PREFIX}gcc", "target": "aarch64"}
