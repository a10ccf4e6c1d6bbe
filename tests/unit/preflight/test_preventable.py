"""Set-ups in which people lost hours. Each is refused in the plan, or planned so that it cannot happen."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.builder import serves
from tests.support.facts import compiler, gpu, host_facts, library, python
from tests.support.preflight import judged


def host(python_version, gcc="12.2.0", **overrides):
    return host_facts(**{"pythons": [python(python_version)], "compilers": [compiler(gcc)], **overrides})


def gpu_host(python_version, gcc="12.2.0", capability="6.1", driver="580.65.06", **overrides):
    return host(python_version, gcc, gpus=[gpu(capability)], driver=driver, **overrides)


REFUSED = {
    "a container with 2 GB": (host("3.7.9", memory_mb=1990), {"version": "2.2.0"}, "out-of-memory"),
    "an Arm board too small for Bazel's heap": (
        host("3.8.5", cpu="raspberry-pi-4", memory_mb=920),
        {"version": "2.4.0"},
        "out-of-memory",
    ),
    "tffleet's folder on a nearly full root disk": (host("3.6.9", disk_mb=4000), {"version": "1.4.0"}, "disk-full"),
    "GCC 10.3 under nvcc": (
        gpu_host("3.9.4", "10.3.0"),
        {"version": "2.5.0-rc2", "cuda": "11.2", "compiler": "gcc"},
        "compiler-crash",
    ),
    "GCC 6 named beside a default GCC 5, with CUDA 8": (
        gpu_host("3.5.2", compilers=[compiler("5.4.1"), compiler("6.3.0")]),
        {"version": "1.4.0", "cuda": "8.0", "compiler": "/usr/bin/gcc-6"},
        "compiler-too-new-for-cuda",
    ),
    "no cuDNN headers, and nothing to fetch them with": (
        gpu_host(
            "3.8.7",
            "11.2.0",
            cuda=[library("cuda", "11.5", "/opt/toolkit"), library("cudnn", "8.3.1", "/usr", headers=False)],
            conda=None,
            os={"id": "slackware", "version": "15.0", "family": None},
        ),
        {"version": "2.4.0", "cuda": "11.5", "cuda_paths": "/opt/toolkit,/usr/include"},
        "cuda-not-found",
    ),
    "CUDA's version typed as the capability": (
        gpu_host("3.6.5", "7.4.0"),
        {"version": "1.14.0", "cuda": "10.1", "cuda_capabilities": "10.1"},
        "unsupported-compute-capability",
    ),
    "a Clang that does not know the GPU": (
        gpu_host("3.12.3", capability="12.0"),
        {"version": "2.20.0", "cuda": "12.8", "compiler": "clang-18"},
        "unsupported-compute-capability",
    ),
    "the GCC of CentOS 7 with a release that is C++14": (
        host("3.6.8", "4.8.5"),
        {"version": "2.2.0", "compiler": "gcc"},
        "compiler-unsupported-flag",
    ),
    "GCC 10 with a release that passes -mavxvnni": (
        host("3.10.12", "10.5.0"),
        {"version": "2.17.0", "compiler": "gcc"},
        "compiler-unsupported-flag",
    ),
    "GCC with the CUDA rules of 2.18 and cuDNN 8": (
        gpu_host("3.11.9", "13.2.0"),
        {"version": "2.18.0", "cuda": "12.6", "cudnn": "8.9.7", "compiler": "gcc"},
        "cuda-not-found",
    ),
    "a new GCC over an assembler without AVX-VNNI": (
        host("3.9.18", cpu="broadwell", compilers=[compiler("12.3.0", path="/opt/gcc/bin/gcc", assembler="2.35")]),
        {"version": "2.16.1", "compiler": "/opt/gcc/bin/gcc"},
        "compiler-unsupported-flag",
    ),
    "flags for instructions that the target lacks": (
        host("2.7.12", "5.4.0", cpu="nehalem"),
        {"version": "1.8.0", "copts": "-O3 -mavx2 -mfma"},
        "illegal-instruction",
    ),
    "flags that the build's own generators could not run": (
        host("3.6.6", "7.3.0", cpu="braswell"),
        {"version": "1.11.0", "bazel_flags": "--host_copt=-mavx"},
        "illegal-instruction",
    ),
    "a driver older than the CUDA runtime": (
        gpu_host("3.6.6", "7.3.0", driver="390.87"),
        {"version": "1.11.0", "cuda": "9.2"},
        "cuda-runtime-missing",
    ),
    "no CUDA runtime on the target, and no provider of it": (
        gpu_host("3.4.3", "4.8.4"),
        {"version": "1.4.0", "cuda": "8.0", "cuda_provider": "conda"},
        "cuda-runtime-missing",
    ),
    "a Bazel that no longer reads the file with the cuda config": (
        gpu_host("3.6.7", "7.2.0"),
        {"version": "1.12.0-rc2", "cuda": "10.0", "bazel_version": "0.19.0"},
        "undefined-config",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_with_its_cause_and_a_remedy_that_names_a_setting(name):
    facts, settings, cause = REFUSED[name]
    found = [problem for problem in judged(facts, **settings).problems if problem.severity == "error"]
    assert cause in {problem.cause for problem in found}
    assert all("tf_" in problem.remedy for problem in found)


@pytest.mark.parametrize("name", [name for name, (_, settings, _) in REFUSED.items() if "compiler" in settings])
def test_left_to_choose_the_compiler_tffleet_avoids_the_bad_one(name):
    facts, settings, _ = REFUSED[name]
    kept = {key: value for key, value in settings.items() if key not in ("compiler", "cudnn")}
    assert judged(facts, **kept).errors == set()


def test_gcc_with_the_cuda_rules_of_2_18_is_sent_through_nvcc():
    verdict = judged(gpu_host("3.11.9", "13.2.0"), version="2.18.0", cuda="12.6", compiler="gcc")
    assert "--repo_env=CUDA_NVCC=1" in verdict.instructions.command


@pytest.mark.parametrize(("version", "has", "gets"), [("2.8.0", "5.1.0", "4.2.1"), ("2.17.0", "7.3.2", "6.5.0")])
def test_the_distributions_newer_bazel_is_not_used(version, has, gets):
    facts = host("3.10.4", bazels=[{"path": "/usr/bin/bazel", "version": has}])
    assert judged(facts, version=version).instructions.bazel == gets


def test_a_builder_with_a_newer_libstdcxx_does_not_serve_the_target():
    need = {"kind": "gcc", "version": "6.3.0", "path": "/usr/bin/gcc"}
    reason = serves(host_facts(libstdcxx="3.4.22"), need, host_facts(libstdcxx="3.4.20"))
    assert "GLIBCXX_3.4.22" in reason


def test_clang_19_gets_the_new_name_of_the_warning_that_stops_upb():
    facts = host("3.12.7", compilers=[compiler("19.1.1", "clang")])
    assert "--copt=-Wno-c23-extensions" in judged(facts, version="2.20.0", compiler="clang-19").instructions.command


@pytest.mark.parametrize(("version", "has", "bound"), [("2.14.0", "3.11.2", "numpy"), ("2.7.1", "3.8.12", "protobuf")])
def test_a_dependency_that_the_release_left_unbounded_is_bounded(version, has, bound):
    constraints = judged(host(has), version=version).instructions.constraints
    assert any(item.startswith(bound) and "<" in item for item in constraints)


@pytest.mark.parametrize("path", ["/usr/lib64/ccache/gcc", "/usr/lib/ccache/gcc-9", "/usr/bin/ccache"])
def test_a_link_to_ccache_is_not_given_to_configure_even_without_facts(path):
    assert "ccache" not in str(judged(None, version="2.7.0", cuda="11.2", compiler=path).instructions.configure_env)
