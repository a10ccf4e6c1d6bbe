"""tffleet never warns of its own choice, and whatever it advises passes its own plan."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cuda.table import CUDAS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.gate import needs_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.versions import within
from tests.support.facts import compiler, python
from tests.support.plans import plan_for
from tests.support.preflight import judged
from tests.support.systems import SYSTEMS, plain_request, system

RECENT = [row for row in ROWS if within(row.series, "2.13-")]
CPUS = ("sapphirerapids", "haswell", "neoverse-v2")
each_system = pytest.mark.parametrize("name", SYSTEMS)


def refusals(facts, request):
    return [problem for problem in judged(facts, **request).problems if problem.severity == "error"]


def followed(remedy, facts, request):
    """The host and the settings of an admin who has done what the remedy's first sentence says."""
    sentence = re.split(r"\. (?=[A-Z])", remedy)[0]
    changes = dict(re.findall(r"tf_(\w+)(?::| to) '?(auto|[\d.]*\d)", sentence))
    if "put micromamba" in sentence:
        facts = facts | {"conda": "/usr/local/bin/micromamba"}
    if driver := re.match(r"Upgrade the driver to (\d+)", sentence):
        facts = facts | {"driver": f"{driver[1]}.999"}
    return facts, request | changes


def mended(facts, request):
    """Follows each refusal's remedy, which must end that refusal. Returns the verdict on what comes of it."""
    for _ in range(5):
        found = refusals(facts, request)
        if not found:
            return judged(facts, **request)
        facts, request = followed(found[0].remedy, facts, request)
        assert found[0] not in refusals(facts, request), found[0]
    raise AssertionError(f"The remedies lead in a circle: {found}")


@each_system
def test_with_conda_each_recent_release_gets_its_own_clang_and_no_warning(name):
    for facts in (*(system(name, cpu) for cpu in CPUS), system(name, capability="8.6")):
        for row in RECENT:
            request = plain_request(row, facts)
            if facts["gpus"] and within(row.series, "-2.14"):
                continue  # no registry has the nvcc of CUDA 11
            verdict = judged(facts, **request)
            assert verdict.problems == [], row.series
            assert row.compiler.startswith("{kind} {version}.".format(**verdict.compiler))


@each_system
@pytest.mark.parametrize("is_root", [True, False])
def test_without_conda_each_works_or_is_refused_with_a_remedy_that_works(name, is_root):
    facts = system(name, conda=False, is_root=is_root)
    for row in RECENT:
        # A Python that the distribution has is installed on a builder, and on no other host.
        left = mended(facts, {"version": f"{row.series}.0"}).problems
        assert [problem for problem in left if "has no Python" not in problem.message] == [], row.series


@settings(max_examples=150)
@given(
    st.sampled_from(list(SYSTEMS)),
    st.sampled_from(CPUS),
    st.booleans(),
    st.sampled_from([row.series for row in ROWS if within(row.series, "2.7-")]),
    st.sampled_from([None, "gcc", "clang", "gcc-9", "gcc-13", "gcc-15", "clang-14", "clang-17", "clang-20"]),
    st.none() | st.sampled_from(["auto", *(row.version for row in CUDAS[7:])]),
    st.sampled_from(["3.5", "6.1", "8.6", "9.0", "12.0"]),
    st.sampled_from(["470.57.02", "535.54.03", "580.65.06"]),
)
def test_whatever_is_advised_passes_the_plan(name, cpu, conda, series, named, cuda, capability, driver):
    facts = system(name, cpu, conda, capability if cuda else None, driver=driver if cuda else None)
    request = {"version": f"{series}.0", **({"compiler": named} if named else {}), **({"cuda": cuda} if cuda else {})}
    assert mended(facts, request).errors == set()


