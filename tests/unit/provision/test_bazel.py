import functools
import hashlib
import http.server
import os
import threading
import time
import zipfile

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import files
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import tools
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.bazel import provide_bazel, release_files
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import ToolCache
from tests.support.machine import run
from tests.support.trees import plant

PROGRAM = '#!/bin/sh\necho "$@"\n'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An x86-64 host whose only programs are those that a test plants in `bin`."""
    monkeypatch.setattr(files, "SYSTEM_PATH", ())
    monkeypatch.setattr(tools, "_installs", list)
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "host", "6", "1", "x86_64")))
    for name in ("MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in {"HOME": tmp_path, "PATH": tmp_path / "bin", "no_proxy": "*"}.items():
        monkeypatch.setenv(name, str(value))
    return ToolCache(Home(str(tmp_path / "tf home")))


@pytest.fixture
def mirror(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def release(tmp_path, version, installer=False, sha256=None):
    name = f"bazel-{version}-installer-linux-x86_64.sh" if installer else f"bazel-{version}-linux-x86_64"
    path = plant(tmp_path / "mirror" / version, {name: "#!/bin/sh\nexit 1\n" if installer else PROGRAM}) / name
    if installer:
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("bazel-real", PROGRAM)
    path.with_name(f"{name}.sha256").write_text(f"{sha256 or hashlib.sha256(path.read_bytes()).hexdigest()}  {name}\n")


def test_two_releases_sit_side_by_side_and_an_old_one_comes_out_of_its_installer(cache, mirror, tmp_path):
    release(tmp_path, "4.2.1")
    release(tmp_path, "0.5.4", installer=True)
    for bazel in [provide_bazel(cache, version, mirror) for version in ("4.2.1", "0.5.4")]:
        root = f"{os.path.dirname(os.path.dirname(bazel['path']))}/root"
        assert run([bazel["path"], "info"]).stdout == f"--output_user_root={root} info\n"
        assert run([bazel["path"], "--version"]).stdout == "--version\n"


def test_a_file_with_the_wrong_checksum_is_refused_and_removed(cache, mirror, tmp_path):
    release(tmp_path, "4.2.1", sha256="0" * 64)
    with pytest.raises(FleetError, match=f"the .sha256 file beside it says {'0' * 64}"):
        provide_bazel(cache, "4.2.1", mirror)
    assert not os.path.exists(cache.path("bazel", "4.2.1"))


def test_each_provider_that_fails_is_named_and_no_password_is(cache, mirror, tmp_path):
    plant(tmp_path, {"bin/micromamba": "#!/bin/sh\necho Could not solve for environment specs; exit 1"})
    with pytest.raises(FleetError, match=r"(?s)conda-forge cannot supply bazel==6\.1\.0.*404") as raised:
        provide_bazel(cache, "6.1.0", mirror.replace("//", "//admin:secret@"))
    assert "secret" not in str(raised.value)


def test_a_mirror_on_disk_needs_no_network(cache, tmp_path):
    plant(tmp_path, {"bin/micromamba": f"#!/bin/sh\n: > {tmp_path}/asked; exit 1"})
    release(tmp_path, "6.1.0")
    assert provide_bazel(cache, "6.1.0", f"file://{tmp_path}/mirror")["version"] == "6.1.0"
    assert not (tmp_path / "asked").exists()


def test_the_hosts_conda_bazel_is_dated_ahead_on_a_copy(cache, tmp_path):
    key = "share/bazel/install/abc/install_base_key"
    conda_files = {
        "bin/bazel": "#!/bin/bash",
        "bin/bazel-real": "\x7fELF",
        "conda-meta/bazel-6.5.0-0.json": "",
        key: "",
    }
    plant(tmp_path, conda_files)

    launcher = os.path.dirname(os.path.dirname(provide_bazel(cache, "6.5.0", f"{tmp_path}/none")["path"]))

    assert os.path.getmtime(f"{launcher}/{key}") > time.time() + 10 * 365 * 86400
    assert os.path.getmtime(tmp_path / key) <= time.time()


def test_a_version_cannot_name_a_path(cache, tmp_path):
    with pytest.raises(FleetError, match="tf_bazel_version"):
        provide_bazel(cache, "../6.5.0", f"{tmp_path}/none")


def test_arm_has_releases_from_3_4():
    assert release_files("4.2.2", "aarch64", mirrored=False) == ["bazel-4.2.2-linux-arm64"]
    with pytest.raises(FleetError, match=r"start at 3\.4\.0"):
        release_files("3.1.0", "aarch64", mirrored=False)
