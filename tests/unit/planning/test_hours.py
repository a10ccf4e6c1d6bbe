"""The plan says how long each build will take, and when the last one ends."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import upgrade_status
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.text import plan_lines
from tests.support.example_fleet import manifest
from tests.support.facts import host_facts, python
from tests.support.plans import build_of, plan_for

SERVER, DESKTOP = host_facts(cores=32), host_facts("haswell", cores=4, memory_mb=16000)
PI = host_facts("raspberry-pi-4", cores=4, mhz=1500, memory_mb=3800)


def hours(facts=DESKTOP, survey=None, **settings):
    return build_of(plan_for({"lab": facts}, survey=survey, **settings), "lab").hours


def after(seconds, builder="lab", version="2.12.1", **built):
    """A wheelhouse with one finished build."""
    (build,) = plan_for({"lab": DESKTOP}, version=version).builds
    done = manifest(build, seconds, builder)
    return {"manifests": {build.id: done | {"built": done["built"] | built}}}


def test_they_follow_the_release_the_package_and_the_cores():
    old = host_facts("haswell", cores=4, memory_mb=16000, pythons=[python("3.7.3")])
    assert hours(package="tflite_runtime") < hours(old, version="1.15.5") < hours() < hours(version="2.19.1")
    assert hours(SERVER) < hours() / 4 < hours(max_jobs=1) / 12
    assert hours(bazel_flags=("--jobs=1",)) == hours(max_memory=4096) == hours(max_jobs=1)


def test_a_builders_builds_add_up_and_builders_work_side_by_side():
    fleet = {"a": DESKTOP, "b": DESKTOP, "c": DESKTOP}
    apart = {"a": {"builder": "a"}, "b": {"builder": "a", "numa": True}, "c": {"builder": "self", "mkl": True}}
    named = {"named": {"a": ["a"]}}
    assert plan_for(fleet, apart, survey=named).hours == pytest.approx(2 * hours())
    assert plan_for(fleet, apart, survey=named, build_hours="19:00-07:00").hours == pytest.approx(4 * hours())


def test_a_build_that_exists_takes_none_and_one_without_facts_is_unknown():
    assert hours(survey=after(60), version="2.12.1") == plan_for({"lab": DESKTOP}, wheel="stock").hours == 0
    assert (hours(None), plan_for({"lab": None}).hours) == (None, None)


@pytest.mark.parametrize(("status", "share"), [({"state": "interrupted"}, 0.25), ({"state": "running", "left": 0}, 0)])
def test_only_the_rest_of_a_begun_build_counts(status, share):
    key = build_of(plan_for({"lab": DESKTOP}), "lab").id
    begun = DESKTOP | {"builds": {key: upgrade_status({"id": key, "done": 750, "total": 1000, **status})}}
    assert hours(begun) == pytest.approx(share * hours(), abs=0.001)


def test_it_learns_from_the_wheelhouse():
    assert hours(survey=after(2 * 3600)) == pytest.approx(2)
    assert hours(survey=after(2 * 3600), version="2.19.1") == pytest.approx(2 * hours(version="2.19.1") / hours(), 0.01)
    assert hours(survey=after(8 * 3600, cores=1)) == pytest.approx(2, rel=0.05)
    assert hours(survey=after(2 * 3600), package="tflite_runtime") == hours(package="tflite_runtime")


def test_a_builder_learns_from_others_until_it_has_built_itself():
    fleet, own = {"lab": DESKTOP, "twin": DESKTOP}, {"builder": "self"}
    theirs, ours = after(3600, "twin", "2.12.2"), after(3 * 3600)
    both = {"manifests": theirs["manifests"] | ours["manifests"]}
    learned = [build_of(plan_for(fleet, survey=survey, **own), "lab").hours for survey in (theirs, both)]
    assert learned == pytest.approx([1, 3])


@pytest.mark.parametrize(
    "built",
    [
        {"actions": {"local": 400, "disk cache hit": 9000, "internal": 4000}},
        {"actions": {"local": 300}, "total_actions": 14000},
        {"builder": "gone"},
    ],
    ids=["from the cache", "the rest of a failed one", "unknown builder"],
)
def test_a_build_whose_time_says_nothing_teaches_nothing(built):
    assert hours(survey=after(60, **built)) == hours()


def test_a_slow_host_that_would_compile_for_itself_is_told_what_is_faster():
    plan = plan_for({"pi": PI, "server": SERVER})
    (line,) = (line for line in plan_lines(plan) if line.startswith("faster: pi"))
    assert all(
        way in line for way in ("tf_wheel: stock", "16 fast aarch64 cores", "its memory allows 1", "tflite_runtime")
    )
    assert build_of(plan, "server").faster == []


@pytest.mark.parametrize(
    ("settings", "why"),
    [({"old": {"builder": "self"}}, "tf_builder is self"), ({"server": {"can_build": False}}, "tf_can_build")],
)
def test_a_faster_builder_is_named_with_what_rules_it_out(settings, why):
    plan = plan_for({"old": host_facts("core2", cores=2), "server": SERVER}, settings)
    first = build_of(plan, "old").faster[0]
    assert (first.startswith("server would take"), why in first) == (True, True)
