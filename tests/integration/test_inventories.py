"""Limits and inventories under the real ansible-playbook, whose private parts our plugins rely on."""

import re

import pytest

from tests.support import tools
from tests.support.controller import Controller
from tests.support.machine import REPOSITORY

pytestmark = pytest.mark.ansible_api
PLUGINS = {
    "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections"),
    "ANSIBLE_VARS_ENABLED": "host_group_vars,tffleet.tensorflow.limit_ranges",
    "ANSIBLE_INVENTORY_ENABLED": "tffleet.tensorflow.as_saved,host_list,script,auto,yaml,ini,toml",
}


@pytest.fixture
def admin():
    controller = Controller()
    del controller.environment["ANSIBLE_INVENTORY"]
    yield controller
    controller.close()


def listed(admin, *arguments, **options):
    outcome = admin.playbook(*arguments, "--list-hosts", **options).succeeded()
    first_play = re.search(r"hosts \(\d+\):\n((?: {6}\S+\n)+)", outcome.stdout)
    return sorted(first_play[1].split()), outcome.stderr


@pytest.mark.parametrize(
    ("limit", "numbers"), [("gruenau[2-4]", "234"), ("gruenau[2:4]", "234"), ("gruenau[5-8]", "5678")]
)
def test_a_range_selects_the_hosts_that_it_names_in_a_clone(admin, limit, numbers):
    hosts, warnings = listed(admin, "build.yml", "-l", limit)
    assert hosts == [f"gruenau{number}" for number in numbers]
    assert "WARNING" not in warnings


def test_a_clone_reads_ranges_with_an_admins_own_inventory_and_configuration(admin, tmp_path):
    (tmp_path / "hosts").write_text("[node]\nnode[1:9]\n")
    (tmp_path / "ansible.cfg").write_text("[defaults]\n")
    arguments = (REPOSITORY / "build.yml", "-i", "hosts", "-l", "node[2-5],!node[3-4]")
    assert listed(admin, *arguments, cwd=tmp_path)[0] == ["node2", "node5"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lab é.ini", "[lab]\r\nnode[1:9]\r\n".encode("utf-8-sig")),
        ("lab.yml", "lab:\r\n\thosts:\r\n\t\tnode[1:9]:\r\n".encode("utf-16")),
    ],
    ids=["ini", "yaml"],
)
def test_the_collections_playbook_reads_a_range_and_a_file_as_saved(admin, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    arguments = ("tffleet.tensorflow.build", "-i", name, "-l", "node[2-3]")
    assert listed(admin, *arguments, cwd=tmp_path, env=PLUGINS)[0] == ["node2", "node3"]


def test_without_the_plugin_the_guard_stops_the_play(admin, tmp_path):
    (tmp_path / "hosts").write_text("[node]\nnode[1:9] ansible_connection=local\n")
    environment = {"ANSIBLE_COLLECTIONS_PATH": PLUGINS["ANSIBLE_COLLECTIONS_PATH"]}
    outcome = admin.playbook("tffleet.tensorflow.plan", "-i", "hosts", "-l", "node[2-3]", cwd=tmp_path, env=environment)
    assert outcome.status != 0
    assert "names node2, node3, but Ansible selected node3, node4" in " ".join(outcome.output.split())


def test_a_play_reads_settings_as_typed_and_knows_their_files(admin, tmp_path):
    inventory = "[a]\r\nh ansible_connection=local\r\n[b]\r\nh\r\n[a:vars]\r\ntf_version=2.8\r\n"
    (tmp_path / "hosts").write_bytes(f"{inventory}[b:vars]\r\ntf_version=2.20\r\n".encode("utf-16"))
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_bytes("tf_mkl: '{{ inventory_hostname }}é'".encode("utf-16"))
    extra = {"ansible_python_interpreter": tools.SYSTEM_PYTHON, "tf_home": tmp_path / "home"}
    outcome = admin.playbook("tffleet.tensorflow.plan", "-i", "hosts", cwd=tmp_path, env=PLUGINS, extra=extra)
    output = " ".join(outcome.output.split())
    assert outcome.status != 0
    assert "disagree on tf_version: '2.8' (group a" in output
    assert "'2.20' (group b" in output
    assert f"Set in: group all, {tmp_path}/group_vars/all.yml:1" in output
