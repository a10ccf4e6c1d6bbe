"""Planning 5,000 hosts from stored facts, against 500; and 500 against `ansible-inventory --list`."""

import json
import os
import time
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import FactStore
from benchmarks.measure import WITH_PEAK_MEMORY, in_turn, peak_megabytes, report
from tests.support.controller import Controller
from tests.support.facts import host_facts

KINDS = ("core2", "sandybridge", "ivybridge", "haswell", "coffeelake", "skylake-server", "zen3", "braswell")


def write_fleet(folder: Path, size: int) -> Path:
    """Eight kinds of CPU in twenty rooms, a quarter of which want MKL. Every host has a clock and a disk of its own."""
    inventory = folder / f"campus{size}.yml"
    rooms = {f"room{room}": {"hosts": {}, "vars": {"tf_mkl": room % 4 == 0}} for room in range(20)}
    inventory.touch()
    store = FactStore([str(inventory)])
    for number in range(size):
        rooms[f"room{number // len(KINDS) % 20}"]["hosts"][f"pc{number}"] = None
        own = {"hostname": f"pc{number}", "mhz": 2000.0 + number % 997, "disk_mb": 400000 + number}
        store.save(f"pc{number}", host_facts(KINDS[number % len(KINDS)], **own))
    inventory.write_text(json.dumps({"all": {"vars": {"tf_version": "2.12.0"}, "children": rooms}}))
    return inventory


def main(rounds: int) -> None:
    controller = Controller()
    os.environ["XDG_CACHE_HOME"] = controller.environment["XDG_CACHE_HOME"]
    small, large = (write_fleet(controller.home, size) for size in (500, 5000))

    def cost(*command: object) -> tuple[float, float]:
        start = time.perf_counter()
        outcome = controller.run(*WITH_PEAK_MEMORY, *command).succeeded()
        elapsed = time.perf_counter() - start
        assert not any(build["provisional"] for build in outcome.json().get("builds", ()))
        return elapsed, peak_megabytes(outcome.stderr)

    plan = ("tffleet", "plan", "--offline", "--json", "-i")
    contenders = {
        "5000": lambda: cost(*plan, large),
        "500": lambda: cost(*plan, small),
        "list": lambda: cost("ansible-inventory", "--list", "-i", small),
    }
    in_turn(contenders, 1)  # writes Python's bytecode
    figures = {name: list(zip(*pairs, strict=True)) for name, pairs in in_turn(contenders, rounds).items()}
    controller.close()
    report("time, 5,000 hosts over 500", figures["5000"][0], figures["500"][0])
    report("memory, 5,000 hosts over 500", figures["5000"][1], figures["500"][1], "MB")
    report("time, 500 hosts over ansible-inventory --list", figures["500"][0], figures["list"][0])
