"""Rollouts over SSH, through the playbooks. Stand-in wheels are adopted, so nothing is compiled."""

import json
import re
import shutil

import pytest

from tests.support import standins, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet

ENV = "/home/tf/.local/share/tffleet/environments/default"
PYTHON = f"{ENV}/bin/python"


def adopting(variant="A", **options):
    wheels = " ".join(map(str, tools.small_wheels()))
    return {
        "tf_wheel": str(standins.wheel(variant, **options)),
        "tf_python": tools.SYSTEM_PYTHON,
        "tf_network_env": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": wheels},
    }


def play(controller, name, *arguments, **extra):
    """The command's outcome, and the summary's last row for each host."""
    output = controller.home / "output"
    shutil.rmtree(output, ignore_errors=True)
    outcome = controller.playbook(f"playbooks/{name}.yml", *arguments, extra={"tffleet_output": output, **extra})
    assert (output / "summary.json").exists(), outcome.output
    return outcome, {row["host"]: row for row in json.loads((output / "summary.json").read_text())["hosts"]}


def states(rows):
    return {host: row["state"] for host, row in rows.items()}


def variant(host, python=PYTHON):
    return standins.report(host, python)["variant"]


def test_a_host_reports_a_then_b_then_a_and_status_follows(fleet, controller):
    node = fleet.add("node1")
    controller.inventory(adopting("A"))
    play(controller, "rollout")[0].succeeded()
    assert variant(node) == "A"

    controller.inventory(adopting("B"))
    play(controller, "rollout")[0].succeeded()
    assert variant(node) == "B"

    shutil.rmtree(controller.wheelhouse)
    outcome, rows = play(controller, "rollback")
    assert (outcome.status, states(rows), variant(node)) == (0, {"node1": "rolled back"}, "A")

    row = play(controller, "status")[1]["node1"]
    assert (row["state"], row["works"], row["drift"]) == ("held", True, [])
    assert row["wanted"] != row["installed"] == rows["node1"]["id"]


def test_a_failing_canary_holds_back_its_own_build_and_a_shared_home_takes_one_recipe(fleet, controller):
    for name in ("bad1", "bad2", "good1"):
        fleet.add(name)
    for name in ("home1", "home2"):
        fleet.add(name, shared=["/srv/home"])
    shared = {"tf_install_path": "/srv/home/env"}
    groups = {"bad": {"hosts": ["bad1", "bad2"], "vars": adopting("B", broken="signal")}}
    controller.inventory(adopting("A"), groups, hosts={"home1": shared, "home2": {**shared, **adopting("C")}})

    outcome, rows = play(controller, "rollout")

    assert outcome.status != 0
    assert states(rows) == {
        "bad1": "failed",
        "bad2": "held back",
        "good1": "installed",
        "home1": "refused",
        "home2": "refused",
    }
    assert (rows["bad1"]["cause"], rows["home1"]["cause"]) == ("illegal-instruction", "shared-install")
    assert variant(fleet["good1"]) == "A"
    assert not fleet["bad2"].exists(ENV)
    assert not fleet["home1"].exists("/srv/home/env")


def test_a_canary_that_drops_off_is_replaced_and_caught_up_by_the_next_run(fleet, controller):
    first, second = fleet.add("node1"), fleet.add("node2")
    script = controller.home / "linger.py"
    script.write_text(
        "import os, time\nopen('/tmp/verifying', 'w')\nwhile os.path.exists('/tmp/linger'): time.sleep(0.1)"
    )
    controller.inventory({**adopting("A"), "tf_verify_script": str(script)})
    first.write("/tmp/linger", "")
    output = controller.home / "output"

    running = controller.start("ansible-playbook", "playbooks/rollout.yml", extra={"tffleet_output": output})
    running.wait_until(lambda: first.exists("/tmp/verifying"), "the canary's verification")
    unpacked = f"ls {ENV}/../../installs/*/site-packages/__pycache__/six.*.pyc"
    running.wait_until(lambda: second.run(unpacked, check=False).returncode == 0, "the other host's unpacking")
    assert (second.exists("/tmp/verifying"), second.run(f"find {ENV} -name tffleet.pth").stdout) == (False, "")
    first.cut_ssh()
    outcome = running.wait()

    rows = {row["host"]: row for row in json.loads((output / "summary.json").read_text())["hosts"]}
    assert states(rows) == {"node1": "off", "node2": "installed"}, outcome.output
    assert outcome.status != 0
    assert variant(second) == "A"

    first.run(["rm", "/tmp/linger"])
    first.reboot()
    outcome, rows = play(controller, "rollout")
    assert (outcome.status, rows["node2"]["state"], variant(first)) == (0, "current", "A")


