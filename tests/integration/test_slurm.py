"""Builds through Debian's real slurmctld, slurmd and munge."""

import json
import re
import shlex
import shutil
import sys
from collections import Counter

import pytest
import yaml

from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.machine import runs_slurmd
from tests.support import builds, slurm, standins
from tests.support.builds import OPTIONS
from tests.support.compiler import FaultyCompiler
from tests.support.fleet import Fleet
from tests.support.machine import REPOSITORY, wait_until

pytestmark = pytest.mark.in_turns

TASK = re.search(r"^## Build through Slurm\n(.*?)^## ", (REPOSITORY / "docs/tasks.md").read_text(), re.M | re.S)[1]


def test_the_manuals_build_waits_in_the_queue_is_cut_by_its_time_limit_and_ends_well(fleet, controller):
    node, gcc = fleet.add("node1"), FaultyCompiler(fleet.public / "gcc")
    slurm.start_slurm(node, [node])
    assert not runs_slurmd(), "The daemon of a container makes this machine no node."
    shown = yaml.safe_load(re.search(r"```yaml\n(.*?)```", TASK, re.S)[1])
    inventory = controller.inventory(builds.settings(tf_compiler=gcc.path))
    commands = re.findall(r"^ +(tffleet .*)", TASK, re.M)
    detach, plan, build = (shlex.split(line.replace("inventory.yml", str(inventory))) for line in commands)
    assert "Slurm schedules node1, where tf_slurm is not set" in " ".join(controller.run(*plan).output.split())
    controller.inventory(builds.settings(tf_compiler=gcc.path) | shown)
    other = slurm.occupy(node)
    gcc.block("matmul.c")

    controller.run(*detach).succeeded()

    ((first, state),) = wait_until(lambda: slurm.jobs(node).items(), "the job")
    assert (state, gcc.started()) == ("PENDING", [])
    assert f"waiting in Slurm's queue as job {first}" in " ".join(controller.run(*plan).succeeded().output.split())

    node.run(["scancel", other])
    running = controller.start(*build)
    builds.wait_until_only("matmul.c", gcc, running)
    node.run(["scontrol", "update", f"JobId={first}", "TimeLimit=1"], root=True)
    running.wait_until(lambda: slurm.jobs(node)[first] == "TIMEOUT", "the time limit")
    gcc.release("matmul.c")
    running.wait().succeeded()

    assert standins.report(node, builds.PYTHON)["version"] == "2.14.1"
    assert Counter(gcc.finished()) == builds.ONCE_EACH
    assert list(slurm.jobs(node).values()) == ["TIMEOUT", "COMPLETED"]
    log = builds.log(controller).read_text()
    assert log.count("sbatch --nodelist=node1 --cpus-per-task=2 --mem=6144M --partition=build --time=8:00:00") == 2


# The others call the builder's own functions, around a script in Bazel's place that ends when it is told to.
BAZEL = """#!/bin/sh
echo "$(hostname) $*" >> ../started
echo '[1,200 / 3,400] Compiling a.cc'
until [ -s ../verdict ]; do sleep 0.2; done
cat ../verdict
exit 1
"""
CALL = """
import json, sys
sys.path.insert(0, sys.argv[1])
from module_utils.build import status, submit
from module_utils.build.job import record_configured, write_options
from module_utils.errors import FleetError
from module_utils.home import Home
from module_utils.storage import write_text
job, options = json.loads(sys.argv[3])
home = Home(job["home"])
folder = home.build(job["id"])
try:
    if sys.argv[2] == "submit":
        write_text(folder.answers, "build --answered\\n")
        write_options(folder, job)
        record_configured(folder, job)
        submit.submit(home, job["id"], options, {}, False, False)
    if sys.argv[2] == "cancel":
        submit.cancel(home, [job["id"]], False)
    print(json.dumps(status.read_status(folder)))
except FleetError as error:
    print(json.dumps({"cause": error.cause, "message": error.message, "remedy": error.remedy}))
"""


