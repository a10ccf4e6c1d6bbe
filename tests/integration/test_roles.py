"""Roles in an admin's own playbook, with no plan. The two long playbooks are taken from docs/roles.md."""

import hashlib
import json
import re

import pytest
import yaml

from tests.support import builds, gpu, standins, tools
from tests.support.machine import REPOSITORY

TOOLS, WHEEL, *_ = re.findall(r"```yaml\n(.*?)```", (REPOSITORY / "docs/roles.md").read_text(), re.DOTALL)
SEARCH = {"ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections")}


def run(controller, text, *arguments, **options):
    path = controller.home / "own.yml"
    path.write_text(text)
    return controller.playbook(path, *arguments, env=SEARCH, **options)


def roles(*names, **play):
    listed = [f"tffleet.tensorflow.{name}" for name in names]
    return yaml.safe_dump([{"hosts": "all", "gather_facts": False, "roles": listed, **play}])


def four_runs(controller, node, text):
    before = node.files("/home", "/usr/local", "/opt")
    runs = [run(controller, text, "--check").succeeded()]
    assert node.files("/home", "/usr/local", "/opt") == before
    runs += [run(controller, text, *mode).succeeded() for mode in ((), ("--check",), ())]
    assert [outcome.changed > 0 for outcome in runs] == [True, True, False, False], runs[2].output
    return runs


def test_the_manuals_playbook_of_tools(fleet, controller):
    node = fleet.add("node1", bazel=False)
    node.run("rm -rf /usr/local/bin/{micromamba,mamba,conda} /usr/local/cuda*", root=True)
    release = fleet.public / tools.BAZEL / f"bazel-{tools.BAZEL}-linux-x86_64"
    release.parent.mkdir()
    release.write_bytes(tools.bazel().read_bytes())
    release.with_name(f"{release.name}.sha256").write_text(hashlib.sha256(release.read_bytes()).hexdigest())
    gpu.add_cuda(node, "12.2", "/srv/toolkit")
    gpu.add_cudnn(node, "8.9.7", "/srv/cudnn")
    gpu.add_nccl(node, "2.18.5", "/srv/nccl")
    node.run("cd /srv && for part in toolkit cudnn nccl; do tar cf $part.tar $part; done", root=True)
    files = [f"/srv/{part}.tar" for part in ("toolkit", "cudnn", "nccl")]
    controller.inventory({"tf_home": builds.HOME, "tf_bazel_mirror": fleet.public, "tf_cuda_files": files})

    checked, *_, last = four_runs(controller, node, TOOLS)

    assert f"would add: bazel {tools.BAZEL}" in checked.stdout
    bazel, cuda, cudnn, nccl = re.findall(r"/home/tf/[^\s'\"]+", last.stdout.rpartition("Say where they are")[2])
    assert tools.BAZEL in node.run([bazel, "--version"]).stdout
    node.run(["ls", f"{cuda}/bin/nvcc", f"{cudnn}/include/cudnn.h", f"{nccl}/include/nccl.h"])


@pytest.mark.in_turns
def test_the_manuals_playbook_of_a_wheel_and_provisioning_when_no_build_is_due(fleet, controller):
    node = fleet.add("node1")
    controller.inventory(builds.settings())

    four_runs(controller, node, WHEEL)

    assert standins.report(node, builds.PYTHON)["version"] == "2.14.1"
    other = fleet.add("node2")
    controller.inventory(builds.settings())
    checked = controller.playbook("build.yml", "--tags", "provision", "--check").succeeded()
    assert (checked.recap["node1"]["changed"], other.exists(builds.HOME)) == (0, False)
    assert "node2: would add: environment" in checked.stdout
    listed = controller.tffleet("provision", "-l", "node2", "--json").succeeded().json()
    assert listed["plan"]["builds"][0]["cached"]
    assert {item["state"] for item in listed["equipment"]} == {"added", "ready"}
    assert all(other.exists(item["where"]) for item in listed["equipment"])
    assert not other.exists(builds.PYTHON)


def test_installing_roles_work_alone_and_fail_their_own_host(fleet, controller):
    nodes = [fleet.add(f"node{number}") for number in (1, 2)]
    settings = {**builds.settings(), "tf_wheel": standins.wheel("A")}
    controller.inventory(settings)
    run(controller, roles("rollout", "status", "clean")).succeeded()
    assert [standins.report(node, builds.PYTHON)["variant"] for node in nodes] == ["A", "A"]

    script = controller.home / "check.py"
    script.write_text("import socket; assert socket.gethostname() != 'node2'")
    controller.inventory(settings | {"tf_wheel": standins.wheel("B"), "tf_verify_script": script})
    failed = run(controller, roles("rollout", strategy="free"), "--diff")
    assert {host: counts["failed"] for host, counts in failed.recap.items()} == {"node1": 0, "node2": 1}
    assert re.search(r"verification-failed: .*Remedy: ", failed.stdout, re.DOTALL)
    assert len(re.findall(r"^-wheel \w+\n\+wheel \w+", failed.stdout, re.MULTILINE)) == 1
    assert run(controller, roles("plan", "rollout", "summary"), "-l", "node2").recap["node2"]["failed"] == 1

    run(controller, roles("rollback", serial=1)).succeeded()  # node2 never had B, and is left alone
    assert [standins.report(node, builds.PYTHON)["variant"] for node in nodes] == ["A", "A"]


@pytest.mark.slow
def test_check_mode_lists_what_a_bare_host_would_get(fleet, controller):
    node = fleet.add("node1", root=tools.debian_root())
    controller.inventory({**standins.settings("2.14.1"), "tf_home": builds.HOME})
    for checked in (
        controller.playbook("playbooks/provision.yml", "--check"),
        run(controller, roles("build_packages"), "--check"),
    ):
        assert checked.succeeded().changed
        (packages,) = re.findall(r"would add: (.*), in system packages", checked.stdout)
        assert {"g++", "python3-dev", "git", "pkg-config", "libhdf5-dev"} <= set(packages.split())
        assert "g++-12" not in packages
    assert not node.exists(builds.HOME)


def test_every_action_refuses_an_unknown_argument_and_explains_a_missing_plan(local_controller):
    local_controller.inventory(hosts={"localhost": {"ansible_connection": "local"}})
    names = sorted(path.stem for path in (REPOSITORY / "plugins/action").glob("*.py"))
    calls = [(name, {"nonsense": 1}) for name in names] + [(name, {}) for name in ("install", "status", "rollback")]
    tasks = [{f"tffleet.tensorflow.{name}": arguments, "ignore_errors": True} for name, arguments in calls]
    text = json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}])
    said = run(local_controller, text)
    assert said.recap["localhost"]["ignored"] == len(calls)
    results = said.stdout.split("TASK [")[1:]
    assert all("nonsense" in result and "bad-setting" in result for result in results[: len(names)])
    assert all("tffleet.tensorflow.plan" in result for result in results[len(names) :])
