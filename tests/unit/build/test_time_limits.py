import os

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log, within
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import locked_within
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import locked
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels import commands


def test_a_lock_that_stays_held_is_named(tmp_path):
    lock = str(tmp_path / "lock")
    with locked(lock), pytest.raises(FleetError, match=f"held {lock} for more than"), locked_within(lock, 0.1):
        pass
    with locked_within(lock, 0):
        pass


def test_a_command_that_closes_its_output_is_still_watched(tmp_path):
    command = ["sh", "-c", "exec sleep 600 >&- 2>&-"]
    with pytest.raises(FleetError, match="had not ended after"):
        Log(str(tmp_path / "log")).run(command, "/", os.environ, within(0.3, command))


def test_packaging_that_does_not_end_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(commands, "STEP_SECONDS", 0.1)
    with pytest.raises(FleetError, match="`sleep 600` had not ended after"):
        commands.run_logged(["sleep", "600"], "/", os.environ, str(tmp_path / "log"))