@pytest.mark.slow
def test_a_lost_connection_leaves_every_kind_of_target_working():
    pythons = {"venv": PYTHON, "conda": PYTHON, "user": tools.SYSTEM_PYTHON, "system": tools.SYSTEM_PYTHON}
    with Fleet(online=True) as fleet:
        hosts, controller = [fleet.add(kind) for kind in pythons], Controller(fleet)
        script = controller.home / "linger.py"
        script.write_text(
            "import os, time\nwhile os.path.exists('/tmp/linger'): open('/tmp/verifying', 'w'); time.sleep(0.1)"
        )

        def want(name):
            # A wheel of its own makes each host a canary, so that all are at the same step at once.
            own = {kind: {**adopting(name + kind), "tf_install": kind} for kind in pythons}
            controller.inventory({"tf_verify_script": str(script), "tf_break_system_packages": True}, hosts=own)

        def variants():
            return {variant(host, pythons[host.name]).removesuffix(host.name) for host in hosts}

        want("A")
        play(controller, "rollout")[0].succeeded()
        want("B")
        for host in hosts:
            host.write("/tmp/linger", "")
        running = controller.start("ansible-playbook", "playbooks/rollout.yml")
        for host in hosts:
            running.wait_until(lambda host=host: host.exists("/tmp/verifying"), "the verification")
            host.cut_ssh()
        assert running.wait().status != 0
        assert variants() == {"A"}

        for host in hosts:
            host.run(["rm", "/tmp/linger"])
            host.restore_ssh()
        assert variants() <= {"A", "B"}
        play(controller, "rollout")[0].succeeded()
        assert variants() == {"B"}


@pytest.mark.in_turns
def test_check_mode_tells_the_truth_and_a_current_host_enters_no_task(fleet, controller):
    node = fleet.add("node1")
    controller.inventory({**adopting("A"), "tf_install": "none"})
    play(controller, "rollout")[0].succeeded()
    controller.inventory(adopting("A"))

    outcome, rows = play(controller, "rollout", "--check")
    assert (outcome.status, outcome.changed, states(rows)) == (0, 1, {"node1": "would install"})
    assert not node.exists(ENV)

    assert states(play(controller, "rollout", tf_switch=False)[1]) == {"node1": "staged"}
    assert play(controller, "rollout", tf_switch=False)[0].changed == 0
    assert node.run([PYTHON, "-c", "import tensorflow"], check=False).returncode != 0

    assert states(play(controller, "rollout")[1]) == {"node1": "installed"}
    outcome, rows = play(controller, "rollout")
    assert (outcome.changed, states(rows)) == (0, {"node1": "current"})
    assert "Stage, verify" not in outcome.stdout


@pytest.mark.in_turns
def test_one_host_takes_a_venv_the_user_site_and_the_system_and_each_rolls_back(fleet, controller):
    node = fleet.add("node1")
    environments = {kind: {"tf_install": kind} for kind in ("venv", "user", "system")}
    controller.inventory({**adopting("A"), "tf_environments": environments})
    causes = {row["environment"]: row["cause"] for row in controller.tffleet("rollout", "--json").json()["hosts"]}
    assert causes == {"venv": None} | dict.fromkeys(("user", "system"), "externally-managed-environment")

    def variants():
        venv = variant(node, PYTHON.replace("default", "venv"))
        report = standins.report(node, tools.SYSTEM_PYTHON), standins.report(node, tools.SYSTEM_PYTHON, "-s")
        assert report[0]["file"].startswith("/home/tf/.local/lib/") and report[1]["file"].startswith("/usr/local/lib/")
        return {venv, *(said["variant"] for said in report)}

    for name in "AB":
        controller.inventory({**adopting(name), "tf_environments": environments, "tf_break_system_packages": True})
        play(controller, "rollout")[0].succeeded()
        assert variants() == {name}
    assert node.run("find /home/tf -user root").stdout == ""
    # The admin reads the records of users' venvs without becoming root.
    assert node.run("find /usr/local/lib/tffleet -user tf").stdout == "/usr/local/lib/tffleet/venvs\n"
    assert play(controller, "rollout")[0].changed == 0
    play(controller, "status")[0].succeeded()
    play(controller, "rollback")[0].succeeded()
    assert variants() == {"A"}


