from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.builder import _needed
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda import toolkit
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.toolkit import provide_extras
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from tests.support.trees import cudnn_files, plant, toolkit_files


def library(name, root):
    return {"name": name, "version": "12.5", "root": str(root), "headers": True}


def merge(tmp_path, **roots):
    cache = ToolCache(Home(str(tmp_path / "home")))
    (root,) = {item["root"] for item in toolkit.merged(cache, [library(*row) for row in roots.items()])}
    return Path(root)


def test_nvidias_layout_and_a_separate_cudnn_become_one_folder(tmp_path):
    apart = {"extras/CUPTI/include/cupti_api.h": "", "nvvm/bin/cicc": "", "lib64/stubs/libcuda.so": ""}
    cuda = plant(tmp_path / "cuda", toolkit_files("12.5") | apart | {"include/cuda/std/array": ""})
    root = merge(tmp_path, cuda=cuda, cudnn=plant(tmp_path / "cudnn", cudnn_files("9.3.0")))
    assert {"bin", "include", "lib", "nvml", "nvvm"} <= {path.name for path in root.iterdir()}
    wanted = "bin/nvcc nvvm/bin/cicc include/cupti_api.h include/cuda/std/array include/cudnn.h lib/libcudnn.so.9"
    assert all((root / path).is_file() for path in (*wanted.split(), "lib/libcudart.so", "lib/stubs/libcuda.so"))
    assert not (root / "include/std").exists()


def test_another_cudnn_in_the_toolkits_folder_stays_out(tmp_path):
    cuda = plant(tmp_path / "cuda", toolkit_files("12.5") | cudnn_files("8.9.7"))
    root = merge(tmp_path, cuda=cuda, cudnn=plant(tmp_path / "cudnn", cudnn_files("9.3.0")))
    assert "CUDNN_MAJOR 9" in (root / "include/cudnn.h").read_text()
    assert {path.resolve().name for path in root.glob("lib/libcudnn*")} == {"libcudnn.so.9.3.0"}


def test_of_a_distributions_folders_only_nvidias_files_are_taken(tmp_path, monkeypatch):
    others = ["include/stdio.h", "include/curses.h", "lib/x86_64-linux-gnu/libcurl.so.4", "bin/gcc"]
    own = ["include/x86_64-linux-gnu/cudnn_v9.h", "lib/x86_64-linux-gnu/libcudart.so.12", "bin/nvcc"]
    usr = plant(tmp_path / "usr", dict.fromkeys([*others, *own, "lib/x86_64-linux-gnu/libcuda.so.1"], ""))
    monkeypatch.setattr(toolkit, "_SHARED_ROOTS", (str(usr),))
    root = merge(tmp_path, cuda=usr)
    found = sorted(path.name for folder in ("bin", "include", "lib") for path in (root / folder).iterdir())
    assert found == ["cudnn.h", "libcudart.so", "libcudart.so.12", "nvcc"]


def test_cleaning_spares_what_a_merged_folder_links_to(tmp_path):
    extras = plant(tmp_path / "home/tools/cuda-extras/12.5-conda", {"include/nvml.h": ""})
    root = merge(tmp_path, cuda=plant(tmp_path / "cuda", toolkit_files("12.5")), nvml=extras)
    assert _needed([str(extras), str(root)], [str(root)]) == [str(root), str(extras)]


def test_a_part_that_no_provider_has_is_told_and_one_that_the_toolkit_has_is_not_fetched(tmp_path):
    cache = ToolCache(Home(str(tmp_path / "home")))
    cuda = plant(tmp_path / "cuda", toolkit_files("12.5") | {"include/nvml.h": ""})
    assert provide_extras(cache, [library("cuda", cuda)], ["nvml", "nvdisasm"], "system") == []
    assert (cache.notes, cache.made) == (["CUDA 12.5 on this host lacks nvdisasm."], [])
