"""Admins roll out over SSH, and a user with no rights works in the result."""

import json
import shutil

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import Interpreter
from ansible_collections.tffleet.tensorflow.plugins.module_utils.users.modulefiles_and_kernels import (
    defaults_beside,
    modulefile_text,
)
from tests.support import standins, tools
from tests.support.users import MODULE_SYSTEMS, User, cell, install_module_system, package, python

ENV = "/opt/tf env"
MODULES = "/opt/modulefiles"
KERNEL = "/usr/local/share/jupyter/kernels/tffleet-default"
LOAD = f"module use {MODULES} && module load tensorflow"
SEEN = "import tensorflow, arrays; print(tensorflow.VARIANT, arrays.VERSION)"
FOR_ALL = {"ansible_become": True, "tf_install_path": ENV, "tf_modulefiles": MODULES, "tf_jupyter_kernel": True}
in_turns = pytest.mark.in_turns


@pytest.fixture
def index(fleet):
    folder = fleet.public / "index"
    for version in ("1.0", "2.0"):
        package(folder, "arrays", version, scripts={"arrays": "arrays:main"})
    package(folder, "frames", "1.0", ["arrays<2"])
    return folder


def resolving_from(*folders):
    links = [*folders, *tools.small_wheels(), tools.pypi_wheels("ipykernel")]
    network = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(map(str, links))}
    return {"tf_python": tools.SYSTEM_PYTHON, "tf_network_env": network}


def adopting(index, variant, *extras):
    return {**resolving_from(index), "tf_wheel": standins.wheel(variant), "tf_extra_packages": extras}


def rows_of(controller, *arguments, status=0, **options):
    outcome = controller.tffleet(*arguments, "--json", **options)
    assert outcome.status == status, outcome.output
    return outcome.json()["hosts"]


def test_a_user_works_in_a_shared_environment_and_no_rollout_breaks_that(fleet, controller, index):
    node = fleet.add("node1")
    ada = User(node)
    controller.inventory({**FOR_ALL, **adopting(index, "A", "arrays<2")})
    assert "module load tensorflow/tffleet" in controller.playbook("build.yml").succeeded().stdout

    for system in MODULE_SYSTEMS:
        install_module_system(node, system)
        assert (
            ada.type(LOAD, python(SEEN), "arrays", "module unload tensorflow", "! type arrays") == "A 1.0\narrays 1.0"
        )
        node.run(["dpkg", "--purge", "--no-triggers", system], root=True)
    said = ada.type(cell("tffleet-default", f"{SEEN}\n!arrays", f"{ENV}/bin/python"))
    assert said.splitlines() == ["A 1.0", "arrays 1.0"]
    ada.type(f"'{ENV}/bin/tffleet-venv' venv", f"venv/bin/pip install --no-index --find-links {index} frames")

    conflict = "In /home/ada/venv, frames 1.0 has requirement arrays<2, but you have arrays 2.0."
    controller.inventory({**FOR_ALL, **adopting(index, "A", "arrays>=2"), "tf_jupyter_kernel": False})
    assert "but the wheel will have arrays>=2" in controller.playbook("build.yml", "--check").succeeded().stdout
    (row,) = rows_of(controller, "rollout")
    assert (row["state"], row["conflicts"]) == ("installed", [conflict])
    assert ada.type(python(SEEN, "venv/bin/python"), python(SEEN, f"{ENV}/bin/python")) == "A 1.0\nA 2.0"
    assert not node.exists(KERNEL)
    assert "/home/ada" not in controller.tffleet("facts", "--offline").succeeded().stdout
    node.run(["rm", "-r", MODULES], root=True)
    (row,) = rows_of(controller, "status")
    assert (row["state"], row["conflicts"]) == ("drifted", [conflict])

    (row,) = rows_of(controller, "rollback", "--hold")
    assert (row["conflicts"], ada.type(python(SEEN, "venv/bin/python"))) == ([], "A 1.0")
    assert node.exists(f"{MODULES}/tensorflow/tffleet") and controller.playbook("build.yml").succeeded().changed == 0

    assert "/home/ada/venv" in controller.playbook("playbooks/uninstall.yml").succeeded().stdout
    assert [path for path in (ENV, f"{MODULES}/tensorflow") if node.exists(path)] == []
    assert ada.type(python("import frames; print(frames.VERSION)", "venv/bin/python")) == "1.0"


