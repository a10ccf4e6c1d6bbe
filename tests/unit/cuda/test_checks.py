"""GPUs, drivers and libraries that are known not to work together, and what the refusal advises."""

import re

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.toolkit import provide_cuda
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from tests.support.facts import compiler, gpu, host_facts, library, python
from tests.support.plans import build_of, errors, plan_for
from tests.support.preflight import judged
from tests.support.trees import cudnn_files, plant, toolkit_files

MISMATCH = "Failed to initialize NVML: Driver/library version mismatch"


def host(capability, driver="580.65.06", **more):
    return host_facts(gpus=[gpu(capability)], driver=driver, **more)


def refusals(verdict):
    return [problem for problem in verdict.problems if problem.severity == "error"]


def advised(remedy):
    return dict(re.findall(r"tf_(\w+): '([\d.]+)'", remedy))


@pytest.mark.parametrize(
    ("facts", "settings", "says", "advice"),
    [
        (host("12.0", "570.124.06"), {"cuda": "12.5"}, "not for 12.0", {"cuda": "12.8", "cudnn": "9.7"}),
        (
            host("6.1"),
            {"cuda": "12.8", "cudnn": "9.13"},
            "no code for capability 6.1",
            {"cuda": "12.5", "cudnn": "9.3"},
        ),
        (
            host("7.0"),
            {"cuda": "12.5", "cudnn": "9.11"},
            "no code for capability 7.0",
            {"cuda": "12.5", "cudnn": "9.3"},
        ),
        (host("8.6"), {"cuda": "12.9"}, "list of downloads", {"cuda": "12.5", "cudnn": "9.3"}),
        (
            host("7.0"),
            {"version": "2.22.0", "cuda": "13.2"},
            "7.5 to 12.1, not for 7.0",
            {"cuda": "12.5", "cudnn": "9.10"},
        ),
        (host("9.0", "570.26"), {"version": "2.22.0", "cuda": "13.1"}, "driver 580", {"cuda": "12.5", "cudnn": "9.10"}),
        (
            host("9.0"),
            {"version": "2.11.0", "python": "3.9", "cuda": "11.2"},
            "not for 9.0",
            {"cuda": "11.8", "cudnn": "8.9"},
        ),
    ],
)
def test_a_refusal_names_a_combination_that_the_plan_accepts(facts, settings, says, advice):
    settings = {"version": "2.19.0"} | settings
    (refusal,) = (problem for problem in refusals(judged(facts, **settings)) if says in problem.message)
    assert advised(refusal.remedy) == advice
    assert refusals(judged(facts, **settings | advice)) == []


@pytest.mark.parametrize("capability", ["3.5", "6.1", "7.5", "8.9", "9.0", "12.0"])
@pytest.mark.parametrize("driver", ["470.57.02", "580.65.06"])
def test_whatever_is_advised_for_any_release_is_accepted(capability, driver):
    followed = 0
    for row in ROWS:
        settings = {"version": f"{row.series}.0", "cuda": "13.0"}
        for problem in refusals(judged(host(capability, driver), **settings)):
            if advice := advised(problem.remedy):
                upgrade = re.match(r"Upgrade the driver to (\d+) or later, and", problem.remedy)
                after = judged(host(capability, f"{upgrade[1]}.99" if upgrade else driver), **settings | advice)
                assert after.errors <= {"python-dependency"}, (row.series, problem.remedy)
                followed += 1
    assert followed > 20


def test_a_blackwell_with_cuda_12_8_is_not_sent_back_to_12_5():
    verdict = judged(host("12.0", "570.124.06", compilers=[compiler("18.1.8", "clang")]), version="2.19.0", cuda="12.8")
    assert (refusals(verdict), verdict.compiler["kind"], verdict.compiler["version"]) == ([], "clang", "20")
    assert verdict.instructions.configure_env["HERMETIC_CUDNN_VERSION"] == "9.7.0"
    assert not any(re.search(r"12\.5|clang-18", problem.remedy) for problem in verdict.problems)


def test_a_hosts_cudnn_that_has_no_code_for_its_gpu_is_passed_over():
    own = [library("cuda", "12.5"), library("cudnn", "9.13.1", "/usr")]
    settings = {"version": "2.20.0", "cuda": True, "cuda_hermetic": False}
    assert judged(host("6.1", cuda=own), **settings).cuda["cudnn"] == "9.3"
    assert judged(host("8.6", cuda=own), **settings).cuda["cudnn"] == "9.13"


@pytest.mark.parametrize(
    ("facts", "settings", "cause"),
    [
        (host("9.0", "570.26"), {"version": "2.22.0", "cuda": "14.0"}, "cuda-runtime-missing"),
        (
            host("9.0", compilers=[compiler("16.1.0")]),
            {"version": "2.22.0", "cuda": "13.3", "compiler": "gcc"},
            "compiler-too-new-for-cuda",
        ),
        (host_facts(pythons=[python("3.8.10")]), {"version": "2.40.0"}, "python-dependency"),
        (host("9.0"), {"version": "2.40.0", "cuda": "11.2"}, "cuda-not-found"),
    ],
)
def test_a_version_beyond_a_tables_end_is_judged_by_the_last_row(facts, settings, cause):
    assert cause in judged(facts, **settings).errors


def test_a_gpu_and_a_cuda_that_are_both_newer_than_the_tables_only_draw_a_warning():
    verdict = judged(host("13.0", "620.10"), version="2.22.0", cuda="14.0", compiler="gcc")
    assert verdict.errors == set() and "unsupported-compute-capability" in verdict.warnings


