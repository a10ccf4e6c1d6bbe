"""What the second gate reads from setup.py and decides about TensorFlow I/O, and what pip then says."""

import http.server
import os
import threading
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.filter.needs import needs
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.check_dependencies import check_dependencies
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.package import (
    for_newer_pythons,
    package_companion,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import requirements_beside
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.dependencies import Dependencies
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.instructions.companions import GCS, IO, io_options
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.setup_script import required_packages

SETUP = "tensorflow/tools/pip_package/setup.py"
SCRIPT = """
import os, platform, sys
REQUIRED_PACKAGES = [
    'plain >= 1.0',
    ('bracketed'),
    'joined ; os_name == ' + '"posix"',
    'little' if sys.byteorder == 'little' else None,
    'older' if sys.version_info.minor <= 13 else 'newer',
    standard_or_nightly('standard', 'nightly'),
    'undecided' if os.environ.get('ANYTHING') else 'nor-this',
    '--index-url=file:///elsewhere',
]
REQUIRED_PACKAGES = [p for p in REQUIRED_PACKAGES if p is not None]
if sys.version_info.major == 3:
  REQUIRED_PACKAGES.append('three')
else:
  REQUIRED_PACKAGES += ['two']
if sys.version_info < (3, 4) and not 'tf_nightly' in project_name:
  REQUIRED_PACKAGES.extend(['backport'])
if platform.system() == 'Linux' and platform.machine() == 'x86_64':
  REQUIRED_PACKAGES.append(['intel'])
if collaborator_build:
  REQUIRED_PACKAGES = ['collaborator']
"""


@pytest.mark.parametrize(
    ("python", "machine", "names"),
    [
        ("3.11", "x86_64", "little older standard three intel"),
        ("3.14", "aarch64", "little newer standard three"),
        ("2.7", "s390x", "older standard two backport"),
    ],
)
def test_conditions_are_decided_for_the_target(python, machine, names):
    found = [requirement.name for requirement in required_packages(SCRIPT, python, machine)]
    assert found == ["plain", "bracketed", "joined", *names.split()]


def test_the_script_is_never_run(tmp_path):
    touch = f"open({str(tmp_path / 'ran')!r}, 'w')"
    script = f"{touch}\nREQUIRED_PACKAGES = ['six', {touch}.name]\nif {touch}:\n  REQUIRED_PACKAGES = []\n"
    assert [str(requirement) for requirement in required_packages(script, "3.9", None)] == ["six"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("script", ["", "print 'two'", "\0", "REQUIRED_PACKAGES = [1 + 'a']", "(" * 5000])
def test_a_script_that_cannot_be_read_leaves_the_verdict_to_the_runner(script):
    assert required_packages(script, "3.9", None) == []


@pytest.mark.parametrize(
    ("values", "unpublished", "packages"),
    [
        ({}, False, []),
        ({}, True, [GCS]),
        ({"companions": [GCS]}, False, [GCS]),
        ({"companions": [IO]}, False, [IO, GCS]),
    ],
)
def test_what_is_built_from_source(ask, checkout, values, unpublished, packages):
    wanted = Dependencies(ask("2.7.0", python="3.9", **values).order, checkout("2.7.0"))
    assert wanted.companions(unpublished) == (packages, [])
    assert (wanted.requirements, wanted.io_version) == (["six>=1.10.0"], "0.23.1")
    assert wanted.buildable == (None if values else "tensorflow-io-gcs-filesystem>=0.21.0")


@pytest.mark.parametrize(
    ("era", "values", "setting"),
    [
        ("2.7.0", {"monolithic": True}, "tf_monolithic"),
        ("2.7.0", {"io_version": "0.20.0"}, "tf_io_version"),
        ("2.20.0", {}, "tf_io_version"),
    ],
)
def test_a_missing_wheel_that_cannot_be_built_is_refused(ask, checkout, era, values, setting):
    tree = checkout(era, {SETUP: "REQUIRED_PACKAGES = ['tensorflow_io_gcs_filesystem >= 0.21.0']"})
    (problem,) = Dependencies(ask(era, python="3.9", **values).order, tree).companions(unpublished=True)[1]
    assert (problem.cause, setting in problem.remedy) == ("python-dependency", True)


@pytest.mark.parametrize(
    ("version", "values"),
    [
        ("2.7.0", {"monolithic": True}),
        ("2.7.0", {"bazel_flags": "--config monolithic"}),
        ("2.7.0", {"package": "tflite_runtime"}),
        ("2.4.1", {}),
        ("2.18.0", {}),
    ],
)
def test_the_plan_refuses_companions_that_cannot_be_built(ask, version, values):
    (error,) = ask(version, companions=[IO], **values).errors
    assert (error.cause, "tf_companions" in error.message) == ("bad-setting", True)


@pytest.mark.parametrize(("constraints", "requirements"), [([], []), (["numpy<1.24"], ["numpy"])])
def test_lite_asks_pip_only_about_a_users_bounds(ask, checkout, constraints, requirements):
    wanted = Dependencies(ask("2.14.1", package="tflite_runtime", constraints=constraints).order, checkout("2.14.1"))
    assert (wanted.requirements, wanted.buildable) == (requirements, None)


@pytest.mark.parametrize(("files", "bazel"), [({".bazelversion": "5.1.1\n"}, "5.1.1"), ({}, "4.0.0")])
def test_tensorflow_io_gets_its_own_bazel_if_it_names_one(ask, checkout, files, bazel):
    order = ask("2.7.0", python="3.9", bazel_version="4.0.0").order
    assert needs(order, checkout("2.7.0"), {"files": files})["bazel"] == bazel


def test_tensorflow_io_is_compiled_for_the_target_and_without_tensorflows_options(ask):
    settings = ask("2.7.0", bazel_flags="--config=v1", io_bazel_flags="--copt=-march=native --copt=-w").recipe.settings
    assert io_options(settings, ["-march=core2"])[2:] == ["--copt=-march=core2", "--copt=-w"]


def test_only_the_upper_bound_on_python_is_lifted():
    script = 'setup(python_requires=">=3.7, !=3.8.0, <3.10", install_requires=["numpy<2"])'
    assert for_newer_pythons(script) == script.replace(", <3.10", "")


def test_a_companion_without_its_library_is_refused(tmp_path):
    def make_wheel(_arguments):
        with zipfile.ZipFile(tmp_path / f"{GCS}-0.23.1-cp310-cp310-linux_x86_64.whl", "w") as wheel:
            wheel.writestr(f"{GCS}/__init__.py", "")

    with pytest.raises(FleetError, match="holds a compiled library"):
        package_companion(GCS, str(tmp_path), str(tmp_path), make_wheel)


def test_no_index_is_asked_for_what_was_built():
    required = ["TensorFlow (<2.8)", "tensorflow-io-gcs-filesystem>=0.21; os_name=='posix'", "tensorflow-estimator"]
    assert requirements_beside(required, ["tensorflow", GCS]) == ["tensorflow-estimator"]


class _HangingUp(http.server.BaseHTTPRequestHandler):
    def handle(self):
        pass


@pytest.mark.parametrize("answers", [True, False])
def test_an_index_that_does_not_answer_is_not_taken_for_one_without_the_wheel(ask, checkout, tmp_path, answers):
    job = vars(ask("2.7.0", python="3.9").job(checkout("2.7.0"))) | {"home": str(tmp_path)}
    job["toolchain"] |= {"path": ["/usr/bin"], "environment": {}}
    with http.server.HTTPServer(("127.0.0.1", 0), _HangingUp) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        index = tmp_path.as_uri() if answers else f"http://127.0.0.1:{server.server_port}"
        network = {"PIP_INDEX_URL": index, "PIP_RETRIES": "1", "PIP_CONFIG_FILE": os.devnull, "PIP_NO_CACHE_DIR": "1"}
        verdict = check_dependencies(job, [], GCS, network)
        server.shutdown()
    assert (verdict.unpublished, len(verdict.errors)) == ((True, 0) if answers else (False, 1))