@pytest.fixture(scope="module")
def cluster():
    """A login host, and two nodes of which Slurm prefers the one with the older CPU."""
    with Fleet() as fleet:
        cpus = {"login": "haswell", "old": "nehalem", "new": "haswell"}
        login, *nodes = (fleet.add(name, cpu=cpu, shared=["/site"], bazel=False) for name, cpu in cpus.items())
        slurm.start_slurm(login, nodes, cores=4, memory_mb=8000)
        login.write("/site/bazel", BAZEL, mode=0o755)
        shutil.copytree(REPOSITORY / "plugins/module_utils", fleet.public / "module_utils")
        fleet.run([sys.executable, "-m", "compileall", "-q", fleet.public / "module_utils"])
        yield fleet


class Build:
    def __init__(self, host, name):
        self.host, self.name, self.home = host, name, "/site/tffleet"

    def call(self, action, **options):
        tools = {"python": "/usr/bin/python3", "compiler": "/usr/bin/gcc", "bazel": "/site/bazel"}
        toolchain = {name: {"path": path, "version": "6.5.0", "kind": "gcc"} for name, path in tools.items()}
        toolchain["compiler"]["assembler"] = None
        job = {"format": 1, "id": self.name, "home": self.home, "package": "tensorflow", "recipe": {}}
        job |= {"toolchain": toolchain | {"cuda": [], "path": ["/usr/bin"], "environment": {}}, "configure_env": {}}
        job |= {
            "origin": {"kind": "git", "patches": []},
            "bazel_flags": [],
            "version": "2.12.0",
            "targets": ["//tensorflow:wheel"],
        }
        argv = ["python3", "-c", CALL, self.host.fleet.public, action, json.dumps([job, OPTIONS | options])]
        return json.loads(self.host.run(argv).stdout)

    def submit(self, words, **options):
        return self.call("submit", slurm=words.split(), **options)

    def wait_for(self, state):
        def reached():
            status = self.call("status")
            assert status["state"] in (state, "queued", "running"), self.read("build.log")
            return status["state"] == state and (state != "running" or status["done"]) and status

        return wait_until(reached, f"the state {state}")

    def read(self, name):
        return self.host.read(f"{self.home}/builds/{self.name}/{name}")

    def kill_its_runner(self):
        self.host.kill(self.read("runner.lock").strip())


@pytest.fixture
def build(cluster, request):
    made = Build(cluster["login"], f"b{abs(hash(request.node.name))}")
    yield made
    made.call("cancel")
    made.host.run(["scancel", "--user=tf"])
    wait_until(lambda: not made.host.run(["squeue", "--noheader"]).stdout, "an empty queue")


def alive(host):
    return slurm.jobs(host, "PENDING,RUNNING")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--partition=nowhere", "invalid partition specified: nowhere"),
        ("--tyme=1", "unrecognized option '--tyme=1'"),
        ("build", "Script arguments not permitted"),
    ],
)
def test_options_that_slurm_rejects_give_its_own_message(build, words, said):
    error = build.submit(words)
    assert (error["cause"], said in error["message"], "tf_slurm" in error["remedy"]) == ("bad-setting", True, True)
    assert not alive(build.host)


def test_a_job_that_slurm_would_keep_waiting_for_ever_fails_the_build(build):
    build.submit("--time=13:00:00")
    (finding,) = build.wait_for("failed")["findings"]
    assert (finding["cause"], "PartitionTimeLimit" in finding["line"], alive(build.host)) == ("bad-setting", True, {})


