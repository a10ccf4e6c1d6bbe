"""Completes a result, which is a wheel with its dependencies, the tools that install them, and their manifest."""

import email.parser
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ..errors import FleetError
from ..files import matching
from ..logins import for_pip
from ..probe.machine import libc_version
from ..process import attempt, run
from ..records.job import Job, cross_target
from ..records.manifest import (
    DEPENDENCIES_FOLDER,
    INSTALLERS_FOLDER,
    MANIFEST_FILE,
    MANIFEST_FORMAT,
    Manifest,
    Provenance,
    WheelFile,
)
from ..redaction import public
from ..storage import sha256_of, write_json, write_text
from ..versions import numbers
from .bytecode import pack_bytecode

_REMEDY = (
    "Choose a tf_python that these packages support, bound them with tf_constraints, "
    "or give the host a package index in tf_network_env."
)
_PIP_SECONDS = 6 * 3600  # it may have to compile gRPC or h5py, on a small board too
_OPTIONAL_SECONDS = 600
# pip skips a requirement whose marker does not fit. uv and pyzstd only make a rollout faster, so they may be missing.
_INSTALLERS = ("pip", "virtualenv; python_version < '3'")
_OPTIONAL_INSTALLERS = ("uv; python_version >= '3.8'", "pyzstd>=0.15.7; python_version >= '3.6'")

_PLACEHOLDER_MARK = "+tffleet"


class Metadata(NamedTuple):
    package: str
    version: str
    requirements: List[str]


def read_metadata(wheel: str) -> Metadata:
    try:
        with zipfile.ZipFile(wheel) as archive:
            (name,) = [n for n in archive.namelist() if n.endswith(".dist-info/METADATA") and n.count("/") == 1]
            fields = email.parser.Parser().parsestr(archive.read(name).decode("utf-8", "replace"), headersonly=True)
    except (zipfile.BadZipFile, ValueError) as error:
        raise FleetError("wheel-damaged", f"{wheel} is not a whole wheel.", "Get or build the wheel again.") from error
    return Metadata(fields["Name"].lower().replace("-", "_"), fields["Version"], fields.get_all("Requires-Dist", []))


def requirements_beside(requirements: Sequence[str], packages: Sequence[str]) -> List[str]:
    """Return the requirements that name none of `packages`, which are spelled with underscores."""
    names = (re.split(r"[^\w.-]", text.strip())[0] for text in requirements)
    return [text for text, name in zip(requirements, names) if re.sub(r"[-_.]+", "_", name).lower() not in packages]


def describe(path: str) -> WheelFile:
    return {"name": os.path.basename(path), "sha256": sha256_of(path), "size": os.path.getsize(path)}


def download(folder: str, python: str, requirement: str, environment: Optional[Mapping[str, str]]) -> str:
    """Download the one wheel that pip picks for a requirement, and return its path."""
    os.makedirs(folder, exist_ok=True)
    command = [*_pip_wheel(python, folder), "--no-deps", "--only-binary=:all:"]
    remedy = "Set tf_wheel to a version that has a wheel for this Python, or give the host an index in tf_network_env."
    with for_pip(python, [requirement], environment or os.environ) as (named, variables):
        run([*command, *named], "wheel-not-supported", remedy, cwd=folder, env=variables, timeout=_PIP_SECONDS)
    wheels = _wheels_in(folder)
    if not wheels:
        raise FleetError("wheel-not-supported", "The marker in tf_wheel rules out this Python.", remedy)
    return os.path.join(folder, wheels[0]["name"])


def resolve(
    destination: str,
    python: str,
    requirements: Sequence[str],
    constraints: Sequence[str],
    environment: Optional[Mapping[str, str]],
    platforms: Sequence[str] = (),
) -> List[WheelFile]:
    """Gather wheels for `requirements` and all that they need, building those that are published only as source.

    With `platforms`, which are the tags of another machine, only published wheels will do.
    """
    os.makedirs(destination, exist_ok=True)
    if requirements:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(destination)) as scratch:
            bounds = os.path.join(scratch, "constraints.txt")
            write_text(bounds, "".join(f"{line}\n" for line in constraints))
            command = [*_pip_wheel(python, destination, platforms), "--prefer-binary", "--constraint", bounds]
            with for_pip(python, requirements, environment or os.environ) as (named, variables):
                run([*command, *named], "python-dependency", _REMEDY, cwd=scratch, env=variables, timeout=_PIP_SECONDS)
    return _wheels_in(destination)


def gather(
    folder: str,
    python: str,
    requirements: Sequence[str],
    constraints: Sequence[str],
    environment: Optional[Mapping[str, str]],
    platforms: Sequence[str] = (),
) -> Tuple[List[WheelFile], List[WheelFile]]:
    """Fill a result's folders of dependencies and installers, and return the files of each."""
    dependencies, installers = os.path.join(folder, DEPENDENCIES_FOLDER), os.path.join(folder, INSTALLERS_FOLDER)
    for stale in (dependencies, installers):
        shutil.rmtree(stale, ignore_errors=True)
    resolved = resolve(dependencies, python, requirements, constraints, environment, platforms)
    resolve(installers, python, _INSTALLERS, (), environment, platforms)
    for requirement in _OPTIONAL_INSTALLERS:
        optional = [*_pip_wheel(python, installers, platforms), "--only-binary=:all:", requirement]
        attempt(optional, folder, environment, _OPTIONAL_SECONDS)
    return resolved, _wheels_in(installers)


