import csv
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.versions import numbers
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.builder import serves
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.stock import stock_wheel_runs
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.known import known_release
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from tests.support.facts import compiler, gpu, host_facts, library, python
from tests.support.preflight import judged

LITE = {"source": "debian", "package": "tflite_runtime", "version": "2.14.1"}
ALPINE = {"id": "alpine", "version": "3.20", "family": None}
_LINES = (Path(__file__).parents[2] / "data/tested-configurations.csv").read_text().splitlines()
TESTED = [row for row in csv.DictReader(x for x in _LINES if x[0] != "#") if numbers(row["tensorflow"]) >= (1, 4)]


def gpu_host(*capabilities, driver="580.65.06", **overrides):
    return host_facts(gpus=[gpu(item) for item in capabilities], driver=driver, **overrides)


@pytest.mark.parametrize("facts", [None, host_facts("zen3-virtual", cores=2, memory_mb=3900, disk_mb=5000, conda=None)])
def test_the_quick_start_raises_nothing_at_all(facts):
    assert judged(facts, **LITE).problems == []


@pytest.mark.parametrize("row", TESTED, ids=lambda row: f"{row['tensorflow']}-{row['variant']}")
def test_a_tested_configuration_is_neither_refused_nor_called_untested(row):
    kind, version = row["compiler"].lower().split()
    settings = {"version": row["tensorflow"], "compiler": f"{kind}-{version}"}
    cuda = []
    if row["cuda"]:
        settings |= {"cuda": row["cuda"], "cudnn": row["cudnn"]}
        cuda = [library("cuda", f"{row['cuda']}.0"), library("cudnn", f"{row['cudnn']}.0")]
    for python_version in row["python"].replace(", ", "-").split("-"):
        pythons, compilers = [python(f"{python_version}.1")], [compiler(version, kind)]
        for facts in (None, gpu_host("6.1", pythons=pythons, compilers=compilers, cuda=cuda)):
            verdict = judged(facts, python=python_version, **settings)
            assert verdict.errors == set()
            assert "untested-configuration" not in verdict.warnings


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.series)
def test_left_to_its_own_choices_no_release_is_refused(row):
    settings = {"version": f"{row.series}.0", "python": row.pythons.rpartition("-")[2], "cuda": True}
    assert judged(None, **settings).errors == judged(gpu_host("6.1"), **settings).errors == set()


def test_all_problems_are_reported_together():
    facts = gpu_host("8.6", driver="390.87", memory_mb=1000, disk_mb=1000)
    assert judged(facts, version="1.15.0", cuda="10.1", compiler="gcc").errors == {
        "python-dependency",
        "unsupported-compute-capability",
        "cuda-runtime-missing",
        "compiler-too-new-for-cuda",
        "out-of-memory",
        "disk-full",
    }


V28 = {"version": "2.8.0", "python": "3.9"}
CUDA = {**V28, "cuda": "11.2"}


@pytest.mark.parametrize(
    ("facts", "settings", "cause"),
    [
        (None, {"version": "2.2.0", "python": "2.7"}, "python-dependency"),
        (None, {"version": "1.15.0", "python": "3.11"}, "python-dependency"),
        (None, {"version": "2.15.0", "python": "3.12", "source": "/srv/fork"}, "python-dependency"),
        (host_facts(pythons=[python(bits=32)]), LITE, "wheel-not-supported"),
        (None, {**LITE, "cpu": "Raspberry Pi 2"}, "wheel-not-supported"),
        (host_facts(libc=None), LITE, "libc-too-old"),
        (host_facts(libc="2.31"), LITE, "libc-too-old"),
        (host_facts(os={"id": "fedora", "version": "41", "family": "redhat"}), LITE, "missing-tool"),
        (host_facts(home="/srv/our tools"), LITE, "bad-setting"),
        (None, {"version": "2.14.0", "compiler": "gcc-13"}, "compiler-too-new-for-source"),
        (None, {"version": "2.9.0", "compiler": "gcc-7"}, "compiler-unsupported-flag"),
        (host_facts(compilers=[compiler(assembler="2.24")]), {**V28, "compiler": "gcc"}, "compiler-unsupported-flag"),
        (None, {"version": "1.15.0", "cuda": "11.2"}, "cuda-not-found"),
        (None, {**V28, "cuda": "11.9"}, "cuda-not-found"),
        (None, {**CUDA, "cudnn": "7.6"}, "cuda-not-found"),
        (None, {**CUDA, "cudnn": "9.1"}, "cuda-not-found"),
        (gpu_host("3.0"), {"version": "2.3.0", "python": "3.8", "cuda": "10.1"}, "unsupported-compute-capability"),
        (gpu_host("6.1"), {**CUDA, "cuda_capabilities": "7.5"}, "unsupported-compute-capability"),
        (gpu_host("8.6"), {**CUDA, "cuda_capabilities": "sm_75"}, "unsupported-compute-capability"),
        (gpu_host("6.1", driver="440.33"), CUDA, "cuda-runtime-missing"),
        (host_facts("haswell"), {**V28, "copts": "-march=skylake-avx512"}, "illegal-instruction"),
        (host_facts("ivybridge"), {**V28, "bazel_flags": "--config=avx2_linux"}, "illegal-instruction"),
        (None, {**V28, "cpu": "Clovertown", "configure_env": {"CC_OPT_FLAGS": "-msse4.2"}}, "illegal-instruction"),
        (host_facts("graviton2"), {"version": "2.2.0", "python": "3.8"}, "bazel-version"),
        (host_facts(), {**V28, "max_memory": "2G"}, "out-of-memory"),
        (host_facts(memory_mb=3900), {"version": "2.14.1"}, "out-of-memory"),
        (host_facts(disk_mb=11000), {"version": "2.14.1"}, "disk-full"),
        (host_facts(tmp_mb=20), LITE, "disk-full"),
        (host_facts(os=ALPINE, missing_packages=["git"]), V28, "missing-tool"),
        (host_facts(os=ALPINE, conda=None), V28, "missing-tool"),
        (host_facts(conda=None), V28, "missing-tool"),
    ],
)
def test_what_is_known_to_fail_is_an_error(facts, settings, cause):
    verdict = judged(facts, **settings)
    assert verdict.errors == {cause}
    assert all("tf_" in problem.remedy for problem in verdict.problems)


