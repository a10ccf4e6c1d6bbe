import pickle
from dataclasses import replace
from textwrap import indent

import pytest
from ansible import template
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible.playbook.play import Play

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.load import load_settings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.opening import open_inventory

pytestmark = pytest.mark.ansible_api

TWO_GROUPS = "[a]\nh\n[b]\nh\n[a:vars]\ntf_mkl=yes\n[b:vars]\ntf_mkl=no\n"


def test_each_source_overrules_the_ones_below_and_is_named_as_the_origin(write, load):
    names = ["tf_cpu", "tf_compiler", "tf_builder", "tf_home", "tf_install_path", "tf_version"]

    def values(start, text, separator=": "):
        return "".join(f"{name}{separator}{text}\n" for name in names[start:])

    host = values(3, "host", "=").replace("\n", " ")
    inventory = write("hosts", f"[g]\nh {host}\n[g:vars]\n{values(1, 'group', '=')}[all:vars]\n{values(0, 'all', '=')}")
    group_file = write("group_vars/g.yml", values(2, "group_vars"))
    host_file = write("host_vars/h/main.yml", values(4, "host_vars"))

    loaded = load(inventory, extra_vars=["tf_version=extra"])["h"]

    expected = ["all", "group", "group_vars", "host", "host_vars", "extra"]
    assert [getattr(loaded.base, name.removeprefix("tf_")) for name in names] == expected
    assert loaded.origins["tf_cpu"].startswith(f"group all, {inventory}")
    assert loaded.origins["tf_builder"] == f"group g, {group_file}:1"
    assert loaded.origins["tf_install_path"] == f"host, {host_file}:1"
    assert loaded.origins["tf_version"] == "extra vars"


def test_a_play_overrules_the_inventory_and_not_extra_vars(write, folder):
    inventory = write("hosts", "h tf_cpu=host tf_compiler=host tf_home=host tf_builder=host")
    write("play/group_vars/all.yml", "tf_numa: yes")
    write("play/h.yml", "tf_builder: file")
    opened = open_inventory([inventory], extra_vars=["tf_home=extra"])
    opened.loader.set_basedir(str(folder / "play"))
    data = {"hosts": "all", "vars": {"tf_compiler": "play", "tf_home": "play"}}
    files = [getattr(template, "trust_as_template", str)("{{ inventory_hostname }}.yml")]
    play = Play.load(data | {"vars_files": files}, variable_manager=opened.variable_manager, loader=opened.loader)

    base = load_settings(opened.hosts, replace(opened, play=play))["h"].base

    assert (base.numa, base.cpu, base.compiler, base.builder, base.home) == (True, "host", "play", "file", "extra")


def test_unrelated_groups_that_disagree_are_both_named(write, load):
    loaded = load(write("hosts", TWO_GROUPS))["h"]
    (problem,) = loaded.problems
    assert (problem.host, problem.severity, loaded.environments) == ("h", "error", {})
    assert all(part in problem.message for part in ("tf_mkl", "group a", "group b"))


def test_depth_alone_does_not_settle_a_disagreement(write, load):
    assert not load(write("hosts", f"{TWO_GROUPS}[top:children]\na\n"))["h"].environments


