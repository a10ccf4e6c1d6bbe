"""An environment for others is made from a Python that they can run."""

import shutil
import tempfile
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils import files
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install import facts
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.installers import base_python
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe import pythons
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import python as provision
from ansible_collections.tffleet.tensorflow.plugins.module_utils.survey import survey
from tests.support.facts import host_facts
from tests.support.machine import readable_by_all
from tests.support.plans import plan_for
from tests.support.trees import plant, python_files


@pytest.fixture
def machine(monkeypatch):
    """Its admin has 3.12 and 3.9 in a private pyenv, which comes first on PATH. The system has 3.11."""
    root = Path(tempfile.mkdtemp(dir="/tmp"))  # pytest's own folders are private
    with readable_by_all():
        root.chmod(0o755)
        plant(root / "usr", python_files("3.11.2"))
        for version in ("3.12.1", "3.9.18"):
            plant(root / "admin/.pyenv/versions" / version, python_files(version))
    (root / "admin").chmod(0o700)
    monkeypatch.setattr(files, "SYSTEM_PATH", ())
    monkeypatch.setattr(pythons, "conda_prefixes", list)
    for module in (facts, provision):
        monkeypatch.setattr(module, "conda_client", lambda _: None)
    monkeypatch.delenv("PYENV_ROOT", raising=False)
    monkeypatch.setenv("HOME", str(root / "admin"))
    monkeypatch.setenv("PATH", f"{root}/admin/.pyenv/versions/3.12.1/bin:{root}/usr/bin")
    yield root
    shutil.rmtree(root)


def probed(machine, request, kind="venv", path=None):
    place = {"kind": kind, "path": path and str(machine / path), "pythons": [request]}
    return survey(str(machine / "tffleet"), [request], [], [], {"default": place})


@pytest.mark.parametrize(
    ("kind", "path", "version"),
    [("venv", None, "3.11.2"), ("system", None, "3.11.2"), ("venv", "admin/env", "3.12.1"), ("user", None, "3.12.1")],
)
def test_a_private_python_serves_only_a_private_environment(machine, kind, path, version):
    facts = probed(machine, "python3", kind, path)
    assert (facts["named_pythons"]["python3"]["version"], facts["closed_pythons"]) == (version, {})


def test_a_version_that_only_the_admin_has_is_provisioned(machine, monkeypatch):
    monkeypatch.setattr(facts, "conda_client", lambda _: "micromamba")
    assert probed(machine, "3.9")["named_pythons"]["3.9"] is None
    home, wanted = Home(str(machine / "tffleet")), {"python": {"version": "3.9", "abi": "cp39", "path": None}}
    with pytest.raises(FleetError, match="no conda client to fetch one"):
        base_python(home, wanted | {"kind": "venv", "path": None})
    assert ".pyenv" in base_python(home, wanted | {"kind": "venv", "path": "~/env"})


@pytest.mark.parametrize("request_", ["3.9", "~/.pyenv/versions/3.9.18/bin/python3.9"])
def test_where_there_is_no_other_the_plan_says_which_folder_is_closed(machine, request_):
    found = probed(machine, request_)
    facts = host_facts(**{key: found[key] for key in ("named_pythons", "closed_pythons")})
    for is_root, severity in ((True, "error"), (False, "warning")):
        plan = plan_for({"lab": facts | {"is_root": is_root}}, python=(request_,))
        assert [p.severity for p in plan.problems if f"{machine}/admin is closed" in p.message] == [severity]
