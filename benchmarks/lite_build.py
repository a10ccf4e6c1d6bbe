"""The real tflite_runtime build, from source at hand to a verified install, against the same commands in a script.

Both start cold, with the source, Bazel and the build's Python environment in place. They build for a Core 2, so that
the work is the same on every machine. tffleet then builds for a second Python, and its first wheel must have the
script's modules, libraries and exported symbols, and pass verification on an emulated Core 2.
"""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.toolchain import build_environment
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import checks
from benchmarks.lite import MODEL, play
from benchmarks.measure import Cost, cost, report
from tests.support import tools
from tests.support.controller import Controller
from tests.support.machine import CLEAN, REPOSITORY, registry_environment, run


def by_tffleet(controller: Controller, home: Path, python: object) -> Cost:
    play(controller, "playbooks/provision.yml", home, tf_cpu="core2", tf_python=python)
    place = home / "environments" / tools.python_version(python)
    return cost(lambda: play(controller, "build.yml", home, tf_cpu="core2", tf_python=python, tf_install_path=place))


def by_hand(build: Path, folder: Path) -> Cost:
    """The script uses the same checkout, whose WORKSPACE points at Debian's packages, and an empty output folder."""
    job = json.loads((build / "job.json").read_text())
    environment = build_environment(job, registry_environment())
    environment |= {"BASE_PYTHON": tools.SYSTEM_PYTHON, "OWN_HOME": os.path.expanduser("~")}
    script = [Path(__file__).parent / "baselines/lite.sh", folder, MODEL, *job["bazel_flags"], *job["targets"]]
    return cost(lambda: run(script, cwd=build / "checkout", env=environment, timeout=4 * 3600))


def exports(wheels: Path) -> dict[str, list[str]]:
    """The modules and libraries of the one wheel in that folder, each with the symbols that it defines for others."""
    (wheel,) = wheels.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive, tempfile.TemporaryDirectory() as scratch:
        names = [name for name in archive.namelist() if ".dist-info/" not in name and not name.endswith(".copyright")]
        listing = ["nm", "--dynamic", "--defined-only", "--format=just-symbols"]
        return {
            name: run([*listing, archive.extract(name, scratch)]).stdout.split() if ".so" in name else []
            for name in names
        }


def verify_emulated(python: Path) -> None:
    program = "import runpy, sys; runpy.run_path(sys.argv[1])['check_lite'](sys.argv[2])"
    model = REPOSITORY / "plugins/plugin_utils/rollout/model/check.tflite"
    run(["qemu-x86_64", "-cpu", "core2duo", python, "-c", program, checks.__file__, model], env=CLEAN)


def one_round(folder: Path) -> tuple[Cost, Cost, Cost]:
    controller, home = Controller(), folder / "home"
    first = by_tffleet(controller, home, tools.SYSTEM_PYTHON)
    print(f"tffleet: {first}", file=sys.stderr)
    verify_emulated(home / "environments" / tools.python_version(tools.SYSTEM_PYTHON) / "bin/python")
    (build,) = home.glob("builds/*")
    second = by_tffleet(controller, home, tools.python("3.10"))
    print(f"its second Python: {second}", file=sys.stderr)
    controller.close()
    script = by_hand(build, folder / "by-hand")
    print(f"the script: {script}", file=sys.stderr)
    if exports(build / "result") != exports(folder / "by-hand/project/dist"):
        raise SystemExit("tffleet's wheel and the script's differ in their files or symbols.")
    return first, second, script


def main(rounds: int) -> None:
    costs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            costs.append(one_round(Path(folder)))
    for clock in Cost._fields:
        first, second, script = ([getattr(one, clock) for one in column] for column in zip(*costs, strict=True))
        report(f"tffleet over the script, {clock} time", first, script)
        report(f"the second Python over the first, {clock} time", second, first)
