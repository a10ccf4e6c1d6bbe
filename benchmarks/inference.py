"""Inference with the quick start's wheel, against PyPI's `tflite-runtime` and its successor `ai-edge-litert`.

Each runs the models on one thread, and a figure is the fastest run within a second.
The build is kept in the tests' cache folder.
"""

import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.lite import play
from benchmarks.measure import in_turn, report
from tests.support import tools
from tests.support.controller import Controller
from tests.support.lite_models import lite_models
from tests.support.machine import CLEAN, run

MODELS = ("mobilenet_float", "mobilenet_int8", "transformer_float")
STOCK = {"tflite_runtime": ("tflite-runtime==2.14.0", "numpy<2"), "ai_edge_litert": ("ai-edge-litert",)}
PROGRAM = """
import importlib, sys, timeit, numpy
seconds = []
for path in sys.argv[2:]:
    model = importlib.import_module(sys.argv[1] + ".interpreter").Interpreter(path, num_threads=1)
    model.allocate_tensors()
    given = model.get_input_details()[0]
    model.set_tensor(given["index"], numpy.random.uniform(-1, 1, given["shape"]).astype("float32"))
    model.invoke()
    runs = 3 + int(1 / timeit.timeit(model.invoke, number=1))
    seconds.append(min(timeit.repeat(model.invoke, number=1, repeat=runs)))
print(seconds)
"""


def seconds_in(python: object, package: str, site: str = "") -> list[float]:
    models = [lite_models()[name] for name in MODELS]
    return json.loads(run([python, "-c", PROGRAM, package, *models], env=CLEAN | {"PYTHONPATH": site}).stdout)


def race(tuned: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        contenders = {"tuned": partial(seconds_in, tuned, "tflite_runtime")}
        for package, requirements in STOCK.items():
            wheels, site = sorted(tools.pypi_wheels(*requirements).glob("*.whl")), f"{folder}/{package}"
            print(*(wheel.name for wheel in wheels if wheel.name.startswith(package)))
            tools.install_wheels(wheels, site)
            contenders[package] = partial(seconds_in, tools.SYSTEM_PYTHON, package, site)
        figures = in_turn(contenders, rounds)
    for package in STOCK:
        for index, name in enumerate(MODELS):
            theirs, ours = ([1000 * times[index] for times in figures[one]] for one in (package, "tuned"))
            report(f"{package} over tuned, {name}", theirs, ours, "ms")
        theirs, ours = (
            [1000 * statistics.geometric_mean(times) for times in figures[one]] for one in (package, "tuned")
        )
        report(f"{package} over tuned, geometric mean", theirs, ours, "ms")


def main(rounds: int) -> None:
    controller = Controller()
    environment = controller.home / "environment"
    play(controller, "build.yml", tools.cache_folder() / "lite-home", tf_install_path=environment)
    race(environment / "bin/python", rounds)
    controller.close()