@pytest.mark.parametrize(
    ("more", "files", "extra_vars"),
    [
        ("[b:children]\na\n", {}, []),
        ("[a:vars]\nansible_group_priority=5\n", {}, []),
        ("[b:vars]\ntf_mkl=True\n", {}, []),
        ("[a]\nh tf_mkl=on\n", {}, []),
        ("[b:children]\nc\n[c]\nh\n[c:vars]\ntf_mkl=yes\n", {}, []),
        ("", {"group_vars/a.yml": "tf_mkl: true"}, []),
        ("", {}, ["tf_mkl=true"]),
    ],
    ids=["child", "priority", "same-meaning", "host", "overridden-rival", "group_vars", "extra-vars"],
)
def test_a_disagreement_can_be_settled(write, load, more, files, extra_vars):
    for name, content in files.items():
        write(name, content)
    loaded = load(write("hosts", TWO_GROUPS + more), extra_vars=extra_vars)["h"]
    assert (loaded.problems, loaded.base.mkl) == ((), True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("hosts.yml", "all: {hosts: {h: {tf_version: 2.20, tf_python: [3.9, 3.10]}}}"),
        ("hosts.yml", "all:\n  vars: {mine: &v 2.20}\n  hosts: {h: {tf_version: *v, tf_python: [3.9, 3.10]}}"),
        ("hosts.json", '{"all": {"hosts": {"h": {"tf_version": 2.20, "tf_python": [3.9, 3.10]}}}}'),
        ("hosts.ini", 'h tf_version="2.20" tf_python=3.9,3.10'),
        ("hosts.ini", "h\n[all:vars]\ntf_version = 2.20\ntf_python=[3.9, 3.10]"),
        ("host_vars/h.yml", "tf_version: 2.20\ntf_python:\n  - 3.9\n  - 3.10"),
    ],
)
def test_a_version_that_was_read_as_a_number_is_taken_as_typed_with_a_warning(write, load, name, content):
    path = write(name, content)
    loaded = load(write("hosts", "h") if "/" in name else path)["h"]
    assert (loaded.base.version, loaded.base.python) == ("2.20", ("3.9", "3.10"))
    assert [problem.severity for problem in loaded.problems] == ["warning", "warning"]
    assert "2.20 without quotes" in loaded.problems[0].message


def test_numbers_in_extra_vars_are_taken_as_typed(write, load):
    extra_vars = ["{tf_version: 2.10}", "@" + write("more.yml", "tf_python: 3.10")]
    base = load(write("hosts", "h"), extra_vars=extra_vars)["h"].base
    assert (base.version, base.python) == ("2.10", ("3.10",))


def test_two_spellings_of_one_number_in_a_file_stay_apart(write, load):
    loaded = load(write("hosts.yml", "all:\n  hosts:\n    old: {tf_version: 2.2}\n    new: {tf_version: 2.20}"))
    assert (loaded["old"].base.version, loaded["old"].problems, loaded["new"].base.version) == ("2.2", (), "2.20")


def test_a_later_inventory_is_the_origin_of_what_it_overrules(write, load):
    first = write("first.yml", "all: {hosts: {h: {tf_mkl: yes, tf_python: 3.6, tf_version: 2.2}}}")
    second = write("second.yml", "all: {hosts: {h: {tf_mkl: no, tf_python: 3.10, tf_version: 2.20}}}")
    loaded = load(first, second)["h"]
    assert (loaded.base.mkl, loaded.base.python) == (False, ("3.10",))
    assert second in loaded.origins["tf_mkl"]
    assert loaded.base.version == "2.20" or not loaded.environments  # ansible-core 2.16 cannot tell, and refuses


def test_a_commit_made_of_digits_keeps_them(write, load):
    assert load(write("hosts.yml", "all: {hosts: {h: {tf_version: 0123456}}}"))["h"].base.version == "0123456"
    assert load(write("hosts.ini", "h tf_patches=1234e56,7654321"))["h"].base.patches == ("1234e56", "7654321")


def test_ordinary_unquoted_numbers_pass_without_a_word(write, load):
    loaded = load(write("hosts.yml", "all: {hosts: {h: {tf_cuda: 10.0, tf_python: 3.6, tf_max_jobs: 4}}}"))["h"]
    assert (loaded.base.cuda, loaded.base.python, loaded.base.max_jobs, loaded.problems) == ("10.0", ("3.6",), 4, ())


def test_an_ambiguous_number_from_a_template_is_an_error(write, load):
    content = "all: {hosts: {h: {mine: 2.20, tf_version: '{{ mine }}'}, other: {tf_version: 2.2}}}"
    (problem,) = load(write("hosts.yml", content))["h"].problems
    assert (problem.severity, "both 2.2 and 2.20" in problem.message) == ("error", True)


