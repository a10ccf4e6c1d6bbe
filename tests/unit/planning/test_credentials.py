import json

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.explanation import explain_host
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.report import report_of
from tests.support.example_fleet import MADE, status_row, survey_of
from tests.support.facts import host_facts
from tests.support.plans import plan_for


def plan_with(login):
    settings = {
        "bazel_flags": (f"--bes_backend=grpcs://{login}events.example.org",),
        "configure_env": {"LOCAL_MIRROR": f"https://{login}files.example.org"},
    }
    return plan_for({"a": host_facts()}, **settings)


def test_a_credential_in_an_option_is_in_neither_the_plan_nor_the_id():
    plan = plan_with("ci:sesame@")
    assert "sesame" not in json.dumps(plan.to_json())
    assert plan.builds[0].id == plan_with("ci:changed@").builds[0].id == plan_with("").builds[0].id


def test_a_credential_in_an_option_reaches_the_builder():
    (order,) = plan_with("ci:sesame@").orders
    assert "grpcs://ci:sesame@events.example.org" in json.dumps(order)
    assert "https://ci:sesame@files.example.org" in json.dumps(order)


def test_the_report_and_the_explanation_have_no_token_of_a_package_or_a_source():
    url = "https://ci:sesame@files.example.org/a-1-py3-none-any.whl?key=sesame"
    built = survey_of({"a": host_facts()}, {"tf_source": url.replace(".whl", ".zip"), "tf_version": "2.14.1"})
    adopted = survey_of({"a": host_facts()}, {"tf_wheel": f"a @ {url.replace('-1-', '-2.14.1-')}"})
    report = report_of({"hosts": [status_row("a", None)]}, adopted, [], MADE)
    for shown in map(json.dumps, (report, explain_host("a", built, make_plan(built)))):
        assert ("files.example.org" in shown, "sesame" in shown) == (True, False)
