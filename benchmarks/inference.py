"""Inference with tflite_runtime built for this CPU, against the same source built for generic x86-64, and PyPI's wheel.

The two builds are kept in the tests' cache folder. The `debian` source has XNNPACK off and PyPI's wheel has it on, so
only the first ratio measures tuning.
"""

import base64

from ansible_collections.tffleet.tensorflow.plugins.module_utils.comparison.timing import time_both
from benchmarks.lite import MODEL, play
from tests.support import tools
from tests.support.controller import Controller

WHEELS = {
    "tuned": {},
    "generic x86-64": {"tf_cpu": "x86-64"},
    "PyPI's": {"tf_wheel": "tflite-runtime==2.14.0"},
}


def main(rounds: int) -> None:
    controller = Controller()
    pythons = {}
    for number, (name, settings) in enumerate(WHEELS.items()):
        environment = controller.home / f"environment{number}"
        play(controller, "build.yml", tools.cache_folder() / "lite-home", tf_install_path=environment, **settings)
        pythons[name] = str(environment / "bin/python")
    tuned = pythons.pop("tuned")
    for name, python in pythons.items():
        workloads, error = time_both(
            tuned, python, "tflite_runtime", base64.b64encode(MODEL.read_bytes()).decode(), rounds
        )
        if error:
            raise error
        for row in workloads:
            times = f"{row['stock_seconds'] * 1000:.2f} ms / {row['tuned_seconds'] * 1000:.2f} ms"
            spread = f"{row['low']:.2f} to {row['high']:.2f} in {rounds} rounds"
            print(f"{name} over tuned: {row['ratio']:.2f} ({spread}; {times})")
    controller.close()
