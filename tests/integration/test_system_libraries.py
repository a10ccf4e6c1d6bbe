"""A wheel that uses the builder's curl, in miniature, with the real linkers, loader and OpenSSL."""

import os
import subprocess
import sys
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import apply_edits
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.commands import PackagingContext
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.package import with_libraries
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.recipe.failures import FIXES
from tests.support import tools

CURL = "void *TLS_method(), *SSL_CTX_new(void *); int fetch() { return SSL_CTX_new(TLS_method()) != 0; }"
# TensorFlow's BoringSSL has OpenSSL's names for other functions.
FRAMEWORK = "void *SSL_CTX_new() { return 0; } int fetch(); int TF_Fetch() { return fetch(); }"


def link(path, source, *options):
    path.parent.mkdir(exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o", path, f"-Wl,-soname,{path.name}", *options]
    subprocess.run(command, input=source.encode(), check=True)
    return path


def framework_in(folder, edits, linker="bfd"):
    script = folder / "tf_framework_version_script.lds"
    script.write_text("VERS_1.0 {\n  local:\n    jpeg_*;\n};\n")
    apply_edits(str(folder), edits)
    curl = link(folder / "system/libfetch.so.4", CURL, "-l:libssl.so.3")
    options = [f"-fuse-ld={linker}", f"-Wl,--version-script={script}", f"-Wl,-rpath,{curl.parent}"]
    return link(folder / "libframework.so", FRAMEWORK, curl, *options)


def printed_after_loading(library, expression):
    program = f"import ctypes; tf = ctypes.CDLL('{library}'); print({expression})"
    return subprocess.check_output([sys.executable, "-S", "-c", program], text=True).strip()


@pytest.fixture
def edits():
    (fix,) = (fix for fix in FIXES if fix.when.system_lib == "curl")
    return fix.edits


@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_the_builders_curl_calls_openssl_only_with_the_fix(tmp_path, edits, linker):
    assert printed_after_loading(framework_in(tmp_path, [], linker), "tf.TF_Fetch()") == "0"
    assert printed_after_loading(framework_in(tmp_path, edits, linker), "tf.TF_Fetch()") == "1"


def test_the_wheels_copies_do_not_take_the_place_of_pythons_own_libraries(tmp_path, edits):
    wheel = tmp_path / "tensorflow-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(framework_in(tmp_path, edits), "tensorflow/libframework.so")
        archive.writestr("tensorflow-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    tools.install_wheels(tools.pypi_wheels("wheel").glob("*.whl"), tmp_path / "tools")
    job = {"toolchain": {"python": {"path": sys.executable}}}
    environment = {"PATH": os.defpath, "PYTHONPATH": str(tmp_path / "tools")}

    made = with_libraries(str(wheel), PackagingContext(job, "", str(tmp_path), environment, str(tmp_path / "log")))

    with zipfile.ZipFile(made) as archive:
        archive.extractall(tmp_path / "site")
    (tmp_path / "system/libfetch.so.4").unlink()
    using_both = "tf.TF_Fetch(), __import__('ssl').create_default_context(), open('/proc/self/maps').read()"
    fetched, *words = printed_after_loading(tmp_path / "site/tensorflow/libframework.so", using_both).split()
    assert fetched == "1"
    assert {os.path.basename(word) for word in words if "libssl" in word} == {"libssl-tensorflow.so.3", "libssl.so.3"}