def test_templates_are_rendered_for_each_host(write, load):
    write(
        "group_vars/all.yml",
        """
        tf_home: /srv/{{ inventory_hostname }}
        tf_builder: "{{ hostvars['a'].chief }}"
        tf_cpu: "{{ missing | default(omit) }}"
        tf_compiler: !unsafe "{{ text }}"
        """,
    )
    loaded = load(write("hosts", "a chief=b\nb"))
    assert [(item.base.home, item.base.builder) for item in loaded.values()] == [("/srv/a", "b"), ("/srv/b", "b")]
    assert (loaded["a"].base.cpu, loaded["a"].base.compiler, loaded["a"].problems) == (None, "{{ text }}", ())


def test_all_problems_come_together_and_spare_other_hosts(write, load):
    inventory = write("hosts", "bad tf_mlk=1 tf_numa=maybe tf_cpu={{nothing}} tf_max_jobs=2\ngood")
    loaded = load(inventory)
    assert [problem.message.split()[0] for problem in loaded["bad"].problems] == ["tf_mlk", "tf_numa", "tf_cpu"]
    assert all(problem.host == "bad" and inventory in problem.message for problem in loaded["bad"].problems)
    assert (loaded["bad"].base.max_jobs, loaded["bad"].environments) == (2, {})
    assert list(loaded["good"].environments) == ["default"]


def test_a_setting_in_the_hosts_section_is_not_taken_for_a_host(write, load):
    (problem,) = load(write("hosts", "[gpu]\nh\ntf_cuda=true"))["tf_cuda=true"].problems
    assert ":vars]" in problem.remedy


def test_vaults_are_opened_with_their_password_and_named_without_it(write, load):
    def vault(text):
        return VaultLib().encrypt(text, VaultSecret(b"sesame")).decode()

    inventory = write("hosts", "h")
    write("host_vars/h.yml", "tf_remote_cache_credential: !vault |\n" + indent(vault("me:secret"), "  "))
    assert "tf_remote_cache_credential cannot be read" in load(inventory)["h"].problems[0].message

    whole = write("whole/group_vars/all.yml", vault("tf_version: 2.20")).replace("group_vars/all.yml", "hosts")
    write("whole/hosts", "h")
    with pytest.raises(FleetError, match="vault"):
        load(whole)

    loaded = load(inventory, whole, vault_password_files=[write("password", "sesame")])["h"]
    assert (loaded.base.remote_cache_credential, loaded.base.version) == ("me:secret", "2.20")
    assert b"ansible." not in pickle.dumps(loaded)


def test_relative_paths_start_at_the_file_that_set_them(write, load, folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    patch = write("patches/fix.patch", "")
    write("group_vars/all.yml", "tf_patches: [patches/fix.patch, abcdef1]")
    inventory = write("hosts", "h tf_source=../tf tf_wheelhouse=wheels")
    base = load(inventory, extra_vars=["tf_verify_script=check.py"])["h"].base
    assert base.patches == (patch, "abcdef1")
    assert (base.source, base.wheelhouse) == (str(tmp_path / "tf"), str(folder / "wheels"))
    assert base.verify_script == str(tmp_path / "check.py")


@pytest.mark.parametrize(
    "environments", ["{cpu: , 2.10: {tf_cuda: 10.1, mkl: no}}", "[cpu, {name: 2.10, tf_cuda: 10.1, tf_mkl: no}]"]
)
def test_an_environment_overrides_the_hosts_settings(write, load, environments):
    loaded = load(write("hosts.yml", f"all: {{hosts: {{h: {{tf_mkl: yes, tf_environments: {environments}}}}}}}"))["h"]
    found = {name: (item.mkl, item.cuda) for name, item in loaded.environments.items()}
    assert found == {"cpu": (True, None), "2.10": (False, "10.1")}
    assert loaded.base.cuda is None
    assert b"ansible" not in pickle.dumps(list(loaded.environments))


def test_like_hosts_share_one_settings_object_of_plain_python(write, load):
    hosts = "".join(f"h{number} tf_python=3.9 tf_cpu=cpu{number % 2}\n" for number in range(20))
    loaded = load(write("hosts", f"{hosts}[all:vars]\ntf_configure_env={{'A': 1}}\ntf_copts=['-g']"))
    assert len({id(item.environments["default"]) for item in loaded.values()}) == 2
    assert b"ansible." not in pickle.dumps(loaded)
