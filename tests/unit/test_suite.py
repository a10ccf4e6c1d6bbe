"""What CI runs: every share of the tests in its turn, and both ends of the supported ansible-cores."""

import re

import pytest
import yaml

from tests.support import ansibles, turns
from tests.support.machine import REPOSITORY


def test_every_test_is_in_exactly_one_turn():
    names = [f"test_{number}" for number in range(100)]
    shares = [turns.share_of(reversed(names), turn) for turn in range(turns.TURNS)]
    assert sorted(name for share in shares for name in share) == sorted(names)
    assert max(map(len, shares)) - min(map(len, shares)) == 1


@pytest.mark.parametrize("given", ["-1", "first", str(turns.TURNS)])
def test_a_turn_that_does_not_exist_is_refused(given, monkeypatch):
    monkeypatch.setenv("TFFLEET_TEST_TURN", given)
    with pytest.raises(pytest.UsageError, match="Give a number from 0 to"):
        turns.chosen_turn()


def test_the_bounds_on_ansible_core_are_the_releases_that_are_tested():
    oldest, newest = (ansibles.VERSIONS[end][0] for end in ("oldest", "newest"))
    bounds = f">={oldest}.0,<2.{int(newest.partition('.')[2]) + 1}"
    assert yaml.safe_load((REPOSITORY / "meta/runtime.yml").read_text())["requires_ansible"] == bounds
    assert re.search(r'^  "ansible-core(.*)",', (REPOSITORY / "pyproject.toml").read_text(), re.M)[1] == bounds
