import sys

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.check_options import mismatches

PYTHON = f"--action_env=PYTHON_BIN_PATH={sys.executable}"
CUDA = {
    "TF_NEED_CUDA": "1",
    "TF_CUDNN_VERSION": "7.4.2",
    "TF_CUDA_COMPUTE_CAPABILITIES": "6.1,7.0",
    "GCC_HOST_COMPILER_PATH": "/usr/bin/gcc-6",
}
WITH_CUDA = [
    PYTHON,
    "--config=cuda",
    "--action_env=TF_CUDNN_VERSION=7",
    "--action_env=TF_CUDA_COMPUTE_CAPABILITIES=7.0,6.1",
    "--action_env=GCC_HOST_COMPILER_PATH=/usr/bin/gcc-6",
]


@pytest.mark.parametrize(
    ("asked", "options"),
    [
        (CUDA, WITH_CUDA),
        ({"TF_ENABLE_XLA": "0"}, [PYTHON, "--define=with_xla_support=true", "--define=with_xla_support=false"]),
        ({"CC_OPT_FLAGS": r"-O3 -DA=\"b\""}, [PYTHON, "--config=opt", "--copt=-O3", '--copt=-DA="b"']),
    ],
)
def test_answers_that_took_effect_pass(job, asked, options):
    job["configure_env"] |= asked
    assert mismatches(job, options) == []


@pytest.mark.parametrize(
    ("asked", "options", "cause", "named"),
    [
        (CUDA, [PYTHON], "cuda-not-found", "CUDA should be on"),
        (CUDA, [*WITH_CUDA, "--repo_env=TF_NEED_CUDA=0"], "cuda-not-found", "CUDA should be on"),
        (CUDA, [*WITH_CUDA, "--action_env=TF_CUDNN_VERSION=8"], "cuda-not-found", "TF_CUDNN_VERSION"),
        (CUDA, WITH_CUDA[:-1], "bad-setting", "GCC_HOST_COMPILER_PATH"),
        (
            CUDA,
            [*WITH_CUDA, "--action_env=TF_CUDA_COMPUTE_CAPABILITIES=3.5,7.0"],
            "unsupported-compute-capability",
            "3.5,7.0",
        ),
        ({}, [PYTHON, "--config=cuda"], "bad-setting", "CUDA should be off"),
        ({}, ["--action_env=PYTHON_BIN_PATH=/usr/bin/python2"], "bad-setting", "python2"),
        ({"TF_ENABLE_XLA": "0"}, [PYTHON, "--define=with_xla_support=true"], "bad-setting", "XLA"),
        ({"TF_NEED_MPI": "1"}, [PYTHON], "bad-setting", "MPI"),
        ({"TF_NEED_CLANG": "0"}, [PYTHON, "--action_env=CLANG_COMPILER_PATH=/c"], "bad-setting", "Clang"),
        ({"CC_OPT_FLAGS": "-O3"}, [PYTHON, "--config=opt"], "bad-setting", "-O3"),
        ({}, [PYTHON, "--host_copt=-march=native"], "bad-setting", "native"),
        ({}, [PYTHON, "--per_file_copt=.*@-mcpu=native"], "bad-setting", "native"),
    ],
)
def test_an_answer_that_was_lost_is_named(job, asked, options, cause, named):
    job["configure_env"] |= asked
    (problem,) = mismatches(job, options)
    assert problem.cause == cause
    assert named in problem.message


def test_a_cuda_recipe_yields_no_cpu_wheel_even_if_an_answer_says_so(job):
    job["recipe"]["cuda"] = {"version": "10.1"}
    job["configure_env"]["TF_NEED_CUDA"] = "0"
    assert [problem.cause for problem in mismatches(job, [PYTHON])] == ["cuda-not-found"]
