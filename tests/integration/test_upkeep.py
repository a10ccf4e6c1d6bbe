"""An admin finds an old dependency, updates it, sees that in the SBOM, and rolls it back."""

import json

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from tests.support import builds, tools
from tests.support.compiler import FaultyCompiler
from tests.support.users import User, package, python

OLD = "1.26.5"


def resolving_from(*folders):
    return {"tf_network_env": {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(map(str, folders))}}


def bill(controller, subject):
    outcome = controller.tffleet("sbom", subject).succeeded()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(outcome.stdout) is None
    return {component["name"]: component for component in outcome.json()["components"]}


def versions(components):
    return {name: component["version"] for name, component in components.items() if "version" in component}


def states(outcome):
    return [row["state"] for row in outcome.succeeded().json()["hosts"]]


def properties(component):
    return {item["name"].removeprefix("tffleet:"): item["value"] for item in component["properties"]}


@pytest.mark.slow
def test_an_old_urllib3_is_found_updated_and_rolled_back_under_pypis_tensorflow(fleet, controller):
    nodes, where = [fleet.add("node1"), fleet.add("node2")], "/opt/tf"
    then = [tools.pypi_wheels("tensorflow-cpu==2.15.1", f"urllib3=={OLD}", "idna==3.4"), tools.pypi_wheels("pip", "uv")]
    then.append(tools.pypi_wheels("setuptools<81"))
    settings = {"tf_wheel": "tensorflow-cpu==2.15.1", "tf_install_path": where, "ansible_become": True}
    controller.inventory(settings | resolving_from(*then))
    controller.tffleet("rollout").succeeded()
    User(nodes[0]).type(f"{where}/bin/tffleet-venv --pin venv", "venv/bin/python -c pass")
    controller.inventory(settings | resolving_from(*then, tools.pypi_wheels("urllib3>=2", "idna>3.4")))

    def having_the_old_one():
        rows = controller.tffleet("packages", "urllib3<2", "--json").succeeded().json()["packages"]
        return [(row["host"], row["venv"]) for row in rows]

    def imported(node):
        return node.run([f"{where}/bin/python", "-c", "import urllib3; print(urllib3.__version__)"]).stdout.strip()

    pinned = ("node1", "/home/ada/venv")
    assert having_the_old_one() == [("node1", None), pinned, ("node2", None)]
    before = bill(controller, "node2")
    assert properties(before["tensorflow-cpu"])["adopted:from"] == "tensorflow-cpu==2.15.1"
    assert {"adopted:at", "adopted:by"} < properties(before["tensorflow-cpu"]).keys()
    brought = [component for component in before.values() if "hashes" in component]
    assert len(brought) > 30 and all(component["licenses"] and component["purl"] for component in brought)

    summary = controller.tffleet("update", "urllib3", "--json").succeeded().json()

    ((change,),) = (update["changes"] for update in summary["updates"])
    assert (change["package"], change["before"], summary["plan"]["builds"]) == ("urllib3", OLD, [])
    assert [imported(node) for node in nodes] == [change["after"]] * 2
    assert having_the_old_one() == [pinned]
    assert versions(bill(controller, "node2")) == versions(before) | {"urllib3": change["after"]}
    assert states(controller.tffleet("rollout", "--json")) == ["current"] * 2

    controller.tffleet("rollback").succeeded()
    assert states(controller.tffleet("rollout", "--json")) == ["held"] * 2
    assert [imported(node) for node in nodes] == [OLD] * 2
    assert bill(controller, "node2") == before


@pytest.mark.in_turns
def test_a_built_wheel_gets_other_dependencies_through_a_shared_wheelhouse_and_is_compiled_once(fleet, controller):
    node, gcc, index = fleet.add("node1"), FaultyCompiler(fleet.public / "gcc"), fleet.public / "index"
    index.mkdir()
    settings = builds.settings(tf_compiler=gcc.path, tf_wheelhouse="node1:/home/tf/wheelhouse")
    settings |= resolving_from(index, *tools.small_wheels())
    controller.inventory(settings)
    (row,) = controller.tffleet("build", "--json").succeeded().json()["hosts"]
    compiled, before = len(gcc.started()), bill(controller, row["id"][:8])
    assert before["tensorflow"]["pedigree"]["commits"] and properties(before["tensorflow"])["tool:bazel"]
    assert "the C and C++ libraries in it" not in json.dumps(before)
    for version in ("8.0", "9.0"):
        package(index, "six", version)

    def six():
        return node.run(python("import six; print(six.VERSION)", builds.PYTHON)).stdout.strip()

    said = controller.tffleet("update", "six", "--check").succeeded().stdout
    assert "would install" in said and f"would update node1: six {before['six']['version']} -> 9.0" in said
    assert len(node.run(["ls", "/home/tf/wheelhouse/builds"]).stdout.split()) == 1

    controller.playbook("playbooks/update.yml", extra={"tffleet_packages": ["six"]}).succeeded()
    assert (six(), len(node.run(["ls", "/home/tf/wheelhouse/builds"]).stdout.split())) == ("9.0", 2)

    controller.inventory(settings | {"tf_constraints": ["six<9"]})
    assert states(controller.tffleet("build", "--json")) == ["installed"]
    assert (six(), len(gcc.started())) == ("8.0", compiled)
    controller.playbook("playbooks/sbom.yml", extra={"tffleet_sbom": controller.home / "bill.json"}).succeeded()
    assert "pkg:pypi/six@8.0" in (controller.home / "bill.json").read_text()
