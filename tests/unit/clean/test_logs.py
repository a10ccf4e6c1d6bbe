import json

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import name_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import write_text
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.selection import all_logs, chosen_logs
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Target
from tests.support.facts import host_facts
from tests.support.plans import host_settings, status

TARGETS = [Target("small", "default", None, "ab12", None, None)]


@pytest.fixture
def logs(tmp_path):
    for name in ("ab12", "ab34", "cd56", "ef78"):
        write_text(f"{tmp_path}/logs/{name}.log", "log")
    for name in ("ab12", "ab34"):
        write_text(f"{tmp_path}/builds/{name}/manifest.json", json.dumps({"format": 1, "id": name}))
    builds = {
        "big": status("ab12", "done") | status("ab34", "running") | status("cd56", "done") | status("0099", "queued"),
        "other": status("cd56", "failed") | status("0099", "cancelled"),
    }
    facts = {name: host_facts(home="/h", builds=own) for name, own in builds.items()}
    return all_logs({"small": host_settings(wheelhouse=str(tmp_path))}, facts, TARGETS)


def test_a_log_comes_from_its_builder_unless_the_wheelhouse_has_the_last_of_it(logs):
    assert [(log["id"], log["state"], log["builder"]) for log in logs] == [
        ("0099", "queued", "big"),
        ("ab12", "done", None),
        ("ab34", "running", "big"),
        ("cd56", "done", "big"),
        ("ef78", "ended", None),
    ]


@pytest.mark.parametrize(
    ("wanted", "ids"),
    [("small", ["ab12"]), ("big", ["0099", "ab34", "cd56"]), ("ab", ["ab12", "ab34"]), ("00", ["0099"])],
)
def test_a_host_or_the_start_of_an_id_chooses(logs, wanted, ids):
    assert [log["id"] for log in chosen_logs(logs, wanted, ["small", "big"], TARGETS)] == ids


def test_the_name_that_history_gives_a_wheel_chooses_its_builds_log(logs):
    name = name_for({"id": "ab34", "wheel": {"sha256": "0" * 64}, "dependencies": []})
    assert [log["id"] for log in chosen_logs(logs, name, ["small", "big"], TARGETS)] == ["ab34"]


@pytest.mark.parametrize(
    ("wanted", "said"), [("idle", "No build of idle has a log"), ("12", "names no host"), ("ab-1", "names no host")]
)
def test_what_chooses_nothing_is_refused(logs, wanted, said):
    with pytest.raises(FleetError, match=said):
        chosen_logs(logs, wanted, ["idle"], TARGETS)
