"""`tf_wheel: stock`: the tables against PyPI's index, and the manual's tasks on the test fleet."""

import re
import sys
import zipfile
from collections import defaultdict

import pytest
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.features import Cpu
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight import stock
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release import table
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.versions import within
from tests.support import arm, builds, gpu, standins
from tests.support.machine import run
from tests.support.manual import follow_task
from tests.support.users import write_wheel

PYTHON = "/home/tf/env/bin/python"
GLIBC = {"manylinux1": "2.17", "manylinux2010": "2.12", "manylinux2014": "2.17"}  # the first needs more than it says


def wheels_on_pypi(project):
    """Each Python's glibc, by release and architecture."""
    listing = run([sys.executable, "-m", "pip", "index", "versions", "-vv", "--python-version=3.9", project])
    found = defaultdict(dict)
    for name in set(re.findall(r"/(\w+-\d[\w.]*-cp[\w.-]+manylinux[\w.]+\.whl)", str(listing))):
        _, version, _, tags = parse_wheel_filename(name)
        tag = min(tags, key=str)
        kind, architecture = re.fullmatch(r"(.*?)_(x86_64|aarch64|armv7l)", tag.platform).groups()
        if str(version) == version.base_version and within(version, f"{table.ROWS[0].series}-{table.ROWS[-1].series}"):
            glibc = GLIBC.get(kind) or kind.removeprefix("manylinux_").replace("_", ".")
            found[version, architecture][f"{tag.interpreter[2]}.{tag.interpreter[3:]}"] = glibc
    return found


@pytest.mark.slow
def test_the_tables_say_what_pypi_has():
    listed = {project: wheels_on_pypi(project) for project in stock.PROJECTS}
    for package, project in (("tensorflow", "tensorflow"), ("tflite_runtime", "tflite-runtime")):
        releases = {version for version, _ in listed[project]}
        assert len(releases) > 5
        for version in releases | {
            Version(f"{v.major}.{v.minor}.{micro}") for v in releases for micro in range(v.micro)
        }:
            assert stock.is_published(package, version) == (version in releases), (package, version)
        for version, architecture in ((version, name) for version in releases for name in ("x86_64", "aarch64")):
            cpu, what = Cpu("any", architecture, frozenset({"avx", "sse4.2"})), (package, version, architecture)
            for cuda in {False, what[::2] == ("tensorflow", "x86_64")}:
                pythons = listed[stock.project_for(*what, cuda)][version, architecture]
                assert bool(stock.platform_obstacle(package, version, cpu, None)) == (not pythons), what
                assert not pythons or set(pythons) == set(stock.pythons_of(package, version)), what
                for glibc in set(pythons.values()):
                    assert not stock.platform_obstacle(package, version, cpu, glibc), what
                    assert stock.platform_obstacle(package, version, cpu, f"2.{int(glibc[2:]) - 1}"), what


def index_in(folder, era):
    """Stand-ins under PyPI's names. The one with CUDA trains only if it finds the libdevice of its extra."""
    folder.mkdir()
    with_cuda = standins.wheel("stock", era, configs=("cuda",))
    with zipfile.ZipFile(with_cuda) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    write_wheel(folder / with_cuda.name, files, ["six", "nvidia-cuda-nvcc-cu12; extra == 'and-cuda'"])
    libdevice = {"nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc": b""}
    write_wheel(folder / "nvidia_cuda_nvcc_cu12-12.3.107-py3-none-any.whl", libdevice)
    others = standins.wheel("stock", era, project="tensorflow_cpu"), standins.wheel("stock", era, arm=True)
    return " ".join(map(str, [folder, *(wheel.parent for wheel in others), arm.small_wheels()]))


@pytest.mark.slow
def test_the_manuals_tasks_give_the_hours_and_build_only_for_the_host_that_needs_it(fleet, controller):
    hosts = fleet.add("old1", cpu="core2"), fleet.add("pc1", cpu="haswell"), fleet.add("gpu1", cpu="haswell")
    gpu.add_gpu(hosts[-1])
    hosts += (fleet.add_raspberry_pi("pi1", ["python3-venv"]),)
    settings = standins.settings("2.17.0") | {"tf_install_path": "/home/tf/env", "tf_min_free_disk": 10}
    settings["tf_network_env"]["PIP_FIND_LINKS"] += " " + index_in(fleet.public / "index", "2.17.0")
    inventory = controller.inventory(settings, hosts={"gpu1": {"tf_cuda": True}})

    table, hours = follow_task(controller, "Learn how long it will take", inventory)
    assert ("The last build should end in about" in table, float(hours) > 0.2) == (True, True)

    plan, _ = follow_task(controller, "Build only where PyPI's wheel does not serve", inventory)

    assert "old1 gets a build: PyPI's wheel needs AVX" in plan
    assert "gpu1 gets PyPI's tensorflow[and-cuda]==2.17.0" in plan
    assert "pi1 gets PyPI's tensorflow==2.17.0" in plan
    assert sum(bool(manifest["built"]) for manifest in builds.manifests(controller)) == 1
    reports = [standins.report(host, PYTHON) for host in hosts]
    assert [(item["variant"] == "stock", "cuda" in item["configs"]) for item in reports] == [
        (False, False),
        (True, False),
        (True, True),
        (True, False),
    ]
    assert "__ARM_NEON" in reports[-1]["macros"]
    assert standins.report(hosts[0], "qemu-x86_64", "-cpu", "core2duo", PYTHON) == reports[0]
    learned = controller.tffleet(
        "plan", "-l", "!pi1", "--query", "hours", extra={"tf_wheel": "stock", "tf_cpu": "x86-64", "tf_cuda": False}
    )
    assert 0 < float(learned.succeeded().stdout) < float(hours) / 4  # the stand-in compiles in seconds
    again = controller.tffleet("rollout", "--json", extra={"tf_wheel": "stock"}).succeeded().json()
    assert {row["state"] for row in again["hosts"]} == {"current"}


# The fleet has no repository. This one offers python3-venv, and installs it by giving back what the test took away.
APT_GET = """#!/bin/sh
case "$*" in
  *--simulate*python3-venv) echo 'Inst python3-venv (1)';;
  install*python3-venv) for taken in /usr/lib/python3*/ensurepip-taken; do mv "$taken" "${taken%-taken}"; done;;
esac
"""


@pytest.mark.in_turns
def test_a_host_with_neither_pip_nor_venv_is_given_them_to_fetch_its_wheel(fleet, controller):
    host = fleet.add("bare")
    take = 'for own in /usr/lib/python3*/ensurepip; do mv "$own" "$own-taken"; done'
    host.run(f"{take}; rm -rf /usr/lib/python3/dist-packages/pip /usr/local/lib/python3*/dist-packages/pip", root=True)
    host.run("rm -f /usr/bin/micromamba /usr/local/bin/micromamba /usr/bin/apt-get", root=True)
    host.write("/usr/bin/apt-get", APT_GET, mode=0o755, root=True)
    network = standins.settings("2.17.0")["tf_network_env"]
    network["PIP_FIND_LINKS"] += f" {standins.wheel('stock', '2.17.0', project='tensorflow_cpu').parent}"
    settings = {"tf_wheel": "stock", "tf_version": "2.17.0", "tf_python": "/usr/bin/python3"}
    controller.inventory(settings | {"tf_install_path": "/home/tf/env", "tf_network_env": network})

    controller.playbook("playbooks/rollout.yml").succeeded()

    host.run([PYTHON, "-c", "import ensurepip, tensorflow"])