@pytest.mark.parametrize(
    ("facts", "request_", "expected"),
    [
        # The assembler of RHEL 9 lacks AVX-VNNI, and its gcc-toolset brings another.
        (system("rhel-9", conda=False), {"version": "2.17.0"}, ("gcc", "12", None)),
        (system("rhel-9", conda=False, is_root=False), {"version": "2.19.0"}, ("gcc", "12", None)),
        # Debian 12 has Clang 16 and 19, and no 17.
        (
            system("debian-12", conda=False, capability="8.6"),
            {"version": "2.18.0", "cuda": True},
            ("clang", "16", None),
        ),
        (system("debian-12", conda=False, is_root=False), {"version": "2.19.0"}, ("gcc", "12.2.0", "/usr/bin/gcc")),
        (system("debian-12"), {"version": "2.19.0", "bundle": "/srv/b.tar"}, ("gcc", "12.2.0", "/usr/bin/gcc")),
        (system("fedora-42", conda=False, is_root=False), {"version": "2.20.0"}, ("clang", "18", None)),
        (system("debian-12"), {"version": "master"}, ("clang", "18", None)),
        (system("debian-12"), {"version": "0123abcd"}, ("clang", "18", None)),
        (
            system("debian-12", compilers=[compiler(), compiler("18.1.3", "clang"), compiler("17.0.6", "clang")]),
            {"version": "2.19.0"},
            ("clang", "18.1.3", "/usr/bin/clang-18"),
        ),
    ],
)
def test_the_nearest_compiler_that_works_and_can_be_had_is_taken(facts, request_, expected):
    verdict = judged(facts, **request_)
    assert tuple(verdict.compiler[key] for key in ("kind", "version", "path")) == expected
    assert [problem for problem in verdict.problems if "compiler" in problem.remedy] == []


def test_a_commit_that_turns_out_to_be_old_gets_the_compiler_of_its_release():
    (order,) = plan_for({"a": system("debian-12", pythons=[python("3.9.2")])}, version="0123abcd").orders
    files = {
        "tensorflow/tools/pip_package/setup.py": "_VERSION = '2.8.0'",
        "tensorflow/tools/pip_package/BUILD": 'sh_binary(name = "build_pip_package")',
    }
    assert order["compiler"]["kind"] == "clang"
    assert needs_of(order, {"files": files})["compiler"]["path"] == "/usr/bin/gcc"
    assert judged(None, version="0123abcd", compiler="gcc-7").problems == []


def test_the_hosts_gcc_takes_over_only_if_it_works():
    assert judged(system("debian-12"), version="2.19.0").compiler["spare"] == "/usr/bin/gcc"
    assert "spare" not in judged(system("rhel-9"), version="2.19.0").compiler


def test_a_named_gcc_over_an_old_assembler_is_refused():
    (refusal,) = refusals(system("rhel-9", conda=False), {"version": "2.17.0", "compiler": "gcc"})
    assert "binutils 2.35" in refusal.message
    assert refusal.remedy == "Set tf_compiler to auto, which takes GCC 12."


@pytest.mark.parametrize(("version", "cudnn"), [("2.19.0", "9.7"), ("2.20.0", "9.8")])
def test_an_rtx_50_gets_a_cuda_and_a_clang_that_know_it(version, cudnn):
    verdict = judged(system("ubuntu-24.04", capability="12.0"), version=version, cuda=True)
    assert (verdict.cuda["version"], verdict.cuda["cudnn"], verdict.compiler["version"]) == ("12.8", cudnn, "20")
    assert verdict.problems == []


def test_a_release_whose_cudnn_is_older_than_the_gpu_is_refused_for_a_later_one():
    (refusal,) = refusals(system("debian-12", capability="12.0"), {"version": "2.17.0", "cuda": True})
    assert refusal.remedy.startswith("Set tf_version")


@pytest.mark.parametrize(
    ("request_", "untested"),
    [
        ({"compiler": "gcc"}, False),
        ({"compiler": "clang-19"}, False),
        ({"compiler": "clang-23"}, True),
        ({"version": "2.12.0", "compiler": "clang-16"}, True),
        ({"version": "2.7.0", "python": "3.10"}, False),
        ({"cuda": True}, False),
        ({"cuda": "12.5"}, False),
        ({"cuda": "12.6"}, True),
    ],
)
def test_only_a_users_own_unknown_choice_is_called_untested(request_, untested):
    facts = system("debian-12", capability="8.6", pythons=[python()])
    assert ("untested-configuration" in judged(facts, **{"version": "2.19.0"} | request_).warnings) == untested