@in_turns
def test_changing_the_extra_packages_of_a_build_compiles_nothing(fleet, controller, index):
    node = fleet.add("node1")
    settings = {**standins.settings("2.14.1"), **resolving_from(index), "tf_install_path": "/home/tf/env"}
    package(index, "addon", requires=["tensorflow==2.14.1"], code="import tensorflow")
    shutil.copy(standins.wheel("stock"), index)
    controller.inventory({**settings, "tf_extra_packages": ["frames", "addon"]})
    controller.playbook("build.yml").succeeded()
    assert node.run(["env/bin/python", "-c", f"import addon, frames; {SEEN}"]).stdout == "release 1.0\n"
    assert controller.playbook("build.yml").succeeded().changed == 0

    (build,) = controller.tffleet("plan", "--json", extra={"tf_extra_packages": ["arrays"]}).json()["builds"]
    assert build["cached"]
    node.run("rm -rf ~/.local/share/tffleet/builds; sudo rm /usr/bin/*gcc* /usr/local/bin/bazel")
    controller.inventory({**settings, "tf_extra_packages": ["frames", "arrays>=2"]})
    refused = controller.playbook("build.yml")
    assert refused.status and "tf_extra_packages" in refused.output and "python-dependency" in refused.output

    controller.inventory({**settings, "tf_extra_packages": ["arrays>=2"]})
    controller.playbook("build.yml").succeeded()
    assert node.run(["env/bin/python", "-c", SEEN]).stdout == "release 2.0\n"
    assert node.run(["env/bin/python", "-c", "import frames"], check=False).returncode == 1

    # The wheelhouse alone serves a new host, and the host alone a rollback.
    shutil.rmtree(index)
    other = fleet.add("node2")
    controller.inventory({**settings, "tf_extra_packages": ["arrays>=2"]})
    controller.playbook("playbooks/rollout.yml").succeeded()
    assert other.run(["env/bin/arrays"]).stdout == "arrays 2.0\n"
    shutil.rmtree(controller.wheelhouse)
    controller.playbook("playbooks/rollback.yml", "-l", "node1").succeeded()
    assert node.run(["env/bin/python", "-c", f"import frames; {SEEN}"]).stdout == "release 1.0\n"


@in_turns
def test_a_venv_in_a_shared_home_gets_each_machines_own_build(fleet, controller, index):
    hosts = [fleet.add(name, shared=["/home/ada", MODULES]) for name in ("node1", "node2")]
    users = [User(host) for host in hosts]
    common, alone = {**FOR_ALL, "tf_jupyter_kernel": False}, controller.home / "own.yml"
    alone.write_text("- {hosts: all, gather_facts: false, roles: [tffleet.tensorflow.rollout]}")

    def roll_out(first, second):
        own = {"node1": adopting(index, first, "arrays<2"), "node2": adopting(index, second, "arrays<2")}
        controller.inventory(common, hosts=own)
        controller.playbook(alone).succeeded()

    def seen(venv):
        return [user.type(python(SEEN, f"{venv}/bin/python")) for user in users]

    roll_out("A", "B")
    users[0].type(f"'{ENV}/bin/tffleet-venv' following", f"'{ENV}/bin/tffleet-venv' --pin pinned")
    refused = users[1].type(python(SEEN, "pinned/bin/python"), check=False)
    assert "lacks the wheel of tensorflow 2.14.1 that it is pinned to" in refused.stderr
    users[1].type(f"'{ENV}/bin/tffleet-venv' --pin pinned")
    assert seen("following") == seen("pinned") == ["A 1.0", "B 1.0"]

    roll_out("C", "D")
    controller.tffleet("clean", "--older-than", "0", extra={"tf_keep": 1}).succeeded()
    assert (seen("following"), seen("pinned")) == (["C 1.0", "D 1.0"], ["A 1.0", "B 1.0"])
    assert controller.playbook(alone).succeeded().changed == 0
    assert [host.exists(f"{MODULES}/tensorflow/tffleet") for host in hosts] == [True, True]

    controller.playbook("playbooks/uninstall.yml").succeeded()
    assert seen("pinned") == ["A 1.0", "B 1.0"]


