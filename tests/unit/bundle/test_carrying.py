"""Each kind of part, from the connected machine's home through a bundle to a builder's."""

import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.bundle import pack
from ansible_collections.tffleet.tensorflow.plugins.module_utils.bundle.layout import Delivery
from ansible_collections.tffleet.tensorflow.plugins.module_utils.bundle.receive import Receiver
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.tools import find_bazels
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.checkout import ensure_checkout
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.store import DebianStore, xnnpack_store
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import write_text
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.bundle.store import Bundle
from tests.support import standins, tools

INPUTS = {"package": "tensorflow", "source": "s", "ref": "2.8.0", "python": "cp311", "architecture": "x86_64"}


@pytest.fixture
def connected(tmp_path):
    return Home(str(tmp_path / "connected"))


@pytest.fixture
def builder(tmp_path):
    return Home(str(tmp_path / "a builder"))


@pytest.fixture
def bundle(tmp_path):
    return Bundle(str(tmp_path / "bundle"))


def add(bundle, files, inputs=INPUTS, revision="1"):
    parts = [pack.part_of(file) for file in files]
    bundle.add(inputs, {"revision": revision, "parts": parts}, [path for _, _, path in files], shutil.copyfile)
    return parts


def carry(bundle, builder, *files):
    parts, receiver = add(bundle, files), Receiver(builder, "d")
    assert receiver.lacking(parts) == parts
    receiver.take(parts, str(bundle.root / "files"))
    assert receiver.lacking(parts) == []


def a_wheel(folder, text="wheel", name="six-1-py3-none-any.whl"):
    write_text(f"{folder}/{name}", text)
    return "wheel", name, f"{folder}/{name}"


def source_of(kind, location, ref, picks=()):
    patches = [{"name": pick, "text": None, "commit": pick} for pick in picks]
    return {"kind": kind, "location": str(location), "ref": ref, "sha256": None, "patches": patches, "refresh": False}


@pytest.mark.parametrize(
    ("ref", "pick", "variant"),
    [
        ("2.8.0", None, "release"),
        ("r1.12", "spare", "picked"),
        ("commit", None, "release"),
        ("refs/heads/spare", None, "picked"),
        ("2.8.0", "v1.4.0", "release"),
    ],
)
def test_a_ref_and_its_cherry_picks_resolve_without_the_repository(
    tmp_path, connected, bundle, builder, ref, pick, variant
):
    origin = tmp_path / "origin.git"
    standins.git(tmp_path, "clone", "-q", "--mirror", standins.repository(), origin)
    ref = standins.git(origin, "rev-parse", "v2.7.0")[:10] if ref == "commit" else ref
    source = source_of("git", origin, ref, [standins.git(origin, "rev-parse", pick)[:12]] if pick else [])
    there, _ = ensure_checkout(connected, "a1", source)
    carry(bundle, builder, pack.pack_source(connected, source, there["origin"], str(tmp_path)))
    for gone in (origin, connected.root):
        shutil.rmtree(gone)

    here, _ = ensure_checkout(builder, "a1", source | {"bundled": Delivery(builder, "d").source})

    assert (here["origin"], here["files"]) == (there["origin"], there["files"])
    assert variant in Path(here["path"], standins.VARIANT_FILE).read_text()
    if (ref, pick) == ("2.8.0", None):
        assert standins.git(here["path"], "describe", "--tags") == "v2.8.0"
        assert standins.git(here["path"], "rev-list", "--count", "HEAD") == "1"


def test_an_archive_stands_in_for_its_path(tmp_path, connected, bundle, builder):
    archive = shutil.copy(standins.archive("2.8.0"), tmp_path)
    source = source_of("archive", archive, "2.8.0")
    there, _ = ensure_checkout(connected, "a1", source)
    carry(bundle, builder, pack.pack_source(connected, source, there["origin"], str(tmp_path)))
    os.unlink(archive)
    here, _ = ensure_checkout(builder, "a1", source | {"bundled": Delivery(builder, "d").source})
    assert here["origin"] == there["origin"]


@pytest.mark.parametrize("has_xnnpack", [True, False])
def test_debians_packages_arrive_without_links_into_the_connected_machine(
    tmp_path, connected, bundle, builder, has_xnnpack
):
    store = Path(DebianStore(connected).path)
    write_text(f"{store}/tensorflow/WORKSPACE", "source")
    write_text(f"{store}/repositories/x/BUILD", "made by configuring")
    write_text(f"{store}/packages.json", json.dumps({"format": 1, "packages": {"tensorflow": {"sha256": "ab"}}}))
    (store / "inside").symlink_to(store / "tensorflow/WORKSPACE")
    (store / "outside").symlink_to(tmp_path)
    source = source_of("debian", "debian", "2.14.1") | {"debian_mirror": None}
    write_text(f"{xnnpack_store(connected).path}/packages.json", json.dumps({"format": 1, "packages": {}}))
    carry(bundle, builder, pack.pack_source(connected, source, {}, str(tmp_path)))
    if has_xnnpack:
        carry(bundle, builder, pack.pack_store(xnnpack_store(connected), str(tmp_path)))
    shutil.rmtree(connected.root)

    here, _ = ensure_checkout(builder, "a1", source | {"bundled": Delivery(builder, "d").source})

    assert here["files"] == {"WORKSPACE": "source"}
    assert xnnpack_store(builder).is_whole() == has_xnnpack
    assert sorted(os.listdir(DebianStore(builder).path)) == ["inside", "packages.json", "tensorflow"]
    assert Path(DebianStore(builder).path, "inside").read_text() == "source"


