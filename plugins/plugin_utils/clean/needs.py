"""Which wheels hosts want, run or could roll back to."""

import os
import socket
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ...module_utils.clean.wheelhouse import WHOLE_HOST, Claim, Hosts
from ...module_utils.install.generations import STOCK
from ...module_utils.probe.location import user_name
from ...module_utils.records.facts import Facts
from ...module_utils.redaction import redacted
from ..planning.planner import make_plan
from ..planning.survey import Survey, held_by, held_in
from ..recipe.target import Target


@dataclass(frozen=True)
class Keep:
    wanted: list[str]
    held: dict[str, list[str]]  # by host, as it was probed
    unknown: list[str]  # hosts that were never probed, or whose wishes cannot be worked out
    days: float  # whatever is younger stays too

    def ids(self, cleaned: Mapping[str, list[str]] | None = None) -> list[str]:
        """`cleaned` is what hosts still have a use for, now that they have been cleaned."""
        return sorted({*self.wanted, *(key for ids in {**self.held, **(cleaned or {})}.values() for key in ids)})


def to_keep(survey: Survey, days: float) -> Keep:
    """`survey` is of the whole inventory, with stored facts for the hosts that did not answer or were not asked."""
    plan = make_plan(survey, "status")
    refused = {problem.host for problem in plan.problems if problem.severity == "error"}
    ids = {
        key for target in plan.targets for key in (target.id, target.build, target.root, *_under_holds(target)) if key
    }
    held = {host: sorted(held_by(facts)) for host, facts in survey.facts.items()}
    return Keep(sorted(ids), held, [host for host in survey.hosts if host not in survey.facts or host in refused], days)


def _under_holds(target: Target) -> list[str | None]:
    """A release needs the build that is held, and a new host the one that the rollback returned to."""
    if target.restraint is None:
        return []
    hold = target.restraint.holds[0]
    return [target.restraint.wanted, hold.left.id, None if hold.instead.name == STOCK else hold.instead.id]


def claim_of(
    sources: Iterable[str],
    targets: Iterable[Target],
    facts: Mapping[str, Facts],
    cleaned: Mapping[str, list[str]] | None = None,
) -> Claim:
    """For the hosts that answered. Whatever this run goes on to do to them, they end up with no id but these."""
    hosts: Hosts = {}
    for target in (target for target in targets if target.host in facts):
        installed = facts[target.host]["installs"].get(target.name)
        ids = set(filter(None, (target.id, *_under_holds(target))))
        if cleaned and target.host in cleaned:
            hosts.setdefault(target.host, {})[WHOLE_HOST] = cleaned[target.host]
        elif installed:
            ids |= held_in(installed)
        hosts.setdefault(target.host, {})[(installed and installed["path"]) or target.name] = sorted(ids)
    sources = sorted(os.path.realpath(source) if os.path.exists(source) else source for source in sources)
    by = f"{user_name()}@{socket.gethostname()} with {redacted(', '.join(sources))}"
    return {"by": by, "hosts": hosts}
