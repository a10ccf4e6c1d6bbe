import io
import json

import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import Installed
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.users import Users
from ansible_collections.tffleet.tensorflow.plugins.module_utils.survey import survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning import stored_facts
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import read_fact_file
from tests.support.example_fleet import installed
from tests.support.facts import compiler, cpuinfo, gpu, host_facts, library, python
from tests.support.machine import REPOSITORY
from tests.support.plans import build_of, errors, plan_for

FULL = host_facts(gpus=[gpu()], driver="580.65.06", cuda=[library("cuda", "11.8"), library("cudnn", "8.6.0")])


def read(hosts, encoding="utf-8"):
    data = hosts if isinstance(hosts, bytes) else json.dumps(hosts).encode(encoding)
    return read_fact_file(io.BytesIO(data), "f.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_what_the_probe_finds_is_read_back_as_it_is(tmp_path, encoding):
    environments = {"default": {"kind": "venv", "path": None, "pythons": ["python3"]}}
    hosts = {"here": survey(str(tmp_path), ["python3"], [], [], environments), "gpu": FULL}
    assert read(hosts, encoding) == json.loads(json.dumps(hosts))


def test_a_machine_that_is_not_bought_yet_needs_few_keys():
    keys = ("architecture", "cores", "memory_mb", "disk_mb", "os", "libc", "pythons", "compilers")
    facts = read({"new": {key: FULL[key] for key in keys} | {"cpuinfo": cpuinfo("haswell")}})
    plan = plan_for(facts)
    assert (errors(plan), build_of(plan, "new").provisional) == (set(), False)
    assert build_of(plan, "new").id == build_of(plan_for({"new": host_facts("haswell")}), "new").id


@pytest.mark.parametrize(
    ("hosts", "complaint"),
    [
        (b"", "is not JSON"),
        (b"[" * 100_000, "is not JSON"),
        (b"\xff\xfe\xfd", "is not JSON"),
        ([FULL], "not an object of host name to facts"),
        (FULL, "not an object of host name to facts"),
        ({"a": {}}, "host a: architecture is missing"),
        ({"a": FULL | {"gpu": []}}, "did you mean 'gpus'"),
        ({"a": FULL | {"libc": 2.36}}, "libc is 2.36, and must be text"),
        ({"a": FULL | {"cores": 0}}, "must be above 0"),
        ({"a": FULL | {"mhz": float("nan")}}, "out of range"),
        ({"a": FULL | {"gpus": [gpu("sm_90")]}}, r"gpus\[0\].capability is 'sm_90', which is not a version"),
        ({"a": FULL | {"pythons": [python() | {"version": "3"}]}}, "not a version"),
        ({"a": FULL | {"compilers": [compiler(kind="icc")]}}, "must be gcc or clang"),
        ({"a": FULL | {"format": 99}}, "unknown-format"),
    ],
    ids=range(14),
)
def test_a_bad_file_is_refused_by_host_and_key(hosts, complaint):
    with pytest.raises(FleetError, match=complaint):
        read(hosts)


def spoiled(value):
    """Copies of a JSON value, each with one part replaced or taken out."""
    yield from (None, "", "x", -1, [], {})
    keys = range(len(value)) if isinstance(value, list) else list(value) if isinstance(value, dict) else ()
    for key in keys:
        for other in spoiled(value[key]):
            copy = value.copy()
            copy[key] = other
            yield copy
        copy = value.copy()
        del copy[key]
        yield copy


def test_whatever_the_file_lets_through_can_be_planned():
    planned = 0
    for facts in spoiled(FULL):
        try:
            hosts = read({"a": facts})
        except FleetError:
            continue
        plan = plan_for(hosts, cuda="auto")
        assert plan.builds or plan.problems
        planned += 1
    assert planned > 50


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(stored_facts, "cache_folder", lambda: tmp_path / "cache")
    return stored_facts.FactStore(["hosts.yml"])


@pytest.mark.parametrize("text", ["", '{"format": 1, "hos', '{"format": 1}', "[]", '{"format": 99}'])
def test_damaged_stored_facts_count_as_absent_until_the_next_probe(store, tmp_path, text):
    for host in "ab":
        store.save(host, FULL)
    next(tmp_path.rglob("a.json")).write_text(text)
    assert store.load("ab") == {"b": FULL}
    store.save("a", FULL)
    assert store.load("a") == {"a": FULL}


def test_facts_of_an_earlier_release_give_the_same_plan(store):
    later = ("build_home", "cuda_paths", "unnamed", "closed_pythons", "driver_fault", "slurmd", "sbatch")
    probed = host_facts(build_home="/opt/tffleet", cuda_paths=[])
    store.save("a", {key: value for key, value in probed.items() if key not in later})
    assert plan_for(store.load("a")).orders == plan_for({"a": probed}).orders != []


@pytest.mark.parametrize("part", ["installs", "unnamed"])
def test_an_environment_that_an_earlier_tffleet_described_gets_all_of_todays_keys(store, part):
    later = ("earlier", "rejected", "hold", "switches", "group", "users")
    first = {key: value for key, value in installed("a" * 16).items() if key not in later} | {"live": None}
    users = {"offer": None, "files": ["/x"], "stale": False, "added": [], "venvs": [], "installs": {}, "broken": {}}
    old = {**FULL, part: {"first": first, "second": first | {"users": users | {"supplied": []}}}}
    store.save("a", old)
    for facts in (store.load("a")["a"], read({"a": old})["a"]):
        assert facts[part]["first"].keys() == facts[part]["second"].keys() == Installed.__required_keys__
        assert (facts[part]["first"]["hold"], facts[part]["first"]["rejected"]) == (None, [])
        assert facts[part]["second"]["users"].keys() == Users.__required_keys__
        assert facts[part]["second"]["users"]["files"] == ["/x"]


def test_a_cache_that_cannot_be_written_stops_nothing(store, tmp_path):
    (tmp_path / "cache").write_text("not a folder")
    store.save("a", FULL)
    assert store.load("a") == {}


def test_facts_that_cannot_be_replaced_do_not_pass_for_new_ones(store, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    store.save("a", FULL)
    monkeypatch.setattr(stored_facts, "write_json", full)
    store.save("a", host_facts())
    assert store.load("a") == {}


def test_the_manuals_machine_that_is_not_bought_yet_is_planned():
    example = (REPOSITORY / "docs/hosts.md").read_text().split("```json\n")[1].split("```")[0]
    plan = plan_for(read(example.encode()), version="2.20.0", python=("3.12",), cuda="12.8")
    assert (errors(plan), build_of(plan, "gpu9").builder) == (set(), "gpu9")
