"""Which environments and folders a command may touch."""

import grp
import os

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.layout import (
    Place,
    known_stores,
    note_store,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.environment.state import upgrade_state
from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.group import group_of, share
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.install.installers import refuse_foreign_folder
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.rollout.pending import chosen
from tests.support.machine import require_root

NAMES = ("tf", "tf-pytorch", "tf-py3.11", "two-py3.10", "two-py3.11")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([], [*NAMES, "lost"]),
        (["tf"], ["tf"]),
        (["two"], ["two-py3.10", "two-py3.11"]),
        (["/envs/tf-pytorch", "two-py3.10"], ["tf-pytorch", "two-py3.10"]),
        ([""], []),
    ],
)
def test_a_name_chooses_no_environment_that_only_begins_like_it(given, expected):
    environments = {name: {"path": f"/envs/{name}"} for name in NAMES} | {"lost": {"path": ""}}
    assert chosen(environments, given) == expected


@pytest.mark.parametrize("files", [("bin/python", "bin/activate", "conda-meta/history"), ("bin/python",)])
def test_a_state_without_a_kind_does_not_make_a_venv_of_another_prefix(tmp_path, files):
    for name in files:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    state = upgrade_state({"path": str(tmp_path), "pointer": "tffleet.pth"}, Home(str(tmp_path / "lib/tffleet")))
    with pytest.raises(FleetError, match="is not a venv"):
        refuse_foreign_folder(Place("venv", str(tmp_path), None, None), state)


def test_a_group_gets_no_folder_that_has_other_uses(tmp_path):
    group = grp.getgrgid(os.getegid()).gr_name
    (tmp_path / "used/thesis").mkdir(parents=True)
    (tmp_path / "scratch").mkdir()
    (tmp_path / "scratch").chmod(0o1777)
    for name in ("used", "scratch"):
        with pytest.raises(FleetError, match="would get all of"):
            share(str(tmp_path / name), group)
    assert [share(str(tmp_path / "new"), group) for _ in range(2)] == [True, False]
    assert [group_of(str(tmp_path / name)) for name in ("used", "new")] == [None, group]


def test_a_group_gets_a_file_that_two_installs_link_to_but_none_with_a_name_elsewhere(tmp_path):
    installs = tmp_path / "home/installs"
    installs.mkdir(parents=True)
    for name, other in (("a.so", installs / "b.so"), ("cached.so", tmp_path / "cached.so")):
        (installs / name).touch(0o644)
        os.link(installs / name, other)
    share(str(tmp_path / "home"), grp.getgrgid(os.getegid()).gr_name)
    assert [(installs / name).stat().st_mode & 0o777 for name in ("a.so", "cached.so")] == [0o664, 0o644]


def test_a_noted_store_is_not_followed_once_it_is_another_users(tmp_path):
    require_root("giving a folder away")
    home, store = Home(str(tmp_path / "home")), Home(str(tmp_path / "env/lib/tffleet"))
    os.makedirs(store.state)
    note_store(home, store)
    assert store.root in [known.root for known in known_stores(home, [])]
    os.chown(store.state, 65534, 65534)
    assert store.root not in [known.root for known in known_stores(home, [])]
