"""An emulated Raspberry Pi 4: Debian's real arm64 programs under qemu-user."""

import signal
from pathlib import Path

import pytest

from tests.support import arm, bazels, builds, standins, tools
from tests.support.controller import Controller
from tests.support.fleet import Fleet
from tests.support.machine import run
from tests.support.manual import follow_task

PYTHON = builds.PYTHON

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


@pytest.mark.in_turns
def test_the_manuals_task_has_a_server_compile_lite_for_the_pi(fleet, controller):
    fleet.add("server", cpu="haswell")
    pi = fleet.add_raspberry_pi("pi1")
    settings = builds.settings()
    del settings["tf_compiler"]
    settings["tf_network_env"]["PIP_FIND_LINKS"] += f" {arm.small_wheels()}"
    inventory = controller.inventory(settings, hosts={"server": {"tf_wheel": standins.wheel()}})

    plan, _ = follow_task(controller, "Add a Raspberry Pi", inventory)

    (manifest,) = (manifest for manifest in builds.manifests(controller) if manifest["built"])
    assert manifest["built"]["builder"] == "server"
    assert manifest["wheel"]["name"].endswith("-linux_aarch64.whl")
    assert [file["name"].endswith("aarch64.whl") for file in manifest["dependencies"]] == [True]
    assert "--copt=-march=armv8-a+crc" in manifest["built"]["command"]
    assert pi.run([PYTHON, "-c", "import tflite_runtime as lite; print(lite.__version__)"]).stdout == "2.14.1\n"
    assert not pi.exists("/usr/bin/gcc")
    alone = controller.tffleet("plan", "-l", "pi1", "--json", extra={"tf_package": "tflite_runtime"}).json()
    assert [(build["id"], build["cached"]) for build in alone["builds"]] == [(manifest["id"], True)]
    assert manifest["id"][:8] in plan


@pytest.mark.slow
def test_pythons_types_are_the_same_on_the_builder_and_on_the_pi():
    """The cross compiler reads the pyconfig.h of x86-64."""
    version, root = tools.python_version(tools.SYSTEM_PYTHON), arm.debian_root("libpython3-dev")

    def definitions(folder, machine):
        header = folder / f"usr/include/{machine}-linux-gnu/python{version}/pyconfig.h"
        return {line for line in header.read_text().splitlines() if line.startswith("#define")}

    differing = {line.split()[1] for line in definitions(Path("/"), "x86_64") ^ definitions(root, "aarch64")}
    assert differing <= {"HAVE_GCC_ASM_FOR_X64", "HAVE_GCC_ASM_FOR_X87", "HAVE_USABLE_WCHAR_T", "PY_SUPPORT_TIER"}


@pytest.mark.slow
@pytest.mark.parametrize(("package", "version"), [("tflite_runtime", "2.14.0"), ("tensorflow", "2.16.2")])
def test_the_pi_gets_and_verifies_pypis_wheel(package, version):
    with Fleet(online=True) as fleet:
        fleet.add_raspberry_pi("pi", ["python3-venv"])
        controller = Controller(fleet)
        wish = {"tf_wheel": "stock", "tf_package": package, "tf_version": version}
        controller.inventory(wish | {"tf_install_path": "/home/tf/env"})

        controller.tffleet("build", timeout=3600).succeeded()

        (manifest,) = builds.manifests(controller)
        assert (manifest["version"], manifest["wheel"]["name"].endswith("aarch64.whl")) == (version, True)
        assert controller.playbook("build.yml").succeeded().changed == 0


@pytest.mark.slow
def test_the_pi_of_no_avx_is_provisioned_and_builds_for_itself():
    """Debian's large packages are there already. apt installs the small ones, and conda-forge has Python 3.9."""
    micromamba = tools.conda_env("micromamba", "--platform=linux-aarch64", "--no-deps") / "bin/micromamba"
    with Fleet(online=True) as fleet:
        large = ("bazel-bootstrap", "g++", "git", "libhdf5-dev", "python3-dev", "python3-venv")
        pi, controller = fleet.add_raspberry_pi("raspberrypi", large, memory_mb=3800), Controller(fleet)
        pi.write("/home/tf/.local/bin/micromamba", micromamba.read_bytes(), mode=0o755)
        assert not pi.exists("/usr/bin/rsync")
        offline = {name: standins.settings("2.8.0")[name] for name in ("tf_source", "tf_bazel_flags")}
        places = {"tf_bazel_mirror": bazels.arm_mirror("4.2.2").as_uri(), "tf_install_path": "/home/tf/env"}
        controller.overlay("no_avx", offline | places)

        controller.playbook("build.yml", "-l", "raspberrypi", timeout=2 * 3600).succeeded()

        assert pi.exists("/usr/bin/rsync")
        report = standins.report(pi, PYTHON)
        assert (report["version"], report["configs"]) == ("2.8.0", ["monolithic", "opt"])
        assert {"-march=armv8-a+crc", "-flax-vector-conversions"} <= set(report["copts"])
        (manifest,) = builds.manifests(controller)
        assert manifest["wheel"]["name"] == "tensorflow-2.8.0-cp39-cp39-linux_aarch64.whl"
