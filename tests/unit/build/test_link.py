from unittest.mock import MagicMock

import pytest
from ansible.errors import AnsibleConnectionFailure

from ansible_collections.tffleet.tensorflow.plugins.action.wheelhouse import ActionModule as WheelhouseAction
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.action import FleetAction
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.link import Link


class Polling(FleetAction):
    __module__ = WheelhouseAction.__module__  # whose arguments it takes

    def work(self, arguments):
        return Link(self, reconnect_timeout=0).call("collect", {})


def cut_off(kind):
    """An action whose host goes away once Ansible has made its temporary folder, as it does without pipelining."""
    task = MagicMock(async_val=0, check_mode=False, args={"action": "read", "wheelhouse": "files:/srv/wheels"})
    connection = MagicMock(force_persistence=False)
    connection._shell.tmpdir = None
    action = kind(task, connection, MagicMock(), None, None, None)

    def send_module(*arguments, **options):
        connection._shell.tmpdir, action._cleanup_remote_tmp = "/tmp/ansible-tmp-1/", True
        raise AnsibleConnectionFailure("No route to host")

    action._execute_module = send_module
    action._low_level_execute_command = MagicMock(side_effect=AnsibleConnectionFailure("No route to host"))
    return action


@pytest.mark.parametrize(("kind", "key"), [(Polling, "msg"), (WheelhouseAction, "warnings")])
def test_a_lost_host_is_reported_and_not_visited_again_to_tidy_up(kind, key):
    assert "No route to host" in str(cut_off(kind).run(task_vars={})[key])
