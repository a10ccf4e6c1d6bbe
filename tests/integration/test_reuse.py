"""Generations reuse no file of each other, however much their wheels have in common."""

from pathlib import Path

from tests.integration.workbench import Result, Workbench, pypi
from tests.support import standins
from tests.support.users import write_wheel

LIBRARY = b"\0" * (9 << 20)


def lab(folder):
    folder.mkdir()
    return write_wheel(folder / "lab-1-py3-none-any.whl", {"lab/__init__.py": b"", "lab/core.so": LIBRARY})


def install(bench, variant, wheel):
    bench.install(Result(standins.wheel(variant), [*pypi("six"), wheel], pypi("pip", "uv")))
    return Path(bench.installed["live"]["folder"], "site-packages")


def test_a_write_to_one_generation_reaches_no_other(tmp_path):
    bench, wheel = Workbench(tmp_path), lab(tmp_path / "lab")
    old, new = install(bench, "A", wheel), install(bench, "B", wheel)
    assert [path for path in new.rglob("*") if path.is_file() and path.stat().st_nlink > 1] == []

    (new / "lab/core.so").write_text("patched")
    assert (old / "lab/core.so").read_bytes() == LIBRARY
    assert bench.roll_back()["switched"]
