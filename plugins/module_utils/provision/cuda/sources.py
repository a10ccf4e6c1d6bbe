"""Tells the plan and provisioning which parts of CUDA conda-forge and PyPI have, and what to ask them for."""

from typing import Dict, List, NamedTuple, Optional, Sequence, Tuple

from ...fetch.conda import platform
from ...records.needs import CudaNeed
from ...versions import leading, numbers

# This cuDNN and later ones have no code for GPUs below this capability: Maxwell, Pascal and Volta.
CUDNN_DROPPED = ("9.11", "7.5")

Version = Tuple[int, ...]

PROVIDERS = ("conda", "pypi")
# The first CUDA for which a provider has: nvcc, the toolkit's headers, the libraries alone.
_TOOLKIT_SINCE = {"conda": ((12, 0), (12, 0), (9, 2)), "pypi": ((13, 0), (11, 8), (11, 8))}
# The libraries of PyPI's first toolkit have the sonames of these. Those of 11.0 differ in cuSOLVER.
_SERVED_BY_FIRST_ON_PYPI = ("11.1", "11.7")
_OPEN = (9999,)


class ToolkitPart(NamedTuple):
    header: str
    conda_to_build: str
    conda_to_run: str
    pypi_to_build: str  # extras of NVIDIA's cuda-toolkit
    pypi_to_run: str


# cuDNN and NCCL have versions of their own, and are not in this table.
TOOLKIT: Dict[str, ToolkitPart] = {
    "cuda": ToolkitPart(
        "cuda.h",
        "cuda-nvcc-tools cuda-nvcc-dev_{platform} cuda-cudart-dev cuda-cudart-static cuda-cccl cuda-driver-dev",
        "cuda-cudart",
        "cudart nvcc nvvm crt cccl",
        "cudart nvrtc",  # cuDNN compiles some kernels with it
    ),
    "cupti": ToolkitPart("cupti.h", "cuda-cupti-dev", "cuda-cupti", "cupti", "cupti"),
    "cublas": ToolkitPart("cublas_api.h", "libcublas-dev", "libcublas", "cublas", "cublas"),
    "cufft": ToolkitPart("cufft.h", "libcufft-dev", "libcufft", "cufft", "cufft"),
    "curand": ToolkitPart("curand.h", "libcurand-dev", "libcurand", "curand", "curand"),
    "cusolver": ToolkitPart("cusolver_common.h", "libcusolver-dev", "libcusolver", "cusolver", "cusolver"),
    "cusparse": ToolkitPart("cusparse.h", "libcusparse-dev", "libcusparse", "cusparse", "cusparse"),
}


def cudnn_ceiling(need: CudaNeed) -> Optional[Tuple[int, ...]]:
    """Return the first cuDNN that would load in place of the one that is needed, and fail on the GPUs."""
    cudnn, capability = map(numbers, CUDNN_DROPPED)
    has_older = any(numbers(dotted(item)) < capability for item in need["capabilities"])
    return cudnn if has_older and numbers(need["cudnn"] or "") < cudnn else None


def dotted(capability: str) -> str:
    """Write a compute capability such as sm_61 or 6.1 as 6.1."""
    return f"{capability[3:-1]}.{capability[-1]}" if capability.startswith("sm_") else capability


class Source(NamedTuple):
    provider: str
    exact: bool  # otherwise a later version, which runs the same wheels and cannot build them


class Published(NamedTuple):
    provider: str
    part: str
    cuda: Tuple[str, str]  # the first and the last. An empty one is open
    versions: Tuple[str, str]


_LIBRARIES = (
    Published("conda", "cudnn", ("9.2", "10.2"), ("7.6", "7.6")),
    Published("conda", "cudnn", ("10.1", "11.0"), ("8.0", "8.0")),
    Published("conda", "cudnn", ("10.2", "11"), ("8.1", "8.4")),
    Published("conda", "cudnn", ("11", "12"), ("8.8", "9.3")),
    Published("conda", "cudnn", ("11", "11"), ("9.7", "9.10")),
    Published("conda", "cudnn", ("12", "12"), ("9.7", "")),
    Published("conda", "cudnn", ("13", ""), ("9.12", "")),
    Published("pypi", "cudnn", ("11", "11"), ("8.5", "9.10")),
    Published("pypi", "cudnn", ("12", "12"), ("8.8", "")),
    Published("pypi", "cudnn", ("13", ""), ("9.12", "")),
    Published("conda", "nccl", ("9.2", ""), ("2.4", "")),
    Published("pypi", "nccl", ("11", "11"), ("2.13", "2.16")),
    Published("pypi", "nccl", ("11", "11"), ("2.18", "2.21")),
    Published("pypi", "nccl", ("12", ""), ("2.16", "")),
)


