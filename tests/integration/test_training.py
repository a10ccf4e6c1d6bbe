"""A GPU host is verified by training. No GPU is at hand: real TensorFlow runs the checks on the CPU."""

import os

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import checks
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.users.embedded import activation
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.requirements import constraints_for
from tests.integration.workbench import Workbench, standin
from tests.support import tools
from tests.support.machine import run
from tests.support.trees import cudnn_files, jit_files, plant, toolkit_files

PROGRAM = """
import runpy, sys
runpy.run_path(sys.argv[1])["show_to_xla"](['/no such/"toolkit"/nvvm/libdevice/libdevice.10.bc'])
checks = runpy.run_path(sys.argv[2])
import tensorflow as tf
print(checks["check_xla"](tf, "CPU"))
checks["check_training"](tf, tf.Session().run if hasattr(tf, "Session") else lambda tensor: tensor.numpy())
"""


def test_a_host_that_cannot_train_is_not_verified_and_one_with_libdevice_needs_no_variable(tmp_path, monkeypatch):
    monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
    for name in ("CUDA_HOME", "CUDA_PATH", "XLA_FLAGS", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    plant(tmp_path, {"bin/nvidia-smi": "#!/bin/sh\necho 'GPU 0: Tesla T4'"})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.defpath}")
    root = plant(tmp_path / "the toolkit", toolkit_files("11.8") | cudnn_files("8.7.0"))
    need = {"version": "11.8", "cudnn": "8.7", "nccl": None, "capabilities": [], "paths": [str(root)]}
    wanted = {
        "cuda": need | {"hermetic": False},
        "providers": {"cuda_provider": "system", "cuda_files": []},
        "expected": {"mkl": False, "cuda": True, "gpu": True},
    }
    bench, wheel = Workbench(tmp_path), standin(configs=("cuda",))

    with pytest.raises(FleetError, match="libdevice"):
        bench.install(wheel, **wanted)
    assert bench.installed["live"] is None

    plant(root, jit_files("11.8.89"))
    bench.install(wheel, **wanted)
    shown = bench.run("import os, shutil, tensorflow; print(os.environ['XLA_FLAGS'], shutil.which('ptxas'))")
    assert shown == f'--xla_gpu_cuda_data_dir="{root}" {root}/bin/ptxas'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "version", "python"),
    [
        ("tensorflow", "1.15.0", "3.6"),  # sessions, and XLA as a device
        ("tensorflow-cpu", "2.3.4", "3.6"),  # eager, and XLA as a device
        ("tensorflow-cpu", "2.4.4", "3.6"),  # experimental_compile
        ("tensorflow-cpu", "2.15.1", None),  # the optimizers that XLA compiles
        ("tensorflow-cpu", "2.19.1", None),  # Keras 3
    ],
)
def test_real_tensorflow_passes_the_checks_and_takes_the_flag(tmp_path, package, version, python):
    python = tools.python(python) if python else tools.SYSTEM_PYTHON
    bounds = constraints_for(package, version, tools.python_version(python))
    wheels = tools.pypi_wheels(f"{package}=={version}", *bounds, python=python)
    run([python, "-m", "venv", tmp_path / "env"])
    own = tmp_path / "env/bin/python"
    (pip,) = tools.pypi_wheels("pip", python=python).glob("*.whl")
    run([own, f"{pip}/pip", "install", "-q", "--no-index", "--no-deps", "--no-compile", *wheels.glob("*.whl")])

    finished = run([own, "-c", PROGRAM, activation.__file__, checks.__file__], env={"HOME": str(tmp_path)}, cwd="/")

    assert finished.stdout.split() == ["True"]
    assert "Compiled cluster using XLA" in finished.stderr or version < "2.15"
