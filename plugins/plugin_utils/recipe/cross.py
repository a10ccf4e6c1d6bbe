"""Which builds an x86-64 builder can compile for an aarch64 host, and with which compiler."""

from ...module_utils.provision.compiler import CROSS_PREFIX
from ...module_utils.records.facts import Facts
from ...module_utils.records.needs import CompilerNeed
from ...module_utils.versions import leading
from ..release.model import Release
from ..settings.model import Settings
from ..versions import within
from .distributions import distribution_of
from .model import Recipe

# From 7 on, Bazel chooses a toolchain by platform and no longer by --crosstool_top.
_BAZELS = "3.7-6"
# These name tools or libraries of the builder's own architecture, or run what was compiled.
_NATIVE_SETTINGS = ("compiler", "system_libs", "tests", "cuda", "bundle")
_NATIVE_BUILDER_SETTINGS = ("bundle", "remote_executor")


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
    """The distribution's, which has the version of its default GCC."""
    distribution, native = distribution_of(builder), builder["named_compilers"].get("gcc")
    version = distribution.default_gcc if distribution else leading(native["version"], 1) if native else "12"
    return {"kind": "gcc", "version": version, "path": f"{CROSS_PREFIX}gcc", "target": "aarch64"}
