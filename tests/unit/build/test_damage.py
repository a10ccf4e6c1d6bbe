"""Each file that a builder stores is damaged in each way, and the steps of `build` are then taken again.

git, the checkout, configure, the runner's steps and clean are real. A script plays Bazel, and nothing is resolved.
"""

import functools
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import configure as configuring
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import submit as submitting
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.progress import Progress, watch
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.queue import submission_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import read_statuses
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.steps import Steps
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.cleanup import DAY, Cleanup
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.host import clean_host
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.job import stored_job
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import files_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import BuildState
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import ensure_checkout
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import sha256_of, write_json, write_text
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels import result
from tests.support.builder import WAYS, damage
from tests.support.standins import git

WHEEL = "tensorflow-2.14.1-cp311-cp311-linux_x86_64.whl"
CONFIGURE = '#!/bin/sh\necho "build --action_env PYTHON_BIN_PATH=$PYTHON_BIN_PATH" > .tf_configure.bazelrc\n'
# It fails unless both files of options are whole, and compiles only if its output is not there.
BAZEL = """#!/bin/sh
case "$*" in *--nobuild*|*[ac]query*|*tffleet_proof*) exit;; esac
grep -qx 'build --config=opt' ../bazelrc && grep -q "=$PYTHON_BIN_PATH$" .tf_configure.bazelrc || exit 2
[ -e ../bazel/object ] || { echo compiled >> ../../../compiles; touch ../bazel/object; }
mkdir -p bazel-bin/tensorflow/tools/pip_package/wheel_house
cp *.whl bazel-bin/tensorflow/tools/pip_package/wheel_house
"""
RECORDS = (
    *("status.json", "job.json", "configured.json", "work.json", "bazelrc", "runner.lock", "build.log"),
    *("checkout/.tffleet-source.json", "checkout/.tf_configure.bazelrc", "checkout/.git/objects/info/alternates"),
)
WHEELS = (f"packaged/{WHEEL}", f"result/{WHEEL}", "result/dependencies/six.whl", "result/installers/pip.whl")
PRODUCTS = ("packaged/packaged.json", "result/manifest.json", *WHEELS)


def write_wheel(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("tensorflow-2.14.1.dist-info/METADATA", "Name: tensorflow\nVersion: 2.14.1\n")
    return result.describe(str(path))


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    folder = tmp_path_factory.mktemp("upstream")
    write_text(str(folder / "configure"), CONFIGURE, 0o755)
    write_text(str(folder / ".bazelrc"), "try-import %workspace%/.tf_configure.bazelrc\n")
    write_wheel(folder / WHEEL)
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "All"], ["tag", "-am", "Release", "v2.14.1"]):
        git(folder, *command)
    return folder


class Builder:
    def __init__(self, home, job, options, upstream):
        self.home, self.job, self.options, self.folder = home, job, options, home.build(job["id"])
        self.source = {"kind": "git", "location": str(upstream), "ref": "2.14.1", "sha256": None, "patches": []}
        self.source["refresh"] = False
        self.is_killed = False

    def run(self, folder, _options):
        """In place of the detached runner, whose start would take most of the time."""
        submission = submission_of(folder)
        progress = Progress(folder, self.job["id"], submission["elapsed"])
        Steps(stored_job(folder), submission, progress, Log(folder.log)).run()
        Path(folder.runner_lock).write_text("1\n")
        if self.is_killed:
            shutil.rmtree(folder.result)
            shutil.rmtree(folder.packaged)
        else:
            progress.end(BuildState.DONE, [])
            os.unlink(folder.submission)

    def submit(self):
        return submitting.submit(self.home, self.job["id"], self.options, {}, refresh=False, check_mode=False)

    def build(self):
        if self.state != "done":
            checkout, _ = ensure_checkout(self.home, self.job["id"], self.source)
            self.job["origin"] = checkout["origin"]
            configuring.configure(self.job, self.options, {}, 60, check_mode=False)
        self.submit()

    @property
    def state(self):
        return read_statuses(self.home).get(self.job["id"], {}).get("state")

    def assert_delivers(self):
        manifest = watch(self.home, {self.job["id"]: ""}, 0)[self.job["id"]]["manifest"]
        for path, file in files_of(manifest).items():
            assert sha256_of(os.path.join(self.folder.result, path)) == file["sha256"]
        assert manifest["wheel"]["sha256"] == sha256_of(os.path.join(self.source["location"], WHEEL))
        assert Path(self.home.root, "compiles").read_text() == "compiled\n"


@pytest.fixture
def builder(tmp_path, job, options, upstream, home, monkeypatch):
    def gather(folder, *_):
        return [write_wheel(f"{folder}/dependencies/six.whl")], [write_wheel(f"{folder}/installers/pip.whl")]

    home = type(home)(str(tmp_path / "home"))
    job["home"], job["toolchain"]["python"]["abi"] = home.root, "cp311"
    job["toolchain"]["bazel"]["path"] = f"{home.tools}/bazel/6.5.0/bazel"
    write_text(job["toolchain"]["bazel"]["path"], BAZEL, 0o755)
    write_json(f"{home.tools}/bazel/6.5.0/tffleet-tool.json", {"format": 1})
    made = Builder(home, job, options, upstream)
    monkeypatch.setattr(result, "gather", gather)
    monkeypatch.setattr(result, "pack_bytecode", lambda *_: None)  # these wheels have no code to compile
    monkeypatch.setattr(submitting, "launch", made.run)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return made


