"""A host's memory while it applies the difference between two official wheels, against pip's on the whole new one."""

import json
import tempfile
from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import apply_difference
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.difference import write_difference
from benchmarks.measure import WITH_PEAK_MEMORY, in_turn, peak_megabytes, report
from benchmarks.rollout import NEW, OLD
from tests.support import tools
from tests.support.machine import run


def main(rounds: int) -> None:
    old, new = tools.pypi_wheel(OLD), tools.pypi_wheel(NEW)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        site, zstd, difference = (Path(name, part) for part in ("old", "zstd", "difference.zip"))
        tools.install_wheels([old], site)
        tools.install_wheels(tools.pypi_wheels("pyzstd").glob("*.whl"), zstd)
        write_difference(difference, old, new, None)
        report("bytes, difference over wheel", [difference.stat().st_size / 1e6], [new.stat().st_size / 1e6], "MB")

        def applying() -> float:
            with tempfile.TemporaryDirectory(dir=name) as target:
                program = [tools.SYSTEM_PYTHON, "-I", "-S", apply_difference.__file__, zstd, difference]
                return peak_megabytes(
                    run([*WITH_PEAK_MEMORY, *program, json.dumps({"site": [str(site), target]})]).stderr
                )

        def installing() -> float:
            with tempfile.TemporaryDirectory(dir=name) as target:
                return peak_megabytes(tools.install_wheels([new], target, WITH_PEAK_MEMORY).stderr)

        peaks = in_turn({"difference": applying, "pip": installing}, rounds)
    report("peak memory, applying over pip", peaks["difference"], peaks["pip"], "MB")
