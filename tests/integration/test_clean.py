"""`tffleet clean` and `tffleet logs`, against the fleet."""

import json

import pytest

from tests.support import standins, tools
from tests.support.compiler import FaultyCompiler
from tests.support.controller import Controller

ENVIRONMENT, HOME = "/home/tf/env", "/home/tf/.local/share/tffleet"
PYTHON = f"{ENVIRONMENT}/bin/python"
CLEAN = ("clean", "--older-than", "0")


def roll_out(controller, variant, *arguments, **settings):
    """Returns the wheel's id."""
    network = standins.settings("2.14.1")["tf_network_env"]
    settings |= {"tf_wheel": standins.wheel(variant), "tf_python": tools.SYSTEM_PYTHON, "tf_network_env": network}
    controller.inventory({"tf_install_path": ENVIRONMENT} | settings)
    return controller.tffleet("rollout", "--json", *arguments).succeeded().json()["wheels"][0]["id"]


def wheels_of(controller):
    return {path.parent.name for path in controller.wheelhouse.glob("builds/*/manifest.json")}


def installs_of(host):
    return {name.partition("-")[0] for name in host.run(["ls", f"{ENVIRONMENT}/lib/tffleet/installs"]).stdout.split()}


def test_clean_spares_what_hosts_run_or_could_roll_back_to_even_when_they_are_off(fleet, controller):
    busy, laptop = fleet.add("busy"), fleet.add("laptop")
    a = roll_out(controller, "A")
    laptop.stop()  # its last probe came before that install
    b, c, d = (roll_out(controller, variant, "-l", "busy") for variant in "BCD")

    checked = controller.tffleet(*CLEAN, "--check", "-l", "busy", "--json").succeeded().json()
    assert wheels_of(controller) == installs_of(busy) == {a, b, c, d}

    cleaned = controller.tffleet(*CLEAN)
    assert cleaned.status == 4, cleaned.output
    assert installs_of(busy) == {c, d}
    assert wheels_of(controller) == {a, c, d}
    assert all(place["bytes"] > 0 for place in checked["places"])
    assert f"Freed {checked['bytes'] / 1e6:.1f} MB in all." in cleaned.stdout

    controller.playbook("playbooks/rollback.yml", "-l", "busy").succeeded()
    assert standins.report(busy, PYTHON)["variant"] == "C"


@pytest.mark.in_turns
def test_clean_spares_the_wheels_of_another_admin_in_a_shared_wheelhouse(fleet, controller):
    fleet.add("files")
    fleet.add("theirs")
    other, shared = Controller(fleet), {"tf_wheelhouse": "files:/home/tf/wheels"}
    theirs = roll_out(other, "A", "-l", "theirs", **shared)
    fleet.hosts.pop("theirs")  # the first admin's inventory does not list it
    b, c, d = (roll_out(controller, variant, **shared) for variant in "BCD")

    assert controller.playbook("playbooks/clean.yml").succeeded().changed == 0
    refused = controller.playbook("playbooks/clean.yml", "-e", "tffleet_older_than=soon")
    assert refused.status != 0
    assert "argument 'older_than'" in refused.stdout
    cleaned = controller.playbook("playbooks/clean.yml", "-e", "tffleet_older_than=0").succeeded()

    assert set(fleet["files"].run(["ls", "/home/tf/wheels/builds"]).stdout.split()) == {theirs, c, d}
    assert f"with {other.sources[0]}: {theirs}." in cleaned.stdout
    copies = {path.name for path in controller.home.glob(".cache/tffleet/wheelhouses/*/builds/*")}
    assert copies == {c, d}
    assert b not in installs_of(fleet["files"])


@pytest.mark.in_turns
def test_a_running_build_shows_its_log_and_loses_nothing_and_its_wheel_outlives_its_checkout(fleet, controller):
    node, gcc = fleet.add("node1"), FaultyCompiler(fleet.public / "gcc")
    settings = standins.settings("2.14.1") | {"tf_compiler": gcc.path, "tf_install_path": ENVIRONMENT}
    controller.inventory(settings)
    assert controller.tffleet("logs", "--offline").succeeded().stdout == "No build has a log.\n"
    gcc.block("matmul.c")
    building = controller.start("ansible-playbook", "build.yml")
    building.wait_until(lambda: "matmul.c" in gcc.started())

    live = controller.tffleet("logs", "node1").succeeded().stdout
    assert "tffleet: the recipe's options: " in live
    assert "Build completed" not in live
    during = controller.tffleet(*CLEAN, "--json").succeeded().json()
    assert during["bytes"] == 0
    assert "is running" in json.dumps(during)

    gcc.release("matmul.c")
    building.wait().succeeded()
    (log,) = controller.wheelhouse.glob("logs/*.log")
    assert controller.tffleet("logs", log.stem[:5], "--offline").succeeded().stdout == log.read_text()
    unknown = controller.tffleet("logs", "nobody")
    assert (unknown.status, unknown.stdout) == (2, "")
    assert "names no host and no build" in unknown.stderr

    node.run(f"find {HOME}/tools -name tffleet-tool.json -exec touch -d '2 hours ago' {{}} +")
    after = controller.tffleet(*CLEAN, "--json").succeeded().json()
    kinds = {item["kind"] for item in after["places"][0]["freed"]}
    assert kinds >= {"checkouts", "Bazel output", "caches", "sources", "tools"}
    assert standins.report(node, PYTHON)["version"] == "2.14.1"

    second = Controller(fleet)
    second.inventory(settings)
    assert second.tffleet("logs").succeeded().stdout == log.read_text()
    compiled = gcc.started()
    second.playbook("build.yml").succeeded()
    assert wheels_of(second) == {log.stem}
    assert gcc.started() == compiled
