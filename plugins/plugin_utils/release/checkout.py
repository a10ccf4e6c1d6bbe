"""Reads which release a checkout is. Its files overrule the table, so that a fork or next year's release works."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from packaging.version import Version

from ...module_utils.errors import FleetError
from ..cpu.flags import is_native
from ..settings.model import Settings
from ..versions import canonical_ref, number_of, parts_of, within
from . import table
from .known import DEBIAN_BAZEL, Basis, Packaging, Release, known_release, release_for

_LITE_BUILD = "tensorflow/lite/python/interpreter_wrapper/BUILD"
_SYSTEM_LIBS = "third_party/systemlibs/syslibs_configure.bzl"
_LAST_WITH_LEGACY_RC = "0.18"
_CONFIG_LINE = re.compile(r"^[ \t]*(?:build|common|always):([\w.+-]+)[ \t](.*)", re.MULTILINE)
# A name in quotes, unless configure only assigns to it, as it does for features that Windows lacks.
_VARIABLE = re.compile(r"""["']([A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+)["'](?!\]\s*=[^=])""")
_WRITTEN_CONFIGS = (
    re.compile(r"""["']build:([\w.+-]+) """),
    re.compile(r"""\bset_build_var\([^()]*,\s*["']([a-z]\w*)["']\s*\)"""),
)

PIP_PACKAGE = "tensorflow/tools/pip_package/"
_QUOTED = r"""\s*["']([0-9]+\.[0-9][^"']*)["']"""
# In order of authority: the first two name the wheel. The newest setup.py has 0.0.0, which the build replaces.
_VERSIONS = (
    ("tensorflow/tf_version.bzl", rf"^TF_VERSION\s*={_QUOTED}"),
    (PIP_PACKAGE + "setup.py", rf"^_VERSION\s*={_QUOTED}"),
    (PIP_PACKAGE + "setup.py.tpl", rf"^_VERSION\s*={_QUOTED}"),
    ("tensorflow/tensorflow.bzl", rf"^VERSION\s*={_QUOTED}"),
)
_LEAST = rf"\((?:\s*min\w+\s*=)?{_QUOTED}"  # a call's first argument, with its name or without
_MINIMA = (
    ("configure.py", rf"^\s*_TF_MIN_BAZEL_VERSION\s*={_QUOTED}"),
    ("configure.py", rf"^[^#\n]*\bcheck_bazel_version{_LEAST}"),
    ("WORKSPACE", rf"^\s*(?:check_(?:bazel_)?version(?:_at_least)?|versions\.check){_LEAST}"),
    ("tensorflow/workspace.bzl", rf"^\s*check_(?:bazel_)?version(?:_at_least)?{_LEAST}"),
)
_MAXIMA = (
    ("configure.py", rf"^\s*_TF_MAX_BAZEL_VERSION\s*={_QUOTED}"),
    ("configure.py", rf"^[^#\n]*\bcheck_bazel_version\([^,()]+,(?:\s*max\w+\s*=)?{_QUOTED}"),
)

_STATING = {".bazelversion", "tensorflow/core/public/version.h", *(name for name, _ in (*_VERSIONS, *_MINIMA))}


class StatedBazel(NamedTuple):
    exact: str | None
    least: str | None
    most: str | None


def release_of(settings: Settings, files: Mapping[str, str]) -> Release:
    number = stated_version(files)
    known = known_release(str(_with_suffix(number, settings.version))) if number else release_for(settings)
    # With an override, a .bazelversion that names no release is of no concern.
    readable = {name: text for name, text in files.items() if name != ".bazelversion" or _usable(text, settings)}
    release = with_bazel(known, readable)
    configure = files.get("configure.py", "")
    current, legacy = files.get(".bazelrc", ""), files.get("tools/bazel.rc", "")
    written = {name for pattern in _WRITTEN_CONFIGS for name in pattern.findall(configure)} | {"opt"}
    lines = _CONFIG_LINE.findall(f"{current}\n{legacy}")
    # Configs may also come from an rc file that this one imports and that was not read.
    complete = not re.search(r"^\s*import\s+(?!\S*(?:\.tf_configure\.bazelrc|tools/bazel\.rc))", current, re.MULTILINE)
    return replace(
        release,
        basis=Basis.CHECKOUT,
        bazel=DEBIAN_BAZEL if settings.source == "debian" else release.bazel,
        variables=frozenset(_VARIABLE.findall(configure)) or known.variables,
        takes_empty_answers=known.takes_empty_answers and not re.search(r"if not var:\s+var = get_input", configure),
        configs=frozenset({*written, *(name for name, _ in lines), *(() if complete else known.configs)}),
        all_configs_known=complete,
        legacy_configs=frozenset(_names(legacy) - _names(current) - written if _needs_legacy_rc(files) else ()),
        native_configs=_native_configs(lines),
        cuda_means_nvcc=any(name == "cuda" and "using_cuda_nvcc=true" in options for name, options in lines),
        system_libs=_system_libs(files),
        packaging=_packaging(files),
        has_lite="_pywrap_tensorflow_interpreter_wrapper" in files.get(_LITE_BUILD, ""),
    )


def with_bazel(known: Release, files: Mapping[str, str]) -> Release:
    """Return the release, with the Bazel and the bounds that these files state.

    They stand where the files state none.
    """
    stated = stated_bazel(files)
    if stated.exact:
        major = str(parts_of(stated.exact)[0])
        return replace(
            known, bazel=stated.exact, bazel_min=stated.least or stated.exact, bazel_max=stated.most or major
        )
    if stated.least:
        most = stated.most or (_LAST_WITH_LEGACY_RC if _needs_legacy_rc(files) else None)
        return replace(known, bazel=_choice(known, stated), bazel_min=stated.least, bazel_max=most)
    return known


def _with_suffix(number: Version, ref: str | None) -> Version:
    named = number_of(ref or "")
    is_candidate = named and named.base_version == str(number) and within(number, table.VERSION_WITHOUT_SUFFIX)
    return named if named and is_candidate else number


def _choice(known: Release, stated: StatedBazel) -> str:
    least, most = stated.least or "", stated.most or ""
    if known.bazel_min == least and within(known.bazel, f"{least}-{most}"):
        return known.bazel
    tested = [row.bazel for row in table.ROWS if row.bazel_bounds == f"{least}-{most}"]
    if tested:
        return tested[-1]
    # A maximum such as 3.99.0 stands for "any 3", and no such Bazel exists.
    return most if most and 99 not in parts_of(most) else least


def _usable(bazelversion: str, settings: Settings) -> bool:
    return not settings.bazel_version or len(parts_of(bazelversion.strip())) == 3


def _names(rc: str) -> set[str]:
    return {name for name, _ in _CONFIG_LINE.findall(rc)}


def _needs_legacy_rc(files: Mapping[str, str]) -> bool:
    importers = files.get(".bazelrc", "") + files.get("configure.py", "")
    return "tools/bazel.rc" in files and not re.search(r"import\s+%+workspace%+/tools/bazel\.rc", importers)


def _native_configs(lines: list[tuple[str, str]]) -> frozenset[str]:
    native = {name for name, options in lines if is_native(options.partition("#")[0])}
    includes = [(name, set(re.findall(r"--config[= ]([\w.+-]+)", options))) for name, options in lines]
    while more := {name for name, included in includes if included & native} - native:
        native |= more
    return frozenset(native)


def _system_libs(files: Mapping[str, str]) -> frozenset[str] | None:
    listed = re.search(r"^VALID_LIBS = \[([^]]*)\]", files.get(_SYSTEM_LIBS, ""), re.MULTILINE)
    return frozenset(re.findall(r'"(\w+)"', listed[1])) if listed else None


def _packaging(files: Mapping[str, str]) -> Packaging | None:
    targets = re.findall(
        r"""^[^#\n]*\bname\s*=\s*["']([^"']+)["']""", files.get(PIP_PACKAGE + "BUILD", ""), re.MULTILINE
    )
    if "build_pip_package" in targets and PIP_PACKAGE + "build_pip_package.sh" in files:
        return "script"
    if "wheel" in targets:
        return "wheel"
    return "script" if "build_pip_package" in targets else None


def by_checkout_path(files: Mapping[str, str]) -> dict[str, str]:
    """Return the files, with each that states a version also under its path in the checkout.

    People give a longer path, or only the file's name. Of several, the one nearest to the top is meant.
    """
    found = dict(files)
    for name in sorted(files, key=lambda name: name.count("/")):
        for path in _STATING:
            if name.endswith(f"/{path}") or path.endswith(f"/{name}"):
                found.setdefault(path, files[name])
    return found


def stated_version(files: Mapping[str, str]) -> Version | None:
    header = files.get("tensorflow/core/public/version.h", "")
    macros = dict(re.findall(r'^#define TF_(\w+?)_(?:VERSION)?(?:SUFFIX)?[ \t]+"?([^"\s]*)', header, re.MULTILINE))
    in_header = "{}.{}.{}{}".format(*(macros.get(name, "") for name in ("MAJOR", "MINOR", "PATCH", "VERSION")))
    for text in [*_found(files, _VERSIONS), in_header]:
        # A vendor may append its own mark, as in 2.14.0+nv or 1.15.5-rocm.
        number = number_of(text) or number_of(".".join(map(str, parts_of(text)[:3])))
        if number and number.major:
            return Version(canonical_ref(str(number)))
    return None


def stated_bazel(files: Mapping[str, str]) -> StatedBazel:
    return StatedBazel(
        _bazelversion(files.get(".bazelversion", "")),
        max(_found(files, _MINIMA), key=parts_of, default=None),
        min(_found(files, _MAXIMA), key=parts_of, default=None),
    )


def _bazelversion(text: str) -> str | None:
    lines = [line.partition("#")[0].strip() for line in text.lstrip("\ufeff").splitlines()]
    first = next(filter(None, lines), None)
    if first and not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+(rc[0-9]+|-pre\.[0-9.]+)?", first):
        raise FleetError(
            "bazel-version",
            f"The checkout's .bazelversion holds {first[:80]!r}, which is not one version of Bazel.",
            "Set tf_bazel_version.",
        )
    return first


def _found(files: Mapping[str, str], patterns: tuple[tuple[str, str], ...]) -> list[str]:
    return [text for name, pattern in patterns for text in re.findall(pattern, files.get(name, ""), re.MULTILINE)]
