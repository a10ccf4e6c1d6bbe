"""Builds with a real Bazel, on hosts behind real SSH, while things break."""

import hashlib
import json
import random
from collections import Counter

import pytest

from tests.support import builds, standins
from tests.support.builds import BUILD, HOME, ONCE_EACH, PYTHON
from tests.support.compiler import FaultyCompiler
from tests.support.controller import Controller
from tests.support.machine import wait_until


@pytest.fixture
def gcc(fleet):
    return FaultyCompiler(fleet.public / "gcc")


def test_two_controllers_share_one_build_that_outlives_every_fault(fleet, controller, gcc):
    node, other = fleet.add("node1"), Controller(fleet)
    hook = ["sh", "-c", 'echo "$TFFLEET_STATE $TFFLEET_WHEEL" >> /home/tf/ended']
    for admin in (controller, other):
        admin.inventory(builds.settings(tf_compiler=gcc.path, tf_on_finish=hook))
    gcc.block("matmul.c")
    first = controller.start(*BUILD)
    second = other.start(*BUILD, env={"TFFLEET_PROGRESS": str(other.home / "progress")})
    builds.wait_until_only("matmul.c", gcc, first)
    for running in (first, second):
        running.wait_until(lambda running=running: "compiling with 2 jobs" in running.output, "a line of progress")

    (compiler,) = [process for process in node.processes() if process.name == "gcc" and "matmul" in str(process.argv)]
    assert node.read(f"/proc/{compiler.pid}/oom_score_adj") == "1000\n"
    assert node.read(f"/proc/{compiler.pid}/stat").rpartition(")")[2].split()[16] == "19"

    first.kill()
    node.cut_ssh()
    second.wait_until(lambda: "connection lost" in second.output, "the loss to be noticed")
    assert compiler in node.processes()

    node.stop()
    gcc.release("matmul.c")
    gcc.kill("matmul.c")
    gcc.segfault("matmul.c")
    node.start()
    outcome = second.wait().succeeded()

    assert standins.report(node, PYTHON)["version"] == "2.14.1"
    assert Counter(gcc.finished()) == ONCE_EACH
    assert gcc.started().count("matmul.c") == 4
    log = builds.log(other).read_text()
    assert log.index("after out-of-memory") < log.index("--jobs=1") < log.index("after compiler-crash")
    (manifest,) = builds.manifests(other)
    assert f"build {manifest['id']} on node1 for node1: done, " in outcome.stdout
    progress = json.loads((other.home / "progress" / f"{manifest['id']}.json").read_text())
    assert (progress["state"], progress["hosts"]) == ("done", ["node1"])
    assert node.read("/home/tf/ended") == f"done {HOME}/builds/{manifest['id']}/result/{manifest['wheel']['name']}\n"

    # The controller that was killed has an empty wheelhouse, and the builder has kept the wheel for it.
    assert not builds.manifests(controller)
    controller.run(*BUILD).succeeded()
    assert builds.manifests(controller) == [manifest]
    assert len(gcc.started()) == len(standins.SOURCES) + 3
    assert not builds.leftovers(node)


@pytest.mark.in_turns
def test_the_same_command_resumes_after_ctrl_c_and_a_reboot(fleet, controller, gcc):
    node = fleet.add("node1")
    controller.inventory(builds.settings(tf_compiler=gcc.path))
    gcc.block("matmul.c")
    running = controller.start(*BUILD)
    builds.wait_until_only("matmul.c", gcc, running)
    running.wait_until(lambda: "compiling with" in running.output, "a line of progress")
    running.interrupt()

    assert "running" in controller.run(*BUILD, extra={"tf_wait": False}).succeeded().stdout
    node.reboot()
    gcc.release("matmul.c")
    controller.run(*BUILD).succeeded()

    assert standins.report(node, PYTHON)["version"] == "2.14.1"
    assert Counter(gcc.finished()) == ONCE_EACH


@pytest.mark.in_turns
def test_a_compile_error_stops_at_once_and_the_next_run_tries_anew(fleet, controller, gcc):
    node = fleet.add("node1")
    controller.inventory(builds.settings(tf_compiler=gcc.path))
    gcc.reject("matmul.c")

    failed = controller.run(*BUILD)

    assert failed.status != 0
    assert "compile-error" in failed.stdout and "undeclared_name" in failed.stdout
    assert str(builds.log(controller)) in failed.stdout
    assert "undeclared_name" in builds.log(controller).read_text()
    assert gcc.started().count("matmul.c") == 1
    assert not list(controller.wheelhouse.glob("builds/*"))
    assert not builds.leftovers(node)

    gcc.release("matmul.c")
    controller.run(*BUILD).succeeded()
    assert "undeclared_name" not in builds.log(controller).read_text()


@pytest.mark.in_turns
def test_a_disk_that_fills_stops_the_build(fleet, controller, gcc):
    node = fleet.add("node1", tmpfs={"/scratch": "500m"})
    controller.inventory(builds.settings(tf_compiler=gcc.path, tf_home="/scratch/tf", tf_skip_checks=["disk-full"]))
    gcc.block("matmul.c")
    running = controller.start(*BUILD)
    builds.wait_until_only("matmul.c", gcc, running)

    node.run("cat /dev/zero > /scratch/filler", check=False)
    failed = running.wait()

    assert failed.status != 0
    (status,) = builds.statuses(node, "/scratch/tf")
    assert (status["state"], status["findings"][0]["cause"]) == ("failed", "disk-full")
    assert "disk-full" in failed.stdout.rpartition("Report what went wrong")[2]
    assert not list(controller.wheelhouse.glob("builds/*"))
    assert not builds.leftovers(node)


