"""Verification's sweep of the vectorised kernels: it refuses wrong numbers, and passes real wheels."""

import json
import sys
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import checks
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.sweep import cases
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.requirements import constraints_for
from tests.integration.workbench import Workbench, standin
from tests.support import tools
from tests.support.machine import run

PROGRAM = """
import importlib, json, site, sys
package, before = sys.argv[1:3]
sys.path[:] = [path for path in sys.path if not path.endswith("-packages")]
for folder in sys.argv[3:]:
    site.addsitedir(folder)
import tffleet_checks
module = importlib.import_module(package)
exec(before)
print(json.dumps(tffleet_checks.sweep(package, module)))
"""
SCRAMBLED_LITE = """
from tflite_runtime.interpreter import Interpreter
def get_tensor(self, index, right=Interpreter.get_tensor):
    result = right(self, index)
    if result.dtype == "int8" and result.size >= 64:
        result.flat[:64] = result.flat[[at ^ 16 for at in range(64)]]
    return result
Interpreter.get_tensor = get_tensor
"""
# A release that has no kernel for a case skips it. None may skip these.
KINDS = {"quantize", "dequantize", "cast", "sum", "max", "exp", "tanh", "matmul", "conv2d", "max_pool", "avg_pool"}


def test_a_wheel_with_scrambled_lanes_does_not_go_live(tmp_path):
    bench = Workbench(tmp_path)
    bench.install(standin("A"))
    with pytest.raises(FleetError, match=r"wrong numbers .* quantize of float32, mode SCALED.*Do not use this wheel"):
        bench.install(standin("B", broken="lanes"))
    assert bench.variant == "A"


def test_a_host_that_was_found_broken_is_swept_though_a_like_one_has_passed(tmp_path):
    bench, wheel = Workbench(tmp_path), standin("B", broken="lanes")
    bench.install(wheel, sweep=False)
    for step in (bench.check_health, lambda: bench.install(wheel, sweep=False)):
        with pytest.raises(FleetError, match="wrong numbers"):
            step()


def test_every_case_notices_swapped_lanes_and_a_wrong_tail():
    for case in cases.common_cases():
        right = case.right
        for name in case.types():
            assert case.mismatch(name, list(right)) is None
            assert case.mismatch(name, [*right[:-1], 2 * abs(right[-1]) + 1]), (case.operation, name)
            for distance in (1, 2, 4, 8, 16, 32) if len(right) >= 64 else ():
                swapped = [right[at ^ distance] for at in range(64)] + right[64:]
                assert case.mismatch(name, swapped), (case.operation, name, distance)


def swept(folder, requirement, python=None, before=""):
    python = tools.python(python) if python else tools.SYSTEM_PYTHON
    name, version = requirement.split("==")
    package = "tflite_runtime" if name == "tflite-runtime" else "tensorflow"
    wheels = tools.pypi_wheels(
        requirement, *constraints_for(package, version, tools.python_version(python)), python=python
    )
    site = folder / "site-packages"
    for wheel in wheels.glob("*.whl"):
        run([sys.executable, "-m", "zipfile", "-e", wheel, site])
    (site / "tffleet_sweep").symlink_to(Path(cases.__file__).parent)
    (site / "tffleet_checks.py").symlink_to(checks.__file__)
    command = [python, "-B", "-c", PROGRAM, package, before, site, *site.glob("*.data/purelib")]
    return run(command, env={"HOME": str(folder)}, cwd="/", check=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("requirement", "python", "least"),
    [
        ("tensorflow==1.4.0", "3.6", 300),
        ("tensorflow==1.12.0", "2.7", 300),
        ("tensorflow-cpu==1.15.0", "3.7", 450),
        ("tensorflow-cpu==2.3.4", "3.6", 600),  # the first whose own Lite is swept too
        ("tensorflow-cpu==2.8.0", "3.7", 800),  # placeholders for bfloat16
        ("tensorflow-cpu==2.22.1", None, 850),
        ("tflite-runtime==2.7.0", "3.7", 250),
        ("tflite-runtime==2.14.0", None, 300),
    ],
)
def test_pypis_wheels_pass(tmp_path, requirement, python, least):
    finished = swept(tmp_path, requirement, python)
    assert finished.returncode == 0, finished.stderr
    results = json.loads(finished.stdout.splitlines()[-1])
    assert len(results) >= least
    assert {operation for operation, _, _ in results} >= KINDS


@pytest.mark.slow
def test_lite_with_scrambled_lanes_is_refused(tmp_path):
    finished = swept(tmp_path, "tflite-runtime==2.14.0", before=SCRAMBLED_LITE)
    assert f"{checks.REFUSED}{checks.WRONG_NUMBERS}" in finished.stderr
    assert "quantize of qint8" in finished.stderr
