import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.home import Home
from ansible_collections.tffleet.tensorflow.plugins.module_utils.probe.pythons import describe_python
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision import python as provision
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.python import (
    installed_in,
    provide_environment,
)
from ansible_collections.tffleet.tensorflow.plugins.module_utils.provision.tool_cache import (
    ToolCache,
    WouldMake,
    write_launcher,
)
from tests.support.machine import run
from tests.support.tools import SYSTEM_PYTHON
from tests.support.trees import plant


def test_a_tool_that_many_ask_for_at_once_is_made_once(tmp_path):
    caches = [ToolCache(Home(str(tmp_path))) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        folders = set(pool.map(lambda cache: cache.provide("tool", "1", os.mkdir), caches))
    assert (len(folders), [name for cache in caches for name in cache.made]) == (1, ["tool/1"])


def test_what_a_killed_run_left_is_cleared_away(tmp_path):
    plant(tmp_path, {"tools/tool/1/half": ""})
    assert "half" not in os.listdir(ToolCache(Home(str(tmp_path))).provide("tool", "1", os.mkdir))


def test_check_mode_names_the_tool_and_writes_nothing(tmp_path):
    cache = ToolCache(Home(str(tmp_path)), check_mode=True)
    with pytest.raises(WouldMake):
        cache.provide("tool", "1", os.mkdir)
    assert (cache.made, os.listdir(tmp_path)) == (["tool/1"], [])


def test_a_launcher_keeps_spaces_and_quotes(tmp_path):
    write_launcher(str(tmp_path / "go"), ["sh", "-c", 'printf "%s|" "$ODD" "$@"', "-", "a b"], {"ODD": "it's $HOME"})
    assert run([tmp_path / "go", "c  d"]).stdout == "it's $HOME|a b|c  d|"


def publish(folder, version):
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"tiny-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(f"tiny-{version}.dist-info/{name}", text)


@pytest.mark.in_turns
def test_an_environment_moves_on_only_when_a_refresh_finds_something_new(tmp_path, monkeypatch):
    def provide(requirement="tiny", refresh=False):
        cache = ToolCache(Home(str(tmp_path)))
        python = provide_environment(cache, describe_python(SYSTEM_PYTHON), [requirement], [], refresh)
        return str(Path(python["path"]).parent.parent), bool(cache.made)

    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    publish(tmp_path, "1")
    first, _ = provide()
    assert provide(refresh=True) == (first, False)

    publish(tmp_path, "2")
    assert provide() == (first, False)
    second, changed = provide(refresh=True)
    assert changed and "tiny==2" in installed_in(second) and "tiny==1" in installed_in(first)
    assert provide() == (second, False)

    with pytest.raises(FleetError, match=r"(?s)python-dependency.*tiny>2"):
        provide("tiny>2")
    assert len(list(tmp_path.glob("tools/environment/cp*"))) == 2


def test_a_python_with_neither_pip_nor_venv_gives_way_to_one_from_conda(tmp_path, monkeypatch):
    whole = describe_python(SYSTEM_PYTHON)

    def create_prefix(_, folder, specs):
        os.makedirs(f"{folder}/bin")
        os.symlink(whole["path"], f"{folder}/bin/{specs[0].replace('=', '')}")

    monkeypatch.setattr(provision, "_has_pip", lambda _: False)
    monkeypatch.setattr(provision, "conda_client", lambda _: "micromamba")
    monkeypatch.setattr(provision, "create_prefix", create_prefix)
    python = provide_environment(ToolCache(Home(str(tmp_path))), whole | {"venv": False}, [], [])
    run([python["path"], "-m", "pip", "--version"])
