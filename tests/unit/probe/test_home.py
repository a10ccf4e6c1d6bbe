import pytest

from tests.support import example_fleet
from tests.support.facts import host_facts
from tests.support.plans import build_of, errors, plan_for


@pytest.mark.parametrize("home", ["/home/jürgen/tffleet", "/srv/tf fleet", "/srv/a:b"])
def test_a_home_that_bazel_cannot_use_rules_a_host_out_as_a_builder_only(home):
    alone = plan_for({"lab": host_facts(home=home)})
    assert any(f"tf_home is `{home}`" in problem.message for problem in alone.problems)
    assert errors(alone) == {("lab", "bad-setting"), ("lab", "no-builder")}
    helped = plan_for({"lab": host_facts(home=home), "other": host_facts(cores=4)})
    assert (errors(helped), build_of(helped, "lab").builder) == (set(), "other")


@pytest.mark.parametrize(
    ("installed", "severity"), [({}, "error"), ({"default": example_fleet.installed("0a")}, "warning")]
)
def test_no_new_environment_goes_by_default_where_systemd_deletes_files(installed, severity):
    facts = {"lab": host_facts(home="/var/tmp/tffleet-ada", installs=installed)}
    assert [problem.severity for problem in plan_for(facts).problems if "tmpfiles" in problem.message] == [severity]
    assert "tmpfiles" not in str(plan_for(facts, install_path="/srv/env").problems)


def test_a_host_compiles_in_its_build_home():
    (order,) = plan_for({"lab": host_facts(home="/home/jürgen/tffleet", build_home="/var/tmp/tffleet-j")}).orders
    assert order["home"] == "/var/tmp/tffleet-j"
