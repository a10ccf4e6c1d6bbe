"""The stand-ins are as strict as the releases that they stand for, and their wheels really compute."""

import platform
import signal
import zipfile

import pytest

from tests.support import gpu, standins, tools
from tests.support.compiler import FaultyCompiler
from tests.support.machine import require, run

LITE = "tensorflow/lite/python/interpreter_wrapper"
# era: a Bazel that it accepts, one that it refuses, and its yes-or-no questions
QUESTIONS = {
    "1.4.0": ("0.5.4", "0.5.3", "JEMALLOC GCP HDFS S3 GDR VERBS OPENCL MPI CUDA TF_ENABLE_XLA"),
    "r1.12": (
        "0.17.2",
        "0.14.1",
        "IGNITE OPENCL_SYCL ROCM MPI CUDA TF_ENABLE_XLA TF_DOWNLOAD_CLANG TF_SET_ANDROID_WORKSPACE",
    ),
    "1.15.0-rc3": (
        "0.26.1",
        "0.27.0",
        "OPENCL_SYCL ROCM MPI CUDA TF_ENABLE_XLA TF_DOWNLOAD_CLANG TF_SET_ANDROID_WORKSPACE",
    ),
    "2.7.0": ("3.7.2", "3.7.1", "ROCM CUDA TF_DOWNLOAD_CLANG TF_SET_ANDROID_WORKSPACE"),
    "2.8.0": ("4.2.2", "5.0.0", "ROCM CUDA TF_DOWNLOAD_CLANG TF_SET_ANDROID_WORKSPACE"),
    "2.14.1": ("6.1.0", None, "ROCM CUDA CLANG TF_SET_ANDROID_WORKSPACE"),
    "2.17.0": ("6.5.0", None, "ROCM CUDA CLANG TF_SET_ANDROID_WORKSPACE"),
    "2.20.0": ("7.4.1", None, "ROCM CUDA CLANG TF_SET_ANDROID_WORKSPACE"),
    "2.22.0": ("7.7.0", None, "ROCM CUDA CLANG TF_SET_ANDROID_WORKSPACE"),
}


def answers_for(era):
    names = [name if name.startswith("TF_") else f"TF_NEED_{name}" for name in QUESTIONS[era][2].split()]
    return {**dict.fromkeys(names, "0"), "CC_OPT_FLAGS": "-O3", "PYTHON_LIB_PATH": "/usr/lib/python3"}


def build(host, era, *arguments, env=None, check=True):
    host.run(["git", "clone", "-qb", standins.ERAS[era]["tag"], standins.repository(), "source"])
    answers = {**answers_for(era), "PYTHON_BIN_PATH": tools.SYSTEM_PYTHON, "TF_IGNORE_MAX_BAZEL_VERSION": "1"}
    host.run(["./configure"], env={**answers, **(env or {})}, cwd="/home/tf/source")
    return bazel_build(host, *arguments, env=env, check=check)


def bazel_build(host, *arguments, **options):
    command = ["bazel", "build", "--experimental_repository_disable_download", "--config=opt", *arguments]
    return host.run(command, cwd="/home/tf/source", **options)


