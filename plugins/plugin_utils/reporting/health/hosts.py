"""All that is known of each host, and of each of its environments."""

import contextlib
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils.errors import FleetError
from ....module_utils.records.facts import Facts
from ...cpu.target import target_cpu
from ...planning.plan import Plan
from ...planning.planner import make_plan
from ...planning.survey import Survey
from ...recipe.target import Target
from ...wheelhouse.failures import install_key
from .sources import Past, Row

_AS_STATUS_SAYS = (
    *("host", "environment", "state", "installed", "version", "works", "last", "path", "previous", "staged"),
    *("cause", "message", "remedy", "hold", "fault", "conflicts", "use"),
)


def environments_of(rows: Sequence[Row], plan: Plan, survey: Survey, past: Past) -> list[Row]:
    """One for each environment of each host. A host that is off or has bad settings has one, without a name."""
    cpus = {(item.host, item.environment): item.cpu for item in plan.placements if item.host in survey.facts}
    # The whole plan has no targets for the hosts that it refuses.
    targets = {(target.host, target.name): target for target in make_plan(survey, "status").targets}
    return [
        {name: row.get(name) for name in _AS_STATUS_SAYS}
        | {"wanted": row.get("wanted", row["id"]), "drift": row.get("drift", []), "cpu": cpus.get(key)}
        | _installed(row, survey.facts.get(row["host"]))
        | _wished(row, targets.get(key), past)
        for key, row in {(row["host"], row["environment"]): row for row in rows}.items()
    ]


def _installed(row: Row, facts: Facts | None) -> Row:
    installed = facts["installs"].get(row["environment"]) if facts else None
    if not (installed and installed["live"]):
        return {"python": None, "interpreter": None, "activate": None}
    path = shlex.quote(installed["path"])
    activate = {"venv": f". {path}/bin/activate", "conda": f"conda activate {path}"}.get(installed["kind"])
    return {"python": installed["python"], "interpreter": installed["interpreter"], "activate": activate}


def _wished(row: Row, target: Target | None, past: Past) -> Row:
    if target is None:
        return {"wheel": None, "pin": None, "compiled": False, "extras": False, "switch": True, "failure": None}
    settings = target.settings
    # An adoption fails before an environment has its Python's version in its name.
    names = (row["environment"], row["environment"].rpartition("-py")[0])
    noted = filter(None, (past.installs.get(install_key(row["host"], name)) for name in names))
    standing = (failure for failure in noted if failure["wanted"] in (target.id, target.wish))
    return {
        "wheel": settings.wheel,
        "pin": settings.pin,
        "compiled": not (settings.wheel or settings.pin) and target.build in (None, target.id, target.root),
        "extras": target.build is not None,
        "switch": settings.switch,
        "failure": None if row["state"] == "current" else next(standing, None),
    }


def last_known(rows: Sequence[Row], survey: Survey, past: Past) -> list[Row]:
    """The environments of the hosts that are off: what each ran when it last answered, and what it is to run."""
    off = {row["host"] for row in rows if row["state"] == "off"} - survey.facts.keys()
    facts = {host: past.facts[host] for host in survey.hosts if host in off and host in past.facts}
    known: dict[tuple[str, str], Row] = defaultdict(lambda: {"installed": None, "version": None, "wanted": None})
    for target in make_plan(replace(survey, hosts=list(facts), facts=facts, absences={}), "status").targets:
        live = (facts[target.host]["installs"].get(target.name) or {"live": None})["live"]
        known[target.host, target.name]["wanted"] = target.id
        if live:
            known[target.host, target.name] |= {"installed": live["id"], "version": live["version"]}
    for host in past.live:
        if host["name"] in off and (host["name"] not in facts or facts[host["name"]]["hostname"] == host["hostname"]):
            for name, found in host["environments"].items():
                build_id = found["build"] and found["build"].partition("-")[0]
                known[host["name"], name] |= {"installed": build_id, "version": found["version"]}
    return [{"host": host, "environment": name, **row} for (host, name), row in known.items()]


def machine_of(host: str, survey: Survey, past: Past) -> Row:
    """For a host that is off, as it was when it last answered."""
    facts = survey.facts.get(host) or past.facts.get(host)
    row: Row = {"host": host, "answered": host in survey.facts, "hardware": None}
    if facts is None:
        return row
    cpu = None
    with contextlib.suppress(FleetError):  # the plan reports a CPU that cannot be read
        cpu = target_cpu(None, facts)
    row["hardware"] = {
        "cpu": cpu.name if cpu else facts["architecture"],
        "cpu_features": sorted(cpu.features) if cpu else [],
        "cores": facts["cores"],
        "memory_mb": facts["memory_mb"],
        "disk_mb": facts["disk_mb"],
        "system": f"{facts['os']['id']} {facts['os']['version']}",
        "libc": facts["libc"],
        "gpus": [gpu["name"] for gpu in facts["gpus"]],
        "driver": facts["driver"],
        "cuda": sorted({f"{library['name']} {library['version']}" for library in facts["cuda"]}),
    }
    return row
