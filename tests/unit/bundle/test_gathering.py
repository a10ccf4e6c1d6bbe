from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.bundle.gathering import plan_gathering
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from tests.support.facts import host_facts
from tests.support.plans import host_settings, plan_for


def gathering_for(hosts, **settings):
    own = {name: host_settings(bundle="/bundle", **settings.get(name, {})) for name in (*hosts, "laptop")}
    known = {name: found for name, found in hosts.items() if found}
    return plan_gathering(Survey(list(hosts), own, known | {"laptop": host_facts()}), "laptop")


def said(gathering):
    return {(problem.host, problem.severity, problem.cause) for problem in gathering.problems}


def test_a_bundle_changes_where_things_come_from_and_not_the_id():
    host = {"node": host_facts(home="/my#home")}
    network = {"PIP_FIND_LINKS": "/own"}
    (plain,), (served,) = (plan_for(host, bundle=folder, network_env=network).orders for folder in (None, "/bundle"))
    assert served["id"] == plain["id"]
    assert (plain["bundle"], plain["source"]["bundled"], plain["environment"]) == (None, None, network)
    ours, theirs = served["environment"]["PIP_FIND_LINKS"].split()
    assert ours.startswith("file:///my%23home/bundles/")
    assert theirs == "/own"


def test_builds_that_differ_only_in_their_cpu_are_gathered_once_and_from_the_network():
    gathering = gathering_for(dict.fromkeys("abc", host_facts()), a={"cpu": "nehalem"}, c={"mkl": True})
    assert [order["hosts"] for order in gathering.orders] == [["a", "b"], ["c"]]
    assert {(order["builder"], order["bundle"]) for order in gathering.orders} == {("laptop", None)}


def test_hosts_that_a_bundle_may_not_serve_are_named():
    hosts = {"unseen": None, "old": host_facts(libc="2.17"), "arm": host_facts("graviton2"), "adopter": host_facts()}
    gathering = gathering_for(hosts, adopter={"wheel": "tensorflow-cpu==2.15.1"})
    assert said(gathering) >= {
        ("unseen", "warning", "unreachable"),
        ("old", "warning", "libc-too-old"),
        ("adopter", "warning", "bad-setting"),
        ("arm", "error", "no-builder"),
    }
    assert [order["hosts"] for order in gathering.orders] == [["unseen", "old"]]