@pytest.mark.in_turns
def test_hosts_that_share_a_path_install_it_once_and_each_verifies_it(fleet, controller):
    hosts = [fleet.add(name, shared=["/srv/home"]) for name in ("node1", "node2")]
    controller.inventory({**adopting("A"), "tf_install_path": "/srv/home/env"})

    assert states(play(controller, "rollout")[1]) == {"node1": "installed", "node2": "verified"}
    assert [variant(host, "/srv/home/env/bin/python") for host in hosts] == ["A", "A"]
    assert play(controller, "rollout")[0].changed == 0


@pytest.mark.in_turns
def test_status_notices_drift_and_the_next_rollout_repairs_it(fleet, controller):
    node = fleet.add("node1")
    controller.inventory(adopting("A"))
    play(controller, "rollout")[0].succeeded()
    node.run(f"rm {standins.report(node, PYTHON)['file'].replace('__init__.py', 'libtensorflow_kernels.so')}")

    outcome, rows = play(controller, "status")
    assert (outcome.status != 0, outcome.changed) == (True, 0)
    assert (rows["node1"]["state"], rows["node1"]["works"]) == ("broken", False)
    assert "libtensorflow_kernels.so" in rows["node1"]["drift"][0]

    assert states(play(controller, "rollout")[1]) == {"node1": "repaired"}
    assert states(play(controller, "status")[1]) == {"node1": "current"}


@pytest.mark.in_turns
def test_hosts_pull_from_the_wheelhouse_url_and_get_the_pip_line(fleet, controller):
    node = fleet.add("node1")
    wheelhouse, address = fleet.public / "wheelhouse", node.address.rpartition(".")[0] + ".1"
    wheelhouse.mkdir()
    server = controller.start(tools.SYSTEM_PYTHON, "-m", "http.server", "-b", address, "-d", wheelhouse, "8080")
    server.wait_until(lambda: "Serving" in server.output, "the web server's start")
    url = f"http://{address}:8080"
    controller.inventory({**adopting("A"), "tf_wheelhouse": str(wheelhouse), "tf_wheelhouse_url": url})

    outcome, rows = play(controller, "rollout")

    outcome.succeeded()
    assert f"GET /builds/{rows['node1']['id']}/tensorflow-" in server.output
    assert f"--index-url {url}/builds/" in node.read("/home/tf/.local/share/tffleet/pip-install-default.txt")
    assert play(controller, "rollout")[0].changed == 0


@pytest.mark.in_turns
def test_a_transfer_that_fills_the_disk_leaves_the_old_install(fleet, controller):
    node = fleet.add("node1", tmpfs={"/small": "1m"})
    controller.inventory(adopting("A"))
    play(controller, "rollout")[0].succeeded()
    node.run("cat /dev/zero > /small/filler; truncate -s -8k /small/filler")
    controller.inventory({**adopting("B"), "tf_install": "none"})
    play(controller, "rollout")[0].succeeded()
    controller.inventory(adopting("B"))

    row = play(controller, "rollout", ansible_remote_tmp="/small/tmp")[1]["node1"]

    assert (row["state"], row["cause"], variant(node)) == ("failed", "disk-full", "A")
    play(controller, "rollout")[0].succeeded()
    assert variant(node) == "B"


@pytest.mark.slow
def test_the_official_wheel_is_verified_for_real_and_refused_on_a_cpu_without_avx():
    official = tools.pypi_wheel("tensorflow-cpu==2.15.1")
    with Fleet(online=True) as fleet:
        controller = Controller(fleet)
        modern, old = fleet.add("modern"), fleet.add("old")
        controller.inventory(adopting("A"))
        play(controller, "rollout")[0].succeeded()
        # qemu's -0 keeps the name that Python finds its venv by.
        emulated = f'#!/bin/sh\nexec qemu-x86_64 -cpu Nehalem -0 "$0" {tools.SYSTEM_PYTHON} "$@"\n'
        old.run(["rm", PYTHON])
        old.write(PYTHON, emulated, mode=0o755)
        controller.inventory({"tf_wheel": str(official), "tf_python": tools.SYSTEM_PYTHON})

        _, rows = play(controller, "rollout")

        assert states(rows) == {"modern": "installed", "old": "failed"}
        assert rows["old"]["cause"] == "illegal-instruction"
        assert variant(old) == "A"
        # -v names each source file that had to be compiled, which is what a user without write access would pay for.
        imported = modern.run([PYTHON, "-B", "-v", "-c", "import tensorflow"]).stderr
        assert "code object from '" in imported and not re.findall(r"code object from /.*/installs/.*", imported)
        program = "import tensorflow as tf; print(tf.__version__, tf.keras.layers.Dense(3)(tf.ones([1, 2])).shape)"
        assert modern.run([PYTHON, "-c", program]).stdout.strip() == "2.15.1 (1, 3)"
        controller.close()
