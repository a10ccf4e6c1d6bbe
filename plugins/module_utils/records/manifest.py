"""The record that travels with a wheel."""

import os
from typing import Any, Dict, List, Optional

from ..storage import digest_of
from .base import TypedDict
from .source import Origin

MANIFEST_FORMAT = 1
MANIFEST_FILE = "manifest.json"
DEPENDENCIES_FOLDER = "dependencies"
INSTALLERS_FOLDER = "installers"
BYTECODE_FILE = "bytecode.zip"
CUDA_EXTRA = "and-cuda"


class WheelFile(TypedDict):
    name: str
    sha256: str
    size: int


class Library(TypedDict):
    """A C or C++ library that Bazel put into a wheel."""

    name: str  # of its repository
    supplier: str  # download, debian, system, or folder for one of tf_repositories
    package: Optional[str]  # Debian's
    version: Optional[str]  # of that package
    url: Optional[str]  # of the download
    sha256: Optional[str]  # of the same
    patches: List[str]  # the labels of those that TensorFlow applies to it


class Stamp(TypedDict):
    by: str  # user@controller
    at: str  # ISO 8601, UTC


class Adopted(Stamp):
    origin: str  # tf_wheel


class UpdateRecord(Stamp):
    of: str  # ID-CONTENT of the result that the first of its updates started from
    number: int  # of the updates since then
    packages: Dict[str, str]  # the version of each package that one of those named
    avoided: List[str]  # the versions of updates that were rolled back, as in urllib3!=2.5.0
    hosts: Optional[List[str]]  # None if it is for every host that wants that result


class _ProvenanceLater(TypedDict, total=False):
    cores: int  # that the build could use
    total_actions: Optional[int]  # of the whole build, of which `actions` may count only the last try's
    constraints: List[str]  # those of tf_constraints that its dependencies were resolved within
    fixes: List[Dict[str, str]]  # the name and the public source of each known fix
    libraries: Optional[List[Library]]  # None if Bazel could not list them


class Provenance(_ProvenanceLater):
    source: Origin
    tools: Dict[str, str]  # versions of Bazel, the compiler, Python and CUDA's libraries
    requirements: List[str]  # the build environment
    configure_env: Dict[str, str]
    command: List[str]
    builder: str
    finished: str  # ISO 8601, UTC
    duration: float  # seconds
    actions: Dict[str, int]  # Bazel's count of what ran where


class Extras(TypedDict, total=False):
    extra_packages: List[str]  # tf_extra_packages, whose wheels are among the dependencies
    bytecode: WheelFile  # of all its wheels
    adopted: Adopted


class Manifest(Extras):
    format: int
    id: str
    package: str  # the distribution's name, with underscores
    version: str
    recipe: Dict[str, Any]  # the inputs of the id
    wheel: WheelFile
    dependencies: List[WheelFile]
    installers: List[WheelFile]  # pip, and uv or virtualenv where they fit: a host needs no index and no pip of its own
    built: Optional[Provenance]  # None for an adopted wheel


def content_of(manifest: Manifest) -> str:
    """Tells apart two results of one recipe, as tf_refresh makes them."""
    return digest_of(sorted(file["sha256"] for file in [manifest["wheel"], *manifest["dependencies"]]), 8)


def build_of(manifest: Manifest) -> Optional[str]:
    """The id of the build whose wheel this is, if it is that build with extra packages."""
    build_id: Optional[str] = manifest.get("recipe", {}).get("build")
    return build_id


def brings_cuda(manifest: Manifest) -> bool:
    """Whether NVIDIA's libraries are among its dependencies, because the wheel was asked for with them."""
    return any(CUDA_EXTRA in request.get("extras", ()) for request in manifest.get("recipe", {}).get("requests", ()))


def update_of(manifest: Manifest) -> Optional[UpdateRecord]:
    record: Optional[UpdateRecord] = manifest.get("recipe", {}).get("update")
    return record


def is_optional(path: str) -> bool:
    """Of a path in `files_of`. Such a file is no wheel, and a build is whole without it."""
    return path == BYTECODE_FILE


def files_of(manifest: Manifest) -> Dict[str, WheelFile]:
    """Every file of a result, by its path beside the manifest."""
    folders = {
        "": [manifest["wheel"], *([manifest["bytecode"]] if "bytecode" in manifest else [])],
        DEPENDENCIES_FOLDER: manifest["dependencies"],
        INSTALLERS_FOLDER: manifest["installers"],
    }
    return {
        os.path.join(folder, os.path.basename(file["name"])): file
        for folder, files in folders.items()
        for file in files
    }
