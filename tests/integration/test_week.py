"""A week of the manual's crontab, with default settings and an admin who reads only what cron mails."""

import re

import pytest

from tests.integration.test_failed_builds import wait_for_builds
from tests.integration.test_holds import with_index
from tests.support import standins
from tests.support.compiler import FaultyCompiler
from tests.support.machine import REPOSITORY
from tests.support.users import User, package, python

_JOB = re.compile(r"^\d+ +(\d+|\*) +\* +\* +([\d*]) +(.*tffleet .*)$", re.MULTILINE)
# It computes, and says whether it has the upgrade's wheel and which `arrays`.
_PROGRAM = """
import os, arrays, tensorflow as tf
tf.matmul([[1.]], [[1.]])
options = open(os.path.join(os.path.dirname(tf.__file__), "build_options.json")).read()
print("next" if "-DNEXT" in options else "first", arrays.VERSION)
"""


def crontab(home):
    """Each job's hour, weekday and command, from noon on. An hourly job runs once, and folders lie in `home`."""
    section = (REPOSITORY / "docs/tasks.md").read_text().partition("\n## Run from cron\n")[2].partition("\n## ")[0]
    jobs = [(11 if hour == "*" else int(hour), weekday, command) for hour, weekday, command in _JOB.findall(section)]
    for hour, weekday, command in sorted(jobs, key=lambda job: (job[0] - 12) % 24):
        own = re.sub(r"/var/\S*/", f"{home}/", command).replace("/srv/lab", str(home))
        yield hour, weekday, own.replace("certifi urllib3", "arrays")  # the stand-in has neither


@pytest.mark.in_turns
def test_cron_prints_only_when_the_admin_must_act_and_users_programs_run_on_every_day(fleet, controller):
    node, index, gcc = fleet.add("pc1"), fleet.public / "index", FaultyCompiler(fleet.public / "gcc")
    for name, version in (("arrays", "1.0"), ("arrays", "2.0"), ("plots", "1.0")):
        package(index, name, version)
    package(index, "frames", requires=["arrays<2"], code="import arrays\nassert arrays.VERSION < '2'")
    first = with_index(standins.settings("2.14.1"), index) | {"ansible_become": True, "tf_extra_packages": ["arrays<2"]}
    controller.inventory(first)
    environment = controller.tffleet("build", "--json").succeeded().json()["hosts"][0]["path"]
    home = environment.rpartition("/environments/")[0]
    ada, bob = User(node), User(node, "bob", 4301)
    ada.type(f"{environment}/bin/tffleet-venv --pin venv")
    bob.type(f"{environment}/bin/tffleet-venv venv", f"venv/bin/pip install --no-index --find-links {index} frames")
    jobs = list(crontab(controller.home))
    assert len(jobs) >= 3

    def night(weekday):
        """Return cron's mail, and what the environment and Bob's venv have on the morning after."""
        mail = ""
        for hour, when, command in jobs:
            if hour < 12:
                wait_for_builds(node, home)
            if when == "*" or int(when) % 7 == weekday % 7:
                mail += controller.run("sh", "-c", command).output
        assert ada.type(python(_PROGRAM, "venv/bin/python")) == "first 1.0"
        bobs = bob.type(python(f"import frames{_PROGRAM}", "venv/bin/python"))
        return mail, ada.type(python(_PROGRAM, f"{environment}/bin/python")), bobs

    gcc.reject("matmul.c")
    controller.inventory(first | {"tf_compiler": gcc.path})
    for weekday in (1, 2):  # nobody reads the first mail
        mail, *programs = night(weekday)
        assert ("undeclared_name" in mail, programs) == (True, ["first 1.0", "first 1.0"]), mail

    upgrade = first | {"tf_copts": ["-DNEXT"]}
    controller.inventory(upgrade)
    assert night(3) == ("", "next 1.0", "next 1.0")

    controller.tffleet("rollback").succeeded()
    assert night(4) == ("", "first 1.0", "first 1.0")

    controller.inventory(upgrade | {"tf_extra_packages": ["arrays<2", "plots"]})
    assert night(5) == ("", "first 1.0", "first 1.0")
    bob.type(python("import plots", "venv/bin/python"))

    # This would break Bob's `frames`. His venv stays behind and tells him, so the admin has nothing to do.
    controller.inventory(upgrade | {"tf_extra_packages": ["arrays>=2", "plots"]})
    for weekday in (6, 7):
        assert night(weekday) == ("", "first 2.0", "first 1.0")
    assert "frames" in bob.type(python("import tensorflow", "venv/bin/python"), check=False).stderr
