"""Each shipped inventory, through build.yml to an installed wheel, against the stand-in of its era.

An overlay changes only what the fleet cannot have: the source, the package index, the CPU and the tools' versions.
"""

import email
import re
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support import bazels, builds, gpu, standins, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet
from tests.support.machine import require

pytestmark = pytest.mark.in_turns

ENVIRONMENTS = f"{builds.HOME}/environments"
PYTHON = f"{ENVIRONMENTS}/default/bin/python"
FIX_FOR_PYTHON_3_10 = "14966ee409b89df5b9144a6d1a19359dd0bb1f68"
# The fleet's GCC is newer than these recipes' CUDA accepts, and no nvcc runs.
OLD_CUDA = {"tf_skip_checks": ["compiler-too-new-for-cuda"], "tf_cpu": "auto"}


def overlay(era, host, *pythons):
    """Gives the host these Pythons, and returns settings that leave tf_python to the inventory."""
    for version in pythons:
        host.run(["ln", "-s", tools.python(version), f"/usr/local/bin/python{version}"], root=True)
    settings = standins.settings(era, tools.python(pythons[0]))
    wheels = [folder for version in pythons for folder in tools.small_wheels(tools.python(version))]
    # Python 2's environment may be made by the host's Python 3.
    wheels += tools.small_wheels() if "2.7" in pythons else []
    settings["tf_network_env"]["PIP_FIND_LINKS"] = " ".join(map(str, wheels))
    del settings["tf_python"]
    return settings | {"tf_home": builds.HOME}


def with_own_bazel(settings, *versions):
    """A mirror that has the Bazel of the inventory's override, and those others."""
    return settings | {"tf_bazel_mirror": bazels.mirror(*versions).as_uri()}


def answers_on(host):
    """What each configure wrote."""
    paths = host.run(["find", f"{builds.HOME}/builds", "-maxdepth", "3", "-name", ".tf_configure.bazelrc"]).stdout
    return [host.read(path) for path in paths.split()]


def gpus_seen(host, python):
    return host.run([python, "-c", "import tensorflow as tf; print(tf.test.is_gpu_available())"]).stdout == "True\n"


def test_gruenau9_builds_with_its_cuda_answers_into_the_systems_python(fleet, controller):
    host = fleet.add("gruenau9", cpu="haswell")
    gpu.add_gpu(host, "Tesla V100", "7.0")
    gpu.add_cuda(host, "10.1")
    gpu.add_cudnn(host, "7.4.2", "/opt/cuda")
    settings = overlay("1.15.0-rc3", host, "3.6") | OLD_CUDA
    # The inventory names /usr/bin/python3 and /usr/bin/gcc-6. Ansible keeps the Python that was there.
    ansibles = host.run(["realpath", tools.SYSTEM_PYTHON]).stdout.strip()
    host.run(["cp", "-a", tools.python("3.6").parent.parent, "/opt/python"], root=True)
    for link in ("/usr/bin/python3", "/usr/local/bin/python3.6"):
        host.run(["ln", "-sf", "/opt/python/bin/python3.6", link], root=True)
    host.run("ln -s gcc /usr/bin/gcc-6 && ln -s g++ /usr/bin/g++-6", root=True)
    controller.overlay("institute", settings | {"tf_install": "system", "ansible_python_interpreter": ansibles})

    controller.playbook("build.yml", "-l", "gruenau9").succeeded()

    report = standins.report(host, "/usr/bin/python3")
    assert (report["version"], report["file"].startswith("/opt/python/")) == ("1.15.0-rc3", True)
    assert {"opt", "numa", "cuda", "mkl", "monolithic"} <= set(report["configs"])
    assert "with_xla_support" in report["defines"]
    assert {"-D_GLIBCXX_USE_CXX11_ABI=0", "-O3", "-fstack-protector", "-march=haswell"} <= set(report["copts"])
    assert gpus_seen(host, "/usr/bin/python3")
    (answers,) = answers_on(host)
    for line in ('TF_CUDA_VERSION="10.1"', 'TF_CUDNN_VERSION="7.4.2"'):
        assert line in answers
    (launcher,) = re.findall(r'GCC_HOST_COMPILER_PATH="(.*)"', answers)
    assert "exec /usr/bin/gcc-6 " in host.read(launcher)
    assert 'TF_CUDA_PATHS="/usr/,/usr/include/,/usr/local/cuda-10.1/,' in answers
    (manifest,) = builds.manifests(controller)
    assert manifest["wheel"]["name"] == "tensorflow-1.15.0rc3-cp36-cp36m-linux_x86_64.whl"


