import io
import os
import shutil
import tarfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import system_install
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda import runtime, toolkit
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.fetch import place_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.shortfall import can_run, shortfall_here
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.sources import sources_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from tests.support.machine import require, run
from tests.support.trees import cudnn_files, plant, toolkit_files

NO_PROVIDER = {"bazel_mirror": None, "cuda_provider": "system", "cuda_files": []}


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    return Home(str(tmp_path / "tffleet"))


def need(*roots, version="10.1", cudnn="7.4", nccl=None):
    paths = [str(root) for root in roots]
    return {"version": version, "cudnn": cudnn, "nccl": nccl, "capabilities": [], "paths": paths, "hermetic": False}


def from_files(home, wanted, *files):
    cache = ToolCache(home)
    libraries = toolkit.provide_cuda(cache, wanted, {**NO_PROVIDER, "cuda_files": [str(file) for file in files]})
    return {library["name"]: library for library in libraries}, cache.made


def test_what_the_host_has_is_used_as_it_is(home, tmp_path):
    other = plant(tmp_path / "cuda-9.0", toolkit_files("9.0") | cudnn_files("7.4.1"))
    root = plant(tmp_path / "cuda-10.1", toolkit_files("10.1") | cudnn_files("7.4.2"))
    found, made = from_files(home, need(other, root))
    assert ({library["root"] for library in found.values()}, made) == ({str(root)}, [])
    assert runtime.ensure_runtime(home, need(other, root), NO_PROVIDER) == [f"{root}/lib64"]


def test_the_cudnn_of_another_toolkit_does_not_count(home, tmp_path):
    other = plant(tmp_path / "cuda-9.0", toolkit_files("9.0") | cudnn_files("7.4.1"))
    root = plant(tmp_path / "cuda-10.1", toolkit_files("10.1"))
    with pytest.raises(FleetError, match=r"cuda-not-found: This host lacks cudnn 7\.4 "):
        from_files(home, need(other, root))


def test_run_time_libraries_serve_a_target_and_not_a_builder(home, tmp_path):
    files = toolkit_files("10.1") | cudnn_files("7.6.5")
    root = plant(tmp_path / "cuda", {name: text for name, text in files.items() if name.startswith("lib64")})
    assert shortfall_here(home, need(root), False, "system").missing == []
    assert {"cuda", "cudnn", "cublas"} <= set(shortfall_here(home, need(root), True, "system").missing)


@pytest.mark.parametrize(
    ("name", "have", "built_for", "runs"),
    [
        ("cuda", "10.2", "10.1", False),
        ("cuda", "11.0", "11.8", True),
        ("cuda", "12", "11.8", False),
        ("cudnn", "8.9.7", "8.6", True),
        ("cudnn", "8.1.0", "8.6", False),
        ("cudnn", "9.1.0", "8.6", False),
    ],
)
def test_which_library_runs_a_wheel(name, have, built_for, runs):
    assert can_run(name, have, built_for) is runs


def test_cudnn_comes_out_of_nvidias_two_debs(home, tmp_path):
    require(shutil.which("dpkg-deb"), "this needs dpkg-deb")
    files = cudnn_files("7.4.2", "usr/include/x86_64-linux-gnu/cudnn_v7.h", "usr/lib/x86_64-linux-gnu")
    control = {"DEBIAN/control": "Package: libcudnn7\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"}
    debs = []
    for number, (name, text) in enumerate(files.items()):
        debs.append(tmp_path / f"{number}.deb")
        run(["dpkg-deb", "--build", plant(tmp_path / str(number), control | {name: text}), debs[-1]])
    wanted = need(plant(tmp_path / "cuda", toolkit_files("10.1")))

    found, made = from_files(home, wanted, *debs)

    assert (found["cudnn"]["version"], len(made)) == ("7.4.2", 1)
    assert {"libcudnn.so", "libcudnn.so.7"} < set(os.listdir(f"{found['cudnn']['root']}/lib64"))
    assert from_files(home, wanted, *debs) == (found, [])


