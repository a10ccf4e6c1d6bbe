"""The planner and the adopter together, with the module's real pip and a folder as its index."""

import shutil
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import sha256_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels import result
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.requests import id_for
from tests.support.example_fleet import installed
from tests.support.facts import python
from tests.support.index_site import versions, write_wheel
from tests.support.plans import errors


@pytest.mark.parametrize("order", [["plain", "bound"], ["bound", "plain"]])
def test_one_hosts_constraints_do_not_reach_another(site, order):
    wheel = str(write_wheel(site.folder, "tensorflow", "2.12.0", "six"))
    hosts = {"plain": {"wheel": wheel}, "bound": {"wheel": wheel, "constraints": ("six<2",)}}
    alone = {host: site.roll(**{host: hosts[host]})[host] for host in order}
    assert site.roll(**hosts) == alone
    assert (versions(alone["plain"]), versions(alone["bound"]), site.asked) == (["six 2.0"], ["six 1.0"], 2)
    assert alone["plain"]["id"] == sha256_of(wheel) != alone["bound"]["id"]


def test_another_name_for_a_wheel_and_damage_leave_its_versions_as_they_were(site):
    wheel = write_wheel(site.index, "tensorflow", "2.12.0", "six")
    first = site.roll(a={"wheel": "tensorflow"})["a"]
    write_wheel(site.index, "tensorflow", "2.13.0", "six")
    write_wheel(site.index, "six", "3.0")
    assert files_of(site.roll(b={"wheel": "tensorflow==2.12.0"})["b"]) == files_of(first)
    assert site.asked == 1

    (site.wheelhouse.folder(first["id"]) / wheel.name).write_bytes(b"cut")
    assert [problem.cause for problem in site.plan({"a": {"wheel": "tensorflow"}}).problems] == ["wheel-damaged"]
    assert files_of(site.roll(a={"wheel": "tensorflow"})["a"]) == files_of(first)


def test_dependencies_for_a_newer_glibc_do_not_serve_an_older_host():
    request = {"wheel": "w", "python": "cp311", "architecture": "x86_64", "constraints": []}
    files = [{"name": "numpy-2.3.0-cp311-cp311-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl"}]
    known = {"sha": {"recipe": {"requests": [request]}, "dependencies": files, "installers": []}}
    assert id_for("sha", request, "2.27", known) == "sha" != id_for("sha", request, "2.17", known)


def test_extras_join_a_build_without_a_compile_and_without_the_stock_wheel(site):
    (build,) = site.plan({"a": {}}).builds
    made = site.folder / "made"
    wheel = write_wheel(made, "tensorflow_cpu", "2.12.0", "six", "grpcio")
    own = [write_wheel(made, "grpcio", "1.0", tag="py3-none-linux_x86_64"), write_wheel(made, "six", "2.0")]
    described = [result.describe(str(path)) for path in (wheel, *own)]
    base = result.manifest_of(build.id, result.read_metadata(wheel), described[0], {}, described[1:], [], None)
    waiting = site.plan({"a": {"extra_packages": ("hub",)}})
    assert [waiting.targets[0].id, waiting.orders[0]["id"], waiting.adoptions[0].cached] == [build.id, build.id, False]
    with site.wheelhouse.receiving(base) as incoming:
        for path, file in files_of(base).items():
            shutil.copyfile(made / file["name"], incoming / path)
    write_wheel(site.index, "six", "3.0")
    write_wheel(site.index, "tensorflow", "2.12.0")
    write_wheel(site.index, "hub", "1.0", "tensorflow>=2.12", "six")
    write_wheel(site.index, "fussy", "1.0", "six<2")

    hosts = {"a": {"extra_packages": ("hub",)}, "b": {"extra_packages": ("fussy",)}, "c": {}}
    found = site.roll(**hosts)

    assert versions(found["a"]) == ["grpcio 1.0", "hub 1.0", "six 2.0"]
    assert versions(found["b"]) == ["fussy 1.0", "grpcio 1.0", "six 1.0"]
    assert found["c"] == base
    assert all(manifest["wheel"] == base["wheel"] for manifest in found.values())
    assert site.plan(hosts).orders == []
    with pytest.raises(FleetError, match="python-dependency: tf_extra_packages"):
        site.roll(d={"extra_packages": ("tensorflow-cpu>=2.13",)})

    # A hold goes by the id, so a rebuild of the recipe must keep it.
    rebuilt = {**base, "wheel": result.describe(str(write_wheel(made, "tensorflow_cpu", "2.12.0", "grpcio", "six")))}
    with site.wheelhouse.receiving(rebuilt) as incoming:
        for path, file in files_of(rebuilt).items():
            shutil.copyfile(made / file["name"], incoming / path)
    again = site.roll(**hosts)["a"]
    assert (again["id"], again["wheel"]) == (found["a"]["id"], rebuilt["wheel"])
    assert rebuilt["wheel"] != base["wheel"]


