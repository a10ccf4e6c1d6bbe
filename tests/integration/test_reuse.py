"""An upgrade links what did not change. The judge is what real uv and pip make of the whole wheel."""

import base64
import hashlib
import os
import zipfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import reuse
from tests.integration.workbench import Result, Workbench, pypi
from tests.support import standins

FILES = {
    "lab/__init__.py": "def main(): print('lab')",
    "lab/core.so": "\0" * (9 << 20),
    "lab/include/a, b.h": "int a;",
    "lab/include/b.h": "int b;",
    "lab/tool": "#!/bin/sh",
    "lab-1.data/platlib/lab/moved.txt": "moved",
    "lab-1.data/scripts/lab-tool": "#!/bin/sh",
    "lab-1.dist-info/entry_points.txt": "[console_scripts]\nlab = lab:main",
    "lab-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: lab\nVersion: 1\n",
    "lab-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
}
SAME = {"lab/core.so", "lab/include/a, b.h", "lab/include/b.h", "lab/tool", "lab/moved.txt"}


def lab(folder, files=FILES, recorded=None):
    def row(name, text):
        digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")
        return f'"{name}",sha256={digest},{len(text)}\n'

    folder.mkdir()
    record = "".join(row(*item) for item in (recorded or files).items())
    with zipfile.ZipFile(folder / "lab-1-py3-none-any.whl", "w") as wheel:
        for name, text in {**files, "lab-1.dist-info/RECORD": record}.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (0o100755 if name.endswith("tool") else 0o100644) << 16
            wheel.writestr(member, text, zipfile.ZIP_DEFLATED)
    return folder / "lab-1-py3-none-any.whl"


def install(bench, variant, wheel, installers=("pip", "uv"), **options):
    bench.install(Result(standins.wheel(variant), [*pypi("six"), wheel], pypi(*installers)), **options)
    return Path(bench.installed["live"]["folder"], "site-packages")


def tree(site):
    files = (path for path in site.rglob("*") if path.is_file() and path.suffix != ".pyc")
    own = (path for path in files if path.name != "uv_cache.json")  # it holds the wheel's time
    return {str(path.relative_to(site)): (path.stat().st_mode, path.read_bytes()) for path in own}


def linked(site):
    return {name for name in tree(site) if (site / name).stat().st_nlink > 1}


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)


@pytest.mark.parametrize("installers", [("pip", "uv"), pytest.param(("pip",), marks=pytest.mark.slow)], ids=str)
def test_an_upgrade_gives_the_files_of_a_whole_install_and_links_the_same_ones(bench, tmp_path, installers):
    install(bench, "A", lab(tmp_path / "old", FILES | {"lab/gone.txt": ""}), installers)
    new = lab(tmp_path / "new", FILES | {"lab/include/b.h": "int c;", "lab/new.txt": "new"})

    site = install(bench, "B", new, installers)

    assert linked(site) == SAME - {"lab/include/b.h"}
    assert bench.command(Path(bench.python).with_name("lab")) == "lab"
    upgraded = tree(site)
    assert tree(install(bench, "B", new, installers, reinstall=True)) == upgraded
    assert linked(site) == set()


def test_damage_and_an_outdated_record_are_not_carried_over(bench, tmp_path):
    old = install(bench, "A", lab(tmp_path / "old"))
    (old / "lab/include/a, b.h").write_text("int x;")
    (old / "lab/tool").chmod(0o644)
    (old / "lab/moved.txt").rename(tmp_path / "elsewhere")
    (old / "lab/moved.txt").symlink_to(tmp_path / "elsewhere")

    site = install(bench, "B", lab(tmp_path / "new", FILES | {"lab/include/b.h": "int c;"}, recorded=FILES))

    assert linked(site) == {"lab/core.so"}
    assert [(site / "lab/include" / name).read_text() for name in ("a, b.h", "b.h")] == ["int a;", "int c;"]
    assert os.access(site / "lab/tool", os.X_OK)


def test_an_edited_source_stays_in_its_build_and_a_damaged_library_is_noticed_in_both(bench, tmp_path):
    wheel = lab(tmp_path / "lab")
    old, new = install(bench, "A", wheel), install(bench, "B", wheel)
    (new / "lab/__init__.py").write_text("edited")
    assert bench.roll_back(check_mode=True)["switched"]

    (new / "lab/core.so").write_text("cut")
    with pytest.raises(FleetError, match=r"lab/core\.so"):
        bench.roll_back()
    for variant in "BA":
        install(bench, variant, wheel)
    assert [(site / "lab/core.so").read_text() == FILES["lab/core.so"] for site in (old, new)] == [True, True]


def test_a_file_system_without_links_gets_copies(bench, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    wheel = lab(tmp_path / "lab")
    install(bench, "A", wheel)
    monkeypatch.setattr(os, "link", refuse)
    site = install(bench, "B", wheel)
    assert (linked(site), (site / "lab/moved.txt").read_text()) == (set(), "moved")


@pytest.mark.parametrize("name", ["../out", "/out", "lab/../../out", "lab-1.data/purelib/../out", "lab/grün"])
def test_a_member_with_an_odd_name_is_left_to_the_installer(tmp_path, name):
    wheel = lab(tmp_path / "lab", FILES | {name: "out"})
    (tmp_path / "site/lab").mkdir(parents=True)
    (tmp_path / "site/lab/core.so").write_text(FILES["lab/core.so"])
    (tmp_path / "site/lab/core.so").chmod(0o644)
    with zipfile.ZipFile(reuse.hollow_out(str(wheel), str(tmp_path / "site"), str(tmp_path))) as hollow:
        assert (name in hollow.namelist(), "lab/core.so" in hollow.namelist()) == (True, False)
