"""What the plan tells configure and Bazel, from the table alone."""

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.filter.feature_flags import feature_flags
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.flags import portable_options
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.requirements import constraints_for

PYTHON_310_FIX = "14966ee409b89df5b9144a6d1a19359dd0bb1f68"


def test_feature_flags_gives_answers_and_options_and_ignores_other_variables():
    flags = feature_flags(
        {"tf_version": "1.15.0", "tf_mkl": "yes", "tf_numa": True, "tf_xla": False, "other": object()}
    )
    assert flags["bazel_flags"] == ["--config=opt", "--config=numa", "--config=mkl"]
    assert flags["configure_env"].items() >= {"TF_ENABLE_XLA": "0", "TF_NEED_CUDA": "0", "TF_NEED_MPI": "0"}.items()
    assert "TF_NEED_JEMALLOC" not in flags["configure_env"]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"tf_version": "1.12.0", "tf_numa": True}, r"undefined-config: tf_numa .* 1\.12\.0 lacks"),
        ({"tf_version": "2.8.0", "tf_mpi": True, "tf_sycl": True}, r"tf_sycl .* lacks.*tf_mpi .* lacks"),
        ({"tf_version": "1.4.0", "tf_rocm": True}, "tf_rocm .* lacks"),
        ({"tf_version": "2.18.0", "tf_cuda": True, "tf_tensorrt": True}, "tf_tensorrt .* lacks"),
        ({"tf_version": "1.4.0", "tf_cuda": "9.0", "tf_nccl": "2.3.5"}, "tf_nccl .* lacks"),
        ({"tf_version": "2.18.0", "tf_bazel_flags": "--config noaws"}, "undefined-config: .*noaws"),
        ({"tf_version": "2.8.0", "tf_tensorrt": True}, "tf_tensorrt needs CUDA"),
        ({"tf_version": "2.8.0", "tf_cuda": True, "tf_rocm": True}, "exclude each other"),
        ({"tf_version": "2.8.0", "tf_cuda": True, "tf_configure_env": {"TF_NEED_CUDA": 0}}, "contradicts tf_cuda"),
        ({"tf_version": "2.2.0", "tf_bazel_flags": "--config=native_arch_linux"}, "the builder's CPU"),
        ({"tf_version": "1.12.0", "tf_cuda": "9.0", "tf_bazel_version": "0.19.0"}, "undefined-config: .*bazel.rc"),
        ({"tf_version": "1.15.0", "tf_package": "tflite_runtime"}, "wrong-build-target"),
        ({"tf_version": "2.14.1", "tf_package": "tflite_runtime", "tf_cuda": True}, "nothing that tf_cuda"),
        ({"tf_version": "2.14.1", "tf_source": "debian"}, "only tflite_runtime"),
        ({"tf_version": "2.15.0", "tf_source": "debian", "tf_package": "tflite_runtime"}, r"is TensorFlow 2\.14\.1"),
        ({"tf_mkl": True}, "tf_version is not set"),
        ({"tf_version": "2.8.0", "tf_mlk": True}, "tf_mkl"),
        ("2.8.0", "takes a mapping"),
    ],
)
def test_what_a_release_cannot_give_is_an_error_that_says_so(values, said):
    with pytest.raises(AnsibleFilterError, match=said):
        feature_flags(values)


def test_a_commit_leaves_the_verdict_on_a_setting_to_its_checkout(ask):
    asked = ask("0123abc", mpi=True)
    assert not asked.errors
    assert "checkout of 0123abc decides" in asked.warnings[0].message


@pytest.mark.parametrize(("version", "xla"), [("1.11.0", "0"), ("1.12.0", "1"), ("2.16.1", "1")])
def test_xla_is_as_the_release_has_it(ask, version, xla):
    assert ask(version).plan.configure_env["TF_ENABLE_XLA"] == xla


def test_xla_is_really_turned_off_where_the_tree_turns_it_on(ask):
    assert "--define=with_xla_support=false" in ask("2.8.0", xla=False).plan.command


def test_the_targets_flags_reach_only_the_targets_code(ask):
    plan = ask("2.8.0", cpu="Clovertown", copts="-O3 -mfpmath=sse").plan
    assert plan.configure_env["CC_OPT_FLAGS"] == "-O3"
    copts = [flag for flag in plan.command if "copt" in flag]
    assert copts == ["--copt=-march=core2", "--copt=-mno-sse4.2", "--copt=-mfpmath=sse"]


