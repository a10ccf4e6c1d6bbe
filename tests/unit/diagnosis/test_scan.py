"""The logs here are composed from the tools' messages, and their causes are model-labelled."""

import subprocess

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.filter.diagnose import diagnose
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.prefilter import BLOCK_SIZE
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.scan import diagnose_file
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.signatures import SIGNATURE_NAMED, SIGNATURES

ACTION = "ERROR: /w/BUILD:9:11: Compiling a.cc failed: (Exit 1): gcc failed: error executing command\n"
END = "\nFAILED: Build did NOT complete successfully\n"
KILLED = "g++: fatal error: Killed signal terminated program cc1plus"
FAILURES = [
    ("out-of-memory", "{standard input}:88: Error: no such instruction: `vmo'\n" + KILLED),
    ("out-of-memory", "x86_64-linux-gnu-gcc-7: internal compiler error: Killed (program cc1plus)"),
    ("out-of-memory", "cc1plus: out of memory allocating 65536 bytes after a total of 3100000 bytes"),
    ("out-of-memory", "collect2: fatal error: ld terminated with signal 9 [Killed]"),
    ("out-of-memory", "clang: error: unable to execute command: Killed\nclang: error: clang frontend command failed"),
    ("out-of-memory", "nvcc error   : 'cicc' died due to signal 9 (Kill signal)"),
    ("out-of-memory", "LLVM ERROR: out of memory"),
    ("disk-full", "Server terminated abruptly (error code: 14)\nOSError: [Errno 122] Disk quota exceeded"),
    ("compiler-crash", "nvcc error   : 'ptxas' died due to signal 11 (Invalid memory reference)"),
    ("compiler-crash", "clang: error: clang frontend command failed with exit code 139 (use -v to see invocation)"),
    ("bazel-version", "Please upgrade your bazel installation to version 0.24.1 or higher to build TensorFlow!"),
    ("download-failed", "ERROR: no such package '@z//': java.io.IOException: Error downloading [u] to /x: timed out"),
    ("compiler-too-new-for-cuda", "host_config.h:132:2: error: -- unsupported clang version! clang must be < 16"),
    ("compiler-too-new-for-source", "a.cc:4:9: error: \u2018numeric_limits\u2019 is not a member of \u2018std\u2019"),
    ("cuda-not-found", "No library found under: /opt/cuda/lib64/stubs/libcuda.so"),
    ("cuda-not-found", "Could not find any libcublas.so.10* in any subdirectory:"),
    ("unsupported-compute-capability", "ptxas fatal   : Value 'sm_30' is not defined for option 'gpu-name'"),
    ("compiler-unsupported-flag", "error: unknown target CPU 'znver4'"),
    ("python-dependency", "ImportError: No module named enum"),
    ("python-dependency", "/bin/bash: line 1: python: command not found"),
    ("missing-tool", "build_pip_package: line 255: patchelf: command not found"),
    ("illegal-instruction", "/bin/bash: line 1:  4242 Illegal instruction     (core dumped) bazel-out/host/bin/protoc"),
    ("illegal-instruction", "F a.cc:37] It was compiled to use AVX instructions, but these aren't available"),
    ("libc-too-old", "libm.so.6: version `GLIBC_2.29' not found\nimport tensorflow from its source directory"),
    ("ccache", "ccache: invalid option -- 'E'"),
    ("import-from-source-tree", "ImportError: No module named pywrap_tensorflow_internal"),
    ("cuda-runtime-missing", "ImportError: libcublas.so.9.0: cannot open shared object file: No such file"),
    ("abi-mismatch", "ValueError: numpy.dtype size changed, may indicate binary incompatibility."),
    ("undefined-config", "ERROR: Config value 'numa' is not defined in any .rc file"),
    ("wrong-build-target", "ERROR: no such target '//tensorflow/tools/pip_package:build_pip_package': not declared"),
    ("undeclared-inclusion", "ERROR: /w/BUILD:1:1: undeclared inclusion(s) in rule '@zlib//:zlib':"),
    ("compile-error", "WARNING: Download from u failed: PKIX path building failed\na.cc:1:2: error: expected ';'"),
    ("out-of-memory", "Memory cgroup out of memory: Killed process 12 (cc1plus)"),
    ("out-of-memory", "Could not reserve enough space for 2097152KB object heap"),
    ("disk-full", "WARNING: failed to write to the disk cache: No space left on device"),
    ("compiler-crash", "fatal error: error in backend: Cannot select: 0x55"),
    ("compiler-crash", "a.h(12): internal error: assertion failed at: lower_il.c, line 11"),
    ("bazel-version", "Error in fail: Current Bazel version is 3.1.0; expected at least 3.7.2"),
    ("download-failed", "ERROR: no such package '@x//': java.net.UnknownHostException: host.test"),
    ("download-failed", "java.io.IOException: Error extracting /a.tgz to /x: Unexpected end of ZLIB input stream"),
    ("download-failed", "WARNING: (Retry(total=0)) after connection broken\nERROR: No matching distribution found"),
    ("compiler-too-new-for-cuda", '/usr/include/stdlib.h(141): error: identifier "_Float32" is undefined'),
    ("compiler-too-new-for-source", "a.h:1:1: error: unknown type name 'uint32_t'"),
    ("cuda-not-found", "ERROR: Skipping '//a:b': no such package '@local_config_cuda//'\nCould not find any cuda.h"),
    ("cuda-not-found", "UserInputError: Invalid TF_CUDA_VERSION setting was provided 10 times in a row."),
    ("compiler-unsupported-flag", "/usr/bin/ld.gold: --push-state: unknown option"),
    ("python-dependency", "Error in fail: Could not find requirements_lock.txt file"),
    ("missing-tool", "Error applying patch command:\nsh: patch: not found"),
    ("missing-tool", "unable to execute 'x86_64-linux-gnu-gcc': No such file or directory"),
    ("illegal-instruction", "[1]    123 illegal hardware instruction (core dumped)  python"),
    ("libc-too-old", "ImportError: a.so: symbol _Z1a, version GLIBCXX_3.4.22 not defined in file libstdc++.so.6"),
    ("ccache", "/usr/lib64/ccache/gcc: invalid option -- 'E'"),
    ("import-from-source-tree", "ImportError: No module named 'tensorflow.python._pywrap_tensorflow_internal'"),
    ("cuda-runtime-missing", "Failed to initialize NVML: Driver/library version mismatch"),
    ("abi-mismatch", "TypeError: __init__() got an unexpected keyword argument 'serialized_options'"),
    ("wrong-build-target", "ERROR: no such target '@@//tensorflow/tools/pip_package:wheel': not declared"),
    ("patch-failed", "Hunk #1 FAILED at 12."),
]  # fmt: skip
HEALTHY = [
    # A wheel with CUDA on a host without a GPU.
    "2024-01-01 00:00:00.0: I cudart_stub.cc:31] Could not find cuda drivers on your machine, GPU will not be used.\n"
    "2024-01-01 00:00:00.0: E cuda_dnn.cc:9261] Unable to register cuDNN factory: Attempting to register factory\n"
    "2024-01-01 00:00:00.0: W py_utils.cc:38] TF-TRT Warning: Could not find TensorRT\n"
    "2024-01-01 00:00:00.0: E stream_executor_internal.h:177] SetPriority unimplemented for this stream.",
    "E0000 00:00:1.0 7 cuda_platform.cc:51] failed call to cuInit: UNKNOWN ERROR (303)\n"
    "W0000 00:00:1.0 7 gpu_device.cc:2342] Cannot dlopen some GPU libraries.\nSkipping registering GPU devices...",
    "W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: cannot open shared object file",
    # A small card that drives the screen.
    "I gpu_device.cc:1] Ignoring visible gpu device (device: 1, compute capability: 6.1) with core count: 2.",
    "2024-01-01 00:00:00.0: E cuda_driver.cc:266] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device",
    "WARNING: failed to write to the disk cache: No space left on device",
    "  WARNING: Retrying (Retry(total=0)) after connection broken by 'ReadTimeoutError: x'",
    "Dec 25 07:00:00 node1 bazel[12]: WARNING: Download from u failed: PKIX path building failed",
    "[node1] #12 34.56 WARNING: Download from u failed: PKIX path building failed",
    'a.h(12): warning #20012-D: x\n    errors::Internal("Cannot allocate memory");',
    "  ERROR: Command errored out with exit status 1:\n    Running setup.py install for h5py ... done",
    "",
    "a.cc:7:3: warning: unused variable 'error' [-Wunused-variable]\n    7 |   puts(\"ERROR: out of memory\");",
    "[12 / 90] Compiling tensorflow/core/platform/error_logging.cc; 3s local",
    ACTION + KILLED + END + "INFO: Build completed successfully, 9 total actions",
    "ERROR: pip's dependency resolver does not currently take into account all the packages that are installed.",
    "2024-01-01 00:00:00.0: E cuda_driver.cc:271] failed call to cuInit: UNKNOWN ERROR (303)",
    "Could not find any cuda.h matching version '' in any subdirectory:\nAsking again\nConfiguration finished",
    "W0000 00:00:1.0      7 dso_loader.cc:64] dlerror: libnvinfer.so.7: cannot open shared object file: No such file",
]


