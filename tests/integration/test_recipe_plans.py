"""Each shipped inventory's offline plan, against the answers and commands of the build that it repeats."""

import functools

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of
from tests.support.controller import Controller

SCRIPT = "//tensorflow/tools/pip_package:build_pip_package"
# If one of these moves, an upgrade of tffleet starts a build.
RELEASED_IDS = {
    "anaconda": "8bfac71a a214534e",
    "fedora": "08345811",
    "institute": "10fb8725 24916807 332ea923 afe0aa62 cc026623 d4d1727f f0d939d0",
    "newest": "0d9fcf02 b1ed914f",
    "no_avx": "6b50cedc a977a208",
    "ubuntu_nccl": "867b51dc f113b9bd",
}


@pytest.fixture(scope="module")
def builds():
    controller = Controller()

    @functools.cache
    def of(inventory):
        plan = controller.tffleet("plan", "-i", f"inventories/{inventory}", "--offline", "--json").succeeded().json()
        assert [problem for problem in plan["problems"] if problem["severity"] == "error"] == []
        return plan["builds"]

    yield of
    controller.close()


def of_host(builds, host):
    (build,) = (build for build in builds if host in build["hosts"])
    return build


def configs(build):
    return [word.removeprefix("--config=") for word in build["command"] if word.startswith("--config=")]


def assert_answers(build, **answers):
    assert {name: build["configure_env"].get(name) for name in answers} == answers


@pytest.mark.parametrize("inventory", RELEASED_IDS)
def test_ids_stay_as_released(builds, inventory):
    def as_released(build):
        """A recipe that gave wrong numbers has one more input, and that alone has moved its id."""
        inputs = {name: value for name, value in build["recipe"].items() if name != "mended"}
        return build["id"] if inputs == build["recipe"] else digest_of(inputs)

    assert sorted(as_released(build)[:8] for build in builds(inventory)) == RELEASED_IDS[inventory].split()


def test_the_institute_has_seven_builds(builds):
    found = {tuple(build["hosts"]): (build["cpu_flags"][0], *configs(build)) for build in builds("institute")}
    assert found == {
        ("desktop1", "desktop2", "desktop3"): ("-march=skylake", "opt", "mkl", "monolithic"),
        ("desktop4", "desktop5"): ("-march=skylake", "opt", "cuda", "mkl", "monolithic"),
        ("gruenau",): ("-march=core2", "opt", "mkl", "monolithic"),
        ("gruenau1",): ("-march=sandybridge", "opt", "numa", "mkl", "monolithic"),
        ("gruenau2", "gruenau3", "gruenau4"): ("-march=skylake-avx512", "opt", "numa", "mkl", "monolithic"),
        ("gruenau5", "gruenau6", "gruenau7", "gruenau8"): ("-march=ivybridge", "opt", "numa", "mkl", "monolithic"),
        ("gruenau9",): ("-march=skylake-avx512", "opt", "numa", "cuda", "mkl", "monolithic"),
    }
    assert len({build["id"] for build in builds("institute")}) == 7
    assert {(build["version"], build["python"], build["bazel"]) for build in builds("institute")} == {
        ("1.15.0rc3", "3.6", "0.26.1")
    }


def test_gruenau9_has_the_seventeen_answers_with_native_resolved(builds):
    build = of_host(builds("institute"), "gruenau9")
    assert_answers(
        build,
        PYTHON_BIN_PATH="/usr/bin/python3",
        PYTHON_LIB_PATH="/usr/lib/python3.6/site-packages",
        TF_ENABLE_XLA="1",
        TF_NEED_OPENCL_SYCL="0",
        TF_NEED_ROCM="0",
        TF_NEED_CUDA="1",
        TF_NEED_TENSORRT="0",
        TF_CUDA_VERSION="10.1",
        TF_CUDNN_VERSION="7.4.2",
        TF_NCCL_VERSION="",
        TF_CUDA_PATHS="/usr/,/usr/include/,/usr/local/cuda-10.1/,/usr/local/cuda-10.1/include/,"
        "/opt/cuda/include/,/opt/cuda/lib64",
        TF_CUDA_COMPUTE_CAPABILITIES="3.5,7.0",
        TF_CUDA_CLANG="0",
        GCC_HOST_COMPILER_PATH="/usr/bin/gcc-6",
        TF_NEED_MPI="0",
        CC_OPT_FLAGS="-D_GLIBCXX_USE_CXX11_ABI=0 -O3 -Wformat -Wformat-security -fstack-protector -fPIC "
        "-Wno-sign-compare",
        TF_SET_ANDROID_WORKSPACE="0",
    )
    assert build["command"] == [
        *("bazel", "build", "--config=opt", "--config=numa", "--config=cuda", "--config=mkl", "--config=monolithic"),
        *("--copt=-march=skylake-avx512", SCRIPT),
    ]


def test_the_desktop_skylake_gets_no_avx512_and_the_clovertown_no_sse4(builds):
    assert "avx512" not in " ".join(of_host(builds("institute"), "desktop4")["command"])
    assert of_host(builds("institute"), "gruenau")["cpu_flags"] == ["-march=core2", "-mno-sse4.2"]


