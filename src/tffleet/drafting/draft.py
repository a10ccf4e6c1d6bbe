"""Arranges probed hosts and their variables as a new inventory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.stock import STOCK
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.drafting.choices import cuda_obstacle, newest_version, with_values, without_version
from tffleet.drafting.kinds import free_name, kinds_of
from tffleet.drafting.text import Group
from tffleet.drafting.variables import Kept

_HEAD = [
    "Written by `tffleet init`, for you to edit. Each group is one kind of machine, and gets one wheel.",
    "Settings go on all, a group or a host. docs/settings.md lists them, and `tffleet plan` checks them.",
]
_HINTS = {
    "tf_wheel": "tf_wheel: stock  # PyPI's wheel wherever it runs, and a build only for the other hosts",
    "tf_python": "tf_python: '3.11'  # by default each host's python3",
    "tf_mkl": "tf_mkl: true",
    "tf_install_path": "tf_install_path: /opt/tensorflow  # the environment that users activate",
}


def draft(
    survey: Survey, kept: Mapping[str, Kept], silent: Mapping[str, str], memberships: Mapping[str, Sequence[str]]
) -> Group:
    """`silent` says why a host has no facts. `memberships` has the hosts of the earlier inventory's groups."""
    values = {host: dict(kept[host].values) for host in survey.hosts}
    everything = Group("all", list(_HEAD))
    if lacking := without_version(survey):
        version = newest_version(survey, lacking)
        survey = with_values(survey, lacking, version=version)
        for host in values.keys() & lacking:
            values[host]["tf_version"] = version
        everything.comments.append(f"tf_version {version} is the newest release that suits these hosts.")
    everything.variables = _shared(values.values())
    everything.hints = [hint for name, hint in _HINTS.items() if name not in everything.variables]
    if withheld := sorted({name for own in kept.values() for name in own.withheld}):
        everything.comments.append(f"Not copied, as they are secrets: {', '.join(withheld)}. Pass them with -e @FILE.")
    taken = {*survey.hosts, *memberships}
    everything.children += _hardware(survey, values, kept, taken)
    if silent:
        everything.children.append(_unprobed(free_name("not probed", taken), silent, values))
    for number, (name, hosts) in enumerate(memberships.items()):
        comments = [] if number else ["The groups of the earlier inventory, for --limit and tf_builder."]
        everything.children.append(Group(name, comments, {host: {} for host in hosts}))
    return everything


def _hardware(
    survey: Survey, values: Mapping[str, dict[str, Any]], kept: Mapping[str, Kept], taken: set[str]
) -> Iterator[Group]:
    for kind in kinds_of({host: survey.facts[host] for host in survey.hosts if host in survey.facts}, taken):
        hosts = {host: values[host] for host in kind.hosts}
        group = Group(kind.name, kind.description, hosts, _shared(hosts.values()))
        if kind.has_gpus and not any(_settles_cuda(kept[host].values) for host in hosts):
            if obstacle := cuda_obstacle(survey, hosts):
                group.hints = [f"The plan refuses CUDA here: {obstacle.message}", "tf_cuda: true"]
            else:
                group.variables["tf_cuda"] = True
        yield group


def _settles_cuda(values: Mapping[str, Any]) -> bool:
    return "tf_cuda" in values or values.get("tf_wheel", STOCK) != STOCK


def _unprobed(name: str, silent: Mapping[str, str], values: Mapping[str, dict[str, Any]]) -> Group:
    hosts: dict[str, list[str]] = defaultdict(list)
    for host, reason in silent.items():
        hosts[reason].append(host)
    comments = ["These hosts did not answer. They get the right wheel once they do, whichever group they are in."]
    comments += [f"{folded(names)}: {reason}" for reason, names in hosts.items()]
    return Group(name, comments, {host: values[host] for host in silent}, {"tf_optional": True})


def _shared(hosts: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """Takes from the hosts the variables on which they all agree. A lone host keeps its connection to itself."""
    first, *others = everyone = list(hosts)
    shared = {name: value for name, value in first.items() if all((name, value) in own.items() for own in others)}
    shared = {name: value for name, value in shared.items() if others or name.startswith("tf_")}
    for own in everyone:
        for name in shared:
            del own[name]
    return shared