def causes(log):
    return [finding["cause"] for finding in diagnose(log)]


@pytest.mark.parametrize(("cause", "message"), FAILURES)
def test_the_root_cause_comes_first(cause, message):
    assert causes(ACTION + message + END)[0] == cause


@pytest.mark.parametrize("log", HEALTHY)
def test_warnings_retries_and_noise_are_no_failures(log):
    assert causes(log) == []


@pytest.mark.parametrize(
    "log",
    [
        END,
        "KeyError: 'x'",
        "Segmentation fault",
        "make: *** [all] Error 2",
        "Aborted",
        "Bus error",
        "Terminated",
        "E: Unable to locate package a",
        "Error in fail: no",
        "Build failed",
        "bash: ./configure: Permission denied",
        "2020-01-01 00:00:00.0: F a.cc:1] no",
    ],
)
def test_a_failure_without_a_signature_is_unknown(log):
    assert causes(log) == ["unknown"]


def test_a_failure_after_a_successful_build_counts():
    assert causes(f"{KILLED}\nINFO: Build completed successfully\ncp: No space left on device") == ["disk-full"]


@given(st.integers(-90, 10), st.sampled_from(["\n", "\r\n", "\r"]))
def test_colours_line_ends_and_bad_bytes_hide_nothing_at_a_blocks_edge(shift, ending):
    line = "g++: \x1b[01;31m\x1b[Kfatal error: \x1b[m\x1b[KKilled signal terminated program cc1plus"
    log = "\udcff" + " " * (BLOCK_SIZE + shift) + ending + line + ending
    assert [finding["line"] for finding in diagnose(log)] == [KILLED]


