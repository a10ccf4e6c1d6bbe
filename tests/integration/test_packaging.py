"""The three packagings, on small trees laid out as Bazel leaves them."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.package import package_wheel
from tests.support import tools

GOOD = "tensorflow-1.15.0rc3-cp36-cp36m-linux_x86_64.whl"
PIP_PACKAGE = "bazel-bin/tensorflow/tools/pip_package"
EXTENSION = "_pywrap_tensorflow_interpreter_wrapper.so"
# With the options of TensorFlow's own, which decide what setuptools packs.
SETUP = """\
import os, setuptools
setuptools.setup(
    name=os.environ["PROJECT_NAME"], version=os.environ["PACKAGE_VERSION"], has_ext_modules=lambda: True,
    packages=["tflite_runtime"], package_dir={"": "."}, package_data={"": ["*.so"]}, include_package_data=True,
)
"""


def put(tmp_path, name, text=""):
    path = tmp_path / "builds/a/checkout" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def package(tmp_path, packaging, name="tensorflow", abi="cp36m"):
    job = {"id": "a", "home": str(tmp_path), "packaging": packaging, "package": name, "version": "1.15.0rc3"}
    toolchain = {"python": {"abi": abi, "path": sys.executable}, "compiler": {"path": "gcc"}}
    job |= {"origin": {"revision": "abc"}, "toolchain": toolchain, "system_libs": []}
    environment = {"PATH": os.defpath, "PYTHONPATH": str(tmp_path / "setuptools")}
    return Path(package_wheel(job, environment, str(tmp_path / "log"), str(tmp_path / "out")))


def test_the_script_works_inside_the_build_folder_and_leaves_only_the_wheel(tmp_path):
    zipfile.ZipFile(put(tmp_path, GOOD), "w").close()
    put(tmp_path, f"{PIP_PACKAGE}/build_pip_package", f'#!/bin/sh\necho "$TMPDIR"\nmkdir "$1"\ncp {GOOD} "$1"\n')
    assert package(tmp_path, "script") == tmp_path / "out" / GOOD
    assert (tmp_path / "log").read_text().splitlines()[-1].startswith(str(tmp_path / "builds/a"))
    assert os.listdir(tmp_path / "builds/a") == ["checkout"]


@pytest.mark.parametrize(("line", "cause"), [("no-such-patchelf", "missing-tool"), ("exit 3", "unknown")])
def test_a_failed_script_is_diagnosed_from_its_own_output(tmp_path, line, cause):
    (tmp_path / "log").write_text("gcc: fatal error: Killed signal terminated program cc1plus\n")
    put(tmp_path, f"{PIP_PACKAGE}/build_pip_package", f"#!/bin/sh\n{line}\n")
    with pytest.raises(FleetError) as caught:
        package(tmp_path, "script")
    assert caught.value.cause == cause


@pytest.mark.parametrize(
    ("names", "complaint"),
    [
        ([], "made none"),
        ([GOOD, GOOD.replace("36", "37")], "must make one wheel"),
        ([GOOD.replace("36", "37")], "ABI is not cp36m"),
        ([GOOD.replace("rc3", ".dev0+selfbuilt")], "version is not"),
        ([GOOD.replace("tensorflow", "tf_nightly")], "name is not"),
    ],
)
def test_any_wheel_but_the_jobs_is_refused(tmp_path, names, complaint):
    for name in names:
        zipfile.ZipFile(put(tmp_path, f"{PIP_PACKAGE}/wheel_house/{name}"), "w").close()
    with pytest.raises(FleetError, match=f"wheel-not-supported.*{complaint}"):
        package(tmp_path, "wheel")


def lite_tree(tmp_path, *run_paths):
    put(tmp_path, "tensorflow/lite/tools/pip_package/setup_with_binary.py", SETUP)
    put(tmp_path, "tensorflow/lite/python/interpreter.py")
    library = put(tmp_path, "bazel-bin/_solib_k8/libseven.so.0")
    extension = put(tmp_path, f"bazel-bin/tensorflow/lite/python/interpreter_wrapper/{EXTENSION}")
    gcc = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o"]
    subprocess.run([*gcc, library, "-Wl,-soname,libseven.so.0"], input=b"int seven() { return 7; }", check=True)
    paths = [f"-Wl,-rpath,{path}" for path in ("$ORIGIN/../../../../_solib_k8", *run_paths)]
    subprocess.run([*gcc, extension, library, *paths], input=b"int seven(); int f() { return seven(); }", check=True)
    return library


def test_a_lite_wheel_loads_without_the_build_tree(tmp_path):
    library = lite_tree(tmp_path, "$ORIGIN/")
    shutil.unpack_archive(tools.pypi_wheel("setuptools>=71"), tmp_path / "setuptools", "zip")
    with zipfile.ZipFile(package(tmp_path, "lite", "tflite_runtime", f"cp3{sys.version_info.minor}")) as wheel:
        wheel.extractall(tmp_path / "site")
        assert not any("libc.so" in name for name in wheel.namelist())
    library.unlink()
    code = f"import ctypes; print(ctypes.CDLL('{tmp_path}/site/tflite_runtime/{EXTENSION}').f())"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"7\n"


def test_a_lite_wheel_that_would_not_find_its_library_is_refused(tmp_path):
    lite_tree(tmp_path)
    with pytest.raises(FleetError, match="would not find libseven"):
        package(tmp_path, "lite", "tflite_runtime")