@pytest.mark.parametrize(
    ("words", "jobs"), [("--time=60", 2), ("-c1 --mem=8000", 1), ("-c 4 --mem-per-cpu=1100", 1), ("-c3 --mem=8000", 2)]
)
def test_a_build_is_sized_by_its_allocation_and_reports_its_failure(build, words, jobs):
    build.submit(words, on_finish=["sh", "-c", 'echo "$(hostname) $TFFLEET_CAUSE" > "${TFFLEET_LOG%/*}/hook"'])
    build.wait_for("running")
    assert f" --jobs={jobs} " in build.read("started")

    build.host.write(f"{build.home}/builds/{build.name}/verdict", "a.cc:1:2: error: no\n")

    assert build.wait_for("failed")["findings"][0]["cause"] == "compile-error"
    wait_until(lambda: build.host.exists(f"{build.home}/builds/{build.name}/hook") and build.read("hook"))
    assert (build.read("hook"), len(build.read("started").splitlines())) == ("login compile-error\n", 1)


def test_a_node_with_too_old_a_cpu_is_left_out_and_a_preempted_build_goes_on(build, cluster):
    build.submit("--time=60", cpuinfo_flags=["avx2", "sse4_2"])
    before = build.wait_for("running")
    assert "the node old has a CPU without avx2\n" in build.read("build.log")

    urgent = slurm.occupy(build.host, "--partition=urgent", "--nodelist=new")

    waiting = build.wait_for("queued")
    assert (waiting["done"], waiting["elapsed"] >= before["elapsed"]) == (1200, True)
    assert "ended as PREEMPTED" in build.read("build.log")
    build.host.run(["scancel", urgent])
    build.wait_for("running")
    assert [line.split()[0] for line in build.read("started").splitlines()] == ["new", "new"]

    assert build.call("cancel")["state"] == "cancelled"
    assert not alive(build.host)
    assert not [process for process in cluster["new"].processes() if "/site/" in str(process.argv)]


def test_a_job_that_slurm_requeues_is_not_submitted_twice(build):
    build.submit("--nodelist=new")
    build.wait_for("running")
    (job,) = alive(build.host)

    build.host.run(["scontrol", "requeue", job], root=True)

    assert f"as job {job}" in build.wait_for("queued")["step"]
    build.host.run(["scontrol", "update", f"JobId={job}", "StartTime=now"], root=True)
    build.wait_for("running")
    assert (alive(build.host), build.read("build.log").count("submitted Slurm job")) == ({job: "RUNNING"}, 1)


def test_a_build_fails_if_no_node_is_fit_or_sees_its_folder(build):
    build.submit("--exclude=new", cpuinfo_flags=["avx2"])
    (finding,) = build.wait_for("failed")["findings"]
    assert (finding["cause"], "old has a CPU without avx2" in finding["line"]) == ("no-builder", True)

    build.home = "/home/tf/tffleet"
    build.submit("--time=60")
    (finding,) = build.wait_for("failed")["findings"]
    assert ("which does not see /home/tf/tffleet" in finding["line"], "tf_home" in finding["remedy"]) == (True, True)


def test_a_job_outlives_its_runner_and_keeps_its_place_in_the_queue(build):
    other = slurm.occupy(build.host, "--nodelist=new")
    build.submit("--nodelist=new")
    (job,) = wait_until(lambda: "Slurm" in build.call("status")["step"] and alive(build.host))
    build.kill_its_runner()
    build.wait_for("interrupted")

    build.submit("--nodelist=new")
    build.host.run(["scancel", other])
    build.wait_for("running")
    build.kill_its_runner()

    assert (build.submit("--nodelist=new")["state"], alive(build.host)) == ("running", {job: "RUNNING"})
    assert (build.call("cancel")["state"], alive(build.host)) == ("cancelled", {})


def test_scancel_cancels_the_build_and_jobs_that_get_nowhere_end_it(build, cluster):
    build.submit("--nodelist=new")
    build.wait_for("running")
    build.host.run(["scancel", *alive(build.host)])
    build.wait_for("cancelled")

    build.submit("--nodelist=new")
    for started in range(2, 6):  # the first of these gets as far as any will
        wait_until(lambda n=started: len(build.read("started").splitlines()) == n)
        build.wait_for("running")
        cluster["new"].kill(build.read("batch.lock").strip(), signal="TERM")

    assert "3 Slurm jobs in a row got the build no further" in build.wait_for("failed")["findings"][0]["line"]
