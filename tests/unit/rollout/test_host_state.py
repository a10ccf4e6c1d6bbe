import json
import shutil
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import locate
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.facts import read_installs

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


def test_reading_a_fresh_host_writes_nothing_and_names_each_python(tmp_path):
    several = {**VENV, "pythons": ["python3", "2.7"]}
    found = {"python3": {"path": "/usr/bin/python3", "version": "3.11.2"}, "2.7": None}
    assert list(read_installs(Home(str(tmp_path)), {"old": several}, found)) == ["old-py3.11", "old-py2.7"]
    assert not list(tmp_path.iterdir())
