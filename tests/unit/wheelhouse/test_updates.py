"""Updates and constraints give a wheel other dependencies, and compile nothing."""

import shutil

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import upgrade_manifest
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import digest_of, write_json
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import Metadata
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.updates import package_names
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Hold, Identity
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.requirements import bounded
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.resolver import (
    Package,
    by_name,
    least_change,
    markers_of,
)
from tests.support.index_site import versions, write_wheel
from tests.support.plans import errors


def packages(text):
    """Each is written as `NAME VERSION REQUIREMENT...`, with a bar between two."""
    rows = (part.split() for part in text.split("|"))
    return by_name(
        Package({"name": f"{name}-{version}"}, Metadata(name, version, rest)) for name, version, *rest in rows
    )


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("a 1 b | b 1", "a 2 b | b 2", "a2 b1"),
        ("a 1 b | b 1 | c 1", "a 2 b>=2 | b 2 | c 2", "a2 b2 c1"),
        ("top 1 a<2 c | a 1 | c 1", "top 2 a c | a 2 | c 2", "a2 c1 top2"),
        ("top 1 a<2 | a 1", "a 2", None),
        ("a 1 gone | gone 1", "a 2 fresh | fresh 1 | other 1", "a2 fresh1"),
        ("a 1 b | b 1 c;extra=='x'", "a 2 b[x] | b 1 c;extra=='x' | c 1", "a2 b1 c1"),
        ("a 1 b | b 1", "a 2 b b>=2;python_version<'3' | b 2", "a2 b1"),
        ("a 1 b | b 1 a", "a 2 b>1 | b 2 a>1", "a2 b2"),
    ],
)
def test_another_package_moves_only_if_it_must(old, new, expected):
    roots = [old.split()[0]]
    found = least_change(packages(old), packages(new), ["a"], roots, [], markers_of("3.11", "x86_64"))
    assert (found and " ".join(sorted(f"{name}{item.metadata.version}" for name, item in found.items()))) == expected


@pytest.fixture
def built(site):
    """A build with old dependencies, all of which have newer releases."""
    made = site.folder / "made"
    wheel = write_wheel(made, "tensorflow", "2.12.0", "requests", "six")
    old = [("requests", "1.0", "urllib3<3"), ("urllib3", "1.0"), ("six", "1.0")]
    for package in (*old, ("requests", "2.0", "urllib3"), ("urllib3", "2.0")):
        write_wheel(site.index, *package)
    return site.build({}, wheel, *(write_wheel(made, *package) for package in old))


def test_an_update_changes_one_package_and_later_plans_keep_it(site, built):
    assert site.roll(["urllib3"], check_mode=True, a={}) == {"a": built}
    assert site.updated[built["id"]].changes == [{"package": "urllib3", "before": "1.0", "after": "2.0"}]
    assert site.wheelhouse.manifests() == [built]

    first = site.roll(["urllib3"], a={})["a"]
    assert (versions(first), first["wheel"]) == (["requests 1.0", "six 1.0", "urllib3 2.0"], built["wheel"])
    nightly = site.plan({"a": {}, "new": {}, "pinned": {"pin": built["id"]}})
    assert [target.id for target in nightly.targets] == [first["id"], first["id"], built["id"]]
    assert (nightly.orders, nightly.updates, nightly.adoptions) == ([], [], [])

    assert site.roll(["urllib3"], a={})["a"] == first
    assert site.updated[first["id"]].unchanged == {"urllib3": "2.0"}

    write_wheel(site.index, "urllib3", "3.0")
    assert versions(site.roll(["urllib3"], a={})["a"]) == ["requests 2.0", "six 1.0", "urllib3 3.0"]


def test_an_update_within_a_limit_reaches_no_other_host_until_it_is_asked_for(site, built):
    tried = site.roll(["urllib3"], limited=True, a={})["a"]
    assert site.roll(a={}, b={}) == {"a": tried, "b": built}
    assert {manifest["id"] for manifest in site.roll(["urllib3"], a={}, b={}).values()} == {tried["id"]}
    assert site.roll(c={})["c"]["id"] == tried["id"]


