import json
import shutil
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import content_of, files_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheelhouse import remove_stored_secrets
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import Metadata, describe, manifest_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse, copy_between

NAME = "tensorflow-2.8.0-cp39-cp39-linux_x86_64.whl"
SAMPLE = Path(__file__).parents[2] / "data/formats/wheelhouse-1"


def receive(wheelhouse, content, arrives=None):
    wheel = wheelhouse.root.parent / NAME
    wheel.write_text(content)
    manifest = manifest_of("abc", Metadata("tensorflow", "2.8.0", []), describe(str(wheel)), {}, [], [], None)
    with wheelhouse.receiving(manifest) as incoming:
        (incoming / NAME).write_text(content if arrives is None else arrives)
    return manifest


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def wheelhouse(tmp_path):
    return Wheelhouse(str(tmp_path / "wheel house"))


def test_a_new_result_replaces_the_old_one_whole(wheelhouse):
    receive(wheelhouse, "old")
    manifest = receive(wheelhouse, "new")
    assert wheelhouse.manifests() == [manifest]
    assert (wheelhouse.folder("abc") / NAME).read_text() == "new"
    assert not list(wheelhouse.root.glob(".incoming*"))


def test_a_damaged_arrival_leaves_the_wheelhouse_as_it_was(wheelhouse):
    receive(wheelhouse, "old")
    before = snapshot(wheelhouse.root)
    with pytest.raises(FleetError, match="wheel-damaged"):
        receive(wheelhouse, "new", arrives="ne")
    assert snapshot(wheelhouse.root) == before


@pytest.mark.parametrize("file", ["wheelhouse.json", "builds/abc/manifest.json"])
def test_a_newer_format_is_refused_and_not_overwritten(wheelhouse, file):
    receive(wheelhouse, "old")
    (wheelhouse.root / file).write_text(json.dumps({"format": 2}))
    before = snapshot(wheelhouse.root)
    with pytest.raises(FleetError, match="has format 2"):
        wheelhouse.manifests()
    with pytest.raises(FleetError, match="has format 2"):
        receive(wheelhouse, "new")
    assert snapshot(wheelhouse.root) == before


def test_a_group_writable_wheelhouse_stays_so(wheelhouse):
    wheelhouse.root.mkdir()
    wheelhouse.root.chmod(0o2775)
    receive(wheelhouse, "one")
    assert all(path.stat().st_mode & 0o020 for path in wheelhouse.root.rglob("*"))


def test_a_wheelhouse_of_format_1_opens_whole(tmp_path, wheelhouse):
    shutil.copytree(SAMPLE, tmp_path / "sample")
    stored = Wheelhouse(str(tmp_path / "sample"))
    built, adopted = sorted(stored.manifests(), key=lambda manifest: manifest["built"] is None)
    assert built["built"]["command"][:2] == ["bazel", "build"]
    assert adopted["id"] == adopted["wheel"]["sha256"]
    for manifest in (built, adopted):
        assert copy_between(manifest["id"], wheelhouse, [stored], check_mode=False)
        assert content_of(wheelhouse.manifest(manifest["id"])) == content_of(manifest)
        assert all((wheelhouse.folder(manifest["id"]) / path).exists() for path in files_of(manifest))


@pytest.mark.parametrize("left", [None, 0, 0.5])
@pytest.mark.parametrize("file", ["wheelhouse.json", "builds/abc/manifest.json", f"builds/abc/{NAME}"])
def test_damage_hides_only_its_own_build_and_the_next_arrival_mends_it(wheelhouse, file, left):
    manifest = receive(wheelhouse, "whole")
    before, path = snapshot(wheelhouse.root), wheelhouse.root / file
    path.unlink()
    if left is not None:
        path.write_bytes(before[path][: int(len(before[path]) * left)])
    assert wheelhouse.manifests() == ([] if "abc" in file else [manifest])
    receive(wheelhouse, "whole")
    assert snapshot(wheelhouse.root) == before


def test_a_changed_byte_is_blamed_on_the_wheelhouse_that_has_it(wheelhouse, tmp_path):
    receive(wheelhouse, "whole")
    (wheelhouse.folder("abc") / NAME).write_text("whale")
    with pytest.raises(FleetError, match=f"On the controller, .*wheel house/builds/abc/{NAME} was damaged"):
        copy_between("abc", Wheelhouse(str(tmp_path / "other")), [wheelhouse], check_mode=False)
    assert wheelhouse.manifests() == []


def test_a_damaged_index_is_written_again(wheelhouse):
    manifest = receive(wheelhouse, "whole")
    before = snapshot(wheelhouse.root)
    (wheelhouse.folder("abc") / "simple/index.html").write_text("")
    assert [wheelhouse.mend_index(manifest), wheelhouse.mend_index(manifest)] == [True, False]
    assert snapshot(wheelhouse.root) == before


def test_a_token_that_an_earlier_release_stored_is_taken_out_of_the_manifest(wheelhouse):
    manifest, path = receive(wheelhouse, "old"), wheelhouse.folder("abc") / "manifest.json"
    path.write_text(json.dumps(manifest | {"extra_packages": ["a @ https://ci:sesame@files.example/a.whl?key=sesame"]}))
    before = wheelhouse.manifests()
    remove_stored_secrets(str(wheelhouse.root))
    assert "sesame" not in path.read_text()
    assert wheelhouse.manifests() == before != []
