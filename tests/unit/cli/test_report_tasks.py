"""What the report tells an admin to do."""

import re
import shlex
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.limit import expand_ranges
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.monitoring import Level, verdict_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.report import report_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.state import Past
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.tasks import command_for
from tests.support.example_fleet import MADE, example_report, failed_status, manifest, status_row, survey_of
from tests.support.facts import host_facts
from tffleet.commands.report import options_of, withheld_from
from tffleet.options import Fleet
from tffleet.report.page import render

(BUILD,) = make_plan(survey_of({"pc1": host_facts()})).builds
ABSENT = {"state": "not installed", "installed": None}
NOTED = {"cause": "download-failed", "message": "No Bazel.", "remedy": "Set a mirror.", "at": MADE}
GIVEN_UP = NOTED | {"builder": "pc1", "step": "Provide Bazel", "log": None}
LOST = GIVEN_UP | {"cause": "unreachable", "step": None}
RUNNING = failed_status() | {"state": "running", "findings": []}


def report(row, built=True, status=None, noted=None, install=None, values=None):
    facts = {"pc1": host_facts(builds={BUILD.id: status} if status else {})}
    survey = survey_of(facts, values, manifests={BUILD.id: manifest(BUILD)} if built else {})
    past = Past({BUILD.id: noted} if noted else {}, {"pc1 default": install} if install else {})
    return report_of({"hosts": [status_row("pc1", BUILD.id) | row]}, survey, [], MADE, past)


@pytest.mark.parametrize(
    ("row", "known", "state", "action", "words"),
    [
        (ABSENT, {}, "not installed", "rollout", "nothing is compiled"),
        (ABSENT, {"built": False}, "not installed", "build", "yet to be built"),
        (ABSENT, {"built": False, "status": RUNNING | {"state": "done"}}, "not installed", "rollout", "collected"),
        (ABSENT, {"built": False, "status": RUNNING, "noted": GIVEN_UP}, "building", "build", "It is running on pc1"),
        (
            ABSENT,
            {"built": False, "status": RUNNING | {"step": "paused until 19:00 CET", "resumes": 1}},
            *("building", "build", "it is paused until 19:00 CET"),
        ),
        (ABSENT, {"built": False, "status": RUNNING | {"state": "cancelled"}}, "build failed", "build", "cancelled"),
        (ABSENT, {"built": False, "noted": GIVEN_UP}, "build failed", "build", "“Provide Bazel”"),
        (ABSENT, {"built": False, "noted": GIVEN_UP, "status": failed_status()}, "build failed", "build", "No Bazel"),
        (ABSENT, {"built": False, "noted": LOST, "status": failed_status()}, "build failed", "build", "cc1plus"),
        (ABSENT, {"noted": GIVEN_UP}, "not installed", "rollout", "nothing is compiled"),
        (ABSENT, {"install": NOTED | {"state": "failed", "wanted": BUILD.id}}, "install failed", "rollout", "mirror"),
        (ABSENT, {"install": NOTED | {"state": "failed", "wanted": "other"}}, "not installed", "rollout", "Nothing"),
        (
            ABSENT | {"id": None, "wanted": None},
            {"values": {"tf_wheel": "tensorflow-cpu==2.15.99"}},
            *("not installed", "rollout", "The wheel has not been fetched"),
        ),
        (
            ABSENT | {"wanted": "0" * 64},
            {"values": {"tf_version": "2.14.1", "tf_extra_packages": ["pandas"]}},
            *("not installed", "rollout", "with the wheel have not been fetched"),
        ),
        ({"state": "outdated", "staged": BUILD.id}, {}, "staged", "rollout", "makes it live"),
        (
            {"state": "outdated", "staged": BUILD.id},
            {"values": {"tf_version": "2.14.1", "tf_switch": False}},
            *("staged", "rollout -e tf_switch=true", "makes it live"),
        ),
        ({"state": "rolled back"}, {}, "rolled back", "rollout", "installs that again"),
        ({"state": "not in inventory", "wanted": None}, {}, "not in inventory", "uninstall default", "nobody needs it"),
        ({"state": "drifted", "drift": ["libc changed"]}, {}, "drifted", "rollout", "libc changed"),
        (
            {"state": "broken", "drift": ["x.pth is missing"], "cause": "python-dependency", "remedy": "Set tf_python"},
            *({}, "broken", "rollout", "Installing again repairs it"),
        ),
        (ABSENT, {"values": {"tf_version": "2.8.0"}}, "refused", "plan", "Python"),
    ],
)
def test_each_trouble_has_one_task_with_its_command(row, known, state, action, words):
    content = report(row, **known)
    assert [(task["state"], task["command"]) for task in content["tasks"]] == [(state, f"tffleet {action} -l pc1")]
    page = render(content, "")
    assert words in " ".join(page[page.index('id="tasks"') : page.index('id="builds"')].split())


