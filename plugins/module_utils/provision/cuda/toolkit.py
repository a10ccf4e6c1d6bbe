"""Uses the CUDA that a host has, and adds what is missing under tf_home. The driver is never touched."""

import contextlib
import functools
import os
import re
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

from ...errors import FleetError
from ...fetch.conda import NotOffered
from ...files import distinct, is_program, matching, names_in, text_of
from ...probe.cuda import HEADER_FOLDERS, LIBRARY_FOLDERS, has_header
from ...probe.tools import conda_client
from ...records.needs import CudaNeed, Needs, Providers
from ...records.tools import Compiler, CudaLibrary
from ...storage import digest_of
from ...versions import leading, numbers
from ..tool_cache import ToolCache, WouldMake
from .fetch import add_short_names, fetch_packages, place_of, provide_files
from .shortfall import Shortfall, shortfall_here
from .sources import PROVIDERS, TOOLKIT, Source, sources_of, specs_for

# Whether a release needs one of the other parts is for its configure, or the check after an install, to say.
_INDISPENSABLE = ("cuda", "cudnn", "nccl")

_FOLDERS = ("bin", "include", "lib", "nvml", "nvvm")
_SHARED_ROOTS = ("/usr", "/usr/local")
# In a root that holds everything else too, NVIDIA's files are known by their names.
_NVIDIAS = re.compile(
    r"(lib)?(cu(da|b|dnn|fft|file|inj|libos|obj|pti|rand|solver|sparse|Complex)|nv(?!me)|Nv|nccl|metis_static)"
    r"|(crt|cccl|thrust|ptxas|fatbinary|bin2c|cooperative_groups|generated_|sm_\d|mma\.h|channel_descriptor)"
    r"|(builtin|common|device|driver|host|library|math|surface|texture|vector)_\w+\.h"
)
# Where Debian keeps what has no place in /usr.
_BESIDE_USR = "/usr/lib/cuda"


def provide_toolkit(cache: ToolCache, needs: Needs, providers: Providers) -> List[CudaLibrary]:
    """Return all of CUDA that a build compiles against, laid out as its release expects."""
    libraries = provide_cuda(cache, needs["cuda"], providers) if needs["cuda"] else []
    if libraries and needs.get("cuda_extras"):
        libraries += provide_extras(cache, libraries, needs["cuda_extras"], providers["cuda_provider"])
    return merged(cache, libraries) if libraries and needs.get("cuda_merged") else libraries


def provide_cuda(cache: ToolCache, need: CudaNeed, providers: Providers) -> List[CudaLibrary]:
    """Return the libraries to build against. Their roots together are TF_CUDA_PATHS."""
    return [] if need["hermetic"] else provide_libraries(cache, need, providers, to_build=True)


def check_host_compiler(libraries: Sequence[CudaLibrary], compiler: Compiler) -> None:
    """Refuse a GCC that the toolkit's headers reject. The plan chose by a table, and may not have got its choice."""
    toolkit = next((library for library in libraries if library["name"] == "cuda"), None)
    if not toolkit or compiler["kind"] != "gcc":
        return
    for header in matching(toolkit["root"], "include/crt/host_config.h", "include/host_config.h"):
        limit = re.search(r"#if __GNUC__ > (\d+)", text_of(header))
        if limit and numbers(compiler["version"])[0] > int(limit.group(1)):
            raise FleetError(
                "compiler-too-new-for-cuda",
                f"CUDA {toolkit['version']} accepts GCC up to {limit.group(1)} ({header}), "
                f"and {compiler['path']} is {compiler['version']}.",
                f"Install GCC {limit.group(1)} or older, and name it in tf_compiler.",
            )


def provide_libraries(cache: ToolCache, need: CudaNeed, providers: Providers, to_build: bool) -> List[CudaLibrary]:
    """Return the host's own libraries, after adding what it lacks from tf_cuda_files and then from the providers."""
    look = functools.partial(shortfall_here, cache.home, need, to_build, providers["cuda_provider"])
    shortfall = look()
    failures: List[FleetError] = []
    if shortfall.missing and providers["cuda_files"]:
        provide_files(cache, providers["cuda_files"])
        shortfall = look()
    if shortfall.missing and shortfall.version:
        failures = _fetch_missing(cache, shortfall)
        if cache.check_mode and any(name.startswith("cuda/") for name in cache.made):
            raise WouldMake
        shortfall = look()
    if any(part in _INDISPENSABLE for part in shortfall.missing):
        raise _not_found(shortfall, failures)
    if shortfall.missing:
        cache.notes.append(f"CUDA {shortfall.version} on this host lacks {', '.join(shortfall.missing)}.")
    return shortfall.found


