import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory import saved

pytestmark = pytest.mark.ansible_api


def levels(indent, count=10):
    lines = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, count)]
    return "".join(f"{indent}{line}\n" for line in ["a0: &a0 [x]", *lines])


@pytest.mark.parametrize(
    "files",
    [
        {"hosts.yml": "all:\n  hosts:\n    pc[1:10000000].invalid:\n"},
        {"hosts.ini": "[lab]\npc[1:10000000].invalid\n"},
        {"hosts": "r[1:999]-[a:z]-[1:999].invalid\n"},
        {"hosts.yml": f"all:\n  hosts:\n    pc.invalid:\n  vars:\n{levels('    ')}"},
        {"hosts.yml": "all: &all\n  hosts:\n    pc.invalid:\n  children:\n    again: *all\n"},
        {"hosts.ini": "pc.invalid\n", "group_vars/all.yml": levels("")},
        {"hosts.ini": "pc.invalid\n", "group_vars/all.yml": "site:\n" + levels("\t")},
    ],
)
def test_what_would_not_fit_in_memory_is_refused(write, load, files):
    first, *_ = (write(name, text) for name, text in files.items())
    with pytest.raises(FleetError, match=r"at most 100,000|limit of 5,000,000"):
        load(first)


def test_ranges_count_together_and_a_host_counts_once(write, load, monkeypatch):
    monkeypatch.setattr(saved, "MOST_HOSTS", 10)
    assert len(load(write("twice.ini", "[a]\npc[01:10].invalid\n[b]\npc[01:10].invalid\npc[01:09:2].invalid\n"))) == 10
    with pytest.raises(FleetError, match="too many hosts"):
        load(write("many.ini", "pc[1:6].invalid\nmac[1:6].invalid\n"))


def test_a_setting_of_too_many_items_refuses_only_its_host(write, load):
    text = f"all:\n  vars:\n{levels('    ', 6)}  hosts:\n    a.invalid: {{tf_copts: *a5}}\n    b.invalid:\n"
    found = load(write("hosts.yml", text))
    assert "tf_copts has more than 10,000 items" in found["a.invalid"].problems[0].message
    assert found["b.invalid"].environments
