"""Each failure that a request foretells is cured or refused. tests/integration/test_headers.py compiles the cures."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.signatures import SIGNATURE_NAMED, SIGNATURES
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.headers import HEADERS
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.packages import PROGRAMS, native_choices
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import apply_edits
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.failures import FIXES
from tests.support.facts import host_facts
from tests.support.plans import plan_for
from tests.support.preflight import judged
from tests.support.systems import system

ARM = {"cpu": "Graviton 3"}
GCC = {"compiler": "gcc-13"}
# For each signature: a request that leads to it, and changes of which each one avoids it.
CURED = {
    "gettid": ({"version": "1.15.0"}, [{"version": "2.2.0"}]),
    "sysctl": ({"version": "2.8.0", "numa": True}, [{"numa": False}]),
    "signal-stack": ({"version": "2.4.0"}, [{"compiler": "/usr/bin/gcc-9"}]),
    "cstdint": ({"version": "2.18.0", "compiler": "gcc-15", "package": "tflite_runtime"}, [{"compiler": "gcc-14"}]),
    "limits": ({"version": "2.4.0"}, [{"version": "2.6.0"}]),
    "offsetof": ({"version": "2.16.1"}, [GCC]),
    "unused-argument": ({"version": "2.16.1", "cuda": True}, [{"cuda": False}, {"version": "2.18.0"}]),
    "new-warning": ({"version": "2.18.0", "compiler": "gcc-14", **ARM}, [GCC, {"cpu": "haswell"}]),
    "ambiguous-in-gcc": ({"version": "2.19.0", **GCC}, [{"compiler": "auto"}, {"package": "tflite_runtime"}]),
    "python-too-new": ({"version": "2.7.0", "python": "3.10"}, [{"python": "3.9"}]),
    "noinline": ({"version": "2.15.0", "cuda": True}, [{"compiler": "clang-17"}, {"cuda": False}]),
    "variadic": ({"version": "2.15.0", "cuda": True}, [{"compiler": "clang-17"}, {"cuda": "11.8"}]),
    "float128": ({"version": "2.19.0", "cuda": True}, [{"compiler": "clang-20"}, {"cuda": False}]),
    "nvcc-intrinsics": (
        {"version": "2.15.1", "cuda": "12.2", "compiler": "gcc-12", "cpu": "haswell"},
        [{"compiler": "auto"}, {"cuda": "12.8"}],
    ),
    "cub-load": ({"version": "2.19.0", "cuda": "12.8"}, [{"cuda": "12.5"}, {"version": "2.20.0"}]),
    "shared-alignment": ({"version": "2.20.0", "cuda": True, **GCC}, [{"compiler": "auto"}]),
    "bin2c": ({"version": "1.15.0", "cuda": "10.2"}, [{"cuda": "10.1"}]),
    "cuda-flags-to-gcc": ({"version": "2.18.0", "cuda": True, **GCC}, [{"compiler": "auto"}]),
    "xnnpack-x86": ({"version": "2.18.0", "compiler": "gcc-11", "cpu": "haswell"}, [GCC, ARM]),
    "eigen-fp16": (
        {"version": "2.19.0", "cpu": "sapphirerapids", **GCC},
        [{"cpu": "icelake-server"}, {"compiler": "auto"}, {"version": "2.20.0"}],
    ),
    "neon-conversion": ({"version": "2.8.0", **ARM}, [{"cpu": "haswell"}]),
    "version-script": ({"version": "2.15.0", "compiler": "clang-17"}, [{"compiler": "auto"}]),
    "arm-relocation": ({"version": "2.19.0", **GCC, **ARM}, [{"cpu": "Cortex-A53"}]),
    "no-linker": ({"version": "2.18.0", "cuda": True}, [GCC]),
    "no-program": ({"version": "2.21.0"}, [{"version": "2.20.0"}]),
    "dead-address": ({"version": "2.9.0"}, [{"version": "2.10.1"}]),
    "config": ({"version": "2.14.0", "numa": True}, [{"version": "2.13.0"}]),
    "nccl-label": ({"version": "2.15.1", "cuda": True, "nccl": "2.18"}, [{"version": "2.16.1"}]),
    "bazel-pip": ({"version": "2.18.0", **ARM}, [{"cpu": "haswell"}]),
    "aws": ({"version": "2.1.0", **ARM}, [{"cpu": "haswell"}]),
    "onednn-stream": ({"version": "2.20.0", "mkl": True, **ARM}, [{"mkl": False}, {"version": "2.15.0"}]),
}
FORK = {"source": "https://git.example/fork.git"}
REFUSED = {
    "ducc": ({"version": "2.22.0", "compiler": "gcc-15"}, [{"compiler": "auto"}, {"compiler": "gcc-14"}, FORK]),
    "gcc-103": ({"version": "2.5.0", "cuda": "11.2", "compiler": "gcc-10.3", **FORK}, [{"compiler": "gcc-10.4"}]),
    "nvcc-neon": ({"version": "2.16.1", "cuda": "12.3", "compiler": "gcc-12", **ARM}, [{"compiler": "auto"}]),
    "nvcc-format": (
        {"version": "2.16.1", "cuda": "11.8", "compiler": "gcc-11"},
        [{"cuda": "12.3"}, {"compiler": "auto"}],
    ),
    "cub-store": ({"version": "2.20.0", "cuda": "12.9"}, [{"cuda": "12.8"}, {"version": "2.21.0"}, FORK]),
}


def is_cured(name, request, facts=None):
    return bool({fix.name for fix in SIGNATURE_NAMED[name].fixes} & {fix.name for fix in fixes_of(request, facts)})


def fixes_of(request, facts=None):
    return judged(facts, **request).instructions.fixes


def is_refused(name, request):
    problems = judged(None, **request).problems
    return any(SIGNATURE_NAMED[name].wrong in problem.message for problem in problems if problem.severity == "error")


@pytest.mark.parametrize("name", [row.name for row in SIGNATURES if row.fixes and row.name != "sinpi"])
def test_a_failure_with_a_cure_gets_it_and_other_builds_do_not(name):
    request, others = CURED[name]
    assert is_cured(name, request)
    assert [change for change in others if is_cured(name, request | change)] == []


@pytest.mark.parametrize("name", [row.name for row in SIGNATURES if row.refusals])
def test_a_failure_without_a_cure_is_refused_and_other_builds_are_not(name):
    request, others = REFUSED[name]
    assert is_refused(name, request)
    assert [change for change in others if is_refused(name, request | change)] == []


def test_nvcc_is_kept_from_the_sinpi_of_a_new_glibc_only():
    request = {"version": "2.20.0", "cuda": True, **GCC}
    assert [is_cured("sinpi", request, system(name)) for name in ("debian-13", "ubuntu-24.04")] == [True, False]


@pytest.mark.parametrize(("libraries", "cured"), [(("curl", "icu"), True), (("icu",), False), ((), False)])
def test_boringssl_is_kept_apart_only_from_the_builders_curl(libraries, cured):
    assert any("BoringSSL" in fix.name for fix in fixes_of({"version": "2.14.1", "system_libs": libraries})) == cured


def test_every_fix_names_a_public_source_and_does_something_that_exists():
    for fix in FIXES:
        assert fix.source.startswith("https://") and any(fix[3:]), fix.name
        assert set(fix.headers) <= HEADERS.keys() and set(fix.programs) <= PROGRAMS.keys()


def test_avx512fp16_is_turned_off_after_the_cpus_own_flags():
    flags = judged(None, version="2.16.1", cpu="sapphirerapids").instructions.cpu_flags
    assert (flags[0], flags[-1]) == ("-march=sapphirerapids", "-mno-avx512fp16")


def test_mkl_takes_the_thread_pool_in_place_of_openmp():
    command = judged(None, version="2.17.0", mkl=True, cpu="haswell").instructions.command
    assert "--config=mkl_threadpool" in command and "--config=mkl" not in command


def test_the_builder_gets_xxd_for_the_releases_that_call_it():
    packages = [
        plan_for({"a": host_facts()}, version=version).orders[0]["packages"] for version in ("2.20.0", "2.21.0")
    ]
    assert packages == [[], ["program:xxd"]]


def test_the_source_is_also_edited_for_the_gcc_that_may_take_over():
    (order,) = plan_for({"a": host_facts("haswell")}, version="2.19.0").orders
    assert order["compiler"]["kind"] == "clang"
    assert [edit["file"] for edit in order["source"]["edits"]] == ["default_quant_params.cc"]


PASS = "class P {\n  %s\n  explicit DefaultQuantParamsPass(\n      const DefaultQuantParamsPassOptions &options);\n};"
INHERITED = "using DefaultQuantParamsPassBase::DefaultQuantParamsPassBase;"
LOCK = "gast==0.4.0\nh5py==%s\n    # via keras\n"
H5PY = "3.12.1 --hash=sha256:1473348139b885393125126258ae2d70753ef7e9cec8e7848434f385ae72069e"


@pytest.mark.parametrize(
    ("name", "file", "before", "after"),
    [
        ("ambiguous-in-gcc", "default_quant_params.cc", PASS % INHERITED, PASS % "DefaultQuantParamsPass() {}"),
        ("ambiguous-in-gcc", "default_quant_params.cc", INHERITED, INHERITED),
        ("bin2c", "build_defs.bzl.tpl", '  "-64",\n  "--bin2c-path=%s" % a.b,\n  "-x",\n', '  "-64",\n  "-x",\n'),
        (
            "nccl-label",
            "system.BUILD.tpl",
            'load("@local_xla//tensorflow/platform/default:cuda_build_defs.bzl")',
            'load("@local_tsl//tsl/platform/default:cuda_build_defs.bzl")',
        ),
        (
            "bazel-pip",
            "requirements_lock_3_11.txt",
            LOCK % "3.11.0 \\\n    --hash=sha256:aa \\\n    --hash=sha256:bb",
            LOCK % H5PY,
        ),
    ],
)
def test_an_edit_changes_only_its_place(tmp_path, name, file, before, after):
    (tmp_path / file).write_text(before)
    apply_edits(str(tmp_path), judged(None, **CURED[name][0]).instructions.edits)
    assert (tmp_path / file).read_text() == after


def test_apt_is_asked_for_cudnns_headers_too_and_9_1_is_not_9_10():
    with_headers, without, _ = native_choices("cudnn:9.1:12.4", "debian")
    assert without == ["libcudnn9-dev-cuda-12=9.1.*", "libcudnn9-cuda-12=9.1.*"]
    assert with_headers == [*without, "libcudnn9-headers-cuda-12=9.1.*"]
