"""A build's failure is told, and as that build's own."""

import pytest

from tests.support import builds, tools

# A Python for Ansible that ends as ssh does when it loses its connection, the first time that it gets this module.
_LOSING = f"""#!/bin/sh
[ $# = 0 ] || exec {tools.SYSTEM_PYTHON} "$@"
cat >/tmp/payload
grep -q 'modules.toolchain' /tmp/payload && mkdir /tmp/lost 2>/dev/null && exit 255
exec {tools.SYSTEM_PYTHON} </tmp/payload
"""


@pytest.mark.slow
def test_a_build_is_not_given_the_error_of_the_one_before(fleet, controller):
    node = fleet.add("node1")
    node.write("/home/tf/python", _LOSING, mode=0o755)
    environments = {"first": {}, "second": {"tf_source": "/no/such/repository", "tf_install_path": "/home/tf/second"}}
    own = {"node1": {"ansible_python_interpreter": "/home/tf/python"}}
    controller.inventory(builds.settings(tf_environments=environments), hosts=own)

    first, second = controller.tffleet("build", "--json").json()["hosts"]

    assert first["cause"] == "unreachable"
    assert second["cause"] != "unreachable" and "/no/such/repository" in second["message"]
