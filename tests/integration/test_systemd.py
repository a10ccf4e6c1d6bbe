"""The real runner as a unit of a real systemd. A script plays Bazel."""

import json
import sys
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.job import record_configured, write_options
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import read_status
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import write_text
from tests.support import builds, systemd
from tests.support.machine import REPOSITORY, wait_until

OPTIONS = builds.OPTIONS | {"max_jobs": 1, "max_memory": 4000}
PRELUDE = f"""
import sys
sys.path.insert(0, {str(REPOSITORY / "collections")!r})
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import submit
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
"""


@pytest.fixture
def machine(tmp_path):
    with systemd.booted(tmp_path) as booted:
        yield booted


@pytest.fixture
def folder(tmp_path):
    """With the characters that systemd expands."""
    home = Home(str(tmp_path / "tf%n${HOME}"))
    made, bazel = home.build("a1"), f"{home.tools}/bazel"
    write_text(bazel, "#!/bin/sh\necho '[1 / 2] Compiling'\nexec sleep 600\n", 0o755)
    toolchain = {
        "python": {"path": sys.executable},
        "compiler": {"path": "gcc", "kind": "gcc", "version": "12", "assembler": "2.40"},
        "bazel": {"path": bazel, "version": "6.5.0"},
        "path": ["/usr/bin", "/bin"],
        "environment": {},
    }
    job = {"format": 1, "id": "a1", "home": home.root, "package": "tensorflow", "toolchain": toolchain}
    job |= {"configure_env": {}, "bazel_flags": [], "version": "2.12.0", "targets": ["//:all"]}
    job |= {"recipe": {}, "origin": {"kind": "git", "patches": []}}
    write_text(made.answers, "")
    write_options(made, job)
    record_configured(made, job)
    return made


def submit(machine, folder, before=""):
    call = f"submit.submit(Home({str(Path(folder.root).parents[1])!r}), 'a1', {OPTIONS}, {{}}, False, False)"
    return machine.python(f"{PRELUDE}{before}\ntry: {call}\nexcept FleetError as error: print(error)")


def units_of(machine):
    return [
        unit["unit"]
        for unit in json.loads(machine.run("systemctl", "--all", "--output=json", "list-units", "tffleet-*"))
    ]


def test_a_build_is_a_capped_unit_in_a_light_slice_beside_the_logins_and_leaves_none_behind(machine, folder):
    assert submit(machine, folder) == ""
    wait_until(lambda: read_status(folder)["done"])

    (unit,) = units_of(machine)
    wanted = {
        "ControlGroup": f"/tffleet.slice/{unit}",
        "Type": "exec",
        "MemoryMax": str(4000 << 20),
        "CPUQuotaPerSecUSec": "1s",
        "OOMPolicy": "continue",
    }
    assert machine.show(unit, *wanted) == wanted
    assert machine.show("tffleet.slice", "CPUWeight", "IOWeight") == {"CPUWeight": "10", "IOWeight": "10"}
    pid = machine.show(unit, "MainPID")["MainPID"]
    assert machine.run("readlink", f"/proc/{pid}/fd/2").strip() == folder.log

    machine.run("systemctl", "stop", unit)  # as at a shutdown
    assert read_status(folder)["state"] == "interrupted"
    assert units_of(machine) == []

    submit(machine, folder)
    machine.python(f"{PRELUDE}submit.cancel(Home({str(Path(folder.root).parents[1])!r}), ['a1'], False)")
    assert read_status(folder)["state"] == "cancelled"
    wait_until(lambda: units_of(machine) == [])


def test_a_runner_that_dies_at_its_start_is_quoted(machine, folder):
    said = submit(machine, folder, """submit._MAIN = "raise SystemExit('no way')" """)
    assert "ended at its start with status 1" in said
    assert Path(folder.log).read_text() == "no way\n" * 2  # as a unit, and as a session
    assert units_of(machine) == []


def test_a_property_that_systemd_does_not_know_costs_only_its_own_row(machine, folder):
    unknown = "known = submit.property_choices\nsubmit.property_choices = lambda *a: [['Unheard=1'], *known(*a)[3:]]"
    assert submit(machine, folder, unknown) == ""
    (unit,) = units_of(machine)
    assert machine.show(unit, "Type", "Slice") == {"Type": "simple", "Slice": "tffleet.slice"}
