"""The wheelhouse's front page: on disk, in Chromium and with pip."""

import html
import json
import re
import shlex
import shutil
import sys

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.manifest import content_of
from ansible_collections.tffleet.tensorflow.plugins.module_utils.wheelhouse import record_live
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wheelhouse.front_page import renew_local_page
from tests.support import browser, standins
from tests.support.facts import cpuinfo
from tests.support.machine import REPOSITORY, run

HASWELL = "85bda13f22fe0de9"
FITS = """Array.from(document.querySelectorAll(".wheel"),
    e => [e.id.slice(0, 16), e.querySelector(".fit").textContent, e.querySelector(".pip").checkVisibility()])"""


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(REPOSITORY / "tests/data/formats/wheelhouse-1", tmp_path / "wheel house")


def page_of(root, url=None):
    renew_local_page(str(root), url)
    return (root / "index.html").read_text()


def pip_lines(page):
    return [shlex.split(html.unescape(line)) for line in re.findall(r"<code[^>]*>(pip install .*?)</code>", page)]


def test_a_released_wheelhouse_says_which_wheel_is_for_which_machines(root):
    text = " ".join(html.unescape(re.sub("<[^>]*>", " ", page_of(root, "https://me:secret@wheels.invalid/"))).split())
    for words in ("tensorflow 2.12.0 for Haswell, Python 3.11", "Machines lab1", "-march=haswell", "gcc 12.2.0"):
        assert words in text
    assert f"--index-url https://wheels.invalid/builds/{HASWELL}/simple/" in text
    assert "secret" not in text


def test_the_page_follows_the_wheelhouse_and_is_left_alone_otherwise(root):
    page, file = page_of(root), root / "index.html"
    written = file.stat().st_ino
    assert (page_of(root), file.stat().st_ino) == (page, written)
    for damaged in ("", page[:20], page[:-30]):
        file.write_text(damaged)
        assert page_of(root) == page
    shutil.rmtree(root / "builds" / HASWELL)
    assert HASWELL not in page_of(root)
    file.write_text("<!DOCTYPE html>\n<p>Our own page")
    assert page_of(root) == "<!DOCTYPE html>\n<p>Our own page"


