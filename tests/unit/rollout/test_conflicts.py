import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Target
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.conflicts import (
    Contents,
    conflicts_ahead,
    conflicts_with,
    new_among,
)
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.wanted import needs_user_setup, user_setup_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.resolver import markers_of
from tests.support.users import package

MACHINE = markers_of("3.11", "x86_64")
BUILD = Contents("new", {"tensorflow-cpu": "2.19.1", "numpy": "2.1.3"})


def users(*requires, name="pandas", **changes):
    added = [{"name": name, "version": "1.5", "requires": list(requires)}]
    return {"added": added, "venvs": [], "installs": {}, "broken": {}, "supplied": ["numpy", "wrapt"], **changes}


def target(**settings):
    return Target("lab1", "default", Settings(**settings), None, {"version": "3.11", "abi": None, "path": None}, None)


@pytest.mark.parametrize(
    ("requirement", "dependency"),
    [
        ("NumPy (<2)", "numpy"),
        ("numpy>=1.21", None),
        ("numpy<2; python_version < '3.10'", None),
        ("numpy<2; python_version >= '3.11' and platform_machine == 'x86_64'", "numpy"),
        ("tensorflow<2.16", "tensorflow"),
        ("tensorflow>=2.16", None),
        ("wrapt", "wrapt"),  # an earlier build brought it
        ("pytz", None),  # no build's business
        ("numpy<<2", None),
    ],
)
def test_a_requirement_conflicts_if_the_build_fails_it(requirement, dependency):
    found = conflicts_with(BUILD, users(requirement), MACHINE)
    assert [conflict.dependency for conflict in found] == ([dependency] if dependency else [])


def test_a_package_that_lies_behind_the_builds_own_has_no_say():
    assert conflicts_with(BUILD, users("tensorflow<2", name="numpy"), MACHINE) == []


def test_a_failed_import_counts_until_the_package_is_changed():
    def found(version):
        broken = {"new": [{"name": "pandas", "version": version, "error": "ValueError."}]}
        return list(map(str, conflicts_with(BUILD, users(broken=broken), MACHINE)))

    assert (found("1.5"), found("1.4")) == (["pandas 1.5 does not import with this wheel: ValueError."], [])


def test_only_a_package_that_works_now_is_newly_broken():
    theirs = users("numpy<2", venvs=[{"path": "/v", "packages": users("numpy<1.20")["added"]}])
    after, before = (conflicts_with(build, theirs, MACHINE) for build in (BUILD, Contents("old", {"numpy": "1.26.4"})))
    assert [conflict.venv for conflict in after] == [None, "/v"]
    assert [conflict.venv for conflict in new_among(after, before)] == [None]


@pytest.mark.parametrize(
    ("settings", "requirement", "certain"),
    [
        ({"version": "v2.19.1"}, "tensorflow<2.16", True),
        ({"version": "r2.19"}, "tensorflow<2.16", False),
        ({"version": "master"}, "tensorflow<2.16", False),
        ({"wheel": "tensorflow-cpu==2.19.*"}, "tensorflow<2.19", True),
        ({"wheel": "tensorflow-cpu==2.19.*"}, "tensorflow>2.19.0", False),
        ({"constraints": ("numpy>=2",)}, "numpy<2", True),
        ({"constraints": ("numpy>1.26",)}, "numpy<1.26.1", False),
        ({"constraints": ("numpy>=1,!=1.*",)}, "numpy<3", False),
        ({"constraints": ("pytz>=2",)}, "pytz<2", False),
        ({"extra_packages": ("pytz>=2",)}, "pytz<2", True),
    ],
)
def test_before_there_is_a_wheel_only_certain_conflicts_are_named(settings, requirement, certain):
    assert bool(conflicts_ahead(target(**settings), users(requirement), MACHINE)) == certain


def test_a_wheel_file_tells_what_it_will_bring(tmp_path):
    wheel = package(tmp_path, "tensorflow", "2.19.1", ["numpy>=2", "numpy<1; extra == 'old'"])
    (conflict,) = conflicts_ahead(target(wheel=str(wheel)), users("numpy<2"), MACHINE)
    assert str(conflict).startswith("pandas 1.5 has requirement numpy<2, but the wheel will have numpy")
    assert conflicts_ahead(target(wheel=str(wheel)), users("numpy>=1.26"), MACHINE) == []


@pytest.mark.parametrize(
    ("settings", "writable", "needed"),
    [
        ({}, True, True),
        ({}, False, False),
        ({"modulefiles": "/opt/modules"}, False, True),
        ({"modulefiles": "/opt/modules", "switch": False}, True, False),
    ],
)
def test_an_install_of_the_first_release_needs_root_only_for_what_a_setting_asks(settings, writable, needed):
    wanted = target(**settings)
    installed = {"live": {"id": "a"}, "error": None, "writable": writable}
    assert needs_user_setup(wanted, {**installed, "users": {"offer": None, "files": [], "stale": True}}) == needed
    assert not needs_user_setup(
        wanted, {**installed, "users": {"offer": user_setup_of(wanted), "files": [], "stale": False}}
    )
