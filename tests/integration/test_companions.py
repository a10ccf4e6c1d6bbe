"""The check of a wheel's dependencies, and TensorFlow I/O built from source, against the fleet."""

import json
import re
import zipfile
from collections import Counter

import pytest

from tests.support import bazels, builds, standins, tools
from tests.support.compiler import FaultyCompiler

pytestmark = pytest.mark.in_turns

GCS = "tensorflow_io_gcs_filesystem"


@pytest.fixture
def gcc(fleet):
    return FaultyCompiler(fleet.public / "gcc")


def settings(gcc, **more):
    base = standins.settings("2.7.0", tools.python("3.10"))
    mirror = bazels.mirror(*map(standins.bazel_of, ("2.7.0", "2.8.0"))).as_uri()
    return base | {"tf_install_path": "/home/tf/env", "tf_compiler": gcc.path, "tf_bazel_mirror": mirror} | more


def failures(result):
    return {row["host"]: row for row in result.json()["hosts"] if row["cause"]}


def test_what_pip_cannot_resolve_and_what_cannot_be_built_is_refused_before_any_compile(fleet, controller, gcc):
    hosts = {
        "bounded": {"tf_version": "2.8.0", "tf_constraints": ["six<1.10"]},
        "monolithic": {"tf_monolithic": True},
        "mistyped": {"tf_io_version": "v0.23.9"},
    }
    for name in hosts:
        fleet.add(name)
    controller.inventory(settings(gcc, tf_builder="bounded"), hosts=hosts)

    rows = failures(controller.tffleet("build", "--json"))

    causes = {host: row["cause"] for host, row in rows.items()}
    assert causes == {"bounded": "python-dependency", "monolithic": "python-dependency", "mistyped": "bad-setting"}
    assert "six<1.10" in rows["bounded"]["message"]
    assert "tf_constraints" in rows["bounded"]["remedy"]
    assert "tf_monolithic" in rows["monolithic"]["remedy"]
    assert "tf_io_version" in rows["mistyped"]["remedy"]
    assert gcc.started() == []


def test_tf_skip_checks_lets_the_compile_start_and_the_runner_has_the_last_word(fleet, controller, gcc):
    fleet.add("node1")
    bounded = settings(gcc, tf_version="2.8.0", tf_constraints=["six<1.10"], tf_skip_checks=["python-dependency"])
    # The build's own environment can keep to the bound. Only the wheel needs a later six.
    bounded["tf_network_env"]["PIP_FIND_LINKS"] += f" {tools.pypi_wheels('six==1.9.0')}"
    controller.inventory(bounded)

    result = controller.playbook("build.yml")

    assert "pip cannot resolve" in " ".join(result.stderr.split())
    assert "python-dependency" in result.stdout.rpartition("PLAY [Failures]")[2]
    assert Counter(gcc.finished()) == builds.ONCE_EACH


def test_a_missing_wheel_is_built_unasked_and_its_failures_do_not_cost_tensorflows_compile(fleet, controller, gcc):
    node = fleet.add("node1", cpu="nehalem")
    controller.inventory(settings(gcc))
    gcc.reject("plugin.c")

    (failure,) = failures(controller.tffleet("build", "--json")).values()
    assert (failure["cause"], "TensorFlow I/O" in failure["message"]) == ("compile-error", True)
    assert "tf_io_bazel_flags" in failure["remedy"]
    assert "compile-error" in controller.playbook("build.yml").stdout
    built = re.findall(r"^tffleet: \S*bazel .* -- //(\w+)", builds.log(controller).read_text(), re.MULTILINE)
    assert built == ["tensorflow", GCS, GCS]

    # The remedy makes another recipe, which takes TensorFlow's actions from the cache.
    gcc.release("plugin.c")
    controller.inventory(settings(gcc, tf_io_bazel_flags=["--copt=-w"]))
    controller.playbook("build.yml").succeeded()

    assert Counter(name for name in gcc.started() if name != "plugin.c") == builds.ONCE_EACH
    said = node.run([builds.PYTHON, "-c", f"import {GCS} as gcs; print(gcs.BUILT_AGAINST, gcs.HAS_AVX)"]).stdout
    assert said.split() == ["2.7.0+release", "False"]
    (manifest,) = builds.manifests(controller)
    assert sorted(file["name"].split("-")[0] for file in manifest["dependencies"]) == ["six", GCS]
    assert manifest["built"]["tools"]["io"] == standins.git(standins.io_repository(), "rev-parse", "HEAD")
    assert controller.playbook("build.yml").succeeded().changed == 0


def test_a_published_wheel_is_taken_and_nothing_is_built_for_it(fleet, controller, gcc):
    node, index = fleet.add("node1"), fleet.public / "index"
    index.mkdir()
    with zipfile.ZipFile(index / f"{GCS}-0.30.0-py3-none-any.whl", "w") as wheel:
        info = f"{GCS}-0.30.0.dist-info"
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {GCS}\nVersion: 0.30.0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
    wanted = settings(gcc, tf_io_source="/nowhere")
    wanted["tf_network_env"]["PIP_FIND_LINKS"] += f" {index}"
    controller.inventory(wanted)

    controller.playbook("build.yml").succeeded()

    installed = json.loads(node.run([builds.PYTHON, "-m", "pip", "list", "--format=json"]).stdout)
    assert {"name": GCS, "version": "0.30.0"} in installed
    assert Counter(gcc.started()) == builds.ONCE_EACH
