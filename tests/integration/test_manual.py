"""The commands, inventories and settings that the README and docs/ show. No example host is contacted."""

import json
import re
import shlex
import textwrap
from dataclasses import fields
from pathlib import Path

import click
import pytest
import yaml

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning import plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.summary import Summary
from tests.support.example_fleet import example_report
from tests.support.machine import REPOSITORY
from tffleet.commands.group import tffleet
from tffleet.options import Fleet
from tffleet.surveys import stored_survey

DOCS = REPOSITORY / "docs"
PAGES = {"../README.md": (REPOSITORY / "README.md").read_text()}
PAGES["../CHANGELOG.md"] = (REPOSITORY / "CHANGELOG.md").read_text()
PAGES |= {str(path.relative_to(DOCS)): path.read_text() for path in sorted(DOCS.rglob("*.md"))}
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
BLOCKS = [
    (page, language, textwrap.dedent(body)) for page, text in PAGES.items() for _, language, body in BLOCK.findall(text)
]


def commands(program):
    scripts = (body.replace("\\\n", " ") for _, language, body in BLOCKS if language in ("sh", "bash", "console"))
    lines = (line for script in scripts for line in re.findall(rf"^(?:\$ )?({program} .*)", script, re.MULTILINE))
    return sorted({tuple(shlex.split(re.split(r" (?:[|>]|&&) ", line)[0], comments=True)) for line in lines})


def examples(pattern):
    found = (
        block for block in BLOCKS if block[1] in ("yaml", "ini") and re.match(rf"(---\n|#.*\n)*{pattern}", block[2])
    )
    return [pytest.param(language, body, id=page) for page, language, body in found]


def with_shipped_inventory(words):
    """The reader's own inventory, and limits on its hosts, become the default one."""
    words = list(words)
    if "-i" in words and not (REPOSITORY / words[words.index("-i") + 1]).exists():
        for option in {"-i", "-l"} & set(words):
            del words[words.index(option) : words.index(option) + 2]
    return words


def survey_of(example, body, folder):
    """With what examples take for granted: a version, and the variables of a vault."""
    given = {"tf_version": "2.14.1"} | dict.fromkeys(re.findall(r"\bvault_\w+", body), "secret")
    (folder / "given.json").write_text(json.dumps({"all": {"vars": given}}))
    return stored_survey(Fleet(inventory=(str(folder / "given.json"), str(example))))


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_the_manual_has_examples_of_each_kind():
    assert commands("tffleet")
    assert commands("ansible-playbook")
    assert examples(r"(all:|\[)")
    assert examples("tf_")


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", path.read_text()), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", text)):
            path = (DOCS / page).parent / file if file else DOCS / page
            if not path.exists() or (anchor and anchor not in anchors(path)):
                dead.append(f"{page}: {file}#{anchor}")
    assert dead == []


def test_the_index_leads_to_every_page():
    indexes = PAGES["README.md"] + PAGES["contributing.md"]
    assert [page for page in PAGES if not page.startswith(("../", "README")) and f"]({page})" not in indexes] == []


def test_the_page_on_json_has_exactly_the_keys_that_are_printed():
    sections = dict(re.findall(r"^##+ `?(\w+)`?\n(.*?)(?=^##)", PAGES["json.md"], re.MULTILINE | re.DOTALL))
    rows = {"builds": plan.PlannedBuild, "adoptions": plan.Adoption, "hosts": plan.Placement, "problems": Problem}
    printed = {name: {field.name for field in fields(row)} for name, row in rows.items()}
    wholes = {"Plan": plan.Plan().to_json(), "Summary": Summary("", [], [], []).to_json(), "Report": example_report(3)}
    printed |= {name: set(whole) for name, whole in wholes.items()}
    assert {name: set(re.findall(r"^\| `(\w+)`", text, re.MULTILINE)) for name, text in sections.items()} == printed


@pytest.mark.parametrize("words", commands("tffleet"), ids=" ".join)
def test_a_command_parses_and_runs_if_it_contacts_no_host(words, local_controller, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for word in words:
        if word.endswith(".log"):
            Path(word).write_text("No space left on device\n")
    if "--facts" in words:
        facts = Path(words[words.index("--facts") + 1]).absolute()
        facts.write_text(re.search(r"```json\n(.*?)```", PAGES["hosts.md"], re.DOTALL)[1])
        words = [str(facts) if word == facts.name else word for word in words]
    command = tffleet.get_command(click.Context(tffleet), words[1])
    assert command, f"There is no command {words[1]}."
    command.make_context(words[1], list(words[2:])).close()
    del local_controller.environment["ANSIBLE_INVENTORY"]
    if words[1] == "plan" and "--offline" in words:
        assert local_controller.run(*with_shipped_inventory(words)).succeeded().stdout
    elif words[1] == "diagnose" and words[2].endswith(".log"):
        assert "disk-full" in local_controller.run(*words, cwd=tmp_path).succeeded().stdout


def test_commands_named_in_prose_exist_with_their_options():
    context, wrong = click.Context(tffleet), []
    for page, text in PAGES.items():
        for name, rest in re.findall(r"`tffleet ([a-z]+)\b([^`\n]*)`", text):
            command = tffleet.get_command(context, name)
            known = {option for parameter in command.params for option in parameter.opts} if command else set()
            if not command or set(re.findall(r" (--?[A-Za-z][\w-]*)", rest)) - known - {"--help"}:
                wrong.append(f"{page}: tffleet {name}{rest}")
    assert wrong == []


@pytest.mark.parametrize("words", commands("ansible-playbook"), ids=" ".join)
def test_a_playbook_loads_and_finds_its_hosts(words, local_controller):
    del local_controller.environment["ANSIBLE_INVENTORY"]
    search = {"ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections")}
    listed = local_controller.run(*with_shipped_inventory(words), "--list-hosts", env=search).succeeded()
    assert re.search(r"hosts \([1-9]", listed.stdout)


@pytest.mark.parametrize(("language", "body"), examples(r"(all:|\[(?!defaults|inventory))"))
def test_an_inventory_plans_without_error(language, body, tmp_path):
    (tmp_path / f"hosts.{language}").write_text(body)
    made = make_plan(survey_of(tmp_path / f"hosts.{language}", body, tmp_path))
    assert [str(problem) for problem in made.problems if problem.severity == "error"] == []
    assert made.targets


@pytest.mark.parametrize(("language", "body"), examples("tf_"))
def test_settings_are_valid(language, body, tmp_path):
    (tmp_path / "hosts.yml").write_text("all:\n  hosts:\n    node1:\n")
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/node1.yml").write_text(body)
    settings = survey_of(tmp_path / "hosts.yml", body, tmp_path).settings["node1"]
    assert settings.problems == ()
    assert settings.origins.keys() >= yaml.safe_load(body).keys()
