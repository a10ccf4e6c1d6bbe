"""tf_build_hours with a real Bazel, behind real SSH."""

from collections import Counter

import pytest

from tests.support import builds, standins
from tests.support.builder import hours_from_now
from tests.support.builds import BUILD, HOME, ONCE_EACH, PYTHON
from tests.support.compiler import FaultyCompiler
from tests.support.machine import wait_until


@pytest.mark.in_turns
def test_a_build_pauses_without_bazel_and_goes_on_by_itself_with_nothing_lost(fleet, controller):
    node, gcc = fleet.add("node1"), FaultyCompiler(fleet.public / "gcc")
    settings = builds.settings(tf_compiler=gcc.path, tf_build_hours=hours_from_now(-1, 2))
    settings["tf_bazel_flags"].append("--disk_cache=")  # as with a Bazel that has none
    controller.inventory(settings)
    gcc.block("matmul.c")
    running = controller.start(*BUILD)
    builds.wait_until_only("matmul.c", gcc, running)

    later = hours_from_now(3, 4)
    controller.run(*BUILD, extra={"tf_wait": False, "tf_build_hours": later}).succeeded()
    running.wait_until(lambda: f"paused until {later[:5]}" in running.output, "the line of progress")
    assert [process.name[:6] for process in builds.leftovers(node) if "/runner" in str(process.argv)] == ["python"]
    assert not [process for process in node.processes() if process.name in ("java", "gcc") or "bazel" in process.name]
    assert f"paused until {later[:5]}" in controller.tffleet("status").output

    gcc.release("matmul.c")
    running.kill()
    controller.run(*BUILD, extra={"tf_wait": False, "tf_build_hours": hours_from_now(1.2 / 60, 2)}).succeeded()
    wait_until(lambda: builds.statuses(node)[0]["state"] == "done", "the build to end")
    assert Counter(gcc.finished()) == ONCE_EACH

    # Nor does a wheel that was damaged before anyone collected it cost a compile.
    node.run(f"truncate -s 100 {HOME}/builds/*/result/*.whl")
    controller.run(*BUILD).succeeded()
    assert standins.report(node, PYTHON)["version"] == "2.14.1"
    assert Counter(gcc.finished()) == ONCE_EACH
    assert builds.log(controller).read_text().count("tffleet: paused until") == 2
