import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.slurm import cores_in, without_nodes
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.machine import runs_slurmd
from tests.support.facts import host_facts
from tests.support.plans import build_of, errors, plan_for

NODE = host_facts("haswell", cores=64, memory_mb=256000, slurmd=True, sbatch=True)
DESKTOP = host_facts("haswell", cores=4, slurmd=False, sbatch=False)


@pytest.mark.parametrize(
    ("own", "common", "builder"),
    [
        ({}, {}, "desktop"),
        ({}, {"builder": "node"}, "node"),
        ({"slurm": ("--time=60",)}, {}, "node"),
        ({"slurm": ("--cpus-per-task=2",)}, {}, "desktop"),
    ],
)
def test_a_node_builds_only_through_slurm_or_when_it_is_named(own, common, builder):
    plan = plan_for({"desktop": DESKTOP, "node": NODE}, {"node": own}, survey={"named": {"node": ["node"]}}, **common)
    assert build_of(plan, "node").builder == builder


def test_nodes_alone_are_told_of_tf_slurm():
    plan = plan_for({"node1": NODE, "node2": NODE})
    assert errors(plan) == {("node1", "no-builder"), ("node2", "no-builder")}
    assert all("tf_slurm" in problem.remedy for problem in plan.problems if problem.cause == "no-builder")


def test_a_job_is_told_the_cpu_that_it_needs_and_slurm_changes_no_id():
    (order,) = plan_for({"node": NODE}, slurm=("--time=60",), cpu="core2").orders
    assert {"pni", "ssse3"} <= set(order["options"]["cpuinfo_flags"]) <= {"pni", "ssse3", "cx16", "lahf_lm"}
    assert order["id"] == build_of(plan_for({"node": DESKTOP}, cpu="core2"), "node").id


@pytest.mark.parametrize(
    ("facts", "settings", "cause"),
    [
        (NODE, {"slurm": ("--array=1-9",)}, "bad-setting"),
        (NODE, {"slurm": ("-W",)}, "bad-setting"),
        (NODE, {"slurm": ("--time=60",), "build_hours": "19:00-07:00"}, "bad-setting"),
        (DESKTOP, {"slurm": ("--time=60",)}, "missing-tool"),
    ],
)
def test_what_cannot_be_one_batch_job_is_refused(facts, settings, cause):
    assert errors(plan_for({"a": facts}, **settings)) == {("a", cause), ("a", "no-builder")}


@pytest.mark.parametrize("words", ["-c8 -xa", "-c 8 -x a", "-c2 --cpus-per-task=8 --exclude a", "--exclude=a -c 8"])
def test_sbatchs_options_are_read_in_each_spelling(words):
    assert (cores_in(words.split()), without_nodes(words.split(), ["b"])[-1]) == (8, "--exclude=a,b")


@pytest.mark.parametrize(
    ("path", "text", "found"),
    [
        ("proc/900/status", "Name:\tslurmd\nPid:\t900\nNSpid:\t900\nNSpgid:\t900\n", True),
        ("proc/900/status", "Name:\tslurmd\nPid:\t900\n", True),  # before Linux 4.1
        ("run/slurm/slurmd.pid", "900\n", True),
        ("proc/900/status", "Name:\tslurmdbd\nPid:\t900\nNSpid:\t900\n", False),
        ("proc/900/status", "Name:\tslurmd\nPid:\t900\nNSpid:\t900\t7\nNSpgid:\t900\t7\n", False),
    ],
)
def test_the_probe_finds_the_hosts_own_slurmd(tmp_path, path, text, found):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(text)
    assert runs_slurmd(str(tmp_path)) == found