def test_a_message_inside_an_endless_line_is_quoted_briefly(tmp_path):
    (tmp_path / "log").write_bytes(
        b"\xff" * 3 * BLOCK_SIZE + b"No space left on device" + b"error " * (BLOCK_SIZE // 4)
    )
    (finding,) = diagnose_file(str(tmp_path / "log"))
    assert "No space left on device" in finding["line"]
    assert len(finding["line"]) <= 1000


def test_a_quoted_line_holds_no_credential():
    (finding,) = diagnose("fatal: unable to access 'https://me:hunter2@host.test/tf/': 403")
    assert finding["line"] == "fatal: unable to access 'https://host.test/tf/': 403"


def test_the_filter_refuses_what_is_not_text():
    with pytest.raises(AnsibleFilterError, match="bad-setting"):
        diagnose(None)


def test_grep_accepts_the_signatures():
    patterns = "\n".join(pattern for signature in SIGNATURES for pattern in signature.patterns)
    found = subprocess.run(["grep", "-E", "-e", patterns], input=f"fine\n{KILLED}\n", capture_output=True, text=True)
    assert found.stdout == KILLED + "\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.cc:3:1: error: no viable overloaded '='", "compile-error"),
        ("/usr/bin/ld: b.o: multiple definition of `f'", "compile-error"),
        ("ld.lld: error: duplicate symbol: f", "compile-error"),
        ("KeyError: 'nvcc_path'", "compile-error"),
        ("ptxas fatal   : Unresolved extern function 'f'", "compile-error"),
    ],
)
def test_a_tools_own_words_are_quoted_and_not_bazels_summary(line, cause):
    driver = "\ncollect2: error: ld returned 1 exit status" * ("ld" in line)
    assert [(found["cause"], found["line"]) for found in diagnose(ACTION + line + driver + END)] == [(cause, line)]


