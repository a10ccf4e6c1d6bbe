"""The same inventory and facts give the same plan, whatever order Python's sets have."""

import json
import os
import subprocess
import sys

from tests.support.facts import host_facts
from tests.support.machine import REPOSITORY

PROGRAM = "from tffleet.cli import main; main()"


def test_the_plan_of_nested_groups_is_the_same_in_every_run(tmp_path):
    servers = ("gruenau2", "gruenau3", "gruenau9", "desktop1")
    (tmp_path / "facts.json").write_text(json.dumps({host: host_facts() for host in servers}))
    command = [sys.executable, "-c", PROGRAM, "plan", "--json", "--facts", tmp_path / "facts.json"]

    def plan(seed):
        variables = os.environ | {"PYTHONHASHSEED": seed, "XDG_CACHE_HOME": str(tmp_path)}
        arguments = [*command, "-i", REPOSITORY / "inventories/institute", "-e", f"tf_wheelhouse={tmp_path}/wheels"]
        return subprocess.run(arguments, env=variables, cwd=tmp_path, capture_output=True, text=True).stdout

    first, *others = map(plan, "1234")
    assert others == [first] * 3
    assert [build["hosts"][0] for build in json.loads(first)["builds"]][-3:] == ["desktop1", "desktop2", "desktop4"]