def test_the_celeron_builds_without_avx_in_little_memory_with_the_bazel_that_it_names(fleet, controller):
    host = fleet.add("celeron", cpu="celeron", memory_mb=4096)
    controller.overlay("no_avx", with_own_bazel(overlay("2.8.0", host, "3.9"), "4.2.2"))

    controller.playbook("build.yml", "-l", "celeron").succeeded()

    report = standins.report(host, "qemu-x86_64", "-cpu", "Westmere", PYTHON)
    assert (report["version"], report["configs"]) == ("2.8.0", ["monolithic", "opt"])
    assert "__SSE4_2__" in report["macros"]
    assert "__AVX__" not in report["macros"]
    assert " build --jobs=1 " in builds.log(controller).read_text()
    assert builds.manifests(controller)[0]["built"]["tools"]["bazel"] == "4.2.2"
    assert builds.manifests(controller)[0]["wheel"]["name"] == "tensorflow-2.8.0-cp39-cp39-linux_x86_64.whl"


@pytest.mark.slow
def test_anaconda_gets_a_conda_environment_for_the_cpu_and_one_for_the_gpu():
    require(shutil.which("micromamba"), "conda environments need micromamba on PATH")
    with Fleet(online=True) as fleet:
        host, controller = fleet.add("workstation", cpu="haswell"), Controller(fleet)
        host.write("/home/tf/.local/bin/micromamba", Path(shutil.which("micromamba")).read_bytes(), mode=0o755)
        gpu.add_gpu(host)
        gpu.add_cuda(host, "9.0")
        gpu.add_cudnn(host, "7.0.3", "/usr")
        controller.overlay("anaconda", overlay("1.4.0", host, "3.6") | OLD_CUDA | {"tf_compiler": "/usr/bin/gcc"})

        controller.playbook("build.yml").succeeded()

        for name in ("cpu", "gpu"):
            python = f"{ENVIRONMENTS}/{name}/bin/python"
            report = standins.report(host, python)
            assert host.exists(f"{ENVIRONMENTS}/{name}/conda-meta")
            assert report["version"] == "1.4.0"
            assert ("cuda" in report["configs"], gpus_seen(host, python)) == (name == "gpu",) * 2
            assert [define for define in report["defines"] if define.startswith("with_")] == ["with_jemalloc"]
        assert sum('CUDNN_INSTALL_PATH="/usr"' in answers for answers in answers_on(host)) == 1


def test_fedora_gets_the_cherry_pick_the_real_gcc_two_bazels_and_tensorflow_io(fleet, controller):
    host = fleet.add("ryzen", cpu="haswell")
    gpu.add_gpu(host)
    gpu.add_cudnn(host, "8.3.1", gpu.add_cuda(host, "11.5"))
    host.write("/usr/bin/ccache", "#!/bin/sh\ntouch /tmp/ccache-ran\nexit 1\n", mode=0o755, root=True)
    for name in ("gcc", "g++", "cc", "c++"):
        host.run(["ln", "-s", "/usr/bin/ccache", f"/usr/local/bin/{name}"], root=True)
    # Known fixes are picked only from upstream's repository. In this one a tag stands for the commit.
    upstream = fleet.public / "github.com/tensorflow/tensorflow"
    standins.git(fleet.public, "clone", "-q", "--mirror", standins.repository(), upstream)
    standins.git(upstream, "update-ref", f"refs/tags/{FIX_FOR_PYTHON_3_10}", standins.spare_commit())
    settings = with_own_bazel(overlay("2.7.0", host, "3.10"), "3.7.1")
    controller.overlay("fedora", settings | OLD_CUDA | {"tf_source": upstream, "tf_compiler": "gcc"})

    controller.playbook("build.yml").succeeded()

    report = standins.report(host, PYTHON)
    assert (report["version"], report["variant"], gpus_seen(host, PYTHON)) == ("2.7.0", "picked", True)
    assert not host.exists("/tmp/ccache-ran")
    for package in ("tensorflow_io", "tensorflow_io_gcs_filesystem"):
        said = host.run([PYTHON, "-c", f"import {package} as io; print(io.BUILT_AGAINST, io.HAS_AVX)"]).stdout
        assert said.split() == ["2.7.0+picked", "True"]
        (path,) = controller.wheelhouse.glob(f"builds/*/dependencies/{package}-0.23.1-cp310-*.whl")
        with zipfile.ZipFile(path) as wheel:
            metadata = email.message_from_bytes(wheel.read(f"{package}-0.23.1.dist-info/METADATA"))
            assert {name.split("/")[0] for name in wheel.namelist()} == {package, f"{package}-0.23.1.dist-info"}
        assert metadata["Requires-Python"] == ">=3.7"
    (manifest,) = builds.manifests(controller)
    assert (manifest["built"]["tools"]["bazel"], manifest["built"]["tools"]["io_bazel"]) == ("3.7.1", tools.BAZEL)


