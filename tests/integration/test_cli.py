"""The command line, as a user meets it."""

import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.support import standins, tools
from tests.support.machine import REPOSITORY, wait_until
from tests.support.terminal import in_terminal, unstyled

INSTITUTE = ("plan", "--offline", "-i", "inventories/institute")
LOCAL = {"ansible_connection": "local", "ansible_python_interpreter": str(tools.SYSTEM_PYTHON)}


def imports_of(outcome):
    return set(re.findall(r"^import time:.*\| +(\w+)", outcome.stderr, re.MULTILINE))


def test_a_piped_plan_is_plain_lines_and_loads_no_display(local_controller):
    planned = local_controller.tffleet(*INSTITUTE, env={"PYTHONPROFILEIMPORTTIME": "1", "NO_COLOR": ""}).succeeded()
    rows = [line.split("\t") for line in planned.stdout.splitlines() if "\t" in line]
    assert {len(row) for row in rows} == {11}
    assert [row[2] for row in rows if row[0] == "gruenau[5-8]"] == ["Ivy Bridge"]
    assert "\x1b" not in planned.stdout
    assert imports_of(planned) & {"ansible", "rich", "ansible_runner"} == {"ansible"}
    assert all(line.startswith("import time:") for line in planned.stderr.splitlines())


@pytest.mark.parametrize(("columns", "no_color"), [(80, "1"), (140, "")])
def test_a_terminal_gets_a_plan_that_fits_with_whole_words(local_controller, columns, no_color):
    status, printed = in_terminal(local_controller, *INSTITUTE, columns=columns, env={"NO_COLOR": no_color})
    assert status == 0
    assert max(map(len, unstyled(printed).splitlines())) <= columns
    assert re.search(r"gruenau\[2-4\] .*Skylake \(server\) .*gruenau2", unstyled(printed))
    assert "tensorflow 1.15.0rc3 py3.6" in printed
    assert bool(re.search(r"\x1b\[(\d+;)*3\dm", printed)) == (not no_color)


def test_a_query_selects_from_an_explanation(local_controller):
    query = "explanation.values[?name == 'tf_cudnn'].origin | [0]"
    origin = local_controller.tffleet(*INSTITUTE, "--explain", "gruenau9", "--query", query).succeeded().json()
    assert origin.startswith(f"group SkylakeServerCuda, {REPOSITORY}/inventories/institute/hosts.yml:")


def test_diagnose_names_a_cause_without_loading_ansible(local_controller, tmp_path):
    (tmp_path / "log").write_bytes(b"\xff\n/bin/sh: 1: \x1b]0;title\x07 No space left on device\n")
    diagnosed = local_controller.tffleet("diagnose", tmp_path / "log", env={"PYTHONPROFILEIMPORTTIME": "1"}).succeeded()
    assert diagnosed.stdout.startswith("disk-full ")
    assert "\x1b" not in diagnosed.stdout
    assert imports_of(diagnosed) & {"click", "ansible", "rich"} == {"click"}


