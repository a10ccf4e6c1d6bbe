"""The total of actions, and how far a build is."""

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.graph import Graph, work_in
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.progress import Pace, Progress
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import new_status
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import BuildState
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.build.progress import progress_line

ORDER = {"id": "a1", "builder": "node1", "hosts": ["node1"]}
# A target, a mnemonic, the inputs and the output
ACTIONS = [
    ("//:wheel", "CppLink", ["runfiles"], "wheel"),
    ("//:wheel", "Middleman", ["a.cu.pic.o", "b.cu.pic.o", "c.pic.o", "log.pic.o"], "runfiles"),
    ("//:small", "CppCompile", ["a.cu.cc"], "a.cu.pic.o"),
    ("//:large", "CppCompile", [], "b.cu.pic.o"),
    ("//:large", "CppCompile", [], "c.pic.o"),
    ("//:large", "CppCompile", [], "c.o"),
    ("@grpc//:gpr_base", "CppCompile", [], "log.pic.o"),
    ("@hwloc//:hwloc", "CppCompile", [], "topology.pic.o"),
]


def graph(with_fragments):
    def message(kind, *fields):
        body = [*(f'{name}: "{value}"' for name, value in fields), "nested {", '  id: "other"', "}"]
        return [f"{kind} {{", *(line if with_fragments else f"  {line}" for line in body), "}"]

    lines = []
    for number, (target, mnemonic, inputs, output) in enumerate(ACTIONS):
        lines += message("targets", ("id", number), ("label", target))
        place = ("path_fragment_id", number) if with_fragments else ("exec_path", f"out/{output}")
        lines += message("artifacts", ("id", output), place)
        lines += message("path_fragments", ("id", number), ("label", output)) if with_fragments else []
        lines += message("dep_set_of_files", ("id", f"in{number}"), *(("direct_artifact_ids", file) for file in inputs))
        lines += message("dep_set_of_files", ("id", number), ("transitive_dep_set_ids", f"in{number}"))
        own = {"target_id": number, "mnemonic": mnemonic, "input_dep_set_ids": number, "output_ids": output}
        lines += message("actions", *own.items())
    return lines


@pytest.mark.parametrize("with_fragments", [False, True])
def test_only_actions_that_the_target_needs_count_or_are_tried_first(with_fragments):
    assert work_in(Graph(graph(with_fragments)), ["//:wheel"]) == (5, ["@grpc//:gpr_base", "//:small"], ())


@pytest.mark.parametrize(
    "label",
    ["@@ducc//:fft_wrapper", "@XNNPACK//:avxvnni_prod_microkernels", "//tensorflow/core/kernels:histogram_op_gpu"],
)
def test_what_has_broken_recent_releases_is_tried_first(label):
    lines = [line.replace("@grpc//:gpr_base", label) for line in graph(with_fragments=True)]
    assert label in work_in(Graph(lines), ["//:wheel"]).fragile


def test_the_total_is_the_graphs_and_the_fragile_targets_count_towards_it(home):
    progress = Progress(home.build("a1"), "a1", 0)
    progress.expect(7000)
    progress.step("compiling")
    progress.read("[40 / 41] Compiling log.cc\n")
    progress.command(is_retry=False)
    progress.read("[970 / 1,000] Compiling a.cc\n")
    assert "1,010 of 7,000 actions" in progress_line(ORDER, progress.status)

    progress.command(is_retry=True)
    progress.read("[1,005 / 1,020] Compiling a.cc\n")
    assert "1,005 of 7,000 actions" in progress_line(ORDER, progress.status)


def test_without_a_graph_bazels_total_is_only_a_lower_bound(home):
    progress = Progress(home.build("a1"), "a1", 0)
    progress.read("[970 / 1,000] Compiling a.cc\n")
    assert "970 of at least 1,000 actions" in progress_line(ORDER, progress.status)
    assert progress.status["left"] is None


def test_the_time_left_forgets_a_quick_start():
    pace = Pace()
    assert [pace.seconds_left(now, done, 6000) for now, done in ((0, 0), (10, 3000))] == [None, None]
    left = [pace.seconds_left(10 + tick * 10, 3000 + tick * 5, 6000) for tick in range(1, 61)]
    assert left[-1] == (6000 - 3300) * 2


@pytest.mark.parametrize(
    ("left", "said"), [(20, "about 1 min left"), (3000, "about 50 min left"), (9000, "2.5 h left")]
)
def test_a_line_tells_the_time_left(left, said):
    status = new_status("a", BuildState.RUNNING, "compiling") | {"done": 1, "total": 2, "elapsed": 1, "left": left}
    assert progress_line(ORDER, status).endswith(said)
    assert "left" not in progress_line(ORDER, status | {"state": "interrupted"})
