"""TensorFlow 2.14.1's own ./configure and BUILD files, through the roles, with a real Bazel."""

import json

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.repositories import MADE_OF
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.xnnpack import XNNPACK_MADE_OF
from tests.support import tools
from tests.support.debian_source import share_downloads

PLAYBOOK = """
- ansible.builtin.import_playbook: tffleet.tensorflow.survey
  vars: {tffleet_purpose: build}
- hosts: all
  gather_facts: false
  vars:
    ids: "{{ query('tffleet.tensorflow.planned', 'builds', 'here') }}"
    order: "{{ lookup('tffleet.tensorflow.planned', 'order', ids[0]) }}"
    source_order: "{{ order }}"
    provision_order: "{{ order }}"
    provision_needs: "{{ order | tffleet.tensorflow.needs(source_result.checkout) }}"
    configure_order: "{{ order }}"
    configure_job: "{{ order | tffleet.tensorflow.job(source_result.checkout, provision_result.toolchain) }}"
  tasks:
    - {ansible.builtin.include_role: {name: "tffleet.tensorflow.{{ item }}"}, loop: [source, provision, configure]}
"""


@pytest.fixture
def home(tmp_path):
    share_downloads(tmp_path / "tf")
    return tmp_path / "tf"


@pytest.fixture
def configure(local_controller, home, tmp_path):
    settings = {"tf_source": "debian", "tf_version": "2.14.1", "tf_package": "tflite_runtime", "tf_cpu": "Clovertown"}
    settings |= {"tf_home": home, "tf_python": tools.SYSTEM_PYTHON, "tf_min_free_disk": 10}
    local_controller.inventory(settings, hosts={"here": {"ansible_connection": "local"}})
    (tmp_path / "configure.yml").write_text(PLAYBOOK)
    environment = {
        "PATH": f"{tools.bazel().parent}:{local_controller.environment['PATH']}",
        "ANSIBLE_COLLECTIONS_PATH": "collections",
        # Neither may reach configure or Bazel.
        "TF_NEED_ROCM": "1",
        "TF_SYSTEM_LIBS": "zlib",
    }
    (local_controller.home / ".bazelrc").write_text("build --no_such_option\n")
    return lambda **extra: local_controller.playbook(tmp_path / "configure.yml", env=environment, extra=extra)


def test_the_real_configure_runs_unattended_and_bazel_accepts_the_options(configure, home):
    configure(tf_copts=["-O3"]).succeeded()

    (folder,) = (home / "builds").iterdir()
    answers, log = (folder / "checkout/.tf_configure.bazelrc").read_text(), (folder / "configure.log").read_text()
    python = json.loads((folder / "job.json").read_text())["toolchain"]["python"]["path"]
    assert f'PYTHON_BIN_PATH="{python}"' in answers
    assert "zlib" not in answers
    assert "--copt=-march=core2" in (folder / "bazelrc").read_text()
    assert "Configuration finished" in log
    assert "Analyzed target //tensorflow/lite/python/interpreter_wrapper" in log
    libraries = {item["name"]: item for item in json.loads((folder / "libraries.json").read_text())["libraries"]}
    assert (libraries["eigen_archive"]["package"], libraries["eigen_archive"]["version"]) == ("libeigen3-dev", "3.4.0")
    assert {name for name, item in libraries.items() if item["version"]} == {*MADE_OF, *XNNPACK_MADE_OF}
    assert not list(folder.glob("bazel/execroot/**/*.o"))

    assert configure(tf_copts=["-O3"]).succeeded().changed == 0


@pytest.mark.slow
def test_what_the_real_configure_or_bazel_refuses_is_named(configure, local_controller):
    asked = configure(tf_configure_env={"TF_SET_ANDROID_WORKSPACE": "1"})
    assert asked.status != 0
    assert "home path of the Android NDK" in " ".join(asked.stdout.split())
    assert "tf_configure_env" in asked.stdout

    refused = configure(tf_bazel_flags=["--no_such_option"])
    assert refused.status != 0
    assert "cause: bad-setting" in refused.stdout
    (log,) = [path for path in local_controller.wheelhouse.glob("logs/*") if str(path) in refused.stdout]
    assert "Unrecognized option: --no_such_option" in log.read_text()
