"""`ansible-playbook build.yml`, from the root of the checkout, against the fleet."""

import json

import pytest

from tests.support import standins

ENVIRONMENT = "/home/tf/env"
PYTHON = f"{ENVIRONMENT}/bin/python"


def files_of(host):
    return host.files("/home/tf", "/opt", "/var/tmp", "/usr/local")


def test_the_institutes_command_builds_once_for_three_hosts(fleet, controller):
    hosts = [fleet.add(f"gruenau{number}", cpu="haswell") for number in range(1, 6)]
    overlay = {**standins.settings("1.15.0-rc3"), "tf_cpu": "Ivy Bridge", "tf_install_path": ENVIRONMENT}
    controller.overlay("institute", overlay)
    command = ("build.yml", "-l", "gruenau[2-4]")
    fresh = files_of(hosts[1])

    checked = controller.playbook(*command, "--check").succeeded()
    assert "would build" in checked.stdout
    assert files_of(hosts[1]) == fresh
    assert not controller.wheelhouse.exists()

    first = controller.playbook(*command).succeeded()
    assert "gcc 7 could not be fetched" in first.stdout or not hosts[1].exists("/usr/local/bin/micromamba")
    assert list(first.recap) == ["gruenau2", "gruenau3", "gruenau4"]
    for host in hosts[1:4]:
        report = standins.report(host, PYTHON)
        assert report["version"] == "1.15.0-rc3"
        assert {"mkl", "numa", "monolithic"} <= set(report["configs"])
        assert "-march=ivybridge" in report["copts"]
        assert "__AVX2__" not in report["macros"]
    find = ["find", "/home/tf", "-name", ".tf_configure.bazelrc", "-o", "-name", "build.log"]
    traces = [path for host in hosts for path in host.run(find).stdout.split()]
    assert sorted(path.rpartition("/")[2] for path in traces) == [".tf_configure.bazelrc", "build.log"]
    (manifest,) = controller.wheelhouse.glob("builds/*/manifest.json")
    assert str(manifest.parent / json.loads(manifest.read_text())["wheel"]["name"]) in first.stdout
    (log,) = controller.wheelhouse.glob("logs/*.log")
    assert log.read_text().count(" -- //tensorflow/tools/pip_package:build_pip_package") == 1

    assert controller.playbook(*command).succeeded().changed == 0
    assert controller.playbook(*command, "--check").succeeded().changed == 0


def test_a_slow_host_is_served_by_a_builder_outside_the_limit_while_others_are_off_or_refused(fleet, controller):
    slow = fleet.add("slow", cpu="core2", cores=1, mhz=1600)
    server = fleet.add("server")
    fleet.add("mistyped")
    fleet.add("off").stop()
    settings = {**standins.settings("2.8.0"), "tf_install_path": ENVIRONMENT, "tf_builder": "server"}
    controller.inventory(settings, hosts={"mistyped": {"tf_mlk": True}})

    result = controller.tffleet("build", "-l", "all:!server", "--json")

    assert result.status == 2, result.output
    rows = {row["host"]: (row["state"], row["cause"]) for row in result.json()["hosts"]}
    assert rows == {"slow": ("installed", None), "mistyped": ("refused", "bad-setting"), "off": ("off", "unreachable")}
    assert result.json()["plan"]["builds"][0]["builder"] == "server"
    assert "__SSE4_1__" not in standins.report(slow, "qemu-x86_64", "-cpu", "core2duo", PYTHON)["macros"]
    assert server.run(["test", "-e", ENVIRONMENT], check=False).returncode == 1


@pytest.mark.in_turns
def test_a_slow_host_without_avx_gets_its_wheel_from_the_faster_builder(fleet, controller):
    slow = fleet.add("slow", cpu="core2", cores=1, mhz=1600)
    fleet.add("server")
    controller.inventory(
        {**standins.settings("2.8.0"), "tf_install_path": ENVIRONMENT}, hosts={"server": {"tf_install": "none"}}
    )
    result = controller.tffleet("build", "--json").succeeded()
    assert {build["builder"] for build in result.json()["plan"]["builds"]} == {"server"}
    assert standins.report(slow, "qemu-x86_64", "-cpu", "core2duo", PYTHON)["version"] == "2.8.0"


@pytest.mark.ansible_api
def test_a_build_that_the_checkout_refuses_fails_only_its_own_hosts(fleet, controller):
    fleet.add("patched")
    adopting = fleet.add("adopting")
    patch = controller.home / "stale.patch"
    patch.write_text(standins.PATCH.replace('"release"', '"another"'))
    hosts = {"patched": {"tf_patches": [patch]}, "adopting": {"tf_wheel": standins.wheel("A"), "tf_can_build": False}}
    controller.inventory({**standins.settings("2.14.1"), "tf_install_path": ENVIRONMENT}, hosts=hosts)

    result = controller.playbook("build.yml")

    assert result.status == 2
    assert {host: counts["failed"] for host, counts in result.recap.items()} == {"patched": 1, "adopting": 0}
    assert "patch-failed" in result.stdout.rpartition("PLAY [Failures]")[2]
    assert standins.report(adopting, PYTHON)["variant"] == "A"
