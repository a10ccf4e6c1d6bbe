"""A rollback stays, and undoes only what it should."""

import shutil

import pytest

from tests.integration.test_admins import HOME, rows
from tests.integration.test_rollout import PYTHON, adopting, states, variant
from tests.support.users import package


def with_index(settings, folder):
    links = f"{settings['tf_network_env']['PIP_FIND_LINKS']} {folder}"
    return settings | {"tf_network_env": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": links}}


@pytest.mark.in_turns
def test_a_rollback_outlasts_an_extra_package_and_a_reinstall_and_spares_a_host_that_was_behind(fleet, controller):
    node, behind = (fleet.add(name, bazel=False) for name in ("node1", "node2"))
    old, good, bad = (
        with_index(settings, package(fleet.public / "index", "frames").parent)
        for settings in (adopting("C"), adopting("A"), adopting("B", era="2.17.0"))
    )
    for settings, limit in ((old, "node2"), (good, "all")):
        controller.inventory(settings)
        rows(controller, "rollout", "-l", limit)
    controller.inventory(bad)
    checked = rows(controller, "rollout", "--check", "-l", "node1")["node1"]
    assert (checked["state"], checked["version"]) == ("would install", "2.17.0")
    rows(controller, "rollout", "-l", "node1")

    back = rows(controller, "rollback")
    assert states(back) == {"node1": "rolled back", "node2": "left alone"}
    assert {row["version"] for row in back.values()} == {"2.14.1"}
    nightly = controller.tffleet("rollout", "-l", "node2").succeeded()
    assert ("2.17.0" in nightly.stdout, "2.14.1" in nightly.stdout, variant(behind)) == (True, True, "A")

    controller.inventory(bad | {"tf_extra_packages": ["frames"]})
    node.run(["rm", "-r", HOME])
    assert rows(controller, "rollout", "-l", "node1")["node1"]["hold"]["held_version"] == "2.17.0"
    assert (variant(node), node.run([PYTHON, "-c", "import frames"]).returncode) == ("A", 0)

    assert states(rows(controller, "release", "-l", "node2")) == {"node2": "released"}
    assert states(rows(controller, "rollout")) == {"node1": "held", "node2": "installed"}
    assert (variant(node), variant(behind)) == ("A", "B")


@pytest.mark.in_turns
def test_a_wheelhouse_on_a_host_keeps_the_hold_for_a_controller_that_keeps_nothing(fleet, controller):
    fleet.add("node1", bazel=False)
    new = fleet.add("node2", bazel=False)
    for name in "AB":
        controller.inventory(adopting(name) | {"tf_wheelhouse": "node2:/home/tf/wheelhouse"})
        rows(controller, "rollout", "-l", "node1")
    rows(controller, "rollback", "-l", "node1")
    shutil.rmtree(controller.home / ".cache/tffleet")

    rows(controller, "rollout", "-l", "node2")

    assert variant(new) == "A"


@pytest.mark.in_turns
def test_a_host_that_was_off_follows_the_rollback_and_a_second_one_does_not_bring_it_forward(fleet, controller):
    _, laptop = (fleet.add(name, bazel=False) for name in ("node1", "laptop"))
    for name in "AB":
        controller.inventory(adopting(name) | {"tf_optional": True})
        rows(controller, "rollout")
    laptop.stop()
    rows(controller, "rollback")
    laptop.start()

    assert states(rows(controller, "rollout")) == {"node1": "held", "laptop": "rolled back"}
    assert set(states(rows(controller, "rollback")).values()) == {"already rolled back"}
    assert variant(laptop) == "A"
