import random

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.comparison.timing import Pace, pace_of, summarise
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.comparison.choice import stock_requirement
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.store import Wheelhouse, read_comparisons
from tests.support import standins


def test_the_ratio_is_of_the_medians_and_its_range_of_the_extremes():
    figures = summarise("product", [1.0, 2.0, 1.0], [2.5, 3.0, 4.0])
    assert (figures["ratio"], figures["low"], figures["high"]) == (3.0, 1.25, 4.0)
    assert pace_of(figures) is Pace.FASTER
    assert pace_of(summarise("product", [2.5, 3.0, 4.0], [1.0, 2.0, 1.0])) is Pace.SLOWER


@pytest.mark.parametrize("load", [0.01, 0.3, 2.0])
def test_in_three_rounds_on_a_busy_host_a_wheel_hardly_ever_beats_itself(load):
    chance = random.Random(1)

    def runs():
        return [1 + load * chance.random() for _ in range(6)]

    paces = [pace_of(summarise("product", runs(), runs())) for _ in range(2000)]
    assert paces.count(Pace.FASTER) <= 3


@pytest.mark.parametrize(
    ("package", "version", "cuda", "architecture", "requirement"),
    [
        ("tensorflow", "2.15.1", False, "x86_64", "tensorflow-cpu==2.15.*,<=2.15.1"),
        ("tensorflow", "2.15.1", False, "aarch64", "tensorflow==2.15.*,<=2.15.1"),
        ("tensorflow", "1.15.0rc3", True, "x86_64", "tensorflow-gpu==1.15.*,<=1.15.0"),
        ("tflite_runtime", "2.14.1", False, "x86_64", "tflite-runtime==2.14.*,<=2.14.1"),
    ],
)
def test_the_stock_wheel_is_of_the_same_release_and_kind(package, version, cuda, architecture, requirement):
    build = {"package": package, "version": version, "expected": {"cuda": cuda}}
    assert stock_requirement(build, architecture) == requirement


@pytest.mark.slow
def test_each_kind_of_host_gets_a_ratio_or_hears_that_the_stock_wheel_does_not_run(fleet, controller):
    settings = standins.settings("2.14.1")

    def offering(stock):
        network = settings["tf_network_env"]
        return {"tf_network_env": network | {"PIP_FIND_LINKS": f"{network['PIP_FIND_LINKS']} {stock.parent}"}}

    for name in ("new1", "new2", "old"):
        fleet.add(name)
    new = {"tf_wheel": standins.wheel("A"), **offering(standins.wheel("stock", project="tensorflow_cpu"))}
    dying = standins.wheel("stock", project="tensorflow_cpu", broken="signal")
    controller.inventory(
        settings, hosts={"new1": new, "new2": new, "old": {"tf_wheel": standins.wheel("B"), **offering(dying)}}
    )
    controller.tffleet("rollout").succeeded()

    rows = controller.tffleet("compare", "--rounds=2", "--json").succeeded().json()["hosts"]

    found = {row["host"]: row["comparison"] for row in rows if "comparison" in row}
    assert set(found) == {"new1", "old"}
    assert found["old"]["stock"] == {"wheel": "tensorflow_cpu==2.14.1", "runs": False, "cause": "illegal-instruction"}
    assert [row["name"] for row in found["new1"]["workloads"]] == ["convolution", "matrix product"]
    assert all(0 < row["low"] <= row["ratio"] <= row["high"] for row in found["new1"]["workloads"])
    assert {item["host"] for item in read_comparisons(Wheelhouse(str(controller.wheelhouse)))} == {"new1", "old"}