@pytest.mark.parametrize(
    ("facts", "settings", "cause"),
    [
        (None, {"version": "2.6.0", "python": "3.10", "patches": ["a" * 40]}, "untested-configuration"),
        (None, {"version": "1.15.0", "python": "3.8", "source": "/srv/fork"}, "untested-configuration"),
        (None, {**V28, "compiler": "clang-14"}, "untested-configuration"),
        (None, {"version": "2.7.0", "cuda": "11.5"}, "untested-configuration"),
        (gpu_host("7.5", driver="450.80.02"), {**CUDA, "cuda_capabilities": "6.1"}, "cuda-runtime-missing"),
        (host_facts(), CUDA, "cuda-runtime-missing"),
        (gpu_host("6.1", "8.6"), {**CUDA, "cuda_capabilities": "8.6"}, "unsupported-compute-capability"),
        (gpu_host(None), CUDA, "unsupported-compute-capability"),
        (host_facts("raspberry-pi-4", memory_mb=3790), V28, "out-of-memory"),
        (host_facts(disk_mb=15000), V28, "disk-full"),
        (host_facts(disk_mb=29000), {"version": "2.14.1"}, "disk-full"),
        (host_facts(conda=None, os={"id": "linuxmint", "version": "22", "family": "debian"}), V28, "missing-tool"),
    ],
)
def test_what_may_fail_is_a_warning(facts, settings, cause):
    verdict = judged(facts, **settings)
    assert (verdict.errors, cause in verdict.warnings) == (set(), True)


@pytest.mark.parametrize(
    ("facts", "settings"),
    [
        (host_facts(missing_packages=["git", "python-headers"], compilers=[compiler("7.5.0")]), V28),
        (host_facts(), {"version": "0123abcd", "python": "2.7"}),
        (host_facts("graviton2", compilers=[compiler("7.5.0")]), {"version": "2.4.0", "python": "3.8"}),
        (host_facts(), {**LITE, "cpu": "x86-64", "copts": "-mavx2 -march=native -mtune=znver4"}),
        (host_facts("core2"), {**LITE, "bazel_flags": "--per_file_copt=kernels/.*@-mavx2"}),
    ],
)
def test_what_provisioning_supplies_or_only_the_checkout_can_tell_is_no_problem(facts, settings):
    assert judged(facts, **settings).problems == []


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        (host_facts("core2", libc="2.41", libstdcxx="3.4.33"), None),
        (host_facts(libc="2.4"), "glibc 2.36"),
        (host_facts("graviton2"), "aarch64"),
    ],
)
def test_a_builder_serves_hosts_of_its_architecture_whose_libraries_are_no_older(target, reason):
    found = serves(host_facts(), {"kind": "gcc", "version": "14", "path": None}, target)
    assert reason in found if reason else found is None


@pytest.mark.parametrize(
    ("version", "package", "facts", "runs"),
    [
        ("2.15.1", "tensorflow", host_facts("sandybridge"), True),
        ("2.15.1", "tensorflow", host_facts("nehalem"), False),
        ("1.5.0", "tensorflow", host_facts("core2"), True),
        ("2.8.0", "tensorflow", host_facts("raspberry-pi-4"), False),
        ("2.21.0", "tensorflow", host_facts(libc="2.17"), False),
        ("2.14.0", "tflite_runtime", host_facts("braswell"), True),
        ("2.14.0", "tflite_runtime", host_facts("core2"), False),
        ("master", "tensorflow", host_facts(), None),
    ],
)
def test_whether_the_stock_wheel_runs(version, package, facts, runs):
    assert stock_wheel_runs(known_release(version), package, facts) is runs


def test_there_is_no_stock_wheel_for_a_python_that_came_later():
    assert stock_wheel_runs(known_release("2.7.0"), "tensorflow", host_facts(), "3.9")
    assert not stock_wheel_runs(known_release("2.7.0"), "tensorflow", host_facts(), "3.10")
