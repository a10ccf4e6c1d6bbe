"""For each release, provisioning is asked for no CUDA that the plan has not checked."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import cuda as probe
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.cuda import shortfall
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.system_install import cuda_packages
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.gate import needs_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release import table
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.known import known_release
from tests.support.facts import host_facts, python
from tests.support.plans import errors, plan_for
from tests.support.trees import cudnn_files, plant, toolkit_files


@pytest.fixture
def planned(tmp_path, monkeypatch):
    """Plan for a host that has a release's tested CUDA and cuDNN, and no NCCL."""
    monkeypatch.setattr(probe, "_USUAL_ROOTS", ())
    for name in ("CUDA_HOME", "CUDA_PATH"):
        monkeypatch.delenv(name, raising=False)

    def plan(series, conda=None, **settings):
        tested, home = known_release(series).tested(gpu=True), str(tmp_path / "home")
        cudnn = ".".join([*tested.cudnn.split("."), "0", "0"][:3])
        paths = [str(plant(tmp_path / "cuda", toolkit_files(tested.cuda) | cudnn_files(cudnn)))]
        own = {"cuda": probe.find_cuda(Home(home), paths), "cuda_paths": paths, "home": home, "conda": conda}
        facts = host_facts(pythons=[python(f"{tested.pythons[-1]}.1")], **own)
        monkeypatch.setattr(shortfall, "conda_client", lambda _: conda)
        # Compilers are not the subject here.
        skipped = ("missing-tool", "compiler-too-new-for-cuda", "compiler-too-new-for-source")
        settings |= {"version": f"{series}.0", "cuda": "auto", "cuda_paths": tuple(paths), "skip_checks": skipped}
        return plan_for({"lab": facts}, **settings)

    return plan


@pytest.mark.parametrize("provider", ["pypi", "system"])
@pytest.mark.parametrize("series", [row.series for row in table.ROWS])
def test_what_the_plan_accepts_provisioning_can_supply(planned, series, provider):
    plan = planned(series, cuda_provider=provider)
    if (series, provider) == (table.INSTALLED_NCCL, "pypi"):
        assert (plan.orders, ("lab", "cuda-not-found") in errors(plan)) == ([], True)
        return
    (order,) = plan.orders
    home, need = Home(order["home"]), needs_of(order, None)["cuda"]
    lacking = shortfall.shortfall_here(home, need, True, provider)
    asked = cuda_packages(home, order["cuda"], order["providers"])
    assert [name.partition(":")[0] for name in asked] == lacking.unpublished
    assert bool(asked) == any(problem.cause == "cuda-not-found" for problem in plan.problems)


def test_1_13_gets_nccl_to_build_and_to_run_and_keeps_its_id(planned):
    plan = planned("1.13", conda="micromamba")
    assert "NCCL" not in " ".join(problem.message for problem in plan.problems)
    assert (plan.orders[0]["cuda"]["nccl"], plan.targets[0].cuda["nccl"]) == ("2", "2")
    assert plan.builds[0].recipe["cuda"]["nccl"] is None


@pytest.mark.parametrize(("series", "refused"), [("1.12", False), ("1.13", True), ("2.8", True)])
def test_nccl_1_is_only_for_the_releases_that_download_it(planned, series, refused):
    assert errors(planned(series, nccl="1.3")) == ({("lab", "bad-setting")} if refused else set())
