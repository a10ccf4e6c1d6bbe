import json
import os
import time

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.cleanup import DAY, Cleanup
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.wheelhouse import clean_wheelhouse, record_claim
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import locked, write_text
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import readable


@pytest.fixture
def root(tmp_path):
    for name in "abcd":
        write_text(f"{tmp_path}/builds/{name}/manifest.json", json.dumps({"format": 1, "id": name}))
        write_text(f"{tmp_path}/logs/{name}.log", "log")
        write_text(f"{tmp_path}/comparisons/{name}.json", "{}")
    return tmp_path


def claim(by="me", **hosts):
    return {"by": by, "hosts": hosts}


def left(root, own=None, needed=(), unknown=(), days=0):
    clean_wheelhouse(str(root), own or claim(), needed, unknown, Cleanup(days, False))
    names = "".join(sorted(path.name for path in (root / "builds").iterdir()))
    for folder in ("logs", "comparisons"):
        assert "".join(sorted(path.stem for path in (root / folder).iterdir())) == names
    return names


def test_what_is_needed_or_claimed_by_anyone_stays(root):
    record_claim(str(root), claim(off={"/env": ["b"]}))
    record_claim(str(root), claim("another admin", node={"/env": ["c"]}))
    assert left(root, needed=["a"], unknown=["off"]) == "abc"


def test_a_build_renews_one_environments_claim_and_cleaning_renews_the_hosts(root):
    record_claim(str(root), claim(node={"/dropped": ["a"], "/env": ["b"]}))
    record_claim(str(root), claim(node={"/env": ["c"]}))
    assert left(root) == "ac"
    assert left(root, claim(node={"/env": ["c"], "*": []})) == "c"


def test_a_host_of_which_nothing_is_known_keeps_every_wheel(root):
    assert left(root, unknown=["never-seen"]) == "abcd"


def test_recent_wheels_and_a_busy_wheelhouse_stay(root):
    assert left(root, days=1) == "abcd"
    with locked(str(root / ".lock")):
        assert left(root) == "abcd"


def test_a_claim_that_cannot_be_read_stops_the_cleaning(root):
    write_text(f"{root}/claims/other.json", json.dumps({"format": 2}))
    with pytest.raises(FleetError, match="format 2"):
        left(root)
    assert len(list(root.glob("builds/*"))) == 4


def test_a_wheel_on_its_way_in_stays_and_an_abandoned_one_goes(root):
    for name in ("arriving", "abandoned"):
        write_text(f"{root}/.incoming-{name}/wheel", "half")
    os.utime(root / ".incoming-abandoned/wheel", (time.time() - 2 * DAY,) * 2)
    left(root)
    assert [path.name for path in root.glob(".incoming-*")] == [".incoming-arriving"]


@pytest.mark.parametrize(
    ("size", "text"),
    [(0, "0 B"), (999, "999 B"), (4096, "4.1 kB"), (999_600, "1.0 MB"), (739e6, "739 MB"), (2.5e12, "2500 GB")],
)
def test_sizes_are_readable(size, text):
    assert readable(size) == text


@pytest.mark.parametrize("whose", ["me", "another admin"])
def test_a_damaged_claim_keeps_every_wheel_even_after_it_is_renewed(root, whose):
    record_claim(str(root), claim(whose, off={"/env": ["b"]}))
    (path,) = root.glob("claims/*.json")
    path.write_text("")
    assert left(root) == "abcd"
    record_claim(str(root), claim(whose, node={"/env": ["c"]}))
    assert left(root) == "abcd"
    next(root.glob("claims/*-damaged.json")).unlink()
    assert left(root) == "c"


def test_a_damaged_build_goes_only_if_nobody_needs_it_and_extras_keep_their_build(root):
    (root / "builds/a/manifest.json").write_text("")
    (root / "builds/b/manifest.json").unlink()
    (root / "builds/c/manifest.json").write_text(json.dumps({"format": 1, "id": "c", "recipe": {"build": "d"}}))
    assert left(root, needed=["a", "c"]) == "acd"
