"""The filters needs and job, against the stand-in checkouts and their configure scripts."""

import sys

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import apply_patches
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.checkout import release_of
from tests.support import standins
from tests.support.configuring import configure, installed, libraries_for

PIP_BUILD = "tensorflow/tools/pip_package/BUILD"


def refusal(call, *arguments, **options):
    with pytest.raises(AnsibleFilterError) as raised:
        call(*arguments, **options)
    return FleetError.parse(str(raised.value))


@pytest.mark.parametrize("era", standins.ERAS)
@pytest.mark.parametrize("cuda", [False, True], ids=["cpu", "cuda"])
def test_each_eras_configure_is_answered_as_the_plan_foresaw(ask, checkout, tmp_path, era, cuda):
    asked, tree = ask(era, cuda=cuda, mkl=True, monolithic=True, python="3.9"), checkout(era)
    job = asked.job(tree, libraries=libraries_for(asked.needs(tree), tmp_path))
    written = configure(standins.write_checkout(era, tmp_path / "tree"), job, tmp_path)
    assert ("build --config=cuda" in written) == cuda
    assert [*job.bazel_flags, *job.targets] == asked.plan.command[2:]
    # Only paths wait for the builder.
    assert {name for name in job.configure_env.keys() - asked.plan.configure_env.keys() if "_PATH" not in name} == set()


@pytest.mark.parametrize(
    ("era", "variable"), [("r1.12", "NCCL_INSTALL_PATH"), ("2.8.0", "TF_CUDA_PATHS"), ("2.20.0", "LOCAL_NCCL_PATH")]
)
def test_configure_is_told_where_provisioning_found_each_library(ask, checkout, tmp_path, era, variable):
    asked = ask(era, cuda=True, nccl="2.3.5", cuda_hermetic=False)
    versions = {"cuda": asked.recipe.cuda["version"], "cudnn": asked.recipe.cuda["cudnn"], "nccl": "2.3.5"}
    job = asked.job(checkout(era), libraries=[installed(tmp_path, *library) for library in versions.items()])
    written = configure(standins.write_checkout(era, tmp_path / "tree"), job, tmp_path)
    assert any(variable in line and str(tmp_path / "nccl") in line for line in written.splitlines())


@pytest.mark.parametrize("bazel", ["3.7.1", "6.5.0"])
def test_configure_accepts_an_overriding_bazel_on_either_side_of_its_bounds(ask, checkout, tmp_path, bazel):
    asked, tree = ask("2.7.0", bazel_version=bazel), standins.write_checkout("2.7.0", tmp_path / "tree")
    apply_patches(str(tree), asked.plan.patches, None)
    assert "PYTHON_BIN_PATH" in configure(tree, asked.job(checkout("2.7.0")), tmp_path)


def test_a_commit_is_built_as_the_release_that_its_checkout_is(ask, checkout):
    job = ask("0123abc", python="3.6", compiler="gcc-7", numa=True).job(checkout("1.15.0-rc3"))
    assert (job.version, job.packaging, job.toolchain["bazel"]["version"]) == ("1.15.0rc3", "script", "0.26.1")
    assert job.bazel_flags == ["--config=opt", "--config=numa"]
    assert "numpy<1.19" in job.constraints


def test_a_commit_gets_the_checks_that_the_plan_could_not_make(ask, checkout):
    asked = ask("0123abc", python="3.9", compiler="gcc-14")
    assert refusal(asked.needs, checkout("2.8.0")).cause == "compiler-too-new-for-source"


def test_a_forks_files_overrule_the_table(ask, checkout):
    changes = {".bazelversion": "7.1.0\n", PIP_BUILD: 'tf_wheel(name = "wheel")', ".bazelrc": "common:lab --copt=-g\n"}
    asked, tree = ask("2.14.1", bazel_flags="--config=lab"), checkout("2.14.1", changes)
    assert asked.needs(tree)["bazel"] == "7.1.0"
    assert asked.job(tree).targets == ["//tensorflow/tools/pip_package:wheel"]


def test_all_of_a_checkouts_problems_come_together(ask, checkout):
    asked = ask("2.7.0", bazel_flags=["--config=lab", "--config=fast"])
    rc = "build:fast --config=tuned\nbuild:tuned --copt=-march=native\n"
    error = refusal(asked.needs, checkout("2.8.0", {PIP_BUILD: "# name = 'wheel'", ".bazelrc": rc}))
    for said in ("says that it is TensorFlow 2.8.0", "(undefined-config)", "the builder's CPU", "(wrong-build-target)"):
        assert said in error.message


def test_a_named_check_can_be_skipped(ask, checkout):
    tree = checkout("2.8.0")
    assert refusal(ask("2.8.0", bazel_flags="--config=lab").needs, tree).cause == "undefined-config"
    assert (
        "--config=lab" in ask("2.8.0", bazel_flags="--config=lab", skip_checks="undefined-config").job(tree).bazel_flags
    )