@pytest.mark.in_turns
def test_builds_take_turns_and_cancel_leaves_no_process(fleet, controller, gcc):
    node = fleet.add("node1")
    environments = {"plain": {}, "tuned": {"tf_copts": ["-O1"], "tf_install_path": "/home/tf/tuned"}}
    controller.inventory(builds.settings(tf_compiler=gcc.path, tf_environments=environments))
    gcc.block("matmul.c")
    controller.run(*BUILD, extra={"tf_wait": False}).succeeded()
    wait_until(lambda: "matmul.c" in gcc.started(), "the first build")
    ids = {status["state"]: status["id"] for status in builds.statuses(node)}
    assert set(ids) == {"running", "queued"}

    unknown = controller.playbook("playbooks/cancel.yml", extra={"tffleet_build_id": "nosuchid"})
    assert unknown.status != 0 and "names no build" in unknown.output

    controller.playbook("playbooks/cancel.yml", extra={"tffleet_build_id": ids["running"][:8]}).succeeded()
    wait_until(lambda: gcc.started().count("matmul.c") == 2, "the second build")
    states = {status["id"]: status["state"] for status in builds.statuses(node)}
    assert states == {ids["running"]: "cancelled", ids["queued"]: "running"}

    controller.playbook("playbooks/cancel.yml").succeeded()
    assert [status["state"] for status in builds.statuses(node)] == ["cancelled"] * 2
    assert not builds.leftovers(node)
    assert controller.playbook("playbooks/cancel.yml").succeeded().changed == 0


@pytest.mark.in_turns
def test_neither_missing_dependencies_nor_a_refresh_cost_the_compile(fleet, controller, gcc):
    node, index = fleet.add("node1"), fleet.public / "index"
    index.mkdir()
    base = builds.settings(tf_compiler=gcc.path)
    for folder in base["tf_network_env"]["PIP_FIND_LINKS"].split():
        node.run(f"cp {folder}/*.whl {index}", root=True)
    controller.inventory(base | {"tf_network_env": base["tf_network_env"] | {"PIP_FIND_LINKS": str(index)}})
    gcc.block("matmul.c")
    running = controller.start(*BUILD)
    builds.wait_until_only("matmul.c", gcc, running)
    index.rename(fleet.public / "away")
    gcc.release("matmul.c")
    assert "python-dependency" in running.wait().stdout

    (fleet.public / "away").rename(index)
    controller.run(*BUILD).succeeded()
    controller.run(*BUILD, extra={"tf_refresh": True}).succeeded()

    assert builds.log(controller).read_text().count("Build completed successfully") == 1
    assert Counter(gcc.started()) == ONCE_EACH


@pytest.mark.in_turns
def test_a_refresh_rebuilds_a_branch_that_moved_in_another_users_private_home(fleet, controller):
    node, mirror, work = fleet.add("node1"), fleet.public / "mirror", fleet.public / "work"
    standins.git(fleet.public, "clone", "-q", "--mirror", standins.repository(), mirror)
    standins.git(fleet.public, "clone", "-q", "--branch", standins.ERAS["2.14.1"]["tag"], mirror, work)
    standins.git(work, "push", "-q", "origin", "HEAD:refs/heads/moving")
    # The user who logs in cannot read root's folder, so the wheel cannot come by sftp.
    node.run(["install", "-d", "-m", "700", "/srv/private"], root=True)
    own = {"tf_home": "/srv/private/tf", "tf_install_path": "/srv/env", "ansible_become": True}
    odd = """a "b" 'c' #d \\ $HOME *"""
    flags = [*builds.settings()["tf_bazel_flags"], f"--define=odd={odd}"]
    controller.inventory(builds.settings(tf_source=mirror, tf_version="moving", tf_bazel_flags=flags, **own))
    controller.run(*BUILD).succeeded()

    (work / standins.VARIANT_FILE).write_text('VARIANT = "moved"\n')
    standins.git(work, "commit", "-qam", "Move on")
    standins.git(work, "push", "-q", "origin", "HEAD:refs/heads/moving")
    assert controller.run(*BUILD).succeeded().changed == 0
    controller.run(*BUILD, extra={"tf_refresh": True}).succeeded()

    report = standins.report(node, "sudo", "/srv/env/bin/python")
    assert (report["variant"], report["defines"]["odd"]) == ("moved", odd)


@pytest.mark.in_turns
def test_a_large_wheel_comes_whole_from_a_folder_that_only_root_can_read(fleet, controller):
    node, content, folder = fleet.add("node1"), random.Random(0).randbytes(17 << 20), "/srv/tf/builds/a1"
    wheel = {"name": "a.whl", "sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
    status = {"format": 1, "id": "a1", "state": "done", "step": "", "total": None, "elapsed": 1, "findings": []}
    manifest = {"format": 1, "id": "a1", "package": "a", "wheel": wheel, "dependencies": [], "installers": []}
    files = {"status.json": json.dumps(status), "result/manifest.json": json.dumps(manifest), "result/a.whl": content}
    for name, data in files.items():
        node.write(f"{folder}/{name}", data, 0o600, root=True)
    order = {"id": "a1", "builder": "node1", "hosts": ["node1"], "home": "/srv/tf", "environment": {}}
    order |= {"wheelhouse": str(controller.wheelhouse), "options": {"wait": True, "reconnect_timeout": 60}}
    controller.inventory()

    task = ["-m", "tffleet.tensorflow.collect", "-a", json.dumps({"orders": [order]})]
    controller.run("ansible", "node1", "--become", "--playbook-dir=.", *task).succeeded()

    assert (controller.wheelhouse / "builds/a1/a.whl").read_bytes() == content
