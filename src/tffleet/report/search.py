"""The terms by which the page's search finds a host, a task or a build. They are facts, and never the page's labels."""

from collections.abc import Iterable, Mapping, Sequence

from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.sources import Row
from ansible_collections.tffleet.tensorflow.plugins.plugin_utils.reporting.health.tasks import URGENCY

# Each means just itself, also in a fleet where nothing has it.
VOCABULARY = (*URGENCY, "current", "held", "cuda", "gpu", "avx", "mkl")


def host_terms(machine: Row, environments: Sequence[Row], tasks: Sequence[Row], builds: Mapping[str, Row]) -> list[str]:
    terms = [machine["host"], machine["state"]]
    for task in tasks:
        terms += [task["state"], task["title"], task["cause"]]
        terms += [said["message"] for said in task["messages"] if machine["host"] in said["hosts"]]
    for row in [*environments, *machine["last_known"]]:
        terms += [row.get(key) for key in ("environment", "state", "cause", "version", "wheel", "path")]
        terms += [row.get("python") and f"Python {row['python']}", *row.get("drift", ())]
        terms += [term for key in (row["installed"], row["wanted"]) if key for term in _wheel_terms(builds[key])]
    if hardware := machine["hardware"]:
        terms += [hardware["cpu"], hardware["cpu"].partition(" (")[0], hardware["system"], *hardware["cpu_features"]]
        terms += [*hardware["gpus"], *hardware["cuda"], *(["gpu", "cuda"] if hardware["gpus"] else [])]
    return _distinct(terms)


def task_terms(task: Row) -> list[str]:
    return _distinct([task["state"], task["title"], task["cause"]])


def build_terms(build: Row) -> list[str]:
    failure = build["failure"] or {}
    return _distinct([*_wheel_terms(build), build["state"], failure.get("cause"), failure.get("message")])


def _wheel_terms(build: Row) -> list[str]:
    named = [build["id"], build["wheel"], *build["wheel"].split(), *build["details"]]
    # A flag that turns a feature off must not make the build count as having it.
    flags = [flag for flag in build["flags"] if not flag.startswith("-mno-")]
    return [*named, *flags, *(["cuda", build["cuda"]] if build["cuda"] else [])]


def _distinct(terms: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, terms)))