@pytest.mark.parametrize(
    ("arguments", "environment", "said"),
    [
        (["biuld"], {}, "Did you mean 'build'?"),
        (["status", "-i", "nowhere.yml"], {}, "nowhere.yml does not exist"),
        ([*INSTITUTE, "--query", "builds["], {}, "--query"),
        ([*INSTITUTE], {"ANSIBLE_FORKS": "many"}, "FORKS"),
        (["build", "-K"], {}, "There is no terminal"),
        (["build", "--vault-password-file", "/dev/stdin"], {}, "is not a file"),
        (["cancel", "{{ 1 }}"], {}, "only the digits"),
        (["init", "node[4-1]", "-o", "-"], {}, "not a host's name"),
        (["init", "localhost", "-o", "README.md"], {}, "README.md exists"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message_and_status_2(local_controller, arguments, environment, said):
    refused = local_controller.tffleet(*arguments, env=environment)
    assert (refused.status, refused.stdout) == (2, ""), refused.output
    assert said in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_closed_pipe_ends_it_quietly(local_controller):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"cwd": REPOSITORY, "env": local_controller.environment, "stderr": subprocess.PIPE}
    ended = subprocess.run(["tffleet", *INSTITUTE], stdout=writer, **options)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ro", ["rollout", "rollback"]), ("plan -i inventories/institute -l gruenau,Iv", ["gruenau,IvyBridge"])],
)
def test_the_shell_completes_commands_and_limits(local_controller, typed, offered):
    request = {"COMP_WORDS": f"tffleet {typed}", "COMP_CWORD": str(len(typed.split()))}
    completed = local_controller.tffleet(env=request | {"_TFFLEET_COMPLETE": "bash_complete"}).succeeded()
    assert completed.stdout.split() == [f"plain,{word}" for word in offered]


def test_inventories_as_people_save_them_give_the_same_plan(local_controller, tmp_path):
    clean = "all:\n  hosts:\n    pc1:\n      tf_version: '2.8.0'\n      tf_cpu: ivybridge\n      tf_mkl: true\n"
    clean += "      tf_python: ['3.9', '3.10']\n"
    ini = "; Büro\r\n[lab]\r\npc1\r\n\r\n[lab:vars]\r\ntf_version = v2.8.0\r\ntf_cpu=IVY-BRIDGE\r\ntf_mkl=Yes\r\n"
    ini += "tf_python=3.9, 3.10\r\n"
    files = {
        "clean.yml": clean.encode(),
        "mein Büro.ini": ini.encode("utf-8-sig"),
        "notepad.yml": clean.replace("ivybridge", "Ivy Bridge").replace("\n", "\r\n").encode("utf-16"),
    }
    plans = []
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        plans.append(local_controller.tffleet("plan", "--offline", "--json", "-i", tmp_path / name).succeeded().json())
    assert [build["python"] for build in plans[0]["builds"]] == ["3.9", "3.10"]
    assert "--config=mkl" in plans[0]["builds"][0]["command"]
    assert [plan["builds"] for plan in plans[1:]] == [plans[0]["builds"]] * 2
    assert [len(plan["problems"]) for plan in plans] == [0, 1, 0]  # INI's bare 3.10 is read as typed, with a warning


def test_init_asks_for_each_password_once_and_copies_no_secret(local_controller, tmp_path):
    def encrypted(text):
        return VaultLib().encrypt(text, VaultSecret(b"open sesame")).decode()

    inline = "".join(f"\n  {line}" for line in encrypted("inline secret").splitlines())
    (tmp_path / "old/group_vars/all").mkdir(parents=True)
    (tmp_path / "old/group_vars/all/vault.yml").write_text(encrypted("vault_sudo: filed secret"))
    (tmp_path / "old/group_vars/all/vars.yml").write_text(
        f"tf_version: 2.20\nbin: /usr/bin\nunused: 1\nansible_password: !vault |{inline}\n"
        "ansible_become_password: '{{ vault_sudo }}'\nansible_python_interpreter: '{{ bin }}/python3'\n"
    )
    (tmp_path / "old/hosts").write_text("[lab]\nhere ansible_connection=local\n")
    new = tmp_path / "new.yml"
    arguments = ("init", "-i", tmp_path / "old/hosts", "-o", new, "-K", "--vault-id", "lab@prompt")
    answers = [("Vault password (lab): ", "open sesame\r"), ("BECOME password: ", "sudo secret\r")]

    _, printed = in_terminal(local_controller, *arguments, "-e", f"tf_home={tmp_path}/home", answers=answers)

    assert printed.count("assword") == 2, printed
    assert "Warning" not in printed
    assert not re.search("(inline|filed|sudo) secret|sesame", printed + new.read_text())
    assert "Not copied, as they are secrets: vault_sudo" in new.read_text()
    written = yaml.load(new.read_text(), yaml.BaseLoader)["all"]
    (kind,) = (group for name, group in written["children"].items() if name != "lab")
    kept = kind["hosts"]["here"]
    assert VaultLib([("lab", VaultSecret(b"open sesame"))]).decrypt(kept.pop("ansible_password")) == b"inline secret"
    assert kept == {
        "ansible_connection": "local",
        "ansible_become_password": "{{ vault_sudo }}",
        "ansible_python_interpreter": "{{ bin }}/python3",
        "bin": "/usr/bin",
    }
    assert written["vars"]["tf_version"] == "2.20"
    assert list(written["children"]["lab"]["hosts"]) == ["here"]


def test_ctrl_c_leaves_no_process_and_no_file_of_the_run(local_controller, tmp_path):
    python, started = tmp_path / "python", tmp_path / "started"
    python.write_text(f"#!/bin/sh\necho $$ >{started}.new\nmv {started}.new {started}\nexec sleep 600\n")
    python.chmod(0o755)
    local_controller.inventory({"tf_version": "2.14.1"}, hosts={"here": LOCAL | {"ansible_python_interpreter": python}})
    running = local_controller.start("tffleet", "status")
    running.wait_until(started.exists, "the probe")

    interrupted = running.interrupt()

    assert interrupted.status == 130, interrupted.output
    assert interrupted.stderr.strip().startswith("interrupted")
    probe = Path("/proc", started.read_text().strip(), "cwd")
    wait_until(lambda: not probe.exists(), "the probe's end", timeout=60)
    assert not list(local_controller.home.glob(".ansible/tmp/ansible-local-*"))


def test_a_host_with_an_unknown_key_is_neither_trusted_nor_waited_for(fleet, controller):
    fleet.add("node1")
    controller.inventory({"tf_version": "2.14.1"})
    (fleet.folder / "known_hosts").write_text("")
    asking = {"ANSIBLE_SSH_ARGS": controller.environment["ANSIBLE_SSH_ARGS"] + " -o BatchMode=no"}
    status, printed = in_terminal(controller, "status", env=asking)
    assert status == 4, printed
    assert (fleet.folder / "known_hosts").read_text() == ""


def test_the_sudo_password_reaches_sudo(fleet, controller):
    node = fleet.add("node1")
    ask = "echo 'tf:open sesame' | chpasswd && echo 'tf ALL=(ALL) PASSWD: ALL' >>/etc/sudoers"
    node.run(["sh", "-c", ask], root=True)
    assert node.run(["sudo", "-n", "true"], check=False).returncode != 0
    controller.inventory({"tf_version": "2.14.1"})
    status, printed = in_terminal(controller, "status", "-b", "-K", answers=[("BECOME password: ", "open sesame\r")])
    assert status == 0, printed
    assert "not installed" in printed


def test_a_new_user_goes_from_init_to_a_report(fleet, controller):
    fleet.add("node1", cpu="haswell")
    fleet.add("node2", cpu="core2")
    fleet.add("node3").stop()
    inventory, page = controller.home / "lab.yml", controller.home / "report.html"
    settings = {"tf_network_env": standins.settings("2.14.1")["tf_network_env"], "tf_wheel": standins.wheel("A")}

    controller.tffleet("init", "-i", controller.inventory(settings), "-o", inventory).succeeded()
    groups = yaml.safe_load(inventory.read_text())["all"]["children"]
    hosts = {name: list(group["hosts"]) for name, group in groups.items()}
    assert hosts == {"core_2": ["node2"], "haswell": ["node1"], "not_probed": ["node3"]}

    status, printed = in_terminal(controller, "rollout", "-i", inventory, "-l", "node1,node3")
    assert status == 0, printed
    assert re.search(r"^node1 +installed ", unstyled(printed), re.MULTILINE)

    fleet["node2"].stop()
    rows = controller.tffleet("status", "-i", inventory)
    assert rows.status == 4, rows.output
    assert "node1\tdefault\tcurrent\tyes\t2.14.1\t" in rows.stdout

    controller.tffleet("report", "-i", inventory, "-o", page).succeeded()
    assert {"node1: current", "node2: off", "node3: off"} <= set(re.findall("<title>(.*?)</title>", page.read_text()))
