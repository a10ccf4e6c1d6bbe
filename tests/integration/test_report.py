"""The report of an invented fleet, in headless Chromium."""

import re

import pytest

from tests.support import browser
from tests.support.example_fleet import KILLED, PATH, example_report
from tffleet.report.page import render

HOSTILE = """</title></svg></pre>"'><script>document.title=1</script><img src=x> {{ 7 * 7 }} """ + "long" * 60
LOOK = f"""({{
    text: Object.fromEntries(Array.from(document.querySelectorAll("header, section"), e => [e.id, e.innerText])),
    legend: Array.from(document.querySelectorAll(".legend b"), e => Number(e.textContent)),
    marks: Array.from(document.querySelectorAll(".marks svg"), e => [e.textContent, e.getBBox().width]),
    hosts: Array.from(document.querySelectorAll(".host summary b"), e => e.textContent),
    bars: Array.from(document.querySelectorAll(".bar"), e => e.getBoundingClientRect().width),
    dots: Array.from(document.querySelectorAll(".dot"), e => e.cx.baseVal.value),
    parity: document.querySelector(".parity").x1.baseVal.value,
    height: document.body.scrollHeight,
    buttons: document.querySelectorAll("button").length,
    searchable: document.getElementById("search").offsetWidth > 0,
    foreign: document.querySelectorAll("script, img, iframe, [src]").length - 1,
    loaded: window.performance.getEntriesByType("resource").length,
    dead: Array.from(document.links, e => decodeURIComponent(e.hash.slice(1))).filter(e => !document.getElementById(e)),
    colours: ["color", "backgroundColor"].map(name => window.getComputedStyle(document.body)[name]),
    faults: document.querySelectorAll(".host").length > 100 ? [] : {browser.FAULTS},
    opened: Object.fromEntries(Array.from(document.querySelectorAll("header, section"), e => [e.id, e.innerText])),
}})"""
SHOWN = """Array.from(document.querySelectorAll(".item"))
    .filter(e => e.checkVisibility()).map(e => [e.classList[0], e.getBoundingClientRect().top, e.innerText])"""


@pytest.fixture(scope="module")
def pages():
    made = {count: render(example_report(count), "Example") for count in (3, 40, 500)}
    return made | {"hostile": render(example_report(3, HOSTILE), HOSTILE)}


@pytest.fixture(scope="module")
def seen(pages):
    windows = {"small": (3, 1200), "large": (500, 1200), "phone": (40, 390), "hostile": ("hostile", 390)}
    looks = browser.evaluate([(pages[name], width) for name, width in windows.values()], LOOK)
    return dict(zip(windows, looks, strict=True))


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour))) / 3


def test_the_verdict_comes_first_and_counts_each_host_once(seen):
    page, due = seen["large"], {host for task in example_report(500)["tasks"] for host in task["hosts"]}
    assert page["text"][""].split("\n")[2] == f"{len(due)} of 500 hosts need attention"
    assert sum(page["legend"]) == 500
    assert sum(page["legend"][:-1]) == len(due)


def test_a_failed_build_says_what_it_was_how_far_it_came_and_who_waits(seen):
    text = " ".join(seen["phone"]["text"]["tasks"].split())
    assert text.index("The build failed") < text.index("Changed since it was verified") < text.index("No answer")
    for words in (
        "lab1, lab2, lab3 wait for it",
        "for Ivy Bridge, Python 3.11",
        "It failed on lab1 at the step “compile” after 1:23:45, with 9,120 of 17,433 actions done",
        KILLED,
        "Lower tf_max_jobs, or add memory.",
        "tffleet build -l 'lab[1-3]'",
    ):
        assert words in text


def test_speed_is_told_in_words_and_drawn_to_scale(seen):
    page = seen["small"]
    for words in (
        "Faster: 1.62 times as fast",
        "No clear difference",
        "Slower: takes 1.14 times as long",
        "Not measured",
    ):
        assert words in page["text"]["speed"]
    assert "does not run there: illegal-instruction" in page["text"]["speed"]
    assert [x / page["parity"] for x in page["dots"]] == pytest.approx([1.62, 1.01, 0.88], abs=0.01)
    shares = sorted(width / max(page["bars"]) for width in page["bars"])
    assert shares == pytest.approx([4310 / 9125, 6840 / 9125, 1], abs=0.01)


def test_five_hundred_hosts_fit_a_short_page_and_are_in_order(seen):
    page = seen["large"]
    assert len({hint for hint, width in page["marks"] if width >= 9 and hint}) == 500
    assert page["height"] < 2400
    assert len(page["hosts"]) == 500
    assert [name for name in page["hosts"] if name.startswith("pc")][8:11] == ["pc9", "pc10", "pc11"]


