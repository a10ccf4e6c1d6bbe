import json
import re
from pathlib import Path

import pytest
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import inventory_loader
from ansible.vars.manager import VariableManager
from hypothesis import HealthCheck, given, reject, settings
from hypothesis import strategies as st

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.internals.loader import contents_of
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.opening import open_inventory
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.saved import mended_ini, mended_yaml
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings

pytestmark = pytest.mark.ansible_api

YAML = """\
lab:
  hosts:
    h:
      tf_python: 3.10
  vars:
    tf_cpu: Ivy Bridge
    tf_install_path: /opt/Müller lab
"""
INI = """\
[lab]
h  tf_python=3.10
[lab:vars]
  tf_cpu=Ivy Bridge
tf_install_path = /opt/Müller lab
"""
MEANT = Settings(python=("3.10",), cpu="Ivy Bridge", install_path="/opt/Müller lab")
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-unmarked": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "no-break-spaces": lambda text: re.sub(r"(?<=[:yr]) ", "\xa0", text).encode(),
    "comments": lambda text: text.replace("Bridge", "Bridge  # it's old").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("name", "text"), [("HOSTS.YML", YAML), ("hosts.ini", INI)], ids=["yaml", "ini"])
def test_an_inventory_reads_the_same_however_it_was_saved(write, load, name, text, saved):
    assert load(write(name, SAVED[saved](text)))["h"].environments == {"default": MEANT}


def test_files_of_variables_are_read_as_saved_too(write, load):
    write("group_vars/all.yml", "tf_cpu: Ivy Bridge".encode("utf-16"))
    more = write("more.yml", "tf_install_path: /opt/Müller lab".encode("cp1252"))
    assert load(write("hosts", "h tf_python=3.10"), extra_vars=[f"@{more}"])["h"].base == MEANT


@pytest.mark.parametrize(
    "text",
    [
        "a:\n    b:\n\tc: 1\n",  # with tabs of 4, c is b's sibling; with 8, its child
        "script: |\n  if x:\n  \ty\n",
        "tf_copts=-DA='x #y' -DB=#z\n",
        'tf_constraints=six ; python_version<"3"\n',
        "password=a #b\n",
    ],
)
def test_mending_leaves_what_might_be_meant(text):
    assert (mended_ini if "=" in text else mended_yaml)(text.encode()) == text.encode()


PIECES = [
    "tf_dir=/opt ; cd x",
    "tf_cpu=a # b",
    "tf_mkl:\xa0y",
    "\xa0",
    "\t",
    " ",
    "é",
    "\ufeff",
    "- ",
    "a:",
    "\r",
    "\n",
    "Ã¼",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def written(form, values):
    if form == "ini":
        return "[g]\nh\n[g:vars]\ntf_numa=yes ; c\n" + "".join(f"{name}={text}\n" for name, text in values.items())
    if form == "json":
        return json.dumps(values, indent="\t", ensure_ascii=False)
    start = {"block": "|\n", "folded": ">-\n", "quoted": '"\n', "plain": "x\n"}[form]
    end = '  "\n' if form == "quoted" else ""
    blocks = (f"{name}: {start}  {text.replace(chr(10), chr(10) + '  ')}\n{end}" for name, text in values.items())
    return "tf_numa: yes\n".join(blocks)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["ini", "json", "block", "folded", "quoted", "plain"]),
    st.booleans(),
    st.fixed_dictionaries({"script": TEXTS, "tf_dir": TEXTS}),
)
def test_other_peoples_variables_keep_the_value_that_ansible_gives_them(write, form, in_inventory, values):
    text = written(form, values)
    write("group_vars/g.yml", b"" if form == "ini" or in_inventory else text.encode())
    if form == "ini":
        path = write("hosts.ini", text.encode())
    else:
        own = "\n    " + text.replace("\n", "\n    ") if in_inventory else " {}"
        path = write("hosts.yml", f"g:\n  hosts: {{h: }}\n  vars:{own}".encode())

    def others(inventory, loader):
        found = VariableManager(loader, inventory).get_vars(host=inventory.hosts["h"])
        return {name: found.get(name) for name in values}

    try:
        loader, alone = DataLoader(), InventoryManager(DataLoader(), [path], parse=False)
        inventory_loader.get("ini" if form == "ini" else "yaml").parse(alone._inventory, loader, path)
        alone.reconcile_inventory()
        expected = others(alone, loader)
    except AnsibleError:
        reject()
    opened = open_inventory([path])
    assert others(opened.inventory, opened.loader) == expected


def test_a_file_beside_the_variables_is_not_touched(write):
    path = write("group_vars/all/files/setup.sh", "tf_cpu=a ; b\r\n".encode("utf-16"))
    assert contents_of(open_inventory([write("hosts", "h")]).loader, path) == Path(path).read_bytes()


def test_a_sites_own_variables_can_be_declared(write, load):
    write("group_vars/all.yml", "{tf_state: '{{ undefined }}', tf_version: 1.5.7 beta, tf_mkl: yes}")
    assert "tf_ignore" in load(write("hosts", "h tf_dir=x"))["h"].problems[-1].remedy
    loaded = load(write("hosts", "h tf_ignore=tf_*,tf_version"))["h"]
    assert (loaded.problems, loaded.base.version, loaded.base.mkl) == ((), None, True)


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("hosts.yml", "all:\n  hosts: [a\n", {}, "does not parse.*YAML"),
        ("hosts.ini", "[a]\nh tf_cpu=Ivy Bridge\n", {}, "does not parse.*Bridge"),
        ("hosts", "# none yet\n", {}, "has no hosts"),
        ("hosts", "h", {"limit": "nobody"}, "limit nobody matches no host"),
        ("hosts", "h", {"limit": "~("}, "limit .* cannot be applied"),
        ("hosts", "h", {"extra_vars": ["@missing.yml"]}, "extra vars.*missing.yml"),
        ("hosts", "h", {"vault_password_files": ["missing"]}, "password.*missing"),
    ],
)
def test_bad_input_is_one_error_and_nothing_on_stdout(write, capfd, name, content, options, cause):
    with pytest.raises(FleetError, match=cause):
        open_inventory([write(name, content)], **options)
    assert capfd.readouterr().out == ""


def test_a_missing_inventory_is_an_error_even_beside_a_good_one(write, folder):
    with pytest.raises(FleetError, match="absent does not exist"):
        open_inventory([write("hosts", "h"), str(folder / "absent")])


def test_a_broken_file_in_a_folder_is_an_error(write, folder):
    write("good.yml", "all: {hosts: {h: }}")
    write("other.yml", "all: {hosts: [")
    with pytest.raises(FleetError, match=r"other\.yml does not parse"):
        open_inventory([str(folder)])


def test_scripts_plugins_and_host_lists_still_work(write, folder, load):
    script = write("script", """#!/bin/sh\necho '{"g": ["a"], "_meta": {"hostvars": {"a": {"tf_mkl": "yes"}}}}'""")
    (folder / "script").chmod(0o755)
    plugin = write("made.yml", "plugin: ansible.builtin.constructed\ncompose: {tf_cpu: inventory_hostname}")
    loaded = load(script, "b,", plugin)
    assert {name: (item.base.mkl, item.base.cpu) for name, item in loaded.items()} == {
        "a": (True, "a"),
        "b": (False, "b"),
    }


def test_sources_come_back_absolute(write, folder, monkeypatch):
    path = write("hosts", "h")
    monkeypatch.chdir(folder)
    assert open_inventory(["hosts"]).sources == [path]
