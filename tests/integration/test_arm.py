"""An emulated Raspberry Pi 4: Debian's real arm64 programs under qemu-user."""

import signal
from pathlib import Path

from tests.support.machine import run

# An atomic instruction of Armv8.1, which a Cortex-A72 lacks.
LATER_THAN_THE_PI = "int count; int main(void) { return __atomic_fetch_add(&count, 1, __ATOMIC_SEQ_CST); }"


def test_the_pi_runs_only_its_own_instructions_and_the_machine_runs_none_of_them(fleet, controller):
    pi, desktop = fleet.add_raspberry_pi("pi"), fleet.add("desktop")
    for level in ("armv8-a", "armv8.1-a"):
        run(
            ["aarch64-linux-gnu-gcc", f"-march={level}", "-o", fleet.public / level, "-xc", "-"],
            input=LATER_THAN_THE_PI,
        )

    assert pi.run([fleet.public / "armv8-a"], check=False).returncode == 0
    assert pi.run([fleet.public / "armv8.1-a"], check=False).returncode == -signal.SIGILL
    assert "Exec format error" in desktop.run(f"{fleet.public}/armv8-a", check=False).stderr
    assert not Path("/proc/sys/fs/binfmt_misc/arm64").exists()
    assert pi.run("sudo id -un").stdout == "root\n"

    controller.inventory({"tf_version": "2.14.1"})
    (build,) = controller.tffleet("plan", "-l", "pi", "--json").json()["builds"]
    assert (build["recipe"]["architecture"], build["cpu_flags"]) == ("aarch64", ["-march=armv8-a+crc"])