def test_ubuntu_gets_nccl_from_an_archive_for_two_pythons_in_virtual_environments_and_the_users_site(fleet, controller):
    host = fleet.add("xenial", cpu="haswell")
    gpu.add_gpu(host, "GeForce GTX 750 Ti", "5.0")
    gpu.add_cudnn(host, "7.3.1", gpu.add_cuda(host, "10.0"))
    gpu.add_nccl(host, "2.3.5", "/tmp/nccl_2.3.5")
    host.run("tar -cJf /srv/nccl.txz -C /tmp nccl_2.3.5 && rm -r /tmp/nccl_2.3.5", root=True)
    places = {"tf_environments": {"venv": {}, "site": {"tf_install": "user"}}, "tf_cuda_files": ["/srv/nccl.txz"]}
    settings = with_own_bazel(overlay("r1.12", host, "2.7", "3.5"), "0.17.2")
    controller.overlay("ubuntu_nccl", settings | OLD_CUDA | places)

    controller.playbook("build.yml").succeeded()

    for version in ("2.7", "3.5"):
        for python, folder in (
            (f"{ENVIRONMENTS}/venv-py{version}/bin/python", builds.HOME),
            (f"python{version}", "/home/tf/.local"),
        ):
            report = standins.report(host, python)
            assert (report["version"], report["file"].startswith(folder)) == ("1.12.3", True)
            assert "-march=haswell" in report["copts"]
            assert gpus_seen(host, python)
    assert sorted(manifest["wheel"]["name"].split("-")[3] for manifest in builds.manifests(controller)) == [
        "cp27mu",
        "cp35m",
    ]
    for answers in answers_on(host):
        assert 'TF_NCCL_VERSION="2.3.5"' in answers
        assert f'NCCL_INSTALL_PATH="{builds.HOME}/tools/cuda/' in answers


def test_the_newest_release_builds_with_hermetic_cuda_and_with_a_local_toolkit(fleet, controller):
    host = fleet.add("toolkit", cpu="haswell")
    gpu.add_gpu(host, "NVIDIA H100", "9.0")
    gpu.add_cuda(host, "12.8")
    gpu.add_cudnn(host, "9.10.2", "/opt/cudnn-9.10")
    # Bazel's download serves the build. To run the wheel, a host needs the libraries all the same.
    other = fleet.add("hermetic", cpu="haswell")
    gpu.add_gpu(other, "NVIDIA L40", "8.9")
    gpu.add_cudnn(other, "9.10.2", gpu.add_cuda(other, "12.5"))
    overlay("2.22.0", other, "3.12")
    own = {"tf_cpu": "auto", "tf_builder": "self", "tf_compiler": "/usr/bin/gcc"}  # Clang would be downloaded
    controller.overlay("newest", overlay("2.22.0", host, "3.12") | own)

    controller.playbook("build.yml").succeeded()

    for each in (host, other):
        report = standins.report(each, PYTHON)
        assert (report["version"], gpus_seen(each, PYTHON)) == ("2.22.0", True)
        assert {"cuda", "cuda_wheel"} <= set(report["configs"])
    (local,), (hermetic,) = answers_on(host), answers_on(other)
    (merged,) = set(re.findall(r'LOCAL_CUD\w+_PATH="(.*)"', local))
    linked = host.run(["readlink", f"{merged}/include/cuda.h", f"{merged}/include/cudnn.h"]).stdout.split()
    assert linked == ["/usr/local/cuda-12.8/include/cuda.h", "/opt/cudnn-9.10/include/cudnn.h"]
    assert 'HERMETIC_CUDA_VERSION="12.5.1"' in hermetic
    assert "LOCAL_" not in hermetic
    names = [manifest["wheel"]["name"] for manifest in builds.manifests(controller)]
    assert names == ["tensorflow-2.22.0-cp312-cp312-linux_x86_64.whl"] * 2
