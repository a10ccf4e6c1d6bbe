"""The report in Chromium, after real runs that went wrong."""

import re
import shlex
from pathlib import Path

import pytest

from tests.support import browser, builds, standins
from tests.support.compiler import FaultyCompiler
from tests.support.machine import wait_until

READ = f"""({{
    verdict: document.querySelector("h1").innerText,
    faults: {browser.FAULTS},
    tasks: Array.from(document.querySelectorAll(".task"), task => ({{
        hosts: task.dataset.hosts, text: task.innerText,
        command: task.querySelector(".remedy + .command code").innerText
    }})),
    hosts: Object.fromEntries(Array.from(document.querySelectorAll(".host"), e => [e.dataset.hosts, e.innerText])),
    speed: document.getElementById("speed")?.innerText,
}})"""


def read_report(controller, path):
    """As a phone shows it. The other scheme must show the same."""
    controller.tffleet("report", "-o", path).succeeded()
    (light,), (dark,) = (browser.evaluate([(path.read_text(), 390)], READ, dark) for dark in (False, True))
    assert light["faults"] == []
    assert dark == light
    return light | {"tasks": {task["hosts"]: task for task in light["tasks"]}}


def flat(text):
    return " ".join(text.split())


@pytest.mark.in_turns
def test_a_build_that_fails_at_any_stage_is_told_as_the_terminal_told_it(fleet, controller, tmp_path):
    gcc = FaultyCompiler(fleet.public / "gcc")
    gcc.reject("matmul.c")
    (tmp_path / "unfit.patch").write_text(standins.PATCH.replace('-VARIANT = "release"', '-VARIANT = "other"'))
    (fleet.public / "empty").mkdir()
    settings = builds.settings(tf_builder="self")
    hosts = {
        "source": {"tf_patches": [tmp_path / "unfit.patch"]},
        "download": {"tf_bazel_mirror": (fleet.public / "empty").as_uri(), "tf_copts": ["-O1"]},
        "check": {"tf_bazel_flags": [*settings["tf_bazel_flags"], "--no_such_option"]},
        "compile": {"tf_compiler": gcc.path},
        "waiting": {"tf_compiler": gcc.path, "tf_builder": "compile"},
    }
    for name in hosts:
        fleet.add(name, bazel=name != "download")
    controller.inventory(settings, hosts=hosts)
    built = controller.tffleet("build", "--json")
    assert built.status == 1, built.output
    told = {row["id"]: row for row in built.json()["wheels"]}
    wheels = {row["host"]: told[row["id"]] for row in built.json()["hosts"]}

    page = read_report(controller, tmp_path / "failed.html")

    assert page["verdict"] == "5 of 5 hosts need attention"
    steps = {"source": "Check out", "download": "Provide", "check": "configure", "compile waiting": "compiling"}
    assert page["tasks"].keys() == steps.keys()
    for names, step in steps.items():
        text, wheel = flat(page["tasks"][names]["text"]), wheels[names.split()[0]]
        for words in (wheel["cause"], wheel["remedy"], wheel["message"].splitlines()[0], "tensorflow 2.14.1"):
            assert flat(words) in text
        assert re.search(f"failed on {names.split()[0]} at the step “[^”]*{step}", text), text
    check, compiled = (flat(page["tasks"][names]["text"]) for names in ("check", "compile waiting"))
    assert f"Log: {controller.wheelhouse}/logs/{wheels['check']['id']}.log" in check
    assert f"Log: {wheels['compile']['log']}" in compiled
    assert re.search(r"wait for it .* after 0:\d\d:\d\d.*undeclared_name", compiled)
    assert "Log:" not in page["tasks"]["download"]["text"]

    # A second try fails elsewhere, and nobody waits for it.
    gcc.release("matmul.c")
    gcc.reject("conv.c")
    controller.tffleet("build", "--detach", "-l", "compile,waiting")
    status = f"{builds.HOME}/builds/{wheels['compile']['id']}/status.json"
    wait_until(lambda: '"failed"' in fleet["compile"].read(status), "the second failure", 300)
    query = f"builds[?id=='{wheels['compile']['id']}'] | [0]"
    again = controller.tffleet("report", "-l", "compile", "--query", query).json()
    assert "conv.c" in again["failure"]["tail"]
    log = again["log"]
    assert "conv.c" in (Path(log).read_text() if log[0] == "/" else fleet["compile"].read(log.removeprefix("compile:")))

    gcc.release("conv.c")
    controller.run(*shlex.split(page["tasks"]["compile waiting"]["command"])).succeeded()
    assert read_report(controller, tmp_path / "mended.html")["tasks"].keys() == {"source", "download", "check"}


def test_installs_that_failed_or_broke_get_the_command_that_mends_them(fleet, controller, tmp_path):
    network = standins.settings("2.14.1")["tf_network_env"]
    stock = standins.wheel("stock", project="tensorflow_cpu").parent
    hosts = {
        "two": {"tf_environments": {"first": {}, "second": {"tf_install_path": "/home/tf/second"}}},
        "dying": {"tf_wheel": standins.wheel("B", broken="signal")},
        "unadopted": {"tf_wheel": "tensorflow==2.13.0"},
    }
    two, *_ = [fleet.add(name) for name in hosts]
    links = {"PIP_FIND_LINKS": f"{network['PIP_FIND_LINKS']} {stock}"}
    controller.inventory({"tf_wheel": standins.wheel("A"), "tf_network_env": network | links}, hosts=hosts)
    rows = controller.tffleet("rollout", "--json").json()["hosts"]
    controller.tffleet("compare", "--rounds=1", "-l", "two").succeeded()
    two.run("rm /home/tf/second/lib/python*/site-packages/tffleet.pth")

    page = read_report(controller, tmp_path / "installs.html")

    assert page["verdict"] == "3 of 3 hosts need attention"
    for row in (row for row in rows if row["host"] != "two"):
        assert flat(row["remedy"]) in flat(page["tasks"][row["host"]]["text"])
        assert row["cause"] in page["tasks"][row["host"]]["text"]
    assert page["tasks"]["two"]["command"] == "tffleet rollout -l two"
    assert "Environment second" in page["tasks"]["two"]["text"]
    assert "tf_python" not in page["tasks"]["two"]["text"] + page["hosts"]["two"]
    assert re.search(r"Environment first current.*Environment second broken", flat(page["hosts"]["two"]))
    assert ". /home/tf/second/bin/activate" in page["hosts"]["two"]
    assert len(re.findall("Faster|Slower|No clear difference", page["speed"])) == 2
    assert "<dd>two</dd>" in (controller.wheelhouse / "index.html").read_text()

    controller.run(*shlex.split(page["tasks"]["two"]["command"])).succeeded()
    assert controller.tffleet("report", "-l", "two", "--query", "tasks").json() == []
