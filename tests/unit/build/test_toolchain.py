import subprocess
import sys

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.toolchain import (
    build_environment,
    pip_environment,
)
from tests.support.users import package


def fetch_as_bazel_does(environment, folder):
    """rules_python's whl_library runs `pip wheel` in Bazel's environment, isolated unless its variable says no."""
    isolated = [] if environment.get("RULES_PYTHON_PIP_ISOLATED", "1").lower() in ("0", "false") else ["--isolated"]
    pip = [sys.executable, "-m", "pip", *isolated, "wheel", "--no-index", "--disable-pip-version-check", "--no-deps"]
    subprocess.run([*pip, "arrays==1.0"], env=environment, cwd=folder, check=True, capture_output=True)
    return [path.name for path in folder.glob("*.whl")]


def test_bazels_own_pip_uses_the_mirror_in_tf_network_env(job, tmp_path):
    wheel = package(tmp_path / "mirror", "arrays")
    environment = build_environment(job, {"PIP_FIND_LINKS": str(wheel.parent)})
    assert fetch_as_bazel_does(environment, tmp_path) == [wheel.name]


@pytest.mark.parametrize("name", [".config/pip/pip.conf", ".pip/pip.conf"])
def test_bazels_own_pip_uses_the_mirror_in_the_users_own_file(job, tmp_path, monkeypatch, name):
    wheel, file = package(tmp_path / "mirror", "arrays"), tmp_path / "user" / name
    file.parent.mkdir(parents=True)
    file.write_text(f"[global]\nfind-links = {wheel.parent}\n")
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    assert fetch_as_bazel_does(build_environment(job, {}), tmp_path) == [wheel.name]
    assert build_environment(job, {"PIP_CONFIG_FILE": "/etc/other.conf"})["PIP_CONFIG_FILE"] == "/etc/other.conf"
    assert "PIP_CONFIG_FILE" not in pip_environment(job, {})
