"""This program proves a wheel on its host. It runs in the target's Python, which may be 2.7.

Its argument is a JSON file written by verify.py. Every wheel must multiply and convolve, on each kind of device. The
package `sweep` then tries the other kernels of the CPU, as far as the release has them.
"""

# ruff: noqa: ANN001, ANN201
import importlib
import json
import math
import os
import runpy
import sys

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Tuple  # noqa: F401

REFUSED = "tffleet refuses: "
PASSED = "tffleet's own checks passed."
WRONG_NUMBERS = "Its kernels give wrong numbers"


def require(condition, message):
    # type: (object, str) -> None
    if not condition:
        sys.exit(REFUSED + message)


def operand(shape, seed):
    # type: (List[int], int) -> Any
    if not shape:
        return float(seed * seed % 101 % 7 - 3)
    return [operand(shape[1:], seed * shape[0] + index) for index in range(shape[0])]


def flat(value):
    # type: (Any) -> List[float]
    value = value.tolist() if hasattr(value, "tolist") else value
    return [number for part in value for number in flat(part)] if isinstance(value, (list, tuple)) else [value]


LEFT, RIGHT = operand([16, 24], 1), operand([24, 16], 2)
IMAGE, FILTERS = operand([1, 6, 6, 8], 3), operand([3, 3, 8, 16], 4)  # NHWC and HWIO


def compare(product, convolution):
    # type: (Any, Any) -> None
    window = [(y, x, channel) for y in range(3) for x in range(3) for channel in range(8)]
    right_product = [sum(row[k] * RIGHT[k][column] for k in range(24)) for row in LEFT for column in range(16)]
    right_convolution = [
        sum(IMAGE[0][top + y][left + x][channel] * FILTERS[y][x][channel][out] for y, x, channel in window)
        for top in range(4)
        for left in range(4)
        for out in range(16)
    ]
    for name, got, right in (
        ("matrix product", flat(product), right_product),
        ("convolution", flat(convolution), right_convolution),
    ):
        # cuDNN may convolve by a Fourier or Winograd transform, which rounds.
        close = len(got) == len(right) and all(abs(a - b) < 0.1 for a, b in zip(got, right))
        require(close, "The %s is wrong: it begins %s, and should begin %s." % (name, got[:4], right[:4]))


def check_lite(model):
    # type: (str) -> None
    interpreter = importlib.import_module("tflite_runtime.interpreter").Interpreter(model_path=model)
    interpreter.allocate_tensors()
    inputs = {
        "image": IMAGE,
        "filters": [[[[each[out] for each in cell] for cell in row] for row in FILTERS] for out in range(16)],
        "bias": [0.0] * 16,
        "left": LEFT,
        "right_transposed": [list(column) for column in zip(*RIGHT)],
    }
    for tensor in interpreter.get_input_details():
        interpreter.set_tensor(tensor["index"], tensor["dtype"](inputs[tensor["name"]]))
    interpreter.invoke()
    outputs = {tensor["name"]: interpreter.get_tensor(tensor["index"]) for tensor in interpreter.get_output_details()}
    compare(outputs["product"], outputs["convolution"])


def operations(tf):
    # type: (Any) -> List[Any]
    product = tf.matmul(tf.constant(LEFT), tf.constant(RIGHT))
    return [product, tf.nn.conv2d(tf.constant(IMAGE), tf.constant(FILTERS), [1, 1, 1, 1], "VALID")]


def check_tensorflow(tf, expected):
    # type: (Any, Dict[str, bool]) -> None
    if hasattr(tf, "Session"):
        options = {"config": tf.ConfigProto(gpu_options=tf.GPUOptions(allow_growth=True))} if expected["cuda"] else {}
        session = tf.Session(**options)
        evaluate = session.run
        gpus = expected["gpu"] and [device for device in session.list_devices() if device.device_type == "GPU"]
    else:
        evaluate = lambda tensor: tensor.numpy()  # noqa: E731
        config = expected["gpu"] and getattr(tf.config, "experimental", tf.config)
        gpus = config and config.list_physical_devices("GPU")
    require(not expected["cuda"] or tf.test.is_built_with_cuda(), "CUDA was asked for, and this wheel lacks it.")
    require(not expected["gpu"] or gpus, "The host has a GPU, and TensorFlow lists none.")
    compare(*[evaluate(tensor) for tensor in operations(tf)])
    if gpus:  # the kernels above ran there
        with tf.device("/cpu:0"):
            compare(*[evaluate(tensor) for tensor in operations(tf)])
        check_xla(tf, "GPU")
        check_training(tf, evaluate)
    require(not expected["mkl"] or has_mkl(), "MKL was asked for, and this wheel lacks it.")


def require_close(name, got, right, tolerance):
    # type: (str, Any, List[float], float) -> None
    got = flat(got)
    close = len(got) == len(right) and all(abs(a - b) < tolerance for a, b in zip(got, right))
    require(close, "%s is wrong: it gives %s, and should give %s." % (name, got, right))


