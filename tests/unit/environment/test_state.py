import json
import shutil
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import locate
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.state import upgrade_state
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.facts import read_installs
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import State

SAMPLE = Path(__file__).parents[2] / "data/formats/host-state-1.json"
VENV = {"kind": "venv", "path": None, "pythons": ["python3"]}


def test_state_of_format_1_still_opens(tmp_path):
    home, sample = Home(str(tmp_path)), json.loads(SAMPLE.read_text())
    Path(home.state).mkdir()
    shutil.copy(SAMPLE, locate(home, "default", "venv", None, None).state_file)

    installed = read_installs(home, {"default": VENV})["default"]

    assert (installed["id"], installed["error"]) == (sample["live"]["id"], None)
    assert installed["last"]["action"] == "rolled back"
    assert installed["drift"] == [f"the interpreter of {tmp_path}/environments/default is gone or does not run"]


def test_an_upgraded_state_has_every_key_and_loses_nothing(tmp_path):
    sample = json.loads(SAMPLE.read_text())
    state = upgrade_state(sample, Home(str(tmp_path)))

    assert state.keys() == State.__required_keys__
    assert all(state[key] == value for key, value in sample.items() if key != "history")
    assert all(new.items() >= old.items() for new, old in zip(state["history"], sample["history"], strict=True))
    assert state["rejected"] == [Path(sample["staged"]["folder"]).name]
    assert upgrade_state(state, Home(str(tmp_path))) == state


def test_reading_a_fresh_host_writes_nothing_and_names_each_python(tmp_path):
    several = {**VENV, "pythons": ["python3", "2.7"]}
    found = {"python3": {"path": "/usr/bin/python3", "version": "3.11.2"}, "2.7": None}
    assert list(read_installs(Home(str(tmp_path)), {"old": several}, found)) == ["old-py3.11", "old-py2.7"]
    assert not list(tmp_path.iterdir())
