"""The real detached runner, around a script in Bazel's place that waits to be told how to end."""

import os
import time
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.build import submit as submitting
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.job import record_configured, write_options
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.processes import processes_of, runners_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.progress import watch
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.status import read_statuses
from ansible_collections.tffleet.tensorflow.plugins.module_utils.build.submit import cancel, submit
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.cleanup import Cleanup
from ansible_collections.tffleet.tensorflow.plugins.module_utils.clean.host import clean_host
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.storage import write_text
from tests.support.builder import WAYS, damage, hours_from_now
from tests.support.machine import wait_until

BAZEL = """#!/bin/sh
case "$*" in *shutdown) exit;; esac
basename "${PWD%/*}" >> ../../../order
setsid sleep 600 >/dev/null 2>&1 &
echo '[1,200 / 3,400] Compiling a.cc'
until [ -e ../verdict ]; do sleep 0.1; done
cat ../verdict
exit 1
"""


@pytest.fixture
def start(job, home, options, monkeypatch):
    monkeypatch.setattr(submitting, "systemd_here", lambda: None)
    job["toolchain"]["bazel"]["path"] = os.path.join(home.tools, "bazel")
    write_text(job["toolchain"]["bazel"]["path"], BAZEL, 0o755)

    def start(build_id, **more):
        folder = home.build(build_id)
        write_text(folder.answers, "build --answered\n")
        write_options(folder, job)
        record_configured(folder, job | {"id": build_id})
        return submit(home, build_id, options | more, {}, refresh=False, check_mode=False)

    yield start
    cancel(home, list(read_statuses(home)), check_mode=False)


def status(home, build_id):
    return read_statuses(home)[build_id]


def order(home):
    path = Path(home.root, "order")
    return path.read_text().split() if path.exists() else []


def test_builds_run_one_at_a_time_in_the_order_of_submission(start, home):
    assert all(start(build_id) for build_id in "cadb")
    assert not start("a")
    wait_until(lambda: status(home, "c")["done"])
    assert (status(home, "c")["done"], status(home, "c")["total"]) == (1200, 3400)
    assert [status(home, build_id)["state"] for build_id in "cadb"] == ["running", "queued", "queued", "queued"]

    assert cancel(home, ["d"], check_mode=False) == ["d"]
    for build_id in "bac":
        write_text(os.path.join(home.build(build_id).root, "verdict"), "a.cc:1:2: error: no\n")
    wait_until(lambda: status(home, "b")["state"] == "failed")

    assert order(home) == ["c", "a", "b"]
    assert status(home, "a")["findings"][0]["cause"] == "compile-error"
    assert status(home, "d")["state"] == "cancelled"


def test_cancel_leaves_no_process_and_runs_the_hook(start, home, tmp_path):
    start(
        "a",
        on_finish=["sh", "-c", 'echo "$TFFLEET_ID $TFFLEET_STATE" > "$0.new"; mv "$0.new" "$0"', str(tmp_path / "end")],
    )
    wait_until(lambda: status(home, "a")["done"])
    assert len(processes_of(home.build("a"))) >= 2
    assert cancel(home, ["a"], check_mode=True) == ["a"]
    assert status(home, "a")["state"] == "running"

    cancel(home, ["a"], check_mode=False)

    assert not processes_of(home.build("a"))
    wait_until((tmp_path / "end").exists)
    assert (tmp_path / "end").read_text() == "a cancelled\n"


@pytest.mark.parametrize("signal", [9, 15])
def test_a_killed_runner_shows_as_interrupted_and_its_successor_clears_up(start, home, signal):
    start("a")
    wait_until(lambda: status(home, "a")["done"])
    before, elapsed = processes_of(home.build("a")), status(home, "a")["elapsed"]
    os.kill(submitting.runner_pid(home.build("a")), signal)
    wait_until(lambda: status(home, "a")["state"] == "interrupted")

    assert start("a")
    wait_until(lambda: len(order(home)) == 2)

    assert not before & processes_of(home.build("a"))
    assert status(home, "a")["elapsed"] >= elapsed > 0


def test_too_little_disk_stops_a_build_before_bazel_starts(start, home):
    start("a", min_free_disk=1 << 40)
    wait_until(lambda: status(home, "a")["state"] == "failed")
    assert status(home, "a")["findings"][0]["cause"] == "disk-full"
    assert order(home) == []


def test_a_build_that_was_never_configured_is_refused(home, options):
    with pytest.raises(FleetError, match="no configured build"):
        submit(home, "a", options, {}, refresh=False, check_mode=False)


def test_max_jobs_bounds_the_cores_where_no_quota_does(start, home):
    start("a", max_jobs=1)
    wait_until(lambda: status(home, "a")["done"])
    assert {len(os.sched_getaffinity(pid)) for pid in processes_of(home.build("a"))} == {1}


def test_a_runner_that_dies_at_its_start_is_quoted_and_leaves_no_secrets(start, home, monkeypatch):
    monkeypatch.setattr(submitting, "_MAIN", "raise SystemExit('no way')")
    with pytest.raises(FleetError, match=r"status 1\. The end of .*/build\.log:\nno way"):
        start("a")
    assert not os.path.exists(home.build("a").submission)


@pytest.mark.parametrize("way", WAYS)
def test_a_running_build_whose_files_are_all_damaged_is_kept_apart_and_can_be_cancelled(start, home, options, way):
    start("a")
    wait_until(lambda: status(home, "a")["done"])
    folder = home.build("a")
    runners = runners_of(folder)
    for path in (
        folder.status,
        folder.job,
        folder.configured,
        folder.host_bazelrc,
        f"{folder.runner_code}/__main__.py",
    ):
        damage(path, way)

    assert status(home, "a")["state"] == "running"
    assert not submit(home, "a", options, {}, refresh=False, check_mode=False)
    damage(folder.submission, "cut")
    start("b")
    damage(folder.runner_lock, way)
    assert clean_host(home, [], [], sweep := Cleanup(0, check_mode=False)) == []
    assert sweep.result["freed"] == []

    assert cancel(home, ["a"], check_mode=False) == ["a"]
    assert status(home, "a")["state"] == "cancelled"
    wait_until(lambda: not runners_of(folder) and order(home) == ["a", "b"])
    assert len(runners) == 1
    assert not processes_of(folder)


@pytest.mark.in_turns
def test_a_build_waits_for_its_hours_and_follows_a_change_of_them(start, home):
    later = hours_from_now(3, 4)
    start("a", build_hours=later)
    paused = wait_until(lambda: status(home, "a")["resumes"] and status(home, "a"))
    assert paused["step"].startswith(f"paused until {later[:5]} ")
    assert time.strftime("%H:%M", time.localtime(paused["resumes"])) == later[:5]
    assert watch(home, {"a": ""}, 0)["a"]["status"]["elapsed"] == 0
    assert order(home) == []
    assert not start("a", build_hours=later)

    assert start("a", build_hours=hours_from_now(-1, 1))
    wait_until(lambda: status(home, "a")["done"])
    assert status(home, "a")["resumes"] is None

    assert start("a", build_hours=later)
    wait_until(lambda: status(home, "a")["resumes"])
    assert not processes_of(home.build("a"))

    assert cancel(home, ["a"], check_mode=False) == ["a"]
    assert (status(home, "a")["state"], status(home, "a")["resumes"]) == ("cancelled", None)


def test_bad_hours_are_refused_without_a_plan_too(start):
    with pytest.raises(FleetError, match="tf_build_hours is `nights`, which is not a span"):
        start("a", build_hours="nights")
