"""TensorFlow's real source, compiled. Bazel's disk cache in the tests' cache folder serves later runs."""

import pytest

from tests.support import builds, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet
from tests.support.machine import CLEAN, REPOSITORY, run

MODEL = """import sys, numpy
from tflite_runtime.interpreter import Interpreter
model = Interpreter(sys.argv[1])
model.allocate_tensors()
given = model.get_input_details()[0]
model.set_tensor(given["index"], numpy.ones(given["shape"], numpy.float32))
model.invoke()
print(model.get_tensor(model.get_output_details()[0]["index"]).flat[0])"""


@pytest.mark.slow
def test_the_lite_wheel_for_clovertown_runs_on_a_core_2(local_controller, tmp_path):
    home, environment = tools.cache_folder() / "lite-home", tmp_path / "environment"
    settings = {"tf_cpu": "Clovertown", "tf_home": home, "tf_install_path": environment}
    command = ("build", "-i", "inventories/localhost", "--json")
    summary = local_controller.tffleet(*command, extra=settings, timeout=7200).succeeded().json()

    (build,) = summary["plan"]["builds"]
    checkout = home / "builds" / build["id"] / "checkout"
    emulated = ["qemu-x86_64", "-cpu", "core2duo", environment / "bin/python", "-c", MODEL]
    assert run([*emulated, checkout / "tensorflow/lite/testdata/add.bin"], env=CLEAN).stdout.strip() == "3.0"
    convolutions = REPOSITORY / "plugins/plugin_utils/comparison/convolutions.tflite"
    assert 0 < float(run([*emulated, convolutions], env=CLEAN).stdout) < 1


@pytest.mark.slow
def test_the_lite_wheel_that_a_server_compiles_runs_on_a_raspberry_pi():
    with Fleet(online=True) as fleet:
        fleet.add("server")
        pi, controller = fleet.add_raspberry_pi("pi"), Controller(fleet)
        lite = {"tf_version": "2.14.1", "tf_source": "debian", "tf_package": "tflite_runtime"}
        controller.inventory(lite | {"tf_builder": "server", "tf_install_path": "/home/tf/env"})

        controller.tffleet("build", "-l", "pi", timeout=7200).succeeded()

        model = REPOSITORY / "plugins/plugin_utils/comparison/convolutions.tflite"
        pi.write("/home/tf/model.tflite", model.read_bytes())
        assert 0 < float(pi.run([builds.PYTHON, "-c", MODEL, "model.tflite"], env={"LD_BIND_NOW": "1"}).stdout) < 1
