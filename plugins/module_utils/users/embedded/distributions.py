"""Reads which packages a site-packages folder holds, without importing any."""

# ruff: noqa: ANN001, ANN201, ANN202
import io
import os
import re

MYPY = False
if MYPY:
    from typing import Dict, Iterable, List, Optional  # noqa: F401

    from ...records.users import Package  # noqa: F401

# The distributions that are imported by one name, so that only one of them can be installed.
FAMILIES = {
    "tensorflow": (
        "tensorflow tensorflow-cpu tensorflow-gpu tensorflow-cpu-aws tensorflow-aarch64 tensorflow-rocm tensorflow-tpu"
        " intel-tensorflow tf-nightly tf-nightly-cpu tf-nightly-gpu"
    ),
    "tflite-runtime": "tflite-runtime tflite-runtime-nightly",
}
# Pure Python or not, TensorFlow works only with the versions of these that it was built or verified with.
_EXACT = re.compile(r"numpy$|protobuf$|(tf-)?keras|tensorflow|tensorboard|nvidia-")


def canonical(name):
    # type: (str) -> str
    return re.sub(r"[-_.]+", "-", name).lower()


def name_in(requirement):
    # type: (str) -> str
    return canonical(re.split(r"[^\w.-]", requirement.strip())[0])


def relies_on(package, supplied):
    # type: (Package, Iterable[str]) -> bool
    """Tell whether a package requires TensorFlow, or another of the packages that a generation supplies."""
    return any(family_of(name) or name in supplied for name in map(name_in, package["requires"]))


def family_of(name):
    # type: (str) -> List[str]
    """Return the distributions that are imported by the same name as this one, the usual one first."""
    return next((names.split() for names in FAMILIES.values() if name in names.split()), [])


def metadata_in(site):
    # type: (str) -> Dict[str, str]
    """Return the path of each package's metadata, by its canonical name."""
    entries = sorted(os.listdir(site)) if os.path.isdir(site) else []
    found = (re.match(r"(\w[^-]*)-.+\.(dist|egg)-info$", entry) for entry in entries)
    return {canonical(match.group(1)): os.path.join(site, match.group()) for match in found if match}


def versions_in(site):
    # type: (str) -> Dict[str, str]
    return {name: os.path.basename(path).rpartition(".")[0].split("-")[1] for name, path in metadata_in(site).items()}


def packages_in(site):
    # type: (str) -> List[Package]
    paths, versions = metadata_in(site), versions_in(site)
    return [
        {"name": name, "version": versions[name], "requires": _requirements(paths[name])}
        for name in sorted(set(paths) & set(versions))
    ]


def needs_of(site):
    # type: (str) -> Dict[str, Optional[List[str]]]
    """Return the packages of a generation that TensorFlow itself needs, each with the requirements that bound it.

    None means that only the generation's own copy will do, as with all compiled code. Stated bounds are often too wide
    for that.
    """
    paths = metadata_in(site)
    bounds = {}  # type: Dict[str, List[str]]
    needed = [name for name in paths if family_of(name) or name.startswith("nvidia-")]
    for name in needed:  # which grows meanwhile
        for requirement in _requirements(paths[name]):
            other = name_in(requirement)
            bounds.setdefault(other, []).append(re.sub(r"\[.*?\]", "", requirement, count=1))
            if other in paths and other not in needed:
                needed.append(other)
    return {name: None if is_always_exact(name) or not _is_pure(paths[name]) else bounds[name] for name in needed}


def is_always_exact(name):
    # type: (str) -> bool
    return bool(family_of(name) or _EXACT.match(name))


def _is_pure(metadata):
    # type: (str) -> bool
    return any(re.match(r"Tag: .*-none-any", line) for line in lines_of(os.path.join(metadata, "WHEEL")))


def lines_of(path):
    # type: (str) -> List[str]
    try:
        with io.open(path, encoding="utf-8", errors="replace") as file:
            return file.read().split("\n")
    except EnvironmentError:
        return []


def _requirements(metadata):
    # type: (str) -> List[str]
    """Return a package's requirements without those of extras, since nothing records which extras a user asked for."""
    egg = metadata.endswith(".egg-info")
    lines = lines_of(os.path.join(metadata, "requires.txt" if egg else "METADATA")) + [""]  # noqa: RUF005
    lines = lines[: lines.index("")]
    if not egg:
        lines = [line.partition(":")[2] for line in lines if line.startswith("Requires-Dist:")]
    return [line.strip() for line in lines if not re.search(r"\bextra\s*==", line)]
