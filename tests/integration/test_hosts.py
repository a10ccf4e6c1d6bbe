"""Hosts as they are found: an old or broken Python, a proxy with its own authority, and their facts as a file."""

import functools
import http.server
import json
import ssl
import threading

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import trust
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tests.support import standins, tools
from tests.support.machine import run

SHIM = "#!/bin/sh\necho 'pyenv: python3.13: command not found' >&2\nexit 127\n"


def test_facts_go_into_a_file_that_plans_alike_and_a_python_that_ansible_cannot_use_is_explained(fleet, controller):
    fleet.add("good", cpu="haswell")
    fleet.add("old")
    fleet.add("shim").write("/home/tf/.pyenv/shims/python3.13", SHIM, 0o755)
    pythons = {"old": tools.python("3.6"), "shim": "/home/tf/.pyenv/shims/python3.13"}
    hosts = {name: {"ansible_python_interpreter": python} for name, python in pythons.items()}
    controller.inventory({"tf_version": "2.14.1"}, hosts=hosts)

    printed = controller.tffleet("facts")

    notes = " ".join(printed.stderr.split())
    assert "No facts of shim: Ansible chose a version manager's shim" in notes
    assert ("old" in printed.json()) != (".[old-hosts]" in notes)  # ansible-core 2.16 manages it
    assert printed.status == 2
    file = controller.home / "facts.json"
    file.write_text(json.dumps({"unbought": printed.json()["good"]}))
    (probed,) = controller.tffleet("plan", "--offline", "--json", "-l", "good").succeeded().json()["builds"]
    controller.inventory({"tf_version": "2.14.1"}, hosts={"unbought": {}})
    plan = controller.tffleet("plan", "--offline", "--facts", file, "--json", "-l", "unbought").succeeded().json()
    assert [(build["id"], build["provisional"]) for build in plan["builds"]] == [(probed["id"], False)]


def certificate(folder, address):
    names = ["-subj", "/CN=The site", "-addext", f"subjectAltName=IP:{address}"]
    files = ["-keyout", folder / "site.key", "-out", folder / "site.pem"]
    run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, *files])
    return folder / "site.pem"


@pytest.fixture
def site(fleet):
    """The URL of the fleet's public folder, under a certificate that no host knows."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate(fleet.public, fleet.address), fleet.public / "site.key")
    with fleet.network():
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=fleet.public)
        server = http.server.ThreadingHTTPServer((fleet.address, 0), handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"https://{fleet.address}:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.mark.in_turns
def test_with_a_sites_authority_the_source_arrives_and_bazel_gets_a_trust_store(fleet, controller, site):
    node = fleet.add("node1")
    standins.write_checkout("2.14.1", fleet.public / "tree")
    run(["tar", "-czf", "tree.tar.gz", "tree"], cwd=fleet.public)
    settings = standins.settings("2.14.1") | {"tf_install": "none"}

    controller.inventory(settings | {"tf_source": f"{site}/tree.tar.gz"})
    refused = controller.tffleet("build")
    assert refused.status != 0 and "tf_ca_certificates" in refused.output

    own = node.read("/etc/ssl/certs/ca-certificates.crt")
    controller.inventory(
        settings | {"tf_source": f"{site}/tree.tar.gz", "tf_ca_certificates": fleet.public / "site.pem"}
    )
    running = controller.start("tffleet", "build")
    running.wait_until(lambda: any("ssl.trustStore=" in str(found.argv) for found in node.processes()), "Bazel's Java")
    running.wait().succeeded()
    assert node.read("/etc/ssl/certs/ca-certificates.crt") == own


def test_the_authority_is_added_to_the_hosts_own_and_a_bad_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(trust, "_own_home", lambda: str(tmp_path))
    added = certificate(tmp_path, "127.0.0.1")

    variables = trust.trusting({trust.VARIABLE: str(added)})

    known = ssl.create_default_context(cafile=variables["PIP_CERT"]).get_ca_certs()
    assert len(known) > 50 and any("The site" in str(item["subject"]) for item in known)
    assert trust.trusting({}) == {}
    added.write_text(added.read_text()[:500])
    for path, complaint in ((added, "holds no whole certificate"), (tmp_path / "absent", "is not a file")):
        with pytest.raises(FleetError, match=f"tf_ca_certificates: {path} on .* {complaint}"):
            trust.trusting({trust.VARIABLE: str(path)})


@pytest.mark.in_turns
def test_a_home_that_does_not_suit_bazel_gets_the_install_and_var_tmp_only_the_build(fleet, controller):
    node = fleet.add("node1")
    node.run("mkdir /home/jürgen && chown tf /home/jürgen && usermod -d /home/jürgen tf", root=True)
    controller.inventory(standins.settings("2.14.1") | {"tf_min_free_disk": 10, "ansible_remote_tmp": "/tmp/ansible"})
    controller.tffleet("build").succeeded()
    assert "Build completed" in controller.tffleet("logs", "node1").succeeded().stdout
    assert node.exists("/var/tmp/tffleet-tf/builds")
    controller.tffleet("clean", "--older-than", "0").succeeded()
    assert node.run("find /var/tmp/tffleet-tf -name checkout").stdout == ""

    node.run("mv /var/tmp/tffleet-tf /var/tmp/aged-out")
    python = "/home/jürgen/.local/share/tffleet/environments/default/bin/python"
    assert standins.report(node, python)["version"] == "2.14.1"
    node.run("mv /var/tmp/aged-out /var/tmp/tffleet-tf")
    controller.tffleet("uninstall", "--all", "--yes").succeeded()
    assert not node.exists("/var/tmp/tffleet-tf/builds")
