import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.plan import assign_delegating_hosts
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from tests.support.example_fleet import manifest
from tests.support.facts import host_facts, python
from tests.support.plans import build_of, errors, plan_for, status

CELERON = host_facts("braswell", cores=4, memory_mb=8000, mhz=1600)
SERVER = host_facts(cores=64, memory_mb=256000)


def test_equal_recipes_share_one_build_and_one_order():
    plan = plan_for({"a": host_facts(), "b": host_facts(cores=4), "c": host_facts("haswell")})
    assert [build.hosts for build in plan.builds] == [["a", "b"], ["c"]]
    assert len(plan.orders) == 2


def test_a_slow_host_gets_its_wheel_from_the_fastest_that_covers_it():
    build = build_of(plan_for({"celeron": CELERON, "server": SERVER}), "celeron")
    assert build.builder == "server"
    assert "64 jobs" in build.reason


def test_a_builder_must_be_able_to_run_the_targets_code():
    plan = plan_for({"new": host_facts(cores=2), "old": host_facts("haswell", cores=64, memory_mb=256000)})
    assert build_of(plan, "new").builder == "new"


def test_a_builder_of_another_architecture_is_not_chosen():
    assert build_of(plan_for({"pi": host_facts("raspberry-pi-4", cores=4), "server": SERVER}), "pi").builder == "pi"


def test_a_builder_with_a_newer_libc_is_not_chosen():
    build = build_of(plan_for({"celeron": CELERON | {"libc": "2.31"}, "server": SERVER}), "celeron")
    assert build.builder == "celeron"
    assert "server (libc-too-old)" in build.reason


def test_builds_spread_over_like_builders():
    fleet = {name: host_facts() for name in "abcd"}
    cpus = {name: {"cpu": cpu} for name, cpu in zip("abcd", ["core2", "haswell", "ivybridge", "skylake"], strict=True)}
    assert len({build.builder for build in plan_for(fleet, cpus).builds}) == 4


def test_a_build_waits_for_a_fast_builder_if_that_ends_sooner():
    plan = plan_for({"server": SERVER, "celeron": CELERON, "desktop": host_facts("haswell", cores=4)})
    assert {build.builder for build in plan.builds} == {"server"}


def test_work_that_a_builder_already_has_counts():
    busy = host_facts(builds=status("another", "running", 10, 1000))
    assert plan_for({"busy": busy, "idle": host_facts()}).builds[0].builder == "idle"


def test_caps_and_refusals_of_a_host_are_honoured():
    fleet = {"desktop": host_facts(cores=8), "server": SERVER}
    assert plan_for(fleet, {"server": {"max_jobs": 2}}).builds[0].builder == "desktop"
    assert plan_for(fleet, {"server": {"can_build": False}}).builds[0].builder == "desktop"
    assert plan_for(fleet, {"desktop": {"builder": "self"}}).builds[0].builder == "desktop"


def test_a_host_outside_the_limit_builds_only_when_it_is_named():
    fleet = {"celeron": CELERON, "server": SERVER}
    assert plan_for(fleet, limit=["celeron"]).builds[0].builder == "celeron"
    plan = plan_for(fleet, limit=["celeron"], builder="farm", survey={"named": {"farm": ["server"]}})
    assert assign_delegating_hosts(plan.orders, ["celeron"]) == {"celeron": {"server": [plan.builds[0].id]}}


def test_a_build_that_has_begun_stays_where_it_is():
    build_id = build_of(plan_for({"celeron": CELERON}), "celeron").id
    for state, begun in [("running", True), ("done", True), ("interrupted", False)]:
        plan = plan_for({"celeron": CELERON | {"builds": status(build_id, state)}, "server": SERVER})
        (order,) = (order for order in plan.orders if order["id"] == build_id)
        assert (order["builder"], order["begun"]) == ("celeron", begun)


