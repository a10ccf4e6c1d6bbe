"""However a rollout ends, the environment has its old build or the new one, and the next run finishes the job."""

import itertools
import os
import shutil
import subprocess
import time

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.pythons import describe_python
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.python import make_venv
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of
from tests.integration.workbench import KILLED, Workbench, pypi, standin
from tests.support import standins, tools
from tests.support.machine import require_root

in_turns = pytest.mark.in_turns
KINDS = ["venv", "user", "system", "conda"]


def prepared(folder, kind, old):
    bench = Workbench(folder, kind)
    if old == "stock":
        bench.make_environment()
        bench.pip_install(standins.wheel("stock", project="tensorflow_cpu"), *pypi("six"))
    else:
        bench.install(standin(old))
    return bench


def finish_and_undo(bench, old):
    """The next run must reach B, and must still know the way back."""
    assert bench.variant in (old, "B")
    bench.install(standin("B"))
    installed = bench.installed
    assert (bench.variant, installed["drift"]) == ("B", [])
    assert not [name for name in os.listdir(f"{installed['store']}/installs") if name.startswith(".")]
    bench.roll_back()
    assert bench.variant == old
    shutil.rmtree(installed["live"]["folder"])


def kill_at_each(bench, old, steps):
    seen = set()
    for step in steps:
        if bench.install(standin("B"), kill_at=step) != KILLED:
            break
        seen.add(bench.variant)
        finish_and_undo(bench, old)
    return seen


def test_a_kill_on_either_side_of_the_switch(tmp_path):
    assert kill_at_each(prepared(tmp_path, "venv", "A"), "A", [("tffleet.pth", 0), ("tffleet.pth", 1)]) == {"A", "B"}


@in_turns
@pytest.mark.parametrize("old", ["A", "stock"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_kill_at_every_step(tmp_path, kind, old):
    assert kill_at_each(prepared(tmp_path, kind, old), old, itertools.count()) == {old, "B"}


@in_turns
@pytest.mark.parametrize("kind", ["venv", "conda"])
def test_a_kill_while_the_environment_is_created(tmp_path, kind):
    for step in range(4, 9 if kind == "venv" else 8):
        bench = Workbench(tmp_path / str(step), kind, path=tmp_path / str(step) / "env")
        assert bench.install(standin("A"), kill_at=step) == KILLED
        bench.install(standin("A"))
        assert (bench.variant, bench.installed["drift"], bench.run("import pip")) == ("A", [], "")
        shutil.rmtree(bench.folder)


def test_switches_within_one_second_are_all_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "strftime", lambda *_: "2026-01-01T00:00:00Z")
    bench = prepared(tmp_path, "venv", "A")
    for _ in range(2):
        bench.install(standin("B"))
        assert bench.roll_back()["switched"]


@in_turns
@pytest.mark.parametrize("old", ["A", "stock"])
def test_a_kill_at_every_step_of_a_rollback(tmp_path, old):
    bench, seen = prepared(tmp_path, "venv", old), set()
    for step in itertools.count():
        bench.install(standin("B"))
        if bench.roll_back(kill_at=step) != KILLED:
            break
        seen.add(bench.variant)
        bench.roll_back()
        assert (bench.variant, bench.installed["drift"]) == (old, [])
    assert seen == {old, "B"}


@pytest.mark.parametrize("kind", ["user", *(pytest.param(kind, marks=in_turns) for kind in KINDS if kind != "user")])
def test_a_truncated_or_altered_wheel(tmp_path, kind):
    bench, new = prepared(tmp_path, kind, "A"), standin("B")
    for damage in (lambda data: data[:-100], lambda data: data.replace(b"'B'", b"'X'")):
        delivery = new.deliver(tmp_path / "damaged")
        wheel = delivery / next(iter(files_of(new.manifest).values()))["sha256"]
        data = wheel.read_bytes()
        wheel.unlink()
        wheel.write_bytes(damage(data))
        with pytest.raises(FleetError, match="wheel-damaged"):
            bench.install(new, delivery=delivery)
        assert bench.variant == "A"
    bench.install(new)
    assert bench.variant == "B"


@pytest.fixture
def small_disk(tmp_path):
    require_root("mounting a tmpfs")
    disk = tmp_path / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=600m", "tmpfs", disk], check=True)
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def leave_free(disk, size):
    status = os.statvfs(disk)
    used = (status.f_blocks - status.f_bfree) * status.f_frsize
    subprocess.run(["mount", "-o", f"remount,size={used + size}", disk], check=True)


@pytest.mark.parametrize("room", [4 << 10, 1 << 20])  # venv's own files do not fit, and pip does not
def test_a_disk_that_fills_while_a_builds_venv_is_made(small_disk, room):
    leave_free(small_disk, room)
    with pytest.raises(FleetError, match=r"^disk-full: "):
        make_venv(describe_python(tools.SYSTEM_PYTHON), str(small_disk / "venv"))


# Room for nothing, for the wheel alone, for half of what uv needs, and for half of what pip needs when it stands in.
_ROOM = [0, 64 << 10, 4 << 20, 30 << 20]


@pytest.mark.parametrize(
    ("kind", "rooms"), [("venv", _ROOM[1:2]), *(pytest.param(kind, _ROOM, marks=in_turns) for kind in KINDS)]
)
def test_a_disk_that_fills_while_staging(small_disk, tmp_path, kind, rooms):
    bench, delivery = prepared(small_disk, kind, "A"), standin("B").deliver(tmp_path / "delivery")
    for room in rooms:
        leave_free(small_disk, room)
        with pytest.raises(FleetError, match="disk-full"):
            bench.install(standin("B"), delivery=delivery)
        assert (bench.variant, bench.installed["drift"]) == ("A", [])
    leave_free(small_disk, 200 << 20)
    finish_and_undo(bench, "A")


@in_turns
@pytest.mark.parametrize("kind", KINDS)
def test_a_disk_that_fills_while_switching(small_disk, tmp_path, kind):
    bench, delivery = prepared(small_disk, kind, "A"), standin("B").deliver(tmp_path / "delivery")
    bench.install(standin("B"), switch=False)
    failures = 0
    for pages in range(20):
        leave_free(small_disk, pages * 4096)
        try:
            bench.install(standin("B"), delivery=delivery)
            break
        except FleetError as error:
            assert error.cause == "disk-full"
            assert bench.variant in ("A", "B")
            failures += 1
    assert failures and (bench.variant, bench.installed["drift"]) == ("B", [])
