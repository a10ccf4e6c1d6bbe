import os

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import bazelrc
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import remote_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.trim import trim
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError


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


def test_trimming_keeps_what_was_read_or_written_last(tmp_path):
    times = {"old": (1, 1), "read": (9, 2), "middle": (5, 5), "new": (8, 8)}
    for name, stamps in times.items():
        (tmp_path / name).write_bytes(b"x" * 400_000)
        os.utime(tmp_path / name, stamps)
    assert trim([str(tmp_path), str(tmp_path / "absent")], 1) >= 800_000
    assert sorted(os.listdir(tmp_path)) == ["new", "read"]