@pytest.mark.parametrize("era", standins.ERAS)
def test_configure_fails_on_any_unanswered_question_and_on_the_wrong_bazel(era, tmp_path):
    accepted, refused, _ = QUESTIONS[era]
    answers = answers_for(era)
    standins.write_checkout(era, tmp_path)
    (tmp_path / "bazel").write_text('#!/bin/sh\necho "bazel $VERSION"\n')
    (tmp_path / "bazel").chmod(0o755)

    def configure(answers, bazel=accepted):
        env = {"PATH": f"{tmp_path}:/usr/bin", "VERSION": bazel, "PYTHON_BIN_PATH": tools.SYSTEM_PYTHON, **answers}
        return run([tmp_path / "configure"], env=env, check=False)

    assert configure(answers).returncode == 0
    assert "--copt=-O3" in (tmp_path / ".tf_configure.bazelrc").read_text()
    for forgotten in answers:
        finished = configure({name: value for name, value in answers.items() if name != forgotten})
        assert (finished.returncode, finished.stderr) == (1, f"Unanswered question: please specify {forgotten}.\n")
    if refused:
        assert "your bazel installation" in configure(answers, refused).stderr


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("grpc/log_linux.cc", "gettid"),
        ("hwloc/topology.c", "sys/sysctl.h"),
        ("com_google_absl/absl/synchronization/graphcycles.cc", "numeric_limits"),
    ],
)
def test_an_old_releases_bundled_code_does_not_compile_unaided(name, said, tmp_path):
    source = standins.write_checkout("1.15.0-rc3", tmp_path) / "bundled" / name
    assert said in run(["gcc", "-fsyntax-only", source], check=False).stderr


@pytest.mark.in_turns
def test_configure_turns_cuda_on_only_with_the_versions_that_the_host_has(fleet):
    host = fleet.add("builder")
    root = gpu.add_cuda(host, "11.5")
    gpu.add_cudnn(host, "8.3.1", root)
    host.run(["tar", "xf", standins.archive("2.7.0"), "--strip-components=1"])
    answers = {
        **answers_for("2.7.0"),
        **{"TF_NEED_CUDA": "1", "TF_NEED_TENSORRT": "0", "TF_CUDA_CLANG": "0", "TF_CUDA_PATHS": root},
        **{"TF_CUDA_COMPUTE_CAPABILITIES": "6.1", "GCC_HOST_COMPILER_PATH": "/usr/bin/gcc", "TF_CUDA_VERSION": "11.5"},
        **{"PYTHON_BIN_PATH": tools.SYSTEM_PYTHON, "TF_IGNORE_MAX_BAZEL_VERSION": "1"},
    }

    assert "cudnn.h" in host.run(["./configure"], env={**answers, "TF_CUDNN_VERSION": "7"}, check=False).stderr
    host.run(["./configure"], env={**answers, "TF_CUDNN_VERSION": "8"})
    assert "build --config=cuda\n" in host.read("/home/tf/.tf_configure.bazelrc")


@pytest.mark.in_turns
def test_the_faulty_compiler_fails_in_gccs_own_words_and_bazel_repeats_only_that_file(fleet):
    host, gcc = fleet.add("builder"), FaultyCompiler(fleet.public / "gcc")
    target = f"//{LITE}:_pywrap_tensorflow_interpreter_wrapper.so"
    options = {"env": {"CC": gcc.path}, "check": False}

    gcc.kill("conv.c")
    assert "Killed signal terminated program cc1" in build(host, "2.14.1", "-k", target, **options).stderr
    gcc.segfault("conv.c")
    assert "internal compiler error: Segmentation fault" in bazel_build(host, target, **options).stderr
    gcc.reject("conv.c")
    assert "undeclared_name" in bazel_build(host, target, **options).stderr
    gcc.release("conv.c")
    assert bazel_build(host, target, **options).returncode == 0
    assert sorted(gcc.finished("builder")) == standins.SOURCES


def test_a_wheel_built_for_avx2_dies_on_a_core_2(tmp_path):
    require(platform.machine() == "x86_64", "the CPU to emulate is x86-64")

    def status(march):
        for wheel in (standins.wheel(copts=[f"-march={march}"]), tools.pypi_wheel("six")):
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(tmp_path / march)
        program = "import tensorflow as tf; assert tf.matmul([[2.]], [[3.]]).numpy() == [[6.]]"
        qemu = ["prlimit", "--core=0", "qemu-x86_64", "-cpu", "core2duo", tools.SYSTEM_PYTHON, "-S", "-c", program]
        return run(qemu, cwd=tmp_path / march, check=False).returncode

    assert (status("core2"), status("haswell")) == (0, -signal.SIGILL)