def test_a_build_with_extra_packages_has_the_needs_of_its_wheel(root):
    folder = shutil.copytree(root / "builds" / HASWELL, root / "builds/extra")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest |= {"id": "extra", "built": None, "recipe": {"build": HASWELL}, "extra_packages": ["six>=1"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    page = page_of(root)
    assert page.count("for Haswell") == 2
    assert [line[-1] for line in pip_lines(page) if "/extra/" in line[4]] == ["six>=1"]


@pytest.mark.parametrize("dark", [False, True])
def test_a_researcher_learns_whether_the_cpu_can_run_each_wheel(root, dark):
    manifest = root / "builds" / HASWELL / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"lab1"', '"<img src=x>' + "long" * 40 + '"'))
    answers = [cpuinfo("core2"), cpuinfo("skylake-server"), "LAB1.example"]
    typed = ", ".join(f"({browser.typing('machine', text.replace(chr(10), ' '))}, {FITS})" for text in answers)
    script = f"[{typed}, {browser.FAULTS}, document.images.length]"
    ((old, new, named, faults, images),) = browser.evaluate([(page_of(root), 390)], script, dark)
    assert old[-1][::2] == [HASWELL, False]
    assert re.fullmatch("Your CPU cannot run this wheel. It lacks .*avx2.*", old[-1][1])
    assert new[0] == [HASWELL, "Your CPU can run this wheel.", True]
    assert new[1][1].startswith("It is not known")
    assert named[0] == [HASWELL, "This wheel is for lab1.example.", True]
    assert (faults, images) == ([], 0)


def test_a_name_means_one_host_and_never_its_namesake_in_another_domain(root):
    manifests = [json.loads(path.read_text()) for path in sorted(root.glob("builds/*/manifest.json"))]
    own, other = (f"{manifest['id']}-{content_of(manifest)}" for manifest in manifests)
    hosts = [
        ("node1.chem.example", "node1", {"default": own}),
        ("node1.physics.example", "node1", {"default": other}),
        ("node2", "node2.physics.example", {"default": other}),
        ("10.0.0.1", "pi", {"default": own}),
        ("both", "both", {"new": other, "old": own}),
    ]
    for name, hostname, builds in hosts:
        live = {key: {"build": build, "version": "2", "faults": {}} for key, build in builds.items()}
        record_live(str(root), [{"name": name, "hostname": hostname, "inventory": "one", "environments": live}])
    own, other = own[:16], other[:16]
    expected = {
        "node1.chem.example": [own],
        "NODE1.physics.example.": [other],
        "node1.chem": [own],
        "node1.biology.example": [],
        "node1": [],
        "node2.physics.example": [other],
        "node2.chem.example": [],
        "pi": [own],
        "10": [],
        "both": [own, other],
    }
    typed = ", ".join(f"({browser.typing('machine', name)}, {FITS})" for name in expected)
    cards = dict(zip(expected, browser.evaluate([(page_of(root), 800)], f"[{typed}]")[0], strict=True))
    assert {
        name: sorted(key for key, text, _ in found if " is for" in text) for name, found in cards.items()
    } == expected
    assert "could be any of 2 hosts" in cards["node1"][0][1]
    assert {text.rpartition(", ")[2] for _, text, _ in cards["both"]} == {"environment new.", "environment old."}


def test_a_host_is_told_the_wheel_that_is_live_after_a_rollback_a_failure_and_an_uninstall(fleet, controller):
    fleet.add("node1")
    network = {"tf_network_env": standins.settings("2.14.1")["tf_network_env"]}
    pages, ids = [], []

    def then(command, wheel):
        controller.inventory(network | {"tf_wheel": wheel})
        ids.append((controller.tffleet(command, "--json").json()["hosts"][0]["id"] or "")[:16])
        pages.append(((controller.wheelhouse / "index.html").read_text(), 800))

    dying = standins.wheel("C", broken="signal")
    then("rollout", standins.wheel("A"))
    then("rollout", standins.wheel("B"))
    then("rollback", standins.wheel("B"))
    then("rollout", dying)
    then("uninstall", dying)

    seen = browser.evaluate(pages, f"({browser.typing('machine', 'node1')}, {FITS})")
    first, second, _, failed, _ = ids
    recommended = [[key for key, text, _ in cards if text == "This wheel is for node1."] for cards in seen]
    assert recommended == [[first], [second], [first], [first], []]
    assert seen[3][0][0] == first
    assert [second, "This wheel was rolled back on node1.", False] in seen[3]
    assert [failed, "This wheel failed (illegal-instruction) on node1.", False] in seen[3]


def test_a_served_page_gives_a_line_that_pip_accepts_and_offers_pip_no_wheel_by_itself(root):
    page_of(root)
    pip = [sys.executable, "-m", "pip", "download", "--isolated", "--disable-pip-version-check", "--dest", root.parent]
    with browser.serving(root.parent) as port:
        url = f"http://{browser.SERVER}:{port}/wheel%20house"
        (line,) = (line for line in pip_lines(browser.served(f"{url}/index.html#top")) if HASWELL in line[4])
        proxy = ["--proxy", f"http://127.0.0.1:{port}"]
        bare = {"PIP_CONFIG_FILE": "/dev/null"}
        # The sample's wheels are made up, so pip gets no further than fetching one.
        fetched = run([*pip, *proxy, *line[3:5], *line[6:], "six"], env=bare, check=False)
    assert f"Downloading {url}/builds/{HASWELL}/dependencies/six" in fetched.stdout
    assert line in pip_lines(page_of(root, url))
    for safe in ("https://wheels.invalid", "http://localhost:8"):
        assert [len(line) for line in pip_lines(page_of(root, safe))] == [6, 6]
    assert line[4] == f"{url}/builds/{HASWELL}/simple/"
    assert line[5].startswith(f"tensorflow @ {url}/builds/{HASWELL}/tensorflow-2.12.0")
    refused = run([*pip, "--no-index", "--find-links", root / "index.html", "tensorflow"], check=False)
    assert "from versions: none" in refused.stderr


@pytest.mark.in_turns
def test_a_shared_wheelhouse_gets_a_page_that_pip_can_follow_and_that_clean_renews(fleet, controller):
    files = fleet.add("files")
    settings = {"tf_network_env": standins.settings("2.14.1")["tf_network_env"], "tf_wheelhouse": "files:~/wheel house"}
    for variant in "ABC":
        controller.inventory(settings | {"tf_wheel": standins.wheel(variant)})
        controller.tffleet("rollout").succeeded()
    assert len(pip_lines(files.read("/home/tf/wheel house/index.html"))) == 3

    controller.tffleet("clean", "--older-than", "0").succeeded()

    lines = pip_lines(files.read("/home/tf/wheel house/index.html"))
    assert len(lines) == 2
    files.run(["python3", "-m", "venv", "own"])
    files.run(["own/bin/pip", *lines[0][1:]], env={"PIP_CONFIG_FILE": "/dev/null"})
    assert standins.report(files, "own/bin/python")["variant"] in ("B", "C")
