"""Requests that public reports show to fail, and that the plan cures. What the reports omit of the hosts is assumed."""

from tests.support.facts import compiler, gpu, host_facts, python
from tests.support.plans import build_of, errors, plan_for


def planned(facts, **settings):
    plan = plan_for({"a": facts}, **settings)
    assert not errors(plan)
    return build_of(plan, "a"), plan.orders[0]


def test_219_with_cuda_128_gets_its_header_edited():
    """The report is tensorflow/tensorflow#90562."""
    facts = host_facts("haswell", driver="570.124.06", gpus=[gpu("8.6", "NVIDIA RTX A4000")])
    _, order = planned(facts, version="2.19.0", cuda="12.8")
    assert "gpu_prim.h" in [edit["file"] for edit in order["source"]["edits"]]


def test_216_with_clang_on_sapphire_rapids_does_without_avx512fp16():
    """The report is tensorflow/tensorflow#64221."""
    clang = compiler("17.0.6", "clang")
    facts = host_facts("sapphirerapids", compilers=[compiler("11.4.0"), clang], named_compilers={"clang-17": clang})
    build, _ = planned(facts, version="2.16.1", compiler="clang-17", copts=("-march=native",))
    turned = [word for word in build.command if word.startswith(("--copt=-march", "--copt=-mno-avx512fp16"))]
    assert turned[-1] == "--copt=-mno-avx512fp16"


def test_a_commit_is_built_with_clang_though_gcc_14_is_there():
    """The report is tensorflow/tensorflow#94035."""
    compilers = [compiler("14.2.0"), compiler("20.1.2", "clang")]
    facts = host_facts("haswell", compilers=compilers, pythons=[python("3.13.3")], libc="2.41", conda=None)
    build, _ = planned(facts, version="3d72b9f063c", copts=("-march=native",))
    assert build.compiler.startswith("clang ")
