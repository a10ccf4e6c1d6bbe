import sys
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import files
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda, pythons
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.cuda import find_cuda
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.tools import (
    describe_compiler,
    find_bazels,
    resolve_compiler,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.facts import Facts
from ansible_collections.tffleet.tensorflow.plugins.module_utils.survey import survey
from tests.support.trees import cudnn_files, plant, python_files, toolkit_files


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A host whose only programs are those that a test plants in `first` and `bin`."""
    monkeypatch.setattr(files, "SYSTEM_PATH", ())
    monkeypatch.setattr(pythons, "conda_prefixes", list)
    for name in ("PYENV_ROOT", "PYENV_VERSION", "CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}/.pyenv/shims:{tmp_path}/first:{tmp_path}/bin")
    return Home(str(tmp_path / "tffleet"))


def resolved(request, home):
    python = pythons.resolve_python(request, home, pythons.find_pythons(home))
    return python and python["version"]


def says(text):
    return f"#!/bin/sh\necho '{text}'\n"


def test_the_facts_are_complete_whatever_odd_programs_there_are(home, tmp_path):
    odd = {"python3": "#!/bin/sh\nexit 1", "python3.9": says("[1]"), "gcc": "#!/missing", "bazel": "\x7fELF"}
    plant(
        tmp_path / "bin", odd | {"nvidia-smi": says("No devices were found"), "clang": "-> clang", "gcc-9": says("?")}
    )

    facts = survey(home.root, [], ["gcc-9"], [], {})

    assert facts.keys() == Facts.__annotations__.keys()
    assert (facts["named_pythons"], facts["named_compilers"]) == ({"python3": None}, {"gcc": None, "gcc-9": None})
    assert facts["bazels"] == []
    assert not (tmp_path / "tffleet").exists()


def test_a_pythons_files_say_what_it_would_say_itself():
    path = pythons._outside_venv(sys.executable)
    assert pythons.describe_python(path) == pythons._by_asking(path)
    assert pythons.describe_python(path)["abi"] == f"cp3{sys.version_info.minor}"


def test_pyenv_is_resolved_without_running_a_shim(home, tmp_path):
    shim = f"#!/bin/sh\n: > {tmp_path}/ran"
    plant(tmp_path, python_files("3.11.2") | {".pyenv/shims/python3": shim, ".pyenv/shims/python3.6": shim})
    plant(tmp_path / ".pyenv/versions/3.6.15", python_files("3.6.15"))
    assert [resolved(name, home) for name in ("python3", "python3.6", "3.1")] == ["3.11.2", "3.6.15", None]

    plant(tmp_path, {".pyenv/version": "3.6\n"})
    assert resolved("python3", home) == "3.6.15"
    assert not (tmp_path / "ran").exists()


def test_an_active_venv_stands_for_its_base(home, tmp_path, monkeypatch):
    settings = f"home = {tmp_path}/bin\nversion = 3.9.2\n"
    plant(tmp_path, python_files("3.9.2") | {"venv/pyvenv.cfg": settings, "venv/bin/python3": "\x7fELF"})
    monkeypatch.setenv("PATH", f"{tmp_path}/venv/bin")
    assert pythons.resolve_python("python3", home, [])["path"] == f"{tmp_path}/bin/python3"


def test_a_provisioned_python_counts_once_finished_and_never_as_python3(home, tmp_path, monkeypatch):
    prefix = plant(tmp_path / "tffleet/tools/python/3.6", python_files("3.6.15"))
    monkeypatch.setenv("PATH", str(prefix / "bin"))
    assert resolved("3.6", home) is None
    plant(prefix, {files.FINISHED: "{}"})
    assert (resolved("3.6", home), resolved("python3", home)) == ("3.6.15", None)


@pytest.mark.parametrize(
    ("banner", "kind", "version"),
    [
        ("gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-4)", "gcc", "8.5.0"),
        ("gcc (Ubuntu 5.4.0-6ubuntu1~16.04.12) 5.4.0 20160609", "gcc", "5.4.0"),
        ("x86_64-conda-linux-gnu-gcc (crosstool-NG 1.24.0.133_b0863d8_dirty) 7.5.0", "gcc", "7.5.0"),
        ("Ubuntu clang version 14.0.0-1ubuntu1.1", "clang", "14.0.0"),
    ],
)
def test_a_compilers_version_comes_from_its_banner(tmp_path, banner, kind, version):
    compiler = describe_compiler(str(plant(tmp_path, {"cc": says(banner)}) / "cc"))
    assert (compiler["kind"], compiler["version"]) == (kind, version)


def test_a_link_to_ccache_resolves_to_the_real_compiler(home, tmp_path):
    gcc = says("gcc (GCC) 11.2.1")
    plant(tmp_path, {"bin/gcc": gcc, "bin/ccache": gcc, "first/gcc": "-> ../bin/ccache"})
    for request in ("gcc", f"{tmp_path}/first/gcc"):
        assert resolve_compiler(request, home, [])["path"] == f"{tmp_path}/bin/gcc"


def test_bazels_are_recognised_without_being_run(home, tmp_path):
    trap = f"#!/bin/sh\n: > {tmp_path}/ran"
    plant(tmp_path / "conda", {"bin/bazel": trap, "bin/bazel-real": "\x7fELF", "conda-meta/bazel-6.5.0-h2a_5.json": ""})
    plant(tmp_path, {"first/bazel": "-> ../conda/bin/bazel", "bin/bazel": "\x7fELF", "bin/bazel-0.17.2": "\x7fELF"})
    plant(tmp_path, {".local/bin/bazel": f"{trap} # Bazelisk"})
    with zipfile.ZipFile(tmp_path / "bin/bazel", "a") as archive:
        archive.writestr("build-label.txt", "4.2.3- (@non-git)")

    assert [bazel["version"] for bazel in find_bazels(home)] == ["6.5.0", "4.2.3", "0.17.2"]
    assert not (tmp_path / "ran").exists()


def test_an_old_driver_gets_capabilities_from_the_names_of_its_gpus(home, tmp_path):
    rows = "418.39, GeForce GTX 1080 Ti\n418.39, Tesla V100-PCIE-32GB\n418.39, Graphics Device"
    plant(tmp_path, {"bin/nvidia-smi": f'#!/bin/sh\ncase "$1" in *compute_cap*) exit 2;; esac\necho "{rows}"'})
    driver, found, _ = cuda.find_gpus(home)
    assert (driver, [gpu["capability"] for gpu in found]) == ("418.39", ["6.1", "7.0", None])


def test_the_kernel_module_speaks_where_nvidia_smi_cannot(tmp_path):
    version = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build\n"
    plant(tmp_path, {"version": version, "gpus/0000:01:00.0/information": "Model: \t\t Tesla T4\nIRQ: 1\n"})
    assert cuda.from_kernel(str(tmp_path)) == ("550.54.14", [{"name": "Tesla T4", "capability": "7.5"}])


def test_cuda_is_found_side_by_side_with_and_without_headers(home, tmp_path):
    plant(tmp_path / "usr/local/cuda-10.1", toolkit_files("10.1"))
    plant(tmp_path / "usr/local", {"cuda": "-> cuda-10.1", "cuda-9.0/lib64/libcudart.so.9.0.176": ""})
    multiarch = {"header": "include/x86_64-linux-gnu/cudnn_version.h", "folder": "lib/x86_64-linux-gnu"}
    plant(tmp_path / "usr", cudnn_files("8.3.1", **multiarch) | {"lib/x86_64-linux-gnu/libcudnn.so.7.4.2": ""})
    tensorrt = "".join(
        f"#define TRT_{name} {number}\n#define NV_TENSORRT_{name} TRT_{name}\n"
        for name, number in (("MAJOR", 10), ("MINOR", 9), ("PATCH", 0))
    )
    plant(tmp_path / "own", {"include/NvInferVersion.h": tensorrt, "lib/libnvinfer.so.10": ""})

    found = find_cuda(home, [f"{tmp_path}/own/lib/"], str(tmp_path))

    assert [(item["name"], item["version"], item["root"].split("/")[-1], item["headers"]) for item in found] == [
        ("tensorrt", "10.9.0", "own", True),
        ("cuda", "10.1", "cuda-10.1", True),
        ("cupti", "10.1", "cuda-10.1", True),
        ("cuda", "9.0", "cuda-9.0", False),
        ("cudnn", "8.3.1", "usr", True),
        ("cudnn", "7.4.2", "usr", False),
    ]


@pytest.mark.parametrize(
    ("name", "capability"),
    [
        ("NVIDIA H100 80GB HBM3", "9.0"),
        ("NVIDIA L40S", "8.9"),
        ("NVIDIA RTX 6000 Ada Generation", "8.9"),
        ("NVIDIA GeForce RTX 5090", "12.0"),
        ("Quadro RTX 4000", "7.5"),
        ("NVIDIA Graphics Device", None),
    ],
)
def test_a_driver_that_waits_for_a_reboot_is_reported_with_its_gpus(home, tmp_path, name, capability):
    complaint = "Failed to initialize NVML: Driver/library version mismatch"
    kernel = {"version": "NVRM version: NVIDIA UNIX x86_64 Kernel Module  550.54.14  Thu Feb 22"}
    plant(tmp_path / "proc/driver/nvidia", kernel | {"gpus/0000:01:00.0/information": f"Model: \t\t {name}\n"})
    plant(tmp_path, {"bin/nvidia-smi": says(complaint) + "exit 18"})
    assert cuda.find_gpus(home, str(tmp_path)) == ("550.54.14", [{"name": name, "capability": capability}], complaint)


def test_nvidia_smi_on_a_machine_without_a_gpu_is_no_fault(home, tmp_path):
    plant(tmp_path, {"bin/nvidia-smi": says("NVIDIA-SMI has failed") + "exit 9"})
    assert cuda.find_gpus(home, str(tmp_path)) == (None, [], None)
    plant(tmp_path / "sys/bus/pci/devices/0000:01:00.0", {"vendor": "0x10de\n", "class": "0x030200\n"})
    assert cuda.find_gpus(home, str(tmp_path)).fault == "NVIDIA-SMI has failed"


def test_a_jetsons_gpu_is_kept_with_and_without_nvidia_smi(home, tmp_path):
    plant(tmp_path, {"proc/device-tree/compatible": "nvidia,p3668-0000\0nvidia,tegra194\0"})
    assert cuda.find_gpus(home, str(tmp_path)).gpus == [{"name": "NVIDIA tegra194", "capability": "7.2"}]
    plant(tmp_path, {"bin/nvidia-smi": says("[N/A], Orin (nvgpu), 8.7")})
    assert cuda.find_gpus(home, str(tmp_path)) == (None, [{"name": "Orin (nvgpu)", "capability": "8.7"}], None)
