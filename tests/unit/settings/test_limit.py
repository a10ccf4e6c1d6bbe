import pytest

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.limit import check_limit, expand_ranges
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.inventory.opening import open_inventory

pytestmark = pytest.mark.ansible_api

HOSTS = "gruenau\n[big]\ngruenau[1:9]\n[pool]\npc[08:11].lab\n[web]\nweb[1:4]\n"


@pytest.mark.parametrize(
    ("limit", "selected"),
    [
        ("gruenau[2-4]", "gruenau2 gruenau3 gruenau4"),
        ("gruenau[2:4]", "gruenau2 gruenau3 gruenau4"),
        ("gruenau[8-999999999]", "gruenau8 gruenau9"),
        ("gruenau[0-1]", "gruenau1"),
        ("pc[09-10].lab", "pc09.lab pc10.lab"),
        ("gruenau[1-2], gruenau", "gruenau gruenau1 gruenau2"),
        ("gruenau[1:2]:gruenau[8-9]", "gruenau1 gruenau2 gruenau8 gruenau9"),
        ("big:!gruenau[2-8]", "gruenau1 gruenau9"),
        ("gruenau[1-5]:&gruenau[4:9]", "gruenau4 gruenau5"),
        ("&pc[10-11].lab", "pc10.lab pc11.lab"),
        ("web[2-3]", "web2 web3"),
        ("web[2:3]", "web3 web4"),
        ("big[0:1],gruenau[8-9]", "gruenau1 gruenau2 gruenau8 gruenau9"),
    ],
)
def test_a_limit_selects_the_hosts_that_it_names(write, limit, selected):
    opened = open_inventory([write("hosts", HOSTS)], limit)
    assert sorted(host.name for host in opened.hosts) == selected.split()
    check_limit(opened.inventory, selected.split(), limit)


@pytest.mark.parametrize("limit", ["web[0:1]", "web[1]", "web[1:]", "~web[1-2]", "web[1-2]*", "a:!b", "::1", "@f[1-2]"])
def test_other_patterns_are_left_alone(limit):
    assert expand_ranges(limit, ["web1", "web2"], ["web"]) == limit


def test_the_guard_stops_a_play_on_hosts_that_ansible_took_by_position(write):
    inventory = open_inventory([write("hosts", HOSTS)]).inventory
    inventory.subset("web[1-2]")
    hosts = [host.name for host in inventory.get_hosts()]
    with pytest.raises(FleetError, match="names web1, web2, but Ansible selected web2, web3"):
        check_limit(inventory, hosts, "web[1-2]")
    assert [host.name for host in inventory.get_hosts()] == hosts


def test_the_guard_lets_a_play_have_fewer_hosts_than_the_limit_but_no_others(write):
    inventory = open_inventory([write("hosts", HOSTS)], "web[1-3]").inventory
    check_limit(inventory, ["web1"], "web[1-3]")
    with pytest.raises(FleetError, match="web4"):
        check_limit(inventory, ["web1", "web4"], "web[1-3]")