@pytest.mark.parametrize(
    "copts", [["-O3", '-DNAME="two words"'], ["-include", "my header.h"], ["-mllvm", "-polly"], ["-DA=#1", "-O2"]]
)
def test_flags_that_configure_would_split_or_part_stay_as_they_are(ask, copts):
    plan = ask("2.8.0", copts=copts).plan
    assert plan.bazel_flags[-len(copts) :] == [f"--copt={copt}" for copt in copts]
    assert plan.configure_env["CC_OPT_FLAGS"] == "-Wno-sign-compare"


@given(st.sampled_from(["-march=native", "-mtune=native", "-mcpu=native", "-mcpu=native+crc"]), st.booleans())
def test_no_native_flag_survives_wherever_it_is_typed(ask, flag, cpu_known):
    plan = ask(
        "1.15.0",
        cpu="Haswell" if cpu_known else "auto",
        copts=[flag, "-O3"],
        configure_env={"CC_OPT_FLAGS": flag, "CFLAGS": f"{flag} -g {flag}"},
        bazel_flags=[f"--copt={flag}", "--host_copt", flag, f"--per_file_copt=x@{flag},-O1", "--keep_going"],
    ).plan
    assert "native" not in repr((plan.configure_env, plan.command))
    assert (plan.configure_env["CC_OPT_FLAGS"], plan.configure_env["CFLAGS"]) == ("-O3", "-g")
    assert plan.bazel_flags[-2:] == ["--per_file_copt=x@-O1", "--keep_going"]
    assert ("--copt=-march=haswell" in plan.command) == cpu_known


@pytest.mark.parametrize(
    ("given_options", "left"),
    [
        (["--per_file_copt=x@-march=native"], []),
        (["--copt=-Wa,-march=native"], []),
        (["--repo_env=BAZEL_CXXOPTS=-O2:-march=native:-g"], ["--repo_env=BAZEL_CXXOPTS=-O2:-g"]),
        (["--copt=-DARCH=native", "--copt="], ["--copt=-DARCH=native", "--copt="]),
    ],
)
def test_only_the_native_flag_leaves_an_option(given_options, left):
    assert portable_options(given_options) == left


def test_debians_lite_builds_with_its_own_bazel_and_no_downloads(ask):
    asked = ask("2.14.1", source="debian", package="tflite_runtime", python="3.11")
    assert (asked.plan.bazel, asked.plan.problems, asked.plan.constraints) == ("6.5.0", [], ["numpy<2"])
    assert asked.plan.command == [
        *("bazel", "build", "--config=opt", "--config=monolithic", "--define=tflite_kernel_use_xnnpack=false"),
        "--experimental_repository_disable_download",
        "//tensorflow/lite/python/interpreter_wrapper:_pywrap_tensorflow_interpreter_wrapper.so",
    ]


@pytest.mark.parametrize(("version", "target"), [("2.16.2", ":build_pip_package"), ("2.17.0", ":wheel")])
def test_the_wheel_target_changes_with_2_17(ask, version, target):
    assert ask(version).plan.targets == ["//tensorflow/tools/pip_package" + target]


def test_hermetic_python_is_told_the_wheels_python(ask):
    command = ask("2.17.0", python="3.10").plan.command
    assert {"--repo_env=TF_PYTHON_VERSION=3.10", "--repo_env=HERMETIC_PYTHON_VERSION=3.10"} <= set(command)


def test_a_configure_that_takes_no_empty_answer_gets_one_that_bazel_then_clears(ask):
    plan = ask("2.18.0", cuda=True).plan
    assert all(plan.configure_env.values())
    assert plan.command.index("--repo_env=LOCAL_CUDA_PATH=") > plan.command.index("--config=cuda")
    assert plan.configure_env["HERMETIC_CUDA_VERSION"] == "12.5.1"


@pytest.mark.parametrize(("version", "nccl"), [("1.4.0", None), ("1.10.0", "1.3"), ("1.13.1", "2"), ("1.15.0", "")])
def test_the_default_nccl_is_said_in_each_eras_words(ask, version, nccl):
    assert ask(version, cuda=True).plan.configure_env.get("TF_NCCL_VERSION") == nccl


@pytest.mark.parametrize(("version", "lowest"), [("1.15.0", "3.5"), ("2.15.0", "6.0")])
def test_the_default_capabilities_are_ones_that_the_toolkit_has(ask, version, lowest):
    assert ask(version, cuda=True).plan.configure_env["TF_CUDA_COMPUTE_CAPABILITIES"].split(",")[0] == lowest