@in_turns
def test_an_install_of_the_first_release_gets_all_this_without_a_reinstall(fleet, controller, index):
    release = tools.first_release()
    node = fleet.add("node1")
    ada = User(node)
    install_module_system(node, "lmod")
    for variant in "AB":
        settings = {**resolving_from(), "tf_wheel": standins.wheel(variant), "ansible_become": True}
        controller.inventory({**settings, "tf_install_path": ENV})
        controller.playbook(
            "playbooks/rollout.yml", cwd=release, env={"ANSIBLE_COLLECTIONS_PATH": str(release / "collections")}
        ).succeeded()
    assert not node.exists(f"{ENV}/bin/tffleet-venv")
    inodes = ["find", ENV, "-name", "only_in_?.py", "-printf", "%i %C@\\n"]
    before = node.run(inodes).stdout
    assert rows_of(controller, "status")[0]["state"] == "current"

    controller.inventory({**settings, "tf_install_path": ENV, "tf_modulefiles": MODULES})
    assert rows_of(controller, "rollout", "--check")[0]["state"] == "would update" and not node.exists(MODULES)
    assert rows_of(controller, "rollout")[0]["state"] == "updated"
    assert controller.playbook("build.yml").succeeded().changed == 0
    variant = python("import tensorflow; print(tensorflow.VARIANT)", "venv/bin/python")
    assert ada.type(LOAD, "tffleet-venv venv > /dev/null", variant) == "B"
    assert "file://" not in ada.type(LOAD, "pip freeze --all")

    rows_of(controller, "rollback")
    assert ada.type(variant) == "A" and "file://" not in ada.type("venv/bin/pip freeze --all")
    assert node.run(inodes).stdout == before


@in_turns
def test_admins_who_share_an_environment_leave_each_others_kernels_alone(fleet, controller, index):
    node = fleet.add("node1")
    node.run("useradd --create-home --groups tf --password '*' bob && chmod 700 /home/tf /home/bob", root=True)
    node.run("install -d -o tf -g tf /srv/tffleet", root=True)
    package(index, "ipykernel", "99")
    settings = {**adopting(index, "A"), "tf_home": "/srv/tffleet", "tf_group": "tf", "tf_jupyter_kernel": True}
    controller.inventory(settings)
    controller.playbook("playbooks/rollout.yml").succeeded()
    assert node.exists("/home/tf/.local/share/jupyter/kernels/tffleet-default/kernel.json")
    assert controller.playbook("playbooks/rollout.yml", extra={"ansible_user": "bob"}).succeeded().changed == 0


FIT = """
import json, frames, numpy, tensorflow as tf
x = numpy.linspace(-1, 1, 64).reshape(-1, 1)
model = tf.keras.Sequential([tf.keras.Input((1,)), tf.keras.layers.Dense(1)])
model.compile(tf.keras.optimizers.SGD(0.3), "mse")
model.fit(x, 3 * x + 1, batch_size=8, epochs=10, verbose=0)
print(json.dumps([tf.__version__, round(float(model(numpy.array([[2.0]]))[0, 0]), 1)]))
"""