def test_an_update_that_was_rolled_back_stays_off_and_a_later_one_passes_over_its_versions(site, built):
    left = site.roll(["urllib3"], a={})["a"]
    hold = Hold(Identity.of(left), Identity.of(built), "admin", "2026-03-02T09:30:01Z")
    site.holds = {"a default": {"holds": [hold.to_json()], "released": []}}
    assert site.roll(["urllib3"], a={})["a"] == built
    assert versions(site.roll(["urllib3", "six"], a={})["a"]) == ["requests 1.0", "six 2.0", "urllib3 1.0"]
    site.holds = {}
    assert versions(site.roll(["urllib3"], a={})["a"]) == ["requests 1.0", "six 2.0", "urllib3 1.0"]


def test_a_host_that_holds_off_a_newer_wheel_gets_an_update_of_the_one_that_it_runs(site, built):
    newer = site.build({"mkl": True}, write_wheel(site.folder / "newer", "tensorflow", "2.12.0"))
    hold = Hold(Identity.of(newer), Identity.of(built), "admin", "2026-03-01T00:00:00Z")
    site.holds = {"a default": {"holds": [hold.to_json()], "released": []}}
    found = site.roll(["urllib3"], a={"mkl": True})["a"]
    assert (found["wheel"], versions(found)[-1]) == (built["wheel"], "urllib3 2.0")
    assert site.roll(a={"mkl": True})["a"] == found


def test_neither_another_package_nor_damage_undoes_an_update(site, built):
    write_wheel(site.index, "pandas", "1.0")
    updated = site.roll(["urllib3"], a={})["a"]
    site.live["a"] = updated["id"]
    found = site.roll(a={"extra_packages": ("pandas",)})["a"]
    assert versions(found) == ["pandas 1.0", "requests 1.0", "six 1.0", "urllib3 2.0"]

    (site.wheelhouse.folder(updated["id"]) / updated["wheel"]["name"]).unlink()
    assert site.roll(a={})["a"]["id"] == updated["id"]


def test_another_package_does_not_undo_an_update_under_a_hold(site, built):
    write_wheel(site.index, "pandas", "1.0")
    newer = site.build({"mkl": True}, write_wheel(site.folder / "newer", "tensorflow", "2.12.0"))
    hold = Hold(Identity.of(newer), Identity.of(built), "admin", "2026-03-01T00:00:00Z")
    site.holds = {"a default": {"holds": [hold.to_json()], "released": []}}
    site.live["a"] = site.roll(["urllib3"], a={"mkl": True})["a"]["id"]
    found = site.roll(a={"mkl": True, "extra_packages": ("pandas",)})["a"]
    assert versions(found) == ["pandas 1.0", "requests 1.0", "six 1.0", "urllib3 2.0"]


def test_an_update_switches_no_host_to_an_upgrade_that_waits(site, built):
    wheel = write_wheel(site.folder / "newer", "tensorflow", "2.13.0", "six")
    site.build({"version": "2.13.0"}, wheel, write_wheel(site.folder / "newer", "six", "1.0"))
    site.live = dict.fromkeys(("a", "waits"), built["id"])
    plan = site.plan({"a": {}, "waits": {"version": "2.13.0"}}, updating=("six",))
    assert (errors(plan), [target.host for target in plan.targets]) == ({("waits", "python-dependency")}, ["a"])


def test_an_adopted_wheel_keeps_its_update_and_its_origin_without_the_result_that_it_began_at(site):
    own = {"wheel": str(write_wheel(site.folder, "tensorflow", "2.12.0", "six")), "constraints": ("six<4",)}
    first = site.roll(a=own)["a"]
    for version in ("3.0", "4.0"):
        write_wheel(site.index, "six", version)
    updated = site.roll(["six"], a=own)["a"]
    assert (versions(updated), updated["adopted"]) == (["six 3.0"], first["adopted"])
    assert first["adopted"] == {"origin": own["wheel"], "by": "admin@controller", "at": "2026-03-02T09:30:01Z"}
    shutil.rmtree(site.wheelhouse.folder(first["id"]))
    assert (site.roll(a=own)["a"], site.asked) == (updated, 2)