def archive(path, files):
    with tarfile.open(path, "w:xz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


def test_nccl_comes_out_of_an_archive(home, tmp_path):
    header = "#define NCCL_MAJOR 2\n#define NCCL_MINOR 3\n#define NCCL_PATCH 5\n"
    txz = archive(tmp_path / "nccl.txz", {"nccl_2/include/nccl.h": header, "nccl_2/lib/libnccl.so.2.3.5": ""})
    root = plant(tmp_path / "cuda", toolkit_files("10.1") | cudnn_files("7.4.2"))
    found, _ = from_files(home, need(root, nccl="2.3"), txz)
    assert os.path.exists(f"{found['nccl']['root']}/lib/libnccl.so.2")


@pytest.mark.parametrize(("member", "complaint"), [("../../../../../escaped", "unsafe"), ("README", "holds none")])
def test_a_bad_archive_is_refused_and_leaves_nothing(home, tmp_path, member, complaint):
    with pytest.raises(FleetError, match=complaint):
        from_files(home, need(), archive(tmp_path / "bad.txz", {member: "text"}))
    assert not list(tmp_path.rglob("escaped")) + list(tmp_path.glob("tffleet/tools/cuda/files*"))


@pytest.mark.parametrize(
    ("path", "place"),
    [
        ("targets/x86_64-linux/include/crt/host_config.h", "include/crt/host_config.h"),
        ("usr/local/cuda-10.0/extras/CUPTI/lib64/libcupti.so.10.0", "lib64/libcupti.so.10.0"),
        ("cuda_nvcc/nvvm/bin/cicc", "nvvm/bin/cicc"),
        ("lib/stubs/libcuda.so", "lib64/stubs/libcuda.so"),
        ("usr/lib64/libcuda.so.1", None),
        ("usr/lib64/libnvidia-ml.so.1", None),
        ("usr/share/doc/copyright", None),
    ],
)
def test_files_go_where_configure_looks_and_the_drivers_go_nowhere(path, place):
    assert place_of(path) == place


@pytest.mark.parametrize(
    ("part", "version", "to_build", "has_conda", "provider"),
    [
        ("cuda", "12.2", True, True, "conda"),
        ("cuda", "12.2", True, False, None),
        ("cuda", "13.0", True, False, "pypi"),
        ("cuda", "10.1", True, True, None),
        ("cuda", "10.1", False, True, "conda"),
        ("cudnn", "11.8", True, False, "pypi"),
    ],
)
def test_a_provider_is_chosen_only_for_what_it_has(part, version, to_build, has_conda, provider):
    assert (
        next((source.provider for source in sources_of(part, version, to_build, "auto", has_conda)), None) == provider
    )


def test_the_package_manager_is_asked_only_for_what_is_missing(home, tmp_path):
    assert system_install.cuda_packages(home, need(nccl="2"), NO_PROVIDER) == [
        "cuda:10.1",
        "cudnn:7.4:10.1",
        "nccl:2:10.1",
    ]
    assert system_install.cuda_packages(home, need(plant(tmp_path, toolkit_files("10.1"))), NO_PROVIDER) == [
        "cudnn:7.4:10.1"
    ]
    assert system_install.cuda_packages(home, {**need(), "hermetic": True}, NO_PROVIDER) == []


def test_the_toolkits_own_limit_on_gcc_is_kept(tmp_path):
    plant(tmp_path, {"include/crt/host_config.h": "#if __GNUC__ > 6\n#error unsupported GNU version\n#endif\n"})
    libraries = [{"name": "cuda", "version": "9.0", "root": str(tmp_path), "headers": True}]
    toolkit.check_host_compiler(libraries, {"kind": "gcc", "version": "6.5.0", "path": "gcc"})
    with pytest.raises(FleetError, match=r"compiler-too-new-for-cuda: CUDA 9\.0 accepts GCC up to 6"):
        toolkit.check_host_compiler(libraries, {"kind": "gcc", "version": "7.5.0", "path": "gcc"})
