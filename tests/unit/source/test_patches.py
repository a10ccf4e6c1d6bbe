import tarfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import ensure_checkout

EDIT = {"file": "casts.h", "pattern": r"(fast\s*=\s*)1", "replacement": r"\g<1>0"}


@pytest.fixture
def check_out(tmp_path):
    for name, content in {"a/casts.h": b"fast = 1\n", "b/c/casts.h": b"\xe9 fast=1\r\n", "x.h": b"fast = 1\n"}.items():
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_bytes(content)
    with tarfile.open(tmp_path / "tree.tar", "w") as archive:
        archive.add(tmp_path / "tree", "tree")
    source = {"kind": "archive", "location": str(tmp_path / "tree.tar"), "ref": "2.14.1", "sha256": None}

    def check_out(**more):
        home = Home(str(tmp_path / "home"))
        checkout, changed = ensure_checkout(home, "a1", {**source, "patches": [], "refresh": False, **more})
        return [
            (tmp_path / checkout["path"] / name).read_bytes() for name in ("a/casts.h", "b/c/casts.h", "x.h")
        ], changed

    return check_out


def test_every_file_of_that_name_is_edited_once_and_keeps_its_other_bytes(check_out):
    edited = [b"fast = 0\n", b"\xe9 fast=0\r\n", b"fast = 1\n"]
    assert check_out()[0][0] == b"fast = 1\n"
    assert check_out(edits=[EDIT]) == (edited, True)
    assert check_out(edits=[EDIT]) == (edited, False)


def test_a_users_patch_of_the_same_lines_still_applies(check_out):
    patch = {
        "name": "mine",
        "text": "--- a/a/casts.h\n+++ b/a/casts.h\n@@ -1 +1 @@\n-fast = 1\n+gone\n",
        "commit": None,
    }
    assert check_out(edits=[EDIT], patches=[patch])[0][0] == b"gone\n"
