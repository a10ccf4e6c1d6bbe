"""Finds NVIDIA's libraries, driver and GPUs. Versions come from headers, or from file names where there are none."""

import os
import re
from typing import Dict, Iterable, List, NamedTuple, Optional, Sequence, Tuple

from ..files import distinct, finished_tools, is_program, matching, names_in, programs_called, search_path, text_of
from ..home import Home
from ..process import attempt
from ..records.facts import CudaLibrary, Gpu
from ..versions import leading, numbers

# Under a root, the folders that TensorFlow's find_cuda_config.py looks into.
HEADER_FOLDERS = ("", "include", "include/cuda", "include/*-linux-gnu", "extras/CUPTI/include", "include/cuda/CUPTI")
LIBRARY_FOLDERS = ("", "lib64", "lib", "lib/*-linux-gnu", "extras/CUPTI/lib64")
_USUAL_ROOTS = (
    "usr/local/cuda",
    "usr/local/cuda-*",
    "opt/cuda*",
    "usr/local/cudnn*",
    "usr/local/nccl*",
    "usr/local/TensorRT*",
    "opt/TensorRT*",
    "opt/nvidia/hpc_sdk/*/*/cuda/*.*",
    "usr/local",
    "usr",
)

# For when nvidia-smi fails, or has no compute_cap, which came with the 510 series. The first match counts.
CAPABILITIES = (
    (r"\bGB10\b", "12.1"),
    (r"RTX 50[5-9]0|RTX PRO .*Blackwell", "12.0"),
    (r"\bG?B300\b", "10.3"),
    (r"\bG?B[12]00\b", "10.0"),
    (r"\bG?H(100|200|800|20)\b", "9.0"),
    (r"RTX 40[5-9]0|\bAda\b|\bL(2|4|20|40S?)\b", "8.9"),
    (r"\bOrin\b", "8.7"),
    (r"\bXavier\b", "7.2"),
    (r"Quadro RTX", "7.5"),
    (r"\bA(100|30|800)\b", "8.0"),
    (r"RTX 30\d\d|RTX 2050|RTX A\d+|\bA(2|10G?|16|40)\b", "8.6"),
    (r"RTX 20\d\d|GTX 16\d\d|TITAN RTX|\bT(4|\d00|\d\d00)\b", "7.5"),
    (r"\bG?V100|TITAN V\b", "7.0"),
    (r"\bG?P100\b", "6.0"),
    (r"GTX? 10\d\d|TITAN Xp|TITAN X \(Pascal\)|Tesla P(4|6|40)\b|Quadro P\d+", "6.1"),
    (r"GTX (9[5-8]0)\b|GTX TITAN X|Tesla M(4|6|40|60)\b|Quadro M[2456]000\b", "5.2"),
    (r"GTX (745|750|9[56]0M)|Tesla M10\b|Quadro K(620|1200|2200)\b", "5.0"),
    (r"Tesla K80", "3.7"),
    (r"Tesla K[24]0|GTX 780\b|GTX TITAN|Quadro K(5200|6000)\b", "3.5"),
    (r"GTX (6[5-9]0|7[67]0)\b|Tesla K10\b", "3.0"),
)
# Before JetPack 6 a Jetson has no nvidia-smi. The device tree names its chip.
_TEGRAS = {"tegra210": "5.3", "tegra186": "6.2", "tegra194": "7.2", "tegra234": "8.7"}


class Library(NamedTuple):
    file: str  # libFILE.so
    headers: Tuple[str, ...]
    macros: Tuple[str, ...]


LIBRARIES = {
    "cuda": Library("cudart", ("cuda.h",), ("CUDA_VERSION",)),
    "cudnn": Library("cudnn", ("cudnn_version.h", "cudnn.h"), ("CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL")),
    "nccl": Library("nccl", ("nccl.h",), ("NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH")),
    "cupti": Library("cupti", ("cupti.h",), ()),
    "tensorrt": Library(
        "nvinfer", ("NvInferVersion.h", "NvInfer.h"), ("NV_TENSORRT_MAJOR", "NV_TENSORRT_MINOR", "NV_TENSORRT_PATCH")
    ),
}


def find_cuda(home: Home, paths: Sequence[str], system_root: str = "/") -> List[CudaLibrary]:
    found = [library for root in cuda_roots(home, paths, system_root) for library in libraries_in(root)]
    return [library for library in found if not _is_lib_folder_of_another(library, found)]


def cuda_roots(home: Home, paths: Sequence[str], system_root: str = "/") -> List[str]:
    """List the folders to search: tf_cuda_paths, then the host's own, then what tffleet provisioned."""
    named = [os.path.normpath(os.path.expanduser(path)) for path in paths]
    # People list include and lib64 themselves, and a library's headers are then one folder up.
    named += [os.path.dirname(path) for path in named if os.path.basename(path) in ("include", "lib", "lib64")]
    named += [os.environ[name] for name in ("CUDA_HOME", "CUDA_PATH") if os.path.isabs(os.environ.get(name, ""))]
    # /usr/local/cuda is a link that moves, so it counts under the name of its target.
    usual = [os.path.realpath(root) for root in matching(system_root, *_USUAL_ROOTS)]
    return distinct([*named, *usual, *finished_tools(home.tools, "cuda")])


def has_header(root: str, name: str) -> bool:
    return bool(matching(root, *(os.path.join(folder, name) for folder in HEADER_FOLDERS)))


