"""NumPy's wheels need x86-64-v2 from 2.4 on, however TensorFlow's own wheel comes to a host."""

import pytest

from tests.support.facts import host_facts
from tests.support.plans import plan_for
from tests.support.preflight import judged

BOUND = "numpy<2.4"
OWN_WHEEL = {"version": "2.19.0", "skip_checks": ("illegal-instruction", "wheel-not-supported")}  # PyPI's would not run


@pytest.mark.parametrize(
    ("facts", "settings", "bounded"),
    [
        (host_facts(), {}, False),
        (host_facts(), {"cpu": "Clovertown"}, True),
        (host_facts(), {"cpu": "Nehalem"}, False),
        (host_facts(without=["popcnt"]), {}, True),  # as in QEMU's default machine
        (host_facts(without=["sse4_2"]), {}, True),
        (None, {"cpu": "Raspberry Pi 4"}, False),
    ],
)
def test_a_cpu_below_v2_bounds_numpy(facts, settings, bounded):
    built = judged(facts, version="2.19.0", python="3.11", **settings)
    assert (BOUND in built.instructions.constraints) == bounded
    for way in ({"wheel": "tensorflow-cpu==2.19.0"}, {"extra_packages": ("pandas",)}):
        (adoption,) = plan_for({"lab": facts}, **OWN_WHEEL, python=("3.11",), **settings, **way).adoptions
        assert adoption.request["constraints"] == ([BOUND] if bounded else [])


def test_a_tighter_bound_of_the_release_stands():
    constraints = judged(host_facts(), version="2.15.1", cpu="Clovertown").instructions.constraints
    assert [item for item in constraints if item.startswith("numpy")] == ["numpy<2"]


def test_an_old_host_does_not_hold_back_a_new_one_with_the_same_wheel():
    facts = {"old": host_facts(without=["sse4_2"]), "new": host_facts()}
    plan = plan_for(facts, wheel="tensorflow-cpu==2.19.0", **OWN_WHEEL)
    assert {item.hosts[0]: item.request["constraints"] for item in plan.adoptions} == {"old": [BOUND], "new": []}
