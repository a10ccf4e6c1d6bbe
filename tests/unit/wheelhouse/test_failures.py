import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.state import read_past
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.failures import (
    read_failures,
    update_failures,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse


def failure(at="2026-01-01T00:00:00+00:00", log=None):
    return {"cause": "unknown", "message": "", "remedy": "", "at": at, "builder": "pc1", "step": None, "log": log}


@pytest.fixture
def wheelhouse(tmp_path):
    return Wheelhouse(str(tmp_path / "wheels"))


def test_a_failure_stays_until_its_own_build_gets_further(wheelhouse):
    update_failures(wheelhouse, {"a": None}, {"pc1 default": None})
    assert not wheelhouse.root.exists()
    update_failures(wheelhouse, {"a": failure(), "b": failure()}, {})
    update_failures(wheelhouse, {"a": None}, {})
    assert read_failures(wheelhouse) == {"builds": {"b": failure()}, "installs": {}}


def test_only_the_newest_failures_are_kept(wheelhouse):
    update_failures(wheelhouse, {str(year): failure(f"{year}-01-01") for year in range(2300, 2000, -1)}, {})
    assert min(read_failures(wheelhouse)["builds"]) == "2101"


def test_a_damaged_file_is_made_anew_and_a_newer_one_is_left(wheelhouse):
    wheelhouse.root.mkdir()
    (wheelhouse.root / "failures.json").write_text('{"format": 1, "bui')
    update_failures(wheelhouse, {"a": failure()}, {})
    assert list(read_failures(wheelhouse)["builds"]) == ["a"]
    (wheelhouse.root / "failures.json").write_text('{"format": 2}')
    with pytest.raises(FleetError, match="has format 2"):
        update_failures(wheelhouse, {"a": failure()}, {})


def test_a_failure_gets_the_end_of_its_own_log_without_passwords(wheelhouse):
    wheelhouse.log("a").parent.mkdir(parents=True)
    for key in "ab":
        wheelhouse.log(key).write_bytes(b"early\n" * 9999 + b"\x1b[31mERROR\x1b[0m \xff https://me:secret@mirror/x\n")
    update_failures(wheelhouse, {"a": failure(log=str(wheelhouse.log("a"))), "b": failure()}, {})
    past = read_past([wheelhouse], {})
    assert list(past.logs) == ["a"]
    assert past.tails["a"].splitlines()[-2:] == ["early", "ERROR \ufffd https://mirror/x"]
