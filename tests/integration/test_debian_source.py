"""`tf_source: debian` against the host's real mirror, and against mirrors that must be refused."""

import functools
import http.server
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.apt import (
    KEYRING,
    Suite,
    downloads_in,
    host_mirror,
    mirrors_in,
    obtain,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.files import FILES
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.pins import (
    ARCHITECTURES,
    PINS,
    XNNPACK_PINS,
    Pin,
    upstream_of,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.store import DebianStore
from tests.support.debian_source import debian_checkout


def test_the_real_source_is_fetched_and_a_checkout_is_a_private_copy(tmp_path):
    checkout = debian_checkout(tmp_path)
    assert checkout["files"][".bazelversion"].startswith("6.1.0\n")
    assert "#define TF_MINOR_VERSION 14" in checkout["files"]["tensorflow/core/public/version.h"]
    configure = Path(checkout["path"], "configure")
    assert configure.stat().st_nlink == 1
    assert subprocess.call(["test", "-x", configure]) == 0
    shutil.rmtree(checkout["path"])


@pytest.mark.slow
def test_a_package_that_debian_has_moved_on_from_is_named(tmp_path):
    store = DebianStore(Home(str(tmp_path)), [Pin("bookworm", "Packages", "libeigen3-dev", "3.3.9")])
    with pytest.raises(FleetError, match=r"moved on from libeigen3-dev 3\.3\.9 \(it has 3\.4\.0"):
        store.ensure("2.14.1", None)


def test_a_mirror_without_a_signature_is_refused(tmp_path):
    suite = tmp_path / "mirror/dists/sid"
    suite.mkdir(parents=True)
    (suite / "Release").write_text("Suite: sid\nComponents: main\n")
    store = DebianStore(Home(str(tmp_path / "home")), [Pin("sid", "Sources", "tensorflow", "2.14.1")])
    with pytest.raises(FleetError, match="is not signed"):
        store.ensure("2.14.1", f"file:{tmp_path}/mirror")
    assert not Path(store.path).exists()


@pytest.fixture
def archive(tmp_path):
    """A server whose folders `mirror` and `snapshot` are empty, and the real file of one pin."""
    (pin,) = (pin for pin in PINS if pin.name == "oourafft")
    suite = Suite(pin.suite, host_mirror(), str(tmp_path / "real"), "amd64", KEYRING)
    ((download, path),) = obtain(suite, [pin], "amd64", None).items()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}", download, Path(path).read_bytes()
        server.shutdown()


@pytest.mark.parametrize("on_mirror", [None, b"another file"], ids=["gone", "replaced"])
def test_a_file_that_the_mirror_no_longer_has_comes_from_the_snapshot_archive(archive, tmp_path, on_mirror):
    url, download, content = archive
    for place, held in ((f"snapshot/file/{download.sha1}", content), (f"mirror/{download.path}", on_mirror)):
        (tmp_path / place).parent.mkdir(parents=True)
        if held:
            (tmp_path / place).write_bytes(held)
    suite = Suite("sid", f"{url}/mirror", str(tmp_path / "work"), "amd64", KEYRING)
    (path,) = obtain(suite, [download.pin], "amd64", f"{url}/snapshot").values()
    assert Path(path).read_bytes() == content

    (tmp_path / f"snapshot/file/{download.sha1}").write_bytes(content[:-1] + b"!")
    with pytest.raises(FleetError, match="download-failed"):
        obtain(suite, [download.pin], "amd64", f"{url}/snapshot")


@pytest.mark.parametrize("architecture", ARCHITECTURES.values())
def test_every_pin_has_one_exact_file(architecture):
    files = [(row[0], upstream_of(row[2])) for row in FILES if row[1] in ("all", architecture)]
    assert sorted(files) == sorted((pin.name, pin.upstream) for pin in PINS + XNNPACK_PINS)


def test_another_release_is_refused(tmp_path):
    with pytest.raises(FleetError, match=r"Set tf_version to 2\.14\.1"):
        DebianStore(Home(str(tmp_path))).ensure("2.1", None)


@pytest.mark.parametrize("version", ["2.14.1-1", "2.14.1+dfsg-3.1", "1:2.14.1+ds2-1+deb12u2", "2.14.1-2+b1"])
def test_debians_own_revisions_are_the_same_upstream_version(version):
    assert upstream_of(version) == "2.14.1"


def test_every_version_in_an_index_is_seen():
    stanza = "Package: {0}\nVersion: {1}-1\nChecksums-Sha256:\n {2} 9 {0}_{1}.orig.tar.xz\nDirectory: pool\n"
    index = "\n".join(stanza.format(*row, "a" * 64) for row in [("tf", "1"), ("tf", "2"), ("tf-io", "3")])
    found = downloads_in(index, Pin("sid", "Sources", "tf", "1"))
    assert [download.path for download in found] == ["pool/tf_1.orig.tar.xz", "pool/tf_2.orig.tar.xz"]


def test_a_vendors_repository_is_not_taken_for_the_mirror():
    targets = "http://vendor.test/debian/ bookworm main\nhttp://mirror.test/d/ bookworm-updates main\n"
    assert mirrors_in(targets + "http://security.test/ bookworm-security main\n")[0] == "http://mirror.test/d/"
