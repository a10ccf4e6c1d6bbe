"""Damaged files, Ctrl-C, a strict umask and a controller that has lost all, over SSH."""

import random
import shutil
from pathlib import Path

import pytest

from tests.integration.test_admins import HOME, roll_out, row, rows
from tests.integration.test_rollout import PYTHON, adopting, variant
from tests.support import builds, tools
from tests.support.damage import WAYS, Snapshot, damage, kinds_in
from tests.support.machine import wait_until

in_turns = pytest.mark.in_turns
_ROUNDS = 9
_AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
_OF_INSTALLS = (f"{HOME}/installs", f"{HOME}/environments", f"{HOME}/state")
_IMPORT = ["-c", "import tensorflow as tf; tf.matmul([[1.]], [[1.]]); print(tf.VARIANT)"]


def imported(host, python=PYTHON, nobody=False):
    argv = [*(_AS_NOBODY if nobody else ()), python, "-B", *_IMPORT]
    return host.run(argv, check=False, root=nobody, cwd="/").stdout.strip()


def rounds_for(places, count, chance):
    """Every kind of file in every way, dealt out over `count` rounds. A round has a kind at most once."""
    rounds = [[] for _ in range(count)]
    for place in places:
        kinds, order = kinds_in(place), chance.sample(rounds, count)
        for number, kind in enumerate(chance.sample(sorted(kinds), len(kinds))):
            for offset, way in enumerate(WAYS):
                order[(number * len(WAYS) + offset) % count].append((kinds[kind], way))
    return rounds


@pytest.mark.parametrize("played", [1, pytest.param(_ROUNDS, marks=in_turns)])
def test_damaged_files_cost_no_live_install_and_touch_no_other_host(fleet, controller, played):
    """In each round several files are damaged at once: on a host, in the wheelhouse and on the controller.

    The whole run starts from a real build, so that the host has a builder's files too.
    """
    victim, witness = fleet.add("victim"), fleet.add("witness", bazel=False)
    own = {"witness": adopting("W")}
    if played > 1:
        controller.inventory(builds.settings(tf_home=HOME, tf_install_path=None), hosts=own)
    else:
        controller.inventory(adopting("A"), hosts=own)
    controller.tffleet("build").succeeded()
    earlier = imported(victim)
    controller.inventory(adopting("B"), hosts=own)
    controller.tffleet("rollout").succeeded()
    home = victim.folder / Path(HOME).relative_to("/")
    places = [home, controller.wheelhouse, controller.home / ".cache/tffleet"]
    snapshots = [Snapshot(place, controller.home / f"snapshot-{number}") for number, place in enumerate(places)]
    live = row(controller, "history", "-l", "victim")["generations"][0]["folder"].removeprefix(f"{HOME}/")
    chance, untouched = random.Random(12), witness.files(*_OF_INSTALLS)

    for cases in rounds_for(places, _ROUNDS, chance)[:played]:
        damaged = []
        for paths, way in cases:
            path = chance.choice([path for path in paths if path.is_relative_to(home / live)] or paths)
            damage(path, way)
            damaged.append(f"{path} {way}")
        before = imported(victim)

        def told(*arguments, damaged=damaged):
            outcome = controller.tffleet(*arguments, "--json")
            assert outcome.status in (0, 1), "\n".join([*damaged, outcome.output])
            return outcome.json()

        def states(*arguments, damaged=damaged):
            found = {row["host"]: row for row in told(*arguments)["hosts"]}
            return found["victim"]["state"], found.get("witness", {}).get("state"), "\n".join([*damaged, str(found)])

        assert told("clean", "--older-than", "0")["problems"] == []
        assert (imported(victim), (home / live).is_dir()) == (before, True), damaged
        state, other, why = states("status")
        assert (state == "broken" or before == "B", other) == (True, "current"), why
        state, other, why = states("rollout")
        assert (state in ("current", "repaired"), other, imported(victim)) == (True, "current", "B"), why
        state, _, why = states("rollback", "-l", "victim")
        assert (state, imported(victim)) == ("rolled back", earlier), why
        assert (imported(witness), witness.files(*_OF_INSTALLS)) == ("W", untouched), damaged
        for snapshot in snapshots:
            snapshot.restore()


