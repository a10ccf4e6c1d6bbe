import fcntl
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.cleanup import DAY, Cleanup
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.host import clean_host
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.uninstall import Uninstall
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import note_store
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import locked


class Host:
    def __init__(self, root):
        self.root = root

    def write(self, path, content="x" * 5000):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps({"format": 1, **content}))
        return file

    def tool(self, name):
        return self.write(f"tools/{name}/tffleet-tool.json", {}).parent

    def build(self, name, state="done", tools=()):
        for path in ("checkout/WORKSPACE", "bazel/out/a.o", "result/manifest.json", "build.log"):
            self.write(f"builds/{name}/{path}")
        self.write(f"builds/{name}/job.json", {"toolchain": {"path": [f"{tool}/bin" for tool in tools]}})
        if state:
            self.write(f"builds/{name}/status.json", {"id": name, "state": state})

    def environment(self, store, path, libraries=(), **roles):
        builds = {
            role: {"folder": str(self.write(f"{store}/installs/{name}/in-use").parent), "libraries": libraries}
            for role, name in roles.items()
        }
        self.write(f"{store}/state/{Path(path).name}.json", {"path": str(path), "change": None, **builds})

    def age(self, days=30, path="."):
        then = time.time() - days * DAY
        for file in [self.root / path, *(self.root / path).rglob("*")]:
            os.utime(file, (then, then), follow_symlinks=False)

    def clean(self, needed=(), days=14, check=False):
        sweep = Cleanup(days, check)
        self.in_use = clean_host(Home(str(self.root)), [], needed, sweep)
        return sweep.result

    def names(self, folder):
        return {path.name for path in (self.root / folder).iterdir() if not path.name.endswith("lock")}


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "tf home [1]")


def test_an_old_build_goes_and_a_needed_one_keeps_its_wheel_and_a_recent_one_keeps_all(host):
    for name in ("old", "needed", "recent"):
        host.build(name)
    host.age()
    host.age(13, "builds/recent/status.json")
    host.clean(["needed"])
    assert host.names("builds/old") == set()
    assert host.names("builds/needed") == {"result", "status.json", "job.json", "build.log"}
    assert host.names("builds/recent") >= {"checkout", "bazel", "result"}


def test_every_wheel_stays_while_some_hosts_needs_are_unknown(host):
    host.build("old")
    host.age()
    host.clean(None)
    assert {"result", "checkout"} & host.names("builds/old") == {"result"}


def test_check_mode_changes_nothing_and_counts_what_a_real_run_then_frees(host):
    host.build("old")
    host.tool("bazel/6.5.0")
    host.write("caches/disk/cas/ab/abc")
    host.write("sources/archives/abc.partial")
    host.write("installs/.staging-1/new/file")
    host.age()
    before = {path: path.lstat().st_mtime for path in host.root.rglob("*")}
    checked = host.clean(check=True)
    assert {path: path.lstat().st_mtime for path in host.root.rglob("*")} == before
    assert {item["kind"] for item in checked["freed"]} >= {"checkouts", "tools", "caches", "temporary files"}
    assert host.clean() == checked
    assert host.clean()["freed"] == []


def test_a_host_without_a_home_gets_none(host):
    assert host.clean() == {"freed": [], "notes": []}
    assert not host.root.exists()


@pytest.mark.parametrize(
    ("state", "lock", "said"),
    [
        ("running", "runner.lock", "running"),
        ("queued", "runner.lock", "queued"),
        ("running", None, "interrupted"),
        ("failed", "lock", "locked"),
    ],
)
def test_an_unfinished_build_keeps_its_folder_and_all_that_builds_share(host, state, lock, said):
    host.build("a1", state)
    host.build("ended")
    shared = [host.tool("gcc/7"), host.write("caches/disk/ab"), host.write("sources/git/m.git/HEAD")]
    host.age()
    with locked(str(host.root / "builds/a1" / (lock or "other.lock"))):
        result = host.clean(days=0)
    assert host.names("builds/a1") >= {"checkout", "bazel", "result"}
    assert host.names("builds/ended") == set()
    assert all(path.exists() for path in shared)
    assert result["notes"] == [f"Tools, sources and caches stay, as build a1 is {said}."]


@pytest.mark.parametrize("state", [None, "failed"])
def test_a_build_between_two_steps_of_its_preparation_stays_whatever_the_age(host, state):
    host.build("a1", state)
    host.age(1)
    host.write("builds/a1/checkout/.tffleet-source.json")
    assert host.clean(days=0)["freed"] == []
    host.age(0.01, "builds/a1/checkout")
    host.write("builds/a1/configure.log")  # and the second gate has refused it
    assert host.clean(days=0)["freed"]