def test_nothing_is_cut_off_faint_loaded_or_linked_to_nowhere(seen):
    found = {name: (page["faults"], page["loaded"], page["dead"]) for name, page in seen.items()}
    assert found == {name: ([], 0, []) for name in seen}


def test_what_hosts_and_logs_say_stays_text(seen):
    page = seen["hostile"]
    assert page["foreign"] == 0
    assert [part for part, text in page["opened"].items() if HOSTILE not in text] == []


def test_a_search_or_a_click_leads_to_all_that_is_known_of_a_host(pages):
    click = """document.querySelector(".marks a[href='#host-pc3']").dispatchEvent(
        new window.MouseEvent("click", {bubbles: true, cancelable: true}))"""
    script = f"""[({browser.typing("search", "PC1")}, {SHOWN}), ({browser.typing("search", "ivy bridge")}, {SHOWN}),
        (window.addEventListener("click", event => event.preventDefault()), {click},
         document.getElementById("host-pc3").checkVisibility())]"""
    ((by_name, by_cpu, clicked),) = browser.evaluate([(pages[500], 1200)], script)
    assert sorted(kind for kind, _, _ in by_name) == ["build", "host", "task"]
    kind, top, text = min(by_name, key=lambda item: item[1])
    assert (kind, top < 400) == ("host", True)
    for words in ("-march=haswell", f"3.11, {PATH}/bin/python", f". {PATH}/bin/activate", "CUDA\nnone", "avx2"):
        assert words in text
    assert "tffleet rollout -l pc1\n" in text
    assert [text.split()[0] for kind, _, text in by_cpu if kind == "host"] == [f"lab{n}" for n in range(1, 10)]
    assert clicked


def test_a_search_finds_the_hosts_that_its_words_name(pages):
    report = example_report(500)
    machines = {machine["host"]: machine for machine in report["machines"]}
    labs, old = {f"lab{n}" for n in range(1, 10)}, {host for host in machines if host.startswith("old")}
    off = {host for host, machine in machines.items() if machine["state"] == "off"}
    drifted = {host for host, machine in machines.items() if machine["state"] == "drifted"}
    expected = {
        "out-of-memory": labs - off,
        "Out of memory": labs - off,
        "cc1plus": labs - off,
        "not installed": {row["host"] for row in report["hosts"] if row["state"] == "not installed"},
        "core 2": old,
        "cuda": {"server2"},
        "tesla": {"server2"},
        "lab[1-9]": labs,
        "pc[9:11], old1": {"pc9", "pc10", "pc11", "old1"},
        "old*": old,
        "off": off,
        "core 2 drifted": old & drifted,
        "old* drifted": old & drifted,
        "avx512f": {host for host in machines if host.startswith("server")},
        "avx": machines.keys() - old,
        "broken": set(),
        "memory of disk": set(),
        "pc[(": set(),
        "": set(machines),
    }
    assert old & drifted
    found = 'Array.from(document.querySelectorAll(".host:not([hidden])"), e => e.dataset.hosts)'
    script = ", ".join(f"({browser.typing('search', words)}, {found})" for words in expected)
    (answers,) = browser.evaluate([(pages[500], 1200)], f"[{script}]")
    assert dict(zip(expected, map(set, answers), strict=True)) == expected


def test_back_returns_from_a_host_to_the_list_and_to_the_search(pages):
    script = """
        const pause = () => new Promise(done => setTimeout(done, 300)), seen = [];
        const after = (name, act) => new Promise(done => (window.addEventListener(name, done, {once: true}), act()));
        const top = element => Math.round(element.getBoundingClientRect().top);
        for (const words of ["", "lab2"]) {
            document.getElementById("search").value = words;
            document.getElementById("search").dispatchEvent(new window.Event("input"));
            window.scrollTo(0, 120);
            const link = document.querySelector(".task a[href='#host-lab1']"), before = top(link);
            const host = document.getElementById("host-lab1");
            await after("hashchange", () => link.click()).then(pause);
            const isShown = host.checkVisibility() && top(host) >= 0 && top(host) < 500;
            await after("hashchange", () => window.history.back()).then(pause);
            seen.push([isShown, top(link) - before, document.getElementById("search").value]);
        }
        return seen;"""
    assert browser.used(pages[40], script) == [[True, 0, ""], [True, 0, "lab2"]]


def test_the_page_reads_fully_in_the_dark_and_without_its_script(pages, seen):
    (dark,) = browser.evaluate([(pages[40], 390)], LOOK, dark=True, scripts=False)
    light = seen["phone"]
    assert [brightness(colour) > 128 for colour in light["colours"] + dark["colours"]] == [False, True, True, False]
    assert dark["faults"] == []
    assert (dark["buttons"], dark["searchable"], light["buttons"] > 0, light["searchable"]) == (0, False, True, True)
    for part, text in light["opened"].items():
        assert dark["opened"][part].split() == [word for word in text.split() if word != "Copy"]
