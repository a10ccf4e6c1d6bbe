"""What admins do with generations, over SSH: history, holds, pins, uninstalling, and sharing with a group."""

import shutil

import pytest

from tests.integration.test_roles import roles, run
from tests.integration.test_rollout import ENV, adopting, variant
from tests.support import builds, standins, tools
from tests.support.controller import Controller

in_turns = pytest.mark.in_turns
HOME = "/home/tf/.local/share/tffleet"


def rows(controller, *arguments, by="host"):
    return {row[by]: row for row in controller.tffleet(*arguments, "--json").succeeded().json()["hosts"]}


def row(controller, *arguments):
    (only,) = rows(controller, *arguments).values()
    return only


def roll_out(controller, name, **settings):
    """Returns the build's id."""
    controller.inventory(adopting(name) | settings)
    return row(controller, "rollout")["id"]


def test_a_held_rollback_outlasts_the_nightly_build_until_it_is_released(fleet, controller):
    node = fleet.add("node1", bazel=False)
    a, b = (roll_out(controller, name) for name in "AB")

    assert row(controller, "rollback")["held"]
    nightly = controller.playbook("build.yml").succeeded()
    assert (nightly.changed, variant(node)) == (0, "A")
    assert "`tffleet release` ends that" in nightly.stdout

    assert row(controller, "release")["state"] == "released"
    assert (row(controller, "rollout")["state"], variant(node)) == ("installed", "B")
    lines = [line.split("\t") for line in controller.tffleet("history").succeeded().stdout.splitlines()[1:]]
    assert [(cells[4], cells[5], cells[8]) for cells in lines] == [
        ("installed", b[:12], "live"),
        ("released", a[:12], "previous"),
        ("rolled back", a[:12], "previous"),
        ("installed", b[:12], "live"),
        ("installed", a[:12], "previous"),
    ]
    assert lines[0][3] == "now" and all("@" in cells[7] for cells in lines)


@in_turns
def test_a_rollback_or_a_pin_takes_a_generation_from_the_host_or_from_the_wheelhouse(fleet, controller):
    node = fleet.add("node1", bazel=False)
    a, b, c = (roll_out(controller, name) for name in "ABC")
    node.run(f"rm -r {HOME}/installs/{a}-*")

    back = controller.tffleet("rollback", "--to", a[:12], "-e", "tf_hold_rollbacks=false").succeeded()
    assert (variant(node), "--hold" in back.output) == ("A", True)
    again = controller.tffleet("rollout").succeeded()
    assert (variant(node), "was rolled back is being installed again" in again.output) == ("C", True)
    assert controller.tffleet("rollback", "--to", "0" * 12).status == 1

    assert (roll_out(controller, "C", tf_pin=a[:12]), variant(node)) == (a, "A")
    assert controller.playbook("build.yml").succeeded().changed == 0

    shutil.rmtree(controller.wheelhouse / "builds" / b)
    assert (roll_out(controller, "C", tf_pin=b[:12], tf_keep=1), variant(node)) == (b, "B")
    controller.tffleet("clean", "--older-than", "0").succeeded()
    assert [name.partition("-")[0] for name in node.run(["ls", f"{HOME}/installs"]).stdout.split()] == [b]
    status = row(controller, "status")
    assert (status["state"], status["pin"]) == ("current", b)
    assert not (controller.wheelhouse / "builds" / c).exists()


@in_turns
def test_status_shows_an_environment_that_is_no_longer_named_and_uninstall_takes_all(fleet, controller):
    node = fleet.add("node1", bazel=False)
    before = node.files("/home", "/usr/local", "/opt")
    environments = {"main": {}, "old": {"tf_install_path": "/home/tf/old"}, "all": {"tf_install": "system"}}
    settings = adopting("A") | {"tf_break_system_packages": True}
    controller.inventory(settings | {"tf_environments": environments})
    controller.tffleet("rollout").succeeded()
    controller.inventory(settings | {"tf_environments": {"main": {}}})

    shown = controller.tffleet("status").succeeded().stdout
    assert shown.count("not in inventory") == 2 and "`tffleet uninstall /home/tf/old` removes it" in shown
    states = {name: found["state"] for name, found in rows(controller, "uninstall", "old", by="environment").items()}
    assert states == {"main": "left alone", "old": "uninstalled", "all": "left alone"}
    assert (node.exists("/home/tf/old"), variant(node, f"{HOME}/environments/main/bin/python")) == (False, "A")

    installed = node.files("/home", "/usr/local", "/opt")
    checked = rows(controller, "uninstall", "--all", "--check", by="environment")
    assert (checked["main"]["state"], checked["all"]["state"]) == ("would uninstall", "would uninstall")
    assert node.files("/home", "/usr/local", "/opt") == installed
    controller.tffleet("uninstall", "--all").succeeded()
    left = set(node.files("/home", "/usr/local", "/opt")) - set(before)
    assert left <= {"/home/tf/.local", "/home/tf/.local/share", "/usr/local/lib/python3.11/dist-packages"}


