import json
import zipfile
from dataclasses import replace

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.queries import libraries_in
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import name_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.declarations import Declaration
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.audit.sbom import sbom_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse
from tests.support.example_fleet import installed, survey_of
from tests.support.facts import host_facts
from tests.support.index_site import make_site, write_wheel
from tests.support.machine import REPOSITORY

URLS = {
    "com_google_absl": "https://github.com/abseil/abseil-cpp/archive/b971ac52.tar.gz",
    "llvm-raw": "https://github.com/llvm/llvm-project/archive/668e33c6.tar.gz",
    "icu": "https://github.com/unicode-org/icu/archive/refs/tags/release-69-1.zip",
    "curl": "https://me:s3cret@curl.example/download/curl-8.4.0.tar.gz",
}


def components(document):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(json.dumps(document)) is None
    known = {item["bom-ref"] for item in (*document["components"], document["metadata"]["component"])}
    assert {ref for item in document["dependencies"] for ref in item.get("dependsOn", ())} <= known
    return {item["name"]: item for item in document["components"]}


def properties(component):
    return {item["name"].removeprefix("tffleet:"): item["value"] for item in component["properties"]}


def surveyed(wheelhouse, *manifests, facts=None):
    values = {"tf_wheelhouse": str(wheelhouse.root)}
    return survey_of({"pc1": facts or host_facts()}, values, manifests={item["id"]: item for item in manifests})


@pytest.fixture
def site(tmp_path, monkeypatch):
    return make_site(tmp_path, monkeypatch)


@pytest.fixture
def built(site):
    manifest = site.build({}, write_wheel(site.folder, "tensorflow", "2.14.1"), write_wheel(site.folder, "six", "1.0"))
    job = {"origin": {"kind": "git"}, "system_libs": ["org_sqlite"], "repositories": {"zlib": "/srv/zlib"}}
    declared = {
        name: Declaration("c" * 64, ["https://mirror.example/x.zip", url], {}, []) for name, url in URLS.items()
    }
    names = ["com_google_absl", "llvm-project", "icu", "curl", "org_sqlite", "zlib", "local_config_cuda"]
    source = {"kind": "git", "location": "git@lab:tf.git", "ref": "v2.14.1", "revision": "a" * 40}
    manifest["built"] = {
        "source": source | {"patches": ["b" * 40, "d" * 64]},
        "tools": {"bazel": "6.1.0", "gcc": "12.2.0"},
        "fixes": [{"name": "Keep to numpy<2", "source": "https://example.org/1"}],
        "libraries": libraries_in(names, job, declared),
        "command": ["bazel", "build"],
        "builder": "big",
        "finished": "2026-03-02T09:30:00Z",
    }
    return manifest


def test_a_build_has_its_source_its_tools_its_libraries_and_its_packages(site, built):
    document = sbom_of(built["id"][:6], [], surveyed(site.wheelhouse, built))
    found = components(document)
    assert {name: item.get("purl", "").partition("?")[0] for name, item in found.items()} == {
        "tensorflow": "pkg:pypi/tensorflow@2.14.1",
        "six": "pkg:pypi/six@1.0",
        "com_google_absl": "pkg:github/abseil/abseil-cpp@b971ac52",
        "llvm-project": "pkg:github/llvm/llvm-project@668e33c6",
        "icu": "pkg:github/unicode-org/icu@release-69-1",
        "curl": "pkg:generic/curl@8.4.0",
        "org_sqlite": "",
        "zlib": "",
    }
    wheel = found["tensorflow"]
    assert wheel["hashes"] == [{"alg": "SHA-256", "content": built["wheel"]["sha256"]}]
    assert wheel["pedigree"]["commits"][0]["uid"] == "a" * 40
    patches = {issue.get("id", issue["name"]) for item in wheel["pedigree"]["patches"] for issue in item["resolves"]}
    assert patches == {"b" * 40, "d" * 64, "Keep to numpy<2"}
    assert properties(wheel)["tool:gcc"] == "12.2.0"
    assert [properties(found[name])["supplier"] for name in ("org_sqlite", "zlib")] == ["system", "folder"]
    assert "s3cret" not in json.dumps(document)


def test_llvm_from_a_folder_is_not_given_the_pinned_commit():
    job = {"origin": {"kind": "git"}, "system_libs": [], "repositories": {"llvm-raw": "/srv/llvm"}}
    (llvm,) = libraries_in(["llvm-project"], job, {"llvm-raw": Declaration("c" * 64, [URLS["llvm-raw"]], {}, [])})
    assert (llvm["supplier"], llvm["url"], llvm["sha256"]) == ("folder", None, None)


