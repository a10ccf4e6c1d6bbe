import sys

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from tests.support.builds import OPTIONS


@pytest.fixture
def options():
    return dict(OPTIONS)


@pytest.fixture
def home(tmp_path):
    return Home(str(tmp_path / "tf home"))


@pytest.fixture
def job(home):
    return {
        "format": 1,
        "id": "a1",
        "home": home.root,
        "builder": "node1",
        "recipe": {},
        "package": "tensorflow",
        "version": "2.14.1",
        "origin": {"kind": "git", "location": "/srv/tf", "ref": "v2.14.1", "revision": "0" * 40, "patches": []},
        "toolchain": {
            "python": {"path": sys.executable, "version": "3.11.2"},
            "compiler": {"path": "/usr/bin/gcc", "kind": "gcc", "version": "12.2.0", "assembler": "2.40"},
            "bazel": {"path": "bazel", "version": "6.5.0"},
            "cuda": [],
            "requirements": [],
            "path": ["/usr/bin", "/bin"],
            "environment": {},
        },
        "configure_env": {"PYTHON_BIN_PATH": sys.executable},
        "bazel_flags": ["--config=opt"],
        "targets": ["//tensorflow:wheel"],
        "packaging": "wheel",
        "constraints": [],
        "companions": None,
        "distdir": [],
        "repositories": {},
        "tests": [],
        "system_libs": [],
        "notes": {"constraints": [], "fixes": []},
        "cpu_flags": [],
    }