def libraries_in(root: str) -> List[CudaLibrary]:
    files = shared_objects(root)
    if not files:
        return []
    header_folders = matching(root, *HEADER_FOLDERS)
    found: List[CudaLibrary] = []
    for name, library in LIBRARIES.items():
        sonames = [file.split(".so.")[1] for file in files if file.startswith(f"lib{library.file}.so.")]
        if not sonames:
            continue
        headers = distinct(os.path.join(folder, header) for header in library.headers for folder in header_folders)
        stated = _stated_version(headers, library.macros)
        if name == "cupti":  # It belongs to one toolkit, and its own numbers say nothing of which.
            stated = next((other["version"] for other in found if other["name"] == "cuda"), None)
        if stated:
            found.append({"name": name, "version": stated, "root": root, "headers": bool(headers)})
            if name == "cuda" and not _can_build(root):
                found[-1]["cannot_build"] = True
        for version in _run_time_versions(name, sonames, stated):
            found.append(
                {"name": name, "version": version, "root": root, "headers": not library.macros and bool(headers)}
            )
    return found


def shared_objects(root: str) -> Dict[str, str]:
    """Return the folder of each of NVIDIA's libraries under a root, by file name."""
    return {
        name: os.path.normpath(folder)
        for folder in reversed(distinct(matching(root, *LIBRARY_FOLDERS)))
        for name in names_in(folder)
        if name.startswith(("libcu", "libnccl", "libnv")) and ".so" in name
    }


def _stated_version(headers: Iterable[str], macros: Sequence[str]) -> Optional[str]:
    for header in headers if macros else ():
        # cuda.h is a megabyte, and every version macro is near the top.
        defined: Dict[str, str] = dict(re.findall(r"#\s*define\s+(\w+)\s+(\w+)", text_of(header, 1 << 16)))
        # TensorRT 10 defines its version through other macros.
        values = [defined.get(defined.get(macro, ""), defined.get(macro, "")) for macro in macros]
        if all(value.isdigit() for value in values):
            packed = int(values[0])
            return f"{packed // 1000}.{packed % 1000 // 10}" if len(values) == 1 else ".".join(values)
    return None


def _run_time_versions(name: str, sonames: Sequence[str], stated: Optional[str]) -> List[str]:
    """Return one version for each major version that no header speaks for, from its longest file name."""
    if stated and name == "cupti":
        return []
    longest = {numbers(soname)[0]: soname for soname in sorted(sonames, key=len) if numbers(soname)}
    others = [soname for major, soname in sorted(longest.items()) if not stated or major != numbers(stated)[0]]
    return [leading(soname, 2 if name in ("cuda", "cupti") else 3) for soname in others]


def _is_lib_folder_of_another(library: CudaLibrary, found: Sequence[CudaLibrary]) -> bool:
    parent, folder = os.path.split(library["root"])
    return folder in ("lib", "lib64") and any(
        (other["name"], other["root"]) == (library["name"], parent) for other in found
    )


def _can_build(root: str) -> bool:
    # TensorFlow links against the driver's stub, which an earlier version of tffleet did not take from conda-forge.
    lacks_stub = "-conda-" in os.path.basename(root) and not matching(root, "lib64/stubs/libcuda.so")
    return is_program(os.path.join(root, "bin", "nvcc")) and not lacks_stub


class Graphics(NamedTuple):
    driver: Optional[str]
    gpus: List[Gpu]
    fault: Optional[str] = None  # what nvidia-smi says in place of listing the GPUs that are there


def find_gpus(home: Home, root: str = "/") -> Graphics:
    driver, gpus = from_kernel(os.path.join(root, "proc/driver/nvidia"))
    complaint = ""
    for smi in programs_called("nvidia-smi", search_path(home.root)):
        for fields in ("driver_version,name,compute_cap", "driver_version,name"):
            answer = attempt([smi, f"--query-gpu={fields}", "--format=csv,noheader"], timeout=30)
            rows = [[cell.strip() for cell in line.split(",")] for line in answer.stdout.splitlines()]
            # A Jetson gives no version of its driver.
            rows = [row for row in rows if len(row) == fields.count(",") + 1 and re.match(r"\d|\[?N/A", row[0])]
            if answer.status == 0 and rows:
                return Graphics(rows[0][0] if rows[0][0][0].isdigit() else driver, [_gpu(*row[1:]) for row in rows])
            complaint = next(iter(answer.tail.splitlines()), f"status {answer.status}") if answer.status else ""
    # An image that many machines share has nvidia-smi on those without a GPU too.
    is_fault = complaint and (gpus or "mismatch" in complaint or _is_on_the_bus(root))
    return Graphics(driver, gpus or _tegras(root), complaint if is_fault else None)


def _is_on_the_bus(root: str) -> bool:
    devices = matching(root, "sys/bus/pci/devices/*")
    return any((text_of(f"{path}/vendor", 6), text_of(f"{path}/class", 4)) == ("0x10de", "0x03") for path in devices)


def _tegras(root: str) -> List[Gpu]:
    chips = re.findall(r"nvidia,(tegra\d+)\0", text_of(os.path.join(root, "proc/device-tree/compatible")))
    return [{"name": f"NVIDIA {chip}", "capability": _TEGRAS.get(chip)} for chip in chips[:1]]


def from_kernel(folder: str) -> Tuple[Optional[str], List[Gpu]]:
    """Return what the kernel module says, where nvidia-smi is missing or does not match it."""
    driver = re.search(r"Kernel Module.*?\s(\d+\.\d+(?:\.\d+)?)\s", text_of(f"{folder}/version"))
    models = (re.search(r"Model:\s*(.+)", text_of(path)) for path in matching(folder, "gpus/*/information"))
    return driver.group(1) if driver else None, [_gpu(model.group(1).strip()) for model in models if model]


def _gpu(name: str, reported: str = "") -> Gpu:
    if re.fullmatch(r"\d+\.\d+", reported):
        return {"name": name, "capability": reported}
    known = (capability for pattern, capability in CAPABILITIES if re.search(pattern, name))
    return {"name": name, "capability": next(known, None)}
