"""Diagnosis of logs that the real tools write."""

import platform
import shutil
import subprocess
import sys
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.scan import diagnose_text
from tests.support import tools

GCC = ["gcc", "-fdiagnostics-color=always", "a.c"]
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="it uses x86 instructions")


def causes_of(folder, *argv):
    finished = subprocess.run(argv, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return [finding["cause"] for finding in diagnose_text(finished.stdout)]


@pytest.mark.parametrize(
    ("code", "options", "expected"),
    [
        ('int main() { char *error = "ERROR: out of memory"; }', ["-Wall"], []),
        ("int main() { return missing; }", [], ["compile-error"]),
        ("int f(); int main() { return f(); }", [], ["compile-error"]),
        ("#include <Python.h>", [], ["python-dependency"]),
        ("", ["-mno-such-flag"], ["compiler-unsupported-flag"]),
        ("", ["-march=znver99"], ["compiler-unsupported-flag"]),
        ('asm("vfuture");', [], ["compiler-unsupported-flag"]),
        ("int x;", ["-S", "-o", "/dev/full"], ["disk-full"]),
    ],
)
def test_gcc(tmp_path, code, options, expected):
    (tmp_path / "a.c").write_text(code + "\n")
    assert causes_of(tmp_path, *GCC, *options) == expected


@pytest.mark.parametrize(("signal", "cause"), [("KILL", "out-of-memory"), ("SEGV", "compiler-crash")])
def test_a_compiler_that_dies(tmp_path, signal, cause):
    (tmp_path / "a.c").touch()
    assert causes_of(tmp_path, *GCC, "-wrapper", f"sh,-c,kill -{signal} $$") == [cause]


def test_pip_refuses_a_foreign_wheel(tmp_path):
    name = "tensorflow-1.4.0-cp27-cp27mu-linux_armv7l.whl"
    zipfile.ZipFile(tmp_path / name, "w").close()
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--target", "site"]
    assert causes_of(tmp_path, *pip, name) == ["wheel-not-supported"]
    assert causes_of(tmp_path, *pip, "numpy") == ["python-dependency"]


@x86_only
def test_avx2_on_a_core_2(tmp_path):
    tools.require(shutil.which("qemu-x86_64"), "it needs qemu-x86_64")
    (tmp_path / "a.c").write_text('int main() { asm("vpaddd %ymm0, %ymm0, %ymm0"); }\n')
    subprocess.run(GCC, cwd=tmp_path, check=True)
    assert causes_of(tmp_path, "prlimit", "--core=0", "qemu-x86_64", "-cpu", "core2duo", "a.out") == [
        "illegal-instruction"
    ]


@pytest.mark.in_turns
def test_bazel_lacks_a_config(tmp_path):
    (tmp_path / "WORKSPACE").touch()
    bazel = [tools.bazel(), "--batch", "--nohome_rc", f"--output_base={tmp_path}/out", "info"]
    options = ["--experimental_repository_disable_download", "--config=numa", "release"]
    assert causes_of(tmp_path, *bazel, *options) == ["undefined-config"]
