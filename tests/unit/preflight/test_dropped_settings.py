"""A setting has its effect, or the plan says why not."""

import pytest

from tests.support.facts import gpu, host_facts
from tests.support.plans import errors, plan_for

FILE = "/srv/tensorflow-2.15.1-cp311-cp311-{}.whl"
PYPI_FILE, OWN_FILE = FILE.format("manylinux_2_17_x86_64.manylinux2014_x86_64"), FILE.format("linux_x86_64")
MODERN, CORE_2, PI = host_facts(), host_facts("core2"), host_facts("raspberry-pi-4")


def adopting(wheel, facts=MODERN, manifests=None, **settings):
    survey = {"wheel_files": {wheel: "ab" * 32} if wheel[0] == "/" else {}, "manifests": manifests or {}}
    return plan_for({"lab": facts}, wheel=wheel, survey=survey, **{"version": None} | settings)


@pytest.mark.parametrize(
    ("wheel", "version"),
    [
        ("tensorflow-cpu==2.15.1", "2.16.1"),
        ("tensorflow-cpu==2.15.0", "v2.15.1"),
        ("tensorflow-cpu<2.16", "2.16.1"),
        ("tensorflow[and-cuda]==2.15.*", "2.16.1"),
        (OWN_FILE, "r2.16"),
        (f"tensorflow @ https://files.example{OWN_FILE}?key=1", "2.16.1"),
    ],
)
def test_a_version_that_disagrees_with_the_wheel_is_refused(wheel, version):
    plan = adopting(wheel, version=version)
    assert (errors(plan), plan.adoptions) == ({("lab", "bad-setting")}, [])
    assert "tf_version" in plan.problems[0].message


@pytest.mark.parametrize(
    ("wheel", "version", "asked"),
    [
        ("tensorflow-cpu", "2.15.1", "tensorflow-cpu==2.15.1"),
        ("tensorflow[and-cuda]>=2.10", "v2.15.1", "tensorflow[and-cuda]==2.15.1"),
        ("tensorflow-cpu", "r2.15", "tensorflow-cpu==2.15.*"),
        ("tensorflow-cpu==2.15.1", "2.15", "tensorflow-cpu==2.15.1"),
        ("tensorflow-cpu==2.15.0.post1", "2.15.0", "tensorflow-cpu==2.15.0.post1"),
        ("tflite-runtime==2.14.0", "2.14.1", "tflite-runtime==2.14.0"),  # PyPI has no 2.14.1
        (OWN_FILE, "0123abc", OWN_FILE),
    ],
)
def test_a_version_settles_an_open_requirement(wheel, version, asked):
    assert [adoption.wheel for adoption in adopting(wheel, version=version).adoptions] == [asked]


@pytest.mark.parametrize(
    ("wheel", "facts", "cause"),
    [
        ("tensorflow-cpu==2.15.1", CORE_2, "illegal-instruction"),
        ("tensorflow", CORE_2, "illegal-instruction"),
        ("tflite-runtime==2.14.0", CORE_2, "illegal-instruction"),
        (PYPI_FILE, CORE_2, "illegal-instruction"),
        ("tensorflow-cpu==2.15.1", PI, "wheel-not-supported"),
        (OWN_FILE, PI, "wheel-not-supported"),
        (f"https://files.example{PYPI_FILE}#sha256=00", PI, "wheel-not-supported"),
        (FILE.format("linux_aarch64"), MODERN, "wheel-not-supported"),
        (OWN_FILE.replace("cp311", "cp39"), MODERN, "wheel-not-supported"),
        ("tensorflow-cpu==2.21.0", host_facts(libc="2.17"), "libc-too-old"),
    ],
)
def test_a_wheel_that_cannot_run_on_the_host_does_not_pass_the_plan(wheel, facts, cause):
    assert errors(adopting(wheel, facts)) == {("lab", cause)}
    assert adopting(wheel, facts, skip_checks=(cause,)).adoptions


@pytest.mark.parametrize(("wheel", "facts"), [(OWN_FILE, CORE_2), ("tensorflow==2.15.1", PI), (PYPI_FILE, MODERN)])
def test_one_that_may_run_does(wheel, facts):
    assert adopting(wheel, facts).problems == []


@pytest.mark.parametrize("pin", [None, "0123"])
def test_a_build_for_a_better_cpu_is_refused_by_pin_and_by_file(pin):
    (build,) = plan_for({"lab": MODERN}).builds
    wheel = {"name": OWN_FILE[5:], "sha256": "ab" * 32}
    built = {"0123": {"id": "0123", "version": "2.15.1", "wheel": wheel, "dependencies": [], "recipe": build.recipe}}
    assert errors(adopting(OWN_FILE, CORE_2, built, pin=pin)) == {("lab", "illegal-instruction")}
    assert ("lab", "illegal-instruction") not in errors(adopting(OWN_FILE, MODERN, built, pin=pin))


def test_a_wheel_with_an_extra_is_not_the_one_without():
    plan = plan_for(
        {"a": MODERN, "b": MODERN}, {"a": {"wheel": "tensorflow[And_Cuda]==2.12.0"}}, wheel="tensorflow==2.12.0"
    )
    assert [adoption.request.get("extras") for adoption in plan.adoptions] == [["and-cuda"], None]


@pytest.mark.parametrize(
    ("settings", "severity", "named"),
    [
        ({"wheel": "tensorflow==2.12.0", "copts": ("-O3",), "numa": True}, "warning", "tf_numa, tf_copts"),
        ({"wheel": "tensorflow==2.12.0", "bazel_flags": ("--config=v1",)}, "warning", "tf_bazel_flags"),
        ({"wheel": "tensorflow-cpu==2.12.0", "cuda": "auto"}, "error", "tf_cuda"),
        ({"wheel": "tensorflow==2.12.0", "package": "tflite_runtime"}, "error", "tf_package"),
        ({"source_sha256": "ab" * 32}, "error", "tf_source_sha256"),
        ({"install": "user", "install_path": "/opt/tf"}, "error", "tf_install_path"),
        ({"install": "none", "modulefiles": "/opt/modules"}, "warning", "tf_modulefiles"),
        ({"cudnn": "8.6"}, "warning", "tf_cudnn"),
    ],
    ids=str,
)
def test_a_setting_that_others_leave_without_effect_is_named(settings, severity, named):
    plan = plan_for({"lab": host_facts(gpus=[gpu()], driver="580.65.06")}, **settings)
    assert [problem.severity for problem in plan.problems if named in problem.message] == [severity]