def _fetch_missing(cache: ToolCache, shortfall: Shortfall) -> List[FleetError]:
    """Ask each source in turn for the parts that are still missing. Return the failures, unless all were made good."""
    left = {part: shortfall.sources(part) for part in shortfall.missing}
    failures = []
    for source in (Source(provider, exact) for exact in (True, False) for provider in PROVIDERS):
        if any(part in _INDISPENSABLE and not sources for part, sources in left.items()):
            break  # Gigabytes of the other parts would be of no use.
        parts = [part for part in left if source in left[part]]
        groups = [parts] if parts else []
        for group in groups:
            specs = specs_for(source, group, shortfall.version, shortfall.need, shortfall.to_build)
            try:
                with contextlib.suppress(WouldMake):
                    fetch_packages(cache, "cuda", shortfall.version, source.provider, specs)
            except FleetError as error:
                if error.cause == "disk-full":
                    raise
                failures.append(error)
                if group is parts and (isinstance(error, NotOffered) or source.provider == "pypi"):
                    groups += _apart(parts)  # one part that it lacks must not cost the others
            else:
                left = {part: sources for part, sources in left.items() if part not in group}
        left = {part: [other for other in sources if other != source] for part, sources in left.items()}
    return failures if left else []


def _apart(parts: Sequence[str]) -> List[List[str]]:
    groups = [[part for part in parts if part in TOOLKIT], *([part] for part in parts if part not in TOOLKIT)]
    return [group for group in groups if 0 < len(group) < len(parts)]


def _not_found(shortfall: Shortfall, failures: Sequence[FleetError]) -> FleetError:
    parts = (part for part in shortfall.missing if part in _INDISPENSABLE)
    lacking = ", ".join(f"{part} {shortfall.version_of(part)}".strip() for part in parts)
    places = ", ".join([*map(os.path.normpath, shortfall.need["paths"]), "the usual places"])
    message = (
        f"This host lacks {lacking}{' (with headers and nvcc)' if shortfall.to_build else ''} in {places}, "
        f"and tf_cuda_provider `{shortfall.asked}` cannot supply that."
    )
    message = "\n".join([message, *(failure.message for failure in failures)])
    remedy = shortfall.remedy(shortfall.missing)
    if any(failure.cause == "download-failed" for failure in failures):
        return FleetError("download-failed", message, f"Give the host a proxy in tf_network_env. Otherwise: {remedy}")
    return FleetError(shortfall.cause, message, remedy)


class Extra(NamedTuple):
    evidence: str  # a header, or a program in bin
    conda: str
    pypi: Optional[str]  # an extra of NVIDIA's cuda-toolkit
    since: str = "0"  # the first CUDA that has it


EXTRAS: Dict[str, Extra] = {
    "nvml": Extra("nvml.h", "cuda-nvml-dev", "nvml"),
    "nvtx": Extra("nvtx3/nvToolsExt.h", "cuda-nvtx-dev", "nvtx"),
    "nvjitlink": Extra("nvJitLink.h", "libnvjitlink-dev", "nvjitlink", "12"),
    "nvrtc": Extra("nvrtc.h", "cuda-nvrtc-dev", "nvrtc"),
    "profiler": Extra("cuda_profiler_api.h", "cuda-profiler-api", "profiler"),
    "nvdisasm": Extra("nvdisasm", "cuda-nvdisasm", None),
    "nvprune": Extra("nvprune", "cuda-nvprune", None),
}


