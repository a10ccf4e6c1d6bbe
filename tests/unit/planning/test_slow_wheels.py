"""Lite wheels from Debian's source that were built without XNNPACK."""

import pytest

from tests.support.example_fleet import manifest
from tests.support.facts import host_facts
from tests.support.plans import build_of, plan_for

LITE = {"version": "2.14.1", "source": "debian", "package": "tflite_runtime"}
OFF = "--define=tflite_with_xnnpack=false"


@pytest.mark.parametrize(
    ("built", "settings", "advised"),
    [
        ({"command": ["bazel", "build", OFF]}, {}, True),
        ({"libraries": [{"name": "ruy"}]}, {}, True),
        ({"libraries": [{"name": "ruy"}, {"name": "XNNPACK"}]}, {}, False),
        ({"libraries": None}, {}, False),
        ({"command": ["bazel", "build", OFF]}, {"refresh": True}, False),
        ({"command": ["bazel", "build", OFF]}, {"bazel_flags": (OFF,)}, False),
    ],
)
def test_the_plan_says_that_such_a_wheel_is_worth_rebuilding(built, settings, advised):
    facts = {"a": host_facts()}
    stored = manifest(build_of(plan_for(facts, **LITE, **settings), "a"))
    stored["built"] |= {"command": ["bazel", "build"], **built}

    plan = plan_for(facts, survey={"manifests": {stored["id"]: stored}}, **LITE, **settings)

    remedies = [problem.remedy for problem in plan.problems if problem.cause == "worth-rebuilding"]
    assert remedies == (["Run `tffleet build -e tf_refresh=true` once."] if advised else [])