def providers_allowed(asked: str, has_conda: bool) -> List[str]:
    return [name for name in PROVIDERS if asked in ("auto", name) and (has_conda or name != "conda")]


def sources_of(
    part: str, cuda: str, to_build: bool, asked: str, has_conda: bool, need: Optional[CudaNeed] = None
) -> List[Source]:
    """List where a part can be fetched, the best first. Without any, only system packages or files can give it."""
    sources = (
        Source(provider, exact)
        for exact in ((True,) if to_build else (True, False))
        for provider in providers_allowed(asked, has_conda)
    )
    if part in TOOLKIT:
        return [source for source in sources if _has_toolkit(source, part, cuda, to_build)]
    return [source for source in sources if _published(source.provider, part, cuda, _window(part, need, source.exact))]


def later_version(part: str, cuda: str, asked: str, has_conda: bool, need: CudaNeed) -> Optional[str]:
    """Return the first later version of cuDNN or NCCL that could be fetched in place of the one that is needed."""
    low, high = _window(part, need, exact=False)
    offers = (row for name in providers_allowed(asked, has_conda) for row in _published(name, part, cuda, (low, high)))
    return min((row.versions[0] for row in offers if numbers(row.versions[0]) > low), key=numbers, default=None)


def specs_for(source: Source, parts: Sequence[str], cuda: str, need: CudaNeed, to_build: bool) -> List[str]:
    rows = [TOOLKIT[part] for part in parts if part in TOOLKIT]
    libraries = [part for part in parts if part not in TOOLKIT]
    if source.provider == "pypi":
        extras = " ".join(row.pypi_to_build if to_build else row.pypi_to_run for row in rows).split()
        toolkit = cuda if source.exact else _text_of(_TOOLKIT_SINCE["pypi"][2])
        specs = [f"cuda-toolkit[{','.join(extras)}]=={toolkit}.*"] if extras else []
        return specs + [f"nvidia-{part}-cu{leading(cuda, 1)}{_bounds(part, need, source)}" for part in libraries]
    if numbers(cuda) < (12,):  # one package, with the libraries only
        specs = [f"cudatoolkit={cuda}"]
    else:
        names = " ".join(row.conda_to_build if to_build else row.conda_to_run for row in rows)
        specs = [f"cuda-version={cuda}", *names.format(platform=platform()).split()]
    return specs + [part + _bounds(part, need, source) for part in libraries]


def _has_toolkit(source: Source, part: str, cuda: str, to_build: bool) -> bool:
    if not source.exact:
        return source.provider == "pypi" and _within(cuda, _SERVED_BY_FIRST_ON_PYPI)
    column = 2 if not to_build else 0 if part == "cuda" else 1
    return numbers(f"{cuda}.99") >= _TOOLKIT_SINCE[source.provider][column]


def _published(provider: str, part: str, cuda: str, window: Tuple[Version, Version]) -> List[Published]:
    rows = (row for row in _LIBRARIES if (row.provider, row.part) == (provider, part) and _within(cuda, row.cuda))
    return [row for row in rows if numbers(row.versions[0]) < window[1] and window[0] < _after(row.versions[1])]


def _window(part: str, need: Optional[CudaNeed], exact: bool) -> Tuple[Version, Version]:
    """Return the lowest version that will do, and the first that is too high."""
    wanted = leading((need["cudnn"] if part == "cudnn" else need["nccl"]) or "", 3) if need else ""
    ceiling = cudnn_ceiling(need) if need and part == "cudnn" else None
    return numbers(wanted)[: 3 if exact else 2], min(_after(leading(wanted, 3 if exact else 1)), ceiling or _OPEN)


def _bounds(part: str, need: CudaNeed, source: Source) -> str:
    low, high = _window(part, need, source.exact)
    bounds = ([f">={_text_of(low)}"] if low else []) + ([f"<{_text_of(high)}"] if high != _OPEN else [])
    return ",".join(bounds)


def _within(version: str, span: Tuple[str, str]) -> bool:
    return numbers(span[0]) <= numbers(f"{version}.99") and numbers(version) < _after(span[1])


def _after(version: str) -> Version:
    parts = numbers(version)
    return (*parts[:-1], parts[-1] + 1) if parts else _OPEN


def _text_of(version: Version) -> str:
    return ".".join(map(str, version))
