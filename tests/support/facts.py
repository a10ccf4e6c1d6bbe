"""Realistic facts for unit tests: a Debian 12 server, changed by keyword."""

from pathlib import Path

from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.facts import FACTS_FORMAT
from ansible_collections.tffleet.tensorflow.plugins.module_utils.records.install import upgrade_installed
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.planning.stored_facts import upgrade_facts

_LINES = (Path(__file__).parent.parent / "data/cpus.txt").read_text().splitlines()
# name: (architecture, the features in its /proc/cpuinfo)
CPUS = {name: (machine, words) for name, machine, *words in (line.split() for line in _LINES if line[0] != "#")}


def cpuinfo(cpu, without=()):
    """`without` masks features, as a hypervisor or the firmware would."""
    machine, words = CPUS[cpu]
    label = "flags\t\t" if machine == "x86_64" else "Features\t"
    return f"processor\t: 0\n{label}: {' '.join(word for word in words if word not in without)}\n"


def python(version="3.11.2", path=None, **overrides):
    major, minor = map(int, version.split(".")[:2])
    return {
        "path": path or f"/usr/bin/python{major}.{minor}",
        "version": version,
        "abi": f"cp{major}{minor}" + ("mu" if major == 2 else "m" if minor < 8 else ""),
        "bits": 64,
        "site_packages": f"/usr/local/lib/python{major}.{minor}/dist-packages",
        "headers": True,
        "venv": True,
        "externally_managed": False,
        "conda": False,
        **overrides,
    }


def compiler(version="12.2.0", kind="gcc", path=None, **overrides):
    path = path or f"/usr/bin/{kind}-{version.split('.')[0]}"
    assembler = "2.40" if kind == "gcc" else None
    return {"path": path, "kind": kind, "version": version, "cxx": True, "assembler": assembler, **overrides}


def gpu(capability="6.1", name="NVIDIA GeForce GTX 1070"):
    return {"name": name, "capability": capability}


def library(name, version, root="/usr/local/cuda", headers=True):
    return {"name": name, "version": version, "root": root, "headers": headers}


def host_facts(cpu="skylake-server", without=(), **overrides):
    """`cpu` is a key of CPUS. Unless they are given, `python3` is the first of `pythons` and `gcc` of `compilers`."""
    pythons = overrides.get("pythons", [python(path="/usr/bin/python3")])
    compilers = overrides.get("compilers", [compiler(path="/usr/bin/gcc")])
    facts = {
        "format": FACTS_FORMAT,
        "hostname": "lab1",
        "user": "root",
        "is_root": True,
        "home": "/opt/tffleet",
        "architecture": CPUS[cpu][0],
        "cpuinfo": cpuinfo(cpu, without),
        "cores": 16,
        "mhz": 2600.0,
        "memory_mb": 64000,
        "disk_mb": 400000,
        "tmp_mb": 20000,
        "os": {"id": "debian", "version": "12", "family": "debian"},
        "libc": "2.36",
        "libstdcxx": "3.4.30",
        "pythons": pythons,
        "named_pythons": {"python3": next(iter(pythons), None)},
        "compilers": compilers,
        "named_compilers": {"gcc": next(iter(compilers), None)},
        "bazels": [],
        "conda": "/usr/local/bin/micromamba",
        "missing_packages": [],
        "driver": None,
        "gpus": [],
        "cuda": [],
        "builds": {},
        "installs": {},
    }
    facts = upgrade_facts(facts | overrides)
    for part in ("installs", "unnamed"):  # a test gives only the keys that it is about
        facts[part] = {name: upgrade_installed(installed) for name, installed in facts[part].items()}
    return facts
