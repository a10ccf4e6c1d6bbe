"""TensorFlow's quantizing casts, compiled from the headers in PyPI's wheels with the plan's flags, and run."""

import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.edits import apply_edits
from tests.support import tools
from tests.support.facts import host_facts
from tests.support.machine import REPOSITORY, run
from tests.support.plans import build_of, plan_for

pytestmark = pytest.mark.slow
# One from each place where the header has lain, and the first and last release. Each has a Python that it was made for.
WHEELS = {
    "tensorflow==1.4.0": "3.6",
    "tensorflow-cpu==1.15.0": "3.7",
    "tensorflow-cpu==2.8.0": "3.7",
    "tensorflow-cpu==2.14.1": "3.11",
    "tensorflow-cpu==2.22.1": "3.11",
}
PLATFORMS = ("manylinux1", "manylinux2010", "manylinux2014", "manylinux_2_27")
HEADER = re.compile(r".*/include/((Eigen/|unsupported/|third_party/eigen3/|.*/framework/fixedpoint).*[^/])")


def headers_of(requirement):
    def make(folder):
        options = ["--no-deps", "--no-cache-dir", "--python-version", WHEELS[requirement], "-d", folder]
        options += [f"--platform={name}_x86_64" for name in PLATFORMS]
        run([sys.executable, "-m", "pip", "download", "-q", *options, requirement])
        (wheel,) = folder.glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            for match in filter(None, map(HEADER.fullmatch, archive.namelist())):
                (folder / match[1]).parent.mkdir(parents=True, exist_ok=True)
                (folder / match[1]).write_bytes(archive.read(match[0]))
        wheel.unlink()

    return tools.cached(f"fixed-point-{requirement}", (requirement, HEADER.pattern), make)


def wrong_casts(include, flags):
    header = min(path for name in ("FixedPoint", "FixedPoint.h") for path in include.rglob(name) if path.is_file())
    source, program = REPOSITORY / "tests/data/quantized_casts.cc", include / "casts"
    options = ["-w", "-O1", "-std=c++17", "-fpermissive", f"-I{include}", f'-DFIXED_POINT="{header}"', *flags]
    run(["g++", *options, source, "-o", program])
    return [line.partition(":")[0] for line in run([program]).stdout.splitlines()]


def planned(cpu, needs):
    if needs not in Path("/proc/cpuinfo").read_text().split():
        pytest.skip(f"this CPU lacks {needs}")
    plan = plan_for({"a": host_facts(cpu)})
    return build_of(plan, "a").cpu_flags, plan.orders[0]["source"]["edits"]


@pytest.mark.parametrize("requirement", WHEELS)
def test_the_avx512_casts_are_wrong_until_the_plans_edit_is_made(tmp_path, requirement):
    flags, edits = planned("skylake-server", "avx512dq")
    include = shutil.copytree(headers_of(requirement), tmp_path / "include")
    assert wrong_casts(include, flags) == ["float to qint8", "float to qint16"]
    apply_edits(str(include), edits)
    assert wrong_casts(include, flags) == []


@pytest.mark.parametrize("requirement", ["tensorflow-cpu==1.15.0", "tensorflow-cpu==2.22.1"])
def test_the_avx2_casts_need_no_edit(tmp_path, requirement):
    flags, edits = planned("haswell", "avx2")
    assert edits == []
    assert wrong_casts(shutil.copytree(headers_of(requirement), tmp_path / "include"), flags) == []
