"""A difference between two wheels, as the controller packs it and a host applies it."""

import base64
import hashlib
import json
import random
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.apply_difference import INDEX, apply
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout import difference

NOISE = random.Random(1).randbytes(3 << 20)
OLD = {"tf/lib.so": NOISE, "tf/same.py": b"same", "tf/gone.py": b"gone", "tf/tiny": b"a", "tf/short.so": NOISE[:99]}
NEW = {
    "tf/lib.so": b"moved" * 999 + NOISE[: 1 << 20] + NOISE[(1 << 20) + 77 :],
    "tf/same.py": b"same",
    "tf/a b,c/new.py": b"new",
    "tf/tiny": b"b",
    "tf/short.so": bytes(1 << 20),
    "tf/empty": b"",
}
SCRIPT, RECORD = "tf-1.data/scripts/tool", "tf-1.dist-info/RECORD"


def write_wheel(path, files, prefix):
    members = {**{prefix + name: data for name, data in files.items()}, SCRIPT: b"#!python"}
    hashes = {name: base64.urlsafe_b64encode(hashlib.sha256(data).digest())[:-1] for name, data in members.items()}
    with zipfile.ZipFile(path, "w") as wheel:
        for name, data in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o755 if name.endswith(".so") else 0o644) << 16
            wheel.writestr(info, data)
        wheel.writestr(RECORD, "".join(f'"{name}",sha256={digest.decode()},1\n' for name, digest in hashes.items()))
    return path


@pytest.fixture(params=["", "tf-1.data/purelib/"])
def packed(request, tmp_path, monkeypatch):
    """Give the difference. The old files are installed in `old`."""
    monkeypatch.setattr(difference, "PIECE", 1 << 18)
    monkeypatch.setattr(difference, "MARGIN", 1 << 17)
    for name, data in OLD.items():
        (tmp_path / "old" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "old" / name).write_bytes(data)
    (tmp_path / "new").mkdir()
    wheels = [write_wheel(tmp_path / name, files, request.param) for name, files in (("a.whl", OLD), ("b.whl", NEW))]
    difference.write_difference(tmp_path / "difference.zip", *wheels, None)
    with zipfile.ZipFile(tmp_path / "difference.zip") as archive:
        yield archive


def applied(packed, folder):
    apply(packed, json.loads(packed.read(INDEX))["site"], str(folder / "old"), str(folder / "new"))
    return {str(path.relative_to(folder / "new")): path for path in (folder / "new").rglob("*") if path.is_file()}


def test_it_gives_exactly_the_new_files_and_leaves_the_rest_to_the_installer(packed, tmp_path):
    files = applied(packed, tmp_path)

    assert {name: path.read_bytes() for name, path in files.items()} == NEW
    assert {name for name, path in files.items() if path.stat().st_mode & 0o111} == {"tf/lib.so", "tf/short.so"}
    assert all(path.stat().st_nlink == 1 for path in files.values())
    assert zipfile.ZipFile(packed.open("b.whl")).namelist() == [SCRIPT, RECORD]
    assert (tmp_path / "difference.zip").stat().st_size < len(NOISE) / 100


def test_a_file_that_was_edited_behind_the_wheels_record_is_not_taken_for_the_old_one(tmp_path):
    old = write_wheel(tmp_path / "a.whl", {"a.py": b"BUG = True"}, "")
    with zipfile.ZipFile(old) as before, zipfile.ZipFile(tmp_path / "b.whl", "w") as after:
        before.extractall(tmp_path / "old")
        after.writestr("a.py", "BUG = None")
        after.writestr(RECORD, before.read(RECORD))
    (tmp_path / "new").mkdir()
    difference.write_difference(tmp_path / "difference.zip", old, tmp_path / "b.whl", None)

    with zipfile.ZipFile(tmp_path / "difference.zip") as packed, pytest.raises(ValueError, match="another SHA-256"):
        applied(packed, tmp_path)


@pytest.mark.parametrize("name", ["tf/lib.so", "tf/same.py"])
def test_an_edit_of_the_earlier_generation_does_not_reach_the_new_one(packed, tmp_path, name):
    with (tmp_path / "old" / name).open("r+b") as file:
        file.write(b"edit")
    with pytest.raises(ValueError, match=f"{name} has another SHA-256"):
        applied(packed, tmp_path)
