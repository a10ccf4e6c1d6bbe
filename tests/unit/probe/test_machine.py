import os
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import location, machine
from tests.support.trees import plant

GB = 1 << 30
MEMINFO = {"proc/meminfo": "MemTotal: 16777216 kB\nMemFree: 1024 kB\nMemAvailable: 8388608 kB\n"}


def test_cpuinfo_keeps_only_the_features_that_every_core_has():
    text = "processor : 0\ncpu MHz : 799.1\nflags : sse2 avx avx512f\n\nprocessor : 1\nflags : avx sse2\n\n"
    assert machine.common_cpuinfo(text) == "processor : 0\nflags : sse2 avx\n"


def test_cpuinfo_of_an_arm_board_passes_over_the_block_about_the_board():
    text = "processor : 0\nFeatures : fp asimd\nCPU part : 0xd08\n\nHardware : BCM2835\n"
    assert machine.common_cpuinfo(text) == "processor : 0\nFeatures : fp asimd\nCPU part : 0xd08\n"


def test_the_limit_of_a_parent_cgroup_binds_and_its_file_cache_counts_as_free(tmp_path):
    files = {
        "proc/self/cgroup": "0::/user.slice/session\n",
        "sys/fs/cgroup/user.slice/memory.max": f"{4 * GB}\n",
        "sys/fs/cgroup/user.slice/memory.current": f"{3 * GB}\n",
        "sys/fs/cgroup/user.slice/memory.stat": f"anon {GB}\nactive_file {GB}\ninactive_file {GB}\n",
        "sys/fs/cgroup/user.slice/cpu.max": "50000 100000\n",
        "sys/fs/cgroup/user.slice/session/memory.max": "max\n",
        "sys/fs/cgroup/user.slice/session/cpu.max": "max 100000\n",
    }
    root = str(plant(tmp_path, MEMINFO | files))
    assert (machine.usable_memory_mb(root), machine.usable_cores(root)) == ((4096, 3072), 1)


@pytest.mark.parametrize(
    ("limit", "quota", "memory", "cores"), [(2 * GB, 300000, (2048, 2048), 3), (2**63 - 4096, -1, (16384, 8192), 8)]
)
def test_cgroups_v1(tmp_path, monkeypatch, limit, quota, memory, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    files = {
        "proc/self/cgroup": "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{limit}\n",
        "sys/fs/cgroup/cpu/cpu.cfs_quota_us": f"{quota}\n",
        "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
    }
    root = str(plant(tmp_path, MEMINFO | files))
    assert (machine.usable_memory_mb(root), machine.usable_cores(root)) == (memory, cores)


def test_a_folder_that_is_yet_to_be_made_has_the_space_of_its_disk(tmp_path):
    assert machine.free_mb(str(tmp_path / "not/yet")) > 0


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("ID=raspbian\nID_LIKE=debian", "debian"),
        ('ID=linuxmint\nID_LIKE="ubuntu debian"', "debian"),
        ('ID="rocky"\nID_LIKE="rhel centos fedora"', "redhat"),
        ('ID="opensuse-leap"\nID_LIKE="suse opensuse"', "suse"),
        ("ID=arch", None),
    ],
)
def test_a_derivative_belongs_to_its_parents_family(tmp_path, text, family):
    assert machine.operating_system(str(plant(tmp_path, {"etc/os-release": text})))["family"] == family


def test_the_glibcxx_level_comes_from_the_librarys_name(tmp_path):
    plant(tmp_path, {"usr/lib64/libstdc++.so.6": "-> libstdc++.so.6.0.25", "usr/lib64/libstdc++.so.6.0.25": ""})
    assert machine.libstdcxx_version(str(tmp_path)) == "3.4.25"


@pytest.mark.parametrize(
    ("path", "local"), [("/home/ada", False), ("/home/local user/x", True), ("/homework", True), ("/mnt/a", False)]
)
def test_the_innermost_mount_says_whether_a_home_is_local(path, local):
    mounts = "sda / ext4 rw\nnas:/ /home nfs4 rw\nsdb /home/local\\040user xfs rw\nx /mnt fuse.sshfs rw\n"
    assert location.is_local(path, mounts) is local


@pytest.fixture
def user(tmp_path, monkeypatch):
    """Somebody other than root, and other than the owner of tmp_path."""
    monkeypatch.setattr(os, "geteuid", lambda: 54321)
    monkeypatch.setattr(location, "SHARED_HOME", str(tmp_path / "opt"))
    monkeypatch.setattr(location, "SCRATCH", str(tmp_path))
    monkeypatch.setattr(location, "is_local", lambda *_: True)
    monkeypatch.setenv("HOME", str(tmp_path))


def test_the_default_home_is_the_shared_folder_where_that_can_be_written(user, tmp_path):
    assert location.resolve_home(None) == f"{tmp_path}/.local/share/tffleet"
    (tmp_path / "opt").mkdir()
    assert location.resolve_home(None) == f"{tmp_path}/opt"


def homes():
    return location.resolve_home(None), location.resolve_build_home(None)


def test_a_network_home_holds_each_hosts_installs_and_builds_go_to_scratch(user, tmp_path, monkeypatch):
    monkeypatch.setattr(location, "is_local", lambda *_: False)
    assert homes() == (f"{tmp_path}/.local/share/tffleet-hosts/{os.uname().nodename}", f"{tmp_path}/tffleet-54321")
    (tmp_path / "tffleet-54321").mkdir()
    with pytest.raises(FleetError, match="belongs to another user"):
        homes()


@pytest.mark.parametrize("name", ["Ada L", "jürgen"])
def test_so_does_a_home_in_which_bazel_cannot_work(user, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / name))
    assert homes() == (f"{tmp_path}/{name}/.local/share/tffleet", f"{tmp_path}/tffleet-54321")


def test_installs_that_an_earlier_release_put_in_scratch_stay_there(user, tmp_path, monkeypatch):
    monkeypatch.setattr(location, "is_local", lambda *_: False)
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid or 54321)
    old = Path(location.scratch_home())
    (old / "environments/default").mkdir(parents=True)
    os.chown(old, os.geteuid(), -1)
    assert homes() == (str(old), str(old))


def test_a_relative_home_is_refused():
    with pytest.raises(FleetError, match="tf_home is `builds`"):
        location.resolve_home("builds")
