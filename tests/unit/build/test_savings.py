import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazel import Bazel
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazelrc import Remote
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.savings import (
    precompile,
    remove_precompiled,
    was_compiled_here,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Caches
from tests.support.facts import compiler, host_facts
from tests.support.plans import build_of, plan_for

# A word of each saving's name in the plan, and the start of one of its options.
SAVINGS = {
    "tools": "--distinct_host_configuration=false",
    "-fPIC": "--force_pic",
    "Python 2": "--incompatible_py3_is_default=false",
    "headers": "--per_file_copt=",
    "between Pythons": "--action_env=PYTHON_BIN_PATH=",
}
LITE = {"version": "2.14.1", "package": "tflite_runtime", "source": "debian"}
EXECUTOR = {"remote_executor": "grpc://localhost:1"}
PATCH = {"name": "a.patch", "text": "--- a/BUILD\n+++ b/BUILD\n", "commit": None}
INTERNAL = "tensorflow/lite/kernels/internal"


def host_bazelrc(job, options, folder):
    job["toolchain"]["bazel"]["path"] = "true"
    Path(folder.checkout).mkdir(parents=True, exist_ok=True)
    with Bazel(job, options, Remote({}), {}, Log(folder.log)) as bazel:
        bazel.run(["build"], [], lambda _: None)
        return Path(folder.host_bazelrc).read_text()


@pytest.mark.parametrize(
    ("settings", "gcc", "expected"),
    [
        ({"version": "1.15.0"}, "7.3.1", {"tools", "-fPIC", "Python 2"}),
        ({"version": "1.15.0", "savings": False}, "7.3.1", set()),
        ({"version": "1.15.0", **EXECUTOR}, "7.3.1", {"-fPIC", "Python 2"}),
        ({"version": "1.12.0"}, "7.3.1", {"tools", "-fPIC"}),
        ({"version": "2.12.0"}, "12.2.0", set()),
        ({"version": "2.12.0", "bazel_flags": ("--repo_env=TF_PYTHON_VERSION=3.11",)}, "12.2.0", set()),
        ({"version": "2.14.1"}, "12.2.0", {"between Pythons"}),
        ({"version": "2.14.1", "savings": False}, "12.2.0", set()),
        ({"version": "2.14.1", "system_libs": ("cython",)}, "12.2.0", set()),
        ({"version": "2.14.1", **EXECUTOR}, "12.2.0", set()),
        (LITE, "12.2.0", {"headers", "between Pythons"}),
        (LITE, "11.3.0", {"between Pythons"}),
        (LITE | EXECUTOR, "12.2.0", {"between Pythons"}),
        (LITE | {"savings": False}, "12.2.0", set()),
        (LITE | {"patches": ("a.patch",)}, "12.2.0", set()),
        (LITE | {"source": "/srv/tensorflow"}, "12.2.0", {"between Pythons"}),
    ],
)
def test_bazel_gets_the_savings_that_the_plan_names(job, options, home, settings, gcc, expected):
    facts, survey = {"a": host_facts(compilers=[compiler(gcc)])}, {"patches": {"a.patch": PATCH}}
    build = build_of(plan_for(facts, survey=survey, compiler="gcc", **settings), "a")
    names = [fix["name"] for fix in build.fixes if fix["name"].startswith(("Compile nothing", "Read", "Share"))]
    assert {word for word in SAVINGS if any(word in name for name in names)} == expected
    assert build.id == build_of(plan_for(facts, survey=survey, compiler="gcc", **settings | {"savings": False}), "a").id

    job |= {
        "version": settings["version"],
        "package": build.package,
        "recipe": build.recipe,
        "bazel_flags": build.command[2:-1],
    }
    job["system_libs"] = list(settings.get("system_libs", ()))
    job["origin"] |= {"kind": "debian" if settings.get("source") == "debian" else "git"}
    job["origin"]["patches"] = list(settings.get("patches", ()))
    job["toolchain"]["bazel"]["version"], job["toolchain"]["compiler"]["version"] = build.bazel, gcc
    own = {name: settings[name] for name in ("savings", "remote_executor") if name in settings}
    text = host_bazelrc(job, options | own, home.build(job["id"]))
    assert {word for word, option in SAVINGS.items() if option in text} == expected


def test_no_action_of_lite_is_told_where_its_python_is(job, options, home):
    job["package"], job["origin"]["kind"] = "tflite_runtime", "debian"
    job["toolchain"] |= {"python": {"path": "/env/bin/python"}, "path": ["/env/bin", "/usr/bin", "/bin"]}
    lines = host_bazelrc(job, options, home.build(job["id"])).splitlines()
    assert [line for line in lines if "/env/" in line] == ["build --repo_env=PYTHON_BIN_PATH=/env/bin/python"]
    shared = Path(Caches(home).user_home, "bin")
    assert f'build "--action_env=PATH={shared}:/usr/bin:/bin"' in lines
    assert "exec /env/bin/python" in (shared / "python3").read_text()


def test_actions_find_the_environments_programs_whatever_is_configured_meanwhile(job, options, home, tmp_path):
    def configured(name, version):
        folder = tmp_path / name / "bin"
        folder.mkdir(parents=True)
        for program in (folder / "python", folder / "patchelf"):
            program.write_text(f"#!/bin/sh\necho {name} {program.name}\n")
            program.chmod(0o755)
        job["version"] = version
        job["toolchain"] |= {"python": {"path": str(folder / "python")}, "path": [str(folder), "/usr/bin", "/bin"]}
        return host_bazelrc(job, options, home.build(job["id"]))

    path = re.search(r'--action_env=PATH=([^"\n]+)', configured("new", "2.14.1"))[1]
    configured("old", "2.13.1")
    said = subprocess.check_output("python3; python; patchelf", shell=True, env={"PATH": path}, text=True)
    assert said.splitlines() == ["new python", "new python", "new patchelf"]


def test_gcc_takes_a_precompiled_header_and_one_that_fails_is_named(home):
    folder = home.build("a1")
    checkout, header = Path(folder.checkout), f"{INTERNAL}/optimized/optimized_ops.h"
    files = {
        checkout / header: '#include "ruy.h"\nstatic_assert(WANTED == 1, "");\n',
        checkout / INTERNAL / "reference/reference_ops.h": "#error broken\n",
        checkout / "ceil.cc": "int twice() { return 2 * ruy(); }\n",
        Path(folder.output_base, "external/ruy/ruy.h"): "int ruy();\n",
        Path(folder.tmp, "other"): "",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    gcc = ["gcc", "-O2", "-DWANTED=1", "-iquote", "external/ruy"]
    words = [*gcc, "-MD", "-MF", "bazel-out/rank.d", "-c", "rank.cc", "-o", "bazel-out/rank.o"]

    *unnamed, reason = precompile(folder, json.dumps({"actions": [{"arguments": words}]}), os.environ, 2)
    assert "#error broken" in reason
    assert [text.rpartition(" ")[2] for text in unnamed] == ["op_resolver.cc", "schema_utils.cc"]
    # Here ruy.h cannot be found, so only the precompiled file can supply it.
    use = [*gcc, "-include", header, "-fsyntax-only", "ceil.cc"]
    assert subprocess.run(use, cwd=checkout, capture_output=True, check=False).returncode == 0
    remove_precompiled(folder)
    assert subprocess.run(use, cwd=checkout, capture_output=True, check=False).returncode == 1
    assert os.listdir(folder.tmp) == ["other"]


def test_each_set_of_options_gets_a_precompiled_header_of_its_own(home):
    folder, header = home.build("a1"), "tensorflow/lite/schema/schema_generated.h"
    source = Path(folder.checkout, header)
    source.parent.mkdir(parents=True)
    Path(folder.tmp).mkdir()
    source.write_text("int schema();\n")
    options = {"op_resolver": ["-O3", "-fno-exceptions"], "schema_utils": ["-O2"]}
    commands = [["gcc", *flags, "-include", header] for flags in options.values()]
    actions = [{"arguments": [*words, "-c", f"{name}.cc"]} for name, words in zip(options, commands, strict=True)]

    precompile(folder, json.dumps({"actions": actions}), os.environ, 2)

    source.write_text("#error it was read again\n")
    for words in commands:
        assert subprocess.run([*words, "-fsyntax-only", "-xc++", os.devnull], cwd=folder.checkout).returncode == 0


@pytest.mark.parametrize(
    ("changes", "folders", "expected"),
    [
        ({"configure_env": {"PYTHON_BIN_PATH": "/other/python"}}, "result bazel", True),
        ({}, "bazel", False),
        ({}, "result", False),
        ({"bazel_flags": ["--copt=-mavx"]}, "result bazel", False),
        ({"configure_env": {"CC_OPT_FLAGS": "-O3"}}, "result bazel", False),
        ({"format": 99}, "result bazel", False),
    ],
)
def test_nothing_is_precompiled_for_a_second_python(job, home, changes, folders, expected):
    other, job["configure_env"] = home.build("another"), {}
    for name in folders.split():
        Path(other.root, name).mkdir(parents=True)
    Path(other.job).write_text(json.dumps(job | {"id": "another"} | changes))
    assert was_compiled_here(job) == expected


@pytest.mark.parametrize(
    ("said", "cuda", "expected"),
    [("echo LLD 18.1.3", None, True), ("exit 1", None, False), ("echo LLD 18.1.3", "12.2", False)],
)
def test_an_lld_that_bazel_would_choose_is_told_to_accept_the_version_scripts(
    job, options, home, tmp_path, said, cuda, expected
):
    gcc = tmp_path / "gcc"
    gcc.write_text(f"#!/bin/sh\n{said}\n")
    gcc.chmod(0o755)
    job["toolchain"]["compiler"]["path"], job["recipe"]["cuda"] = str(gcc), cuda
    assert ("--linkopt=-Wl,--undefined-version" in host_bazelrc(job, options, home.build(job["id"]))) == expected


@pytest.mark.parametrize(
    ("settings", "listed", "shallow"), [({}, True, True), ({"savings": False}, False, False), (LITE, False, True)]
)
def test_the_plan_names_the_shallow_fetch_of_a_git_source(settings, listed, shallow):
    plan = plan_for({"a": host_facts()}, **{"version": "2.14.1"} | settings)
    assert any("without its history" in fix["name"] for fix in build_of(plan, "a").fixes) == listed
    assert [order["source"]["shallow"] for order in plan.orders] == [shallow]