@pytest.mark.parametrize(
    ("version", "values", "present", "absent"),
    [
        ("2.19.0", {"compiler": "clang-19"}, "--copt=-Wno-c23-extensions", "--copt=-Wno-gnu-offsetof-extensions"),
        ("2.19.0", {"compiler": "clang-18"}, "--copt=-Wno-gnu-offsetof-extensions", "--copt=-Wno-c23-extensions"),
        ("2.14.1", {"numa": True}, "--define=with_numa_support=true", "--config=numa"),
        ("2.13.0", {"numa": True}, "--config=numa", "--define=with_numa_support=true"),
        ("2.18.0", {"compiler": "gcc-12", "cpu": "Zen 2"}, "--define=xnn_enable_avxvnniint8=false", "--config=cuda"),
        ("2.18.0", {"compiler": "gcc-13", "cuda": True}, "--repo_env=CUDA_NVCC=1", "--config=cuda_clang"),
        ("2.8.0", {"mkl": True, "cpu": "Graviton 2"}, "--config=mkl_aarch64", "--config=mkl"),
    ],
)
def test_options_follow_the_release_and_the_toolchain(ask, version, values, present, absent):
    asked = ask(version, **values)
    assert (present in asked.plan.command, absent in asked.plan.command, asked.errors) == (True, False, [])


def test_arm_gets_the_first_bazel_that_exists_for_it(ask):
    assert [ask("2.4.1", cpu=cpu).plan.bazel for cpu in ("Raspberry Pi 4", "Haswell")] == ["3.4.0", "3.1.0"]


@pytest.mark.parametrize(
    ("values", "picked", "told"),
    [
        ({}, True, False),
        ({"source": "git@github.com:tensorflow/tensorflow.git"}, True, False),
        ({"python": "3.9"}, False, False),
        ({"patches": [PYTHON_310_FIX[:10]]}, False, False),
        ({"source": "/srv/fork.git"}, False, True),
        ({"source": "https://github.com/tensorflow/tensorflow/archive/v2.7.0.tar.gz"}, False, True),
    ],
)
def test_an_upstream_commit_is_picked_only_from_a_source_that_has_it(ask, values, picked, told):
    asked = ask("2.7.0", **{"python": "3.10", **values})
    assert [patch["commit"] for patch in asked.plan.patches] == [PYTHON_310_FIX] * picked
    assert any(PYTHON_310_FIX in warning.remedy for warning in asked.warnings) == told


@pytest.mark.parametrize(("ref", "patches"), [("2.9.3", 1), ("2.10.0", 1), ("2.10.1", 0), ("r2.10", 0)])
def test_a_fix_ends_with_the_patch_release_that_has_it(ask, ref, patches):
    assert len(ask(ref).plan.patches) == patches


def test_a_bazel_above_the_maximum_is_a_warning_and_configure_is_told(ask):
    asked = ask("2.8.0", bazel_version="5.1.0")
    assert ([warning.cause for warning in asked.warnings], asked.errors) == (["bazel-version"], [])
    assert (asked.plan.bazel, asked.plan.configure_env["TF_IGNORE_MAX_BAZEL_VERSION"]) == ("5.1.0", "1")


@pytest.mark.parametrize(
    ("package", "version", "python", "constraints"),
    [
        ("tensorflow", "2.14.0", "3.11", ["numpy<2", "setuptools<81"]),
        ("tensorflow-cpu", "2.7.1", "3.8", ["numpy<2", "wrapt<1.15", "protobuf<3.20"]),
        ("tensorflow_gpu", "1.15.0rc3", "3.6", ["numpy<1.19", "protobuf<3.20", "h5py<3"]),
        ("tensorflow", "1.15.0", "3.11", ["numpy<2", "protobuf<3.20", "setuptools<81"]),
        ("tflite_runtime", "2.7.0", "3.9", ["numpy<2"]),
        ("tensorflow", "2.18.0rc0", "3.12", ["flatbuffers<2018", "setuptools<81"]),
        ("tensorflow", "2.21.0", "3.12", ["flatbuffers<2018"]),
        ("tensorflow-io", "0.23.1", "3.9", []),
    ],
)
def test_old_releases_get_the_bounds_that_they_forgot_as_far_as_the_python_allows(
    package, version, python, constraints
):
    assert constraints_for(package, version, python) == constraints
