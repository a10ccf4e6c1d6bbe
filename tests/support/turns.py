"""Runs one share of the tests that are marked `in_turns`, so that CI stays short and none of them rots."""

import hashlib
import os

import pytest

from tests.support.machine import REPOSITORY, run

TURNS = 24
_VARIABLE = "TFFLEET_TEST_TURN"


def pytest_addoption(parser):
    parser.addoption("--one-turn", action="store_true", help=f"of the tests marked in_turns, run one share in {TURNS}")


def pytest_configure(config):
    if config.getoption("one_turn"):
        os.environ[_VARIABLE] = str(chosen_turn())  # xdist's workers inherit it


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("one_turn"):
        terminalreporter.line(f"This was one of {TURNS} turns. Repeat it with {_VARIABLE}={chosen_turn()}.")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("one_turn"):
        in_turns = [item.nodeid for item in items if item.get_closest_marker("in_turns")]
        others = set(in_turns) - set(share_of(in_turns, chosen_turn()))
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in others])
        items[:] = [item for item in items if item.nodeid not in others]


def share_of(names, turn):
    """Deal the tests out like cards, so that the shares are equally large and each has some of every subject."""
    return sorted(names)[turn::TURNS]


def chosen_turn():
    """Return the turn that the variable names, or else the one that the commit's hash gives."""
    if given := os.environ.get(_VARIABLE):
        if not (given.isdecimal() and int(given) < TURNS):
            raise pytest.UsageError(f"{_VARIABLE} is {given}. Give a number from 0 to {TURNS - 1}.")
        return int(given)
    commit = run(["git", "-C", REPOSITORY, "rev-parse", "HEAD"], check=False).stdout
    return int(hashlib.sha256(commit.encode()).hexdigest(), 16) % TURNS