def write_result(
    folder: str,
    python: str,
    wheel_path: str,
    build_id: str,
    recipe_inputs: Dict[str, Any],
    constraints: Sequence[str],
    built: Optional[Provenance],
    environment: Optional[Mapping[str, str]],
    companions: Sequence[str] = (),
    platforms: Sequence[str] = (),
) -> Manifest:
    """Complete a result in `folder`. The wheel moves there last, so a failure leaves it where it was.

    `companions` are the paths of wheels that were built with it. No index is asked for those, or for the wheel itself.
    """
    metadata = read_metadata(wheel_path)
    os.makedirs(folder, exist_ok=True)
    own = [metadata, *map(read_metadata, companions)]
    required = [text for item in own for text in item.requirements]
    requirements = requirements_beside(required, [item.package for item in own])
    dependencies, installers = gather(folder, python, requirements, constraints, environment, platforms)
    dependencies += [describe(shutil.copy(path, os.path.join(folder, DEPENDENCIES_FOLDER))) for path in companions]
    manifest = manifest_of(build_id, metadata, describe(wheel_path), recipe_inputs, dependencies, installers, built)
    bytecode = pack_bytecode(folder, python, [wheel_path])
    if bytecode:
        manifest["bytecode"] = describe(bytecode)
    shutil.move(wheel_path, os.path.join(folder, manifest["wheel"]["name"]))
    write_json(os.path.join(folder, MANIFEST_FILE), manifest)
    return manifest


def manifest_of(
    build_id: str,
    metadata: Metadata,
    wheel: WheelFile,
    recipe_inputs: Dict[str, Any],
    dependencies: List[WheelFile],
    installers: List[WheelFile],
    built: Optional[Provenance],
) -> Manifest:
    return {
        "format": MANIFEST_FORMAT,
        "id": build_id,
        "package": metadata.package,
        "version": metadata.version,
        "recipe": public(recipe_inputs),
        "wheel": wheel,
        "dependencies": dependencies,
        "installers": installers,
        "built": public(built),
    }


def foreign_platforms(job: Job) -> List[str]:
    """Return the platform tags that a cross-compiled wheel's hosts accept, the best first, or else none."""
    target = cross_target(job)
    if not target:
        return []
    # pip does not infer the older glibcs from a tag. The first with wheels for aarch64 is 2.17.
    glibcs = range(numbers(job["recipe"]["libc"] or libc_version() or "2.17")[1], 16, -1)
    return [f"{kind}_{target}" for kind in (*(f"manylinux_2_{minor}" for minor in glibcs), "manylinux2014", "linux")]


def _pip_wheel(python: str, destination: str, platforms: Sequence[str] = ()) -> List[str]:
    """Return pip's command. It has no --quiet, with which pip would not say which requirements conflict."""
    if platforms:
        options = ["--only-binary=:all:", *(f"--platform={tag}" for tag in platforms)]
        return [python, "-m", "pip", "download", "--disable-pip-version-check", *options, "--dest", destination]
    return [python, "-m", "pip", "wheel", "--disable-pip-version-check", "--wheel-dir", destination]


def _wheels_in(folder: str) -> List[WheelFile]:
    return [describe(path) for path in matching(folder, "*.whl")]


def write_placeholders(folder: str, wheels: Sequence[Metadata]) -> List[str]:
    """Let pip resolve around wheels that no index has, and return the constraints that make it do so.

    A placeholder is a wheel's name, version and requirements in an empty wheel, so the real one need not be sent to the
    host. A local version keeps pip from preferring the index's wheel of the same name.
    """
    os.makedirs(folder, exist_ok=True)
    return [_write_placeholder(folder, wheel) for wheel in wheels]


def is_placeholder(name: str) -> bool:
    return f"{_PLACEHOLDER_MARK}-" in name


def extras_of(wheel: Metadata) -> List[str]:
    return sorted(set(re.findall(r"""extra\s*==\s*["']([^"']+)""", " ".join(wheel.requirements))))


def _write_placeholder(folder: str, wheel: Metadata) -> str:
    version = wheel.version.partition("+")[0] + _PLACEHOLDER_MARK
    fields = [
        f"Metadata-Version: 2.1\nName: {wheel.package}\nVersion: {version}",
        *(f"Provides-Extra: {extra}" for extra in extras_of(wheel)),
        *(f"Requires-Dist: {text}" for text in wheel.requirements),
    ]
    stem = f"{wheel.package}-{version}"
    with zipfile.ZipFile(os.path.join(folder, f"{stem}-py2.py3-none-any.whl"), "w") as archive:
        archive.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields) + "\n")
        archive.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{stem}.dist-info/RECORD", "")
    return f"{wheel.package}=={version}"


def is_whole_wheel(path: str) -> bool:
    """Check a wheel by the zip archive's own checksums, where no other is known."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (FileNotFoundError, zipfile.BadZipFile, zlib.error, EOFError):
        return False
