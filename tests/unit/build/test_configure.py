"""Running ./configure, and what is refused or mended before a compile."""

import ast
import os
import sys
import time
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import (
    _ask_bazel,
    complete_checkout,
    run_configure,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.configure import configure as configure_job
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log, processes_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.toolchain import (
    build_environment,
    network_variables,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.patches import RULE_FILE

ANSWERS = "open('.tf_configure.bazelrc', 'w').write('build --action_env A=1')"

BAZEL = """#!/bin/sh
echo "$*" >> "$0.calls"
echo 'Error in download_and_extract: Error downloading [https://host.test/a.tgz] to /a: PKIX path building failed'
exit 1
"""


@pytest.fixture
def configure(job, home):
    folder = home.build(job["id"])

    def run(program, seconds=120):
        script = Path(folder.checkout, "configure")
        script.parent.mkdir(parents=True)
        script.write_text(f"#!{sys.executable}\n{program}\n")
        script.chmod(0o755)
        run_configure(folder, build_environment(job, {}), Log(folder.log), seconds)
        return folder

    return run


def test_a_question_without_an_answer_is_quoted_and_takes_no_default(configure):
    program = "print('No XLA.\\n')\ntry:\n input('Do you wish to build with ROCm? [y/N]: ')\nexcept EOFError:\n pass"
    with pytest.raises(FleetError) as refusal:
        configure(program)
    assert refusal.value.message.endswith('"Do you wish to build with ROCm? [y/N]:"')
    assert "tf_configure_env" in refusal.value.remedy


def test_a_question_that_follows_a_rejected_answer_has_that_cause(configure):
    with pytest.raises(FleetError, match=r"(?s)unsupported-compute-capability: .*Please specify"):
        configure("print('Invalid compute capability: 6,1')\ninput('Please specify a list: ')")


def test_an_emptied_configure_is_not_blamed_on_the_settings_and_loses_its_checkout(configure, job, home):
    stamp = Path(home.build(job["id"]).checkout, ".tffleet-source.json")
    with pytest.raises(FleetError, match=r"unknown: .*script is empty or damaged"):
        configure("open('.tffleet-source.json', 'w')")
    assert not stamp.exists()


def test_a_configure_that_never_ends_is_ended_with_its_children(configure, job, home):
    program = "import subprocess\nsubprocess.Popen(['sleep', '600'], start_new_session=True).wait()"
    with pytest.raises(FleetError, match="had not ended"):
        configure(program, seconds=0.5)
    assert not processes_of(home.build(job["id"]))


def test_a_home_with_a_space_is_refused_as_bazel_would(job, options):
    with pytest.raises(FleetError, match=r"tf_home is `.*`, which holds ' '"):
        configure_job(job, options, {}, 1, check_mode=True)


def test_the_native_flag_that_old_releases_add_for_tools_is_dropped(configure):
    written = "build:opt --copt=-O3\\nbuild:opt --host_copt=-march=native\\n"
    folder = configure(f"open('.tf_configure.bazelrc', 'w').write('{written}')")
    assert Path(folder.checkout, ".tf_configure.bazelrc").read_text() == "build:opt --copt=-O3\n"


def test_the_log_keeps_odd_bytes_and_no_credential(configure):
    folder = configure(f"import os\nos.write(1, b'\\xff via http://me:sec')\nos.write(1, b'ret@proxy/')\n{ANSWERS}")
    assert Path(folder.log).read_bytes().endswith(b"\xff via http://proxy/\n")


def test_of_a_logins_variables_only_proxies_and_mirrors_reach_the_build(job):
    login = {"https_proxy": "p", "PIP_INDEX_URL": "i", "MIRROR": "m", "TF_NEED_CUDA": "1", "PYTHONPATH": "/x"}
    environment = build_environment(job, network_variables(login | {"HOME": "/home/me"}, ["MIRROR", "HOME"]))
    assert set(login) & set(environment) == {"https_proxy", "PIP_INDEX_URL", "MIRROR"}
    assert all(os.path.commonpath([environment[name], job["home"]]) == job["home"] for name in ("HOME", "TMPDIR"))


def test_a_source_with_windows_line_endings_is_named_as_such(configure):
    with pytest.raises(FleetError, match=r"Windows line endings.*core\.autocrlf"):
        configure("pass\r")


def test_a_download_that_bazel_cannot_make_is_refused_before_any_compile(job, home, options, tmp_path, monkeypatch):
    bazel, folder, sleep = tmp_path / "bazel", home.build(job["id"]), time.sleep
    bazel.write_text(BAZEL)
    bazel.chmod(0o755)
    job["toolchain"]["bazel"]["path"] = str(bazel)
    Path(folder.checkout).mkdir(parents=True)
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))

    with pytest.raises(FleetError, match=r"download-failed.*PKIX"):
        _ask_bazel(job, options, {}, Log(folder.log))

    assert all("--nobuild" in call for call in (tmp_path / "bazel.calls").read_text().splitlines())


def test_the_wheel_action_gets_bazels_path_once(tmp_path):
    job = {"home": str(tmp_path), "id": "a", "origin": {"kind": "git"}}
    complete_checkout(job)  # a release without the rule
    rule = tmp_path / "builds/a/checkout" / RULE_FILE
    rule.parent.mkdir(parents=True)
    rule.write_text("def pack(ctx):\n    ctx.actions.run(\n        outputs = [],\n    )\n")
    complete_checkout(job)
    complete_checkout(job)
    (call,) = (node for node in ast.walk(ast.parse(rule.read_text())) if isinstance(node, ast.Call))
    assert [ast.unparse(keyword) for keyword in call.keywords] == ["use_default_shell_env=True", "outputs=[]"]
