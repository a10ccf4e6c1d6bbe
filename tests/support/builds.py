"""What the tests of the runner and the caches look at."""

import json
from collections import Counter

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.status import BUILDER_ARGUMENTS
from tests.support import standins

HOME = "/home/tf/tffleet"
PYTHON = "/home/tf/env/bin/python"
BUILD = ("ansible-playbook", "build.yml")
ONCE_EACH = Counter(standins.SOURCES)
# A builder's options, as the modules `configure` and `submit` complete them.
OPTIONS = {name: about.get("default") for name, about in BUILDER_ARGUMENTS["options"]["options"].items()}
OPTIONS |= {"min_free_disk": 1, "cache_size": 100}


def settings(**more):
    base = standins.settings("2.14.1")
    # Two at a time on any machine, so that one blocked compile holds up no other.
    flags = [*base["tf_bazel_flags"], "--jobs=2", "--local_cpu_resources=2"]
    own = {"tf_home": HOME, "tf_install_path": "/home/tf/env", "tf_min_free_disk": 10, "tf_bazel_flags": flags}
    return base | own | more


def statuses(host, home=HOME):
    paths = host.run(["find", f"{home}/builds", "-maxdepth", "2", "-name", "status.json"], check=False).stdout
    return [json.loads(host.read(path)) for path in paths.splitlines()]


def manifests(controller):
    return [json.loads(path.read_text()) for path in sorted(controller.wheelhouse.glob("builds/*/manifest.json"))]


def log(controller):
    (path,) = controller.wheelhouse.glob("logs/*.log")
    return path


def leftovers(host):
    return [process for process in host.processes() if not process.name.startswith("sshd")]


def wait_until_only(source, gcc, running):
    """Until all else is compiled, so that the fault which follows interrupts exactly one action."""
    others = set(standins.SOURCES) - {source}
    running.wait_until(lambda: source in gcc.started() and set(gcc.finished()) == others, f"all but {source}")
