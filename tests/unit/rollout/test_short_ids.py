"""`rollback --to` and tf_pin take the same forms of an id."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.generations import (
    find_generation,
    is_short_for,
    name_of,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.pending import Staying
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.wanted import wanted_name
from tests.support.facts import host_facts
from tests.support.plans import errors, plan_for


def generation(name):
    return {
        "id": None if name == "stock" else name.partition("-")[0],
        "folder": f"/installs/{name}",
        "version": "2.12.0",
        "machines": {},
    }


LIVE, PREVIOUS, *EARLIER = map(generation, ("aaaa1111-01", "aaaa1111-02", "aaaa2222-03", "bbbb3333-04", "stock"))
INSTALLED = {
    **{"kind": "venv", "path": "/env", "place": "", "error": None, "writable": True, "python": None, "last": None},
    **{"id": LIVE["id"], "live": LIVE, "previous": PREVIOUS, "staged": None, "earlier": EARLIER, "drift": []},
    **{"rejected": [], "hold": None, "switches": [], "group": None, "users": None},
}


def pinned_to(text):
    return plan_for({"pc": host_facts(installs={"default": INSTALLED})}, pin=text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("b", "bbbb3333-04"),
        ("aaaa2222", "aaaa2222-03"),
        ("aaaa1", "aaaa1111-01"),
        ("aaaa1-02", "aaaa1111-02"),
        ("aaaa-02", "aaaa1111-02"),
        ("stock", "stock"),
    ],
)
def test_both_find_the_same_generation(text, name):
    plan = pinned_to(text)
    (target,) = plan.targets
    assert not errors(plan) and is_short_for(target.id, name)
    assert name_of(find_generation(INSTALLED, text)) == name
    assert name_of(find_generation(INSTALLED, wanted_name(target, None))) == name
    assert Staying(target, INSTALLED).needs_step == (name != name_of(LIVE))


@pytest.mark.parametrize(("text", "why"), [("aaaa", "is the start of"), ("sto", "is not a wheel's id")])
def test_both_refuse_what_is_ambiguous_or_no_id(text, why):
    with pytest.raises(FleetError, match=why):
        find_generation(INSTALLED, text)
    assert any(problem.message.startswith("tf_pin") and why in problem.message for problem in pinned_to(text).problems)


@pytest.mark.parametrize("text", ["cccc", "bbbb3333-05"])
def test_neither_finds_what_is_not_there(text):
    assert find_generation(INSTALLED, text) is None
    assert errors(pinned_to(text)) == {("pc", "bad-setting")}
