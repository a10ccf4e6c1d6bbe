from dataclasses import replace

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from tests.support.example_fleet import survey_of
from tests.support.facts import gpu, host_facts, python
from tffleet.commands.init import inventory_of
from tffleet.drafting.groups import draft
from tffleet.drafting.inventory_file import Group, Kept, inventory_text
from tffleet.options import Fleet
from tffleet.surveys import stored_survey


def drafted(facts, values=None):
    values = values or {}
    return inventory_text(draft(survey_of(facts, values), {host: Kept(values) for host in facts}, {}, {}))


def test_typed_names_may_have_ranges_users_and_ports():
    assert inventory_of(["pc[09-10].lab,n[1:2]", "ada@n7:2222"])["all"]["hosts"] == {
        **{name: {} for name in ("pc09.lab", "pc10.lab", "n1", "n2")},
        "n7": {"ansible_user": "ada", "ansible_port": 2222},
    }


@pytest.mark.parametrize("typed", ["-oProxyCommand=x", "{{host}}", "n[3-1]", "n[1-", "inventories/lab", "n[1-a]"])
def test_what_is_no_name_is_refused(typed):
    with pytest.raises(FleetError, match="is not a host's name"):
        inventory_of([typed])


def test_a_mixed_fleet_is_grouped_by_wheel_and_plans_without_error(tmp_path):
    facts = {
        "haswell": host_facts("haswell"),
        "pc2": host_facts("haswell", cores=4),
        "masked": host_facts("haswell", without=["avx2"]),
        "gpu1": host_facts(gpus=[gpu("8.6")], driver="560.35"),
        "kepler": host_facts(gpus=[gpu("3.0")], driver="470.1"),
        "aged": host_facts("core2", pythons=[python("3.9.2", "/usr/bin/python3")]),
    }
    text = drafted(facts)
    (tmp_path / "hosts.yml").write_text(text)
    survey = stored_survey(Fleet(inventory=(str(tmp_path / "hosts.yml"),)))
    plan = make_plan(replace(survey, facts=facts))

    assert [problem for problem in plan.problems if problem.severity == "error"] == []
    everything = yaml.safe_load(text)["all"]
    groups = everything["children"]
    assert sorted(sorted(group["hosts"]) for group in groups.values()) == sorted(sorted(b.hosts) for b in plan.builds)
    assert list(groups["haswell_2"]["hosts"]) == ["haswell", "pc2"]
    assert [list(group["hosts"]) for group in groups.values() if "tf_cuda" in group.get("vars", {})] == [["gpu1"]]
    assert "The plan refuses CUDA here" in text


def test_the_version_suits_the_oldest_python_unless_one_is_given():
    facts = {"aged": host_facts(pythons=[python("3.8.10", "/usr/bin/python3")])}
    assert yaml.safe_load(drafted(facts))["all"]["vars"] == {"tf_version": "2.13.0"}
    assert yaml.safe_load(drafted(facts, {"tf_version": "2.8.0"}))["all"]["vars"]["tf_version"] == "2.8.0"


def test_what_a_host_reports_reaches_only_comments():
    said = "{{ lookup('env', 'HOME') }}\n\u2028\x85tf_mkl: true\x1b"
    facts = host_facts("haswell", os={"id": said, "version": said, "family": None}, gpus=[gpu("8.6", said)])
    facts["cpuinfo"] += f"model name\t: {said}\n"
    written = yaml.safe_load(drafted({"pc1": facts, "pc2": host_facts("haswell")}, {"tf_version": "2.14.1"}))
    assert "{{" not in repr(written)
    assert "'tf_mkl'" not in repr(written)


@given(st.text(), st.text(min_size=1, max_size=20), st.text())
def test_any_comment_name_and_value_read_back_as_written(comment, host, value):
    text = inventory_text(Group("all", children=[Group("lab", [comment], {host: {"ansible_user": value}})]))
    assert yaml.safe_load(text) == {"all": {"children": {"lab": {"hosts": {host: {"ansible_user": value}}}}}}
