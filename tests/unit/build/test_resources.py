"""How much of a builder a build takes, and when it is tried again."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import bazelrc
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.resources import (
    Size,
    memory_for,
    retry_for,
    size_for,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.trim import trim


@pytest.mark.parametrize(
    ("package", "cores", "memory", "limits", "jobs"),
    [
        ("tensorflow", 4, 3700, {}, 1),
        ("tflite_runtime", 4, 3700, {}, 3),
        ("tensorflow", 64, 32768, {}, 15),
        ("tensorflow", 64, 512000, {}, 64),
        ("tensorflow", 256, 1024000, {}, 128),
        ("tensorflow", 64, 512000, {"max_jobs": 8}, 8),
        ("tensorflow", 64, 512000, {"max_memory": 8192}, 3),
        ("tensorflow", 2, 16000, {"remote_executor": "grpc://cluster"}, 64),
    ],
)
def test_jobs_follow_the_scarcest_of_cores_memory_and_settings(options, package, cores, memory, limits, jobs):
    assert size_for(package, [], options | limits, cores, memory).jobs == jobs


def test_jobs_in_the_recipe_count_unless_the_builder_allows_fewer(options):
    assert size_for("tensorflow", ["--jobs", "1"], options, 16, 64000).jobs == 1
    assert size_for("tensorflow", ["--jobs=40"], options | {"max_jobs": 4}, 16, 64000).jobs == 4


@pytest.mark.parametrize("jobs", [1, 2, 16])
def test_the_memory_that_slurm_is_asked_for_runs_its_jobs_and_holds_the_largest_link(options, jobs):
    size = size_for("tensorflow", [], options, 64, memory_for("tensorflow", jobs, None))
    assert size.jobs == jobs
    assert size.memory_mb >= 3655  # what lld took for 2.14.1


def test_a_small_board_gives_bazel_more_than_the_jvm_would(options):
    assert size_for("tensorflow", [], options, 4, 3700).heap_mb == 1850


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("0.5.4", ["--local_resources=6000,3,1.0"]),
        ("0.26.1", ["--local_ram_resources=6000", "--local_cpu_resources=3"]),
        ("7.0.2", ["--local_ram_resources=6000", "--local_cpu_resources=3"]),
        ("7.7.0rc1", ["--local_resources=memory=6000", "--local_resources=cpu=3"]),
    ],
)
def test_resources_are_spelled_for_the_version(version, expected):
    spelled = bazelrc.spelled(bazelrc.BUILD, version, {"memory": 6000, "cores": 3})
    assert [flag for flag in spelled if "resources" in flag] == expected


def tries(causes, size, status=1):
    earlier, sizes = [], [size]
    for cause in causes:
        retry = retry_for(cause, status, sizes[-1], earlier)
        if retry is None:
            break
        earlier.append(cause)
        sizes.append(retry.size)
    return sizes


def test_out_of_memory_halves_the_jobs_down_to_one():
    assert [size.jobs for size in tries(["out-of-memory"] * 9, Size(12, 12, 1, 1))] == [12, 6, 3, 1]
    assert [size.jobs for size in tries(["out-of-memory"] * 9, Size(1, 1, 1, 1))] == [1, 1]


def test_bazel_gets_more_heap_when_its_own_ran_out():
    assert [size.heap_mb for size in tries(["out-of-memory"] * 9, Size(8, 8, 1, 500), 33)] == [500, 1000, 2000]


@pytest.mark.parametrize(
    ("cause", "count"), [("compiler-crash", 4), ("download-failed", 4), ("compile-error", 1), ("disk-full", 1)]
)
def test_only_passing_troubles_are_tried_again(cause, count):
    assert len(tries([cause] * 9, Size(2, 2, 1, 1))) == count


@given(st.lists(st.sampled_from(["out-of-memory", "compiler-crash", "download-failed"]), min_size=20, max_size=20))
def test_no_mix_of_failures_is_tried_for_ever(causes):
    assert len(tries(causes, Size(128, 128, 1, 1))) <= 14


def test_trimming_keeps_what_was_read_or_written_last(tmp_path):
    times = {"old": (1, 1), "read": (9, 2), "middle": (5, 5), "new": (8, 8)}
    for name, stamps in times.items():
        (tmp_path / name).write_bytes(b"x" * 400_000)
        os.utime(tmp_path / name, stamps)
    assert trim([str(tmp_path), str(tmp_path / "absent")], 1) >= 800_000
    assert sorted(os.listdir(tmp_path)) == ["new", "read"]
