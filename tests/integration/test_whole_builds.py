"""What a build proves, takes from the admin, tests and ships, with real Bazels on the fleet."""

import hashlib
import io
import json
import re
import tarfile

import pytest

from tests.support import builds, standins, tools

DEAD = """--- a/WORKSPACE
+++ b/WORKSPACE
@@ -1,2 +1,7 @@
 workspace(name = "org_tensorflow")
+load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
+http_archive(name = "dead", sha256 = "{sha256}", urls = ["http://127.0.0.1:9/dead-1.0.tar"])
+http_archive(name = "gone", sha256 = "{sha256}", urls = ["http://127.0.0.1:9/gone.tar"], build_file = "//:gone.BUILD")
+load("@dead//:a.bzl", "A")
+load("@gone//:a.bzl", B = "A")

--- /dev/null
+++ b/gone.BUILD
@@ -0,0 +1 @@
+# empty
"""


def one_row(result):
    (row,) = result.json()["hosts"]
    return row


def test_a_linker_that_fails_is_refused_before_anything_is_queued(fleet, controller):
    host = fleet.add("node1")
    settings = builds.settings()
    controller.inventory(settings | {"tf_bazel_flags": [*settings["tf_bazel_flags"], "--host_linkopt=-lnowhere"]})

    row = one_row(controller.tffleet("build", "--json"))

    assert re.search("cannot build a small program: .*-lnowhere", row["message"])
    assert builds.statuses(host) == []


@pytest.mark.in_turns
def test_an_old_release_builds_with_dead_addresses_and_counts_its_actions_ahead(fleet, controller):
    host, archive = fleet.add("node1"), fleet.public / "archives/dead-1.0.tar"
    archive.parent.mkdir()
    with tarfile.open(archive, "w") as tar:
        for name, content in {"a.bzl": b"A = 1\n", "BUILD": b"", "WORKSPACE": b""}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    sha256 = hashlib.sha256(archive.read_bytes()).hexdigest()
    (controller.home / "dead.patch").write_text(DEAD.replace("{sha256}", sha256, 1).format(sha256="0" * 64))
    host.write("/home/tf/gone/a.bzl", "A = 2\n")
    own = {"tf_home": builds.HOME, "tf_install_path": "/home/tf/env", "tf_patches": [controller.home / "dead.patch"]}
    repositories = {"gone": "~/gone"}
    controller.inventory(standins.settings("1.15.0-rc3") | own | {"tf_repositories": repositories})

    row = one_row(controller.tffleet("build", "--json"))

    assert row["cause"] == "download-failed"
    assert f"the repository dead (the file dead-1.0.tar, SHA-256 {sha256})" in row["message"]
    assert "tf_distdir" in row["remedy"]

    controller.playbook("build.yml", extra={"tf_distdir": archive.parent}).succeeded()

    assert standins.report(host, builds.PYTHON)["version"] == "1.15.0-rc3"
    (manifest,) = builds.manifests(controller)
    assert manifest["built"]["tools"]["bazel"] == "0.26.1"
    libraries = [item["name"] for item in manifest["built"]["libraries"]]
    assert libraries == ["com_google_absl", "grpc", "hwloc", "system_libraries"]
    first, rest = re.findall(r"^tffleet: \S*bazel .* -- (.*)$", builds.log(controller).read_text(), re.MULTILINE)
    assert first == "@com_google_absl//absl/synchronization:graphcycles_internal @grpc//:gpr @hwloc//:hwloc"
    assert rest == "//tensorflow/tools/pip_package:build_pip_package"
    counts = re.findall(r"(\d+) processes", builds.log(controller).read_text())
    assert counts[0] == "3"
    assert sum(map(int, counts)) <= json.loads(host.read(f"{builds.HOME}/builds/{manifest['id']}/work.json"))["total"]


def test_a_wheel_is_accepted_only_after_its_tests_and_carries_the_builders_libraries(fleet, controller):
    fleet.add("builder")
    bare = fleet.add("bare")
    bare.run("rm /usr/lib/*/libsqlite3.so*", root=True)
    settings = builds.settings(tf_builder="builder", tf_system_libs="org_sqlite")
    controller.inventory(settings)
    tests = ["//tensorflow:passing_test", "//tensorflow:all"]

    row = one_row(controller.tffleet("build", "-l", "bare", "--json", extra={"tf_tests": tests}))

    assert row["cause"] == "tests-failed"
    assert "did not pass: //tensorflow:failing_test (failed)." in row["message"]
    assert builds.manifests(controller) == []

    controller.playbook("build.yml", "-l", "bare", extra={"tf_tests": tests[:1]}).succeeded()

    (manifest,) = builds.manifests(controller)
    assert re.search(r"passing_test .*PASSED", (controller.wheelhouse / f"logs/{manifest['id']}.log").read_text())
    assert json.loads(fleet["builder"].read(f"{builds.HOME}/builds/{manifest['id']}/work.json"))["total"] > 6
    program = "import tensorflow as tf; tf.matmul([[1.]], [[1.]]); print(open('/proc/self/maps').read())"
    loaded = bare.run([builds.PYTHON, "-c", program]).stdout
    assert "site-packages/tensorflow_libraries/libsqlite3-tensorflow.so.0" in loaded


@pytest.mark.in_turns
@pytest.mark.parametrize("era", standins.ERAS)
def test_each_era_builds_with_the_bazel_that_its_checkout_chooses(era, fleet, controller):
    host = fleet.add("node1")
    own = {"tf_home": builds.HOME, "tf_install_path": "/home/tf/env", "tf_compiler": "/usr/bin/gcc"}
    controller.inventory(standins.settings(era) | own)

    controller.playbook("build.yml").succeeded()

    assert standins.report(host, builds.PYTHON)["version"] == standins.ERAS[era]["version"]
    assert builds.manifests(controller)[0]["built"]["tools"]["bazel"] == standins.bazel_of(era)
    (status,) = builds.statuses(host)
    work = json.loads(host.read(f"{builds.HOME}/builds/{status['id']}/work.json"))
    counted = status["total"]
    if "requires" in standins.ERAS[era]:  # the status then counts the last command, which built TensorFlow I/O
        counted = int(re.search(r"(\d+) total actions", builds.log(controller).read_text())[1])
    assert work["total"] == (0 if era in ("1.4.0", "r1.12") else pytest.approx(counted, abs=2))


@pytest.mark.slow
def test_left_to_itself_a_recent_release_is_built_with_clang_from_conda_forge(local_controller, tmp_path):
    settings = {name: value for name, value in standins.settings("2.17.0").items() if name != "tf_compiler"}
    settings["tf_network_env"]["CONDA_PKGS_DIRS"] = str(tools.cache_folder() / "conda-home/pkgs")
    places = {"tf_home": tmp_path / "tf", "tf_install_path": tmp_path / "env", "tf_min_free_disk": 10}
    local_controller.inventory(settings | places, hosts={"here": {"ansible_connection": "local"}})

    local_controller.playbook("build.yml").succeeded()

    (manifest,) = local_controller.wheelhouse.glob("builds/*/manifest.json")
    assert re.search(r'"clang"?:? "?17\.', manifest.read_text())
    assert local_controller.playbook("build.yml").succeeded().changed == 0