def check_training(tf, evaluate):
    # type: (Any, Any) -> None
    """Train a small Keras layer.

    From 2.11 XLA compiles Keras's optimizers for a GPU, and Adam's powers and roots come from libdevice.
    """
    layer = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="ones", input_shape=(2,))
    model = tf.keras.models.Sequential([layer])
    model.compile(optimizer="adam", loss="mse")
    model.train_on_batch(evaluate(tf.constant([[2.0, -1.0]])), evaluate(tf.constant([[0.0]])))
    # Adam's first step moves each weight against its gradient by the learning rate, 0.001.
    require_close("One step of Keras's Adam", model.get_weights(), [0.999, 1.001], 1e-4)


def check_xla(tf, kind):
    # type: (Any, str) -> bool
    """Return whether the wheel has XLA for that kind of device."""
    values, name = [0.0, 1.0, 2.0], "A function compiled by XLA"
    release = series_of(tf)
    if release >= (2, 4):
        if not tf.test.is_built_with_xla():
            return False
        option = "jit_compile" if release >= (2, 5) else "experimental_compile"
        with tf.device("/device:%s:0" % kind):
            got = tf.function(lambda x: tf.sin(x) * x, **{option: True})(tf.constant(values)).numpy()
        require_close(name, got, [math.sin(x) * x for x in values], 1e-3)
        return True
    # Earlier ones show XLA as a device. Their hosts may have no libdevice, and train without it, so this needs none.
    v1 = tf if hasattr(tf, "Session") else tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        if not any(device.device_type == "XLA_" + kind for device in session.list_devices()):
            return False
        given = v1.placeholder(tf.float32, [len(values)])  # a constant would be folded away
        with tf.device("/device:XLA_%s:0" % kind):
            result = given * given + given
        require_close(name, session.run(result, {given: values}), [x * x + x for x in values], 1e-3)
    return True


def series_of(tf):
    # type: (Any) -> Tuple[int, ...]
    return tuple(int(part) for part in tf.__version__.split(".")[:2])


def sweep(package, module):
    # type: (str, Any) -> List[Any]
    """Return the checks that were made, if all were right."""
    full, lite = (importlib.import_module("tffleet_sweep." + name) for name in ("full", "lite"))
    if package == "tflite_runtime":
        results = list(lite.results(importlib.import_module("tflite_runtime.interpreter")))
    else:
        results = list(full.results(module, series_of(module)))
        # The full wheel holds Lite too. Before 2.3 it may end the process where it lacks a kernel.
        inner = sys.modules.get("tensorflow.lite.python.interpreter")
        if inner and series_of(module) >= (2, 3):
            results += [(name, kind, wrong and "Lite's " + wrong) for name, kind, wrong in lite.results(inner)]
    wrong = [wrong for _, _, wrong in results if wrong]
    require(not wrong, "%s in %d of %d checks: %s." % (WRONG_NUMBERS, len(wrong), len(results), "; ".join(wrong[:3])))
    return results


def has_mkl():
    # type: () -> bool
    for name in ("util._pywrap_util_port", "_pywrap_util_port", "pywrap_tensorflow", "framework.test_util"):
        try:
            return bool(importlib.import_module("tensorflow.python." + name).IsMklEnabled())
        except (ImportError, AttributeError):
            pass
    with open("/proc/self/maps") as maps:  # the oldest releases cannot be asked
        return "libmklml" in maps.read()


def import_without(package, hidden):
    # type: (str, List[str]) -> Any
    """Some releases load the kernels of every TensorFlow on the path, even one that the switch will set aside."""
    exists = os.path.exists
    if hidden:
        os.path.exists = lambda path: not str(path).startswith(tuple(part + "/" for part in hidden)) and exists(path)
    try:
        return importlib.import_module(package)
    finally:
        os.path.exists = exists


def release_of(version):
    # type: (str) -> str
    """1.15.0-rc3 in the package is 1.15.0rc3 on the wheel, whose version may also have a suffix of its own."""
    return version.split("+")[0].split(".post")[0].replace("-", "").replace(".dev", "dev")


def main(order):
    # type: (Dict[str, Any]) -> None
    if order["expected"].get("gpu"):
        # Keras 3 would take another backend from this user's own configuration, and write one if there is none.
        os.environ.update(KERAS_BACKEND="tensorflow", KERAS_HOME=os.path.dirname(order["model"]))
    module = import_without(order["package"], order["hidden"])
    found = os.path.realpath(module.__file__)
    require(found.startswith(os.path.realpath(order["site"]) + "/"), "The import finds another copy: %s." % found)
    version = getattr(module, "__version__", order["version"])  # early Lite wheels state none
    right = release_of(version) == release_of(order["version"])
    require(right, "It reports version %s, and its wheel says %s." % (version, order["version"]))
    if order["package"] == "tflite_runtime":
        check_lite(order["model"])
    else:
        check_tensorflow(module, order["expected"])
    if order["sweep"]:
        sweep(order["package"], module)
    print(PASSED)
    sys.stdout.flush()
    if order["script"]:
        sys.argv = [order["script"]]
        runpy.run_path(order["script"], run_name="__main__")


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        main(json.load(file))
