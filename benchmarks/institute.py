"""The compiler's time for the institute's seven builds, against a playbook that builds on each of its hosts.

The source is the stand-in, with real Bazel and GCC. The hosts only claim their CPUs, so nothing is installed.
"""

from collections.abc import Callable
from functools import partial

from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.headers import HEADERS, write_headers
from benchmarks.measure import in_turn, report
from tests.support import bazels, gpu, standins
from tests.support.controller import Controller
from tests.support.facts import cpuinfo
from tests.support.fleet import Fleet

RELEASE = "1.15.0-rc3"
HOSTS = ("gruenau", *(f"gruenau{number}" for number in range(1, 10)), *(f"desktop{number}" for number in range(1, 6)))
WITH_CUDA = ("gruenau9", "desktop4", "desktop5")
# Appends the processor time of each compile of the checkout's sources to a log.
TIMING_COMPILER = """#!/bin/bash
case "$*" in *tensorflow/*.c*) ;; *) exec /usr/bin/{name} "$@";; esac
TIMEFORMAT='%3U %3S'
{{ time /usr/bin/{name} "$@" 2>&3; }} 3>&2 2>>{log}
"""


def compiles(contender: Callable[[Controller], None]) -> tuple[int, float]:
    """Their number, and their seconds."""
    with Fleet() as fleet:
        log = fleet.public / "seconds"
        log.touch()
        log.chmod(0o666)
        for name in ("gcc", "g++"):
            (fleet.public / name).write_text(TIMING_COMPILER.format(name=name, log=log))
            (fleet.public / name).chmod(0o755)
        (fleet.public / "cpuinfo").write_text(cpuinfo("cascadelake"))
        for name in HOSTS:
            host = fleet.add(name)
            host.run(["mount", "--bind", fleet.public / "cpuinfo", "/proc/cpuinfo"], root=True)
            host.run(["ln", "-sf", bazels.program(standins.bazel_of(RELEASE)), "/usr/local/bin/bazel"], root=True)
            if name in WITH_CUDA:
                gpu.add_gpu(host)
                gpu.add_cudnn(host, "7.4.2", gpu.add_cuda(host, "10.1"))
        overlay = {
            **standins.settings(RELEASE),
            "tf_compiler": fleet.public / "gcc",
            "tf_configure_env": {},
            "tf_install": "none",
            "tf_skip_checks": ["compiler-too-new-for-cuda", "compiler-too-new-for-source", "python-dependency"],
        }
        overlay["tf_bazel_flags"] += ["--spawn_strategy=local"]  # the sandbox would hide the log
        controller = Controller(fleet)
        controller.overlay("institute", overlay)
        contender(controller)
        return len(log.read_text().splitlines()), sum(map(float, log.read_text().split()))


def with_tffleet(controller: Controller) -> None:
    summary = controller.tffleet("build", "--json", timeout=3600).succeeded().json()
    assert [wheel["state"] for wheel in summary["wheels"]] == ["built"] * 7


def on_each_host(controller: Controller) -> None:
    plan = controller.tffleet("plan", "--json").succeeded().json()
    git_config = controller.fleet.public / "gitconfig"
    git_config.write_text("[safe]\ndirectory = *\n")
    # The release does not compile on a current Linux without these, by hand either.
    options = write_headers(str(controller.fleet.public / "headers"), list(HEADERS.values()))
    compiler = controller.fleet.public / "gcc-by-hand"
    compiler.write_text(f'#!/bin/sh\nexec {controller.fleet.public}/gcc "$@" {" ".join(options)}\n')
    compiler.chmod(0o755)
    variables = {
        "compiler": compiler,
        "builds": {host: build for build in plan["builds"] for host in build["hosts"]},
        "git_config": git_config,
    }
    controller.playbook("benchmarks/baselines/build_on_each.yml", extra=variables, timeout=3600).succeeded()


def main(rounds: int) -> None:
    contenders = {"tffleet": with_tffleet, "each": on_each_host}
    figures = in_turn({name: partial(compiles, contender) for name, contender in contenders.items()}, rounds)
    ours, theirs = (list(zip(*figures[name], strict=True)) for name in contenders)
    report("compiles, tffleet over building on each host", ours[0], theirs[0], "files")
    report("compiler time, tffleet over building on each host", ours[1], theirs[1])
    print(f"builds over hosts: {7 / len(HOSTS):.3f}")
