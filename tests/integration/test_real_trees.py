"""The gate on TensorFlow's real source, with real Bazels, compilers and CUDA. No GPU is needed.

Bazel downloads nothing. For 2.14.1 Debian's packages take the place of the downloads, which is enough for a kernel and
not for the wheel. For the recent tree nothing does, so there Bazel gets as far as its first download.
"""

import os
import re
import shutil
import uuid
from pathlib import Path

import pytest
import yaml

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazel import Bazel
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import Remote, effective_options
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import configure
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.queries import stored_work
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as cuda_probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.toolchain import provide_toolchain
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import read_build_files
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.gate import job_of, needs_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.checkout import stated_bazel, stated_version
from tests.support import bazels, tools
from tests.support.builds import OPTIONS
from tests.support.debian_source import debian_checkout
from tests.support.machine import REPOSITORY, SYSTEM_PATH, require, run
from tests.support.recent_source import recent_tree
from tests.support.request import Request

pytestmark = pytest.mark.slow

NO_DOWNLOADS = "--experimental_repository_disable_download"
KERNELS = "tensorflow/compiler/xla/service/gpu/runtime"
KERNEL_RULE = """load("@local_config_cuda//cuda:build_defs.bzl", "cuda_library")

cuda_library(
    name = "topk",
    srcs = ["topk_kernel.cu.cc", "topk_kernel_common.h"],
    deps = ["//third_party/eigen3", "@local_config_cuda//cuda:cuda_headers"],
)
"""
CUDA_12_2 = {"cuda": "12.2", "cudnn": "8.9", "cuda_capabilities": "8.0"}
RECENT_KERNEL = "xla/backends/profiler/gpu/nvtx_with_cuda_kernels.cu.cc"


def shipped(inventory, *path):
    """The settings of one group or host, without `tf_` and the version."""
    everything = entry = yaml.safe_load(inventory)["all"]
    for key in path:
        entry = entry[key]
    settings = {**everything["vars"], **entry}
    return {name.removeprefix("tf_"): value for name, value in settings.items() if name != "tf_version"}


README = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)[1]
NEWEST = (REPOSITORY / "inventories/newest/hosts.yml").read_text()
RECENT = {
    "cpu": {},
    "readme": shipped(README, "children", "gpu", "vars"),
    "hermetic": shipped(NEWEST, "hosts", "hermetic"),
    "toolkit-clang": shipped(NEWEST, "hosts", "toolkit"),
    "toolkit-gcc": shipped(NEWEST, "hosts", "toolkit") | {"compiler": "gcc-12"},
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A new build's, in a tf_home whose gigabytes of tools all these tests share."""
    client = shutil.which("micromamba")
    require(client, "this needs micromamba")
    monkeypatch.setattr(cuda_probe, "_USUAL_ROOTS", ())
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", f"{SYSTEM_PATH}:{os.path.dirname(client)}")
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(tools.cache_folder() / "conda-home/pkgs"))
    made = home().build(uuid.uuid4().hex)
    yield made
    for log in Path(made.root).glob("*.log"):
        print(log.read_text(errors="replace")[-8000:])
    run(["chmod", "-R", "u+w", made.root])
    shutil.rmtree(made.root)


def home():
    return Home(str(tools.cache_folder() / "real-trees"))


def job_for(folder, checkout, bazel, **settings):
    asked = Request(
        str(stated_version(checkout["files"])), **{"python": "3.11", "bazel_flags": NO_DOWNLOADS, **settings}
    )
    order = asked.order | {"id": os.path.basename(folder.root), "home": home().root}
    providers = {"bazel_mirror": bazels.mirror(bazel).as_uri(), "cuda_provider": "conda", "cuda_files": []}
    needs = needs_of(order, checkout)
    needs["requirements"] += ["numpy<2"] if settings.get("source") == "debian" else []  # its WORKSPACE is Lite's
    return job_of(order, checkout, provide_toolchain(ToolCache(home()), needs, providers))


