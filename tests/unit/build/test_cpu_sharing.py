"""A real Bazel compiles a small workspace with TensorFlow's layout, for two kinds of CPU."""

import json
import platform
import re
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazel import Bazel
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import Remote
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.job import write_options
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.queries import record_work, stored_work
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from tests.support import tools
from tests.support.machine import REPOSITORY

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the flags are those of x86-64")

PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'
EIGEN, ABSL = "@eigen_archive//:all_of_it", "@com_google_absl//:all_of_it"
# A source, its rule's further attributes, and whether it keeps the CPU's flags.
SOURCES = [
    ("llvm-project/llvm/ir.cc", "", False),
    ("llvm-project/llvm/c++,@odd.cc", "", False),
    ("llvm-project/llvm/uses_abseil.cc", f"deps = ['{ABSL}']", False),
    ("llvm-project/llvm/sees_eigen.cc", f"deps = ['{EIGEN}']", True),
    ("llvm-project/llvm/tests_the_cpu.cc", "", True),
    ("unheard_of/codec.cc", "", True),
    ("unheard_of/own_flag.cc", "copts = ['-mavx512f']", True),
    ("main/tensorflow/compiler/pass.cc", "", False),
    ("main/tensorflow/core/kernels/plain.cc", "copts = ['-msse3']", True),
]


def write_workspace(folder, build_text=""):
    files = {
        "eigen_archive/packet.h": "#ifdef __AVX__\n#endif\n",
        "com_google_absl/absl/base/config.h": "#ifdef __SSSE3__\n#endif\n",
        **{f"{name}/BUILD": PUBLIC + "cc_library(name = 'all_of_it')" for name in ("eigen_archive", "com_google_absl")},
    }
    labels = []
    for number, (path, attributes, _) in enumerate(SOURCES):
        repository, _, source = path.partition("/")
        files[path] = "#ifdef __AVX2__\n#endif\n" if "tests_the_cpu" in path else ""
        rule = f"cc_library(name = 'r{number}', srcs = ['{source}'], {attributes})\n"
        files[f"{repository}/BUILD"] = files.get(f"{repository}/BUILD", PUBLIC) + rule
        labels.append(f"@{repository}//:r{number}".replace("@main", ""))
    labels += [":picky"] if build_text else []
    files["main/BUILD"] += f"cc_binary(name = 'wheel.so', linkshared = 1, deps = {labels})\n{build_text}"
    others = {path.partition("/")[0] for path in files} - {"main"}
    files |= {f"{name}/WORKSPACE": "" for name in others}
    for path, text in files.items():
        place = Path(folder.checkout, path.removeprefix("main/") if path.startswith("main/") else f"../{path}")
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(text)
    rules = REPOSITORY / "tests/standins/template/third_party"  # Bazel would download these
    places = {name: f"../{name}" for name in others} | {name: rules / name for name in ("rules_cc", "rules_java")}
    declared = "".join(f"local_repository(name = '{name}', path = '{path}')\n" for name, path in places.items())
    Path(folder.checkout, "WORKSPACE").write_text(declared)


@pytest.fixture
def workspace(job, options, tmp_path):
    """Returns a function that surveys the work for some flags, and gives each source's flags and action key."""
    job |= {"home": str(tmp_path / "home"), "targets": ["//:wheel.so"], "recipe": {"architecture": "x86_64"}}
    job["toolchain"]["bazel"]["path"] = str(tools.bazel())
    folder = Home(job["home"]).build(job["id"])
    Path(folder.root).mkdir(parents=True)
    log = Log(folder.log)

    with Bazel(job, options, Remote({}), {}, log) as bazel:

        def compiles(*cpu, build_text=""):
            write_workspace(folder, build_text)
            job["cpu_flags"] = list(cpu)
            job["bazel_flags"] = ["--experimental_repository_disable_download", *(f"--copt={flag}" for flag in cpu)]
            write_options(folder, job)
            bazel.replace_cpu_flags(())
            record_work(bazel, job, log, lambda _: None)
            bazel.replace_cpu_flags(stored_work(folder).options)
            answer = tmp_path / "answer.json"
            query = ['mnemonic("CppCompile", deps(//:wheel.so))']
            bazel.run(["aquery", "--output=jsonproto"], query, lambda _: None, answer=str(answer))
            return {
                re.sub("^external/|^(?=tensorflow/)", lambda found: "" if found[0] else "main/", source): (
                    [word for word in words if word.startswith("-m")],
                    action["actionKey"],
                )
                for action in json.loads(answer.read_text())["actions"]
                for words in [action["arguments"]]
                for source in [words[words.index("-c") + 1]]
            }

        yield compiles


def test_only_code_without_kernels_is_shared_and_the_rest_keeps_all_its_flags(workspace):
    flags = ("-march=haswell", "-mno-avx512f")
    one, other = workspace(*flags), workspace("-march=znver2")
    for path, _, is_tuned in SOURCES:
        assert (set(flags) <= set(one[path][0])) == is_tuned, path
        assert (one[path][1] != other[path][1]) == is_tuned, path
    assert one["unheard_of/own_flag.cc"][0][-1] == "-mavx512f"

    # A rule that looks at --copt would get other flags, so nothing is shared.
    rules = """
config_setting(name = "masked", values = {"copt": "-mno-avx512f"})
cc_library(name = "picky", srcs = ["tensorflow/compiler/pass.cc"], copts = select({
    ":masked": [], "//conditions:default": ["-mavx512f"]}))
"""
    assert all(set(flags) <= set(found) for found, _ in workspace(*flags, build_text=rules).values())