@pytest.mark.parametrize(
    "member",
    [
        "tensorflow_libraries/libssl-tensorflow.so.3",
        "tensorflow-2.14.1.data/purelib/tensorflow_libraries/libssl.so.3",  # as 0.1.0 named its copies
    ],
)
def test_a_library_that_was_copied_from_the_builder_is_listed(site, built, member):
    before = components(sbom_of(built["id"], [], surveyed(site.wheelhouse, built)))
    with zipfile.ZipFile(site.wheelhouse.folder(built["id"]) / built["wheel"]["name"], "a") as archive:
        for name in ("tensorflow_libraries/", member, "tensorflow/libtensorflow_cc.so.2"):
            archive.writestr(name, "")
    found = components(sbom_of(built["id"], [], surveyed(site.wheelhouse, built)))
    assert found.keys() - before.keys() == {"libssl.so.3"}
    assert properties(found["libssl.so.3"])["supplier"] == "system"


@pytest.mark.parametrize(
    ("fields", "licences"),
    [
        ("License-Expression: MIT OR Apache-2.0", [{"expression": "MIT OR Apache-2.0"}]),
        ("License: MIT", [{"license": {"id": "MIT"}}]),
        ("License: Apache 2.0", [{"license": {"name": "Apache 2.0"}}]),
        ("License: Copyright\n  and more\nClassifier: License :: OSI Approved :: BSD", [{"license": {"name": "BSD"}}]),
        ("License: UNKNOWN", None),
    ],
)
def test_a_licence_is_read_from_whichever_field_has_it(site, built, fields, licences):
    path = site.wheelhouse.folder(built["id"]) / "dependencies" / built["dependencies"][0]["name"]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("six-1.0.dist-info/METADATA", f"Name: six\n{fields}\n")
    assert components(sbom_of(built["id"], [], surveyed(site.wheelhouse, built)))["six"].get("licenses") == licences


def test_a_host_has_what_is_live_and_nothing_of_its_users_venvs(site, built):
    def environment(folder):
        found = installed(built["id"])
        venv = {"path": "/home/ada/venv", "packages": [{"name": "private", "version": "1"}]}
        users = {"added": [{"name": "pip", "version": "24"}], "venvs": [venv], "installs": {folder: {"six": "0.9"}}}
        return found | {"live": found["live"] | {"folder": f"/installs/{folder}"}, "users": users}

    installs = {"one": environment(name_for(built)), "two": environment(f"{built['id']}-replaced")}
    survey = surveyed(site.wheelhouse, built, facts=host_facts() | {"installs": installs})
    assert not {"ada", "private"} & set(json.dumps(sbom_of(None, [], survey)).replace("/", '"').split('"'))
    one, two = (components(sbom_of("pc1", [name], survey)) for name in installs)
    assert (one["six"]["version"], two["six"]["version"], one["pip"]["version"]) == ("1.0", "0.9", "24")
    assert "hashes" not in two["six"] and "no longer has" in properties(two["two"])["unknown"]
    for subject, names in (("pc1", ["three"]), ("pc2", [])):
        with pytest.raises(FleetError, match="bad-setting"):
            sbom_of(subject, names, survey)
    with pytest.raises(FleetError, match="one host or one wheel"):
        sbom_of(None, [], replace(survey, hosts=["pc1", "pc2"]))


def test_a_host_that_is_back_on_its_stock_package_has_that(site):
    found = installed(None) | {"live": {"id": None, "package": "tensorflow", "version": "2.9.0"}}
    survey = surveyed(site.wheelhouse, facts=host_facts() | {"installs": {"default": found}})
    assert components(sbom_of("pc1", [], survey))["tensorflow"]["purl"] == "pkg:pypi/tensorflow@2.9.0"


def test_what_the_first_release_stored_says_what_is_not_known():
    wheelhouse = Wheelhouse(str(REPOSITORY / "tests/data/formats/wheelhouse-1"))
    manifests = wheelhouse.described()
    assert {bool(manifest["built"]) for manifest in manifests} == {True, False}
    for manifest in manifests:
        wheel = components(sbom_of(manifest["id"], [], surveyed(wheelhouse, *manifests)))[
            manifest["package"].replace("_", "-")
        ]
        assert "the C and C++ libraries in it" in [item["value"] for item in wheel["properties"]]
