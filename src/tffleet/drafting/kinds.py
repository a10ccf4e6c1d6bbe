"""Groups hosts by all that makes their wheels differ: CPU, GPUs and operating system."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ansible_collections.tffleet.tensorflow.plugins.module_utils.errors import FleetError
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.facts import Facts
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.features import Cpu
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.cpu.target import cpu_from_cpuinfo

_NOTABLE = ("sse4.1", "sse4.2", "avx", "avx2", "fma", "avx512f", "amx-tile", "neon", "sve")


@dataclass(frozen=True)
class Kind:
    name: str  # of its group
    hosts: list[str]
    has_gpus: bool
    description: list[str]  # in the hosts' own words


def kinds_of(facts: Mapping[str, Facts], taken: Collection[str]) -> list[Kind]:
    """No group gets a name in `taken`."""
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
