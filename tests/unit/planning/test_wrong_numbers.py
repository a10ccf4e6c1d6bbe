"""The recipes that compile TensorFlow's faulty AVX-512 casts, and the wheels that were built from them."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.report import report_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.state import Past
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.status import status_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.front_page import front_page
from tests.support.example_fleet import MADE, installed, manifest, status_row, survey_of
from tests.support.facts import host_facts
from tests.support.plans import build_of, errors, plan_for
from tffleet.report.page import render

BUILD = build_of(plan_for({"a": host_facts()}), "a")
OLD_INPUTS = {name: value for name, value in BUILD.recipe.items() if name != "mended"}
OLD = manifest(BUILD) | {"id": digest_of(OLD_INPUTS), "recipe": OLD_INPUTS}
WITH_EXTRAS = manifest(BUILD) | {"id": "e" * 64, "recipe": {"build": OLD["id"]}}


def is_mended(facts, **settings):
    build = build_of(plan_for({"a": facts}, **settings), "a")
    listed = any("49944" in fix["source"] for fix in build.fixes)
    assert listed == ("mended" in build.recipe)
    return listed


def running(live, manifests, purpose="plan", **settings):
    facts = host_facts(installs={"default": installed(live)})
    survey = {"manifests": {item["id"]: item for item in manifests}}
    return plan_for({"a": facts}, purpose=purpose, survey=survey, **settings), facts


@pytest.mark.parametrize("version", [*(f"{row.series}.0" for row in ROWS), "master", "3d72b9f063c"])
def test_every_release_is_mended_for_avx512(version):
    assert is_mended(host_facts(), version=version)


@pytest.mark.parametrize(
    ("cpu", "settings", "mended"),
    [
        ("haswell", {}, False),
        ("skylake-server", {"cpu": "Haswell"}, False),
        ("skylake-server", {"package": "tflite_runtime"}, False),
        ("skylake-server", {"copts": ("-mno-avx512f",)}, False),
        ("skylake-server", {"bazel_flags": ("--copt=-mno-avx512dq",)}, False),
        ("skylake-server", {"configure_env": {"CC_OPT_FLAGS": "-O3 -mno-avx2"}}, False),
        ("skylake-server", {"copts": ("-march=native", "-mno-avx512fp16")}, True),
        ("skylake-server", {"bazel_flags": ("--per_file_copt=zlib@-O2 --host_copt=-mno-avx512f",)}, True),
        ("skylake-server", {"copts": ("-mno-avx512f", "-mavx512dq")}, True),
        ("skylake-server", {"source": "debian", "version": None}, True),
        ("skylake-server", {"cpu": "Haswell", "copts": ("-march=skylake-avx512",)}, True),
    ],
)
def test_exactly_the_recipes_that_compile_the_casts_are_mended(cpu, settings, mended):
    assert is_mended(host_facts(cpu), **settings) == mended


def test_the_builder_is_told_to_edit_the_header():
    (order,) = plan_for({"a": host_facts()}).orders
    assert {edit["file"] for edit in order["source"]["edits"]} == {"TypeCastingAVX512.h"}


@pytest.mark.parametrize(
    ("live", "manifests", "settings"),
    [(OLD, [OLD], {}), (OLD, [], {}), (OLD, [OLD], {"version": "2.13.0"}), (WITH_EXTRAS, [OLD, WITH_EXTRAS], {})],
)
def test_the_plan_and_status_say_why_a_live_wheel_must_be_replaced(live, manifests, settings):
    plan, _ = running(live["id"], manifests, **settings)
    (problem,) = (problem for problem in plan.problems if problem.cause == "verification-failed")
    assert problem.severity == "warning"
    assert f"{live['id'][:16]} must be replaced: it quantizes wrongly" in problem.message
    assert [build.cached for build in plan.builds] == [False]
    plan, facts = running(live["id"], manifests, "status", **settings)
    row = status_of(plan.targets[0], facts, None)
    assert row.details["fault"] == problem.message
    assert "quantizes wrongly" in row.message


@pytest.mark.parametrize("state", ["outdated", "broken"])
def test_the_report_says_why_it_must_be_replaced(state):
    plan, facts = running(OLD["id"], [OLD], "status")
    row = status_row("a", BUILD.id) | status_of(plan.targets[0], facts, None).details | {"state": state}
    survey = survey_of({"a": facts}, manifests={OLD["id"]: OLD})
    content = report_of({"hosts": [row]}, survey, [], MADE, Past({}, {}))
    assert [(task["state"], task["command"]) for task in content["tasks"]] == [("broken", "tffleet build -l a")]
    assert "must be replaced: it quantizes wrongly" in render(content, "")


@pytest.mark.parametrize(("stored", "offered"), [(OLD, False), (manifest(BUILD), True)])
def test_the_wheelhouses_page_offers_no_faulty_wheel(stored, offered):
    page = front_page({"manifests": [stored], "live": [], "claimed": {}, "root": "/wheels"}, None)
    assert ("pip install" in page, "it quantizes wrongly" in page) == (offered, not offered)


def test_nothing_is_said_of_a_mended_wheel():
    plan, _ = running(BUILD.id, [manifest(BUILD), OLD])
    assert "verification-failed" not in [problem.cause for problem in plan.problems]
    assert plan.targets[0].fault is None


def test_a_pin_to_a_faulty_wheel_is_refused():
    assert ("a", "verification-failed") in errors(running(OLD["id"], [OLD], pin=OLD["id"])[0])
    assert not errors(running(OLD["id"], [OLD, manifest(BUILD)], pin=BUILD.id)[0])