@pytest.mark.slow
def test_a_researcher_fits_a_model_with_the_official_wheel_through_a_rollout_and_a_held_rollback(fleet, controller):
    old, new = "2.18.1", "2.19.1"
    wheels = [tools.pypi_wheels(f"tensorflow-cpu=={version}", "setuptools<81") for version in (old, new)]
    settings = {**FOR_ALL, **resolving_from(*wheels), "tf_extra_packages": ["tensorboard"]}
    node = fleet.add("node1")
    ada = User(node)
    install_module_system(node, "lmod")
    index = fleet.public / "index"
    index.mkdir()
    package(index / "frames", "frames", requires=["tensorflow", "numpy"])
    fleet.start([tools.SYSTEM_PYTHON, "-m", "http.server", "--bind", fleet.address, "--directory", index, "8080"])
    controller.inventory({**settings, "tf_wheel": f"tensorflow-cpu=={old}"})
    controller.playbook("build.yml").succeeded()
    assert node.run(["stat", "-c", "%U", ENV]).stdout == "root\n"

    ada.type(
        LOAD,
        "tffleet-venv thesis",
        "source thesis/bin/activate",
        f"pip install --index-url http://{fleet.address}:8080 --trusted-host {fleet.address} frames",
        "python -m ipykernel install --user --name thesis",
    )

    def fitted():
        return json.loads(ada.type(LOAD, cell("thesis", FIT)))

    assert fitted() == [old, 7.0]
    assert f"tensorflow_cpu=={old}" in ada.type("thesis/bin/pip freeze").split()

    controller.inventory({**settings, "tf_wheel": f"tensorflow-cpu=={new}"})
    controller.playbook("build.yml").succeeded()
    assert fitted() == [new, 7.0]

    controller.tffleet("rollback", "--hold").succeeded()
    assert controller.playbook("build.yml").succeeded().changed == 0
    assert fitted() == [old, 7.0]

    launchers = node.run(["grep", "-rlI", "Written by tffleet", f"{ENV}/bin"]).stdout.splitlines()
    assert f"{ENV}/bin/tensorboard" in launchers
    for launcher in launchers:
        said = ada.type(f"timeout 300 '{launcher}' --help < /dev/null 2>&1", check=False).stdout
        assert "Traceback" not in said, f"{launcher}: {said}"

    assert node.exists(KERNEL)
    controller.playbook("playbooks/uninstall.yml").succeeded()
    assert not node.exists(KERNEL)


@pytest.mark.parametrize("system", MODULE_SYSTEMS)
def test_the_modules_name_alone_gives_what_it_would_without_tffleet(fleet, system):
    node = fleet.add("node1", bazel=False)
    install_module_system(node, system)
    ours = modulefile_text(
        "tensorflow", "default", "venv", Interpreter("/e/bin/python", "", [], None, "/e/bin", "/e"), False
    )
    module = "#%Module1.0\n"
    sites = {  # the site's files, and what it loads
        "none": ({}, "tffleet"),
        "beside": ({"a/tensorflow/2.9.0": module, "a/tensorflow/2.12.0": module}, "2.12.0"),
        **({} if system == "lmod" else {"R&D (new) modules": ({"a/tensorflow/2.9.0": module}, "2.9.0")}),
        "named": ({"a/tensorflow/gpu": module}, "gpu"),
        "nested": ({"a/tensorflow/gpu/2.12.0": module}, "gpu/2.12.0"),
        "behind": ({"b/tensorflow/gpu": module}, "gpu"),
        "chosen": (
            {
                "a/tensorflow/1": module,
                "a/tensorflow/2": module,
                "a/tensorflow/.modulerc": module + "module-version tensorflow/1 default\n",
            },
            "1",
        ),
    }
    lines = []
    for name, (files, _) in sites.items():
        root = fleet.public / name
        defaults, text = defaults_beside(str(root / "a/tensorflow/tffleet"))
        for path, content in {**files, "a/tensorflow/tffleet": ours, defaults: text}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(content)
        for wish in ("tensorflow", "tensorflow/tffleet"):
            lines.append(f"(export MODULEPATH='{root}/a:{root}/b'; module load {wish} && echo $LOADEDMODULES)")
    expected = [f"tensorflow/{version}" for _, loaded in sites.values() for version in (loaded, "tffleet")]
    assert User(node).type(*lines).split() == expected
