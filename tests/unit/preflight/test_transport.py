"""Nothing is built from what came unprotected, and no credential travels so, unless the admin says it may."""

import hashlib

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.fetch.download import download_url
from tests.support.facts import gpu, host_facts
from tests.support.plans import errors, plan_for
from tests.support.private_server import serving

SUM, COMMIT = "ab" * 32, "cd" * 20
FACTS = {"lab": host_facts(gpus=[gpu()], driver="580.65.06")}


@pytest.mark.parametrize(
    "settings",
    [
        {"source": "http://files.example/tensorflow.tar.gz"},
        {"source": "HTTP://files.example/tensorflow.tar.gz", "version": COMMIT},
        {"source": "ftp://10.0.0.1/tensorflow.zip"},
        {"source": "http://git.example/tensorflow.git"},
        {"source": "git://git.example/tensorflow.git", "version": COMMIT[:12]},
        {"io_source": "http://git.example/io.git"},
        {"bazel_mirror": "http://127.0.0.1.example/bazel"},
        {"cuda": "auto", "cuda_files": ("http://files.example/cudnn.tar.xz",)},
        {"remote_cache": "http://store.example:9090", "remote_cache_credential": "ci:sesame"},
        {"remote_cache": "grpc://ci:sesame@store.example:9090"},
        {"remote_cache": "http://store.example:9090"},
        {"remote_executor": "grpc://farm.example:8980"},
        {"bazel_flags": ("--remote_cache=http://store.example",)},
    ],
    ids=str,
)
def test_it_is_refused_until_the_admin_accepts_it(settings):
    refused = plan_for(FACTS, **settings)
    assert (("lab", "plain-http") in errors(refused), refused.orders) == (True, [])
    assert "sesame" not in str(refused.problems)
    accepted = plan_for(FACTS, **settings, skip_checks=("plain-http",))
    assert (errors(accepted), len(accepted.orders)) == (set(), 1)


@pytest.mark.parametrize(
    "settings",
    [
        {"source": "http://files.example/tensorflow.tar.gz", "source_sha256": SUM},
        {"source": f"http://files.example/tensorflow.tar.gz#sha256={SUM}"},
        {"source": "http://git.example/tensorflow.git", "version": COMMIT},
        {"source": "git@git.example:tensorflow.git"},
        {"bazel_mirror": "http://localhost:8000/bazel", "remote_cache": "http://[::1]:9090"},
        {"cuda": "auto", "cuda_files": (f"http://files.example/cudnn.tar.xz#sha256={SUM}",)},
        {"remote_cache": "https://store.example:9090", "remote_cache_credential": "ci:sesame"},
        {"debian_mirror": "http://mirror.example/debian", "wheelhouse_url": "http://files.example/wheelhouse"},
    ],
    ids=str,
)
def test_a_checksum_encryption_or_the_same_machine_is_enough(settings):
    plan = plan_for(FACTS, **settings)
    assert ([problem for problem in plan.problems if problem.cause == "plain-http"], len(plan.orders)) == ([], 1)


def test_a_package_from_such_a_url_gets_a_warning():
    plan = plan_for(FACTS, extra_packages=("arrays @ git+http://git.example/arrays.git",))
    assert [problem.severity for problem in plan.problems if problem.cause == "plain-http"] == ["warning"]


def test_the_checksum_in_a_url_is_compared(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "file").write_bytes(b"a library")
    with serving(tmp_path, "made-up-word") as server:
        url = f"http://ci:made-up-word@{server}/file#sha256="
        download_url(url + hashlib.sha256(b"a library").hexdigest(), str(tmp_path / "copy"))
        with pytest.raises(FleetError, match="has the SHA-256"):
            download_url(url + SUM, str(tmp_path / "copy"))
