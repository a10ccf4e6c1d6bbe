"""The order in which providers are asked. tests/integration/test_registries.py holds the offers to the real ones."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.fetch.conda import NotOffered
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda import (
    fetch,
    runtime,
    shortfall,
)
from tests.support.trees import cudnn_files, jit_files, plant, toolkit_files

AUTO = {"cuda_provider": "auto", "cuda_files": []}
ABSENT, DOWN = NotOffered("missing-tool", "no such package", ""), FleetError("download-failed", "no route", "")


class Registries:
    """Each answers with files, or with an error."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.home, self.asked, self.answers = folder, Home(str(folder / "home")), [], {}
        monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
        for name in ("CUDA_HOME", "CUDA_PATH"):
            monkeypatch.delenv(name, raising=False)
        for module in (shortfall, runtime, fetch):
            monkeypatch.setattr(module, "conda_client", lambda _: "micromamba")
        for name in ("conda", "pypi"):
            monkeypatch.setattr(fetch, f"fetch_from_{name}", lambda _, *rest, name=name: self._fetch(name, *rest))

    def _fetch(self, provider, specs, root):
        self.asked.append((provider, specs[-1]))
        if isinstance(self.answers[provider], FleetError):
            raise self.answers[provider]
        plant(self.folder / root, self.answers[provider])

    def need(self, version, cudnn, files=(), capabilities=()):
        root = plant(self.folder / "own", toolkit_files(version) | dict(files))
        named = {"version": version, "cudnn": cudnn, "nccl": None, "hermetic": False}
        return named | {"capabilities": list(capabilities), "paths": [str(root)]}


@pytest.fixture
def registries(tmp_path, monkeypatch):
    return Registries(tmp_path, monkeypatch)


def test_a_cudnn_that_conda_forge_never_had_comes_from_pypi(registries):
    registries.answers = {"pypi": cudnn_files("8.7.0")}
    runtime.ensure_runtime(registries.home, registries.need("11.8", "8.7"), AUTO)
    assert registries.asked == [("pypi", "nvidia-cudnn-cu11>=8.7,<8.8")]


@pytest.mark.parametrize("failure", [ABSENT, DOWN])
def test_a_provider_that_fails_gives_way_to_the_next_and_is_not_asked_again(registries, failure):
    registries.answers = {"conda": failure, "pypi": cudnn_files("8.9.7")}
    for _ in range(2):
        assert "12.2-pypi-" in runtime.ensure_runtime(registries.home, registries.need("12.2", "8.9"), AUTO)[-1]
    assert [provider for provider, _ in registries.asked] == ["conda", "pypi"]


def test_when_all_fail_the_error_quotes_them(registries):
    registries.answers = {"conda": ABSENT, "pypi": DOWN}
    with pytest.raises(FleetError, match=r"(?s)download-failed: This host lacks cudnn 8\.9.*no such package.*no route"):
        runtime.ensure_runtime(registries.home, registries.need("12.2", "8.9"), AUTO)


@pytest.mark.parametrize(("capability", "spec"), [("7.0", "cudnn>=9.3,<9.11"), ("7.5", "cudnn>=9.3,<10")])
def test_a_later_cudnn_may_run_a_wheel_unless_it_dropped_the_gpu(registries, capability, spec):
    registries.answers = {"conda": ABSENT, "pypi": ABSENT}
    with pytest.raises(FleetError):
        runtime.ensure_runtime(registries.home, registries.need("12.5", "9.3", capabilities=[capability]), AUTO)
    assert registries.asked[2] == ("conda", spec)


@pytest.mark.parametrize(
    ("own", "fetched"),
    [
        (jit_files("12.3.107"), False),
        (jit_files("12.3.107", "lib/cuda/nvvm/libdevice"), False),  # as Debian lays it out
        ({}, True),
        (jit_files("12.3.103"), True),  # XLA refuses this one
        (jit_files("12.0.76"), True),
        (jit_files("11.8.89"), True),
    ],
)
def test_ptxas_and_libdevice_are_fetched_unless_the_host_has_a_pair_that_serves(registries, own, fetched):
    registries.answers = {"conda": DOWN, "pypi": jit_files("12.3.107")}
    ptxas, libdevice = runtime.ensure_jit(registries.home, registries.need("12.3", "8.9", own), AUTO)
    assert ("12.3-pypi-" in ptxas, "12.3-pypi-" in libdevice, bool(registries.asked)) == (fetched,) * 3


def test_with_no_way_out_an_older_ptxas_of_the_same_major_version_is_better_than_none(registries):
    registries.answers = {"conda": DOWN, "pypi": DOWN}
    ptxas, _ = runtime.ensure_jit(registries.home, registries.need("12.3", "8.9", jit_files("12.0.76")), AUTO)
    assert ptxas == str(registries.folder / "own/bin/ptxas")