@pytest.mark.parametrize("row", [{}, {"state": "off", "environment": "", "id": None, "wanted": None}])
def test_a_current_host_or_an_optional_one_that_is_off_needs_nothing(row):
    content = report(row, install=NOTED | {"state": "failed", "wanted": BUILD.id})
    assert content["tasks"] == []
    assert "The host needs no attention" in render(content, "")


def test_a_hold_is_a_choice_and_the_host_says_how_to_end_it():
    content = report({"state": "held", "hold": {"at": MADE, "by": "root"}})
    page = render(content, "")
    assert (content["tasks"], content["machines"][0]["state"]) == ([], "held")
    assert "tffleet release -l pc1" in page


@pytest.mark.parametrize("state", ["current", "held"])
def test_conflicts_need_attention_and_the_page_names_nothing_of_a_users_venv(state):
    private = "In /home/ada/thesis, frames 1.0 has requirement arrays<2, but you have arrays 2.0."
    for conflicts in ([private], ["pandas needs numpy>=2."], [private, "pandas needs numpy>=2."]):
        content = report({"state": state, "conflicts": conflicts})
        assert [task["state"] for task in content["tasks"]] == ["conflict"] * len(conflicts)
        assert content["machines"][0]["needs_attention"]
        verdict = verdict_of(content)
        assert (verdict.level, verdict.hosts["conflict"]) == (Level.WARNING, 1)
        page = render(content, "")
        assert "/home/ada" not in page + verdict.line and "frames 1.0" not in page
        assert ("pandas needs numpy&gt;=2." in page) == (conflicts != [private])


def test_a_hosts_mark_beside_its_build_has_the_state_that_the_heading_counts():
    page = render(report(ABSENT, built=False, noted=GIVEN_UP), "")
    assert 'class="mark bad"' in page[page.index('class="marks"') :].partition("</div>")[0]


def test_every_host_that_is_not_current_is_in_a_task_with_a_remedy():
    content = example_report(500)
    due = [host for task in content["tasks"] if task["remedy"] for host in task["hosts"]]
    assert sorted(due) == sorted(row["host"] for row in content["hosts"] if row["state"] != "current")


@given(st.sets(st.from_regex(r"(pc|n-|10\.0\.0\.)(0?[0-9]|1[0-2])(\.lab)?", fullmatch=True), min_size=1), st.data())
def test_a_commands_limit_selects_just_its_hosts(inventory, data):
    hosts = data.draw(st.sets(st.sampled_from(sorted(inventory)), min_size=1))
    limit = shlex.split(command_for("rollout", hosts))[3]
    assert set(expand_ranges(limit, inventory, ["pc"]).split(",")) == hosts


def test_commands_reach_the_same_fleet_and_hold_no_secret():
    secret = ("ansible_password=x", "tf_remote_cache_credential=x", "tf_source=https://a:x@h/r", "tf_mkl=1 pw=x")
    given = Fleet(("my lab.yml",), "pc1", ("tf_version=2.18.0", "@more.yml", *secret), become=True, verbose=3)
    assert options_of(given) == "-i 'my lab.yml' --extra-vars=tf_version=2.18.0 --extra-vars=@more.yml --become"
    assert withheld_from(given) == ["ansible_password", "tf_remote_cache_credential", "tf_source", "tf_mkl", "pw"]