def test_a_checkout_that_stays_keeps_its_mirror_and_its_tools_and_theirs(host):
    launcher, environment = host.tool("launcher/bazel-6.5.0-ab"), host.tool("environment/cp36m-cd-1")
    bazel, python = host.tool("bazel/6.5.0"), host.tool("python/3.6")
    unused = [host.tool(name) for name in ("bazel/6.5", "environment/cp36m-cd-11", "python/3.61", "cuda/10.1-conda")]
    host.write(launcher / "bin/bazel", f"exec '{bazel}/bin/bazel-real'")
    host.write(environment / "pyvenv.cfg", f"home = {python}/bin")
    for name in ("used", "unused"):
        host.write(f"sources/git/{name}.git/objects/pack")
    host.age()
    host.build("a1", tools=[launcher, environment])
    host.write("builds/a1/checkout/.git/objects/info/alternates", f"{host.root}/sources/git/used.git/objects\n")
    host.clean()
    assert all(tool.exists() for tool in (launcher, environment, bazel, python))
    assert not any(tool.exists() for tool in unused)
    assert host.names("sources/git") == {"used.git"}


def test_only_an_install_with_no_role_and_no_process_goes(host):
    host.environment(".", "/env", live="live-1", previous="previous-1", staged="staged-1")
    host.write("installs/older-1/in-use")
    with host.write("installs/running-1/in-use").open() as held:
        host.age()
        host.write("installs/recent-1/in-use")
        fcntl.flock(held, fcntl.LOCK_SH)
        host.clean()
    assert host.names("installs") == {"live-1", "previous-1", "staged-1", "running-1", "recent-1"}
    assert host.in_use == ["live", "previous", "running", "staged"]


def test_an_install_under_way_keeps_its_files_and_the_tools(host):
    kept = [host.write("installs/.staging-1/file"), host.write("installs/new-1/in-use"), host.tool("python/3.6")]
    host.age()
    with locked(str(host.root / "state/lock")):
        host.clean(days=0)
    assert all(path.exists() for path in kept)


def test_an_environment_of_another_inventory_keeps_its_python_and_cuda(host, tmp_path):
    python, user_python, unused = (host.tool(f"python/{version}") for version in ("3.6", "3.7", "3.8"))
    cuda = [host.tool("cuda/10.1-conda-a"), host.tool("cuda/10.1-pypi-b")]
    prefix = tmp_path / "elsewhere"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/python").symlink_to(python / "bin/python3.6")
    host.environment(prefix / "lib/tffleet", prefix, [f"{cuda[0]}/lib/libcudart.so.10"], live="a-1")
    host.environment(".", "/home/x/.local/lib/python3.7/site-packages", live="b-1")
    note_store(Home(str(host.root)), Home(str(prefix / "lib/tffleet")))
    host.age()
    host.clean()
    assert all(tool.exists() for tool in (python, user_python, *cuda))
    assert not unused.exists()
    assert host.in_use == ["a", "b"]


def test_a_tool_that_a_process_has_mapped_or_that_is_being_made_stays(host):
    library = host.write(host.tool("gcc/7") / "lib/a.so")
    being_made, abandoned = host.write("tools/gcc/8/half"), host.write("tools/gcc/9/half")
    host.write("tools/gcc/.9.lock")
    host.age()
    program = "import mmap, sys; f = open(sys.argv[1], 'r+b'); m = mmap.mmap(f.fileno(), 0); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program, library], stdin=-1, stdout=-1) as user:
        user.stdout.readline()
        with locked(str(host.root / "tools/gcc/.8.lock")):
            host.clean()
        user.communicate(b"\n")
    assert (library.exists(), being_made.exists(), abandoned.exists()) == (True, True, False)


def test_caches_lose_only_what_was_not_used_lately(host):
    old = [host.write("caches/disk/cas/aa"), host.write("caches/repositories/content_addressable/sha256/aa/file")]
    host.age()
    recent = host.write("caches/disk/cas/bb")
    host.clean()
    assert recent.exists()
    assert not any(path.exists() for path in old)


def test_links_are_not_followed_and_a_file_with_another_name_counts_as_nothing(host, tmp_path):
    host.build("old")
    outside = Host(tmp_path / "outside").write("big", "x" * 1_000_000)
    (host.root / "builds/old/bazel/link").symlink_to(outside.parent)
    os.link(outside, host.root / "builds/old/bazel/big")
    (host.root / "builds/old/bazel/out").chmod(0o555)
    host.age()
    assert 0 < sum(item["bytes"] for item in host.clean()["freed"]) < 100_000
    assert outside.exists()
    assert host.names("builds/old") == set()


def test_what_is_not_tffleets_stays_in_its_folder_through_clean_and_uninstall(host):
    names = ["uv.lock", "sources/thesis/a.tex", "builds/mine/a.out", "tools/mine/x/run.sh", "caches/mine/a"]
    theirs = {host.write(name) for name in (*names, "wheels/mine/a.whl", "installs/mine/a")}
    host.build("0123456789abcdef", tools=[host.tool("bazel/6.5.0")])
    host.environment(".", "/env", live="live-1")
    for name in ("caches/disk/cas/ab", "sources/git/a.git/HEAD", "queue.lock"):
        host.write(name)
    host.age()
    host.clean(days=0)
    assert all(path.exists() for path in theirs)

    (host.root / "state/env.json").unlink()
    Uninstall(Home(str(host.root)), ["/env"], False).home([])

    assert {path for path in host.root.rglob("*") if path.is_file()} == theirs