def provide_extras(
    cache: ToolCache, libraries: Sequence[CudaLibrary], names: Sequence[str], asked: str
) -> List[CudaLibrary]:
    """Provide the parts that only later releases build with, and return those outside the roots of `libraries`."""
    unknown = sorted(set(names) - set(EXTRAS))
    if unknown:
        message = f"needs.cuda_extras names {', '.join(unknown)}, which tffleet does not know."
        raise FleetError("bad-setting", message, f"Choose among {', '.join(EXTRAS)}.")
    version = leading(next(library["version"] for library in libraries if library["name"] == "cuda"), 2)
    roots = {library["root"] for library in libraries}
    existing = (name for name in names if numbers(version) >= numbers(EXTRAS[name].since))
    missing = [name for name in existing if not any(_has(root, name) for root in roots)]
    try:
        root = _fetch_extras(cache, version, missing, asked) if missing else None
    except FleetError as error:
        root = None
        cache.notes.append(error.message)
    found = [name for name in missing if root and _has(root, name)]
    if found != missing:
        # Whether the release can do without is for its configure and Bazel to say.
        cache.notes.append(f"CUDA {version} on this host lacks {', '.join(sorted(set(missing) - set(found)))}.")
    return [{"name": name, "version": version, "root": root, "headers": True} for name in found if root]


def _has(root: str, name: str) -> bool:
    evidence = EXTRAS[name].evidence
    return has_header(root, evidence) or is_program(os.path.join(root, "bin", evidence))


def _fetch_extras(cache: ToolCache, version: str, names: Sequence[str], asked: str) -> Optional[str]:
    on_pypi = ",".join(filter(None, (EXTRAS[name].pypi for name in names)))
    specs = {
        "conda": [f"cuda-version={version}", *(EXTRAS[name].conda for name in names)],
        "pypi": [f"cuda-toolkit[{on_pypi}]=={version}.*"] if on_pypi else [],
    }
    failures = []
    # They come from where nvcc would.
    for provider, _ in sources_of("cuda", version, True, asked, bool(conda_client(cache.home.root))):
        try:
            if specs[provider]:
                return fetch_packages(cache, "cuda-extras", version, provider, specs[provider])
        except FleetError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return None


def merged(cache: ToolCache, libraries: Sequence[CudaLibrary]) -> List[CudaLibrary]:
    """Link all of CUDA into one folder, and return the libraries with that as their root.

    From 2.18 the build reads a single folder with bin, include, lib, nvml and nvvm. NVIDIA's installer keeps CUPTI
    apart, and a distribution spreads the files over /usr. Of two files of one name, the earlier library's counts.
    """
    roots = list(dict.fromkeys(library["root"] for library in libraries))
    apart = {library["name"]: library["root"] for library in libraries if library["name"] in ("cudnn", "nccl")}
    links: Dict[str, str] = {}
    for root in (*roots, *([_BESIDE_USR] if "/usr" in roots else [])):
        for place, path in _entries(root):
            name = os.path.basename(place)
            # A toolkit's folder may hold another version of these.
            is_stray = any(name.startswith((part, f"lib{part}")) and own != root for part, own in apart.items())
            if not is_stray and (root not in _SHARED_ROOTS or _NVIDIAS.match(name)):
                links.setdefault(place, path)

    def make(folder: str) -> None:
        for name in _FOLDERS:
            os.makedirs(os.path.join(folder, name))
        for place, path in links.items():
            os.makedirs(os.path.dirname(os.path.join(folder, place)), exist_ok=True)
            os.symlink(path, os.path.join(folder, place))
        add_short_names(os.path.join(folder, "lib"))
        os.symlink("lib", os.path.join(folder, "lib64"))  # nvcc's own name for it

    root = cache.provide("cuda-merged", f"{libraries[0]['version']}-{digest_of(links, 8)}", make)
    return [{"name": item["name"], "version": item["version"], "root": root, "headers": True} for item in libraries]


def _entries(root: str) -> Iterator[Tuple[str, str]]:
    """Yield the place in the merged folder and the path of each file or folder under a root."""
    for name in ("bin", "nvvm"):
        yield from ((f"{name}/{os.path.basename(path)}", path) for path in matching(root, f"{name}/*"))
    for folder in distinct(matching(root, *HEADER_FOLDERS)):
        # The root itself counts where someone has named the folder of the headers. `include/cuda` is libcu++'s.
        is_root, is_libcudacxx = os.path.samefile(folder, root), os.path.isdir(os.path.join(folder, "std"))
        names = [name for name in names_in(folder) if name.endswith(".h") or not (is_root or is_libcudacxx)]
        yield from ((place_of(f"include/{name}") or "", os.path.join(folder, name)) for name in names)
    for folder in distinct(matching(root, *LIBRARY_FOLDERS)):
        for path in matching(folder, "lib*", "stubs/lib*"):
            place = place_of(os.path.relpath(path, folder))
            if place:
                yield place.replace("lib64/", "lib/", 1), path
