"""Prints the seconds that each workload takes, as JSON. It runs in the Python under test, which may be 2.7.

Its arguments are the package to import, and the Lite model.
"""

# ruff: noqa: ANN001, ANN201
import importlib
import json
import sys
import time

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict  # noqa: F401

SECONDS_EACH = 0.5
LEAST_RUNS = 3
clock = getattr(time, "perf_counter", time.time)


def least_seconds(step):
    # type: (Callable[[], object]) -> float
    """Other load on the host only ever adds time, so the fastest run says most about the wheel."""
    step()  # the first run allocates, and picks kernels
    times, end = [], clock() + SECONDS_EACH  # type: ignore[var-annotated]
    while len(times) < LEAST_RUNS or clock() < end:
        start = clock()
        step()
        times.append(clock() - start)
    return float(min(times))


def time_lite(model):
    # type: (str) -> Dict[str, float]
    interpreter = importlib.import_module("tflite_runtime.interpreter").Interpreter(model)
    interpreter.allocate_tensors()
    interpreter.tensor(interpreter.get_input_details()[0]["index"])().fill(1)
    return {"convolutions": least_seconds(interpreter.invoke)}


def time_tensorflow(tf):
    # type: (Any) -> Dict[str, float]
    eager = hasattr(tf, "executing_eagerly") and tf.executing_eagerly()
    # A graph of constants would be computed once, when it is optimised.
    hold = tf.constant if eager else tf.Variable
    matrix = hold([[0.5] * 512] * 512)
    image, filters = hold([[[[0.5] * 32] * 56] * 56] * 4), hold([[[[0.5] * 32] * 32] * 3] * 3)
    operations = {
        "matrix product": lambda: tf.matmul(matrix, matrix),
        "convolution": lambda: tf.nn.conv2d(image, filters, [1, 1, 1, 1], "VALID"),
    }  # type: Dict[str, Callable[[], Any]]
    if eager:
        return {name: least_seconds(lambda make=make: make().numpy()) for name, make in operations.items()}  # type: ignore[misc]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return {name: least_seconds(session.make_callable(make())) for name, make in operations.items()}


if __name__ == "__main__":
    lite = sys.argv[1] == "tflite_runtime"
    print(json.dumps(time_lite(sys.argv[2]) if lite else time_tensorflow(importlib.import_module("tensorflow"))))