@pytest.mark.parametrize(("numpy", "stays"), [("2.3.0", True), ("2.4.0", False)])
def test_an_old_cpu_keeps_an_install_whose_numpy_runs_there(site, numpy, stays):
    write_wheel(site.index, "numpy", numpy)
    own = {"wheel": str(write_wheel(site.folder, "tensorflow", "2.19.0", "numpy")), "version": "2.19.0"}
    site.facts = {"pythons": [python("3.11.2", "/usr/bin/python3")]}
    key = site.roll(a=own)["a"]["id"]
    site.facts |= {"cpu": "core2", "installs": {"default": installed(key)}}
    assert (site.plan({"a": own}).targets[0].id == key) is stays


def test_a_pin_names_a_build_by_the_start_of_its_id(site):
    wheel = str(write_wheel(site.folder, "tensorflow", "2.12.0"))
    key = site.roll(a={"wheel": wheel})["a"]["id"]
    plan = site.plan({"a": {"pin": key[:8], "version": "2.13.0"}, "b": {"pin": "nothing"}})
    assert ([target.id for target in plan.targets], plan.builds, errors(plan)) == ([key], [], {("b", "bad-setting")})


@pytest.mark.parametrize("harm", [lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_a_result_has_the_bytecode_of_all_its_wheels_and_is_whole_without_it(site, harm):
    wheel = write_wheel(site.folder / "own", "tensorflow", "2.12.0", "six")
    for path in (wheel, site.index / "six-2.0-py3-none-any.whl"):
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("module.py", f"name = {path.name!r}")
    manifest = site.roll(pc={"wheel": str(wheel)})["pc"]
    folder = site.wheelhouse.folder(manifest["id"])
    with zipfile.ZipFile(folder / "bytecode.zip") as archive:
        assert len(archive.namelist()) == 2
    assert "bytecode" not in (folder / "simple/index.html").read_text()

    harm(folder / "bytecode.zip")

    del manifest["bytecode"]
    assert (site.roll(pc={"wheel": str(wheel)})["pc"], site.asked) == (manifest, 1)


def test_a_conflict_names_the_requirements_that_clash(site):
    wheel = write_wheel(site.folder / "own", "tensorflow", "2.12.0", "six>=2")
    write_wheel(site.index, "fussy", "1.0", "six<2")
    with pytest.raises(FleetError, match=r"(?s)depends on six>=2.*fussy 1.0 depends on six<2"):
        site.roll(pc={"wheel": str(wheel), "extra_packages": ("fussy",)})


def test_a_wheels_own_extra_brings_its_packages_to_the_hosts_that_ask(site):
    write_wheel(site.index, "tensorflow", "2.12.0", "six", "cudnn; extra == 'and-cuda'")
    write_wheel(site.index, "cudnn", "8.0")
    hosts = {"cpu": {"wheel": "tensorflow==2.12.0"}, "gpu": {"wheel": "tensorflow[and_cuda]==2.12.0"}}
    got = site.roll(**hosts)
    assert (versions(got["cpu"]), versions(got["gpu"])) == (["six 2.0"], ["cudnn 8.0", "six 2.0"])
    with pytest.raises(FleetError, match="the extra and-cda, which tensorflow"):
        site.roll(typo={"wheel": "tensorflow[and-cda]==2.12.0"})
