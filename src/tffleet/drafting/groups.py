"""Groups probed hosts by all that makes their wheels differ, and chooses the settings that they start with."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.facts import Facts
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.features import Cpu
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.target import cpu_from_cpuinfo
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.planner import make_plan
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.survey import Survey
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.preflight.stock import STOCK
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.problems import Problem
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.release.table import ROWS
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.settings.model import Settings
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.wording import folded
from tffleet.drafting.inventory_file import Group, Kept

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
    """Arrange a new inventory. `silent` says why a host has no facts, and `memberships` has the earlier groups."""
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
    """Move out of the hosts the variables on which all agree. A lone host keeps its connection to itself."""
    first, *others = everyone = list(hosts)
    shared = {name: value for name, value in first.items() if all((name, value) in own.items() for own in others)}
    shared = {name: value for name, value in shared.items() if others or name.startswith("tf_")}
    for own in everyone:
        for name in shared:
            del own[name]
    return shared


_NOTABLE = ("sse4.1", "sse4.2", "avx", "avx2", "fma", "avx512f", "amx-tile", "neon", "sve")


@dataclass(frozen=True)
class Kind:
    name: str  # of its group
    hosts: list[str]
    has_gpus: bool
    description: list[str]  # in the hosts' own words


def kinds_of(facts: Mapping[str, Facts], taken: Collection[str]) -> list[Kind]:
    """Group hosts by CPU, GPUs and operating system. No group gets a name that is in `taken`."""
    alike: dict[Any, list[str]] = defaultdict(list)
    for host, own in facts.items():
        gpus = frozenset(gpu["capability"] for gpu in own["gpus"])
        alike[_cpu(own), gpus, _system(own), own["libc"]].append(host)
    several_systems = len({system for _, _, system, _ in alike}) > 1
    kinds: list[Kind] = []
    for (cpu, gpus, system, _), hosts in alike.items():
        words = [cpu.name, "gpu" if gpus else "", system if several_systems else ""]
        name = free_name(" ".join(words), {*taken, *(kind.name for kind in kinds)})
        kinds.append(Kind(name, hosts, bool(gpus), _description(cpu, [facts[host] for host in hosts])))
    return sorted(kinds, key=lambda kind: kind.name)


def free_name(words: str, taken: Collection[str]) -> str:
    stem = "_".join(re.findall(r"[a-z0-9]+", words.lower()))[:60]
    stem = stem if stem[:1].isalpha() else f"hosts_{stem}"
    return next(name for name in (stem, *(f"{stem}_{n}" for n in range(2, len(taken) + 3))) if name not in taken)


def _cpu(facts: Facts) -> Cpu:
    try:
        return cpu_from_cpuinfo(facts["cpuinfo"], facts["architecture"])
    except FleetError:
        return Cpu(facts["architecture"], facts["architecture"], frozenset())


def _system(facts: Facts) -> str:
    return f"{facts['os']['id']} {facts['os']['version']}".strip()


def _description(cpu: Cpu, hosts: list[Facts]) -> list[str]:
    models = [model for own in hosts for model in re.findall(r"^model name\s*:\s*(.+)", own["cpuinfo"], re.MULTILINE)]
    features = " ".join(name for name in _NOTABLE if name in cpu.features)
    cores, memory = _span(own["cores"] for own in hosts), _span(round(own["memory_mb"] / 1024) for own in hosts)
    pythons = [".".join(python["version"].split(".")[:2]) for own in hosts for python in own["pythons"]]
    lines = {
        "CPU": cpu.name + (f", with {features}" if features else ""),
        "Model": _listed(models),
        "Size": f"{cores} {'core' if cores == '1' else 'cores'}, {memory} GB of memory",
        "GPU": _listed(f"{gpu['name']} ({gpu['capability'] or '?'})" for own in hosts for gpu in own["gpus"]),
        "System": _system(hosts[0]) + (f", glibc {hosts[0]['libc']}" if hosts[0]["libc"] else ""),
        "Python": _listed(pythons),
    }
    return [f"{label + ':':8}{text}" for label, text in lines.items() if text]


def _span(numbers: Iterable[int]) -> str:
    known = sorted(numbers)
    return str(known[0]) if known[0] == known[-1] else f"{known[0]} to {known[-1]}"


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(" ".join(text.split()) for text in texts))


def without_version(survey: Survey) -> list[str]:
    return [host for host, own in survey.settings.items() if any(map(_needs_version, own.environments.values()))]


def newest_version(survey: Survey, hosts: Collection[str]) -> str:
    """Return the newest release that the plan refuses for the fewest hosts."""
    refused = {}
    for version in (f"{row.series}.0" for row in reversed(ROWS)):
        refused[version] = len({error.host for error in errors_of(with_values(survey, hosts, version=version))})
        if not refused[version]:
            break
    return min(refused, key=refused.__getitem__)


def cuda_obstacle(survey: Survey, hosts: Collection[str]) -> Problem | None:
    known = errors_of(survey)
    return next((error for error in errors_of(with_values(survey, hosts, cuda="auto")) if error not in known), None)


def with_values(survey: Survey, hosts: Collection[str], **values: Any) -> Survey:
    """Return the survey as it would be if these hosts had the values wherever they have none."""

    def filled(settings: Settings) -> Settings:
        return replace(settings, **{name: value for name, value in values.items() if getattr(settings, name) is None})

    changed = {
        host: replace(own, environments={name: filled(settings) for name, settings in own.environments.items()})
        for host, own in survey.settings.items()
        if host in hosts
    }
    return replace(survey, settings={**survey.settings, **changed})


def errors_of(survey: Survey) -> list[Problem]:
    probed = replace(survey, hosts=[host for host in survey.hosts if host in survey.facts])
    return [problem for problem in make_plan(probed).problems if problem.severity == "error"]


def _needs_version(settings: Settings) -> bool:
    return not (settings.version or settings.wheel not in (None, STOCK) or settings.source == "debian")
