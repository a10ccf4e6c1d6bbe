import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import network_place
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda.runtime import libraries_in
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import content_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.install import install_problems
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.target import Target, machine_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.status import status_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.wanted import is_current
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings
from tests.support.facts import host_facts, python

CUDA = {"version": "10.1"}


def target(host="lab1", name="default", build_id="a", version="3.11", abi="cp311", cuda=None, **settings):
    need = {"version": version, "abi": abi, "path": "/usr/bin/python3"}
    return Target(host, name, Settings(**settings), build_id, need, cuda)


def manifest(tags="cp311-cp311-linux_x86_64", sha256="1"):
    wheel = {"name": f"tensorflow-2.14.1-{tags}.whl", "sha256": sha256}
    return {"id": "a", "package": "tensorflow", "wheel": wheel, "dependencies": []}


def installed(live=None, **changes):
    nothing = dict.fromkeys(("previous", "staged", "last", "pip_line", "error", "python", "interpreter"))
    usual = {"kind": "venv", "path": "/env", "place": "nfs:/env", "writable": True, "drift": []}
    return {**nothing, **usual, "id": live and live["id"], "live": live, **changes}


def verified_on(facts, wanted):
    machines = {facts["hostname"]: machine_of(wanted, facts)}
    return {"id": "a", "folder": f"/installs/a-{content_of(manifest())}", "version": "2.14.1", "machines": machines}


def causes(targets, facts, wheel=None):
    return [(problem.host, problem.cause) for problem in install_problems(targets, facts, {"a": wheel})]


@pytest.mark.parametrize(
    ("settings", "refused"),
    [
        ({"install": "system"}, True),
        ({"install": "user"}, True),
        ({"install": "system", "break_system_packages": True}, False),
        ({"install": "venv"}, False),
    ],
)
def test_a_managed_python_is_refused_unless_the_admin_insists(settings, refused):
    facts = host_facts(pythons=[python(path="/usr/bin/python3", externally_managed=True)])
    assert causes([target(**settings)], {"lab1": facts}) == [("lab1", "externally-managed-environment")] * refused


@pytest.mark.parametrize(
    ("tags", "version", "abi", "cause"),
    [
        ("cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64", "3.11", "cp311", None),
        ("cp37-abi3-manylinux1_x86_64", "3.11", "cp311", None),
        ("py2.py3-none-any", "3.6", "cp36m", None),
        ("cp27-none-linux_x86_64", "2.7", "cp27mu", None),
        ("cp27-cp27m-linux_x86_64", "2.7", "cp27mu", "wheel-not-supported"),
        ("cp310-cp310-linux_x86_64", "3.11", "cp311", "wheel-not-supported"),
        ("cp311-cp311-linux_x86_64-classA", "3.11", "cp311", "wheel-not-supported"),
        ("cp311-cp311-linux_aarch64", "3.11", "cp311", "wheel-not-supported"),
        ("cp311-cp311-musllinux_1_2_x86_64", "3.11", "cp311", "wheel-not-supported"),
        ("cp311-cp311-macosx_10_15_x86_64", "3.11", "cp311", "wheel-not-supported"),
        ("cp311-cp311-manylinux_2_39_x86_64", "3.11", "cp311", "libc-too-old"),
    ],
)
def test_a_wheel_must_fit_the_interpreter_the_machine_and_libc(tags, version, abi, cause):
    found = causes([target(version=version, abi=abi)], {"lab1": host_facts()}, manifest(tags))
    assert found == ([("lab1", cause)] if cause else [])


def test_two_environments_cannot_have_one_path():
    targets = [target(name=name, install_path="/env") for name in ("default-py2.7", "default-py3.6")]
    problems = install_problems([*targets, target(name="apart")], {"lab1": host_facts()}, {})
    assert [(problem.environment, problem.cause) for problem in problems] == [(t.name, "bad-setting") for t in targets]


@pytest.mark.parametrize("changes", [{"python": "3.9"}, {"writable": False}])
def test_an_environment_that_cannot_take_the_build_is_refused(changes):
    assert causes([target()], {"lab1": host_facts(installs={"default": installed(**changes)})}) == [
        ("lab1", "bad-setting")
    ]


def test_a_verify_script_must_exist(tmp_path):
    assert causes([target(verify_script=str(tmp_path / "absent.py"))], {}) == [("lab1", "bad-setting")]


@pytest.mark.parametrize(
    ("other_id", "other_place", "refused"), [("b", "nfs:/env", True), ("a", "nfs:/env", False), ("b", "local", False)]
)
def test_a_shared_path_takes_one_recipe(other_id, other_place, refused):
    facts = {
        "lab1": host_facts(installs={"default": installed()}),
        "lab2": host_facts(hostname="lab2", installs={"default": installed(place=other_place)}),
    }
    found = causes([target(), target("lab2", build_id=other_id)], facts)
    assert found == [("lab1", "shared-install"), ("lab2", "shared-install")] * refused


@pytest.mark.parametrize(("lacking", "refused"), [(["avx512f"], True), ([], False)])
def test_a_sharer_outside_the_limit_is_protected_if_it_is_another_kind_of_machine(lacking, refused):
    live = verified_on(host_facts(hostname="desk", without=lacking), target())
    facts = {"lab1": host_facts(installs={"default": installed(live)})}
    assert causes([target(build_id="b")], facts) == [("lab1", "shared-install")] * refused


@pytest.mark.parametrize(
    ("changes", "drift"),
    [
        ({}, []),
        ({"without": ["avx2"]}, ["the CPU changed and lacks avx2"]),
        ({"libc": "2.41"}, ["libc changed from 2.36 to 2.41"]),
        ({"driver": None}, ["the GPU driver changed from 550.1 to none"]),
        ({"hostname": "lab2"}, ["this wheel has not been verified on this host"]),
    ],
)
def test_a_changed_machine_is_drift(changes, drift):
    wanted = target(cuda=CUDA)
    installs = {"default": installed(verified_on(host_facts(driver="550.1"), wanted))}
    facts = host_facts(**{"driver": "550.1", "installs": installs, **changes})
    assert status_of(wanted, facts, manifest()).details["drift"] == drift
    assert is_current(wanted, facts, manifest()) == (not drift)


def test_a_refreshed_result_of_the_same_recipe_is_not_current():
    facts = host_facts(installs={"default": installed(verified_on(host_facts(), target()))})
    assert not is_current(target(), facts, manifest(sha256="2"))
    assert status_of(target(), facts, manifest(sha256="2")).state == "outdated"


def test_a_network_folder_has_one_name_wherever_it_is_mounted():
    root = "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    whole = root + "30 20 0:40 / /home rw shared:1 - nfs4 files:/export/home rw\n"
    automounted = root + "31 20 0:41 / /net/my\\040home rw - nfs files:/export/home/ada rw\n"
    assert network_place("/home/ada/env", whole) == network_place("/net/my home/env", automounted) is not None
    assert network_place("/homestead/env", whole) is None
    assert network_place("/home/scratch/env", whole + "32 30 0:42 / /home/scratch rw - tmpfs tmpfs rw\n") is None


def test_only_nvidias_libraries_are_loaded_ahead_of_tensorflow(tmp_path):
    for name in ("libcudart.so", "libcudart.so.12", "libcudart.so.12.2.1", "libcurl.so.4", "libcuda.so.1"):
        (tmp_path / name).touch()
    assert libraries_in([str(tmp_path)]) == [f"{tmp_path}/libcudart.so.12"]