def test_after_ctrl_c_a_host_stops_verifying_and_does_not_switch(fleet, controller):
    node, script = fleet.add("node1", bazel=False), controller.home / "linger.py"
    script.write_text(
        "import os, time\nopen('/tmp/verifying', 'w')\nwhile not os.path.exists('/tmp/go'): time.sleep(0.1)"
    )
    controller.inventory(adopting("A") | {"tf_verify_script": script})
    running = controller.start("tffleet", "rollout")
    running.wait_until(lambda: node.exists("/tmp/verifying"), "the verification")

    running.interrupt()

    wait_until(lambda: not builds.leftovers(node), "the end of the step", timeout=60)
    node.write("/tmp/go", "")
    assert imported(node) == ""


@in_turns
def test_a_shared_install_is_verified_as_an_ordinary_user_whatever_the_umask(fleet, controller):
    node, python = fleet.add("node1", bazel=False), "/opt/tffleet/environments/default/bin/python"
    node.write("/home/tf/.bashrc", "umask 077\n")
    roll_out(controller, "A", ansible_become=True)
    assert imported(node, python, nobody=True) == "A"

    node.run("chmod 00700 /opt/tffleet /opt/tffleet/venvs", root=True)
    roll_out(controller, "A", ansible_become=True, tf_reinstall=True)
    assert node.run("stat -c %a /opt/tffleet /opt/tffleet/venvs", root=True).stdout.split() == ["700", "700"]
    node.run("chmod 755 /opt/tffleet", root=True)

    node.run("chmod 700 /opt/tffleet/installs", root=True)
    controller.inventory(adopting("B") | {"ansible_become": True})
    refused = controller.tffleet("rollout")
    assert (refused.status, "cannot enter /opt/tffleet/installs" in " ".join(refused.output.split())) == (1, True)
    node.run("chmod 755 /opt/tffleet/installs", root=True)
    assert imported(node, python, nobody=True) == "A"


@in_turns
def test_environments_fail_alone_and_roll_back_whatever_the_controller_has_lost(fleet, controller):
    node, wheel = fleet.add("node1", bazel=False), controller.home / Path(adopting("B")["tf_wheel"]).name
    shutil.copy(adopting("B")["tf_wheel"], wheel)
    good = f"{HOME}/environments/good/bin/python"
    controller.inventory(adopting("A") | {"tf_environments": {"good": {}}})
    controller.tffleet("rollout").succeeded()
    environments = {
        "crashing": {"tf_wheel": adopting("C", broken="signal")["tf_wheel"]},
        "good": {"tf_wheel": wheel},
        "refused": {"tf_install": "system"},
    }
    controller.inventory(adopting("A") | {"tf_environments": environments})

    found = {row["environment"]: row for row in controller.tffleet("rollout", "--json").json()["hosts"]}

    states = {name: found[name]["state"] for name in environments}
    assert states == {"crashing": "failed", "good": "installed", "refused": "refused"}
    assert ("'crashing'" in found["crashing"]["message"], variant(node, good)) == (True, "B")

    controller.inventory(adopting("A") | {"tf_environments": {"good": {"tf_wheel": wheel}}})
    wheel.unlink()
    for folder in (controller.wheelhouse, controller.home / ".cache/tffleet"):
        shutil.rmtree(folder)
        folder.write_text("Nothing can be stored here.")
    assert (rows(controller, "rollback")["node1"]["state"], variant(node, good)) == ("rolled back", "A")


@in_turns
def test_the_build_that_an_error_names_mends_a_host_whose_python_has_changed(fleet, controller):
    node = fleet.add("node1", bazel=False)
    node.run(["ln", "-s", tools.SYSTEM_PYTHON, "/usr/local/bin/python3"], root=True)
    roll_out(controller, "A", tf_python="python3")
    node.run(["ln", "-sf", tools.python("3.10").resolve(), "/usr/local/bin/python3"], root=True)

    said = " ".join(controller.tffleet("status").output.split())
    assert "3.11" in said and "3.10" in said and "tf_python" in said

    controller.inventory(adopting("A"))
    assert (row(controller, "build")["state"], imported(node)) == ("repaired", "A")
