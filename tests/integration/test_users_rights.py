"""Root runs no user's code, and what a user has is not for other users."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import (
    describe_interpreter,
    place_at,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.owners import (
    in_environment,
    is_out_of_bounds,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from tests.integration.workbench import Workbench, standin
from tests.support.machine import require
from tests.support.users import package

ADA, BOB, LAB, NOBODY = 4300, 4301, 4400, 65534


@pytest.fixture
def bench():
    """It lies where every user can reach it."""
    require(os.geteuid() == 0, "acting as other users needs root")
    with tempfile.TemporaryDirectory(prefix="tffleet-test-", dir="/var/tmp") as folder:
        os.chmod(folder, 0o755)
        Path(folder, "open").mkdir()
        Path(folder, "open").chmod(0o777)
        yield Workbench(Path(folder), path=Path(folder, "env"))


def as_user(user, *argv):
    who = {"user": user, "group": user, "extra_groups": [], "env": {"HOME": "/nonexistent"}}
    return subprocess.run(argv, **who, cwd="/", capture_output=True, text=True)


@pytest.mark.parametrize(
    ("whose", "runs_as"),
    [
        ("a user's", ADA),
        pytest.param("a lab's", NOBODY, marks=pytest.mark.in_turns),
        pytest.param("editable", NOBODY, marks=pytest.mark.in_turns),
        ("root's", NOBODY),
    ],
)
def test_root_runs_nothing_that_users_have_put_into_an_environment(bench, whose, runs_as):
    noting = f"import os; open({str(bench.folder)!r} + '/open/%d' % os.geteuid(), 'w').close()\n"
    bench.make_environment()
    bench.pip_install(package(bench.folder, "plots", requires=["tensorflow"], code=noting))
    (site,) = Path(bench.path).glob("lib/*/site-packages")
    if whose != "root's":
        (site / "plots.pth").write_text(noting)
    if whose == "a user's":
        subprocess.run(["chown", "-hR", str(ADA), bench.path], check=True)
    elif whose == "a lab's":
        os.chown(site, 0, LAB)
        site.chmod(0o2775)
    elif whose == "editable":
        (site / "plots-1.0.dist-info/direct_url.json").write_text('{"dir_info": {"editable": true}, "url": "file:///"}')

    bench.install(standin("A"))
    if whose == "a user's":
        os.unlink(bench.python)  # so that the next rollout makes the environment anew
        bench.install(standin("B"))
        bench.roll_back()
    bench.check_health()
    installed = bench.installed

    ran_as = {int(path.name) for path in (bench.folder / "open").iterdir()}
    assert runs_as in ran_as and 0 not in ran_as and installed["drift"] == []
    files = list(Path(installed["live"]["folder"]).rglob("*"))
    owner = ADA if whose == "a user's" else 0
    assert {path.stat().st_uid for path in files} == {owner} and any(path.suffix == ".pyc" for path in files)
    assert as_user(BOB, bench.python, "-S", "-c", "").returncode == 0 and bench.variant == "A"
    assert (site / "plots.py").stat().st_uid == owner


def give_to_ada(path):
    subprocess.run(["chown", "-hR", str(ADA), path], check=True)


@pytest.mark.parametrize("inside_tf_home", [False, True])
def test_no_link_or_file_in_a_users_environment_makes_root_write_elsewhere(bench, inside_tf_home):
    bench = Workbench(bench.folder) if inside_tf_home else bench
    prefix, elsewhere = Path(bench.python).parent.parent, bench.folder / "elsewhere"
    offer = {"name": "default", "modulefiles": str(bench.folder / "modules"), "kernel": False}
    bench.install(standin("A"))
    os.chown(prefix, ADA, ADA)  # all in it is root's, as an earlier tffleet left it
    bench.install(standin("B"), user_setup=offer)
    (site,) = prefix.glob("lib/*/site-packages")
    assert [path.stat().st_uid for path in (site / "tffleet.pth", bench.folder / "modules/tensorflow/tffleet")] == [
        ADA,
        0,
    ]

    elsewhere.mkdir()
    (elsewhere / "empty").touch()
    record = json.loads((site / "tffleet-users.json").read_text())
    (entry,) = record["hosts"].values()
    entry["offer"]["modulefiles"], entry["modulefile"] = str(elsewhere), str(elsewhere / "empty")
    (site / "tffleet-users.json").write_text(json.dumps(record))
    (elsewhere / "previous").mkdir()
    (site / ".tffleet-aside").symlink_to(elsewhere)
    (site / "tensorflow-1.0.dist-info").mkdir()  # a switch sets that aside
    give_to_ada(prefix)
    with pytest.raises(FleetError, match="Permission denied"):
        bench.roll_back()
    (site / ".tffleet-aside").unlink()
    bench.roll_back()
    assert bench.variant == "A" and sorted(path.name for path in elsewhere.rglob("*")) == ["empty", "previous"]

    bench.install(standin("A"), user_setup=offer)
    bench.uninstall()
    assert not (bench.folder / "modules/tensorflow").exists() and not (site / "tffleet.pth").exists()


def test_users_who_can_write_to_roots_environment_cannot_lead_root_out_of_it(bench):
    bench.make_environment()
    (site,) = Path(bench.path).glob("lib/*/site-packages")
    site.chmod(0o777)
    place = place_at("venv", bench.path, bench.home.root, None)
    assert place.interpreter and is_out_of_bounds(str(bench.folder / "modules"), bench.path)
    (site / ".tffleet-aside").symlink_to(bench.folder)
    with pytest.raises(FleetError, match="is a link"):
        in_environment(place)
    (site / "lie.pth").write_text(
        "import sysconfig as s; p = dict(s.get_paths(), scripts='/x'); s.get_paths = p.copy\n"
    )
    assert describe_interpreter(bench.python, "venv") is None


def test_conda_remakes_a_users_environment_as_that_user_and_without_the_admins_password(bench, monkeypatch):
    client, seen = bench.folder / "conda", bench.folder / "open/seen"
    client.write_text(f"#!/bin/sh\n(grep ^Uid /proc/self/status; env) > {seen}; exit 1\n")
    client.chmod(0o755)
    monkeypatch.setenv("HTTPS_PROXY", "http://admin:made-up-password@127.0.0.1:9")
    Path(bench.path, "conda-meta").mkdir(parents=True)
    Path(bench.path).chmod(0o777)
    with pytest.raises(FleetError, match="root's and other users can change it"):
        bench.install(standin("A"), kind="conda", conda=str(client))
    assert not seen.exists()

    os.chown(bench.path, ADA, ADA)
    with pytest.raises(FleetError, match="conda ran as the owner"):
        bench.install(standin("A"), kind="conda", conda=str(client))
    assert seen.read_text().split()[1:5] == [str(ADA)] * 4 and "made-up-password" not in seen.read_text()


def test_only_its_owner_and_the_admins_learn_of_a_venv(bench):
    bench.install(standin("A"))
    venv, registry = bench.folder / "open/thesis", Path(bench.installed["store"], "venvs")
    assert as_user(ADA, f"{bench.path}/bin/tffleet-venv", venv).stderr == ""
    (entry,) = registry.iterdir()
    assert [venv["path"] for venv in bench.installed["users"]["venvs"]] == [str(venv)]

    assert [as_user(user, "/bin/cat", entry).returncode for user in (ADA, BOB)] == [0, 1]
    assert as_user(BOB, "/bin/ls", registry).stdout == ""
    assert as_user(BOB, "/bin/grep", "-rl", "open/thesis", bench.path, bench.home.root).stdout == ""
    assert as_user(BOB, "/bin/rm", "-f", entry).returncode == 1
