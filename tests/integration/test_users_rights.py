"""Root runs no user's code, and what a user has is not for other users."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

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
        pytest.param("a lab's", NOBODY, marks=pytest.mark.slow),
        pytest.param("editable", NOBODY, marks=pytest.mark.slow),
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
    assert {path.stat().st_uid for path in files} == {0} and any(path.suffix == ".pyc" for path in files)
    assert as_user(BOB, bench.python, "-S", "-c", "").returncode == 0 and bench.variant == "A"
    assert (site / "plots.py").stat().st_uid == (ADA if whose == "a user's" else 0)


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
