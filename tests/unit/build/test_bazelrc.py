"""Bazel's rc files, and the options for a remote cache or executor."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import bazelrc
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import remote_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError

WORDS = st.text(st.sampled_from("ab-= \t#'\"\\$é"), min_size=1)


@given(st.lists(WORDS, min_size=1))
def test_any_words_come_back_as_they_were_written(words):
    lines = bazelrc.lines_for("build", words).split("\n")
    assert [word for line in lines for word in bazelrc.split(line)[1:]] == words


@pytest.mark.parametrize("word", ["", "--copt=a\nstartup --output_base=/", "a\rb"])
def test_a_word_that_no_rc_file_can_hold_is_refused(word):
    with pytest.raises(FleetError, match="tf_bazel_flags"):
        bazelrc.quote(word)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('build --action_env A="x y" # why', ["build", "--action_env", "A=x y"]),
        ("a#b c", ["a"]),
        ("'a\\'b' \"#\"", ["a'b", "#"]),
        ("a\\ b '' \"open end", ["a b", "open end"]),
    ],
)
def test_lines_split_by_bazels_rules(line, words):
    assert bazelrc.split(line) == words


def test_configs_expand_in_place_across_imported_files(tmp_path):
    (tmp_path / ".bazelrc").write_text(
        "build --define x=1 \\\n --enable_platform_specific_config\nbuild:linux --copt=-w\nbuild:gpu --config=gpu\n"
        "test --copt=-t\nbuild:unused --copt=-u\ntry-import %workspace%/more\ntry-import %workspace%/absent\n"
    )
    (tmp_path / "more").write_text("common:gpu --define=x=2\nbuild --config gpu --copt=-O3\n")
    options = bazelrc.effective_options(str(tmp_path), [str(tmp_path / ".bazelrc")])
    assert [option for option in options if "config" not in option] == [
        "--define=x=1",
        "--copt=-w",
        "--define=x=2",
        "--copt=-O3",
    ]


def spelled(options, version):
    return bazelrc.spelled(bazelrc.BUILD, version, {"disk_cache": "/d", **remote_for(options, version).values})


def test_without_a_credential_the_cache_is_only_read_and_the_disk_cache_still_written(options):
    given = spelled(options | {"remote_cache": "http://cache:9090"}, "5.3.0")
    assert {"--remote_upload_local_results=false", "--incompatible_remote_results_ignore_disk"} <= set(given)


@pytest.mark.parametrize(
    "given",
    [
        {"remote_cache": "http://cache:9090", "remote_cache_credential": "ci:s3:cr@t"},
        {"remote_cache": "http://ci:s3%3Acr%40t@cache:9090"},
    ],
)
def test_the_credential_is_no_option_where_bazel_reads_netrc(options, given):
    assert remote_for(options | given, "6.5.0").netrc == "machine cache login ci password s3:cr@t\n"
    assert "--remote_cache=http://cache:9090" in spelled(options | given, "6.5.0")
    assert "--remote_http_cache=http://ci:s3%3Acr%40t@cache:9090" in spelled(options | given, "0.24.1")


def test_an_executor_displaces_the_disk_cache_only_where_bazel_refuses_both(options):
    options["remote_executor"] = "grpc://cluster:8980"
    assert "--disk_cache=/d" not in spelled(options, "4.2.2")
    assert {"--disk_cache=/d", "--spawn_strategy=remote,local"} <= set(spelled(options, "6.5.0"))


@pytest.mark.parametrize(
    "given",
    [
        {"remote_cache": "cache:9090"},
        {"remote_cache": "http://ci:secret@cache:port"},
        {"remote_cache": "http://cache", "remote_cache_credential": "secret"},
        {"remote_cache": "http://cache", "remote_cache_credential": "ci:secret\nmachine other"},
        {"remote_cache": "http://cache", "remote_executor": "grpc://cluster"},
        {"remote_executor": "http://cluster"},
    ],
)
def test_bad_settings_are_refused_without_showing_the_secret(options, given):
    with pytest.raises(FleetError, match="tf_remote_") as refusal:
        remote_for(options | given, "6.5.0")
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(("version", "gets_it"), [("3.7.2", False), ("4.2.1", True)])
def test_the_bazel_with_conflicting_host_actions_gets_no_host_action_env(version, gets_it):
    assert (
        "--host_action_env=TFFLEET_TOOLCHAIN=a" in bazelrc.spelled(bazelrc.BUILD, version, {"toolchain": "a"})
    ) == gets_it
