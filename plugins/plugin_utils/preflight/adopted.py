"""Reads what tf_wheel names, and checks that it agrees with the other settings and with the host."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from ...module_utils.errors import FleetError
from ...module_utils.records.facts import Facts
from ...module_utils.records.manifest import Manifest, build_of
from ..cpu.features import Cpu
from ..cpu.target import target_cpu
from ..problems import Problem
from ..recipe.target import Target
from ..release.known import Release
from ..settings.model import Settings
from ..versions import number_of, series_of
from . import stock
from .stock import content_settings


@dataclass(frozen=True)
class NamedWheel:
    project: str
    file: str | None  # its name, where tf_wheel is a path or a URL
    version: Version | None  # if it can be only one
    extras: tuple[str, ...] = ()


@lru_cache(maxsize=1024)
def named_wheel(text: str) -> NamedWheel:
    try:
        if re.match(r"[\w+]+://", text) or (text.endswith(".whl") and "://" not in text):
            return _named_file(text, ())
        requirement = Requirement(text)
        extras = tuple(sorted(map(canonicalize_name, requirement.extras)))
        if requirement.url and urlsplit(requirement.url).path.endswith(".whl"):
            return _named_file(requirement.url, extras)
    except (InvalidWheelFilename, InvalidRequirement) as error:
        raise FleetError(
            "wheel-not-supported" if text.endswith(".whl") else "bad-setting",
            f"tf_wheel {text!r} is neither a wheel's file name nor a pip requirement.",
            "Give the wheel the name that it was built with, or write a requirement such as tensorflow-cpu==2.15.1.",
        ) from error
    pins = [item.version for item in requirement.specifier if item.operator == "==" and "*" not in item.version]
    return NamedWheel(canonicalize_name(requirement.name), None, Version(pins[0]) if pins else None, extras)


def _named_file(location: str, extras: tuple[str, ...]) -> NamedWheel:
    name = os.path.basename(unquote(urlsplit(location).path) if "://" in location else location)
    project, version = parse_wheel_filename(name)[:2]
    return NamedWheel(project, name, version, extras)


def wheel_of_version(settings: Settings) -> str:
    """Return tf_wheel, narrowed to tf_version where it is a requirement that leaves the version open."""
    text, wanted = settings.wheel or "", _wanted_versions(settings.version)
    if not wanted or named_wheel(text).version or "://" in text:
        return text
    requirement = Requirement(text)
    exact = number_of(wanted)
    if exact and requirement.specifier.contains(exact, prereleases=True):
        requirement.specifier = SpecifierSet(f"=={exact}")
    elif exact:
        raise _disagreement(settings)
    else:
        requirement.specifier &= f"=={wanted}"
    return str(requirement)


def _wanted_versions(ref: str | None) -> str | None:
    """Write tf_version as pip would: 2.15.1, or 2.15.* for a branch or a series. A commit names no version."""
    number, series = number_of(ref or ""), series_of(ref or "")
    return str(number) if number and len(number.release) > 2 else f"{series}.*" if series else None


def _disagreement(settings: Settings) -> FleetError:
    return FleetError(
        "bad-setting",
        f"tf_version is {settings.version}, and tf_wheel names another release: {settings.wheel}.",
        "Make them agree, or set tf_version to auto for this host. `tf_wheel: stock` follows tf_version by itself.",
    )


def adoption_problems(target: Target, release: Release, facts: Facts | None) -> Iterator[Problem]:
    """Check tf_wheel against the other settings and the host. `install_problems` checks its Python tags."""
    named = named_wheel(target.settings.wheel or "")
    yield from _setting_problems(target.settings, named)
    package, cpu = stock.PROJECTS.get(named.project), _cpu_of(target, facts)
    # A wheel that somebody compiled has no manylinux tag, and says nothing of the CPU that it needs.
    if not (package and cpu) or (named.file and "manylinux" not in named.file):
        return
    if not named.file and named.project != "tensorflow" == package and cpu.architecture != "x86_64":
        message = f"tf_wheel: PyPI has {named.project} only for x86_64, and this host is {cpu.architecture}."
        yield Problem("error", "wheel-not-supported", message, "Set tf_wheel to stock, which knows the right name.")
        return
    if release.assumed and package != "tensorflow":
        return
    error = stock.platform_obstacle(package, release.version, cpu, facts["libc"] if facts else None)
    # A file's tags say which architecture and glibc it is for, and an open requirement leaves pip a choice.
    if error and (error.cause == "illegal-instruction" or (not named.file and not release.assumed)):
        remedy = f"{error.remedy} If this wheel is your own, add {error.cause} to tf_skip_checks."
        yield Problem("error", error.cause, f"tf_wheel is {target.settings.wheel}: {error.message}.", remedy)


def _setting_problems(settings: Settings, named: NamedWheel) -> Iterator[Problem]:
    wanted, package = _wanted_versions(settings.version), stock.PROJECTS.get(named.project)
    if wanted and named.version and not _is_release(named.version, wanted):
        exact = number_of(wanted)
        # PyPI skipped some patch releases, and the nearest of their series is then the best there is.
        skipped = package and exact and not stock.is_published(package, exact)
        nearest = skipped and _is_release(named.version, f"{series_of(wanted)}.*")
        error = _disagreement(settings)
        yield Problem("warning" if nearest else "error", error.cause, error.message, error.remedy)
    if settings.package == "tflite_runtime" and package == "tensorflow":
        message = f"tf_package is tflite_runtime, and tf_wheel names {named.project}."
        yield Problem("error", "bad-setting", message, "Make them agree, or set tf_wheel to stock.")
    if settings.cuda and named.project in ("tensorflow-cpu", "tflite-runtime"):
        message = f"tf_cuda is set, and tf_wheel names {named.project}, which has no CUDA."
        yield Problem("error", "bad-setting", message, "Set tf_cuda to false, or tf_wheel to stock.")
    # Verification checks tf_mkl against the wheel.
    if unused := [name for name in content_settings(settings) if name != "tf_mkl"]:
        message = f"tf_wheel is installed as it is, so nothing comes of {', '.join(unused)}."
        yield Problem("warning", "bad-setting", message, "Unset that here, or set tf_wheel to stock, which builds it.")


def _is_release(version: Version, wanted: str) -> bool:
    plain = version.base_version + "".join(map(str, version.pre or ()))
    return SpecifierSet(f"=={wanted}").contains(plain, prereleases=True)


def built_wheel_problems(
    target: Target, sha256: str | None, facts: Facts | None, manifests: Mapping[str, Manifest]
) -> Iterator[Problem]:
    """Check the host's CPU against the manifest of a wheel that tffleet built and that tf_pin or tf_wheel names."""
    own, cpu = manifests.get(target.id or ""), _cpu_of(target, facts)
    same = [item for item in manifests.values() if item["wheel"]["sha256"] == sha256] if sha256 else []
    for manifest in [manifests.get(build_of(own) or own["id"]), *same] if own else same:
        recipe = manifest["recipe"] if manifest else {}
        lacking = sorted(set(recipe.get("cpu_features") or ()) - cpu.features) if cpu else []
        if lacking and cpu and recipe["architecture"] == cpu.architecture:
            setting = "tf_pin" if target.settings.pin else "tf_wheel"
            message = (
                f"{setting} names a wheel that was built for a CPU with {', '.join(lacking)}, which this one lacks."
            )
            yield Problem("error", "illegal-instruction", message, f"Unset {setting} for this host.")
            return


def _cpu_of(target: Target, facts: Facts | None) -> Cpu | None:
    """Return the host's own CPU, which may have more than tf_cpu declares, or without facts the declared one."""
    try:
        return target_cpu(None, facts) or target_cpu(target.settings.cpu, None)
    except FleetError:
        return None
