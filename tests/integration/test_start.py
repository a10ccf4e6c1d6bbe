"""Follows docs/start.md on the test fleet. The output that the page shows must be what its commands print."""

import json
import re

import pexpect
import pytest

from tests.support import standins
from tests.support.compiler import FaultyCompiler
from tests.support.machine import REPOSITORY
from tests.support.terminal import unstyled

PAGE = REPOSITORY / "docs/start.md"
BLOCK = re.compile(r"^```(console|yaml)\n(.*?)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def essence(text):
    """Ids, times, accounts and the widths of columns differ between machines."""
    return " ".join(re.sub(r"\b[0-9a-f]{8,}\b|\d+[:-]\d\d[:-]\d\d|\w+@[\w.-]+|─+|[\d.]+ (h|min)\b", " ", text).split())


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def typed(controller, folder, line):
    """The status, and what stays on a terminal. Progress goes to standard error, and is erased there."""
    argv = controller.fleet.inside(["sh", "-c", f"{line} 2>>progress.txt"], folder)
    options = {"env": controller.environment | {"TERM": "xterm"}, "dimensions": (50, 116), "encoding": "utf-8"}
    with pexpect.spawn(argv[0], argv[1:], timeout=600, **options) as child:
        lines = unstyled(child.read()).replace(str(controller.home), "/home/admin").splitlines()
        return child.wait(), "".join(f"{line.rstrip()}\n" for line in lines)


@pytest.mark.in_turns
def test_the_walk_through_goes_from_host_names_to_a_users_import(fleet, controller, tmp_path):
    fleet.add("pc1", cpu="haswell", mhz=3600, memory_mb=16000)
    fleet.add("pc2", cpu="haswell", mhz=2400, memory_mb=64000)
    fleet.add("old1", cpu="core2", memory_mb=16000)
    config, folder = controller.home / "ssh_config", controller.home / "lab"
    common = fleet.ssh_config().partition("\n")[2]
    names = "".join(f"Host {name}\n  HostName {host.address}\n{common}" for name, host in fleet.hosts.items())
    config.write_text(names + config.read_text())
    del controller.environment["ANSIBLE_INVENTORY"]
    gcc = FaultyCompiler(fleet.public / "gcc")
    gcc.kill("matmul.c", times=9)
    settings = {name: value for name, value in standins.settings("2.14.1").items() if name != "tf_version"}
    write(folder / "group_vars/all.json", json.dumps(settings | {"tf_min_free_disk": 10}))
    for name in ("pc1", "pc2"):
        write(folder / f"host_vars/{name}.json", json.dumps({"tf_compiler": str(gcc.path)}))
    statuses, untrue = [], []

    def follow(block):
        language, first, shown = block.groups()
        if language == "yaml":
            write(folder / first.removeprefix("# "), shown)
            gcc.release("matmul.c")
            return block[0]
        host, _, line = first.partition("$ ")
        status, printed = (0, fleet[host].run(line).stdout) if host else typed(controller, folder, line)
        statuses.append(status)
        if shown and all(essence(part) in essence(printed) for part in shown.split("[…]")):
            return block[0]
        untrue.append(line)
        return f"```console\n{first}\n{printed}```"

    write(tmp_path / "start.md", BLOCK.sub(follow, PAGE.read_text()))

    assert statuses == [0, 0, 0, 1, 0, 0, 0, 0], (tmp_path / "start.md").read_text()
    assert untrue == [], f"{tmp_path}/start.md has what they printed"
    assert "matmul.c" in gcc.finished("pc2")
    assert "None of the 3 hosts needs attention" in (folder / "tffleet-report.html").read_text()
