"""The real tflite_runtime build for a Raspberry Pi 4 on an x86-64 builder, against that builder's build for itself.

Both start cold, with the source and the tools in place. The figure is the processor time of all that runs on the
builder, so the emulated Pi, which installs and verifies its wheel, does not count.
"""

import sys

from benchmarks.measure import report
from tests.support.controller import Controller
from tests.support.fleet import Fleet

SETTINGS = {"tf_version": "2.14.1", "tf_source": "debian", "tf_package": "tflite_runtime", "tf_builder": "server"}


def processor_seconds(fleet: Fleet, controller: Controller, host: str) -> float:
    controller.tffleet("provision", "-l", host, timeout=3600).succeeded()
    before = fleet["server"].processor_seconds()
    controller.tffleet("build", "-l", host, timeout=4 * 3600).succeeded()
    used = fleet["server"].processor_seconds() - before
    print(f"for {host}: {used:.0f} s", file=sys.stderr)
    return used


def main(rounds: int) -> None:
    cross, native = [], []
    for _ in range(rounds):
        with Fleet(online=True) as fleet:
            fleet.add("server")
            fleet.add_raspberry_pi("pi")
            controller = Controller(fleet)
            controller.inventory(SETTINGS, hosts={"server": {"tf_install": "none"}})
            cross.append(processor_seconds(fleet, controller, "pi"))
            native.append(processor_seconds(fleet, controller, "server"))
    report("cross-compiled over native, processor time", cross, native)
