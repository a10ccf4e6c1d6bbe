"""Failures that come from where a tool runs and what it finds there, which no setting can bring about."""

import shutil
import sys
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.toolchain import build_environment
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import Interpreter
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.verify import verify
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import toolchain
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from tests.support.facts import compiler, python


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return str(path)


def test_a_build_finds_its_own_python_under_that_plain_name_and_no_link_to_ccache(tmp_path, monkeypatch):
    own, gcc = program(tmp_path / "environment/bin/python"), program(tmp_path / "gcc/bin/gcc")
    monkeypatch.setenv("PATH", str(Path(program(tmp_path / "ccache/gcc")).parent))
    monkeypatch.setenv("CC", "ccache gcc")
    provided = {
        "provide_python": python(),
        "provide_environment": python(path=own),
        "provide_compiler": compiler("12.2.0", path=gcc),
        "provide_bazel": {"path": program(tmp_path / "bazel/bazel")},
    }
    for name, tool in provided.items():
        monkeypatch.setattr(toolchain, name, lambda *_, tool=tool, **__: tool)
    home, needs = Home(str(tmp_path / "home")), dict.fromkeys(("python", "compiler", "cuda", "bazel"))
    needs |= {
        "python": {"version": "3.11"},
        "compiler": {"kind": "gcc"},
        "bazel": "6.5.0",
        "requirements": [],
        "bare_requirements": [],
    }
    tools = toolchain.provide_toolchain(ToolCache(home), needs, {"bazel_mirror": None})

    environment = build_environment({"id": "a", "home": home.root, "toolchain": tools, "configure_env": {}}, {})

    assert [shutil.which(name, path=environment["PATH"]) for name in ("python", "gcc")] == [own, gcc]
    assert environment["CC"] == gcc


def test_verification_does_not_import_the_source_tree_that_it_was_started_in(tmp_path, monkeypatch):
    (tmp_path / "tensorflow.py").write_text("raise ImportError('cannot import name build_info')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    build = {"id": None, "package": "tensorflow", "version": "1.4.0", "expected": {}, "folder": "/nowhere/a/b"}
    interpreter = Interpreter(sys.executable, "3", [], "", "", "")
    with pytest.raises(FleetError, match="No module named 'tensorflow'"):
        verify(build, "venv", interpreter, {"model": "", "script": None, "sweep": True}, live=True)
