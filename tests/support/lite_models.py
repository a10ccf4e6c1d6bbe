"""Models for Lite, which the converter in PyPI's TensorFlow makes."""

import sys
import tempfile
from pathlib import Path

from tests.support import tools
from tests.support.machine import CLEAN, run

_MAKER = Path(__file__).with_name("make_lite_models.py")


def lite_models():
    """Return the path of each model, by its name."""

    def make(folder):
        folder.mkdir()
        wheels = tools.pypi_wheels("tensorflow-cpu==2.15.1").glob("*.whl")
        with tempfile.TemporaryDirectory(dir="/var/tmp") as site:
            tools.install_wheels(wheels, site)
            run([sys.executable, "-S", _MAKER, folder], env=CLEAN | {"PYTHONPATH": site}, timeout=3600)

    return {path.stem: path for path in sorted(tools.cached("lite-models", _MAKER.read_text(), make).iterdir())}
