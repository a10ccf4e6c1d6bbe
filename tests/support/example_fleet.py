"""Invented hosts, failures, build times and speed-ups, for the report's tests and its picture."""

from dataclasses import replace

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import upgrade_installed
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import upgrade_manifest
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import upgrade_status
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.report import report_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.state import Past
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import HostSettings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.parse import parse_settings
from tests.support.facts import host_facts

MADE = "2026-03-02T09:30:00+00:00"
KILLED = "gcc: fatal error: Killed signal terminated program cc1plus"
EARLIER, FAILED = "5d1c09e4a7b2c3d8", "c47e0b19f6a85d23"
PATH = "/opt/tffleet/environments/default"
_KINDS = (("server", "skylake-server", 4310), ("pc", "haswell", 9125), ("old", "core2", 6840))


def survey_of(facts, values=None, **more):
    settings = parse_settings({"tf_version": "2.14.1"} if values is None else values)
    return Survey(list(facts), {host: HostSettings(settings, {"default": settings}) for host in facts}, facts, **more)


def example_report(count, text=None):
    """`text` replaces what hosts and logs say. From 30 hosts on, a few wait for a build that has failed."""
    cpus = {}
    for number in range(count):
        stem, cpu = ("lab", "ivybridge") if number % 200 in (27, 28, 29) else _KINDS[_kind(number)][:2]
        cpus[f"{stem}{sum(name.startswith(stem) for name in cpus) + 1}"] = cpu
    facts = {host: host_facts(cpu) for host, cpu in cpus.items()}
    if "server2" in facts:
        facts["server2"] |= {"gpus": [{"name": "Tesla T4", "capability": "7.5"}], "driver": "535.183.01"}
    plan = make_plan(survey_of(facts))
    ids, builds = {target.host: target.id for target in plan.targets}, {build.id: build for build in plan.builds}
    rows = [status_row(host, ids[host], text) | _trouble(number, host, text) for number, host in enumerate(facts)]
    for row in rows:
        if live := ids[row["host"]] if row["state"] == "off" else row.get("installed"):
            facts[row["host"]]["installs"] = {"default": installed(live)}
    facts["pc1"]["builds"] = {FAILED: failed_status(text)}
    if "lab1" in ids:
        facts["lab1"]["builds"] = {ids["lab1"]: failed_status(text)}
    manifests = {ids[f"{stem}1"]: manifest(builds[ids[f"{stem}1"]], seconds, text) for stem, _, seconds in _KINDS}
    comparisons = [_comparison(ids["server1"], "server1", text), _comparison(ids["old1"], "old1", text, runs=False)]
    answering = {row["host"]: facts[row["host"]] for row in rows if row["state"] != "off"}
    survey = replace(survey_of(facts, manifests=manifests), facts=answering)
    return report_of({"hosts": rows}, survey, comparisons, MADE, Past(facts=facts))


def status_row(host, wanted, text=None):
    """Of a host on which all is well."""
    row = {"host": host, "environment": "default", "id": wanted, "state": "current", "path": PATH}
    row |= {"cause": None, "message": "", "remedy": "", "wanted": wanted, "installed": wanted, "drift": []}
    last = {"action": "installed", "id": wanted, "by": text or "admin", "at": MADE}
    return row | {"version": text or "2.14.1", "works": True, "last": last}


def installed(build_id):
    live = {"id": build_id, "folder": f"/opt/tffleet/installs/{build_id}", "package": "tensorflow", "version": "2.14.1"}
    live |= {"expected": {"mkl": False, "cuda": False, "gpu": False}, "libraries": [], "machines": {}}
    place = {"kind": "venv", "path": PATH, "store": "/opt/tffleet", "place": "", "writable": True}
    rest = dict.fromkeys(("previous", "staged", "last", "pip_line", "error"))
    python = {"interpreter": f"{PATH}/bin/python", "python": "3.11"}
    return upgrade_installed({"id": build_id, "live": live, "drift": [], **place, **python, **rest})


def failed_status(text=None):
    finding = {"cause": "out-of-memory", "line": text or KILLED, "remedy": "Lower tf_max_jobs, or add memory."}
    status = {"state": "failed", "step": "compile", "done": 9120, "total": 17433, "elapsed": 5025}
    return upgrade_status(status | {"findings": [finding]})


def manifest(build, seconds=60, text=None):
    built = {"builder": text or "server1", "finished": MADE, "duration": seconds, "actions": {"local": 17433}}
    built["source"] = {"location": build.recipe["source"], "ref": "2.14.1", "revision": "0" * 40, "patches": []}
    built |= {"tools": {"bazel": "6.1.0", "gcc": "12.2.0"}, "configure_env": build.configure_env}
    wheel = {"name": "tensorflow-2.14.1-cp311-cp311-linux_x86_64.whl", "sha256": "0" * 64, "size": 231_000_000}
    about = {"id": build.id, "package": "tensorflow", "version": "2.14.1", "recipe": build.recipe}
    files = {"wheel": wheel, "dependencies": [], "installers": []}
    return upgrade_manifest(about | files | {"built": built | {"command": build.command}})


def _kind(number):
    return number if number < 3 else number % 7 // 3


def _trouble(number, host, text):
    nothing = {"id": None, "installed": None, "version": None, "works": None, "last": None}
    if number % 41 == 20:
        off = {"environment": "", "wanted": None, "path": None, "state": "off", "cause": "unreachable"}
        return nothing | off | {"message": f"ssh: connect to host {host}: timed out", "remedy": "Check that it is on."}
    if host.startswith("lab") or number % 97 == 80:
        return nothing | {"state": "not installed"}
    if number % 37 == 1:
        return {"state": "drifted", "drift": [text or "libc changed from 2.31 to 2.36"]}
    return {"state": "outdated", "installed": EARLIER} if number % 13 == 7 else {}


def _comparison(build_id, host, text, runs=True):
    ratios = {text or "matmul": 1.62, "convolution": 1.01, "embedding": 0.88} if runs else {}
    return {
        "format": 1,
        "id": build_id,
        "host": host,
        "cpu": text or ("Skylake (server)" if runs else "Core 2"),
        "measured": MADE,
        "stock": {"wheel": text or "tensorflow 2.14.1", "runs": runs, "cause": None if runs else "illegal-instruction"},
        "workloads": [
            {"name": name, "tuned_seconds": 1.0, "stock_seconds": x, "ratio": x, "low": x - 0.06, "high": x + 0.07}
            for name, x in ratios.items()
        ],
    }