@pytest.mark.parametrize("line", ["Error in fail: not today", "ValueError: not today", "tar: cannot open a"])
def test_a_rules_or_scripts_own_words_are_quoted(line):
    above = "ERROR: /w/BUILD:2:9: in wheel rule //:wheel:\nTraceback (most recent call last):\n"
    (finding,) = diagnose(above + line + "\nERROR: Analysis of target '//:wheel' failed; build aborted:" + END)
    assert (finding["cause"], finding["line"]) == ("unknown", line)


def traceback(line, *files):
    frames = "".join(f'  File "{file}", line 1, in <module>\n    raise ImportError("a: b")\n' for file in files)
    return f'Traceback (most recent call last):\n  File "/home/u/run.py", line 1, in <module>\n{frames}{line}\n'


def advises(log, name):
    return diagnose(log)[0]["remedy"] == SIGNATURE_NAMED[name].advice


SITE = "/env/lib/python3.12/site-packages/"
NO_IMP = "ModuleNotFoundError: No module named 'imp'"
NO_DECODE = "AttributeError: 'str' object has no attribute 'decode'"
NO_ALIAS = "AttributeError: module 'numpy' has no attribute 'object'."
NO_PYWRAP = "ImportError: No module named pywrap_tensorflow_internal"


@pytest.mark.parametrize(
    ("line", "files", "name"),
    [
        (NO_IMP, [SITE + "tensorflow/python/a.py"], "removed-from-python"),
        (NO_IMP, [SITE + "tensorflow/a.py", SITE + "astor/a.py", "<frozen importlib._bootstrap>"], "old-dependency"),
        (NO_IMP, [SITE + "flatbuffers/compat.py"], "flatbuffers-of-2018"),
        (NO_IMP, [], "own-program"),
        (NO_DECODE, [SITE + "tensorflow/python/keras/saving/hdf5_format.py"], "h5py-3"),
        (NO_DECODE, [SITE + "redis/client.py"], "exception"),
        (NO_DECODE, [], "own-exception"),
        (NO_ALIAS, [SITE + "tensorflow/dtypes.py", SITE + "numpy/__init__.py"], "numpy-aliases"),
        (NO_ALIAS, [SITE + "numpy/__init__.py"], "own-program"),
        (NO_PYWRAP, ["tensorflow/python/pywrap_tensorflow.py"], "source-tree"),
        (NO_PYWRAP, [SITE + "tensorflow/python/pywrap_tensorflow.py"], "no-compiled-parts"),
        ("MemoryError", [SITE + "pip/_vendor/a.py"], "python-memory"),
        ("MemoryError", ["/o/bazel-out/a.runfiles/a.py"], "killed"),
    ],
)
def test_the_remedy_depends_on_whose_code_raised_the_error(line, files, name):
    assert advises(traceback(line, *files), name)
    assert advises("".join(f"node1: {row}\n" for row in traceback(line, *files).splitlines()), name)


def test_an_earlier_traceback_is_not_taken_for_that_of_a_later_error():
    assert advises(traceback("KeyError: 'a'", SITE + "flatbuffers/a.py") + NO_IMP, "removed-from-python")


@pytest.mark.parametrize("shift", range(10, 250, 40))
def test_a_traceback_is_followed_across_a_blocks_edge(shift):
    log = " " * (BLOCK_SIZE - shift) + "\n" + traceback(NO_IMP, SITE + "flatbuffers/compat.py")
    assert advises(log, "flatbuffers-of-2018")


@pytest.mark.parametrize(
    ("log", "name"),
    [
        ("a.cu.cc(4): error: no matching function", "nvcc-kernel"),
        ("a.h:4:1: error: no matching function\n1 error generated when compiling for sm_86.", "clang-kernel"),
        ("a.cu.cc:4:1: error: no matching function", "compiler-message"),
        (
            "a.c:1:1: error: no f [-Wimplicit-function-declaration]\nERROR: Failed building wheel for a",
            "source-package",
        ),
        ("urllib.error.URLError: <urlopen error timed out>", "transfer"),
        ("ERROR: git@h.test: Permission denied (publickey).", "ssh-key"),
        ("OSError: Could not find library geos_c", "exception"),
    ],
)
def test_the_remedy_is_for_the_tool_that_failed(log, name):
    assert [finding["remedy"] for finding in diagnose(log)] == [SIGNATURE_NAMED[name].advice]