def test_no_builder_is_an_error_of_that_builds_hosts_alone():
    plan = plan_for({"pi": host_facts("raspberry-pi-4"), "server": SERVER}, {"pi": {"can_build": False}})
    assert errors(plan) == {("pi", "no-builder")}
    assert [target.host for target in plan.targets] == ["server"]


def test_a_refused_host_does_not_stop_the_others_of_its_build():
    plan = plan_for({"a": host_facts(), "b": host_facts()}, {"a": {"wheelhouse_url": "not a URL"}})
    assert errors(plan) == {("a", "bad-setting")}
    assert [target.host for target in plan.targets] == ["b"]
    assert len(plan.orders) == 1


def test_a_host_that_is_off_is_an_error_unless_it_is_optional():
    off = {"absences": {"b": Problem("error", "unreachable", "No route.", "Switch it on.", "b")}}
    assert errors(plan_for({"a": host_facts(), "b": None}, survey=off)) == {("b", "unreachable")}
    optional = plan_for({"a": host_facts(), "b": None}, survey=off, optional=True)
    assert not errors(optional)
    assert optional.builds[0].hosts == ["a"]


def test_a_wheel_in_the_wheelhouse_is_built_again_only_on_refresh():
    build = plan_for({"a": host_facts()}).builds[0]
    survey = {"manifests": {build.id: {"id": build.id, "version": "2.12.0", "recipe": build.recipe}}}
    cached = plan_for({"a": host_facts()}, survey=survey, install="none")
    assert (cached.builds[0].cached, cached.orders) == (True, [])
    assert plan_for({"a": host_facts()}, survey=survey, install="none", refresh=True).orders[0]["source"]["refresh"]


def test_a_rollout_collects_what_is_done_and_starts_nothing():
    build_id = plan_for({"a": host_facts()}).builds[0].id
    orders = {
        state: len(plan_for({"a": host_facts(builds=status(build_id, state))}, purpose="rollout").orders)
        for state in ("done", "running", "failed")
    }
    assert orders == {"done": 1, "running": 0, "failed": 0}


@pytest.mark.parametrize(
    ("settings", "common", "builders"),
    [
        ({"cpu": "haswell"}, {}, 1),
        ({"python": ("3.10",)}, {}, 1),
        ({"python": ("3.10",), "cpu": "haswell"}, {}, 1),
        ({"cpu": "haswell"}, {"savings": False}, 2),
        ({"cpu": "haswell"}, {"tests": ("//tensorflow/core:util_test",)}, 2),
        ({"cpu": "haswell", "monolithic": True}, {}, 2),
    ],
)
def test_a_build_goes_where_most_of_it_is_compiled_anyway(settings, common, builders):
    pythons = [python(path="/usr/bin/python3"), python("3.10.12", path="/usr/bin/python3.10")]
    facts = host_facts(pythons=pythons, named_pythons={"python3": pythons[0], "3.10": pythons[1]})
    fleet = {"fast": facts | {"cores": 12}, "slower": facts | {"cores": 8}}
    plan = plan_for(fleet, {"slower": settings}, version="2.14.1", **common)
    assert len(plan.builds) == 2
    assert len({build.builder for build in plan.builds}) == builders
    assert any("caches spare it" in build.reason for build in plan.builds) == (builders == 1)


@pytest.mark.parametrize(("credential", "spared"), [("admin:made-up", True), (None, False)])
def test_what_another_builder_has_put_in_the_shared_cache_counts(credential, spared):
    fleet, cache = {"a": host_facts(), "b": host_facts("haswell")}, {"remote_cache": "https://cache.example"}
    first = build_of(plan_for(fleet, version="2.14.1"), "a")
    stored = manifest(first)
    stored["built"]["builder"] = "a"
    own = {"a": {"remote_cache_credential": credential}, "b": {"builder": "self"}}
    plan = plan_for(fleet, own, survey={"manifests": {first.id: stored}}, version="2.14.1", **cache)
    assert ("caches spare it about 60%" in build_of(plan, "b").reason) == spared