def test_the_machines_own_bazel_travels_if_it_is_a_single_program(tmp_path, connected, bundle, builder, monkeypatch):
    (tmp_path / "bin").mkdir()
    with zipfile.ZipFile(tmp_path / "bin/bazel", "w") as program:
        program.writestr("build-label.txt", "0.26.1")
    (tmp_path / "bin/bazel").chmod(0o755)
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path / "bin"))
        file = pack.pack_bazel(connected, "0.26.1", str(tmp_path / "no mirror"), str(tmp_path))
    carry(bundle, builder, file)
    (found,) = [bazel for bazel in find_bazels(builder) if bazel["version"] == "0.26.1"]
    assert Path(found["path"]).read_bytes() == (tmp_path / "bin/bazel").read_bytes()


def test_downloads_land_in_the_repository_cache_with_their_marks(connected, bundle, builder):
    entry = "repositories/content_addressable/sha256/ab"
    for name, text in (("file", "download"), ("id-cd", ""), ("tmp-ef", "half")):
        write_text(f"{connected.caches}/{entry}/{name}", text)
    carry(bundle, builder, *pack.downloads_in(connected))
    assert sorted(os.listdir(f"{builder.caches}/{entry}")) == ["file", "id-cd"]


def test_a_damaged_file_is_refused_and_gathering_again_mends_it(tmp_path, bundle, builder):
    (part,) = add(bundle, [a_wheel(tmp_path)])
    bundle.path(part).write_text("whee1")
    with pytest.raises(FleetError, match="another SHA-256"):
        Receiver(builder, "d").take([part], str(bundle.root / "files"))
    assert not os.path.exists(Delivery(builder, "d").wheels)
    assert not bundle.is_whole(INPUTS)
    add(bundle, [a_wheel(tmp_path)])
    assert bundle.is_whole(INPUTS | {"libc": "2.17", "cpu_features": ["avx"]})


@pytest.mark.parametrize("name", ["../../x.whl", "/x.whl"])
def test_a_name_in_the_manifest_cannot_leave_its_folder(tmp_path, bundle, builder, name):
    (part,) = add(bundle, [a_wheel(tmp_path)])
    with pytest.raises(FleetError, match="names a file"):
        Receiver(builder, "d").take([part | {"name": name}], str(bundle.root / "files"))


def test_gathering_anew_drops_the_files_that_it_replaces_and_no_others(tmp_path, bundle):
    add(bundle, [a_wheel(tmp_path, "old")])
    write_text(f"{bundle.root}/files/notes.txt", "the user's")
    (part,) = add(bundle, [a_wheel(tmp_path, "new")])
    assert {file.name for file in (bundle.root / "files").iterdir()} == {part["sha256"], "notes.txt"}


def test_the_most_alike_entry_serves_and_another_python_is_refused(bundle):
    with pytest.raises(FleetError, match=r"bundle\.json is missing"):
        bundle.entry_for(INPUTS)
    add(bundle, [], revision="plain")
    add(bundle, [], INPUTS | {"mkl": True}, revision="mkl")
    assert bundle.entry_for(INPUTS | {"copts": ["-O3"]})["revision"] == "plain"
    assert bundle.entry_for(INPUTS | {"copts": ["-O3"], "mkl": True})["revision"] == "mkl"
    with pytest.raises(FleetError, match=r"nothing for .* cp36m .* It has .* cp311"):
        bundle.entry_for(INPUTS | {"python": "cp36m"})


def test_a_newer_format_is_refused(bundle):
    write_text(f"{bundle.root}/bundle.json", '{"format": 2}')
    with pytest.raises(FleetError, match="Upgrade tffleet"):
        bundle.entry_for(INPUTS)


@pytest.mark.parametrize(("packaging", "expected"), [("script", "six >= 1.10.0"), ("lite", "numpy >= 1.23.2")])
def test_the_setup_script_names_the_dependencies_before_any_build(tmp_path, packaging, expected):
    script = pack.setup_script(str(standins.write_checkout("2.14.1", tmp_path / "checkout")), packaging)
    (setuptools,) = tools.small_wheels()[0].glob("setuptools-*.whl")
    shutil.unpack_archive(setuptools, tmp_path / "site", "zip")
    named = {"PROJECT_NAME": "tflite_runtime", "PACKAGE_VERSION": "2.14.1", "PYTHONPATH": str(tmp_path / "site")}
    assert expected in pack.dependencies_in(script, sys.executable, str(tmp_path), named)
