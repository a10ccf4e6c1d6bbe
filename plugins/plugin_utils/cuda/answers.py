"""Tells configure and Bazel about the chosen CUDA. configure's questions come in three generations."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...module_utils.build.check_options import is_yes
from ...module_utils.records.facts import CudaLibrary
from ...module_utils.records.needs import CudaNeed
from ..release.known import Release
from ..versions import parts_of, within

# With no GPU in sight, configure's own default as far as the toolkit can still compile it.
_CAPABILITIES = (("-8", "3.5,5.2"), ("9-11", "3.5,7.0"), ("12", "6.0,7.0,8.0,8.9,9.0"), ("13-", "7.5,8.0,8.9,9.0"))
# Hermetic CUDA is downloaded by its full version, from a list in the checkout. Other versions end in .0.
_FULL_VERSIONS = {
    "cuda": {"11.8": "11.8", "12.1": "12.1.1", "12.3": "12.3.2", "12.5": "12.5.1"},
    "cudnn": {"8.6": "8.6", "8.9": "8.9.7.29", "9.1": "9.1.1", "9.10": "9.10.2"},
}
_LOCAL_PATHS = {"cuda": "LOCAL_CUDA_PATH", "cudnn": "LOCAL_CUDNN_PATH", "nccl": "LOCAL_NCCL_PATH"}
# This stands for "no path" where configure takes no empty answer. An option then clears it.
_UNSET = "unset"
# A config that is named later overwrites these answers: `cuda_clang` sets the capabilities, and up to 2.17 TensorRT.
_OVERWRITTEN = (
    "TF_CUDA_COMPUTE_CAPABILITIES",
    "TF_NEED_TENSORRT",
    "HERMETIC_CUDA_VERSION",
    "HERMETIC_CUDNN_VERSION",
    "HERMETIC_CUDA_COMPUTE_CAPABILITIES",
)

Answers = dict[str, str | None]


def cuda_answers(need: CudaNeed, release: Release, libraries: Sequence[CudaLibrary], tensorrt: bool) -> Answers:
    """Return configure's variables for CUDA. `libraries` is empty until the builder has been provisioned."""
    cuda = _Cuda(need, release, libraries)
    if release.hermetic_cuda:
        return _hermetic_answers(cuda)
    return _search_answers(cuda) if "TF_CUDA_PATHS" in release.variables else _path_answers(cuda, tensorrt)


def cuda_options(need: CudaNeed, answers: Mapping[str, str]) -> list[str]:
    """Return Bazel's options that state the answers again. Repository rules prefer --repo_env to --action_env."""
    values = {name: answers[name] for name in _OVERWRITTEN if answers.get(name)}
    if "TF_NEED_TENSORRT" in values:  # configure takes words too, and the rules only numbers
        values["TF_NEED_TENSORRT"] = str(int(is_yes(values["TF_NEED_TENSORRT"])))
    values |= {name: "" for name in _LOCAL_PATHS.values() if answers.get(name) == _UNSET}
    if need["hermetic"] and need["nccl"]:
        values["HERMETIC_NCCL_VERSION"] = need["nccl"]
    return [f"--repo_env={name}={value}" for name, value in values.items()]


@dataclass(frozen=True)
class _Cuda:
    need: CudaNeed
    release: Release
    libraries: Sequence[CudaLibrary]

    def version(self, name: str, wanted: str | None) -> str | None:
        """Return the wanted version, made exact by the builder's library if it names only the major version."""
        found = next((library["version"] for library in self.libraries if library["name"] == name), None)
        return wanted if wanted and len(parts_of(wanted)) > 1 else _shortened(found, 3) or wanted

    def root(self, name: str) -> str:
        """Return where provisioning found a library, or before that the likeliest of tf_cuda_paths."""
        for library in self.libraries:
            if library["name"] == name:
                return library["root"]
        paths = [path.rstrip("/") or "/" for path in self.need["paths"]] or ["/usr/local/cuda"]
        named = [path for path in paths if name in path.lower()]
        return named[0] if named else paths[0 if name == "cuda" else -1]

    def capabilities(self, version: str | None) -> str:
        version = version or self.release.tested(gpu=True).cuda or ""
        usual = (value for span, value in _CAPABILITIES if within(version, span))
        return ",".join(self.need["capabilities"]) or next(usual)


