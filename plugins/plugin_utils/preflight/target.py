"""Finds what would stop a recipe on any builder, or its wheel on one host, and the settings that have no effect."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...module_utils.environment.layout import OWN_PREFIX
from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.versions import leading
from ..cpu.catalog import cpu_named
from ..cpu.features import FEATURES, OPTIONAL, Cpu
from ..cpu.target import own_cpu
from ..cuda.checks import cuda_problems
from ..problems import Problem
from ..recipe.distributions import packaged
from ..recipe.failures import FIXES
from ..recipe.model import Recipe
from ..recipe.python import pythons_of
from ..release.known import Release, broken_limit, is_as_released
from ..release.table import UNPATCHED_LIMITS
from ..settings.model import Settings
from ..versions import is_above, within
from ..wording import in_words
from .supply import run_time_problems
from .transport import is_archive

_32_BIT = ("armv6l", "armv7l", "i386", "i586", "i686")
_WITH_CPU_FLAGS = ("x86_64", "aarch64")

_FLAG = re.compile(r"(?:^|(?<=[\s=]))-m(?:(arch|cpu)=)?([\w.-]+)")
# Configs of TensorFlow's .bazelrc that stand for a flag.
_CONFIGS = {"avx_linux": "-mavx", "avx2_linux": "-mavx2", "release_cpu_linux": "-mavx"}
_SYNONYMS = {"sse4": "sse4.2", "abm": "lzcnt"}

_OF_CUDA = ("cudnn", "nccl", "cuda_paths", "cuda_capabilities", "cuda_hermetic", "cuda_files")
_OF_AN_INSTALL = ("install_path", "verify_script", "modulefiles", "jupyter_kernel")


def target_problems(recipe: Recipe, release: Release, facts: Facts | None) -> list[Problem]:
    problems = [*_platform(recipe, facts), *python_problems(recipe, release, facts)]
    if facts and recipe.settings.install != "none":
        problems += run_time_problems(recipe, release, facts)
    if cpu := own_cpu(facts) or recipe.cpu:
        problems += flag_problems(recipe.settings, cpu, "host")
    if recipe.cuda:
        problems += cuda_problems(recipe.cuda, recipe.settings, release, recipe.python["version"], facts)
    return problems


def _platform(recipe: Recipe, facts: Facts | None) -> Iterator[Problem]:
    architecture = recipe.cpu.architecture if recipe.cpu else None
    adopt = "Set tf_wheel to a wheel that was built elsewhere"
    if architecture in _32_BIT:
        message = f"Bazel has no release for 32-bit systems like {architecture}, and tffleet cross-compiles for none."
        yield Problem("error", "wheel-not-supported", message, f"{adopt}, or install a 64-bit system.")
    elif architecture and architecture not in _WITH_CPU_FLAGS:
        message = f"TensorFlow is not tested on {architecture}, and the wheel gets the compiler's default CPU flags."
        yield Problem("warning", "untested-configuration", message, "Give this CPU's flags in tf_copts.")
    if facts and not facts["libc"]:
        message = "This host's C library is not glibc, which TensorFlow and the releases of Bazel need."
        yield Problem("error", "libc-too-old", message, f"{adopt}, or use a system with glibc.")


def python_problems(recipe: Recipe, release: Release, facts: Facts | None) -> Iterator[Problem]:
    path, version = recipe.python["path"], recipe.python["version"]
    if facts and any(python["path"] == path and python["bits"] == 32 for python in pythons_of(facts)):
        yield Problem(
            "error",
            "wheel-not-supported",
            f"{path} is a 32-bit Python, and TensorFlow is built for 64 bits.",
            "Set tf_python to a 64-bit interpreter. A Raspberry Pi needs the 64-bit Raspberry Pi OS.",
        )
    if not version:
        return
    settings, tested = recipe.settings, release.tested(gpu=False).pythons
    limit = broken_limit(release, "python", version)
    if limit and settings.source == "debian" and is_above(version, limit.versions):
        limit = None  # that build uses the host's interpreter, not one that Bazel downloads
    if not limit and is_as_released(settings):
        limit = broken_limit(release, "python", version, UNPATCHED_LIMITS)
    remedy = _python_remedy(tested, facts)
    if limit:
        message = f"TensorFlow {release.label} needs Python {in_words(limit.versions)}, not {version}: {limit.why}."
        yield Problem("error", "python-dependency", message, remedy)
    elif version not in tested and not release.assumed and not _has_a_fix(release, version):
        message = f"TensorFlow {release.label} is tested with Python {', '.join(tested)}, not with {version}."
        yield Problem("warning", "untested-configuration", message, remedy)


def _has_a_fix(release: Release, python: str) -> bool:
    conditions = (fix.when for fix in FIXES)
    return any(when.pythons and release.within(when.releases) and within(python, when.pythons) for when in conditions)


def _python_remedy(tested: tuple[str, ...], facts: Facts | None) -> str:
    """Name the newest of the release's Pythons that the host can get."""
    if not facts or facts["conda"]:
        return f"Set tf_python to '{tested[-1]}', which is provisioned where it is missing, or change tf_version."
    own = [leading(python["version"], 2) for python in pythons_of(facts) if python["bits"] == 64]
    for versions in (own, packaged("python", facts) or []):
        if suitable := [version for version in tested if version in versions]:
            return f"Set tf_python to '{suitable[-1]}', or change tf_version."
    return f"Set tf_python to '{tested[-1]}', and put micromamba, mamba or conda on this host to fetch it with."


