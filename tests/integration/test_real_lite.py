"""TensorFlow's real source, compiled. Bazel's disk cache in the tests' cache folder serves later runs."""

import pytest

from tests.support import builds, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet
from tests.support.lite_models import lite_models
from tests.support.machine import CLEAN, REPOSITORY, run

MODEL = """import sys, numpy
from tflite_runtime.interpreter import Interpreter
model = Interpreter(sys.argv[1])
model.allocate_tensors()
given = model.get_input_details()[0]
model.set_tensor(given["index"], numpy.ones(given["shape"], numpy.float32))
model.invoke()
print(model.get_tensor(model.get_output_details()[0]["index"]).flat[0])"""
# Prints the results that XNNPACK gives otherwise than Lite's own kernels. A quantized one may be off by two steps.
DIFFERENCES = """import sys, numpy
from tflite_runtime.interpreter import Interpreter, OpResolverType
def results(path, kernels):
    model = Interpreter(path, experimental_op_resolver_type=kernels, num_threads=2)
    model.allocate_tensors()
    assert any(op["op_name"] == "DELEGATE" for op in model._get_ops_details()) == (kernels is OpResolverType.AUTO)
    given = model.get_input_details()[0]
    model.set_tensor(given["index"], numpy.random.RandomState(1).uniform(-1, 1, given["shape"]).astype("float32"))
    model.invoke()
    return {output["name"]: model.get_tensor(output["index"]) for output in model.get_output_details()}
for path in sys.argv[1:]:
    fast, own = results(path, OpResolverType.AUTO), results(path, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    for name in own:
        error = abs(fast[name] - own[name]).max() / abs(own[name]).max()
        if not error <= (0.02 if "int8" in path else 1e-4):
            print(path, name, own[name].shape, error)"""


def operator_models():
    return [path for name, path in lite_models().items() if name.startswith("operators")]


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
    assert run([*emulated[:-1], DIFFERENCES, *operator_models()], env=CLEAN).stdout == ""


@pytest.mark.slow
def test_xnnpack_agrees_with_lites_own_kernels_on_this_cpu(local_controller, tmp_path):
    settings = {"tf_home": tools.cache_folder() / "lite-home", "tf_install_path": tmp_path / "environment"}
    local_controller.tffleet("build", "-i", "inventories/localhost", extra=settings, timeout=7200).succeeded()

    models = [*operator_models(), lite_models()["transformer_float"], lite_models()["mobilenet_float"]]
    assert run([tmp_path / "environment/bin/python", "-c", DIFFERENCES, *models], env=CLEAN).stdout == ""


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
        for path in operator_models():
            pi.write(f"/home/tf/{path.name}", path.read_bytes())
            assert pi.run([builds.PYTHON, "-c", DIFFERENCES, path.name]).stdout == ""
