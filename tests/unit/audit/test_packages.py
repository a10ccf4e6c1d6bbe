import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.audit.packages import (
    packages_on,
    parse_requirement,
    table_of,
)


def venv(path, build, pin=None, **versions):
    packages = [{"name": name, "version": version} for name, version in versions.items()]
    return {"path": path, "build": build, "pin": pin, "packages": packages}


def facts(**more):
    installs = {"new-1": {"tensorflow-cpu": "2.15.1", "urllib3": "2.5.0"}, "old-1": {"urllib3": "1.26.5"}}
    users = {"installs": installs, "added": [{"name": "pip", "version": "odd"}], "venvs": []}
    users |= {"pinned_venvs": []} | more
    return {
        "unnamed": {},
        "installs": {"default": {"live": {"id": "new", "folder": "/installs/new-1"}, "users": users}},
    }


FLEET = {
    "pc1": facts(venvs=[venv("/a", "new-1", urllib3="1.25"), venv("/b", "new-1"), venv("/c", "old-1")]),
    "pc2": facts(pinned_venvs=[venv("/d", "old-1", pin={"folder": "/installs/old-1"})]),
    "pc3": {
        "installs": {"default": {"live": None, "users": None}},
        "unnamed": {"left": facts()["installs"]["default"]},
    },
}


def listed(name):
    return [" ".join(cells[1:]) for cells in table_of(packages_on(FLEET, parse_requirement(name)))]


def test_an_old_version_is_found_in_a_venv_and_in_the_build_that_a_venv_stays_on():
    old = ["1.25 pc1 default venv /a", "1.26.5 pc1 default venv /c, from wheel old"]
    assert listed("URLlib3<2") == [*old, "1.26.5 pc2 default venv /d, from wheel old"]
    assert listed("urllib3>=2") == ["2.5.0 pc1, pc2 default build", "2.5.0 pc3 left build"]


def test_a_name_is_taken_as_people_mean_it():
    assert len(listed("tensorflow")) == len(listed("tensorflow_cpu")) == len(listed("pip<20")) == 2
    assert (listed("urllib"), len(listed(None))) == ([], 9)
    with pytest.raises(FleetError, match="not a package's name"):
        parse_requirement("{{ urllib3 }}")


def test_a_stock_tensorflow_that_a_rollback_has_put_back_is_listed():
    host = facts()
    host["installs"]["default"]["live"] = {"id": None, "package": "tensorflow", "version": "2.9.0"}
    rows = packages_on({"pc": host}, parse_requirement("tensorflow<2.12"))
    assert table_of(rows) == [["tensorflow", "2.9.0", "pc", "default", "environment"]]