@pytest.mark.parametrize(("capability", "severity"), [("9.0", "warning"), (None, "error")])
def test_a_driver_that_waits_for_a_reboot_is_named_and_starts_no_other_build(capability, severity):
    verdict = judged(host(capability, driver_fault=MISMATCH), version="2.19.0", cuda=True)
    (problem,) = (problem for problem in verdict.problems if MISMATCH in problem.message)
    assert (problem.severity, problem.remedy.startswith("Reboot")) == (severity, True)
    assert (verdict.recipe.id == judged(host("9.0"), version="2.19.0", cuda=True).recipe.id) == (severity == "warning")


def test_a_jetson_is_not_told_to_install_a_driver():
    verdict = judged(host("8.7", driver=None), version="2.16.1", cuda=True)
    assert verdict.cuda["capabilities"] == ["8.7"] and "cuda-runtime-missing" not in verdict.warnings | verdict.errors


@pytest.mark.parametrize(
    ("version", "says"), [("10.9.0", "needs TensorRT 8 or earlier"), (None, "found no TensorRT"), ("8.6.1", None)]
)
def test_tensorrt_is_judged_before_the_build(version, says):
    own = [library("cuda", "12.2"), library("cudnn", "8.9.7"), *([library("tensorrt", version)] if version else [])]
    found = refusals(judged(host("8.6", cuda=own), version="2.15.1", cuda=True, tensorrt=True))
    assert [says in problem.message for problem in found] == ([True] if says else [])


def test_gcc_11_builds_2_17_with_its_fix_and_clang_is_taken_where_it_can_be_had():
    jammy = {"compilers": [compiler("11.4.0", path="/usr/bin/gcc", assembler="2.38")]}
    verdict = judged(host_facts(conda=None, is_root=False, **jammy), version="2.17.0")
    assert (verdict.errors, verdict.compiler["version"]) == (set(), "11.4.0")
    assert any("AVX512-FP16" in fix.name for fix in verdict.instructions.fixes)
    assert judged(host_facts(**jammy), version="2.17.0").compiler["path"] is None


def test_1_15_on_a_glibc_with_gettid_gets_its_fix():
    focal = host_facts(libc="2.31", compilers=[compiler("9.3.0", path="/usr/bin/gcc", assembler="2.34")])
    verdict = judged(focal, version="1.15.3", python="3.7", mkl=True)
    assert verdict.errors == set() and any("gettid" in fix.name for fix in verdict.instructions.fixes)


@pytest.mark.parametrize(("version", "cudnn", "instead"), [("1.15.0", "7.4", "7.6"), ("2.14.1", "8.7", None)])
def test_the_plan_counts_only_on_a_cudnn_that_a_registry_has(version, cudnn, instead):
    toolkit = judged(None, version=version, cuda=True).cuda["version"]
    verdict = judged(host("6.1", cuda=[library("cuda", toolkit)]), version=version, cuda=True)
    lacking = [problem for problem in verdict.problems if f"lacks cuDNN {cudnn}" in problem.message]
    assert [f"set tf_cudnn to '{instead}'" in problem.remedy for problem in lacking] == ([True] if instead else [])


def test_a_host_that_could_not_get_ptxas_is_warned():
    facts = host("8.6", cuda=[library(*item, headers=False) for item in (("cuda", "12.2"), ("cudnn", "8.9.7"))])
    for provider, warned in (("system", True), ("auto", False)):
        verdict = judged(facts, version="2.15.1", cuda=True, cuda_provider=provider)
        assert any("ptxas" in problem.message for problem in verdict.problems) == warned


def test_a_targets_cuda_files_serve_its_builder():
    facts = {"target": host("6.1", conda=None), "builder": host_facts(conda=None)}
    target = {"cuda": "11.8", "builder": "builder", "cuda_provider": "pypi"}
    files = ("https://files.example.org/cuda.tar.xz",)

    def planned(**more):
        settings = {"target": target | more, "builder": {"cuda_provider": "pypi"}}
        return plan_for(facts, settings, limit=["target"], survey={"named": {"builder": ["builder"]}})

    assert ("builder", "cuda-not-found") in errors(planned())
    plan = planned(cuda_files=files)
    assert (errors(plan), build_of(plan, "target").builder) == (set(), "builder")
    assert not any("tf_cuda_files" in problem.remedy for problem in plan.problems)
    assert plan.orders[0]["providers"]["cuda_files"] == list(files)


@pytest.mark.parametrize(
    ("toolkit", "cudnn", "without", "serves"),
    [
        ("11.8", "8.7.0", None, True),
        ("11.8", "8.9.7", None, False),
        ("11.7", "8.7.0", None, False),
        ("11.8", "8.7.0", "bin/nvcc", False),
        ("11.8", "8.7.0", "include/cudnn.h", False),
        ("11.8", "8.7.0", "include/cuda.h", False),
    ],
)
def test_the_plan_and_provisioning_agree_on_a_builders_cuda(tmp_path, monkeypatch, toolkit, cudnn, without, serves):
    monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)
    files = {name: text for name, text in (toolkit_files(toolkit) | cudnn_files(cudnn)).items() if name != without}
    home, paths = Home(str(tmp_path / "home")), [str(plant(tmp_path / "cuda", files))]
    facts = host("6.1", cuda=probe.find_cuda(home, paths), cuda_paths=paths)

    verdict = judged(facts, version="2.14.1", cuda="11.8", cudnn="8.7", cuda_paths=paths, cuda_provider="system")
    try:
        provided = bool(provide_cuda(ToolCache(home), verdict.cuda, {"cuda_provider": "system", "cuda_files": []}))
    except FleetError:
        provided = False

    assert ("cuda-not-found" not in verdict.warnings, provided) == (serves, serves)