def _path_answers(cuda: _Cuda, tensorrt: bool) -> Answers:
    """Up to 1.13, configure asks for each version and folder, and looks for files that end in the version."""
    need, tested = cuda.need, cuda.release.tested(gpu=True)
    version = cuda.version("cuda", need["version"])
    cudnn = cuda.version("cudnn", need["cudnn"]) or tested.cudnn or ""
    answers = {
        "TF_CUDA_VERSION": _shortened(version or tested.cuda, 2),
        "TF_CUDA_COMPUTE_CAPABILITIES": cuda.capabilities(version),
        "CUDA_TOOLKIT_PATH": cuda.root("cuda"),
        "TF_CUDNN_VERSION": cudnn if len(parts_of(cudnn)) == 3 else _shortened(cudnn, 1),
        "CUDNN_INSTALL_PATH": cuda.root("cudnn"),
        "TF_NCCL_VERSION": need["nccl"] or "1.3",  # 1.3 is configure's word for the NCCL that Bazel downloads
    }
    if need["nccl"]:
        answers |= {"NCCL_INSTALL_PATH": cuda.root("nccl"), "NCCL_HDR_PATH": f"{cuda.root('nccl')}/include"}
    if tensorrt:
        answers["TENSORRT_INSTALL_PATH"] = cuda.root("tensorrt")
    return answers


def _search_answers(cuda: _Cuda) -> Answers:
    """From 1.14 to 2.17, configure searches folders, and asks nothing if it finds everything."""
    need, version = cuda.need, cuda.version("cuda", cuda.need["version"])
    given = {posixpath.normpath(path) for path in need["paths"]}
    found = [library["root"] for library in cuda.libraries if posixpath.normpath(library["root"]) not in given]
    return {
        "TF_CUDA_VERSION": _shortened(version, 2),
        "TF_CUDA_COMPUTE_CAPABILITIES": cuda.capabilities(version),
        "TF_CUDNN_VERSION": cuda.version("cudnn", need["cudnn"]),
        "TF_NCCL_VERSION": need["nccl"] or "",  # this one alone may be empty, and then Bazel builds NCCL
        "TF_CUDA_PATHS": ",".join(dict.fromkeys([*need["paths"], *found])) or None,
    }


def _hermetic_answers(cuda: _Cuda) -> Answers:
    """From 2.18, Bazel downloads CUDA unless configure is given local paths."""
    need, tested = cuda.need, cuda.release.tested(gpu=True)
    version = _full("cuda", need["version"] or _shortened(cuda.version("cuda", tested.cuda), 2))
    answers = {
        "HERMETIC_CUDA_VERSION": version,
        "HERMETIC_CUDNN_VERSION": _full("cudnn", need["cudnn"] or tested.cudnn),
        "HERMETIC_CUDA_COMPUTE_CAPABILITIES": cuda.capabilities(version),
    }
    for name, variable in _LOCAL_PATHS.items():
        if need["hermetic"] or (name == "nccl" and not need["nccl"]):
            answers[variable] = "" if cuda.release.takes_empty_answers else _UNSET
        else:
            answers[variable] = cuda.root(name)
    return answers


def _full(name: str, version: str | None) -> str | None:
    if version is None or len(parts_of(version)) > 2:
        return version
    version = ".".join(map(str, (*parts_of(version), 0)[:2]))
    return _FULL_VERSIONS[name].get(version, f"{version}.0")


def _shortened(version: str | None, parts: int) -> str | None:
    return version and ".".join(version.split(".")[:parts])
