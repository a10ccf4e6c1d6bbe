import contextlib
import re
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.bazel import commands_for
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.downloads import (
    download_options,
    explain_download,
    prepare_repositories,
    report_unused_repositories,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import Log
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tests.support.trees import plant

CHECKOUT = {
    "tensorflow/workspace.bzl": """
def repositories():
    COMMIT = "abc"
    SUM = "5" * 64
    EIGEN_SUM = "123456"
    tf_http_archive(
        name = "eigen",
        sha256 = EIGEN_SUM,
        build_file = clean_dep("//third_party:eigen.BUILD"),
        patch_file = ["//third_party:eigen.patch"],
        urls = tf_mirror_urls("https://host.test/{commit}.tar.gz".format(commit = COMMIT)),
    )
""",
    "third_party/eigen.BUILD": 'includes = ["%prefix%/eigen"]',
    "third_party/eigen.patch": "--- a/Core\n+++ b/Core\n@@ -1 +1 @@\n-released\n+patched\n",
}
FINDING = {"cause": "download-failed", "line": "Unknown host.", "remedy": ""}


@pytest.fixture
def supplied(job, home):
    folder = home.build(job["id"])
    plant(Path(folder.checkout), CHECKOUT)

    def supply(**settings):
        prepare_repositories(job | settings, Log(folder.log))
        return download_options(job | settings)

    return supply


def test_an_unpacked_archive_gets_what_tensorflow_adds_to_it_and_stays_as_it_is(supplied, tmp_path):
    given = plant(tmp_path / "eigen", {"Core": "released\n"})
    (option,) = supplied(repositories={"eigen": str(given)})
    used = Path(option.removeprefix("--override_repository=eigen="))
    files = {path.name: path.read_text() for path in used.iterdir()}
    assert files == {"Core": "patched\n", "BUILD.bazel": 'includes = ["external/eigen"]', "WORKSPACE": ""}
    assert {path.name: path.read_text() for path in given.iterdir()} == {"Core": "released\n"}


def test_tensorflows_build_file_replaces_the_projects_own(supplied, tmp_path):
    given = plant(tmp_path / "eigen", {"Core": "patched\n", "BUILD.bazel": "own", "WORKSPACE": "workspace()"})
    (option,) = supplied(repositories={"eigen": str(given)})
    used = Path(option.removeprefix("--override_repository=eigen="))
    assert [(used / name).read_text() for name in ("Core", "BUILD.bazel")] == [
        "patched\n",
        'includes = ["external/eigen"]',
    ]


def test_llvm_is_known_by_the_name_that_its_caller_gives_it(tmp_path):
    text = 'def repo(name):\n    tf_http_archive(name = name, sha256 = "77", urls = ["https://host.test/llvm.tgz"])\n'
    checkout = str(plant(tmp_path, {"third_party/llvm/workspace.bzl": text}))
    output = ["Error downloading [https://host.test/llvm.tgz] to /o/external/llvm-raw/llvm.tgz: 404"]
    assert "llvm-raw (the file llvm.tgz, SHA-256 77)" in explain_download(FINDING, output, checkout)["line"]


def test_a_whole_repository_is_used_where_it_lies(supplied, tmp_path):
    given = plant(tmp_path / "eigen", {"Core": "patched\n", "BUILD": "", "WORKSPACE": ""})
    assert supplied(repositories={"eigen": str(given)}) == [f"--override_repository=eigen={given}"]


@pytest.mark.parametrize(
    ("name", "is_used", "guess"),
    [
        ("platforms", True, None),
        ("rules_cc", True, None),
        ("rules_cc", False, ""),
        ("rules_proto", False, ""),
        ("zlib_archive", False, " Is it zlib?"),
        ("eigen", False, " Is it eigen_archive?"),
        ("flatbufers", False, " Is it flatbuffers?"),
    ],
)
def test_only_a_repository_that_bazel_did_not_use_is_doubted(job, home, tmp_path, name, is_used, guess):
    folder, fetched = home.build(job["id"]), ["flatbuffers", "rules_go", "zlib", "tblib_archive", "eigen_archive"]
    rules = [f'http_archive(name = "{each}", url = "https://host.test/a")\n' for each in [*fetched, "rules_proto"]]
    plant(Path(folder.checkout), {"WORKSPACE": "".join(rules)})
    plant(Path(folder.output_base), {f"external/{each}/WORKSPACE": "" for each in fetched + [name] * is_used})
    job |= {"repositories": {name: str(plant(tmp_path / "given", {"WORKSPACE": ""}))}}
    log = plant(tmp_path, {"log": ""}) / "log"

    prepare_repositories(job, Log(str(log)))
    with pytest.raises(FleetError, match=re.escape(guess)) if guess else contextlib.nullcontext():
        report_unused_repositories(job, Log(str(log)))

    doubt = f"tffleet: tf_repositories names {name}, but this build uses no repository of that name.\n"
    assert log.read_text() == ("" if is_used or guess else doubt)


def test_folders_that_the_builder_lacks_are_named_together(supplied):
    with pytest.raises(FleetError, match=r"node1 .* tf_distdir names /nowhere, .*tf_repositories \(eigen\) names srv"):
        supplied(distdir=["/nowhere"], repositories={"eigen": "srv"})


@pytest.mark.parametrize(
    "output",
    [
        "java.io.IOException: Error downloading [https://a.test/abc.tar.gz] to /o/external/eigen/abc.tar.gz: 404",
        "ERROR: An error occurred during the fetch of repository 'eigen':\n   Traceback (most recent call last):\n"
        "Error in download_and_extract: java.io.IOException: Failed to download repo eigen: download is disabled.",
    ],
)
def test_a_failed_download_names_the_repository_its_file_and_its_checksum(output, tmp_path):
    finding = explain_download(
        FINDING | {"remedy": "as diagnosed"}, output.splitlines(), str(plant(tmp_path, CHECKOUT))
    )
    assert "the repository eigen (the file abc.tar.gz, SHA-256 123456)" in finding["line"]
    assert finding["remedy"] == "as diagnosed"


def test_filters_apply_to_patterns_and_never_to_a_named_test():
    commands = commands_for(["//a:test", "//b/...", "-//b:slow"])
    assert [("--test_size_filters=" in command, targets) for command, targets in commands] == [
        (True, ["//a:test"]),
        (False, ["//b/...", "-//b:slow"]),
    ]
