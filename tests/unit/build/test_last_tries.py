"""Which command tells of a build that failed while nobody watched."""

from dataclasses import replace

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import new_status
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import BuildState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Purpose, Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.last_tries import find_last_tries, last_try
from tests.support.facts import host_facts
from tests.support.plans import host_settings

ALL = ["build", "rollout", "status"]
UNCONFIGURED = {"cause": "bad-setting", "message": "", "remedy": "", "at": "2026-01-01T00:00:00+00:00"}


def statuses(*states):
    finding = {"cause": "compile-error", "line": "undeclared_name", "remedy": "Mend it."}
    return {
        f"pc{n}": new_status("a", BuildState(state), "compiling") | {"findings": [finding]}
        for n, state in enumerate(states)
    }


def tellers(last):
    return [command for command in ALL if last and last.is_news_for(command)]


@pytest.mark.parametrize(
    ("states", "failure", "expected"),
    [
        ([], None, []),
        (["failed"], None, ALL),
        (["failed", "running"], None, ALL),
        (["failed", "done"], None, []),
        (["running"], UNCONFIGURED, []),
        (["cancelled"], None, []),
        (["interrupted"], None, ["rollout", "status"]),
        ([], UNCONFIGURED, ["rollout", "status"]),
    ],
)
def test_the_commands_that_tell(states, failure, expected):
    assert tellers(last_try(statuses(*states), failure, None)) == expected


def test_a_failure_is_told_until_the_next_try_and_once_by_each_command_during_it():
    noted = replace(last_try(statuses("failed"), None, None), told=("build", "rollout"))
    assert tellers(last_try(statuses("running"), None, noted)) == ["status"]
    assert tellers(last_try(statuses("failed"), None, noted)) == ALL
    assert tellers(last_try({}, None, noted)) == ["rollout", "status"]  # its builder is off, or outside the limit
    assert tellers(last_try(statuses("done"), None, noted)) == []


@pytest.mark.parametrize(("maker", "expected"), [("pc0", ALL), ("pc1", [])])
def test_a_failed_refresh_is_told_but_not_a_failure_that_another_builder_has_made_good(tmp_path, maker, expected):
    facts = host_facts()
    survey = Survey(["pc0"], {"pc0": host_settings(wheelhouse=str(tmp_path))}, {"pc0": facts})
    plan = make_plan(survey, Purpose.STATUS)
    key = plan.targets[0].id
    facts["builds"] = {key: statuses("failed")["pc0"]}
    survey = replace(survey, manifests={key: {"built": {"builder": maker}}})
    assert tellers(find_last_tries(plan, survey).get(key)) == expected
