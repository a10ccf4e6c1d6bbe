"""Real pip, git and apt fetch from a server that wants a login, and the server looks at every command line."""

import io
import os
import sys
import tarfile
import uuid

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.debian.apt import KEYRING, Download, Suite
from ansible_collections.tffleet.tensorflow.plugins.module_utils.source.git import Mirror
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import sha256_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheels.result import download, resolve
from tests.support.machine import run
from tests.support.private_server import serving
from tests.support.users import package

SECRET = f"made-up-{uuid.uuid4().hex}"
LOGINS = [f"ci:{SECRET}", SECRET, f"ci%40lab:a%20%22b%2F{SECRET}"]
PYPROJECT = '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "served"
    folder.mkdir()
    with serving(folder, SECRET) as server:
        yield folder, server
    assert (folder / "seen").read_text() == ""


def pip_with(**variables):
    return {
        "PATH": os.environ["PATH"],
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_NO_CACHE_DIR": "1",
        **variables,
    }


def backend_in(folder, tmp_path):
    """A build backend, which pip must fetch with a second pip."""
    wheel = package(tmp_path / "made", "arrays")
    code = f"import shutil\nbuild_wheel = lambda to, *_, **__: shutil.copy({str(wheel)!r}, to) and {wheel.name!r}"
    package(folder, "backend", code=code)
    return wheel.name


def repository_in(folder):
    run(["git", "init", "--quiet", folder])
    (folder / "pyproject.toml").write_text(PYPROJECT)
    run(["git", "add", "."], cwd=folder)
    run(["git", "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "--quiet", "-m", "A"], cwd=folder)
    run(["git", "tag", "v1"], cwd=folder)
    run(["git", "update-server-info"], cwd=folder)


@pytest.mark.parametrize("url", [f"http://{LOGINS[0]}@%s", f"http://%s?key={SECRET}"], ids=["login", "query"])
def test_a_wheel_named_by_url(served, tmp_path, url):
    folder, server = served
    wheel = package(folder, "arrays")
    fetched = download(str(tmp_path / "out"), sys.executable, "arrays @ " + url % f"{server}/{wheel.name}", pip_with())
    assert sha256_of(fetched) == sha256_of(str(wheel))


@pytest.mark.parametrize("login", LOGINS[: 3 if sys.version_info >= (3, 11) else 1], ids=len)
def test_an_index_from_which_a_source_archive_is_built(served, tmp_path, login):
    folder, server = served
    name = backend_in(folder, tmp_path)
    with tarfile.open(folder / "arrays-1.0.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("arrays-1.0/pyproject.toml")
        member.size = len(PYPROJECT)
        archive.addfile(member, io.BytesIO(PYPROJECT.encode()))
    environment = pip_with(PIP_FIND_LINKS=f"http://{login}@{server}/")
    assert [file["name"] for file in resolve(str(tmp_path / "out"), sys.executable, ["arrays"], [], environment)] == [
        name
    ]


def test_a_package_in_a_git_repository(served, tmp_path):
    folder, server = served
    name = backend_in(tmp_path / "links", tmp_path)
    repository_in(folder / "arrays")
    wanted, environment = (
        f"arrays @ git+http://{SECRET}@{server}/arrays/.git@v1",
        pip_with(PIP_FIND_LINKS=str(tmp_path / "links")),
    )
    assert [file["name"] for file in resolve(str(tmp_path / "out"), sys.executable, [wanted], [], environment)] == [
        name
    ]


@pytest.mark.parametrize("login", LOGINS, ids=len)
def test_a_debian_mirror(served, tmp_path, login):
    folder, server = served
    (folder / "a.deb").write_text("a package")
    wanted = Download(None, "1", "a.deb", sha256_of(str(folder / "a.deb")))
    suite = Suite("sid", f"http://{login}@{server}", str(tmp_path / "apt"), "amd64", KEYRING)
    assert sha256_of(suite.fetch([wanted])[wanted]) == wanted.sha256


@pytest.mark.parametrize("login", LOGINS, ids=len)
def test_a_source_in_a_git_repository(served, tmp_path, login):
    folder, server = served
    repository_in(folder / "source")
    commit = Mirror(Home(str(tmp_path / "home")), f"http://{login}@{server}/source/.git").resolve("v1")
    assert commit == (folder / "source/.git/refs/tags/v1").read_text().strip()