def flag_problems(settings: Settings, cpu: Cpu, role: str) -> Iterator[Problem]:
    # --per_file_copt is left alone: it serves code that checks the CPU before it runs.
    options = re.sub(r"--per_file_copt[= ]\S+", "", " ".join(settings.bazel_flags))
    texts = {
        "tf_copts": " ".join(settings.copts),
        "tf_bazel_flags": re.sub(r"--config[= ](\w+)", lambda match: _CONFIGS.get(str(match[1]), ""), options),
        "tf_configure_env": settings.configure_env.get("CC_OPT_FLAGS", ""),
    }
    for name, text in texts.items():
        for flag, lacking in _beyond(text, cpu):
            yield Problem(
                "error",
                "illegal-instruction",
                f"{flag} in {name} needs {', '.join(lacking)}, which the CPU of this {role} lacks.",
                f"Take it out of {name}, and let tf_cpu choose the instruction sets.",
            )


@lru_cache(maxsize=1024)
def _beyond(text: str, cpu: Cpu) -> tuple[tuple[str, list[str]], ...]:
    flags = list(_FLAG.finditer(text))
    turned_off = {flag[2].removeprefix("no-") for flag in flags if flag[2].startswith("no-")}
    wants = ((flag[0], _features_of(flag[1], flag[2], cpu) - turned_off - cpu.features) for flag in flags)
    return tuple((flag, sorted(lacking)) for flag, lacking in wants if lacking)


def _features_of(option: str | None, value: str, cpu: Cpu) -> frozenset[str]:
    if not option:
        return frozenset({_SYNONYMS.get(value, value)} & FEATURES.get(cpu.architecture, {}).keys())
    try:
        return cpu_named(value).features - OPTIONAL
    except FleetError:
        return frozenset()  # native, which becomes the target's own flags, or a name that only the compiler knows


def unused_settings(settings: Settings, facts: Facts | None) -> Iterator[Problem]:
    """Yield the settings without effect. It is an error where the admin would count on a check or a place."""
    if settings.source_sha256 and not (settings.wheel or settings.pin or is_archive(settings.source)):
        message = (
            f"tf_source_sha256 is set, and tf_source is no archive, so nothing would be checked: {settings.source}"
        )
        remedy = "Unset it. A git source is pinned by a whole commit hash in tf_version."
        yield Problem("error", "bad-setting", message, remedy)
    if settings.install == "none":
        yield from _without("tf_install is none", _OF_AN_INSTALL, settings)
    elif settings.install not in OWN_PREFIX and settings.install_path:
        message = f"tf_install is {settings.install}, which installs into tf_python and not into tf_install_path."
        yield Problem("error", "bad-setting", message, "Set tf_install to venv, or tf_install_path to auto.")
    # A whole fleet may share these for the sake of its GPU hosts.
    if not settings.cuda and facts and facts["gpus"]:
        yield from _without("tf_cuda is not set", _OF_CUDA, settings)


def _without(because: str, names: tuple[str, ...], settings: Settings) -> Iterator[Problem]:
    if unused := [f"tf_{name}" for name in names if getattr(settings, name)]:
        message = f"{because}, so nothing comes of {', '.join(unused)}."
        yield Problem("warning", "bad-setting", message, "Change the one, or unset the other for this host.")