@pytest.mark.parametrize(
    ("item", "is_repeated"),
    [
        ("tf_wheel=tflite-runtime==2.14.0", True),
        ("tf_cpu='Core 2' tf_mkl=true ansible_user=admin", True),
        ('{"tf_extra_packages": ["pandas>=2"], "tf_environments": {"old": {"tf_version": "2.8.0"}}}', True),
        ("tf_source=https://git.example/tensorflow.git", True),
        ("tf_source=https://git.example/tensorflow.zip?sig=x", False),
        ("tf_bazel_flags=--remote_header=x-api=x", False),
        ('{"tf_environments": {"old": {"tf_network_env": {"A": "x"}}}}', False),
    ],
)
def test_a_setting_is_repeated_in_the_commands_or_the_page_says_that_it_is_not(item, is_repeated):
    given = Fleet(extra_vars=(item,))
    assert shlex.split(options_of(given)) == [f"--extra-vars={item}"] * is_repeated
    page = render(report(ABSENT) | {"withheld": withheld_from(given)}, "")
    assert ("Add to each command" in page) != is_repeated


@pytest.mark.parametrize("noted", [{}, {BUILD.id: GIVEN_UP | {"step": None, "log": "/logs/first.log"}}])
@pytest.mark.parametrize("last", ["first try", "second try"])
def test_a_failed_build_shows_the_log_of_its_last_try(noted, last):
    facts = {"pc1": host_facts(builds={BUILD.id: failed_status() | {"tail": last}})}
    past = Past(noted, logs={BUILD.id: "/logs/first.log"}, tails={BUILD.id: "first try"})
    (build,) = report_of({"hosts": [status_row("pc1", BUILD.id) | ABSENT]}, survey_of(facts), [], MADE, past)["builds"]
    on_builder = f"pc1:{facts['pc1']['home']}/builds/{BUILD.id}/"
    assert build["log"].startswith("/logs/first.log" if last == "first try" else on_builder)
    assert (build["failure"]["tail"], build["failure"]["cause"]) == (last, "out-of-memory")


def test_a_host_that_is_off_shows_what_the_last_run_left_there_and_still_wants_its_wheel():
    facts = {"pc1": host_facts()}  # as the probe found it before the first install
    environments = {"default": {"build": f"{BUILD.id}-0123abcd", "version": "2.14.1", "faults": {}}}
    live = {"name": "pc1", "hostname": facts["pc1"]["hostname"], "inventory": "", "environments": environments}
    off = {"host": "pc1", "environment": "", "id": None, "state": "off", "cause": "unreachable"}
    survey = replace(survey_of(facts, manifests={BUILD.id: manifest(BUILD)}), facts={})
    content = report_of(
        {"hosts": [off | {"message": "", "remedy": ""}]}, survey, [], MADE, Past({}, {}, {}, {}, facts, [live])
    )
    assert [build["hosts"] for build in content["builds"]] == [["pc1"]]
    page = " ".join(re.sub("<[^>]*>", " ", render(content, "").partition("<script>")[0]).split())
    assert f"when it last answered Installed tensorflow 2.14.1 {BUILD.id[:8]}" in page
    assert "no host here wants" not in page.lower()


def test_the_reason_that_pip_gives_last_is_not_folded_away():
    lines = ["`pip wheel` ended with status 1:", *(f"Looking in {n}" for n in range(9)), "ERROR: No such version"]
    failure = NOTED | {"state": "failed", "wanted": BUILD.id, "message": "\n".join([*lines, *["[notice]"] * 6])}
    page = render(report(ABSENT, install=failure), "")
    shown = re.sub("<details.*?</details>|<article[^>]*>", "", page[page.index('id="tasks"') :], flags=re.DOTALL)
    assert "ERROR: No such version" in shown.partition("</section>")[0]
    assert "Looking in 5" not in shown.partition("</section>")[0]
