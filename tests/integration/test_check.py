"""`tffleet check`, as Nagios, promtool and node_exporter see it."""

import re
import socket
import subprocess
import urllib.request

import pytest

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.monitoring import (
    CheckResult,
    Level,
    verdict_of,
    write_metrics,
)
from tests.support import builds, standins
from tests.support.compiler import FaultyCompiler
from tests.support.example_fleet import example_report
from tests.support.machine import wait_until

LINE = re.compile(r"TFFLEET (OK|WARNING|CRITICAL|UNKNOWN) - [^|\n]+(?: \|((?: [a-z_]+=\d+;;;0)+))?\n?")


def parsed(line):
    word, performance = LINE.fullmatch(line).groups()
    return word, {label: int(value) for label, value in re.findall(r"(\w+)=(\d+)", performance or "")}


def checked(controller, *options):
    outcome = controller.tffleet("check", *options)
    word, values = parsed(outcome.stdout)
    assert (outcome.status, outcome.stderr) == (Level[word], "")
    return word, values


def scraped(folder):
    """Return the samples that Debian's node_exporter serves from this folder."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["--collector.disable-defaults", "--collector.textfile", f"--collector.textfile.directory={folder}"]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def page():
        try:
            return opener.open(f"http://{address}/metrics").read().decode()
        except OSError:
            return None

    with subprocess.Popen(["prometheus-node-exporter", f"--web.listen-address={address}", *options]) as server:
        try:
            wait_until(page, "node_exporter")
            return {name: float(value) for name, value in re.findall(r"^([^#].*) (\S+)$", page(), re.MULTILINE)}
        finally:
            server.terminate()


@pytest.mark.parametrize(("count", "word"), [(20, "WARNING"), (500, "CRITICAL")])
def test_the_verdict_is_the_reports_and_fits_what_nrpe_passes_on(count, word):
    report = example_report(count)
    line = verdict_of(report).line
    found, values = parsed(line)
    assert found == word
    assert values["hosts_needing_attention"] == sum(machine["needs_attention"] for machine in report["machines"])
    assert sum(number for label, number in values.items() if re.fullmatch("hosts_(?!need).*", label)) == count
    assert values["builds_failed"] == (word == "CRITICAL")
    assert len(line) < 1024


def test_promtool_accepts_the_metrics_and_node_exporter_serves_them(tmp_path):
    verdict, path = verdict_of(example_report(40)), tmp_path / "tffleet.prom"
    write_metrics(str(path), CheckResult(Level.UNKNOWN, "no inventory"))
    before = path.stat().st_ino
    assert "tffleet_check_status 3" in path.read_text() and "builds_failed" not in path.read_text()
    write_metrics(str(path), verdict)

    subprocess.run(["promtool", "check", "metrics"], input=path.read_bytes(), check=True)
    samples = scraped(tmp_path)

    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o644, [path]) and path.stat().st_ino != before
    assert (samples["node_textfile_scrape_error"], samples["tffleet_check_status"]) == (0, 2)
    assert (samples['tffleet_hosts{state="build failed"}'], samples["tffleet_builds_failed"]) == (3, 1)
    assert samples['tffleet_hosts{state="broken"}'] == 0
    assert samples["tffleet_check_timestamp_seconds"] == pytest.approx(verdict.checked, abs=1)


@pytest.mark.parametrize("options", [["--no-such-option"], ["-i", "/no/such|file"]])
def test_a_check_that_cannot_be_made_is_unknown(options, local_controller, tmp_path):
    outcome = local_controller.tffleet("check", "--prometheus", tmp_path / "tffleet.prom", *options)
    assert (outcome.status, parsed(outcome.stdout)) == (3, ("UNKNOWN", {}))
    assert len(options) == 1 or "tffleet_check_status 3" in (tmp_path / "tffleet.prom").read_text()


def test_it_is_critical_while_a_host_is_broken(fleet, controller):
    node, metrics = fleet.add("node1"), controller.home / "tffleet.prom"
    network = standins.settings("2.14.1")["tf_network_env"]
    controller.inventory({"tf_wheel": standins.wheel("A"), "tf_network_env": network})
    controller.tffleet("rollout").succeeded()
    assert checked(controller)[0] == "OK"

    node.run(["sh", "-c", "rm /home/tf/.local/share/tffleet/installs/*/site-packages/tensorflow/*.so"])
    word, values = checked(controller, "--prometheus", metrics)
    assert (word, values["hosts_broken"]) == ("CRITICAL", 1)
    assert 'tffleet_hosts{state="broken"} 1' in metrics.read_text()

    controller.tffleet("rollout").succeeded()
    controller.playbook("playbooks/check.yml", extra={"tffleet_prometheus": metrics}).succeeded()
    assert "tffleet_check_status 0" in metrics.read_text()


@pytest.mark.in_turns
def test_it_is_critical_while_a_build_has_failed(fleet, controller):
    fleet.add("node1")
    gcc = FaultyCompiler(fleet.public / "gcc")
    settings = builds.settings()
    controller.inventory({"tf_wheel": standins.wheel("A"), "tf_network_env": settings["tf_network_env"]})
    controller.tffleet("rollout").succeeded()
    assert checked(controller)[0] == "OK"

    gcc.reject("matmul.c")
    controller.inventory(settings | {"tf_compiler": gcc.path})
    assert checked(controller)[0] == "WARNING"
    assert controller.tffleet("build").status == 1
    word, values = checked(controller)
    assert (word, values["builds_failed"], values["hosts_build_failed"]) == ("CRITICAL", 1, 1)
    assert controller.playbook("playbooks/check.yml").status == 2

    gcc.release("matmul.c")
    controller.tffleet("build").succeeded()
    assert checked(controller)[0] == "OK"
