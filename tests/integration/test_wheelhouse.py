"""Adopted wheels, a wheelhouse that admins share, and the index that users install from."""

import json
import shlex
import socket

from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import sha256_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import pip_line
from tests.support import standins
from tests.support.controller import Controller
from tests.support.machine import wait_until

ENVIRONMENT = "/home/tf/env"
NGINX = """daemon off; user root; pid {folder}/nginx.pid; error_log {folder}/error.log; events {{}}
http {{ types {{ text/html html; }} access_log off; server {{ listen {address}:8080; root {root}; }} }}"""


def offline_index(*more):
    environment = standins.settings("2.14.1")["tf_network_env"]
    return environment | {"PIP_FIND_LINKS": " ".join([environment["PIP_FIND_LINKS"], *map(str, more)])}


def serve(fleet, root):
    configuration = fleet.public / "nginx.conf"
    configuration.write_text(NGINX.format(folder=fleet.public, address=fleet.address, root=root))
    fleet.start(["nginx", "-e", fleet.public / "error.log", "-c", configuration])

    def listening():
        with fleet.network(), socket.socket() as probe:
            return probe.connect_ex((fleet.address, 8080)) == 0

    wait_until(listening, "nginx")
    return f"http://{fleet.address}:8080"


def test_a_requirement_is_adopted_once_shared_and_served_to_plain_pip(fleet, controller):
    files, node = fleet.add("files"), fleet.add("node")
    wheel = standins.wheel("A")
    settings = {
        "tf_wheel": "tensorflow==2.14.1",
        "tf_python": "/usr/bin/python3",
        "tf_install_path": ENVIRONMENT,
        "tf_wheelhouse": "files:~/wheel house",
    }
    controller.inventory(settings | {"tf_network_env": offline_index(wheel.parent)})
    controller.playbook("playbooks/rollout.yml", "-l", "node").succeeded()
    assert standins.report(node, f"{ENVIRONMENT}/bin/python")["variant"] == "A"
    manifest = json.loads(files.read(f"/home/tf/wheel house/builds/{sha256_of(str(wheel))}/manifest.json"))

    # The second admin's hosts have no index, so the wheel can only come from the shared wheelhouse.
    second = Controller(fleet)
    second.inventory(settings)
    second.playbook("playbooks/rollout.yml").succeeded()
    assert standins.report(files, f"{ENVIRONMENT}/bin/python")["variant"] == "A"

    files.run(["cp", "-r", "/home/tf/wheel house", fleet.public / "served"])
    url = serve(fleet, fleet.public / "served")
    node.run(["python3", "-m", "venv", "own"])
    pip = {"PIP_TRUSTED_HOST": fleet.address, "PIP_CONFIG_FILE": "/dev/null"}
    node.run(["own/bin/pip", "install", "--index-url", f"{url}/builds/{manifest['id']}/simple/", "tensorflow"], env=pip)
    assert standins.report(node, "own/bin/python")["variant"] == "A"

    # Another wheel of the same name is installed, and on offer with a better tag.
    rival = fleet.public / wheel.name.replace("linux", "manylinux2014")
    rival.write_bytes(standins.wheel("B").read_bytes())
    node.run(["own/bin/pip", "install", "--no-deps", "--force-reinstall", rival], env=pip)
    node.run(
        ["own/bin/pip", *shlex.split(pip_line(url, manifest))[1:]], env=pip | {"PIP_FIND_LINKS": str(fleet.public)}
    )
    assert standins.report(node, "own/bin/python")["variant"] == "A"
