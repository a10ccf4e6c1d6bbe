"""What the plan gives each host while a wheel is held."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import upgrade_manifest
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.clean import to_keep
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.holds import known_holds
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Identity
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.text import plan_lines
from tests.support.facts import gpu, host_facts
from tests.support.plans import errors, host_settings, plan_for

EVENT = {"action": "rolled back", "by": "ada@desk", "at": "2026-03-02T10:00:00Z"}
STOCK = {"id": None, "folder": "/env/aside", "version": "2.9.0"}


def manifest(key, version, wheel=None, extras=(), build=None, **recipe):
    name = f"tensorflow-{version}-cp311-cp311-linux_x86_64.whl"
    request = {"wheel": f"build {build}", "python": "cp311", "architecture": "x86_64", "constraints": []}
    requests = {"build": build, "requests": [request | {"extra_packages": sorted(extras)}]} if build else {}
    stored = {
        "id": key,
        "package": "tensorflow",
        "version": version,
        "recipe": recipe | requests,
        "wheel": {"name": name, "sha256": wheel or version},
        "dependencies": [{"name": f"{extra}-1-py3-none-any.whl", "sha256": extra} for extra in extras],
        "installers": [],
        "extra_packages": list(extras),
        "built": None if build else {"builder": "pc"},
    }
    return upgrade_manifest(stored)


def built(version, **settings):
    (build,) = plan_for({"pc": host()}, version=version, **settings).builds
    return manifest(build.id, version, **build.recipe)


def generation(result):
    if result is STOCK or result is None:
        return result
    folder = f"/installs/{Identity.of(result).name}"
    return {"id": result["id"], "folder": folder, "version": result["version"], "machines": {}}


def host(live=None, left=None, last=EVENT, cpu="haswell"):
    installed = {"kind": "venv", "path": "/env", "place": "", "error": None, "writable": True, "python": None}
    installed |= {"id": live and live["id"], "live": generation(live), "previous": None, "staged": generation(left)}
    installed |= {"last": live and last, "switches": [last] if live else []}
    if left:
        installed |= {"rejected": [Identity.of(left).name], "hold": EVENT | {"id": live["id"]}}
    return host_facts(cpu, installs={"default": installed})


A, B, C = (built(version) for version in ("2.12.0", "2.13.0", "2.14.0"))


def plan(hosts, *more, holds=None, stock=(A, B, C), **settings):
    survey = {"manifests": {item["id"]: item for item in (*stock, *more)}, "holds": holds or {}}
    return plan_for(hosts, survey=survey, **{"version": "2.13.0"} | settings)


def versions(made):
    return {row.host: row.version for row in made.placements}


def copied(hosts, *more):
    manifests = {item["id"]: item for item in (A, B, *more)}
    return known_holds(Survey(list(hosts), {}, hosts, manifests=manifests)).to_json()


def test_a_hold_binds_every_host_but_those_that_run_the_wheel():
    made = plan({"back": host(A, B), "behind": host(A), "new": host(), "ahead": host(B)})
    assert versions(made) == {"back": "2.12.0", "behind": "2.12.0", "new": "2.12.0", "ahead": "2.13.0"}
    (line,) = (line for line in plan_lines(made) if line.startswith("held"))
    assert all(word in line for word in ("back", "new", "2.13.0", "2.12.0", "ada@desk")) and "ahead" not in line


@pytest.mark.parametrize("name", ["back", "new"])
def test_the_wheelhouses_copy_binds_a_host_that_is_new_or_was_reinstalled(name):
    assert versions(plan({name: host()}, holds=copied({"back": host(A, B)}))) == {name: "2.12.0"}


def test_a_holder_that_has_moved_on_ends_the_hold_and_facts_from_before_the_rollback_do_not():
    holds = copied({"back": host(A, B)})
    later, earlier = (EVENT | {"action": "installed", "at": f"2026-03-0{day}T10:00:00Z"} for day in (3, 1))
    assert versions(plan({"back": host(C, last=later), "new": host()}, holds=holds))["new"] == "2.13.0"
    assert versions(plan({"back": host(B, last=earlier)}, holds=holds)) == {"back": "2.12.0"}


def test_a_host_that_was_released_gets_the_wheel_that_others_hold():
    holds = {"free default": {"holds": [], "released": [Identity.of(B).name]}}
    assert versions(plan({"back": host(A, B), "free": host(A)}, holds=holds)) == {"back": "2.12.0", "free": "2.13.0"}


@pytest.mark.parametrize("version", ["2.12.0", "2.14.0"])
def test_a_hold_keeps_no_other_wheel_off(version):
    (target,) = plan({"back": host(A, B)}, version=version).targets
    assert (target.binding_holds, target.id) == (None, built(version)["id"])


@pytest.mark.parametrize("settings", [{}, {"refresh": True}, {"pin": B["id"]}])
def test_a_held_wheel_is_not_built_again(settings):
    made = plan({"back": host(A, B)}, stock=[A], **settings)
    assert (made.builds, made.orders, versions(made)) == ([], [], {"back": "2.12.0"})


def test_a_hold_binds_a_pin_of_a_result_that_the_wheelhouse_has_replaced():
    refreshed = manifest(B["id"], B["version"], wheel="another", **B["recipe"])
    (target,) = plan({"back": host(refreshed, B)}, stock=[refreshed], pin=Identity.of(B).name).targets
    assert [hold.left.name for hold in target.binding_holds.holds] == [Identity.of(B).name]


def test_an_extra_package_is_added_to_the_wheel_that_stays():
    (adoption,) = plan({"back": host(A, B)}, extra_packages=("pandas",)).adoptions
    assert (adoption.wheel, adoption.request["extra_packages"]) == (f"build {A['id']}", ["pandas"])


@pytest.mark.parametrize("base", [A, B])
def test_packages_that_the_rollback_took_out_do_not_come_back_with_another(base):
    left = manifest("ee", base["version"], extras=["pandas"], build=base["id"])
    made = plan({"back": host(A, left)}, left, version=base["version"], extra_packages=("pandas", "scipy"))
    (adoption,) = made.adoptions
    assert (adoption.wheel, adoption.request["extra_packages"]) == (f"build {A['id']}", ["scipy"])


@pytest.mark.parametrize(
    ("hosts", "settings", "cause"),
    [
        ({"back": host(A, B), "odd": host()}, {"stock": [B]}, "no-previous-install"),
        ({"odd": host(STOCK, B)}, {"extra_packages": ("pandas",)}, "bad-setting"),
    ],
)
def test_a_hold_that_leaves_a_host_without_what_it_asks_for_is_an_error(hosts, settings, cause):
    assert errors(plan(hosts, **settings)) == {("odd", cause)}


def test_a_new_host_gets_no_earlier_build_that_its_cpu_cannot_run():
    generic = built("2.13.0", cpu="core2")
    made = plan({"back": host(A, generic), "new": host(cpu="core2")}, generic, cpu="core2")
    assert errors(made) == {("new", "no-previous-install")}


def from_pypi(key, project, version, *extras):
    wheel = f"{project}{list(extras) or ''}=={version}".replace("'", "")
    request = {"wheel": wheel, "python": "cp311", "architecture": "x86_64", "constraints": []}
    name = f"{project.replace('-', '_')}-{version}-cp311-cp311-manylinux2014_x86_64.whl"
    recipe = {"requests": [request | ({"extras": list(extras)} if extras else {})]}
    return manifest(key, version, **recipe) | {
        "package": project,
        "wheel": {"name": name, "sha256": key},
        "built": None,
    }


@pytest.mark.parametrize(
    ("before", "had_cuda", "cuda"),
    [
        (from_pypi("aa", "tensorflow-cpu", "2.18.0"), False, None),
        (from_pypi("aa", "tensorflow", "2.12.0"), True, "11.8"),
    ],
)
def test_pypis_wheel_under_a_hold_is_not_asked_for_the_held_ones_cuda(before, had_cuda, cuda):
    left, card = from_pypi("bb", "tensorflow", "2.18.0", "and-cuda"), {"gpus": [gpu("8.6")], "driver": "580.65.06"}
    back = host(before, left) | card
    back["installs"]["default"]["live"]["expected"] = {"mkl": False, "cuda": had_cuda, "gpu": had_cuda}
    made = plan({"back": back, "new": host() | card}, before, left, wheel="stock", version="2.18.0", cuda="auto")
    assert [(item.id, item.cuda and item.cuda["version"]) for item in made.targets] == [("aa", cuda)] * 2


def test_pypis_wheel_under_a_hold_is_not_asked_for_the_held_builds_mkl():
    before, left = from_pypi("aa", "tensorflow", "2.13.0"), built("2.13.0", mkl=True)
    back = host(before, left)
    back["installs"]["default"]["live"]["expected"] = {"mkl": False, "cuda": False, "gpu": False}
    (target,) = plan({"back": back}, before, left, wheel="stock", mkl=True).targets
    assert (target.id, target.settings.mkl) == ("aa", False)


def test_clean_keeps_both_builds_of_a_hold():
    manifests, holds = {item["id"]: item for item in (A, B, C)}, copied({"back": host(A, B)})
    survey = Survey(
        ["new"], {"new": host_settings(version="2.13.0")}, {"new": host()}, manifests=manifests, holds=holds
    )
    assert to_keep(survey, 0).ids() == sorted([A["id"], B["id"]])