def test_what_cannot_be_updated_is_refused(site, built):
    site.live = dict.fromkeys(("pinned", "unbuilt"), built["id"])
    plan = site.plan({"a": {}, "pinned": {"pin": built["id"]}, "unbuilt": {"mkl": True}}, updating=("six",))
    assert errors(plan) == {("pinned", "python-dependency"), ("unbuilt", "python-dependency")}
    assert [update.hosts for update in plan.updates] == [["a"]]
    for name in ("urlib3", "tensorflow"):
        assert errors(site.plan({"a": {}}, updating=(name,))) == {("a", "bad-setting")}
    assert package_names(["Typing_Extensions ", "typing-extensions"]) == ("typing-extensions",)
    with pytest.raises(FleetError, match="tf_constraints"):
        package_names(["urllib3>=2"])


def test_a_bound_on_a_dependency_compiles_nothing_and_moves_nothing_else(site, built):
    hosts = {"a": {"constraints": ("urllib3>=2",)}, "b": {}}
    assert site.plan(hosts).orders == []
    found = site.roll(**hosts)
    assert (versions(found["a"]), found["b"]) == (["requests 1.0", "six 1.0", "urllib3 2.0"], built)
    assert [order["id"] != built["id"] for order in site.plan({"a": {"constraints": ("NumPy<1.24",)}}).orders] == [True]


def test_hosts_with_other_bounds_share_a_build_within_those_that_they_have_in_common(site):
    plan = site.plan({"a": {"constraints": ("h5py<3", "six<2")}, "b": {"constraints": ("h5py<3",)}})
    (order,) = plan.orders
    assert (order["id"], order["recipe"]["settings"]["constraints"]) == (site.plan({"a": {}}).builds[0].id, ["h5py<3"])


def test_a_build_whose_id_has_all_its_bounds_keeps_serving_when_they_change(site, built):
    recipe = built["recipe"] | {"constraints": ["urllib3<2"]}
    earlier = built | {"id": digest_of(recipe), "recipe": recipe, "built": {"builder": "a"}}
    site.wheelhouse.folder(built["id"]).rename(site.wheelhouse.folder(earlier["id"]))
    write_json(str(site.wheelhouse.folder(earlier["id"]) / "manifest.json"), earlier)

    assert (site.roll(a={"constraints": ("urllib3<2",)})["a"], site.asked) == (upgrade_manifest(earlier), 0)
    assert site.plan({"a": {}}).orders == []
    assert versions(site.roll(a={})["a"]) == ["requests 1.0", "six 1.0", "urllib3 2.0"]


def test_such_a_build_is_found_though_its_manifest_hides_a_token(site):
    def asking(token):
        return {"bazel_flags": (f"--remote_header=x-api-key={token}",), "constraints": ("urllib3<2",)}

    built = site.build(asking("one"), write_wheel(site.folder / "made", "tensorflow", "2.12.0"))
    recipe = built["recipe"] | {"constraints": ["urllib3<2"], "bazel_flags": list(asking("one")["bazel_flags"])}
    earlier = built | {"id": digest_of(recipe), "recipe": recipe}
    site.wheelhouse.folder(built["id"]).rename(site.wheelhouse.folder(earlier["id"]))
    write_json(str(site.wheelhouse.folder(earlier["id"]) / "manifest.json"), earlier)

    same, other = (site.plan({"a": asking(token)}).builds[0] for token in ("one", "two"))
    assert (same.id, same.cached, other.cached) == (earlier["id"], True, False)


def test_the_build_is_made_with_the_numpy_that_is_asked_for_and_with_no_newer_tools():
    constraints = ["NumPy<1.24", "setuptools<66", "wheel>=0.46", "h5py<3"]
    found = bounded(["numpy<2", "setuptools", "wheel<0.40"], constraints)
    assert found == ["numpy<1.24,<2", "setuptools<66", "wheel<0.40"]
