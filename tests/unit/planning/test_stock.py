"""`tf_wheel: stock` gives PyPI's wheel where that serves, and a build elsewhere."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.text import plan_lines
from tests.support.facts import gpu, host_facts, python
from tests.support.plans import errors, plan_for


def with_gpu(capability="8.6", driver="580.65.06", version="3.11.2"):
    return host_facts(gpus=[gpu(capability)], driver=driver, pythons=[python(version)])


def with_python(version, cpu="skylake-server"):
    return host_facts(cpu, pythons=[python(version)])


FLEET = {
    "old": host_facts("core2", cores=2),
    "desktop": host_facts(),
    "gpu": with_gpu(),
    "pi": host_facts("raspberry-pi-4", cores=4, memory_mb=3800),
}


def placed(facts, **settings):
    (placement,) = plan_for({"lab": facts}, **{"wheel": "stock", "version": "2.18.1"} | settings).placements
    return placement


@pytest.mark.parametrize("version", ["2.18.1", "2.19.1"])
def test_four_kinds_of_host_need_one_build_and_follow_one_version(version):
    plan = plan_for(FLEET, {"gpu": {"cuda": "auto"}}, wheel="stock", version=version)
    assert errors(plan) == set()
    assert [(order["hosts"], order["source"]["ref"]) for order in plan.orders] == [(["old"], version)]
    assert {adoption.wheel: adoption.hosts for adoption in plan.adoptions} == {
        f"tensorflow-cpu=={version}": ["desktop"],
        f"tensorflow[and-cuda]=={version}": ["gpu"],
        f"tensorflow=={version}": ["pi"],
    }
    assert "old gets a build: PyPI's wheel needs AVX, which this CPU lacks." in plan_lines(plan)
    assert all(placement.reason for placement in plan.placements)


def test_the_build_is_the_one_that_the_host_would_get_without_it():
    assert placed(FLEET["old"]).id == placed(FLEET["old"], wheel=None).id


@pytest.mark.parametrize(
    ("facts", "settings", "wheel"),
    [
        (with_python("3.6.9", "core2"), {"version": "1.5.1"}, "tensorflow==1.5.1"),
        (with_python("3.7.3"), {"version": "v1.15.5"}, "tensorflow==1.15.5"),
        (with_python("3.7.3"), {"version": "2.1.4"}, "tensorflow-cpu==2.1.4"),
        (with_gpu("6.1", version="3.7.3"), {"version": "1.15.5", "cuda": "auto"}, "tensorflow-gpu==1.15.5"),
        (with_gpu(), {"version": "2.14.1", "cuda": "11.8"}, "tensorflow==2.14.1"),
        (with_gpu(), {"cuda": "12"}, "tensorflow[and-cuda]==2.18.1"),
        (with_gpu(), {"cuda": "auto", "cuda_paths": ("/opt/cuda",)}, "tensorflow==2.18.1"),
        (with_gpu() | {"driver_fault": "mismatch", "gpus": []}, {"cuda": "auto"}, "tensorflow[and-cuda]==2.18.1"),
        (FLEET["pi"], {"version": "2.14", "package": "tflite_runtime"}, "tflite-runtime==2.14.0"),
        (host_facts(), {"source": "/srv/git/tf", "compiler": "gcc-11", "xla": True}, "tensorflow-cpu==2.18.1"),
        (host_facts(), {"bazel_flags": ("--jobs=3",), "cpu": "Haswell"}, "tensorflow-cpu==2.18.1"),
        (None, {}, "tensorflow-cpu==2.18.1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_name_fits_the_release_the_architecture_and_the_gpu(facts, settings, wheel):
    assert placed(facts, **settings).wheel == wheel


@pytest.mark.parametrize(
    ("facts", "settings", "why"),
    [
        (host_facts(), {"version": "r2.18"}, "no final release"),
        (host_facts(), {"version": "2.14.1", "package": "tflite_runtime"}, "PyPI has no tflite_runtime 2.14.1"),
        (with_python("3.13.1"), {}, "Python 3.13"),
        (with_python("3.9.2", "raspberry-pi-4"), {"version": "2.8.0"}, "aarch64"),
        (host_facts(libc="2.17"), {"version": "2.21.0"}, "glibc 2.27"),
        (host_facts(), {"cpu": "Nehalem"}, "AVX"),
        (host_facts(), {"mkl": True, "copts": ("-O3",)}, "tf_mkl, tf_copts"),
        (host_facts(), {"xla": False}, "tf_xla"),
        (host_facts(), {"bazel_flags": ("--config=v1",)}, "tf_bazel_flags"),
        (FLEET["pi"], {"cuda": "auto"}, "no CUDA"),
        (host_facts(), {"bundle": "/media/usb"}, "a bundle carries no wheel from PyPI"),
        (with_gpu("5.2"), {"cuda": "auto"}, "capability 5.2"),
        (with_gpu("12.0"), {"cuda": "auto"}, "capability 12.0"),
        (with_gpu(), {"cuda": "12.8"}, "CUDA 12.5"),
        (with_gpu(driver="470.82.01"), {"cuda": "auto"}, "needs driver"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_any_other_host_gets_a_build_and_the_reason(facts, settings, why):
    placement = placed(facts, **settings)
    assert (placement.wheel, why in placement.reason) == (None, True), placement.reason


def test_it_needs_a_version():
    assert errors(plan_for({"lab": host_facts()}, wheel="stock", version=None)) == {("lab", "bad-setting")}


@pytest.mark.parametrize(("capability", "bounds"), [("6.1", ["nvidia-cudnn-cu12<9.11"]), ("7.5", [])])
def test_an_old_gpu_keeps_a_cudnn_that_has_code_for_it(capability, bounds):
    plan = plan_for({"lab": with_gpu(capability)}, wheel="stock", version="2.20.0", cuda="auto")
    assert [adoption.request["constraints"] for adoption in plan.adoptions] == [bounds]


@pytest.mark.parametrize(("name", "value"), [("tests", ("//tensorflow:a",)), ("repositories", {"curl": "/srv/curl"})])
def test_the_plan_names_a_setting_that_pypis_wheel_goes_without(name, value):
    placement = placed(host_facts(), **{name: value})
    assert placement.wheel and f"tf_{name} serves only builds" in placement.reason


def test_of_like_hosts_one_that_can_run_pip_fetches_the_wheel():
    hosts = {"bare": host_facts(missing_packages=["python-venv"]), "whole": host_facts()}
    assert [item.resolver for item in plan_for(hosts, wheel="stock", version="2.18.1").adoptions] == ["whole"]