def test_a_finished_build_is_delivered_whatever_is_damaged(builder):
    builder.build()
    for name, way in [*((name, way) for name in PRODUCTS for way in WAYS), *((name, "flipped") for name in WHEELS)]:
        damage(Path(builder.folder.root, name), way)
        if name.startswith("result/") and way != "flipped":
            assert builder.state == "interrupted", (name, way)
        if name.startswith("packaged/"):  # it is needed only when the result is damaged too
            damage(Path(builder.folder.result, "manifest.json"), way)
        builder.build()
        builder.assert_delivers()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_killed", [False, True], ids=["done", "interrupted"])
def test_a_damaged_record_is_made_again_and_clean_takes_nothing_for_it(builder, is_killed, way):
    builder.is_killed = is_killed
    builder.build()
    shared = [*Path(builder.home.tools).glob("*/*"), *Path(builder.home.sources).glob("*/*.git")]
    for name in (*RECORDS, *(["submission.json"] if is_killed else [])):
        for path in (path for folder in shared for path in (folder, *folder.rglob("*"))):
            os.utime(path, (DAY, DAY))
        damage(Path(builder.folder.root, name), way)

        clean_host(builder.home, [], [], sweep := Cleanup(0 if is_killed else 14, check_mode=False))
        assert sweep.result["freed"] == [], name
        builder.is_killed = False
        builder.build()
        builder.assert_delivers()

        # Whatever a finished build did not miss is made again when it is next needed.
        shutil.rmtree(builder.folder.result)
        shutil.rmtree(builder.folder.packaged)
        builder.is_killed = is_killed
        builder.build()
        assert builder.state == ("interrupted" if is_killed else "done"), name


def test_a_poll_does_not_offer_a_result_that_only_its_hashes_show_to_be_damaged(builder):
    builder.build()
    damage(Path(builder.folder.result, WHEEL), "flipped")
    seen = watch(builder.home, {"a1": ""}, 0)["a1"]
    assert (seen["status"]["state"], seen["manifest"]) == ("interrupted", None)


def test_a_damaged_result_does_not_keep_clean_from_freeing_the_build(builder):
    builder.build()
    damage(Path(builder.folder.result, WHEEL), "emptied")
    clean_host(builder.home, [], [], Cleanup(0, check_mode=False))
    assert not os.path.exists(builder.folder.checkout)


def test_a_resumed_build_never_compiles_without_its_options(builder):
    builder.is_killed = True
    builder.build()
    damage(builder.folder.bazelrc, "emptied")
    assert builder.submit()
    damage(builder.folder.answers, "emptied")
    with pytest.raises(FleetError, match=r"\.tf_configure\.bazelrc is missing or damaged.*`tffleet build`"):
        builder.submit()


@pytest.mark.parametrize("name", ["status.json", "result/manifest.json"])
def test_a_newer_format_is_refused_and_kept(builder, name):
    builder.build()
    write_json(os.path.join(builder.folder.root, name), {"format": 2})
    with pytest.raises(FleetError, match="has format 2"):
        builder.build()
    clean_host(builder.home, [], ["a1"], Cleanup(0, check_mode=False))
    assert os.path.exists(os.path.join(builder.folder.root, name))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("packed", [False, True], ids=["loose", "packed"])
def test_a_damaged_mirror_is_fetched_again(builder, packed, way):
    check_out = functools.partial(ensure_checkout, builder.home, source=builder.source)
    check_out("first")
    (mirror,) = Path(builder.home.sources).glob("git/*.git")
    if packed:
        subprocess.run(["git", "gc", "-q"], cwd=mirror, check=True)
    whole = shutil.copytree(mirror, mirror.parent.parent / "whole")
    for number, file in enumerate(path for path in sorted(whole.rglob("*")) if path.is_file()):
        shutil.rmtree(mirror)
        shutil.copytree(whole, mirror)
        (mirror / file.relative_to(whole)).chmod(0o644)
        damage(mirror / file.relative_to(whole), way)
        for build_id in (f"new{number}", "first"):
            path = Path(check_out(build_id)[0]["path"])
            assert (path / "configure").read_text() == CONFIGURE, file
            assert zipfile.is_zipfile(path / WHEEL), file
            assert git(path, "describe") == "v2.14.1", file


def test_a_whole_mirror_stays_when_its_source_fails(builder):
    ensure_checkout(builder.home, "first", builder.source)
    (mirror,) = Path(builder.home.sources).glob("git/*.git")
    before = mirror.stat().st_ino
    with pytest.raises(FleetError, match="has no tag"):
        ensure_checkout(builder.home, "second", builder.source | {"ref": "9.9"})
    assert mirror.stat().st_ino == before