@pytest.mark.parametrize(
    "settings",
    [{}, CUDA_12_2 | {"compiler": "gcc-12"}, CUDA_12_2 | {"compiler": "clang-16"}],
    ids=["cpu", "cuda-gcc", "cuda-clang"],
)
def test_2_14_passes_the_gate_and_a_real_kernel_is_compiled_first(folder, settings):
    checkout = debian_checkout(home().root, os.path.basename(folder.root))
    job = job_for(folder, checkout, tools.BAZEL, source="debian", **settings)
    Path(checkout["path"], KERNELS, "BUILD").write_text(KERNEL_RULE)
    job["targets"] = [f"//{KERNELS}:topk"] if settings else ["//tensorflow/lite:util"]

    assert configure(job, OPTIONS, {}, 600, check_mode=False)

    work = stored_work(folder)
    assert work.total > 0
    if settings:
        assert work.fragile == job["targets"]
        with Bazel(job, OPTIONS, Remote({}), {}, Log(folder.log)) as bazel:
            bazel.run(["build", "--output_groups=compilation_outputs"], work.fragile, lambda _: None)
        (kernel,) = Path(folder.output_base).glob(f"execroot/*/bazel-out/*/bin/{KERNELS}/_objs/topk/*.cu.pic.o")
        assert b".nv_fatbin" in kernel.read_bytes()


@pytest.mark.parametrize("name", RECENT)
def test_the_recent_tree_passes_the_gate_up_to_its_downloads(folder, name, tmp_path):
    shutil.copytree(recent_tree(), folder.checkout, symlinks=True)
    origin = {"kind": "archive", "patches": []}
    checkout = {"path": folder.checkout, "origin": origin, "files": read_build_files(folder.checkout)}
    job = job_for(folder, checkout, stated_bazel(checkout["files"]).exact, **RECENT[name])

    with pytest.raises(FleetError) as refusal:
        configure(job, OPTIONS, {}, 600, check_mode=False)

    # What configure or a config gets wrong would come first.
    assert refusal.value.cause == "download-failed", refusal.value
    assert re.search(r"the repository \w+ \(.*SHA-256 [0-9a-f]{64}\)", refusal.value.message)
    if job["toolchain"]["cuda"]:
        assert b".nv_fatbin" in linked_kernel(job, folder, tmp_path).read_bytes()


def linked_kernel(job, folder, scratch):
    """With the folder and the linker that Bazel's options name."""
    options = effective_options(folder.checkout, [f"{folder.checkout}/.bazelrc", folder.bazelrc])
    root = Path([option for option in options if option.startswith("--repo_env=LOCAL_CUDA_PATH=")][-1].split("=")[2])
    for file in ("include/nvml.h", "include/nvJitLink.h", "include/cudnn.h", "lib/libcudnn.so.9", "bin/nvdisasm"):
        assert (root / file).exists()
    (scratch / "third_party/gpus").mkdir(parents=True)
    (scratch / "third_party/gpus/cuda").symlink_to(root)
    compiler, xla = job["toolchain"]["compiler"], f"{folder.checkout}/third_party/xla"
    if compiler["kind"] == "clang":
        assert "--linkopt=-fuse-ld=lld" in options
        driver = [compiler["path"], "-xcuda", f"--cuda-path={root}", "--cuda-gpu-arch=sm_90", "-fPIC"]
    else:
        driver = [root / "bin/nvcc", "--x=cu", "-ccbin", compiler["path"], "-arch=sm_90", "-Xcompiler=-fPIC"]
    includes = [f"-I{path}" for path in (scratch, xla, root / "include")]
    run([*driver, "-std=c++17", *includes, "-c", f"{xla}/{RECENT_KERNEL}", "-o", "kernel.o"], cwd=scratch)
    linking = [option.removeprefix("--linkopt=") for option in options if option.startswith("--linkopt=")]
    run([compiler["path"], "-shared", *linking, "kernel.o", "-o", "kernel.so"], cwd=scratch)
    return scratch / "kernel.so"
