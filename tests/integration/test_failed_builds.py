"""A build's failure is told, and as that build's own."""

import pytest

from tests.integration.test_rollout import adopting, variant
from tests.support import builds, tools
from tests.support.compiler import FaultyCompiler
from tests.support.machine import wait_until

# A Python for Ansible that ends as ssh does when it loses its connection, the first time that it gets this module.
_LOSING = f"""#!/bin/sh
[ $# = 0 ] || exec {tools.SYSTEM_PYTHON} "$@"
cat >/tmp/payload
grep -q 'modules.toolchain' /tmp/payload && mkdir /tmp/lost 2>/dev/null && exit 255
exec {tools.SYSTEM_PYTHON} </tmp/payload
"""


def wait_for_builds(host, home=builds.HOME):
    def have_ended():
        return all(status["state"] not in ("queued", "running") for status in builds.statuses(host, home))

    wait_until(have_ended, "the end of the builds", timeout=600)


@pytest.mark.in_turns
def test_each_command_tells_of_a_detached_build_that_has_failed(fleet, controller):
    node, gcc = fleet.add("node1"), FaultyCompiler(fleet.public / "gcc")
    controller.inventory(builds.settings(tf_compiler=gcc.path))

    def tells(*command):
        outcome = controller.tffleet(*command)
        assert outcome.status == ("undeclared_name" in outcome.output), outcome.output
        return outcome.status == 1

    gcc.block("matmul.c")
    assert not tells("build", "--detach")
    gcc.reject("matmul.c")
    (gcc.folder / "faults/matmul.c.block").unlink()
    wait_for_builds(node)
    assert [tells("rollout"), tells("rollout", "--check"), tells("history"), tells("cancel")] == [1, 1, 0, 0]

    gcc.release("matmul.c")
    gcc.block("matmul.c")
    assert [tells("build", "--detach"), tells("status"), tells("rollout"), tells("build", "--detach")] == [1, 1, 0, 0]

    gcc.release("matmul.c")
    wait_for_builds(node)
    assert [tells("status"), tells("rollout")] == [0, 0]
    assert node.run([builds.PYTHON, "-c", "import tensorflow"]).returncode == 0


@pytest.mark.in_turns
def test_a_build_for_a_host_that_is_off_does_not_fail_in_silence(fleet, controller):
    _, laptop = fleet.add("node1"), fleet.add("laptop")
    own = {"node1": {"tf_install": "none"}, "laptop": {"tf_optional": True, "tf_source": "/no/such/repository"}}
    controller.inventory(builds.settings(), hosts=own)
    controller.tffleet("plan").succeeded()
    laptop.stop()

    outcome = controller.tffleet("build", "--detach")

    assert (outcome.status, "/no/such/repository" in outcome.stdout) == (1, True), outcome.output


@pytest.mark.in_turns
def test_a_build_is_not_given_the_error_of_the_one_before(fleet, controller):
    node = fleet.add("node1")
    node.write("/home/tf/python", _LOSING, mode=0o755)
    environments = {"first": {}, "second": {"tf_source": "/no/such/repository", "tf_install_path": "/home/tf/second"}}
    own = {"node1": {"ansible_python_interpreter": "/home/tf/python"}}
    controller.inventory(builds.settings(tf_environments=environments), hosts=own)

    first, second = controller.tffleet("build", "--json").json()["hosts"]

    assert first["cause"] == "unreachable"
    assert second["cause"] != "unreachable" and "/no/such/repository" in second["message"]


@pytest.mark.in_turns
def test_a_wheel_that_does_not_reach_the_shared_wheelhouse_is_installed_and_fails_the_run(fleet, controller):
    node = fleet.add("node1", bazel=False)
    node.run(["mkdir", "/srv/wheelhouse"], root=True)
    controller.inventory(adopting("A") | {"tf_wheelhouse": "node1:/srv/wheelhouse"})

    outcome = controller.tffleet("rollout")

    assert (outcome.status, "could not be copied" in outcome.stdout, variant(node)) == (1, True, "A"), outcome.output
