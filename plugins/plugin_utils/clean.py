"""Works out which wheels and installs cleaning must spare, and reports how much it freed."""

import socket
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..module_utils.clean.cleanup import Cleaned
from ..module_utils.clean.wheelhouse import WHOLE_HOST, Claim, Hosts
from ..module_utils.environment.generations import STOCK
from ..module_utils.probe.location import user_name
from ..module_utils.records.facts import Facts
from ..module_utils.records.install import Installed
from ..module_utils.redaction import redacted
from .internals.scope import Scope
from .inventory.opening import canonical_sources
from .planning.planner import make_plan
from .planning.stored_facts import FactStore
from .planning.survey import Purpose, Survey, held_by, held_in
from .recipe.target import Target
from .run import Run
from .wording import readable

REPORT_FORMAT = 1


@dataclass(frozen=True)
class Keep:
    wanted: list[str]
    held: dict[str, list[str]]  # by host, as it was probed
    unknown: list[str]  # hosts that were never probed, or whose wanted wheels cannot be worked out
    days: float  # whatever is younger stays too

    def ids(self, cleaned: Mapping[str, list[str]] | None = None) -> list[str]:
        """Return the ids to keep. `cleaned` is what hosts still have a use for, now that they have been cleaned."""
        return sorted({*self.wanted, *(key for ids in {**self.held, **(cleaned or {})}.values() for key in ids)})


def to_keep(survey: Survey, days: float) -> Keep:
    """Return what must stay.

    `survey` is of the whole inventory, with stored facts for the hosts that did not answer.
    """
    plan = make_plan(survey, Purpose.STATUS)
    refused = {problem.host for problem in plan.problems if problem.severity == "error"}
    ids = {
        key for target in plan.targets for key in (target.id, target.build, target.root, *_under_holds(target)) if key
    }
    held = {host: sorted(held_by(facts)) for host, facts in survey.facts.items()}
    return Keep(sorted(ids), held, [host for host in survey.hosts if host not in survey.facts or host in refused], days)


def _under_holds(target: Target) -> list[str | None]:
    """A release needs the wheel that is held, and a new host the one that the rollback returned to."""
    if target.binding_holds is None:
        return []
    hold = target.binding_holds.holds[0]
    return [target.binding_holds.wanted, hold.left.id, None if hold.instead.name == STOCK else hold.instead.id]


def claim_of(
    sources: Iterable[str],
    targets: Iterable[Target],
    facts: Mapping[str, Facts],
    cleaned: Mapping[str, list[str]] | None = None,
) -> Claim:
    """Return the claim for the hosts that answered.

    Whatever this run does to them, they end up with no id but these.
    """
    hosts: Hosts = {}
    for target in (target for target in targets if target.host in facts):
        installed = facts[target.host]["installs"].get(target.name)
        ids = set(filter(None, (target.id, *_under_holds(target))))
        if cleaned and target.host in cleaned:
            hosts.setdefault(target.host, {})[WHOLE_HOST] = cleaned[target.host]
        elif installed:
            ids |= held_in(installed)
        hosts.setdefault(target.host, {})[(installed and installed["path"]) or target.name] = sorted(ids)
    sources = canonical_sources(sources)
    by = f"{user_name()}@{socket.gethostname()} with {redacted(', '.join(sources))}"
    return {"by": by, "hosts": hosts}


@dataclass(frozen=True)
class VenvNeeds:
    """Names the installs that venvs need, by the place of their environment.

    A shared home may bring a venv to any host.
    """

    pinned: dict[str, list[str]]
    needed: dict[str, list[str]]  # also those that venvs stay on

    @classmethod
    def among(cls, fleet: Iterable[Facts]) -> "VenvNeeds":
        needs = cls({}, {})
        for installed in (installed for facts in fleet for installed in _environments(facts)):
            if users := installed["users"]:
                needs.pinned.setdefault(installed["place"], []).extend(users["pinned"])
                needs.needed.setdefault(installed["place"], []).extend(users["needed"])
        return needs

    def pinned_beside(self, facts: Facts) -> list[str]:
        return _beside(facts, self.pinned)

    def needed_beside(self, facts: Facts) -> list[str]:
        return _beside(facts, self.needed)


def venv_needs(scope: Scope, run: Run) -> VenvNeeds:
    """Return what the inventory's venvs need. Hosts that are off or outside the limit count by their last probe."""
    if not run.has(VenvNeeds):
        fresh = run.facts.read_all()
        everyone = scope.inventory.get_hosts("all", ignore_limits=True, ignore_restrictions=True)
        stored = FactStore(scope.sources).load(host.name for host in everyone if host.name not in fresh)
        run.put(VenvNeeds.among([*stored.values(), *fresh.values()]))
    return run.get(VenvNeeds)


def _beside(facts: Facts, names: dict[str, list[str]]) -> list[str]:
    """Return the names from other hosts' registries.

    A host reads its own afresh, and may find that a venv was deleted.
    """
    own = {installed["place"] for installed in _environments(facts)}
    return sorted({name for place in names.keys() - own for name in names[place]})


def _environments(facts: Facts) -> list[Installed]:
    return [*facts["installs"].values(), *facts["unnamed"].values()]


def report_of(hosts: Mapping[str, Cleaned], wheelhouses: Mapping[str, Cleaned], check_mode: bool) -> dict[str, Any]:
    places = [
        {"place": name, "is_host": group is hosts, "bytes": sum(item["bytes"] for item in cleaned["freed"]), **cleaned}
        for group in (hosts, wheelhouses)
        for name, cleaned in group.items()
    ]
    total = sum(
        item["bytes"] for group in (hosts, wheelhouses) for cleaned in group.values() for item in cleaned["freed"]
    )
    return {"format": REPORT_FORMAT, "check": check_mode, "bytes": total, "places": places}


def by_kind(place: Mapping[str, Any]) -> str:
    sizes: Counter[str] = Counter()
    for item in place["freed"]:
        sizes[item["kind"]] += item["bytes"]
    return ", ".join(f"{kind} {readable(size)}" for kind, size in sizes.most_common())


def total_line(report: Mapping[str, Any]) -> str:
    return f"{'Would free' if report['check'] else 'Freed'} {readable(report['bytes'])} in all."


def report_lines(report: Mapping[str, Any]) -> list[str]:
    lines = []
    for place in report["places"]:
        what = f"{readable(place['bytes'])} ({by_kind(place)})" if place["freed"] else "nothing to free"
        lines += [f"{place['place']}: {what}", *(f"  {note}" for note in place["notes"])]
    return [*lines, total_line(report)]