def test_a_config_may_come_from_a_file_that_the_bazelrc_imports(ask, checkout):
    tree = checkout("2.8.0", {".bazelrc": "import %workspace%/lab.bazelrc\n"})
    assert "--config=lab" in ask("2.8.0", mkl=True, bazel_flags="--config=lab").job(tree).bazel_flags


def test_a_bazel_that_ignores_the_old_rc_file_is_refused(ask, checkout):
    script = checkout("r1.12")["files"]["configure.py"].replace("import %workspace%/tools/bazel.rc", "")
    asked = ask("r1.12", source="/srv/fork.git", cuda="10.0", bazel_version="0.19.0")
    assert not asked.errors
    assert refusal(asked.needs, checkout("r1.12", {"configure.py": script})).cause == "undefined-config"


@pytest.mark.parametrize(("era", "bazel"), [("2.8.0", "5.1.0"), ("2.14.1", "7.3.2"), ("1.15.0-rc3", "0.19.2")])
def test_a_bazel_outside_the_checkouts_bounds_is_refused(ask, checkout, era, bazel):
    assert refusal(ask(era).job, checkout(era), bazel=bazel).cause == "bazel-version"


def test_an_override_gets_past_a_bazelversion_that_names_no_release(ask, checkout):
    tree = checkout("2.14.1", {".bazelversion": "latest\n"})
    assert refusal(ask("2.14.1").needs, tree).cause == "bazel-version"
    assert ask("2.14.1", bazel_version="6.5.0").needs(tree)["bazel"] == "6.5.0"


def test_a_variable_that_configure_only_assigns_is_no_feature(ask, checkout):
    script = "environ_cp['TF_NEED_MPI'] = '0'\nget_var(environ_cp, 'TF_NEED_CUDA', 'CUDA', False)\n"
    assert release_of(ask("2.8.0").recipe.settings, {"configure.py": script}).variables == {"TF_NEED_CUDA"}


def test_the_version_can_come_from_the_header_alone(ask):
    parts = {"MAJOR_VERSION": "1", "MINOR_VERSION": "13", "PATCH_VERSION": "0", "VERSION_SUFFIX": '"-rc2"'}
    header = "".join(f"#define TF_{name} {value}\n" for name, value in parts.items())
    release = release_of(ask("master").recipe.settings, {"tensorflow/core/public/version.h": header})
    assert str(release.number) == "1.13.0rc2"


@pytest.mark.parametrize(("ref", "version", "suffixes"), [("2.20.0", "2.20.0", 0), ("v2.20.0-rc1", "2.20.0rc1", 1)])
def test_a_new_wheel_is_named_as_its_release(ask, checkout, ref, version, suffixes):
    job = ask(ref).job(checkout("2.20.0"))
    assert (job.version, job.bazel_flags.count("--repo_env=ML_WHEEL_VERSION_SUFFIX=rc1")) == (version, suffixes)
    assert "--repo_env=ML_WHEEL_TYPE=release" in job.bazel_flags


def test_the_build_environment_is_made_from_the_python_that_configure_env_names(ask, checkout):
    answers = {"PYTHON_BIN_PATH": "/usr/bin/python3", "PYTHON_LIB_PATH": "/usr/lib/python3.6/site-packages"}
    asked, tree = ask("1.15.0-rc3", python="3.6", configure_env=answers), checkout("1.15.0-rc3")
    assert asked.needs(tree)["python"]["path"] == "/usr/bin/python3"
    assert asked.job(tree).configure_env["PYTHON_BIN_PATH"] == sys.executable
    assert refusal(asked.job, tree, python="3.7").cause == "wheel-not-supported"


@pytest.mark.parametrize(
    ("era", "values", "requirements", "bare"),
    [
        ("r1.12", {"python": "2.7"}, {"numpy<1.19", "enum34", "mock"}, {"keras_applications", "keras_preprocessing"}),
        ("1.15.0-rc3", {"python": "3.11"}, {"numpy<2", "six"}, {"keras_applications", "keras_preprocessing"}),
        ("2.8.0", {"python": "3.9"}, {"numpy<2", "wheel"}, {"keras_preprocessing"}),
        ("2.20.0", {"python": "3.12"}, {"patchelf"}, set()),
        ("2.14.1", {"python": "3.11", "package": "tflite_runtime", "source": "debian"}, {"numpy<2", "wheel"}, set()),
    ],
)
def test_the_build_gets_the_packages_that_it_imports(ask, checkout, era, values, requirements, bare):
    needs = ask(era, **values).needs(checkout(era))
    assert requirements <= set(needs["requirements"])
    assert {text.partition(">")[0] for text in needs["bare_requirements"]} == bare
