"""TensorFlow's quantizing casts, compiled from the headers in PyPI's wheels with the plan's flags, and run."""

import shutil
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import apply_edits
from tests.support.facts import host_facts
from tests.support.headers import headers_of
from tests.support.machine import REPOSITORY, run
from tests.support.plans import build_of, plan_for

pytestmark = pytest.mark.slow
# One from each place where the header has lain, and the first and last release.
SERIES = ("1.4", "1.15", "2.8", "2.14", "2.22")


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


@pytest.mark.parametrize("series", SERIES)
def test_the_avx512_casts_are_wrong_until_the_plans_edit_is_made(tmp_path, series):
    flags, edits = planned("skylake-server", "avx512dq")
    include = shutil.copytree(headers_of(series), tmp_path / "include")
    early = ["qint32 to qint8", "qint32 to quint8", "qint32 to qint16"] if series == "1.4" else []
    assert wrong_casts(include, flags) == ["float to qint8", "float to qint16", *early]
    apply_edits(str(include), edits)
    assert wrong_casts(include, flags) == []


@pytest.mark.parametrize("series", ["1.4", "1.15", "2.22"])
def test_the_avx2_casts_need_no_edit(tmp_path, series):
    flags, edits = planned("haswell", "avx2")
    assert edits == []
    assert wrong_casts(shutil.copytree(headers_of(series), tmp_path / "include"), flags) == []