@in_turns
def test_the_roles_work_alone(fleet, controller):
    node = fleet.add("node1", bazel=False)
    a, _ = (roll_out(controller, name) for name in "AB")

    held = run(controller, roles("rollback", "history", vars={"rollback_to": a, "rollback_hold": True})).succeeded()
    assert (variant(node), "staged (held)" in held.stdout) == ("A", True)
    run(controller, roles("release", "rollout")).succeeded()
    assert variant(node) == "B"
    run(controller, roles("uninstall", vars={"uninstall_all": True})).succeeded()
    assert not node.exists(HOME)


@in_turns
def test_two_accounts_of_one_group_share_builds_and_installs(fleet, controller):
    node, other, python = fleet.add("node1"), Controller(fleet), "/srv/tf/env/bin/python"
    node.run(
        "groupadd admins && useradd -m -p '*' -G admins ada && usermod -aG admins tf && install -d -o tf /srv/tf",
        root=True,
    )
    shared = {"tf_group": "admins", "tf_home": "/srv/tf/home", "tf_install_path": "/srv/tf/env"}
    controller.inventory(builds.settings(**shared))
    built = row(controller, "build")["id"]

    other.inventory(builds.settings(**shared, tf_copts=["-DOTHER"]), hosts={"node1": {"ansible_user": "ada"}})
    assert row(other, "build")["id"] != built
    assert row(other, "rollout", "--reinstall")["state"] == "repaired"
    assert row(controller, "rollback")["id"] == built
    other.tffleet("clean", "--older-than", "0").succeeded()
    assert row(controller, "status")["state"] == "current"
    assert standins.report(node, python)["version"] == "2.14.1"
    # Any user may register a venv, in a sticky folder.
    assert node.run("find /srv/tf -perm -o+w ! -type l ! -perm -1000", root=True).stdout == ""

    node.run("groupadd others", root=True)
    assert "not a member" in controller.tffleet("rollout", "-e", "tf_group=others").output


@in_turns
def test_a_host_and_a_wheelhouse_of_the_first_release_need_no_reinstall(fleet, controller):
    node, old = fleet.add("node1", bazel=False), tools.first_release()
    for name in "ABC":
        controller.inventory(adopting(name))
        controller.playbook(
            "playbooks/rollout.yml", cwd=old, env={"ANSIBLE_COLLECTIONS_PATH": str(old / "collections")}
        ).succeeded()
    assert node.run(f"ls {HOME}/state/*.copy", check=False).returncode != 0  # so it was that release
    inodes = f"stat -c '%n %i' {HOME}/installs/*/site-packages/six.py"
    before = node.run(inodes).stdout

    assert row(controller, "status")["state"] == "current"
    assert row(controller, "rollout")["state"] in ("current", "updated")
    history = row(controller, "history")
    a, b, c = (past["id"] for past in history["history"] if past["switch"])
    assert [(item["id"], item["role"]) for item in history["generations"]] == [
        (c, "live"),
        (b, "previous"),
        (a, "earlier"),
    ]
    controller.tffleet("rollback", "--to", a[:12], "--hold").succeeded()
    assert ("on hold" in row(controller, "build")["message"], variant(node)) == (True, "A")
    assert (roll_out(controller, "C", tf_pin=b[:12], tf_keep=3, tf_group="tf"), variant(node)) == (b, "B")
    controller.tffleet("clean", "--older-than", "0").succeeded()
    assert node.run(inodes).stdout == before

    controller.tffleet("uninstall").succeeded()
    assert not node.exists(ENV)