def test_the_celeron_gets_no_avx_and_the_pi_a_build_for_arm(builds):
    celeron, pi = (of_host(builds("no_avx"), host) for host in ("celeron", "raspberrypi"))
    assert celeron["cpu_flags"][0] == "-march=silvermont"
    assert not any(flag.startswith("-mavx") for flag in celeron["cpu_flags"])
    assert pi["cpu_flags"] == ["-march=armv8-a+crc"]
    for build in (celeron, pi):
        assert (build["version"], build["python"], build["bazel"]) == ("2.8.0", "3.9", "4.2.2")
        assert (configs(build), build["command"][-1]) == (["opt", "monolithic"], SCRIPT)


def test_anaconda_gets_a_cpu_build_and_one_for_cuda_9(builds):
    cpu, gpu = sorted(builds("anaconda"), key=lambda build: build["configure_env"]["TF_NEED_CUDA"])
    off = ("TF_NEED_GCP", "TF_NEED_HDFS", "TF_NEED_S3", "TF_ENABLE_XLA", "TF_NEED_GDR", "TF_NEED_VERBS")
    for build in (cpu, gpu):
        assert (build["version"], build["python"], build["bazel"]) == ("1.4.0", "3.6", "0.5.4")
        assert_answers(build, TF_NEED_JEMALLOC="1", TF_NEED_OPENCL="0", TF_NEED_MPI="0", **dict.fromkeys(off, "0"))
    assert (configs(cpu), configs(gpu)) == (["opt"], ["opt", "cuda"])
    assert_answers(
        gpu,
        TF_CUDA_VERSION="9.0",
        CUDA_TOOLKIT_PATH="/usr/local/cuda-9.0",
        TF_CUDNN_VERSION="7.0.3",
        CUDNN_INSTALL_PATH="/usr",
        TF_CUDA_COMPUTE_CAPABILITIES="6.1",
    )


def test_fedora_gets_its_own_bazel_the_real_gcc_and_the_fix_for_python_3_10(builds):
    (build,) = builds("fedora")
    assert (build["version"], build["python"], build["bazel"]) == ("2.7.0", "3.10", "3.7.1")
    request = ["--repo_env=TF_CUDA_COMPUTE_CAPABILITIES=6.1", "--repo_env=TF_NEED_TENSORRT=0"]
    assert build["command"] == [
        "bazel",
        "build",
        "--config=opt",
        "--config=cuda",
        *request,
        "--copt=-march=znver1",
        SCRIPT,
    ]
    assert_answers(
        build,
        TF_CUDA_VERSION="11.5",
        TF_CUDNN_VERSION="8.3.1",
        TF_CUDA_COMPUTE_CAPABILITIES="6.1",
        GCC_HOST_COMPILER_PATH="/usr/bin/gcc",
    )
    assert any(fix["source"].endswith("/51776") for fix in build["fixes"])


def test_ubuntu_gets_a_wheel_with_nccl_for_each_python(builds):
    assert sorted(build["python"] for build in builds("ubuntu_nccl")) == ["2.7", "3.5"]
    off = ("TF_NEED_OPENCL_SYCL", "TF_NEED_ROCM", "TF_NEED_TENSORRT", "TF_NEED_MPI", "TF_SET_ANDROID_WORKSPACE")
    for build in builds("ubuntu_nccl"):
        assert (build["version"], build["bazel"]) == ("r1.12", "0.17.2")
        assert build["command"] == ["bazel", "build", "--config=opt", "--config=cuda", SCRIPT]
        assert_answers(
            build,
            TF_NEED_IGNITE="1",
            TF_ENABLE_XLA="1",
            TF_CUDA_VERSION="10.0",
            CUDA_TOOLKIT_PATH="/usr/local/cuda-10.0",
            TF_CUDNN_VERSION="7.3.1",
            TF_NCCL_VERSION="2.3.5",
            NCCL_INSTALL_PATH="/usr/local/cuda-10.0",
            TF_CUDA_COMPUTE_CAPABILITIES="5.0",
            GCC_HOST_COMPILER_PATH="/usr/bin/gcc",
            CC_OPT_FLAGS="-Wno-sign-compare",
            **dict.fromkeys(off, "0"),
        )


def test_the_newest_release_gets_hermetic_cuda_once_and_local_cuda_once(builds):
    hermetic, local = (of_host(builds("newest"), host) for host in ("hermetic", "toolkit"))
    assert_answers(hermetic, HERMETIC_CUDA_VERSION="12.5.1", HERMETIC_CUDNN_VERSION="9.10.2", LOCAL_CUDA_PATH="")
    assert_answers(local, LOCAL_CUDA_PATH="/usr/local/cuda-12.8", LOCAL_CUDNN_PATH="/opt/cudnn-9.10")
    for build in (hermetic, local):
        assert {"cuda", "cuda_wheel"} <= set(configs(build))
        assert build["command"][-1] == "//tensorflow/tools/pip_package:wheel"
        assert {"--repo_env=HERMETIC_PYTHON_VERSION=3.12", "--repo_env=ML_WHEEL_TYPE=release"} <= set(build["command"])
