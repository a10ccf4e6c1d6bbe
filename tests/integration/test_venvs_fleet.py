"""Users' venvs through what happens to hosts: an upgrade of tffleet, a reinstall, a new name and a hung home."""

import re

import pytest

from tests.integration.test_users_fleet import SEEN, adopting, index, rows_of  # noqa: F401
from tests.support import tools
from tests.support.users import User, python

# ruff: noqa: F811
pytestmark = pytest.mark.in_turns
HOME = "/opt/tffleet"
MAKER = f"{HOME}/environments/default/bin/tffleet-venv"
CLEAN = ("clean", "--older-than", "0", "-e", "tf_keep=1")
# As a hard mount whose file server is down: a look at anything below /home/ada never returns.
HANG = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>
#define HANGS(name) long name(const char *path, long second, long third) { \
    while (path && !strncmp(path, "/home/ada/", 10)) pause(); \
    return ((long (*)(const char *, long, long))dlsym(RTLD_NEXT, #name))(path, second, third); }
HANGS(stat) HANGS(stat64) HANGS(lstat) HANGS(lstat64) HANGS(open) HANGS(open64)
"""


def wanting(controller, index, variant, arrays, **more):
    controller.inventory({**adopting(index, variant, arrays), "ansible_become": True, **more})


def seen(user, *venvs):
    return user.type(*(python(SEEN, f"{venv}/bin/python") for venv in venvs)).splitlines()


def test_venvs_of_the_second_release_keep_their_pins_and_are_broken_by_no_rollout(fleet, controller, index):
    release, node = tools.release(tools.SECOND_RELEASE), fleet.add("node1", bazel=False)
    ada, bob = User(node), User(node, "bob", 4301)
    earlier = {"cwd": release, "env": {"ANSIBLE_COLLECTIONS_PATH": str(release / "collections")}}
    wanting(controller, index, "A", "arrays<2")
    controller.playbook("playbooks/rollout.yml", **earlier).succeeded()
    ada.type(f"{MAKER} --pin paper")
    wanting(controller, index, "B", "arrays<2")
    controller.playbook("playbooks/rollout.yml", **earlier).succeeded()
    ada.type(f"{MAKER} plain", f"{MAKER} thesis", f"thesis/bin/pip install --no-index --find-links {index} frames")
    assert seen(ada, "paper", "plain", "thesis") == ["A 1.0", "B 1.0", "B 1.0"]
    entries = node.run(f"ls -d {HOME}/venvs/*").stdout.split()

    wanting(controller, index, "C", "arrays>=2")
    (row,) = rows_of(controller, "rollout")
    assert row["state"] == "installed" and [text.split(",")[0] for text in row["conflicts"]] == ["In /home/ada/thesis"]
    assert bob.type(f"cat {' '.join(entries)}", check=False).stdout == ""
    for _ in ("before they have upgraded themselves", "and after"):
        controller.tffleet(*CLEAN).succeeded()
        assert seen(ada, "paper", "plain", "thesis") == ["A 1.0", "C 2.0", "B 1.0"]
    assert len(node.run(["ls", f"{HOME}/venvs"], root=True).stdout.split()) == 3
    upgraded = ada.type(f"thesis/bin/pip install --no-index --find-links {index} arrays==1.0 -I", check=False)
    assert (upgraded.returncode, "Traceback" in upgraded.stderr, seen(ada, "thesis")) == (0, False, ["C 1.0"])


def test_a_pin_is_spared_on_a_host_where_the_venv_has_never_run_and_can_be_put_back(fleet, controller, index):
    hosts = [fleet.add(name, bazel=False, shared=["/home/ada"]) for name in ("node1", "node2")]
    first, second = map(User, hosts)
    wanting(controller, index, "A", "arrays<2")
    rows_of(controller, "rollout")
    first.type(f"{MAKER} --pin paper")
    wanting(controller, index, "B", "arrays<2")
    rows_of(controller, "rollout")
    controller.tffleet(*CLEAN, "-l", "node2").succeeded()
    controller.tffleet("uninstall", "--all", "--yes", "-l", "node2").succeeded()
    assert seen(second, "paper") == ["A 1.0"]

    hosts[1].run(["rm", "-r", HOME], root=True)
    rows_of(controller, "rollout", "-l", "node2")
    refused = second.type(python(SEEN, "paper/bin/python"), check=False).stderr
    (wanted,) = re.findall(r"Ask an admin to stage the wheel (\w+)\.", refused)
    rows_of(controller, "rollout", "-l", "node2", "--no-switch", "-e", f"tf_pin={wanted}")
    assert seen(second, "paper", f"{HOME}/environments/default") == ["A 1.0", "B 1.0"]


def test_neither_a_hung_home_nor_a_new_name_of_the_host_stands_in_the_way(fleet, controller, index):
    node = fleet.add("node1", bazel=False)
    ada, bob = User(node), User(node, "bob", 4301)
    wanting(controller, index, "A", "arrays<2", tf_modulefiles="/opt/old")
    rows_of(controller, "rollout")
    wanting(controller, index, "B", "arrays<2", tf_modulefiles="/opt/old")
    rows_of(controller, "rollout")
    ada.type(f"{MAKER} --pin paper")
    bob.type(f"{MAKER} thesis", f"{MAKER} --pin paper")

    node.run(
        "gcc -shared -fPIC -xc -o /usr/lib/hang.so - && echo /usr/lib/hang.so >/etc/ld.so.preload", True, input=HANG
    )
    node.run("hostname renamed && echo 127.0.0.1 renamed >>/etc/hosts", root=True)
    rows_of(controller, "rollback")
    assert seen(bob, "thesis", "paper") == ["A 1.0", "B 1.0"]
    bob.type("rm -r thesis paper")
    controller.tffleet("uninstall", "--yes").succeeded()
    assert not node.exists("/opt/old/tensorflow")
    assert [name[:4] for name in node.run(["ls", f"{HOME}/venvs"], root=True).stdout.split()] == ["4300"]
    node.run(["rm", "/etc/ld.so.preload"], root=True)
    assert seen(ada, "paper") == ["B 1.0"]


def test_root_rolls_out_to_a_users_environment_with_that_users_rights(fleet, controller, index):
    """Ansible's own files, and the wheels that it delivers, are closed to that user."""
    node = fleet.add("node1", bazel=False)
    ada = User(node)
    ada.type(f"{tools.SYSTEM_PYTHON} -m venv --without-pip env")
    wanting(controller, index, "A", "arrays<2", tf_install_path="/home/ada/env", tf_modulefiles="/opt/modules")
    rows_of(controller, "rollout")
    assert seen(ada, "env") == ["A 1.0"] and ada.type("find env ! -user ada") == ""
    assert ada.type("stat -c %U /opt/modules/tensorflow/tffleet /opt/modules/tensorflow/.version") == "root\nroot"
