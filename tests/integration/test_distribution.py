"""What pip and ansible-galaxy install, and the main job from there."""

import json
import re
import sys
import tarfile
import zipfile

import pytest

from tests.support import standins, tools
from tests.support.machine import REPOSITORY, require, run

COLLECTION = "ansible_collections/tffleet/tensorflow"
ENVIRONMENT = "/home/tf/env"
NEEDED = ("docs", "inventories", "meta", "playbooks", "plugins", "roles")


def sources(*folders):
    paths = (path for folder in folders for path in (REPOSITORY / folder).rglob("*") if path.is_file())
    return {str(path.relative_to(REPOSITORY)) for path in paths if "__pycache__" not in path.parts}


def environment_with(folder, *requirements):
    run([sys.executable, "-m", "venv", "--without-pip", folder])
    run([sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q", *requirements])
    return folder / "bin"


def wheel_in(folder):
    backend = tools.cached("hatchling", sys.version, lambda made: environment_with(made, "hatchling", "pip"))
    run([backend / "bin/pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "-w", folder, REPOSITORY])
    (wheel,) = folder.glob("*.whl")
    return wheel


def archive_in(folder, controller):
    controller.run("ansible-galaxy", "collection", "build", "--output-path", folder).succeeded()
    (archive,) = folder.glob("*.tar.gz")
    return archive


def test_the_wheel_holds_the_cli_and_the_collection_and_nothing_else(tmp_path):
    with zipfile.ZipFile(wheel_in(tmp_path)) as wheel:
        names = {name for name in wheel.namelist() if ".dist-info/" not in name}
    collection = {f"{COLLECTION}/{name}" for name in sources(*NEEDED)}
    assert names == collection | {name.removeprefix("src/") for name in sources("src")}


def test_the_archive_holds_the_collection_and_its_manual_at_the_clis_version(tmp_path, local_controller):
    with tarfile.open(archive_in(tmp_path, local_controller)) as archive:
        names = {member.name for member in archive if not member.isdir()}
        version = json.load(archive.extractfile("MANIFEST.json"))["collection_info"]["version"]
    assert names == sources(*NEEDED) | {"FILES.json", "MANIFEST.json", "CHANGELOG.md", "LICENSE", "README.md"}
    assert wheel_in(tmp_path).name.startswith(f"tffleet-{version}-")


def test_every_plugin_and_role_answers_ansible_doc(local_controller, tmp_path):
    plugins = REPOSITORY / "plugins"
    kinds = {path.name for path in plugins.iterdir()} - {"action", "doc_fragments", "module_utils", "plugin_utils"}
    expected = {kind.replace("modules", "module"): {p.stem for p in (plugins / kind).glob("*.py")} for kind in kinds}
    expected["module"] |= {path.stem for path in (plugins / "action").glob("*.py")}
    expected["role"] = {path.name for path in (REPOSITORY / "roles").iterdir()}
    search = {"ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections")}
    for kind, names in expected.items():
        full = sorted(f"tffleet.tensorflow.{name}" for name in names)
        # As text, since only rendering finds a fault in an option's description.
        shown = local_controller.run("ansible-doc", "-t", kind, *full, env=search, cwd=tmp_path).succeeded()
        assert "WARNING" not in shown.stderr, shown.stderr
        assert sorted(re.findall(r"^> .*?(tffleet\.tensorflow\.\w+)", shown.stdout.lower(), re.MULTILINE)) == full


@pytest.mark.in_turns
@pytest.mark.parametrize("way", ["wheel", "pip-git", "archive", "galaxy-git"])
def test_the_main_job_runs_outside_the_checkout(way, fleet, controller):
    require("git" not in way or (REPOSITORY / ".git").exists(), "installing from git needs a clone")
    node, url = fleet.add("node1"), f"git+file://{REPOSITORY}"
    controller.inventory({**standins.settings("2.14.1"), "tf_install_path": ENVIRONMENT})
    work = controller.home / "my work"
    work.mkdir()
    if way in ("wheel", "pip-git"):
        programs = environment_with(controller.home / "venv", wheel_in(work) if way == "wheel" else url)
        # It is not activated, and no other Ansible is on PATH.
        controller.environment["PATH"] = controller.environment["PATH"].partition(":")[2]
        built = controller.run(programs / "tffleet", "build", "-l", "node[1-1]", "--json", cwd=work).succeeded()
        assert [wheel["state"] for wheel in built.json()["wheels"]] == ["built"]
        controller.run(programs / "tffleet", "report", cwd=work).succeeded()
        assert "node1: current" in (work / "tffleet-report.html").read_text()
        controller.run(
            programs / "ansible-playbook", "tffleet.tensorflow.build", "--syntax-check", cwd=work
        ).succeeded()
    else:
        source = archive_in(work, controller) if way == "archive" else url
        ansible = tools.cached("ansible", sys.version, lambda made: environment_with(made, "ansible-core", "archspec"))
        controller.environment["PATH"] = f"{ansible}/bin:{controller.environment['PATH'].partition(':')[2]}"
        controller.run("ansible-galaxy", "collection", "install", source, cwd=work).succeeded()
        controller.playbook("tffleet.tensorflow.build", cwd=work).succeeded()
    assert standins.report(node, f"{ENVIRONMENT}/bin/python")["version"] == "2.14.1"
