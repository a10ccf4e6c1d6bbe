"""What Bazel really gets, once a release's configs have had their say."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazel import WORKSPACE_RC_FILES
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import effective_options, lines_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.check_options import (
    CUDA_TOOLCHAIN,
    EffectiveOptions,
    mismatches,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import without_native_tools
from tests.support import standins
from tests.support.configuring import configure, libraries_for


@pytest.fixture
def configured(ask, checkout, tmp_path):
    """The job, and a function from the recipe's options to all that Bazel gets."""

    def make(era, **settings):
        asked = ask(era, **{"cuda": True, "cuda_capabilities": "6.1", "python": "3.9", **settings})
        job = asked.job(checkout(era), libraries=libraries_for(asked.needs(checkout(era)), tmp_path))
        tree = standins.write_checkout(era, tmp_path / "tree")
        (tree / ".tf_configure.bazelrc").write_text(without_native_tools(configure(tree, job, tmp_path)))

        def effective(flags):
            (tree / "recipe").write_text(lines_for("build", flags))
            return effective_options(str(tree), [str(tree / name) for name in (*WORKSPACE_RC_FILES, "recipe")])

        return job, effective

    return make


@pytest.mark.parametrize("era", standins.ERAS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_cuda_build_gets_what_was_asked_for(configured, era, compiler):
    job, effective = configured(era, compiler=compiler)
    assert mismatches(vars(job), effective(job.bazel_flags)) == []


@pytest.mark.parametrize(
    ("era", "dropped", "said"),
    [
        ("2.17.0", "--repo_env=TF_CUDA_COMPUTE", "TF_CUDA_COMPUTE_CAPABILITIES should be `6.1`"),
        ("2.17.0", "--repo_env=TF_NEED_TENSORRT", "TensorRT should be off"),
        ("2.20.0", "--repo_env=HERMETIC_CUDA_COMPUTE", "sm_60,compute_90"),
        ("2.22.0", CUDA_TOOLCHAIN, "no toolchain"),
    ],
)
def test_the_gate_sees_what_a_config_has_overwritten_or_left_out(configured, era, dropped, said):
    job, effective = configured(era, compiler="clang")
    (problem,) = mismatches(vars(job), effective([flag for flag in job.bazel_flags if not flag.startswith(dropped)]))
    assert said in problem.message


def test_an_old_release_gets_only_one_of_its_two_cuda_configs(configured):
    job, effective = configured("1.15.0-rc3", compiler="clang")
    assert "--config=cuda_clang" in job.bazel_flags
    assert "--config=cuda" not in job.bazel_flags
    (problem,) = mismatches(vars(job), effective([*job.bazel_flags, "--config=cuda"]))
    assert "both nvcc and Clang" in problem.message


def test_a_users_config_does_not_undo_the_request(configured):
    job, effective = configured("2.20.0", compiler="gcc", cuda="12.8", bazel_flags="--config=cuda_clang")
    variables = EffectiveOptions(effective(job.bazel_flags), {}).variables
    assert (variables["HERMETIC_CUDA_VERSION"], variables["HERMETIC_CUDA_COMPUTE_CAPABILITIES"]) == ("12.8.0", "6.1")


def test_a_users_own_option_stands_and_the_gate_judges_it(configured):
    option = "--repo_env HERMETIC_CUDA_COMPUTE_CAPABILITIES=9.0"
    job, effective = configured("2.20.0", bazel_flags=f"{option} --config=nogcp")
    (problem,) = mismatches(vars(job), effective(job.bazel_flags))
    assert problem.cause == "unsupported-compute-capability"


@pytest.mark.parametrize(
    ("options", "value"),
    [
        (["--repo_env=A=repo", "--action_env=A=action"], "repo"),
        (["--action_env=A=action", "--repo_env=A=repo"], "repo"),
        (["--repo_env=A=first", "--repo_env=A=b=c"], "b=c"),
        (["--action_env=A=action", "--repo_env=A"], "inherited"),
    ],
)
def test_variables_follow_bazels_precedence(options, value):
    assert EffectiveOptions(options, {"A": "inherited"}).variables == {"A": value}


@pytest.mark.parametrize(
    ("era", "settings", "expected"),
    [
        ("1.4.0", {}, {"headers": ["gettid", "limits"], "sysroot": "2.17", "lld": False}),
        ("1.15.0-rc3", {"compiler": "/usr/bin/gcc-12"}, {"headers": ["gettid", "sysctl", "limits"], "sysroot": None}),
        ("2.8.0", {}, {"headers": [], "sysroot": None}),
        ("2.8.0", {"numa": True}, {"headers": ["sysctl"]}),
        ("2.14.1", {"cuda": True}, {"cuda_extras": [], "cuda_merged": False, "lld": False}),
        ("2.17.0", {"cuda": True}, {"cuda_extras": ["nvml"], "cuda_merged": False}),
        ("2.20.0", {"cuda": True}, {"lld": True, "cuda_merged": True}),
        ("2.20.0", {"cuda": True, "compiler": "gcc"}, {"lld": False}),
        ("2.20.0", {}, {"lld": False}),
    ],
)
def test_provisioning_is_asked_for_all_that_the_release_builds_with(ask, checkout, era, settings, expected):
    needs = ask(era, **settings).needs(checkout(era))
    assert {name: needs[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"system_libs": "sqlite"}, "names sqlite.*Write org_sqlite"),
        ({"system_libs": "org_sqlite", "configure_env": {"TF_SYSTEM_LIBS": "zlib"}}, "tf_system_libs alone"),
        ({"tests": "--test_output=all //tensorflow:a"}, "'--test_output=all', which is not a Bazel target"),
    ],
)
def test_a_library_or_a_test_that_cannot_be_meant_is_refused(ask, checkout, settings, said):
    with pytest.raises(Exception, match=said):
        ask("2.14.1", **settings).needs(checkout("2.14.1"))


def test_only_what_shapes_or_judges_the_wheel_changes_its_id(ask):
    plain = ask("2.14.1").recipe.id
    assert ask("2.14.1", distdir="/srv/archives", debian_snapshot="file:/srv").recipe.id == plain
    shaping = ({"repositories": "@eigen=/srv/eigen/"}, {"system_libs": "curl"}, {"tests": "//a:b"})
    assert len({plain, *(ask("2.14.1", **settings).recipe.id for settings in shaping)}) == 4
    assert ask("2.14.1", repositories={"eigen": "/srv/eigen"}).recipe.id == ask("2.14.1", **shaping[0]).recipe.id
