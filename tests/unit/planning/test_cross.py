"""An x86-64 builder compiles Lite for an Arm host."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import foreign_platforms
from tests.support.facts import host_facts
from tests.support.plans import build_of, errors, plan_for

PI = host_facts("raspberry-pi-4", cores=4, memory_mb=3800, mhz=1800)
SERVER = host_facts()
LITE = {"package": "tflite_runtime", "version": "2.14.1"}


def plan_with(server=SERVER, pi=None, own=None, **common):
    return plan_for({"pi": PI, "server": server}, {"pi": pi or {}, "server": own or {}}, **LITE | common)


@pytest.mark.parametrize("source", [{}, {"source": "debian"}])
def test_the_faster_builder_compiles_for_the_pis_cpu_under_the_same_id(source):
    plan, alone = plan_with(**source), build_of(plan_for({"pi": PI}, **LITE | source), "pi")
    build = build_of(plan, "pi")
    assert (build.builder, build.id, build.cpu_flags) == ("server", alone.id, ["-march=armv8-a+crc"])
    assert "cross-compiling" in build.reason
    assert "--cpu=aarch64" in build.command
    assert "--cpu=aarch64" not in alone.command + build_of(plan, "server").command
    (order,) = (order for order in plan.orders if order["id"] == build.id)
    assert "program:aarch64-linux-gnu-g++" in order["packages"]
    assert order["source"]["architecture"] == "aarch64"
    assert not errors(plan)


def test_a_faster_arm_host_is_preferred():
    plan = plan_for({"pi": PI, "arm": PI | {"cores": 80, "memory_mb": 256000}, "server": SERVER}, **LITE)
    assert build_of(plan, "pi").builder == "arm"


@pytest.mark.parametrize("newer", [{"libc": "2.41"}, {"libstdcxx": "3.4.33"}])
def test_a_builder_whose_wheel_would_not_load_is_passed_over(newer):
    build = build_of(plan_with(SERVER | newer), "pi")
    assert build.builder == "pi"
    assert "server (libc-too-old)" in build.reason


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"package": "tensorflow"}, "only tflite_runtime"),
        ({"version": "master"}, "only known releases"),
        ({"version": "2.20.0"}, "Bazel 3.7 to 6"),
        ({"server": SERVER | {"os": {"id": "fedora", "version": "42", "family": "redhat"}}}, "not Debian or Ubuntu"),
        ({"compiler": "gcc"}, "tf_compiler"),
        ({"tests": ("//tensorflow/lite:all",)}, "tf_tests"),
        ({"system_libs": ("zlib",)}, "tf_system_libs"),
        ({"own": {"bundle": "/srv/bundle"}}, "tf_bundle"),
        ({"own": {"remote_executor": "grpcs://farm"}}, "tf_remote_executor"),
    ],
)
def test_what_cannot_be_cross_compiled_is_left_to_the_pi_or_refused_with_the_reason(change, why):
    assert build_of(plan_with(**change), "pi").builder != "server"
    named = plan_with(pi={"builder": "server"}, survey={"named": {"server": ["server"]}}, **change)
    assert ("pi", "no-builder") in errors(named)
    assert why in build_of(named, "pi").reason


def test_the_targets_own_flags_are_not_held_against_the_builders_cpu():
    assert build_of(plan_with(pi={"copts": ("-mcpu=cortex-a72",)}), "pi").builder == "server"


def test_a_slurm_node_needs_none_of_the_pis_features():
    plan = plan_with(own={"slurm": ("--time=1:00:00",)})
    (order,) = (order for order in plan.orders if order["hosts"] == ["pi"])
    assert (order["builder"], order["options"]["cpuinfo_flags"]) == ("server", [])


def test_dependencies_are_for_the_targets_glibc_or_an_older_one():
    job = {"toolchain": {"compiler": {"target": "aarch64"}}, "recipe": {"libc": "2.31"}}
    tags = foreign_platforms(job)
    assert tags[0] == "manylinux_2_31_aarch64"
    assert {"manylinux_2_28_aarch64", "manylinux_2_17_aarch64", "manylinux2014_aarch64"} < set(tags)
    assert foreign_platforms({**job, "toolchain": {"compiler": {}}}) == []
