"""A manifest travels with a wheel, and names its files, its recipe and how it was built."""

import os
from typing import Any, Dict, List, Mapping, Optional, cast

from ..errors import without_credentials
from ..redaction import public
from ..storage import digest_of, read_replaceable
from .base import TypedDict
from .source import Origin

MANIFEST_FORMAT = 1
MANIFEST_FILE = "manifest.json"
DEPENDENCIES_FOLDER = "dependencies"
INSTALLERS_FOLDER = "installers"
BYTECODE_FILE = "bytecode.zip"
# The paths of the files that a wheel is whole without, by their keys in the manifest.
OPTIONAL_FILES = {"bytecode": BYTECODE_FILE}
CUDA_EXTRA = "and-cuda"


class WheelFile(TypedDict):
    name: str
    sha256: str
    size: int


class Library(TypedDict):
    """Bazel put this C or C++ library into a wheel."""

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


class Provenance(TypedDict):
    source: Origin
    tools: Dict[str, str]  # versions of Bazel, the compiler, Python and CUDA's libraries
    requirements: List[str]  # the build environment
    configure_env: Dict[str, str]
    command: List[str]
    builder: str
    finished: str  # ISO 8601, UTC
    duration: float  # seconds
    actions: Dict[str, int]  # Bazel's count of what ran where
    constraints: List[str]  # those of tf_constraints that its dependencies were resolved within
    # Each of the rest is None where it is not known.
    cores: Optional[int]  # that the build could use
    total_actions: Optional[int]  # of the whole build, of which `actions` may count only the last try's
    fixes: Optional[List[Dict[str, str]]]  # the name and the public source of each known fix
    libraries: Optional[List[Library]]


class _OptionalKeys(TypedDict, total=False):
    extra_packages: List[str]  # tf_extra_packages, whose wheels are among the dependencies
    bytecode: WheelFile  # of all its wheels
    adopted: Adopted


class Manifest(_OptionalKeys):
    format: int
    id: str
    package: str  # the distribution's name, with underscores
    version: str
    recipe: Dict[str, Any]  # the inputs of the id
    wheel: WheelFile
    dependencies: List[WheelFile]
    installers: List[WheelFile]  # pip, and uv or virtualenv where they fit: a host needs no index and no pip of its own
    built: Optional[Provenance]  # None for an adopted wheel


def upgrade_manifest(stored: Any) -> Manifest:
    """Return a stored manifest as this tffleet would have written it.

    An earlier tffleet said less of how a wheel was built. It also stored the tokens in tf_extra_packages, and those in
    a URL's query.
    """
    manifest, recipe = public(stored), stored.get("recipe", {})
    if manifest != stored and "requests" in recipe:
        manifest["recipe"]["requests"] = [public_request(request) for request in recipe["requests"]]
    if manifest.get("built"):
        unknown = dict.fromkeys(("cores", "total_actions", "fixes", "libraries"))
        manifest["built"] = {**unknown, "constraints": public(recipe.get("constraints", [])), **manifest["built"]}
    return cast(Manifest, manifest)


def read_manifest_in(folder: str) -> Optional[Manifest]:
    """Read the manifest of a wheel's folder. Return None if it is missing or damaged."""
    stored = read_replaceable(os.path.join(folder, MANIFEST_FILE), MANIFEST_FORMAT)
    return upgrade_manifest(stored) if stored else None


def public_request(request: Mapping[str, Any]) -> Dict[str, Any]:
    """Mask the secrets in a request. A digest keeps apart the requests whose URLs differ only in what is masked."""
    texts = [request["wheel"], *request["constraints"], *request.get("extra_packages", ())]
    masked = sorted(text for text in map(without_credentials, texts) if public(text) != text)
    return {**public(request), **({"masked": digest_of(masked)} if masked else {})}


def content_of(manifest: Manifest) -> str:
    """Return a digest that tells apart two wheels of one recipe, as tf_refresh makes them."""
    return digest_of(sorted(file["sha256"] for file in [manifest["wheel"], *manifest["dependencies"]]), 8)


def name_for(manifest: Manifest) -> str:
    """Return ID-CONTENT, the name of this wheel's generation on a host."""
    return f"{manifest['id']}-{content_of(manifest)}"


def build_of(manifest: Manifest) -> Optional[str]:
    """Return the id of the wheel that this one was made from by changing its dependencies, if it was."""
    build_id: Optional[str] = manifest.get("recipe", {}).get("build")
    return build_id


def brings_cuda(manifest: Manifest) -> bool:
    """Tell whether NVIDIA's libraries are among the dependencies, because the wheel was asked for with them."""
    return any(CUDA_EXTRA in request.get("extras", ()) for request in manifest.get("recipe", {}).get("requests", ()))


def update_of(manifest: Manifest) -> Optional[UpdateRecord]:
    record: Optional[UpdateRecord] = manifest.get("recipe", {}).get("update")
    return record


def is_optional(path: str) -> bool:
    """Tell whether a path of `files_of` is one that the wheel can do without."""
    return path in OPTIONAL_FILES.values()


def files_of(manifest: Manifest) -> Dict[str, WheelFile]:
    """Return every file that the manifest names, by its path beside the manifest."""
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
