"""Hosts that have an earlier generation are sent only what has changed."""

import random
import runpy
import zipfile

from ansible_collections.tffleet.tensorflow.plugins.module_utils.users.embedded.imports import MODULES_FILE
from tests.support import builds, standins, tools
from tests.support.machine import REPOSITORY

BALLAST = random.Random(1).randbytes(12 << 20)
WRITER = REPOSITORY / "tests/standins/template/tensorflow/tools/pip_package/build_pip_package.py"
DIGEST = """import hashlib, os, tensorflow as tf
folder = os.path.dirname(tf.__file__)
print(tf.VARIANT, hashlib.md5(open(folder + "/ballast", "rb").read()).hexdigest(), *sorted(os.listdir(folder)))
print(open(folder + "-2.14.1.dist-info/" + MODULES).read(), os.path.exists(folder + "/keras/__pycache__"))"""


def large_wheel(folder, variant, ballast):
    small = standins.wheel(variant)
    with zipfile.ZipFile(small) as wheel:
        files = {name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name}
    (folder / variant).mkdir()
    runpy.run_path(WRITER)["write_wheel"](folder / variant / small.name, files | {"tensorflow/ballast": ballast})
    return folder / variant / small.name


def megabytes_received(host):
    (line,) = (line for line in host.run(["cat", "/proc/net/dev"]).stdout.splitlines() if "eth0" in line)
    return int(line.split()[1]) / 1e6


def test_an_upgrade_sends_the_difference_and_the_whole_wheel_where_that_does_not_fit(fleet, controller, tmp_path):
    whole, edited = fleet.add("whole"), fleet.add("edited")
    settings = standins.settings("2.14.1") | {"tf_install_path": "/home/tf/env"}
    settings["tf_network_env"]["PIP_FIND_LINKS"] += f" {tools.pypi_wheels('pyzstd')}"
    controller.inventory(settings)
    old, new = large_wheel(tmp_path, "A", BALLAST), large_wheel(tmp_path, "B", b"moved" + BALLAST)
    controller.tffleet("rollout", extra={"tf_wheel": old}).succeeded()
    # The edit keeps the file's size and time, so only its hash shows it.
    edit = 'f=$(find . -name ballast); touch -r "$f" then; echo x | dd of="$f" conv=notrunc; touch -r then "$f"'
    edited.run(edit)
    before = [megabytes_received(host) for host in (whole, edited)]

    controller.tffleet("rollout", extra={"tf_wheel": new}).succeeded()

    # Ansible's modules take some megabytes too.
    assert megabytes_received(whole) - before[0] < len(BALLAST) / 1e6 < megabytes_received(edited) - before[1]
    program = f"MODULES = {MODULES_FILE!r}\n{DIGEST}"
    by_difference, plainly = (host.run([builds.PYTHON, "-B", "-c", program]).stdout for host in (whole, edited))
    assert by_difference == plainly and plainly.startswith("B ") and plainly.endswith("tensorflow\n True\n")
    controller.tffleet("rollback", "-l", "whole", extra={"tf_wheel": new}).succeeded()
    assert standins.report(whole, builds.PYTHON)["variant"] == "A"
